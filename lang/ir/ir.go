// Package ir is the compiled form of a policy, and its JSON. It says what was
// declared and where; package program decides whether that makes sense.
package ir

import (
	"strings"

	"continuum/lang/diag"
	"continuum/lang/value"
)

// Version is the format that Encode writes. A file with none is from v0.2.
const Version = 1

// A Policy is one domain, with its imports and constants resolved.
type Policy struct {
	Version       int                   `json:"ir_version"`
	Domain        Name                  `json:"domain"`
	AuditInterval *Duration             `json:"audit_interval"`
	Tiebreaker    Name                  `json:"tiebreaker"`
	Constants     Table[Literal]        `json:"constants,omitempty"`
	ConstantTypes Table[*Type]          `json:"constant_types,omitempty"` // of those that state one
	Functions     Table[*Function]      `json:"functions,omitempty"`
	Entities      Table[Table[*Type]]   `json:"entities"`
	EntityDetails Table[*EntityDetails] `json:"entity_details,omitempty"`
	Constraints   Table[*Constraint]    `json:"constraints"`
	Maps          Table[[]Map]          `json:"maps"` // by target, as Entity.field
	Enforce       Table[[]Name]         `json:"enforce"`
	Registries    Table[*Registry]      `json:"registries,omitempty"`
	Private       Private               `json:"private,omitzero"`
	Arbiter       *Arbiter              `json:"arbiter"`
}

// A Name is a word or a string, and where it was written. The zero Name is an
// item that was left out.
type Name struct {
	Text string
	At   diag.Span
}

// A Literal is a number, text, boolean, list or map written in a policy.
type Literal struct {
	Value value.Value
	At    diag.Span
}

// EntityDetails is what an entity declares besides the types of its fields.
type EntityDetails struct {
	Key      Name           `json:"key,omitzero"`
	In       Name           `json:"in,omitzero"`
	When     Name           `json:"when,omitzero"`
	From     Table[Name]    `json:"from,omitempty"`
	Defaults Table[Literal] `json:"defaults,omitempty"`
	Lets     Table[Name]    `json:"lets,omitempty"`
	// KnownKeys are paths that the entity's schema has, and that are spelt nearly as a field's is.
	KnownKeys [][]string `json:"known_keys,omitempty"`

	// These are about tool calls.
	ErrorsHaveNoEffect bool   `json:"errors_have_no_effect,omitzero"`
	Commentary         []Name `json:"commentary,omitempty"`
}

// A Constraint is a rule, and what follows from breaking it.
type Constraint struct {
	Priority     Name      `json:"priority"`
	Rule         *Rule     `json:"rule"`
	OnViolation  []Name    `json:"on_violation"`
	Escalation   []Step    `json:"escalation"`
	DecayCheck   *Duration `json:"decay_check"`
	Gate         Name      `json:"gate,omitzero"`
	AppliesWhen  Name      `json:"applies_when,omitzero"`
	ReadyWhen    Name      `json:"ready_when,omitzero"`
	Message      Name      `json:"message,omitzero"`
	ImportedFrom string    `json:"imported_from,omitempty"`
	Waivers      []Waiver  `json:"waivers,omitempty"`

	// ImportedAt is the entry of "imports" that brought the constraint.
	ImportedAt diag.Span `json:"-"`
	// FloorAt is where the arbiter of a used policy forbids removing the constraint, if one does.
	FloorAt diag.Span `json:"-"`
}

// A Waiver excuses violations of a used policy's constraint.
type Waiver struct {
	When    Name `json:"when,omitzero"`
	Until   Name `json:"until,omitzero"` // a date
	Because Name `json:"because"`
	// Depth counts the prefixes that the constraint has in the policy that waives it.
	Depth int `json:"depth"`
}

// A Function is an expression with parameters.
type Function struct {
	Parameters []Parameter `json:"parameters"`
	Body       Name        `json:"body"`
}

// A Parameter is a name and a type.
type Parameter struct {
	Name Name  `json:"name"`
	Type *Type `json:"type"`
}

// Signature writes the parameters as a policy does, in brackets.
func (f *Function) Signature() string {
	written := make([]string, len(f.Parameters))
	for i, parameter := range f.Parameters {
		written[i] = parameter.Name.Text + ": " + parameter.Type.String()
	}
	return "(" + strings.Join(written, ", ") + ")"
}

