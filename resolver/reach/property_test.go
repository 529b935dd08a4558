package reach_test

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/resolver/reach"
)

var games = flag.Uint64("games", 600, "how many random registries to try")

func eachGame(t *testing.T, try func(*testing.T, *game)) {
	t.Helper()
	for seed := range *games {
		g := newGame(seed)
		try(t, g)
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, g.source())
		}
	}
}

func orNone(n *int) int {
	if n == nil {
		return -1
	}
	return *n
}

func expectEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// checkVerdict allows Unknown only where there is a cause for it.
func checkVerdict(t *testing.T, a *reach.Answer, goal int, now, proposed *space, budgeted bool) {
	t.Helper()
	steps, withProposed := now.nearest(now.meets(goal)), proposed.nearest(now.meets(goal))
	want, wantSteps, doubt := reach.Reachable, steps, false
	if steps < 0 {
		want, wantSteps, doubt = reach.Conditional, withProposed, now.nearest(now.doubtful(goal)) >= 0
	}
	if wantSteps < 0 {
		want, doubt = reach.Unreachable, doubt || proposed.nearest(proposed.doubtful(goal)) >= 0
		if !now.complete {
			want = reach.Unknown
		}
	}
	if a.Verdict == reach.Unknown && (doubt || budgeted) {
		return
	}
	expectEqual(t, a.Name, a.Verdict, want)
	if a.Shortest == nil || *a.Shortest || !budgeted {
		expectEqual(t, a.Name+" steps", orNone(a.Steps), wantSteps)
	}
	if a.Verdict == reach.Unreachable && len(a.Blockers) == 0 && len(now.cut) == 0 && !budgeted {
		t.Errorf("%s has no blocker", a.Name)
	}
}

func TestAnExplorationAgreesWithANaiveSearch(t *testing.T) {
	seen := map[string]int{}
	eachGame(t, func(t *testing.T, g *game) {
		now, proposed := g.explore(g.initial, false), g.explore(g.initial, true)
		report, edges, dead := ask(t, g.source(), reach.Question{Explore: true}), 0, []string(nil)
		for i, r := range g.rules {
			before := edges
			for _, out := range now.out {
				edges += len(slices.DeleteFunc(slices.Clone(out), func(e edge) bool { return e.rule != i }))
			}
			if edges == before && !r.proposed {
				dead = append(dead, fmt.Sprint("T", i))
			}
		}
		expectEqual(t, "states", report.States, len(now.states))
		expectEqual(t, "edges", report.Edges, edges)
		expectEqual(t, "cut", len(report.Cuts) > 0, len(now.cut) > 0)
		expectEqual(t, "dead", fmt.Sprint(report.DeadTransitions), fmt.Sprint(dead))
		for i, a := range report.Goals {
			checkVerdict(t, a, i, now, proposed, false)
			seen[string(a.Verdict)]++
			if sure := now.leadingTo(g.meets(i), true)[g.initial]; a.NeedsLuck != nil {
				expectEqual(t, a.Name+" needs luck", *a.NeedsLuck, !sure)
				seen[fmt.Sprint("luck ", !sure)]++
			} else if a.Verdict == reach.Reachable && sure {
				t.Errorf("%s is sure, and that was not found", a.Name)
			}
			checkLoss(t, a.Name, a.Loss, now, g.meets(i))
		}
		if report.SoftLocks != nil {
			checkLoss(t, "soft locks", report.SoftLocks.Loss, now, func(s position) bool {
				return g.endings[0] && g.meets(0)(s) || g.endings[1] && g.meets(1)(s) || g.endings[2] && g.meets(2)(s)
			})
		}
	})
	if len(seen) != 6 {
		t.Errorf("the games did not cover every kind of answer: %v", seen)
	}
}

func checkLoss(t *testing.T, name string, loss reach.Loss, sp *space, meets func(position) bool) {
	t.Helper()
	if !sp.complete {
		expectEqual(t, name+" lost states", orNone(loss.LostStates), -1)
		return
	}
	hopeful := sp.leadingTo(func(s position) bool {
		return meets(s) || sp.doubtful(0)(s) || sp.doubtful(1)(s) || sp.doubtful(2)(s)
	}, false)
	lost := func(s position) bool { return !hopeful[s] }
	expectEqual(t, name+" lost states", orNone(loss.LostStates), len(slices.DeleteFunc(slices.Clone(sp.states), func(s position) bool { return hopeful[s] })))
	expectEqual(t, name+" shortest to lost", orNone(loss.ShortestToLost), sp.nearest(lost))
}

// With almost no states to spend, what is proved is proved by the bounds.
func TestASpentBudgetIsNeverWrong(t *testing.T) {
	provedByBounds := 0
	eachGame(t, func(t *testing.T, g *game) {
		now, proposed := g.explore(g.initial, false), g.explore(g.initial, true)
		for _, budget := range []int{1, 1 + g.random.IntN(len(now.states)), max(len(now.states), len(proposed.states))} {
			report := ask(t, g.source(), reach.Question{Budget: reach.Budget{MaxStates: budget}})
			if report.States > budget {
				t.Errorf("searched %d states on a budget of %d", report.States, budget)
			}
			for i, a := range report.Goals {
				checkVerdict(t, a, i, now, proposed, budget < max(len(now.states), len(proposed.states)))
				if a.Verdict == reach.Unreachable && !report.Exhausted {
					provedByBounds++
				}
			}
		}
	})
	if provedByBounds == 0 {
		t.Error("no bound proved anything")
	}
}

func TestTheAnswerIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first string
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		text, err := json.Marshal(ask(t, `entity E { x: integer(0 .. 60) = 0  y: integer(0 .. 60) = 0  z: integer(0 .. 40) = 0 }
			registry R { entity: E  coverage: complete
				transition X { requires: x < 60  effect: x += 1 }
				transition Y { requires: y < 60  outcome On { effect: y += 1 }  outcome Back { effect: x = div(x, 2) } }
				transition Z { requires: z < 40  effect: z += 1 }
				transition Undo { requires: z > 0 and x > z  effect: z -= 1, y = 0 }
				goal Corner: x == 50 and y == 50 and z == 3
				ending Edge: x == 60 and y == 1 and z == 39 }`, reach.Question{Explore: true}))
		if first == "" {
			first = string(text)
		}
		if err != nil || string(text) != first {
			t.Errorf("on %d cores: %v\n%s\nwant\n%s", cores, err, text, first)
		}
	}
}
