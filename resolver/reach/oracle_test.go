package reach

import (
	"fmt"
	"slices"
	"testing"

	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/resolver/reach/internal/items"
)

// An oracle is a search that keeps everything, on the ordinary evaluator. Each
// shortcut is run by itself against it, however small the game.
type oracle struct {
	*Model
	t      *testing.T
	seen   map[string]int // kinds of answer, over all games
	moves  []*move
	states []state
	ids    map[string]int
	depth  []int
	out    [][]int
	cut    []bool
	fired  map[*program.Transition]bool
	judge  *referee
}

// CheckShortcuts holds every reduction and proof to the oracle, and counts their answers.
func CheckShortcuts(t *testing.T, m *Model, seen map[string]int) {
	t.Helper()
	o := &oracle{Model: m, t: t, seen: seen, moves: m.only(established), ids: map[string]int{}, fired: map[*program.Transition]bool{}}
	o.judge = m.newReferee(o.moves)
	if !o.explore() {
		return
	}
	for _, goal := range m.Registry.Goals {
		o.checkGoal(goal)
	}
	o.checkFiring()
	if m.Registry.Complete && len(m.Registry.Endings()) > 0 {
		o.checkSoftLocks()
	}
}

func (o *oracle) number(s state, depth int) int {
	key := fmt.Sprint(s)
	if _, known := o.ids[key]; !known {
		o.ids[key], o.states, o.depth = len(o.states), append(o.states, s), append(o.depth, depth)
	}
	return o.ids[key]
}

func (o *oracle) explore() (finished bool) {
	const mostStates = 1500
	o.number(o.initial, 0)
	for id := 0; id < len(o.states); id++ {
		if id > mostStates {
			return false
		}
		var out []int
		cut := false
		for _, mv := range o.moves {
			may := o.judge.mayFire(mv.Transition, o.states[id]).Truth
			cut = cut || may == eval.Unknown
			if may != eval.True {
				continue
			}
			if next, _ := o.judge.apply(mv, o.states[id]); next == nil {
				cut = true
			} else {
				out, o.fired[mv.Transition] = append(out, o.number(next, o.depth[id]+1)), true
			}
		}
		o.out, o.cut = append(o.out, out), append(o.cut, cut)
	}
	return true
}

// mayFail reports whether some condition might have no result, which a shortcut may take for a cut.
func (o *oracle) mayFail() bool {
	conditions := o.conditions(o.Registry.Goals)
	for _, mv := range o.moves {
		conditions = append(conditions, mv.guard)
	}
	return slices.ContainsFunc(slices.Concat(conditions...), o.declared.mayFail)
}

func (o *oracle) meets(goals []*program.Goal, id int) bool {
	o.judge.enter(o.states[id])
	return slices.ContainsFunc(goals, func(g *program.Goal) bool { return g.Holds.Test(o.judge.frame) == eval.True })
}

// leading says of each state whether one that meets a goal lies ahead.
func (o *oracle) leading(goals ...*program.Goal) []bool {
	leads := make([]bool, len(o.states))
	for id := range leads {
		leads[id] = o.meets(goals, id)
	}
	for changed := true; changed; {
		changed = false
		for id, out := range slices.Backward(o.out) {
			if !leads[id] && slices.ContainsFunc(out, func(next int) bool { return leads[next] }) {
				leads[id], changed = true, true
			}
		}
	}
	return leads
}

// end plays a path, and returns the state that it ends in.
func (o *oracle) end(path []*move) int {
	s := o.initial
	for i, mv := range path {
		next, ruling := o.judge.play(mv, s)
		if next == nil {
			o.t.Errorf("step %d, %s, does not replay: %s", i+1, mv.Name, ruling.Why())
			return 0
		}
		s = next
	}
	return o.ids[fmt.Sprint(s)]
}

func (o *oracle) newInquiry() (*inquiry, *survey) {
	in := &inquiry{Model: o.Model, ctx: o.t.Context(), start: o.initial, limit: 20_000, report: new(Report)}
	s := &survey{graph: o.newMachine(o.moves).newGraph(in.ctx, nil), moves: o.moves, bounds: o.bound(o.moves, o.initial), whole: true}
	s.add(o.initial)
	return in, s
}

