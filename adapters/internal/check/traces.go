package check

import (
	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// Traces says which traces are written, and how. The zero value is all of them, as text.
type Traces struct {
	Format           govern.Format
	Colour           bool
	None, HidePassed bool
}

func (t Traces) hides(verdict resolver.Verdict) bool {
	return t.None || t.HidePassed && verdict == resolver.Passed
}

// appendResolution may be called from several goroutines.
func (c *Check) appendResolution(dst []byte, r *resolver.Resolution, from *input.Document) []byte {
	switch {
	case c.Report != nil:
		return c.appendFindings(dst, r, from)
	case c.Traces.hides(r.Verdict):
		return dst
	}
	options := trace.Options{File: from.File, Line: from.Line, Colour: c.Traces.Colour}
	return append(c.Policy.AppendTrace(dst, r, from.JSON, r.Snapshot.Entity.Name, c.Traces.Format, options), '\n')
}

func (t Traces) appendStored(dst []byte, result *govern.Result) []byte {
	switch {
	case t.hides(result.Verdict):
		return dst
	case t.Format == govern.JSON:
		return append(append(dst, result.JSON...), '\n')
	}
	return append(append(dst, result.Text...), '\n')
}
