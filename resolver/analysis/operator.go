package analysis

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
	"continuum/resolver/analysis/internal/solve"
)

// control encodes the operations that skip an operand, or that deal in nil.
func (e *encoder) control(t *term, tree eval.Tree, args []term) bool {
	op := tree.Op()
	if !slices.Contains([]string{"and", "or", eval.TreeChoice, "??", eval.TreePresent}, op) || len(args) == 0 {
		return false
	}
	first := args[0]
	e.after(t, solve.True, first)
	switch op {
	case "and":
		t.truth = e.And(first.truth, args[1].truth)
		e.after(t, first.truth, args[1])
	case "or":
		t.truth = e.Or(first.truth, args[1].truth)
		e.after(t, first.truth.Not(), args[1])
	case eval.TreeChoice:
		e.choose(t, tree.Type(), first.truth, args[1], args[2])
		e.after(t, first.truth, args[1])
		e.after(t, first.truth.Not(), args[2])
	case "??":
		e.choose(t, tree.Type(), first.isNil, args[1], first)
		e.after(t, first.isNil, args[1])
	default:
		refused := first.isNil
		if tree.Type().Optional { // only what is not found is refused
			t.isNil, refused = first.isNil, e.And(refused, e.Bool("not found"+first.key))
		}
		t.truth, t.number, t.fails, t.partial = first.truth, first.number, e.Or(t.fails, refused), t.partial || refused != solve.False
		t.key = e.name(t.key, strconv.FormatBool(tree.Type().Optional))
	}
	return true
}

func (e *encoder) choose(t *term, typ *ir.Type, condition formula, yes, no term) {
	t.truth, t.isNil = e.If(condition, yes.truth, no.truth), e.If(condition, yes.isNil, no.isNil)
	t.number = e.free(t.key, typ).number
	if t.number == nil {
		return
	}
	equals := func(branch term) formula {
		if branch.number == nil {
			return solve.True
		}
		return e.Equal(t.number, branch.number)
	}
	e.facts = append(e.facts, e.If(condition, equals(yes), equals(no)))
}

// compute encodes the operations that evaluate all their operands, if it can.
func (e *encoder) compute(t *term, tree eval.Tree, args []term, in *setting) bool {
	op, trees := tree.Op(), tree.Args()
	numbers := len(args) > 0 && !slices.ContainsFunc(trees, func(arg eval.Tree) bool { return !numeric(arg.Type()) || arg.MayBeNil() })
	switch {
	case op == "not":
		t.truth = args[0].truth.Not()
	case op == "==" || op == "!=":
		equal, known := e.equal(args[0], args[1], trees[0].Type(), trees[1].Type())
		t.truth = equal
		if !known {
			return false
		}
		if op == "!=" {
			t.truth = equal.Not()
		}
	case op == "in" && trees[1].Op() == ".." && args[0].number != nil:
		lo, hi := e.term(trees[1].Args()[0], in), e.term(trees[1].Args()[1], in)
		t.truth, args = e.between(args[0].number, lo.number, hi.number), []term{args[0], lo, hi}
	case op == "in" && trees[1].Op() == eval.TreeConstant && trees[1].Value().Kind() == value.List && args[0].number != nil:
		t.truth = e.among(args[0], trees[0].Type(), trees[1].Value().Items())
	case !numbers:
		return false
	case op == "<" || op == ">=":
		t.truth = e.If(truthOf(op == "<"), e.Less(args[0].number, args[1].number), e.AtMost(args[1].number, args[0].number))
	case op == ">" || op == "<=":
		t.truth = e.If(truthOf(op == ">"), e.Less(args[1].number, args[0].number), e.AtMost(args[0].number, args[1].number))
	case !e.arithmetic(t, tree, args):
		return false
	}
	for _, arg := range args {
		e.after(t, solve.True, arg)
	}
	if t.number != nil {
		t.fails = e.Or(t.fails, e.overflow(*t, tree.Type()))
	}
	return true
}

