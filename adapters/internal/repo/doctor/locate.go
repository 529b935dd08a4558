package doctor

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/repo"
	"continuum/adapters/scrub"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
	"continuum/resolver/snapshot"
	"continuum/resolver/trace"
)

// A locator turns a resolution into findings. It is for one goroutine.
//
// A rule about a list of records, such as links, gives a finding for each
// element that is to blame, at that element's file and line. It is found by
// trying the rule on shorter lists, so a project's own rules get it too.
type locator struct {
	frame *eval.Frame
	twins *resolver.Resolver // decodes a snapshot whose secrets are redacted
	citer func() trace.Citer
}

func newLocator(policy *govern.Policy) *locator {
	return &locator{policy.Program().Scope.NewFrame(), policy.NewResolver(), policy.Citer}
}

// maxBlameWork bounds the elements that are tried for one violation.
const maxBlameWork = 4_000_000

type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (l *locator) findings(r *resolver.Resolution, s repo.Snapshot) (findings []Finding) {
	var document struct {
		Facts map[string]jsontext.Value `json:"entity_state"`
	}
	var lines map[string]int
	// The observer wrote these, and what has no place is at the top of its file.
	_ = json.Unmarshal(s.JSON, &document)
	_ = json.Unmarshal(document.Facts["lines"], &lines)
	spoken := l.concealed(r, s.JSON)
	for i, result := range r.Results {
		if result.Status != resolver.Violated && result.Status != resolver.Suspended {
			continue
		}
		c := r.Constraint(i)
		if s.Commit != "" && c.Kind != ir.TransitionRule {
			continue
		}
		whole := Finding{Rule: c.Name, Severity: Error, File: s.File, Line: lineOf(c, lines)}
		if result.Status == resolver.Suspended {
			whole.Severity, whole.Message = Undecided, "could not be checked: "+word(spoken, i)
			findings = append(findings, whole)
			continue
		}
		if r.Action(i).Effects == program.Warn {
			whole.Severity = Warning
		}
		list, culprits := l.blame(c, r.Snapshot)
		cited := l.cited(r, i)
		if s.Commit != "" {
			cited = ", as it did in the commit " + s.Commit + cited
		}
		if culprits == nil || len(spoken.Snapshot.Slots[list.Slot].Items()) != len(r.Snapshot.Slots[list.Slot].Items()) {
			whole.Message = word(spoken, i) + cited
			findings = append(findings, whole)
			continue
		}
		var places []place
		_ = json.Unmarshal(document.Facts[list.Path[0]], &places)
		places = append(places, make([]place, max(0, culprits[len(culprits)-1]+1-len(places)))...) // the list may be a default
		for _, at := range culprits {
			one := whole
			if places[at].File != "" {
				one.File, one.Line = places[at].File, 1
			}
			one.Line, one.Message = cmp.Or(places[at].Line, one.Line), word(narrowed(spoken, list, at), i)+cited
			findings = append(findings, one)
		}
	}
	return findings
}

// cited gives the decisions behind a violated constraint, to follow its message.
func (l *locator) cited(r *resolver.Resolution, i int) (words string) {
	if l.citer != nil {
		for _, decision := range l.citer().Of(r, i) {
			words += " (decision " + decision.String() + ")"
		}
	}
	return words
}

// word gives a violation's message, or else its reason.
func word(r *resolver.Resolution, i int) string {
	if r.Results[i].Status == resolver.Violated && len(r.Constraint(i).Message) > 0 {
		return plain.Escaped(scrub.Text(string(r.AppendMessage(nil, i))))
	}
	return scrub.Text(r.Evaluation(i))
}

// narrowed returns a copy in which a list has only one of its elements.
func narrowed(r *resolver.Resolution, list *eval.Field, at int) *resolver.Resolution {
	one, s := *r, *r.Snapshot
	one.Snapshot, s.Slots = &s, slices.Clone(s.Slots)
	s.Slots[list.Slot] = value.OfList(s.Slots[list.Slot].Items()[at : at+1])
	return &one
}

// concealed returns the resolution that words are made from. Redacting only
// the words would miss a secret that they cut short.
func (l *locator) concealed(r *resolver.Resolution, document []byte) *resolver.Resolution {
	redacted := scrub.JSON(document)
	if bytes.Equal(redacted, document) {
		return r
	}
	var twin *snapshot.Snapshot
	if twins, err := l.twins.Decode(redacted, resolver.Options{}); err == nil && len(twins) == 1 {
		twin = &twins[0]
	}
	spoken := *r
	spoken.Results = slices.Clone(r.Results)
	spoken.Conceal(twin)
	return &spoken
}

// lineOf returns the line of the first fact that a constraint names and that has one.
func lineOf(c *program.Constraint, lines map[string]int) int {
	for _, e := range []*eval.Expr{c.Holds, c.AppliesWhen} {
		if e == nil {
			continue
		}
		for _, field := range e.Fields() {
			if line := lines[field.Path[0]]; line > 0 {
				return line
			}
		}
	}
	return 1
}

// enter puts a snapshot in the frame, with slots that may be changed.
func (l *locator) enter(s *snapshot.Snapshot) *eval.Frame {
	l.frame.State, l.frame.History, l.frame.HasHistory = s.State, s.History, s.HasHistory
	l.frame.Slots = slices.Clone(s.Slots)
	return l.frame
}

// blame finds a list, and the elements without which the rule holds and with
// any one of which it does not.
func (l *locator) blame(c *program.Constraint, s *snapshot.Snapshot) (list *eval.Field, culprits []int) {
	if c.Kind != ir.ExpressionRule {
		return nil, nil
	}
	for _, list := range c.Holds.Fields() {
		if list.Record == nil || list.Type.Kind != ir.SequenceType || len(list.Path) != 1 {
			continue
		}
		f, items := l.enter(s), s.Slots[list.Slot].Items()
		with := func(items []value.Value) eval.Truth {
			f.Slots[list.Slot] = value.OfList(items)
			return c.Holds.Test(f)
		}
		if with(nil) != eval.True {
			continue
		}
		var suspects []int
		var rest []value.Value
		for i := range items {
			if with(items[i:i+1]) == eval.False {
				suspects = append(suspects, i)
			} else {
				rest = append(rest, items[i])
			}
		}
		if len(suspects)*len(rest) > maxBlameWork || with(rest) != eval.True {
			continue
		}
		// One that fails alone may be excused by the rest, as a source file is by its test.
		rest = slices.Grow(rest, 1)
		suspects = slices.DeleteFunc(suspects, func(i int) bool { return with(append(rest, items[i])) != eval.False })
		if len(suspects) > 0 {
			return list, suspects
		}
	}
	return nil, nil
}
