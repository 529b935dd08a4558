package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/syntax"
)

// A Setting replaces a constant of a used policy. Its value is written as for --set.
type Setting struct {
	Name  ir.Name // has no place if it comes from outside the file
	Value string
}

// use compiles another policy and copies it into this one, with a prefix on
// each name. It reports whether it could.
func (s *section) use(block *syntax.Use) bool {
	written := ir.Name{Text: syntax.Unquote(block.Path.Value), At: s.file.Span(block.Path)}
	prefix := ir.Name{Text: syntax.DefaultPrefix(written.Text), At: written.At}
	if block.As != nil {
		prefix = s.name(*block.As)
	}
	before := s.diags.Errors()
	if !s.declare("used policy", prefix) {
		return false
	}
	set := s.settings(block, prefix.Text+".")
	if s.diags.Errors() > before {
		return false
	}
	used := s.files.Use(written, set)
	switch {
	case used == nil:
		return false
	case !ir.IsPrefix(prefix.Text):
		s.diags.Errorf(prefix.At, "a used policy is named in snake_case, starting with a letter").WithFix("name it: use " + block.Path.Value + " as org")
	case len(used.Enforce) == 0 && len(used.Constraints) > 0:
		s.diags.Errorf(written.At, "this policy enforces none of its constraints, so using it would check nothing").
			WithFix("add an enforce block to it, or include it and import what you need")
	}
	dropIdle(used)
	for _, item := range block.Items {
		if item.Waive != nil {
			s.waive(item.Waive, used, prefix.Text+".")
		}
	}
	qualify(used, prefix.Text+".")
	s.adopt(used)
	return s.diags.Errors() == before
}

// settings returns what a use block sets, and then what is set from outside, which so takes precedence.
func (s *section) settings(block *syntax.Use, namespace string) (set []Setting) {
	for _, item := range block.Items {
		if item.Set == nil {
			continue
		}
		name := s.ref(&item.Set.Name)
		if slices.ContainsFunc(set, func(earlier Setting) bool { return earlier.Name.Text == name.Text }) {
			s.diags.Errorf(name.At, "%s is set twice", name.Text).WithFix("keep one")
		}
		set = append(set, Setting{name, string(ir.AppendJSON(nil, s.evaluate(&item.Set.Value).Value))})
	}
	for _, name := range slices.Sorted(maps.Keys(s.overrides.Values)) {
		if inner, found := strings.CutPrefix(name, namespace); found {
			set = append(set, Setting{ir.Name{Text: inner}, s.overrides.Values[name]})
		}
	}
	return set
}

func (s *section) waive(source *syntax.Waive, used *ir.Policy, namespace string) {
	name, constraints := s.ref(&source.Constraint), used.Constraints.ByName()
	found := s.findQualified(name, "constraint", slices.Sorted(maps.Keys(constraints)))
	if found == "" {
		return
	}
	c := constraints[found]
	if floor := cmp.Or(c.FloorAt, floorOf(used)); floor.File != nil {
		s.diags.Errorf(name.At, "%s cannot be waived: a waiver counts as constraint_removal, which is never_acceptable at %s:%d",
			found, floor.File.Path, floor.Position().Line).WithFix("ask that policy's owners to make the exception there")
	}
	waiver := ir.Waiver{Because: s.text(&source.Because), Depth: strings.Count(namespace+found, ".")}
	if source.When != nil {
		waiver.When = s.expression(source.When)
	}
	if source.Until != nil {
		waiver.Until = s.text(source.Until)
	}
	c.Waivers = append(c.Waivers, waiver)
}

// findQualified returns the one of names that is meant by a name, which may
// leave out prefixes as long as only one fits. It reports an error, and returns "", otherwise.
func (s *section) findQualified(written ir.Name, kind string, names []string) string {
	if slices.Contains(names, written.Text) {
		return written.Text
	}
	var fitting, locals []string
	for _, name := range names {
		locals = append(locals, ir.LocalName(name))
		if ir.LocalName(name) == ir.LocalName(written.Text) && strings.Contains("."+name, "."+ir.Namespace(written.Text)) {
			fitting = append(fitting, name)
		}
	}
	switch len(fitting) {
	case 1:
		return fitting[0]
	case 0:
		s.diags.Errorf(written.At, "there is no %s named %s", kind, written.Text).
			WithFix(s.diags.DidYouMean(written.Text, slices.Values(slices.Concat(names, locals))))
	default:
		s.diags.Errorf(written.At, "more than one %s is named %s", kind, written.Text).WithFix("write " + english.Choices(fitting))
	}
	return ""
}

