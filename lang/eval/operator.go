package eval

import (
	"cmp"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/value"
)

func (l *lowering) unary(s *ast.UnaryNode) *node {
	if s.Operator == "not" || s.Operator == "!" {
		arg := l.operand(s.Node, booleans, s.Operator)
		if arg == nil {
			return nil
		}
		test := arg.test
		return l.fold(&node{op: "not", source: s, args: []*node{arg}, test: func(f *Frame) bool { return !test(f) }})
	}
	arg := l.operand(s.Node, amounts, s.Operator)
	if arg == nil || s.Operator == "+" {
		return arg
	}
	n := &node{op: "-", source: s, typ: unbounded(arg.typ), args: []*node{arg}}
	if arg.op == opLiteral {
		n.op = opLiteral
	}
	n.eval = func(f *Frame) value.Value { return f.number(n, value.Neg(arg.eval(f))) }
	return l.fold(n)
}

func (l *lowering) binary(s *ast.BinaryNode) *node {
	left, right := l.lower(s.Left), l.lower(s.Right)
	if left == nil || right == nil {
		return nil
	}
	switch s.Operator {
	case "and", "&&", "or", "||":
		left, right = l.require(left, booleans, s.Operator), l.require(right, booleans, s.Operator)
		if left == nil || right == nil {
			return nil
		}
		return l.fold(logical(s, s.Operator == "and" || s.Operator == "&&", left, right))
	case "==", "!=":
		return l.equality(s, left, right)
	case "<", "<=", ">", ">=":
		return l.ordering(s, left, right)
	case "in":
		return l.membership(s, left, right)
	case "matches", "contains", "startsWith", "endsWith":
		return l.textTest(s, left, right)
	case "??":
		return l.fallback(s, left, right)
	case "..":
		return l.integerRange(s, left, right)
	}
	if left.typ == nilType || right.typ == nilType {
		l.errorf(s, "%q does not work on nil", s.Operator)
		return nil
	}
	return l.arithmetic(s, present(left), present(right))
}

func logical(source ast.Node, isAnd bool, left, right *node) *node {
	a, b := left.test, right.test
	n := &node{op: "or", source: source, args: []*node{left, right}, test: func(f *Frame) bool { return a(f) || b(f) }}
	if isAnd {
		n.op, n.test = "and", func(f *Frame) bool { return a(f) && b(f) }
	}
	return n
}

func (l *lowering) fallback(s *ast.BinaryNode, left, right *node) *node {
	typ := join(required(left.typ), right.typ)
	if typ == nil {
		l.errorf(s, "%s is %s, and its fallback is %s", left.text(), left.typ, right.typ)
		return nil
	}
	return l.fold(&node{op: "??", source: s, typ: typ, lookup: right.lookup, args: []*node{left, right},
		eval: func(f *Frame) value.Value {
			if v := left.eval(f); v.Kind() != value.Nil {
				return v
			}
			return right.eval(f)
		}})
}

func (l *lowering) integerRange(s *ast.BinaryNode, left, right *node) *node {
	if left.typ.Kind == ir.NumberType || right.typ.Kind == ir.NumberType {
		l.errorf(s, "a range holds only whole numbers").WithFix("write x >= " + left.text() + " and x <= " + right.text())
		return nil
	}
	left, right = l.require(left, integers, "a range"), l.require(right, integers, "a range")
	if left == nil || right == nil {
		return nil
	}
	n := &node{op: "..", source: s, typ: sequenceOf(integerType), args: []*node{left, right}}
	n.eval = func(f *Frame) value.Value {
		first, _ := left.eval(f).Int()
		last, _ := right.eval(f).Int()
		if last < first {
			return value.OfList(nil)
		}
		count := int(min(uint64(last-first), MaxSteps)) + 1
		if !f.spend(n, count*stepsPerItemMade) {
			return value.Value{}
		}
		items := make([]value.Value, count)
		for i := range items {
			items[i] = value.OfInt(first + int64(i))
		}
		return value.OfList(items)
	}
	return n.complete() // not folded: "in" needs only its ends
}

