package resolver

import (
	"math"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
)

func (r *Resolution) judge() {
	f, constraints := r.resolver.frame, r.Snapshot.Entity.Constraints
	results, undecided := r.Results[:len(constraints)], len(constraints) == 0
	// Go on after a violation: a later constraint may carry a severer action.
	for i := 0; i < len(constraints); i++ {
		holding, truth, evaluated := f.Holding(r.Snapshot.Entity.Unguarded[i:])
		for n := range results[i : i+holding] {
			results[i+n] = Result{Status: Satisfied}
		}
		i += holding
		if i == len(constraints) {
			break
		}
		var result Result
		c := constraints[i]
		switch {
		case evaluated:
			result = r.outcomeOf(truth, c, f)
		case f.Fuel < 0 && !r.resolver.refuel():
			result = Result{cause: causeBudget}
		default:
			result = r.outcome(c, f)
		}
		results[i] = result
		switch result.Status {
		case Violated:
			r.recordViolation(i, c)
		case Suspended:
			undecided = true
		}
	}
	if r.Verdict != Failed && !undecided {
		r.Verdict = Passed
	}
}

func (r *Resolution) outcome(c *program.Constraint, f *eval.Frame) Result {
	if c.Waivers != nil {
		return r.waive(r.guardedOutcome(c, f), c, f)
	}
	return r.guardedOutcome(c, f)
}

func (r *Resolution) guardedOutcome(c *program.Constraint, f *eval.Frame) Result {
	if c.AppliesWhen != nil {
		if truth := c.AppliesWhen.Test(f); truth != eval.True {
			return Result{Status: unlessDoubtful(Inactive, truth != eval.Unknown, c.AppliesWhen, f), cause: causeAppliesWhen}
		}
	}
	if c.ReadyWhen != nil && c.ReadyWhen.Test(f) != eval.True {
		return Result{cause: causeReadyWhen}
	}
	result := r.ruleOutcome(c, f)
	if result.Status == Violated || result.Status == Suspended {
		return result
	}
	// A guard that let the rule run on doubtful values must not lead to a pass.
	if c.AppliesWhen != nil && c.AppliesWhen.Doubtful(f) {
		return Result{cause: causeAppliesWhen}
	}
	if c.ReadyWhen != nil && c.ReadyWhen.Doubtful(f) {
		return Result{cause: causeReadyWhen}
	}
	return result
}

func (r *Resolution) ruleOutcome(c *program.Constraint, f *eval.Frame) Result {
	if c.Registry != nil {
		return Result{Status: r.aboutRegistry(c).status()}
	}
	if c.Holds == nil {
		return Result{Status: r.contradiction(c).status}
	}
	return r.outcomeOf(c.Holds.Test(f), c, f)
}

func (r *Resolution) outcomeOf(truth eval.Truth, c *program.Constraint, f *eval.Frame) Result {
	switch {
	case truth == eval.True:
		return Result{Status: unlessDoubtful(Satisfied, true, c.Holds, f)}
	case truth != eval.False:
		return Result{Status: unlessDoubtful(Inactive, truth == eval.NoPrevious, c.Holds, f)}
	case c.Kind == ir.ConditionalRule && r.completed(c.Require):
		return Result{Status: unlessDoubtful(Satisfied, true, c.Holds, f), cause: causeCompleted}
	}
	return Result{Status: Violated}
}

// unlessDoubtful lets a status stand only if e was evaluated on sound values.
func unlessDoubtful(status Status, evaluated bool, e *eval.Expr, f *eval.Frame) Status {
	if !evaluated || e.Doubtful(f) {
		return Suspended
	}
	return status
}

func (r *Resolution) completed(requirement string) bool {
	return slices.ContainsFunc(r.Snapshot.Completed.Items(), func(v value.Value) bool { return v.Text() == requirement })
}

func (r *Resolution) recordViolation(i int, c *program.Constraint) {
	result := &r.Results[i]
	if before, counted := r.Snapshot.Counts.Lookup(c.Name); counted {
		result.Count, _ = before.Int()
	}
	result.Count = min(result.Count, math.MaxInt64-1) + 1
	// A lifetime count cannot tell which violations were recent or in a row, so
	// only this one is known to be.
	r.chooseAction(i, c, func(*program.Step) int64 { return 1 })
}

// chooseAction finds the step that a counted violation has reached. timed counts
// for a "within" or "consecutive" step.
func (r *Resolution) chooseAction(i int, c *program.Constraint, timed func(*program.Step) int64) {
	result := &r.Results[i]
	for n := range c.Steps {
		step := &c.Steps[n]
		if result.Count >= step.At && (step.Within == nil && !step.Consecutive || timed(step) >= step.At) {
			result.step = int32(n + 1)
		}
	}
	effects := r.Action(i).Effects
	if r.Verdict != Failed || effects > r.Action(r.strictest).Effects {
		r.Verdict, r.strictest = Failed, i
	}
	r.Effects |= effects
	if r.FlagPreserved(i) {
		r.Effects, r.keepsFlag = r.Effects|program.Flag, true
	}
}

// Unjudged returns a stricter step that the count of Results[i] would have
// reached, had those violations been recent or in a row; or nil.
func (r *Resolution) Unjudged(i int) *program.Step {
	steps, result := r.Constraint(i).Steps, r.Results[i]
	for n := len(steps) - 1; n >= int(result.step) && r.prior == nil; n-- {
		if result.Count >= steps[n].At {
			return &steps[n]
		}
	}
	return nil
}
