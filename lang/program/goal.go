package program

import (
	"slices"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/syntax"
)

// Endings returns the goals at which play stops.
func (r *Registry) Endings() []*Goal {
	return slices.DeleteFunc(slices.Clone(r.Goals), func(g *Goal) bool { return !g.Ending })
}

// Invariant returns the "always" with that name, or nil.
func (r *Registry) Invariant(name string) *Goal {
	if i := slices.IndexFunc(r.Invariants, func(g *Goal) bool { return g.Name == name }); i >= 0 {
		return r.Invariants[i]
	}
	return nil
}

// A namedGoal is a goal that other conditions may name.
type namedGoal struct {
	source   ir.Name
	text     string // with the goals that it names written out; empty after an error
	underWay bool
	done     bool
}

func (c *checker) goals(r *Registry, table ir.Table[*ir.Goal], what string) (goals []*Goal) {
	for _, entry := range table {
		c.pascalCase(entry.Name, what)
		if !entry.Value.Condition.Given() {
			c.missing(entry.Name, "goal", "condition: paid")
		}
		goals = append(goals, &Goal{Name: entry.Name.Text, Holds: c.guard(r, entry.Value.Condition), Ending: entry.Value.Ending})
	}
	return goals
}

// withGoals writes out the goals that a condition names. It returns "" after an error.
func (c *checker) withGoals(r *Registry, source ir.Name, depth int) string {
	const mostBytes = 1 << 18
	var text strings.Builder
	copied, previous := 0, ""
	for token := range syntax.Tokens(source.Text) {
		word := token.In(source.Text)
		goal, isMember := r.named[word], previous == "." || previous == "?."
		previous = word
		if goal == nil || isMember || r.Entity.Has(word) {
			continue
		}
		if _, isConstant := c.scope.Constants[word]; isConstant {
			continue
		}
		if goal.underWay {
			c.diags.Errorf(source.At, "the goal %s is defined in terms of itself", word)
			return ""
		}
		if !goal.done && depth < ir.MaxNesting {
			goal.underWay = true
			goal.text = c.withGoals(r, goal.source, depth+1)
			goal.underWay, goal.done = false, true
		}
		if !goal.done || text.Len()+len(goal.text) > mostBytes {
			c.diags.Errorf(source.At, "the goals that this names are nested deeper than %d, or come to over %d KiB", ir.MaxNesting, mostBytes>>10)
			return ""
		}
		if goal.text == "" {
			return ""
		}
		text.WriteString(source.Text[copied:token.Start] + "(" + goal.text + ")")
		copied = int(token.End)
	}
	if copied == 0 {
		return source.Text
	}
	return text.String() + source.Text[copied:]
}
