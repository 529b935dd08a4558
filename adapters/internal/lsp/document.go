package lsp

import (
	"net/url"
	"sort"
	"strings"
	"unicode/utf16"

	"continuum/adapters/internal/fileuri"
	"continuum/lang/diag"
)

// A document is one version of a file, and never changes. Its text has "\n" line
// endings, as the compiler's has; positions are the same with any.
type document struct {
	*diag.File
	uri     string
	version int
	ending  string // of the editor's lines
	starts  []int  // of lines
}

func newDocument(uri, path, text string) *document {
	d := &document{uri: uri, ending: "\n"}
	if i := strings.IndexAny(text, "\r\n"); i >= 0 && text[i] == '\r' {
		d.ending = text[i : i+1+strings.Count(text[i:min(i+2, len(text))], "\n")]
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	// An editor that sends a byte-order mark counts it, so a space of the same width stands in.
	if rest, marked := strings.CutPrefix(text, "\ufeff"); marked {
		text = "\u00a0" + rest
	}
	start := 0
	d.starts = make([]int, 0, 1+strings.Count(text, "\n"))
	for line := range strings.SplitSeq(text, "\n") {
		d.starts, start = append(d.starts, start), start+len(line)+1
	}
	d.File = &diag.File{Path: path, Text: text}
	return d
}

// replaced returns the document with other text in a range.
func (d *document) replaced(where extent, text string) *document {
	start := d.offset(where.Start)
	next := newDocument(d.uri, d.Path, d.Text[:start]+text+d.Text[max(start, d.offset(where.End)):])
	if len(d.starts) > 1 {
		next.ending = d.ending
	}
	return next
}

// offset returns the byte at a position. One past the end of its line is at the end.
func (d *document) offset(at position) int {
	if at.Line >= len(d.starts) {
		return len(d.Text)
	}
	start, units := d.starts[max(0, at.Line)], 0
	for i, r := range d.Text[start:] {
		units += utf16.RuneLen(r)
		if units > at.Character || r == '\n' {
			return start + i
		}
	}
	return len(d.Text)
}

func (d *document) position(offset int) position {
	offset = min(offset, len(d.Text))
	line := sort.SearchInts(d.starts, offset+1) - 1
	return position{line, width(d.Text[d.starts[line]:offset])}
}

func width(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

func (d *document) extent(at diag.Span) extent {
	return extent{d.position(at.Start), d.position(at.End)}
}

func (d *document) edit(at diag.Span, text string) textEdit {
	return textEdit{d.extent(at), strings.ReplaceAll(text, "\n", d.ending)}
}

// pathOf returns the path of a URI, with forward slashes. A buffer that has no
// file gets a path under which nothing can be read.
func pathOf(uri string) string {
	if path, isFile := fileuri.Path(uri); isFile {
		return path
	}
	return unsaved + url.PathEscape(uri)
}

const unsaved = "unsaved/"
