package format

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/syntax"
)

// PiScript lays out a Pi Script file. It need not compile, but must parse.
func PiScript(name string, source []byte) ([]byte, error) { return Format(name, source, readPiScript) }

// A marker walks a Pi Script tree.
type marker struct {
	*Source
	file  *diag.File
	diags *diag.List
}

func readPiScript(file *diag.File, source *Source, diags *diag.List) {
	if source.earlier != nil {
		marker{source, file, diags}.inherit()
	} else if tree := syntax.Parse(file, diags); tree != nil {
		for _, block := range tree.Blocks {
			marker{source, file, diags}.block(block)
		}
	}
}

// inherit marks formatted text as its source was, which is far quicker than
// parsing it. It marks nothing if its lines would make another tree.
func (m marker) inherit() {
	moved, same := syntax.Reflows(m.earlier.origin, m.file, m.earlier.expressions)
	if !same || len(m.tokens) != len(m.earlier.tokens) {
		return
	}
	for i := range m.tokens {
		m.tokens[i].mark = m.earlier.tokens[i].mark
	}
	for i := range moved {
		m.markExpressions(&moved[i])
	}
}

// keywordOf marks the word before a name as the start of an item.
func (m marker) keywordOf(name lexer.Token) { m.Mark(m.before(name.Pos.Offset), Item) }

func (m marker) header(name lexer.Token) {
	m.keywordOf(name)
	m.Body(name.Pos.Offset)
}

func (m marker) definition(name lexer.Token) {
	m.keywordOf(name)
	m.Mark(m.After(name.Pos.Offset), Sign)
}

func (m marker) item(pos lexer.Position) { m.Mark(pos.Offset, Item) }

func (m marker) markExpressions(all ...*syntax.Expression) {
	for _, e := range all {
		if e == nil {
			continue
		}
		if m.earlier == nil {
			m.expressions = append(m.expressions, *e)
			eval.CheckSyntax(diag.Span{File: m.file, Start: e.Start, End: e.End}, m.diags)
		}
		var spacing syntax.Spacing
		for i := m.at(e.Start); i < len(m.tokens) && int(m.tokens[i].Start) < e.End; i++ {
			if t := &m.tokens[i]; !t.isComment() {
				t.mark, t.spaced = t.mark|expression, spacing.Before(t.Token, m.text)
			}
		}
	}
}

func (m marker) block(block *syntax.Block) {
	switch {
	case block.Include != nil:
		m.keywordOf(*block.Include)
	case block.Const != nil:
		m.constant(block.Const)
	case block.Function != nil:
		m.keywordOf(block.Function.Name)
		m.markExpressions(&block.Function.Body)
	case block.Use != nil:
		m.use(block.Use)
	case block.Entity != nil:
		m.entity(block.Entity)
	case block.Constraint != nil:
		m.constraint(block.Constraint)
	case block.Registry != nil:
		m.registry(block.Registry)
	case block.Arbiter != nil:
		m.arbiter(block.Arbiter)
	case block.Test != nil:
		m.Test(block.Test)
	case block.Domain != nil:
		m.header(block.Domain.Name)
		for _, item := range block.Domain.Items {
			m.item(item.Pos)
		}
	case block.Map != nil:
		m.header(block.Map.Name)
		for _, item := range block.Map.Items {
			m.item(item.Pos)
		}
	case block.Private != nil:
		m.item(block.Private.Keyword.Pos)
		m.Body(block.Private.Keyword.Pos.Offset)
		for _, item := range block.Private.Items {
			m.item(item.Pos)
		}
	case block.Enforce != nil:
		m.item(block.Enforce.Keyword.Pos)
		m.Body(block.Enforce.Keyword.Pos.Offset)
		for _, item := range block.Enforce.Items {
			m.item(item.Pos)
		}
	}
}

func (m marker) constant(constant *syntax.Const) {
	if constant.Type == nil {
		m.definition(constant.Name)
	} else {
		m.keywordOf(constant.Name)
	}
	m.markExpressions(constant.Value.Expression)
}

func (m marker) use(use *syntax.Use) {
	m.keywordOf(use.Path)
	if use.Body {
		m.Body(use.Path.Pos.Offset)
	}
	for _, item := range use.Items {
		m.item(item.Pos)
		m.Mark(m.After(item.Pos.Offset), Name)
		if item.Set != nil {
			m.markExpressions(item.Set.Value.Expression)
		} else {
			m.markExpressions(item.Waive.When)
		}
	}
}

