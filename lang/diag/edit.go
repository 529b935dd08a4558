package diag

import (
	"slices"
	"strings"
	"unicode"
)

// An Edit replaces a span, which may be empty, with text.
type Edit struct {
	Span Span
	Text string
}

// WithEdits sets the edits that carry out the fix, and returns d. They are safe
// if they cannot change what the policy decides; otherwise a person chooses.
func (d *Diagnostic) WithEdits(safe bool, edits ...Edit) *Diagnostic {
	d.Edits, d.Safe = edits, safe
	return d
}

// respelling returns the edit that a "did you mean" asks for, if it is plain
// which part of the span is misspelt.
func (d *Diagnostic) respelling() []Edit {
	meant, asks := strings.CutPrefix(d.Fix, didYouMean)
	meant, _, _ = strings.Cut(strings.TrimSuffix(meant, "?"), ", the ")
	if !asks || strings.ContainsAny(meant, "…\"'\\\n") {
		return nil
	}
	text := d.Span.Text()
	near := func(word string) bool { return Nearest(word, slices.Values([]string{meant})) != "" }
	wrong := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if body := strings.Trim(text, "\"'`"); body != text && near(body) {
		wrong = []string{body}
	} else if len(wrong) > 1 {
		wrong = slices.DeleteFunc(wrong, func(word string) bool { return !near(word) })
	}
	if len(wrong) != 1 || strings.Count(text, wrong[0]) != 1 {
		return nil
	}
	start := d.Span.Start + strings.Index(text, wrong[0])
	return []Edit{{Span{d.Span.File, start, start + len(wrong[0])}, meant}}
}
