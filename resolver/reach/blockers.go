package reach

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/program"
)

// MaxBlockers is how many are given for one goal.
const MaxBlockers = 24

// mostConsidered is how many are found, so that the nearest can be given.
const mostConsidered = 40 * MaxBlockers

// A diagnosis walks back from a goal, through what would bring each unmet
// condition about, to the conditions that nothing does.
type diagnosis struct {
	*inquiry
	graph *graph // nil when the evidence is the bounds
	relaxation
	location int
	fires    map[*program.Transition]bool
	proved   bool
	visited  map[*program.Transition]bool
	found    []Blocker
}

// A needer is the goal or the transition that a condition belongs to.
type needer struct {
	name       string
	transition *program.Transition
}

// blockers returns none after a search that was stopped, unless something else proves them.
func (in *inquiry) blockers(s *survey, seen box, t *target) []Blocker {
	d := &diagnosis{inquiry: in, visited: map[*program.Transition]bool{}, location: in.locate(s.moves).place}
	switch proved := s.refuted[t] || s.proofs[t] != ""; {
	case in.ctx.Err() != nil:
		return nil
	case s.exact() || s.exhausted() && !proved:
		d.graph, d.fires, d.proved = s.graph, s.firedTransitions(), s.exact()
		d.relaxation = relaxation{box: seen, choices: s.choiceSets()}
	case proved:
		b := in.possibleBounds(s)
		d.relaxation, d.fires, d.proved = b.relaxation, b.live, true
	default:
		return nil
	}
	d.explain(t.holds, needer{name: t.Name}, true)
	if in.ctx.Err() != nil {
		return nil
	}
	slices.SortStableFunc(d.found, func(a, b Blocker) int { return a.remoteness - b.remoteness })
	return d.found[:min(len(d.found), MaxBlockers)]
}

func (d *diagnosis) ever(c condition) bool {
	if d.refutes(c) {
		return false
	}
	// Ranges are exact, so they have settled a boolean by itself.
	if d.graph == nil || len(c) == 1 && (c[0].Op == eval.Var || c[0].Op == eval.Not && c[0].A.Op == eval.Var) {
		return true
	}
	w := d.graph.watch([]condition{c})
	w.interruptible = true
	return w.catchUp()
}

// isRemote reports whether a transition belongs to a location that play never comes to.
func (d *diagnosis) isRemote(t *program.Transition) bool {
	return slices.ContainsFunc(d.guardOf(t), func(term *eval.Term) bool {
		place, _, pinned := equality(term)
		return pinned && place == d.location && !d.may(term, true)
	})
}

// explain finds what keeps a condition from holding, and reports whether anything does.
func (d *diagnosis) explain(c condition, by needer, together bool) (blocked bool) {
	for _, t := range c {
		if len(d.found) < mostConsidered && d.ctx.Err() == nil && !d.ever(condition{t}) {
			d.explainTerm(t, by)
			blocked = true
		}
	}
	if !blocked && together && len(c) > 1 && !d.ever(c) {
		d.conflict(c, by)
		return true
	}
	return blocked
}

func (d *diagnosis) explainTerm(t *eval.Term, by needer) {
	if alternatives := split(t, eval.Or); len(alternatives) > 1 {
		for _, alternative := range alternatives {
			if len(alternative.Reads) > 0 {
				d.explain(split(alternative, eval.And), by, true)
			}
		}
		return
	}
	var present, absent []*program.Transition // absent ones are proposed, or left out
	for _, producer := range d.producers(t, d.box) {
		if producer.Proposed || slices.Contains(d.Without, producer.Name) {
			absent = append(absent, producer)
		} else {
			present = append(present, producer)
		}
	}
	b := Blocker{Kind: NeverHolds, Field: strings.Join(d.fieldNames(t.Reads), ", "), Condition: d.describe(t)}
	b.Message = fmt.Sprintf("%s needs %s, which never holds", by.name, b.Condition)
	if short, ok := d.shortfallOf(t); ok {
		d.wordShortfall(&b, t, short, by, len(present) > 0)
	}
	if present == nil && len(t.Reads) > 0 {
		if b.Kind == NeverHolds {
			b.Message = fmt.Sprintf("%s needs %s, and nothing established brings that about", by.name, b.Condition)
		}
		b.Kind = MissingProducer
	}
	// Where every producer is itself blocked, what blocks them is the reason.
	deeper := false
	if !slices.ContainsFunc(present, func(t *program.Transition) bool { return d.fires[t] }) {
		for _, producer := range present {
			deeper = d.visit(producer, true) || deeper
		}
	}
	if !deeper {
		b.Sources = Citations(present...)
		d.add(b, by, absent)
	}
	for _, producer := range absent {
		d.visit(producer, false)
	}
}

