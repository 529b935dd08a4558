package govern

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// This file compares what a round found with what has been told already.

const (
	troublePrefix = "trouble/"
	mostTroubles  = 10 // that a run or an alert lists
)

// A standing is a trouble that is worth an alert.
type standing struct {
	Trouble `json:",inline"`
	// Marks name its causes: constraints, with ? if suspended, or records.
	// A new one is news, and a new Detail is not.
	Marks    []string `json:"marks,omitempty"`
	Instance bool     `json:"instance,omitzero"` // is its subject
}

// An instance's troubles are kept apart, so that being frozen or stale hides nothing else.
const (
	staleSuffix  = "/stale"
	frozenSuffix = "/frozen"
)

func newStanding(condition Condition, id Identity, marks []string, detail string) standing {
	return standing{Trouble{condition, plain.Escaped(id.String()), plain.Escaped(detail)}, marks, true}
}

// abridged gives each finding a short Message.
func abridged(findings []Finding) []Finding {
	for i, f := range findings {
		findings[i].Message = plain.Abridged(cmp.Or(f.Message, f.Evaluation))
	}
	return findings
}

func standingOf(condition Condition, id Identity, findings []Finding) standing {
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
	return newStanding(condition, id, slices.Compact(marks), strings.Join(words, "; "))
}

func (t standing) isNewsAfter(told standing) bool {
	return t.Condition != told.Condition || slices.ContainsFunc(t.Marks, func(mark string) bool { return !slices.Contains(told.Marks, mark) })
}

// worst returns the first few by gravity, and how many more there are.
func worst(troubles []Trouble) ([]Trouble, int) {
	order := Conditions()
	slices.SortFunc(troubles, func(a, b Trouble) int {
		return cmp.Or(slices.Index(order, b.Condition)-slices.Index(order, a.Condition), strings.Compare(a.Subject, b.Subject))
	})
	kept := min(len(troubles), mostTroubles)
	return troubles[:kept], len(troubles) - kept
}

// compare stages what stands now, and returns what is new and what has ended.
func (s *survey) compare() (news, ended []Trouble) {
	for key, t := range s.found {
		told := s.told[key]
		// A channel that has just been added has not heard of what stands.
		if t.isNewsAfter(told) || len(s.Channels) > 0 && !s.Heard {
			news = append(news, t.Trouble)
		}
		if t.Condition != told.Condition || !slices.Equal(t.Marks, told.Marks) {
			store.Put(s.tx, troublePrefix+key, t)
		}
	}
	for key, told := range s.told {
		if _, stands := s.found[key]; stands {
			continue
		}
		s.tx.Delete(troublePrefix + key)
		// What has just become a freeze has not ended.
		if freeze, frozen := s.found[key+frozenSuffix]; !frozen || !freeze.isNewsAfter(s.told[key+frozenSuffix]) {
			ended = append(ended, told.Trouble)
		}
	}
	return news, ended
}

func (s *survey) conclude(wrote bool) {
	news, ended := s.compare()
	last, run := s.schedule.Run, s.summarise()
	if s.OnlyNews && !wrote && news == nil && s.tx.Staged() == 0 {
		return
	}
	if (news != nil || ended != nil) && len(s.Channels) > 0 {
		s.Alert = &Alert{System: s.System, State: run.Condition, Previous: last.Condition, At: s.now, Record: run.Record, Standing: len(s.found), Waiting: run.Waiting}
		s.Alert.describe(digest(s.System, s.tx.Head().Hash), news, ended)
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
	s.save(s.tx, Ran, what)
	s.Account.Run, s.Recorded = s.schedule.Run, true
}

func (s *survey) summarise() Run {
	last, run := s.schedule.Run, s.next
	run.Number, run.Record, run.At, run.Seconds = last.Number+1, s.tx.Head().Records+1, s.Before.Now, s.Took.Seconds()
	run.Interval, run.Since, run.Judged, run.Failures, run.Undeliverable = last.Interval, last.Since, run.At, last.Failures, last.Undeliverable
	if s.Policy != nil {
		run.Interval = s.Policy.Interval(s.StaleAfter).Seconds()
	}
	troubles, stale := s.warnings, []Trouble(nil)
	for _, t := range s.found {
		troubles = append(troubles, t.Trouble)
		run.Doubt = run.Doubt || t.Condition == Stale || t.Condition == Undecided || t.Condition == InReview
		if t.Condition == Stale && s.Observed {
			stale = append(stale, t.Trouble)
		}
		if t.Condition == Frozen {
			s.effects |= program.Freeze
		}
	}
	if s.effects != 0 {
		run.Action = program.EffectNames()[bits.Len8(uint8(s.effects))-1]
	}
	run.Troubles, run.Omitted = worst(troubles)
	if troubles == nil {
		run.Condition = Passing
	} else {
		run.Condition = run.Troubles[0].Condition
	}
	if run.Condition != last.Condition {
		run.Since = run.At
	}
	if s.failure != nil {
		run.Failure = s.failure.String()
	} else if stale, _ = worst(stale); stale != nil {
		run.Failure = stale[0].String()
	}
	if run.Failure != "" {
		run.Judged, run.Failures = last.Judged, last.Failures+1
	}
	if len(s.Channels) == 0 {
		run.Undeliverable = ""
	}
	return run
}
