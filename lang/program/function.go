package program

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

func (c *checker) declareFunctions() {
	for _, entry := range c.policy.Functions {
		c.valueName(c.local(entry.Name), "a function")
		if slices.Contains(eval.Functions(), ir.LocalName(entry.Name.Text)) {
			c.diags.Errorf(entry.Name.At, "%s is a built-in function", entry.Name.Text).WithFix("choose another name")
		}
		seen := map[string]bool{}
		for i, parameter := range entry.Value.Parameters {
			c.parameter(parameter, ir.Namespace(entry.Name.Text))
			entry.Value.Parameters[i].Type = c.newField(parameter.Name.Text, parameter.Type).Type // nil if it names no entity
			if seen[parameter.Name.Text] {
				c.diags.Errorf(parameter.Name.At, "there are two parameters named %s", parameter.Name.Text).WithFix("rename one of them")
			}
			seen[parameter.Name.Text] = true
		}
		c.scope.AddFunction(entry.Name.Text, entry.Value)
	}
}

func (c *checker) parameter(parameter ir.Parameter, namespace string) {
	c.memberName(namespace, parameter.Name, "a parameter")
	if parameter.Type == nil && !c.FromSource {
		c.diags.Errorf(c.place(parameter.Name.At), "a parameter needs a type")
	}
	for _, part := range parameter.Type.Parts() {
		if part.Bounded() || part.Choices != nil {
			c.diags.Errorf(part.At, "a parameter's type has no bounds or choices, since nothing would check them").WithFix("write text, integer or number")
		}
	}
}

// typedConstants holds each constant that states a type to it, and lays it out
// as a decoded value is. It runs before any expression can fold one.
func (c *checker) typedConstants() {
	if len(c.policy.ConstantTypes) == 0 {
		return
	}
	written, fitter := c.policy.Constants.ByName(), c.newDefaulter()
	for _, entry := range c.policy.ConstantTypes {
		name := entry.Name.Text
		literal, declared := written[name]
		if !declared {
			c.diags.Errorf(entry.Name.At, "there is no constant named %s", plain.Shorten(name))
		}
		holder := c.newField(name, entry.Value)
		c.scope.Constants[name] = value.Value{}
		if holder.Type == nil || !literal.Value.Usable() {
			continue
		}
		useAll(holder.Record, map[*eval.Entity]bool{nil: true})
		fitted, err := fitter.fit(literal.Value, holder.Type, holder.Record)
		if err == nil {
			err = incomplete(fitted, holder.Record)
		}
		if err != nil {
			c.diags.Errorf(literal.At, "this value does not fit %s, which is %s: %v", name, plain.Shorten(holder.Type.String()), err)
			continue
		}
		c.scope.Constants[name], c.scope.ConstantTypes[name] = fitted, holder.Type
	}
}

// useAll gives every field of a record a slot, so that its layout is settled.
func useAll(record *eval.Entity, seen map[*eval.Entity]bool) {
	if seen[record] {
		return
	}
	seen[record] = true
	for _, field := range record.Fields {
		if field.Type != nil {
			record.Use(field)
			useAll(field.Record, seen)
		}
	}
}

// A missingField is the error of a record that lacks a field with no default.
type missingField struct{ record, field string }

func (m missingField) Error() string { return "a " + m.record + " lacks " + m.field }

// incomplete finds a record that lacks a field. record is the entity of the outermost records in v.
func incomplete(v value.Value, record *eval.Entity) error {
	if record == nil {
		return nil
	}
	for _, entry := range v.Entries() {
		if err := incomplete(entry.Value, record); err != nil {
			return err
		}
	}
	for i, item := range v.Items() {
		inner := record
		if v.Kind() == value.Record {
			inner = record.Read[i].Record
			if !item.Usable() {
				return missingField{record.Name, record.Read[i].Name}
			}
		}
		if err := incomplete(item, inner); err != nil {
			return err
		}
	}
	return nil
}

// local checks the prefixes of a name that may be qualified, and returns the rest.
func (c *checker) local(name ir.Name) ir.Name {
	if namespace := ir.Namespace(name.Text); namespace != "" && ir.IsNamespace(namespace) {
		name.Text = ir.LocalName(name.Text)
	}
	return name
}
