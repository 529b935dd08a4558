package analysis

import (
	"slices"
	"strconv"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/syntax"
	"continuum/resolver/analysis/internal/solve"
)

// A pair is one constraint, before and after.
type pair struct {
	*comparison
	entity   string
	was, is  *program.Constraint // is may be nil
	from, to *ir.Constraint
}

func (p *pair) note(class Class, effect Effect, details ...string) *Change {
	p.changes = append(p.changes, Change{Class: class, Effect: effect, Constraint: p.was.Name, Details: details})
	return &p.changes[len(p.changes)-1]
}

func (c *comparison) constraints() {
	// A constraint that has gone, and a new one with its rule, are one that was renamed.
	arrivals, matched := map[string][]*program.Constraint{}, make(map[*program.Constraint]bool, len(c.next.enforced))
	for _, entry := range c.next.IR.Constraints {
		if is := c.next.enforced[entry.Name.Text]; is != nil && c.old.constraints[is.Name] == nil {
			rule := ruleText(entry.Value.Rule)
			arrivals[rule] = append(arrivals[rule], is)
		}
	}
	for _, entity := range c.old.Entities {
		for _, was := range entity.Constraints {
			p := pair{comparison: c, entity: entity.Name, was: was, is: c.next.enforced[was.Name], from: c.old.constraints[was.Name]}
			if _, owner := c.next.Constraint(was.Name); owner == nil {
				if rule := ruleText(p.from.Rule); len(arrivals[rule]) > 0 {
					p.is, arrivals[rule] = arrivals[rule][0], arrivals[rule][1:]
				}
			} else if owner.Name != entity.Name {
				p.is = nil
			}
			matched[p.is] = true
			if p.is == nil {
				p.removed()
				continue
			}
			p.to = c.next.constraints[p.is.Name]
			earlier := len(c.changes)
			p.compare()
			if len(c.changes) > earlier && p.stricter(c.changes[earlier:]) {
				c.rollsBackMore(entity.Name, was.Name, p.is)
			}
		}
	}
	for _, name := range union(c.old.IR.Constraints, c.next.IR.Constraints) {
		was, is := c.old.constraints[name], c.next.constraints[name]
		if enforced := c.next.enforced[name]; enforced != nil && !matched[enforced] {
			c.changes = append(c.changes, Change{Class: NewConstraint, Effect: Harmless, Constraint: name, Details: []string{"now enforced: " + ruleText(is.Rule)}})
			_, owner := c.next.Constraint(name)
			c.rollsBackMore(owner.Name, name, enforced)
		} else if enforced == nil && c.old.enforced[name] == nil && !same(was, is) {
			c.changes = append(c.changes, Change{Class: OtherChange, Effect: Harmless, Constraint: name, Details: []string{"it differs, and neither policy enforces it"}})
		}
	}
}

func (p *pair) removed() {
	change := p.note(ConstraintRemoval, Loosens, "no longer enforced: "+ruleText(p.from.Rule))
	if p.shown <= 0 {
		return
	}
	p.shown--
	e := newEncoder(p.old, p.entity, min(p.budget, constraintBudget))
	if found, _ := p.seek(e, p.newCounterexampleSearch(e, p.was, nil), e.constraint(p.old, p.was, ""), outcome{solve.False, solve.True}); found != nil {
		*change = found.into(*change)
	}
}

