package reach

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// findDead lists the transitions that are proved never to fire.
func (in *inquiry) findDead(s *survey, seen box) {
	r, f, evidence := in.report, s.firing, s.bounds.relaxation
	switch fired := s.firedTransitions(); {
	case r.Exhausted:
		f = &firing{fired, fired}
	case f == nil && s.whole:
		f = &firing{fired, s.bounds.live}
	case f == nil:
		f = &firing{fired, nil}
	}
	var dead []*program.Transition
	r.DeadKnown = true
	for _, mv := range s.moves {
		switch t := mv.Transition; {
		case mv.outcome != &mv.Outcomes[0]:
		case f.fired[t]:
			r.Fired = append(r.Fired, t.Name)
			if t.KnownDead {
				r.NotDead = append(r.NotDead, t.Name)
			}
		case f.possible == nil || f.possible[t]:
			r.DeadKnown = r.DeadKnown && t.KnownDead
		case t.KnownDead:
			r.AcceptedDead = append(r.AcceptedDead, t.Name)
		default:
			dead, r.DeadTransitions = append(dead, t), append(r.DeadTransitions, t.Name)
		}
	}
	if dead == nil || !s.whole || in.cancelled() {
		return
	}
	if r.Exhausted {
		evidence = relaxation{box: seen, choices: s.choiceSets()}
	} else if s.firing != nil {
		evidence = in.possibleBounds(s).relaxation
	}
	r.DeadCauses = in.groupByCause(dead, evidence, in.locate(s.moves).place)
}

// possibleBounds leaves out the moves that a shortcut has proved never to fire.
func (in *inquiry) possibleBounds(s *survey) bounds {
	if s.firing == nil {
		return s.bounds
	}
	return in.bound(slices.DeleteFunc(slices.Clone(s.moves), func(mv *move) bool { return !s.firing.possible[mv.Transition] }), in.start)
}

// A deadTransition is one while its cause is looked for.
type deadTransition struct {
	*program.Transition
	cause     string
	rank      int // the lower, the more likely that the fault is its own
	followers []*deadTransition
	grouped   bool
}

// groupByCause puts each transition with the one that it waits for, back to
// those that the player could try, and that are refused.
func (m *Model) groupByCause(transitions []*program.Transition, evidence relaxation, location int) (groups []DeadCause) {
	all, byTransition := make([]*deadTransition, len(transitions)), map[*program.Transition]*deadTransition{}
	for i, t := range transitions {
		all[i] = &deadTransition{Transition: t}
		byTransition[t] = all[i]
	}
	producers := map[string][]*program.Transition{}
	for _, d := range all {
		d.cause, d.rank = m.neverTogether(d.Transition), 1
		unmet := slices.DeleteFunc(slices.Clone(m.guardOf(d.Transition)), func(t *eval.Term) bool { return !evidence.refutes(condition{t}) })
		for i, t := range unmet {
			text, waits := m.describe(t), false
			if _, known := producers[text]; !known {
				producers[text] = m.producersOfAny(t, evidence.box)
			}
			for _, producer := range producers[text] {
				if before := byTransition[producer]; before != nil && before != d {
					before.followers, waits = append(before.followers, d), true
				}
			}
			place, _, pinned := equality(t)
			switch {
			case pinned && place == location && waits:
				d.cause, d.rank = text+" never holds", 3
			case d.rank == 3:
			case !waits && (i == 0 || d.rank > 0):
				d.cause, d.rank = text+" never holds", 0
			case i == 0:
				d.cause, d.rank = text+" never holds", 2
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *deadTransition) int { return a.rank - b.rank })
	places := map[string]int{}
	for _, root := range all {
		if root.grouped {
			continue
		}
		if _, known := places[root.cause]; !known {
			places[root.cause], groups = len(groups), append(groups, DeadCause{Cause: root.cause})
		}
		groups[places[root.cause]].take(root)
	}
	slices.SortStableFunc(groups, func(a, b DeadCause) int {
		return len(b.Transitions) + len(b.Following) - len(a.Transitions) - len(a.Following)
	})
	return groups
}

// take adds a transition to a group, with those that are dead only because it is.
func (g *DeadCause) take(root *deadTransition) {
	root.grouped, g.Transitions = true, append(g.Transitions, root.Name)
	for queue := []*deadTransition{root}; len(queue) > 0; queue = queue[1:] {
		for _, d := range queue[0].followers {
			if !d.grouped && d.rank > 1 {
				d.grouped, g.Following, queue = true, append(g.Following, d.Name), append(queue, d)
			}
		}
	}
}

// neverTogether words the cause for a transition none of whose conditions is known never to hold.
func (m *Model) neverTogether(t *program.Transition) string {
	texts := m.describeEach(m.guardOf(t))
	if texts == nil {
		return "its effect is always cut, or play never leaves it a turn"
	}
	return fmt.Sprintf("%s never holds when it could fire", strings.Join(texts, " and "))
}
