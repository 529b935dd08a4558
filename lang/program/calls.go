package program

import (
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// Calls is what an entity says about the tool calls that it takes.
type Calls struct {
	// ErrorsHaveNoEffect says that a call which ends in an error has changed nothing.
	ErrorsHaveNoEffect bool
	// Commentary lists the fields that may change without the need for a new approval.
	Commentary []*eval.Field
}

// calls runs once every expression has claimed its fields, and before a trace's header does.
func (c *checker) calls() {
	for _, entry := range c.policy.EntityDetails {
		if entity := c.entities[entry.Name.Text]; entity != nil {
			entity.ErrorsHaveNoEffect = entry.Value.ErrorsHaveNoEffect
			for _, name := range entry.Value.Commentary {
				c.commentary(entity, name)
			}
		}
	}
}

func (c *checker) commentary(entity *Entity, name ir.Name) {
	field := c.ownField(entity, name)
	switch {
	case field == nil:
	case field == entity.Key || slices.Contains(entity.Read, field):
		c.diags.Errorf(name.At, "%s is commentary, so an approval ignores it, and yet the policy reads it", name.Text).WithFix("remove commentary")
	default:
		entity.Commentary = append(entity.Commentary, field)
	}
}

// IsUnder reports whether a field comes from a key at the top of a document.
func IsUnder(field *eval.Field, key string) bool {
	return len(field.Path) > 0 && strings.EqualFold(field.Path[0], key)
}

// Declares reports whether some entity has a field that comes from a key at the top of a document.
func (p *Program) Declares(key string) bool {
	return slices.ContainsFunc(p.Entities, func(e *Entity) bool {
		return len(e.Constraints) > 0 && slices.ContainsFunc(e.Fields, func(field *eval.Field) bool { return IsUnder(field, key) })
	})
}

// TakesResults reports whether a gate shows the entity the results of calls.
func (e *Entity) TakesResults() bool {
	return slices.ContainsFunc(e.Fields, func(field *eval.Field) bool { return IsUnder(field, "result") })
}

// TakesOnlyResults reports whether the entity needs a result, and so cannot judge a call before it is made.
func (e *Entity) TakesOnlyResults() bool {
	return slices.ContainsFunc(e.Fields, func(field *eval.Field) bool {
		return IsUnder(field, "result") && !field.Type.Optional && field.Default.Kind() == value.Absent
	})
}

// ReadsResult reports whether the policy has a field for a member of a result, or for all of them.
func (p *Program) ReadsResult(key string) bool {
	return slices.ContainsFunc(p.Entities, func(entity *Entity) bool {
		return slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool {
			return IsUnder(field, "result") && (len(field.Path) == 1 || strings.EqualFold(field.Path[1], key))
		})
	})
}
