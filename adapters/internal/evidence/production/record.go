// Package production audits a record of work that was made step by step, such as
// panels or scenes: whether each shows what was intended, whether a registry
// explains each change, and whether an approval stands. It reads no image and
// changes nothing.
package production

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/evidence"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// Version is that of a record, and of its report.
const Version = "continuity.production-audit.v1"

// Limits of one record.
const (
	MaxEvidence = 1024
	MaxSteps    = 256
	MaxGates    = 128
	MaxPerStep  = 64 // outcomes, attempts and ambiguities, each
)

// A Record is what was intended, what was observed, and what was decided.
type Record struct {
	Version string `json:"version"`
	Subject
	Evidence []Evidence `json:"evidence"`
	Steps    []Step     `json:"steps"`
	Workflow Workflow   `json:"workflow"`
}

// A Subject names an audit, and the work that it is of.
type Subject struct {
	AuditID  string `json:"auditId"`
	Project  string `json:"projectId"`
	Revision string `json:"projectRevision"`
}

// Evidence is something that the rest of a record cites.
type Evidence struct {
	ID        string `json:"id"`
	Project   string `json:"projectId"`
	Title     string `json:"title"`
	Locator   string `json:"locator"`
	Text      string `json:"text"`
	Authority string `json:"authority"` // a proposal establishes nothing
	Lifecycle string `json:"lifecycle"` // nor does what is not active
}

// A Step is one piece of the work.
type Step struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	Position *int   `json:"position"`
	Intent   struct {
		Summary     string    `json:"summary"`
		EvidenceIDs []string  `json:"evidenceIds"`
		Outcomes    []Outcome `json:"outcomes"`
	} `json:"intent"`
	Observation *Observation `json:"observation"`
	Attempts    []Attempt    `json:"attempts"`
}

// An Outcome is something that a step should show.
type Outcome struct {
	ID        string `json:"id"`
	Label     string `json:"label"`
	Target    Target `json:"target"`
	NotBefore *int   `json:"notBeforePosition"`
}

// A Target is a condition on the registry's state.
type Target struct {
	Kind     string `json:"kind"`
	Goal     string `json:"goalKey"`
	Fact     string `json:"atomKey"`
	Value    Scalar `json:"value"`
	Resource string `json:"resourceKey"`
	Compare  string `json:"compare"`
	Amount   Scalar `json:"amountMinor"`
}

// An Observation is what someone saw in a step's artefact.
type Observation struct {
	ArtifactID  string            `json:"artifactId"`
	Kind        string            `json:"kind"`
	Description string            `json:"description"`
	EvidenceIDs []string          `json:"evidenceIds"`
	State       map[string]Scalar `json:"state"`
	Scope       struct {
		Complete []string `json:"completeDimensions"`
	} `json:"observationScope"`
	Ambiguities []Ambiguity `json:"ambiguities"`
}

// An Ambiguity is something that the observer could not make out.
type Ambiguity struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Impact      string   `json:"impact"`
	EvidenceIDs []string `json:"evidenceIds"`
	ResolvedBy  string   `json:"resolvedByStepId,omitzero"`
}

// An Attempt is one try at a step.
type Attempt struct {
	ID          string   `json:"id"`
	Outcome     string   `json:"outcome"`
	EvidenceIDs []string `json:"evidenceIds"`
	Reason      string   `json:"rejectionReason"`
	Replaces    string   `json:"replacesAttemptId"`
	RetryScope  string   `json:"retryScope"`
}

// A Workflow is how far the work is said to have come.
type Workflow struct {
	Declared  string   `json:"declaredState"`
	Gates     []Gate   `json:"gates"`
	Approval  []string `json:"approvalEvidenceIds"`
	Promotion []string `json:"promotionEvidenceIds"`
}

// A Gate is a check on the way to approval. It is required unless it says not.
type Gate struct {
	ID          string   `json:"id"`
	Label       string   `json:"label"`
	Required    *bool    `json:"required"`
	Status      string   `json:"status"`
	EvidenceIDs []string `json:"evidenceIds"`
}

// A Scalar is a value of a field.
type Scalar struct{ value.Value }

