package inspect

import (
	"strings"

	"continuum/adapters/internal/textreport"
)

// Text is the reply in words.
func (r *Reply) Text() string {
	page := new(textreport.Page)
	page.Line(0, "%s at %s (%s)", r.Repository, r.Commit, r.Ref)
	if s := r.Scope.Selected; s != nil {
		page.Line(0, "Scope: %s, at %s. %s", s.ID, s.Root, r.Scope.Reason)
	} else {
		page.Section(r.Scope.Reason + " Choose one with --scope:")
		for _, s := range r.Scope.Candidates {
			page.Line(1, "%s: %s (%s, at %s)", s.ID, s.Label, s.Kind, s.Root)
		}
	}
	for _, excerpt := range r.Excerpts {
		page.Section(strings.Replace(excerpt.Locator, "@"+r.Commit, "", 1))
		for line := range strings.SplitSeq(excerpt.Text, "\n") {
			page.Line(1, "│ %s", line)
		}
	}
	page.Section("Omitted")
	for _, omission := range r.Omitted {
		page.Line(1, "%s: %s", omission.Path, omission.Reason)
	}
	return page.Close(append(r.Diagnostics, r.Coverage.Reasons...)...)
}
