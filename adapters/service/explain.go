package service

import (
	"errors"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A multilineError has several problems, which it words itself.
type multilineError interface {
	error
	Lines() []string
}

// Explain words an error for a caller, with no secret: one text for each problem.
func Explain(err error) []string {
	if objection, ok := errors.AsType[multilineError](err); ok {
		return objection.Lines()
	}
	failure, ok := errors.AsType[*diag.Failure](err)
	if !ok {
		return []string{plain.Escaped(scrub.Text(err.Error()))}
	}
	texts := RenderDiagnostics(failure.Diagnostics)
	if more := failure.Total - len(texts); more > 0 {
		texts = append(texts, "and "+english.Count(more, "more error"))
	}
	return texts
}

// RenderDiagnostics returns one text for each of the first few diagnostics, with no secret.
func RenderDiagnostics(diagnostics []diag.Diagnostic) (texts []string) {
	for i := range min(len(diagnostics), diag.MaxShown) {
		texts = append(texts, scrub.Text(strings.TrimSpace(diag.Render(diagnostics[i:i+1]))))
	}
	return texts
}
