package analysis

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
	"continuum/resolver/analysis/internal/solve"
)

type formula = solve.Formula

// A term is the result of part of an expression, in every snapshot at once.
// What has no exact form is a free variable named by the part's meaning, so the
// two policies agree on it only where they say the same. That admits more
// snapshots than there are, and never fewer: a proof stands, and a model is a guess.
type term struct {
	key    string    // equal keys mean equal results
	truth  formula   // of a boolean
	number solve.Sum // of a number, a time, or text by its code; else nil
	isNil  formula
	fails  formula
	// quits says that it fails for want of a previous snapshot, which is no fault.
	quits formula
	// partial says that it may fail on a snapshot that has no flaw.
	partial bool
}

// A setting is what the variables stand for in one place of an expression.
type setting struct {
	record *term // whose named expression this is
	locals map[int]term
	terms  map[eval.Tree]term
}

func (s *setting) with(local int, v term) *setting {
	inner := &setting{record: s.record, locals: map[int]term{}}
	maps.Copy(inner.locals, s.locals)
	inner.locals[local] = v
	return inner
}

// name returns a short name for a meaning.
func (e *encoder) name(parts ...string) string {
	long := fmt.Sprintf("%q", parts)
	e.Budget -= 10 + len(long)/8
	if e.names[long] == "" {
		e.names[long] = "#" + strconv.Itoa(len(e.names))
	}
	return e.names[long]
}

func numeric(typ *ir.Type) bool {
	return typ.Numeric() || typ.Kind == ir.TimestampType || typ.Kind == ir.DurationType
}

// free returns a term of which nothing is known but its name.
func (e *encoder) free(key string, typ *ir.Type) term {
	t := term{key: key, truth: e.Bool(key), isNil: solve.False, fails: solve.False, quits: solve.False}
	if numeric(typ) || typ.Textual() {
		t.number = e.Variable(key, typ.Kind == ir.IntegerType || typ.Textual())
	}
	return t
}

func (e *encoder) constant(v value.Value) term {
	t := term{key: e.name("constant", exact(v)), truth: truthOf(v.Bool()), isNil: truthOf(v.Kind() == value.Nil), fails: solve.False, quits: solve.False}
	if v.Kind() == value.Number || v.Kind() == value.Text {
		t.number = solve.Number(e.code(v))
	}
	return t
}

func truthOf(holds bool) formula {
	if holds {
		return solve.True
	}
	return solve.False
}

// code returns a number as it is, and gives each text a number of its own.
func (e *encoder) code(v value.Value) *big.Rat {
	if v.Kind() == value.Number {
		return v.Rat()
	}
	if e.codes[v.Text()] == 0 {
		e.texts = append(e.texts, v.Text())
		e.codes[v.Text()] = int64(len(e.texts))
	}
	return big.NewRat(e.codes[v.Text()], 1)
}

// after adds to t the failure of an operand that is evaluated next, where reached holds.
func (e *encoder) after(t *term, reached formula, next term) {
	t.quits = e.Or(t.quits, e.And(t.fails.Not(), reached, next.quits))
	t.fails, t.partial = e.Or(t.fails, e.And(reached, next.fails)), t.partial || next.partial
}

func (e *encoder) term(tree eval.Tree, in *setting) term {
	t, known := in.terms[tree]
	if known {
		return t
	}
	if e.Budget < 0 {
		return e.free("", tree.Type()) // no answer will be given
	}
	t = e.derive(tree, in)
	if t.number == nil && (numeric(tree.Type()) || tree.Type().Textual()) {
		t.number = e.free(t.key, tree.Type()).number
	}
	if in.terms == nil {
		in.terms = map[eval.Tree]term{}
	}
	in.terms[tree] = t
	return t
}

