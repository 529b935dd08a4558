package govern_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

const (
	keyed     = "id: identifier key  n: integer"
	good, bad = `{"id": "a", "n": 1}`, `{"id": "a", "n": 9}`
)

func key(text string) govern.Selection { return govern.Selection{Key: &text} }

func TestAFreezeLatchesForItsInstanceAlone(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 escalation { at 2 violations: freeze }"))
	w.expect(bad, "failed flag")
	seen := w.status().Records
	w.expect(bad, "failed flag + freeze")
	w.expect(good, "failed freeze")
	w.expect(`{"id": "a"}`, "failed freeze")
	w.expect(`{"id": "A", "n": 1}`, "passed")
	w.expect(`{"id": "../a", "n": 9}`, "failed flag")

	stale := key("a")
	stale.AsOf = seen
	_, err := w.clear(stale)
	wantError(t, err, "has broken a rule again")
	_, err = w.clear(key("nobody"))
	wantError(t, err, "no such instance")
	if said, err := w.clear(key("a")); err != nil || !strings.Contains(said, "will freeze again") {
		t.Fatalf("got %q, %v", said, err)
	}
	w.expect(good, "passed")
	w.expect(bad, "failed flag + freeze")

	_, err = w.do(func(tx *store.Tx) ([]string, error) { return govern.ResetCounts(tx, key("a"), person) })
	must(t, err)
	w.expect(good, "failed freeze")
	_, err = w.clear(govern.Selection{All: true})
	must(t, err)
	w.expect(bad, "failed flag")
}

func TestNoKeyIsBadInput(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5"))
	for _, id := range []string{``, `"id": null,`, `"id": "",`, `"id": 7,`} {
		_, err := w.try(govern.Request{JSON: snapshotOf("event", "{"+id+`"n": 1}`, "")})
		if _, isBad := errors.AsType[govern.BadInput](err); !isBad {
			t.Errorf("%s: got %v", id, err)
		}
	}
	if _, err := os.Stat(w.path); err == nil {
		t.Error("bad input made a state")
	}
}

func TestStepsThatCountInARowOrWithinATime(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Row: rule: E.n must remain < 5 on_violation: warn escalation { at 3 consecutive violations: freeze }"))
	for _, step := range [][2]string{
		{bad, "failed warn"}, {bad, "failed warn"}, {good, "passed"},
		{bad, "failed warn"}, {bad, "failed warn"}, {`{"id": "a"}`, "undecided"}, {bad, "failed freeze"},
	} {
		w.expect(step[0], step[1])
	}
	_, err := w.clear(key("a"))
	must(t, err)
	w.expect(bad, "failed warn")

	w = newWorld(t, policyOf(t, keyed, "Day: rule: E.n must remain < 5 on_violation: warn escalation { at 3 violations within 1 day: freeze }"))
	for range 5 {
		w.now = w.now.Add(12 * time.Hour)
		w.expect(bad, "failed warn")
	}
	w.expect(bad, "failed freeze")
	_, err = w.clear(key("a"))
	must(t, err)
	if got := w.expect(bad, "failed warn").Constraints[0].Count; got != 7 {
		t.Errorf("got the lifetime count %d, want 7", got)
	}
}

func TestRollbackGivesTheLastSnapshotThatPassed(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 on_violation: rollback", "Low: rule: E.n must remain > 0 on_violation: warn"))
	if got := w.expect(bad, "failed rollback"); got.RollbackTo != nil || got.SystemState != "escalated" || got.Review == 0 {
		t.Errorf("with nothing to roll back to, got %+v", got)
	}
	w.expect(`{"id": "a", "n": 3}`, "passed")
	w.expect(`{"id": "a", "n": 0}`, "failed warn")
	w.expect(`{"id": "a"}`, "undecided")
	w.expect(`{"id": "b", "n": 4}`, "passed")
	if got := w.expect(bad, "failed rollback"); got.RollbackTo["n"] != 3.0 {
		t.Errorf("got %+v", got)
	}
}

func TestAnApprovalIsForOneSnapshotOnce(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 on_violation: escalate"))
	decide := func(id int64, approve bool) error {
		_, err := w.do(func(tx *store.Tx) ([]string, error) { return govern.Decide(tx, id, approve, person) })
		return err
	}
	id := w.expect(bad, "failed escalate").Review
	if again := w.expect(`{"n": 9, "id": "a"}`, "failed escalate").Review; again != id {
		t.Errorf("the same snapshot opened reviews %d and %d", id, again)
	}
	must(t, decide(id, true))
	wantError(t, decide(id, true), "no review")
	wantError(t, decide(999, true), "no review")
	other := w.expect(`{"id": "a", "n": 8}`, "failed escalate").Review
	w.expect(bad, "passed")
	w.expect(bad, "failed escalate")
	must(t, decide(other, false))
	w.expect(`{"id": "a", "n": 8}`, "failed escalate")
}

