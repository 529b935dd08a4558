package reach

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// mostForcedStates is how far forced transitions are followed after one move.
const mostForcedStates = 10_000

// Start returns the position at which play begins.
func (m *Model) Start() *Position { return &Position{state: m.initial, counted: true} }

// A lead is a state that a transition, and the forced ones after it, may give.
type lead struct {
	state state
	path  []*program.Transition
}

// A following is one change while it is judged.
type following struct {
	*referee
	before, after *Position
	named         string
	best          *lead   // of those that fit, the one that uses the fewest limits
	ends          []state // where those that fit end
	doubt         string  // why some way could not be decided
}

// Follow rules on whether a change is one established transition, the named one
// if there is a name, with the forced ones that follow it; or no change. It also
// returns the use of limits, with whatever explains the change counted.
func (m *Model) Follow(before, after *Position, named string) (Ruling, Use) {
	f := &following{referee: m.newReferee(m.only(established)), before: before, after: after, named: named}
	ruling := f.rule()
	if f.ends == nil {
		return ruling, m.UseAt(before)
	}
	return ruling, m.UseAt(anyOf(f.ends, before.counted))
}

func (f *following) rule() Ruling {
	if t := f.after.overused; t != nil {
		return ruled(eval.False, "fired says that %s has fired more often than its limit of %d", t.Name, t.Limit)
	}
	unchanged := f.fits(f.before.state)
	if unchanged && f.named == "" {
		return ruled(eval.True, "nothing has changed")
	}
	truth, depends := f.try()
	switch {
	case truth == eval.True:
		return ruled(truth, "%s is %s", f.change(), strings.Join(transitionNames(f.best.path), ", then "))
	case unchanged:
		return ruled(eval.True, "nothing has changed")
	case truth == eval.False:
		return Ruling{truth, f.whyNot}
	case f.doubt != "":
		return ruled(truth, "cannot tell whether %s follows %s: %s", f.change(), f.Registry.Name, f.doubt)
	}
	return ruled(truth, "whether %s follows %s %s", f.change(), f.Registry.Name, depends)
}

func (f *following) fits(s state) bool {
	fields := len(f.Registry.Fields)
	return slices.Equal(s[:fields], f.after.state[:fields])
}

func (f *following) try() (eval.Truth, string) {
	truth := eval.False
	tryFrom := func(s state) (goOn bool) {
		if found := f.from(s); found != eval.False && truth != eval.True {
			truth = found
		}
		return truth != eval.True
	}
	if !f.after.counted {
		for _, s := range f.before.possible() {
			tryFrom(s)
		}
		if f.before.counted || !f.Registry.HasLimits() {
			return truth, ""
		}
		// These trials suppose other counts, so where they end is not kept.
		defer func(ends []state) { f.ends = ends }(f.ends)
		f.best = nil
		return f.underLimits(f.before, f.from)
	}
	// The counts include this change, so whatever fired had fired once fewer.
	start := slices.Clone(f.before.state)
	for _, counter := range f.counters {
		start[counter] = max(0, f.after.state[counter]-1)
	}
	finished := f.eachForcedUse(start, tryFrom)
	if !finished && truth != eval.True {
		return eval.Unknown, "depends on more uses of forced transitions than can be tried"
	}
	return truth, ""
}

// from tries every way on from one state.
func (f *following) from(start state) eval.Truth {
	truth, seen := eval.False, map[string]bool{}
	for leads := []lead{{state: start}}; len(leads) > 0; leads = leads[1:] {
		last := leads[0]
		if last.path != nil && f.fits(last.state) && f.countsFit(last) {
			truth, f.ends = eval.True, append(f.ends, last.state)
			if f.best == nil || limitsUsed(last.path) < limitsUsed(f.best.path) {
				f.best = &last
			}
			continue
		}
		for _, mv := range f.moves {
			if mv.Proposed || last.path != nil && !mv.Forced || last.path == nil && f.named != "" && mv.Name != f.named {
				continue
			}
			next, ruling := f.play(mv, last.state)
			if next != nil && len(seen) == mostForcedStates {
				next, ruling = nil, ruled(eval.Unknown, "forced transitions lead through more than %s", Counted(mostForcedStates, "state"))
			}
			if ruling.Truth == eval.Unknown && truth == eval.False {
				truth, f.doubt = eval.Unknown, mv.Name+": "+ruling.Why()
			}
			if next != nil && !seen[fmt.Sprint(next)] {
				seen[fmt.Sprint(next)] = true
				leads = append(leads, lead{next, append(slices.Clip(last.path), mv.Transition)})
			}
		}
	}
	return truth
}

func (f *following) countsFit(l lead) bool {
	for t, counter := range f.counters {
		if f.after.counted && !t.Proposed && (t.Forced || t == l.path[0]) && l.state[counter] != f.after.state[counter] {
			return false
		}
	}
	return true
}

func limitsUsed(path []*program.Transition) (n int) {
	for _, t := range path {
		if t.Limit > 0 {
			n++
		}
	}
	return n
}

func (f *following) change() string {
	var parts []string
	for _, entry := range f.differences(f.before.state, f.after.state) {
		parts = append(parts, entry.Name.Text+" "+Show(entry.Value[0])+" → "+Show(entry.Value[1]))
	}
	if parts == nil {
		return "no change"
	}
	return "the change (" + plain.Abridged(strings.Join(parts, ", ")) + ")"
}

// fitsOnceForced follows the first forced move each time, which is enough for a hint.
func (f *following) fitsOnceForced(s state) bool {
	const mostSteps = 100
	for step := 0; s != nil && !f.fits(s) && step < mostSteps; step++ {
		var next state
		for _, mv := range f.moves {
			if next == nil && mv.Forced && !mv.Proposed {
				next, _ = f.play(mv, s)
			}
		}
		s = next
	}
	return s != nil && f.fits(s)
}

// whyNot says what stops the named transition, or one whose effect would fit.
func (f *following) whyNot() string {
	if f.named != "" && f.Registry.Transition(f.named) == nil {
		return NoSuch(f.Registry.Name, "transition", f.named, namesOf(f.Registry.IR.Transitions)).Error()
	}
	text := f.change() + " is no established transition of " + f.Registry.Name
	if f.named != "" {
		text = f.change() + " is not " + f.named
	}
	before := f.before.possible()[0]
	for _, mv := range f.moves {
		next, _ := f.apply(mv, before)
		fits := f.fitsOnceForced(next)
		if f.named == "" && !fits || f.named != "" && mv.Name != f.named {
			continue
		}
		switch _, ruling := f.play(mv, before); {
		case mv.Proposed:
			return text + ": " + mv.Name + " is only proposed"
		case ruling.Truth != eval.True:
			return text + ": " + mv.Name + " could not fire, since " + ruling.Why()
		case fits:
			return text + ": " + mv.Name + " would fit, but fired does not count it"
		}
	}
	return text
}
