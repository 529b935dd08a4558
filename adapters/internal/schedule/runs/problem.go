package runs

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// This file compares what a input found with what has been alerted already.

const (
	troublePrefix = "trouble/"
	maxProblems   = 10 // that a run or an alert lists
)

// An activeAlert is a problem that has been reported and has not ended.
type activeAlert struct {
	Problem `json:",inline"`
	// Marks name its causes: constraints, with ? if suspended, or records.
	// A new one is news, and a new Detail is not.
	Marks    []string `json:"marks,omitempty"`
	Instance bool     `json:"instance,omitzero"` // is its subject
}

// An instance's problems are kept apart, so that being frozen or stale hides nothing else.
const (
	staleSuffix  = "/stale"
	frozenSuffix = "/frozen"
)

func newActiveAlert(condition Condition, id govern.Identity, marks []string, detail string) activeAlert {
	return activeAlert{Problem{condition, plain.Escaped(id.String()), plain.Escaped(detail)}, marks, true}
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

func (t activeAlert) isNewsAfter(alerted activeAlert) bool {
	return t.Condition != alerted.Condition || slices.ContainsFunc(t.Marks, func(mark string) bool { return !slices.Contains(alerted.Marks, mark) })
}

// worst returns the first few by gravity, and how many more there are.
func worst(problems []Problem) ([]Problem, int) {
	order := Conditions()
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(slices.Index(order, b.Condition)-slices.Index(order, a.Condition), strings.Compare(a.Subject, b.Subject))
	})
	kept := min(len(problems), maxProblems)
	return problems[:kept], len(problems) - kept
}

// compare stages what stands now, and returns what is new and what has ended.
func (s *evaluation) compare() (news, ended []Problem) {
	for key, t := range s.found {
		alerted := s.alerted[key]
		// A channel that has just been added has not heard of what stands.
		if t.isNewsAfter(alerted) || len(s.Channels) > 0 && !s.Heard {
			news = append(news, t.Problem)
		}
		if t.Condition != alerted.Condition || !slices.Equal(t.Marks, alerted.Marks) {
			store.Put(s.tx, troublePrefix+key, t)
		}
	}
	for key, alerted := range s.alerted {
		if _, stands := s.found[key]; stands {
			continue
		}
		s.tx.Delete(troublePrefix + key)
		// What has just become a freeze has not ended.
		if freeze, frozen := s.found[key+frozenSuffix]; !frozen || !freeze.isNewsAfter(s.alerted[key+frozenSuffix]) {
			ended = append(ended, alerted.Problem)
		}
	}
	return news, ended
}

func (s *evaluation) conclude(wrote bool) {
	news, ended := s.compare()
	last, run := s.schedule.Run, s.summarise()
	if s.OnlyNews && !wrote && news == nil && s.tx.Staged() == 0 {
		return
	}
	if (news != nil || ended != nil) && len(s.Channels) > 0 {
		s.Alert = &Alert{System: s.System, State: run.Condition, Previous: last.Condition, At: s.now, Record: run.Record, Standing: len(s.found), Waiting: run.Waiting}
		s.Alert.describe(alertID(s.System, s.tx.Head().Hash), news, ended)
		s.Outbox.add(s.tx, s.Alert)
	}
	s.schedule.Run, s.Heard = run, len(s.Channels) > 0
	what := string(run.Condition)
	if run.Failure != "" {
		what += ": " + run.Failure
	}
	if s.Alert != nil {
		what += "; raised alert " + s.Alert.ID
	}
	s.save(s.tx, govern.Ran, what)
	s.Result.Run, s.Recorded = s.schedule.Run, true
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
