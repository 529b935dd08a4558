package translate

import (
	"regexp"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

func (s *section) constraint(block *syntax.Constraint) {
	c, once := new(ir.Constraint), items{section: s}
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.Priority != nil:
			c.Priority = s.name(*item.Priority)
		case item.Rule != nil && item.Rule.If != nil:
			c.Rule = s.ifRule(item.Rule.If)
		case item.Rule != nil:
			c.Rule = s.mustRule(item.Rule.Must)
		case item.OnViolation != nil:
			c.OnViolation = s.actions(item.OnViolation)
		case item.DecayCheck != nil:
			c.DecayCheck = s.duration(item.DecayCheck)
		case item.Gate != nil:
			c.Gate = s.name(*item.Gate)
		case item.AppliesWhen != nil:
			c.AppliesWhen = s.expression(item.AppliesWhen)
		case item.ReadyWhen != nil:
			c.ReadyWhen = s.expression(item.ReadyWhen)
		case item.Message != nil:
			c.Message = s.text(item.Message)
		default:
			for i := range item.Escalation {
				c.Escalation = append(c.Escalation, s.step(&item.Escalation[i]))
			}
		}
	}
	s.addConstraint(s.name(block.Name), c)
}

func (s *section) addConstraint(name ir.Name, c *ir.Constraint) {
	if imported := s.constraints[name.Text]; imported != nil && imported.ImportedFrom != "" && c.ImportedFrom == "" {
		s.clash(imported.ImportedAt, "constraint", name.Text)
	} else if s.declare("constraint", name) {
		s.constraints[name.Text] = c
		s.policy.Constraints.Add(name, c)
	}
}

func (s *section) actions(source *syntax.Action) []ir.Name {
	names := []ir.Name{s.name(source.First)}
	for _, word := range source.More {
		names = append(names, s.name(word.Token))
	}
	return names
}

func (s *section) step(source *syntax.Step) ir.Step {
	names := s.actions(&source.Action)
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = name.Text
	}
	step := ir.Step{
		At: s.literal(&source.At), Consecutive: source.Consecutive,
		Action: ir.Name{Text: strings.Join(words, " + "), At: names[0].At.Through(names[len(names)-1].At)},
	}
	if source.Amount != nil {
		step.Within = s.duration(&syntax.Duration{Amount: *source.Amount, Unit: source.Unit})
	}
	return step
}

func (s *section) mustRule(source *syntax.MustRule) *ir.Rule {
	rule := &ir.Rule{Ref: s.ref(&source.Subject)}
	switch remain := source.Remain; {
	case source.Equal != nil:
		rule.Kind = ir.EqualityRule
		s.operand(rule, source.Equal)
	case source.Match:
		rule.Kind = ir.MembershipRule
	case source.Satisfy != nil:
		rule.Kind, rule.Expression = ir.ExpressionRule, s.expression(source.Satisfy)
	case source.Follow != nil:
		rule.Kind, rule.Registry = ir.TransitionRule, s.name(*source.Follow)
	case source.Keep != nil:
		rule.Kind, rule.Registry = ir.ReachabilityRule, s.name(source.Keep.Owner)
		if source.Keep.Member != nil {
			rule.Goal = s.name(*source.Keep.Member)
		}
	case remain.Range != nil:
		rule.Kind, rule.Lo, rule.Hi = ir.RangeRule, s.literal(&remain.Range.Lo), s.literal(&remain.Range.Hi)
	case remain.Below != nil:
		rule.Kind, rule.Below, rule.Within = ir.ThresholdRule, s.literal(remain.Below), s.duration(remain.Within)
	default:
		rule.Kind, rule.Op = ir.BoundRule, s.name(remain.Bound.Op)
		s.operand(rule, &remain.Bound.Value)
	}
	return rule
}

func (s *section) ifRule(source *syntax.IfRule) *ir.Rule {
	rule := &ir.Rule{Kind: ir.ConditionalRule, Ref: s.ref(&source.Subject), Require: s.name(source.Require), Before: s.name(source.Before)}
	switch {
	case source.Contradicts:
		rule.Kind = ir.ContradictionRule
	case source.Is != nil:
		at := s.file.Span(*source.Is)
		rule.Op, rule.Value = ir.Name{Text: "==", At: at}, ir.Literal{Value: value.OfBool(source.Is.Value == "true"), At: at}
	default:
		rule.Op = s.name(source.Comparison.Op)
		s.operand(rule, &source.Comparison.Value)
	}
	return rule
}

// operand translates the right side of a rule: a literal, a constant or a field.
func (s *section) operand(rule *ir.Rule, source *syntax.Literal) {
	if source.Name != nil {
		name := s.ref(source.Name)
		if source.Name.Member != nil && s.constants[name.Text] == nil {
			rule.ValueRef = name
			return
		}
		if entity, _, _ := ir.SplitField(rule.Ref.Text); s.constants[name.Text] == nil && s.declaresField(entity, name.Text) {
			rule.ValueRef = ir.Name{Text: entity + "." + name.Text, At: name.At}
			return
		}
	}
	rule.Value = s.literal(source)
}

