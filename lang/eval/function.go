package eval

import (
	"iter"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// maxInlined bounds the nodes that all the calls in a policy unfold to.
const maxInlined = 2_000_000

// A function is a fn of the policy. Each call lowers its body again, with the
// arguments bound as "let" binds a value. So explanations and proofs see through
// a call, and an argument that is constant is folded.
type function struct {
	*ir.Function
	name     string
	tree     ast.Node // nil until it is checked, and if it has an error
	literals stringLiterals
	checked  bool
	open     bool // its body is being lowered
}

// AddFunction declares a fn. Its name may be qualified.
func (s *Scope) AddFunction(name string, f *ir.Function) {
	s.functions[name] = &function{Function: f, name: name}
}

// HasFunction reports whether a fn has been declared.
func (s *Scope) HasFunction(name string) bool { return s.functions[name] != nil }

// CheckFunction lowers a fn by itself, so that even an unused one is checked.
func (s *Scope) CheckFunction(name string) { s.checkFunction(s.functions[name], 0) }

func (s *Scope) checkFunction(f *function, nesting int) {
	if f.checked {
		return
	}
	f.checked = true
	l := s.bodyOf(f, nesting)
	for _, parameter := range f.Parameters {
		if parameter.Type == nil || !s.knowsRecords(parameter.Type, parameter.Name) {
			return
		}
		l.declare(parameter.Name.Text, parameter.Type, false)
	}
	tree := l.parse()
	if tree == nil {
		return
	}
	f.open = true
	body := l.lower(tree)
	f.open = false
	if body != nil && l.overTime != nil {
		s.Diags.Errorf(f.Body.At, "a fn cannot read history").WithFix("pass the result of the function over time as an argument")
	} else if body != nil {
		f.tree, f.literals = tree, l.literals
	}
}

// knowsRecords is false only in the scope of a constant, which has no entities.
func (s *Scope) knowsRecords(typ *ir.Type, parameter ir.Name) bool {
	for _, part := range typ.Parts() {
		if part.Kind == ir.RecordType && s.Entities[part.Word] == nil {
			s.Diags.Errorf(parameter.At, "a constant cannot be worked out by a fn that takes %s", plain.Shorten(part.String()))
			return false
		}
	}
	return true
}

// bodyOf starts the lowering of a fn's body, which sees no field.
func (s *Scope) bodyOf(f *function, nesting int) *lowering {
	return &lowering{
		scope: s, entity: &Entity{Name: ir.LocalName(f.name)}, namespace: ir.Namespace(f.name), inFunction: true,
		source: f.Body, literals: f.literals, nesting: nesting + 1,
	}
}

// inline lowers a call of a fn.
func (c call) inline(f *function) *node {
	if f.open {
		c.errorf(c.at, "%s calls itself, and a fn cannot recurse", c.name).WithFix("loop with all, any, filter or map")
		return nil
	}
	if c.nesting > ir.MaxNesting || c.scope.inlined > maxInlined {
		c.errorf(c.at, "with its calls written out, the policy is over the limit of %d nodes or %d levels", maxInlined, ir.MaxNesting)
		return nil
	}
	c.scope.checkFunction(f, c.nesting)
	if f.tree == nil || !c.takes(len(f.Parameters), len(f.Parameters)) {
		return nil
	}
	args := make([]*node, len(f.Parameters))
	for i, parameter := range f.Parameters {
		args[i] = c.argument(c.lower(c.inputs[i]), parameter)
	}
	if slices.Contains(args, nil) {
		return nil
	}
	inner := c.scope.bodyOf(f, c.nesting)
	inner.visited, inner.loops = c.visited, c.loops
	for i, parameter := range f.Parameters {
		inner.declare(parameter.Name.Text, boundType(parameter.Type, args[i].typ), args[i].lookup)
		if args[i].constant {
			inner.bound[i].constant = args[i]
		}
	}
	variables := slices.Clone(inner.bound)
	body := inner.lower(f.tree)
	c.scope.inlined += inner.visited - c.visited
	c.visited = inner.visited
	if body == nil {
		return nil
	}
	c.include(&inner.uses, c.addField)
	return c.bindAll(variables, args, body)
}

// bindAll wraps a fn's body in the bindings of those arguments that are not constant.
func (c call) bindAll(variables []variable, args []*node, body *node) *node {
	result := body
	for i, arg := range slices.Backward(args) {
		if !arg.constant {
			result = binding(c.at, variables[i].local, arg, result)
		}
	}
	if result != body {
		return result
	}
	n := &node{op: opLet, source: c.at, typ: body.typ, lookup: body.lookup, args: []*node{body}, eval: body.eval}
	if body.constant {
		return n.setConstant(body.value)
	}
	return n.complete()
}

func (c call) argument(arg *node, parameter ir.Parameter) *node {
	if arg == nil {
		return nil
	}
	if !assignable(arg.typ, parameter.Type) || arg.typ == nilType && !parameter.Type.Optional {
		c.errorIn(arg, "%s takes %s as %s, and %s is %s", c.name, parameter.Type, parameter.Name.Text, arg.text(), arg.typ)
		return nil
	}
	if parameter.Type.Optional {
		return arg
	}
	return present(arg)
}

// assignable reports whether values of one type, apart from nil, are all of another.
func assignable(from, to *ir.Type) bool {
	switch {
	case from.Kind == ir.Nothing:
		return true
	case to.Kind == ir.NumberType:
		return from.Numeric()
	case to.Kind == ir.ScalarType:
		return from.Textual()
	case to.Kind == ir.SequenceType || to.Kind == ir.MapType:
		return from.Kind == to.Kind && assignable(from.Elem, to.Elem) && (to.Elem.Optional || !from.Elem.Optional)
	case to.Kind == ir.TextType:
		return from.Textual()
	case to.Kind == ir.IntegerType:
		return from.Kind == ir.IntegerType
	}
	return required(from).String() == required(to).String()
}

// boundType returns a parameter's type in one call. A record keeps the type that it
// came with, which says which declaration holds it.
func boundType(declared, given *ir.Type) *ir.Type {
	if holdsRecords(given) {
		return withOptional(given, declared.Optional)
	}
	return declared
}

// qualifiedName returns a.b.c if that is what a node is, and its first word names no value.
func (l *lowering) qualifiedName(source ast.Node) (name string, ok bool) {
	switch s := source.(type) {
	case *ast.IdentifierNode:
		constant := l.scope.hasConstant(l.namespace + s.Value)
		bound := slices.ContainsFunc(l.bound, func(v variable) bool { return v.name == s.Value })
		return s.Value, !constant && !bound && !l.entity.Has(s.Value)
	case *ast.MemberNode:
		member, fixed := s.Property.(*ast.StringNode)
		if _, quoted := l.literals[s.Property.Location().From]; !fixed || quoted {
			return "", false
		}
		owner, ok := l.qualifiedName(s.Node)
		return owner + "." + member.Value, ok && !l.scope.hasConstant(l.namespace+owner)
	}
	return "", false
}

func (s *Scope) hasConstant(name string) bool {
	_, declared := s.Constants[name]
	return declared
}

// constantType returns the type that a constant states, or else the type of its value, or nil.
func (s *Scope) constantType(name string) *ir.Type {
	if typ := s.ConstantTypes[name]; typ != nil && s.Constants[name].Usable() {
		return typ
	}
	return TypeOf(s.Constants[name])
}

// ownNames yields the names in a namespace, without it.
func ownNames[T any](declared map[string]T, namespace string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range declared {
			if inner, found := strings.CutPrefix(name, namespace); found && !yield(inner) {
				return
			}
		}
	}
}

