package eval

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// A lowering checks and lowers one expression. Its methods return nil for a
// part with an error, which is reported once, where it is found.
type lowering struct {
	scope      *Scope
	entity     *Entity
	source     ir.Name
	literals   stringLiterals
	bound      []variable
	visited    int
	nesting    int    // of the named expressions being lowered around this one
	namespace  string // of the constants and functions that it names
	inFunction bool
	loops      []*loop // whose bodies are being lowered, outermost first
	uses
}

// A variable is "#", "#index" or a name bound by let inside an expression.
type variable struct {
	name     string
	typ      *ir.Type
	local    int
	lookup   bool
	constant *node // the argument of a fn that it stands for, if that is constant
	hidden   bool  // from the argument of a function over time
}

// Expression lowers an expression of any type, or returns nil.
func (s *Scope) Expression(entity *Entity, source ir.Name) *Expr {
	l := &lowering{scope: s, entity: entity, source: source, namespace: ir.Namespace(entity.Name)}
	if s.entered != nil {
		l.namespace = *s.entered
	}
	return l.expression()
}

func (l *lowering) expression() *Expr {
	tree := l.parse()
	if tree == nil {
		return nil
	}
	root := l.lower(tree)
	if root == nil {
		return nil
	}
	return &Expr{Text: shortened(syntax.Compact(l.source.Text)), root: root, test: root.test, uses: l.uses}
}

// Condition lowers an expression that must be true or false, or returns nil.
func (s *Scope) Condition(entity *Entity, source ir.Name) *Expr {
	e := s.Expression(entity, source)
	if e == nil {
		return nil
	}
	if !booleans.has(e.root.typ) || e.root.typ == nilType {
		s.Diags.Errorf(source.At, "this is %s, and a condition must be true or false", e.root.typ).
			WithFix("compare it with something")
		return nil
	}
	e.root = present(e.root)
	e.test = e.root.test
	return e
}

// CheckLet lowers a named expression, so that even an unused one is checked.
func (s *Scope) CheckLet(entity *Entity, name string) { s.let(entity, name, 0) }

func (s *Scope) let(entity *Entity, name string, nesting int) *Expr {
	named := entity.lets[name]
	if named.lowered {
		return named.expr
	}
	if named.lowering {
		s.Diags.Errorf(named.source.At, "%s is defined in terms of itself", name)
		return nil
	}
	var e *Expr
	if nesting <= ir.MaxNesting {
		named.lowering = true
		e = (&lowering{scope: s, entity: entity, source: named.source, namespace: ir.Namespace(entity.Name), nesting: nesting + 1}).expression()
	}
	if nesting > ir.MaxNesting || e != nil && e.depth > ir.MaxNesting {
		s.Diags.Errorf(named.source.At, "named expressions are nested deeper than the limit of %d", ir.MaxNesting)
		e = nil
	}
	named.lowered, named.expr = true, e
	return e
}

func (l *lowering) lower(source ast.Node) *node {
	// A chain such as a < b < c shares b, so a small tree can unfold to a huge one.
	l.visited++
	if l.visited > 2*MaxNodes {
		if l.visited == 2*MaxNodes+1 {
			l.tooLarge()
		}
		return nil
	}
	before, costBefore := l.size, l.cost
	l.size++
	l.cost++
	n := l.lowerKind(source)
	if n != nil && n.source == source {
		n.namespace, n.inFunction = l.namespace, l.inFunction
	}
	if n != nil {
		l.hoist(n)
	}
	if n != nil && n.constant {
		l.size = before + 1 + weight(n.value) // its parts are not evaluated again
		l.cost = costBefore + 1 + weight(n.value)
	}
	return n
}

