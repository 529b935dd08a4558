package analysis

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/resolver/analysis/internal/solve"
)

// This file finds what is stricter in a check, and milder at a gate.

// gated reports whether the constraint's entity is written for tool calls.
func (p *pair) gated() bool { return p.old.entities[p.entity].ReadsCalls() }

// approvable reports whether a person can let a call through that these effects deny.
func approvable(effects program.Effects) bool {
	return effects&program.Escalate != 0 && effects&program.Freeze == 0
}

// lenient reports whether a gate does less than deny some violation.
func lenient(c *program.Constraint) bool {
	spares := func(effects program.Effects) bool {
		return effects&program.Freeze == 0 && c.Ruling(effects) != program.Deny
	}
	return spares(c.OnViolation.Effects) || slices.ContainsFunc(c.Steps, func(step program.Step) bool { return spares(step.Action.Effects) })
}

// deniesLess looks for a call that was denied since the constraint was suspended,
// and is now only a violation. A flawed call counts only if fields are read otherwise:
// any lower limit makes a violation of some.
func (p *pair) deniesLess(e *encoder, before, after outcome) bool {
	if before == after || !lenient(p.is) || p.is.Gate == "" && !p.gated() {
		return false
	}
	start, sound := e.Budget, e.soundness()
	defer func() { p.budget -= start - e.Budget }()
	if p.redeclares() {
		sound = solve.True
	}
	answer, _ := e.Solve(e.And(before.violated.Not(), before.passes.Not(), after.violated, sound, e.And(e.facts...)))
	return answer != solve.Impossible
}

// redeclares reports whether a field of the entity is declared otherwise than it was.
func (p *pair) redeclares() bool {
	return slices.ContainsFunc(p.old.entities[p.entity].Inputs(), func(field *eval.Field) bool { return !p.next.declares(p.old.declared(field)) })
}