func (m marker) entity(entity *syntax.Entity) {
	m.markExpressions(entity.When)
	m.header(entity.Name)
	for _, member := range entity.Members {
		switch {
		case member.Field != nil:
			m.item(member.Field.Name.Pos)
		case member.NoEffect != nil:
			m.item(member.NoEffect.Pos)
		default:
			m.definition(member.Let.Name)
			m.markExpressions(&member.Let.Value)
		}
	}
}

func (m marker) constraint(constraint *syntax.Constraint) {
	m.header(constraint.Name)
	for _, item := range constraint.Items {
		m.item(item.Pos)
		m.markExpressions(item.AppliesWhen, item.ReadyWhen)
		switch {
		case item.Rule != nil && item.Rule.Must != nil:
			m.markExpressions(item.Rule.Must.Satisfy)
		case item.Rule != nil:
			m.Mark(m.before(m.before(item.Rule.If.Require.Pos.Offset)), element) // "then"
		case m.tokens[m.at(item.Pos.Offset)].text == "escalation":
			m.Body(item.Pos.Offset)
		}
		for _, step := range item.Escalation {
			m.Mark(m.before(step.At.Pos.Offset), Item)
		}
	}
}

func (m marker) arbiter(arbiter *syntax.Arbiter) {
	m.header(arbiter.Name)
	for _, item := range arbiter.Items {
		m.item(item.Pos)
		if item.Monitor != nil {
			m.Body(item.Pos.Offset)
			for _, inner := range item.Monitor.Items {
				m.item(inner.Pos)
			}
		}
	}
}

func (m marker) registry(registry *syntax.Registry) {
	m.header(registry.Name)
	for _, item := range registry.Items {
		m.item(item.Pos)
		m.markExpressions(item.Requires)
		m.fields(item.Initial)
		for _, goal := range [...]*syntax.Goal{item.Goal, item.Ending, item.Always, item.DeadEnd} {
			if goal != nil {
				m.Mark(goal.Name.Pos.Offset, Name)
				m.Mark(goal.Condition.Start, value)
				m.markExpressions(&goal.Condition)
			}
		}
		if item.Transition != nil {
			m.transition(item.Transition)
		}
	}
}

// fields marks a table that is written like a block.
func (s *Source) fields(table *syntax.Table) {
	if table == nil {
		return
	}
	first := table.Close
	for _, pair := range slices.Backward(table.Pairs) {
		first = pair.Key
		s.Mark(first.Pos.Offset, Item)
	}
	s.Body(s.before(first.Pos.Offset))
}

// Test marks a test block, which both languages have.
func (s *Source) Test(test *syntax.Test) {
	s.Mark(s.before(test.Name.Pos.Offset), Item)
	s.Body(test.Name.Pos.Offset)
	for _, item := range test.Items {
		s.Mark(item.Pos.Offset, Item)
		if item.Check != nil {
			s.fields(item.Check.Fields)
			s.fields(item.Check.With)
		}
	}
}

func (m marker) transition(transition *syntax.Transition) {
	m.keywordOf(transition.Name)
	body := transition.Name.Pos.Offset
	for _, loop := range transition.Loops {
		body = loop.List.Pos.Offset
		if loop.List.List != nil {
			body = loop.List.List.Close.Pos.Offset
		} else if loop.List.Table != nil {
			body = loop.List.Table.Close.Pos.Offset
		}
	}
	m.Body(body)
	for _, item := range transition.Items {
		m.item(item.Pos)
		m.markExpressions(item.Requires)
		m.effect(item.Effect)
		if outcome := item.Outcome; outcome != nil {
			m.header(outcome.Name)
			brace := m.After(outcome.Name.Pos.Offset)
			m.Mark(brace, Sign)
			if outcome.Effect != nil {
				m.Mark(m.After(brace), Item)
				m.effect(outcome.Effect)
			}
		}
	}
}

func (m marker) effect(assignments []syntax.Assignment) {
	for i := range assignments {
		if i > 0 {
			m.Mark(assignments[i].Field.Pos.Offset, element)
		}
		m.markExpressions(&assignments[i].Value)
	}
}
