package govern_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

func (w *world) gate(state string, call govern.Call) (decision *govern.Decision) {
	w.Helper()
	call.JSON, call.Entity, call.Now = []byte(state), "E", w.now
	gated, err := w.policy.PrepareCall(call)
	must(w.T, err)
	_, err = w.store.Update(func(tx *store.Tx) (err error) {
		decision, err = gated.Apply(tx)
		return err
	})
	must(w.T, err)
	return decision
}

func (w *world) rules(state string, call govern.Call, want govern.Ruling) *govern.Decision {
	w.Helper()
	decision := w.gate(state, call)
	if decision.Ruling != want {
		w.Fatalf("%s: got %q, want %q: %s", state, decision.Ruling, want, decision.Reason)
	}
	return decision
}

func (w *world) settle(id string, ending govern.Ending) {
	w.Helper()
	_, err := w.store.Update(func(tx *store.Tx) error { return govern.Settle(tx, id, ending) })
	must(w.T, err)
}

func id(text string) govern.Call { return govern.Call{ID: text, CanAsk: true} }

func TestWhatAGateRules(t *testing.T) {
	const capped = "Cap: rule: E.n must remain < 5 "
	for _, c := range []struct {
		name, state string
		constraints []string
		want        govern.Ruling
		reason      string
	}{
		{"a pass", good, []string{capped}, govern.Allow, ""},
		{"a violation", bad, []string{capped + `message: "Keep it under 5."`}, govern.Deny, "Cap: Keep it under 5."},
		{"a bare warning", bad, []string{capped + "on_violation: warn"}, govern.Allow, ""},
		{"a warning that denies", bad, []string{capped + "on_violation: warn gate: deny"}, govern.Deny, "Cap"},
		{"gate: allow", bad, []string{capped + "gate: allow"}, govern.Allow, ""},
		{"gate: ask", bad, []string{capped + "gate: ask"}, govern.Ask, "Cap"},
		{"deny beats ask", bad, []string{capped + "gate: ask", "Low: rule: E.n must remain < 2"}, govern.Deny, "Low"},
		{"a suspension", `{"id": "a"}`, []string{capped + "gate: allow"}, govern.Deny, "Cap could not be checked"},
		{"a freeze", bad, []string{capped + "gate: allow on_violation: freeze"}, govern.Deny, `E "a" is frozen`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, policyOf(t, keyed, c.constraints...))
			if got := w.rules(c.state, id("1"), c.want).Reason; !strings.Contains(got, c.reason) || (got == "") != (c.reason == "") {
				t.Errorf("got the reason %q, want %q", got, c.reason)
			}
		})
	}
}

func TestAnAskThatCannotBePutWaitsForOneApproval(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 gate: ask"))
	held := w.rules(bad, govern.Call{}, govern.Deny)
	if again := w.rules(bad, govern.Call{}, govern.Deny); held.Review == 0 || again.Review != held.Review {
		t.Fatalf("got the reviews %d and %d", held.Review, again.Review)
	}
	_, err := w.do(func(tx *store.Tx) ([]string, error) { return govern.Decide(tx, held.Review, true, person) })
	must(t, err)
	w.rules(`{"id": "a", "n": 8}`, govern.Call{}, govern.Deny)
	w.rules(bad, govern.Call{}, govern.Allow)
	w.rules(bad, govern.Call{}, govern.Deny)
}

func TestApprovalsOfOneCallAddUpAndAreSpentTogether(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 gate: ask", "First: rule: E must satisfy n < 5 or count_over(n < 5) == 0 gate: ask"))
	for range 2 { // by the second try it breaks another rule too
		held := w.rules(bad, govern.Call{}, govern.Deny)
		_, err := w.do(func(tx *store.Tx) ([]string, error) { return govern.Decide(tx, held.Review, true, person) })
		must(t, err)
		w.rules(good, govern.Call{}, govern.Allow)
	}
	w.rules(bad, govern.Call{}, govern.Allow)
	if reason := w.rules(bad, govern.Call{}, govern.Deny).Reason; !strings.Contains(reason, "Cap") || !strings.Contains(reason, "First") {
		t.Errorf("an approval was left over: %s", reason)
	}
}

func TestACallThatArrivesTwiceCountsOnce(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, `Two: rule: E must satisfy count_over(true, "1 hour") <= 2 escalation { at 2 violations: freeze }`))
	for _, step := range []struct {
		id   string
		want govern.Ruling
	}{{"1", govern.Allow}, {"2", govern.Allow}, {"1", govern.Allow}, {"3", govern.Deny}, {"3", govern.Deny}} {
		w.rules(good, govern.Call{ID: step.id, Unique: true}, step.want)
	}
	if w.status().Frozen != 0 {
		t.Fatal("one refusal was counted twice")
	}
	w.rules(good, govern.Call{ID: "1"}, govern.Deny)
	w.rules(good, govern.Call{ID: "2", Unique: true}, govern.Deny) // frozen by now
}

