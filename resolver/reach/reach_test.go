package reach_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/lang/program"
	"continuum/resolver/reach"
)

func compile(t testing.TB, source string) *program.Program {
	t.Helper()
	compiled, err := lang.Compile("game.pi", []byte("domain d { audit_interval: 1 day }\narbiter A { never_acceptable: [] }\n"+source), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func model(t testing.TB, source string) *reach.Model {
	t.Helper()
	compiled := compile(t, source)
	return reach.New(compiled, compiled.Registries[0])
}

func ask(t testing.TB, source string, q reach.Question) *reach.Report {
	t.Helper()
	report, err := model(t, source).Ask(t.Context(), q)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return report
}

func registry(fields, items string) string {
	return "entity E { " + fields + " }\nregistry R { entity: E  coverage: complete\n" + items + "\n}\n"
}

func TestVerdictsAndTheirReasons(t *testing.T) {
	const endless = "transition Tick { effect: ticks += 1 }\n"
	for _, c := range []struct {
		name, fields, items string
		verdict             reach.Verdict
		words               string
	}{
		{"a bound proves a missing producer", "ticks: integer = 0  paid: boolean = false",
			endless + "goal G: paid", reach.Unreachable, "missing_producer paid"},
		{"a limit bounds an unbounded field", "ticks: integer = 0  cash: integer = 700",
			endless + "transition Gig { limit: 3  effect: cash += 150 }\ntransition Spend { effect: cash -= 1 }\ngoal G: cash >= 1151",
			reach.Unreachable, "cash never rises above 1,150, and G needs 1,151"},
		{"days bound an unbounded field", "ticks: integer = 0  cash: integer = 0  day: integer = 1",
			endless + "transition Work { requires: day < 11  effect: day += 1, cash += 5 }\ngoal G: cash > 50", reach.Unreachable, "never rises above 50"},
		{"a guard bounds an unbounded field", "ticks: integer = 0  debt: integer = 0",
			endless + "transition Borrow { requires: debt - 10 >= -100  effect: debt -= 10 }\ngoal G: debt < -100", reach.Unreachable, "resource_floor debt"},
		{"a choice that nothing makes", `ticks: integer = 0  place: one_of("a", "b", "c") = "a"`,
			endless + `transition Go { effect: place = "c" }` + "\n" + `goal G: place == "b"`, reach.Unreachable, "missing_producer place"},
		{"a declared bound proves nothing", "cash: integer(0 .. 100) = 0",
			"transition Earn { effect: cash += 30 }\ngoal G: cash >= 200", reach.Unknown, "Earn would take cash to 120, outside integer(0..100)"},
		{"bounds are checked after the whole effect", "cash: integer(0 .. 5) = 0",
			"transition Swing { requires: cash == 0  effect: cash += 100, cash -= 95 }\ngoal G: cash == 5", reach.Reachable, ""},
		{"overflow is a cut", "n: integer = 9223372036854775806",
			"transition Up { effect: n += 1 }\ngoal G: n % 10 == 9", reach.Unknown, "the effect of Up on n has no result"},
		{"a goal with no result is not refuted", "n: integer(0 .. 1) = 0",
			"transition Up { effect: n = 1 }\ngoal G: div(5, n) == 4", reach.Unknown, "its condition has no result"},
		{"the budget runs out", "ticks: integer = 0", endless + "goal G: ticks == 5000", reach.Unknown, "the budget of 1,000 states ran out"},
		{"a forced transition comes first", "n: integer(0 .. 2) = 0",
			"transition Up { requires: n < 2  effect: n += 1 }\ntransition Back { forced: true  requires: n == 1  effect: n = 0 }\ngoal G: n == 2",
			reach.Unreachable, "n peaks at 1"},
		{"play stops at an ending", "n: integer(0 .. 2) = 0",
			"transition Up { requires: n < 2  effect: n += 1 }\ngoal G: n == 2\nending Over: n == 1", reach.Unreachable, "resource_ceiling"},
		{"a sum has a ceiling", "a: integer(0 .. 5) = 5  b: integer(0 .. 5) = 0",
			"transition Move { requires: a > 0  effect: a -= 1, b += 1 }\ngoal G: a + b >= 6", reach.Unreachable, "a + b peaks at 5"},
		{"a sum that is raised, but not far enough, has a producer", "cash: integer(0 .. 5) = 0  bank: integer(0 .. 5) = 0",
			"transition Earn { requires: cash < 5  effect: cash += 1 }\ngoal G: cash + bank >= 20", reach.Unreachable, "resource_ceiling cash, bank: cash + bank peaks at 5, and"},
		{"each alternative is blocked", "a: boolean = false  b: boolean = false",
			"transition Idle { effect: a = false }\ngoal G: a or b", reach.Unreachable, "missing_producer b"},
		{"two locks hold each other's key", "a: boolean = false  b: boolean = false",
			"transition A { requires: b  effect: a = true }\ntransition B { requires: a  effect: b = true }\ngoal G: a", reach.Unreachable, "B needs a, which never holds"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := ask(t, registry(c.fields, c.items), reach.Question{Goal: "G", Budget: reach.Budget{MaxStates: 1000}}).Goals[0]
			said := a.Reason
			for _, b := range a.Blockers {
				said += fmt.Sprintf("; %s %s: %s", b.Kind, b.Field, b.Message)
			}
			if a.Verdict != c.verdict || !strings.Contains(said, c.words) {
				t.Errorf("got %s: %s\nwant %s: %s", a.Verdict, said, c.verdict, c.words)
			}
		})
	}
}

// billion has 10^9 states.
func billion(more string) string {
	var fields, items string
	for i := range 9 {
		fields += fmt.Sprintf("d%d: integer(0 .. 9) = 0  ", i)
		items += fmt.Sprintf("transition Turn%d { effect: d%[1]d = (d%[1]d + 1) %% 10 }\n", i)
	}
	return registry(fields, items+more)
}

func TestANearGoalIsAnsweredWithoutExploring(t *testing.T) {
	report := ask(t, billion("goal G: d0 == 2 and d8 == 3"), reach.Question{})
	if orNone(report.Goals[0].Steps) != 5 || report.States > 3000 || report.Exhausted || report.Stopped != "" {
		t.Errorf("got %d steps after %d states", orNone(report.Goals[0].Steps), report.States)
	}
}

func TestMemoryAndCancellingEndASearch(t *testing.T) {
	source := billion("goal G: d0 + d1 + d2 + d3 + d4 + d5 + d6 + d7 + d8 == 81")
	cancelled, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, q := range map[string]reach.Question{
		"the budget of 1 MiB of memory ran out": {Budget: reach.Budget{MaxBytes: 1 << 20}},
		"the search was interrupted":            {Progress: func(reach.Progress) { cancel() }},
	} {
		ctx := t.Context()
		if q.Progress != nil {
			ctx = cancelled
		}
		report, err := model(t, source).Ask(ctx, q)
		if err != nil || report.Goals[0].Verdict != reach.Unknown || report.Goals[0].Reason != want || report.States > 100_000 {
			t.Errorf("got %+v, %v; want %s", report.Goals[0], err, want)
		}
	}
}

// Each step towards the goal leads to a state that was found earlier, which is
// the worst order for a sweep.
func TestALongWayBackIsSettled(t *testing.T) {
	report := ask(t, registry("n: integer(0 .. 30000) = 0  back: boolean = false", `
		transition On { requires: not back and n < 30000  effect: n += 1 }
		transition Turn { requires: not back  effect: back = true }
		transition Back { requires: back and n >= 2  effect: n -= 2 }
		goal Home: back and n == 0`), reach.Question{Explore: true})
	expectEqual(t, "lost states", orNone(report.Goals[0].LostStates), 15000)
}

func TestManyGoalsAndTransitions(t *testing.T) {
	var items string
	for i := range 150 {
		items += fmt.Sprintf("transition T%d { requires: n == %[1]d  effect: n += 1 }\ngoal G%[1]d: n == %[1]d\n", i)
	}
	for i, a := range ask(t, registry("n: integer(0 .. 150) = 0", items), reach.Question{Explore: true}).Goals {
		expectEqual(t, a.Name, [2]int{orNone(a.Steps), orNone(a.LostStates)}, [2]int{i, 150 - i})
	}
}

func TestBreakingEachFormOfRule(t *testing.T) {
	for rule, want := range map[string]int{
		"E.n must remain within range(0 .. 2.5)":         3,
		"E.n must remain below 1.5":                      2,
		"E.n must remain <= 9":                           -1,
		"E.n must equal 0":                               1,
		"E.double must remain within range(0 .. 6.5)":    4,
		"if E.n > 4 then require review before spending": 5,
		"E must satisfy n < 2  applies_when: n > 6":      7,
	} {
		report := ask(t, registry("n: integer(0 .. 9) = 0  let double = n * 2", "transition Up { requires: n < 9  effect: n += 1 }")+
			"constraint C { priority: high  on_violation: flag  rule: "+rule+" }", reach.Question{Break: "C"})
		expectEqual(t, rule, orNone(report.Break.Steps), want)
		expectEqual(t, rule, report.Break.Verdict == reach.Unreachable, want < 0)
	}
}

// The space is large enough for results to be remembered, and for both cores to work.
func TestALargeSpaceWithComputedGuardsAndEffects(t *testing.T) {
	type point struct{ gold, town int }
	seen, edges := map[point]bool{{1, 0}: true}, 0
	for queue := []point{{1, 0}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		next := []point{{(p.gold*3 + p.town) % 20011, p.town}, {p.gold, (p.town + 1) % 5}}
		if p.gold%7 > p.town {
			next = append(next, point{p.gold / 2, p.gold % 5})
		}
		for _, n := range next {
			edges++
			if !seen[n] {
				seen[n], queue = true, append(queue, n)
			}
		}
	}
	for _, padding := range []string{"", "wide: integer = 0"} {
		report := ask(t, registry(padding+"  gold: integer(0 .. 100000) = 1  town: integer(0 .. 4) = 0", `
			transition Trade { effect: gold = (gold * 3 + town) % 20011 }
			transition Walk { effect: town = (town + 1) % 5 }
			transition Sail { requires: gold % 7 > town  effect: town = gold % 5, gold = div(gold, 2) }`), reach.Question{Explore: true})
		expectEqual(t, "states and edges", [2]int{report.States, report.Edges}, [2]int{len(seen), edges})
	}
}

func TestChoicesThatAreSeenAmongMany(t *testing.T) {
	for _, count := range []int{100, 5000} {
		rooms := make([]string, count)
		for i := range rooms {
			rooms[i] = fmt.Sprintf(`"r%d"`, i)
		}
		report := ask(t, registry("room: one_of("+strings.Join(rooms, ", ")+`) = "r0"`, `transition Go { effect: room = "r90" }`), reach.Question{Explore: true})
		expectEqual(t, "rooms", fmt.Sprint(report.Choices.ByName()["room"]), "[r0 r90]")
	}
}
