package govern_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/resolver"
	"continuum/resolver/trace"
)

const measuredFields = "id: identifier key  x: number  n: integer"

func measuredConstraints() []string {
	constraints := []string{
		"Refused: rule: E.n must remain < 9 on_violation: rollback",
		"Rising: rule: E must satisfy x >= previous(x)",
		"Breach: rule: E.n must remain below 7 within 2 hours",
	}
	for i, window := range []string{`, "1 hour"`, `, "10 hours"`, `, "today"`, `, "today Europe/Paris"`, ``} {
		for j, rule := range []string{
			"sum_over(x%s) < 20", "avg_over(x%s) < 1", "min_over(x%s) > -3", "max_over(n%s) < 7", "count_over(n > 4%s) < 3",
			"happened(n == 3%s)", "happened_since(n == 3, n == 5%s)",
		} {
			constraints = append(constraints, fmt.Sprintf("R%dx%d: rule: E must satisfy "+rule, i, j, window))
		}
	}
	return constraints
}

// The summaries in a state must give what the resolver gives when it is handed
// the whole history: for snapshots as they come, and after a change of policy
// has had them rebuilt from the log.
func TestStoredHistoryEqualsWholeHistory(t *testing.T) {
	for seed := range uint64(3) {
		random, policy := rand.New(rand.NewPCG(seed, 1)), policyOf(t, measuredFields, measuredConstraints()...)
		w, histories := newWorld(t, policyOf(t, measuredFields, measuredConstraints()[0])), map[string][]string{}
		for step := range 200 {
			if step == int(seed)*40 {
				must(t, w.accept(policy))
			}
			w.now = w.now.Add([]time.Duration{0, time.Minute, 20 * time.Minute, 30 * time.Minute, time.Hour, 5 * time.Hour}[random.IntN(5+step%7/6)])
			id, n := fmt.Sprint("k", random.IntN(2)), random.IntN(10)
			state := fmt.Sprintf(`{"id": %q, "x": %.2f, "n": %d}`, id, random.NormFloat64()*3+1, n)
			got := w.send("event", state, "")

			whole, err := policy.Resolve(snapshotOf("event", state, `, "history": [`+strings.Join(histories[id], ",")+`]`), resolver.Options{Now: w.now})
			must(t, err)
			for i, want := range parseTrace(t, trace.JSON(&whole[0])).Constraints[:len(got.Constraints)] {
				// A breach is named only if it was one when it came, and a reset only beside what it reset.
				sameWords := i == 2 && seed > 0 || strings.Contains(want.Evaluation, "(reset at") || got.Constraints[i].Evaluation == want.Evaluation
				if got.Constraints[i].Status != want.Status || !sameWords {
					t.Fatalf("seed %d, step %d:\n got %+v\nwant %+v", seed, step, got.Constraints[i], want)
				}
			}
			if n < 9 {
				histories[id] = append(histories[id], fmt.Sprintf(`{"timestamp": %q, "entity_state": %s}`, w.now.Format(time.RFC3339), state))
			}
		}
		_, err := w.store.Verify("")
		must(t, err)
	}
}

func TestWhatHasLeftItsWindowIsDeleted(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", `Sum: rule: E must satisfy sum_over(x, "10 minutes") < 0 escalation { at 99 violations within 10 minutes: freeze }`))
	for range 100 {
		w.now = w.now.Add(time.Minute)
		w.expect(`{"x": 1}`, "failed flag")
	}
	for _, prefix := range []string{"past/", "recent/"} {
		values := 0
		must(t, w.store.View(func(tx *store.Tx) error {
			store.Scan(tx, prefix, func(string, jsontext.Value) { values++ })
			return nil
		}))
		if values < 10 || values > 11 {
			t.Errorf("%d values under %s, for a window of 10", values, prefix)
		}
	}
}

func TestAWindowWithAnUnreadableValueIsNeverSatisfied(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", `Hour: rule: E must satisfy x < 5 or sum_over(x, "1 hour") < 9`, "Ever: rule: E must satisfy sum_over(x) < 99"))
	w.expect(`{"x": "n/a"}`, "undecided")
	if got := w.expect(`{"x": 1}`, "undecided"); !strings.Contains(got.Constraints[0].Evaluation, "2026-03-28T12:00:00Z") {
		t.Errorf("got %+v", got)
	}
	w.now = w.now.Add(time.Hour)
	if got := w.expect(`{"x": 1}`, "undecided"); got.Constraints[0].Status != "satisfied" {
		t.Errorf("got %+v", got)
	}
	_, err := w.do(func(tx *store.Tx) ([]string, error) {
		return govern.ResetCounts(tx, govern.Selection{All: true}, person)
	})
	must(t, err)
	w.expect(`{"x": 1}`, "passed")
}

