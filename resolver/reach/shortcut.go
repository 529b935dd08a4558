package reach

import (
	"context"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/resolver/reach/internal/items"
)

// What each shortcut may spend. Work is counted, not timed, so that answers do
// not depend on the machine; a hundred million units take about a second.
const (
	workToEstimate = 6_000_000
	workToSolve    = 100_000_000
	workToProve    = 400_000_000
	mostPlaces     = 300_000
)

func (m *Model) conditions(goals []*program.Goal) (conditions []condition) {
	for _, goal := range goals {
		conditions = append(conditions, m.condition(goal.Holds))
	}
	return conditions
}

// aimAt returns the aim of reaching a condition. Goal is the one that it belongs to, if any.
func (m *Model) aimAt(holds condition, goal *program.Goal) aim {
	others := slices.DeleteFunc(m.Registry.Endings(), func(ending *program.Goal) bool { return ending == goal })
	return aim{anyOf: []condition{holds}, endings: m.conditions(others)}
}

func (m *Model) anyEnding() aim { return aim{anyOf: m.conditions(m.Registry.Endings())} }

func (w *itemWorld) newSolver(ctx context.Context, mostStates, work int) *items.Solver {
	// A place takes several times the memory of a packed state.
	places := min(mostStates, max(mostStates/8, firstLook), mostPlaces)
	return items.NewSolver(ctx, w, places, work)
}

// isVast estimates whether the subsets of a world's pickups give more than some number of states.
func (m *Model) isVast(moves []*move, start state, states int) bool {
	w := m.newItemWorld(moves, start, m.anyEnding())
	exceeds := func(w *itemWorld) bool {
		return w != nil && len(w.initial) > 0 && w.newSolver(context.Background(), DefaultMaxStates, workToEstimate).Exceeds(w.initial, float64(states))
	}
	// The first two worlds have only some of the states, and are quicker to sample.
	return exceeds(w.thrifty()) || exceeds(w.approximated(view{stance: cautious})) || exceeds(w)
}

const provedBySaturation = "a player who takes everything that helps still cannot get there, whichever one-way moves are made"

// takeShortcuts tries every way of answering that does not list the states.
func (in *inquiry) takeShortcuts(s *survey) error {
	in.tell(Reasoning, s)
	for _, t := range s.open() {
		if in.cancelled() {
			return nil
		}
		switch verdict, path := s.solve(in.ctx, in.start, in.aimAt(t.holds, t.goal), in.limit, workToSolve); verdict {
		case items.Found:
			s.ways[t] = way{moves: s.untilMet(in.start, path, t.holds)}
		case items.None:
			s.proofs[t] = provedBySaturation
		case items.Unknown:
		}
	}
	if s.whole && in.hasSoftLocks() && (s.locks == nil || s.locks.Verdict == LocksUnknown) {
		if err := in.seekSoftLock(s); err != nil {
			return err
		}
	}
	if s.firing == nil && (s.whole || len(s.proofs) > 0 || len(s.sought) < len(s.targets)) {
		s.firing = in.firingOfItems(s)
	}
	return nil
}

func (in *inquiry) tell(phase Phase, s *survey) {
	if in.Progress != nil {
		in.Progress(Progress{phase, s.count, s.depth})
	}
}

// solve looks for any way to an aim, or for a proof that there is none.
func (mc *machine) solve(ctx context.Context, start state, a aim, mostStates, work int) (items.Verdict, []*move) {
	w := mc.newItemWorld(mc.given, start, a)
	// Each method is quick where it suits, and slow to give up, so all are first tried briefly.
	for _, work := range []int{work / 50, work} {
		if verdict, path := w.solveApproximately(ctx, mostStates, work); verdict != items.Unknown {
			return verdict, path
		}
		if len(w.initial) > 0 {
			if verdict, route := w.newSolver(ctx, mostStates, work).Solve(w.initial); verdict != items.Unknown {
				return verdict, w.movesOf(route)
			}
		}
		if path, found := mc.forgetting(a.anyOf).greedy(ctx, start, a.anyOf, min(mostStates, lookForWay), work); found {
			return items.Found, path
		}
	}
	return items.Unknown, nil
}

// walk returns the packed states that a path passes through, the first included.
func (mc *machine) walk(start state, path []*move) [][]uint64 {
	s, states := mc.newStepper(), [][]uint64{mc.pack(start)}
	for _, mv := range path {
		s.reset()
		s.step(states[len(states)-1])
		edge := slices.IndexFunc(s.taken, func(index int32) bool { return mc.active[index].move == mv })
		if edge < 0 {
			break // play has ended, or the referee will say what is wrong
		}
		states = append(states, slices.Clone(s.target(edge)))
	}
	return states
}

