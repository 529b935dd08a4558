package program

import (
	"slices"
	"time"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A Program is a compiled policy.
type Program struct {
	IR         *ir.Policy
	Scope      *eval.Scope
	Entities   []*Entity // as declared
	Registries []*Registry
	Warnings   []diag.Diagnostic
	Tests      []*Test // its libraries' too
	// With compiles the policy again, from its files as they were, with more constants set.
	With func(set map[string]string) (*Program, error)
	// Source, if the policy was generated, returns the place that one of its own is owed to.
	Source func(diag.Span) diag.Span

	constraints map[string]*checked
}

// Constraint returns a constraint, enforced or not, and its entity; or nil.
func (p *Program) Constraint(name string) (*Constraint, *Entity) {
	if c := p.constraints[name]; c != nil {
		return &c.Constraint, c.entity
	}
	return nil, nil
}

// Place returns where its author wrote a part of the policy.
func (p *Program) Place(at diag.Span) diag.Span {
	if p.Source == nil {
		return at
	}
	return p.Source(at)
}

// An Entity is something that snapshots describe.
type Entity struct {
	*eval.Entity
	Calls
	In   string      // a glob for the files whose documents it takes; may be empty
	When *eval.Expr  // takes bare documents; may be nil
	Key  *eval.Field // may be nil
	// Fired, if it is not nil, is a field that stands in for a snapshot's "fired".
	Fired *eval.Field
	// Identity lists the fields that a trace's header shows.
	Identity    []*eval.Field
	Constraints []*Constraint // in enforce order
	// Unguarded has the condition of each constraint that is nothing but one, and nil for the others.
	Unguarded []*eval.Expr
}

// A Constraint is a rule, and what follows from breaking it.
type Constraint struct {
	Rule
	AppliesWhen, ReadyWhen *eval.Expr // may be nil

	Name         string
	ImportedFrom string
	Priority     Priority
	OnViolation  Action
	Steps        []Step // by At
	Message      []MessagePart
	DecayCheck   time.Duration
	Gate         string // allow, ask, deny or empty
	Waivers      []Waiver
}

// A Rule is a lowered rule, with what its kind needs to be put in words.
type Rule struct {
	// Holds is false when the rule is broken. A conditional rule may still be
	// excused by its requirement. A contradiction rule has Maps instead, and a rule
	// about a registry has Registry.
	Holds *eval.Expr
	Kind  ir.RuleKind

	Field, Other    *eval.Field // Other stands in for Value
	Op              string
	Value           value.Value // the operand, the threshold, or the floor of a range
	Hi              value.Value
	Within          *ir.Duration
	Require, Before string
	Maps            *Maps
	Registry        *Registry
	Goal            *Goal // that must stay reachable
}

// A MessagePart is text, followed by a value unless Value is nil.
type MessagePart struct {
	Text  string
	Value *eval.Expr
}

// A Step replaces a constraint's action once its count reaches At.
type Step struct {
	At          int64
	Action      Action
	Within      *ir.Duration
	Consecutive bool

	written diag.Span // its action
}

// Maps is the maps that one domain gives one field.
type Maps struct {
	Members  []value.Value // sorted, each once
	Labels   []string      // of each member, or empty
	Triggers []Trigger     // as written
	Semantic bool          // some map matches by meaning
}

// A Trigger is words that stand for a map's value.
type Trigger struct {
	Text  string      // in lower case
	Regex *eval.Regex // in place of Text, which is then its pattern
	Exact bool
	// Threshold is the similarity at which it matches by meaning; zero if it does not.
	Threshold float64
}

// ReadsHistory reports whether the constraint uses earlier snapshots.
func (c *Constraint) ReadsHistory() bool {
	overTime := func(e *eval.Expr) bool { return e != nil && e.OverTime() }
	return c.Within != nil || c.Kind == ir.TransitionRule || overTime(c.Holds) || overTime(c.AppliesWhen) || overTime(c.ReadyWhen) ||
		slices.ContainsFunc(c.Message, func(part MessagePart) bool { return overTime(part.Value) })
}
