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
		if item.Entity != nil && !r.Entity.Given() {
			r.Entity = s.name(*item.Entity) // first, since a for must not hide its fields
		}
	}
	for _, item := range block.Items {
		switch {
		case item.Transition != nil:
			s.addTransition(r, block, item.Transition)
		case item.Goal != nil || item.Ending != nil:
			s.addGoal(&r.Goals, name.Text, cmp.Or(item.Goal, item.Ending), item.Ending != nil)
		case item.Always != nil:
			s.addGoal(&r.Invariants, name.Text, item.Always, false)
		case item.DeadEnd != nil:
			s.addGoal(&r.DeadEnds, name.Text, item.DeadEnd, false)
		case !once.first(item.Pos), item.Entity != nil:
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

func (s *section) addGoal(table *ir.Table[*ir.Goal], registry string, goal *syntax.Goal, ending bool) {
	if name := s.name(goal.Name); s.declare("goal of "+registry, name) {
		table.Add(name, &ir.Goal{Condition: s.expression(&goal.Condition), Ending: ending})
	}
}

func (s *section) addTransition(r *ir.Registry, registry *syntax.Registry, block *syntax.Transition) {
	name, owner := s.name(block.Name), registry.Name.Value
	if !s.declare("transition of "+owner, name) {
		return
	}
	t := s.transition(block, owner+"."+name.Text)
	if block.Loops == nil {
		r.Transitions.Add(name, t)
		return
	}
	s.repeat(r, owner, block, t, r.Entity.Text)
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
		case item.Label != nil:
			t.Label = s.text(item.Label)
		case item.Dead != nil:
			t.Dead = s.literal(item.Dead)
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

// set finishes the type set(T), and reports whether it is sound.
func (s *section) set(typ *ir.Type) bool {
	typ.Word = ir.SetOf
	if typ.Elem.Choices == nil || typ.Elem.Optional {
		s.diags.Errorf(typ.At, "a set holds the values of a one_of").WithFix(`write set(one_of("rope", "lamp")), or sequence(…) for any other list`)
		return false
	}
	return true
}
