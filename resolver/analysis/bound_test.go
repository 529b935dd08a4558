package analysis_test

import (
	"strings"
	"testing"

	"continuum/resolver/analysis"
)

func TestAnArbiterBoundsAConstant(t *testing.T) {
	const policy = `const refund_cap = 50
const least = 5
entity E { x: range(0 .. 9000000)  y: number  z: number
    let room = refund_cap - x }
constraint Fixed { rule: E.x must remain <= refund_cap }
constraint Worked { rule: E must satisfy room >= 0 }
constraint Other { rule: E.y must remain <= 50 }
constraint Floor { rule: E must satisfy z >= least }
private { fields: ["email"] }
arbiter A { LIST: ["threshold_relaxation"]  may_rise_to: { refund_cap: 300 }  may_fall_to: { least: 2 } }`
	const review, accepts = "requires_human_review", "acceptable_evolution"
	for _, c := range []struct {
		list  string
		edits []string
		want  analysis.Ruling
	}{
		{review, []string{"cap = 50", "cap = 300"}, analysis.Accepted},
		{review, []string{"cap = 50", "cap = 301"}, analysis.Review},
		{review, []string{"cap = 50", "cap = 20"}, analysis.Accepted},
		{review, []string{"least = 5", "least = 2"}, analysis.Accepted},
		{review, []string{"least = 5", "least = 1"}, analysis.Review},
		{review, []string{"cap = 50", "cap = 300", "<= 50", "<= 300"}, analysis.Review},
		{review, []string{"cap = 50", "cap = 300", "cap - x", "cap * 9 - x"}, analysis.Review},
		{review, []string{"cap: 300", "cap: 900"}, analysis.Review},
		{review, []string{"cap: 300", "cap: 200"}, analysis.Accepted},
		{accepts, []string{"cap = 50", "cap = 5000000"}, analysis.Review},
		{accepts, []string{"<= refund_cap", "<= 5000000"}, analysis.Review},
		{accepts, []string{"<= refund_cap", "<= 50"}, analysis.Review},
		{accepts, []string{"room >= 0", "room >= -5000000"}, analysis.Review},
		{accepts, []string{"<= 50", "<= 5000000"}, analysis.Accepted},
		{"never_acceptable", []string{"cap = 50", "cap = 300"}, analysis.Accepted},
		{"never_acceptable", []string{"cap = 50", "cap = 301"}, analysis.Refused},
		{review, []string{`["email"]`, `["email", "phone"]`}, analysis.Accepted},
		{review, []string{`["email"]`, `["phone"]`}, analysis.Review},
	} {
		old := strings.Replace(policy, "LIST", c.list, 1)
		if report := analysis.Compare(compile(t, old), compile(t, strings.NewReplacer(c.edits...).Replace(old))); report.Ruling != c.want {
			t.Errorf("%s, %q: want %s, got\n%v", c.list, c.edits, c.want, report)
		}
	}
}
