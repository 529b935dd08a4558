package eval

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// A loop evaluates a body for each element of a sequence. Its node binds the
// element at local, and its index at local+1.
type loop struct {
	*node
	list, body *node
	cost       int // steps for each element

	first int   // the first local that is bound in it
	cells []int // the locals that hold values hoisted out of it
	// match, if it is not nil, finds the elements on which the body may be want.
	match  *match
	want   bool
	shared bool // the list is the same for a whole run, but for the document being judged
}

// loop lowers f(list, body). Without a body, the element itself is used.
func (c call) loop(want *class) *loop {
	list := c.lower(c.inputs[0])
	if list != nil && list.typ.Kind == ir.MapType {
		c.errorIn(list, "%s needs a sequence, and %s is a map", c.name, list.text()).
			WithFix("write keys(" + list.text() + ") or values(" + list.text() + ")")
		return nil
	}
	list = c.require(list, sequences, c.name)
	if list == nil {
		return nil
	}
	local, forget := c.declare("#", elementType(list), false)
	defer forget()
	c.declare("#index", integerType, false)
	var source ast.Node = &ast.PointerNode{}
	source.SetLocation(c.inputs[0].Location())
	if len(c.inputs) > 1 {
		source = c.inputs[1]
	}
	if predicate, ok := source.(*ast.PredicateNode); ok {
		source = predicate.Node
	}
	before, l := c.cost, &loop{list: list, first: local}
	c.loops = append(c.loops, l)
	body := c.lower(source)
	c.loops = c.loops[:len(c.loops)-1]
	if want != nil {
		body = c.require(body, *want, c.name)
	}
	if body == nil {
		return nil
	}
	body = found(body)
	n := &node{op: c.name, source: c.at, binds: true, local: local, args: []*node{list, body}}
	n.record = c.scope.Entities[elementType(list).Word]
	n.loop, l.node, l.body, l.cost = l, n, body, min(c.cost-before, MaxNodes)
	return l
}

// items evaluates the sequence, and starts the loop, which leave must end. It has
// no elements once something has failed.
func (l *loop) items(f *Frame) []value.Value {
	items := l.list.eval(f).Items()
	f.loops++
	l.forget(f)
	if f.fault.at != nil {
		return nil
	}
	return items
}

// forget drops the values that were hoisted out of the loop.
func (l *loop) forget(f *Frame) {
	for _, cell := range l.cells {
		f.locals[cell] = value.Value{}
	}
}

// enter binds an element, and reports whether the body should run.
func (l *loop) enter(f *Frame, items []value.Value, i int) bool {
	if f.fault.at != nil {
		return false
	}
	f.locals[l.local], f.locals[l.local+1] = f.usable(l.node, items[i]), value.OfInt(int64(i))
	return f.spend(l.node, l.cost)
}

// leave ends the loop, and notes that a fault arose at the element that is still bound.
func (l *loop) leave(f *Frame, items []value.Value) {
	if f.fault.at != nil && len(items) > 0 {
		f.fault.loop = l.node
	}
	f.loops--
	if f.searched != nil && f.loops == 0 {
		f.dropTables()
	}
}

// tally counts the elements for which the body is want, up to enough.
func (l *loop) tally(f *Frame, want bool, enough int) int {
	items, test, count := l.items(f), l.body.test, 0
	if l.mayIndex(f, items) {
		if matches, indexed := l.matches(f, items, enough, enough > 1); indexed {
			return len(matches)
		}
	}
	for i := 0; i < len(items) && count < enough && l.enter(f, items, i); i++ {
		if test(f) == want {
			count++
		}
	}
	l.leave(f, items)
	return count
}

func (c call) quantifier() *node {
	l := c.loop(&booleans)
	if l == nil {
		return nil
	}
	l.index(c.name != "all")
	switch c.name {
	case "all":
		l.test = func(f *Frame) bool { return l.tally(f, false, 1) == 0 }
	case "none":
		l.test = func(f *Frame) bool { return l.tally(f, true, 1) == 0 }
	case "any":
		l.test = func(f *Frame) bool { return l.tally(f, true, 1) == 1 }
	case "one":
		l.test = func(f *Frame) bool { return l.tally(f, true, MaxSteps) == 1 }
	default:
		l.typ = integerType
		l.eval = func(f *Frame) value.Value { return value.OfInt(int64(l.tally(f, true, MaxSteps))) }
	}
	return l.complete()
}

