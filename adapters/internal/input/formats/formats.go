// Package formats turns configuration files that are neither JSON nor YAML into
// JSON, in the shape that Conftest gives them. A library parses each format;
// this package adds the shape, and the place of each value.
//
// Every reader takes UTF-8 with "\n" line endings, and reads nothing else: no
// other file, and no environment variable. The package stands apart from input
// so that a program which only judges JSON does not link these libraries.
package formats

import (
	"bytes"
	"fmt"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
)

// Read is an input.Converter for TOML, HCL, Dockerfile, XML, INI, .env and properties files.
func Read(format input.Format, text []byte) (*input.Converted, error) {
	return map[input.Format]func([]byte) (*input.Converted, error){
		input.TOML: readTOML, input.HCL: readHCL, input.Dockerfile: readDockerfile, input.XML: readXML,
		input.INI: readINI, input.Dotenv: readDotenv, input.Properties: readProperties,
	}[format](text)
}

func errorAt(at diag.Position, format string, args ...any) error {
	return &input.Problem{Position: at, Err: fmt.Errorf(format, args...)}
}

func newDocument[T any](content T, locate func() places) (*input.Converted, error) {
	text, err := json.Marshal(content, json.Deterministic(true), json.FormatNilSliceAsNull(true), json.WithMarshalers(json.MarshalFunc(marshalFloat)))
	if err != nil {
		return nil, err
	}
	return withPlaces(text, locate), nil
}

// withPlaces calls locate when a position is first needed, as most files have no finding.
func withPlaces(text []byte, locate func() places) *input.Converted {
	locate = sync.OnceValue(locate)
	return &input.Converted{JSON: text, Position: func(path []string) diag.Position {
		for ; len(path) > 0; path = path[:len(path)-1] {
			if at, ok := locate()[pathKey(path).join()]; ok {
				return at
			}
		}
		return diag.Position{Line: 1, Column: 1}
	}}
}

// marshalFloat makes text of infinity and NaN, which no rule about a number passes.
func marshalFloat(f float64) ([]byte, error) {
	if text, err := json.Marshal(f); err == nil {
		return text, nil
	}
	return json.Marshal(fmt.Sprint(f))
}

// A pathKey is the keys and indexes that lead to a value.
type pathKey []string

func (p pathKey) join() string { return strings.Join(p, "\x00") }

func (p pathKey) with(step string) pathKey { return append(p[:len(p):len(p)], step) }

// places holds the position of each value, by its joined path.
type places map[string]diag.Position

func (p places) set(path pathKey, at diag.Position) { p[path.join()] = at }

// setFirst is for a table or block, which a file may come back to.
func (p places) setFirst(path pathKey, at diag.Position) {
	if _, known := p[path.join()]; !known {
		p.set(path, at)
	}
}

// A cursor turns byte offsets into positions. Offsets in rising order cost one
// pass over the text between them, however long its lines are.
type cursor struct {
	text       []byte
	lineStarts []int
	offset     int
	at         diag.Position
}

func newCursor(text []byte) *cursor {
	c := &cursor{text: text, lineStarts: []int{0}}
	for line := range bytes.Lines(text) {
		if line[len(line)-1] == '\n' {
			c.lineStarts = append(c.lineStarts, c.lineStarts[len(c.lineStarts)-1]+len(line))
		}
	}
	return c
}

func (c *cursor) position(offset int) diag.Position {
	offset = min(offset, len(c.text))
	line := sort.SearchInts(c.lineStarts, offset+1)
	if line != c.at.Line || offset < c.offset {
		c.offset, c.at = c.lineStarts[line-1], diag.Position{Line: line, Column: 1}
	}
	c.at.Column += utf8.RuneCount(c.text[c.offset:offset])
	c.offset = offset
	return c.at
}

// maxNesting bounds the recursion of parsers that have no limit of their own.
// The decoder's own limit is lower, and applies afterwards.
const maxNesting = 1000