// A RuleKind names the form of a rule.
type RuleKind string

// The rule forms.
const (
	RangeRule         RuleKind = "range_rule"
	EqualityRule      RuleKind = "equality_rule"
	ThresholdRule     RuleKind = "threshold_rule"
	ConditionalRule   RuleKind = "conditional_rule"
	ContradictionRule RuleKind = "contradiction_rule"
	MembershipRule    RuleKind = "membership_rule"
	BoundRule         RuleKind = "bound_rule"
	ExpressionRule    RuleKind = "expression_rule"
	TransitionRule    RuleKind = "transition_rule"
	ReachabilityRule  RuleKind = "reachability_rule"
)

// A Rule has the parts that its Kind uses.
type Rule struct {
	Kind       RuleKind  `json:"kind"`
	Ref        Name      `json:"ref"` // Entity.field, or Entity for a rule about all of it
	Op         Name      `json:"op,omitzero"`
	Value      Literal   `json:"value,omitzero"`
	ValueRef   Name      `json:"value_ref,omitzero"` // a field in place of Value
	Lo         Literal   `json:"lo,omitzero"`
	Hi         Literal   `json:"hi,omitzero"`
	Below      Literal   `json:"below,omitzero"`
	Within     *Duration `json:"within,omitzero"`
	Require    Name      `json:"require,omitzero"`
	Before     Name      `json:"before,omitzero"`
	Expression Name      `json:"expression,omitzero"`
	Registry   Name      `json:"registry,omitzero"`
	Goal       Name      `json:"goal,omitzero"`
}

// A Step replaces a constraint's action once its count reaches At.
type Step struct {
	At          Literal   `json:"at"`
	Action      Name      `json:"action"` // one action, or two joined by " + "
	Within      *Duration `json:"within,omitzero"`
	Consecutive bool      `json:"consecutive,omitzero"`
}

// RegexPrefix marks a trigger that is a regular expression.
const RegexPrefix = "regex:"

// A Map gives one value of a field, and the words that stand for it.
type Map struct {
	Name                Name    `json:"name,omitzero"`
	MapsTo              Literal `json:"maps_to"`
	Triggers            []Name  `json:"triggers"`
	Label               Name    `json:"label,omitzero"`
	MatchMode           Name    `json:"match_mode,omitzero"`
	SimilarityThreshold Literal `json:"similarity_threshold,omitzero"`
	ImportedFrom        string  `json:"imported_from,omitempty"`

	// ImportedAt is the entry of "imports" that brought the map.
	ImportedAt diag.Span `json:"-"`
}

// An Arbiter says which changes to the policy are acceptable.
type Arbiter struct {
	Name                Name            `json:"name"`
	AcceptableEvolution []Name          `json:"acceptable_evolution"`
	NeverAcceptable     []Name          `json:"never_acceptable"`
	RequiresHumanReview []Name          `json:"requires_human_review"`
	AcceptanceMonitor   *Monitor        `json:"acceptance_monitor"`
	Bounds              []ConstantBound `json:"bounds,omitempty"`
}

// A Monitor watches the share of changes that are accepted.
type Monitor struct {
	Threshold Literal   `json:"threshold"`
	Window    *Duration `json:"window"`
}

// Given reports whether the name was written, even as an empty string.
func (n Name) Given() bool { return n.Text != "" || n.At.End > 0 }

// IsZero reports whether the name was left out.
func (n Name) IsZero() bool { return !n.Given() }

// Given reports whether the literal was written, even if it could not be read.
func (l Literal) Given() bool { return l.Value.Usable() || l.At.End > 0 }

// IsZero reports whether the literal was left out.
func (l Literal) IsZero() bool { return !l.Given() }

// A Table is a JSON object that keeps the order of its members.
type Table[T any] []Entry[T]

// An Entry is one member of a Table.
type Entry[T any] struct {
	Name  Name
	Value T
}

// Add appends a member.
func (t *Table[T]) Add(name Name, v T) { *t = append(*t, Entry[T]{name, v}) }

// ByName indexes the table.
func (t Table[T]) ByName() map[string]T {
	index := make(map[string]T, len(t))
	for _, entry := range t {
		index[entry.Name.Text] = entry.Value
	}
	return index
}
