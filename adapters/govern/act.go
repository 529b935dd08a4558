package govern

import (
	"cmp"
	"fmt"
	"slices"

	"continuum/lang/program"
	"continuum/resolver"
)

// act carries out what a resolution calls for.
func (j *instanceRun) act() {
	if j.run.check.call != nil && j.run.check.call.Shadow {
		j.note("a shadow gate only records: the call goes ahead, and no action is carried out")
		j.remember()
		return
	}
	r, isEvent, wasFrozen := j.resolution, j.run.check.document.Trigger != heartbeat, j.instance.Freeze != nil
	j.count(isEvent)
	if r.Effects&program.Freeze != 0 && !wasFrozen {
		j.instance.Freeze = &resolver.Freeze{Since: j.run.now, Constraint: r.Constraint(r.Deciding()).Name, Record: j.run.number}
		j.note("frozen: every check of it now fails, until a person runs continuum review clear")
		j.instance.Incidents = j.causesOfFreeze(r.Deciding())
	}
	j.noteViolations(wasFrozen)
	if j.onlyStopsDraft() {
		r.Redraft()
		j.note("the draft is stopped, and no review waits: write it again without the mention")
	} else if r.Effects&program.Escalate != 0 {
		j.openReview()
	}
	// An approval is spent only on something that goes ahead.
	if j.approvals != nil && j.inHistory && j.instance.Freeze == nil {
		j.instance.setReviews(j.run.tx, slices.DeleteFunc(j.instance.reviews(j.run.tx), func(review *Review) bool {
			return !review.waiting() && review.Snapshot == j.approvals[0].Snapshot
		}))
	}
	if j.inHistory {
		j.remember()
	} else if !isEvent && j.past != nil {
		j.note("a heartbeat only looks: it is not added to the history, so it cannot stand for an action")
	}
}

func (j *instanceRun) note(format string, args ...any) {
	j.report.Notes = append(j.report.Notes, fmt.Sprintf(format, args...))
}

// count updates the tallies. Only a pass ends a run of violations, or a caller
// could end one with a snapshot that the rule cannot read.
func (j *instanceRun) count(isEvent bool) {
	for i, result := range j.resolution.Results {
		c := j.entity.Constraints[i]
		counter := j.run.binding.counter(c.Name)
		switch t := j.instance.Tallies[counter]; {
		case result.Status == resolver.Satisfied && t != nil:
			t.Violated = false
			if isEvent {
				t.Streak = 0
			}
		case result.Status == resolver.Violated && (t == nil || result.Count > t.Count):
			t = j.instance.tally(counter)
			t.Count, t.Streak, t.Violated = result.Count, t.Streak+1, true
			if slices.ContainsFunc(c.Steps, func(s program.Step) bool { return s.Action.Effects&program.Freeze != 0 }) {
				t.Records = keepLast(append(t.Records, j.run.number), maxIncidents)
			}
			if within := longestWithin(c); within > 0 {
				times := j.instance.recent(j.run.tx, counter)
				times.expire(j.run.now.Add(-within))
				for _, p := range append([]point{{Time: j.run.now}}, times.takeAfter(j.run.now)...) {
					times.push(p, nil)
				}
			}
			if c.Within != nil && j.inHistory && !j.late {
				t.Breach, t.BreachAt = j.run.number, j.run.now
			}
		}
	}
}

func (j *instanceRun) rollBack() {
	if j.instance.Passed == 0 || j.run.tx.Removals().Begun > 0 && isRemoved(j.run.tx, j.instance.Passed) {
		j.note("no earlier snapshot passed, so there is none to roll back to, and this is escalated")
		j.resolution.Escalate()
	} else if event := eventAt(j.run.tx, j.instance.Passed); event != nil {
		j.report.RollbackTo = event.Document.State
		j.note("roll back to the last snapshot that passed, in record %d: %s", j.instance.Passed, shownJSON(event.Document.State))
	}
}

func (j *instanceRun) openReview() {
	r := j.resolution
	review := &Review{ID: j.run.number, Opened: j.run.now, Commentary: j.run.commentary()}
	review.Snapshot = review.digestOf(j.judged.State)
	for i := range r.Results {
		if effects := r.Action(i).Effects; effects&program.Escalate != 0 && effects&program.Freeze == 0 || j.unasked && rulingOn(r, i) == Ask {
			review.Constraints = append(review.Constraints, r.Constraint(i).Name)
		}
	}
	reviews := j.instance.reviews(j.run.tx)
	same := slices.IndexFunc(reviews, func(open *Review) bool {
		return open.waiting() && open.Snapshot == review.Snapshot && slices.Equal(open.Constraints, review.Constraints)
	})
	switch {
	case same >= 0:
		review = reviews[same]
	case len(reviews) >= MaxReviews: // the oldest stay, so that none can be pushed out of sight
		j.note("no review was opened: this instance is at its limit of %d, until a person decides some", MaxReviews)
		return
	default:
		review.Declined = j.earlierDecline(review)
		reviews = append(reviews, review)
	}
	review.Times++
	j.instance.setReviews(j.run.tx, reviews)
	j.report.Review = review.ID
	if j.run.check.call != nil && j.run.check.call.Ruling == Deny && len(review.Constraints) > 0 && j.instance.Freeze == nil {
		j.run.check.call.review, j.run.check.call.declined = review.ID, review.Declined != 0
	}
	if review.Declined != 0 {
		j.note("a person has declined this same snapshot before, in record %d", review.Declined)
	}
	j.note("review %d waits for a person: continuum review list", review.ID)
}

func (j *instanceRun) remember() {
	before := j.instance.latest
	if j.late {
		j.instance.Before, j.instance.LastLate = cmp.Or(before.LastLate, before.Latest), j.run.number
		if j.past != nil {
			j.past.add(j.run.check.policy.measures[j.entity], j.resolution, certain)
		}
		return
	}
	j.instance.latest = latest{Plays: j.resolution.Plays(), Seen: j.run.now, Latest: j.run.number, Earlier: j.instance.Latest, Passed: j.instance.Passed, Before: before.LastLate, Readable: j.readable()}
	if j.resolution.Verdict == resolver.Passed {
		j.instance.Passed = j.run.number
	} else if j.resolution.KeepsBaseline() {
		j.instance.Baseline = new(before.baseline())
		j.note("a rule that rolls back could not read this snapshot, so the next is compared with the one before it")
	}
	s, stage := &share{Other: before, Approvals: j.approvals}, certain
	if j.run.check.call != nil {
		j.instance.Call, stage = j.run.check.call.Key, j.run.check.call.stage()
		if stage == asked {
			s.Other, j.instance.latest = j.instance.latest, before
		}
		if j.run.check.call.shares == nil {
			j.run.check.call.shares = map[string]*share{}
		}
		j.run.check.call.shares[j.instance.ID] = s
	}
	if j.past != nil {
		s.Samples = j.past.add(j.run.check.policy.measures[j.entity], j.resolution, stage)
	}
}

// onlyStopsDraft reports whether all that escalates is a reply's mention of something.
// Its author can write it again, so a person has nothing to decide.
func (j *instanceRun) onlyStopsDraft() (stops bool) {
	for i := range j.resolution.Results {
		if j.resolution.StopsDraft(i) {
			stops = true
		} else if j.resolution.Action(i).Effects&(program.Escalate|program.Rollback) != 0 {
			return false
		}
	}
	return stops && j.run.check.call == nil
}
