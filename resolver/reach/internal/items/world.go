package items

import (
	"math"
	"slices"
)

// A World describes places on demand. They are numbered from 0, where play starts.
type World interface {
	Place(id int) *Place
	// Hopeless may prove cheaply that the goal is out of reach. False is always safe.
	Hopeless(id int, held Inventory) bool
}

// A Place is the exact part of a state.
type Place struct {
	Edges []Edge
	Goal  *Need // what must be held for the goal to be met here
	// Doubtful says that some edge is missing, so nothing is known to be out of reach.
	Doubtful bool
	// Accepted says that losing the goal by coming here is no soft lock.
	Accepted bool
}

// An Edge is a move out of a place.
type Edge struct {
	Move, To int
	// Need is enough to take the edge, and it cannot be taken without Might. They
	// differ only in a world that approximates; see SoftLock.
	Need, Might *Need
	Gain        *Gain // may be nil
	// OneWay is set if no route can lead back. It keeps the search of one region small.
	OneWay bool
}

// An Inventory has an amount of each item.
type Inventory []int64

func (held Inventory) covers(other Inventory) bool {
	for item, amount := range other {
		if held[item] < amount {
			return false
		}
	}
	return true
}

func noCeiling(items int) Inventory { return slices.Repeat(Inventory{math.MaxInt64}, items) }

// An Amount is so much of an item.
type Amount struct {
	Item   int
	Amount int64
}

// A Gain is what an edge does to the inventory.
//
// A pickup is an edge from a place to itself that can be taken while its marker
// is below Limit, and adds one to the marker. Only pickups have Adds, and those
// with one marker have one effect, so whoever cannot take a pickup has its gain.
type Gain struct {
	Pickup bool
	Marker int
	Limit  int64
	Raises []Amount // each item becomes at least this
	Adds   []Amount
}

// usedUp reports whether this is a pickup that cannot be taken again.
func (g *Gain) usedUp(held Inventory) bool { return g != nil && g.Pickup && held[g.Marker] >= g.Limit }

// changes reports whether taking the edge would add anything.
func (g *Gain) changes(held Inventory) bool {
	switch {
	case g == nil:
		return false
	case g.Pickup:
		return !g.usedUp(held)
	}
	return slices.ContainsFunc(g.Raises, func(a Amount) bool { return held[a.Item] < a.Amount })
}

func (g *Gain) apply(held Inventory) {
	if !g.changes(held) {
		return
	}
	if g.Pickup {
		held[g.Marker]++
	}
	for _, a := range g.Raises {
		held[a.Item] = max(held[a.Item], a.Amount)
	}
	for _, a := range g.Adds {
		held[a.Item] += a.Amount
	}
}

// applyUpTo adds to no item past a ceiling, which may be nil.
func (g *Gain) applyUpTo(held, ceiling Inventory) {
	g.apply(held)
	if g == nil || ceiling == nil {
		return
	}
	for _, a := range g.Adds {
		held[a.Item] = min(held[a.Item], ceiling[a.Item])
	}
}

// exceeds reports whether taking the edge would lift an item above a ceiling, which
// may be nil. Adds count only if withAdds is set.
func (g *Gain) exceeds(held, ceiling Inventory, withAdds bool) bool {
	if ceiling == nil || !g.changes(held) {
		return false
	}
	return g.Pickup && held[g.Marker] >= ceiling[g.Marker] ||
		slices.ContainsFunc(g.Raises, func(a Amount) bool { return a.Amount > ceiling[a.Item] }) ||
		withAdds && slices.ContainsFunc(g.Adds, func(a Amount) bool { return held[a.Item]+a.Amount > ceiling[a.Item] })
}

// A Need is a condition that stays true when more is held. Nil never holds.
type Need struct {
	// With a Sum, it holds if that comes to Least. Without, it holds if all of
	// its Parts do, or any of them.
	Sum   []Addend
	Least int64
	Parts []*Need
	Any   bool
}

// An Addend is Weight times the amount of an item, which counts up to Most.
type Addend struct {
	Item         int
	Weight, Most int64
}

func (n *Need) holds(held Inventory) bool {
	if n == nil {
		return false
	}
	if n.Sum != nil {
		var total int64
		for _, a := range n.Sum {
			total += a.Weight * min(held[a.Item], a.Most)
		}
		return total >= n.Least
	}
	for _, part := range n.Parts {
		if part.holds(held) == n.Any {
			return n.Any
		}
	}
	return !n.Any
}

// Free reports whether a need holds whatever is held.
func (n *Need) Free() bool { return n != nil && n.Sum == nil && len(n.Parts) == 0 && !n.Any }

// floors returns inventories of which every one that meets the need, and covers
// base, covers at least one. It may return less than the need implies.
func (n *Need) floors(base Inventory) []Inventory {
	const mostFloors = 32
	floors := []Inventory{base}
	switch {
	case len(n.Sum) == 1 && n.Least > 0:
		a, floor := n.Sum[0], slices.Clone(base)
		floor[a.Item] = max(floor[a.Item], (n.Least+a.Weight-1)/a.Weight)
		return []Inventory{floor}
	case n.Any:
		floors = nil
		for _, part := range n.Parts {
			floors = append(floors, part.floors(base)...)
		}
		if len(floors) > mostFloors {
			return []Inventory{base}
		}
		return floors
	}
	for _, part := range n.Parts {
		var more []Inventory
		for _, floor := range floors {
			more = append(more, part.floors(floor)...)
		}
		if len(more) <= mostFloors {
			floors = more
		}
	}
	return floors
}
