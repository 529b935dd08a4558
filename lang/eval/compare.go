package eval

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// An outcomes has a bit for each of below, equal and above.
type outcomes uint8

func outcomesOf(op string) outcomes {
	switch op {
	case "<":
		return 0b001
	case "<=":
		return 0b011
	case "==":
		return 0b010
	case ">=":
		return 0b110
	case ">":
		return 0b100
	}
	return 0b101
}

func (o outcomes) has(order int) bool { return o>>(uint(order+1)&3)&1 != 0 }

func (l *lowering) ordering(s *ast.BinaryNode, left, right *node) *node {
	left, right = l.require(left, ordered, s.Operator), l.require(right, ordered, s.Operator)
	if left == nil || right == nil || !l.comparable(s, left, right.typ, right) {
		return nil
	}
	if left.typ.Kind == ir.ScalarType || right.typ.Kind == ir.ScalarType {
		l.errorf(s, "a scalar is read as text, where \"9\" is above \"10\"").WithFix("convert it with float(…) or string(…)")
		return nil
	}
	return l.fold(comparison(s, s.Operator, left, right))
}

func (l *lowering) equality(s *ast.BinaryNode, left, right *node) *node {
	if !left.isNil() && !right.isNil() {
		left, right = found(left), found(right)
		if !l.comparable(s, left, right.typ, right) || !l.amongChoices(left.typ, right) || !l.amongChoices(right.typ, left) {
			return nil
		}
	}
	return l.fold(comparison(s, s.Operator, left, right))
}

// isNil reports whether n is nil itself, which guards a lookup beside it.
func (n *node) isNil() bool { return n.typ == nilType && !n.lookup }

// comparable checks that left can be compared with typ, which is that of right
// or of its elements.
func (l *lowering) comparable(at ast.Node, left *node, typ *ir.Type, right *node) bool {
	switch joined := join(left.typ, typ); {
	case joined == nil:
		l.errorf(at, "%s is %s, and cannot be compared with %s, which is %s", left.text(), left.typ, right.text(), right.typ).
			WithFix(conversionFix(left.typ, typ))
	case holdsAny(left.typ) && holdsAny(typ):
		l.errorf(at, "values of type any cannot be compared").WithFix(anyFix)
	case holdsRecords(left.typ) && holdsRecords(typ):
		l.errorf(at, "records cannot be compared whole").WithFix("compare their fields")
	default:
		return true
	}
	return false
}

// amongChoices refuses fixed text that a one_of can never equal.
func (l *lowering) amongChoices(typ *ir.Type, fixed *node) bool {
	if typ.Choices == nil || !fixed.constant {
		return true
	}
	candidates := fixed.value.Items()
	if fixed.typ.Textual() {
		candidates = []value.Value{fixed.value}
	}
	for i, candidate := range candidates {
		if candidate.Kind() == value.Text && !typ.Admits(candidate) {
			if fixed.op == opLiteral && i < len(fixed.args) {
				fixed = fixed.args[i]
			}
			l.scope.NotAChoice(l.extent(fixed), candidate.Text(), typ)
			return false
		}
	}
	return true
}

// NotAChoice reports text that a one_of does not list.
func (s *Scope) NotAChoice(at diag.Span, text string, typ *ir.Type) {
	s.Diags.Errorf(at, "%s is not in %s", plain.Quoted(text), plain.Shorten(required(typ).String())).
		WithFix(s.Diags.DidYouMean(text, slices.Values(typ.Choices)))
}

// comparison builds left op right.
func comparison(source ast.Node, op string, left, right *node) *node {
	n := &node{op: op, source: source, args: []*node{left, right}}
	wanted, a, b, fixed := outcomesOf(op), left.eval, right.eval, right.value
	equality, equal := op == "==" || op == "!=", op == "=="
	if left.place != nil && right.constant {
		n.test = left.against(op, fixed)
	}
	switch {
	case n.test != nil:
	case fixed.Kind() == value.Number && !fixed.IsLong() && !left.typ.Optional:
		n.test = func(f *Frame) bool {
			v := a(f)
			if v.IsLong() {
				return wanted.has(f.compare(n, v, fixed))
			}
			return wanted.has(value.Compare(v, fixed))
		}
	case equality && right.constant && fixed.Kind() <= value.Text && fixed.Kind() != value.Number:
		n.test = func(f *Frame) bool { return value.Equal(a(f), fixed) == equal }
	case equality:
		n.test = func(f *Frame) bool { return f.equal(n, a(f), b(f)) == equal }
	case left.typ.Textual() || right.typ.Textual() || left.typ.Kind == ir.VersionType:
		n.test = func(f *Frame) bool {
			x, y := a(f), b(f)
			return f.spend(n, len(x.Text())/bytesReadPerStep) && wanted.has(value.Order(x, y))
		}
	default:
		n.test = func(f *Frame) bool { return wanted.has(f.compare(n, a(f), b(f))) }
	}
	return n
}

