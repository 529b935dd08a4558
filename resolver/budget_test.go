package resolver_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/resolver"
)

func resolveCostlyRules(t *testing.T, rules int, options resolver.Options) *resolver.Resolution {
	t.Helper()
	source := "entity E { s: text }\n"
	for i := range rules {
		source += fmt.Sprintf("constraint C%d { rule: E must satisfy all(1..600, s startsWith s) }\n", i)
	}
	compiled, err := lang.Compile("p.pi", []byte(source), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options.Entity = "E"
	resolutions, err := resolver.New(compiled).Resolve([]byte(`{"s": "`+strings.Repeat("a", 400_000)+`"}`), options)
	if err != nil {
		t.Fatal(err)
	}
	return &resolutions[0]
}

func TestRulesPastTheBudgetOfACheckAreSuspended(t *testing.T) {
	r := resolveCostlyRules(t, 120, resolver.Options{})
	if r.Verdict != resolver.Undecided || r.Results[0].Status != resolver.Satisfied || !strings.Contains(r.Evaluation(119), "300,000,000 steps") {
		t.Errorf("got %v, with %s", r.Verdict, r.Evaluation(119))
	}
}

func TestACancelledCheckIsNoPass(t *testing.T) {
	done := make(chan struct{})
	close(done)
	if r := resolveCostlyRules(t, 3, resolver.Options{Done: done}); r.Verdict != resolver.Undecided || r.Count(resolver.Suspended) != 2 {
		t.Errorf("got %v, with %d suspended", r.Verdict, r.Count(resolver.Suspended))
	}
}
