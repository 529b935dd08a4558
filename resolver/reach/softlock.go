package reach

import (
	"math/rand/v2"
	"slices"
	"sort"

	"continuum/lang/eval"
	"continuum/resolver/reach/internal/items"
)

// hasSoftLocks reports whether it makes sense to ask for them.
func (in *inquiry) hasSoftLocks() bool {
	return in.Registry.Complete && len(in.Registry.Endings()) > 0
}

// softLocksOf finds the nearest soft lock that a graph proves, whole or not, and
// puts what it learns in s.locks.
func (in *inquiry) softLocksOf(s *survey, g *graph) error {
	ahead := &settlement{graph: g, goals: in.sieves([]condition{{eval.ConstTerm(0)}})[0], anyEnding: 1}
	if !ahead.settle() {
		return nil
	}
	return in.describeSoftLocks(s, ahead, 1)
}

// describeSoftLocks reads them off a settlement, in which a bit stands for any ending.
func (in *inquiry) describeSoftLocks(s *survey, ahead *settlement, ending prospect) error {
	g := ahead.graph
	path, found := ahead.nearestLoss(ending, in.sieves(in.conditions(in.Registry.DeadEnds)))
	switch {
	case in.cancelled():
	case found && !g.exhausted():
		// The graph proves only that the path ends lost. It may have been lost for some time.
		_, err := in.newLockSearch(s).recordLoss(path, s.walk(in.start, path))
		return err
	case found:
		if err := in.foundSoftLock(s, path); err != nil {
			return err
		}
		s.locks.ShortestToLost = new(len(path))
	case g.exact():
		s.locks = &SoftLocks{Verdict: NoLocks}
	case g.exhausted() && s.locks == nil:
		inDoubt := slices.ContainsFunc(ahead.prospects, func(p prospect) bool { return p&(ending|doubt) == doubt })
		s.locks = &SoftLocks{Verdict: LocksUnknown, Reason: "nothing is known of what lies past a cut", OnlyPastCuts: !inDoubt}
	}
	return nil
}

// nearestLoss returns a shortest path that loses a goal by its last move, and does not end in a dead end that is accepted.
func (s *settlement) nearestLoss(goal prospect, accepted []*sieve) ([]*move, bool) {
	lost := func(id int) bool { return s.prospects[id]&(goal|doubt) == 0 }
	if lost(0) {
		return nil, !s.anyHolds(accepted, 0)
	}
	first := slices.IndexFunc(s.prospects, func(p prospect) bool { return p&(goal|doubt) == 0 })
	if first < 0 {
		return nil, false
	}
	if !s.anyHolds(accepted, first) {
		return s.path(first), true
	}
	edges := s.newEdgeList()
	for id := 0; id < s.expanded && (id%progressEvery != 0 || s.ctx.Err() == nil); id++ {
		if lost(id) {
			continue
		}
		edges.gather(uint32(id))
		for edge, to := range edges.of(0) {
			if lost(int(to)) && !s.anyHolds(accepted, int(to)) {
				return append(s.path(id), s.active[edges.taken[edge]].move), true
			}
		}
	}
	return nil, false
}

// foundSoftLock records a path whose end is proved to be lost, once it has replayed.
func (in *inquiry) foundSoftLock(s *survey, path []*move) error {
	steps, err := in.newReferee(s.moves).replay(path, in.start)
	if err != nil {
		return err
	}
	s.locks = &SoftLocks{Verdict: LockFound, Steps: new(len(path)), Loss: Loss{LosingPath: steps}}
	if len(path) == 0 {
		s.locks.ShortestToLost = new(0)
		return nil
	}
	last := path[len(path)-1]
	s.locks.LosingMove = moveName(last.Name, last.outcome.Name)
	return nil
}

// costOfMove is the work, for each move, of making an item world.
const costOfMove = 400

// A lockSearch looks for a soft lock in a space that cannot be listed.
type lockSearch struct {
	*inquiry
	survey   *survey
	aim      aim
	accepted []*sieve
	work     int
}

func (in *inquiry) newLockSearch(s *survey) *lockSearch {
	h := &lockSearch{inquiry: in, survey: s, aim: in.anyEnding()}
	h.aim.accepted = in.conditions(in.Registry.DeadEnds)
	h.accepted = in.sieves(h.aim.accepted)
	return h
}

