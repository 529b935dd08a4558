package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/resolver/snapshot"
)

const (
	batchBytes = 60 << 10
	readBytes  = 4 << 10
	// maxUnfinished allows for the marker that ends a document.
	maxUnfinished = snapshot.MaxBytes + len("\n---\n")
	// maxSkipped is how far to look for the end of a document that is too large.
	maxSkipped = 1 << 30
)

// A stream cuts one file into batches.
type stream struct {
	open     bool
	name     string
	format   Format
	buffered *bufio.Reader
	decoded  io.Reader
	afterCR  bool

	line     int
	column   int
	carried  []byte // the start of a document that the last batch did not finish
	skipping bool
	splitter splitter
}

func (s *stream) start(name string, from io.Reader, format Format) {
	if s.buffered == nil {
		s.buffered = bufio.NewReaderSize(from, batchBytes)
	}
	s.buffered.Reset(from)
	*s = stream{
		open: true, name: name, format: format, buffered: s.buffered, line: 1, carried: s.carried[:0],
		decoded: transform.NewReader(s.buffered, unicode.BOMOverride(transform.Nop)),
	}
}

// read appends what has arrived, with every line ending made "\n".
func (s *stream) read(data []byte) ([]byte, error) {
	data = snapshot.Reserve(data, readBytes, maxUnfinished+batchBytes+2*readBytes)
	n, err := s.decoded.Read(data[len(data) : len(data)+readBytes])
	fresh := data[len(data) : len(data)+n]
	if !s.afterCR && bytes.IndexByte(fresh, '\r') < 0 {
		return data[:len(data)+n], err
	}
	for _, c := range fresh {
		if c == '\r' {
			data = append(data, '\n')
		} else if c != '\n' || !s.afterCR {
			data = append(data, c)
		}
		s.afterCR = c == '\r'
	}
	return data, err
}

// fill returns as soon as it has a document and reading on might block, so that
// a slow producer gets each answer at once.
func (s *stream) fill(b *Batch) {
	var err error
	if s.skipping {
		err = s.skip()
	}
	b.file, b.format, b.line, b.column, b.data = s.name, s.format, s.line, s.column, append(b.data, s.carried...)
	whole := 0
	for {
		for length := 1; length > 0; whole += length {
			length = s.splitter.next(s.format, b.data[whole:], errors.Is(err, io.EOF))
			if length > 0 {
				b.ends = append(b.ends, whole+length)
			}
		}
		if err != nil || len(b.data)-whole > maxUnfinished {
			break
		}
		if whole > 0 && (s.buffered.Buffered() == 0 || whole >= batchBytes) {
			break
		}
		b.data, err = s.read(b.data)
	}
	s.line += bytes.Count(b.data[:whole], []byte("\n"))
	s.column = columnAfter(s.column, b.data[:whole])
	switch rest := b.data[whole:]; {
	case errors.Is(err, io.EOF):
		s.open, b.ends = false, append(b.ends, len(b.data))
	case err != nil:
		s.open, b.problem = false, fileProblem(s.name, err)
	case len(rest) > maxUnfinished:
		b.problem = &Problem{File: s.name, Err: errors.New(snapshot.TooLarge)}
		b.problem.Line = s.line + bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t\n"))], []byte("\n"))
		s.open, s.skipping, s.splitter = s.format != JSON, true, splitter{}
		s.line += bytes.Count(rest, []byte("\n"))
		s.carried = s.carried[:0]
	default:
		s.carried = append(s.carried[:0], rest...)
	}
}

// skip drops the rest of a document, up to the line on which the next starts.
func (s *stream) skip() error {
	marker := []byte(map[Format]string{JSONLines: "\n", JSONValues: "\n{", YAML: "\n---"}[s.format])
	s.skipping, s.column = false, 0
	for skipped := 0; skipped < maxSkipped; {
		var err error
		s.carried, err = s.read(s.carried)
		at := bytes.Index(s.carried, marker)
		drop := at + 1
		if at < 0 && err != nil {
			drop = len(s.carried)
		} else if at < 0 {
			drop = max(0, len(s.carried)-len(marker))
		}
		s.line += bytes.Count(s.carried[:drop], []byte("\n"))
		s.carried, skipped = slices.Delete(s.carried, 0, drop), skipped+drop
		if at >= 0 || err != nil {
			return err
		}
	}
	return errors.New("the rest was not read: no other document starts within 1 GiB")
}
