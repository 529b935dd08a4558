package reach

import (
	"fmt"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
)

// A referee plays single moves on the evaluator that judges constraints. It
// shares nothing with a machine, so a replay checks the search.
type referee struct {
	*Model
	frame  *eval.Frame
	forced []*program.Transition
}

func (m *Model) newReferee(moves []*move) *referee {
	r := &referee{Model: m, frame: m.newCells().Frame}
	for _, mv := range moves {
		if mv.Forced && mv.outcome == &mv.Outcomes[0] {
			r.forced = append(r.forced, mv.Transition)
		}
	}
	return r
}

func (r *referee) enter(s state) {
	eval.Load(r.frame, r.Registry.Fields, func(place int) int64 { return s[place] })
}

// A Ruling says whether something is so. Its words are made when they are asked for.
type Ruling struct {
	Truth eval.Truth
	why   func() string
}

// Why gives the reason in one line.
func (r Ruling) Why() string { return r.why() }

var allowed = Ruling{Truth: eval.True}

func ruled(truth eval.Truth, format string, args ...any) Ruling {
	return Ruling{truth, func() string { return fmt.Sprintf(format, args...) }}
}

// test rules on a condition. The words are good while the frame is unchanged.
func (r *referee) test(e *eval.Expr) Ruling {
	if e == nil {
		return allowed
	}
	truth := e.Test(r.frame)
	return Ruling{truth, func() string {
		if truth == eval.False {
			return string(r.program.Scope.AppendWhy(nil, e, r.frame, false))
		}
		reason, _ := e.Obstacle(r.frame)
		return reason
	}}
}

// enabled rules on a transition's limit and guards.
func (r *referee) enabled(t *program.Transition, s state) Ruling {
	if t.Limit > 0 && s[r.counters[t]] >= t.Limit {
		return ruled(eval.False, "its limit of %d is used up", t.Limit)
	}
	if !t.Forced {
		if shared := r.test(r.Registry.Requires); shared.Truth != eval.True {
			return shared
		}
	}
	return r.test(t.Requires)
}

// mayFire also considers endings and forced transitions.
func (r *referee) mayFire(t *program.Transition, s state) Ruling {
	r.enter(s)
	for _, goal := range r.Registry.Goals {
		if !goal.Ending {
			continue
		}
		if truth := goal.Holds.Test(r.frame); truth != eval.False {
			return ruled(opposite(truth), "play stops at the ending %s", goal.Name)
		}
	}
	own := r.enabled(t, s)
	for i := 0; i < len(r.forced) && !t.Forced && own.Truth != eval.False; i++ {
		if truth := r.enabled(r.forced[i], s).Truth; truth != eval.False {
			return ruled(opposite(truth), "%s is forced first", r.forced[i].Name)
		}
	}
	return own
}

func opposite(truth eval.Truth) eval.Truth {
	if truth == eval.True {
		return eval.False
	}
	return eval.Unknown
}

// play returns the state after a move, if it is allowed.
func (r *referee) play(mv *move, s state) (state, Ruling) {
	if may := r.mayFire(mv.Transition, s); may.Truth != eval.True {
		return nil, may
	}
	return r.apply(mv, s)
}

// apply does a move's effect, whatever its guard says.
func (r *referee) apply(mv *move, s state) (state, Ruling) {
	r.enter(s)
	next := slices.Clone(s)
	for _, step := range mv.outcome.Effect {
		v, ok := step.Value.Result(r.frame)
		if ok && step.Op == "+=" {
			v = value.Add(r.frame.Slots[step.Field.Slot], v)
		} else if ok && step.Op == "-=" {
			v = value.Sub(r.frame.Slots[step.Field.Slot], v)
		}
		code, coded := eval.Code(v, step.Field.Type)
		if !ok || !coded {
			return nil, ruled(eval.Unknown, "its effect on %s has no result", step.Field.Name)
		}
		step.Field.Store(r.frame, v)
		next[r.Registry.Place(step.Field)] = code
	}
	for _, step := range mv.outcome.Effect {
		if step.Field.Set == nil && !step.Field.Type.Admits(r.frame.Slots[step.Field.Slot]) {
			return nil, ruled(eval.False, "it would take %s outside %s", step.Field.Name, step.Field.Type)
		}
	}
	if mv.Limit > 0 {
		next[r.counters[mv.Transition]]++
	}
	return next, allowed
}

// MaxStepsKept is how many steps of a path are kept. All are replayed.
const MaxStepsKept = 10_000

// replay plays moves, leaves the frame at their end, and returns what each changed.
func (r *referee) replay(moves []*move, s state) ([]Step, error) {
	steps := []Step{}
	for i, mv := range moves {
		next, ruling := r.play(mv, s)
		if next == nil {
			return nil, fmt.Errorf("a fault in continuum: step %d of a path, %s, does not replay: %s", i+1, mv.Name, ruling.Why())
		}
		if i < MaxStepsKept {
			steps = append(steps, Step{
				Transition: mv.Name, Label: mv.Label, Outcome: mv.outcome.Name, Forced: mv.Forced, Proposed: mv.Proposed,
				Changes: r.differences(s, next), Sources: mv.IR.Sources,
			})
		}
		s = next
	}
	r.enter(s)
	return steps, nil
}

func (m *Model) differences(before, after state) (changes ir.Table[[2]ir.Literal]) {
	for place, field := range m.Registry.Fields {
		if before[place] != after[place] {
			changes.Add(ir.Name{Text: field.Name}, [2]ir.Literal{m.literal(place, before[place]), m.literal(place, after[place])})
		}
	}
	return changes
}