func TestAShadowGateOnlyRecords(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, `Sum: rule: E must satisfy sum_over(n) < 5 on_violation: freeze`))
	w.rules(bad, govern.Call{Shadow: true}, govern.Deny)
	if status := w.status(); status.Frozen != 0 || len(status.Instances[0].Counts) != 0 {
		t.Errorf("got %+v", status)
	}
	w.rules(good, govern.Call{Shadow: true}, govern.Deny) // the first did happen
}

func TestTestsVouchOnlyForEditsThatEndedBeforeThem(t *testing.T) {
	const edit, test, both, push = `{"edit": true}`, `{"test": true}`, `{"edit": true, "test": true}`, `{"push": true}`
	for script, want := range map[string]govern.Ruling{
		"+t":                               govern.Deny,
		"+t t=succeeded":                   govern.Allow,
		"+t t=unsure":                      govern.Deny,
		"+t t=succeeded +e":                govern.Deny,
		"+t t=succeeded +e e=failed":       govern.Allow,
		"+t t=succeeded +e e=unsure":       govern.Deny,
		"+t +e t=succeeded":                govern.Deny,
		"+t +e e=succeeded t=succeeded":    govern.Deny,
		"+e +t e=succeeded t=succeeded":    govern.Deny,
		"+e +t t=succeeded e=succeeded":    govern.Deny,
		"+e e=succeeded +t t=succeeded":    govern.Allow,
		"+e +t t=succeeded":                govern.Allow, // the edit was never heard of again
		"+w +t t=succeeded":                govern.Deny,  // this edit is known to be running
		"+w +t t=succeeded w=failed":       govern.Allow,
		"+w +t t=succeeded later":          govern.Allow,
		"+w +e e=succeeded +t t=succeeded": govern.Deny,
		"+t t=succeeded +w later":          govern.Deny,
		"+t t=succeeded +b":                govern.Deny,
		"+t t=succeeded +b b=unsure":       govern.Deny,
		"+b b=succeeded":                   govern.Allow,
		"+t t=succeeded +a":                govern.Allow,
		"+t t=succeeded +a a=succeeded":    govern.Deny,
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t, policyOf(t, "edit: optional boolean test: optional boolean push: optional boolean ask: optional boolean",
				"Tested: applies_when: push == true rule: E must satisfy happened_since(test == true, edit == true)",
				"Asked: rule: E must satisfy ask != true gate: ask"))
			for step := range strings.FieldsSeq(script) {
				if name, ending, ends := strings.Cut(step, "="); ends {
					w.settle("+"+name, govern.Ending(ending))
				} else if step == "later" {
					w.now = w.now.Add(govern.CallRuns)
				} else if step == "+w" {
					w.gate(edit, govern.Call{ID: step, Watched: true})
				} else {
					w.gate(map[string]string{"+e": edit, "+t": test, "+b": both, "+a": `{"edit": true, "ask": true}`}[step], id(step))
				}
			}
			w.rules(push, id("push"), want)
			w.expectSameOnReplay()
		})
	}
}

func TestThePreviousSnapshotIsOneThatDidNotFail(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Step: rule: E must satisfy n == previous(n) + 1"))
	for n := 1; n <= 3; n++ {
		w.rules(fmt.Sprintf(`{"id": "a", "n": %d}`, n), id(fmt.Sprint(n)), govern.Allow)
	}
	w.settle("2", govern.Failed)
	w.settle("3", govern.Failed)
	w.rules(`{"id": "a", "n": 3}`, id("4"), govern.Deny)
	w.rules(`{"id": "a", "n": 2}`, id("5"), govern.Allow)
}

func TestAnAskThatRanIsPreviousOnceLaterCallsFail(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Rises: applies_when: n > 1 rule: E must satisfy n > previous(n)", "Cap: rule: E.n must remain < 5 gate: ask"))
	w.rules(`{"id": "a", "n": 1}`, id("1"), govern.Allow)
	w.rules(`{"id": "a", "n": 9}`, id("9"), govern.Ask)
	w.rules(`{"id": "a", "n": 2}`, id("2"), govern.Allow)
	w.rules(`{"id": "a", "n": 3}`, id("3"), govern.Allow)
	w.settle("2", govern.Failed)
	w.settle("9", govern.Succeeded)
	w.settle("3", govern.Failed)
	w.rules(`{"id": "a", "n": 4}`, id("4"), govern.Deny)
}

func TestParallelCallsCannotPassAnExtremeTogether(t *testing.T) {
	for _, window := range []string{"", `, "1 hour"`} {
		w := newWorld(t, policyOf(t, keyed, fmt.Sprintf("Near: rule: E must satisfy max_over(n%s) - min_over(n%[1]s) <= 2", window)))
		call := func(n int, name string, want govern.Ruling) {
			t.Helper()
			w.rules(fmt.Sprintf(`{"id": "a", "n": %d}`, n), id(name), want)
		}
		call(9, "fails", govern.Allow)
		call(6, "", govern.Deny)
		w.settle("fails", govern.Failed)
		call(3, "least", govern.Allow)
		for i := range 40 { // more than are kept apart
			call(4, fmt.Sprint(i), govern.Allow)
			call(6, "", govern.Deny)
		}
		w.now = w.now.Add(2 * time.Hour)
		call(9, "", map[bool]govern.Ruling{true: govern.Deny, false: govern.Allow}[window == ""])
	}
}