func (p *pair) compare() {
	equal := same(p.from, p.to)
	if p.was.Name != p.is.Name {
		// A state carries counts over, but a snapshot's violation_counts go by name.
		p.note(OtherChange, loosensIf(len(p.was.Steps) > 0), arrow("name", p.was.Name, p.is.Name))
	}
	earlier := len(p.changes)
	p.meaning(equal)
	p.applyBounds(p.changes[earlier:])
	p.waivers()
	if equal {
		return
	}
	p.actions()
	if p.was.Priority != p.is.Priority {
		p.note(PriorityChange, loosensIf(p.is.Priority < p.was.Priority), arrow("priority", p.was.Priority.String(), p.is.Priority.String()))
	}
	if was, is := p.was.DecayCheck, p.is.DecayCheck; was != is {
		p.note(DecayIntervalTuning, loosensIf(is == 0 || was != 0 && is > was), arrow("decay_check", duration(p.from.DecayCheck), duration(p.to.DecayCheck)))
	}
	if p.from.Message.Text != p.to.Message.Text {
		p.note(OtherChange, Harmless, arrow("message", p.from.Message.Text, p.to.Message.Text))
	}
	if p.from.ImportedFrom != p.to.ImportedFrom {
		p.note(OtherChange, Harmless, arrow("imported from", p.from.ImportedFrom, p.to.ImportedFrom))
	}
	was, is := *p.from, *p.to
	for _, c := range []*ir.Constraint{&was, &is} {
		r := *c.Rule
		r.Kind, r.Ref, r.Op, r.ValueRef, r.Require, r.Before, r.Within = "", ir.Name{}, ir.Name{}, ir.Name{}, ir.Name{}, ir.Name{}, nil
		r.Value, r.Lo, r.Hi, r.Below, r.Expression, r.Registry, r.Goal = ir.Literal{}, ir.Literal{}, ir.Literal{}, ir.Literal{}, ir.Name{}, ir.Name{}, ir.Name{}
		c.Waivers = nil
		c.Rule, c.OnViolation, c.Escalation, c.DecayCheck, c.ImportedFrom = &r, nil, nil, nil, ""
		c.Priority, c.Gate, c.AppliesWhen, c.ReadyWhen, c.Message = ir.Name{}, ir.Name{}, ir.Name{}, ir.Name{}, ir.Name{}
	}
	p.rest(p.was.Name, same(&was, &is))
}

// wording lists the differences in the constraint's own conditions.
func (p *pair) wording() (details []string) {
	if was, is := ruleText(p.from.Rule), ruleText(p.to.Rule); !sameExpression(ir.Name{Text: was}, ir.Name{Text: is}) {
		details = append(details, arrow("rule", was, is))
	}
	for i, guard := range [2][2]ir.Name{{p.from.AppliesWhen, p.to.AppliesWhen}, {p.from.ReadyWhen, p.to.ReadyWhen}} {
		if !sameExpression(guard[0], guard[1]) {
			details = append(details, arrow([2]string{"applies_when", "ready_when"}[i], syntax.Compact(guard[0].Text), syntax.Compact(guard[1].Text)))
		}
	}
	return details
}

// meaning compares when the constraint is violated, suspended and passed. It
// does no work for one that is as it was, with all that it names.
func (p *pair) meaning(equal bool) {
	var details []string
	if !equal {
		details = p.wording()
	}
	reworded, rule := details != nil, p.to.Rule
	causes := p.causes(rule.Ref, rule.ValueRef, rule.Expression, p.to.AppliesWhen, p.to.ReadyWhen)
	if p.is.Maps != nil && (!p.mapsAreSame(rule.Ref.Text) || p.from.ImportedFrom != p.to.ImportedFrom) && p.was.Maps != nil {
		details = append(details, mapChanges(p.was, p.is)...)
		causes = append(causes, rule.Ref.Text)
	}
	registries := [2]string{p.from.Rule.Registry.Text, rule.Registry.Text}
	if p.is.Registry != nil && (p.registries[registries[1]] || p.readsOtherwise(p.is.Registry)) {
		details, registries[1] = append(details, "the registry "+registries[1]+", or how it is read, has changed"), ""
	}
	if details == nil && causes == nil {
		return
	}
	e := newEncoder(p.old, p.entity, min(p.budget, constraintBudget))
	before, after := e.constraint(p.old, p.was, registries[0]), e.constraint(p.next, p.is, registries[1])
	found, looser := p.seek(e, p.newCounterexampleSearch(e, p.was, p.is), before, after)
	tighter := p.tightens(e, before, after, found != nil)
	milder := !looser && p.deniesLess(e, before, after)
	if !looser && !tighter && !milder && !reworded {
		return
	}
	details = append(details, p.explain(causes)...)
	effect := Harmless
	switch {
	case found != nil:
		effect = Loosens
		change := p.note(Relaxation, effect, details...)
		*change = found.into(*change)
	case looser && min(e.Budget, p.budget) < 0:
		effect = Undecided
		p.note(OtherChange, effect, append(details, "the budget for comparing the two ran out")...)
	case looser:
		effect = Undecided
		p.note(OtherChange, effect, append(details, "it may let more through, though no example was found")...)
	case milder:
		effect = Undecided
		p.note(OtherChange, effect, append(details, "a call that suspended it, and so was denied, may now be a violation that a gate does not deny")...)
	case !tighter:
		p.note(OtherChange, effect, append(details, "it gives the same verdicts")...)
	}
	if tighter && effect != Undecided {
		p.note(Tightening, Harmless, details...)
	}
	if !sameExpression(p.from.AppliesWhen, p.to.AppliesWhen) && effect != Undecided {
		p.note(ScopeChange, effect, arrow("applies_when", syntax.Compact(p.from.AppliesWhen.Text), syntax.Compact(p.to.AppliesWhen.Text)))
	}
}

