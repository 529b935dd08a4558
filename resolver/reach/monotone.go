package reach

import (
	"cmp"
	"math"
	"slices"

	"continuum/lang/eval"
)

// This file finds the variables that only ever help, so that package items can
// search a registry. Any variable that fails a test is tracked exactly, which is always sound.

// A role is how a variable is tracked.
type role uint8

const (
	exact role = iota
	level      // only raised, to fixed values or by its own pickup
	stock      // only changed by fixed amounts, by moves that can fire only so often
)

// A write is an assignment, by its form.
type write struct {
	place  int
	form   writeForm
	amount int64
	clamp  int64 // the most that an addition gives
}

func (w write) spends() bool { return w.form == adding && w.amount < 0 }

func (mv *move) spendsRepeatedly(w write) bool { return w.spends() && mv.profile().marker < 0 }

type writeForm uint8

const (
	irregular writeForm = iota
	raising             // to at least the amount
	adding
)

// A profile is what does not depend on the question about a move.
type profile struct {
	guard  *formula
	writes []write // by place
	// The move needs its marker to be below limit, and adds one to it. That
	// is the part of its guard at markerAt. The marker is -1 if it has none.
	marker, markerAt int
	limit            int64
}

func (m *Model) profileOf(mv *move) *profile {
	p := &profile{guard: m.formulaOf(mv.guard), marker: -1}
	for _, step := range mv.effect {
		w := m.writeOf(step)
		if len(mv.effect) != len(mv.writes) {
			w.form = irregular
		}
		p.writes = append(p.writes, w)
	}
	slices.SortFunc(p.writes, func(a, b write) int { return cmp.Compare(a.place, b.place) })
	for at, part := range p.guard.parts {
		if p.marker >= 0 || len(part.sum) != 1 || part.sum[0].weight > 0 {
			continue
		}
		place, limit := part.sum[0].place, 1-part.least
		i := slices.IndexFunc(p.writes, func(w write) bool { return w.place == place })
		if i < 0 || limit > m.declared[place].hi {
			continue
		}
		w := &p.writes[i]
		steps := w.form == adding && w.amount == 1 && w.clamp >= limit
		if steps || w.form == raising && w.amount == limit && limit-1 == m.declared[place].lo {
			p.marker, p.markerAt, p.limit = place, at, limit
			if limit-1 == m.declared[place].lo {
				*w = write{place: place, form: raising, amount: limit}
			}
		}
	}
	return p
}

func (m *Model) writeOf(step assignment) write {
	t, declared := step.value, m.declared[step.place]
	if m.isChoice(step.place) {
		return write{place: step.place}
	}
	if t.Op == eval.Const && t.N == declared.hi && isModest(t.N) {
		return write{place: step.place, form: raising, amount: t.N}
	}
	clamp := int64(math.MaxInt64)
	if t.Op == eval.Min || t.Op == eval.Max {
		inner, bound := t.A, t.B
		if inner.Op == eval.Const {
			inner, bound = bound, inner
		}
		switch {
		case bound.Op != eval.Const || !isModest(bound.N) || !declared.has(bound.N):
			return write{place: step.place}
		case t.Op == eval.Max && inner.Op == eval.Var && inner.N == int64(step.place):
			return write{place: step.place, form: raising, amount: bound.N}
		case t.Op == eval.Max:
			return write{place: step.place}
		}
		t, clamp = inner, bound.N
	}
	if amount, fixed := fixedAmount(t, step.place); fixed && isModest(amount) {
		return write{step.place, adding, amount, clamp}
	}
	return write{place: step.place}
}

// A casting gives each variable a role, for some moves from some state.
type casting struct {
	*Model
	moves   []*move
	start   state
	roles   []role
	clamps  []int64 // the most that each stock can be
	rising  []bool  // the variable never falls
	writers [][]*move
	view
	// pinned has the stocks whose spending is tracked exactly, whatever the stance.
	pinned map[int]bool
	// shutting has the variables of which more may shut a door, and that are not tracked for it.
	shutting map[int]bool
}

// cast takes the conditions that more must not make false, and those that must be exact.
func (m *Model) cast(moves []*move, start state, helped []*formula, fixed []condition, v view) *casting {
	n := len(m.declared)
	c := &casting{m, moves, start, make([]role, n), make([]int64, n), make([]bool, n), make([][]*move, n), v, map[int]bool{}, map[int]bool{}}
	for _, mv := range moves {
		for _, place := range mv.writes {
			c.writers[place] = append(c.writers[place], mv)
		}
	}
	for place := range n {
		c.rising[place] = c.allWrites(place, func(_ *move, w write) bool {
			return w.form == raising || w.form == adding && w.amount >= 0 && w.clamp >= c.declared[place].hi
		})
	}
	for place := range n {
		c.roles[place] = c.roleOf(place)
	}
	for _, f := range helped {
		c.requireHelp(f, precise)
	}
	for _, held := range fixed {
		c.track(held.reads()...)
	}
	for _, mv := range moves {
		c.requireOfMove(mv)
	}
	for changed := true; changed; {
		changed = false
		for _, mv := range moves {
			if marker := mv.profile().marker; marker >= 0 && c.roles[marker] != exact && !c.isPickup(mv) {
				c.roles[marker], changed = exact, true
			}
		}
	}
	return c
}

