package resolver

import (
	"continuum/lang/program"
	"continuum/resolver/snapshot"
)

// A Status is how one constraint ended.
type Status uint8

// The statuses. One that nobody set is not a pass.
const (
	Suspended Status = iota // it could not be checked
	Satisfied
	Violated
	Inactive // it does not apply
)

func (s Status) String() string {
	return [...]string{"suspended", "satisfied", "violated", "inactive"}[s]
}

// A Verdict sums up a resolution.
type Verdict uint8

// The verdicts. One that nobody set is not a pass.
const (
	Undecided Verdict = iota // nothing is violated, but something, or everything, went unchecked
	Passed
	Failed
)

func (v Verdict) String() string { return [...]string{"undecided", "passed", "failed"}[v] }

// Overall returns the worst verdict of some resolutions. None is Undecided.
func Overall(resolutions []Resolution) Verdict {
	verdict := Undecided
	for i := range resolutions {
		switch v := resolutions[i].Verdict; {
		case v == Failed:
			return Failed
		case i == 0 || v == Undecided:
			verdict = v
		}
	}
	return verdict
}

// A Result is the outcome of one constraint.
type Result struct {
	Status Status
	cause  cause
	secret bool  // its reason cannot be given without showing a secret
	step   int32 // the escalation step that fired, from 1
	// Count is how often the constraint has been violated, this time included.
	// It is zero unless the status is Violated.
	Count int64
}

// A cause says which part of a constraint decided its status.
type cause uint8

const (
	causeRule      cause = iota
	causeCompleted       // a conditional's requirement was met
	causeWhen
	causeAppliesWhen
	causeReadyWhen
	causeApproved // a person let this violation through
	causeWaived   // a waiver excuses it
	causeBudget   // the check was cancelled, or had used up its steps
	causeStale    // a heartbeat found the last snapshot too old
	causeDoubted  // a state cannot vouch for the result
)

// A Resolution is the judgement of one snapshot. It holds no words: they are
// made when they are asked for.
type Resolution struct {
	Snapshot *snapshot.Snapshot
	Verdict  Verdict
	// Results has one element for each of Snapshot.Entity.Constraints.
	Results []Result
	// Effects is what all the violated constraints call for.
	Effects program.Effects

	strictest   int // the first violation with the most restrictive action
	keepsFlag   bool
	redrafts    bool   // see Redraft
	prior       *Prior // nil without a state
	resolver    *Resolver
	unconcealed *Resolution // as it was before Conceal, or nil
}

// Domain returns the name of the policy's domain.
func (r *Resolution) Domain() string { return r.resolver.policy.program.IR.Domain.Text }

// FromFile reports whether the document was resolved with Options.File.
func (r *Resolution) FromFile() bool { return r.resolver.decoder.InFile }

// FromYAML reports whether the document was resolved with Options.YAML.
func (r *Resolution) FromYAML() bool { return r.resolver.decoder.InYAML }

// Constraint returns the constraint behind Results[i].
func (r *Resolution) Constraint(i int) *program.Constraint { return r.Snapshot.Entity.Constraints[i] }

// Step returns the escalation step that replaced the action of Results[i], or nil.
func (r *Resolution) Step(i int) *program.Step {
	if step := r.Results[i].step; step > 0 {
		return &r.Constraint(i).Steps[step-1]
	}
	return nil
}

// Action returns what Results[i] calls for. It is empty unless that is a violation.
func (r *Resolution) Action(i int) program.Action {
	if step := r.Step(i); step != nil {
		return step.Action
	}
	if r.redrafts && r.StopsDraft(i) {
		return program.Action{Effects: program.Flag, Text: "flag"}
	}
	if r.Results[i].Status == Violated {
		return r.Constraint(i).OnViolation
	}
	return program.Action{}
}

// FlagPreserved reports whether a step replaced an action that had a flag with
// one that has none. The flag still stands.
func (r *Resolution) FlagPreserved(i int) bool {
	step := r.Step(i)
	return step != nil && r.Constraint(i).OnViolation.Effects&^step.Action.Effects&program.Flag != 0
}

// FinalAction returns the most restrictive action, as it was written, or "".
func (r *Resolution) FinalAction() string {
	if r.Verdict != Failed {
		return ""
	}
	var action program.Action
	if len(r.Results) > 0 {
		action = r.Action(r.strictest)
	}
	if r.Freeze() != nil && action.Effects&program.Freeze == 0 {
		action = program.Action{Effects: program.Freeze, Text: "freeze"}
	}
	if r.keepsFlag && action.Effects&program.Flag == 0 {
		return "flag + " + action.Text
	}
	return action.Text
}

// Deciding returns the index of the constraint that the final action is owed
// to, or -1: among the most restrictive, the highest priority, and then the
// domain's tiebreaker. An earlier freeze is owed to none of them.
func (r *Resolution) Deciding() int {
	if r.Count(Violated) == 0 || r.Freeze() != nil && r.Action(r.strictest).Effects&program.Freeze == 0 {
		return -1
	}
	tiebreaker, best := r.resolver.policy.program.IR.Tiebreaker.Text, r.strictest
	for i := best + 1; i < len(r.Results); i++ {
		this, leader := r.Constraint(i), r.Constraint(best)
		winsTie := tiebreaker == "timestamp_desc" || tiebreaker == "lexical_asc" && this.Name < leader.Name
		if r.Action(i).Effects == r.Action(best).Effects && (this.Priority > leader.Priority || this.Priority == leader.Priority && winsTie) {
			best = i
		}
	}
	return best
}

// The system states.
const (
	Running   = "running"
	Escalated = "escalated"
	Frozen    = "frozen"
)

// SystemState returns Frozen, Escalated or Running.
func (r *Resolution) SystemState() string {
	switch {
	case r.Effects&program.Freeze != 0:
		return Frozen
	case r.Effects&program.Escalate != 0:
		return Escalated
	}
	return Running
}

// Count returns how many constraints ended with a status.
func (r *Resolution) Count(status Status) int {
	n := 0
	for i := range r.Results {
		if r.Results[i].Status == status {
			n++
		}
	}
	return n
}
