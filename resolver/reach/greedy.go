package reach

import (
	"container/heap"
	"context"
	"math"
	"slices"

	"continuum/lang/eval"
)

// A planner estimates how far a goal is, by the size of a plan in which nothing
// that holds ever stops holding. It guides a search, and proves nothing.
type planner struct {
	*machine
	nodes  []planNode // the first are the moves, in the order of active
	goal   int
	leaves []int
	cells  *eval.Cells
	queue  priorities
}

// A planNode is a move, a condition, or a part of one.
type planNode struct {
	leaf     *formula
	any      bool  // one part is enough; a leaf's parts are the moves that bring it nearer
	parts    []int // the nodes that it needs
	neededBy []int

	cost, waiting, cheapest int
	planned                 bool
}

func (mc *machine) newPlanner(goal []condition) *planner {
	p := &planner{machine: mc, nodes: make([]planNode, len(mc.active)), cells: mc.newCells()}
	writers, known := make([][]int, len(mc.declared)), map[leafKey]int{}
	for index, mv := range mc.active {
		for _, place := range mv.writes {
			writers[place] = append(writers[place], index)
		}
	}
	for index, mv := range mc.active {
		p.link(index, p.add(mv.profile().guard, known))
	}
	either := &formula{any: true}
	for _, c := range goal {
		either.parts = append(either.parts, mc.formulaOf(c))
	}
	p.goal = p.add(either, known)
	for _, id := range p.leaves {
		leaf := p.nodes[id].leaf
		for _, place := range leaf.term.Reads {
			for _, index := range writers[place] {
				if p.helps(mc.active[index].move, place, leaf) {
					p.link(id, index)
				}
			}
		}
	}
	return p
}

// A leafKey is the same for leaves that compare one variable with one constant in one way.
type leafKey struct {
	addend
	value  int64
	wanted bool
	other  *eval.Term
}

func keyOf(f *formula) leafKey {
	if len(f.sum) == 1 {
		return leafKey{addend: f.sum[0], value: f.least}
	}
	if place, value, ok := equality(f.term); ok {
		return leafKey{addend: addend{place: place}, value: value, wanted: f.wanted}
	}
	return leafKey{other: f.term, wanted: f.wanted}
}

func (p *planner) add(f *formula, known map[leafKey]int) int {
	id := len(p.nodes)
	if f.term != nil {
		if same, seen := known[keyOf(f)]; seen {
			return same
		}
		known[keyOf(f)], p.leaves = id, append(p.leaves, id)
		p.nodes = append(p.nodes, planNode{leaf: f, any: true})
		return id
	}
	p.nodes = append(p.nodes, planNode{any: f.any})
	for _, part := range f.parts {
		p.link(id, p.add(part, known))
	}
	return id
}

func (p *planner) link(whole, part int) {
	p.nodes[whole].parts, p.nodes[part].neededBy = append(p.nodes[whole].parts, part), append(p.nodes[part].neededBy, whole)
}

// helps reports whether what a move does to a variable might bring a leaf nearer.
func (p *planner) helps(mv *move, place int, leaf *formula) bool {
	var value *eval.Term
	for _, step := range mv.effect {
		if step.place == place {
			value = step.value
		}
	}
	if _, compared, ok := equality(leaf.term); ok && value.Op == eval.Const {
		return (value.N == compared) == leaf.wanted
	}
	if len(leaf.sum) == 1 && value.Op == eval.Const {
		return leaf.sum[0].weight*value.N >= leaf.least
	}
	change := p.declared.change(value, place)
	return leaf.sum == nil || slices.ContainsFunc(leaf.sum, func(a addend) bool {
		return a.place == place && (a.weight > 0 && change.hi > 0 || a.weight < 0 && change.lo < 0)
	})
}

// estimate returns false if it sees no plan. Otherwise the moves of the plan are marked.
func (p *planner) estimate(packed []uint64) (int, bool) {
	for place := range p.declared {
		p.cells.Vars[place] = p.layout.cells[place].get(packed)
	}
	p.queue = p.queue[:0]
	for id := range p.nodes {
		n := &p.nodes[id]
		n.cost, n.waiting, n.cheapest, n.planned = 0, len(n.parts), -1, false
		if n.any {
			n.waiting = 1
		}
		if n.leaf != nil && (p.cells.Eval(n.leaf.term) != 0) == n.leaf.wanted {
			n.waiting = 0
		}
		if n.waiting == 0 {
			p.queue = append(p.queue, priority{id: id})
		}
	}
	for len(p.queue) > 0 && p.nodes[p.goal].waiting > 0 {
		next := p.queue.pop()
		for _, id := range p.nodes[next.id].neededBy {
			n := &p.nodes[id]
			if n.waiting == 0 {
				continue
			}
			n.cost, n.waiting, n.cheapest = min(n.cost+next.cost, math.MaxInt32), n.waiting-1, next.id
			if n.waiting > 0 {
				continue
			}
			if id < len(p.active) {
				n.cost++
			}
			p.queue.push(priority{cost: n.cost, id: id})
		}
	}
	if p.nodes[p.goal].waiting > 0 {
		return 0, false
	}
	return p.plan(p.goal), true
}