// untilMet ends a path at the first state that meets a condition.
func (s *survey) untilMet(start state, path []*move, c condition) []*move {
	met := s.sieves([]condition{c})[0]
	for length, packed := range s.walk(start, path) {
		if holds, _ := met.sift(packed, s.scratch); holds != 0 {
			return path[:length]
		}
	}
	return path
}

// forgetting returns a machine that clears the variables which neither the moves
// nor some conditions will read again. It is the machine itself if there are none.
func (mc *machine) forgetting(watched []condition) *machine {
	place, live := mc.liveBits(mc.given, slices.Concat(watched, mc.conditions(mc.endings)))
	if !slices.ContainsFunc(live, func(kept []uint64) bool { return !slices.Equal(kept, live[0]) }) && !mc.hasUnread(live) {
		return mc
	}
	reduced := *mc
	reduced.location, reduced.live = place, live
	return &reduced
}

// hasUnread reports whether some variable is dead at the first location.
func (mc *machine) hasUnread(live [][]uint64) bool {
	return live != nil && slices.ContainsFunc(mc.cells, func(c cell) bool { return c.in(live[0]) == 0 })
}

// searchReduced searches with dead variables cleared, if that merges most of the
// states that were seen. It finds the same shortest ways and the same firings.
func (in *inquiry) searchReduced(s *survey) error {
	open := slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return s.refuted[t] || s.first(t) >= 0 })
	var conditions []condition
	for _, t := range open {
		conditions = append(conditions, t.holds)
	}
	mc := s.forgetting(slices.Concat(conditions, in.conditions(in.Registry.DeadEnds)))
	if mc == s.machine || !s.mergesUnder(mc) {
		return nil
	}
	g := mc.newGraph(in.ctx, in.Progress)
	g.add(in.start)
	w := g.watch(conditions)
	g.search(max(in.limit/4, min(in.limit, secondLook)), func() bool { return w.catchUp() && !s.whole })
	for i, t := range open {
		if w.first[i] >= 0 {
			s.ways[t] = way{g.path(w.first[i]), g}
		} else if g.exact() && !w.failed[i] && !in.cancelled() {
			s.proofs[t] = "it holds in none of the " + Counted(g.count, "state") + " that can be reached, with fields cleared once nothing will read them"
		}
	}
	s.reduced = g
	if g.exact() {
		fired := g.firedTransitions()
		s.firing = &firing{fired, fired}
	}
	if !s.whole || !in.hasSoftLocks() {
		return nil
	}
	return in.softLocksOf(s, g)
}

// mergesUnder reports whether a machine would make at most half as many of the graph's states.
func (g *graph) mergesUnder(mc *machine) bool {
	merged, sample := finder{stateSet: newStateSet(g.words)}, min(g.count, secondLook)
	packed := make([]uint64, g.words)
	for id := 0; id < sample && merged.count <= sample/2; id++ {
		copy(packed, g.at(id))
		mc.forget(packed)
		merged.insert(packed, sample)
	}
	return merged.count <= sample/2
}

// A firing says which transitions are known to fire, and which are not proved not to.
type firing struct{ fired, possible map[*program.Transition]bool }

// firingOfItems returns nil if the world could not be searched whole.
func (in *inquiry) firingOfItems(s *survey) *firing {
	// To stop exactly at an ending that counts pickups, their subsets would have to be listed.
	// Such play is followed past its end, which may only make more seem possible.
	const mostRead = 6
	a := in.anyEnding()
	w, stops := in.newItemWorld(s.moves, in.start, a), false
	helpers := slices.DeleteFunc(slices.Concat(a.anyOf...), func(t *eval.Term) bool {
		return !slices.ContainsFunc(t.Reads, func(place int) bool { return w.roles[place] != exact })
	})
	read := helpers.reads()
	if len(read) <= mostRead && !slices.ContainsFunc(read, func(place int) bool { return w.roles[place] == stock }) {
		w, stops = in.newItemWorld(s.moves, in.start, aim{endings: a.anyOf}), true
	}
	fired, possible := w.firings(in.ctx, in.limit)
	if possible == nil {
		return nil
	}
	f := &firing{s.firedTransitions(), map[*program.Transition]bool{}}
	for index, mv := range s.moves {
		f.fired[mv.Transition] = f.fired[mv.Transition] || stops && fired[index]
		f.possible[mv.Transition] = f.possible[mv.Transition] || possible[index]
	}
	return f
}
