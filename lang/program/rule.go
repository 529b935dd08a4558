package program

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// rule checks a constraint's rule against its field, and lowers it.
func (c *checker) rule(constraint *checked) {
	source, rule := constraint.source.Rule, &constraint.Rule
	if !c.shape(source, constraint.name) {
		return
	}
	*rule = Rule{Kind: source.Kind, Op: source.Op.Text, Within: source.Within, Require: source.Require.Text, Before: source.Before.Text}
	if verb := map[ir.RuleKind]string{ir.ExpressionRule: "satisfy", ir.TransitionRule: "follow", ir.ReachabilityRule: "keep"}[source.Kind]; verb != "" {
		owner, _, qualified := ir.SplitField(source.Ref.Text)
		if qualified {
			c.diags.Errorf(source.Ref.At, "must %s follows an entity, not a field", verb).WithFix("write " + owner + " must " + verb + " …")
		} else {
			constraint.entity = c.entity(owner, source.Ref.At)
			if constraint.entity != nil && source.Registry.Given() {
				c.registryRule(rule, source, constraint.entity)
			} else if constraint.entity != nil {
				rule.Holds = c.scope.Condition(constraint.entity.Entity, source.Expression)
			}
		}
		return
	}
	if source.Require.Given() {
		c.snakeCase(source.Require, "a requirement")
		c.snakeCase(source.Before, "a stage")
	}
	c.duration(source.Within, constraint.name)
	constraint.entity, rule.Field = c.field(source.Ref)
	if rule.Field == nil {
		return
	}
	entity := constraint.entity
	switch source.Kind {
	case ir.RangeRule:
		c.rangeRule(rule, source, entity)
	case ir.ThresholdRule:
		rule.Op = "<"
		c.comparison(rule, rule.Op, source, source.Below, entity)
	case ir.EqualityRule:
		rule.Op = "=="
		c.comparison(rule, rule.Op, source, source.Value, entity)
	case ir.BoundRule:
		if rule.Op == "==" || rule.Op == "!=" {
			c.diags.Errorf(source.Op.At, "must remain takes <, <=, > or >=").
				WithFix("write must equal …, or " + entity.Name + " must satisfy " + rule.Field.Name + " != …")
		} else if c.oneOf(source.Op, "a comparison", []string{"<", "<=", ">", ">="}) {
			c.comparison(rule, rule.Op, source, source.Value, entity)
		}
	case ir.ConditionalRule:
		if c.oneOf(source.Op, "a comparison", []string{"<", "<=", ">", ">=", "==", "!="}) {
			c.comparison(rule, opposite(rule.Op), source, source.Value, entity)
		}
	default:
		c.mapRule(rule, source, entity, constraint.ImportedFrom)
	}
}

// shape checks that a rule has the parts of its kind and no others, which only
// an IR file can get wrong.
func (c *checker) shape(source *ir.Rule, constraint ir.Name) bool {
	var want []string
	switch source.Kind {
	case ir.RangeRule:
		want = []string{"ref", "lo", "hi"}
	case ir.EqualityRule:
		want = []string{"ref", "value"}
	case ir.ThresholdRule:
		want = []string{"ref", "below"}
	case ir.BoundRule:
		want = []string{"ref", "op", "value"}
	case ir.ConditionalRule:
		want = []string{"ref", "op", "value", "require", "before"}
	case ir.ContradictionRule:
		want = []string{"ref", "require", "before"}
	case ir.MembershipRule:
		want = []string{"ref"}
	case ir.ExpressionRule:
		want = []string{"ref", "expression"}
	case ir.TransitionRule, ir.ReachabilityRule:
		want = []string{"ref", "registry"}
	default:
		c.diags.Errorf(constraint.At, "%s is not a kind of rule", plain.Quoted(string(source.Kind)))
		return false
	}
	for _, part := range [...]struct {
		key   string
		given bool
	}{
		{"ref", source.Ref.Given()}, {"op", source.Op.Given()}, {"value", source.Value.Given() || source.ValueRef.Given()},
		{"value_ref", source.Value.Given() && source.ValueRef.Given()}, {"lo", source.Lo.Given()}, {"hi", source.Hi.Given()},
		{"below", source.Below.Given()}, {"within", source.Within != nil && source.Kind != ir.ThresholdRule},
		{"require", source.Require.Given()}, {"before", source.Before.Given()}, {"expression", source.Expression.Given()},
		{"registry", source.Registry.Given()}, {"goal", source.Goal.Given() && source.Kind != ir.ReachabilityRule},
	} {
		if needed := slices.Contains(want, part.key); needed != part.given {
			verb := "cannot have"
			if needed {
				verb = "needs"
			}
			c.diags.Errorf(constraint.At, "the %s of %s %s %q", source.Kind, constraint.Text, verb, part.key)
			return false
		}
	}
	return true
}

