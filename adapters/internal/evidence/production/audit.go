package production

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"continuum/adapters/internal/evidence"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/resolver/reach"
)

const (
	inReview, approved, promoted   = "in_review", "approved", "promoted"
	qualified, unresolved, unknown = "qualified", "unresolved", "unknown"
	notObserved                    = "not_observed"
)

// The actions that a finding calls for, the most urgent first.
const (
	correctEvidence  = "correct_audit_evidence"
	revise           = "revise_or_rerun_step"
	resolveAmbiguity = "resolve_ambiguity"
	completeEvidence = "complete_causal_evidence"
	satisfyGate      = "satisfy_gate"
)

// An audit is a Report while it is worked out.
type audit struct {
	Report
	model    *reach.Model
	steps    []Step
	views    []*view // of each step; nil if it is not observed
	evidence map[string]Evidence
	calls    map[string]Action // the first that was called for, by its code
}

// Audit holds a record to a registry. An error means that the record is malformed.
func Audit(ctx context.Context, model *reach.Model, record *Record) (_ *Report, err error) {
	a := &audit{Report: Report{Version: Version, Subject: record.Subject}, model: model, evidence: map[string]Evidence{}, calls: map[string]Action{}}
	if a.steps, err = record.check(); err != nil {
		return nil, err
	}
	for _, e := range record.Evidence {
		a.evidence[e.ID] = e
	}
	a.views = make([]*view, len(a.steps))
	for i, step := range a.steps {
		if step.Observation != nil {
			if a.views[i], err = viewOf(model, step.Observation); err != nil {
				return nil, step.within(err)
			}
		}
	}
	tracker := model.Track()
	for i := range a.steps {
		if err = a.assessIntent(i); err == nil {
			err = a.assessCause(ctx, tracker, i)
		}
		if err != nil {
			return nil, a.steps[i].within(err)
		}
		a.assessAmbiguities(i)
	}
	a.assessAttempts()
	a.assessApproval(record.Workflow)
	a.Next = a.next()
	return &a.Report, nil
}

func (a *audit) call(action Action) {
	if _, called := a.calls[action.Code]; !called {
		a.calls[action.Code] = action
	}
}

// block records a finding that stands in the way of approval.
func (a *audit) block(finding, code string, step *Step, advice string) {
	a.Approval.Findings = append(a.Approval.Findings, finding)
	a.call(Action{Code: code, Label: fmt.Sprintf(advice, plain.Quoted(cmp.Or(step.Label, step.ID))), StepID: evidence.Optional(step.ID)})
}

func (a *audit) fault(format string, args ...any) {
	a.Diagnostics = append(a.Diagnostics, fmt.Sprintf(format, args...))
	a.call(Action{Code: correctEvidence, Label: "Mend what the record cites."})
}

// cite reports whether some evidence establishes anything, and finds fault with what cannot be cited.
func (a *audit) cite(by string, ids []string) (grounded bool) {
	var unfit []string
	for _, id := range evidence.Set(ids) {
		if e, known := a.evidence[id]; !known || cmp.Or(e.Project, a.Project) != a.Project || cmp.Or(e.Lifecycle, "active") != "active" {
			unfit = append(unfit, id)
		} else if e.Authority != "proposal" {
			grounded = true
		}
	}
	if unfit != nil {
		a.fault("%s cites evidence that is missing, not active, or of another project: %s.", by, plain.Abridged(english.List(unfit)))
	}
	return grounded
}

