package testrun

import (
	"continuum/lang/program"
	"continuum/resolver/reach"
	"continuum/resolver/reach/render"
)

// A searchKey names a search whose report serves every test that asks.
type searchKey struct {
	registry *program.Registry
	goal     string
	explore  bool
}

// reach checks what a test expects of a registry.
func (r *run) reach(step *program.TestStep) (err error) {
	key := searchKey{registry: step.Registry, explore: step.Goal == nil}
	if step.Goal != nil {
		key.goal = step.Goal.Name
	}
	r.searching.Lock()
	defer r.searching.Unlock()
	report := r.reports[key]
	if report == nil {
		question := reach.Question{Goal: key.goal, Explore: key.explore, NoGoal: key.explore}
		question.MaxStates = r.maxStates
		if report, err = reach.New(r.policy.Program(), step.Registry).Ask(r.ctx, question); err != nil {
			return err
		}
		r.reports[key] = report
	}
	subject, got, trace := key.goal, "unknown", render.Goals(report)
	switch {
	case step.Said == program.SoftLocks:
		subject = step.Said
		if report.SoftLocks != nil {
			got = string(report.SoftLocks.Verdict)
		}
	case step.Said == program.DeadTransitions:
		subject, trace = step.Said, render.Dead(report)
		if len(report.NotDead) > 0 || len(report.DeadTransitions) > 0 && !report.DeadBeforeCut() {
			got = "found"
		} else if report.DeadKnown && len(report.DeadTransitions) == 0 {
			got = "none"
		}
	case len(report.Invariants) > 0:
		got = map[reach.Verdict]string{
			reach.Unreachable: "satisfied", reach.Reachable: "violated", reach.Conditional: "conditional", reach.Unknown: "unknown",
		}[report.Invariants[0].Verdict]
	default:
		got = string(report.Goals[0].Verdict)
	}
	if got != step.Want {
		r.fail(step.At, "expected %s.%s to be %s, and it is %s", step.Registry.Name, subject, step.Want, got)
		r.Trace = trace
	}
	return nil
}
