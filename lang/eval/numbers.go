package eval

import (
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A total gathers numbers for sum, mean, min or max.
type total struct {
	function string
	result   value.Value
	count    int64
}

func (t *total) add(f *Frame, n *node, v value.Value) {
	t.count++
	switch {
	case t.count == 1:
		t.result = v
	case t.function == "sum" || t.function == "mean":
		if (!v.IsLong() && !t.result.IsLong()) || f.spend(n, weight(v)+weight(t.result)) {
			t.result = f.finite(n, value.Add(t.result, v))
		}
	case t.function == "min" && f.compare(n, v, t.result) < 0, t.function == "max" && f.compare(n, v, t.result) > 0:
		t.result = v
	}
}

func (f *Frame) finite(n *node, v value.Value) value.Value {
	if !v.Usable() {
		return f.number(n, v)
	}
	return v
}

func (t *total) value(f *Frame, n *node) value.Value {
	switch {
	case t.count == 0 && t.function == "sum":
		return value.OfInt(0)
	case t.count == 0:
		return f.fail(n, noElements)
	case t.function == "mean":
		return f.number(n, value.Div(t.result, value.OfInt(t.count)))
	}
	return f.number(n, t.result)
}

const noElements = "has no elements to work on"

// totalType returns what a total takes, and a function giving its type.
func totalType(function string) (class, func(*ir.Type) *ir.Type) {
	switch function {
	case "min", "max":
		return class{"a number or a time", numericKinds | timeKinds}, unbounded
	case "sum":
		return amounts, unbounded
	}
	return amounts, func(t *ir.Type) *ir.Type {
		if t.Kind == ir.DurationType {
			return durationType
		}
		return numberType
	}
}

// aggregate lowers sum, mean, median, min and max. All but sum take any mix
// of numbers and sequences of them.
func (c call) aggregate() *node {
	want, resultType := totalType(c.name)
	if c.name == "sum" {
		return c.sum(want)
	}
	if !c.takes(1, MaxNodes) {
		return nil
	}
	n, elem := &node{op: c.name, source: c.at}, nothingType
	for _, input := range c.inputs {
		arg := c.operand(input, class{want.name, want.kinds | sequences.kinds}, c.name)
		if arg == nil {
			return nil
		}
		typ := arg.typ
		if typ.Kind == ir.SequenceType {
			typ = c.elements(arg, want)
			if typ == nil {
				return nil
			}
		}
		elem = c.common([]*node{{typ: elem}, {typ: typ, source: input}})
		if elem == nil {
			return nil
		}
		n.args = append(n.args, arg)
	}
	n.typ = resultType(elem)
	n.eval = func(f *Frame) value.Value {
		t := total{function: n.op}
		for _, arg := range n.args {
			v := arg.eval(f)
			if v.Kind() != value.List {
				t.add(f, n, v)
			}
			for _, item := range f.solid(n, v) {
				t.add(f, n, item)
			}
		}
		return t.value(f, n)
	}
	if c.name == "median" {
		n.eval = func(f *Frame) value.Value { return f.median(n) }
	}
	return c.fold(n)
}

func (f *Frame) median(n *node) value.Value {
	var items []value.Value
	for _, arg := range n.args {
		items = f.flatten(n, items, arg.eval(f))
	}
	items = f.solid(n, value.OfList(items))
	items = f.sorted(n, items, items, 1)
	if len(items) == 0 {
		return f.fail(n, noElements)
	}
	both := f.finite(n, value.Add(items[(len(items)-1)/2], items[len(items)/2]))
	return f.number(n, value.Div(both, value.OfInt(2)))
}

func (c call) sum(want class) *node {
	l := c.loop(&want)
	if l == nil {
		return nil
	}
	l.typ = unbounded(l.body.typ)
	l.eval = func(f *Frame) value.Value {
		t, items := total{function: "sum"}, l.items(f)
		for i := 0; i < len(items) && l.enter(f, items, i); i++ {
			t.add(f, l.node, l.body.eval(f))
		}
		l.leave(f, items)
		return t.value(f, l.node)
	}
	return l.complete()
}

// rounding lowers abs, ceil, floor, round and div.
func (c call) rounding() *node {
	classes, round := []class{numbers}, value.Round
	switch c.name {
	case "abs":
		classes, round = []class{amounts}, absolute
	case "ceil":
		round = value.Ceil
	case "floor":
		round = value.Floor
	case "div":
		classes, round = []class{integers, integers}, value.Truncate
	}
	args := c.operands(classes...)
	if args == nil {
		return nil
	}
	typ := integerType
	if c.name == "abs" {
		typ = unbounded(args[0].typ)
	}
	return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
		f.spend(n, weight(v[0]))
		if len(args) == 2 {
			v[0] = value.Div(v[0], v[1])
			if !v[0].Usable() {
				return f.fail(n, dividesByZero)
			}
		}
		return f.number(n, round(v[0]))
	})
}

func absolute(v value.Value) value.Value {
	if v.Negative() {
		return value.Neg(v)
	}
	return v
}

func (c call) conversion() *node {
	want, typ, expected := numerals, numberType, "a number"
	switch c.name {
	case "string":
		want, typ = scalars, textType
	case "int":
		typ, expected = integerType, "a whole number"
	}
	args := c.operands(want)
	if args == nil {
		return nil
	}
	return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
		x := v[0]
		switch {
		case typ == textType && args[0].typ.Textual():
			return x
		case !f.spend(n, stepsPerParse+weight(x)+min(len(x.Text()), value.MaxNumberLength)):
			return value.Value{}
		case typ == textType:
			return value.OfText(string(AppendValue(nil, x, args[0].typ)))
		case x.Kind() == value.Text:
			x = value.ParseNumber(x.Text())
			if _, whole := x.Int(); !x.Usable() || typ == integerType && !whole {
				return f.fail(n, "is given text that is not "+expected)
			}
		}
		if typ == integerType {
			x = value.Truncate(x)
		}
		return f.number(n, x)
	})
}
