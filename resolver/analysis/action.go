package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"continuum/lang/program"
)

// A counter is what a step counts: violations within a time, or one of these.
type counter time.Duration

const (
	inARow   counter = 0
	lifetime counter = math.MaxInt64
)

func counterOf(step program.Step) counter {
	if step.Consecutive || step.Within != nil {
		return counter(step.Within.Length())
	}
	return lifetime
}

// consequence returns what a violation leads to at some counts, and how firmly a gate refuses it.
func consequence(c *program.Constraint, counts map[counter]int64) (effects program.Effects, firmness int) {
	effects = c.OnViolation.Effects
	for _, step := range c.Steps {
		if counts[counterOf(step)] >= step.At {
			effects = step.Action.Effects | c.OnViolation.Effects&program.Flag
		}
	}
	return effects, c.Ruling(effects).Firmness()
}

// weaker tries every way in which the counts can stand to the steps of both. opens
// says that a denial becomes one that a person can overrule.
func (p *pair) weaker() (action, gate Effect, opens bool) {
	const mostTries = 200_000
	counters, marks := []counter{lifetime}, []int64{1}
	for _, step := range slices.Concat(p.was.Steps, p.is.Steps) {
		counters, marks = append(counters, counterOf(step)), append(marks, step.At)
	}
	slices.Sort(counters)
	slices.Sort(marks)
	counters, marks = slices.Compact(counters), slices.Compact(marks)
	action, gate = Harmless, Harmless
	counts, tries := map[counter]int64{}, 0
	// No count is above that of a longer time, but a run may be longer than any window holds.
	var try func(left int, most int64)
	try = func(left int, most int64) {
		if left == 0 {
			before, firmBefore := consequence(p.was, counts)
			after, firmAfter := consequence(p.is, counts)
			tries += 1 + len(marks)
			if after < before || p.hides(before, after) {
				action = Loosens
			} else if firmAfter < firmBefore {
				gate = Loosens
			}
			opens = opens || approvable(after) && !approvable(before) && firmBefore == program.Deny.Firmness()
			return
		}
		if counters[left-1] == inARow {
			most = counts[lifetime]
		}
		for i := 0; i < len(marks) && marks[i] <= most && tries < mostTries; i++ {
			counts[counters[left-1]] = marks[i]
			try(left-1, marks[i])
		}
	}
	try(len(counters), math.MaxInt64)
	if tries >= mostTries && action == Harmless {
		action = Undecided
	}
	return action, gate, opens
}

func (p *pair) actions() {
	was, is := p.was, p.is
	var details []string
	if was.OnViolation.Effects != is.OnViolation.Effects {
		details = append(details, arrow("on_violation", was.OnViolation.Text, is.OnViolation.Text))
	}
	sameActions := slices.EqualFunc(was.Steps, is.Steps, func(a, b program.Step) bool { return a.Action.Effects == b.Action.Effects })
	sameMarks := slices.EqualFunc(was.Steps, is.Steps, func(a, b program.Step) bool { return a.At == b.At && counterOf(a) == counterOf(b) })
	onlyTuned, steps := details == nil && sameActions, arrow("escalation", stepsText(was.Steps), stepsText(is.Steps))
	if !sameActions || !sameMarks {
		details = append(details, steps)
	}
	action, gate, opens := p.weaker()
	if !sameMarks {
		p.note(EscalationTuning, action, steps)
	}
	switch {
	case opens && action == Harmless && p.gated():
		p.note(OtherChange, Loosens, append(details, "at a gate, an approval now lets through a call that was simply denied")...)
	case onlyTuned:
	case action != Harmless:
		p.note(ActionWeakening, action, details...)
	case sameMarks || was.OnViolation.Effects != is.OnViolation.Effects:
		p.note(OtherChange, Harmless, append(details, "no action is milder")...)
	}
	if was.Gate == is.Gate {
		return
	}
	class := OtherChange
	if gate == Loosens || action != Harmless && is.Gate != "deny" {
		class = ActionWeakening
	}
	p.note(class, loosensIf(class == ActionWeakening), arrow("gate", was.Gate, is.Gate))
}

func stepsText(steps []program.Step) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		when := ""
		if step.Consecutive {
			when = " in a row"
		} else if step.Within != nil {
			when = " within " + step.Within.String()
		}
		texts[i] = fmt.Sprintf("%s at %d%s", step.Action.Text, step.At, when)
	}
	return strings.Join(texts, ", ")
}
