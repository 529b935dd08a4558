package program

import (
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/value"
)

// A Ruling is what a gate does with a call.
type Ruling string

// The rulings.
const (
	Allow Ruling = "allow"
	Ask   Ruling = "ask"
	Deny  Ruling = "deny"
)

// Firmness ranks a ruling. One that nobody set is a denial.
func (r Ruling) Firmness() int {
	switch r {
	case Allow:
		return 0
	case Ask:
		return 1
	}
	return 2
}

// Ruling returns what a gate does on a violation whose action has these effects.
func (c *Constraint) Ruling(effects Effects) Ruling {
	switch {
	case c.Gate != "":
		return Ruling(c.Gate)
	case effects == Warn:
		return Allow
	}
	return Deny
}

// CallKeys are those of the document that a hook or the proxy makes of a tool call.
const CallKeys = "session root tool server input kind commands steps reads writes deletes network opaque unclear gate_files annotations phase result client user host branch effects pushes"

// InCalls reports whether the document of a tool call can have a field.
func InCalls(field *eval.Field) bool {
	return field.IsWhole() || slices.Contains(strings.Fields(CallKeys), field.Path[0])
}

// Inputs returns the declared fields that something reads.
func (e *Entity) Inputs() []*eval.Field {
	return slices.DeleteFunc(slices.Clone(e.Read), func(field *eval.Field) bool { return e.Field(field.Name) != field })
}

// ReadsCalls reports whether an entity is written for tool calls: it reads
// something that they have, and needs nothing that they lack.
func (e *Entity) ReadsCalls() bool {
	inputs := e.Inputs()
	return slices.ContainsFunc(inputs, InCalls) && !slices.ContainsFunc(inputs, func(field *eval.Field) bool {
		return !InCalls(field) && !field.Type.Optional && field.Default.Kind() == value.Absent
	})
}

// ReadsKey reports whether the policy has a field for a key, at any depth of a document.
func (p *Program) ReadsKey(key string) bool {
	return slices.ContainsFunc(p.Entities, func(entity *Entity) bool {
		return slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool { return slices.Contains(field.Path, key) })
	})
}

// ReadsArgument reports whether the policy has a field for an argument of a tool, or for all of them.
func (p *Program) ReadsArgument(key string) bool {
	return slices.ContainsFunc(p.Entities, func(entity *Entity) bool {
		return slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool {
			return strings.EqualFold(field.Path[0], "input") && (len(field.Path) == 1 || strings.EqualFold(field.Path[1], key))
		})
	})
}
