package eval

import (
	"github.com/expr-lang/expr/ast"

	"continuum/lang/value"
)

// The fixed rule forms lower to the same nodes as expressions. Their types
// have been checked by the caller.

// A Form builds the condition of a rule about one field.
type Form struct {
	entity  *Entity
	subject *node
	uses
}

// Rule starts a condition on a field.
func (e *Entity) Rule(field *Field) *Form {
	form := &Form{entity: e}
	form.subject = form.read(field)
	return form
}

// LetAsField lets a named expression stand where a rule form wants a field. It
// returns nil if the expression has an error.
func (s *Scope) LetAsField(entity *Entity, name string) *Field {
	named := entity.lets[name]
	if e := s.let(entity, name, 0); e != nil && named.field == nil {
		named.field = &Field{Name: name, Type: e.root.typ, named: e}
	}
	return named.field
}

// Of returns the value of a field in a state, or an unusable one.
func (f *Frame) Of(field *Field, state *State) value.Value {
	if field.named == nil {
		return state.Slots[field.Slot]
	}
	current := f.State
	f.State, f.steps = *state, 0
	v, ok := f.try(field.named.root)
	f.State = current
	if !ok {
		return value.Value{}
	}
	return v
}

func (r *Form) read(field *Field) *node {
	if field.named != nil {
		r.include(&field.named.uses, r.addField)
		return present(field.named.root)
	}
	r.entity.Use(field)
	r.addField(field)
	if !field.Type.Optional {
		return fieldNode(nil, field)
	}
	return present(fieldNode(&ast.IdentifierNode{Value: field.Name}, field))
}

func (r *Form) done(root *node) *Expr {
	return &Expr{root: root.complete(), test: root.test, uses: r.uses}
}

func (r *Form) against(op string, v value.Value) *node {
	return comparison(nil, op, r.subject, literalNode(nil, r.subject.typ, v))
}

// Compare is field op v.
func (r *Form) Compare(op string, v value.Value) *Expr { return r.done(r.against(op, v)) }

// CompareField is field op other.
func (r *Form) CompareField(op string, other *Field) *Expr {
	return r.done(comparison(nil, op, r.subject, r.read(other)))
}

// Between is lo <= field <= hi.
func (r *Form) Between(lo, hi value.Value) *Expr {
	if r.subject.place != nil {
		return r.done(&node{op: "and", test: r.subject.between(lo, hi)})
	}
	return r.done(logical(nil, true, r.against(">=", lo), r.against("<=", hi)))
}

// Among is field in members.
func (r *Form) Among(members []value.Value) *Expr {
	return r.done(&node{op: "in", test: among(r.subject, members)})
}
