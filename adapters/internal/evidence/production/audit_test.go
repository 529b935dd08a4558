package production_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/internal/evidence/production"
	"continuum/adapters/internal/input"
	"continuum/lang"
	"continuum/resolver/reach"
)

const policy = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Hero { cash: integer = 0  paid: boolean = false  armed: boolean = false }
registry Tale {
    entity: Hero  coverage: complete
    transition Inherit { limit: 1  effect: cash += 10 }
    transition Pay     { requires: cash >= 10  effect: cash -= 10, paid = true }
    transition Arm     { status: proposed  effect: armed = true }
    goal Paid: paid
}`

// recordOf has a step for each state. Each step is meant to show that the cash is not negative.
func recordOf(states ...string) string {
	var steps []string
	for i, state := range states {
		steps = append(steps, fmt.Sprintf(`{"id": "s%d", "position": %[1]d, "observation": {"evidenceIds": ["e"], "state": {%s}}, "intent": {"evidenceIds": ["e"],
			"outcomes": [{"id": "o", "target": {"kind": "resource", "resourceKey": "cash", "compare": "gte", "amountMinor": "0"}}]}}`, i, state))
	}
	return `{"evidence": [{"id": "e"}, {"id": "draft", "authority": "proposal"}, {"id": "old", "lifecycle": "superseded"}],
		"workflow": {"declaredState": "approved", "approvalEvidenceIds": ["e"]}, "steps": [` + strings.Join(steps, ",") + "]}"
}

func audit(t *testing.T, policy, text string) (*production.Report, error) {
	t.Helper()
	compiled, err := lang.Compile("p.pi", []byte(policy), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	record, err := input.Unmarshal[production.Record]([]byte(text))
	if err != nil {
		return nil, err
	}
	return production.Audit(t.Context(), reach.New(compiled, compiled.Registries[0]), record)
}

func TestEachChangeIsExplainedOrNot(t *testing.T) {
	const poor, rich = `"cash": 0`, `"cash": 10`
	for _, c := range []struct {
		old, new string
		states   []string
		want     string
	}{
		{"", "", []string{poor, rich, rich, poor + `, "paid": true`}, "not_applicable explained no_change explained"},
		{"", "", []string{poor, `"armed": true`, rich}, "not_applicable proposed_bridge no_change"},
		{"", "", []string{poor, `"cash": 11`, `"cash": 1`, `"cash": 500`}, "not_applicable causal_gap explained unknown"},
		{"", "", []string{`"cash": 11`}, "causal_gap"},
		// One way must cover the whole change: the debt cannot be paid while the cash stays.
		{"", "", []string{rich + `, "paid": false`, rich + `, "paid": true`}, "not_applicable causal_gap"},
		// What was not seen still counts: the inheritance is used up, and the debt stays paid.
		{"", "", []string{rich, poor, rich}, "not_applicable explained causal_gap"},
		{"", "", []string{rich, poor, `"paid": false`}, "not_applicable explained causal_gap"},
		// Having no cash fits both before and after paying, and neither is ruled out.
		{"", "", []string{poor, `"paid": false`}, "not_applicable no_change"},
		{"", "", []string{poor, `"paid": true`}, "not_applicable no_change"},
		{"complete", "partial", []string{poor, `"cash": 11`}, "not_applicable unknown"},
		{"limit: 1", "", []string{poor, `"cash": 5000, "paid": false, "armed": false`, `"cash": -1`}, "not_applicable explained causal_gap"},
	} {
		report, err := audit(t, strings.Replace(policy, c.old, c.new, 1), recordOf(c.states...))
		if err != nil {
			t.Fatal(err)
		}
		var causes []string
		for _, step := range report.Steps {
			causes = append(causes, step.Cause)
		}
		if got := strings.Join(causes, " "); got != c.want {
			t.Errorf("%q: got %s, want %s", c.states, got, c.want)
		}
	}
}

func TestAnApprovalStandsOnlyWithoutDefects(t *testing.T) {
	const (
		target   = `{"kind": "resource", "resourceKey": "cash", "compare": "gte", "amountMinor": "0"}`
		unpaid   = `{"kind": "fact", "atomKey": "paid", "value": false}`
		seen     = `"state": {`
		second   = `"id": "s1",`
		rejected = `{"id": "a1", "outcome": "rejected"}, {"id": "a2", "outcome": "rejected", "replacesAttemptId": "a1"}`
		unclear  = `"ambiguities": [{"id": "who", "impact": "blocking"`
	)
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{nil, "approved promote"},
		{[]string{`"approved"`, `"candidate"`}, "candidate request_approval"},
		{[]string{`"approved"`, `"promoted"`}, "approved promote"},
		{[]string{`"approved"`, `"promoted", "promotionEvidenceIds": ["e"]`}, "promoted none"},
		{[]string{`"approved"`, `"promoted", "promotionEvidenceIds": ["e"]`, `"steps": [`, `"steps": [{"id": "later", "position": 9},`}, "promoted produce_next_step"},
		{[]string{`"approvalEvidenceIds": ["e"]`, `"approvalEvidenceIds": ["draft"]`}, "in_review request_approval"},
		{[]string{`"approvalEvidenceIds": ["e"]`, `"approvalEvidenceIds": ["e", "old"]`}, "in_review correct_audit_evidence"},
		{[]string{`"approved"`, `"approved", "gates": [{"id": "g", "status": "passed"}]`}, "in_review satisfy_gate"},
		{[]string{`"approved"`, `"approved", "gates": [{"id": "g", "status": "failed", "required": false}]`}, "approved promote"},
		{[]string{`"gte"`, `"eq"`}, "in_review revise_or_rerun_step intent:s1"},
		{[]string{target, unpaid}, "in_review complete_causal_evidence intent-incomplete:s0 intent-incomplete:s1"},
		{[]string{target, unpaid, seen, `"observationScope": {"completeDimensions": ["facts"]}, ` + seen}, "approved promote"},
		{[]string{target, `{"kind": "goal", "goalKey": "Paid"}`, seen, seen + `"paid": false,`}, "in_review revise_or_rerun_step intent:s0 intent:s1"},
		{[]string{`"id": "o",`, `"id": "o", "notBeforePosition": 1,`}, "in_review revise_or_rerun_step premature:o:s0 premature:o:s0"},
		{[]string{second, second + `"attempts": [` + rejected + `],`}, "in_review revise_or_rerun_step rejection:a1 rejection:a2"},
		{[]string{second, second + `"attempts": [` + rejected + `, {"id": "a3", "outcome": "qualified", "replacesAttemptId": "a2"}],`}, "approved promote"},
		{[]string{`"cash": 0}`, `"cash": 0}, ` + unclear + `}]`}, "in_review resolve_ambiguity ambiguity:who"},
		{[]string{`"cash": 0}`, `"cash": 0}, ` + unclear + `, "resolvedByStepId": "s1"}]`}, "approved promote"},
		{[]string{`"cash": 0}`, `"cash": 0}, ` + unclear + `, "resolvedByStepId": "s0"}]`}, "in_review correct_audit_evidence ambiguity:who"},
		{[]string{`"cash": 10`, `"cahs": 10`}, `in the step "s1", Tale has no field "cahs"; did you mean cash?`},
		{[]string{`"cash": 10`, `"paid": 1`}, `in the step "s1", paid is boolean, and cannot be 1`},
		{[]string{`"position": 1`, `"position": 0`}, `in the step "s1", its position is also that of "s0"`},
		{[]string{`"steps": [`, `"steps": [` + strings.Repeat("{},", 255)}, "there are 257 steps, and the limit is 256"},
	} {
		report, err := audit(t, policy, strings.NewReplacer(c.edits...).Replace(recordOf(`"cash": 0`, `"cash": 10`)))
		got := ""
		if err == nil {
			got = strings.Join(append([]string{report.Approval.Effective, report.Next.Code}, report.Approval.Findings...), " ")
		}
		got = cmp.Or(got, fmt.Sprint(err))
		if got != c.want {
			t.Errorf("%q:\ngot  %s\nwant %s", c.edits, got, c.want)
		}
	}
	for _, c := range []struct {
		old, new     string
		faulty, open bool
	}{
		{"", "", false, false},
		{`"steps": [`, `"steps": [{"id": "later", "position": 9},`, false, true},
		{`"approved"`, `"candidate", "gates": [{"id": "g", "status": "pending"}]`, false, true},
		{`"approved"`, `"candidate", "gates": [{"id": "g", "status": "failed"}]`, true, true},
	} {
		if r, err := audit(t, policy, strings.Replace(recordOf(`"cash": 0`), c.old, c.new, 1)); err != nil || r.Faulty() != c.faulty || r.Open() != c.open {
			t.Errorf("%s: got %+v, %v", c.new, r, err)
		}
	}
	unseen, err := audit(t, policy, strings.Replace(recordOf(), `"steps": [`, `"steps": [{"id": "s", "position": 1}`, 1))
	if err != nil || !unseen.Faulty() || unseen.Next.Code != "produce_next_step" {
		t.Errorf("with nothing observed, got %+v, %v", unseen, err)
	}
}
