package runs

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"continuum/adapters/govern"
	"continuum/lang/plain"
	"continuum/lang/program"
)

const (
	troublePrefix = "trouble/"
	maxProblems   = 10 // that a run or an alert lists
)

// An activeAlert is a problem that has been found and has not ended.
type activeAlert struct {
	Problem `json:",inline"`
	// Marks identify its causes: constraint names, with ? after a suspended one, or record numbers. A new mark raises an alert, and a
	// changed Detail does not.
	Marks    []string `json:"marks,omitempty"`
	Instance bool     `json:"instance,omitzero"` // whether its subject is an instance

	// Unannounced says that no alert has named it yet: it awaits confirmation, or came during a silence.
	Unannounced bool `json:"unannounced,omitzero"`
	// Worsened says that an alert did name it, and that only what has been added since is unannounced.
	Worsened   bool `json:"worsened,omitzero"`
	Failures   int  `json:"failures,omitzero"`    // runs that found it, while it awaits confirmation
	CleanRuns  int  `json:"clean_runs,omitzero"`  // in a row, that did not find it
	MilderRuns int  `json:"milder_runs,omitzero"` // in a row, that found only part of it
}

// wasAnnounced reports whether receivers know of the problem, and so must hear of its end.
func (a activeAlert) wasAnnounced() bool { return a.Condition != "" && (!a.Unannounced || a.Worsened) }

// An instance's freeze and staleness have keys of their own, so that they do not hide its violations.
const (
	staleSuffix  = "/stale"
	frozenSuffix = "/frozen"
)

func newActiveAlert(condition Condition, id govern.Identity, marks []string, detail string) activeAlert {
	return activeAlert{Problem: Problem{Condition: condition, Subject: plain.Escaped(id.String()), Detail: plain.Escaped(detail), InstanceID: id.ID}, Marks: marks, Instance: true}
}

// abridged gives each finding a short Message.
func abridged(findings []govern.Finding) []govern.Finding {
	for i, f := range findings {
		findings[i].Message = plain.Abridged(cmp.Or(f.Message, f.Evaluation))
	}
	return findings
}

func activeAlertOf(condition Condition, id govern.Identity, findings []govern.Finding) activeAlert {
	const mostShown = 5
	var marks, words []string
	for i, f := range findings {
		if f.Action == "" {
			marks = append(marks, f.Constraint+"?")
		} else {
			marks = append(marks, f.Constraint)
		}
		if i < mostShown {
			words = append(words, fmt.Sprintf("%s (%s): %s", f.Constraint, cmp.Or(f.Action, f.Status), strings.TrimSuffix(f.Message, ".")))
		}
	}
	if more := len(findings) - mostShown; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	slices.Sort(marks)
	return newActiveAlert(condition, id, slices.Compact(marks), strings.Join(words, "; "))
}

// worst returns the most severe problems, up to maxProblems, and how many it left out.
func worst(problems []Problem) ([]Problem, int) {
	order := Conditions()
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(slices.Index(order, b.Condition)-slices.Index(order, a.Condition), strings.Compare(a.Subject, b.Subject))
	})
	kept := min(len(problems), maxProblems)
	return problems[:kept], len(problems) - kept
}

func (s *evaluation) summarise() Run {
	last, run := s.schedule.Run, s.next
	run.Number, run.Record, run.At, run.Seconds = last.Number+1, s.tx.Head().Records+1, s.Before.Now, s.Took.Seconds()
	run.Interval, run.Since, run.Judged, run.Failures, run.Undeliverable = last.Interval, last.Since, run.At, last.Failures, last.Undeliverable
	if s.Policy != nil {
		run.Interval = Interval(s.Policy, s.StaleAfter).Seconds()
	}
	problems, stale := s.warnings, []Problem(nil)
	for _, t := range s.found {
		problems = append(problems, t.Problem)
		run.Doubt = run.Doubt || t.Condition == Stale || t.Condition == Undecided || t.Condition == InReview
		if t.Condition == Stale && s.Observed {
			stale = append(stale, t.Problem)
		}
		if t.Condition == Frozen {
			s.effects |= program.Freeze
		}
	}
	if s.effects != 0 {
		run.Action = program.EffectNames()[bits.Len8(uint8(s.effects))-1]
	}
	run.Problems, run.Omitted = worst(problems)
	if problems == nil {
		run.Condition = Passing
	} else {
		run.Condition = run.Problems[0].Condition
	}
	if run.Condition != last.Condition {
		run.Since = run.At
	}
	if s.failure != nil {
		run.Failure = s.failure.String()
	} else {
		stale, _ = worst(stale)
		if stale != nil {
			run.Failure = stale[0].String()
		}
	}
	if run.Failure != "" {
		run.Judged, run.Failures = last.Judged, last.Failures+1
	}
	if len(s.Channels) == 0 {
		run.Undeliverable = ""
	}
	return run
}

// ProblemOf describes what a check found wrong with one instance.
func ProblemOf(condition Condition, id govern.Identity, findings []govern.Finding) Problem {
	return activeAlertOf(condition, id, abridged(findings)).Problem
}