func (l *lowering) arithmetic(s *ast.BinaryNode, left, right *node) *node {
	n := &node{op: s.Operator, source: s, args: []*node{left, right}}
	if s.Operator == "+" && left.typ.Textual() && right.typ.Textual() {
		n.typ = textType
		n.eval = func(f *Frame) value.Value {
			a, b := left.eval(f).Text(), right.eval(f).Text()
			if !f.spend(n, (len(a)+len(b))/bytesMadePerStep) {
				return value.Value{}
			}
			return value.OfText(a + b)
		}
		return l.fold(n)
	}
	n.typ = arithmeticType(s.Operator, left.typ, right.typ)
	if n.typ == nil {
		l.errorf(s, "%q does not work on %s and %s", s.Operator, left.typ, right.typ).WithFix(conversionFix(left.typ, right.typ))
		return nil
	}
	operate := value.Pow
	switch s.Operator {
	case "+":
		operate = value.Add
	case "-":
		operate = value.Sub
	case "*":
		operate = value.Mul
	case "/":
		operate = value.Div
	case "%":
		operate = remainder
	}
	divides, a, b := s.Operator == "/" || s.Operator == "%", left.eval, right.eval
	powers := s.Operator == "**" || s.Operator == "^"
	n.eval = func(f *Frame) value.Value {
		x, y := a(f), b(f)
		if (powers || x.IsLong() || y.IsLong()) && !f.spend(n, costOf(x, y, powers)) {
			return value.Value{}
		}
		result := operate(x, y)
		if divides && !result.Usable() && value.Compare(y, value.OfInt(0)) == 0 {
			return f.fail(n, dividesByZero)
		}
		return f.number(n, result)
	}
	return l.fold(n)
}

// costOf charges for operands. A power may pass through long numbers on its way.
func costOf(a, b value.Value, power bool) int {
	steps := weight(a) + weight(b)
	if power {
		exponent, whole := b.Int()
		if !whole || exponent < -1024 || exponent > 1024 {
			exponent = 10 // done in floating point
		}
		steps += (stepsPerParse + steps/16) * int(max(exponent, -exponent))
	}
	return steps
}

const dividesByZero = "divides by zero"

func remainder(a, b value.Value) value.Value {
	x, _ := a.Int()
	y, _ := b.Int()
	if y == 0 {
		return value.Value{}
	}
	return value.OfInt(x % y)
}

// number checks the result of arithmetic against the node's type.
func (f *Frame) number(n *node, result value.Value) value.Value {
	switch {
	case !result.Usable():
		return f.fail(n, "has no finite result")
	case !result.IsLong():
		return result
	case n.typ.Kind == ir.IntegerType:
		return f.fail(n, "overflows a 64-bit integer")
	}
	f.spend(n, longWeight(result))
	return result
}

func arithmeticType(op string, a, b *ir.Type) *ir.Type {
	const timestamp, duration = ir.TimestampType, ir.DurationType
	whole := integers.has(a) && integers.has(b)
	switch {
	case op == "%" && !whole:
		return nil
	case whole && op != "/" && op != "**" && op != "^":
		return integerType
	case numbers.has(a) && numbers.has(b):
		return numberType
	case (op == "+" || op == "-") && b.Kind == duration && (a.Kind == timestamp || a.Kind == duration):
		return a
	case op == "+" && a.Kind == duration && b.Kind == timestamp:
		return b
	case op == "-" && a.Kind == timestamp && b.Kind == timestamp,
		(op == "*" || op == "/") && a.Kind == duration && b.Numeric(),
		op == "*" && a.Numeric() && b.Kind == duration:
		return durationType
	case op == "/" && a.Kind == duration && b.Kind == duration:
		return numberType
	}
	return nil
}

const anyFix = "a value of type any can only be present: compare it with nil, or declare its type"

// shapeFix says how to read a value of a type that has several shapes, or returns "".
func shapeFix(typ *ir.Type) string {
	if typ.Kind == ir.AnyType {
		return anyFix
	}
	if typ.Arms == nil {
		return ""
	}
	names := make([]string, len(typ.Arms))
	for i, arm := range typ.Arms {
		names[i] = "." + arm.ArmName()
	}
	return "read it through " + english.Choices(names) + ", each of which may be nil"
}

func conversionFix(a, b *ir.Type) string {
	has := func(kind ir.TypeKind) bool { return a.Kind == kind || b.Kind == kind }
	switch fix := cmp.Or(shapeFix(a), shapeFix(b)); {
	case fix != "":
		return fix
	case has(ir.DurationType), has(ir.TimestampType) && (a.Numeric() || b.Numeric()):
		return `write a length of time as duration("24 hours")`
	case has(ir.TimestampType):
		return `write a time as date("2030-01-31")`
	case a.Textual() && b.Numeric(), a.Numeric() && b.Textual():
		return "convert one side with float(…) or string(…)"
	case has(ir.SequenceType):
		return "join sequences with concat(…), and test their elements with all(…) or in"
	}
	return ""
}