func (e *encoder) arithmetic(t *term, tree eval.Tree, args []term) bool {
	a, b := args[0].number, args[len(args)-1].number
	left, fixedLeft := a.Constant()
	right, fixedRight := b.Constant()
	switch op := tree.Op(); {
	case (op == "-" || op == "literal") && len(args) == 1 && numeric(tree.Type()):
		t.number = solve.Sum{}.Minus(a)
	case op == "abs":
		e.choose(t, tree.Type(), e.Less(a, nil), term{number: solve.Sum{}.Minus(a), isNil: solve.False}, args[0])
	case len(args) != 2:
		return false
	case op == "+":
		t.number = a.Plus(big.NewRat(1, 1), b)
	case op == "-":
		t.number = a.Minus(b)
	case op == "*" && fixedLeft:
		t.number = solve.Sum{}.Plus(left, b)
	case op == "*" && fixedRight:
		t.number = solve.Sum{}.Plus(right, a)
	case op == "/" && fixedRight && right.Sign() != 0:
		t.number = solve.Sum{}.Plus(new(big.Rat).Inv(right), a)
	case op == "min":
		e.choose(t, tree.Type(), e.Less(a, b), args[0], args[1])
	case op == "max":
		e.choose(t, tree.Type(), e.Less(a, b), args[1], args[0])
	default:
		return false
	}
	return true
}

func (e *encoder) overflow(t term, typ *ir.Type) formula {
	over := e.fits(t.number).Not()
	if typ.Kind != ir.IntegerType {
		most := solve.Number(new(big.Rat).SetFloat64(1e308))
		over = e.And(e.Bool("infinite"+t.key), e.between(t.number, solve.Sum{}.Minus(most), most).Not())
	}
	e.sound = append(e.sound, over.Not())
	return over
}

// fits says that an integer has at most 64 bits.
func (e *encoder) fits(n solve.Sum) formula {
	return e.between(n, solve.Number(big.NewRat(math.MinInt64, 1)), solve.Number(big.NewRat(math.MaxInt64, 1)))
}

func (e *encoder) between(n, lo, hi solve.Sum) formula {
	return e.And(e.AtMost(lo, n), e.AtMost(n, hi))
}

func (e *encoder) equal(a, b term, left, right *ir.Type) (_ formula, known bool) {
	var same formula
	switch {
	case a.isNil == solve.True || b.isNil == solve.True:
		return e.And(a.isNil, b.isNil), true
	case left.Kind == ir.BooleanType && right.Kind == ir.BooleanType:
		same = e.If(a.truth, b.truth, b.truth.Not())
	case a.number != nil && b.number != nil:
		same = e.Equal(a.number, b.number)
	default:
		return solve.False, false
	}
	return e.If(a.isNil, b.isNil, e.And(b.isNil.Not(), same)), true
}

// among joins neighbours into spans, so that a long list of texts is a few comparisons.
func (e *encoder) among(t term, typ *ir.Type, members []value.Value) formula {
	var codes []*big.Rat
	var cases []formula
	for _, member := range members {
		switch member.Kind() {
		case value.Bool:
			cases = append(cases, e.If(truthOf(member.Bool()), t.truth, t.truth.Not()))
		case value.Number, value.Text:
			codes = append(codes, e.code(member))
		}
	}
	slices.SortFunc(codes, (*big.Rat).Cmp)
	follows := func(a, b *big.Rat) bool {
		return (typ.Textual() || typ.Kind == ir.IntegerType) && a.IsInt() && new(big.Rat).Sub(b, a).Cmp(big.NewRat(1, 1)) == 0
	}
	for i := 0; i < len(codes); i++ {
		first := codes[i]
		for i+1 < len(codes) && follows(codes[i], codes[i+1]) {
			i++
		}
		cases = append(cases, e.between(t.number, solve.Number(first), solve.Number(codes[i])))
	}
	return e.Or(cases...)
}
