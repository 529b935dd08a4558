package input

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"sort"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/diag"
	"continuum/resolver/snapshot"
)

// A Document is one JSON value. It is good until the next is asked for.
type Document struct {
	JSON []byte
	File string
	Line int
	*Source

	column    int        // before the document, on its first line
	marks     []mark     // for a document that was YAML
	start     int        // of an item, in the JSON that the marks describe
	notList   bool       // it is known to be no Kubernetes List
	converted *Converted // for one that was neither JSON nor YAML
}

// Documents yields each document, or else a Problem.
type Documents = iter.Seq2[*Document, *Problem]

// Clone returns a copy that stays good.
func (d *Document) Clone() *Document {
	clone := *d
	clone.JSON = bytes.Clone(d.JSON)
	if d.marks != nil {
		clone.marks = slices.Clone(d.marks[d.markAt(0) : d.markAt(len(d.JSON))+1])
	}
	return &clone
}

// markAt returns the index of the last mark that is not after an offset.
func (d *Document) markAt(offset int) int {
	after := sort.Search(len(d.marks), func(i int) bool { return d.marks[i].offset > d.start+offset })
	return max(after, 1) - 1
}

// Locate gives an error about the document its place in the file.
func (d *Document) Locate(err error) *Problem {
	problem := &Problem{File: d.File, Position: diag.Position{Line: d.Line}, Err: err}
	if bad, placed := errors.AsType[*snapshot.Error](err); placed && d.converted == nil {
		problem.Position = d.positionAt(bad.Offset)
	}
	return problem
}

// Position returns where the value at a path is written or, if it is absent, its
// nearest parent. A step into a list is the index, in decimal.
func (d *Document) Position(path []string) diag.Position {
	if d.converted != nil {
		return d.converted.Position(path)
	}
	return d.positionAt(offsetOf(d.JSON, path))
}

func (d *Document) positionAt(offset int) diag.Position {
	if d.marks != nil {
		return d.marks[d.markAt(offset)].Position
	}
	at := (&snapshot.Error{Offset: offset}).Position(d.JSON)
	if at.Line == 1 {
		at.Column += d.column
	}
	at.Line += d.Line - 1
	return at
}

// offsetOf returns where the value at a path starts, or the last parent that is there.
func offsetOf(document []byte, path []string) int {
	offset := 0
	if len(path) == 0 {
		return offset
	}
	decoder := newDecoder(document)
	for _, step := range path {
		if !enter(decoder, step) {
			break
		}
		offset = nextOffset(decoder, document)
	}
	return offset
}

// newDecoder reads JSON that has been checked already.
func newDecoder(document []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true))
}

// nextOffset returns where the decoder's next value starts.
func nextOffset(decoder *jsontext.Decoder, document []byte) int {
	return len(document) - len(bytes.TrimLeft(document[decoder.InputOffset():], " \t\r\n,:"))
}

// enter moves the decoder from before an object or a list to before one of its values.
func enter(decoder *jsontext.Decoder, step string) bool {
	opening, err := decoder.ReadToken()
	kind := opening.Kind()
	if err != nil || kind != '{' && kind != '[' {
		return false
	}
	index, notIndex := strconv.Atoi(step)
	for i := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
		if kind == '[' && notIndex == nil && i == index {
			return true
		}
		if kind == '{' {
			if key, err := decoder.ReadToken(); err != nil || key.String() == step {
				return err == nil
			}
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
	return false
}

func columnAfter(column int, text []byte) int {
	if at := bytes.LastIndexByte(text, '\n'); at >= 0 {
		column, text = 0, text[at+1:]
	}
	return column + utf8.RuneCount(text)
}

// trim sets the document to text without its leading space. Blank text is no
// document, unless one is required.
func (d *Document) trim(text []byte, required bool) {
	for i, c := range text {
		switch c {
		case '\n':
			d.Line, d.column = d.Line+1, 0
		case ' ', '\t':
			d.column++
		default:
			d.JSON = bytes.TrimSuffix(text[i:], []byte("\n"))
			return
		}
	}
	if required {
		*d = Document{JSON: []byte{}, File: d.File, Line: 1, Source: d.Source}
	}
}
