package reach

import (
	"context"
	"maps"
	"slices"

	"continuum/resolver/reach/internal/items"
)

// Each key that a lock uses up, and each event that shuts a door, doubles the
// places of a precise item world. This file bounds such a game by two worlds that
// have neither. What a cautious player can do is possible, and what a hopeful one
// cannot do is impossible.

// A stance is how an item world treats a guard that holding more can make false.
type stance uint8

const (
	precise  stance = iota // it tracks exactly what the guard reads
	cautious               // the door may be shut already, and every other lock may have taken its key
	hopeful                // the door never shuts, and a lock takes nothing
)

// A view is a stance, with its exceptions. The zero value is precise.
type view struct {
	stance    stance
	precisely []int // the variables that are treated as in a precise world
	// doubted, unless it is nil, has the only variables that a cautious player is cautious
	// about. Such a world proves nothing, and shows which variables matter.
	doubted []int
}

func (v view) doubts(place int) bool { return v.doubted == nil || slices.Contains(v.doubted, place) }

// A reading says how to turn one guard into a need. The zero value is the hopeful
// reading, which is the exact one in a precise world.
type reading struct {
	cautious bool
	pickup   bool // the guard is a pickup's, which has these writes
	writes   []write
}

// spent returns how much of a variable is supposed to be gone.
func (r reading) spent(place int, debts []int64) int64 {
	if !r.cautious {
		return 0
	}
	for _, w := range r.writes {
		if r.pickup && w.place == place && w.spends() {
			return max(0, debts[place]+w.amount) // this lock has not taken its own share yet
		}
	}
	return debts[place]
}

// mostSpent returns, for each variable, the most that pickups can take from it.
func (w *itemWorld) mostSpent() []int64 {
	debts, counted := make([]int64, len(w.roles)), map[int]bool{}
	for index, mv := range w.moves {
		// Pickups with one marker, such as the two sides of a door, have one effect.
		p := mv.profile()
		if gain := w.gains[index]; gain == nil || !gain.Pickup || counted[p.marker] {
			continue
		}
		for _, written := range p.writes {
			if written.spends() && w.doubts(written.place) {
				debts[written.place] -= written.amount * max(0, p.limit-w.start[p.marker])
				counted[p.marker] = true
			}
		}
	}
	return debts
}

// approximated returns the world in another view, or nil if that would track as much.
func (w *itemWorld) approximated(v view) *itemWorld {
	other := w.newViewedWorld(w.moves, w.start, w.aim, v)
	if slices.Equal(other.roles, w.roles) {
		return nil
	}
	return other
}

// decide says whether the aim can be reached from the start, and how much work that took.
func (w *itemWorld) decide(ctx context.Context, mostStates, work int) (verdict items.Verdict, spent int) {
	ask := func(world *itemWorld, work int) items.Verdict {
		if world == nil {
			return items.Unknown
		}
		solver := world.newSolver(ctx, mostStates, work)
		verdict := solver.Decide(0, world.initial)
		spent += work - solver.Work
		return verdict
	}
	verdict = ask(w, min(work/10, workToEstimate/4))
	if verdict != items.Unknown {
		return verdict, spent
	}
	switch {
	case ask(w.approximated(view{stance: cautious}), work) == items.Found, ask(w.thrifty(), work) == items.Found:
		verdict = items.Found
	case ask(w.approximated(view{stance: hopeful}), work) == items.None:
		verdict = items.None
	default:
		verdict = ask(w, work)
	}
	return verdict, spent
}

// solveApproximately looks for a cautious way or a thrifty one, or shows that there is not even a hopeful one.
func (w *itemWorld) solveApproximately(ctx context.Context, mostStates, work int) (items.Verdict, []*move) {
	for _, least := range []*itemWorld{w.approximated(view{stance: cautious}), w.thrifty()} {
		if least == nil || len(least.initial) == 0 {
			continue
		}
		if verdict, route := least.newSolver(ctx, mostStates, work).Solve(least.initial); verdict == items.Found {
			return verdict, least.movesOf(route)
		}
	}
	if most := w.approximated(view{stance: hopeful}); most != nil && most.newSolver(ctx, mostStates, work).Decide(0, most.initial) == items.None {
		return items.None, nil
	}
	return items.Unknown, nil
}

// thrifty returns the world without the moves that spend and can be repeated, or nil if there are none.
func (w *itemWorld) thrifty() *itemWorld {
	moves := slices.DeleteFunc(slices.Clone(w.moves), func(mv *move) bool {
		return !mv.Forced && slices.ContainsFunc(mv.profile().writes, mv.spendsRepeatedly)
	})
	if len(moves) == len(w.moves) {
		return nil
	}
	return w.newItemWorld(moves, w.start, w.aim)
}

// doubtful returns the variables that caution makes a difference to.
func (w *itemWorld) doubtful() (places []int) {
	for place, role := range w.roles {
		if role != exact && (w.debts[place] > 0 || w.shutting[place]) {
			places = append(places, place)
		}
	}
	return places
}

// obstacles returns the variables of which each, if a player is cautious about
// it alone, keeps the aim out of reach from a state.
func (w *itemWorld) obstacles(ctx context.Context, from state, mostStates int) (places []int) {
	for _, place := range w.doubtful() {
		if ctx.Err() != nil {
			return nil
		}
		trial := w.newViewedWorld(w.moves, from, w.aim, view{stance: cautious, precisely: w.precisely, doubted: []int{place}})
		if trial.newSolver(ctx, mostStates, workToEstimate).Decide(0, trial.initial) == items.None {
			places = append(places, place)
		}
	}
	return places
}

// firings returns the indexes of the moves that are known to fire, and of those that are
// not proved not to. The second is nil if the world could not be searched whole.
func (w *itemWorld) firings(ctx context.Context, mostStates int) (fired, possible map[int]bool) {
	search := func(world *itemWorld) (fired, possible map[int]bool) {
		if world == nil || len(world.initial) == 0 {
			return nil, nil
		}
		fired, possible, complete := world.newSolver(ctx, mostStates, workToSolve).Moves(world.initial)
		if !complete {
			return fired, nil
		}
		return fired, possible
	}
	fired, _ = search(w.approximated(view{stance: cautious}))
	_, possible = search(w.approximated(view{stance: hopeful}))
	if possible != nil && maps.Equal(fired, possible) {
		return fired, possible
	}
	if preciselyFired, preciselyPossible := search(w); preciselyPossible != nil {
		return preciselyFired, preciselyPossible
	}
	return fired, possible
}
