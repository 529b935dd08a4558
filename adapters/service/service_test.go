package service_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

func TestFilesThatOnlyANewReleaseCannotCompileGiveTheStatesCopy(t *testing.T) {
	t.Chdir(t.TempDir())
	const refused = "syntax that an older release took"
	if err := os.WriteFile("p.pi", []byte(refused), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err := service.OpenState(service.Location{State: "shop/state.json"})
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	asItWasCompiled := load(t, service.LoadOptions{Source: []byte(capPolicy)})
	asItWasCompiled.Sources = service.DigestOfFile("p.pi", refused)
	if _, err := state.Check(asItWasCompiled, refund(5)); err != nil {
		t.Fatal(err)
	}
	for _, cache := range []string{"", state.Path()} {
		policy := load(t, service.LoadOptions{BoundIn: state, CacheBeside: cache})
		if warnings := policy.WarningMessages(); len(warnings) != 1 || !strings.Contains(warnings[0], "this release cannot compile it") {
			t.Errorf("got the warnings %q", warnings)
		}
		if answer, err := state.Check(policy, refund(900)); err != nil || answer.Results[0].Verdict != resolver.Failed {
			t.Errorf("got %+v, %v", answer, err)
		}
	}
	if _, err := service.Load("p.pi", service.LoadOptions{BoundIn: state, Set: map[string]string{"cap": "1"}}); err == nil {
		t.Error("the user has changed a setting, and the state's copy is still taken for the policy")
	}
}

func TestOnlyTheSameFilesUnderTheSameNamesCountAsUnchanged(t *testing.T) {
	sourcesOf := func(path string) string {
		policy, err := service.Load(path, service.LoadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return policy.Sources
	}
	withLists := func(allowed, denied string) string {
		dir := t.TempDir()
		const policy = capPolicy + "\nconst allowed: sequence(text) from \"a.json\"\nconst denied: sequence(text) from \"d.json\""
		for name, text := range map[string]string{"p.pi": policy, "a.json": allowed, "d.json": denied} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return sourcesOf(filepath.Join(dir, "p.pi"))
	}
	first := withLists(`["a"]`, `["b"]`)
	if withLists(`["a"]`, `["b"]`) != first {
		t.Error("the same files in another clone count as changed")
	}
	if withLists(`["b"]`, `["a"]`) == first {
		t.Error("two lists have changed places, and that would be taken for a new release")
	}
	if sourcesOf("pack:pod-security/restricted") == sourcesOf("pack:pod-security/baseline") {
		t.Error("another pack would be taken for a new release")
	}
}
