package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

// A Misfit is a field that no document of a schema could give a value to.
type Misfit struct {
	Entity       *eval.Entity
	Field        *eval.Field
	InPath       bool // rather than in the type
	Message, Fix string
}

// A Conformance is what Conform found.
type Conformance struct {
	Misfits []Misfit
	// Known holds, for each entity, the paths in the schema that are spelt nearly as a field's is.
	Known map[*eval.Entity][][]string

	seen map[visit]bool
}

type visit struct {
	entity *eval.Entity
	schema string
}

// Conform holds the paths and types of an entity, and of the records in it, to a schema.
func Conform(entity *eval.Entity, s Schema) *Conformance {
	c := &Conformance{Known: map[*eval.Entity][][]string{}, seen: map[visit]bool{}}
	c.entity(entity, s)
	return c
}

// ID is the same for two schemas that are made of the same parts.
func (s Schema) ID() string {
	var id []byte
	for _, n := range s.nodes {
		id = fmt.Appendf(id, "%p", n)
	}
	return string(id)
}

func (c *Conformance) entity(entity *eval.Entity, s Schema) {
	if c.seen[visit{entity, s.ID()}] {
		return
	}
	c.seen[visit{entity, s.ID()}] = true
	for _, field := range entity.Fields {
		at := Misfit{Entity: entity, Field: field}
		if found, ok := c.follow(at, s); ok && field.Type != nil {
			c.fit(at, field.Type, field.Record, found)
		}
	}
}

func (c *Conformance) report(at Misfit, fix, format string, args ...any) {
	at.Message, at.Fix = fmt.Sprintf(format, args...), fix
	if !slices.Contains(c.Misfits, at) {
		c.Misfits = append(c.Misfits, at)
	}
}

func (c *Conformance) follow(at Misfit, s Schema) (Schema, bool) {
	at.InPath = true
	path := at.Field.Path
	for i := 0; i < len(path) && path[i] != "" && s.Err == nil; i++ {
		kinds, parent := s.Kinds(), cmp.Or(strings.Join(path[:i], "."), at.Entity.Name)
		if _, err := strconv.ParseUint(path[i], 10, 31); err == nil && kinds&Array != 0 {
			s = s.Items()
			continue
		}
		if kinds != 0 && kinds&Object == 0 {
			c.report(at, "", "in the schema %s is %s, which has no key %s", plain.Escaped(parent), described(kinds), plain.Quoted(path[i]))
			return s, false
		}
		keys := s.Keys()
		member, allowed := s.Key(path[i])
		if !allowed {
			c.report(at, keyFix(path[i], keys), "the schema has no key %s in %s", plain.Quoted(path[i]), plain.Escaped(parent))
			return s, false
		}
		for _, key := range keys {
			if key != path[i] && english.Distance(squeezed(key), squeezed(path[i]), 1) <= 1 {
				c.Known[at.Entity] = append(c.Known[at.Entity], append(slices.Clone(path[:i]), key))
			}
		}
		s = member
	}
	return s, true
}

func squeezed(key string) string { return strings.ToLower(strings.Join(english.NameWords(key), "")) }

func keyFix(wanted string, keys []string) string {
	near := diag.Nearest(wanted, slices.Values(keys))
	if i := slices.IndexFunc(keys, func(key string) bool { return squeezed(key) == squeezed(wanted) }); i >= 0 {
		near = keys[i]
	}
	if near != "" {
		return "did you mean " + plain.Quoted(near) + "?"
	}
	return "it has " + plain.Escaped(plain.Abridged(cmp.Or(english.List(keys), "none")))
}

func described(kinds Kinds) string { return "of type " + english.Choices(kinds.Names()) }

// accepts returns the kinds that a type is meant for. A number or a boolean may be
// written as text, but a schema that says "string" does not promise that it is one.
func accepts(typ *ir.Type) (kinds Kinds) {
	for _, arm := range typ.Arms {
		kinds |= accepts(arm)
	}
	switch {
	case typ.Arms != nil:
		return kinds
	case typ.Word == "one_or_many":
		return Array | accepts(typ.Elem)
	}
	return map[ir.TypeKind]Kinds{
		ir.BooleanType: Boolean, ir.IntegerType: Integer, ir.NumberType: Integer | Number, ir.TextType: String, ir.TimestampType: String,
		ir.ScalarType: String | Integer | Number | Boolean, ir.SequenceType: Array, ir.MapType: Object, ir.RecordType: Object, ir.AnyType: ^Kinds(0),
	}[typ.Kind]
}

func (c *Conformance) fit(at Misfit, typ *ir.Type, record *eval.Entity, s Schema) {
	kinds, written := s.Kinds(), plain.Escaped(strings.Join(at.Field.Path, "."))
	switch {
	case s.Err != nil:
		c.report(at, "", "the schema cannot say what %s is: %v", written, s.Err)
	case kinds != 0 && kinds&accepts(typ) == 0:
		what := written
		if typ != at.Field.Type {
			what = "an element of " + written
		}
		c.report(at, "continuum infer prints the types for a schema", "in the schema %s is %s, which is never %s", what, described(kinds), typ)
	case typ.Arms != nil:
		for i, arm := range typ.Arms {
			if kinds&accepts(arm) != 0 {
				c.fit(at, arm, record.Fields[i].Record, s)
			}
		}
	case typ.Kind == ir.SequenceType && kinds&Array == 0 && typ.Word == "one_or_many":
		c.fit(at, typ.Elem, record, s)
	case typ.Kind == ir.SequenceType:
		c.fit(at, typ.Elem, record, s.Items())
	case typ.Kind == ir.MapType:
		c.fit(at, typ.Elem, record, s.Values())
	case typ.Kind == ir.RecordType && record != nil:
		c.entity(record, s)
	}
}
