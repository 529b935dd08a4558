package resolver

import (
	"math"
	"regexp"
	"slices"
	"sync"
	"time"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// A Prior is what a state remembers of an instance. It replaces the snapshot's
// own time, counts and history.
type Prior struct {
	Time time.Time
	// Past answers the functions over time. History needs only the snapshots
	// that are read whole: the previous one, last, and breaches of thresholds.
	Past    eval.Past
	History []eval.State
	// Previous and Plays are for the rules about registries; see NeedsPrevious.
	Previous *eval.State // nil for the first snapshot
	Plays    map[string]Play
	// Baseline, if not nil, holds the snapshot that stands for the previous one, or
	// nothing if none does. See KeepsBaseline.
	Baseline []eval.State

	Standing func(*program.Constraint) Standing
	// Recent counts a constraint's earlier violations within a time.
	Recent    func(*program.Constraint, time.Duration) int64
	LastEvent time.Time // zero if there has been none
	Freeze    *Freeze   // nil unless the instance is frozen

	// Doubts, unless it is nil, says which results cannot stand. They are suspended, and Doubt says why.
	Doubts func(*program.Constraint, Status) bool
	Doubt  string
}

// Standing is where a constraint stood before this snapshot.
type Standing struct {
	Count, Streak int64
	Violated      bool
	ApprovedBy    string // who has let this very snapshot break it
}

// A Freeze fails every check of an instance until a person clears it.
type Freeze struct {
	Since      time.Time `json:"since"`
	Constraint string    `json:"constraint"`
	Record     int64     `json:"record"`
}

// Freeze returns the freeze that was in force before this snapshot, or nil.
func (r *Resolution) Freeze() *Freeze {
	if r.prior == nil {
		return nil
	}
	return r.prior.Freeze
}

// Approved reports whether Results[i] is satisfied only by a person's approval.
func (r *Resolution) Approved(i int) bool { return r.Results[i].cause == causeApproved }

// Escalate adds an escalation, for an action that could not be carried out.
func (r *Resolution) Escalate() { r.Effects |= program.Escalate }

func (r *Resolution) frame() *eval.Frame {
	f := r.resolver.enter(r.Snapshot)
	if r.resolver.run != nil {
		r.resolver.enterRun(r.unconcealed != nil)
	}
	if r.prior != nil {
		f.Past, f.Baseline = r.prior.Past, r.prior.Baseline
	}
	return f
}

// KeepsBaseline reports whether the next snapshot must be compared with the same one as
// this was: a rule that would roll back a bad change could not read this one. Otherwise
// the next could not be judged either, and would become the baseline whatever it held.
func (r *Resolution) KeepsBaseline() bool {
	for i, c := range r.Snapshot.Entity.Constraints {
		if r.Results[i].Status != Suspended || !mayRollBack(c) {
			continue
		}
		if c.Kind == ir.TransitionRule {
			if here, _ := r.position(c.Registry, &r.Snapshot.State); here == nil {
				return true
			}
		}
		if f := r.frame(); c.Holds.FlawedAgainstPrevious(f) || c.AppliesWhen.FlawedAgainstPrevious(f) {
			return true
		}
	}
	return false
}

func mayRollBack(c *program.Constraint) bool {
	effects := c.OnViolation.Effects
	for _, step := range c.Steps {
		effects |= step.Action.Effects
	}
	return effects&program.Rollback != 0
}

// Sample measures the snapshot, for a history that it is joining.
func (r *Resolution) Sample(m eval.Measure) (v value.Value, sound bool) { return m.Sample(r.frame()) }

// Resets reports whether the snapshot resets a happened_since, even if its condition holds too.
func (r *Resolution) Resets(m eval.Measure) bool { return m.Resets(r.frame()) }

// Rejudge judges the snapshot again, in the light of a state.
func (r *Resolution) Rejudge(prior *Prior) {
	s := r.Snapshot
	s.Time, s.History, s.HasHistory = prior.Time, prior.History, true
	*r = Resolution{Snapshot: s, Results: r.Results, resolver: r.resolver, prior: prior}
	r.resolver.startBudget()
	f := r.frame()
	for i, c := range s.Entity.Constraints {
		if r.Results[i].cause == causeWhen {
			continue
		}
		if f.Fuel < 0 && !r.resolver.refuel() {
			r.Results[i] = Result{cause: causeBudget}
			continue
		}
		standing, result := prior.Standing(c), r.outcome(c, f)
		stale := s.Heartbeat && c.DecayCheck > 0 && !prior.LastEvent.IsZero() && s.Time.Sub(prior.LastEvent) > c.DecayCheck
		switch {
		case prior.Doubts != nil && prior.Doubts(c, result.Status):
			result = Result{cause: causeDoubted}
		case result.Status == Violated && standing.ApprovedBy != "":
			result = Result{Status: Satisfied, cause: causeApproved}
		case stale && (result.Status == Satisfied || result.Status == Inactive):
			result = Result{cause: causeStale}
		}
		r.Results[i] = result
		if result.Status == Violated {
			r.recount(i, c, standing)
		}
	}
	switch {
	case prior.Freeze != nil:
		r.Verdict, r.Effects = Failed, r.Effects|program.Freeze
	case r.Verdict != Failed && len(r.Results) > 0 && r.Count(Suspended) == 0:
		r.Verdict = Passed
	}
}

func (r *Resolution) recount(i int, c *program.Constraint, before Standing) {
	added := int64(1)
	if r.Snapshot.Heartbeat && before.Violated {
		added = 0 // it is the same violation, looked at again
	}
	r.Results[i].Count = min(before.Count, math.MaxInt64-1) + added
	r.chooseAction(i, c, func(step *program.Step) int64 {
		if step.Consecutive {
			return before.Streak + added
		}
		return r.prior.Recent(c, step.Within.Length()) + added
	})
}

// Conceal makes all words about the resolution come from twin, which is the
// same snapshot with its secrets redacted, and leaves the results as they are.
// A reason that twin would give otherwise, but for quoted text, is withheld;
// and so are all if twin is nil.
func (r *Resolution) Conceal(twin *snapshot.Snapshot) {
	s := r.Snapshot
	concealed := snapshot.Snapshot{Entity: s.Entity, State: eval.State{Slots: make([]value.Value, len(s.Slots)), Flawed: true}}
	if twin != nil {
		concealed = *twin
	}
	concealed.Time, concealed.Heartbeat, concealed.Wrapped = s.Time, s.Heartbeat, s.Wrapped
	if r.prior != nil {
		concealed.History, concealed.HasHistory = s.History, true
	}
	actual := *r
	actual.Results = slices.Clone(r.Results)
	r.Snapshot, r.unconcealed = &concealed, &actual
	for i, c := range s.Entity.Constraints {
		result := &r.Results[i]
		if twin == nil || result.cause == causeWhen || result.cause == causeBudget || result.cause == causeApproved || result.cause == causeStale || result.cause == causeDoubted {
			result.secret = twin == nil
			continue
		}
		again := r.outcome(c, r.frame())
		result.secret = again.Status != result.Status || again.cause != result.cause || unquoted(r.Evaluation(i)) != unquoted(actual.Evaluation(i))
	}
}

// unquoted drops what plain.AppendQuoted wrote.
func unquoted(words string) string { return quotedText().ReplaceAllString(words, "") }

var quotedText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(?: \(\d+ characters\))?`)
})
