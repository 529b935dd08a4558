package reach

import (
	"math"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// bounds is what can be proved of all play without searching it. Declared bounds
// play no part, so it would hold even if no effect were ever cut.
type bounds struct {
	relaxation
	live map[*program.Transition]bool // those that might fire
}

// A forecast is what a move may do to each variable that it writes.
type forecast struct {
	*move
	after, change []span
}

// foresee applies a move to a box, using scratch, which must equal it.
func (b box) foresee(mv *move, scratch box) (forecast, bool) {
	defer scratch.restore(b, mv.touches)
	if !scratch.assumeAll(mv.guard) {
		return forecast{}, false
	}
	f := forecast{mv, make([]span, len(mv.writes)), make([]span, len(mv.writes))}
	for _, step := range mv.effect {
		i, _ := slices.BinarySearch(mv.writes, step.place)
		f.change[i] = sum(f.change[i], eval.Add, scratch.change(step.value, step.place))
		f.after[i] = scratch.of(step.value)
		scratch[step.place] = f.after[i]
	}
	return f, true
}

// bound grows a box until no move leads out of it, and then tightens it.
func (m *Model) bound(moves []*move, from state) bounds {
	start := pointBox(from)
	b := bounds{relaxation: m.enclose(moves, from)}
	moves = b.enabled
	const mostRounds = 64
	for range mostRounds {
		scratch, tighter := slices.Clone(b.box), slices.Clone(start)
		var forecasts []forecast
		b.live = map[*program.Transition]bool{}
		for _, mv := range moves {
			if f, possible := b.box.foresee(mv, scratch); possible {
				forecasts, b.live[mv.Transition] = append(forecasts, f), true
				for i, place := range mv.writes {
					tighter[place] = tighter[place].union(f.after[i])
				}
			}
		}
		for place, limits := range b.box.budgets(forecasts, start) {
			tighter[place] = tighter[place].overlap(limits).overlap(b.box[place])
		}
		if slices.Equal(tighter, b.box) {
			break
		}
		b.box = tighter
	}
	return b
}

func widen(old, wider span) span {
	if wider.lo < old.lo {
		wider.lo = math.MinInt64
	}
	if wider.hi > old.hi {
		wider.hi = math.MaxInt64
	}
	return between(wider.lo, wider.hi)
}

// budgets bounds each variable by the moves that push it outward. One that can
// fire only so often adds no more than that many times its change.
func (b box) budgets(forecasts []forecast, start box) box {
	drift := make(box, len(b)) // every change that is made to each variable
	for _, f := range forecasts {
		for i, place := range f.writes {
			drift[place] = drift[place].union(f.change[i])
		}
	}
	// Two sound bounds, of which the tighter is taken: where such moves lead, and
	// where those with no count lead, plus all that the others add.
	reached, uncounted, added := slices.Clone(start), slices.Clone(start), make(box, len(b))
	for _, f := range forecasts {
		times := b.mostFirings(f, drift, start)
		for i, place := range f.writes {
			outward, change := start[place], f.change[i]
			if change.lo < 0 {
				outward.lo = min(outward.lo, f.after[i].lo)
			}
			if change.hi > 0 {
				outward.hi = max(outward.hi, f.after[i].hi)
			}
			reached[place] = reached[place].union(outward)
			if times == math.MaxInt64 {
				uncounted[place] = uncounted[place].union(outward)
			} else {
				added[place] = sum(added[place], eval.Add, combine(eval.Mul, change, between(0, times)))
			}
		}
	}
	for place := range reached {
		reached[place] = between(reached[place].lo, reached[place].hi).overlap(sum(uncounted[place], eval.Add, added[place]))
	}
	return reached
}

// mostFirings counts by a variable that the move always advances and nothing
// turns back: a limit's counter, a day, a stock that is never refilled.
func (b box) mostFirings(f forecast, drift, start box) int64 {
	times := int64(math.MaxInt64)
	for i, place := range f.writes {
		change, all, room := f.change[i], drift[place], sum(b[place], eval.Sub, start[place])
		if change.hi < 0 {
			change, all, room = change.negated(), all.negated(), room.negated()
		}
		if change.lo > 0 && all.lo >= 0 && room.hi < math.MaxInt64 {
			times = min(times, room.hi/change.lo)
		}
	}
	return times
}
