package eval

import (
	"sync/atomic"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// A node is one typed part of an expression. The tree is kept beside the
// closures so that a result can be explained.
type node struct {
	typ  *ir.Type
	eval func(*Frame) value.Value
	test func(*Frame) bool // for a boolean

	op     string // an operator, a function, or one of the names below
	args   []*node
	source ast.Node
	shown  atomic.Pointer[string]
	// The names in source belong to a namespace; in a fn they are never fields.
	namespace  string
	inFunction bool

	constant   bool
	value      value.Value // of a constant
	place      *place      // of a field that can be read without a call
	binds      bool        // its second argument uses variables of its own
	local      int         // the first of those, or the place of a variable
	record     *Entity     // of the elements that it binds, if they are records
	measured   *uses       // what a function over time reads in each snapshot
	loop       *loop       // of a node that loops
	dependence *dependence // see depends
	hoisted    bool
	window     window // the snapshots that a function over time reads

	// lookup marks a search that may give notFound.
	lookup bool
	// chained marks a step after "?.", which passes nil along.
	chained bool
}

// Kinds of node that are neither operators nor functions.
const (
	opLiteral  = "literal"
	opName     = "name" // a field or a constant
	opVariable = "variable"
	opMember   = "member"
	opLet      = "let"        // a named expression of the snapshot
	opInnerLet = "member let" // one of a record
	opBind     = "bind"
	opChoice   = "?:"
	opPresent  = "present" // its argument, which must not be nil
)

var (
	nilType       = &ir.Type{Kind: ir.Nothing, Optional: true}
	nothingType   = &ir.Type{Kind: ir.Nothing}
	booleanType   = &ir.Type{Kind: ir.BooleanType}
	integerType   = &ir.Type{Kind: ir.IntegerType}
	numberType    = &ir.Type{Kind: ir.NumberType}
	textType      = &ir.Type{Kind: ir.TextType}
	timestampType = &ir.Type{Kind: ir.TimestampType}
	durationType  = &ir.Type{Kind: ir.DurationType}
)

// notFound is the nil of a search that finds nothing. Unlike that of a declared
// optional, it is an error even to == and !=.
func notFound() value.Value { return value.OfNil().WithFlaw() }

// text returns the node as source, fit for a trace.
func (n *node) text() string {
	if shown := n.shown.Load(); shown != nil {
		return *shown
	}
	if n.source == nil {
		return "the rule"
	}
	text := shortened(n.source.String())
	n.shown.Store(&text)
	return text
}

// bracketed is text, in brackets where what follows could seem part of it.
func (n *node) bracketed() string {
	switch n.op {
	case opPresent:
		return n.args[0].bracketed()
	case "??", "..", opChoice, opBind, "and", "or", "not", "==", "!=", "<", "<=", ">", ">=", "in", "matches", "contains", "startsWith", "endsWith":
		return "(" + n.text() + ")"
	}
	return n.text()
}

func shortened(text string) string { return plain.Escaped(plain.Abridged(text)) }

// complete derives eval from test, or test from eval.
func (n *node) complete() *node {
	if test := n.test; n.eval == nil {
		n.typ = booleanType
		n.eval = func(f *Frame) value.Value { return value.OfBool(test(f)) }
	} else if eval := n.eval; test == nil {
		n.test = func(f *Frame) bool { return eval(f).Bool() }
	}
	return n
}

func (n *node) setConstant(v value.Value) *node {
	holds := v.Bool()
	n.constant, n.value = true, v
	n.eval = func(*Frame) value.Value { return v }
	n.test = func(*Frame) bool { return holds }
	return n
}

func literalNode(source ast.Node, typ *ir.Type, v value.Value) *node {
	return (&node{op: opLiteral, source: source, typ: typ}).setConstant(v)
}

// present returns n, made to fail where it would be nil.
func present(n *node) *node {
	if !n.typ.Optional {
		return n
	}
	return refuseNil(n, required(n.typ), true)
}

// found returns n, made to fail where a lookup finds nothing.
func found(n *node) *node {
	if !n.lookup {
		return n
	}
	return refuseNil(n, n.typ, false)
}

func refuseNil(n *node, typ *ir.Type, declaredToo bool) *node {
	checked, eval := &node{op: opPresent, source: n.source, typ: typ, args: []*node{n}}, n.eval
	if n.constant && n.value.Kind() != value.Nil {
		return checked.setConstant(n.value)
	}
	checked.eval = func(f *Frame) value.Value {
		switch v := eval(f); {
		case v.Kind() != value.Nil:
			return v
		case v.Flawed():
			return f.fail(n, "found nothing")
		case !declaredToo:
			return v
		}
		return f.fail(n, "is absent or null")
	}
	return checked.complete()
}
