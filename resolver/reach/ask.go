package reach

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// A Question says what to search for. The zero value asks about every goal.
type Question struct {
	Goal    string // only this one
	NoGoal  bool   // or none at all
	Break   string // a constraint to violate, in place of the goals
	Explore bool   // go on through the whole space
	// Shortest spends the whole budget before it settles for a way that may not be a shortest one.
	Shortest bool
	From     *Position
	Without  []string // transitions to leave out
	Budget
	Progress func(Progress) // may be nil
}

// A Budget limits each search. Its zero value is the defaults.
type Budget struct {
	MaxStates int
	MaxBytes  int64
}

// The default budget.
const (
	DefaultMaxStates = 20_000_000
	DefaultMaxBytes  = 1 << 30
)

// What a question may spend on detail that its verdicts do not need.
const (
	statesForFigures = 200_000   // exact figures, when a bound is already the proof
	statesForLuck    = 1_000_000 // a way that needs no luck, when the shortest does
)

// stateBytes is what one state may cost: its words, as the allocator rounds them, its
// share of the table while that grows, its prospect, and its place in a batch or in a settlement.
func (m *Model) stateBytes() int64 { return int64(9*m.words + 47) }

// bytes is never more than the process may have, less a share for all else.
func (b Budget) bytes() int64 {
	return min(cmp.Or(b.MaxBytes, DefaultMaxBytes), debug.SetMemoryLimit(-1)/8*7)
}

// limit returns how many states the budget allows, and what to say once they are spent.
func (b Budget) limit(m *Model) (int, string) {
	states, bytes := min(cmp.Or(b.MaxStates, DefaultMaxStates), maxStates), b.bytes()
	// A block takes up to one state's edges past its size, in a slice with room to spare.
	edgeWords := len(m.moves) * m.words
	blocks := min(bytes/2, 2*8*(blocksAhead+1)*int64(min(blockWords+edgeWords, blockSize*edgeWords)))
	if fit := max(1, (bytes-blocks)/m.stateBytes()); fit < int64(states) {
		return int(fit), fmt.Sprintf("the budget of %s MiB of memory ran out", Grouped(bytes>>20))
	}
	return states, "the budget of " + Counted(states, "state") + " ran out"
}

// A target is a goal, or the breaking of a constraint.
type target struct {
	*Answer
	holds condition
	goal  *program.Goal // nil for a breach
	// met says the same as holds, by way of the ordinary evaluator.
	met func(*eval.Frame) bool
}

// An inquiry is one question while it is answered.
type inquiry struct {
	*Model
	Question
	ctx     context.Context
	start   state
	limit   int
	spent   string
	report  *Report
	targets []*target
}

// Ask answers a question. If ctx is cancelled, what is still open is Unknown.
func (m *Model) Ask(ctx context.Context, q Question) (*Report, error) {
	in := &inquiry{Model: m, Question: q, ctx: ctx, start: m.initial}
	in.limit, in.spent = q.limit(m)
	in.report = &Report{Registry: m.Registry.Name, Coverage: m.Registry.IR.Coverage.Text, Transitions: len(m.Registry.Transitions), Explored: q.Explore}
	if err := in.prepare(); err != nil {
		return nil, err
	}
	open, err := in.withEstablished()
	if err == nil {
		err = in.withProposed(open)
	}
	return in.report, err
}

// cancelled is no error: what is known by then is still reported.
func (in *inquiry) cancelled() bool { return in.ctx.Err() != nil }

