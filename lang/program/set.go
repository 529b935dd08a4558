package program

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

func quoted(text string) string { return string(ir.AppendJSON(nil, value.OfText(text))) }

// memberTest is the expression that says whether a set holds one of its members.
func memberTest(member *eval.Field) string { return quoted(member.Member) + " in " + member.Set.Name }

// setEffect turns a change to a set into changes to its members.
func (c *checker) setEffect(r *Registry, set *eval.Field, step ir.Assignment) (effect []Assignment) {
	e := c.overState(r, c.scope.Expression(r.Entity.Entity, step.Value), step.Value)
	if e == nil {
		return nil
	}
	assign := func(member *eval.Field, text string) {
		effect = append(effect, Assignment{member, "=", c.scope.Condition(r.Entity.Entity, ir.Name{Text: text, At: step.Value.At})})
	}
	tree, adds := c.scope.Tree(r.Entity.Entity, e), step.Op.Text != "-="
	if tree.Op() == eval.TreeConstant {
		named := c.membersNamed(set, ir.Literal{Value: tree.Value(), At: step.Value.At})
		for _, member := range set.Members() {
			if isNamed := slices.Contains(named, member); isNamed && adds {
				assign(member, "true")
			} else if isNamed || step.Op.Text == "=" {
				assign(member, "false")
			}
		}
		return effect
	}
	choices := tree.Type().Choices
	if tree.Op() != eval.TreeField || choices == nil || step.Op.Text == "=" {
		c.diags.Errorf(step.Value.At, "a set takes fixed values, or with += and -= a one_of field").
			WithFix("write " + set.Name + " += " + plain.Quoted(set.Type.Elem.Choices[0]))
		return nil
	}
	for _, choice := range choices {
		named := c.membersNamed(set, ir.Literal{Value: value.OfText(choice), At: step.Value.At})
		if named == nil {
			return nil
		}
		if adds {
			assign(named[0], memberTest(named[0])+" or "+step.Value.Text+" == "+quoted(choice))
		} else {
			assign(named[0], memberTest(named[0])+" and "+step.Value.Text+" != "+quoted(choice))
		}
	}
	return effect
}

// membersNamed returns the members of a set that a text, or a list of them, names.
func (c *checker) membersNamed(set *eval.Field, literal ir.Literal) (members []*eval.Field) {
	names := []value.Value{literal.Value}
	if literal.Value.Kind() == value.List {
		names = literal.Value.Items()
	}
	for _, name := range names {
		v := c.operand(ir.Literal{Value: name, At: literal.At}, set, set.Type.Elem)
		if at := slices.Index(set.Type.Elem.Choices, v.Text()); at >= 0 && v.Usable() {
			members = append(members, set.Members()[at])
		}
	}
	return members
}

// holds gives each member of a set the value that a list implies.
func holds(set *eval.Field, members []*eval.Field, values map[*eval.Field]value.Value) {
	for _, member := range set.Members() {
		values[member] = value.OfBool(slices.Contains(members, member))
	}
}
