package snapshot

import (
	"slices"

	"continuum/lang/ir"
)

// A policy that uses others may have several entities with one local name, such
// as Pod and org.Pod. A snapshot or an option that names Pod goes to each that
// has constraints, so that no used rule is left untried.

// addNamesakes lets the local name of each used entity stand for all that share it.
func (p *planner) addNamesakes(plan *Plan) {
	groups := map[string][]*entityPlan{}
	for _, e := range plan.entities {
		groups[ir.LocalName(e.Name)] = append(groups[ir.LocalName(e.Name)], e)
	}
	for _, e := range plan.entities {
		name := ir.LocalName(e.Name)
		group := groups[name]
		if e.Name == name || group == nil {
			continue
		}
		delete(groups, name)
		slices.SortStableFunc(group, func(a, b *entityPlan) int { return min(len(a.Name)-len(name), 1) - min(len(b.Name)-len(name), 1) })
		enforced := slices.DeleteFunc(slices.Clone(group), func(e *entityPlan) bool { return len(e.Constraints) == 0 })
		if len(enforced) == 0 {
			enforced = group[:1]
		}
		first := *enforced[0]
		first.alone, first.namesakes = p.offer(enforced, 0), enforced[1:]
		plan.byName[name], plan.hasNamesakes = &first, true
	}
}

// readNamesakes reads the snapshot that has just been added again, for each of some entities.
func (d *Decoder) readNamesakes(entities []*entityPlan) {
	for _, e := range entities {
		if d.err != nil {
			return
		}
		state, _ := d.record(e.layout, d.deferred[stateSlot], 2)
		if d.err != nil {
			return
		}
		d.history = nil // an earlier snapshot points into it
		d.addFromEnvelope(e, state)
	}
}