// UnmarshalJSON takes a number, a boolean or text.
func (s *Scalar) UnmarshalJSON(text []byte) error {
	switch kind := jsontext.Value(text).Kind(); kind {
	case 't', 'f':
		s.Value = value.OfBool(kind == 't')
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, text) // the decoder has checked it
		s.Value = value.OfText(string(unquoted))
	case '0':
		s.Value = value.ParseNumber(string(text))
	}
	if !s.Usable() {
		return errors.New("must be a number, true, false or text; leave out what was not seen")
	}
	return nil
}

func (s Scalar) String() string { return string(ir.AppendJSON(nil, s.Value)) }

func atMost(what string, count, most int) error {
	if count > most {
		return fmt.Errorf("there are %d %s, and the limit is %d", count, what, most)
	}
	return nil
}

// names refuses an id that is missing, or that another of its kind has.
type names map[[2]string]bool

func (n names) add(kind, id string) error {
	if id == "" || n[[2]string{kind, id}] {
		return fmt.Errorf("each %s needs an id of its own, and one has %s", kind, plain.Quoted(id))
	}
	n[[2]string{kind, id}] = true
	return nil
}

// check returns the steps in the order of their positions.
func (r *Record) check() ([]Step, error) {
	err := cmp.Or(evidence.OneOf("version", cmp.Or(r.Version, Version), Version),
		atMost("records of evidence", len(r.Evidence), MaxEvidence), atMost("steps", len(r.Steps), MaxSteps), atMost("gates", len(r.Workflow.Gates), MaxGates),
		evidence.OneOf("workflow.declaredState", r.Workflow.Declared, "candidate", inReview, approved, promoted, "rejected"))
	if err != nil || len(r.Steps) == 0 {
		return nil, cmp.Or(err, errors.New("steps is missing, so there is nothing to audit"))
	}
	ids := names{}
	for _, e := range r.Evidence {
		err = cmp.Or(err, ids.add("record of evidence", e.ID), evidence.OneOf("the authority of "+plain.Quoted(e.ID), cmp.Or(e.Authority, "reference"), evidence.Authorities()...))
	}
	for _, g := range r.Workflow.Gates {
		err = cmp.Or(err, ids.add("gate", g.ID), evidence.OneOf("the status of "+plain.Quoted(g.ID), g.Status, "passed", "failed", "pending"))
	}
	for _, s := range r.Steps {
		if err = cmp.Or(err, ids.add("step", s.ID), s.within(s.check(ids))); err != nil {
			return nil, err
		}
	}
	steps := slices.SortedStableFunc(slices.Values(r.Steps), func(a, b Step) int { return cmp.Compare(*a.Position, *b.Position) })
	for i := 1; i < len(steps); i++ {
		if *steps[i].Position == *steps[i-1].Position {
			return nil, steps[i].within(fmt.Errorf("its position is also that of %s", plain.Quoted(steps[i-1].ID)))
		}
	}
	return steps, nil
}

func (s *Step) within(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in the step %s, %w", plain.Quoted(s.ID), err)
}

func (s *Step) ambiguities() []Ambiguity {
	if s.Observation == nil {
		return nil
	}
	return s.Observation.Ambiguities
}

func (s *Step) check(ids names) error {
	err := cmp.Or(atMost("outcomes", len(s.Intent.Outcomes), MaxPerStep), atMost("attempts", len(s.Attempts), MaxPerStep), atMost("ambiguities", len(s.ambiguities()), MaxPerStep))
	if err != nil || s.Position == nil {
		return cmp.Or(err, errors.New("position is missing"))
	}
	own := names{}
	for _, o := range s.Intent.Outcomes {
		err = cmp.Or(err, own.add("outcome", o.ID))
	}
	for _, a := range s.Attempts {
		err = cmp.Or(err, ids.add("attempt", a.ID), evidence.OneOf("an attempt's outcome", a.Outcome, qualified, "rejected"),
			evidence.OneOf("retryScope", cmp.Or(a.RetryScope, "full"), "localized", "full"))
	}
	for _, a := range s.ambiguities() {
		err = cmp.Or(err, ids.add("ambiguity", a.ID), evidence.OneOf("an ambiguity's impact", a.Impact, "blocking", "residual"))
	}
	return err
}
