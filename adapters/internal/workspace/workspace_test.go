package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func emptyWorkspace(t *testing.T) *Workspace {
	w, err := Open(Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestThePolicyCacheIsBounded(t *testing.T) {
	w := emptyWorkspace(t)
	source := func(i, padding int) Source {
		return Source{Text: fmt.Sprintf(`domain d%d { audit_interval: 1 hour } entity E { n: integer }
			constraint C { priority: low  rule: E.n must remain below 1  on_violation: warn }
			enforce { entity: E  constraints: [C] } arbiter A { never_acceptable: ["constraint_removal"] } // %s`, i, strings.Repeat("x", padding))}
	}
	for _, c := range []struct{ policies, padding, kept int }{{2 * maxCachedPolicies, 0, maxCachedPolicies}, {4, maxCachedBytes / 3, 2}} {
		for i := range c.policies {
			first, err := w.Policy(source(i, c.padding))
			if again, _ := w.Policy(source(i, c.padding)); err != nil || again != first {
				t.Fatalf("policy %d was compiled twice, or not at all: %v", i, err)
			}
		}
		if got := w.policies.entries.Len(); got != c.kept {
			t.Errorf("got %d policies in the cache, want %d", got, c.kept)
		}
	}
}

func TestNamesForOneStateShareIt(t *testing.T) {
	w := emptyWorkspace(t)
	first, err := w.State("a/state.json")
	if second, _ := w.State(w.root.Name() + "/b/../a/state.json"); err != nil || first != second {
		t.Errorf("got two states: %v", err)
	}
	for i := range 2 * maxOpenStates {
		_, _ = w.State(fmt.Sprint(i, ".json"))
	}
	if got := w.states.Len(); got != maxOpenStates {
		t.Errorf("got %d open states, want %d", got, maxOpenStates)
	}
}
