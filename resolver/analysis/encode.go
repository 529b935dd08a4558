package analysis

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/analysis/internal/solve"
)

const noHistory = "no history"

var integerType = &ir.Type{Kind: ir.IntegerType}

// An encoder turns the constraints of both policies into formulas over one snapshot.
type encoder struct {
	*solve.Problem
	old    *side
	side   *side // that is being encoded
	entity string
	hints  hints

	facts []formula // true of every snapshot
	// sound holds in a snapshot that fits the old policy's declarations. So does
	// soundIfFamiliar, unless the new rule reads something that is declared otherwise.
	sound, soundIfFamiliar []formula
	unfamiliar             bool

	names       map[string]string
	codes       map[string]int64
	texts       []string // by code, from 1
	readings    map[string]*reading
	read        []*reading
	quantifiers []*quantifier
	quantified  map[string]bool
	relating    int
}

func newEncoder(old *side, entity string, budget int) *encoder {
	return &encoder{
		Problem: solve.New(budget), old: old, side: old, entity: entity,
		names: map[string]string{}, codes: map[string]int64{}, readings: map[string]*reading{}, quantified: map[string]bool{},
	}
}

// fault returns a free boolean. Unless it is partial, it is false in a sound snapshot.
func (e *encoder) fault(name string, partial bool) formula {
	f := e.Bool(name)
	if !partial && e.side == e.old {
		e.sound = append(e.sound, f.Not())
	} else if !partial {
		e.soundIfFamiliar = append(e.soundIfFamiliar, f.Not())
	}
	return f
}

func (e *encoder) soundness() formula {
	if e.unfamiliar {
		return e.And(e.sound...)
	}
	return e.And(slices.Concat(e.sound, e.soundIfFamiliar)...)
}

// A reading is one declaration's view of one place in the snapshot.
type reading struct {
	term
	field         *eval.Field
	given         term // what the snapshot has there, if it is of the right kind
	absent, wrong formula
	flawed        formula
}

func (e *encoder) field(s *side, field *eval.Field) *reading {
	declaration := s.declared(field).meaning
	if r := e.readings[declaration]; r != nil {
		return r
	}
	typ, key := field.Type, e.name("field", declaration)
	place := e.name(fmt.Sprintf("%q", field.Path))
	r := &reading{field: field, given: e.free(e.name(place, kindOf(typ)), typ), absent: e.Bool(fmt.Sprint("absent", place, typ.Kind == ir.AnyType))} // to any, null is not absent
	e.readings[declaration], e.read = r, append(e.read, r)
	r.wrong = e.Bool("wrong" + r.given.key)
	r.term = r.given
	r.key, r.fails = key, e.Or(r.wrong, r.absent)
	e.facts = append(e.facts, e.And(r.wrong, r.absent).Not())
	if typ.Kind == ir.IntegerType {
		e.facts = append(e.facts, e.fits(r.given.number))
	}
	switch {
	case field.Default.Usable():
		e.choose(&r.term, typ, r.absent, e.constant(field.Default), r.given)
		r.fails = r.wrong
	case typ.Optional:
		r.isNil, r.fails = r.absent, r.wrong
	}
	r.flawed = e.Or(r.fails, e.And(r.isNil.Not(), e.admits(r.term, typ).Not()))
	if s == e.old {
		e.sound = append(e.sound, r.flawed.Not())
		return r
	}
	was := e.old.Scope.Entities[e.entity].Field(field.Name)
	e.unfamiliar = e.unfamiliar || was == nil || e.old.declared(was).meaning != declaration
	if was != nil {
		if before := e.field(e.old, was); before == r {
			e.sound = append(e.sound, r.flawed.Not())
		}
	}
	return r
}

// admits says that a value, and each of its elements, is within its type.
func (e *encoder) admits(t term, typ *ir.Type) formula {
	switch {
	case typ.Bounded():
		return e.between(t.number, e.constant(typ.Lo.Value).number, e.constant(typ.Hi.Value).number)
	case typ.Choices != nil:
		choices := make([]value.Value, len(typ.Choices))
		for i, choice := range typ.Choices {
			choices[i] = value.OfText(choice)
		}
		return e.among(t, typ, choices)
	case typ.Elem != nil:
		return e.Bool("flawed" + t.key).Not()
	}
	return solve.True
}

