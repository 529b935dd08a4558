package items

import "slices"

// Solve says whether the goal can be reached from the start. If it can, it
// returns the moves of a route, which need not be a shortest one.
func (s *Solver) Solve(held Inventory) (Verdict, []int) {
	verdict, route := (&search{Solver: s, wanted: s.meetsGoal, prunes: true}).route(held)
	return verdict, movesOf(route)
}

func movesOf(route []step) []int {
	moves := make([]int, len(route))
	for i, e := range route {
		moves[i] = e.Move
	}
	return moves
}

// route searches from the start, and then walks the way that it found.
func (s *search) route(start Inventory) (Verdict, []step) {
	if verdict := s.verdict(0, start); verdict != Found {
		return verdict, nil
	}
	var route []step
	at, held, exits := 0, slices.Clone(start), s.exits
	for !s.Spent() {
		r, walked := s.survey(at, held), len(route)
		if r.target >= 0 {
			return Found, s.shorten(r.appendPath(route, r.target), start)
		}
		next, found := s.nearestGain(held)
		if !found {
			// Under a ceiling the order of pickups matters, and this one may not lead there.
			if len(exits) == 0 || r.position(exits[0].from) < 0 || !s.need(exits[0].Edge).holds(held) {
				break
			}
			next, exits = exits[0], exits[1:]
		}
		route, at = append(r.appendPath(route, r.position(next.from)), next), next.To
		for _, e := range route[walked:] {
			e.Gain.apply(held)
		}
	}
	return Unknown, nil
}

func (s *search) nearestGain(held Inventory) (step, bool) {
	for e := range s.eachEdge {
		if e.Gain.changes(held) && s.region.returnsFrom(e.To) && s.open(e.Edge, held) {
			return e, true
		}
	}
	return step{}, false
}

// appendPath adds the way to the visit at a position.
func (r *region) appendPath(route []step, position int) []step {
	walked := len(route)
	for v := r.visits[position]; v.parent >= 0; v = r.visits[v.parent] {
		route = append(route, step{r.visits[v.parent].place, v.by})
	}
	slices.Reverse(route[walked:])
	return route
}

// shorten drops each round trip that the rest of the route does not need, from the last.
func (s *search) shorten(route []step, start Inventory) []step {
	const longestShortened = 20_000
	if len(route) > longestShortened {
		return route
	}
	held := make(Inventory, len(start))
	for i := len(route) - 1; i >= 0 && s.ctx.Err() == nil; i-- {
		for i < len(route) {
			length := 1 + slices.IndexFunc(route[i:], func(e step) bool { return e.To == route[i].from })
			if length == 0 {
				break
			}
			copy(held, start)
			gains := slices.ContainsFunc(route[i:i+length], func(e step) bool { return e.Gain != nil })
			if gains && !s.stillArrives(route, i, i+length, held) {
				break
			}
			route = slices.Delete(route, i, i+length)
		}
	}
	return route
}

// stillArrives plays a route without the steps from one index up to another.
func (s *search) stillArrives(route []step, from, to int, held Inventory) bool {
	for _, e := range route[:from] {
		e.Gain.apply(held)
	}
	for _, e := range route[to:] {
		if !s.need(e.Edge).holds(held) || e.Gain.usedUp(held) {
			return false
		}
		e.Gain.apply(held)
	}
	return s.wanted(route[len(route)-1].To, held)
}
