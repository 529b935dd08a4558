package reach

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
)

// A Sighting is some fields of a state. The others were not seen.
type Sighting struct{ codes map[int]int64 }

// Sight checks the values that were seen of some fields.
func (m *Model) Sight(values map[string]value.Value) (Sighting, error) {
	s := Sighting{map[int]int64{}}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		place, err := m.PlaceOf(name)
		if err != nil {
			return s, err
		}
		typ := m.field(place).Type
		code, ok := eval.Code(values[name], typ)
		if !ok || !m.cells[place].admits(code) || !value.Equal(eval.Decode(code, typ), values[name]) {
			return s, fmt.Errorf("%s is %s, and cannot be %s", name, plain.Escaped(plain.Shorten(typ.String())), Show(ir.Literal{Value: values[name]}))
		}
		s.codes[place] = code
	}
	return s, nil
}

// PlaceOf returns the index of a field among those of the registry.
func (m *Model) PlaceOf(name string) (int, error) {
	if place := slices.IndexFunc(m.Registry.Fields, func(field *eval.Field) bool { return field.Name == name }); place >= 0 {
		return place, nil
	}
	var names []string
	for _, field := range m.Registry.Fields {
		names = append(names, field.Name)
	}
	return 0, NoSuch(m.Registry.Name, "field", name, names)
}

func (s Sighting) over(base state) state {
	merged := slices.Clone(base)
	for place, code := range s.codes {
		merged[place] = code
	}
	return merged
}

func (s Sighting) condition() (c condition) {
	for _, place := range slices.Sorted(maps.Keys(s.codes)) {
		c = append(c, eval.NewTerm(eval.Equal, eval.VarTerm(place), eval.ConstTerm(s.codes[place])))
	}
	return c
}

// Meets is Unknown unless every field that the goal reads was seen.
func (m *Model) Meets(goal *program.Goal, s Sighting) eval.Truth {
	for _, field := range goal.Holds.Fields() {
		if _, seen := s.codes[m.Registry.Place(field)]; !seen {
			return eval.Unknown
		}
	}
	r := m.newReferee(nil)
	r.enter(s.over(m.initial))
	return goal.Holds.Test(r.frame)
}

// What a Tracker may spend, in states.
const (
	statesPerSighting = 2_000_000
	shareAfterMatch   = 200    // this part of what is left goes on looking for the other states that fit
	statesKept        = 20_000 // of those
	startsBounded     = 64
)

// A Tracker follows play through sightings, from the initial state. It keeps
// every state that fits them all, so what went unseen still counts, limits included.
type Tracker struct {
	*Model
	possible []state
	covers   bool // no state that fits is left out, so absence can be proved
	budget   int
}

// Track starts at the beginning of play. All its searches share DefaultMaxStates.
func (m *Model) Track() *Tracker {
	return &Tracker{Model: m, possible: []state{m.initial}, covers: true, budget: DefaultMaxStates}
}

// A Passage is how play can have come to a sighting from the one before.
type Passage struct {
	Verdict Verdict
	Reason  string // unless it is Reachable
	Steps   []Step // a shortest way; empty if nothing need have happened
}

// A sweep is a search for the states that fit a sighting.
type sweep struct {
	fitting []state
	steps   []Step
	whole   bool   // those are all that fit
	doubt   string // or why not
}

// Next moves on to a sighting, whether or not anything explains it.
func (t *Tracker) Next(ctx context.Context, seen Sighting) (Passage, error) {
	found, err := t.sweep(ctx, seen, t.only(established))
	p := Passage{Verdict: Reachable}
	if found.fitting == nil && found.whole && slices.ContainsFunc(t.moves, func(mv *move) bool { return mv.Proposed }) {
		p = Passage{Verdict: Conditional, Reason: "it needs transitions that are only proposed"}
		found, err = t.sweep(ctx, seen, t.moves)
	}
	if found.fitting != nil {
		p.Steps, t.possible, t.covers = found.steps, found.fitting, found.whole && t.covers || t.settles(seen)
		return p, err
	}
	switch {
	case !found.whole:
		p = Passage{Verdict: Unknown, Reason: found.doubt}
	case !t.Registry.Complete:
		p = Passage{Verdict: Unknown, Reason: "coverage is partial: the transitions that are listed do not lead to it, and others may"}
	case !t.covers:
		p = Passage{Verdict: Unknown, Reason: "no way was found, but too little is known of the state before it"}
	default:
		p = Passage{Verdict: Unreachable, Reason: "no transitions lead to it from what was seen before, even with the proposed ones"}
	}
	for i, s := range t.possible {
		t.possible[i] = seen.over(s)
	}
	t.covers = t.settles(seen)
	return p, err
}

// settles reports whether a sighting leaves only one state, whatever came before.
func (t *Tracker) settles(seen Sighting) bool {
	return len(seen.codes) == len(t.Registry.Fields) && !t.Registry.HasLimits()
}

func (t *Tracker) sweep(ctx context.Context, seen Sighting, moves []*move) (found sweep, err error) {
	wanted := seen.condition()
	if len(t.possible) <= startsBounded && !slices.ContainsFunc(t.possible, func(s state) bool { return !t.bound(moves, s).refutes(wanted) }) {
		return sweep{whole: true}, nil
	}
	g := t.newMachine(moves).newGraph(ctx, nil)
	for _, s := range t.possible {
		g.add(s)
	}
	starts, first := g.count, g.watch([]condition{wanted})
	limit, spent := Budget{MaxStates: max(starts, min(t.budget, statesPerSighting))}.limit(t.Model)
	g.search(limit, first.catchUp)
	if first.first[0] >= 0 && !t.settles(seen) {
		g.search(min(limit, g.count+t.budget/shareAfterMatch), never)
	}
	t.budget -= g.count
	found.whole, found.doubt = g.exact(), spent
	if ctx.Err() != nil {
		found.doubt = "the search was interrupted"
	} else if g.exhausted() && !found.whole {
		found.doubt = "the search was cut: " + t.cut(g.cuts[0]).Message
	}
	if first.first[0] < 0 {
		return found, nil
	}
	for id := first.first[0]; id < g.count && len(found.fitting) <= statesKept; id++ {
		if holds, _ := first.sieves[0].sift(g.at(id), g.scratch); holds != 0 {
			found.fitting = append(found.fitting, g.state(id))
		}
	}
	found.whole = found.whole && len(found.fitting) <= statesKept
	start, path := g.trail(first.first[0], starts)
	found.steps, err = t.newReferee(moves).replay(path, g.state(start))
	return found, err
}

func (g *graph) state(id int) state {
	s := make(state, len(g.cells))
	for place := range s {
		s[place] = g.cells[place].get(g.at(id))
	}
	return s
}
