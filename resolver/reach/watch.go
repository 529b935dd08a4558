package reach

import (
	"math/bits"
	"slices"
)

// A watch looks for conditions among the states of a graph, as they are found.
type watch struct {
	graph   *graph
	sieves  []*sieve
	open    []uint64 // the conditions of each sieve that have not been met
	seen    int      // states
	first   []int    // the state that met each condition, or -1
	failed  []bool   // the condition had no result in some state
	waiting int
	// interruptible gives up when the search is cancelled. The states that are left are not seen.
	interruptible bool
}

func (g *graph) watch(conditions []condition) *watch {
	return g.watchWith(g.sieves(conditions), len(conditions))
}

func (g *graph) watchWith(sieves []*sieve, conditions int) *watch {
	w := &watch{graph: g, sieves: sieves, first: slices.Repeat([]int{-1}, conditions), failed: make([]bool, conditions), waiting: conditions}
	for _, s := range sieves {
		w.open = append(w.open, s.all)
	}
	return w
}

// catchUp looks at the new states, and reports whether every condition is met.
func (w *watch) catchUp() bool {
	for g := w.graph; w.seen < g.count && w.waiting > 0; w.seen++ {
		if w.seen%progressEvery == progressEvery-1 && w.interruptible && g.ctx.Err() != nil {
			return false
		}
		for i, s := range w.sieves {
			holds, failed := s.sift(g.at(w.seen), g.scratch)
			for holds &= w.open[i]; holds != 0; holds &= holds - 1 {
				w.first[i*64+bits.TrailingZeros64(holds)] = w.seen
				w.open[i] &^= holds & -holds
				w.waiting--
			}
			for ; failed != 0; failed &= failed - 1 {
				w.failed[i*64+bits.TrailingZeros64(failed)] = true
			}
		}
	}
	return w.waiting == 0
}

// statesAfterCancel is how many states are still looked at for figures, once the search is cancelled.
const statesAfterCancel = 100_000

// figured returns how many of the states to take figures from.
func (g *graph) figured() int {
	if g.ctx.Err() != nil {
		return min(g.count, statesAfterCancel)
	}
	return g.count
}

// ranges returns the least and greatest value of each variable.
func (g *graph) ranges() box {
	found := slices.Repeat(box{nothing}, len(g.cells))
	words, vars := g.words, g.scratch.Vars
	for i := range g.chunks {
		chunk := &g.chunks[i]
		var seen [1 << tableBits]bool
		least, most, count := chunk.mask, uint64(0), g.figured()
		for p, page := range g.pages {
			for at, end := chunk.word, min(len(page), (count-p<<g.pageBits)*words); at < end; at += words {
				v := page[at] >> (chunk.shift & 63) & chunk.mask
				seen[v%(1<<tableBits)], least, most = true, min(least, v), max(most, v)
			}
		}
		if place := chunk.places[0]; !chunk.small() {
			found[place] = between(int64(least)+g.cells[place].lo, int64(most)+g.cells[place].lo)
			continue
		}
		for v := range g.values(chunk, vars) {
			for _, place := range chunk.places {
				if seen[v] {
					found[place] = found[place].union(exactly(vars[place]))
				}
			}
		}
	}
	return found
}
