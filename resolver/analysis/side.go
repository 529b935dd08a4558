package analysis

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/syntax"
	"continuum/lang/value"
	"continuum/resolver"
)

// A side is one of the two policies, with what is looked up in it.
type side struct {
	*program.Program
	name        string
	constraints map[string]*ir.Constraint
	details     map[string]*ir.EntityDetails
	maps        map[string][]ir.Map
	entities    map[string]*program.Entity
	enforced    map[string]*program.Constraint
	fields      map[*eval.Field]declaration
	holders     map[diag.Span]string
	resolver    func() *resolver.Resolver
}

// A declaration is all that decides how a field is read.
type declaration struct {
	entity, field string
	meaning       string // as it would be written, with its path in full
	shown         string
}

func newSide(name string, compiled *program.Program) *side {
	s := &side{
		Program: compiled, name: name,
		constraints: compiled.IR.Constraints.ByName(), details: compiled.IR.EntityDetails.ByName(), maps: compiled.IR.Maps.ByName(),
		entities: map[string]*program.Entity{}, enforced: make(map[string]*program.Constraint, len(compiled.IR.Constraints)),
		fields: map[*eval.Field]declaration{}, holders: map[diag.Span]string{},
		resolver: sync.OnceValue(func() *resolver.Resolver { return resolver.New(compiled).NewResolver() }),
	}
	for _, entity := range compiled.Entities {
		s.entities[entity.Name] = entity
		if s.details[entity.Name] == nil {
			s.details[entity.Name] = new(ir.EntityDetails)
		}
		for _, c := range entity.Constraints {
			s.enforced[c.Name] = c
		}
		defaults, from := s.details[entity.Name].Defaults.ByName(), s.details[entity.Name].From.ByName()
		for _, field := range entity.Fields {
			shown := field.Type.String()
			if field.From {
				shown += " from " + string(ir.AppendJSON(nil, value.OfText(from[field.Name].Text)))
			}
			if initial, given := defaults[field.Name]; given {
				shown += " = " + string(ir.AppendJSON(nil, initial.Value))
			}
			s.fields[field] = declaration{entity.Name, field.Name, fmt.Sprintf("%q %s;", field.Path, shown), shown}
			if field.Record != nil {
				field.Type.Walk(func(typ *ir.Type) { s.holders[typ.At] = entity.Name + "." + field.Name })
			}
		}
	}
	for name, record := range compiled.Scope.Entities {
		for i := 0; i < len(record.Fields) && s.entities[name] == nil; i++ { // the arms of an either(..)
			arm := record.Fields[i]
			s.fields[arm] = declaration{name, arm.Name, name + "." + arm.Name + ";", arm.Type.String()}
		}
	}
	return s
}

func (s *side) declared(field *eval.Field) declaration { return s.fields[field] }

func (s *side) holder(at diag.Span) string { return s.holders[at] }

func (s *side) declares(d declaration) bool {
	entity := s.Scope.Entities[d.entity]
	return entity != nil && s.fields[entity.Field(d.field)].meaning == d.meaning
}

// kindOf names a type without its bounds and choices, and whether or not it is optional.
func kindOf(typ *ir.Type) string {
	if typ.Arms != nil {
		return typ.Word
	}
	if typ.Elem != nil {
		return fmt.Sprint(typ.Kind, typ.TakesOne(), "(", kindOf(typ.Elem), ")")
	}
	return fmt.Sprint(typ.Kind)
}

// exact writes a value so that no other is written alike.
func exact(v value.Value) string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, exact(item))
	}
	for _, entry := range v.Entries() {
		parts = append(parts, exact(entry.Key), exact(entry.Value))
	}
	if v.Kind() == value.Number {
		return v.Rat().RatString()
	}
	return fmt.Sprintf("%d %v %v %q %s", v.Kind(), v.Flawed(), v.Bool(), v.Text(), parts)
}

// same compares parts of two IRs, but for where they were written. It goes by
// reflection so that a member which the IR gains is compared from the first day.
func same[T any](a, b *T) bool { return sameValue(reflect.ValueOf(a), reflect.ValueOf(b)) }

func sameValue(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return sameValue(a.Elem(), b.Elem())
	case reflect.Slice:
		for i := 0; i < a.Len() && i < b.Len(); i++ {
			if !sameValue(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Struct:
		switch x := a.Addr().Interface().(type) {
		case *diag.Span:
			return true
		case *ir.Name:
			return x.Text == b.Field(0).String()
		case *value.Value:
			y, _ := reflect.TypeAssert[*value.Value](b.Addr())
			return x.Kind() == y.Kind() && (!x.Usable() || value.Equal(*x, *y))
		}
		for i := range a.NumField() {
			if !sameValue(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	}
	return a.Comparable() && a.Equal(b)
}

// words returns the tokens of an expression, with text unquoted, since
// record["field"] names a field too.
func words(expression string) (list []string) {
	for token := range syntax.Tokens(expression) {
		word := token.In(expression)
		if token.Kind == syntax.String {
			word = syntax.Unquote(word)
		}
		list = append(list, word)
	}
	return list
}

// respace leaves out of an expression its layout and its comments.
func respace(expression *ir.Name) {
	var tokens []string
	for token := range syntax.Tokens(expression.Text) {
		tokens = append(tokens, token.In(expression.Text))
	}
	expression.Text = strings.Join(tokens, " ")
}

func sameExpression(a, b ir.Name) bool {
	if a.Text != b.Text {
		respace(&a)
		respace(&b)
	}
	return a.Text == b.Text
}