func TestARetryGetsTheFirstAnswerAndCountsOnce(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5"))
	first := w.send("event", bad, `, "request_id": "r1"`)
	w.expect(bad, "failed flag")
	if again := w.send("event", `{"n":9,"id":"a"}`, `, "request_id": "r1"`); again.Record != first.Record || again.Constraints[0].Count != 1 {
		t.Errorf("got %+v, want %+v", again, first)
	}
	_, err := w.try(govern.Request{JSON: snapshotOf("event", good, `, "request_id": "r1"`)})
	wantError(t, err, "a different snapshot")
	_, err = w.try(govern.Request{JSON: snapshotOf("event", good, `, "request_id": 5`)})
	wantError(t, err, "request_id must be text")
	if got := w.status().Instances[0].Counts["Cap"]; got != 2 {
		t.Errorf("got the count %d, want 2", got)
	}
}

func TestAStateIsBoundToItsPolicy(t *testing.T) {
	const steps = " escalation { at 2 violations: freeze }"
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E must satisfy n < 5"+steps))
	w.expect(bad, "failed flag")
	w.policy = policyOf(t, "n: integer  id: identifier key", "Cap: rule: E must satisfy n<5 /* the same */"+steps)
	w.expect(good, "passed")
	w.policy = policyOf(t, keyed, "Cap: rule: E must satisfy n < 50"+steps)
	if _, err := w.try(govern.Request{JSON: snapshotOf("event", bad, "")}); !errors.Is(err, govern.ErrOtherPolicy) {
		t.Fatalf("got %v", err)
	}

	// A rename keeps its count, and a new constraint under the old name does not get it.
	must(t, w.accept(policyOf(t, keyed, "Limit: rule: E must satisfy n < 5"+steps)))
	must(t, w.accept(policyOf(t, keyed, "Limit: rule: E must satisfy n < 5"+steps, "Cap: rule: E.n must remain < 7")))
	w.expect(bad, "failed flag + freeze")
	if got := w.status().Instances[0].Counts; got["Limit"] != 2 || got["Cap"] != 1 {
		t.Errorf("got the counts %v", got)
	}

	// The freeze outlasts its constraint, and a new key is no way round it.
	must(t, w.accept(policyOf(t, keyed, "Other: rule: E.n must remain < 99")))
	w.expect(good, "failed freeze")
	wantError(t, w.accept(policyOf(t, "id: identifier  n: integer key", "Other: rule: E.n must remain < 99")), "clear it first")
	wantError(t, w.accept(policyOf(t, "id: scalar key  n: integer", "Other: rule: E.n must remain < 99")), "clear it first")
}

func TestCountsFromV02AreKept(t *testing.T) {
	const old = `{"trigger_type": "event", "entity": "E", "entity_state": {"n": 1}, "violation_counts": {"Cap": 4, "Gone": 2}}`
	for _, fields := range []string{"id: identifier  n: integer", keyed} {
		w := newWorld(t, policyOf(t, fields, "Cap: rule: E.n must remain < 5 escalation { at 5 violations: freeze }"))
		must(t, os.WriteFile(w.path, []byte(old), 0o600))
		if got := w.status().Instances[0].Counts; got["Cap"] != 4 {
			t.Errorf("before the first check, got %v", got)
		}
		w.expect(good, "passed")
		if fields == keyed {
			_, err := w.do(func(tx *store.Tx) ([]string, error) { return govern.Assign(tx, "", "a", person) })
			must(t, err)
		}
		w.expect(bad, "failed flag + freeze")
		kept, err := os.ReadFile(w.path + ".v0.2")
		if left := w.status().Instances[1]; err != nil || string(kept) != old || !left.Unassigned || len(left.Counts) != 1 || left.Counts["Gone"] != 2 {
			t.Errorf("got %+v, and the copy %q (%v)", left, kept, err)
		}
	}
}

func TestOnlyTheLatestTraceFilesAreKept(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5"))
	check, err := w.policy.Prepare(govern.Request{JSON: snapshotOf("event", bad, ""), Now: start})
	must(t, err)
	_, err = w.store.Update(func(tx *store.Tx) (err error) {
		for i := 0; i < govern.MaxTraceFiles+5 && err == nil; i++ {
			_, err = check.Apply(tx)
		}
		return err
	})
	must(t, err)
	files, err := os.ReadDir(filepath.Join(filepath.Dir(w.path), "traces"))
	if err != nil || len(files) != govern.MaxTraceFiles || files[0].Name() != "2026-03-28_120000_000000007.txt" {
		t.Errorf("got %d files, from %s (%v)", len(files), files[0].Name(), err)
	}
}

