package translate

import (
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
)

// Merge adds to a policy some of the constraints of another, under a namespace, as "use" would. It changes both.
func Merge(policy, other *ir.Policy, namespace string, constraints []string) {
	for i := range other.Enforce {
		names := &other.Enforce[i].Value
		*names = slices.DeleteFunc(*names, func(name ir.Name) bool { return !slices.Contains(constraints, name.Text) })
	}
	other.Enforce = slices.DeleteFunc(other.Enforce, func(entry ir.Entry[[]ir.Name]) bool { return len(entry.Value) == 0 })
	dropIdle(other)
	dropIdleEntities(other)
	qualify(other, namespace)
	s := (&unit{diags: new(diag.List), overrides: new(Overrides)}).emptySection(nil)
	s.policy = policy
	s.adopt(other)
}

// dropIdleEntities leaves no entity that would take a document and have no constraint to judge it by.
func dropIdleEntities(policy *ir.Policy) {
	enforced, records := policy.Enforce.ByName(), map[string]bool{}
	note := func(typ *ir.Type) {
		for _, part := range typ.Parts() {
			records[part.Word] = true
		}
	}
	for _, entity := range policy.Entities {
		for _, field := range entity.Value {
			note(field.Value)
		}
	}
	for _, constant := range policy.ConstantTypes {
		note(constant.Value)
	}
	for _, function := range policy.Functions {
		for _, parameter := range function.Value.Parameters {
			note(parameter.Type)
		}
	}
	idle := func(entity string) bool { return enforced[entity] == nil && !records[entity] }
	policy.Entities = slices.DeleteFunc(policy.Entities, func(e ir.Entry[ir.Table[*ir.Type]]) bool { return idle(e.Name.Text) })
	policy.EntityDetails = slices.DeleteFunc(policy.EntityDetails, func(e ir.Entry[*ir.EntityDetails]) bool { return idle(e.Name.Text) })
	policy.Registries = slices.DeleteFunc(policy.Registries, func(e ir.Entry[*ir.Registry]) bool { return idle(e.Value.Entity.Text) })
	policy.Maps = slices.DeleteFunc(policy.Maps, func(e ir.Entry[[]ir.Map]) bool { return idle(strings.TrimSuffix(ir.Namespace(e.Name.Text), ".")) })
	for _, details := range policy.EntityDetails {
		if enforced[details.Name.Text] == nil {
			details.Value.When = ir.Name{}
		}
	}
}
