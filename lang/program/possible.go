package program

import (
	"continuum/lang/eval"
	"continuum/lang/ir"
)

// searchSteps bounds each question. One that runs out is answered "perhaps".
const searchSteps = 2_000

// claimOf returns what a rule says of its fields.
func claimOf(rule *Rule) eval.Claim {
	switch {
	case rule.Holds == nil:
		return eval.Claim{}
	case rule.Kind == ir.ExpressionRule || rule.Other != nil:
		return rule.Holds.Claim()
	case rule.Kind == ir.MembershipRule:
		return eval.Claim{Op: "in", Field: rule.Field, Values: rule.Maps.Members}
	case rule.Kind == ir.RangeRule:
		return both(eval.Comparing(rule.Field, ">=", rule.Value), eval.Comparing(rule.Field, "<=", rule.Hi))
	case rule.Kind == ir.ConditionalRule:
		return eval.Comparing(rule.Field, opposite(rule.Op), rule.Value)
	}
	return eval.Comparing(rule.Field, rule.Op, rule.Value)
}

func both(a, b eval.Claim) eval.Claim { return eval.Claim{Op: "and", Parts: []eval.Claim{a, b}} }

func negated(claim eval.Claim) eval.Claim { return eval.Claim{Op: "not", Parts: []eval.Claim{claim}} }

// fieldValues is what fields may still be. Any other may be what its type allows.
type fieldValues map[*eval.Field]valueSet

func (f fieldValues) of(field *eval.Field) valueSet {
	if set, narrowed := f[field]; narrowed {
		return set
	}
	return valuesOf(field.Type)
}

// allow reports whether a claim may hold. It says no only when that is certain.
func (f fieldValues) allow(claim eval.Claim) bool {
	s := search{f, searchSteps}
	return s.may(&claim, true, func() bool { return true })
}

// require narrows the fields by what a claim needs of each by itself, and calls narrowed with each.
func (f fieldValues) require(claim *eval.Claim, holds bool, narrowed func(*eval.Field)) {
	switch {
	case claim.Field != nil:
		f[claim.Field] = f.of(claim.Field).where(claim, holds)
		narrowed(claim.Field)
	case claim.Op == "not":
		f.require(&claim.Parts[0], !holds, narrowed)
	case (claim.Op == "and") == holds:
		for i := range claim.Parts {
			f.require(&claim.Parts[i], holds, narrowed)
		}
	}
}

// A search tries each way in which a claim could come out, and leaves the values as they were.
type search struct {
	values fieldValues
	steps  int
}

// may reports whether the claim may come out as wanted, and then the rest too.
func (s *search) may(claim *eval.Claim, wanted bool, rest func() bool) bool {
	s.steps--
	if s.steps < 0 {
		return true
	}
	switch claim.Op {
	case "":
		return rest()
	case "true", "false":
		return (claim.Op == "true") == wanted && rest()
	case "not":
		return s.may(&claim.Parts[0], !wanted, rest)
	case "and", "or":
		first, second := &claim.Parts[0], &claim.Parts[1]
		if (claim.Op == "and") == wanted {
			return s.may(first, wanted, func() bool { return s.may(second, wanted, rest) })
		}
		return s.may(first, wanted, rest) || s.may(second, wanted, rest)
	}
	before := s.values.of(claim.Field)
	after := before.where(claim, wanted)
	s.steps -= len(before.members) / 16
	s.values[claim.Field] = after
	possible := !after.empty() && rest()
	s.values[claim.Field] = before
	return possible
}
