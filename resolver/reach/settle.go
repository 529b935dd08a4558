package reach

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A prospect has a bit for each goal that lies ahead of a state, and doubt.
type prospect = uint32

const (
	goalsAtOnce = 30
	// doubt says that a cut, or a state that was never expanded, lies ahead.
	doubt prospect = 1 << goalsAtOnce
	// settled marks a prospect that is final.
	settled prospect = 1 << 31
)

// A settlement works out the prospects of a graph's states. Edges would take
// several times the memory of the states, so each is found again, once.
type settlement struct {
	*graph
	goals     *sieve
	anyEnding prospect // the bit of a further goal that every ending meets, if there is one
	prospects []prospect
	wanted    prospect // a state that has all of this can gain no more

	// sure counts a transition only for what lies ahead of all its outcomes. The states
	// of a component are then alike only if chance has no part in its cycles; where it
	// has, tangled is set and the settlement is given up.
	sure    bool
	tangled atomic.Bool
	// onlyStart settles state 0, and no more than that takes.
	onlyStart bool
}

// A settler searches depth first for strongly connected components, in the
// path-based way, since the states of one component have the same prospect.
// Starting from the farthest states keeps it shallow: most of their successors
// are already settled.
//
// Settlers share only what is settled. Two may do the same work, and as there is
// one right answer for each state, it does not matter which finishes first.
type settler struct {
	*settlement
	from   uint32   // the states below this were settled before
	places []uint32 // of each state from there: its place in open plus one, or 0

	open       []uint32    // the states that are under way, in the order of their visits
	components []component // those that open is divided into so far
	tasks      []uint32    // states to visit, and the two kinds of task below
	certain    []uint32    // successors that chance has no part in
}

type component struct {
	start uint32 // in open
	ahead prospect
}

// A task of either kind has a place in open in its other bits.
const (
	leave  = 1 << 31
	rescan = 1 << 30
	// gamble marks the visit to an outcome, and its leave: what it finds is not passed back.
	gamble    = 1 << 29
	placeBits = gamble - 1
	// mostTasks is how many successors of a state wait at once. If it has more it is
	// expanded again, so that memory does not grow with the number of edges.
	mostTasks = 4
)

// seed gives the new states the goals that they meet themselves.
func (s *settlement) seed() (from int) {
	from = len(s.prospects)
	if s.count-from > 1<<worthCollectingBits {
		runtime.GC() // so that an earlier settlement's memory is used again
	}
	s.prospects = append(s.prospects, make([]prospect, s.count-from)...)
	var helper sync.WaitGroup
	var met prospect
	middle := s.count
	if s.count-from > progressEvery {
		middle = (from + s.count) / 2
		helper.Go(func() { met = s.seedRange(middle, s.count, s.newPad()) })
	}
	s.wanted |= s.seedRange(from, middle, s.scratch)
	helper.Wait()
	s.wanted |= met
	if len(s.cuts) > 0 {
		s.wanted |= doubt
	}
	return from
}

func (s *settlement) seedRange(from, to int, cells *pad) (met prospect) {
	for id := from; id < to; id++ {
		holds, failed := s.goals.sift(s.at(id), cells)
		p := prospect(holds)
		for i := 0; s.anyEnding != 0 && i < len(s.endingSieves); i++ {
			if ended, _ := s.endingSieves[i].sift(s.at(id), cells); ended != 0 { // one that fails is a cut
				p |= s.anyEnding
			}
		}
		if failed != 0 || id >= s.expanded {
			p |= doubt
		}
		met |= p
		if id >= s.expanded {
			p |= settled
		}
		s.prospects[id] = p
	}
	return met
}

// mostSettlers bounds memory, of which each takes four bytes a state.
const mostSettlers = 2

// settle brings the prospects up to date with the graph, which must have been
// exhausted when it was last settled. It returns false if it was given up.
func (s *settlement) settle() bool {
	from := s.seed()
	var left atomic.Int64
	left.Store(int64(s.expanded))
	if s.onlyStart {
		left.Store(int64(min(1, s.expanded)))
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostSettlers, (int(left.Load())-from)/progressEvery) - 1 {
		helpers.Go(func() { s.work(from, &left, func(int) bool { return s.ctx.Err() == nil }) })
	}
	finished := s.work(from, &left, func(next int) bool { return s.report(Settling, next) })
	helpers.Wait()
	return finished && s.ctx.Err() == nil && !s.tangled.Load()
}

// work takes shares of the states that are left, from the farthest.
func (s *settlement) work(from int, left *atomic.Int64, goOn func(left int) bool) bool {
	const share = 16 * batchSize
	w := &settler{settlement: s, from: uint32(from), places: make([]uint32, s.count-from)}
	together, alone := s.newEdgeList(), s.newEdgeList()
	var starts []uint32
	for next, last, done := 0, 0, 0; ; {
		if next <= last {
			next = int(left.Add(-share)) + share
			if next <= from {
				return true
			}
			last = max(from, next-share)
		}
		for starts = starts[:0]; next > last && len(starts) < batchSize; next-- {
			if _, final := w.prospect(uint32(next - 1)); !final {
				starts = append(starts, uint32(next-1))
			}
		}
		together.gather(starts...)
		for i := 0; i < len(starts) || len(w.tasks) > 0; {
			done++
			if done%progressEvery == 0 && !goOn(next) || s.tangled.Load() {
				return false
			}
			if len(w.tasks) > 0 {
				w.doTask(alone)
				continue
			}
			if _, final := w.prospect(starts[i]); !final {
				w.visit(starts[i], 0, together, i)
			}
			i++
		}
	}
}

