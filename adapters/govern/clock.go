package govern

import (
	"fmt"
	"time"
)

// jitter is how far out of order the events of writers that race may be, and still count as in order.
const jitter = time.Second

// readTime takes the time of a check from its timestamp, or else from the clock.
func (r *run) readTime() error {
	clock := r.tx.Now()
	r.now = r.check.Now.UTC()
	if r.check.Now.IsZero() {
		r.now = clock
	}
	if r.now.Sub(clock) > MaxLead && r.check.replayed == nil {
		return fmt.Errorf("the time %s is ahead of the clock by more than the limit of 5 minutes, and would empty this state's windows; to try the passing of time, start a new state in the past", r.now.Format(time.RFC3339))
	}
	r.reading = r.now
	return nil
}

// placeInTime relates the time of a check to the histories of its instances. No other instance has a say.
func (r *run) placeInTime(all []*instanceRun) {
	const longPause = 365 * 24 * time.Hour
	given := r.now
	if !r.check.stamped {
		r.ledger.Clock = given
	}
	for _, j := range all {
		switch seen := j.instance.Seen; {
		case !given.Before(seen):
			if !seen.IsZero() && given.Sub(seen) > longPause {
				j.note("its last snapshot was at %s; if that is not long ago, a clock is wrong", seen.Format(time.RFC3339))
			}
		case !r.check.stamped:
			// The clock has been set back. Time goes on from where it was, at the clock's pace.
			r.now = later(r.now, later(seen, given.Add(time.Duration(j.instance.ClockBehind))))
		case r.check.document.Trigger == heartbeat || r.check.call != nil || j.windowsDifferBy(given, seen) <= jitter && seen.Sub(given) <= jitter:
			r.now = later(r.now, seen)
		}
	}
	for _, j := range all {
		if !r.check.stamped {
			j.instance.ClockBehind = int64(r.now.Sub(given))
		}
		if r.now.Sub(given) > jitter {
			j.note("the time %s is before its last snapshot, so it is judged as of %s", given.Format(time.RFC3339), r.now.Format(time.RFC3339))
		}
		j.late = r.now.Before(j.instance.Seen)
	}
}

// windowsDifferBy returns the most by which the start of a window moves from one time to a later one.
func (j *instanceRun) windowsDifferBy(first, second time.Time) (most time.Duration) {
	for entity, measures := range j.run.check.policy.measures {
		for _, m := range measures {
			from, bounded := m.Start(first)
			if to, _ := m.Start(second); bounded && entity.Name == j.entityName {
				most = max(most, to.Sub(from))
			}
		}
	}
	return most
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
