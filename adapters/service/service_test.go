package service_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/resolver"
)

const capPolicy = `const cap = 500
entity Refund { customer: identifier key  amount: number }
constraint Cap { rule: Refund must satisfy amount <= cap  on_violation: freeze }`

func refund(amount int) govern.Request {
	return govern.Request{JSON: fmt.Appendf(nil, `{"customer": "c1", "amount": %d}`, amount), Entity: "Refund"}
}

func load(t *testing.T, options service.LoadOptions) *govern.Policy {
	t.Helper()
	policy, err := service.Load("p.pi", options)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestLoadReportsEachFileAndTakesConstants(t *testing.T) {
	var read []string
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"p.pi": capPolicy + "\nconst names: sequence(text) from \"names.yaml\"", "names.yaml": "[a]"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	policy := load(t, service.LoadOptions{Set: map[string]string{"cap": "900"}, OnRead: func(path string) { read = append(read, path) }})
	answer, err := policy.Check(refund(800))
	if err != nil || answer.Results[0].Verdict != resolver.Passed || !slices.Equal(slices.Compact(read), []string{"p.pi", "names.yaml"}) {
		t.Errorf("got %+v, %v, after reading %q", answer, err, read)
	}
}

func TestAPolicyThatCannotBeReadIsNamed(t *testing.T) {
	directory := t.TempDir()
	for _, path := range []string{directory, directory + "/none.pi", directory + "/none.rift"} {
		if _, err := service.Load(path, service.LoadOptions{}); !strings.Contains(fmt.Sprint(err), "cannot read the policy "+path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAStateRemembersAFreezeAndADryRunLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	policy := load(t, service.LoadOptions{Source: []byte(capPolicy)})
	check := func(request govern.Request) resolver.Verdict {
		t.Helper()
		state, err := service.OpenState(service.Location{State: "shop/state.json"})
		if err != nil {
			t.Fatal(err)
		}
		defer state.Close()
		answer, err := state.Check(policy, request)
		if err != nil {
			t.Fatal(err)
		}
		return answer.Results[0].Verdict
	}
	trial := refund(900)
	trial.DryRun = true
	verdicts := []resolver.Verdict{check(trial)}
	if _, err := os.Stat("shop"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a dry run made the state: %v", err)
	}
	verdicts = append(verdicts, check(refund(5)), check(refund(900)), check(refund(5)))
	if want := []resolver.Verdict{resolver.Failed, resolver.Passed, resolver.Failed, resolver.Failed}; !slices.Equal(verdicts, want) {
		t.Errorf("got %v, want %v", verdicts, want)
	}
}

func TestALocationThatIsNoStateIsRefused(t *testing.T) {
	for want, at := range map[string]service.Location{
		"name the state":       {},
		"with --system":        {State: "postgres://db/x"},
		"no PostgreSQL driver": {State: "postgres://db/x", System: "shop"},
		"another kind of URL":  {State: "mysql://db/x"},
		"a file holds one":     {State: "state.json", System: "shop"},
	} {
		if _, err := service.OpenState(at); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", at, err, want)
		}
	}
}

func TestTheWorstExitCode(t *testing.T) {
	order := []service.ExitCode{service.Holds, service.Undecided, service.Violation, service.BadInput}
	for i, a := range order {
		for j, b := range order {
			if got := service.Worst(a, b); got != order[max(i, j)] {
				t.Errorf("Worst(%d, %d) = %d", a, b, got)
			}
		}
	}
}
