package items

import "slices"

// Play starts in a state that can win, so a soft lock begins with a move from one
// that can to one that cannot. That move leads to a place that the player has
// never been to, or the inventory would cover that of the earlier visit. So it is
// enough to show, for each edge, that the first arrival by it can still win, or
// can get back to where it came from.
//
// For most edges that follows from their own needs. For the others, the prover
// finds a least inventory that is enough. A player who loses must lack some part
// of it, so it asks, for each part, whether the edge can be reached without it.

// A prover looks for a soft lock in a world that can be won.
type prover struct {
	*Solver
	start   Inventory
	most    Inventory      // no player holds more
	steps   []int64        // each item rises by multiples of this; 0 if nothing adds to it
	entries map[int][]step // by place, the edges into it that might be taken
	safe    map[int]bool   // whether a place can be won from with any inventory, once it was asked
	lock    []step
	open    bool // some edge was neither proved safe nor found to lose
}

// SoftLock looks for a route from the start, where the goal must be within reach,
// to a state where it is not. None is a proof that there is no such route, other
// than by way of an accepted place.
//
// In a world that approximates, the player gets into trouble by what edges might
// allow, and must get out by what they are sure to. If no place is accepted, None
// is still a proof. A route is then only a suspect, which the caller must check.
func (s *Solver) SoftLock(start Inventory) (Verdict, []int) {
	p := &prover{Solver: s, start: start, steps: make([]int64, len(start)), entries: map[int][]step{}, safe: map[int]bool{}}
	var places []int
	places, p.most = p.relax(nil, func(int) bool { return true })
	if s.Spent() {
		return Unknown, nil
	}
	for _, from := range places {
		place := s.place(from)
		p.open = p.open || place.Doubtful
		for i := range place.Edges {
			p.noteSteps(place.Edges[i].Gain)
			if e := &place.Edges[i]; e.To != from && !place.Goal.Free() && e.Might.holds(p.most) {
				p.entries[e.To] = append(p.entries[e.To], step{from, e})
			}
		}
	}
	for _, to := range places {
		for _, entry := range p.entries[to] {
			if s.Spent() {
				return Unknown, nil
			}
			if to != 0 && !s.place(to).Accepted && !p.plainlySafe(entry) && p.examine(entry) {
				return Found, movesOf(p.lock)
			}
		}
	}
	if p.open || s.Spent() {
		return Unknown, nil
	}
	return None, nil
}

// relax returns every place that might be reached through those that are allowed, and
// an inventory that covers every one on the way. It leaves out play that passes a
// ceiling, and otherwise supposes that whatever is gained anywhere is held everywhere.
func (p *prover) relax(ceiling Inventory, allowed func(place int) bool) (places []int, held Inventory) {
	places, held = []int{0}, slices.Clone(p.start)
	reached, listed := map[int]bool{0: true}, 0
	var waiting []*Edge
	for changed := true; changed && !p.Spent(); {
		changed = false
		kept := 0
		for i := 0; ; i++ {
			for ; i == len(waiting) && listed < len(places); listed++ {
				place := p.place(places[listed])
				for n := 0; n < len(place.Edges) && !place.Goal.Free(); n++ {
					waiting = append(waiting, &place.Edges[n])
				}
			}
			if i == len(waiting) {
				break
			}
			e := waiting[i]
			p.Work -= 3
			if !e.Might.holds(held) {
				waiting[kept], kept = e, kept+1
				continue
			}
			if !allowed(e.To) || e.Gain.exceeds(held, ceiling, false) {
				continue
			}
			for e.Gain.changes(held) && !e.Gain.exceeds(held, ceiling, false) && p.Work >= 0 {
				e.Gain.applyUpTo(held, ceiling)
				p.Work--
				changed = true
			}
			if !reached[e.To] {
				reached[e.To], places = true, append(places, e.To)
			}
		}
		waiting = waiting[:kept]
	}
	return places, held
}

// escape is the search that shows an arrival to be harmless. Back is the place
// that the player came from, or -1.
func (p *prover) escape(back int, most Inventory) *search {
	return &search{Solver: p.Solver, most: most, wanted: func(place int, held Inventory) bool {
		return place == back || p.safe[place] || p.meetsGoal(place, held)
	}}
}

// recovers reports whether every player who takes an edge with an inventory
// between least and most can win, or come back.
func (p *prover) recovers(entry step, least, most Inventory) bool {
	s := p.escape(entry.from, most)
	h := s.clone(holding{p.start, least})
	s.gain(h, entry.Gain)
	return s.from(entry.To, h)
}

// plainlySafe tries what an edge's own need says of the inventory.
func (p *prover) plainlySafe(entry step) bool {
	// Most doors can simply be walked back through.
	if slices.ContainsFunc(p.place(entry.To).Edges, func(e Edge) bool { return e.To == entry.from && e.Need.Free() }) {
		return true
	}
	floors := entry.Might.floors(p.start)
	if !slices.ContainsFunc(floors, func(least Inventory) bool { return p.escape(entry.from, p.most).survey(entry.To, least).target < 0 }) {
		return true
	}
	// Where free edges lead in the end is often the same for many places.
	if p.alwaysWins(p.sink(entry.To)) {
		return true
	}
	return !slices.ContainsFunc(floors, func(least Inventory) bool { return !p.recovers(entry, least, p.most) })
}

