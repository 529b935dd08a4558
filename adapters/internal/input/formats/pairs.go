package formats

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/joho/godotenv"
	"github.com/magiconair/properties"
	"gopkg.in/ini.v1"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
	"continuum/lang/value"
)

// readINI reads an INI file as an object for each section. What looks like a number
// or a boolean becomes one. Keys before the first section, which Conftest drops,
// are in the section "DEFAULT".
func readINI(text []byte) (*input.Converted, error) {
	if err := refuseNoBreakSpace(text); err != nil {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowPythonMultilineValues: !parsesAsPlainINI(text)}, text)
	if err != nil {
		// The rest of the message is the line, which may hold a password.
		cause, line, _ := strings.Cut(strings.TrimSpace(err.Error()), ": ")
		return nil, errorAt(lineOf(text, line), "bad INI: %s", cause)
	}
	content := map[string]map[string]jsontext.Value{}
	for _, section := range file.Sections() {
		members := map[string]jsontext.Value{}
		for key, written := range section.KeysHash() {
			members[key] = iniValue(written)
		}
		if len(members) > 0 || section.Name() != ini.DefaultSection {
			content[section.Name()] = members
		}
	}
	return newDocument(content, func() places { return pairPlaces(text, pathKey{ini.DefaultSection}) })
}

// parsesAsPlainINI is false for Python's dialect (tox.ini, setup.cfg), in which an
// indented line goes on with the value above it. Elsewhere such a line is a key.
func parsesAsPlainINI(text []byte) bool {
	_, err := ini.Load(text)
	return err == nil
}

func iniValue(written string) jsontext.Value {
	if _, length := value.ScanNumber(written); length > 0 && length == len(written) {
		return jsontext.Value(written)
	}
	if number, err := strconv.ParseFloat(written, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
		return strconv.AppendFloat(nil, number, 'g', -1, 64)
	}
	if truth, err := strconv.ParseBool(written); err == nil {
		return strconv.AppendBool(nil, truth)
	}
	quoted, _ := json.Marshal(written) // the text is UTF-8
	return quoted
}

// readDotenv reads a .env file as an object of texts. ${NAME} stands for an earlier
// line's value, and never for a variable of this process.
func readDotenv(text []byte) (*input.Converted, error) {
	if err := refuseNoBreakSpace(text); err != nil {
		return nil, err
	}
	// Without a last line ending, the parser takes a line that has no "=" as a value.
	content, err := godotenv.UnmarshalBytes(append(bytes.Clone(text), '\n'))
	if err != nil {
		// The parser's message quotes the rest of the file, which holds secrets.
		var at diag.Position
		if _, quoted, found := strings.Cut(err.Error(), " near "); found {
			rest, _ := strconv.Unquote(quoted)
			at.Line = 1 + bytes.Count(text, []byte("\n")) - strings.Count(strings.TrimSuffix(rest, "\n"), "\n")
		}
		return nil, errorAt(at, "bad .env file: each line must be NAME=value, and each quote must be closed")
	}
	return newDocument(content, func() places { return pairPlaces(text, nil) })
}

// readProperties reads a Java properties file as an object of texts. ${name} stays as it is written.
func readProperties(text []byte) (*input.Converted, error) {
	if err := refuseNoBreakSpace(text); err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	content, err := loader.LoadBytes(text)
	if err != nil {
		return nil, errorAt(diag.Position{}, "bad properties file: %s", strings.TrimPrefix(err.Error(), "properties: "))
	}
	return newDocument(content.Map(), func() places { return pairPlaces(text, nil) })
}

// refuseNoBreakSpace finds one beside a key or at the start of a value. It would
// become part of either, which no rule would then recognise.
func refuseNoBreakSpace(text []byte) error {
	const noBreakSpace = "\u00a0"
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		key, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), "=")
		if !isComment(key) && (strings.Contains(key, noBreakSpace) && rest != "" || strings.HasPrefix(strings.TrimLeft(rest, " "), noBreakSpace)) {
			return errorAt(diag.Position{Line: number}, "this line has a no-break space beside its key; use ordinary spaces")
		}
	}
	return nil
}

func isComment(line string) bool { return line != "" && strings.ContainsRune("#;!", rune(line[0])) }

func lineOf(text []byte, part string) diag.Position {
	at := bytes.Index(text, []byte(part))
	if part == "" || at < 0 {
		return diag.Position{}
	}
	return diag.Position{Line: newCursor(text).position(at).Line}
}

// pairPlaces finds the value on each line of keys and values, since none of the
// three parsers keeps positions. The last of a repeated key counts, as it does
// for them. A file has sections if it starts in one.
func pairPlaces(text []byte, section pathKey) places {
	found, number := places{}, 0
	for line := range strings.Lines(string(text)) {
		number++
		rest := strings.TrimPrefix(strings.TrimLeft(line, " \t"), "export ")
		column := func(rest string) diag.Position {
			return diag.Position{Line: number, Column: 1 + utf8.RuneCountInString(line[:len(line)-len(rest)])}
		}
		if name, _, closed := strings.Cut(rest, "]"); closed && section != nil && name != "" && name[0] == '[' {
			section = pathKey{name[1:]}
			found.setFirst(section, column(rest))
			continue
		}
		end := strings.IndexAny(rest, "=:")
		if space := strings.IndexAny(rest, " \t"); section == nil && space >= 0 && (end < 0 || space < end) {
			end = space
		}
		if end > 0 && !isComment(rest) {
			found.set(section.with(strings.TrimSpace(rest[:end])), column(strings.TrimLeft(rest[end:], "=: \t")))
		}
	}
	return found
}