func TestTimeNeitherRunsBackNorLeapsAhead(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", `Sum: rule: E must satisfy sum_over(x, "1 hour") <= 1`))
	w.expect(`{"x": 1}`, "passed")
	_, err := w.try(govern.Request{JSON: snapshotOf("event", `{"x": 1}`, `, "timestamp": "2999-01-01T00:00:00Z"`)})
	wantError(t, err, "ahead of the clock")
	w.now = start.Add(-48 * time.Hour)
	if got := w.expect(`{"x": 1}`, "failed flag"); len(got.Notes) != 1 {
		t.Errorf("got the notes %q", got.Notes)
	}
}

func TestACallerCannotSupplyWhatTheStateKnows(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", `Sum: rule: E must satisfy sum_over(x, "1 hour") <= 1`))
	for i, forged := range []string{``, `, "history": [], "violation_counts": {"Sum": -9}, "timestamp": "2999-01-01T00:00:00Z"`, `, "history": 5, "timestamp": 5`} {
		answer, err := w.try(govern.Request{JSON: snapshotOf("event", `{"x": 1}`, forged), Untrusted: true})
		must(t, err)
		if got := parseTrace(t, answer.Results[0].JSON).Constraints[0].Count; got != int64(i) {
			t.Errorf("%s: got the count %d, want %d", forged, got, i)
		}
	}
}

func TestHeartbeats(t *testing.T) {
	w := newWorld(t, policyOf(t, "id: identifier key  x: number",
		"Cap: rule: E.x must remain < 5 decay_check: 1 hour", "Sum: rule: E must satisfy sum_over(x) <= 12", "Rises: rule: E must satisfy x > previous(x)"))
	beat := func(state, want string) {
		t.Helper()
		var got []string
		for _, c := range w.send("heartbeat", state, "").Constraints {
			got = append(got, fmt.Sprint(c.Status, c.Count))
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("%s: got %v, want %s", state, got, want)
		}
	}
	w.expect(`{"id": "a", "x": 1}`, "passed")
	w.expect(`{"id": "a", "x": 4}`, "passed")
	beat(`{"id": "a"}`, "satisfied0 satisfied0 satisfied0")
	w.now = w.now.Add(61 * time.Minute)
	beat(`{"id": "a", "x": 4}`, "suspended0 satisfied0 satisfied0")
	beat(`{"id": "a", "x": 6}`, "violated1 satisfied0 satisfied0")
	beat(`{"id": "a", "x": 6}`, "violated1 satisfied0 satisfied0")
	w.expect(`{"id": "a", "x": 7}`, "failed flag")
	beat(`{"id": "a"}`, "violated2 satisfied0 satisfied0") // no heartbeat was added to the sum
}

func TestAHeartbeatRemembersWhatCameWithItsSnapshot(t *testing.T) {
	w := newWorld(t, policyOf(t, `n: integer  note: text } map M { target: E.note maps_to: "x" triggers: ["oops"]`,
		"Asked: rule: if E.n > 5 then require approval before paying",
		"Steady: rule: if E.note contradicts prior_response(same_topic) then require notice before reply"))
	w.send("event", `{"n": 9}`, `, "completed": ["approval"], "response_history": [{"state_ref": "t"}, {"state_ref": "t", "text": "Oops"}]`)
	for state, want := range map[string]string{`{}`: "satisfied violated", `{"n": 99}`: "violated violated"} {
		if got := w.send("heartbeat", state, "").Constraints; got[0].Status+" "+got[1].Status != want {
			t.Errorf("%s: got %+v, want %s", state, got, want)
		}
	}
}

func TestWhatWasRefusedDidNotHappen(t *testing.T) {
	w := newWorld(t, policyOf(t, "n: integer", "Sum: rule: E must satisfy sum_over(n) <= 10 decay_check: 1 hour",
		"Cap: rule: E.n must remain < 50 on_violation: rollback escalation { at 2 violations: freeze + rollback }"))
	w.expect(`{"n": 5}`, "passed")
	w.now = w.now.Add(2 * time.Hour)
	w.expect(`{"n": 50}`, "failed rollback")
	if got := w.send("heartbeat", "{}", ""); got.Verdict != "undecided" {
		t.Errorf("a refused snapshot made the stored one look fresh: %+v", got)
	}
	w.expect(`{"n": 50}`, "failed freeze + rollback")
	w.expect(`{"n": 5}`, "failed freeze")
	_, err := w.clear(govern.Selection{All: true})
	must(t, err)
	w.expect(`{"n": 5}`, "passed")
}