// Constant works out an expression that reads no snapshot, for a constant. It
// reports why it cannot, and then returns an unusable value.
func (s *Scope) Constant(source ir.Name) value.Value {
	l := &lowering{scope: s, entity: &Entity{Name: "a constant"}, source: source}
	e := l.expression()
	if e == nil {
		return value.Value{}
	}
	if e.OverTime() || e.ReadsClock() {
		s.Diags.Errorf(source.At, "a constant cannot depend on the time or on history")
		return value.Value{}
	}
	e.root = present(e.root)
	f := s.NewFrame()
	v, ok := e.Result(f)
	if !ok {
		reason, _ := e.Obstacle(f)
		s.Diags.Errorf(source.At, "this cannot be worked out: %s", reason)
		return value.Value{}
	}
	if !isLiteral(v, e.root.typ) {
		s.Diags.Errorf(source.At, "this gives %s, which cannot be written as a literal", AppendValue(nil, v, e.root.typ)).
			WithFix("a constant holds decimals, text, booleans, and lists and maps of them; for other values write fn name() = …")
		return value.Value{}
	}
	return v
}

// isLiteral reports whether IR can hold a value exactly.
func isLiteral(v value.Value, typ *ir.Type) bool {
	switch v.Kind() {
	case value.List:
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !isLiteral(item, typ.Elem) })
	case value.Map:
		return !slices.ContainsFunc(v.Entries(), func(entry value.Entry) bool { return !isLiteral(entry.Value, typ.Elem) })
	case value.Number:
		return typ.Numeric() && value.Equal(value.ParseNumber(string(value.AppendNumber(nil, v))), v)
	case value.Text:
		return typ.Textual()
	}
	return v.Kind() == value.Bool
}
