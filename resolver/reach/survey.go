package reach

import (
	"context"
	"errors"
	"math"
	"slices"

	"continuum/lang/program"
)

// How many states a breadth-first search finds before each kind of shortcut is tried.
const (
	firstLook        = 2_000     // then, whether this is a world of items that is far too large
	secondLook       = 200_000   // then, a search with dead variables cleared
	lookForWay       = 1_000_000 // then, every shortcut
	lookForSoftLocks = 4_000_000 // the same, for an exploration
)

// A survey is the search for some targets: breadth first where that finishes,
// and by shortcuts where it does not.
type survey struct {
	*graph
	moves   []*move
	bounds  bounds
	targets []*target
	whole   bool // it is an exploration
	refuted map[*target]bool
	sought  map[*target]int // places in watch
	watch   *watch
	stopped string // why it ended early, if it did

	// What the shortcuts have found.
	ways    map[*target]way
	proofs  map[*target]string
	reduced *graph     // with dead variables cleared; may be nil
	locks   *SoftLocks // may be nil
	firing  *firing    // may be nil
}

// A way is a path to a target.
type way struct {
	moves []*move
	// in is the breadth-first search that found it, or nil if it may not be a shortest one.
	in *graph
}

func (in *inquiry) survey(proposed bool, targets []*target) (*survey, error) {
	moves := in.only(func(t *program.Transition) bool {
		return (proposed || !t.Proposed) && !slices.Contains(in.Without, t.Name)
	})
	s := &survey{
		graph: in.newMachine(moves).newGraph(in.ctx, in.Progress), moves: moves, bounds: in.bound(moves, in.start),
		targets: targets, whole: in.Explore && !proposed, refuted: map[*target]bool{}, sought: map[*target]int{},
		ways: map[*target]way{}, proofs: map[*target]string{},
	}
	var conditions []condition
	for _, t := range targets {
		s.refuted[t] = s.bounds.refutes(t.holds)
		if !s.refuted[t] {
			s.sought[t], conditions = len(conditions), append(conditions, t.holds)
		}
	}
	s.add(in.start)
	s.watch = s.graph.watch(conditions)
	tooLarge, err := in.conduct(s)
	switch {
	case s.exhausted() || !s.whole && len(s.open()) == 0:
	case tooLarge && !in.cancelled():
		s.stopped = "it was clear that there are far too many to list"
	default:
		s.stopped = in.whyStopped()
	}
	return s, err
}

// conduct runs the searches in order of their cost. It reports whether the
// breadth-first one was given up before its budget was spent.
func (in *inquiry) conduct(s *survey) (tooLarge bool, err error) {
	if in.look(s, firstLook) {
		return false, nil
	}
	// An estimate may be wrong, and an exploration that can finish must.
	vast := in.limit / 4
	if s.whole {
		vast = in.limit * 4
	}
	shortcutsTried := !in.Shortest && in.isVast(s.moves, in.start, vast)
	if shortcutsTried {
		if err := in.takeShortcuts(s); err != nil {
			return false, err
		}
		if s.answered() {
			in.lookForShorter(s)
			return true, nil
		}
	}
	if in.look(s, secondLook) {
		return false, nil
	}
	if err := in.searchReduced(s); err != nil {
		return false, err
	}
	next := lookForWay
	if s.whole && !in.isVast(s.moves, in.start, lookForSoftLocks) {
		next = lookForSoftLocks
	}
	if !s.whole && s.settled() || in.look(s, next) {
		return false, nil
	}
	if !shortcutsTried {
		if err := in.takeShortcuts(s); err != nil {
			return false, err
		}
	}
	if !s.whole && (s.settled() || s.answered() && !in.Shortest && s.outgrows(in.limit)) {
		return true, nil
	}
	in.look(s, in.limit)
	return false, nil
}

// look searches breadth first up to about some number of states, and reports
// whether there is no more to do.
func (in *inquiry) look(s *survey, states int) bool {
	s.search(in.limit, func() bool { return s.watch.catchUp() && !s.whole || s.count > states })
	return s.exhausted() || s.watch.waiting == 0 && !s.whole || in.cancelled()
}

// lookForShorter spends a little on the ways that are short enough for a shortest one to be near.
func (in *inquiry) lookForShorter(s *survey) {
	if slices.ContainsFunc(s.targets, func(t *target) bool {
		w, found := s.ways[t]
		return found && s.first(t) < 0 && len(w.moves) > s.depth+1 && len(w.moves) <= s.depth+4
	}) {
		in.look(s, secondLook)
	}
}

// outgrows reports whether, at the rate that its layers are growing, the search
// would pass a limit long before it came to the nearest way that is known.
func (s *survey) outgrows(limit int) bool {
	const margin = 50
	nearest := math.MaxInt
	for t, w := range s.ways {
		if s.first(t) < 0 && w.in == nil {
			nearest = min(nearest, len(w.moves))
		}
	}
	growth := float64(s.count) / float64(max(1, s.expanded))
	return float64(s.count)*math.Pow(growth, float64(nearest-s.depth)/2) > margin*float64(limit)
}

func (in *inquiry) whyStopped() string {
	switch err := in.ctx.Err(); {
	case errors.Is(err, context.DeadlineExceeded):
		return "the time ran out"
	case err != nil:
		return "the search was interrupted"
	}
	return in.spent
}

// first returns the first state of the graph that meets a target, or -1.
func (s *survey) first(t *target) int {
	if s.refuted[t] {
		return -1
	}
	return s.watch.first[s.sought[t]]
}

// open returns the targets with neither a way nor a proof that there is none.
func (s *survey) open() []*target {
	return slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool {
		_, found := s.ways[t]
		return found || s.refuted[t] || s.first(t) >= 0 || s.proofs[t] != ""
	})
}

// answered reports whether every verdict is known.
func (s *survey) answered() bool {
	return len(s.open()) == 0 && (!s.whole || s.locks == nil || s.locks.Verdict != LocksUnknown)
}

// settled reports whether every target has a proof, or a way that is a shortest one.
func (s *survey) settled() bool {
	for t, w := range s.ways {
		if s.first(t) < 0 && w.in == nil {
			return false
		}
	}
	return len(s.open()) == 0
}

// wayTo returns the best way that was found to a target.
func (s *survey) wayTo(t *target) (way, bool) {
	if id := s.first(t); id >= 0 {
		return way{s.path(id), s.graph}, true
	}
	w, found := s.ways[t]
	return w, found
}

// absence returns what proves that a target which was not found cannot be, or
// else what stands in the way of a proof.
func (s *survey) absence(t *target) (reason string, proved bool) {
	switch failed := !s.refuted[t] && s.watch.failed[s.sought[t]]; {
	case s.exact() && !failed && s.count == 1:
		return "it does not hold at the start, and nothing changes from there", true
	case s.exact() && !failed:
		return "it holds in none of the " + Counted(s.count, "state") + " that can be reached", true
	case s.refuted[t]:
		return "bounds on the fields prove it, however long play goes on", true
	case s.proofs[t] != "":
		return s.proofs[t], true
	case s.stopped != "":
		return s.stopped, false
	case failed:
		return "its condition " + noResult + " in some states", false
	}
	return "the search was cut: " + s.cut(s.cuts[0]).Message, false
}

const noResult = "has no result (it overflows, or divides by zero)"
