package reach

import (
	"slices"

	"continuum/lang/eval"
)

// A relaxation has every value that each variable might ever take, each by
// itself. It is the least that no move leads out of, so two doors that hide each
// other's key both stay shut.
type relaxation struct {
	box box
	// choices has the set of values of each one_of, which a span holds only up to 64.
	choices [][]bool
	enabled []*move // those that might fire
}

func (m *Model) enclose(moves []*move, from state) relaxation {
	const patience = 3 // how often an integer's span grows before it is given up on
	r := relaxation{box: pointBox(from), choices: make([][]bool, len(from))}
	for place, field := range m.Registry.Fields {
		if field.Type.Choices != nil {
			r.choices[place] = make([]bool, len(field.Type.Choices))
			r.choices[place][from[place]] = true
		}
	}
	scratch, grown := slices.Clone(r.box), make([]int, len(from))
	fires, done := make([]bool, len(moves)), make([]bool, len(moves))
	for changed := true; changed; {
		changed = false
		for index, mv := range moves {
			if done[index] || !r.allows(mv.guard) {
				continue
			}
			f, possible := r.box.foresee(mv, scratch)
			fires[index] = fires[index] || possible
			done[index] = possible && len(mv.reads) == 0
			for i, after := range f.after {
				place := mv.writes[i]
				changed = r.admit(place, after) || changed
				wider := r.box[place].union(after)
				if wider == r.box[place] {
					continue
				}
				grown[place]++
				if grown[place] > patience && m.isInteger(place) {
					wider = widen(r.box[place], wider)
				}
				r.box[place], scratch[place], changed = wider, wider, true
			}
		}
	}
	for index, mv := range moves {
		if fires[index] {
			r.enabled = append(r.enabled, mv)
		}
	}
	return r
}

// admit adds values to the set of a one_of, and reports whether any is new.
func (r relaxation) admit(place int, values span) (changed bool) {
	set := r.choices[place]
	for value := max(0, values.lo); value <= min(values.hi, int64(len(set))-1); value++ {
		if values.has(value) && !set[value] {
			set[value], changed = true, true
		}
	}
	return changed
}

func (r relaxation) allows(c condition) bool {
	return !slices.ContainsFunc(c, func(t *eval.Term) bool { return !r.may(t, true) })
}

// may reports whether a term might be as wanted.
func (r relaxation) may(t *eval.Term, wanted bool) bool {
	switch op := t.Op; {
	case op == eval.Not:
		return r.may(t.A, !wanted)
	case op == eval.And && wanted, op == eval.Or && !wanted:
		return r.may(t.A, wanted) && r.may(t.B, wanted)
	case op == eval.And, op == eval.Or:
		return r.may(t.A, wanted) || r.may(t.B, wanted)
	}
	if place, value, ok := equality(t); ok && wanted && uint64(value) < uint64(len(r.choices[place])) {
		return r.choices[place][value]
	}
	if wanted {
		return r.box.of(t).has(1)
	}
	return r.box.of(t).has(0)
}

// refutes reports whether a condition holds nowhere within the relaxation.
func (r relaxation) refutes(c condition) bool {
	return !r.allows(c) || !slices.Clone(r.box).assumeAll(c)
}

func (r relaxation) refutesAll(conditions []condition) bool {
	return !slices.ContainsFunc(conditions, func(c condition) bool { return !r.refutes(c) })
}
