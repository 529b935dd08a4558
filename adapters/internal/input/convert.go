package input

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"continuum/lang/diag"
	"continuum/resolver/snapshot"
)

// MaxConvertedBytes is the limit of a file in a format other than JSON and YAML.
const MaxConvertedBytes = 8 << 20

// A Converter reads a whole file in one of the formats from TOML to Properties.
// An error that has a place is a *Problem.
type Converter func(format Format, text []byte) (*Converted, error)

// Converted is a file as JSON.
type Converted struct {
	JSON []byte
	// Position is Document.Position.
	Position func(path []string) diag.Position
}

// convertFile fills in the document from a whole file, unless that is blank.
func (d *Document) convertFile(text []byte) *Problem {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	err := screenText(text, d.Format)
	switch {
	case err != nil:
	case d.Format == JSONC:
		text, err = stripComments(text)
		d.trim(text, true)
	case d.Format == Lines:
		d.converted, err = readLines(text)
	case d.convert == nil:
		err = fmt.Errorf("a file in the format %s cannot be read here; give it as JSON or YAML", d.Format)
	default:
		d.converted, err = d.convert(d.Format, bytes.Clone(text)) // which its Position keeps
	}
	if placed, ok := errors.AsType[*Problem](err); ok {
		placed.File = d.File
		return placed
	}
	if err != nil {
		return &Problem{File: d.File, Err: err}
	}
	if d.converted != nil {
		d.JSON = d.converted.JSON
	}
	return nil
}

func screenText(text []byte, format Format) error {
	if len(text) > MaxConvertedBytes {
		return fmt.Errorf("the file is over the limit of %d MiB for its format", MaxConvertedBytes>>20)
	}
	var at diag.Position
	for line := range bytes.Lines(text) {
		at.Line++
		switch {
		case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
			return &Problem{Position: at, Err: errors.New(snapshot.NotUTF8)}
		case bytes.HasPrefix(line, []byte("\ufeff")):
			return &Problem{Position: at, Err: errors.New(snapshot.StrayMark)}
		case at.Line == 1 && format != Lines && bytes.HasPrefix(line, []byte("```")):
			return &Problem{Position: at, Err: errors.New("this is a Markdown code fence; keep only the text inside it")}
		}
	}
	return nil
}

// readLines reads any text as {"lines": […]}, without the line endings.
func readLines(text []byte) (*Converted, error) {
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	encoded, err := json.Marshal(map[string][]string{"lines": lines})
	return &Converted{JSON: encoded, Position: func(path []string) diag.Position {
		index := 0
		if len(path) > 1 {
			index, _ = strconv.Atoi(path[1]) // any other step leads nowhere, and is on the first line
		}
		return diag.Position{Line: min(max(index+1, 1), len(lines)), Column: 1}
	}}, err
}

// stripComments returns JSON with spaces in place of its comments and trailing
// commas, so that every value keeps its place.
func stripComments(text []byte) ([]byte, error) {
	// The parser recurses without a limit, and cannot go deeper than there are brackets.
	const maxBrackets = 200_000
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("JSON with comments is over the limit of %d lists and objects; give it as plain JSON", maxBrackets)
	}
	// A comment on the last line needs a line ending.
	stripped, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err == nil {
		return stripped, nil
	}
	var at diag.Position
	message := err.Error()
	if _, unplaced := fmt.Sscanf(message, "hujson: line %d, column %d:", &at.Line, &at.Column); unplaced == nil {
		message = strings.SplitN(message, ": ", 3)[2]
	}
	// What follows a colon is the text at fault, which may be a secret.
	message, _, _ = strings.Cut(message, "invalid literal: ")
	if message == "" {
		message = "this is not a JSON value"
	}
	return nil, &Problem{Position: at, Err: errors.New("bad JSON with comments: " + strings.TrimSuffix(message, ": "))}
}
