package analysis_test

import (
	"strings"
	"testing"

	"continuum/resolver/analysis"
)

func TestWhatIsMilderAtAGateIsNoTightening(t *testing.T) {
	const policy = `domain d { audit_interval: 1 day }
entity Call when tool == "pay" {
    tool: text  signed: boolean from "input.signed"  tip: number from "input.tip"
    amount: range(0 .. 1000) from "input.amount"
}
constraint Cap { priority: high  rule: Call.amount must remain < 900  on_violation: flag }
constraint Large { priority: low  ready_when: signed  rule: Call.amount must remain < 200  on_violation: flag + warn  gate: ask }
constraint Busy { priority: low  rule: Call must satisfy sum_over(amount, "1 day") < 700  on_violation: warn + flag  gate: ask }
constraint Tip { priority: low  rule: Call.tip must remain < 5  on_violation: warn }
enforce { entity: Call  constraints: [Cap, Large, Busy, Tip] }
arbiter A { acceptable_evolution: ["new_constraint", "threshold_tightening"] }`
	for _, c := range []struct {
		from, to string
		want     analysis.Ruling
	}{
		{`"input.tip"`, `"input.tip" = 9`, analysis.Review},
		{"ready_when: signed  rule: Call.amount must remain < 200", "rule: Call must satisfy signed and amount < 200", analysis.Review},
		{"on_violation: flag }", "on_violation: escalate }", analysis.Review},
		{"on_violation: flag }", "on_violation: flag  escalation { at 2 violations: escalate } }", analysis.Review},
		{"on_violation: flag }", "on_violation: escalate + freeze }", analysis.Accepted},
		{"on_violation: warn }", "on_violation: escalate }", analysis.Accepted},
		{"flag + warn", "escalate", analysis.Accepted},
		{"< 200", "< 100", analysis.Accepted},
		{"< 700", "< 600", analysis.Accepted},
		{"< 5", "< 4", analysis.Accepted},
	} {
		if report := analysis.Compare(compile(t, policy), compile(t, strings.Replace(policy, c.from, c.to, 1))); report.Ruling != c.want {
			t.Errorf("%q to %q: want %s, got\n%v", c.from, c.to, c.want, report)
		}
	}
}
