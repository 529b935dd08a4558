package reach

import (
	"encoding/binary"
	"math"
	"slices"

	"continuum/lang/eval"
	"continuum/resolver/reach/internal/items"
)

// An aim is what a search is for: any one of some conditions.
type aim struct {
	anyOf []condition
	// endings has the endings that are not among them, at which play stops short.
	endings []condition
	// accepted has the conditions under which losing the aim is deliberate.
	accepted []condition
}

// either returns the aim as one condition.
func (a aim) either() condition {
	if len(a.anyOf) == 1 {
		return a.anyOf[0]
	}
	some := eval.ConstTerm(0)
	for _, c := range a.anyOf {
		all := eval.ConstTerm(1)
		for _, t := range c {
			all = eval.NewTerm(eval.And, all, t)
		}
		some = eval.NewTerm(eval.Or, some, all)
	}
	return condition{some}
}

// An itemWorld presents a registry to package items. A place has the variables
// that are tracked exactly, and what the moves among them have added to each stock.
type itemWorld struct {
	*casting
	aim      aim
	goal     *formula
	location location
	item     []int // by variable: its index in an inventory, or -1
	initial  items.Inventory
	kept     []int // the variables that a place has a value for
	gains    []*items.Gain
	debts    []int64 // by variable: the most that pickups can spend of it
	free     *items.Need

	keys  []string
	ids   map[string]int
	cells *eval.Cells
	key   []byte
}

func (m *Model) newItemWorld(moves []*move, start state, a aim) *itemWorld {
	return m.newViewedWorld(moves, start, a, view{})
}

func (m *Model) newViewedWorld(moves []*move, start state, a aim, v view) *itemWorld {
	goal := &formula{any: true}
	for _, c := range a.anyOf {
		goal.parts = append(goal.parts, m.formulaOf(c))
	}
	w := &itemWorld{
		casting: m.cast(moves, start, []*formula{goal}, slices.Concat(a.endings, a.accepted), v), aim: a, goal: goal,
		location: m.locate(moves), free: new(items.Need), ids: map[string]int{}, cells: m.newCells(),
	}
	for place, role := range w.roles {
		w.item = append(w.item, -1)
		if role != level {
			w.kept = append(w.kept, place)
		}
		if role != exact {
			w.item[place], w.initial = len(w.initial), append(w.initial, 0)
		}
		if role == level {
			w.initial[w.item[place]] = start[place]
		}
	}
	for _, mv := range moves {
		w.gains = append(w.gains, w.gainOf(mv.profile()))
	}
	w.debts = w.mostSpent()
	if w.location.place >= 0 && w.roles[w.location.place] != exact {
		w.location = location{place: -1, anywhere: w.location.all()}
	}
	w.number(start)
	return w
}

func (w *itemWorld) gainOf(p *profile) *items.Gain {
	gain := &items.Gain{Pickup: p.marker >= 0 && w.roles[p.marker] != exact}
	if gain.Pickup {
		gain.Marker, gain.Limit = w.item[p.marker], p.limit
	}
	for _, written := range p.writes {
		amount := items.Amount{Item: w.item[written.place], Amount: written.amount}
		switch {
		case gain.Pickup && (written.place == p.marker || written.spends()):
		case w.roles[written.place] == level:
			gain.Raises = append(gain.Raises, amount)
		case gain.Pickup:
			gain.Adds = append(gain.Adds, amount)
		}
	}
	if !gain.Pickup && gain.Raises == nil {
		return nil
	}
	return gain
}

// number returns the place that some values of the variables stand for.
func (w *itemWorld) number(vars []int64) int {
	w.key = w.key[:0]
	for _, place := range w.kept {
		w.key = binary.AppendVarint(w.key, vars[place])
	}
	id, known := w.ids[string(w.key)]
	if !known {
		id, w.keys = len(w.keys), append(w.keys, string(w.key))
		w.ids[w.keys[id]] = id
	}
	return id
}

func (w *itemWorld) enter(id int) {
	key := []byte(w.keys[id])
	for _, place := range w.kept {
		value, size := binary.Varint(key)
		w.cells.Vars[place], key = value, key[size:]
	}
}

// Place describes one place.
func (w *itemWorld) Place(id int) *items.Place {
	w.enter(id)
	w.cells.Failed = false
	place := &items.Place{Goal: w.needOf(w.goal, -1, reading{})}
	if w.cells.Failed {
		return &items.Place{Doubtful: true}
	}
	if place.Goal.Free() {
		return place
	}
	place.Accepted = slices.ContainsFunc(w.aim.accepted, w.holds)
	w.cells.Failed = false
	if slices.ContainsFunc(w.aim.endings, w.holds) || w.cells.Failed {
		place.Doubtful = w.cells.Failed
		return place
	}
	candidates := w.location.movesAt(w.cells.Vars)
	if !w.addEdges(place, id, candidates, true) {
		w.addEdges(place, id, candidates, false)
	}
	return place
}