func (d *diagnosis) visit(t *program.Transition, together bool) bool {
	if explained, seen := d.visited[t]; seen {
		return explained
	}
	d.visited[t] = false
	d.visited[t] = d.explain(d.guardOf(t), needer{t.Name, t}, together)
	return d.visited[t]
}

func (d *diagnosis) shortfallOf(t *eval.Term) (shortfall, bool) {
	demand, ok := d.demandOf(t)
	if !ok {
		return shortfall{}, false
	}
	values := d.box.of(demand.measure)
	if d.graph != nil && demand.measure.Op != eval.Var {
		values = nothing
		for id := range d.graph.figured() {
			values = values.union(d.graph.measure(demand.measure, id))
		}
	}
	short, ok := demand.shortfall(values)
	return short, ok && !values.empty()
}

func (g *graph) measure(t *eval.Term, id int) span {
	g.load(g.scratch.Vars, g.at(id), t.Reads)
	g.scratch.Failed = false
	if v := g.scratch.Eval(t); !g.scratch.Failed {
		return exactly(v)
	}
	return nothing
}

func (d *diagnosis) wordShortfall(b *Blocker, t *eval.Term, short shortfall, by needer, produced bool) {
	demand, _ := d.demandOf(t)
	b.Kind, b.Best, b.Needed = ResourceFloor, &short.best, &short.needed
	extreme, needs := d.extreme(short), "it down to "
	if short.rising {
		b.Kind, needs = ResourceCeiling, ""
	}
	if !produced {
		extreme += ", since nothing established " + map[bool]string{true: "raises", false: "lowers"}[short.rising] + " it"
	}
	b.Message = fmt.Sprintf("%s %s, and %s needs %s%s", d.describe(demand.measure), extreme, by.name, needs, Grouped(short.needed))
}

func (d *diagnosis) extreme(short shortfall) string {
	switch {
	case !short.rising:
		return "never falls below " + Grouped(short.best)
	case d.graph == nil:
		return "never rises above " + Grouped(short.best)
	}
	return "peaks at " + Grouped(short.best)
}

// conflict says how near each amount comes while the other conditions hold.
func (d *diagnosis) conflict(c condition, by needer) {
	texts, apart := d.describeEach(c), make([]condition, len(c))
	for i, t := range c {
		apart[i] = condition{t}
	}
	const mostNamed = 6
	named := english.List(texts)
	if len(c) > mostNamed {
		named = fmt.Sprintf("%d conditions", len(c))
	}
	b := Blocker{Kind: Conflict, Condition: strings.Join(texts, " and ")}
	b.Message = fmt.Sprintf("%s needs %s, which each hold at some time, but never together", by.name, named)
	if d.graph != nil && len(c) <= mostNamed {
		for i, short := range d.nearest(c, d.sieves(apart)[0]) {
			demand, _ := d.demandOf(c[i])
			if short != nil {
				others := english.List(slices.Delete(slices.Clone(texts), i, i+1))
				b.Message += fmt.Sprintf("; where %s, %s %s", others, d.describe(demand.measure), d.extreme(*short))
			}
		}
	}
	d.add(b, by, nil)
}

func (d *diagnosis) nearest(c condition, apart *sieve) []*shortfall {
	g, demands, values := d.graph, make([]demand, len(c)), slices.Repeat(box{nothing}, len(c))
	for i, t := range c {
		demands[i], _ = d.demandOf(t)
	}
	for id := range g.figured() {
		holds, _ := apart.sift(g.at(id), g.scratch)
		if unmet := apart.all &^ holds; bits.OnesCount64(unmet) == 1 {
			if i := bits.TrailingZeros64(unmet); demands[i].measure != nil {
				v := g.measure(demands[i].measure, id)
				values[i] = between(min(values[i].lo, v.lo), max(values[i].hi, v.hi))
			}
		}
	}
	nearest := make([]*shortfall, len(c))
	for i := range c {
		if short, ok := demands[i].shortfall(values[i]); ok && !values[i].empty() {
			nearest[i] = &short
		}
	}
	return nearest
}

func (d *diagnosis) add(b Blocker, by needer, absent []*program.Transition) {
	b.NeededBy, b.Proved = by.name, d.proved
	for _, t := range absent {
		if !slices.Contains(d.Without, t.Name) {
			b.Proposed = append(b.Proposed, t.Name)
		}
	}
	if by.transition != nil {
		b.Sources = append(Citations(by.transition), b.Sources...)
		if d.isRemote(by.transition) {
			b.remoteness = 1
		}
	}
	same := slices.IndexFunc(d.found, func(other Blocker) bool { return other.Kind == b.Kind && other.Condition == b.Condition })
	if same < 0 {
		d.found = append(d.found, b)
	} else if b.remoteness < d.found[same].remoteness {
		d.found[same] = b
	}
}