// equal compares values of any size, and fails on an unusable part.
func (f *Frame) equal(n *node, a, b value.Value) bool {
	return f.inspect(n, a) && f.inspect(n, b) && value.Equal(a, b)
}

// inspect charges for reading all of v, and reports whether all is usable.
func (f *Frame) inspect(n *node, v value.Value) bool {
	if v.Kind() == value.Record {
		return f.spend(n, 1) // it is only ever compared with nil
	}
	for _, item := range v.Items() {
		if !f.inspect(n, item) {
			return false
		}
	}
	for _, entry := range v.Entries() {
		if !f.inspect(n, entry.Key) || !f.inspect(n, entry.Value) {
			return false
		}
	}
	f.usable(n, v)
	return f.spend(n, 1+weight(v))
}

func (l *lowering) membership(s *ast.BinaryNode, left, right *node) *node {
	if !left.isNil() {
		left = present(left)
	}
	right = present(right)
	n := &node{op: "in", source: s, args: []*node{left, right}}
	a, b := left.eval, right.eval
	switch {
	case right.op == "..":
		if left.typ.Kind == ir.NumberType {
			l.errorf(s, "a range holds only whole numbers, and %s may have a fraction", left.text()).
				WithFix("write " + left.text() + " >= " + right.args[0].text() + " and " + left.text() + " <= " + right.args[1].text())
			return nil
		}
		if l.require(left, integers, "a range") == nil {
			return nil
		}
		first, last := right.args[0].eval, right.args[1].eval
		n.test = func(f *Frame) bool {
			v, lo, hi := a(f), first(f), last(f)
			return value.Compare(v, lo) >= 0 && value.Compare(v, hi) <= 0
		}
	case right.typ.Kind == ir.MapType:
		if l.require(left, texts, "a key of a map") == nil {
			return nil
		}
		n.test = func(f *Frame) bool {
			key := a(f).Text()
			_, has := f.lookup(n, b(f), key)
			return has
		}
	case right.typ.Kind != ir.SequenceType:
		d := l.errorf(s, "in needs a sequence or a map, and %s is %s", right.text(), right.typ)
		if right.typ.Textual() {
			d.Fix = "to search text, write " + right.text() + " contains " + left.text()
		}
		return nil
	case !l.comparable(s, left, right.typ.Elem, right) || !l.amongChoices(left.typ, right) || !l.amongChoices(right.typ.Elem, left):
		return nil
	case right.constant && left.typ.Elem == nil && left.typ.Kind != ir.RecordType:
		n.test = among(left, right.value.Items())
	default:
		n.test = search(n, left, right)
	}
	return l.fold(n)
}

// among tests a scalar against fixed values.
func among(subject *node, members []value.Value) func(*Frame) bool {
	const fewest = 8 // below this, looking at each is quicker than a search
	eval := subject.eval
	members = slices.DeleteFunc(slices.Clone(members), func(v value.Value) bool { return v.Kind() == value.Nil && subject.typ != nilType })
	switch {
	case subject.place != nil && subject.typ.Textual() && len(members) <= fewest:
		words := make([]string, len(members))
		for i, member := range members {
			words[i] = member.Text()
		}
		return subject.amongWords(words)
	case len(members) <= fewest || subject.typ == nilType:
		return func(f *Frame) bool {
			v := eval(f)
			return f.spend(subject, len(members)*weight(v)) && slices.ContainsFunc(members, func(member value.Value) bool { return value.Equal(v, member) })
		}
	}
	slices.SortFunc(members, value.Order)
	return func(f *Frame) bool {
		v := eval(f)
		_, has := slices.BinarySearchFunc(members, v, value.Order)
		return f.spend(subject, weight(v)) && has
	}
}
