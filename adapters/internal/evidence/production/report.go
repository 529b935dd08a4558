package production

import (
	"cmp"
	"slices"
	"strings"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/textreport"
	"continuum/lang/plain"
	"continuum/resolver/reach"
)

// A Report is what an audit found, and the one thing to do next.
type Report struct {
	Version string `json:"version"`
	Subject
	Steps       []*Assessment     `json:"stepAssessments"`
	Ambiguities []OpenQuestion    `json:"ambiguities"`
	Premature   []PrematureEvent  `json:"prematureEvents"`
	Rejected    []RejectedAttempt `json:"rejectedAttempts"`
	Efficiency  struct {
		Total     int `json:"totalAttempts"`
		Qualified int `json:"qualifiedAttempts"`
		Rejected  int `json:"rejectedAttempts"`
		Localized int `json:"localizedRetries"`
		Recovered int `json:"recoveredRejectedAttempts"`
	} `json:"efficiency"`
	Approval    Approval `json:"approval"`
	Next        Action   `json:"nextPermissibleAction"`
	Diagnostics []string `json:"diagnostics"` // the faults of the record's own citations
}

// An Assessment is of one step.
type Assessment struct {
	StepID      string            `json:"stepId"`
	Label       string            `json:"label"`
	Position    int               `json:"position"`
	ArtifactID  evidence.Optional `json:"artifactId"`
	Intent      string            `json:"intentStatus"`
	Outcomes    []OutcomeStatus   `json:"outcomes"`
	Cause       string            `json:"causalAssessment"`
	Finding     *CausalFinding    `json:"causalFinding"`
	EvidenceIDs []string          `json:"evidenceIds"`
}

// An OutcomeStatus says whether an outcome was observed or contradicted, or is unknown.
type OutcomeStatus struct {
	ID     string `json:"outcomeId"`
	Key    string `json:"targetKey"`
	Status string `json:"status"`
}

// A CausalFinding is one way that explains all of a change, or why there is none.
type CausalFinding struct {
	Explanation string       `json:"explanation"`
	Path        []reach.Step `json:"rulePath"`
}

// An OpenQuestion is an ambiguity, and whether a later step settled it.
type OpenQuestion struct {
	Ambiguity
	StepID string `json:"stepId"`
	Status string `json:"status"`
}

// A PrematureEvent is an outcome that was first seen before its time.
type PrematureEvent struct {
	OutcomeID    string `json:"outcomeId"`
	IntendedStep string `json:"intendedStepId"`
	ObservedStep string `json:"observedStepId"`
	Key          string `json:"targetKey"`
	NotBefore    int    `json:"notBeforePosition"`
	Position     int    `json:"observedPosition"`
}

// A RejectedAttempt is a try that failed, and the one that replaced it.
type RejectedAttempt struct {
	ID          string            `json:"attemptId"`
	StepID      string            `json:"stepId"`
	Reason      string            `json:"reason"`
	RecoveredBy evidence.Optional `json:"recoveredByAttemptId"`
}

// An Approval says how far the work has really come.
type Approval struct {
	Declared      string   `json:"declaredState"`
	Effective     string   `json:"effectiveState"`
	Status        string   `json:"status"`
	PassedGates   []string `json:"passedGateIds"`
	BlockingGates []string `json:"blockingGateIds"`
	Findings      []string `json:"blockingFindingIds"`

	gateFailed bool // a required one
}

// An Action is the first thing that needs doing.
type Action struct {
	Code   string            `json:"code"`
	Label  string            `json:"label"`
	StepID evidence.Optional `json:"stepId"`
	GateID evidence.Optional `json:"gateId"`
}

// Faulty reports whether a step or a citation is wrong, a required gate failed, or the work claims a state that it has not earned.
func (r *Report) Faulty() bool {
	return r.Approval.Effective != r.Approval.Declared || r.Next.Code == correctEvidence || r.Next.Code == revise || r.Approval.gateFailed
}

// Open reports whether something is unknown, or waits for a gate, or a step is not observed yet.
func (r *Report) Open() bool {
	return len(r.Approval.Findings)+len(r.Approval.BlockingGates) > 0 || r.firstUnobserved() >= 0
}

func (r *Report) firstUnobserved() int {
	return slices.IndexFunc(r.Steps, func(s *Assessment) bool { return s.Intent == notObserved })
}

// Text is the report in words.
func (r *Report) Text() string {
	page := new(textreport.Page)
	page.Line(0, "%s is declared %s, and stands as %s.", cmp.Or(r.AuditID, "The work"), r.Approval.Declared, r.Approval.Effective)
	for _, step := range r.Steps {
		page.Section(cmp.Or(step.Label, step.StepID))
		page.Line(1, "intent: %s", step.Intent)
		for _, outcome := range step.Outcomes {
			page.Line(2, "%s: %s", outcome.Key, outcome.Status)
		}
		if step.Finding != nil {
			page.Line(1, "cause: %s: %s", step.Cause, step.Finding.Explanation)
		}
	}
	page.Section("Findings")
	for _, fault := range r.Diagnostics {
		page.Line(1, "%s", fault)
	}
	for _, event := range r.Premature {
		page.Line(1, "%s is seen in %s, at position %d, and must not be before %d.", event.Key, event.ObservedStep, event.Position, event.NotBefore)
	}
	for _, question := range r.Ambiguities {
		if question.Status == unresolved {
			page.Line(1, "In %s, a %s ambiguity is open: %s", question.StepID, question.Impact, question.Description)
		}
	}
	for _, attempt := range r.Rejected {
		if attempt.RecoveredBy == "" {
			page.Line(1, "In %s, nothing replaces the rejected attempt %s: %s", attempt.StepID, attempt.ID, attempt.Reason)
		}
	}
	for _, gate := range r.Approval.BlockingGates {
		page.Line(1, "The required gate %s has not passed with evidence.", gate)
	}
	return page.Close("Next, " + r.Next.Code + ": " + r.Next.Label)
}

func findingOf(passage reach.Passage) *CausalFinding {
	var moves []string
	for _, step := range passage.Steps {
		moves = append(moves, step.Move())
	}
	way := plain.Abridged(strings.Join(moves, ", then "))
	if passage.Reason != "" && way != "" {
		way = passage.Reason + ": " + way
	}
	return &CausalFinding{cmp.Or(way, passage.Reason, "nothing need have happened"), passage.Steps}
}
