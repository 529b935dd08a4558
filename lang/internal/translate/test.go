package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// A tester translates the tests of a domain that has no error.
type tester struct {
	*section
	enforcers map[string]*program.Entity // by constraint
	only      *program.Entity            // the one entity with constraints, if there is just one

	// Of the test in hand.
	entity    *program.Entity
	unknown   bool // the entity was misnamed, which has been reported
	checked   *program.Entity
	afterFile bool // the last step that checked something gave a file
	keyed     map[*program.Entity]bool
}

func (s *section) tests() (tests []*program.Test) {
	var t *tester
	for _, block := range s.blocks {
		if block.Test == nil {
			continue
		}
		if t == nil {
			t = s.newTester()
		}
		tests = append(tests, t.test(block.Test))
	}
	return tests
}

func (s *section) newTester() *tester {
	t := &tester{section: s, enforcers: map[string]*program.Entity{}, keyed: map[*program.Entity]bool{}}
	var own, all []*program.Entity // that have constraints
	for _, entity := range s.program.Entities {
		for _, c := range entity.Constraints {
			t.enforcers[c.Name] = entity
		}
		if len(entity.Constraints) > 0 {
			all = append(all, entity)
		}
		if len(entity.Constraints) > 0 && ir.Namespace(entity.Name) == "" {
			own = append(own, entity)
		}
	}
	if len(own) == 1 {
		t.only = own[0]
	} else if len(all) == 1 {
		t.only = all[0]
	}
	s.inTests = true
	return t
}

func (t *tester) test(block *syntax.Test) *program.Test {
	test := &program.Test{Name: syntax.Unquote(block.Name.Value), At: t.file.Span(block.Name), Program: t.program}
	if strings.TrimSpace(test.Name) == "" {
		t.diags.Errorf(test.At, "this test has no name").WithFix("say what it shows")
	} else {
		t.declare("test", ir.Name{Text: plain.Quoted(test.Name), At: test.At})
	}
	t.entity, t.unknown, t.checked, t.afterFile = t.only, false, nil, false
	clear(t.keyed)
	expects, stale := false, false
	test.Steps = make([]program.TestStep, 0, len(block.Items))
	for _, item := range block.Items {
		step := program.TestStep{At: t.file.WordAt(item.Pos)}
		switch {
		case item.Entity != nil:
			t.choose(t.ref(item.Entity))
			continue
		case item.Check != nil && item.Check.File != nil:
			t.givenFile(&step, item.Check)
		case item.Check != nil:
			t.check(&step, item.Check)
		case item.After != nil:
			t.after(&step, item.After)
		case item.Declare != nil:
			step.Kind, step.Said = program.Declare, syntax.Unquote(item.Declare.Value)
			if t.constants["rift_program"] == nil {
				t.diags.Errorf(step.At, "only a test in a Rift program can declare").WithFix("set fields with given { … }")
			}
		default:
			expects = true
			t.expect(&step, item.Expect)
		}
		if step.Kind != program.ExpectVerdict {
			// The last verdict says nothing of time that has passed since, or of what was declared.
			if stale && item.Expect != nil && t.afterFile {
				t.diags.Errorf(step.At, "nothing has been checked since that step").WithFix("give the file again")
			} else if stale && item.Expect != nil {
				test.Steps = append(test.Steps, program.TestStep{Kind: program.Heartbeat, At: step.At, Entity: t.checked})
			}
			stale = step.Kind == program.After || step.Kind == program.Declare
		}
		test.Steps = append(test.Steps, step)
	}
	if !expects {
		t.diags.Errorf(test.At, "this test expects nothing, so it cannot fail").WithFix("add a line such as: expect state running")
	} else if last := block.Items[len(block.Items)-1]; last.Expect == nil {
		t.diags.Errorf(t.file.WordAt(last.Pos), "nothing is expected after this step").WithFix("steps run in order: put each expect below what it is about")
	}
	return test
}

func (t *tester) choose(name ir.Name) {
	var names []string
	for _, entity := range t.program.Entities {
		names = append(names, entity.Name)
	}
	if slices.ContainsFunc(names, func(full string) bool { return ir.LocalName(full) == ir.LocalName(name.Text) }) {
		name.Text = t.findQualified(name, "entity", names)
	} else {
		t.among(name, "an entity of this domain", names...)
	}
	t.entity, t.unknown = nil, true
	if i := slices.Index(names, name.Text); i >= 0 {
		t.entity, t.unknown = t.program.Entities[i], false
	}
}

