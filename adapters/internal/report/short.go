package report

import (
	"bufio"
	"strconv"
	"strings"
)

// short writes one line for each finding, as a compiler does.
type short struct{}

func (short) encode(dst []byte, f *Finding) []byte {
	dst = strconv.AppendInt(append(append(dst, f.File...), ':'), int64(f.At.Line), 10)
	dst = strconv.AppendInt(append(dst, ':'), int64(max(f.At.Column, 1)), 10)
	level := [...]string{Undecided: "undecided", BadInput: "error", Failed: "error", Warning: "warning", Notice: "note", Waived: "waived"}[f.Outcome]
	dst = say(dst, ": ", level, ": ", f.Message)
	sentences := strings.Split(f.Detail, "\n")
	if f.NeedsSubject {
		sentences = append(sentences, f.Subject)
	}
	for _, sentence := range sentences {
		if sentence == "" {
			continue
		}
		if !strings.ContainsRune(".?!", rune(dst[len(dst)-1])) {
			dst = append(dst, '.')
		}
		dst = say(dst, " ", sentence)
	}
	if f.Rule != f.Outcome.String() {
		dst = say(dst, " [", f.Rule, "]")
	}
	return append(dst, '\n')
}

func (short) add(out *bufio.Writer, _ Outcome, encoded []byte) { _, _ = out.Write(encoded) } // it keeps its error

func (short) end(*bufio.Writer) {}

func say(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