func (l *lowering) lowerKind(source ast.Node) *node {
	switch s := source.(type) {
	case *ast.NilNode:
		return literalNode(s, nilType, value.OfNil())
	case *ast.BoolNode:
		return literalNode(s, booleanType, value.OfBool(s.Value))
	case *ast.IntegerNode:
		return literalNode(s, integerType, value.OfInt(int64(s.Value)))
	case *ast.FloatNode:
		written := l.source.Text[s.Location().From:s.Location().To]
		v := syntax.ParseNumber(written)
		if !v.Usable() {
			l.errorf(s, "this number is out of range")
			return nil
		}
		n, shown := literalNode(s, numberType, v), shortened(written)
		n.shown.Store(&shown) // expr would print the nearest float64
		return n
	case *ast.StringNode:
		if text, written := l.literals[s.Location().From]; written {
			s.Value = text
		}
		return literalNode(s, textType, value.OfText(s.Value))
	case *ast.IdentifierNode:
		return l.name(s, s.Value)
	case *ast.PointerNode:
		return l.name(s, "#"+s.Name)
	case *ast.UnaryNode:
		return l.unary(s)
	case *ast.BinaryNode:
		return l.binary(s)
	case *ast.ChainNode:
		n := l.lower(s.Node)
		if n != nil {
			n.chained = false
		}
		return n
	case *ast.MemberNode:
		if name, ok := l.qualifiedName(s); ok && l.scope.hasConstant(l.namespace+name) {
			return l.name(s, name)
		}
		return l.member(s)
	case *ast.SliceNode:
		return l.slice(s)
	case *ast.BuiltinNode:
		return l.call(call{l, s, s.Name, s.Arguments})
	case *ast.CallNode:
		return l.callOrMethod(s)
	case *ast.ConditionalNode:
		return l.choice(s)
	case *ast.VariableDeclaratorNode:
		return l.bind(s)
	case *ast.ArrayNode:
		return l.collection(s, ir.SequenceType, s.Nodes)
	case *ast.MapNode:
		return l.collection(s, ir.MapType, s.Pairs)
	}
	l.errorf(source, "Pi Script does not have this kind of expression").WithFix(`join conditions with "and"`)
	return nil
}

// operand lowers an argument that must be in a class, and not nil.
func (l *lowering) operand(source ast.Node, want class, user string) *node {
	return l.require(l.lower(source), want, user)
}

func (l *lowering) require(n *node, want class, user string) *node {
	if n == nil {
		return nil
	}
	if !want.has(n.typ) || n.typ == nilType {
		d := l.errorIn(n, "%s needs %s, and %s is %s", user, want.name, n.text(), n.typ).WithFix(shapeFix(n.typ))
		if user == "not" || user == "!" {
			d.WithFix("put the whole condition in brackets: not (a == b)")
		}
		return nil
	}
	return present(n)
}

// fold finishes a pure node, and evaluates it now if its arguments are
// constant. One that fails is left to fail, and be explained, in each check.
func (l *lowering) fold(n *node) *node {
	n.complete()
	if slices.ContainsFunc(n.args, func(arg *node) bool { return !arg.constant }) {
		return n
	}
	f := &l.scope.folding
	if v := n.eval(f); f.fault.at == nil {
		n.setConstant(v)
	}
	f.fault = fault{}
	return n
}

func (l *lowering) name(source ast.Node, name string) *node {
	for _, v := range slices.Backward(l.bound) {
		if v.name != name {
			continue
		}
		if v.hidden {
			l.errorf(source, "a function over time can use fields and constants, but not %s", name)
			return nil
		}
		if v.constant != nil {
			return (&node{op: opName, source: source, typ: v.typ, lookup: v.lookup}).setConstant(v.constant.value)
		}
		local := v.local
		return (&node{op: opVariable, source: source, typ: v.typ, lookup: v.lookup, local: local,
			eval: func(f *Frame) value.Value { return f.locals[local] }}).complete()
	}
	if field := l.entity.Field(name); field != nil {
		if field.Type == nil {
			return nil
		}
		l.entity.Use(field)
		l.addField(field)
		return fieldNode(source, field)
	}
	if l.entity.lets[name] != nil {
		return l.namedExpression(source, name)
	}
	if v, declared := l.scope.Constants[l.namespace+name]; declared {
		typ := l.scope.constantType(l.namespace + name)
		if typ == nil {
			return nil
		}
		return (&node{op: opName, source: source, typ: typ}).setConstant(v)
	}
	l.unknownName(source, name)
	return nil
}

func (l *lowering) unknownName(source ast.Node, name string) {
	if l.scope.Incomplete {
		return
	}
	d := l.errorf(source, "%s has no field %q, and no constant has that name", l.entity.Name, name)
	if l.inFunction {
		d.Message = fmt.Sprintf("%s has no parameter %q, and no constant has that name", l.entity.Name, name)
	}
	switch name {
	case "#acc":
		d.Message, d.Fix = "Pi Script has no #acc", "use sum, count, min or max"
	case l.entity.Name:
		d.Fix = "inside an expression a field is written alone, without " + name + "."
	case "null", "None", "NULL":
		d.Fix = "did you mean nil?"
	case "True", "False", "TRUE", "FALSE":
		d.Fix = "write true or false, in lower case"
	default:
		d.Fix = l.scope.Diags.DidYouMean(name, l.entity.Names())
		if d.Fix == "" {
			d.Fix = l.scope.Diags.DidYouMean(name, ownNames(l.scope.Constants, l.namespace))
		}
		for _, v := range l.bound {
			if record := l.scope.Entities[v.typ.Word]; v.name == "#" && record != nil && record.Has(name) {
				d.Fix = "did you mean ." + name + ", the element's field?"
			}
		}
	}
}