func (a *audit) assessIntent(i int) error {
	step, seen := &a.steps[i], a.views[i]
	s := &Assessment{StepID: step.ID, Label: step.Label, Position: *step.Position, Intent: notObserved, Cause: "not_applicable", EvidenceIDs: step.Intent.EvidenceIDs}
	a.Steps = append(a.Steps, s)
	grounded, tally := a.cite("The intent of "+step.ID, step.Intent.EvidenceIDs), map[eval.Truth]int{}
	for _, outcome := range step.Intent.Outcomes {
		p, err := probeOf(a.model, outcome.Target)
		if err != nil {
			return err
		}
		truth := eval.Unknown
		if seen != nil {
			truth = p.test(seen)
		}
		tally[truth]++
		s.Outcomes = append(s.Outcomes, OutcomeStatus{outcome.ID, p.key, cmp.Or(map[eval.Truth]string{eval.True: "observed", eval.False: "contradicted"}[truth], unknown)})
		a.assessTiming(step, outcome, p)
	}
	if seen == nil {
		return nil
	}
	s.ArtifactID, s.EvidenceIDs = evidence.Optional(step.Observation.ArtifactID), evidence.Set(s.EvidenceIDs, step.Observation.EvidenceIDs)
	grounded = a.cite("The observation of "+step.ID, step.Observation.EvidenceIDs) && grounded
	switch {
	case grounded && tally[eval.False] > 0:
		s.Intent = "conflicted"
		a.block("intent:"+step.ID, revise, step, "%s contradicts what it was meant to show.")
	case grounded && tally[eval.True] > 0 && tally[eval.Unknown] == 0:
		s.Intent = "aligned"
	default:
		s.Intent = unknown
		if grounded && tally[eval.True] > 0 {
			s.Intent = "partial"
		}
		a.block("intent-incomplete:"+step.ID, completeEvidence, step, "%s needs an outcome, every outcome observed, and evidence for its intent and its observation.")
	}
	return nil
}

func (a *audit) assessTiming(step *Step, outcome Outcome, p probe) {
	for i := 0; outcome.NotBefore != nil && i < len(a.steps) && *a.steps[i].Position < *outcome.NotBefore; i++ {
		if early := &a.steps[i]; a.views[i] != nil && p.test(a.views[i]) == eval.True {
			a.Premature = append(a.Premature, PrematureEvent{outcome.ID, step.ID, early.ID, p.key, *outcome.NotBefore, *early.Position})
			a.block("premature:"+outcome.ID+":"+early.ID, revise, early, "%s shows something too early.")
			return
		}
	}
}

func (a *audit) assessCause(ctx context.Context, tracker *reach.Tracker, i int) error {
	if a.views[i] == nil {
		return nil
	}
	passage, err := tracker.Next(ctx, a.views[i].Sighting)
	if err != nil {
		return err
	}
	step, s := &a.steps[i], a.Steps[i]
	// The first observation is no change from another. It matters only if play cannot begin so.
	first := !slices.ContainsFunc(a.views[:i], func(v *view) bool { return v != nil })
	switch {
	case first && (passage.Verdict == reach.Reachable || passage.Verdict == reach.Unknown):
		return nil
	case passage.Verdict == reach.Reachable && len(passage.Steps) == 0:
		s.Cause = "no_change"
	case passage.Verdict == reach.Reachable:
		s.Cause = "explained"
	case passage.Verdict == reach.Unreachable:
		s.Cause = "causal_gap"
		a.block("causal:"+step.ID, revise, step, "Nothing can have led to %s.")
	default:
		s.Cause = unknown
		if passage.Verdict == reach.Conditional {
			s.Cause = "proposed_bridge"
		}
		a.block("causal-incomplete:"+step.ID, completeEvidence, step, "No established transitions are known to lead to %s.")
	}
	s.Finding = findingOf(passage)
	return nil
}

func (a *audit) assessAmbiguities(i int) {
	step := &a.steps[i]
	for _, ambiguity := range step.ambiguities() {
		a.cite("The ambiguity "+ambiguity.ID, ambiguity.EvidenceIDs)
		question := OpenQuestion{ambiguity, step.ID, unresolved}
		switch by := slices.IndexFunc(a.steps, func(s Step) bool { return s.ID == ambiguity.ResolvedBy }); {
		case by > i && a.views[by] != nil:
			question.Status = "resolved_in_sequence"
		case by <= i && ambiguity.ResolvedBy != "":
			a.fault("The ambiguity %s is said to be resolved by %s, which is no later step.", ambiguity.ID, ambiguity.ResolvedBy)
		}
		a.Ambiguities = append(a.Ambiguities, question)
		if question.Status == unresolved && ambiguity.Impact == "blocking" {
			a.block("ambiguity:"+ambiguity.ID, resolveAmbiguity, step, "Settle what is unclear in %s.")
		}
	}
}

