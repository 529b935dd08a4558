package analysis

import (
	"strconv"

	"continuum/lang/eval"
	"continuum/resolver/analysis/internal/solve"
)

// A quantifier is one all, any or none. If it does not run to the end of its
// list, its witness is the element at which it stops. If it does, it has passed
// the witnesses of all the others over that list.
type quantifier struct {
	tree     eval.Tree
	in       *setting
	side     *side
	list     string
	witness  term
	finishes formula
	stops    formula // at its witness
}

// element returns the setting of a loop's body for one element.
func (e *encoder) element(loop eval.Tree, in *setting, element term) *setting {
	index := e.free(e.name("index", element.key), integerType)
	return in.with(loop.Local(), element).with(loop.Local()+1, index)
}

func (e *encoder) anyElement(key string, list eval.Tree) term {
	elem := list.Type().Elem
	if elem == nil {
		elem = list.Type()
	}
	t := e.free(key, elem)
	if elem.Optional {
		t.isNil = e.Bool("nil" + key)
	}
	return t
}

func (e *encoder) loop(tree eval.Tree, in *setting) term {
	op, trees := tree.Op(), tree.Args()
	list := e.term(trees[0], in)
	// The body is named by what it makes of an element that stands for all of them.
	typical := e.anyElement(e.name("element", list.key, strconv.Itoa(len(in.locals))), trees[0])
	args, keys := []term{list}, []string{op, list.key}
	for _, arg := range trees[1:] {
		args = append(args, e.term(arg, e.element(tree, in, typical)))
		keys = append(keys, args[len(args)-1].key)
	}
	key := e.name(keys...)
	if op != "all" && op != "any" && op != "none" || args[1].quits != solve.False || list.quits != solve.False {
		return e.unknown(e.spelt(key, tree, in), tree, args)
	}
	q := &quantifier{tree: tree, in: in, side: e.side, list: list.key, witness: e.anyElement(e.name("witness", key), trees[0])}
	goesOn, fails := e.visit(q, q.witness)
	t := e.free(key, tree.Type())
	q.stops = e.And(e.Bool("stops"+key), list.fails.Not())
	t.fails, t.partial = e.Or(list.fails, e.And(q.stops, fails)), list.partial || args[1].partial
	q.finishes, t.truth = e.And(list.fails.Not(), q.stops.Not()), q.stops
	if op != "any" {
		t.truth = q.stops.Not()
	}
	e.facts = append(e.facts, e.Or(q.stops.Not(), goesOn.Not()))
	if !e.quantified[key] {
		e.quantified[key] = true
		others := e.quantifiers
		e.quantifiers = append(e.quantifiers, q)
		for _, other := range others {
			if other.list == q.list {
				e.relate(q, other)
				e.relate(other, q)
			}
		}
	}
	return t
}

// visit says whether a quantifier goes on past an element, and whether it fails there.
func (e *encoder) visit(q *quantifier, element term) (goesOn, fails formula) {
	outer := e.side
	e.side = q.side
	body := e.term(q.tree.Args()[1], e.element(q.tree, q.in, element))
	fails, e.side = e.Or(e.fault("unusable"+element.key, false), body.fails), outer
	if q.tree.Op() == "all" {
		return e.And(fails.Not(), body.truth), fails
	}
	return e.And(fails.Not(), body.truth.Not()), fails
}

func (e *encoder) relate(q, other *quantifier) {
	const deepest = 2 // loops within loops would go on making witnesses
	if e.relating < deepest {
		e.relating++
		goesOn, _ := e.visit(q, other.witness)
		e.facts = append(e.facts, e.Or(q.finishes.Not(), other.stops.Not(), goesOn))
		e.relating--
	}
}
