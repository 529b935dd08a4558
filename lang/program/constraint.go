package program

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/plain"
)

// checked is a constraint, with what later checks need of it.
type checked struct {
	Constraint
	source   *ir.Constraint
	name     ir.Name
	entity   *Entity // nil if its rule has an error
	enforced bool
}

func (c *checker) constraint(name ir.Name, source *ir.Constraint) {
	result := &checked{source: source, name: name, Constraint: Constraint{
		Name: name.Text, ImportedFrom: source.ImportedFrom, DecayCheck: source.DecayCheck.Length(), Gate: source.Gate.Text,
	}}
	c.constraints[name.Text] = result
	defer c.scope.Enter(ir.Namespace(name.Text))()
	c.pascalCase(name, "a constraint")
	c.duration(source.DecayCheck, name)
	if source.ImportedFrom != "" && !isName(source.ImportedFrom) {
		c.diags.Errorf(name.At, "imported_from must be the name of a domain")
	}
	if !source.Priority.Given() {
		c.missing(name, "constraint", "priority: high")
	} else if c.oneOf(source.Priority, "a priority", priorityNames[:]) {
		result.Priority = Priority(slices.Index(priorityNames[:], source.Priority.Text))
	}
	if len(source.OnViolation) == 0 {
		c.missing(name, "constraint", "on_violation: flag")
	}
	result.OnViolation = c.action(source.OnViolation)
	result.Steps = c.steps(source.Escalation, name)
	if source.Gate.Given() {
		c.oneOf(source.Gate, "what a gate can do", []string{"allow", "ask", "deny"})
	}
	if source.Rule == nil {
		c.missing(name, "constraint", "rule: Entity.field must remain <= 5")
		return
	}
	c.rule(result)
	if result.entity == nil {
		return
	}
	if source.AppliesWhen.Given() {
		result.AppliesWhen = c.scope.Condition(result.entity.Entity, source.AppliesWhen)
	}
	if source.ReadyWhen.Given() {
		result.ReadyWhen = c.scope.Condition(result.entity.Entity, source.ReadyWhen)
	}
	c.waivers(result)
	if source.Message.Given() {
		result.Message = c.message(source.Message, result.entity)
	}
}

func (c *checker) steps(sources []ir.Step, constraint ir.Name) []Step {
	var steps []Step
	var seen map[int64]bool
	for _, source := range sources {
		var names []ir.Name
		for word := range strings.SplitSeq(source.Action.Text, "+") {
			names = append(names, ir.Name{Text: strings.TrimSpace(word), At: source.Action.At})
		}
		at, _ := source.At.Value.Int()
		switch {
		case source.At.Given() && !source.At.Value.Usable():
		case at < 1:
			c.diags.Errorf(cmp.Or(source.At.At, constraint.At), "a step is at a whole number of violations, from 1")
		case seen[at]:
			c.diags.Errorf(source.At.At, "there is already a step at %d violations", at).WithFix("join their actions with +, or change the count")
		case source.Consecutive && source.Within != nil:
			c.diags.Errorf(source.At.At, "a step counts violations in a row or within a time, not both")
		}
		if seen == nil {
			seen = map[int64]bool{}
		}
		seen[at] = true
		c.duration(source.Within, constraint)
		steps = append(steps, Step{At: at, Action: c.action(names), Within: source.Within, Consecutive: source.Consecutive, written: cmp.Or(source.Action.At, constraint.At)})
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	return steps
}

func (c *checker) message(source ir.Name, entity *Entity) []MessagePart {
	pieces, closed := ir.SplitMessage(source.Text)
	if !closed {
		c.diags.Errorf(source.At, `a "{" in this message is not closed`).WithFix(`write {field}, or "{{" for a brace`)
	}
	var parts []MessagePart
	for i := 0; i < len(pieces); i += 2 {
		part := MessagePart{Text: plain.Escaped(pieces[i])}
		if i+1 < len(pieces) {
			part.Value = c.scope.Expression(entity.Entity, ir.Name{Text: pieces[i+1], At: source.At})
		}
		parts = append(parts, part)
	}
	return parts
}

func (c *checker) enforce() {
	for _, entry := range c.policy.Enforce {
		entity := c.entity(entry.Name.Text, entry.Name.At)
		if len(entry.Value) == 0 {
			c.diags.Errorf(entry.Name.At, "no constraints are listed for %s", entry.Name.Text)
		}
		for _, name := range entry.Value {
			switch constraint := c.constraints[name.Text]; {
			case constraint == nil && (c.Excused.Has("constraint", name.Text) || c.Excused.Has("import", name.Text) || c.Excused.Has("domain", "")):
			case constraint == nil:
				c.diags.Errorf(c.place(name.At), "there is no constraint named %s", plain.Shorten(name.Text)).
					WithFix(c.diags.DidYouMean(name.Text, maps.Keys(c.constraints)))
			case entity == nil || constraint.entity == nil:
			case constraint.entity != entity:
				c.diags.Errorf(name.At, "%s is about %s, and cannot be enforced on %s", name.Text, constraint.entity.Name, entity.Name).
					WithFix("list it under entity: " + constraint.entity.Name)
			case constraint.enforced:
				c.diags.Errorf(name.At, "%s is listed twice for %s", name.Text, entity.Name).WithFix("keep one")
			default:
				constraint.enforced = true
				entity.Constraints = append(entity.Constraints, &constraint.Constraint)
			}
		}
	}
}
