package workspace

import (
	"errors"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/symbols"
	"continuum/rift"
)

// maxHighlightedBytes is the size of the largest source whose words an Analysis lists.
const maxHighlightedBytes = 256 << 10

// An Analysis is what an editor shows of a source while it is typed. Its offsets count bytes.
type Analysis struct {
	Words    []symbols.Word
	Problems []Problem
}

// A Problem is an error or a warning. One in another file is placed at the start of the source.
type Problem struct {
	Start, End   int
	Severity     diag.Severity
	Message, Fix string
}

// Analyse finds the words of a source, and its errors, or if it has none its warnings.
func (w *Workspace) Analyse(source Source) (a Analysis) {
	name, err := source.fileName()
	if err != nil || strings.TrimSpace(source.Text) == "" {
		return a
	}
	file := &diag.File{Path: name, Text: source.Text}
	switch {
	case len(source.Text) > maxHighlightedBytes:
	case rift.IsProgram(name):
		a.Words = rift.Index(file, symbols.NoCursor).Highlights()
	default:
		a.Words = symbols.Policy(file, func(string) *diag.File { return nil }, symbols.NoCursor).Highlights()
	}
	var diagnostics []diag.Diagnostic
	policy, err := w.Compile(source)
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		diagnostics = failure.Diagnostics
	} else if err != nil {
		diagnostics = []diag.Diagnostic{{Severity: diag.Error, Message: err.Error()}}
	} else {
		diagnostics = policy.Program().Warnings
	}
	for _, d := range diagnostics[:min(len(diagnostics), diag.MaxShown)] {
		problem := Problem{Severity: d.Severity, Message: scrub.Text(d.Message), Fix: scrub.Text(d.Fix)}
		if in := d.Span.File; in != nil && in.Path == name {
			problem.Start, problem.End = d.Span.Start, d.Span.End
		} else if in != nil {
			problem.Message = "in " + in.Path + ": " + problem.Message
		}
		a.Problems = append(a.Problems, problem)
	}
	return a
}
