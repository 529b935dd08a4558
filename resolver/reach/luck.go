package reach

import "slices"

// weighLuck looks for a way to each target that works on every outcome. Part of
// the space can show that there is one; only all of it, that there is none.
func (in *inquiry) weighLuck(s *graph, targets []*target) {
	for group := range slices.Chunk(targets, goalsAtOnce) {
		var conditions []condition
		for _, t := range group {
			conditions = append(conditions, t.holds)
		}
		goals := in.sieves(conditions)[0]
		for before := -1; s.expanded > before; {
			c := &settlement{graph: s, goals: goals, sure: true, onlyStart: true}
			if !c.settle() {
				spare := in.bytes() - int64(s.count)*in.stateBytes()
				c = &settlement{graph: s, goals: goals, prospects: c.prospects[:0]}
				if !(&certainty{c, s.newEdgeList()}).spread(int(min(spare/4, 1<<31-1))) {
					return
				}
			}
			for i, t := range group {
				if c.prospects[0]>>i&1 != 0 {
					t.NeedsLuck = new(false)
				} else if c.prospects[0]&doubt == 0 && in.Registry.Complete {
					t.NeedsLuck = new(true)
				}
			}
			before = s.expanded
			if slices.ContainsFunc(group, func(t *target) bool { return t.NeedsLuck == nil }) {
				s.search(min(in.limit, statesForLuck, 4*s.count+1000), never)
			}
		}
	}
}

// A certainty does the work of a sure settlement that is tangled. The states of
// a cycle may differ, so prospects spread by sweeps. If a few are not enough,
// the edges between the states that are left are stored, backwards.
type certainty struct {
	*settlement
	edges *edgeList
}

// spread may store some edges. It returns false if it was cancelled.
func (c *certainty) spread(spareEdges int) bool {
	c.seed()
	pending := make([]uint32, c.expanded)
	for i := range pending {
		pending[i] = uint32(c.expanded - 1 - i)
	}
	const sweepsWorth = 3
	for sweeps := 1; ; sweeps++ {
		pending = slices.DeleteFunc(pending, func(id uint32) bool { return c.prospects[id] == c.wanted })
		changed, edges := false, 0
		for i := 0; i < len(pending); i += batchSize {
			if i%progressEvery == 0 && !c.report(Settling, len(pending)) {
				return false
			}
			changed = c.update(pending[i:min(i+batchSize, len(pending))]) || changed
			edges += len(c.edges.ids)
		}
		if !changed || c.prospects[0] == c.wanted {
			return true
		}
		if sweeps >= sweepsWorth && edges <= spareEdges {
			return c.chase(pending)
		}
	}
}

// update gives some states what they can be sure of in their successors.
func (c *certainty) update(states []uint32) (changed bool) {
	l := c.edges
	l.gather(states...)
	for i, id := range states {
		ahead := c.prospects[id] | l.doubts[i]
		for edge, end := l.ends[i], l.ends[i+1]; edge < end; {
			t, all, outcomes := c.active[l.taken[edge]].Transition, doubt-1, 0
			for ; edge < end && c.active[l.taken[edge]].Transition == t; edge++ {
				next := c.prospects[l.ids[edge]]
				all, ahead, outcomes = all&next, ahead|next&doubt, outcomes+1
			}
			if outcomes == len(t.Outcomes) { // none was cut
				ahead |= all
			}
		}
		changed, c.prospects[id] = changed || ahead != c.prospects[id], ahead
	}
	return changed
}

// chase updates a state only when one of its successors has changed.
func (c *certainty) chase(pending []uint32) bool {
	// The predecessors of id are sources[starts[id]:starts[id+1]].
	starts, queued := make([]uint32, c.count+1), make([]bool, c.count)
	c.eachOpenEdge(pending, func(_, to uint32) { starts[to]++ })
	for id := range c.count {
		starts[id+1] += starts[id]
	}
	sources := make([]uint32, starts[c.count])
	c.eachOpenEdge(pending, func(from, to uint32) {
		starts[to]--
		sources[starts[to]] = from
	})
	for _, id := range pending {
		queued[id] = true
	}
	for work := 0; len(pending) > 0 && c.prospects[0] != c.wanted; work++ {
		if work%progressEvery == 0 && !c.report(Settling, len(pending)) {
			return false
		}
		last := len(pending) - 1
		id, changed := pending[last], c.update(pending[last:])
		pending, queued[id] = pending[:last], false
		if !changed {
			continue
		}
		for _, from := range sources[starts[id]:starts[id+1]] {
			if !queued[from] && c.prospects[id]&^c.prospects[from] != 0 {
				pending, queued[from] = append(pending, from), true
			}
		}
	}
	return true
}

// eachOpenEdge visits the edges from some states to those that may yet change.
func (c *certainty) eachOpenEdge(states []uint32, visit func(from, to uint32)) {
	for group := range slices.Chunk(states, batchSize) {
		c.edges.gather(group...)
		for i, from := range group {
			for _, to := range c.edges.of(i) {
				if c.prospects[to] != c.wanted {
					visit(from, to)
				}
			}
		}
	}
}