func (c call) find() *node {
	l := c.loop(&booleans)
	if l == nil {
		return nil
	}
	fromEnd, wantsIndex := strings.Contains(c.name, "Last"), strings.HasSuffix(c.name, "Index")
	l.typ, l.lookup = optional(elementType(l.list)), true
	if wantsIndex {
		l.typ = optional(integerType)
	}
	if c.name == "find" {
		l.index(true)
	}
	l.eval = func(f *Frame) value.Value {
		items := l.items(f)
		if l.mayIndex(f, items) {
			if matches, indexed := l.matches(f, items, 1, true); indexed {
				return append(matches, notFound())[0]
			}
		}
		defer l.leave(f, items)
		for i := range items {
			if fromEnd {
				i = len(items) - 1 - i
			}
			if !l.enter(f, items, i) {
				break
			}
			if holds := l.body.test(f); holds && wantsIndex {
				return value.OfInt(int64(i))
			} else if holds {
				return items[i]
			}
		}
		return notFound()
	}
	return l.complete()
}

// results returns the body's value for each element, and ends the loop.
func (l *loop) results(f *Frame, items []value.Value) []value.Value {
	if !f.spend(l.node, len(items)*stepsPerItemMade) {
		l.leave(f, nil)
		return nil
	}
	results := make([]value.Value, len(items))
	for i := 0; i < len(items) && l.enter(f, items, i); i++ {
		results[i] = l.body.eval(f)
		if f.finder != nil && l.op == "map" && results[i].Origin() == 0 && f.fault.at == nil {
			results[i] = results[i].WithOrigin(f.trace(l.body).Origin())
		}
	}
	l.leave(f, items)
	return results
}

func (c call) transform() *node {
	var want *class
	switch c.name {
	case "filter":
		want = &booleans
	case "sortBy":
		want = &ordered
	}
	l, direction := c.loop(want), c.direction(2)
	if l == nil || direction == 0 {
		return nil
	}
	l.typ = l.list.typ
	switch c.name {
	case "map":
		l.typ = sequenceOf(l.body.typ)
		l.eval = func(f *Frame) value.Value {
			return value.OfList(l.results(f, l.items(f)))
		}
	case "filter":
		l.index(true)
		l.eval = func(f *Frame) value.Value {
			items := l.items(f)
			if l.mayIndex(f, items) {
				if matches, indexed := l.matches(f, items, MaxSteps, true); indexed {
					return value.OfList(matches)
				}
			}
			results := l.results(f, items)
			kept := results[:0]
			for i, keep := range results {
				if keep.Bool() {
					kept = append(kept, items[i])
				}
			}
			return value.OfList(kept)
		}
	default:
		l.eval = func(f *Frame) value.Value {
			items := l.items(f)
			return value.OfList(f.sorted(l.node, items, l.results(f, items), direction))
		}
	}
	return l.complete()
}

// direction reads an optional "asc" or "desc" as 1 or -1. It is 0 for an error.
func (c call) direction(position int) int {
	if position >= len(c.inputs) {
		return 1
	}
	switch order := c.lower(c.inputs[position]); {
	case order == nil:
	case order.value.Text() == "asc":
		return 1
	case order.value.Text() == "desc":
		return -1
	default:
		c.errorf(order.source, `the order is "asc" or "desc"`)
	}
	return 0
}

// sorted returns items in the order of their keys.
func (f *Frame) sorted(n *node, items, keys []value.Value, direction int) []value.Value {
	order := f.order(n, keys, direction)
	result := make([]value.Value, len(order))
	for i, from := range order {
		result[i] = items[from]
	}
	return result
}

// order returns the indexes of keys, sorted stably.
func (f *Frame) order(n *node, keys []value.Value, direction int) []int {
	if !f.spend(n, len(keys)*stepsPerItemMade) {
		return nil
	}
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if f.spend(n, 1+weight(keys[a])+weight(keys[b])) {
			if sign := value.Order(keys[a], keys[b]); sign != 0 {
				return sign * direction
			}
		}
		return a - b
	})
	return order
}
