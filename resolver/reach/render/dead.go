package render

import (
	"fmt"
	"slices"

	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver/reach"
)

// How much of a list is written, so that a large game fits a screen. JSON has all of it.
const (
	mostNamed  = 6
	mostCauses = 8
)

// some names the first few of a list, and counts the rest.
func some(names []string, most int) string {
	if len(names) <= most+1 {
		return english.List(names)
	}
	return english.List(append(slices.Clone(names[:most]), reach.Grouped(int64(len(names)-most))+" more"))
}

// Dead writes the transitions that never fire, by cause.
func Dead(r *reach.Report) string {
	p := new(page)
	if count := len(r.DeadTransitions); count > 0 {
		caveat := ""
		if r.DeadBeforeCut() {
			caveat = " before a cut"
		} else if !r.DeadKnown {
			caveat = ", and there may be more"
		}
		p.line(0, "Never fired%s: %s.", caveat, some(r.DeadTransitions, mostNamed))
	}
	for _, group := range r.DeadCauses[:min(len(r.DeadCauses), mostCauses)] {
		p.line(1, "- %s", DeadCause(group))
	}
	if more := len(r.DeadCauses) - mostCauses; more > 0 {
		p.line(1, "… and %s; --format json has them all.", reach.Counted(more, "more cause"))
	}
	if r.NotDead != nil {
		p.line(0, "Marked as dead, and can fire: %s.", some(r.NotDead, mostNamed))
	}
	return p.String()
}

// DeadCause writes one reason that transitions never fire, on one line.
func DeadCause(group reach.DeadCause) string {
	cause := plain.Abridged(group.Cause)
	text := fmt.Sprintf("%s cannot fire, because %s", some(group.Transitions, mostNamed), cause)
	if group.Following != nil {
		text += "; so neither can " + some(group.Following, mostNamed/2)
	}
	return text + "."
}
