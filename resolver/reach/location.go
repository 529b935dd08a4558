package reach

import (
	"slices"

	"continuum/lang/eval"
)

// A location is the variable that most guards pin to one value: a room, or a
// point in a story.
type location struct {
	place int // -1 if there is none
	// pinned has the moves that can fire at just one value, by their indexes.
	pinned   map[int64][]int
	anywhere []int
}

func (m *Model) locate(moves []*move) location {
	votes := make([]int, len(m.declared)+1)
	for _, mv := range moves {
		for _, t := range mv.guard {
			if place, _, ok := equality(t); ok {
				votes[place+1]++
			}
		}
	}
	l := location{place: slices.Index(votes, slices.Max(votes)) - 1, pinned: map[int64][]int{}}
	for index, mv := range moves {
		if value, pinned := m.pin(mv.guard, l.place); pinned {
			l.pinned[value] = append(l.pinned[value], index)
		} else {
			l.anywhere = append(l.anywhere, index)
		}
	}
	return l
}

// pin returns the one value of a variable at which a condition can hold or fail.
func (m *Model) pin(c condition, place int) (int64, bool) {
	for _, t := range c {
		if compared, value, ok := equality(t); ok && compared == place {
			return value, true
		}
		if m.declared.mayFail(t) {
			break
		}
	}
	return 0, false
}

// movesAt returns the indexes of the moves that might fire in a state.
func (l *location) movesAt(s []int64) []int {
	if l.place < 0 {
		return l.anywhere
	}
	return slices.Concat(l.pinned[s[l.place]], l.anywhere)
}

func (l *location) all() []int {
	indexes := slices.Clone(l.anywhere)
	for _, pinned := range l.pinned {
		indexes = append(indexes, pinned...)
	}
	slices.Sort(indexes)
	return indexes
}

// liveBits finds the dead variables: those that, at some location, are sure to
// be set again before anything reads them. States that differ only in those
// have the same future, so a search may clear them. For each value of the location
// it returns the bits to keep; or nil, if the model has no location to go by.
func (m *Model) liveBits(moves []*move, watched []condition) (place int, live [][]uint64) {
	const mostWork = 4_000_000
	l := m.locate(moves)
	if l.place < 0 || m.cells[l.place].most >= uint64(mostWork/(m.words+len(l.anywhere)+len(watched))) {
		return -1, nil
	}
	cell := &m.cells[l.place]
	live = make([][]uint64, cell.most+1)
	scratch := slices.Clone(m.declared)
	for i := range live {
		live[i] = make([]uint64, m.words)
		m.mark(live[i], l.place)
		scratch[l.place] = exactly(cell.lo + int64(i))
		for _, c := range watched {
			m.markCondition(live[i], c, scratch)
		}
	}
	for changed := true; changed; {
		changed = false
		for i := len(live) - 1; i >= 0; i-- {
			before := slices.Clone(live[i])
			scratch[l.place] = exactly(cell.lo + int64(i))
			for _, index := range slices.Concat(l.pinned[cell.lo+int64(i)], l.anywhere) {
				if m.markCondition(live[i], moves[index].guard, scratch) {
					m.markEffect(live[i], moves[index], l.place, live, scratch)
				}
			}
			changed = changed || !slices.Equal(before, live[i])
		}
	}
	return l.place, live
}

func (m *Model) mark(bits []uint64, places ...int) {
	for _, place := range places {
		cell := &m.cells[place]
		bits[cell.word] |= cell.mask << cell.shift
	}
}

// markCondition marks what a condition depends on within a box, and reports whether it can hold there.
func (m *Model) markCondition(bits []uint64, c condition, within box) bool {
	never := slices.IndexFunc(c, func(t *eval.Term) bool { return !within.mayFail(t) && !within.of(t).has(1) })
	if never >= 0 && !slices.ContainsFunc(c[:never], within.mayFail) {
		return false
	}
	for _, t := range c {
		m.mark(bits, t.Reads...)
	}
	return true
}

// markEffect marks what a move reads, and what is live after it and that it does not set.
func (m *Model) markEffect(bits []uint64, mv *move, place int, live [][]uint64, within box) {
	cell, next := &m.cells[place], within[place]
	for _, step := range mv.effect {
		if step.place == place {
			next = m.declared.of(step.value).overlap(m.declared[place])
		}
	}
	after, written := make([]uint64, m.words), make([]uint64, m.words)
	for value := next.lo; value <= next.hi && cell.admits(value); value++ {
		for word, kept := range live[value-cell.lo] {
			after[word] |= kept
		}
	}
	m.mark(written, mv.writes...)
	for word := range bits {
		bits[word] |= after[word] &^ written[word]
	}
	m.mark(bits, mv.reads...)
}

// forget clears the dead variables of some packed states.
func (mc *machine) forget(states []uint64) {
	cell := &mc.cells[mc.location]
	for packed := range slices.Chunk(states, mc.words) {
		for word, kept := range mc.live[cell.in(packed)] {
			packed[word] &= kept
		}
	}
}
