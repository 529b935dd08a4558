package markdown

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest document.
const MaxBytes = 16 << 20

const byteOrderMark = "\ufeff"

// A Span is Text[Start:End] of a document.
type Span struct{ Start, End int }

// A Place is some whole lines, without the last one's line break.
type Place struct {
	Span
	Line int // of the first, from 1
}

// A Document is a Markdown file.
type Document struct {
	Text     string // every byte, with the byte-order mark if there is one
	Fields   []Field
	Sections []Section // the headings of level 2

	// Front is the lines between the two "---", with their line breaks, so a
	// new field goes at Front.End. It is zero when there is no front matter.
	Front Span
	// UnclosedFront says that the first line is "---" and no other is.
	UnclosedFront bool
	// UnclosedFence is the line of a code block that runs to the end of the file, or 0.
	UnclosedFence int
	// UnclosedComment is the line of a comment that is never closed, or 0. It hides nothing.
	UnclosedComment int
	// Conflict is the line of the first marker that a merge has left outside code, or 0.
	Conflict int
	// FromUTF16 says that Text was decoded, so its offsets are not the file's.
	FromUTF16 bool

	breaks byte   // what ends a line
	body   Span   // what follows the front matter
	hidden []Span // code blocks and comments, in order
}

// An UnreadableError says why a file is not a document.
type UnreadableError struct {
	Line  int
	Cause string
}

func (e *UnreadableError) Error() string { return e.Cause }

// ReadFile reads and decodes a document.
func ReadFile(path string) (*Document, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &UnreadableError{1, "it is not a regular file"}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Decode(string(data))
}

// Decode is Parse for a document that is only to be read, which may also be UTF-16.
func Decode(text string) (*Document, error) {
	if !isUTF16(text) || len(text) > MaxBytes {
		return Parse(text)
	}
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), text) // what it cannot decode is replaced
	if strings.ContainsAny(decoded, "\ufffd\x00") || !strings.ContainsAny(decoded, "\r\n") {
		return nil, &UnreadableError{1, "it starts as UTF-16, and is not lines of text; save it as UTF-8"}
	}
	document, err := Parse(decoded)
	if err == nil {
		document.FromUTF16 = true
	}
	return document, err
}

func isUTF16(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
}

// Parse reads any UTF-8 text. Its error is an [UnreadableError].
func Parse(text string) (*Document, error) {
	d := &Document{Text: text, breaks: '\n', body: Span{0, len(text)}}
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, '\r') >= 0 {
		d.breaks = '\r'
	}
	if err := d.checkText(); err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, byteOrderMark) {
		d.body.Start = len(byteOrderMark)
	}
	d.readFront()
	d.readBlocks()
	return d, nil
}

func (d *Document) checkText() error {
	switch nul := strings.IndexByte(d.Text, 0); {
	case len(d.Text) > MaxBytes:
		return &UnreadableError{1, fmt.Sprintf("it is larger than %d MiB", MaxBytes>>20)}
	case isUTF16(d.Text):
		return &UnreadableError{1, "it is UTF-16, which Git cannot compare or merge; save it as UTF-8"}
	case nul >= 0:
		return &UnreadableError{d.LineOf(nul), "it holds a NUL byte, so it is binary or UTF-16; save it as UTF-8 text"}
	case utf8.ValidString(d.Text):
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(d.Text[at:])
		if r == utf8.RuneError && size == 1 {
			return &UnreadableError{d.LineOf(at), fmt.Sprintf("byte 0x%02X is not UTF-8; save the file as UTF-8", d.Text[at])}
		}
		at += size
	}
}

// Slice returns the text of a span.
func (d *Document) Slice(s Span) string { return d.Text[s.Start:s.End] }

// LineOf returns the line that holds a byte. It counts from the start each time.
func (d *Document) LineOf(offset int) int { return 1 + d.breaksIn(Span{0, offset}) }

func (d *Document) breaksIn(s Span) int { return strings.Count(d.Slice(s), string(rune(d.breaks))) }

// Newline returns the line break that the document's first line uses.
func (d *Document) Newline() string {
	switch end := strings.IndexByte(d.Text, '\n'); {
	case d.breaks == '\r':
		return "\r"
	case end > 0 && d.Text[end-1] == '\r':
		return "\r\n"
	}
	return "\n"
}

// A cursor steps through the lines of a span.
type cursor struct {
	Place
	text string // of the current line

	document  *Document
	next, end int
}

func (d *Document) linesOf(s Span, first int) cursor {
	return cursor{document: d, next: s.Start, end: s.End, Place: Place{Line: first - 1}}
}

func (c *cursor) advance() bool {
	if c.next >= c.end {
		return false
	}
	c.Start, c.End = c.next, c.end
	if length := strings.IndexByte(c.document.Text[c.Start:c.end], c.document.breaks); length >= 0 {
		c.End = c.Start + length
	}
	c.next = min(c.End+1, c.end)
	if c.End > c.Start && c.document.Text[c.End-1] == '\r' {
		c.End--
	}
	c.text = c.document.Text[c.Start:c.End]
	c.Line++
	return true
}

// advanceTo stops at the next line that is wanted, or else at the last.
func (c *cursor) advanceTo(wanted func(line string) bool) {
	for c.advance() {
		if wanted(c.text) {
			return
		}
	}
}

// trim narrows a span to what lies between white space.
func (d *Document) trim(s Span) Span {
	text := strings.TrimRightFunc(d.Slice(s), isSpace)
	end := s.Start + len(text)
	return Span{end - len(strings.TrimLeftFunc(text, isSpace)), end}
}

// isSpace includes the no-break and zero-width spaces that pasted text brings.
func isSpace(r rune) bool {
	return r == ' ' || r == '\t' || r == '\r' || r == '\n' || r == '\u00a0' || r == '\u200b' || r == '\u3000'
}

func trimSpace(s string) string { return strings.TrimFunc(s, isSpace) }

// singleSpaced trims a title, and puts one plain space between its words.
func singleSpaced(s string) string {
	s = trimSpace(s)
	for i := range len(s) {
		if c := s[i]; c >= utf8.RuneSelf || c == '\t' || c == ' ' && s[i+1] == ' ' {
			return strings.Join(strings.FieldsFunc(s, isSpace), " ")
		}
	}
	return s
}

func unindent(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}
