package resolver

import (
	"time"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// Evaluation says in one line why Results[i] is what it is.
func (r *Resolution) Evaluation(i int) string { return string(r.AppendEvaluation(nil, i)) }

// AppendEvaluation appends Evaluation(i). Text from the snapshot is quoted and escaped.
func (r *Resolution) AppendEvaluation(dst []byte, i int) []byte {
	if declared, mentioned := r.declaredFields(r.Constraint(i)); declared != nil {
		return append(dst, r.inUsersWords(i, string(r.appendEvaluation(nil, i)), declared, mentioned)...)
	}
	return r.appendEvaluation(dst, i)
}

func (r *Resolution) appendEvaluation(dst []byte, i int) []byte {
	c, result := r.Constraint(i), r.Results[i]
	if result == (Result{Status: Satisfied}) {
		if p := &r.phrases()[i]; p.lead != "" && len(r.Snapshot.History) == 0 {
			return p.append(dst, c.Field, r.Snapshot.Slots[c.Field.Slot])
		}
	}
	switch f := r.frame(); {
	case r.resolver.cancelled(): // explaining a rule costs more than judging by it
		return say(dst, checkCancelled)
	case result.cause == causeBudget:
		return say(dst, overCheckBudget)
	case result.cause == causeApproved:
		return plain.AppendQuoted(say(dst, "broken, and let through this once on the approval of "), r.prior.Standing(c).ApprovedBy, '"')
	case result.cause == causeWaived:
		return appendWaiver(dst, r.Waiver(i))
	case result.cause == causeDoubted:
		return say(dst, "the rule ", r.prior.Doubt)
	case result.cause == causeStale:
		dst = r.prior.LastEvent.AppendFormat(say(dst, "stale: the last snapshot came at "), time.RFC3339)
		dst = say(dst, ", longer ago than the decay_check of ")
		return eval.AppendValue(dst, value.Div(value.OfInt(int64(c.DecayCheck)), value.OfInt(int64(time.Second))), &ir.Type{Kind: ir.DurationType})
	case result.secret:
		return say(dst, "the reason is withheld, since it would show a secret")
	case result.cause == causeWhen:
		return r.appendObstacle(say(dst, "cannot tell whether this document is a ", r.Snapshot.Entity.Name, ": "), r.Snapshot.Entity.When, f)
	case result.cause == causeAppliesWhen:
		return r.appendGuard(dst, "applies_when", c.AppliesWhen, f)
	case result.cause == causeReadyWhen:
		return r.appendGuard(dst, "ready_when", c.ReadyWhen, f)
	case c.Registry != nil:
		return r.aboutRegistry(c).why(dst)
	case c.Kind == ir.ContradictionRule:
		return r.contradiction(c).append(dst)
	case result.Status == Suspended || result.Status == Inactive:
		return r.appendObstacle(dst, c.Holds, f)
	case c.Kind != ir.ExpressionRule:
		return appendForm(dst, &c.Rule, result, f)
	case result.Status == Satisfied:
		return c.Holds.AppendHolds(dst, f)
	default:
		return r.resolver.policy.program.Scope.AppendWhy(dst, c.Holds, f, false)
	}
}

// NotReady reports whether Results[i] is suspended by its ready_when.
func (r *Resolution) NotReady(i int) bool { return r.Results[i].cause == causeReadyWhen }

func (r *Resolution) appendGuard(dst []byte, item string, guard *eval.Expr, f *eval.Frame) []byte {
	if guard.Test(f) == eval.False && !guard.Doubtful(f) {
		return r.resolver.policy.program.Scope.AppendWhy(say(dst, item, " is false: "), guard, f, false)
	}
	return r.appendObstacle(say(dst, item, ": "), guard, f)
}

// AppendMessage appends the constraint's own message for a violation, if it has one.
func (r *Resolution) AppendMessage(dst []byte, i int) []byte {
	f := r.frame()
	for _, part := range r.Constraint(i).Message {
		dst = append(dst, part.Text...)
		if part.Value != nil {
			// Rift's messages report what a person said, which must not run into their own words.
			dst = part.Value.AppendResult(dst, f, r.resolver.policy.program.FromRift())
		}
	}
	return dst
}

func say(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
