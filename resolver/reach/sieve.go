package reach

import (
	"math/bits"
	"slices"

	"continuum/lang/eval"
)

// A sieve tells which of up to 64 conditions hold in a packed state. A term that
// reads one small chunk is evaluated beforehand for each value of that chunk, so
// that one look-up answers for every condition at once.
type sieve struct {
	layout  *layout
	all     uint64 // the conditions that are not plainly false
	lookups []lookup
	// The terms that are left, for the conditions in hasRest.
	hasRest uint64
	rest    []remainder
	spare   []uint64 // while it is built
}

type lookup struct {
	bitRange
	allowed []uint64 // by the chunk's value
}

type remainder struct {
	terms condition
	reads []int
	*footprint
}

// sieves returns one sieve for each 64 conditions.
func (m *Model) sieves(conditions []condition) (sieves []*sieve) {
	cells := m.newCells()
	for group := range slices.Chunk(conditions, 64) {
		s := &sieve{layout: &m.layout, all: 1<<len(group) - 1, rest: make([]remainder, len(group))}
		for i, c := range group {
			if len(c) == 1 && c[0].Op == eval.Const && c[0].N == 0 {
				s.all &^= 1 << i
				continue
			}
			// A term that may fail keeps its turn: it must run exactly when those before it hold.
			var rest condition
			inOrder := false
			for _, t := range c {
				if inOrder || !s.tabulate(t, 1<<i, cells) {
					rest, inOrder = append(rest, t), inOrder || m.declared.mayFail(t)
				}
			}
			s.rest[i] = (remainder{rest, rest.reads(), m.footprint(rest.reads(), nil, 64*len(sieves)+i)})
			if rest != nil {
				s.hasRest |= 1 << i
			}
		}
		sieves = append(sieves, s)
	}
	return sieves
}

// tabulate enters a term in a table, if it reads one small chunk and never fails.
func (s *sieve) tabulate(t *eval.Term, bit uint64, cells *eval.Cells) bool {
	if len(t.Reads) == 0 {
		return false
	}
	index := s.layout.cells[t.Reads[0]].chunk
	chunk := &s.layout.chunks[index]
	if !chunk.small() || slices.ContainsFunc(t.Reads, func(place int) bool { return s.layout.cells[place].chunk != index }) {
		return false
	}
	refused, sound := s.refusedBy(t, chunk, cells)
	if !sound {
		return false
	}
	at := slices.IndexFunc(s.lookups, func(l lookup) bool { return l.bitRange == chunk.bitRange })
	if at < 0 {
		at, s.lookups = len(s.lookups), append(s.lookups, lookup{chunk.bitRange, slices.Repeat([]uint64{s.all}, int(chunk.mask)+1)})
	}
	for _, v := range refused {
		s.lookups[at].allowed[v] &^= bit
	}
	return true
}

// refusedBy returns the values of a chunk at which a term is false, and whether it always has a result.
func (s *sieve) refusedBy(t *eval.Term, c *chunk, cells *eval.Cells) (refused []uint64, sound bool) {
	refused = s.spare[:0]
	defer func() { s.spare = refused }()
	// A world has one such term for each door, and hundreds of rooms to try each on.
	if place, value, ok := equality(t); ok {
		cell := &s.layout.cells[place]
		for v := range c.mask + 1 {
			if int64(v>>(cell.shift-c.shift)&cell.mask)+cell.lo != value {
				refused = append(refused, v)
			}
		}
		return refused, true
	}
	cells.Failed = false
	for v := range s.layout.values(c, cells.Vars) {
		if cells.Eval(t) == 0 {
			refused = append(refused, v)
		}
		if cells.Failed {
			return refused, false
		}
	}
	return refused, true
}

func (s *sieve) holdsAny(packed []uint64, p *pad) bool {
	holds, _ := s.sift(packed, p)
	return holds != 0
}

// sift returns a bit for each condition that holds, and for each that has no result.
func (s *sieve) sift(packed []uint64, p *pad) (holds, failed uint64) {
	holds = s.all
	for i := range s.lookups {
		l := &s.lookups[i]
		holds &= l.allowed[l.in(packed)]
	}
	for open := holds & s.hasRest; open != 0; open &= open - 1 {
		rest, bit := &s.rest[bits.TrailingZeros64(open)], open&-open
		memo, known := p.recall(rest.footprint, packed)
		if known {
			holds &^= bit & memo.result
			continue
		}
		refused := s.refuses(rest, packed, p)
		holds &^= bit & refused
		if p.Failed {
			failed |= bit
		} else if rest.footprint != nil {
			p.keep(memo, rest.footprint, packed[rest.word], refused)
		}
	}
	return holds, failed
}

// refuses returns all ones unless the terms hold.
func (s *sieve) refuses(rest *remainder, packed []uint64, p *pad) uint64 {
	s.layout.load(p.Vars, packed, rest.reads)
	p.Failed = false
	for _, t := range rest.terms {
		if p.Eval(t) == 0 || p.Failed {
			return ^uint64(0)
		}
	}
	return 0
}