// seekSoftLock finds a soft lock, or proves that there is none, without listing the states.
func (in *inquiry) seekSoftLock(s *survey) error {
	if err := in.softLocksOf(s, s.graph); err != nil || s.locks != nil && s.locks.Verdict != LocksUnknown {
		return err
	}
	h := in.newLockSearch(s)
	s.locks = &SoftLocks{Verdict: LocksUnknown}
	verdict, win := items.None, []*move(nil)
	if !s.bounds.refutesAll(h.aim.anyOf) {
		verdict, win = s.solve(in.ctx, in.start, h.aim, in.limit, workToSolve)
	}
	if verdict == items.None {
		if s.anyHolds(h.accepted, 0) {
			s.locks.Verdict = NoLocks
			return nil
		}
		return in.foundSoftLock(s, nil)
	}
	// Each method is quick where it suits, and slow to give up, so all are first tried briefly.
	methods := []func(win []*move) error{h.squander, h.wander}
	if verdict == items.Found {
		methods = slices.Insert(methods, 0, h.proveApproximately, h.prove)
	}
	for _, work := range []int{workToProve / 16, workToProve} {
		for _, method := range methods {
			h.work = work
			if err := method(win); err != nil || s.locks.Verdict != LocksUnknown || in.cancelled() {
				return err
			}
		}
	}
	return nil
}

// prove asks package items. The start must not be lost.
func (h *lockSearch) prove([]*move) error {
	w := h.newItemWorld(h.survey.moves, h.start, h.aim)
	if len(w.initial) == 0 {
		return nil
	}
	_, err := h.proveIn(w)
	return err
}

// proveApproximately shows that a cautious player can win from wherever a hopeful one can
// get. Where caution is what loses, it tracks the variables to blame, and tries again.
func (h *lockSearch) proveApproximately([]*move) error {
	if h.accepted != nil {
		return nil
	}
	game, v := h.newItemWorld(h.survey.moves, h.start, h.aim), view{stance: cautious}
	for h.work > 0 && !h.cancelled() {
		w := game.approximated(v)
		if w == nil {
			return nil
		}
		var suspect []*move
		solver := w.newSolver(h.ctx, h.limit, h.work)
		verdict := solver.Decide(0, w.initial)
		h.work = solver.Work
		if verdict == items.Found {
			var err error
			if suspect, err = h.proveIn(w); err != nil || suspect == nil {
				return err
			}
		}
		blamed := h.blame(w, suspect)
		if len(blamed) == 0 {
			return nil
		}
		v.precisely = append(v.precisely, blamed...)
	}
	return nil
}

// blame returns the variables that made a path seem to lose: those that stop it, or that
// stop a cautious player at its end.
func (h *lockSearch) blame(w *itemWorld, suspect []*move) (places []int) {
	states := h.survey.walk(h.start, suspect)
	last := len(states) - 1
	if last < len(suspect) {
		read := suspect[last].guard.reads()
		places = slices.DeleteFunc(w.doubtful(), func(place int) bool { return !slices.Contains(read, place) })
	} else {
		h.work -= costOfMove * len(h.moves) * len(w.doubtful())
		places = w.obstacles(h.ctx, h.unpack(states[last]), h.limit)
	}
	return slices.DeleteFunc(places, func(place int) bool { return slices.Contains(w.precisely, place) })
}

// proveIn settles soft locks if it can. Otherwise it may return a path that only seemed to lose.
func (h *lockSearch) proveIn(w *itemWorld) (suspect []*move, err error) {
	solver := w.newSolver(h.ctx, h.limit, h.work)
	verdict, route := solver.SoftLock(w.initial)
	h.work = solver.Work
	if verdict == items.None {
		h.survey.locks = &SoftLocks{Verdict: NoLocks, Reason: "after every move the player can still reach an ending, or go back"}
	}
	if verdict != items.Found {
		return nil, nil
	}
	suspect = w.movesOf(route)
	if found, err := h.report(suspect); found || err != nil {
		return nil, err
	}
	return suspect, nil
}