func (e *encoder) derive(tree eval.Tree, in *setting) term {
	op, trees := tree.Op(), tree.Args()
	switch op {
	case eval.TreeConstant:
		e.hints.note(tree.Value(), tree.Type())
		t := e.constant(tree.Value())
		t.key = e.name(t.key, kindOf(tree.Type()))
		return t
	case eval.TreeField:
		if in.record != nil {
			return e.member(*in.record, tree.Field(), false)
		}
		return e.field(e.side, tree.Field()).term
	case eval.TreeVariable:
		if t, bound := in.locals[tree.Local()]; bound {
			return t
		}
		return e.unknown(e.name(e.side.name, "variable", strconv.Itoa(tree.Local())), tree, nil)
	case eval.TreeMember:
		if field := tree.Field(); field != nil {
			return e.member(e.term(trees[0], in), field, tree.Chained())
		}
		if trees[0].Type().Kind == ir.RecordType { // which field is not known, so nor is its declaration
			return e.unknown(e.name(e.side.name, e.spelt(e.term(trees[0], in).key, tree, in)), tree, []term{e.term(trees[0], in)})
		}
	case eval.TreeInnerLet:
		record := e.term(trees[0], in)
		inner := record
		inner.fails, inner.quits, inner.isNil = solve.False, solve.False, solve.False
		body := e.term(trees[1], &setting{record: &inner})
		t := body
		t.key, t.fails, t.quits = e.name(op, record.key, body.key), record.fails, record.quits
		e.after(&t, record.isNil.Not(), body)
		t.isNil = e.Or(record.isNil, body.isNil)
		return t
	case eval.TreeBind:
		first := e.term(trees[0], in)
		body := e.term(trees[1], in.with(tree.Local(), first))
		t := body
		t.key, t.fails, t.quits, t.partial = e.name(op, first.key, body.key), first.fails, first.quits, first.partial
		e.after(&t, solve.True, body)
		return t
	}
	if tree.Binds() {
		return e.loop(tree, in)
	}
	args, keys := make([]term, len(trees)), []string{op, kindOf(tree.Type())}
	for i := range trees {
		args[i] = e.term(trees[i], in)
		keys = append(keys, args[i].key)
	}
	if window, length, overTime := tree.Window(); overTime {
		e.hints.windows = append(e.hints.windows, length)
		return e.overTime(e.name(append(keys, window)...), tree, args)
	}
	t := term{key: e.name(keys...), truth: solve.False, isNil: solve.False, fails: solve.False, quits: solve.False}
	if e.control(&t, tree, args) || e.compute(&t, tree, args, in) {
		return t
	}
	return e.unknown(e.spelt(t.key, tree, in), tree, args)
}

// spelt adds to a key whatever a part says besides its operands.
func (e *encoder) spelt(key string, tree eval.Tree, in *setting) string {
	source, names := tree.Spelling()
	e.hints.noteWords(source)
	parts := []string{key, source}
	for _, name := range names {
		parts = append(parts, e.term(name, in).key)
	}
	return e.name(parts...)
}

// unknown is a function of which it is known only whether sound values can make it fail.
func (e *encoder) unknown(key string, tree eval.Tree, args []term) term {
	t := e.free(key, tree.Type())
	t.partial = slices.ContainsFunc(args, func(arg term) bool { return arg.partial }) || !slices.Contains([]string{
		"contains", "startsWith", "endsWith", "hasPrefix", "hasSuffix", "len", "lower", "upper", "trim", "in", "==", "!=", "keys", "values", "count", "filter",
	}, tree.Op())
	t.fails = e.fault("fails"+key, t.partial)
	if tree.MayBeNil() {
		t.isNil = e.Bool("nil" + key)
	}
	if slices.ContainsFunc(args, func(arg term) bool { return arg.quits != solve.False }) {
		t.quits = e.And(t.fails, e.Bool("quits"+key))
	}
	return t
}

func (e *encoder) overTime(key string, tree eval.Tree, args []term) term {
	t := e.free(key, tree.Type())
	t.partial = slices.ContainsFunc(args, func(arg term) bool { return arg.partial })
	t.fails = e.Or(e.Bool(noHistory), e.fault("fails"+key, t.partial))
	if tree.MayBeNil() {
		t.isNil = e.Bool("nil" + key)
	}
	if tree.Op() == "previous" {
		t.quits = e.And(e.Bool(noHistory).Not(), e.Bool("first"))
		t.fails, t.partial = e.Or(t.fails, t.quits), true
	}
	return t
}