func (c *casting) allWrites(place int, test func(*move, write) bool) bool {
	for _, mv := range c.writers[place] {
		for _, w := range mv.profile().writes {
			if w.place == place && !test(mv, w) {
				return false
			}
		}
	}
	return true
}

func (c *casting) roleOf(place int) role {
	switch {
	case c.writers[place] == nil || !isModest(c.start[place]):
		return exact
	case c.allWrites(place, func(_ *move, w write) bool { return w.form == raising }),
		c.allWrites(place, func(mv *move, _ write) bool { return mv.profile().marker == place }):
		return level
	case c.isStock(place):
		return stock
	}
	return exact
}

// isStock reports whether a variable is always its first value plus what was added,
// up to one clamp, in whatever order that happens; and whether it stays in bounds.
func (c *casting) isStock(place int) bool {
	total, lowest, highest, spent := c.start[place], int64(math.MaxInt64), int64(math.MinInt64), false
	regular := c.allWrites(place, func(mv *move, w write) bool {
		p := mv.profile()
		if c.isFree(mv, w) {
			return c.staysAboveFloor(p, w)
		}
		if w.form != adding || p.marker < 0 || p.marker == place || !c.rising[p.marker] || !isModest(c.start[p.marker]) {
			return false
		}
		times := max(0, p.limit-c.start[p.marker])
		total = saturated(eval.Add, total, saturated(eval.Mul, max(0, w.amount), times))
		lowest = min(lowest, w.clamp)
		highest = max(highest, w.clamp)
		if w.amount >= 0 {
			return true
		}
		spent = true
		return c.declared[place].lo == math.MinInt64 && isModest(saturated(eval.Mul, w.amount, times)) || c.staysAboveFloor(p, w)
	})
	c.clamps[place] = min(lowest, modest)
	if !regular || !isModest(total) {
		return false
	}
	return total <= min(lowest, c.declared[place].hi) || !spent && lowest == highest && lowest <= c.declared[place].hi && c.start[place] <= lowest
}

// staysAboveFloor reports whether a move's guard keeps what it spends within bounds.
func (c *casting) staysAboveFloor(p *profile, w write) bool {
	return slices.ContainsFunc(p.guard.parts, func(f *formula) bool {
		return len(f.sum) == 1 && f.sum[0] == addend{w.place, 1} && f.least+w.amount >= c.declared[w.place].lo
	})
}

// isFree reports whether a write is left out: a hopeful player pays nothing for a move that can be repeated.
func (c *casting) isFree(mv *move, w write) bool {
	return c.stance == hopeful && mv.spendsRepeatedly(w)
}

func (c *casting) track(places ...int) {
	for _, place := range places {
		c.roles[place] = exact
	}
}

// requireHelp tracks exactly each variable of which more could make a formula
// false, unless the formula is to be approximated.
func (c *casting) requireHelp(f *formula, st stance) {
	for leaf := range f.leaves {
		if leaf.sum == nil {
			c.track(leaf.term.Reads...)
		}
		for _, a := range leaf.sum {
			if st != precise && !slices.Contains(c.precisely, a.place) {
				c.shutting[a.place] = c.shutting[a.place] || a.weight < 0
				continue
			}
			c.pinned[a.place] = true
			if a.weight < 0 {
				c.track(a.place)
			}
		}
	}
}

func (c *casting) requireOfMove(mv *move) {
	p := mv.profile()
	if mv.Forced {
		c.track(mv.guard.reads()...) // to enable it shuts every other door
	}
	st := c.stance
	if slices.ContainsFunc(mv.guard, c.declared.mayFail) {
		st = precise // an approximation could pass over the part that fails
	}
	for at, part := range p.guard.parts {
		if p.marker < 0 || at != p.markerAt {
			c.requireHelp(part, st)
		}
	}
	for _, step := range mv.effect {
		if slices.Contains(p.writes, write{place: step.place}) || len(mv.effect) != len(mv.writes) {
			c.track(step.value.Reads...)
		}
	}
}

// changesPlace reports whether a write must be tracked exactly.
func (c *casting) changesPlace(w write) bool {
	return c.roles[w.place] == exact || w.spends() && (c.stance == precise || c.pinned[w.place])
}

// isPickup reports whether a player who can no longer make a move, because of its
// marker, has all that it would give.
func (c *casting) isPickup(mv *move) bool {
	p := mv.profile()
	if c.roles[p.marker] != level || slices.ContainsFunc(p.writes, c.changesPlace) {
		return false
	}
	return len(p.writes) == 1 && p.writes[0].form == raising || !slices.ContainsFunc(c.writers[p.marker], func(other *move) bool {
		q := other.profile()
		return q.marker != p.marker || q.limit != p.limit || !slices.Equal(q.writes, p.writes)
	})
}