func (l *lowering) namedExpression(source ast.Node, name string) *node {
	e := l.scope.let(l.entity, name, l.nesting)
	if e == nil {
		return nil
	}
	l.includeNamed(&e.uses, l.addField)
	l.depth = max(l.depth, e.depth+1)
	body, cost := e.root, e.cost
	n := &node{op: opLet, source: source, typ: body.typ, lookup: body.lookup, args: []*node{body}}
	if body.constant {
		return n.setConstant(body.value)
	}
	// Names that use each other twice would otherwise double the work at each level.
	n.eval = func(f *Frame) value.Value {
		if !f.spend(n, min(cost, MaxNodes)) {
			return value.Value{}
		}
		return body.eval(f)
	}
	return n.complete()
}

// declare makes a variable visible until the returned function is called.
func (l *lowering) declare(name string, typ *ir.Type, lookup bool) (local int, forget func()) {
	local, outer := l.scope.locals, len(l.bound)
	l.scope.locals++
	l.bound = append(l.bound, variable{name: name, typ: typ, local: local, lookup: lookup})
	return local, func() { l.bound = l.bound[:outer] }
}

func (l *lowering) bind(s *ast.VariableDeclaratorNode) *node {
	if l.scope.hasConstant(l.namespace+s.Name) || l.entity.Has(s.Name) {
		l.errorf(s, "%s is already a field or a constant", s.Name).WithFix("choose another name")
		return nil
	}
	init := l.lower(s.Value)
	if init == nil {
		return nil
	}
	local, forget := l.declare(s.Name, init.typ, init.lookup)
	body := l.lower(s.Expr)
	forget()
	if body == nil {
		return nil
	}
	return binding(s, local, init, body)
}

// binding gives a variable its value, and then evaluates body.
func binding(source ast.Node, local int, init, body *node) *node {
	return (&node{op: opBind, source: source, typ: body.typ, lookup: body.lookup, binds: true, local: local, args: []*node{init, body},
		eval: func(f *Frame) value.Value {
			f.locals[local] = init.eval(f)
			return body.eval(f)
		}}).complete()
}

func (l *lowering) choice(s *ast.ConditionalNode) *node {
	condition, yes, no := l.operand(s.Cond, booleans, "a choice"), l.lower(s.Exp1), l.lower(s.Exp2)
	if condition == nil || yes == nil || no == nil {
		return nil
	}
	typ := join(yes.typ, no.typ)
	if typ == nil {
		l.errorIn(no, "one branch is %s and the other is %s", yes.typ, no.typ)
		return nil
	}
	return l.fold(&node{op: opChoice, source: s, typ: typ, lookup: yes.lookup || no.lookup, args: []*node{condition, yes, no},
		eval: func(f *Frame) value.Value {
			if condition.test(f) {
				return yes.eval(f)
			}
			return no.eval(f)
		}})
}

// collection lowers [a, b] and {key: value}.
func (l *lowering) collection(source ast.Node, kind ir.TypeKind, parts []ast.Node) *node {
	n := &node{op: opLiteral, source: source}
	elem, broken, keys := nothingType, false, map[string]bool{}
	for _, part := range parts {
		if pair, ok := part.(*ast.PairNode); ok {
			key := l.lower(pair.Key)
			if key != nil && (!key.constant || !key.typ.Textual() || keys[key.value.Text()]) {
				l.errorf(pair.Key, "each key of a map must be a different piece of fixed text")
				key = nil
			}
			if key == nil {
				return nil
			}
			keys[key.value.Text()] = true
			n.args, part = append(n.args, key), pair.Value
		}
		item := l.lower(part)
		if item == nil {
			broken = true
			continue
		}
		item = found(item)
		joined := join(elem, item.typ)
		if joined == nil {
			l.errorIn(item, "this is %s, and what comes before it is %s", item.typ, elem)
			return nil
		}
		elem, n.args = joined, append(n.args, item)
	}
	if broken {
		return nil
	}
	n.typ = &ir.Type{Kind: kind, Elem: elem}
	n.eval = func(f *Frame) value.Value {
		if !f.spend(n, len(n.args)*stepsPerItemMade) {
			return value.Value{}
		}
		items := make([]value.Value, len(n.args))
		for i, arg := range n.args {
			items[i] = arg.eval(f)
		}
		if kind == ir.MapType {
			return value.OfMap(items)
		}
		return value.OfList(items)
	}
	return l.fold(n)
}
