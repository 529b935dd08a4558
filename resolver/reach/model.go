package reach

import (
	"math"
	"slices"
	"strings"
	"sync"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
)

// A Model is a registry, ready to be searched. Goroutines may share it.
type Model struct {
	Registry *program.Registry

	program *program.Program
	layout
	initial  state
	declared box
	moves    []*move // of every transition, as declared
	counters map[*program.Transition]int
}

// A state has a value for each variable: the registry's fields as eval.Code
// gives them, and then how often each limited transition has fired.
type state []int64

// A condition holds when all of its terms do. They are evaluated in order.
type condition []*eval.Term

// A move is one outcome of a transition.
type move struct {
	*program.Transition
	outcome *program.Outcome
	guard   condition
	effect  []assignment
	writes  []int // the places that the effect sets
	reads   []int // and those that it reads
	touches []int // both, and those of the guard
	profile func() *profile
}

type assignment struct {
	place int
	value *eval.Term
}

// New prepares a registry of a compiled policy.
func New(compiled *program.Program, registry *program.Registry) *Model {
	m := &Model{Registry: registry, program: compiled, counters: map[*program.Transition]int{}}
	for i, field := range registry.Fields {
		start, _ := eval.Code(registry.Initial[i], field.Type)
		m.declared, m.initial = append(m.declared, spanOf(field.Type)), append(m.initial, start)
	}
	for _, t := range registry.Transitions {
		if t.Limit > 0 {
			m.counters[t] = len(m.declared)
			m.declared, m.initial = append(m.declared, between(0, t.Limit)), append(m.initial, 0)
		}
	}
	m.layout = newLayout(m.declared)
	shared := m.condition(registry.Requires)
	for _, t := range registry.Transitions {
		var guard condition
		if t.Limit > 0 {
			guard = condition{eval.NewTerm(eval.Less, eval.VarTerm(m.counters[t]), eval.ConstTerm(t.Limit))}
		}
		if !t.Forced {
			guard = append(guard, shared...)
		}
		guard = append(guard, m.condition(t.Requires)...)
		for i := range t.Outcomes {
			m.moves = append(m.moves, m.newMove(t, &t.Outcomes[i], guard))
		}
	}
	return m
}

func spanOf(typ *ir.Type) span {
	switch {
	case typ.Kind == ir.BooleanType:
		return between(0, 1)
	case typ.Choices != nil:
		return between(0, int64(len(typ.Choices)-1))
	case typ.Bounded():
		lo, _ := typ.Lo.Value.Int()
		hi, _ := typ.Hi.Value.Int()
		return between(lo, hi)
	}
	return between(math.MinInt64, math.MaxInt64)
}

func (m *Model) newMove(t *program.Transition, outcome *program.Outcome, guard condition) *move {
	mv := &move{Transition: t, outcome: outcome, guard: guard}
	for _, step := range outcome.Effect {
		place, term := m.Registry.Place(step.Field), step.Value.Term(m.Registry.Place, step.Field.Type.Choices)
		switch step.Op {
		case "+=":
			term = eval.NewTerm(eval.Add, eval.VarTerm(place), term)
		case "-=":
			term = eval.NewTerm(eval.Sub, eval.VarTerm(place), term)
		}
		mv.effect = append(mv.effect, assignment{place, term})
	}
	if counter, limited := m.counters[t]; limited {
		mv.effect = append(mv.effect, assignment{counter, eval.NewTerm(eval.Add, eval.VarTerm(counter), eval.ConstTerm(1))})
	}
	for _, step := range mv.effect {
		mv.writes, mv.reads = append(mv.writes, step.place), append(mv.reads, step.value.Reads...)
	}
	mv.writes, mv.reads = distinct(mv.writes), distinct(mv.reads)
	mv.touches = distinct(slices.Concat(mv.reads, mv.writes, guard.reads()))
	mv.profile = sync.OnceValue(func() *profile { return m.profileOf(mv) })
	return mv
}

func distinct(places []int) []int {
	slices.Sort(places)
	return slices.Compact(places)
}

// condition returns an expression as its conjuncts; one that is nil always holds.
func (m *Model) condition(e *eval.Expr) condition {
	if e == nil {
		return nil
	}
	return split(e.Term(m.Registry.Place, nil), eval.And)
}

// split takes a run of And, or of Or, apart.
func split(t *eval.Term, op eval.TermOp) []*eval.Term {
	switch {
	case t.Op == op:
		return append(split(t.A, op), split(t.B, op)...)
	case t.Op == eval.Not && t.A.Op == eval.And+eval.Or-op:
		return append(split(negation(t.A.A), op), split(negation(t.A.B), op)...)
	}
	return []*eval.Term{t}
}

func negation(t *eval.Term) *eval.Term {
	if t.Op == eval.Not {
		return t.A
	}
	return eval.NewTerm(eval.Not, t)
}

func (c condition) reads() (places []int) {
	for _, t := range c {
		places = append(places, t.Reads...)
	}
	return distinct(places)
}

func (m *Model) newCells() *eval.Cells {
	frame := m.program.Scope.NewFrame()
	frame.Slots = make([]value.Value, len(m.Registry.Entity.Read))
	return &eval.Cells{Vars: make([]int64, len(m.declared)), Frame: frame}
}

// field returns the field at a place, or nil for a counter.
func (m *Model) field(place int) *eval.Field {
	if place < len(m.Registry.Fields) {
		return m.Registry.Fields[place]
	}
	return nil
}

func (m *Model) isInteger(place int) bool {
	return m.field(place) == nil || m.field(place).Type.Kind == ir.IntegerType
}

func (m *Model) literal(place int, n int64) ir.Literal {
	return ir.Literal{Value: eval.Decode(n, m.field(place).Type)}
}

func (m *Model) fieldNames(places []int) (names []string) {
	for _, place := range places {
		if field := m.field(place); field != nil {
			names = append(names, field.Name)
		}
	}
	return names
}

// describe puts a term in its author's words, as far as it has any.
func (m *Model) describe(t *eval.Term) string {
	switch {
	case t.Text() != "":
		return t.Text()
	case t.Op == eval.Not && t.A.Op == eval.Var:
		return "not " + m.describe(t.A)
	case t.Op == eval.Not:
		return "not (" + m.describe(t.A) + ")"
	case t.Op == eval.Var:
		return strings.Join(m.fieldNames(t.Reads), "")
	}
	return "the condition on " + strings.Join(m.fieldNames(t.Reads), ", ")
}

// describeEach words the terms of a condition, so that "and" can join them.
func (m *Model) describeEach(c condition) (texts []string) {
	for _, t := range c {
		text := m.describe(t)
		if len(c) > 1 && t.Op == eval.Or {
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return texts
}

// only returns the moves of the transitions that keep accepts.
func (m *Model) only(keep func(*program.Transition) bool) []*move {
	return slices.DeleteFunc(slices.Clone(m.moves), func(mv *move) bool { return !keep(mv.Transition) })
}

func established(t *program.Transition) bool { return !t.Proposed }
