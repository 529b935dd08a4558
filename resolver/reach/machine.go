package reach

import (
	"math/bits"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// A machine finds the successors of packed states, under some of a model's
// moves. Goroutines may share it.
type machine struct {
	*Model
	given   []*move
	active  []packedMove // the forced ones first
	forced  int          // how many those are
	endings []*program.Goal

	endingSieves, forcedSieves, freeSieves []*sieve

	// If live is set, it has the bits of a state to keep, for each value of the variable at location.
	live     [][]uint64
	location int
}

// A packedMove has a shortcut if its effect only sets fields to fixed values and
// adds fixed amounts: then it is done to whole words, with no unpacking.
type packedMove struct {
	keep, add uint64 // for a state of one word, if plain
	plain     bool   // it has a shortcut with no checks, and the state is one word
	shortcut  bool
	edits     []edit
	checks    []check // that the guard does not already make
	footprint *footprint
	*move
}

type edit struct {
	word      int
	keep, add uint64
}

// A check holds if a cell, less least, is at most width.
type check struct {
	bitRange
	least, width uint64
}

func (m *Model) newMachine(moves []*move) *machine {
	mc := &machine{Model: m, given: moves}
	var guards, endings []condition
	scratch := slices.Clone(m.declared)
	for _, forced := range []bool{true, false} {
		mc.forced = len(mc.active)
		for _, mv := range moves {
			if mv.Forced == forced {
				mc.active, guards = append(mc.active, m.packMove(mv, scratch)), append(guards, mv.guard)
				mc.active[len(guards)-1].footprint = m.footprint(mv.reads, mv.writes, -len(guards))
			}
		}
	}
	for _, goal := range m.Registry.Goals {
		if goal.Ending {
			mc.endings, endings = append(mc.endings, goal), append(endings, m.condition(goal.Holds))
		}
	}
	mc.endingSieves, mc.forcedSieves, mc.freeSieves = m.sieves(endings), m.sieves(guards[:mc.forced]), m.sieves(guards[mc.forced:])
	return mc
}

func (m *Model) packMove(mv *move, scratch box) packedMove {
	if len(mv.effect) != len(mv.writes) {
		return packedMove{move: mv}
	}
	p := packedMove{move: mv, shortcut: true}
	defer scratch.restore(m.declared, mv.touches)
	if !scratch.assumeAll(mv.guard) {
		scratch.restore(m.declared, mv.touches)
	}
	for _, step := range mv.effect {
		cell, t := &m.cells[step.place], step.value
		at := slices.IndexFunc(p.edits, func(e edit) bool { return e.word == cell.word })
		if at < 0 {
			at, p.edits = len(p.edits), append(p.edits, edit{word: cell.word, keep: ^uint64(0)})
		}
		if t.Op == eval.Const && cell.admits(t.N) {
			p.edits[at].keep &^= cell.mask << cell.shift
			p.edits[at].add += uint64(t.N-cell.lo) << cell.shift
			continue
		}
		amount, fixed := fixedAmount(t, step.place)
		size := uint64(max(amount, -amount))
		if !fixed || size > cell.most {
			return packedMove{move: mv}
		}
		p.edits[at].add += uint64(amount) << cell.shift
		if after := scratch.of(t); scratch.mayFail(t) || !cell.admits(after.lo) || !cell.admits(after.hi) {
			p.checks = append(p.checks, check{cell.bitRange, uint64(max(0, -amount)), cell.most - size})
		}
	}
	p.plain = m.words == 1 && len(p.edits) == 1 && p.checks == nil
	if p.plain {
		p.keep, p.add = p.edits[0].keep, p.edits[0].add
	}
	return p
}

// fixedAmount recognises place + n and place - n.
func fixedAmount(t *eval.Term, place int) (int64, bool) {
	if t.Op != eval.Add && t.Op != eval.Sub || t.A.Op != eval.Var || t.A.N != int64(place) || t.B.Op != eval.Const {
		return 0, false
	}
	amount, ok := t.Op.Apply(0, t.B.N)
	return amount, ok && amount != everything.lo
}

// A stepper gathers the edges of some states. It is for one goroutine.
type stepper struct {
	*machine
	scratch *pad

	targets []uint64 // the packed state that each edge leads to
	taken   []int32  // the index in active of each edge's move
	mishaps []mishap
}

// A mishap is an edge that could not be taken, or not decided.
type mishap struct {
	move   *move // nil if it lies in a goal
	goal   string
	place  int  // of the field that was being set; -1 in a condition
	failed bool // there was no result, rather than one out of bounds
	value  int64
}

func (mc *machine) newStepper() *stepper { return &stepper{machine: mc, scratch: mc.newPad()} }

func (s *stepper) reset() { s.targets, s.taken, s.mishaps = s.targets[:0], s.taken[:0], s.mishaps[:0] }

func (s *stepper) target(edge int) []uint64 { return s.targets[edge*s.words:][:s.words] }

// step adds the edges of a state.
func (s *stepper) step(from []uint64) {
	for i, sieve := range s.endingSieves {
		holds, failed := sieve.sift(from, s.scratch)
		if holds == 0 && failed != 0 {
			s.mishaps = append(s.mishaps, mishap{goal: s.endings[i*64+bits.TrailingZeros64(failed)].Name, place: -1, failed: true})
		}
		if holds|failed != 0 {
			return
		}
	}
	before := len(s.targets)
	if s.forced == 0 || !s.fire(from, s.forcedSieves, 0) {
		s.fire(from, s.freeSieves, s.forced)
	}
	if s.live != nil {
		s.forget(s.targets[before:])
	}
}

// fire takes the enabled moves among some, and reports whether there may be any.
func (s *stepper) fire(from []uint64, sieves []*sieve, first int) (enabled bool) {
	for i, sieve := range sieves {
		base := first + i*64
		holds, failed := sieve.sift(from, s.scratch)
		enabled = enabled || holds|failed != 0
		for ; failed != 0; failed &= failed - 1 {
			s.mishaps = append(s.mishaps, mishap{move: s.active[base+bits.TrailingZeros64(failed)].move, place: -1, failed: true})
		}
		word, targets, taken := from[0], s.targets, s.taken
		for ; holds != 0; holds &= holds - 1 {
			index := base + bits.TrailingZeros64(holds)
			if mv := &s.active[index]; mv.plain {
				targets = append(targets, word&mv.keep+mv.add)
			} else {
				targets = append(targets, from...)
				if !s.apply(mv, targets[len(targets)-len(from):]) {
					targets = targets[:len(targets)-len(from)]
					continue
				}
			}
			taken = append(taken, int32(index))
		}
		s.targets, s.taken = targets, taken
	}
	return enabled
}

// apply does a move's effect in place, and reports whether it stayed in bounds.
func (s *stepper) apply(mv *packedMove, packed []uint64) bool {
	shortcut := mv.shortcut
	for i := range mv.checks {
		if c := &mv.checks[i]; c.in(packed)-c.least > c.width {
			shortcut = false
		}
	}
	if shortcut {
		for _, e := range mv.edits {
			packed[e.word] = packed[e.word]&e.keep + e.add
		}
		return true
	}
	f := mv.footprint
	if f == nil {
		return s.evaluate(mv, packed)
	}
	before := packed[f.word]
	memo, known := s.scratch.recall(f, packed)
	if known {
		packed[f.word] = before&^f.writes | memo.result
		return true
	}
	taken := s.evaluate(mv, packed)
	if taken {
		s.scratch.keep(memo, f, before, packed[f.word]&f.writes)
	}
	return taken
}

func (s *stepper) evaluate(mv *packedMove, packed []uint64) bool {
	vars := s.scratch.Vars
	s.load(vars, packed, mv.reads)
	s.scratch.Failed = false
	for _, step := range mv.effect {
		// Text that is not a choice has no code for a later step to read.
		vars[step.place] = s.scratch.Eval(step.value)
		if s.scratch.Failed || vars[step.place] < 0 && !s.isInteger(step.place) {
			s.mishaps = append(s.mishaps, mishap{move: mv.move, place: step.place, failed: s.scratch.Failed, value: -1})
			return false
		}
	}
	for _, place := range mv.writes {
		if !s.cells[place].admits(vars[place]) {
			s.mishaps = append(s.mishaps, mishap{move: mv.move, place: place, value: vars[place]})
			return false
		}
		s.cells[place].set(packed, vars[place])
	}
	return true
}