func (s *section) declaresField(entity, field string) bool {
	_, declared := s.declared[[2]string{"field of " + entity, field}]
	return declared
}

func (s *section) valueMap(block *syntax.Map) {
	m, once := ir.Map{Name: s.name(block.Name)}, items{section: s}
	var target ir.Name
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.Target != nil:
			target = s.ref(item.Target)
		case item.MapsTo != nil:
			m.MapsTo = s.literal(item.MapsTo)
		case item.Label != nil:
			m.Label = s.text(item.Label)
		case item.MatchMode != nil:
			m.MatchMode = s.name(*item.MatchMode)
		case item.Threshold != nil:
			m.SimilarityThreshold = s.literal(item.Threshold)
		}
	}
	for _, item := range block.Items {
		for i := range item.Triggers {
			m.Triggers = append(m.Triggers, s.triggers(&item.Triggers[i], m.MatchMode.Text == "exact")...)
		}
	}
	s.declare("map", m.Name)
	if !target.Given() {
		s.diags.Errorf(m.Name.At, "map %s has no target", m.Name.Text).WithFix("add target: Entity.field")
		s.excused.Add("map", m.Name.Text)
		return
	}
	if entity, _, _ := ir.SplitField(target.Text); ir.Namespace(entity) != "" {
		s.diags.Errorf(target.At, "a map cannot target a field of a used policy, since that would change its rules").WithFix("declare an entity of your own")
		return
	}
	s.addMap(target, m)
}

func (s *section) triggers(source *syntax.Trigger, exact bool) []ir.Name {
	names := s.texts(&source.Text)
	for i, name := range names {
		// Plain text that starts like a regex in the IR must still mean itself.
		switch looksLikeRegex := strings.HasPrefix(name.Text, ir.RegexPrefix); {
		case source.Regex:
			names[i].Text = ir.RegexPrefix + name.Text
		case looksLikeRegex && exact:
			names[i].Text = ir.RegexPrefix + "^" + regexp.QuoteMeta(name.Text) + "$"
		case looksLikeRegex:
			names[i].Text = ir.RegexPrefix + regexp.QuoteMeta(name.Text)
		}
	}
	return names
}

func (s *section) addMap(target ir.Name, m ir.Map) {
	appendTo(&s.policy.Maps, s.targets, target, m)
}

// appendTo adds to the list that a table holds under a name.
func appendTo[T ir.Map | ir.Name](table *ir.Table[[]T], places map[string]int, name ir.Name, more ...T) {
	place, exists := places[name.Text]
	if !exists {
		place, places[name.Text] = len(*table), len(*table)
		table.Add(name, nil)
	}
	(*table)[place].Value = append((*table)[place].Value, more...)
}

func (s *section) enforce(block *syntax.Enforce) {
	once, at := items{section: s}, s.file.Span(block.Keyword)
	listAt := at
	var entity ir.Name
	var names []ir.Name
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.Entity != nil:
			entity = s.ref(item.Entity)
		default:
			listAt = s.file.WordAt(item.Pos)
			for _, word := range item.Constraints {
				names = append(names, s.name(word.Token))
			}
		}
	}
	if !entity.Given() {
		s.diags.Errorf(at, "this enforce block has no entity").WithFix("add entity: Name")
	}
	if len(names) == 0 {
		s.diags.Errorf(listAt, "this enforce block lists no constraints").WithFix("write constraints: [Name], or remove the block")
	}
	if entity.Given() && len(names) > 0 {
		appendTo(&s.policy.Enforce, s.enforced, entity, names...)
	}
}

func (s *section) arbiter(block *syntax.Arbiter) {
	a, once := &ir.Arbiter{Name: s.name(block.Name)}, items{section: s}
	if first := s.policy.Arbiter; first != nil {
		s.diags.Errorf(a.Name.At, "a domain has one arbiter, and %s on line %d is already it", first.Name.Text, first.Name.At.Position().Line).
			WithFix("merge the two")
		return
	}
	if len(block.Items) == 0 {
		s.diags.Errorf(a.Name.At, "arbiter %s is empty", a.Name.Text).WithFix(`add never_acceptable: ["constraint_removal"]`)
	}
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.Acceptable != nil:
			a.AcceptableEvolution = s.texts(item.Acceptable)
		case item.Never != nil:
			a.NeverAcceptable = s.texts(item.Never)
		case item.Review != nil:
			a.RequiresHumanReview = s.texts(item.Review)
		case item.Rise != nil:
			a.Bounds = append(a.Bounds, s.constantBounds(item.Rise, true)...)
		case item.Fall != nil:
			a.Bounds = append(a.Bounds, s.constantBounds(item.Fall, false)...)
		default:
			a.AcceptanceMonitor = s.monitor(item.Monitor)
		}
	}
	s.policy.Arbiter = a
}

func (s *section) monitor(source *syntax.Monitor) *ir.Monitor {
	m, once := new(ir.Monitor), items{section: s}
	for _, item := range source.Items {
		switch {
		case !once.first(item.Pos):
		case item.Threshold != nil:
			m.Threshold = s.literal(item.Threshold)
		default:
			m.Window = s.duration(item.Window)
		}
	}
	return m
}
