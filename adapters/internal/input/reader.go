package input

import (
	"bytes"
	"io"
	"iter"
	"os"
	"syscall"
)

// A chunk is some whole documents of one file, not yet parsed.
type chunk struct {
	source  *Source
	line    int
	column  int // before data, on its first line
	data    []byte
	ends    []int
	problem *Problem // comes after the documents
	yaml    converter
}

// each yields the documents, and reports whether more are wanted.
func (c *chunk) each(yield func(*Document, *Problem) bool) bool {
	var document Document
	start, line, column := 0, c.line, c.column
	format := c.source.Format
	isJSON, isLines := format.isJSON(), format == JSONLines
	noLists := isJSON && !mayHoldList(c.data)
	for _, end := range c.ends {
		text := c.data[start:end]
		document = Document{File: c.source.Path, Line: line, Source: c.source, column: column, notList: noLists}
		var problem *Problem
		switch {
		case isJSON:
			document.trim(text, format == JSON)
		case format == YAML:
			problem = c.yaml.convert(text, &document)
		default:
			problem = document.convertFile(text)
		}
		if isLines && len(document.JSON) == 1 && (document.JSON[0] == '{' || document.JSON[0] == '[') {
			problem = document.Locate(errIndented)
		}
		if (problem != nil || document.JSON != nil) && !yield(&document, problem) {
			return false
		}
		start = end
		if isLines {
			line, column = line+1, 0
			continue
		}
		line += bytes.Count(text, []byte("\n"))
		if end < len(c.data) && c.data[end] != '\n' {
			column = columnAfter(column, text)
		}
	}
	return c.problem == nil || yield(nil, c.problem)
}

// A fileReader reads whole files, one after another, in memory that it uses again.
type fileReader struct {
	stream stream
	chunk  chunk
}

func (r *fileReader) read(source *Source, from io.Reader, yield func(*Document, *Problem) bool) bool {
	for r.stream.start(source, from); r.stream.open; {
		r.stream.fill(&r.chunk)
		if !r.chunk.each(yield) {
			return false
		}
	}
	return true
}

func (r *fileReader) open(source *Source, yield func(*Document, *Problem) bool) bool {
	if source.err != nil {
		return yield(nil, fileProblem(source.Path, source.err))
	}
	// It is a regular file, so the flag only spares Go the calls that set and clear it.
	file, err := os.OpenFile(source.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return yield(nil, fileProblem(source.Path, err))
	}
	defer file.Close()
	return r.read(source, file, yield)
}

// A Batch is some small files that are not yet open, or a part of a larger one.
// The zero value is ready for Reader.Next, which uses its memory again.
type Batch struct {
	fileReader
	files []*Source
	size  int
}

// Size returns the bytes that the batch holds, or will read.
func (b *Batch) Size() int { return b.size }

// Documents yields each document of the batch, or else its Problem.
func (b *Batch) Documents() Documents {
	return func(yield func(*Document, *Problem) bool) {
		if len(b.files) == 0 {
			b.chunk.each(yield)
		}
		for _, source := range b.files {
			if !b.open(source, yield) {
				return
			}
		}
	}
}

// A Reader reads sources in order. Calls to it must not overlap.
type Reader struct {
	stdin  io.Reader
	next   func() (*Source, bool)
	stop   func()
	held   *Source // the next file, which did not belong in the last batch
	stream stream
	file   *os.File
}

// NewReader returns a reader, which must be closed.
func NewReader(sources Sources) *Reader {
	r := &Reader{stdin: sources.Stdin}
	r.next, r.stop = iter.Pull(sources.walk)
	return r
}

// maxBatchFiles keeps a few hundred tiny files from going to one core.
const maxBatchFiles = 32

// Next fills a batch, and reports whether there was anything left to read.
func (r *Reader) Next(b *Batch) bool {
	b.files, b.size = b.files[:0], 0
	for !r.stream.open && b.size < batchBytes && len(b.files) < maxBatchFiles {
		r.closeFile()
		if r.held == nil {
			r.held, _ = r.next()
		}
		source := r.held
		if source == nil || !source.isSmall() && len(b.files) > 0 {
			break
		}
		r.held = nil
		if !source.isSmall() && r.start(source) {
			break
		}
		b.files, b.size = append(b.files, source), b.size+int(source.size)
	}
	if !r.stream.open {
		return len(b.files) > 0
	}
	r.stream.fill(&b.chunk)
	b.size = len(b.chunk.data)
	return true
}

// start begins to stream a file, or else notes in it why it cannot be read.
func (r *Reader) start(source *Source) bool {
	if source.isStdin {
		r.stream.start(source, r.stdin)
		return true
	}
	r.file, source.err = os.Open(source.Path)
	if source.err != nil {
		source.size = 0
		return false
	}
	r.stream.start(source, r.file)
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

// Documents yields every document of the sources, on one goroutine.
func (s Sources) Documents() Documents {
	return func(yield func(*Document, *Problem) bool) {
		reader := NewReader(s)
		defer reader.Close()
		for batch := new(Batch); reader.Next(batch); {
			for document, problem := range batch.Documents() {
				if !yield(document, problem) {
					return
				}
			}
		}
	}
}
