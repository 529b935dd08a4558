package reach

import (
	"slices"

	"continuum/lang/program"
)

// A survey is one search for some targets, with the bounds that go before it.
type survey struct {
	*graph
	moves   []*move
	bounds  bounds
	targets []*target
	refuted map[*target]bool
	sought  map[*target]int // places in watch
	watch   *watch
	stopped string // why it ended early, if it did
}

func (in *inquiry) survey(proposed bool, targets []*target) *survey {
	moves := in.only(func(t *program.Transition) bool {
		return (proposed || !t.Proposed) && !slices.Contains(in.Without, t.Name)
	})
	s := &survey{
		graph: in.newMachine(moves).newGraph(in.ctx, in.Progress), moves: moves, bounds: in.bound(moves, in.start),
		targets: targets, refuted: map[*target]bool{}, sought: map[*target]int{},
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
	whole := in.Explore && !proposed
	s.search(in.limit, func() bool { return s.watch.catchUp() && !whole })
	if !s.exhausted() && (whole || s.watch.waiting > 0) {
		s.stopped = in.whyStopped()
	}
	return s
}

func (in *inquiry) whyStopped() string {
	if in.ctx.Err() != nil {
		return "the search was interrupted"
	}
	return in.spent
}

// found returns the first state that meets a target, or -1.
func (s *survey) found(t *target) int {
	if s.refuted[t] {
		return -1
	}
	return s.watch.first[s.sought[t]]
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
	case s.stopped != "":
		return s.stopped, false
	case failed:
		return "its condition " + noResult + " in some states", false
	}
	return "the search was cut: " + s.cut(s.cuts[0]).Message, false
}

const noResult = "has no result (it overflows, or divides by zero)"