func (in *inquiry) prepare() error {
	r := in.Registry
	var err error
	if in.Without, err = in.Named(in.Without); err != nil {
		return err
	}
	if in.From != nil {
		in.start = in.From.state
		if !in.From.counted && r.HasLimits() {
			in.report.Notes = append(in.report.Notes, `The snapshot has no "fired", so every limit is taken to be unused.`)
		}
	}
	if in.Goal != "" && r.Goal(in.Goal) == nil && r.Invariant(in.Goal) == nil {
		return NoSuch(r.Name, "goal", in.Goal, namesOf(r.IR.Goals))
	}
	chance := slices.ContainsFunc(in.moves, (*move).byChance)
	for _, goal := range r.Goals {
		if goal.Name == in.Goal || in.Goal == "" && in.Break == "" && !in.NoGoal {
			answer := &Answer{Name: goal.Name, Condition: goal.Holds.Text, Ending: goal.Ending, Verdict: Unknown, Chance: chance}
			in.report.Goals = append(in.report.Goals, answer)
			in.targets = append(in.targets, &target{answer, in.condition(goal.Holds), goal, func(f *eval.Frame) bool { return goal.Holds.Test(f) == eval.True }})
		}
	}
	if in.Break == "" {
		in.addInvariants()
		if r.Goals == nil && r.Invariants == nil && !in.Explore {
			in.report.Notes = append(in.report.Notes, r.Name+" has no goal, so nothing was asked. Add one, or explore.")
		}
		return nil
	}
	breach, err := in.breach(in.Break)
	if err == nil {
		in.targets, in.report.Break = append(in.targets, breach), breach.Answer
	}
	return err
}

// Named checks the names of some transitions. One with a for stands for all that it makes.
func (m *Model) Named(names []string) (transitions []string, err error) {
	for _, name := range names {
		before := len(transitions)
		for _, t := range m.Registry.Transitions {
			if t.Name == name || strings.HasPrefix(t.Name, name+"[") {
				transitions = append(transitions, t.Name)
			}
		}
		if len(transitions) == before {
			return nil, NoSuch(m.Registry.Name, "transition", name, namesOf(m.Registry.IR.Transitions))
		}
	}
	return transitions, nil
}

func (in *inquiry) addInvariants() {
	for _, invariant := range in.Registry.Invariants {
		if in.Goal != invariant.Name && (in.Goal != "" || in.NoGoal) {
			continue
		}
		answer := &Answer{Name: invariant.Name, Condition: invariant.Holds.Text, Verdict: Unknown}
		broken := split(negation(invariant.Holds.Term(in.Registry.Place, nil)), eval.And)
		in.report.Invariants = append(in.report.Invariants, answer)
		in.targets = append(in.targets, &target{answer, broken, nil, func(f *eval.Frame) bool { return invariant.Holds.Test(f) == eval.False }})
	}
}

func namesOf[T *ir.Transition | *ir.Goal | *ir.Constraint](table ir.Table[T]) []string {
	names := make([]string, len(table))
	for i, entry := range table {
		names[i] = entry.Name.Text
	}
	return names
}

// NoSuch is the error for a name that is not among those of its kind.
func NoSuch(owner, kind, name string, names []string) error {
	hint := "it has none"
	if near := diag.Nearest(name, slices.Values(names)); near != "" {
		hint = "did you mean " + near + "?"
	} else if len(names) > 0 {
		hint = "it has " + plain.Shorten(english.List(names))
	}
	return fmt.Errorf("%s has no %s %s; %s", owner, kind, plain.Quoted(name), hint)
}

// breach returns the states in which a constraint is violated.
func (m *Model) breach(name string) (*target, error) {
	c, entity := m.program.Constraint(name)
	switch {
	case c == nil:
		return nil, NoSuch("the policy", "constraint", name, namesOf(m.program.IR.Constraints))
	case c.Holds == nil:
		return nil, fmt.Errorf("%s is not a condition on one state, so no path breaks it; to see where a goal is lost, explore", name)
	case entity != m.Registry.Entity:
		return nil, fmt.Errorf("%s is about %s, and %s changes %s", name, entity.Name, m.Registry.Name, m.Registry.Entity.Name)
	}
	for _, e := range []*eval.Expr{c.AppliesWhen, c.ReadyWhen, c.Holds} {
		if e != nil && m.Registry.Outside(e) != "" {
			return nil, fmt.Errorf("%s reads %s, which is no part of the state of %s", name, m.Registry.Outside(e), m.Registry.Name)
		}
	}
	broken := split(negation(c.Holds.Term(m.Registry.Place, nil)), eval.And)
	return &target{
		&Answer{Name: name, Condition: c.Holds.Text, Verdict: Unknown},
		slices.Concat(m.condition(c.AppliesWhen), m.condition(c.ReadyWhen), broken), nil,
		func(f *eval.Frame) bool {
			holds := func(e *eval.Expr) bool { return e == nil || e.Test(f) == eval.True }
			return holds(c.AppliesWhen) && holds(c.ReadyWhen) && c.Holds.Test(f) == eval.False
		},
	}, nil
}