func (w *itemWorld) holds(c condition) bool {
	return !slices.ContainsFunc(c, func(t *eval.Term) bool { return w.cells.Eval(t) == 0 || w.cells.Failed })
}

// addEdges takes the forced moves, or the others, and reports whether any may be enabled.
func (w *itemWorld) addEdges(place *items.Place, id int, candidates []int, forced bool) (enabled bool) {
	for _, index := range candidates {
		mv, gain, skipped := w.moves[index], w.gains[index], -1
		if mv.Forced != forced {
			continue
		}
		pickup := gain != nil && gain.Pickup
		if pickup {
			skipped = mv.profile().markerAt
		}
		w.cells.Failed = false
		edge := items.Edge{Move: index, To: id, Might: w.needOf(mv.profile().guard, skipped, reading{}), Gain: gain}
		edge.Need = edge.Might
		if w.stance == cautious {
			edge.Need = w.needOf(mv.profile().guard, skipped, reading{cautious: true, writes: mv.profile().writes, pickup: pickup})
		}
		if edge.Might == nil && !w.cells.Failed {
			continue
		}
		enabled = true
		if w.cells.Failed || !pickup && !w.follow(&edge, mv) {
			place.Doubtful = true
			continue
		}
		place.Edges = append(place.Edges, edge)
	}
	return enabled
}

// follow finds where an edge leads, and reports whether the effect stays in bounds.
func (w *itemWorld) follow(edge *items.Edge, mv *move) bool {
	vars, before := w.cells.Vars, make([]int64, len(mv.writes))
	for i, place := range mv.writes {
		before[i] = vars[place]
	}
	defer func() {
		for i, place := range mv.writes {
			vars[place] = before[i]
		}
	}()
	for _, step := range mv.effect {
		if w.roles[step.place] == exact {
			vars[step.place] = w.cells.Eval(step.value)
			if w.cells.Failed || vars[step.place] < 0 && !w.isInteger(step.place) {
				return false
			}
		}
	}
	for _, written := range mv.profile().writes {
		if w.roles[written.place] == stock && !w.isFree(mv, written) {
			vars[written.place] += written.amount
		}
	}
	for i, place := range mv.writes {
		if w.roles[place] == exact && !w.declared[place].has(vars[place]) {
			return false
		}
		edge.OneWay = edge.OneWay || w.roles[place] == exact && w.rising[place] && vars[place] != before[i]
	}
	edge.To = w.number(vars)
	return true
}

// needOf returns what a formula, less one of its parts, asks of the inventory at the current place.
func (w *itemWorld) needOf(f *formula, skipped int, r reading) *items.Need {
	if f.term != nil {
		return w.needOfLeaf(f, r)
	}
	var parts []*items.Need
	for i, part := range f.parts {
		if i == skipped {
			continue
		}
		need := w.needOf(part, -1, r)
		if f.any && need.Free() || !f.any && need == nil {
			return need
		}
		if need != nil && !need.Free() {
			parts = append(parts, need)
		}
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case parts != nil:
		return &items.Need{Parts: parts, Any: f.any}
	case f.any:
		return nil
	}
	return w.free
}

func (w *itemWorld) needOfLeaf(f *formula, r reading) *items.Need {
	if !slices.ContainsFunc(f.sum, func(a addend) bool { return w.roles[a.place] != exact }) {
		if (w.cells.Eval(f.term) != 0) == f.wanted {
			return w.free
		}
		return nil
	}
	// Only a world that approximates has an item of which more can shut a door.
	if slices.ContainsFunc(f.sum, func(a addend) bool { return w.roles[a.place] != exact && a.weight < 0 }) {
		if r.cautious && slices.ContainsFunc(f.sum, func(a addend) bool { return w.doubts(a.place) }) {
			return nil
		}
		return w.free
	}
	need := &items.Need{Least: f.least}
	for _, a := range f.sum {
		need.Least += a.weight * r.spent(a.place, w.debts)
		most := int64(math.MaxInt64)
		if w.roles[a.place] != level {
			need.Least -= a.weight * w.cells.Vars[a.place]
			most = w.clamps[a.place] - w.cells.Vars[a.place]
		}
		if w.roles[a.place] != exact {
			need.Sum = append(need.Sum, items.Addend{Item: w.item[a.place], Weight: a.weight, Most: most})
		}
	}
	return need
}

// Hopeless asks the relaxation.
func (w *itemWorld) Hopeless(id int, held items.Inventory) bool {
	if w.stance != precise {
		return false // the inventory does not say what was spent
	}
	w.enter(id)
	s := slices.Clone(w.cells.Vars)
	for place, role := range w.roles {
		switch role {
		case level:
			s[place] = held[w.item[place]]
		case stock:
			s[place] = min(s[place]+held[w.item[place]], w.clamps[place])
		case exact:
		}
	}
	return w.enclose(w.moves, s).refutesAll(w.aim.anyOf)
}

func (w *itemWorld) movesOf(indexes []int) []*move {
	moves := make([]*move, len(indexes))
	for i, index := range indexes {
		moves[i] = w.moves[index]
	}
	return moves
}
