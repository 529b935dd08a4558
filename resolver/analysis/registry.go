package analysis

import (
	"cmp"
	"context"
	"slices"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver/reach"
)

// A GoalChange is one goal of a changed registry. A side that lacks the goal is nil.
type GoalChange struct {
	Name   string    `json:"name"`
	Before *Prospect `json:"before"`
	After  *Prospect `json:"after"`
}

// A Prospect is whether a goal can be reached, and how soon.
type Prospect struct {
	Verdict reach.Verdict `json:"verdict"`
	Steps   *int          `json:"steps"`
}

func (p *Prospect) String() string {
	switch {
	case p == nil:
		return "none"
	case p.Steps == nil:
		return string(p.Verdict)
	}
	return string(p.Verdict) + " in " + english.Count(*p.Steps, "step")
}

func (g GoalChange) String() string {
	if g.Before.String() == g.After.String() {
		return "goal " + g.Name + ": still " + g.After.String()
	}
	return arrow("goal "+g.Name, g.Before.String(), g.After.String())
}

func (s *side) registry(name string) *program.Registry {
	if i := slices.IndexFunc(s.Registries, func(r *program.Registry) bool { return r.Name == name }); i >= 0 {
		return s.Registries[i]
	}
	return nil
}

func (c *comparison) compareRegistries() {
	for _, name := range union(c.old.IR.Registries, c.next.IR.Registries) {
		was, is := c.old.registry(name), c.next.registry(name)
		change := Change{Class: RegistryChange, Effect: Loosens, Subject: name}
		switch {
		case was == nil:
			change.Effect, change.Details = Harmless, []string{"a new registry"}
		case is == nil:
			change.Details = []string{"the registry is gone"}
		default:
			change.Details = c.registryDetails(was, is)
		}
		if change.Details == nil {
			continue
		}
		before, after := c.prospects(c.old, was), c.prospects(c.next, is)
		for _, goal := range union(before, after) {
			g := GoalChange{goal, find(before, goal), find(after, goal)}
			change.Goals = append(change.Goals, g)
			if g.Before != nil && g.After != nil && slices.Contains([]reach.Verdict{g.Before.Verdict, g.After.Verdict}, reach.Unknown) {
				change.Effect = Undecided
			}
		}
		c.changes, c.registries[name] = append(c.changes, change), true
	}
}

func find(prospects ir.Table[*Prospect], goal string) *Prospect {
	if i := slices.IndexFunc(prospects, func(e ir.Entry[*Prospect]) bool { return e.Name.Text == goal }); i >= 0 {
		return prospects[i].Value
	}
	return nil
}

func (c *comparison) registryDetails(was, is *program.Registry) (details []string) {
	var expressions []ir.Name
	tidy := func(expression *ir.Name) {
		expressions = append(expressions, *expression)
		respace(expression)
	}
	before, after := was.IR.Meaning(tidy), is.IR.Meaning(tidy)
	for _, field := range slices.Concat(was.Fields, is.Fields) {
		expressions = append(expressions, ir.Name{Text: cmp.Or(field.Set, field).Name})
	}
	details = slices.Concat(tableChanges("transition", before.Transitions, after.Transitions), tableChanges("goal", before.Goals, after.Goals),
		tableChanges("invariant", before.Invariants, after.Invariants), tableChanges("dead end", before.DeadEnds, after.DeadEnds))
	if !same(&before.Initial, &after.Initial) {
		details = append(details, "its initial state differs")
	}
	if before.Requires.Text != after.Requires.Text {
		details = append(details, arrow("requires", before.Requires.Text, after.Requires.Text))
	}
	if before.Coverage.Text != after.Coverage.Text {
		details = append(details, arrow("coverage", before.Coverage.Text, after.Coverage.Text))
	}
	if details == nil && !same(before, after) {
		details = append(details, "its entity, or the order of its parts, differs")
	}
	return append(details, c.explain(c.causes(expressions...))...)
}

func tableChanges[T any](noun string, before, after ir.Table[*T]) (details []string) {
	was, is := before.ByName(), after.ByName()
	for _, name := range union(before, after) {
		switch {
		case was[name] == nil:
			details = append(details, noun+" added: "+name)
		case is[name] == nil:
			details = append(details, noun+" removed: "+name)
		case !same(was[name], is[name]):
			details = append(details, noun+" changed: "+name)
		}
	}
	return details
}

func (c *comparison) prospects(s *side, registry *program.Registry) (prospects ir.Table[*Prospect]) {
	const mostStates = 1_000_000
	if registry == nil || len(registry.Goals) == 0 {
		return nil
	}
	perState := 10 + len(registry.Transitions)/4
	question := reach.Question{Budget: reach.Budget{MaxStates: max(1, min(mostStates, c.budget/4/perState))}}
	report, err := reach.New(s.Program, registry).Ask(context.Background(), question)
	if err != nil {
		for _, goal := range registry.Goals {
			prospects.Add(ir.Name{Text: goal.Name}, &Prospect{Verdict: reach.Unknown})
		}
		return prospects
	}
	c.budget -= report.States * perState
	for _, answer := range report.Goals {
		prospect := &Prospect{Verdict: answer.Verdict}
		if answer.Steps != nil && *answer.Shortest {
			prospect.Steps = answer.Steps
		}
		prospects.Add(ir.Name{Text: answer.Name}, prospect)
	}
	return prospects
}
