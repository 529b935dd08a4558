package reach

import (
	"slices"

	"continuum/lang/eval"
)

// A formula is a condition with its negations pushed inward, so that it shows
// which way each variable must go for it to hold.
type formula struct {
	parts []*formula // all of which must hold, or any; nil in a leaf
	any   bool

	// A leaf holds when its term is as wanted. If it has a sum, that is the same
	// as the sum coming to least or more.
	term   *eval.Term
	wanted bool
	sum    []addend
	least  int64
}

type addend struct {
	place  int
	weight int64
}

// modest is the size below which a few numbers can be added and scaled without overflow.
const modest = 1 << 40

func isModest(n int64) bool { return -modest < n && n < modest }

func (m *Model) formulaOf(c condition) *formula {
	f := &formula{parts: make([]*formula, len(c))}
	for i, t := range c {
		f.parts[i] = m.normalise(t, true)
	}
	return f
}

func (m *Model) normalise(t *eval.Term, wanted bool) *formula {
	switch t.Op {
	case eval.Not:
		return m.normalise(t.A, !wanted)
	case eval.And, eval.Or:
		return &formula{parts: []*formula{m.normalise(t.A, wanted), m.normalise(t.B, wanted)}, any: (t.Op == eval.Or) == wanted}
	}
	leaf := &formula{term: t, wanted: wanted}
	if !m.linearise(leaf) {
		leaf.sum = nil
	}
	return leaf
}

// linearise gives a leaf its sum, and reports whether it has one.
func (m *Model) linearise(f *formula) bool {
	t := f.term
	switch {
	case m.declared.mayFail(t):
		return false
	case t.Op == eval.Var:
		f.sum, f.least = []addend{{int(t.N), 1}}, 1
	case t.Op == eval.Equal:
		// To equal an end of its range is for a variable to be that high, or that low.
		place, value, ok := equality(t)
		if !ok || !isModest(value) || m.isChoice(place) || value != m.declared[place].lo && value != m.declared[place].hi {
			return false
		}
		f.sum, f.least = []addend{{place, 1}}, value
		if value == m.declared[place].lo {
			f.sum[0].weight, f.least = -1, -value
		}
	case t.Op == eval.Less || t.Op == eval.AtMost:
		if !f.gather(t.B, 1) || !f.gather(t.A, -1) {
			return false
		}
		if t.Op == eval.Less {
			f.least++
		}
	default:
		return false
	}
	if !f.wanted {
		f.least = 1 - f.least
		for i := range f.sum {
			f.sum[i].weight = -f.sum[i].weight
		}
	}
	return len(f.sum) == 1 || !slices.ContainsFunc(f.sum, func(a addend) bool {
		return !isModest(m.declared[a.place].lo) || !isModest(m.declared[a.place].hi)
	})
}

// gather adds a term to the sum, or subtracts it.
func (f *formula) gather(t *eval.Term, sign int64) bool {
	switch t.Op {
	case eval.Const:
		f.least -= sign * t.N
		return isModest(t.N)
	case eval.Var:
		f.sum = append(f.sum, addend{int(t.N), sign})
		return true
	case eval.Add:
		return f.gather(t.A, sign) && f.gather(t.B, sign)
	case eval.Sub:
		return f.gather(t.A, sign) && f.gather(t.B, -sign)
	case eval.If:
		counts := t.A.Op == eval.Var && t.B.Op == eval.Const && t.B.N == 1 && t.C.Op == eval.Const && t.C.N == 0
		return counts && f.gather(t.A, sign)
	}
	return false
}

// leaves yields each leaf, in the order of evaluation.
func (f *formula) leaves(yield func(*formula) bool) {
	if f.term != nil {
		yield(f)
		return
	}
	for _, part := range f.parts {
		for leaf := range part.leaves {
			if !yield(leaf) {
				return
			}
		}
	}
}

// equality recognises a variable compared with a constant.
func equality(t *eval.Term) (place int, value int64, ok bool) {
	if t.Op != eval.Equal || t.A.Op != eval.Var || t.B.Op != eval.Const {
		return 0, 0, false
	}
	return int(t.A.N), t.B.N, true
}

func (m *Model) isChoice(place int) bool {
	return m.field(place) != nil && m.field(place).Type.Choices != nil
}
