package program

import (
	"strings"
	"time"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

// A Waiver excuses violations of a constraint.
type Waiver struct {
	When    *eval.Expr // nil for every snapshot
	Until   time.Time  // the first moment at which it no longer counts; zero if it does not expire
	Because string     // escaped
}

func (c *checker) waivers(constraint *checked) {
	for _, source := range constraint.source.Waivers {
		waiver := Waiver{Because: plain.Escaped(source.Because.Text)}
		if strings.TrimSpace(waiver.Because) == "" {
			c.diags.Errorf(c.place(source.Because.At), "a waiver needs a reason").WithFix(`write because "why it is acceptable"`)
		}
		if source.Until.Given() {
			var err error
			if waiver.Until, err = time.Parse(time.DateOnly, source.Until.Text); err != nil || waiver.Until.IsZero() {
				c.diags.Errorf(source.Until.At, "%s is not a date", plain.Quoted(source.Until.Text)).WithFix(`write until "2030-01-31"`)
			}
		}
		if source.When.Given() {
			waiver.When = c.waiverCondition(constraint, source)
		}
		constraint.Waivers = append(constraint.Waivers, waiver)
	}
}

// waiverCondition lowers "when" with the constants and functions of the policy that wrote it.
func (c *checker) waiverCondition(constraint *checked, source ir.Waiver) *eval.Expr {
	namespace := ir.Namespace(constraint.Name)
	for i := 0; i < source.Depth && namespace != ""; i++ {
		namespace = ir.Namespace(strings.TrimSuffix(namespace, "."))
	}
	defer c.scope.Enter(namespace)()
	when := c.scope.Condition(constraint.entity.Entity, source.When)
	if when != nil && when.OverTime() {
		c.diags.Errorf(source.When.At, "a waiver sees one snapshot, and has no history")
	}
	return when
}