// withEstablished answers what it can, and returns the targets that established
// transitions are proved not to reach.
func (in *inquiry) withEstablished() (open []*target, err error) {
	s, err := in.survey(false, in.targets)
	if err != nil {
		return nil, err
	}
	if err := in.takeWays(s); err != nil {
		return nil, err
	}
	if len(s.sought) < len(in.targets) && s.firing == nil && !s.exhausted() && !in.isVast(s.moves, in.start, statesForFigures) {
		s.search(min(in.limit, statesForFigures), never)
		s.watch.catchUp()
	}
	seen := s.ranges()
	in.summarise(s, seen)
	for _, t := range in.targets {
		if t.Verdict == Reachable {
			continue
		}
		var proved bool
		t.Reason, proved = s.absence(t)
		if proved {
			open = append(open, t)
		}
		if t.goal != nil {
			t.Blockers = in.blockers(s, seen, t)
		}
	}
	in.findDead(s, seen)
	if in.Explore {
		err = in.findLosses(s)
	}
	return open, err
}

// takeWays gives each target that was found its verdict, and says whether it needs luck.
func (in *inquiry) takeWays(s *survey) error {
	chancy := map[*graph][]*target{}
	for _, t := range in.targets {
		w, found := s.wayTo(t)
		if !found {
			continue
		}
		if err := in.witness(s, t, w, Reachable); err != nil {
			return err
		}
		if !slices.ContainsFunc(w.moves, (*move).byChance) {
			t.NeedsLuck = new(false)
		} else if t.goal != nil && w.in != nil {
			chancy[w.in] = append(chancy[w.in], t)
		}
	}
	for g, targets := range chancy {
		in.weighLuck(g, targets)
	}
	return nil
}

func (in *inquiry) withProposed(open []*target) error {
	var s *survey
	if len(open) > 0 && slices.ContainsFunc(in.moves, func(mv *move) bool { return mv.Proposed && !slices.Contains(in.Without, mv.Name) }) {
		var err error
		if s, err = in.survey(true, open); err != nil {
			return err
		}
	}
	for _, t := range open {
		if s != nil {
			if w, found := s.wayTo(t); found {
				if err := in.witness(s, t, w, Conditional); err != nil {
					return err
				}
				continue
			}
			if reason, proved := s.absence(t); !proved {
				t.Reason = "established transitions do not reach it, and with the proposed ones " + reason
				continue
			}
			t.Reason += ", and the proposed transitions do not reach it either"
		}
		t.Verdict = Unreachable
		if !in.Registry.Complete {
			t.Verdict, t.Reason = Unknown, "coverage is partial: the transitions that are listed do not reach it, and others may"
		}
	}
	return nil
}

// witness gives a target that was found its verdict, once the path has replayed.
func (in *inquiry) witness(s *survey, t *target, w way, verdict Verdict) error {
	path, referee := w.moves, in.newReferee(s.moves)
	steps, err := referee.replay(path, in.start)
	if err != nil {
		return err
	}
	if !t.met(referee.frame) {
		return fmt.Errorf("a fault in continuum: the path to %s does not end there", t.Name)
	}
	t.Verdict, t.Steps, t.Witness = verdict, new(len(path)), steps
	t.Shortest = new(w.in != nil || len(path) <= s.depth+1)
	for _, mv := range path {
		if mv.Proposed && !slices.Contains(t.Proposed, mv.Name) {
			t.Proposed = append(t.Proposed, mv.Name)
		}
	}
	return nil
}
