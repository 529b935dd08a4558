package govern_test

import (
	"errors"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// propose brings a policy as a gate does, and judges by whichever is then in force.
func (w *world) propose(policy *govern.Policy) {
	w.Helper()
	_, err := w.store.Update(func(tx *store.Tx) error {
		proposal, err := policy.Propose(tx, true)
		if err == nil {
			w.policy = proposal.InForce
		}
		return err
	})
	must(w.T, err)
}

func (w *world) verdicts(state string) (verdicts string) {
	w.Helper()
	answer, err := w.try(govern.Request{JSON: snapshotOf("event", state, ""), Now: w.now})
	must(w.T, err)
	for _, result := range answer.Results {
		verdicts += " " + result.Verdict.String()
	}
	return strings.TrimSpace(verdicts)
}

func TestAWindowThatAWaitingChangeAddsIsWholeAtOnce(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5"))
	w.expect(`{"id": "a", "n": 4}`, "passed")
	next := policyOf(t, keyed, "Cap: rule: E.n must remain < 50", `Sum: rule: E must satisfy sum_over(n, "1 hour") < 10`)
	w.propose(next)
	for _, step := range [][2]string{{`{"id": "b", "n": 6}`, "failed passed"}, {`{"id": "a", "n": 4}`, "passed passed"}, {`{"id": "a", "n": 2}`, "passed failed"}} {
		if got := w.verdicts(step[0]); got != step[1] {
			t.Fatalf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
	must(t, w.accept(next))
	w.expect(`{"id": "b", "n": 3}`, "passed")
	w.expect(`{"id": "b", "n": 1}`, "failed flag")
	if status := w.status(); status.Change != nil || status.Total != 2 {
		t.Errorf("something of the wait is left: %v", status)
	}
}

func TestAChangeThatComesWithAReleaseIsAccepted(t *testing.T) {
	from := func(sources, rule string) *govern.Policy {
		policy := policyOf(t, keyed, "Cap: rule: "+rule)
		policy.Sources = sources
		return policy
	}
	w := newWorld(t, from("first", "E.n must remain < 5"))
	w.expect(`{"id": "a", "n": 6}`, "failed flag")
	w.propose(from("edited", "E.n must remain < 8"))
	w.expect(`{"id": "a", "n": 6}`, "failed flag")
	w.propose(from("first", "E.n must remain < 7"))
	w.expect(`{"id": "a", "n": 6}`, "passed")
}

func TestAPolicyWithASecretStaysInForce(t *testing.T) {
	rule := `Not: rule: E must satisfy id != "gh` + `p_` + strings.Repeat("FAKE", 9) + `"`
	w := newWorld(t, policyOf(t, keyed, rule, "Cap: rule: E.n must remain < 5"))
	w.expect(`{"id": "a", "n": 1}`, "passed")
	w.propose(policyOf(t, keyed, rule))
	w.expect(`{"id": "a", "n": 6}`, "failed flag")
	w.expect(`{"id": "gh`+`p_`+strings.Repeat("FAKE", 9)+`", "n": 1}`, "failed flag")
}

func TestALongLogIsMeasuredOutsideTheLock(t *testing.T) {
	const rule, records = "Cap: rule: E.n must remain < 5", 2100
	w := newWorld(t, policyOf(t, keyed, rule))
	_, err := w.store.Update(func(tx *store.Tx) error {
		check, err := w.policy.Prepare(govern.Request{JSON: snapshotOf("event", `{"id": "a", "n": 1}`, ""), Now: w.now})
		for i := 0; i < records && err == nil; i++ {
			_, err = check.Apply(tx)
		}
		return err
	})
	must(t, err)
	next := policyOf(t, keyed, rule, `Sum: rule: E must satisfy sum_over(n, "1 hour") <= 2103`)
	w.propose(next)
	if change := w.status().Change; change == nil || !change.Measuring {
		t.Fatalf("got %+v, want a change that waits to be measured", change)
	}
	w.expect(`{"id": "a", "n": 1}`, "passed")
	unmeasured, ok := errors.AsType[*govern.Unmeasured](w.accept(next))
	if !ok {
		t.Fatal("the log was read under the lock")
	}
	must(t, unmeasured.Measure(w.store, false, func() error {
		w.expect(`{"id": "a", "n": 1}`, "passed") // at the last moment
		return w.accept(next)
	}))
	w.expect(`{"id": "a", "n": 1}`, "passed")
	w.expect(`{"id": "a", "n": 1}`, "failed flag")
}

func TestWindowsThatWereStoredAheadAreWholeForEveryInstance(t *testing.T) {
	const rule, eachHas = `Cap: rule: E must satisfy max_over(n, "1 day") < 5`, 700
	w := newWorld(t, policyOf(t, keyed, rule))
	event := func(id string) string { return `{"id": "` + id + `", "n": 1}` }
	for _, id := range []string{"idle", "busy", "racing"} {
		_, err := w.store.Update(func(tx *store.Tx) error {
			check, err := w.policy.Prepare(govern.Request{JSON: snapshotOf("event", event(id), ""), Now: w.now})
			for i := 0; i < eachHas && err == nil; i++ {
				_, err = check.Apply(tx)
			}
			return err
		})
		must(t, err)
	}
	next := policyOf(t, keyed, rule, `Sum: rule: E must satisfy sum_over(n, "1 hour") <= 702`)
	first, ok := errors.AsType[*govern.Unmeasured](w.accept(next))
	second, alsoOK := errors.AsType[*govern.Unmeasured](w.accept(next))
	if !ok || !alsoOK {
		t.Fatal("the log was read under the lock")
	}
	must(t, first.Measure(w.store, false, func() error {
		w.expect(event("racing"), "passed")
		must(t, second.Measure(w.store, false, func() error { return nil })) // both are killed before they bind it
		w.expect(event("busy"), "passed")
		w.expect(event("new"), "passed")
		return nil
	}))
	third, _ := errors.AsType[*govern.Unmeasured](w.accept(next))
	must(t, third.Measure(w.store, false, func() error {
		w.expect(event("busy"), "passed")
		return w.accept(next)
	}))
	for id, left := range map[string]int{"idle": 2, "racing": 1, "busy": 0} {
		for range left {
			w.expect(event(id), "passed")
		}
		w.expect(event(id), "failed flag")
	}
	w.expect(`{"id": "new", "n": 4}`, "passed")
	_, err := w.store.Verify("")
	must(t, err)
}