const budget = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
	entity NAME when n > 0 { id: identifier KEY1  org: identifier KEY2  n: integer }
	entity Single when n > 0 { n: integer }
	constraint Sum { priority: low on_violation: flag rule: NAME must satisfy sum_over(n) <= 10 }
	constraint Cap { priority: low on_violation: rollback rule: Single.n must remain < 50 }
	enforce { entity: NAME constraints: [Sum] } enforce { entity: Single constraints: [Cap] }`

func TestHistoryFollowsTheDocument(t *testing.T) {
	policy := func(name, idKey, orgKey string) *govern.Policy {
		return compile(t, strings.NewReplacer("NAME", name, "KEY1", idKey, "KEY2", orgKey).Replace(budget))
	}
	w := newWorld(t, policy("E", "key", ""))
	sum := func(document string, want int) {
		t.Helper()
		answer, err := w.try(govern.Request{JSON: []byte(document)})
		must(t, err)
		if text := answer.Results[0].Text; !strings.Contains(text, fmt.Sprint("sum_over(n) = ", want)) {
			t.Fatalf("want a sum of %d:\n%s", want, text)
		}
	}
	sum(`{"id": "a", "org": "b", "n": 4}`, 4)
	sum(`{"id": "a", "org": "b", "n": 60}`, 64) // the other entity rolls this back
	sum(`{"id": "a", "org": "b", "n": 1}`, 5)
	must(t, w.accept(policy("Pay", "key", "")))
	sum(`{"id": "a", "org": "b", "n": 1}`, 6)
	must(t, w.accept(policy("Pay", "", "key")))
	sum(`{"id": "c", "org": "a", "n": 2}`, 2)
	sum(`{"id": "c", "org": "b", "n": 1}`, 7)
}

func TestAViolationOutlastsABadSnapshotInItsWindow(t *testing.T) {
	w := newWorld(t, policyOf(t, "n: integer(0 .. 5)", "Sum: rule: E must satisfy sum_over(n) <= 10", "Never: rule: E must satisfy not happened(n == 2)"))
	for _, step := range [][2]string{{"9", "suspended satisfied"}, {"1", "suspended suspended"}, {"2", "violated suspended"}, {"null", "suspended violated"}, {"0", "suspended violated"}} {
		if got := w.send("event", `{"n": `+step[0]+`}`, "").Constraints; got[0].Status+" "+got[1].Status != step[1] {
			t.Fatalf("%s: got %+v, want %s", step[0], got, step[1])
		}
	}
}

func TestAChangeOfPolicyKeepsOnlyTheMeasuresThatMeanTheSame(t *testing.T) {
	policy := func(weight string, limit int) *govern.Policy {
		return policyOf(t, "cmd: text  n: integer  let cost = n * "+weight,
			fmt.Sprintf(`Removals: rule: E must satisfy count_over(cmd startsWith "rm") <= %d`, limit), `Cost: rule: E must satisfy sum_over(cost, "1 day") < 25`)
	}
	w := newWorld(t, policy("1", 9))
	w.expect(`{"cmd": "rm https://me:`+"correct-horse-9"+`@host.example/x", "n": 1}`, "passed")
	w.expect(`{"cmd": "rm a", "n": 1}`, "passed")
	must(t, w.accept(policy("10", 2)))
	if got := w.expect(`{"cmd": "rm b", "n": 1}`, "failed flag").Constraints; got[0].Status != "violated" || !strings.Contains(got[1].Evaluation, "= 30 ") {
		t.Errorf("got %+v", got)
	}
	must(t, w.accept(policy("1", 9)))
	if got := w.expect(`{"cmd": "ls", "n": 1}`, "passed").Constraints; !strings.Contains(got[1].Evaluation, "= 4)") {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnreadableSnapshotDoesNotMoveWhatARollbackGuards(t *testing.T) {
	for _, unreadable := range []string{`{"x": "many", "step": 5}`, `{"step": 5}`, `{"x": 900}`} {
		w := newWorld(t, policyOf(t, "x: number  step: number", "Gradual: rule: E must satisfy x <= previous(x) + step on_violation: rollback"))
		w.expect(`{"x": 10, "step": 5}`, "passed")
		w.expect(unreadable, "undecided")
		w.expect(unreadable, "undecided")
		w.expect(`{"x": 900, "step": 5}`, "failed rollback")
		w.expect(`{"x": 900, "step": 5}`, "failed rollback")
		w.expect(`{"x": 15, "step": 5}`, "passed")
		w.expect(`{"x": 20, "step": 5}`, "passed")
	}
}