func (e *encoder) member(record term, field *eval.Field, chained bool) term {
	declared := e.side.declared(field)
	if e.side != e.old && !e.old.declares(declared) {
		e.unfamiliar = true
	}
	t := e.free(e.name("member", record.key, declared.meaning), field.Type)
	if field.Type.Optional {
		t.isNil = e.Bool("nil" + t.key)
	}
	own := e.fault("unusable"+t.key, false)
	if chained {
		t.isNil, own = e.Or(record.isNil, t.isNil), e.And(record.isNil.Not(), own)
	}
	t.fails, t.quits, t.partial = e.Or(record.fails, own), record.quits, record.partial
	return t
}

// flaws names what must be sound inside the records that are read.
func (e *encoder) flaws(r eval.Reliance) (names []string) {
	for _, field := range r.Fields {
		for _, m := range r.Members {
			if field.Record != nil {
				names = append(names, e.side.declared(field).meaning+e.side.holder(m.Holder)+e.side.declared(m.Field).meaning)
			}
		}
	}
	slices.Sort(names)
	return names
}

// A condition is the results of an expression, as Test and Doubtful give them.
type condition struct {
	holds, broken, quits, doubtful formula
	key                            string
}

func (e *encoder) condition(expr *eval.Expr, t term) condition {
	reliance, overTime := e.side.Scope.Reliance(e.side.Scope.Entities[e.entity], expr)
	var doubts []formula
	for _, field := range reliance.Fields {
		doubts = append(doubts, e.field(e.side, field).flawed)
	}
	for _, name := range e.flaws(reliance) {
		doubts = append(doubts, e.fault(e.name("flawed", name), false))
	}
	if expr.Joins() {
		doubts = append(doubts, e.fault("incomplete run", false))
	}
	for _, measure := range overTime {
		window, _, _ := measure.Window()
		names := e.flaws(measure.Measured())
		for _, field := range measure.Measured().Fields {
			names = append(names, e.field(e.side, field).key)
		}
		// With a state, a window is in doubt also where the measure itself has failed.
		key := e.term(measure, new(setting)).key
		doubts = append(doubts, e.Bool(noHistory), e.fault(e.name(append(names, "window", window, key)...), false))
	}
	if overTime != nil && e.side == e.old {
		e.sound = append(e.sound, e.Bool(noHistory).Not())
	}
	return condition{e.And(t.fails.Not(), t.truth), e.And(t.fails.Not(), t.truth.Not()), t.quits, e.Or(doubts...), t.key}
}

func (e *encoder) expression(expr *eval.Expr) condition {
	if expr == nil {
		return condition{solve.True, solve.False, solve.False, solve.False, ""}
	}
	return e.condition(expr, e.term(e.side.Scope.Tree(e.side.Scope.Entities[e.entity], expr), new(setting)))
}

// An outcome says when a constraint is violated, and when it is satisfied or
// inactive. Otherwise it is suspended.
type outcome struct{ violated, passes formula }

// constraint follows the resolver's own steps, from applies_when to the rule.
func (e *encoder) constraint(s *side, c *program.Constraint, registry string) outcome {
	e.side = s
	applies, ready, rule := e.expression(c.AppliesWhen), e.expression(c.ReadyWhen), e.rule(c, registry)
	return outcome{
		violated: e.And(applies.holds, ready.holds, rule.violated),
		passes: e.And(applies.doubtful.Not(),
			e.Or(e.And(applies.holds, ready.holds, ready.doubtful.Not(), rule.passes), applies.broken, applies.quits)),
	}
}