// plan marks what a node needs, and returns what that adds to the estimate.
func (p *planner) plan(id int) (size int) {
	// Each unit that is lacking outweighs some walking, or the search would stay beside the nearest pickup.
	const weightOfLack = 4
	n := &p.nodes[id]
	if n.planned {
		return 0
	}
	n.planned = true
	if !n.any {
		for _, part := range n.parts {
			size += p.plan(part)
		}
		return size
	}
	if n.cheapest < 0 {
		return 0
	}
	if n.leaf != nil {
		size = 1 + weightOfLack*p.lack(n.leaf)
	}
	return size + p.plan(n.cheapest)
}

// lack returns how far a leaf that does not hold is from doing so, where that is a number.
func (p *planner) lack(leaf *formula) int {
	lack := float64(leaf.least)
	for _, a := range leaf.sum {
		lack -= float64(a.weight) * float64(p.cells.Vars[a.place])
	}
	if leaf.sum == nil {
		lack = 0
		if place, value, ok := equality(leaf.term); ok && p.isInteger(place) {
			lack = math.Abs(float64(value) - float64(p.cells.Vars[place]))
		}
	}
	return int(min(max(lack, 0), 1<<24))
}

type priority struct{ cost, id int }

// priorities is a heap with the least cost first, and the least id among equals.
type priorities []priority

func (q priorities) Len() int      { return len(q) }
func (q priorities) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q priorities) Less(i, j int) bool {
	return q[i].cost < q[j].cost || q[i].cost == q[j].cost && q[i].id < q[j].id
}

// Push and Pop are for heap.Interface. They would allocate, so push and pop use heap.Fix.
func (q *priorities) Push(x any) { *q = append(*q, x.(priority)) }
func (q *priorities) Pop() any   { return q.pop() }

func (q *priorities) push(p priority) {
	*q = append(*q, p)
	heap.Fix(q, len(*q)-1)
}

func (q *priorities) pop() priority {
	first, last := (*q)[0], len(*q)-1
	(*q)[0], *q = (*q)[last], (*q)[:last]
	if last > 0 {
		heap.Fix(q, 0)
	}
	return first
}

// greedy is a best-first search for any way to one of some conditions. It takes
// turns between all states and those that the estimate's own plan leads to.
func (mc *machine) greedy(ctx context.Context, start state, goal []condition, mostStates, work int) ([]*move, bool) {
	const turnsAfterProgress = 1000
	type origin struct{ parent, move int32 }
	p, g := mc.newPlanner(goal), mc.newGraph(ctx, nil)
	g.add(start)
	goals, origins, expanded := mc.sieves(goal), []origin{{}}, []bool{false}
	all, planned := priorities{{}}, priorities{}
	for best, credit := math.MaxInt, 0; len(all) > 0 && work > 0 && ctx.Err() == nil; credit-- {
		queue := &all
		if len(planned) > 0 && (credit > 0 || credit%2 == 0) {
			queue = &planned
		}
		id := queue.pop().id
		if expanded[id] {
			continue
		}
		if g.anyHolds(goals, id) {
			var path []*move
			for ; id > 0; id = int(origins[id].parent) {
				path = append(path, mc.active[origins[id].move].move)
			}
			slices.Reverse(path)
			return path, true
		}
		expanded[id], work = true, work-len(p.nodes)
		distance, hopeful := p.estimate(g.at(id))
		if !hopeful {
			continue
		}
		if distance < best {
			best, credit = distance, turnsAfterProgress
		}
		g.reset()
		g.step(g.at(id))
		for edge, index := range g.taken {
			if !g.insert(g.target(edge), mostStates) {
				return nil, false
			}
			if g.count == len(origins) {
				continue
			}
			next := priority{distance, len(origins)}
			origins, expanded = append(origins, origin{int32(id), index}), append(expanded, false)
			all.push(next)
			if p.nodes[index].planned {
				planned.push(next)
			}
		}
	}
	return nil, false
}
