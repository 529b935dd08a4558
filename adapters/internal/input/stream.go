package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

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

// A stream cuts one file into chunks.
type stream struct {
	open     bool
	source   *Source
	found    bool // something besides white space and comments
	buffered *bufio.Reader
	decoded  io.Reader
	afterCR  bool

	line     int
	column   int
	carried  []byte // the start of a document that the last batch did not finish
	skipping bool
	splitter splitter
}

func (s *stream) start(source *Source, from io.Reader) {
	if s.buffered == nil {
		s.buffered = bufio.NewReaderSize(from, batchBytes)
	}
	s.buffered.Reset(from)
	*s = stream{open: true, source: source, buffered: s.buffered, decoded: s.buffered, line: 1, carried: s.carried[:0]}
	// A decoder's buffers are larger than most files, and one that starts with ASCII has no byte-order mark.
	if source.size <= 0 || !startsWithASCII(s.buffered) {
		s.decoded = transform.NewReader(s.buffered, unicode.BOMOverride(transform.Nop))
	}
}

func startsWithASCII(r *bufio.Reader) bool {
	first, err := r.Peek(1)
	return err == nil && first[0] < utf8.RuneSelf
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
func (s *stream) fill(b *chunk) {
	b.data, b.ends, b.problem = b.data[:0], b.ends[:0], nil
	var err error
	if s.skipping {
		err = s.skip()
	}
	b.source, b.line, b.column, b.data = s.source, s.line, s.column, append(b.data, s.carried...)
	whole := 0
	for {
		for length := 1; length > 0; whole += length {
			length = s.splitter.next(s.source.Format, b.data[whole:], errors.Is(err, io.EOF))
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
	s.found = s.found || hasContent(b.data, s.source.Format)
	s.line += bytes.Count(b.data[:whole], []byte("\n"))
	s.column = columnAfter(s.column, b.data[:whole])
	switch rest := b.data[whole:]; {
	case errors.Is(err, io.EOF):
		s.open, b.ends = false, append(b.ends, len(b.data))
		if !s.found && s.source.mustHold {
			b.ends, b.problem = b.ends[:0], &Problem{File: s.source.Path, Err: ErrEmptyFile}
		}
	case err != nil:
		s.open, b.problem = false, fileProblem(s.source.Path, err)
	case len(rest) > maxUnfinished:
		b.problem = &Problem{File: s.source.Path, Err: errors.New(snapshot.TooLarge)}
		b.problem.Line = s.line + bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t\n"))], []byte("\n"))
		s.open, s.skipping, s.splitter = s.source.Format.streams(), true, splitter{}
		s.line += bytes.Count(rest, []byte("\n"))
		s.carried = s.carried[:0]
	default:
		s.carried = append(s.carried[:0], rest...)
	}
}

// skip drops the rest of a document, up to the line on which the next starts.
func (s *stream) skip() error {
	marker := []byte(map[Format]string{JSONLines: "\n", JSONValues: "\n{", YAML: "\n---"}[s.source.Format])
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

// hasContent is false for white space, and for YAML with only comments, markers and null.
func hasContent(text []byte, format Format) bool {
	if format != YAML {
		return len(bytes.TrimSpace(text)) > 0
	}
	for line := range bytes.Lines(text) {
		if isMarker(line, "---") || isMarker(line, "...") {
			line = line[len("---"):]
		}
		word, _, _ := bytes.Cut(line, []byte(" #"))
		word = bytes.TrimSpace(word)
		if isContent(line) && string(word) != "~" && !bytes.EqualFold(word, []byte("null")) {
			return true
		}
	}
	return false
}
