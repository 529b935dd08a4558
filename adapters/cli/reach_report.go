package cli

import (
	"cmp"
	"fmt"
	"strings"

	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/resolver/reach"
	"continuum/resolver/reach/render"
)

// reachFindings returns one finding for each thing that a search was asked.
func reachFindings(reached *service.Reached, file string) (findings []report.Finding) {
	registry := reached.Model.Registry.IR
	add := func(outcome report.Outcome, rule, name string, at diag.Span, text string) {
		message, detail, _ := strings.Cut(text, "\n")
		f := report.Finding{Outcome: outcome, Rule: rule, Name: reached.Registry + "." + name, File: file, Message: message, Detail: detail}
		at = cmp.Or(at, registry.Coverage.At)
		if at.File != nil {
			f.File, f.At = at.File.Path, at.Position()
		}
		findings = append(findings, f)
	}
	for _, a := range reached.Answers() {
		outcome, rule := report.Failed, "unreachable-goal"
		if a.Verdict == reached.Wanted(a) {
			outcome = report.Passed
		} else if a.Verdict == reach.Unknown {
			outcome = report.Undecided
		}
		if reached.Wanted(a) == reach.Unreachable {
			rule = "broken-invariant"
		}
		add(outcome, rule, a.Name, cmp.Or(declaredAt(registry.Goals, a.Name), declaredAt(registry.Invariants, a.Name)), render.Answer(reached.Report, a))
	}
	if locks := reached.SoftLocks; locks != nil {
		var at diag.Span
		if steps := locks.LosingPath; len(steps) > 0 {
			at = declaredAt(registry.Transitions, steps[len(steps)-1].Transition)
		}
		add(outcomeOf(reached.SoftLockStatus(), locks.Verdict == reach.NoLocks), "soft-lock", "soft_locks", at, render.SoftLocks(reached.Report))
	}
	for _, group := range reached.DeadCauses {
		name := group.Transitions[0]
		add(outcomeOf(reached.DeadStatus(), false), "dead-transition", name, declaredAt(registry.Transitions, name), render.DeadCause(group))
	}
	for _, name := range reached.NotDead {
		add(outcomeOf(reached.DeadStatus(), false), "not-dead", name, declaredAt(registry.Transitions, name), name+" is marked as dead, and can fire.")
	}
	if reached.FailOnDead && reached.DeadStatus() != service.Violation {
		text := "Every transition can fire, or is marked as dead."
		if reached.DeadStatus() == service.Undecided {
			text = "Whether every transition can fire is unknown."
		}
		add(outcomeOf(reached.DeadStatus(), true), "dead-transition", "dead_transitions", diag.Span{}, text)
	}
	if reached.Unfinished() {
		add(report.Undecided, "unfinished-search", "search", diag.Span{}, fmt.Sprintf("The search of %s left something open.\n%s", reached.Registry, render.Search(reached.Report)))
	}
	return findings
}

// outcomeOf makes a notice of what is not sound, and fails nothing.
func outcomeOf(status service.ExitCode, sound bool) report.Outcome {
	switch {
	case status == service.Violation:
		return report.Failed
	case status == service.Undecided:
		return report.Undecided
	case sound:
		return report.Passed
	}
	return report.Notice
}

func declaredAt[T *ir.Goal | *ir.Transition](table ir.Table[T], name string) diag.Span {
	for _, entry := range table {
		if entry.Name.Text == name {
			return entry.Name.At
		}
	}
	return diag.Span{}
}
