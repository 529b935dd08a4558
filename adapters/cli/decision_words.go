package cli

import (
	"fmt"
	"strings"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/textreport"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A decisionText is a report about decisions.
type decisionText struct{ textreport.Page }

func (t *decisionText) heading(d decisions.Summary) {
	status := ""
	if d.Status != decisions.Active {
		status = " [" + d.Status + "]"
	}
	day, _, _ := strings.Cut(d.Timestamp, "T")
	t.Line(0, "%s  %s  %s%s", decisions.ShortID(d.ID), day, strings.Join(strings.Fields(d.Question), " "), status)
}

func (t *decisionText) decision(d decisions.Summary) {
	t.heading(d)
	for line := range strings.Lines(d.Answer) {
		t.Line(0, "  │ %s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
	t.Field(2, "tags", d.Tags...)
	t.Field(2, "files", d.Files...)
	t.Field(2, "enforced by", d.Constraints...)
}

func (t *decisionText) suggestions(id string, all []decisions.Suggestion) {
	for _, s := range all {
		var signals []string
		for _, signal := range s.Signals {
			signals = append(signals, fmt.Sprintf("%s %.2f × %.2f", signal.Name, signal.Value, signal.Weight))
		}
		t.Line(0, "Perhaps %s %s: %s", strings.ReplaceAll(s.Type, "_", " "), decisions.ShortID(s.ID), s.Question)
		t.Line(0, "    %.2f = %s", s.Score, strings.Join(signals, " + "))
		from, label, to := decisions.ShortID(id), strings.ReplaceAll(s.Type, "_", "-"), decisions.ShortID(s.ID)
		if s.Type == "superseded_by" {
			from, label, to = to, "supersedes", from
		}
		t.Line(0, "    if so: continuum decision update %s --%s %s", from, label, to)
	}
}

func receiptWords(r *decisions.Receipt) (string, decisions.Report, bool) {
	var t decisionText
	switch r.Outcome {
	case decisions.Blocked:
		t.Line(0, "Blocked: this repeats an active decision (%s similarity of %.2f or more), so nothing was logged.", r.Method, r.Thresholds.Block)
	case decisions.Warned:
		t.Line(0, "Logged %s, though it is much like another (%s similarity of %.2f or more).", r.ID, r.Method, r.Thresholds.Warn)
	default:
		t.Line(0, "Logged %s", r.ID)
	}
	for _, alike := range r.Similar {
		t.Line(0, "    %.2f  %s  %s", alike.Score, decisions.ShortID(alike.ID), alike.Question)
	}
	if r.Outcome == decisions.Blocked {
		t.Line(0, "If the choice has changed, add --supersedes %s. If this is a decision of its own, add --force.", decisions.ShortID(r.Similar[0].ID))
	}
	t.suggestions(r.ID, r.Suggestions)
	return t.String(), r.Report, r.OK
}

func changeWords(c *decisions.Change) (string, decisions.Report, bool) {
	var t decisionText
	t.Line(0, "%s is %s, at revision %d.", c.ID, c.Outcome, c.Rev)
	return t.String(), c.Report, true
}

func matchesWords(m *decisions.Matches) (string, decisions.Report, bool) {
	var t decisionText
	for _, match := range m.Results {
		t.decision(match.Summary)
		t.Line(0, "    found by: %s (%.4f)", match.MatchType, match.Score)
		t.Line(0, "")
	}
	if m.Total == 0 {
		t.Line(0, "No decision matches.")
	} else {
		t.Line(0, "%d of %s, by %s search.", len(m.Results), english.Count(m.Total, "matching decision"), m.Method)
	}
	return t.String(), m.Report, m.Total > 0
}

func pageWords(p *decisions.Page) (string, decisions.Report, bool) {
	var t decisionText
	for _, d := range p.Decisions {
		d.Question = plain.Abridged(d.Question)
		t.heading(d)
	}
	if next := p.Offset + len(p.Decisions); next < p.Total {
		t.Line(0, "%d of %d decisions; --offset %d shows more.", len(p.Decisions), p.Total, next)
	} else {
		t.Line(0, "%s.", english.Count(p.Total, "decision"))
	}
	return t.String(), p.Report, true
}

func contextWords(c *decisions.Context) (string, decisions.Report, bool) {
	var t decisionText
	for _, d := range c.Decisions {
		t.decision(d)
	}
	t.Line(0, "%d of %s.", len(c.Decisions), english.Count(c.Total, "active decision"))
	return t.String(), c.Report, true
}

func dossierWords(dossier *decisions.Dossier) (string, decisions.Report, bool) {
	var t decisionText
	whole := func(d *decisions.Decision) {
		summary := d.Summary()
		summary.Question, summary.Answer = d.Question, d.Answer
		t.decision(summary)
		t.Field(2, "priority", d.Priority)
		t.Field(2, "supersedes", d.Relationships.Supersedes...)
		t.Field(2, "superseded by", d.Relationships.SupersededBy...)
		t.Field(2, "related to", d.Relationships.RelatedTo...)
		t.Field(2, "causes", d.Relationships.Causes...)
		t.Field(2, "caused by", d.Relationships.CausedBy...)
		t.Line(0, "    revision %d of %s, written %s", d.Rev, d.ID, d.Written)
	}
	if dossier.Deleted {
		t.Line(0, "This decision is deleted; update --restore brings it back.")
	}
	whole(dossier.Decision)
	for _, hidden := range dossier.Hidden {
		t.Line(0, "")
		if hidden.Deleted {
			t.Line(0, "A merge hides its deletion, at %s.", hidden.Written)
			continue
		}
		t.Line(0, "A merge hides this edit:")
		whole(hidden)
	}
	t.suggestions(dossier.Decision.ID, dossier.Suggestions)
	return t.String(), dossier.Report, true
}

func auditWords(a *decisions.Audit) (string, decisions.Report, bool) {
	var t decisionText
	for _, f := range a.Findings {
		where := ""
		if f.Field != "" {
			where = " in " + f.Field
		}
		if f.ID != "" {
			where += " of " + decisions.ShortID(f.ID)
		}
		t.Line(0, "%s:%d: %s (%s confidence)%s", f.File, f.Line, f.Pattern, f.Confidence, where)
	}
	t.Line(0, "%s, and %s, in %s.", english.Count(a.High, "secret"), english.Count(a.Medium, "random-looking text"), english.Count(a.Files, "file"))
	if a.Advice != "" {
		t.Line(0, "%s", a.Advice)
	}
	return t.String(), a.Report, a.OK
}
