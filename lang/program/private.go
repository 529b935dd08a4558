package program

import (
	"regexp"
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

// PrivateKeys returns the private fields as paths in a document, with dots between their keys.
// A name that an entity declares stands both for itself and for the path that it is read from.
func (p *Program) PrivateKeys() []ir.Name {
	var keys ir.Private
	for _, written := range p.IR.Private.Fields {
		keys.Add(ir.Private{Fields: []ir.Name{written}})
		for _, entity := range p.Entities {
			if path := pathOf(entity.Entity, strings.Split(written.Text, ".")); path != nil {
				keys.Add(ir.Private{Fields: []ir.Name{{Text: strings.Join(path, "."), At: written.At}}})
			}
		}
	}
	return keys.Fields
}

// pathOf follows names through an entity and its records, and takes the rest as keys. It is nil if the first is not declared.
func pathOf(entity *eval.Entity, names []string) (path []string) {
	for ; entity != nil && len(names) > 0 && entity.Field(names[0]) != nil; names = names[1:] {
		field := entity.Field(names[0])
		path, entity = append(path, field.Path...), field.Record
	}
	if path == nil {
		return nil
	}
	return append(path, names...)
}

func (c *checker) private(p *Program) {
	for _, pattern := range c.policy.Private.Patterns {
		if compiled, err := regexp.Compile(pattern.Text); err != nil {
			c.diags.Errorf(c.place(pattern.At), "this pattern is not a regular expression: %s", plain.Escaped(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
		} else if compiled.MatchString("") {
			c.diags.Errorf(c.place(pattern.At), "this pattern matches a text with nothing in it").WithFix("write + in place of *")
		}
	}
	if c.diags.Errors() > 0 || len(c.policy.Private.Fields) == 0 {
		return
	}
	for _, key := range p.PrivateKeys() {
		if slices.Contains(strings.Split(key.Text, "."), "") {
			c.diags.Errorf(c.place(key.At), "a private field must have a key of its own").WithFix(`write "email", or "customer.email"`)
		}
	}
	var declared []string
	for _, entity := range p.Entities {
		declared = slices.AppendSeq(declared, entity.Names())
		for _, constraint := range entity.Constraints {
			c.refuseRemembering(constraint)
		}
	}
	for _, name := range c.policy.Private.Fields {
		if hint := c.diags.DidYouMean(name.Text, slices.Values(declared)); hint != "" && !slices.Contains(declared, name.Text) {
			c.diags.Warnf("private-misspelt", c.place(name.At), "no field is named %s, though one nearly is, and that one would be stored", plain.Quoted(name.Text)).WithFix(hint)
		}
	}
}

// refuseRemembering reports a function over time that would keep the value of a private field.
func (c *checker) refuseRemembering(constraint *Constraint) {
	for _, m := range slices.Concat(constraint.Holds.Measures(), constraint.AppliesWhen.Measures(), constraint.ReadyWhen.Measures()) {
		for _, field := range m.KeptFields() {
			for _, name := range c.policy.Private.Fields {
				if name.Text == field.Name || name.Text == strings.Join(field.Path, ".") {
					c.diags.Errorf(c.place(name.At), "%s is never stored, so %s cannot remember it with %s", field.Name, constraint.Name, plain.Shorten(m.Source())).
						WithFix("use count_over or happened, which keep no value")
				}
			}
		}
	}
}
