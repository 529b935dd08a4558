package translate

import (
	"cmp"

	"continuum/lang/ir"
	"continuum/lang/syntax"
)

func (s *section) registry(block *syntax.Registry) {
	name := s.name(block.Name)
	if !s.declare("registry", name) {
		return
	}
	r, once := new(ir.Registry), items{section: s}
	for _, item := range block.Items {
		switch {
		case item.Transition != nil:
			if own := s.name(item.Transition.Name); s.declare("transition of "+name.Text, own) {
				r.Transitions.Add(own, s.transition(item.Transition, name.Text+"."+own.Text))
			}
		case item.Goal != nil || item.Ending != nil:
			goal := cmp.Or(item.Goal, item.Ending)
			if own := s.name(goal.Name); s.declare("goal of "+name.Text, own) {
				r.Goals.Add(own, &ir.Goal{Condition: s.expression(&goal.Condition), Ending: item.Ending != nil})
			}
		case !once.first(item.Pos):
		case item.Entity != nil:
			r.Entity = s.name(*item.Entity)
		case item.Coverage != nil:
			r.Coverage = s.name(*item.Coverage)
		case item.Requires != nil:
			r.Requires = s.expression(item.Requires)
		default:
			r.Initial = s.initial(item.Initial, name.Text)
		}
	}
	s.policy.Registries.Add(name, r)
}

func (s *section) initial(source *syntax.Table, registry string) (values ir.Table[ir.Literal]) {
	for i := range source.Pairs {
		pair := &source.Pairs[i]
		field := s.name(pair.Key)
		if pair.Key.Type == syntax.String {
			field.Text = syntax.Unquote(field.Text)
		}
		if s.declare("initial value of "+registry, field) {
			values.Add(field, s.literal(&pair.Value))
		}
	}
	return values
}

func (s *section) transition(block *syntax.Transition, fullName string) *ir.Transition {
	t, once := new(ir.Transition), items{section: s}
	for _, item := range block.Items {
		switch {
		case item.Outcome != nil:
			if name := s.name(item.Outcome.Name); s.declare("outcome of "+fullName, name) {
				t.Outcomes.Add(name, s.effect(item.Outcome.Effect))
			}
		case !once.first(item.Pos):
		case item.Status != nil:
			t.Status = s.name(*item.Status)
		case item.Requires != nil:
			t.Requires = s.expression(item.Requires)
		case item.Limit != nil:
			t.Limit = s.literal(item.Limit)
		case item.Forced != nil:
			t.Forced = s.literal(item.Forced)
		case item.Tests != nil:
			t.Tests = s.texts(item.Tests)
		case item.Assets != nil:
			t.Assets = s.texts(item.Assets)
		case item.Effect != nil:
			t.Effect = s.effect(item.Effect)
		default:
			for i := range item.Sources {
				t.Sources = append(t.Sources, s.source(&item.Sources[i]))
			}
		}
	}
	return t
}

func (s *section) effect(source []syntax.Assignment) []ir.Assignment {
	effect := make([]ir.Assignment, len(source))
	for i := range source {
		effect[i] = ir.Assignment{Field: s.name(source[i].Field), Op: s.name(source[i].Op), Value: s.expression(&source[i].Value)}
	}
	return effect
}

func (s *section) source(source *syntax.Source) ir.Source {
	file := ir.Name{Text: syntax.Unquote(source.File.Value), At: s.file.Span(source.File)}
	var quote ir.Name
	if before := s.diags.Errors(); source.Quote != nil {
		quote = s.text(source.Quote)
		if s.diags.Errors() > before {
			return ir.Source{File: file.Text}
		}
	}
	return ir.Source{File: file.Text, Quote: quote.Text, Line: s.files.Cite(file, quote), At: quote.At}
}