// decide says whether some ending can be reached from a packed state.
func (h *lockSearch) decide(packed []uint64) items.Verdict {
	s := h.unpack(packed)
	h.work -= costOfMove * len(h.moves)
	w := h.newItemWorld(h.survey.moves, s, h.aim)
	verdict, work := w.decide(h.ctx, h.limit, workToEstimate)
	h.work -= work
	if verdict == items.Unknown && !h.cancelled() && h.enclose(h.survey.moves, s).refutesAll(h.aim.anyOf) {
		return items.None
	}
	return verdict
}

// report plays as much of a path as it can, and records a soft lock if that loses.
func (h *lockSearch) report(path []*move) (found bool, err error) {
	states := h.survey.walk(h.start, path)
	last := len(states) - 1
	if h.decide(states[last]) != items.None {
		return false, nil
	}
	return h.recordLoss(path[:last], states)
}

// recordLoss takes a path that ends in a lost state, and records it as far as the first such state.
func (h *lockSearch) recordLoss(path []*move, states [][]uint64) (found bool, err error) {
	length := sort.Search(len(path), func(i int) bool { return h.decide(states[i]) == items.None })
	for _, packed := range states[:length+1] {
		// What follows a dead end that is accepted is no further soft lock.
		if slices.ContainsFunc(h.accepted, func(s *sieve) bool { return s.holdsAny(packed, h.survey.scratch) }) && h.decide(packed) != items.Found {
			return false, nil
		}
	}
	return true, h.foundSoftLock(h.survey, h.survey.withoutLoops(path[:length], states))
}

// withoutLoops leaves out the parts of a path that come back to a state.
func (s *survey) withoutLoops(path []*move, states [][]uint64) (kept []*move) {
	for at := 0; ; at++ {
		for later := len(path); later > at; later-- {
			if slices.Equal(states[later], states[at]) {
				at = later
			}
		}
		if at == len(path) {
			return kept
		}
		kept = append(kept, path[at])
	}
}

// wander strays at random from a winning path, and asks whether each walk has lost.
// That can find a soft lock, and proves nothing if it does not.
func (h *lockSearch) wander(win []*move) error {
	const mostWalks, longestWalk = 2_000, 400
	random, s := rand.New(rand.NewPCG(1, uint64(max(0, h.work)))), h.survey.newStepper() //nolint:gosec // The same question must get the same answer.
	starts := h.survey.walk(h.start, win)
	for walks := 0; walks < min(mostWalks, h.limit) && h.work > 0 && !h.cancelled(); walks++ {
		h.tell(Reasoning, h.survey)
		from := random.IntN(1 + min(len(starts)-1, walks*walks))
		path, packed := slices.Clone(win[:from]), slices.Clone(starts[from])
		for range 1 + random.IntN(min(longestWalk, 4+walks*4)) {
			s.reset()
			s.step(packed)
			if len(s.taken) == 0 {
				break
			}
			edge := random.IntN(len(s.taken))
			path = append(path, s.active[s.taken[edge]].move)
			copy(packed, s.target(edge))
		}
		if found, err := h.report(path); found || err != nil {
			return err
		}
	}
	return nil
}

// squander leaves a winning path to use up each number that some move lowers,
// such as ammunition, and asks whether that has lost. Random walks seldom waste enough.
func (h *lockSearch) squander(win []*move) error {
	const departures = 4
	starts := h.survey.walk(h.start, win)
	for part := departures - 1; part >= 0; part-- {
		from := (len(starts) - 1) * part / departures
		for place := range h.Registry.Fields {
			if h.work <= 0 || h.cancelled() {
				return nil
			}
			if !h.isSpent(place) {
				continue
			}
			empty := condition{eval.NewTerm(eval.AtMost, eval.VarTerm(place), eval.ConstTerm(max(0, h.declared[place].lo)))}
			h.work -= workToEstimate
			path, found := h.survey.greedy(h.ctx, h.unpack(starts[from]), []condition{empty}, min(h.limit, lookForWay), workToEstimate)
			if !found {
				continue
			}
			if found, err := h.report(slices.Concat(win[:from], path)); found || err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *lockSearch) isSpent(place int) bool {
	return slices.ContainsFunc(h.survey.moves, func(mv *move) bool {
		return slices.ContainsFunc(mv.profile().writes, func(w write) bool { return w.place == place && w.spends() })
	})
}