func TestNoSecretIsShownOrStored(t *testing.T) {
	const body = "R7kq2Lm9XwT4bZc8Vn3Hs6Jd1Fy5Pg0AeUiO"
	token := "ghp" + "_" + body
	w := newWorld(t, policyOf(t, "id: identifier key  note: text  password: text",
		`Long: rule: E.note must equal "" on_violation: escalate + rollback message: "{note}"`,
		`Upper: rule: E must satisfy upper(note) == "" or note[195:] == ""`,
		`Exact: rule: E must satisfy note not contains "ghp_R"`,
		`Named: rule: E.password must equal ""`,
		`Same: rule: E must satisfy note != previous(note)`))
	state := fmt.Sprintf(`{"id": %q, "note": %q, "password": %q, "extra": [%[1]q]}`, token, strings.Repeat("x", 180)+" "+token, "correct-horse-9")
	var all strings.Builder
	for i, trigger := range []string{"event", "heartbeat"} {
		answer, err := w.try(govern.Request{JSON: snapshotOf(trigger, state, fmt.Sprintf(`, "request_id": "%d %s"`, i, token))})
		must(t, err)
		all.WriteString(answer.Results[0].Text + string(answer.Results[0].JSON))
		if got := parseTrace(t, answer.Results[0].JSON).Constraints[2]; got.Status != "violated" || !strings.Contains(got.Evaluation, "withheld") {
			t.Errorf("the rule about the secret itself gave %+v", got)
		}
	}
	_, err := w.do(func(tx *store.Tx) ([]string, error) {
		return govern.ResetCounts(tx, key(token), govern.Signature{By: "me", Reason: "rotated " + token})
	})
	must(t, err)
	all.WriteString(w.status().String())
	folder := os.DirFS(filepath.Dir(w.path))
	must(t, fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := fs.ReadFile(folder, name)
		all.Write(content)
		return err
	}))
	for _, part := range []string{body[:8], body[12:20], body[28:], "correct-horse"} {
		if at := strings.Index(strings.ToLower(all.String()), strings.ToLower(part)); at >= 0 {
			t.Errorf("found %q in …%s", part, all.String()[max(0, at-150):at+len(part)])
		}
	}
}

func TestASecretIsKnownByThePolicysNameForIt(t *testing.T) {
	w := newWorld(t, policyOf(t, `password: text from "login.p"`, `Same: rule: E.password must equal "x"`, "Short: rule: E must satisfy len(password) < 5"))
	answer, err := w.try(govern.Request{JSON: snapshotOf("event", `{"login": {"p": "correct-horse-9"}}`, "")})
	must(t, err)
	if log, _ := os.ReadFile(w.path + ".log"); strings.Contains(answer.Results[0].Text+string(log), "correct-horse") {
		t.Errorf("it is in the trace or the log:\n%s", answer.Results[0].Text)
	}
	// The length of the marker is not the length of the password.
	if got := parseTrace(t, answer.Results[0].JSON).Constraints; !strings.Contains(got[0].Evaluation, "[REDACTED:") || !strings.Contains(got[1].Evaluation, "withheld") {
		t.Errorf("got %+v", got)
	}
}

func TestNoReviewIsPushedOutOfSight(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 0 on_violation: escalate"))
	var last traced
	for n := range govern.MaxReviews + 1 {
		last = w.expect(fmt.Sprintf(`{"id": "a", "n": %d}`, n), "failed escalate")
	}
	if open := w.status().Instances[0].Reviews; len(open) != govern.MaxReviews || open[0].Record != 2 || !strings.Contains(last.Notes[0], "no review was opened") {
		t.Errorf("got %d reviews from record %d, and the notes %q", len(open), open[0].Record, last.Notes)
	}
}

func TestAnOldPassIsNoWayThroughAFreeze(t *testing.T) {
	w := newWorld(t, policyOf(t, keyed, "Cap: rule: E.n must remain < 5 on_violation: freeze"))
	w.send("event", good, `, "request_id": "r1"`)
	w.expect(bad, "failed freeze")
	before := w.status().Records
	if got := w.send("event", good, `, "request_id": "r1"`); got.Verdict != "failed" || w.status().Records != before {
		t.Errorf("got %+v", got)
	}
}
