package reach_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"continuum/resolver"
)

func enforcing(t testing.TB, source, rule string) *resolver.Policy {
	t.Helper()
	return resolver.New(compile(t, source+"constraint C { priority: high  on_violation: flag  rule: E must "+rule+" }\nenforce { entity: E  constraints: [C] }"))
}

func judge(t testing.TB, policy *resolver.Policy, state, more string) (resolver.Status, string) {
	t.Helper()
	resolutions, err := policy.Resolve([]byte(`{"trigger_type": "event", "entity": "E", "entity_state": `+state+more+`}`), resolver.Options{})
	if err != nil {
		t.Error(err)
		return resolver.Suspended, ""
	}
	return resolutions[0].Results[0].Status, resolutions[0].Evaluation(0)
}

func after(state string) string {
	return `, "history": [{"timestamp": "2030-01-01T00:00:00Z", "entity_state": ` + state + `}]`
}

func (g *game) fired(s position) string {
	var counts []string
	for i := range g.rules {
		counts = append(counts, fmt.Sprintf(`"T%d": %d`, i, s[fields+i]))
	}
	return `, "fired": {` + strings.Join(counts, ", ") + "}"
}

func (g *game) somewhere() (s position) {
	for i, b := range g.bounds {
		s[i] = b[0] + g.random.Int64N(min(b[1], 6)-b[0]+1)
	}
	for i, r := range g.rules {
		s[fields+i] = g.random.Int64N(r.limit+1) * bit(!r.proposed)
	}
	return s
}

// A status that is given without "fired" must be right for any use of the limits.
func TestMustKeepAgreesWithANaiveSearch(t *testing.T) {
	seen := map[resolver.Status]int{}
	eachGame(t, func(t *testing.T, g *game) {
		policy := enforcing(t, g.source(), "keep R.G0 reachable")
		for range 6 {
			s := g.somewhere()
			sp, want := g.explore(s, false), resolver.Satisfied
			if sp.nearest(g.meets(0)) < 0 {
				conditional := g.explore(s, true).nearest(g.meets(0)) >= 0
				want = map[bool]resolver.Status{true: resolver.Violated}[g.complete || conditional]
			}
			got, why := judge(t, policy, g.json(s), g.fired(s))
			seen[got]++
			if got != want && (got != resolver.Suspended || want == resolver.Satisfied || sp.nearest(sp.doubtful(0)) < 0) {
				t.Errorf("%v: got %v (%s), want %v", s, got, why, want)
			}
			if got, why := judge(t, policy, g.json(s), ""); got != want && got != resolver.Suspended {
				t.Errorf("%v with no counts: got %v (%s), want %v", s, got, why, want)
			}
		}
	})
	expectEqual(t, "statuses seen", len(seen), 3)
}

func TestMustFollowAgreesWithANaiveSearch(t *testing.T) {
	seen := map[resolver.Status]int{}
	eachGame(t, func(t *testing.T, g *game) {
		policy, from := enforcing(t, g.source(), "follow R"), g.somewhere()
		leads, cut := g.edges(from, false)
		for i := 0; i < len(leads) && len(leads) < 200; i++ {
			next, more := g.edges(leads[i].to, false)
			for _, e := range next {
				if e := (edge{leads[i].rule, e.to}); g.rules[next[0].rule].forced && !slices.Contains(leads, e) {
					leads = append(leads, e)
				}
			}
			cut = cut || more
		}
		for _, e := range leads[:min(len(leads), 5)] {
			got, why := judge(t, policy, g.json(e.to), after(g.json(from))+g.fired(e.to)+fmt.Sprintf(`, "transition": "T%d"`, e.rule))
			expectEqual(t, fmt.Sprint(from, " to ", e, ": ", why), got, resolver.Satisfied)
		}
		to := from
		to[g.random.IntN(3)] = 1
		legal := slices.ContainsFunc(append(leads, edge{to: from}), func(e edge) bool { return g.json(e.to) == g.json(to) })
		got, why := judge(t, policy, g.json(to), after(g.json(from)))
		seen[got]++
		if got == resolver.Satisfied && !legal || got == resolver.Violated && legal {
			t.Errorf("%v to %v (cut: %v): got %v: %s", from, to, cut, got, why)
		}
	})
	expectEqual(t, "statuses seen", len(seen), 3)
}

