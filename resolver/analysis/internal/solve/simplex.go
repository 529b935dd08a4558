package solve

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
)

// An amount is a number plus a multiple of something too small to matter, which
// is how a strict bound is kept.
type amount struct{ main, tiny *big.Rat }

func exactly(r *big.Rat) amount { return amount{r, new(big.Rat)} }

func (a amount) compare(b amount) int { return cmp.Or(a.main.Cmp(b.main), a.tiny.Cmp(b.tiny)) }

func (a amount) plus(factor *big.Rat, b amount) amount {
	main, tiny := new(big.Rat).Mul(factor, b.main), new(big.Rat).Mul(factor, b.tiny)
	return amount{main.Add(main, a.main), tiny.Add(tiny, a.tiny)}
}

// A column is a variable, or a sum that has bounds.
type column struct {
	ends  [2]*amount // lower and upper
	value amount
	row   Sum // that gives it from the others, while it is basic
}

// outside returns the end that the value is beyond, or -1.
func (c *column) outside() int {
	for side, end := range c.ends {
		if end != nil && c.value.compare(*end) == 2*side-1 {
			return side
		}
	}
	return -1
}

// A tableau decides a set of comparisons by the simplex method, with Bland's
// rule, and then branches on each variable that should be whole.
type tableau struct {
	*Problem
	columns map[int]*column
}

func (t *tableau) column(v int) *column {
	if t.columns[v] == nil {
		t.columns[v] = &column{value: exactly(new(big.Rat))}
	}
	return t.columns[v]
}

func (t *tableau) add(l *limit, holds bool, sums map[string]int) {
	t.Budget -= 5 * len(l.sum)
	var c *column
	for v := range l.sum {
		c = t.column(v)
	}
	if len(l.sum) > 1 {
		if _, known := sums[l.name]; !known {
			sums[l.name] = len(t.whole) + len(sums)
		}
		c = t.column(sums[l.name])
		c.row = l.sum
	}
	end, side := exactly(l.bound), 0
	switch {
	case holds && l.strict:
		end.tiny, side = big.NewRat(-1, 1), 1
	case holds:
		side = 1
	case l.whole:
		end.main = new(big.Rat).Add(l.bound, big.NewRat(1, 1))
	case !l.strict:
		end.tiny = big.NewRat(1, 1)
	}
	c.narrow(side, end)
}

func (c *column) narrow(side int, end amount) {
	if was := c.ends[side]; was == nil || was.compare(end) == 2*side-1 {
		c.ends[side] = &end
	}
}

// move gives a column that is not basic another value.
func (t *tableau) move(v int, to amount) {
	change := to.plus(big.NewRat(-1, 1), t.columns[v].value)
	t.columns[v].value = to
	for _, c := range t.columns {
		t.Budget--
		if c.row[v] != nil {
			c.value, t.Budget = c.value.plus(c.row[v], change), t.Budget-20
		}
	}
}

func (t *tableau) feasible() bool {
	order := slices.Sorted(maps.Keys(t.columns))
	for _, v := range order {
		c := t.columns[v]
		if lo, hi := c.ends[0], c.ends[1]; lo != nil && hi != nil && lo.compare(*hi) > 0 {
			return false
		}
		if side := c.outside(); side >= 0 && c.row == nil {
			t.move(v, *c.ends[side])
		}
	}
	for t.Budget -= 5 * len(order); t.Budget >= 0; t.Budget -= 5 * len(order) {
		broken := slices.IndexFunc(order, func(v int) bool { return t.columns[v].outside() >= 0 })
		if broken < 0 {
			return true
		}
		if !t.mend(order[broken]) {
			break
		}
	}
	return false
}

// mend brings a basic column within its bounds, and makes another basic in its place.
func (t *tableau) mend(basic int) bool {
	c := t.columns[basic]
	side := c.outside()
	for _, v := range slices.Sorted(maps.Keys(c.row)) {
		other, towards := t.columns[v], side
		if c.row[v].Sign() > 0 {
			towards = 1 - side
		}
		if end := other.ends[towards]; end != nil && other.value.compare(*end) == 0 {
			continue
		}
		inverse := new(big.Rat).Inv(c.row[v])
		t.move(v, other.value.plus(inverse, c.ends[side].plus(big.NewRat(-1, 1), c.value)))
		zero := Sum{}.Plus(inverse, Sum{basic: big.NewRat(1, 1)}.Minus(c.row)) // -v is among its terms
		c.row = nil
		for _, each := range t.columns {
			if factor := each.row[v]; factor != nil {
				each.row, t.Budget = each.row.Plus(factor, zero), t.Budget-10*len(zero)
			}
		}
		delete(zero, v)
		other.row = zero
		return true
	}
	return false
}

// solution returns values that meet every comparison, or nil. Numbers get as
// few decimals as a short search can find, so that they can be written down.
func (t *tableau) solution() map[int]*big.Rat {
	const triesForDecimals, deepest = 200, 2000
	if !t.branch(nil, new(deepest)) {
		return nil
	}
	for _, scale := range []int64{1, 10, 100, 1e4, 1e9, 1e18} {
		left := t.Budget
		found := t.branch(big.NewRat(scale, 1), new(triesForDecimals))
		t.Budget = left
		if found {
			break
		}
	}
	numbers := map[int]*big.Rat{}
	for v, c := range t.columns {
		numbers[v] = c.value.main
	}
	return numbers
}

// branch makes the whole variables whole, and the others multiples of 1/scale if that is given.
func (t *tableau) branch(scale *big.Rat, tries *int) bool {
	*tries--
	if *tries < 0 {
		t.Budget = -1 // giving up proves nothing
	}
	if !t.feasible() {
		return false
	}
	for v, whole := range t.whole {
		c, steps := t.columns[v], scale
		if whole {
			steps = big.NewRat(1, 1)
		}
		if c == nil || steps == nil {
			continue
		}
		step := new(big.Rat).Inv(steps)
		below := floor(new(big.Rat).Mul(c.value.main, steps))
		below.Mul(below, step)
		switch exactly(below).compare(c.value) {
		case 0:
			continue
		case 1:
			below.Sub(below, step)
		}
		ends := c.ends
		for side, end := range [2]*big.Rat{new(big.Rat).Add(below, step), below} {
			c.narrow(side, exactly(end))
			found := t.branch(scale, tries)
			c.ends = ends
			if found {
				return true
			}
		}
		return false
	}
	return true
}