// The model is a list of calls. Half way, the state takes a policy whose measures are all new.
func TestSumsAgreeWithAListOfCallsHoweverTheyEnd(t *testing.T) {
	policy := func(term string) *govern.Policy {
		return policyOf(t, "n: integer ask: boolean hour: integer all: integer most: integer",
			fmt.Sprintf(`Right: rule: E must satisfy sum_over(%s, "1 hour") == hour and sum_over(%[1]s) == all and max_over(%[1]s) == most`, term),
			"Asked: rule: E must satisfy not ask gate: ask")
	}
	type call struct {
		at     time.Time
		n      int
		asked  bool
		ending govern.Ending
	}
	for seed := range uint64(12) {
		random, w := rand.New(rand.NewPCG(seed, 8)), newWorld(t, policy("n"))
		var calls []*call
		for step := range 120 {
			if step == 60 {
				must(t, w.accept(policy("n + 0")))
			}
			if step%25 == 0 && step > 0 {
				_, err := w.do(func(tx *store.Tx) ([]string, error) {
					return govern.ResetCounts(tx, govern.Selection{All: true}, person)
				})
				must(t, err)
			}
			if at := len(calls) - 1 - random.IntN(6); at >= 0 && random.IntN(3) == 0 {
				// An ask that runs after it has lapsed counts from then, which has a test of its own.
				if c := calls[at]; c.ending == "" && (!c.asked || w.now.Sub(c.at) < govern.AskHolds) {
					c.ending = []govern.Ending{govern.Succeeded, govern.Failed, govern.Failed, govern.Unsure}[random.IntN(4)]
					w.settle(fmt.Sprint(at), c.ending)
				}
				continue
			}
			w.now = w.now.Add(time.Duration(random.IntN(3)*random.IntN(8)) * time.Minute)
			next := &call{at: w.now, n: random.IntN(4) + step/10, asked: random.IntN(5) == 0}
			calls = append(calls, next)
			hour, all, most := 0, 0, next.n
			for _, c := range calls {
				if c.ending == govern.Failed || c.asked && c.ending == "" && w.now.Sub(c.at) >= govern.AskHolds {
					continue
				}
				all += c.n
				if w.now.Sub(c.at) < time.Hour {
					hour += c.n
				}
				most = max(most, c.n)
			}
			w.rules(fmt.Sprintf(`{"n": %d, "ask": %t, "hour": %d, "all": %d, "most": %d}`, next.n, next.asked, hour, all, most),
				id(fmt.Sprint(len(calls)-1)), map[bool]govern.Ruling{true: govern.Ask, false: govern.Allow}[next.asked])
		}
		_, err := w.store.Verify("")
		must(t, err)
		w.expectSameOnReplay()
	}
}

func (w *world) expectSameOnReplay() {
	must(w.T, w.store.View(func(tx *store.Tx) error {
		return store.ViewEmpty(func(scratch *store.Tx) error {
			tx.Records(1, func(record *store.Record) bool {
				entry, err := govern.EntryOf(record)
				must(w.T, err)
				if difference, err := w.policy.Replay(scratch, entry); difference != nil || err != nil {
					w.Fatalf("got %v, %v", difference, err)
				}
				return true
			})
			return nil
		})
	}))
}

func TestAnAskThatRunsLateCountsFromThen(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, `Sum: rule: E must satisfy sum_over(n, "1 hour") < 10`, "Cap: rule: E.n must remain < 5 gate: ask"))
	w.rules(bad, id("asked"), govern.Ask)
	w.rules(good, id("1"), govern.Deny)
	w.now = w.now.Add(50 * time.Minute)
	w.rules(`{"id": "a", "n": 4}`, id("2"), govern.Allow)
	w.settle("2", govern.Failed)
	w.settle("asked", govern.Succeeded)
	w.now = w.now.Add(50 * time.Minute)
	w.rules(good, id("3"), govern.Deny)
}

func TestWhatWaitsForApprovalIsShownWhole(t *testing.T) {
	for length, want := range map[int]string{50_000: `; rm -rf src\u202e"}` + "\n", 100_000: "é…\n    CUT: it has 32 more characters."} {
		w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 gate: ask"))
		command := strings.Repeat("é", length) + "; rm -rf src\u202e"
		w.rules(`{"id": "a", "n": 9, "tool": "Bash", "gate_files": [], "input": {"command": "`+command+`"}}`, govern.Call{}, govern.Deny)
		if got := w.status().String(); !strings.Contains(got, `: Bash {"command":"é`) || !strings.Contains(got, want) {
			t.Errorf("%d characters: got %q, want %q", length, strings.ReplaceAll(got, "éé", ""), want)
		}
	}
	said := strings.Repeat("very ", 60) + "last words"
	if got := (&govern.Status{Requests: []string{said}}).String(); !strings.Contains(got, said) {
		t.Errorf("got %q", got)
	}
}
