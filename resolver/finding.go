package resolver

import (
	"cmp"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

type (
	// A Finding is one value that breaks a rule, or that keeps it from being checked.
	Finding = eval.Finding
	// A Path leads from the root of a document to a value.
	Path = eval.Path
)

// Findings says which values of the document are behind Results[i], by the document's
// own paths. There is at least one unless the result is satisfied or inactive.
func (r *Resolution) Findings(i int) []Finding {
	c, result, root := r.Constraint(i), r.Results[i], rootOf(r.Snapshot)
	entity := r.Snapshot.Entity.Entity
	switch declared, _ := r.declaredFields(c); {
	case result.Status == Satisfied || result.Status == Inactive:
		return nil
	case result.secret:
		return []Finding{{Path: r.secretPlace(i), Text: r.Evaluation(i)}}
	case declared != nil:
		return []Finding{{Path: root, Text: r.Evaluation(i)}}
	case r.FoundNotReady(i):
		return c.ReadyWhen.Findings(r.frame(), entity, root)
	case result.Status == Suspended:
		return []Finding{r.obstacleFinding(i)}
	case c.Holds == nil:
		return []Finding{{Path: root, Text: r.Evaluation(i)}}
	case c.Kind == ir.ExpressionRule:
		return c.Holds.Findings(r.frame(), entity, root)
	}
	return c.Holds.FormFinding(r.frame(), entity, root, c.Field, complaint(&c.Rule, r.frame()))
}

// FoundNotReady reports whether Results[i] is suspended because its ready_when is false, on sound values.
func (r *Resolution) FoundNotReady(i int) bool {
	ready := r.Constraint(i).ReadyWhen
	return r.NotReady(i) && ready.Test(r.frame()) == eval.False && !ready.Doubtful(r.frame())
}

func rootOf(s *snapshot.Snapshot) Path {
	if s.Wrapped {
		return Path{{Key: "entity_state", Index: -1}}
	}
	return nil
}

// secretPlace returns where a violation is whose reason is withheld. It keeps only
// the steps that the policy itself names, since the key of a map may be the secret.
func (r *Resolution) secretPlace(i int) Path {
	if r.unconcealed == nil {
		return rootOf(r.Snapshot)
	}
	path := r.unconcealed.Findings(i)[0].Path
	named := map[string]bool{"entity_state": true}
	for _, entity := range r.resolver.policy.program.Entities {
		for _, field := range entity.Fields {
			for _, key := range field.Path {
				named[key] = true
			}
		}
	}
	for n, step := range path {
		if step.Index < 0 && !named[step.Key] {
			return path[:n]
		}
	}
	return path
}

// obstacleFinding names the flaw that suspended Results[i], if a flaw did.
func (r *Resolution) obstacleFinding(i int) Finding {
	c, root := r.Constraint(i), rootOf(r.Snapshot)
	e, lead := c.Holds, ""
	switch r.Results[i].cause {
	case causeWhen:
		e, lead = r.Snapshot.Entity.When, "cannot tell whether this document is a "+r.Snapshot.Entity.Name+": "
	case causeAppliesWhen:
		e = c.AppliesWhen
	case causeReadyWhen:
		e = c.ReadyWhen
	case causeRule:
	default:
		e = nil
	}
	if e != nil {
		if reason, flaw := e.Obstacle(r.frame()); reason == "" && flaw.When.IsZero() {
			path := append(root, flaw.Steps...)
			return Finding{Path: path, Text: string(r.appendFlaw([]byte(lead+cmp.Or(path.String(), "the document")), flaw))}
		}
	}
	return Finding{Path: root, Text: r.Evaluation(i)}
}

// complaint says what is wrong with the field of a fixed rule form that is violated.
func complaint(rule *program.Rule, f *eval.Frame) string {
	show := func(v value.Value) string { return string(eval.AppendValue(nil, v, rule.Field.Type)) }
	operand := ""
	if rule.Other != nil {
		operand = rule.Other.Name + " = " + show(f.Of(rule.Other, &f.State))
	} else if rule.Value.Usable() {
		operand = show(rule.Value)
	}
	switch rule.Kind {
	case ir.RangeRule:
		return " is not within " + operand + " .. " + show(rule.Hi)
	case ir.MembershipRule:
		return " is not in " + string(eval.AppendValue(nil, value.OfList(rule.Maps.Members), &ir.Type{Kind: ir.SequenceType, Elem: rule.Field.Type}))
	case ir.ConditionalRule:
		return strings.Join([]string{" is", rule.Op, operand + ", so", rule.Require, "is required before", rule.Before}, " ")
	case ir.EqualityRule:
		return " is not " + operand
	default:
		return " is not " + rule.Op + " " + operand
	}
}