// among reports a word that is not one of some choices.
func (t *tester) among(word ir.Name, what string, choices ...string) {
	if slices.Contains(choices, word.Text) {
		return
	}
	d := t.diags.Errorf(word.At, "%s is not %s", plain.Quoted(word.Text), what)
	if len(choices) > 0 {
		d.Fix = cmp.Or(t.diags.DidYouMean(word.Text, slices.Values(choices)), "write "+plain.Shorten(english.Choices(choices)))
	}
}

func (t *tester) check(step *program.TestStep, check *syntax.Check) {
	if check.Keyword.Value == "heartbeat" {
		step.Kind = program.Heartbeat
	} else if check.Fields == nil {
		t.diags.Errorf(step.At, "given needs fields").WithFix("write given { field: value }, or given { } for the same snapshot again")
	}
	if t.entity == nil {
		if !t.unknown {
			t.diags.Errorf(step.At, "this test has not said which entity this is").WithFix("add above it: entity: Name")
		}
		t.unknown = true
		return
	}
	step.Entity, t.checked, t.afterFile = t.entity, t.entity, false
	if check.Fields != nil {
		t.settings(step, check.Fields)
	}
	if key := t.entity.Key; key != nil && !t.keyed[t.entity] {
		t.keyed[t.entity] = true
		t.diags.Errorf(step.At, "a %s needs its key, %s", t.entity.Name, key.Name).WithFix("give " + key.Name + " in the first step")
	}
	if check.With != nil {
		step.With = t.with(check.With)
	}
}

func keyOf(pair *syntax.Pair) string {
	if pair.Key.Type == syntax.String {
		return syntax.Unquote(pair.Key.Value)
	}
	return pair.Key.Value
}

// settings checks names and not types: a value that does not fit is how a test shows a suspension.
func (t *tester) settings(step *program.TestStep, table *syntax.Table) {
	values := t.table(table)
	for i := range table.Pairs {
		pair := &table.Pairs[i]
		v, _ := values.Lookup(keyOf(pair))
		if field := t.field(t.entity.Entity, keyOf(pair), t.file.Span(pair.Key)); field != nil {
			t.records(v, field.Type, field.Record, &pair.Value)
			t.keyed[t.entity] = t.keyed[t.entity] || field == t.entity.Key
			step.Settings = append(step.Settings, program.Setting{Field: field, Value: v})
		}
	}
}

func (t *tester) field(entity *eval.Entity, name string, at diag.Span) *eval.Field {
	field := entity.Field(name)
	if field == nil && entity.Has(name) {
		t.diags.Errorf(at, "%s is worked out from other fields", name).WithFix("give those")
	} else if field == nil {
		t.diags.Errorf(at, "%s has no field %s", entity.Name, plain.Quoted(name)).WithFix(t.diags.DidYouMean(name, entity.Names()))
	}
	return field
}

// records checks the names in the records of a value, each at its place unless it came from a constant.
func (t *tester) records(v value.Value, typ *ir.Type, record *eval.Entity, source *syntax.Literal) {
	if record != nil {
		typ, record = eval.Written(v, typ, record)
	}
	if record == nil {
		return
	}
	for i, item := range v.Items() {
		if inner := source; typ.Kind == ir.SequenceType {
			if source.List != nil {
				inner = &source.List.Items[i]
			}
			t.records(item, typ.Elem, record, inner)
		}
	}
	pairs := map[string]*syntax.Pair{}
	for i := 0; source.Table != nil && i < len(source.Table.Pairs); i++ {
		pairs[keyOf(&source.Table.Pairs[i])] = &source.Table.Pairs[i]
	}
	for _, entry := range v.Entries() {
		inner, at := source, t.literalSpan(source)
		if pair := pairs[entry.Key.Text()]; pair != nil {
			inner, at = &pair.Value, t.file.Span(pair.Key)
		}
		if typ.Kind == ir.MapType {
			t.records(entry.Value, typ.Elem, record, inner)
		} else if field := t.field(record, entry.Key.Text(), at); field != nil {
			t.records(entry.Value, field.Type, field.Record, inner)
		}
	}
}

func (t *tester) with(table *syntax.Table) value.Value {
	for i := range table.Pairs {
		pair := &table.Pairs[i]
		t.among(ir.Name{Text: keyOf(pair), At: t.file.Span(pair.Key)}, "something that a test can add to a snapshot", "completed", "response_history", "transition", "timestamp")
	}
	return t.table(table)
}

