package eval

import (
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/value"
)

func (c call) length() *node {
	args := c.operands(sized)
	if args == nil {
		return nil
	}
	n, eval := &node{op: c.name, source: c.at, typ: integerType, args: args}, args[0].eval
	n.eval = func(f *Frame) value.Value {
		v := eval(f)
		if v.Kind() == value.Text && f.spend(n, len(v.Text())/bytesReadPerStep) {
			return value.OfInt(int64(utf8.RuneCountInString(v.Text())))
		}
		return value.OfInt(int64(len(v.Items()) + len(v.Entries())))
	}
	return c.fold(n)
}

// part lowers the functions that take something out of a sequence or a map.
func (c call) part() *node {
	switch c.name {
	case "get":
		if !c.takes(2, 2) {
			return nil
		}
		index := &ast.MemberNode{Node: c.inputs[0], Property: c.inputs[1]}
		index.SetLocation(c.at.Location())
		return c.member(index)
	case "take":
		args := c.operands(sequences, integers)
		if args == nil {
			return nil
		}
		return c.apply(args[0].typ, args, func(f *Frame, n *node, v arguments) value.Value {
			count, _ := v[1].Int()
			if count < 0 {
				return f.fail(n, "takes a negative number of elements")
			}
			return value.OfList(v[0].Items()[:min(count, int64(len(v[0].Items())))])
		})
	case "keys", "values":
		return c.keysOrValues()
	}
	args := c.operands(sequences)
	if args == nil {
		return nil
	}
	index := int64(0)
	if c.name == "last" {
		index = -1
	}
	n := c.apply(optional(elementType(args[0])), args, func(f *Frame, n *node, v arguments) value.Value {
		return f.itemAt(n, v[0].Items(), index)
	})
	n.lookup = true
	return n
}

func (c call) keysOrValues() *node {
	args := c.operands(tables)
	if args == nil {
		return nil
	}
	elem, wantsKeys := elementType(args[0]), c.name == "keys"
	if wantsKeys {
		elem = textType
	}
	return c.apply(sequenceOf(elem), args, func(f *Frame, n *node, v arguments) value.Value {
		entries := v[0].Entries()
		if !f.spend(n, len(entries)*stepsPerItemMade) {
			return value.Value{}
		}
		items := make([]value.Value, len(entries))
		for i, entry := range entries {
			items[i] = entry.Value
			if wantsKeys {
				items[i] = entry.Key
			}
		}
		return value.OfList(items)
	})
}

// rearrange lowers the functions that make one sequence from others.
func (c call) rearrange() *node {
	if c.name == "concat" {
		return c.concat()
	}
	direction := 1
	if c.name == "sort" && len(c.inputs) == 2 {
		direction, c.inputs = c.direction(1), c.inputs[:1]
	}
	args := c.operands(sequences)
	if args == nil || direction == 0 {
		return nil
	}
	typ := args[0].typ
	switch c.name {
	case "flatten":
		elem := elementType(args[0])
		for elem.Kind == ir.SequenceType {
			elem = withOptional(elem.Elem, elem.Optional || elem.Elem.Optional)
		}
		return c.apply(sequenceOf(elem), args, func(f *Frame, n *node, v arguments) value.Value {
			return value.OfList(f.flatten(n, nil, v[0]))
		})
	case "reverse":
		return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
			items := f.extend(n, nil, v[0].Items()...)
			slices.Reverse(items)
			return value.OfList(items)
		})
	}
	if c.elements(args[0], scalars) == nil {
		return nil
	}
	if c.name == "uniq" {
		return c.apply(typ, args, unique)
	}
	return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
		items := f.solid(n, v[0])
		return value.OfList(f.sorted(n, items, items, direction))
	})
}

func (c call) concat() *node {
	if !c.takes(1, MaxNodes) {
		return nil
	}
	args := c.operands(slices.Repeat([]class{sequences}, len(c.inputs))...)
	typ := c.common(args)
	if typ == nil {
		return nil
	}
	n := &node{op: c.name, source: c.at, typ: typ, args: args}
	n.eval = func(f *Frame) value.Value {
		var items []value.Value
		for _, arg := range args {
			if more := arg.eval(f).Items(); len(items) == 0 {
				items = slices.Clip(more) // shared, until something is added
			} else {
				items = f.extend(n, items, more...)
				f.spend(n, len(items))
			}
		}
		return value.OfList(items)
	}
	return c.fold(n)
}

// common returns the type that all the arguments fit, or nil.
func (c call) common(args []*node) *ir.Type {
	if args == nil {
		return nil
	}
	typ := nothingType
	for _, arg := range args {
		joined := join(typ, arg.typ)
		if joined == nil {
			c.errorf(arg.source, "%s needs arguments of one type, and has %s and %s", c.name, typ, arg.typ)
			return nil
		}
		typ = joined
	}
	return typ
}

func (f *Frame) extend(n *node, items []value.Value, more ...value.Value) []value.Value {
	if !f.spend(n, len(more)*stepsPerItemMade) {
		return nil
	}
	return append(items, more...)
}

func (f *Frame) flatten(n *node, items []value.Value, v value.Value) []value.Value {
	if v.Kind() != value.List {
		return f.extend(n, items, f.usable(n, v))
	}
	for _, item := range v.Items() {
		if !f.spend(n, 1) {
			return nil
		}
		items = f.flatten(n, items, item)
	}
	return items
}

// unique keeps the first of equal elements, in their order.
func unique(f *Frame, n *node, v arguments) value.Value {
	items := f.solid(n, v[0])
	firsts := slices.CompactFunc(f.order(n, items, 1), func(a, b int) bool { return value.Equal(items[a], items[b]) })
	slices.Sort(firsts)
	kept := make([]value.Value, len(firsts))
	for i, from := range firsts {
		kept[i] = items[from]
	}
	return value.OfList(kept)
}