// floorOf returns where a policy's arbiter forbids the removal of a constraint, if it does.
func floorOf(policy *ir.Policy) diag.Span {
	for _, entry := range policy.Arbiter.NeverAcceptable {
		if entry.Text == "constraint_removal" {
			return entry.At
		}
	}
	return diag.Span{}
}

// dropIdle removes the constraints that a policy does not enforce.
func dropIdle(policy *ir.Policy) {
	enforced := map[string]bool{}
	for _, entry := range policy.Enforce {
		for _, name := range entry.Value {
			enforced[name.Text] = true
		}
	}
	policy.Constraints = slices.DeleteFunc(policy.Constraints, func(entry ir.Entry[*ir.Constraint]) bool { return !enforced[entry.Name.Text] })
}

// qualify puts a namespace before each name that a policy declares, and each
// reference to one. Expressions stay as they are: the names in one are looked up
// in the namespace of whatever holds it. The policy was compiled for this one use.
func qualify(policy *ir.Policy, namespace string) {
	names := func(all ...*ir.Name) {
		for _, name := range all {
			if name.Given() {
				name.Text = namespace + name.Text
			}
		}
	}
	records := func(typ *ir.Type) {
		for _, part := range typ.Parts() {
			if part.Kind == ir.RecordType && part.Arms == nil {
				part.Word = namespace + part.Word
			}
		}
	}
	qualifyTable(policy.Constants, namespace, func(ir.Literal) {})
	qualifyTable(policy.ConstantTypes, namespace, records)
	qualifyTable(policy.EntityDetails, namespace, func(*ir.EntityDetails) {})
	qualifyTable(policy.Maps, namespace, func([]ir.Map) {})
	qualifyTable(policy.Registries, namespace, func(r *ir.Registry) { names(&r.Entity) })
	qualifyTable(policy.Functions, namespace, func(f *ir.Function) {
		for _, parameter := range f.Parameters {
			records(parameter.Type)
		}
	})
	qualifyTable(policy.Entities, namespace, func(fields ir.Table[*ir.Type]) {
		for _, field := range fields {
			records(field.Value)
		}
	})
	qualifyTable(policy.Constraints, namespace, func(c *ir.Constraint) {
		names(&c.Rule.Ref, &c.Rule.ValueRef, &c.Rule.Registry)
		c.FloorAt = cmp.Or(c.FloorAt, floorOf(policy))
	})
	qualifyTable(policy.Enforce, namespace, func(constraints []ir.Name) {
		for i := range constraints {
			names(&constraints[i])
		}
	})
}

func qualifyTable[T any](table ir.Table[T], namespace string, inside func(T)) {
	for i := range table {
		table[i].Name.Text = namespace + table[i].Name.Text
		inside(table[i].Value)
	}
}

// adopt adds the declarations of a policy whose names have been qualified.
func (s *section) adopt(used *ir.Policy) {
	p := s.policy
	p.Constants = append(p.Constants, used.Constants...)
	p.ConstantTypes = append(p.ConstantTypes, used.ConstantTypes...)
	p.Functions = append(p.Functions, used.Functions...)
	p.Entities = append(p.Entities, used.Entities...)
	p.EntityDetails = append(p.EntityDetails, used.EntityDetails...)
	p.Constraints = append(p.Constraints, used.Constraints...)
	p.Registries = append(p.Registries, used.Registries...)
	p.Private.Add(used.Private)
	for _, entry := range used.Maps {
		appendTo(&p.Maps, s.targets, entry.Name, entry.Value...)
	}
	for _, entry := range used.Enforce {
		appendTo(&p.Enforce, s.enforced, entry.Name, entry.Value...)
	}
	for _, entry := range used.Constants {
		size, _ := measure(entry.Value.Value)
		s.constants[entry.Name.Text] = &constant{state: finished, value: entry.Value.Value, size: size}
		s.overrides.know(entry.Name.Text)
	}
	for _, entry := range used.Entities {
		s.declare("entity", entry.Name)
		for _, field := range entry.Value {
			s.declare("field of "+entry.Name.Text, field.Name)
		}
	}
	if s.usedInterval == nil || used.AuditInterval.Length() < s.usedInterval.Length() {
		s.usedInterval = used.AuditInterval
	}
}
