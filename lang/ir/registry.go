package ir

import (
	"slices"

	"continuum/lang/diag"
)

// A Registry says how an entity may change.
type Registry struct {
	Entity      Name               `json:"entity"`
	Coverage    Name               `json:"coverage"`
	Initial     Table[Literal]     `json:"initial"`
	Requires    Name               `json:"requires,omitzero"` // guards every transition that is not forced
	Transitions Table[*Transition] `json:"transitions"`
	Goals       Table[*Goal]       `json:"goals"`
	Invariants  Table[*Goal]       `json:"always,omitempty"`
	DeadEnds    Table[*Goal]       `json:"dead_ends,omitempty"` // where losing every ending is deliberate
}

// A Transition is one way to change.
type Transition struct {
	Label    Name                `json:"label,omitzero"`
	Dead     Literal             `json:"dead,omitzero"` // it is known never to fire
	Status   Name                `json:"status,omitzero"`
	Requires Name                `json:"requires,omitzero"`
	Effect   []Assignment        `json:"effect"`
	Outcomes Table[[]Assignment] `json:"outcomes,omitempty"`
	Limit    Literal             `json:"limit,omitzero"`
	Forced   Literal             `json:"forced,omitzero"`
	Sources  []Source            `json:"sources,omitempty"`
	Tests    []Name              `json:"tests,omitempty"`
	Assets   []Name              `json:"assets,omitempty"`
}

// An Assignment is one step of an effect.
type Assignment struct {
	Field Name `json:"field"`
	Op    Name `json:"op"` // =, += or -=
	Value Name `json:"value"`
}

// A Source is where a transition comes from. The quote was found at Line when
// the policy was compiled; an IR file does not look for it again.
type Source struct {
	File  string `json:"file"` // as written
	Quote string `json:"quote,omitempty"`
	Line  int    `json:"line,omitzero"`

	At diag.Span `json:"-"` // of the quote in the policy, if that was read from source
}

// A Goal is a named condition.
type Goal struct {
	Condition Name `json:"condition"`
	Ending    bool `json:"ending,omitzero"` // play stops at it
}

// Meaning returns a copy without what changes no verdict: labels, sources, tests and
// assets. Each expression is passed through tidy.
func (r *Registry) Meaning(tidy func(expression *Name)) *Registry {
	tidied := func(effect []Assignment) []Assignment {
		effect = slices.Clone(effect)
		for i := range effect {
			tidy(&effect[i].Value)
		}
		return effect
	}
	meaning := &Registry{Entity: r.Entity, Coverage: r.Coverage, Initial: r.Initial, Requires: r.Requires}
	tidy(&meaning.Requires)
	for _, entry := range r.Transitions {
		t := *entry.Value
		t.Effect, t.Outcomes, t.Sources, t.Tests, t.Assets = tidied(t.Effect), nil, nil, nil, nil
		for _, outcome := range entry.Value.Outcomes {
			t.Outcomes.Add(outcome.Name, tidied(outcome.Value))
		}
		t.Label = Name{}
		tidy(&t.Requires)
		meaning.Transitions.Add(entry.Name, &t)
	}
	goals := func(table Table[*Goal]) (copied Table[*Goal]) {
		for _, entry := range table {
			goal := *entry.Value
			tidy(&goal.Condition)
			copied.Add(entry.Name, &goal)
		}
		return copied
	}
	meaning.Goals, meaning.Invariants, meaning.DeadEnds = goals(r.Goals), goals(r.Invariants), goals(r.DeadEnds)
	return meaning
}

// SetOf is the Word of a sequence of one_of values that a registry tracks one by one.
const SetOf = "set"

// IsSet reports whether the type is set(one_of(..)).
func (t *Type) IsSet() bool { return t.Kind == SequenceType && t.Word == SetOf }
