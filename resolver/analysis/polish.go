package analysis

import (
	"iter"
	"slices"

	"continuum/lang/program"
	"continuum/lang/value"
)

// polish shortens an example, and fills it in so that, if it can be managed, the new policy's
// other constraints pass it, and a check shows this difference alone.
func (cs *counterexampleSearch) polish(x *example) *example {
	const triesEach, mostWork = 100, constraintBudget / 4
	if x == nil || cs.shown <= 0 {
		return x
	}
	cs.shown--
	defer func(left int) { cs.budget = left }(cs.budget) // no ruling may depend on this
	entity, stop := cs.next.entities[cs.encoder.entity], cs.budget-mostWork
	failing := func(x *example) (places []int) {
		r := cs.resolve(cs.next, x.text)
		for i := range r.Results {
			if grade(r, i) != passed && entity.Constraints[i] != cs.is {
				places = append(places, i)
			}
		}
		return places
	}
	left := failing(x)
	improve := func(d draft, slack int) bool {
		better := cs.confirm(d)
		if better == nil || x.plain && !better.plain {
			return false
		}
		fewer := failing(better)
		if len(fewer) >= len(left)+slack {
			return false
		}
		x, left = better, fewer
		return true
	}
	for shortened := true; shortened && cs.budget >= stop; {
		shortened = false
		for d := range shorter(x.draft) {
			shortened = improve(d, 1)
			if shortened || cs.budget < stop {
				break
			}
		}
	}
	improve(cs.filled(x.draft, entity), 1)
	for _, i := range slices.Clone(left) {
		if !slices.Contains(left, i) || cs.budget < stop {
			continue
		}
		other := cs.newCounterexampleSearch(newEncoder(cs.next, entity.Name, mostWork), nil, nil)
		other.constraint(cs.next, entity.Constraints[i], "")
		d := newDrawer(&other.hints)
		for try := 0; try < triesEach && cs.budget >= stop; try++ {
			if improve(draft{other.draw(d, x.state), x.more, x.history}, 0) {
				break
			}
		}
	}
	return x
}

func without[T any](items []T, i int) []T { return slices.Delete(slices.Clone(items), i, i+1) }

// shorter yields the draft with each entry of its history, and each inner part of its state, left out.
func shorter(d draft) iter.Seq[draft] {
	return func(yield func(draft) bool) {
		for i := range min(len(d.history), 3) {
			if !yield(draft{d.state, d.more, without(d.history, i)}) {
				return
			}
		}
		lessen(d.state.value(), func(v value.Value) bool {
			return len(v.Entries()) < len(d.state) || yield(draft{objectOf(v), d.more, d.history})
		})
	}
}

func lessen(v value.Value, yield func(value.Value) bool) bool {
	for i, item := range v.Items() {
		with := func(less value.Value) bool {
			return yield(value.OfList(slices.Replace(slices.Clone(v.Items()), i, i+1, less)))
		}
		if !yield(value.OfList(without(v.Items(), i))) || !lessen(item, with) {
			return false
		}
	}
	for _, entry := range v.Entries() {
		with := func(less value.Value) bool {
			o := objectOf(v)
			o.set([]string{entry.Key.Text()}, less)
			return yield(o.value())
		}
		if !with(value.Value{}) || !lessen(entry.Value, with) {
			return false
		}
	}
	return true
}

// filled gives a value to each field that the example does not turn on.
func (cs *counterexampleSearch) filled(d draft, entity *program.Entity) draft {
	state, own := object{}, map[string]bool{}
	for _, r := range cs.read {
		own[r.field.Name] = true
	}
	for _, field := range slices.Concat(cs.sides()[0].entities[entity.Name].Read, entity.Read) {
		if !own[field.Name] && !field.Type.Optional && !field.Default.Usable() {
			state.set(field.Path, plainValue(field.Type))
		}
	}
	state.merge(d.state)
	d.state = state
	if d.history == nil && slices.ContainsFunc(entity.Constraints, (*program.Constraint).ReadsHistory) {
		d.history = []earlier{}
	}
	return d
}

func (o object) merge(over object) {
	for key, v := range over {
		if v.Kind() == value.Map && o[key].Kind() == value.Map {
			inner := objectOf(o[key])
			inner.merge(objectOf(v))
			v = inner.value()
		}
		o[key] = v
	}
}
