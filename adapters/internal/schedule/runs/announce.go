package runs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// This file decides when the start or the end of a problem raises an alert.

// Alerting says how readily a system alerts.
type Alerting struct {
	FailuresToAlert int           // failed observations, before one is announced
	RunsToRecover   int           // clean runs in a row, before a problem that was observed has ended
	RemindEvery     time.Duration // zero or less for never
	// Flags select the system on a command line, so that a command in an alert works as pasted.
	Flags string
	// AcceptCommand binds the state to the system's policy.
	AcceptCommand string
	Page          string // the address of the system's page
}

// ReminderIsDue takes the time since the last alert. It allows a little slack, or a daily run that came a second early would skip a day.
func (a Alerting) ReminderIsDue(elapsed time.Duration) bool {
	return a.RemindEvery > 0 && elapsed >= a.RemindEvery-min(a.RemindEvery/100, 5*time.Minute)
}

// changes is what a run has to announce.
type changes struct {
	news, ended []Problem
	active      []Problem // all that has been announced and has not ended, with the news
	silenced    int       // problems that a silence holds back
}

// mayFlap reports whether a problem can come and go with each observation. A freeze, a review or a stale source cannot.
func (s *evaluation) mayFlap(a activeAlert) bool {
	return s.Observed && (a.Subject == TheObserver || a.Instance && (a.Condition == Violated || a.Condition == Undecided))
}

func (a activeAlert) hasMarkBeyond(other activeAlert) bool {
	return slices.ContainsFunc(a.Marks, func(mark string) bool { return !slices.Contains(other.Marks, mark) })
}

func (a activeAlert) sameAs(other activeAlert) bool {
	return a.Condition == other.Condition && slices.Equal(a.Marks, other.Marks) && a.Unannounced == other.Unannounced && a.Worsened == other.Worsened &&
		a.Failures == other.Failures && a.CleanRuns == other.CleanRuns && a.MilderRuns == other.MilderRuns
}

// follow returns the active alert to store for a problem that this run found, given the one that the last run stored.
func (s *evaluation) follow(found, before activeAlert) activeAlert {
	kept := activeAlert{Problem: found.Problem, Marks: found.Marks, Instance: found.Instance}
	kept.Since = cmp.Or(before.Since, found.Since, s.now)
	differs := found.Condition != before.Condition || !slices.Equal(found.Marks, before.Marks)
	isNews := found.Condition != before.Condition || found.hasMarkBeyond(before)
	if s.mayFlap(found) && before.Condition != "" {
		// Its earlier causes are remembered for a few runs, so that their return raises no new alert.
		worsened := slices.Index(Conditions(), found.Condition) > slices.Index(Conditions(), before.Condition)
		isNews = worsened || found.hasMarkBeyond(before)
		if differs && (isNews || before.MilderRuns+1 < s.RunsToRecover) {
			kept.Marks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(found.Marks, before.Marks))))
			if !worsened {
				kept.Condition = before.Condition
			}
			if !isNews {
				kept.MilderRuns = before.MilderRuns + 1
			}
		}
	}
	// A channel that has just been added has not heard of the active problems.
	kept.Unannounced = isNews || before.Unannounced || len(s.Channels) > 0 && !s.Heard
	if found.Subject == TheObserver && (before.Condition == "" || before.Failures > 0) && before.Failures+1 < s.FailuresToAlert {
		kept.Failures = before.Failures + 1
	}
	return kept
}

// lingers reports whether a problem that this run did not find may yet come back, and counts the run.
func (s *evaluation) lingers(key string, a *activeAlert) bool {
	_, frozen := s.found[key+frozenSuffix]
	_, wasStale := s.alerted[key+staleSuffix]
	if !s.mayFlap(*a) || frozen || wasStale && s.observed[key] == nil { // a stale instance that is no longer observed has been retired
		return false
	}
	if s.failure == nil { // a failed observation is not a clean run
		a.CleanRuns++
	}
	return a.CleanRuns < s.RunsToRecover
}

// compare stages the active alerts, and returns what has changed.
func (s *evaluation) compare(silenced bool) (c changes) {
	keep := func(key string, a activeAlert) {
		if !a.sameAs(s.alerted[key]) {
			store.Put(s.tx, troublePrefix+key, a)
		}
	}
	becameFrozen := map[string]bool{}
	for key, found := range s.found {
		kept := s.follow(found, s.alerted[key])
		found.Since = kept.Since
		s.found[key] = found
		if kept.Unannounced && kept.Failures == 0 && !silenced {
			kept.Unannounced = false
			c.news = append(c.news, found.Problem)
			becameFrozen[strings.TrimSuffix(key, frozenSuffix)] = found.Condition == Frozen
		}
		kept.Worsened = kept.Unannounced && s.alerted[key].wasAnnounced()
		if kept.wasAnnounced() {
			c.active = append(c.active, found.Problem)
		} else if kept.Failures == 0 {
			c.silenced++
		}
		keep(key, kept)
	}
	for key, before := range s.alerted {
		if _, stands := s.found[key]; stands {
			continue
		}
		if s.lingers(key, &before) {
			keep(key, before)
			if before.wasAnnounced() {
				c.active = append(c.active, before.Problem)
			}
			continue
		}
		s.tx.Delete(troublePrefix + key)
		s.Ended = append(s.Ended, before.Problem)
		if before.wasAnnounced() && !becameFrozen[key] {
			c.ended = append(c.ended, before.Problem)
		}
	}
	return c
}

func (s *evaluation) conclude(wrote bool) {
	last := s.schedule.Run
	silence := last.Silence.at(s.now)
	c := s.compare(silence != nil)
	run := s.summarise()
	run.Silence, s.Active = silence, c.active
	remind := c.active != nil && silence == nil && s.ReminderIsDue(s.now.Sub(s.Announced)) && len(s.Channels) > 0
	if s.OnlyNews && !wrote && c.news == nil && !remind && s.tx.Staged() == 0 {
		return
	}
	if (c.news != nil || c.ended != nil || remind) && len(s.Channels) > 0 {
		s.Alert = &Alert{
			System: s.System, State: run.Condition, Previous: last.Condition, At: s.now, Record: run.Record,
			Standing: len(c.active) + c.silenced, Waiting: run.Waiting, URL: s.Page,
		}
		s.Alert.describe(alertID(s.System, s.tx.Head().Hash), c, s.Flags)
		stored := *s.Alert
		stored.Unlisted = Unlisted{Active: without(c.news, stored.New), Ended: without(s.Ended, stored.Resolved)}
		s.Outbox.add(s.tx, &stored)
		s.Announced = s.now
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
