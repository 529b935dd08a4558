package govern_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang"
	"continuum/rift"
)

func TestAFullStateRefusesNewKeysAndServesOldOnes(t *testing.T) {
	w := newWorld(t, policyOf(t, "id: identifier key n: integer", "C: rule: E.n must equal 1"))
	w.expect(`{"id": "first", "n": 1}`, "passed")
	_, err := w.store.Update(func(tx *store.Tx) error {
		store.Put(tx, "ledger", map[string]int{"instances": govern.MaxInstances - 1})
		store.Append(tx, new(govern.Event), store.Traces{})
		return nil
	})
	must(t, err)
	w.expect(`{"id": "last", "n": 1}`, "passed")
	for range 2 {
		_, err = w.try(govern.Request{JSON: snapshotOf("event", `{"id": "over", "n": 1}`, ""), Now: w.now})
		wantError(t, err, "limit of 1,000,000 instances")
	}
	w.expect(`{"id": "first", "n": 2}`, "failed flag")
}

func TestAnAgentIsToldWhichWaitingRequestGaveWay(t *testing.T) {
	source, err := os.ReadFile("../../examples/assistant/assistant.rift")
	must(t, err)
	program, err := rift.Parse("a.rift", source)
	must(t, err)
	compiled, err := rift.Compile("a.rift", source, lang.Options{})
	must(t, err)
	w, session := newWorld(t, govern.NewPolicy(compiled)), rift.NewSession(program, nil)
	say := func(text string, n int) (change *rift.Change) {
		_, err := w.store.Update(func(tx *store.Tx) (err error) {
			change, err = w.policy.Amend(tx, govern.Amendment{Match: session.Match(fmt.Sprint(text, n)), Restricted: true})
			return err
		})
		must(t, err)
		return change
	}
	for n := range govern.MaxWaiting + 1 {
		say("I shelved P", n)
		change := say("let's revisit P", n)
		if change.Outcome != govern.Waiting || strings.Contains(change.String(), `revisit P0" no longer`) != (n == govern.MaxWaiting) {
			t.Errorf("request %d: got %+v", n, change)
		}
	}
}
