package eval

import (
	"fmt"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A Tree is a view of one typed part of an expression, for programs that reason
// about it. Named expressions are seen through, and constants are folded.
type Tree struct {
	node   *node
	entity *Entity
	scope  *Scope
}

// What Op returns for the parts that are neither operators nor functions.
const (
	TreeConstant = "constant"
	TreeField    = opName
	TreeVariable = opVariable
	TreeMember   = opMember
	TreeInnerLet = opInnerLet // a record, and then one of its named expressions
	TreeBind     = opBind
	TreeChoice   = opChoice
	TreePresent  = opPresent
)

// Tree returns the root of an expression about an entity.
func (s *Scope) Tree(entity *Entity, e *Expr) Tree { return Tree{entity: entity, scope: s}.at(e.root) }

// Subject returns what a rule form about a field measures.
func (s *Scope) Subject(entity *Entity, field *Field) Tree {
	t := Tree{entity: entity, scope: s}
	if field.named != nil {
		return t.at(present(field.named.root))
	}
	return t.at(present(fieldNode(&ast.IdentifierNode{Value: field.Name}, field)))
}

func (t Tree) at(n *node) Tree {
	for n.op == opLet && !n.constant {
		n = n.args[0]
	}
	t.node = n
	return t
}

// Op returns an operator, the name of a function, or one of the Tree constants.
func (t Tree) Op() string {
	if t.node.constant {
		return TreeConstant
	}
	return t.node.op
}

// Type returns the type of the result.
func (t Tree) Type() *ir.Type { return t.node.typ }

// MayBeNil reports whether the result may be nil, as declared or as not found.
func (t Tree) MayBeNil() bool { return t.node.typ.Optional || t.node.lookup }

// Value returns a constant's value.
func (t Tree) Value() value.Value { return t.node.value }

// Local returns the place of a variable, or of the first that the part binds.
func (t Tree) Local() int { return t.node.local }

// Binds reports whether the second argument has variables of its own.
func (t Tree) Binds() bool { return t.node.binds }

// Args returns the operands, in the order in which they are evaluated.
func (t Tree) Args() []Tree {
	args := make([]Tree, len(t.node.args))
	for i, arg := range t.node.args {
		args[i] = t.at(arg)
		if t.node.op == opInnerLet && i == 1 {
			args[i].entity = t.scope.Entities[t.node.args[0].typ.Word]
		}
	}
	return args
}

// Field returns the field that the part reads from a snapshot or a record, or nil.
func (t Tree) Field() *Field {
	switch source := t.node.source.(type) {
	case *ast.IdentifierNode:
		return t.entity.Field(source.Value)
	case *ast.MemberNode:
		name, fixed := source.Property.(*ast.StringNode)
		if t.node.op == opMember && fixed && t.node.args[0].typ.Kind == ir.RecordType {
			return t.scope.Entities[t.node.args[0].typ.Word].Field(name.Value)
		}
	case nil:
		if t.node.op == opName {
			return t.entity.Read[t.node.place.slot]
		}
	}
	return nil
}

// Chained reports whether a member passes the nil of its record along.
func (t Tree) Chained() bool { return t.node.args[0].typ.Optional || t.node.args[0].lookup }

// Window names the window of a function over time, and gives its length if it has one.
func (t Tree) Window() (name string, length time.Duration, overTime bool) {
	w := t.node.window
	return fmt.Sprint(w.length, w.last, w.zone != nil, w.zone, w.period), w.length, t.node.measured != nil
}

// Spelling returns the part as source, and what each name in it stands for. With
// Args, that settles what any part means, though a key or an order is no operand.
func (t Tree) Spelling() (source string, names []Tree) {
	if t.node.source == nil {
		return "", nil
	}
	ast.Find(t.node.source, func(part ast.Node) bool {
		if name, ok := part.(*ast.IdentifierNode); ok {
			constant := t.node.namespace + name.Value
			if field := t.entity.Field(name.Value); field != nil && !t.node.inFunction {
				names = append(names, t.at(fieldNode(name, field)))
			} else if named := t.entity.lets[name.Value]; named != nil && !t.node.inFunction {
				names = append(names, t.at(named.expr.root))
			} else if v, declared := t.scope.Constants[constant]; declared {
				names = append(names, t.at(literalNode(name, t.scope.constantType(constant), v)))
			}
		}
		return false
	})
	return t.node.source.String(), names
}

// A Member is a field of the records that one declaration holds.
type Member struct {
	Holder diag.Span // where the record type is written; zero for all such records
	Field  *Field
}

// A Reliance is what must be sound in a snapshot for a result to count as a pass.
type Reliance struct {
	Fields  []*Field
	Members []Member // in no order
}

func (u *uses) reliance() Reliance {
	r := Reliance{Fields: slices.Clone(u.fields)}
	for m := range u.members {
		r.Members = append(r.Members, Member{m.holder, m.field})
	}
	return r
}

// Reliance returns what Doubtful looks at in the snapshot, and the functions
// over time whose windows it looks at too.
func (s *Scope) Reliance(entity *Entity, e *Expr) (Reliance, []Tree) {
	var overTime []Tree
	for _, n := range e.overTime {
		overTime = append(overTime, Tree{n, entity, s})
	}
	return e.reliance(), overTime
}

// Measured returns what a function over time relies on in each snapshot of its window.
func (t Tree) Measured() Reliance { return t.node.measured.reliance() }