func TestTheRulesSayWhy(t *testing.T) {
	source := registry("cash: integer(0 .. 9) = 0  tired: boolean = false  paid: boolean = false", `
		transition Gig { limit: 2  requires: not tired  effect: cash += 2, tired = true }
		transition Sleep { forced: true  requires: tired  effect: tired = false }
		transition Spend { requires: cash >= 3  effect: cash -= 1 }
		transition Pay { status: proposed  effect: paid = true }
		goal Rich: cash >= 4`)
	const follow, keep, first = "follow R", "keep R.Rich reachable", `, "history": []`
	for _, c := range []struct{ rule, state, more, want string }{
		{follow, `{"cash": 2}`, first, "satisfied: the change (cash 0 → 2) is Gig, then Sleep"},
		{follow, `{}`, first, "satisfied: nothing has changed"},
		{follow, `{"cash": 2}`, "", "suspended: the rule needs the previous snapshot"},
		{follow, `{"cash": 4}`, first, "violated: the change (cash 0 → 4) is no established transition of R"},
		{follow, `{"paid": true}`, first, "violated: the change (paid false → true) is no established transition of R: Pay is only proposed"},
		{follow, `{"cash": 1}`, after(`{"cash": 2}`), "Spend could not fire, since cash = 2 is not >= 3"},
		{follow, `{"cash": 2}`, first + `, "transition": "Spend"`, "violated: the change (cash 0 → 2) is not Spend"},
		{follow, `{"cash": 2}`, first + `, "transition": "Gigg"`, "did you mean Gig?"},
		{follow, `{"cash": 4}`, after(`{"cash": 2}`), "suspended: whether the change (cash 2 → 4) follows R depends on how often Gig has fired"},
		{follow, `{"cash": 4}`, after(`{"cash": 2}`) + `, "fired": {"Gig": 2}`, "satisfied"},
		{follow, `{"cash": 4}`, after(`{"cash": 2}`) + `, "fired": {"Gig": 3}`, "violated: fired says that Gig has fired more often than its limit of 2"},
		{follow, `{"cash": 4}`, after(`{"cash": 2}`) + `, "fired": {}`, "Gig would fit, but fired does not count it"},
		{follow, `{"cash": 4}`, after(`{"cash": "two"}`), `suspended: in the previous snapshot, cash is "two"`},
		{keep, `{"cash": 4}`, "", "satisfied: Rich can still be reached"},
		{keep, `{"cash": 2}`, "", "suspended: whether Rich can still be reached depends on how often Gig has fired"},
		{keep, `{"cash": 2}`, `, "fired": {"Gig": 1}`, "satisfied"},
		{keep, `{"cash": 1}`, `, "fired": {"Gig": 1}`, "violated: Rich is lost: no established transitions lead to it from cash = 1"},
		{keep, `{"cash": 2}`, `, "fired": {"Gigg": 2}`, "suspended: in fired, R has no transition"},
		{keep, `{"cash": 40}`, "", "suspended: cash = 40 is outside its declared type"},
	} {
		if status, why := judge(t, enforcing(t, source, c.rule), c.state, c.more); !strings.Contains(status.String()+": "+why, c.want) {
			t.Errorf("%s%s\n got %v: %s\nwant %s", c.state, c.more, status, why, c.want)
		}
	}
}

// Enough saves to pass from searches of their own to the shared one.
func TestManySavesOnManyGoroutines(t *testing.T) {
	policy := enforcing(t, registry("x: integer(0 .. 299) = 0  y: integer(0 .. 299) = 0", `
		transition Right { requires: x < 299  effect: x += 1 }
		transition Up { requires: y < 298  effect: y += 2 }
		transition Down { requires: y >= 2  effect: y -= 2 }
		goal Spot: x == 250 and y == 100`), "keep R.Spot reachable")
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := range 500 {
				x, y := 299-(i*7+worker)%300, i*13%300
				got, _ := judge(t, policy, fmt.Sprintf(`{"x": %d, "y": %d}`, x, y), "")
				expectEqual(t, fmt.Sprint(x, y), got, map[bool]resolver.Status{true: resolver.Satisfied, false: resolver.Violated}[x <= 250 && y%2 == 0])
			}
		})
	}
	workers.Wait()
}
