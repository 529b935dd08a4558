package reach

import "slices"

// Breaches returns the answers about invariants and about a constraint. For each
// of them, Reachable means that it can be broken.
func (r *Report) Breaches() []*Answer {
	if r.Break == nil {
		return r.Invariants
	}
	return append(slices.Clone(r.Invariants), r.Break)
}

// Answers returns the answers about goals, and then the breaches.
func (r *Report) Answers() []*Answer { return slices.Concat(r.Goals, r.Breaches()) }

// Wanted returns the verdict that an answer has in a sound design.
func (r *Report) Wanted(a *Answer) Verdict {
	if slices.Contains(r.Breaches(), a) {
		return Unreachable
	}
	return Reachable
}

// DeadBeforeCut reports whether the dead transitions might still fire past a cut.
func (r *Report) DeadBeforeCut() bool { return r.Exhausted && r.Cuts != nil }