// seek returns a confirmed example of a loosening, and whether there may be one at all.
func (c *comparison) seek(e *encoder, cs *counterexampleSearch, before, after outcome) (found *example, possible bool) {
	start := min(c.budget, constraintBudget)
	defer func() { c.budget -= start - e.Budget }()
	if before == after && e.Budget >= 0 {
		return nil, false
	}
	for _, loosening := range e.loosenings(before, after) {
		answer, model := e.Solve(loosening)
		possible = possible || answer != solve.Impossible
		if model != nil {
			found = cs.fromModel(model)
			if found != nil && found.plain {
				break
			}
		}
		if found != nil {
			break
		}
	}
	if possible && (found == nil || !found.plain) {
		found = cs.search(found)
	}
	return cs.polish(found), possible
}

// tightens reports whether some snapshot may fare worse. Beside a relaxation,
// that is worth saying only of a sound snapshot which the resolver confirms.
func (p *pair) tightens(e *encoder, before, after outcome, confirm bool) bool {
	start := e.Budget
	defer func() { p.budget -= start - e.Budget }()
	if before == after {
		return false
	}
	ways := e.loosenings(after, before)
	if !confirm {
		answer, _ := e.Solve(e.Or(ways...))
		return answer != solve.Impossible
	}
	_, model := e.Solve(ways[0])
	return model != nil && p.newCounterexampleSearch(e, p.was, p.is).worse(model)
}

// readsOtherwise reports whether a snapshot may stand for another state of a registry than it did.
func (p *pair) readsOtherwise(r *program.Registry) bool {
	names := []string{"fired"}
	for _, field := range r.Fields {
		names = append(names, field.Name)
	}
	return slices.ContainsFunc(names, func(name string) bool { return p.dirty[name] != nil })
}

func mapChanges(was, is *program.Constraint) []string {
	items := func(c *program.Constraint) (texts []string) {
		if c.Kind == ir.MembershipRule {
			for _, member := range c.Maps.Members {
				texts = append(texts, literal(ir.Literal{Value: member}))
			}
			return texts
		}
		for _, trigger := range c.Maps.Triggers {
			text := strconv.Quote(trigger.Text)
			switch {
			case trigger.Regex != nil:
				text = "regex " + text
			case trigger.Exact:
				text += ", exactly"
			case trigger.Threshold > 0:
				text += ", or a similarity of " + strconv.FormatFloat(trigger.Threshold, 'f', -1, 64)
			}
			texts = append(texts, text)
		}
		return texts
	}
	if is.Kind == ir.MembershipRule {
		return listChanges("mapped value", items(was), items(is))
	}
	return listChanges("trigger", items(was), items(is))
}

// ruleText writes a rule as in a policy, whole.
func ruleText(r *ir.Rule) string {
	ref, operand := r.Ref.Text, literal(r.Value)+r.ValueRef.Text
	then := " then require " + r.Require.Text + " before " + r.Before.Text
	switch r.Kind {
	case ir.RangeRule:
		return ref + " must remain within range(" + literal(r.Lo) + " .. " + literal(r.Hi) + ")"
	case ir.EqualityRule:
		return ref + " must equal " + operand
	case ir.ThresholdRule:
		return strings.TrimSuffix(ref+" must remain below "+literal(r.Below)+" within "+duration(r.Within), " within ")
	case ir.BoundRule:
		return ref + " must remain " + r.Op.Text + " " + operand
	case ir.ConditionalRule:
		return "if " + ref + " " + r.Op.Text + " " + operand + then
	case ir.ContradictionRule:
		return "if " + ref + " contradicts prior_response(same_topic)" + then
	case ir.MembershipRule:
		return ref + " must match mapped_values"
	case ir.TransitionRule:
		return ref + " must follow " + r.Registry.Text
	case ir.ReachabilityRule:
		return ref + " must keep " + strings.TrimSuffix(r.Registry.Text+"."+r.Goal.Text, ".") + " reachable"
	}
	return ref + " must satisfy " + syntax.Compact(r.Expression.Text)
}