// assessAttempts takes an attempt as recovered if a qualified one replaces it, however many tries later.
func (a *audit) assessAttempts() {
	replaces, recoveredBy := map[string]string{}, map[string]string{}
	var attempts []Attempt
	for _, step := range a.steps {
		for _, attempt := range step.Attempts {
			attempts, replaces[attempt.ID] = append(attempts, attempt), attempt.Replaces
		}
	}
	for _, attempt := range attempts {
		a.cite("The attempt "+attempt.ID, attempt.EvidenceIDs)
		if _, known := replaces[attempt.Replaces]; attempt.Replaces != "" && !known {
			a.fault("The attempt %s replaces %s, which is no attempt.", attempt.ID, attempt.Replaces)
		}
		for old := attempt.Replaces; attempt.Outcome == qualified && old != "" && recoveredBy[old] == ""; old = replaces[old] {
			recoveredBy[old] = attempt.ID
		}
		if attempt.RetryScope == "localized" {
			a.Efficiency.Localized++
		}
	}
	for _, step := range a.steps {
		for _, attempt := range step.Attempts {
			if attempt.Outcome == qualified {
				continue
			}
			a.Rejected = append(a.Rejected, RejectedAttempt{attempt.ID, step.ID, cmp.Or(attempt.Reason, "No reason is recorded."), evidence.Optional(recoveredBy[attempt.ID])})
			if recoveredBy[attempt.ID] != "" {
				a.Efficiency.Recovered++
			} else {
				a.block("rejection:"+attempt.ID, revise, &step, "An attempt at %s was rejected, and nothing replaces it.")
			}
		}
	}
	a.Efficiency.Total, a.Efficiency.Qualified, a.Efficiency.Rejected = len(attempts), len(attempts)-len(a.Rejected), len(a.Rejected)
}

func (a *audit) assessApproval(w Workflow) {
	result := &a.Approval
	for _, gate := range w.Gates {
		if a.cite("The gate "+gate.ID, gate.EvidenceIDs) && gate.Status == "passed" {
			result.PassedGates = append(result.PassedGates, gate.ID)
		} else if gate.Required == nil || *gate.Required {
			result.BlockingGates, result.gateFailed = append(result.BlockingGates, gate.ID), result.gateFailed || gate.Status == "failed"
			a.call(Action{Code: satisfyGate, Label: "Pass the gate " + plain.Quoted(gate.ID) + ", with evidence.", GateID: evidence.Optional(gate.ID)})
		}
	}
	if !slices.ContainsFunc(a.views, func(v *view) bool { return v != nil }) {
		a.block("nothing-observed", "produce_next_step", &a.steps[0], "Nothing is observed yet. Produce %s.")
	}
	hasApproval, hasPromotion := a.cite("The approval", w.Approval), a.cite("The promotion", w.Promotion)
	result.Declared, result.Effective, result.Status = w.Declared, w.Declared, "consistent"
	if (w.Declared == approved || w.Declared == promoted) && (!hasApproval || len(a.calls) > 0) {
		result.Effective, result.Status = inReview, "blocked"
	} else if w.Declared == promoted && !hasPromotion {
		result.Effective, result.Status = approved, "blocked"
	}
}

func (a *audit) next() Action {
	for _, code := range []string{correctEvidence, revise, resolveAmbiguity, completeEvidence, satisfyGate, "produce_next_step"} {
		if action, called := a.calls[code]; called {
			return action
		}
	}
	waiting := a.firstUnobserved()
	switch state := a.Approval.Effective; {
	case state == "candidate" || state == inReview:
		return Action{Code: "request_approval", Label: "Ask for an approval, and cite it."}
	case state == approved:
		return Action{Code: "promote", Label: "Promote the work, and cite that."}
	case state == promoted && waiting >= 0:
		step := a.steps[waiting]
		return Action{Code: "produce_next_step", Label: "Produce " + plain.Quoted(cmp.Or(step.Label, step.ID)) + ".", StepID: evidence.Optional(step.ID)}
	}
	return Action{Code: "none", Label: "Nothing is left to do."}
}