func opposite(op string) string {
	ops := [...]string{"<", "<=", "==", ">=", ">", "!="}
	return ops[(slices.Index(ops[:], op)+3)%len(ops)]
}

// fits checks that a field is of the kind that a rule form takes.
func (c *checker) fits(field *eval.Field, ref ir.Name, ok bool, need string) bool {
	if !ok {
		c.diags.Errorf(ref.At, "%s is %s, and this rule needs %s", field.Name, plain.Shorten(field.Type.String()), need).
			WithFix("for other conditions write Entity must satisfy …")
	}
	return ok
}

func isScalar(typ *ir.Type) bool {
	return typ.Elem == nil && typ.Kind != ir.RecordType && typ.Kind != ir.AnyType
}

// limit reads a number that a field is measured against. An integer may be
// measured against a fraction.
func (c *checker) limit(literal ir.Literal, field *eval.Field) value.Value {
	if literal.Value.Kind() == value.Number {
		return literal.Value
	}
	return c.operand(literal, field, field.Type)
}

func (c *checker) rangeRule(rule *Rule, source *ir.Rule, entity *Entity) {
	if !c.fits(rule.Field, source.Ref, rule.Field.Type.Numeric(), "a number") {
		return
	}
	rule.Value, rule.Hi = c.limit(source.Lo, rule.Field), c.limit(source.Hi, rule.Field)
	if rule.Value.Usable() && rule.Hi.Usable() && value.Compare(rule.Value, rule.Hi) > 0 {
		c.diags.Errorf(source.Lo.At, "the lower bound is above the upper one").WithFix("write range(" + show(rule.Hi) + " .. " + show(rule.Value) + ")")
	}
	rule.Holds = entity.Rule(rule.Field).Between(rule.Value, rule.Hi)
}

// comparison lowers field op operand, where op is what must hold.
func (c *checker) comparison(rule *Rule, op string, source *ir.Rule, operand ir.Literal, entity *Entity) {
	field, typ := rule.Field, rule.Field.Type
	ordering := op != "==" && op != "!="
	if ordering && !c.fits(field, source.Ref, typ.Numeric(), "a number") ||
		!c.fits(field, source.Ref, isScalar(typ), "a single value") {
		return
	}
	if !source.ValueRef.Given() {
		if ordering {
			rule.Value = c.limit(operand, field)
		} else {
			rule.Value = c.operand(operand, field, typ)
		}
		rule.Holds = entity.Rule(field).Compare(op, rule.Value)
		return
	}
	owner, other := c.field(source.ValueRef)
	switch {
	case other == nil:
	case owner != entity:
		c.diags.Errorf(source.ValueRef.At, "a rule compares fields of one entity, and this one is about %s", entity.Name)
	case typ.Kind != other.Type.Kind && (!typ.Numeric() || !other.Type.Numeric()) && (!typ.Textual() || !other.Type.Textual()):
		c.diags.Errorf(source.ValueRef.At, "%s is %s, and cannot be compared with %s, which is %s", field.Name, typ, other.Name, other.Type)
	default:
		rule.Other, rule.Holds = other, entity.Rule(field).CompareField(op, other)
	}
}

func (c *checker) mapRule(rule *Rule, source *ir.Rule, entity *Entity, importedFrom string) {
	typ := rule.Field.Type
	if source.Kind == ir.MembershipRule && !c.fits(rule.Field, source.Ref, isScalar(typ), "a single value") {
		return
	}
	rule.Maps = c.mapsFor(source.Ref.Text, importedFrom)
	if rule.Maps == nil {
		consequence := "no value could pass"
		if source.Kind == ir.ContradictionRule {
			consequence = "the rule could never fire"
		}
		if !c.Excused.Has("map", "") {
			c.diags.Errorf(source.Ref.At, "no map targets %s, so %s", source.Ref.Text, consequence).
				WithFix("add map Name { target: " + source.Ref.Text + `  maps_to: "value"  triggers: ["words"] }`)
		}
		return
	}
	if source.Kind == ir.MembershipRule {
		rule.Holds = entity.Rule(rule.Field).Among(rule.Maps.Members)
	}
}
