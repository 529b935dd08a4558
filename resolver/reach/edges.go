package reach

import "slices"

// An edgeList has the edges of a few expanded states.
type edgeList struct {
	*stepper
	states finder
	ids    []uint32   // the state that each edge leads to
	ends   []int      // those of the nth state are from ends[n] to ends[n+1]
	doubts []prospect // doubt for each state that has a cut
}

func (g *graph) newEdgeList() *edgeList {
	return &edgeList{stepper: g.newStepper(), states: finder{stateSet: g.stateSet}}
}

func (l *edgeList) gather(states ...uint32) {
	l.reset()
	l.ends, l.doubts = append(l.ends[:0], 0), slices.Grow(l.doubts[:0], len(states))[:len(states)]
	for i, id := range states {
		l.step(l.states.at(int(id)))
		l.ends, l.doubts[i] = append(l.ends, len(l.taken)), 0
		if len(l.mishaps) > 0 {
			l.doubts[i], l.mishaps = doubt, l.mishaps[:0]
		}
	}
	l.ids = l.states.find(l.ids[:0], l.targets)
}

func (l *edgeList) of(nth int) []uint32 { return l.ids[l.ends[nth]:l.ends[nth+1]] }