func (s *settler) prospect(id uint32) (p prospect, final bool) {
	p = atomic.LoadUint32(&s.prospects[id])
	return p &^ settled, p&settled != 0 || p == s.wanted || id < s.from
}

func (s *settler) doTask(edges *edgeList) {
	task := s.tasks[len(s.tasks)-1]
	s.tasks = s.tasks[:len(s.tasks)-1]
	switch top := len(s.components) - 1; {
	case task&leave != 0:
		if done := s.components[top]; done.start == task&placeBits {
			s.components = s.components[:top]
			s.close(done)
			if top > 0 && task&gamble == 0 {
				s.gain(done.ahead)
			}
		}
	case task&rescan != 0:
		edges.gather(s.open[task&placeBits])
		s.expand(task&placeBits, edges, 0)
	default:
		id := task & placeBits
		if _, final := s.prospect(id); !final && s.places[id-s.from] == 0 {
			edges.gather(id)
			s.visit(id, task&gamble, edges, 0)
		} else if task&gamble == 0 {
			s.scan(0, 0, []uint32{id})
		}
	}
}

// visit opens a state, whose edges are the nth of a list.
func (s *settler) visit(id, kind uint32, edges *edgeList, nth int) {
	own, _ := s.prospect(id)
	place := uint32(len(s.open))
	s.places[id-s.from] = place + 1
	s.open, s.components, s.tasks = append(s.open, id), append(s.components, component{place, own | edges.doubts[nth]}), append(s.tasks, leave|kind|place)
	s.expand(place, edges, nth)
}

// expand takes up the edges of an open state, which are the nth of a list.
func (s *settler) expand(place uint32, l *edgeList, nth int) {
	if !s.sure {
		s.scan(place, 0, l.of(nth))
		return
	}
	var ahead prospect
	s.certain = s.certain[:0]
	for edge, end := l.ends[nth], l.ends[nth+1]; edge < end; {
		t := l.active[l.taken[edge]].Transition
		if len(t.Outcomes) == 1 {
			s.certain, edge = append(s.certain, l.ids[edge]), edge+1
			continue
		}
		all, outcomes := doubt-1, 0
		for ; edge < end && l.active[l.taken[edge]].Transition == t; edge++ {
			p, final := s.prospect(l.ids[edge])
			if !final && s.places[l.ids[edge]-s.from] != 0 {
				s.tangled.Store(true)
				return
			}
			if !final {
				s.tasks = append(s.tasks, rescan|place, gamble|l.ids[edge])
				return
			}
			all, ahead, outcomes = all&p, ahead|p&doubt, outcomes+1
		}
		if outcomes == len(t.Outcomes) { // none was cut
			ahead |= all
		}
	}
	s.scan(place, ahead, s.certain)
}

// scan follows the edges of the state at a place in open.
func (s *settler) scan(place uint32, ahead prospect, successors []uint32) {
	for _, next := range successors {
		p, _ := s.prospect(next) // even one that is not final is true as far as it goes
		ahead |= p
	}
	var waiting [mostTasks]uint32
	unvisited, earliest := 0, uint32(len(s.open))
	for i := 0; i < len(successors) && ahead != s.wanted; i++ {
		next := successors[i]
		if p, final := s.prospect(next); final {
			ahead |= p
		} else if open := s.places[next-s.from]; open != 0 {
			earliest = min(earliest, open-1)
		} else {
			waiting[unvisited%mostTasks] = next
			unvisited++
		}
	}
	// An edge back to a state that is under way closes a cycle through every component since.
	for top := len(s.components) - 1; s.components[top].start > earliest; top-- {
		ahead, s.components = ahead|s.components[top].ahead, s.components[:top]
	}
	if unvisited > mostTasks {
		s.tasks = append(s.tasks, rescan|place)
	}
	s.tasks = append(s.tasks, waiting[:min(unvisited, mostTasks)]...)
	s.gain(ahead)
}

// gain adds to the prospect of the last component. Every open state leads to
// that component, so once it has all that is wanted, they all do.
func (s *settler) gain(ahead prospect) {
	top := &s.components[len(s.components)-1]
	top.ahead |= ahead
	if top.ahead != s.wanted {
		return
	}
	// But not those that lead to it only by chance.
	start, tasks := uint32(0), 0
	for i := len(s.tasks) - 1; i >= 0 && s.sure; i-- {
		if s.tasks[i]&(leave|gamble) == leave|gamble {
			start, tasks = s.tasks[i]&placeBits, i
			break
		}
	}
	for len(s.components) > 0 && s.components[len(s.components)-1].start >= start {
		s.components = s.components[:len(s.components)-1]
	}
	if top.start < start {
		s.tangled.Store(true) // the outcome has joined a cycle through its own throw
	}
	s.close(component{start, s.wanted})
	s.tasks = s.tasks[:tasks]
}

func (s *settler) close(c component) {
	for _, id := range s.open[c.start:] {
		atomic.StoreUint32(&s.prospects[id], settled|c.ahead)
	}
	s.open = s.open[:c.start]
}