func (o *oracle) checkGoal(goal *program.Goal) {
	leads, holds := o.leading(goal), o.condition(goal.Holds)
	in, s := o.newInquiry()
	a, uncut := o.aimAt(holds, goal), !slices.Contains(o.cut, true)
	arrives := func(by string, path []*move) {
		o.seen[by]++
		if !o.meets([]*program.Goal{goal}, o.end(s.untilMet(o.initial, path, holds))) {
			o.t.Errorf("%s: the path does not end at %s", by, goal.Name)
		}
	}
	for id := 0; id < len(o.states); id += 1 + len(o.states)/12 {
		w := o.newItemWorld(o.moves, o.states[id], a)
		verdict := w.newSolver(in.ctx, in.limit, workToEstimate).Decide(0, w.initial)
		if verdict != items.Unknown && leads[id] != (verdict == items.Found) || leads[id] && verdict == items.Unknown && uncut && !o.mayFail() {
			o.t.Errorf("%s from %v: got verdict %d, want %v", goal.Name, o.states[id], verdict, leads[id])
		}
		if most := w.approximated(view{stance: hopeful}); most != nil && leads[id] && most.newSolver(in.ctx, in.limit, workToEstimate).Decide(0, most.initial) == items.None {
			o.t.Errorf("the hopeful world has no way to %s from %v", goal.Name, o.states[id])
		}
		if len(w.initial) > 0 {
			o.seen[fmt.Sprint("decided ", verdict)]++
		}
		if leads[id] && o.bound(o.moves, o.states[id]).refutes(holds) {
			o.t.Errorf("the bounds refute %s from %v", goal.Name, o.states[id])
		}
	}
	w := o.newItemWorld(o.moves, o.initial, a)
	if verdict, route := w.newSolver(in.ctx, in.limit, workToEstimate).Solve(w.initial); verdict == items.Found {
		arrives("route", w.movesOf(route))
	}
	if verdict, path := w.solveApproximately(in.ctx, in.limit, workToEstimate); verdict == items.Found {
		arrives("cautious route", path)
	} else if verdict == items.None {
		o.seen["no hopeful route"]++
		if leads[0] {
			o.t.Errorf("the hopeful world has no way to %s", goal.Name)
		}
	}
	mc := s.forgetting(a.anyOf)
	if path, found := mc.greedy(in.ctx, o.initial, a.anyOf, in.limit, workToEstimate); found {
		arrives("greedy", path)
	}
	g := mc.newGraph(in.ctx, nil)
	g.add(o.initial)
	watch := g.watch(a.anyOf)
	g.search(in.limit, never)
	watch.catchUp()
	got, want := -1, -1
	if watch.first[0] >= 0 {
		got = len(g.path(watch.first[0]))
		arrives("reduced", g.path(watch.first[0]))
	}
	for id := range slices.Backward(o.states) {
		if o.meets([]*program.Goal{goal}, id) {
			want = o.depth[id]
		}
	}
	fired := g.firedTransitions()
	if got != want || slices.ContainsFunc(o.moves, func(mv *move) bool { return fired[mv.Transition] != o.fired[mv.Transition] }) || (len(g.cuts) == 0) != uncut {
		o.t.Errorf("with dead variables cleared %s takes %d steps and not %d, or the firings or the cuts differ", goal.Name, got, want)
	}
	if g.count < len(o.states) {
		o.seen["merged"]++
	}
}

func (o *oracle) checkFiring() {
	in, s := o.newInquiry()
	f := in.firingOfItems(s)
	for _, mv := range o.moves {
		if t := mv.Transition; o.fired[t] && !s.bounds.live[t] || f != nil && (o.fired[t] && !f.possible[t] || !o.fired[t] && f.fired[t]) {
			o.t.Errorf("whether %s fires is wrong: want %v", t.Name, o.fired[t])
		} else if f != nil && !f.possible[t] {
			o.seen["dead"]++
		}
	}
}

func (o *oracle) checkSoftLocks() {
	wins, accepted := o.leading(o.Registry.Endings()...), func(id int) bool { return o.meets(o.Registry.DeadEnds, id) }
	locked := !wins[0] && !accepted(0)
	for id, out := range o.out {
		locked = locked || wins[id] && slices.ContainsFunc(out, func(next int) bool { return !wins[next] && !accepted(next) })
	}
	if w := o.newItemWorld(o.moves, o.initial, aim{anyOf: o.anyEnding().anyOf, accepted: o.conditions(o.Registry.DeadEnds)}); wins[0] {
		verdict, route := w.newSolver(o.t.Context(), 20_000, workToSolve).SoftLock(w.initial)
		o.seen[fmt.Sprint("prover ", verdict)]++
		if verdict == items.None && locked || verdict == items.Found && wins[o.end(w.movesOf(route))] {
			o.t.Errorf("the prover's verdict is %d, and whether there is a soft lock is %v", verdict, locked)
		}
	}
	if wins[0] {
		in, s := o.newInquiry()
		h := in.newLockSearch(s)
		s.locks, h.work = &SoftLocks{Verdict: LocksUnknown}, workToSolve
		if err := h.proveApproximately(nil); err != nil || s.locks.Verdict == NoLocks && locked {
			o.t.Errorf("the approximation gives %s and the error %v, and whether there is a soft lock is %v", s.locks.Verdict, err, locked)
		}
		o.seen["approximately "+string(s.locks.Verdict)]++
	}
	for _, listed := range []int{1, 12, 20_000} {
		in, s := o.newInquiry()
		in.limit = 40 // of the random walks
		s.search(listed, never)
		if err := in.seekSoftLock(s); err != nil {
			o.t.Fatal(err)
		}
		o.seen["locks "+string(s.locks.Verdict)]++
		// Where there is a cut, a state that has no way to win may still not be lost.
		if s.locks.Verdict == NoLocks && locked || s.locks.Verdict == LockFound && !locked && !slices.Contains(o.cut, true) {
			o.t.Errorf("soft locks after %d states: got %s, want %v", listed, s.locks.Verdict, locked)
		}
		var path []*move
		for _, step := range s.locks.LosingPath {
			at := slices.IndexFunc(o.moves, func(mv *move) bool { return mv.Name == step.Transition && mv.outcome.Name == step.Outcome })
			path = append(path, o.moves[at])
		}
		if s.locks.Verdict == LockFound && (wins[o.end(path)] || accepted(o.end(path))) {
			o.t.Errorf("the losing path does not lose: %v", s.locks.LosingPath)
		}
		if len(path) > 0 && !wins[o.end(path[:len(path)-1])] && len(o.states) < in.limit && !slices.Contains(o.cut, true) && !o.mayFail() {
			o.t.Errorf("after %d states, the game is lost before the losing move: %v", listed, s.locks.LosingPath)
		}
	}
}
