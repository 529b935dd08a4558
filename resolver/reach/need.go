package reach

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// A demand is a condition that asks for an amount of something.
type demand struct {
	measure *eval.Term
	within  span
}

// demandOf recognises a comparison of a number with a fixed one.
func (m *Model) demandOf(t *eval.Term) (demand, bool) {
	comparison, wanted := t, true
	if t.Op == eval.Not {
		comparison, wanted = t.A, false
	}
	op, measure, limit := comparison.Op, comparison.A, comparison.B
	if op != eval.Less && op != eval.AtMost && (op != eval.Equal || !wanted) {
		return demand{}, false
	}
	onProbe := eval.NewTerm(op, eval.VarTerm(0), limit)
	if measure.Op == eval.Const {
		onProbe, measure, limit = eval.NewTerm(op, measure, eval.VarTerm(0)), limit, measure
	}
	if limit.Op != eval.Const || len(measure.Reads) == 0 || measure.Op == eval.Var && (m.field(int(measure.N)) == nil || !m.isInteger(int(measure.N))) {
		return demand{}, false
	}
	probe := box{everything}
	possible := probe.assume(onProbe, wanted)
	return demand{measure, probe[0]}, possible
}

// A shortfall is how near the values in a span come to a demand that none meets.
type shortfall struct {
	rising       bool // more is needed
	best, needed int64
}

func (d demand) shortfall(values span) (shortfall, bool) {
	if values.hi < d.within.lo {
		return shortfall{true, values.hi, d.within.lo}, true
	}
	return shortfall{false, values.lo, d.within.hi}, values.lo > d.within.hi
}

// producers returns the transitions that might bring a condition nearer, given
// the values that its fields have had.
func (m *Model) producers(t *eval.Term, values box) (found []*program.Transition) {
	var short shortfall
	d, byAmount := m.demandOf(t)
	// Which way a move takes a formula is not worked out, so any that sets a part of it counts.
	formula := byAmount && d.measure.Op != eval.Var
	byAmount = byAmount && !formula
	if byAmount {
		short, byAmount = d.shortfall(values.of(d.measure))
	}
	scratch := slices.Clone(m.declared)
	for _, mv := range m.moves {
		if len(found) > 0 && found[len(found)-1] == mv.Transition ||
			!slices.ContainsFunc(mv.writes, func(place int) bool { return slices.Contains(t.Reads, place) }) {
			continue
		}
		if formula || byAmount && m.pushes(mv, int(d.measure.N), short.rising, scratch) || !byAmount && m.makesTrue(mv, t, scratch) {
			found = append(found, mv.Transition)
		}
	}
	return found
}

// pushes reports whether a move's effect might raise a variable, or lower it.
// Its guard plays no part: a producer that is blocked is still a producer.
func (m *Model) pushes(mv *move, place int, upward bool, scratch box) bool {
	unguarded := *mv
	unguarded.guard = nil
	f, _ := m.declared.foresee(&unguarded, scratch)
	i := slices.Index(mv.writes, place)
	return i >= 0 && (upward && f.change[i].hi > 0 || !upward && f.change[i].lo < 0)
}

func (m *Model) makesTrue(mv *move, t *eval.Term, scratch box) bool {
	defer scratch.restore(m.declared, slices.Concat(mv.touches, t.Reads))
	if !scratch.assume(t, false) {
		return false
	}
	for _, step := range mv.effect {
		scratch[step.place] = scratch.of(step.value)
	}
	return scratch.assume(t, true)
}

// Setters returns the transitions whose effects set a field.
func (m *Model) Setters(field *eval.Field) (found []*program.Transition) {
	for _, mv := range m.moves {
		if slices.Contains(mv.writes, m.Registry.Place(field)) && !slices.Contains(found, mv.Transition) {
			found = append(found, mv.Transition)
		}
	}
	return found
}

// guardOf returns a transition's guard, without its limit.
func (m *Model) guardOf(t *program.Transition) condition {
	guard := m.moves[slices.IndexFunc(m.moves, func(mv *move) bool { return mv.Transition == t })].guard
	if t.Limit > 0 {
		return guard[1:]
	}
	return guard
}

// Citations returns the sources of some transitions.
func Citations(transitions ...*program.Transition) (cited []Citation) {
	for _, t := range transitions {
		for _, source := range t.IR.Sources {
			cited = append(cited, Citation{t.Name, source})
		}
	}
	return cited
}

func transitionNames(transitions []*program.Transition) (names []string) {
	for _, t := range transitions {
		names = append(names, t.Name)
	}
	return names
}
