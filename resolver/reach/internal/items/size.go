package items

import (
	"math/rand/v2"
	"slices"
)

// Exceeds estimates whether more than some number of states can be reached. It
// only decides which search is tried, and never a verdict.
//
// This is Knuth's estimate of the size of a tree. Each sample plays the world,
// and takes each pickup or leaves it for good at random. Different choices give
// different inventories, so the inverse of their chance estimates how many there are.
func (s *Solver) Exceeds(start Inventory, states float64) bool {
	const samples = 24
	random, total := rand.New(rand.NewPCG(1, 1)), 0.0 //nolint:gosec // The same question must get the same answer.
	for i := range samples {
		// To leave much gives large weights, but often shuts the way. No one chance suits every world.
		t := &trial{
			search: &search{Solver: s, wanted: func(int, Inventory) bool { return false }}, random: random,
			taking: []float64{0.75, 0.85, 0.6}[i%3], onlyCounted: i%4 < 3, enough: states*samples - total,
			left: make([]bool, len(start)), taken: map[*Edge]bool{},
		}
		t.play(0, slices.Clone(start), 1)
		total += t.states
		if total > states*samples {
			return true
		}
	}
	return false
}

// A trial is one sample.
type trial struct {
	*search
	random *rand.Rand
	taking float64 // the chance that a pickup is taken
	// onlyCounted leaves only pickups that add to a count. The others tend to be needed.
	onlyCounted    bool
	states, enough float64
	left           []bool // by marker
	taken          map[*Edge]bool
}

// play goes on from a state. Where an exit turns out to be a trap, it tries another.
func (t *trial) play(at int, held Inventory, weight float64) {
	var exits []*Edge
	for gained := true; gained; {
		if t.states > t.enough || t.Spent() {
			return
		}
		r := t.survey(at, held)
		gained, exits = false, exits[:0]
		for e := range t.eachEdge {
			optional := e.Gain != nil && e.Gain.Pickup && (e.Gain.Adds != nil || !t.onlyCounted)
			switch {
			case !e.Need.holds(held):
			case !r.returnsFrom(e.To):
				exits = append(exits, e.Edge)
			case !e.Gain.changes(held) || e.Gain.Pickup && t.left[e.Gain.Marker]:
			case optional && t.random.Float64() > t.taking:
				t.left[e.Gain.Marker], weight = true, weight/(1-t.taking)
			default:
				if optional {
					weight /= t.taking
				}
				e.Gain.apply(held)
				gained = true
				if t.meetsGoal(e.To, held) {
					t.states = max(t.states, weight)
					return
				}
			}
		}
		t.states = max(t.states, weight*float64(len(r.queue)))
	}
	for _, exit := range exits {
		if !t.taken[exit] {
			t.taken[exit] = true
			next, left := slices.Clone(held), slices.Clone(t.left)
			exit.Gain.apply(next)
			t.play(exit.To, next, weight)
			t.left = left
		}
	}
}
