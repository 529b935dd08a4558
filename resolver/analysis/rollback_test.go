package analysis_test

import (
	"strings"
	"testing"

	"continuum/resolver/analysis"
)

func TestARollbackMayKeepAFreezeFromComing(t *testing.T) {
	const policy = `domain d { audit_interval: 1 day }
entity Login { failed: boolean  size: integer  depth: integer }
constraint Lockout { priority: high  rule: Login must satisfy count_over(failed) < 3
    on_violation: rollback + freeze }
constraint Small { priority: low  rule: Login.size must remain < 9  on_violation: rollback }
constraint Flat { priority: low  rule: Login.depth must remain < 7  on_violation: flag }
constraint Works { priority: low  rule: Login.failed must equal false  on_violation: rollback }
enforce { entity: Login  constraints: [Lockout, Small, Flat] }
arbiter A { acceptable_evolution: ["new_constraint", "threshold_tightening"] }`
	for _, c := range []struct {
		from, to string
		want     analysis.Ruling
	}{
		{"Flat]", "Flat, Works]", analysis.Review},
		{"< 9", "< 8", analysis.Review},
		{"on_violation: flag", "on_violation: rollback", analysis.Review},
		{"on_violation: flag", "on_violation: flag  escalation { at 2 violations: rollback }", analysis.Review},
		{"< 7", "< 6", analysis.Accepted},
		{"< 3", "< 2", analysis.Accepted},
	} {
		if report := analysis.Compare(compile(t, policy), compile(t, strings.Replace(policy, c.from, c.to, 1))); report.Ruling != c.want {
			t.Errorf("%q to %q: want %s, got\n%v", c.from, c.to, c.want, report)
		}
	}
}

func TestARollbackInPlaceOfAnotherActionNeedsReview(t *testing.T) {
	const now, overTime = "x <= 500", `sum_over(x, "1 day") <= 500`
	for _, c := range []struct {
		rule, from, to string
		want           analysis.Ruling
	}{
		{now, "escalate", "rollback", analysis.Review},
		{now, "flag", "rollback", analysis.Review},
		{now, "flag", "flag + rollback", analysis.Accepted},
		{now, "escalate", "freeze", analysis.Accepted},
		{overTime, "escalate", "escalate + rollback", analysis.Review},
		{overTime, "warn", "rollback", analysis.Review},
		{overTime, "flag", "rollback + freeze", analysis.Accepted},
	} {
		policy := "entity E { x: number }\nconstraint Cap { rule: E must satisfy " + c.rule + "\n on_violation: "
		if report := analysis.Compare(compile(t, policy+c.from+" }"), compile(t, policy+c.to+" }")); report.Ruling != c.want {
			t.Errorf("%s, %s to %s: want %s, got\n%v", c.rule, c.from, c.to, c.want, report)
		}
	}
}
