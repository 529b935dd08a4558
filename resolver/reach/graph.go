package reach

import (
	"context"
	"slices"
	"sort"
)

// batchSize is how many states have their edges looked up together.
const batchSize = 64

// progressEvery is how many states come between two reports of progress.
const progressEvery = 256 * batchSize

// A graph is a breadth-first search. States are numbered as they are found, so
// a lower number is never farther from the start.
type graph struct {
	*stepper
	finder
	ctx      context.Context
	progress func(Progress)
	ids      []uint32

	expanded int // the states below this have all their successors in the set
	layerEnd int
	depth    int
	batches  []batch
	own      block
	spare    []*block

	edges, deadlocks int
	fired            []bool // by index in active
	cuts             []*tally
	cutsBySite       map[mishap]*tally
}

// A batch says which states were being expanded when others were found. That is
// enough to find a state's parent again, so no state stores one.
type batch struct{ from, firstFound uint32 }

// A tally is the first mishap of its kind, and how many there were.
type tally struct {
	mishap
	count int
}

func (mc *machine) newGraph(ctx context.Context, progress func(Progress)) *graph {
	return &graph{
		stepper: mc.newStepper(), finder: finder{stateSet: newStateSet(mc.words)}, ctx: ctx, progress: progress,
		fired: make([]bool, len(mc.active)), cutsBySite: map[mishap]*tally{},
	}
}

// add makes a state a start of the search, and returns its number.
func (g *graph) add(s state) int {
	g.insert(g.pack(s), g.count+1)
	g.ids = g.find(g.ids[:0], g.pack(s))
	g.layerEnd = max(g.layerEnd, g.count)
	return int(g.ids[0])
}

func (g *graph) exhausted() bool { return g.expanded == g.count }

// exact reports whether the graph has every state that play could reach.
func (g *graph) exact() bool { return g.exhausted() && len(g.cuts) == 0 }

// search goes on until it is exhausted, would pass limit states, or is
// cancelled; or until done, which is asked whenever there are new states.
func (g *graph) search(limit int, done func() bool) {
	for finished := done(); !finished && !g.exhausted(); {
		if g.expanded == g.layerEnd {
			g.layerEnd, g.depth = g.count, g.depth+1
		}
		for b := range g.restOfLayer {
			added, mark := g.absorb(b, limit), b.end/progressEvery > b.from/progressEvery
			finished = done() || !added || mark && !g.report(Searching, g.count)
			if finished {
				break
			}
		}
	}
}

func never() bool { return false }

// report tells of progress, and returns whether to go on.
func (g *graph) report(phase Phase, states int) bool {
	if g.progress != nil {
		g.progress(Progress{phase, states, g.depth})
	}
	return g.ctx.Err() == nil
}

const blockSize, blockWords, blocksAhead = 4 * batchSize, 1 << 16, 16

// A block has the edges of the states from one number up to another.
type block struct {
	*stepper
	from, end, deadlocks int
}

func (b *block) fill(states *stateSet, from, last int) {
	b.reset()
	for b.from, b.end, b.deadlocks = from, from, 0; b.end < last && len(b.targets) < blockWords; b.end++ {
		before := len(b.taken)
		b.step(states.at(b.end))
		if len(b.taken) == before {
			b.deadlocks++
		}
	}
}

// restOfLayer yields the blocks of the states that are as far from the start as
// the next. Those of a wide layer are filled by a second goroutine; they come in
// the same order, so the numbering does not depend on it.
func (g *graph) restOfLayer(yield func(*block) bool) {
	from, last := g.expanded, g.layerEnd
	if last-from < blockSize*blocksAhead/2 {
		g.own = block{stepper: g.stepper, end: from}
		for b := &g.own; b.end < last; {
			b.fill(g.stateSet, b.end, min(b.end+batchSize, last))
			if !yield(b) {
				return
			}
		}
		return
	}
	g.fillAhead(from, last, yield)
}

func (g *graph) fillAhead(from, last int, yield func(*block) bool) {
	for len(g.spare) < blocksAhead {
		g.spare = append(g.spare, &block{stepper: g.newStepper()})
	}
	empty, full, layer := make(chan *block, blocksAhead), make(chan *block, blocksAhead), *g.stateSet
	for _, b := range g.spare {
		empty <- b
	}
	go func() {
		defer close(full)
		for b := range empty {
			b.fill(&layer, from, min(from+blockSize, last))
			from = b.end
			full <- b
			if from == last {
				return
			}
		}
	}()
	wanted := true
	for b := range full {
		if wanted && yield(b) {
			empty <- b
		} else if wanted {
			wanted = false
			close(empty)
		}
	}
}

// absorb adds the states that a block leads to, and reports whether all fitted.
func (g *graph) absorb(b *block, limit int) bool {
	g.batches = append(g.batches, batch{uint32(b.from), uint32(g.count)})
	if !g.insert(b.targets, limit) {
		return false
	}
	g.expanded, g.edges, g.deadlocks = b.end, g.edges+len(b.taken), g.deadlocks+b.deadlocks
	for _, index := range b.taken {
		g.fired[index] = true
	}
	for _, m := range b.mishaps {
		g.record(m)
	}
	return true
}

func (g *graph) record(m mishap) {
	site := m
	site.value = 0
	if g.cutsBySite[site] == nil {
		g.cutsBySite[site] = &tally{mishap: m}
		g.cuts = append(g.cuts, g.cutsBySite[site])
	}
	g.cutsBySite[site].count++
}

// path returns the moves of a shortest way from state 0, the first that the
// order of the transitions gives.
func (g *graph) path(id int) []*move {
	_, moves := g.trail(id, 1)
	return moves
}

// trail is path for a search that began with several starts. It also returns the one that it leads from.
func (g *graph) trail(id, starts int) (start int, moves []*move) {
	for id >= starts {
		found := sort.Search(len(g.batches), func(i int) bool { return int(g.batches[i].firstFound) > id }) - 1
		parent := int(g.batches[found].from)
		for g.moveBetween(parent, id) == nil {
			parent++
		}
		moves, id = append(moves, g.moveBetween(parent, id)), parent
	}
	slices.Reverse(moves)
	return id, moves
}

// moveBetween prefers a move that leaves nothing to chance.
func (g *graph) moveBetween(from, to int) (found *move) {
	g.reset()
	g.step(g.at(from))
	for edge, index := range g.taken {
		if mv := g.active[index].move; slices.Equal(g.target(edge), g.at(to)) && (found == nil || found.byChance() && !mv.byChance()) {
			found = mv
		}
	}
	return found
}

func (mv *move) byChance() bool { return len(mv.Outcomes) > 1 }