// rule takes a name for the registry, which is the same only while its meaning is.
func (e *encoder) rule(c *program.Constraint, registry string) outcome {
	var result condition
	switch c.Kind {
	case ir.TransitionRule, ir.ReachabilityRule:
		name := e.name(string(c.Kind), registry, e.side.constraints[c.Name].Rule.Goal.Text)
		return outcome{e.Bool("violated" + name), e.And(e.Bool("violated"+name).Not(), e.Bool("passes"+name))}
	case ir.ContradictionRule:
		return e.contradiction(c.Maps)
	case ir.RangeRule, ir.MembershipRule:
		subject := e.side.Scope.Subject(e.side.Scope.Entities[e.entity], c.Field)
		t := e.term(subject, new(setting))
		if c.Kind == ir.RangeRule {
			t.truth = e.between(t.number, e.constant(c.Value).number, e.constant(c.Hi).number)
			e.hints.note(value.OfList([]value.Value{c.Value, c.Hi}), c.Field.Type)
		} else {
			t.truth = e.among(t, subject.Type(), c.Maps.Members)
			e.hints.note(value.OfList(c.Maps.Members), c.Field.Type)
		}
		result = e.condition(c.Holds, t)
	default:
		result = e.expression(c.Holds)
	}
	excused := solve.False
	if c.Kind == ir.ConditionalRule {
		excused = e.Bool("completed " + c.Require)
		e.hints.requirements = append(e.hints.requirements, c.Require)
	}
	return outcome{
		violated: e.And(result.broken, excused.Not()),
		passes:   e.And(result.doubtful.Not(), e.Or(result.holds, result.quits, e.And(result.broken, excused))),
	}
}

func (e *encoder) contradiction(maps *program.Maps) outcome {
	var hits []formula
	var byMeaning []string
	hit := func(t program.Trigger) formula {
		return e.Bool(fmt.Sprint("trigger ", t.Exact, t.Regex != nil, t.Text))
	}
	earlier := e.hints.triggers
	for _, trigger := range maps.Triggers {
		hits = append(hits, hit(trigger))
		if trigger.Threshold > 0 {
			byMeaning = append(byMeaning, fmt.Sprint(trigger.Threshold, " ", trigger.Text))
		}
	}
	e.hints.triggers = slices.Concat(earlier, maps.Triggers)
	// A trigger that has gone is still met if one that is part of it has come.
	for _, gone := range missing(earlier, maps.Triggers, hit) {
		for i := 0; i < len(maps.Triggers) && gone.Regex == nil && e.Budget >= 0; i++ {
			part := maps.Triggers[i]
			e.Budget--
			if part.Regex == nil && !part.Exact && strings.Contains(trimmedIf(gone.Exact, gone.Text), part.Text) {
				e.facts = append(e.facts, e.Or(hit(gone).Not(), hit(part)))
			}
		}
	}
	degraded := solve.False
	slices.Sort(byMeaning)
	if maps.Semantic {
		degraded = e.Bool("no model")
		hits = append(hits, e.And(degraded.Not(), e.Bool(e.name(byMeaning...))))
	}
	readable, compared, met := e.fault("unreadable responses", false).Not(), e.Bool("same topic"), e.Or(hits...)
	return outcome{e.And(readable, compared, met), e.And(readable, e.Or(compared.Not(), e.And(met.Not(), degraded.Not())))}
}

func trimmedIf(trim bool, text string) string {
	if trim {
		return strings.TrimSpace(text)
	}
	return text
}

// missing returns the items of one list whose keys the other lacks.
func missing[T any, K comparable](items, from []T, key func(T) K) []T {
	kept := make(map[K]bool, len(from))
	for _, item := range from {
		kept[key(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return kept[key(item)] })
}

// loosenings returns the ways in which a snapshot could fare better under one
// outcome than under another, the plainest first.
func (e *encoder) loosenings(from, to outcome) []formula {
	facts, sound := e.And(e.facts...), e.soundness()
	return []formula{
		e.And(from.violated, to.passes, sound, facts),
		e.And(from.passes.Not(), to.passes, facts),
		e.And(from.violated, to.violated.Not(), sound, facts),
	}
}
