package translate

import (
	"maps"
	"slices"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// A binding gives a value to each variable of a transition's loops.
type binding struct {
	values map[string]value.Value
	names  []string // how each value appears in the name of the transition
}

// bindings returns every combination of the loops' values.
func (s *section) bindings(loops []syntax.Loop, entity string) []binding {
	all := []binding{{values: map[string]value.Value{}}}
	for i := range loops {
		name, list := s.name(loops[i].Variable), s.literal(&loops[i].List)
		_, isField := s.declared[[2]string{"field of " + entity, name.Text}]
		_, isBound := all[0].values[name.Text]
		switch items := list.Value.Items(); {
		case isField || isBound || s.constants[name.Text] != nil:
			s.diags.Errorf(name.At, "%s is already a field, a constant or the variable of a for", name.Text).WithFix("choose another name")
		case !list.Value.Usable():
		case list.Value.Kind() != value.List || len(items) == 0:
			s.diags.Errorf(list.At, "for needs a list with something in it").WithFix(`write for ` + name.Text + ` in ["a", "b"], or name a constant that is a list`)
		case len(all)*len(items) > program.MaxMoves:
			s.diags.Errorf(list.At, "this would make more than the limit of %d transitions", program.MaxMoves)
		default:
			all = extend(all, name.Text, items)
			continue
		}
		return nil
	}
	return all
}

func extend(bindings []binding, variable string, items []value.Value) (extended []binding) {
	for _, b := range bindings {
		for _, item := range items {
			values := maps.Clone(b.values)
			values[variable] = item
			extended = append(extended, binding{values, append(slices.Clone(b.names), nameOf(item))})
		}
	}
	return extended
}

// nameOf is a map's "name" if it has one, and otherwise all that the value holds.
func nameOf(v value.Value) string {
	var parts []string
	switch v.Kind() {
	case value.Text:
		return v.Text()
	case value.List:
		for _, item := range v.Items() {
			parts = append(parts, nameOf(item))
		}
	case value.Map:
		if name, named := v.Lookup("name"); named {
			return nameOf(name)
		}
		for _, entry := range v.Entries() {
			parts = append(parts, nameOf(entry.Value))
		}
	default:
		return string(ir.AppendJSON(nil, v))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// repeat adds a transition for each binding of its loops.
func (s *section) repeat(r *ir.Registry, registry string, block *syntax.Transition, template *ir.Transition, entity string) {
	before := s.diags.Errors()
	for _, b := range s.bindings(block.Loops, entity) {
		name := s.name(block.Name)
		name.Text += "[" + strings.Join(b.names, "/") + "]"
		if s.diags.Errors() > before || len(r.Transitions) > program.MaxMoves || !s.declare("transition of "+registry, name) {
			return
		}
		t := *template
		t.Requires, t.Effect, t.Outcomes = s.substitute(t.Requires, b), s.substituteAll(t.Effect, b), nil
		for _, outcome := range template.Outcomes {
			t.Outcomes.Add(outcome.Name, s.substituteAll(outcome.Value, b))
		}
		t.Label.Text = b.fill(t.Label.Text)
		r.Transitions.Add(name, &t)
	}
}

func (s *section) substituteAll(effect []ir.Assignment, b binding) []ir.Assignment {
	effect = slices.Clone(effect)
	for i := range effect {
		effect[i].Value = s.substitute(effect[i].Value, b)
	}
	return effect
}

// substitute writes each variable of an expression, or key of one, as its value.
func (s *section) substitute(expression ir.Name, b binding) ir.Name {
	source := expression.Text
	tokens := slices.Collect(syntax.Tokens(source))
	word := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i].In(source)
	}
	var text strings.Builder
	copied := 0
	for i := 0; i < len(tokens); i++ {
		v, bound := b.values[word(i)]
		if !bound || word(i-1) == "." || word(i-1) == "?." {
			continue
		}
		text.WriteString(source[copied:tokens[i].Start])
		for ; v.Kind() == value.Map && word(i+1) == "."; i += 2 {
			inner, has := v.Lookup(word(i + 2))
			if !has {
				s.diags.Errorf(expression.At, "%s has no key %s", plain.Shorten(string(ir.AppendJSON(nil, v))), plain.Quoted(word(i+2))).
					WithFix("give every element of the list the same keys")
				return expression
			}
			v = inner
		}
		literal := string(ir.AppendJSON(nil, v))
		if v.Kind() == value.Number && v.Negative() {
			literal = "(" + literal + ")"
		}
		text.WriteString(literal)
		copied = int(tokens[i].End)
	}
	expression.Text = text.String() + source[copied:]
	return expression
}

// fill replaces {variable} and {variable.key} in a label.
func (b binding) fill(label string) string {
	var pairs []string
	for variable, v := range b.values {
		pairs = append(pairs, "{"+variable+"}", nameOf(v))
		for _, entry := range v.Entries() {
			pairs = append(pairs, "{"+variable+"."+entry.Key.Text()+"}", nameOf(entry.Value))
		}
	}
	return strings.NewReplacer(pairs...).Replace(label)
}
