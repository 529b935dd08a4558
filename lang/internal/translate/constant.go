package translate

import (
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// addConstant adds a constant to the IR, with its type if it states one.
func (s *section) addConstant(name ir.Name, c *constant, written ir.Literal) {
	s.policy.Constants.Add(name, written)
	if c.typ != nil {
		s.policy.ConstantTypes.Add(name, c.typ)
	}
}

func (s *section) constantBlock(block *syntax.Const) {
	c := s.constants[block.Name.Value]
	if c.source != block {
		return // it is declared twice
	}
	written := ir.Literal{Value: s.valueOf(c), At: s.file.Span(block.Name)}
	switch {
	case block.From != nil:
		written.At = s.file.Span(*block.From)
	case block.Value.Expression != nil:
		written.At = s.expression(block.Value.Expression).At
	default:
		written.At = s.literalSpan(&block.Value.Literal)
	}
	s.addConstant(s.name(block.Name), c, written)
}

// declaredValue returns the value that a constant has unless it is set from outside.
func (s *section) declaredValue(c *constant) value.Value {
	block := c.source
	if block.Type != nil {
		c.typ = s.fieldType(block.Type)
		if c.typ == nil {
			return value.Value{}
		}
	}
	if block.From == nil {
		return s.evaluate(&block.Value).Value
	}
	if c.typ == nil {
		s.diags.Errorf(s.file.Span(block.Name), "a constant that comes from a file needs a type").
			WithFix("write const " + block.Name.Value + ": map(text) from " + block.From.Value)
		return value.Value{}
	}
	return s.files.Data(ir.Name{Text: syntax.Unquote(block.From.Value), At: s.file.Span(*block.From)})
}

// evaluate returns a literal, or the result of an expression that reads no snapshot.
func (s *section) evaluate(source *syntax.Value) ir.Literal {
	if source.Expression == nil {
		return s.literal(&source.Literal)
	}
	expression := s.expression(source.Expression)
	scope := eval.NewScope(s.diags)
	s.supply(scope, expression.Text)
	result := ir.Literal{Value: scope.Constant(expression), At: expression.At}
	size, _ := measure(result.Value)
	s.overrides.expanded += size
	if s.overrides.expanded > maxConstantSize && result.Value.Usable() {
		s.diags.Errorf(result.At, "with its constants written out, the policy is over the limit of %d MiB", maxConstantSize>>20)
		result.Value = value.Value{}
	}
	return result
}

// supply gives a scope the constants and functions that an expression names, however indirectly.
func (s *section) supply(scope *eval.Scope, expression string) {
	for name := range syntax.Names(expression) {
		if _, supplied := scope.Constants[name]; !supplied && s.constants[name] != nil {
			scope.Constants[name] = s.valueOf(s.constants[name])
		}
		if f := s.functions[name]; f != nil && !scope.HasFunction(name) {
			scope.AddFunction(name, f)
			s.supply(scope, f.Body.Text)
		}
	}
}

// function translates a fn. A parameter whose type has an error has a nil type.
func (s *section) function(block *syntax.Function) {
	name := s.name(block.Name)
	if !s.declare("function", name) {
		return
	}
	f := &ir.Function{Body: s.expression(&block.Body)}
	for i := range block.Parameters {
		parameter := &block.Parameters[i]
		f.Parameters = append(f.Parameters, ir.Parameter{Name: s.name(parameter.Name), Type: s.fieldType(&parameter.Type)})
	}
	s.functions[name.Text] = f
	s.policy.Functions.Add(name, f)
}
