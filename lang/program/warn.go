package program

import (
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/ir"
)

// NotEnforced is the id of the warning for a constraint that does nothing.
const NotEnforced = "not-enforced"

// warn reports what is legal and probably not meant.
func (c *checker) warn() {
	// A library is there to be imported, unless it is also a whole policy.
	mustEnforce := !c.Included || c.policy.Arbiter != nil && len(c.policy.Enforce) > 0
	rules := ruleWarner{diags: c.diags, declared: fieldValues{}, groups: map[string]*ruleGroup{}}
	mapUse := map[*Maps]ir.RuleKind{}
	for _, entry := range c.policy.Constraints {
		constraint := c.constraints[entry.Name.Text]
		if !constraint.enforced && mustEnforce {
			c.warnOfIdle(constraint)
		}
		c.warnOfSteps(constraint)
		rules.warn(constraint)
		if group := constraint.Maps; group != nil {
			if kind, used := mapUse[group]; used && kind != constraint.Kind {
				c.diags.Warnf("shared-maps", entry.Name.At, "the maps of %s serve both a membership and a contradiction rule", constraint.Field.Name).
					WithFix("give each rule a field of its own: now every trigger of an allowed value counts as a contradiction")
			}
			mapUse[group] = constraint.Kind
		}
	}
	c.warnOfQuotes()
	if c.policy.Arbiter != nil {
		c.warnOfArbiter()
	}
}

func (c *checker) warnOfIdle(constraint *checked) {
	entity, name := constraint.entity.Name, constraint.Name
	d := c.diags.Warnf(NotEnforced, constraint.name.At, "%s is not enforced, so it does nothing", name).
		WithFix("list it in enforce { entity: " + entity + "  constraints: [" + name + "] }")
	edit := c.appended("enforce {\n    entity:      " + entity + "\n    constraints: [" + name + "]\n}")
	for _, entry := range c.policy.Enforce {
		if last := entry.Value[len(entry.Value)-1]; entry.Name.Text == entity {
			edit = diag.Edit{Span: diag.Span{File: last.At.File, Start: last.At.End, End: last.At.End}, Text: ", " + name}
		}
	}
	c.offer(d, false, edit)
}

// appended returns the edit that adds a block to the primary domain, which ends with its file.
func (c *checker) appended(block string) diag.Edit {
	file := c.policy.Domain.At.File
	tail := file.Text[len(strings.TrimRight(file.Text, "\n")):]
	return diag.Edit{Span: diag.Span{File: file, Start: len(file.Text), End: len(file.Text)}, Text: "\n\n"[min(len(tail), 2):] + block + "\n"}
}

// offer gives a diagnostic its edit, if the policy was read from source.
func (c *checker) offer(d *diag.Diagnostic, safe bool, edit diag.Edit) {
	if c.FromSource {
		d.WithEdits(safe, edit)
	}
}

func (c *checker) warnOfSteps(constraint *checked) {
	before := constraint.OnViolation
	for _, step := range constraint.Steps {
		// A flag is kept when a step replaces the action.
		if kept := constraint.OnViolation.Effects & Flag; step.Action.Effects|kept < before.Effects|kept || step.Action.Effects < kept {
			d := c.diags.Warnf("weaker-step", constraint.name.At, "at %d violations %s drops from %s to %s", step.At, constraint.Name, before.Text, step.Action.Text).
				WithFix("a step replaces the action: make it at least as strict")
			if constraint.ImportedFrom == "" {
				d.Span = step.written
				c.offer(d, false, diag.Edit{Span: step.written, Text: before.Text})
			}
		}
		before = step.Action
	}
}

// A ruleWarner finds rules that the types of their fields settle, alone or together.
type ruleWarner struct {
	diags    *diag.List
	declared fieldValues           // never narrowed
	groups   map[string]*ruleGroup // by the condition on which they apply
}

// A ruleGroup is the enforced rules that are in force together.
type ruleGroup struct {
	left  fieldValues
	rules map[*eval.Field][]*checked // the latest that narrowed each field
}

func (w *ruleWarner) warn(constraint *checked) {
	rule, at := claimOf(&constraint.Rule), constraint.name.At
	applies, where := eval.Claim{}, "for any value of its declared type"
	if constraint.AppliesWhen != nil {
		applies = constraint.AppliesWhen.Claim()
	}
	// A conditional rule passes by its requirement too.
	excusable := constraint.Kind == ir.ConditionalRule
	switch {
	case !w.declared.allow(applies):
		w.diags.Warnf("never-fails", at, "%s cannot fail: its applies_when is false %s", constraint.Name, where).WithFix("check applies_when against the types")
	case !w.declared.allow(negated(rule)):
		w.diags.Warnf("never-fails", at, "%s cannot fail %s", constraint.Name, where).WithFix("tighten the rule, or remove it")
	case !excusable && !w.declared.allow(rule):
		w.diags.Warnf("never-passes", at, "%s cannot pass %s", constraint.Name, where).WithFix("check the rule against the type")
	// "applies_when: x" with a rule that x breaks is a way to forbid x, but this is never meant.
	case applies.Op != "" && !w.declared.allow(both(applies, negated(rule))):
		w.diags.Warnf("never-fails", at, "%s cannot fail: its rule holds wherever its applies_when does", constraint.Name).WithFix("tighten the rule, or widen applies_when")
	case constraint.enforced && !excusable:
		w.warnOfConflict(constraint, rule)
	}
}

func (w *ruleWarner) warnOfConflict(constraint *checked, rule eval.Claim) {
	const remembered = 32
	group := w.groups[constraint.source.AppliesWhen.Text]
	if group == nil {
		group = &ruleGroup{fieldValues{}, map[*eval.Field][]*checked{}}
		w.groups[constraint.source.AppliesWhen.Text] = group
	}
	if group.left.allow(rule) {
		group.left.require(&rule, true, func(field *eval.Field) {
			earlier := group.rules[field]
			group.rules[field] = append(earlier[max(0, len(earlier)-remembered):], constraint)
		})
		return
	}
	field, other := group.narrowedIn(&rule), "the rules before it"
	if field == nil {
		return
	}
	for _, earlier := range slices.Backward(group.rules[field]) {
		if !w.declared.allow(both(rule, claimOf(&earlier.Rule))) {
			other = earlier.Name
		}
	}
	w.diags.Warnf("conflicting-rules", constraint.name.At, "no value of %s passes both %s and %s", field.Name, constraint.Name, other).
		WithFix("loosen one, or say with applies_when when each is in force")
}

// narrowedIn returns a field on which the group's rules and a claim disagree, or else one that both are about.
func (g *ruleGroup) narrowedIn(claim *eval.Claim) (found *eval.Field) {
	if g.rules[claim.Field] != nil {
		return claim.Field
	}
	for i := range claim.Parts {
		if field := g.narrowedIn(&claim.Parts[i]); field != nil && (found == nil || !g.left.allow(claim.Parts[i])) {
			found = field
		}
	}
	return found
}
