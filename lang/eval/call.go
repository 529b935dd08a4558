package eval

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// Functions returns the name of every function that an expression may call.
func Functions() []string {
	return []string{
		"all", "any", "none", "one", "count", "filter", "map", "find", "findIndex", "findLast", "findLastIndex", "sortBy",
		"len", "first", "last", "get", "take", "keys", "values", "concat", "flatten", "reverse", "sort", "uniq",
		"sum", "mean", "median", "min", "max", "abs", "ceil", "floor", "round", "div", "int", "float", "string",
		"lower", "upper", "trim", "trimPrefix", "trimSuffix", "hasPrefix", "hasSuffix", "indexOf", "lastIndexOf",
		"split", "join", "replace", "glob", "now", "date", "duration", "quantity", "version", "in_cidr", "capture",
		"previous", "sum_over", "min_over", "max_over", "avg_over", "count_over", "happened", "happened_since",
		"every", "others",
	}
}

// A call is a function call that is being lowered.
type call struct {
	*lowering
	at     ast.Node
	name   string
	inputs []ast.Node
}

func (l *lowering) callOrMethod(s *ast.CallNode) *node {
	switch callee := s.Callee.(type) {
	case *ast.IdentifierNode:
		return l.call(call{l, s, callee.Value, s.Arguments})
	case *ast.MemberNode:
		if name, ok := l.qualifiedName(callee); ok && l.scope.HasFunction(l.namespace+name) {
			return l.call(call{l, s, name, s.Arguments})
		}
		if name, ok := callee.Property.(*ast.StringNode); ok {
			return call{l, s, name.Value, s.Arguments}.method(callee)
		}
	}
	l.errorf(s, "this is not a function")
	return nil
}

func (l *lowering) call(c call) *node {
	switch c.name {
	case "all", "any", "none", "one", "count":
		return c.quantifier()
	case "filter", "map", "sortBy":
		return c.transform()
	case "find", "findIndex", "findLast", "findLastIndex":
		return c.find()
	case opEvery, opOthers:
		return c.join()
	case "len":
		return c.length()
	case "first", "last", "get", "take", "keys", "values":
		return c.part()
	case "concat", "flatten", "reverse", "sort", "uniq":
		return c.rearrange()
	case "sum", "mean", "median", "min", "max":
		return c.aggregate()
	case "abs", "ceil", "floor", "round", "div":
		return c.rounding()
	case "int", "float", "string":
		return c.conversion()
	case "lower", "upper", "trim", "trimPrefix", "trimSuffix", "hasPrefix", "hasSuffix", "indexOf", "lastIndexOf":
		return c.textFunction()
	case "split", "join", "replace":
		return c.textBuilder()
	case "quantity", "version":
		return c.parser()
	case "in_cidr":
		return c.inCIDR()
	case "capture":
		return c.capture()
	case "glob":
		return c.glob()
	case "now", "date", "duration":
		return c.timeFunction()
	case "previous", "sum_over", "min_over", "max_over", "avg_over", "count_over", "happened", "happened_since":
		return c.overHistory()
	}
	if f := l.scope.functions[l.namespace+c.name]; f != nil {
		return c.inline(f)
	}
	if l.scope.Incomplete {
		return nil
	}
	fix := l.scope.Diags.DidYouMean(c.name, slices.Values(slices.AppendSeq(Functions(), ownNames(l.scope.functions, l.namespace))))
	if ours := ourName(c.name); ours != c.name {
		fix = "did you mean " + ours + "?"
	}
	l.errorf(c.at, "Pi Script has no function %q", c.name).WithFix(fix)
	return nil
}

// ourName translates what other policy languages call a function.
func ourName(name string) string {
	switch name {
	case "size", "length":
		return "len"
	case "exists", "some":
		return "any"
	case "avg", "average":
		return "mean"
	case "timestamp":
		return "date"
	}
	return name
}

// takes checks the number of arguments.
func (c call) takes(least, most int) bool {
	if n := len(c.inputs); n < least || n > most {
		want := english.Count(least, "argument")
		if n > most {
			want = english.Count(most, "argument")
		}
		switch {
		case least != most && n < least:
			want = "at least " + want
		case least != most:
			want = "at most " + want
		}
		c.errorf(c.at, "%s takes %s, and has %d", c.name, want, n)
		return false
	}
	return true
}

// operands lowers one argument for each class, or returns nil.
func (c call) operands(classes ...class) []*node {
	if !c.takes(len(classes), len(classes)) {
		return nil
	}
	args := make([]*node, len(classes))
	for i, want := range classes {
		args[i] = c.operand(c.inputs[i], want, c.name)
	}
	if slices.Contains(args, nil) {
		return nil
	}
	return args
}

// arguments holds the values of a call's first arguments.
type arguments [3]value.Value

// apply lowers a pure function. It is not run once something has failed.
func (c call) apply(typ *ir.Type, args []*node, run func(*Frame, *node, arguments) value.Value) *node {
	n := &node{op: c.name, source: c.at, typ: typ, args: args}
	n.eval = func(f *Frame) value.Value {
		var v arguments
		for i, arg := range args {
			v[i] = arg.eval(f)
		}
		if f.fault.at != nil {
			return value.Value{}
		}
		return run(f, n, v)
	}
	return c.fold(n)
}

// elements returns the type of a sequence's elements if they are in a class.
func (c call) elements(list *node, want class) *ir.Type {
	elem := elementType(list)
	if !want.has(elem) {
		c.errorIn(list, "%s needs each element to be %s, and %s is %s", c.name, want.name, list.text(), list.typ)
		return nil
	}
	return elem
}

func elementType(list *node) *ir.Type {
	if list.typ.Elem == nil {
		return nothingType
	}
	return list.typ.Elem
}

// solid returns the elements of a list that has no nil and nothing unusable.
func (f *Frame) solid(n *node, list value.Value) []value.Value {
	items := list.Items()
	for _, item := range items {
		if item.Kind() == value.Nil {
			f.fail(n, "meets an element that is nil")
		}
		f.usable(n, item)
	}
	if !f.spend(n, len(items)) {
		return nil
	}
	return items
}
