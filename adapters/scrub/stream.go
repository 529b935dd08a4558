package scrub

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxPiece is the size of the longest line, or JSON document, in a stream.
const MaxPiece = 256 << 20

var errTooLong = errors.New("a line or a JSON document is longer than 256 MiB")

// decoded reads UTF-16 as UTF-8, since no secret would be seen in it otherwise.
func decoded(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// CopyText copies text with its secrets replaced. A line is written as soon as
// it is whole, unless the next may belong with it.
func CopyText(out io.Writer, in io.Reader) error {
	lines := bufio.NewScanner(decoded(in))
	lines.Buffer(make([]byte, 64<<10), MaxPiece)
	searched := 0 // so that a long line is searched once
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if !atEOF {
			end = 0
			if bytes.IndexByte(data[searched:], '\n') >= 0 {
				end = settled(view(data))
			}
		}
		searched = len(data) - end
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for lines.Scan() {
		// Each secret is judged where it stands, so that the output does not depend on how the input arrives.
		if _, err := io.WriteString(out, new(Record).redact(fieldName{}, view(lines.Bytes()))); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return lines.Err()
}

// settled returns the end of the lines of s that no later text bears on.
func settled(s string) int {
	lineStart := func(i int) int { return strings.LastIndexByte(s[:i], '\n') + 1 }
	end := lineStart(len(s))
	if at := strings.LastIndex(s[:end], keyBegin); at >= 0 && end-at < longestKey && next(s[:end], at, keyEnd) < 0 {
		if _, private := keyHeader(s, at); private {
			end = lineStart(at)
		}
	}
	end = openManifest(s[:end])
	for end > 0 && len(s)-end < longestKey && (endsInOpenValue(s[:end]) || kindOfEntry(s, end) != ordinary || strings.HasSuffix(strings.TrimRight(s[:end], "\r\n"), ` \`)) {
		end = lineStart(end - 1)
	}
	return end
}

// endsInOpenValue reports whether the next line may be the password of a login, or part of a secret's YAML block.
func endsInOpenValue(lines string) bool {
	if followsLogin(lines[max(0, len(lines)-judged):]) {
		return true
	}
	for range 64 {
		start := strings.LastIndexByte(lines[:max(0, len(lines)-1)], '\n') + 1
		line := strings.TrimRight(lines[start:], "+-\r\n")
		if strings.HasSuffix(line, ": |") || strings.HasSuffix(line, ": >") {
			return kindBefore(line, len(line)-len(": |")) >= token
		}
		if !isBlank(byteAt(line, 0)) || strings.Contains(line, ": ") {
			break
		}
		lines = lines[:start]
	}
	return false
}

// CopyJSON copies JSON documents with their secrets replaced, and ends each with
// a line break. It stops at the first that is not valid, of which it writes nothing.
func CopyJSON(out io.Writer, in io.Reader) error {
	source := &documentReader{in: decoded(in), out: bufio.NewWriter(out)}
	decoder := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		source.pending = 0
		document, err := decoder.ReadValue()
		if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			// The error's own text would quote the keys that lead to the place.
			unread := decoder.UnreadBuffer()
			after := unread[min(int64(len(unread)), max(0, bad.ByteOffset-decoder.InputOffset())):]
			err = fmt.Errorf("line %d is not valid JSON: %w", source.lines+1-bytes.Count(after, []byte("\n")), bad.Err)
		}
		if err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return source.out.Flush()
		}
		if err != nil {
			return errors.Join(err, source.out.Flush())
		}
		// A bufio.Writer keeps its first error for Flush.
		_, _ = source.out.Write(JSON(document))
		_ = source.out.WriteByte('\n')
	}
}

// A documentReader flushes the output before it waits for more input.
type documentReader struct {
	in             io.Reader
	out            *bufio.Writer
	lines, pending int
}

func (r *documentReader) Read(p []byte) (int, error) {
	if r.pending > MaxPiece {
		return 0, errTooLong
	}
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	n, err := r.in.Read(p)
	r.lines, r.pending = r.lines+bytes.Count(p[:n], []byte("\n")), r.pending+n
	return n, err
}
