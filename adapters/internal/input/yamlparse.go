package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"continuum/lang/diag"
	"continuum/resolver/snapshot"
)

// Limits of one YAML document as it is written. The parser takes some hundreds
// of bytes for each key, element and comment, and compares every two directives.
const (
	MaxYAMLBytes   = 8 << 20
	MaxYAMLEntries = 150_000
	maxDirectives  = 100
)

const noBreakSpace = "\u00a0"

type yamlError struct {
	diag.Position // within the document's text
	message       string
}

func (e *yamlError) Error() string { return e.message }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &yamlError{diag.Position{Line: n.Line, Column: n.Column}, fmt.Sprintf(format, args...)}
}

const secondDocument = `a second document must start with "---" on a line of its own`

// parseYAML returns nil for an empty document.
func parseYAML(text []byte) (*yaml.Node, error) {
	if err := screen(text); err != nil {
		return nil, err
	}
	text, hidden := hideEscapes(text)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, explainYAML(err, text)
		}
		switch top := document.Content[0]; {
		case top.Tag == "!!null" && top.Kind == yaml.ScalarNode:
		case root != nil:
			return nil, errorAt(top, secondDocument)
		default:
			root = top
			if hidden {
				restoreEscapes(root)
			}
		}
	}
}

// screen refuses what the parser would misread, or read at too great a cost.
func screen(text []byte) error {
	switch {
	case len(text) > MaxYAMLBytes:
		return fmt.Errorf("the YAML document is over the limit of %d MiB; give it as JSON", MaxYAMLBytes>>20)
	case len(text) > MaxYAMLEntries && countEntries(text) > MaxYAMLEntries:
		return fmt.Errorf("the YAML document is over the limit of %d keys, elements, commas and comments; give it as JSON", MaxYAMLEntries)
	}
	place, directives, begun := diag.Position{Column: 1}, 0, false
	for line := range bytes.Lines(text) {
		place.Line++
		begun = begun || isContent(line)
		switch {
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\ufeff")):
			// It would become part of a key, which no rule would then find.
			return &yamlError{place, snapshot.StrayMark}
		case !begun && bytes.HasPrefix(line, []byte("%YAML 1.2")):
			// The parser takes only the directive for 1.1, though it reads as 1.2 does.
			line[len("%YAML 1.")] = '1'
		case bytes.HasPrefix(line, []byte("%TAG")):
			directives++
			if directives > maxDirectives {
				return &yamlError{place, fmt.Sprintf("the YAML document is over the limit of %d directives", maxDirectives)}
			}
		}
	}
	return nil
}

// countEntries counts the characters that can start a key, an element or a comment.
func countEntries(text []byte) int {
	count := 0
	for i, c := range text {
		switch c {
		case ',', '[', '{', '#':
			count++
		case ':', '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

func explainYAML(err error, text []byte) error {
	problem := &yamlError{Position: diag.Position{Line: 1}, message: strings.TrimPrefix(err.Error(), "yaml: ")}
	place, rest, _ := strings.Cut(problem.message, ": ")
	line, unplaced := strconv.Atoi(strings.TrimPrefix(place, "line "))
	if unplaced == nil {
		problem.Line, problem.message = line, rest
	}
	// The parser puts these at the start of the block that holds them, or nowhere.
	if (unplaced != nil || strings.HasPrefix(rest, "did not find expected") || strings.HasPrefix(rest, "found a tab")) && len(text) <= maxSearched {
		problem.Line = firstLineFailing(text, err)
	}
	switch {
	case strings.Contains(problem.message, "max depth"):
		problem.message = snapshot.TooDeep
	case strings.HasPrefix(problem.message, "unknown anchor"): // which may be a password that starts with *
		problem.message = `a value starts with "*", and no anchor has its name; put text in quotes`
	case strings.Contains(problem.message, "UTF-8"):
		problem.message = snapshot.NotUTF8
	case bytes.Contains(text, []byte("```")):
		problem.message += "; remove the Markdown code fence, if that is one"
	case bytes.Contains(text, []byte("\n\t")):
		problem.message += "; YAML is indented with spaces, not tabs"
	case bytes.Contains(text, []byte(":"+noBreakSpace)):
		problem.message += `; a no-break space follows a ":", so use an ordinary one`
	case bytes.Contains(text, []byte("{{")):
		problem.message += "; a template must be rendered before it is checked"
	}
	problem.message = "bad YAML: " + problem.message
	return problem
}

// maxSearched bounds the document that is parsed again to place an error.
const maxSearched = 256 << 10

// firstLineFailing returns how many lines of text it takes to give that error.
func firstLineFailing(text []byte, want error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(text[:ends[i]]))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == want.Error()
			}
		}
	})
}
