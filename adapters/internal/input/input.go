// Package input finds documents in files, folders and standard input, and
// gives each as JSON with its file and line. It reads in batches, so a stream
// of any length takes constant memory and can be shared among cores.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/resolver/snapshot"
)

// A Format says how documents are written.
type Format string

// The formats.
const (
	JSON       Format = "json"  // one document
	JSONLines  Format = "jsonl" // one on each line
	YAML       Format = "yaml"  // any number, between "---"
	JSONValues Format = "json values"
)

func formatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return JSON
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".yaml", ".yml":
		return YAML
	}
	return ""
}

// StdinName stands for a file name in results from standard input.
const StdinName = "<stdin>"

// Sources says what to read.
type Sources struct {
	// Paths are files and folders. "-", or none at all, is Stdin.
	Paths []string
	Stdin io.Reader
	// Format is for Stdin, and for named files whose extension is not known.
	Format Format
	// Except is a file that folders may hold and that is not a document.
	Except string
}

// A Problem is bad input, and where it is.
type Problem struct {
	File string
	diag.Position
	Err error
}

func (p *Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Column > 0 {
		place += fmt.Sprintf(":%d", p.Column)
	}
	return plain.Escaped(place + ": " + p.Err.Error())
}

func (p *Problem) Unwrap() error { return p.Err }

// ErrEmptyFolder is the Problem of a folder in which there is nothing to read.
var ErrEmptyFolder = errors.New("this folder has no .json, .jsonl, .ndjson, .yaml or .yml file")

var errIndented = errors.New("this looks like indented JSON; JSON Lines has one whole document on each line")

func fileProblem(path string, err error) *Problem {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &Problem{File: path, Err: err}
}

// A Document is one JSON value. It is good until the next is asked for.
type Document struct {
	JSON []byte
	File string
	Line int

	column int    // before the document, on its first line
	marks  []mark // for a document that was YAML
}

// Locate gives an error about the document its place in the file.
func (d *Document) Locate(err error) *Problem {
	problem := &Problem{File: d.File, Position: diag.Position{Line: d.Line}, Err: err}
	bad, placed := errors.AsType[*snapshot.Error](err)
	switch {
	case placed && d.marks != nil:
		for _, m := range d.marks {
			if m.offset <= bad.Offset {
				problem.Position = m.Position
			}
		}
	case placed:
		problem.Position = bad.Position(d.JSON)
		if problem.Line == 1 {
			problem.Column += d.column
		}
		problem.Line += d.Line - 1
	}
	return problem
}

// A Batch is some whole documents of one file, not yet parsed. The zero value
// is ready for Reader.Next, which uses its memory again.
type Batch struct {
	file    string
	format  Format
	line    int
	column  int // before data, on its first line
	data    []byte
	ends    []int
	problem *Problem // comes after the documents
	yaml    converter
}

// Size returns the bytes that the batch holds.
func (b *Batch) Size() int { return len(b.data) }

// Documents yields each document of the batch, or else its Problem.
func (b *Batch) Documents() iter.Seq2[*Document, *Problem] {
	return func(yield func(*Document, *Problem) bool) {
		var document Document
		start, line, column := 0, b.line, b.column
		for _, end := range b.ends {
			text := b.data[start:end]
			document = Document{File: b.file, Line: line, column: column}
			var problem *Problem
			if b.format == YAML {
				problem = b.yaml.convert(text, &document)
			} else {
				document.trim(text, b.format == JSON)
			}
			if b.format == JSONLines && len(document.JSON) == 1 && (document.JSON[0] == '{' || document.JSON[0] == '[') {
				problem = document.Locate(errIndented)
			}
			if (problem != nil || document.JSON != nil) && !yield(&document, problem) {
				return
			}
			start, line = end, line+bytes.Count(text, []byte("\n"))
			if end < len(b.data) && b.data[end] != '\n' {
				column = columnAfter(column, text)
			}
		}
		if b.problem != nil {
			yield(nil, b.problem)
		}
	}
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
		*d = Document{JSON: []byte{}, File: d.File, Line: 1}
	}
}

// A Reader reads sources in order. Calls to it must not overlap.
type Reader struct {
	stdin  io.Reader
	next   func() (source, bool)
	stop   func()
	stream stream
	file   *os.File
}

// NewReader returns a reader, which must be closed.
func NewReader(sources Sources) *Reader {
	r := &Reader{stdin: sources.Stdin}
	r.next, r.stop = iter.Pull(sources.walk)
	return r
}

// Next fills a batch, and reports whether there was anything left to read.
func (r *Reader) Next(b *Batch) bool {
	b.data, b.ends, b.problem = b.data[:0], b.ends[:0], nil
	if !r.stream.open {
		r.closeFile()
		next, more := r.next()
		if !more {
			return false
		}
		name, from := StdinName, r.stdin
		if next.err == nil && next.path != "-" {
			r.file, next.err = os.Open(next.path)
			name, from = next.path, r.file
		}
		if next.err != nil {
			b.problem = fileProblem(next.path, next.err)
			return true
		}
		r.stream.start(name, from, next.format)
	}
	r.stream.fill(b)
	return true
}

func (r *Reader) closeFile() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
		r.file = nil
	}
}

// Close lets go of whatever is still open.
func (r *Reader) Close() {
	r.closeFile()
	r.stop()
}
