package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// A Ruling is what an arbiter makes of a change.
type Ruling string

// The rulings.
const (
	Accepted Ruling = "accepted"
	Review   Ruling = "review"
	Refused  Ruling = "refused"
)

func (r Ruling) severity() int { return slices.Index([]Ruling{Accepted, Review, Refused}, r) }

// A Class is a kind of change, as an arbiter names it.
type Class string

// The classes.
const (
	ConstraintRemoval   Class = "constraint_removal"
	NewConstraint       Class = "new_constraint"
	Relaxation          Class = "threshold_relaxation"
	Tightening          Class = "threshold_tightening"
	ActionWeakening     Class = "action_weakening"
	PriorityChange      Class = "priority_change"
	EscalationTuning    Class = "escalation_threshold_tuning"
	AuditIntervalTuning Class = "audit_interval_tuning"
	DecayIntervalTuning Class = "decay_interval_tuning"
	FieldAddition       Class = "entity_field_addition"
	ScopeChange         Class = "enforcement_scope_change"
	RegistryChange      Class = "registry_change"
	ArbiterChange       Class = "arbiter_change"
	OtherChange         Class = "other_change"
)

// An Effect says whether a change loosens the policy.
type Effect string

// The effects.
const (
	Harmless  Effect = "loosens_nothing"
	Loosens   Effect = "loosens"
	Undecided Effect = "undecided" // no arbiter can accept it
)

func loosensIf(looser bool) Effect {
	if looser {
		return Loosens
	}
	return Harmless
}

// A Change is one difference, under one of its classes.
type Change struct {
	Class      Class    `json:"class"`
	Constraint string   `json:"constraint,omitempty"`
	Subject    string   `json:"subject,omitempty"` // where it is not a constraint
	Details    []string `json:"details"`
	Effect     Effect   `json:"effect"`
	Ruling     Ruling   `json:"ruling"`
	Reason     string   `json:"reason"`
	// Counterexample is a document that fares better under the new policy: Before
	// and After say how the resolver judged it.
	Counterexample jsontext.Value `json:"counterexample,omitzero"`
	Before         string         `json:"before,omitempty"`
	After          string         `json:"after,omitempty"`
	Goals          []GoalChange   `json:"goals,omitempty"`

	within  string // the arbiter's bound that allows it
	outside string // why a bound holds it for review
}

// A Report is every change from one policy to another, the gravest first.
type Report struct {
	Ruling  Ruling   `json:"ruling"`
	Arbiter string   `json:"arbiter"`
	Changes []Change `json:"changes"`
	// Notes are the arbiter's entries that name no class.
	Notes []string `json:"notes,omitempty"`
}

// Compare has the arbiter of one policy judge the next.
func Compare(old, next *program.Program) *Report {
	c := &comparison{old: newSide("old", old), next: newSide("new", next), budget: totalBudget, shown: mostExamples}
	c.policies()
	arbiter := old.IR.Arbiter
	report := &Report{Ruling: Accepted, Arbiter: arbiter.Name.Text, Changes: c.changes}
	for i := range report.Changes {
		report.Changes[i].rule(arbiter)
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return b.Ruling.severity() - a.Ruling.severity() })
	if len(report.Changes) == 0 {
		return report
	}
	report.Ruling = report.Changes[0].Ruling
	for _, list := range listsOf(arbiter) {
		for _, entry := range list.entries {
			if !slices.Contains(program.ChangeClasses(), entry.Text) {
				report.Notes = append(report.Notes, list.name+": "+entry.Text)
			}
		}
	}
	return report
}

type list struct {
	name    string
	entries []ir.Name
	ruling  Ruling
}

// listsOf returns an arbiter's lists, the strictest first.
func listsOf(a *ir.Arbiter) []list {
	return []list{
		{"never_acceptable", a.NeverAcceptable, Refused},
		{"requires_human_review", a.RequiresHumanReview, Review},
		{"acceptable_evolution", a.AcceptableEvolution, Accepted},
	}
}

// listing returns the strictest list that has an entry, or the zero list.
func listing(a *ir.Arbiter, entry string) list {
	for _, l := range listsOf(a) {
		if slices.ContainsFunc(l.entries, func(name ir.Name) bool { return name.Text == entry }) {
			return l
		}
	}
	return list{}
}

func (c *Change) rule(arbiter *ir.Arbiter) {
	switch listed := listing(arbiter, string(c.Class)); {
	case c.within != "":
		c.Ruling, c.Reason = Accepted, "it is within "+c.within
	case c.outside != "" && listed.ruling != Refused:
		c.Ruling, c.Reason = Review, c.outside
	case c.Effect == Undecided && listed.ruling != Refused:
		c.Ruling, c.Reason = Review, "it could not be shown to loosen nothing"
	case listed.name != "":
		c.Ruling, c.Reason = listed.ruling, "the class is in "+listed.name
	case c.Effect == Harmless:
		c.Ruling, c.Reason = Accepted, "it loosens nothing"
	default:
		c.Ruling, c.Reason = Review, "it can loosen the policy, and no list names the class"
	}
}

// Summary gives a change in one line. It is not escaped.
func (c *Change) Summary() string {
	return fmt.Sprintf("%s of %s (%s)", c.Class, c.Constraint+c.Subject, strings.Join(c.Details[:min(2, len(c.Details))], "; "))
}

// String writes the report for a reviewer. All text from the policies is escaped.
func (r *Report) String() string {
	if len(r.Changes) == 0 {
		return "ACCEPTED: the two policies mean the same.\n"
	}
	var out strings.Builder
	counts := map[Ruling]int{}
	for _, c := range r.Changes {
		counts[c.Ruling]++
		fmt.Fprintf(&out, "%-8s  %s: %s\n", strings.ToUpper(string(c.Ruling)), plain.Escaped(c.Constraint+c.Subject), c.Class)
		lines := slices.Clone(c.Details)
		for _, goal := range c.Goals {
			lines = append(lines, goal.String())
		}
		if c.Counterexample != nil {
			lines = append(lines, "for example: "+string(c.Counterexample), "  before: "+c.Before, "  after:  "+c.After)
		}
		for _, line := range append(lines, "why: "+c.Reason) {
			out.WriteString("          " + plain.Escaped(line) + "\n")
		}
		out.WriteByte('\n')
	}
	for _, note := range r.Notes {
		out.WriteString("Note for the reviewer, in " + plain.Escaped(note) + "\n")
	}
	fmt.Fprintf(&out, "%s, by the arbiter %s. %s: %d refused, %d for review, %d accepted.\n", strings.ToUpper(string(r.Ruling)), r.Arbiter,
		english.Count(len(r.Changes), "change"), counts[Refused], counts[Review], counts[Accepted])
	return out.String()
}
