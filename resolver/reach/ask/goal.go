package ask

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/reach"
)

// Program returns a policy that has the question's constants and its goal, and that goal's name. The policy that was asked about is not changed.
func (q *Query) Program() (*program.Program, string, error) {
	asked := q.Policy
	if len(q.Set) > 0 {
		var err error
		if asked, err = asked.With(q.Set); err != nil {
			return nil, "", err
		}
	}
	if !q.Avoid && q.conditions == nil {
		return asked, q.Subject.Name, nil
	}
	policy := *asked.IR
	at := slices.IndexFunc(policy.Registries, func(e ir.Entry[*ir.Registry]) bool { return e.Name.Text == q.Subject.Registry.Name })
	registry := *policy.Registries[at].Value
	policy.Registries, registry.Goals = slices.Clone(policy.Registries), slices.Clone(registry.Goals)
	policy.Registries[at].Value = &registry
	name, conditions := policy.Registries[at].Name, q.conditions
	for _, goal := range registry.Goals {
		if goal.Name.Text == q.Subject.Name {
			name, conditions = goal.Name, append([]string{"(" + goal.Value.Condition.Text + "\n)"}, conditions...)
			if !strings.ContainsAny(goal.Value.Condition.Text, "/#") { // so it ends in no comment
				conditions[0] = "(" + goal.Value.Condition.Text + ")"
			}
		}
	}
	family, _, _ := strings.Cut(q.Subject.Name, "[")
	name.Text = family + "AsAsked"
	for q.Subject.Registry.Goal(name.Text) != nil {
		name.Text += "Now"
	}
	// Play stops at a goal that is to be avoided, so that no way to a state beyond its reach leads through it.
	registry.Goals.Add(name, &ir.Goal{Condition: ir.Name{Text: strings.Join(conditions, " and "), At: name.At}, Ending: q.Avoid})
	diags := new(diag.List)
	checked := program.Check(&policy, program.Context{}, diags)
	if diags.Errors() > 0 {
		return nil, "", fmt.Errorf("the question is no condition on the state of %s: %s", q.Subject.Registry.Name, english.List(conditions))
	}
	return checked, name.Text, nil
}

// Verdict reads the answer to the question from a search for its goal, which must explore if the goal is to be avoided.
// The sentence is empty if the search says it all.
func (q *Query) Verdict(registry *program.Registry, a *reach.Answer) (reach.Verdict, string) {
	isWay := a.Verdict == reach.Reachable || a.Verdict == reach.Conditional
	switch {
	case q.Avoid:
		return q.avoidance(registry, a)
	case !q.NoLuck || !isWay || !a.Chance || a.NeedsLuck != nil && !*a.NeedsLuck:
		return a.Verdict, ""
	case a.NeedsLuck != nil && !hasProposed(registry):
		return reach.Unreachable, "No: every way to it needs luck."
	}
	return reach.Unknown, "No way was found that needs no luck, and it is not proved that there is none."
}

func hasProposed(registry *program.Registry) bool {
	return slices.ContainsFunc(registry.Transitions, func(t *program.Transition) bool { return t.Proposed })
}

func (q *Query) avoidance(registry *program.Registry, a *reach.Answer) (reach.Verdict, string) {
	name := q.Subject.Name
	switch {
	case !registry.Complete:
		return reach.Unknown, "Coverage is partial, so a transition that is not listed may lead to " + name + "."
	case a.Verdict == reach.Unreachable || a.Verdict == reach.Conditional:
		return reach.Reachable, "Yes: no established transition leads to " + name + "."
	case a.LosingPath != nil:
		var moves []string
		for _, step := range a.LosingPath {
			moves = append(moves, step.Move())
		}
		return reach.Reachable, fmt.Sprintf("Yes: after %s, %s can no longer happen.", strings.Join(moves, ", "), name)
	case a.LostStates == nil || *a.LostStates > 0:
		return reach.Unknown, "The search did not settle whether " + name + " can be avoided."
	case mayLoop(registry) || hasProposed(registry):
		return reach.Unknown, "No established play gets beyond the reach of " + name + ". One that goes on for ever, or a proposed transition, may still avoid it."
	}
	return reach.Unreachable, "No: every play that goes on comes to " + name + "."
}

// mayLoop is false if no play returns to a state. A transition is in no loop if it has a limit, or moves a field one way while no
// transition that may be in a loop does anything else to that field.
func mayLoop(registry *program.Registry) bool {
	open := slices.DeleteFunc(slices.Clone(registry.Transitions), func(t *program.Transition) bool { return t.Limit > 0 })
	for before := -1; before != len(open); {
		before = len(open)
		ways := map[string]string{}
		for _, t := range open {
			for _, outcome := range t.Outcomes {
				for _, step := range outcome.Effect {
					way := direction(step)
					if known, seen := ways[step.Field.Name]; seen && known != way {
						way = ""
					}
					ways[step.Field.Name] = way
				}
			}
		}
		open = slices.DeleteFunc(open, func(t *program.Transition) bool {
			return !slices.ContainsFunc(t.Outcomes, func(outcome program.Outcome) bool {
				return !slices.ContainsFunc(outcome.Effect, func(step program.Assignment) bool { return ways[step.Field.Name] != "" })
			})
		})
	}
	return len(open) > 0
}

// direction returns += or -= for a step by a positive literal, and otherwise "".
func direction(step program.Assignment) string {
	if n, whole := value.ParseNumber(step.Value.Text).Int(); step.Op == "=" || !whole || n < 1 {
		return ""
	}
	return step.Op
}
