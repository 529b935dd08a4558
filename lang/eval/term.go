package eval

import (
	"math"
	"math/bits"
	"slices"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// A Term is an expression over fields that are coded as integers: a boolean is
// 0 or 1, and a one_of is the place of its choice. It is derived from the typed
// tree and means the same, failures included; a search runs it faster, and can
// reason about it. What has no such form stays Opaque, and runs as it is.
type Term struct {
	Op      TermOp
	A, B, C *Term
	N       int64 // a Const's value, or a Var's place
	Reads   []int // the places of the variables in it

	node    *node
	fields  []*Field // that an opaque term may read; Reads has their places
	choices []string // that its text is coded by
}

// A TermOp is what a Term does with its operands.
type TermOp uint8

// The operations. Min and Max take two operands; If takes three.
const (
	Opaque TermOp = iota
	Const
	Var
	Add
	Sub
	Mul
	Quotient
	Remainder
	Min
	Max
	Less
	AtMost
	Equal
	Not
	And
	Or
	If
)

// Code returns a value of a field's type as an integer. It fails on any other
// kind of value, and on text that is not among the type's choices.
func Code(v value.Value, typ *ir.Type) (int64, bool) { return code(v, typ.Choices) }

func code(v value.Value, choices []string) (int64, bool) {
	switch v.Kind() {
	case value.Bool:
		return bit(v.Bool()), true
	case value.Text:
		place := slices.Index(choices, v.Text())
		return int64(place), place >= 0
	}
	return v.Int()
}

// Decode is the inverse of Code.
func Decode(n int64, typ *ir.Type) value.Value {
	switch {
	case typ.Kind == ir.BooleanType:
		return value.OfBool(n != 0)
	case typ.Choices != nil:
		return value.OfText(typ.Choices[n])
	}
	return value.OfInt(n)
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// ConstTerm returns a term for a fixed value.
func ConstTerm(n int64) *Term { return &Term{Op: Const, N: n} }

// VarTerm returns a term for the variable at a place.
func VarTerm(place int) *Term { return &Term{Op: Var, N: int64(place), Reads: []int{place}} }

// NewTerm applies an operation to its operands.
func NewTerm(op TermOp, operands ...*Term) *Term {
	var all [3]*Term
	copy(all[:], operands)
	t := &Term{Op: op, A: all[0], B: all[1], C: all[2]}
	for _, operand := range operands {
		t.Reads = append(t.Reads, operand.Reads...)
	}
	slices.Sort(t.Reads)
	t.Reads = slices.Compact(t.Reads)
	return t
}

// Text returns the source of a term that has one, fit for a trace.
func (t *Term) Text() string {
	if t.node == nil || t.node.source == nil {
		return ""
	}
	return t.node.text()
}

// Term derives the integer form of an expression whose fields all have a place.
// Text is coded by choices, and is -1 if it is not among them.
func (e *Expr) Term(place func(*Field) int, choices []string) *Term {
	d := deriver{e, place}
	if e.size > MaxNodes {
		return d.opaque(e.root, choices) // its named expressions would unfold to too much
	}
	return d.term(e.root, choices)
}

type deriver struct {
	*Expr
	place func(*Field) int
}

// field returns the field that a node names, or nil.
func (d deriver) field(n *node) *Field {
	if n.op != opName || n.place == nil {
		return nil
	}
	return d.fields[slices.IndexFunc(d.fields, func(field *Field) bool { return field.Slot == n.place.slot })]
}

func (d deriver) opaque(n *node, choices []string) *Term {
	if n.eval == nil { // a part of a rule form has only its test
		n = (&node{test: n.test}).complete()
	}
	t := &Term{node: n, choices: choices}
	for _, field := range d.fields {
		if members := field.Members(); members != nil {
			t.fields = append(t.fields, members...)
		} else {
			t.fields = append(t.fields, field)
		}
	}
	for _, field := range t.fields {
		t.Reads = append(t.Reads, d.place(field))
	}
	return t
}

func (d deriver) term(n *node, choices []string) *Term {
	if n.op == opLet && !n.constant {
		return d.term(n.args[0], choices)
	}
	t := d.derive(n, choices)
	if t == nil {
		return d.opaque(n, choices)
	}
	t.node = n
	return t
}

// derive returns nil for a node that has no integer form.
func (d deriver) derive(n *node, choices []string) *Term {
	switch {
	case n.constant:
		if c, ok := code(n.value, choices); ok || n.value.Kind() == value.Text {
			return ConstTerm(c)
		}
		return nil
	case d.field(n) != nil && slices.Equal(n.typ.Choices, choices):
		return VarTerm(d.place(d.field(n)))
	case n.op == opChoice:
		return NewTerm(If, d.term(n.args[0], nil), d.term(n.args[1], choices), d.term(n.args[2], choices))
	case n.op == "len" && len(n.args) == 1 && d.set(n.args[0]) != nil:
		return d.sizeOfSet(d.set(n.args[0]))
	case n.op == "in" && len(n.args) == 2 && d.set(n.args[1]) != nil:
		return d.inSet(n.args[0], d.set(n.args[1]))
	case n.op == "in" && len(n.args) == 2:
		return d.membership(n.args[0], n.args[1])
	case (n.op == "==" || n.op == "!=") && len(n.args) == 2:
		return d.equality(n)
	}
	operands := make([]*Term, len(n.args))
	for i, arg := range n.args {
		if !isCoded(arg) {
			return nil
		}
		operands[i] = d.term(arg, nil)
	}
	return operation(n.op, operands)
}

func isCoded(n *node) bool {
	if n.constant {
		_, ok := code(n.value, nil) // a rule form may measure an integer against a fraction
		return ok
	}
	return n.typ == nil || !n.typ.Optional && (n.typ.Kind == ir.IntegerType || n.typ.Kind == ir.BooleanType)
}

func operation(name string, operands []*Term) *Term {
	var op TermOp
	switch name {
	case "not":
		return NewTerm(Not, operands...)
	case "abs":
		return NewTerm(Max, operands[0], NewTerm(Sub, ConstTerm(0), operands[0]))
	case "-":
		op = Sub
		if len(operands) == 1 {
			return NewTerm(Sub, ConstTerm(0), operands[0])
		}
	case ">", ">=":
		slices.Reverse(operands)
		return operation("<"+name[1:], operands)
	default:
		names := [...]string{Add: "+", Mul: "*", Quotient: "div", Remainder: "%", Min: "min", Max: "max", Less: "<", AtMost: "<=", And: "and", Or: "or"}
		op = TermOp(max(0, slices.Index(names[:], name)))
	}
	if op == Opaque || len(operands) < 2 {
		return nil
	}
	t := operands[0]
	for _, next := range operands[1:] {
		t = NewTerm(op, t, next)
	}
	return t
}

// codes returns the choices by which a node can be compared, and whether it can.
func (d deriver) codes(n *node) ([]string, bool) {
	if d.field(n) != nil && n.typ.Choices != nil {
		return n.typ.Choices, true
	}
	return nil, isCoded(n)
}

func (d deriver) equality(n *node) *Term {
	left, right := n.args[0], n.args[1]
	if left.constant {
		left, right = right, left
	}
	choices, ok := d.codes(left)
	if !ok || right.typ.Optional || right.typ.Kind != left.typ.Kind || choices == nil && !isCoded(right) {
		return nil
	}
	t := NewTerm(Equal, d.term(left, choices), d.term(right, choices))
	if n.op == "!=" {
		return NewTerm(Not, t)
	}
	return t
}

func (d deriver) membership(subject, among *node) *Term {
	const mostMembers = 64
	choices, ok := d.codes(subject)
	if !ok || d.field(subject) == nil {
		return nil
	}
	v := d.term(subject, choices)
	if among.op == ".." && among.args[0].constant && among.args[1].constant {
		return NewTerm(And, NewTerm(AtMost, d.term(among.args[0], nil), v), NewTerm(AtMost, v, d.term(among.args[1], nil)))
	}
	if !among.constant || among.value.Kind() != value.List || len(among.value.Items()) > mostMembers {
		return nil
	}
	t := ConstTerm(0)
	for _, member := range among.value.Items() {
		if c, ok := code(member, choices); ok {
			t = NewTerm(Or, t, NewTerm(Equal, v, ConstTerm(c)))
		}
	}
	return t
}

// Cells is what terms are evaluated against. It is for one goroutine.
type Cells struct {
	Vars []int64
	// Failed is set by an evaluation that has no result, and stays set.
	Failed bool
	Frame  *Frame // for opaque terms; it needs a slot for each of their fields
}

// Eval returns the value of a term, which means nothing if it sets Failed.
func (c *Cells) Eval(t *Term) int64 {
	switch t.Op {
	case Const:
		return t.N
	case Var:
		return c.Vars[t.N]
	case Opaque:
		return c.opaque(t)
	}
	a, isLeaf := c.leaf(t.A)
	if !isLeaf {
		a = c.Eval(t.A)
	}
	second := t.B
	switch {
	case t.Op < Not:
	case t.Op == Not:
		return a ^ 1
	case t.Op == If && a == 0:
		second = t.C
	case t.Op != If && (a != 0) == (t.Op == Or):
		return a
	}
	b, isLeaf := c.leaf(second)
	if !isLeaf {
		b = c.Eval(second)
	}
	if t.Op > Not {
		return b
	}
	result, ok := t.Op.Apply(a, b)
	if !ok {
		c.Failed = true
	}
	return result
}

// leaf is small enough to be inlined, which spares most operands a call.
func (c *Cells) leaf(t *Term) (int64, bool) {
	if t.Op == Var {
		return c.Vars[t.N], true
	}
	return t.N, t.Op == Const
}

// Apply does an operation from Add to Equal. It fails on overflow and on division by zero.
func (op TermOp) Apply(a, b int64) (int64, bool) {
	switch op {
	case Add:
		return a + b, (a+b > a) == (b > 0)
	case Sub:
		return a - b, (a-b < a) == (b > 0)
	case Mul:
		high, low := bits.Mul64(uint64(a), uint64(b))
		return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
	case Quotient, Remainder:
		if b == 0 {
			return 0, false
		}
		if op == Remainder {
			return a % b, true
		}
		return a / b, a != math.MinInt64 || b != -1
	case Min:
		return min(a, b), true
	case Max:
		return max(a, b), true
	case Less:
		return bit(a < b), true
	case AtMost:
		return bit(a <= b), true
	}
	return bit(a == b), true
}

func (c *Cells) opaque(t *Term) int64 {
	Load(c.Frame, t.fields, func(i int) int64 { return c.Vars[t.Reads[i]] })
	c.Frame.steps = 0
	v, ok := c.Frame.try(t.node)
	n, coded := code(v, t.choices)
	c.Failed = c.Failed || !ok || !coded && v.Kind() != value.Text
	return n
}