// sink returns a place that can be walked to with nothing, and from which every such walk returns.
func (p *prover) sink(at int) int {
	s := &search{Solver: p.Solver, wanted: func(int, Inventory) bool { return false }}
	for !p.Spent() {
		visits, moved := s.survey(at, p.start).visits, false
		for _, v := range visits {
			if !v.returns {
				at, moved = v.place, true
			}
		}
		if !moved {
			return slices.MinFunc(visits, func(a, b visit) int { return a.place - b.place }).place
		}
	}
	return at
}

func (p *prover) alwaysWins(place int) bool {
	if _, asked := p.safe[place]; !asked {
		s := p.escape(-1, p.most)
		p.safe[place] = s.from(place, s.clone(holding{p.start, p.start}))
	}
	return p.safe[place]
}

// examine reports whether it found a soft lock behind an edge.
func (p *prover) examine(entry step) bool {
	before, queue := map[int]bool{entry.from: true}, []int{entry.from}
	for next := 0; next < len(queue); next++ {
		for _, e := range p.entries[queue[next]] {
			if e.from != entry.To && !before[e.from] {
				before[e.from], queue = true, append(queue, e.from)
			}
		}
	}
	p.Work -= 8 * len(queue)
	return p.split(entry, before, p.start, noCeiling(len(p.start)))
}

// split deals with the players who first take an edge with an inventory between
// a floor and a ceiling. They have been only to the places in before.
func (p *prover) split(entry step, before map[int]bool, floor, ceiling Inventory) bool {
	places, most := p.relax(ceiling, func(place int) bool { return before[place] })
	if p.Spent() || !slices.Contains(places, entry.from) || !entry.Might.holds(most) || !most.covers(floor) {
		return false
	}
	if !p.recovers(entry, most, most) {
		return !p.lostAlready(entry.from, most) && p.confirm(entry, ceiling)
	}
	enough := slices.Clone(most)
	p.lower(entry, enough, floor, most, 0, len(enough))
	floor = slices.Clone(floor)
	for item, amount := range enough {
		if amount <= floor[item] {
			continue
		}
		without := slices.Clone(ceiling)
		without[item] = p.below(item, amount)
		if p.split(entry, before, floor, without) {
			return true
		}
		floor[item] = amount
	}
	return false
}

// lostAlready reports whether no player who holds up to an inventory can win from a
// place, such as an accepted dead end. No move from there is the one that loses.
func (p *prover) lostAlready(place int, most Inventory) bool {
	// Under a ceiling, a pickup may be marked as taken though what it adds is still to be had.
	generous := slices.Clone(most)
	for item, step := range p.steps {
		if step > 0 {
			generous[item] = p.most[item]
		}
	}
	return (&search{Solver: p.Solver, wanted: p.meetsGoal}).verdict(place, generous) == None
}

// lower takes the items from one index up to another as near the floor as they can be, and still be enough.
func (p *prover) lower(entry step, enough, floor, most Inventory, from, to int) {
	kept := slices.Clone(enough[from:to])
	copy(enough[from:to], floor[from:to])
	if slices.Equal(kept, floor[from:to]) || p.recovers(entry, enough, most) {
		return
	}
	copy(enough[from:to], kept)
	if middle := (from + to) / 2; middle > from {
		p.lower(entry, enough, floor, most, from, middle)
		p.lower(entry, enough, floor, most, middle, to)
		return
	}
	short, ample := floor[from], enough[from]
	for ample-short > 1 {
		enough[from] = short + (ample-short)/2
		if p.recovers(entry, enough, most) {
			ample = enough[from]
		} else {
			short = enough[from]
		}
	}
	enough[from] = ample
}

// confirm tries to take a suspect edge for real, under a ceiling, and reports whether that loses.
func (p *prover) confirm(entry step, ceiling Inventory) bool {
	wanted := func(place int, held Inventory) bool { return place == entry.from && entry.Might.holds(held) }
	if p.staysAway(wanted, ceiling) {
		return false
	}
	verdict, route := (&search{Solver: p.Solver, ceiling: ceiling, wanted: wanted, hopeful: true}).route(p.start)
	if verdict == Found {
		route = append(route, entry)
		held, ended := slices.Clone(p.start), false
		for _, e := range route {
			ended = ended || p.meetsGoal(e.from, held) || p.place(e.To).Accepted && p.Decide(e.To, held) != Found
			e.Gain.apply(held)
		}
		if !ended && p.Decide(entry.To, held) == None {
			p.lock = route
			return true
		}
	}
	p.open = true
	return false
}

// staysAway reports whether it is proved that no player under a ceiling gets what is wanted.
// Where the ceiling bounds an item that pickups add to, taking one may rule out another,
// so a search that takes all it can is complete only if it is lenient.
func (p *prover) staysAway(wanted func(int, Inventory) bool, ceiling Inventory) bool {
	return (&search{Solver: p.Solver, ceiling: ceiling, lenient: p.start, wanted: wanted, hopeful: true}).verdict(0, p.start) == None
}

// noteSteps keeps, for each item, the greatest common divisor of what is added to it.
func (p *prover) noteSteps(g *Gain) {
	if g == nil {
		return
	}
	for _, a := range g.Adds {
		for rest := a.Amount; rest != 0; {
			p.steps[a.Item], rest = rest, p.steps[a.Item]%rest
		}
	}
}

// below returns the most of an item that a player can hold who has less than an amount.
func (p *prover) below(item int, amount int64) int64 {
	return amount - 1 - (amount-1-p.start[item])%max(1, p.steps[item])
}