func (t *tester) after(step *program.TestStep, source *syntax.Duration) {
	d := t.duration(source)
	step.Kind, step.Wait = program.After, d.Length()
	switch {
	case !d.Value.Value.Usable():
	case ir.UnitSeconds(d.Unit.Text) == 0:
		t.among(d.Unit, "a unit of time", ir.Units()...)
	case step.Wait == 0:
		t.diags.Errorf(d.Value.At, "a duration must be a number above zero, and under 292 years")
	}
}

func (t *tester) expect(step *program.TestStep, e *syntax.Expectation) {
	subject, words := t.ref(&e.Subject), []ir.Name{t.name(e.Outcome.First)}
	step.Want = words[0].Text
	for _, word := range e.Outcome.More {
		words, step.Want = append(words, t.name(word.Token)), step.Want+" + "+word.Token.Value
	}
	want := ir.Name{Text: step.Want, At: words[0].At.Through(words[len(words)-1].At)}
	step.At = step.At.Through(want.At)
	switch {
	case e.Subject.Member != nil && !ir.IsNamespace(ir.Namespace(subject.Text)):
		step.Kind = program.ExpectVerdict
		t.goal(step, &e.Subject, want)
		return
	case subject.Text == "state":
		step.Kind = program.ExpectState
		t.among(want, "a system state", "running", "escalated", "frozen")
	case subject.Text == "action":
		step.Kind = program.ExpectAction
		for _, word := range words {
			if want.Text != "none" {
				t.among(word, "an action", program.EffectNames()...)
			}
		}
	default:
		step.Kind = program.ExpectStatus
		t.status(step, subject)
		t.among(want, "how a constraint ends", "satisfied", "violated", "suspended", "inactive", "waived")
	}
	if t.checked == nil && !t.unknown && !t.afterFile {
		t.diags.Errorf(step.At, "nothing has been checked yet").WithFix("steps run in order: put given { … } above this")
	}
}

func (t *tester) status(step *program.TestStep, name ir.Name) {
	if ir.Namespace(name.Text) != "" {
		name.Text = t.findQualified(name, "constraint", slices.Sorted(maps.Keys(t.enforcers)))
		if name.Text == "" {
			return
		}
	}
	step.Constraint, _ = t.program.Constraint(name.Text)
	switch entity := t.enforcers[name.Text]; {
	case step.Constraint == nil:
		t.diags.Errorf(name.At, "there is no constraint named %s", name.Text).
			WithFix(cmp.Or(t.diags.DidYouMean(name.Text, maps.Keys(t.enforcers)), `expect a constraint, Registry.Goal, "state" or "action"`))
	case entity == nil:
		t.diags.Errorf(name.At, "%s is not enforced, so it is never checked", name.Text).WithFix("add it to an enforce block")
	case t.checked != nil && entity != t.checked && !t.unknown:
		t.diags.Errorf(name.At, "%s is about %s, and the last snapshot was of %s", name.Text, entity.Name, t.checked.Name).
			WithFix("add above it: entity: " + entity.Name + "  given { … }")
	}
}

func (t *tester) goal(step *program.TestStep, ref *syntax.Ref, want ir.Name) {
	var names []string
	for _, registry := range t.program.Registries {
		names = append(names, registry.Name)
		if registry.Name == ref.Owner.Value {
			step.Registry, step.Goal = registry, registry.Goal(ref.Member.Value)
		}
	}
	switch member := ref.Member.Value; {
	case step.Registry == nil:
		t.among(t.name(ref.Owner), "a registry of this domain", names...)
	case member == program.SoftLocks || member == program.DeadTransitions:
		step.Said = member
		t.among(want, "what a search says of "+member, "none", "found", "unknown")
		return
	case step.Registry.Invariant(member) != nil:
		step.Goal = step.Registry.Invariant(member)
		t.among(want, "a verdict on an invariant", "satisfied", "violated", "conditional", "unknown")
		return
	case step.Goal == nil:
		names = nil
		for _, goal := range slices.Concat(step.Registry.Goals, step.Registry.Invariants) {
			names = append(names, goal.Name)
		}
		t.among(t.name(*ref.Member), "a goal of "+step.Registry.Name, append(names, program.SoftLocks, program.DeadTransitions)...)
	}
	t.among(want, "a verdict on a goal", "reachable", "conditional", "unreachable", "unknown")
}
