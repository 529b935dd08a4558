package solve

import (
	"math/big"
	"slices"
)

// An Answer says whether a formula can be true.
type Answer uint8

// The answers. One that nobody set proves nothing.
const (
	OverBudget Answer = iota
	Possible
	Impossible
)

// A Model is values that make a formula true. What it leaves open is false, or zero.
type Model struct {
	truths  []int8
	numbers map[int]*big.Rat
}

// Holds returns the value of a free boolean.
func (m *Model) Holds(f Formula) bool { return int(f/2) < len(m.truths) && m.truths[f/2] > 0 }

// Value returns the value of a sum, and whether the formula had a say in it.
func (m *Model) Value(s Sum) (total *big.Rat, chosen bool) {
	total = new(big.Rat)
	for v, c := range s {
		if n := m.numbers[v]; n != nil {
			total, chosen = total.Add(total, new(big.Rat).Mul(c, n)), true
		}
	}
	constant, _ := s.Constant()
	return total.Add(total, constant), chosen
}

// A search gives truth values to atoms, those that are forced first, and backs
// up when the formula is false or its comparisons cannot all hold.
type search struct {
	*Problem
	root    Formula
	truths  []int8 // of atoms: 1, -1, or 0 while open
	trail   []Formula
	cached  []int8 // of conjunctions, in the round that valued says
	valued  []int
	visited []int // by formula
	round   int
	model   *Model
}

// Solve looks for values that make a formula true.
func (p *Problem) Solve(f Formula) (Answer, *Model) {
	n := len(p.nodes)
	s := &search{Problem: p, root: f, truths: make([]int8, n), cached: make([]int8, n), valued: make([]int, n), visited: make([]int, 2*n)}
	s.truths[0] = 1
	switch {
	case s.extend():
		return Possible, s.model
	case p.Budget < 0:
		return OverBudget, nil
	}
	return Impossible, nil
}

func (s *search) value(f Formula) int8 {
	i, sign := f/2, int8(1-2*(f&1))
	if s.nodes[i].parts == nil {
		return sign * s.truths[i]
	}
	if s.valued[i] != s.round {
		v := int8(1)
		for _, part := range s.nodes[i].parts {
			s.Budget--
			v = min(v, s.value(part))
			if v < 0 {
				break
			}
		}
		s.valued[i], s.cached[i] = s.round, v
	}
	return sign * s.cached[i]
}

func (s *search) assume(atom Formula) {
	if s.truths[atom/2] == 0 {
		s.truths[atom/2], s.trail = int8(1-2*(atom&1)), append(s.trail, atom)
	}
}

// open returns the parts of f that are still open, as f needs them.
func (s *search) open(f Formula) (parts []Formula) {
	for _, part := range s.nodes[f/2].parts {
		if s.value(part) == 0 {
			parts = append(parts, part^f&1)
		}
	}
	s.Budget -= len(s.nodes[f/2].parts)
	return parts
}

// forced appends the atoms without which an open formula cannot be true.
func (s *search) forced(atoms []Formula, f Formula) []Formula {
	if s.visited[f] == s.round {
		return atoms
	}
	s.visited[f] = s.round
	if s.nodes[f/2].parts == nil {
		return append(atoms, f)
	}
	if parts := s.open(f); f&1 == 0 || len(parts) == 1 {
		for _, part := range parts {
			atoms = s.forced(atoms, part)
		}
	}
	return atoms
}

func (s *search) extend() bool {
	for s.round++; s.value(s.root) == 0 && s.Budget >= 0; s.round++ {
		atoms := s.forced(nil, s.root)
		if atoms == nil {
			return s.choose()
		}
		for _, atom := range atoms {
			s.assume(atom)
		}
	}
	if s.value(s.root) <= 0 {
		return false
	}
	numbers := s.tableau().solution()
	s.model = &Model{slices.Clone(s.truths), numbers}
	return numbers != nil
}

func (s *search) choose() bool {
	atom, mark := s.root, len(s.trail)
	for s.nodes[atom/2].parts != nil {
		atom = s.open(atom)[0]
	}
	if !s.tableau().feasible() {
		return false
	}
	for _, choice := range [2]Formula{atom, atom.Not()} {
		s.assume(choice)
		if s.extend() {
			return true
		}
		for _, undone := range s.trail[mark:] {
			s.truths[undone/2] = 0
		}
		s.trail = s.trail[:mark]
	}
	return false
}

func (s *search) tableau() *tableau {
	t := &tableau{Problem: s.Problem, columns: map[int]*column{}}
	sums := map[string]int{}
	for _, atom := range s.trail {
		if l := s.nodes[atom/2].limit; l != nil {
			t.add(l, atom&1 == 0, sums)
		}
	}
	return t
}
