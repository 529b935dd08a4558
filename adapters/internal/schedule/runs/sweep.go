package runs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/lang/plain"
)

// This file finds the problems that are in the state itself, whoever wrote it: stale instances, freezes and reviews.

// awaited returns the decay checks that apply to an instance. A frozen instance has none: it has already raised an alert, and its
// snapshots do not enter its history.
func (s *evaluation) awaited(in *govern.InstanceSummary) []time.Duration {
	if in.Latest == 0 || in.Retired || in.Freeze != nil || s.StaleAfter < 0 {
		return nil
	}
	return s.decays[in.Entity]
}

func (s *evaluation) noteSilence(in *govern.InstanceSummary, limit time.Duration) {
	if s.now.Sub(in.Seen) > limit {
		s.found[in.ID+staleSuffix] = newActiveAlert(Stale, in.Identity, nil, fmt.Sprintf(
			"no snapshot has come since %s, and the limit is %s; if it is gone for good, run: continuum review retire%s%s%s",
			in.Seen.Format(time.RFC3339), Lasting(limit), selectionFlags(in.Identity), s.Flags, SignatureFlags("gone")))
	}
}

// selectionFlags returns the flags that select an instance. If its key had to be escaped or redacted, the command matches no instance.
func selectionFlags(id govern.Identity) string {
	flags := " --entity " + plain.ShellWord(id.Entity)
	if id.Key != "" {
		// An alert escapes a < that Slack would read as markup. Empty quotes after it prevent that, and the shell drops them.
		flags += " --key=" + strings.ReplaceAll(plain.ShellWord(id.Key), "<", "<''")
	}
	return flags
}

// sweep sends a heartbeat to each instance that has just outlived a decay_check. Other instances get none, since judging an old action
// again could break a rule that it once kept.
func (s *evaluation) sweep() error {
	const mostAtOnce = 1000 // since gates wait for the lock
	// What could not be looked at has not recovered.
	for key, t := range s.alerted {
		if t.Condition == Stale && s.failure != nil {
			s.found[key] = t
		}
	}
	if len(s.decays) == 0 {
		return nil
	}
	type decayed struct {
		*govern.InstanceSummary
		at time.Time
	}
	var due []decayed
	govern.ScanInstances(s.tx, func(in *govern.InstanceSummary) {
		decays, listed := s.awaited(in), false
		if decays == nil {
			return
		}
		s.noteSilence(in, decays[0])
		for _, decay := range decays {
			switch at := in.Seen.Add(decay); {
			case !at.Before(s.now):
				s.expect(at)
			case !at.Before(s.Swept) && !listed:
				due, listed = append(due, decayed{in, at}), true
			}
		}
	})
	slices.SortFunc(due, func(a, b decayed) int { return a.at.Compare(b.at) })
	s.Swept = s.now
	for i, in := range due {
		if i >= mostAtOnce && in.at.After(due[i-1].at) {
			s.Swept = in.at
			s.expect(s.now)
			break
		}
		if err := s.beat(in.InstanceSummary); err != nil {
			return err
		}
	}
	return nil
}

func (s *evaluation) expect(decay time.Time) {
	if s.Decay.IsZero() || decay.Before(s.Decay) {
		s.Decay = decay
	}
}

func (s *evaluation) beat(in *govern.InstanceSummary) error {
	check, err := s.Policy.Heartbeat(s.tx, in)
	if err != nil {
		s.Notices = append(s.Notices, fmt.Sprintf("%v has no heartbeat, since its last snapshot can no longer be read: %v", in.Identity, err))
	}
	if check == nil {
		return s.tx.Err()
	}
	return s.check(check)
}

// scan finds the freezes and, in a system with no observer, the waiting reviews. An observed system recovers when it passes again,
// even while a review of its failure waits.
func (s *evaluation) scan() {
	var held []*govern.InstanceSummary
	govern.ScanInstances(s.tx, func(in *govern.InstanceSummary) {
		s.next.Instances++
		// An instance with a decay_check that is missing from the report has not recovered.
		if s.Observed && s.failure == nil && s.observed[in.ID] == nil && s.awaited(in) != nil {
			s.noteSilence(in, s.limit(in.Entity))
			if s.alerted[in.ID].Instance && s.alerted[in.ID].CleanRuns == 0 {
				s.found[in.ID] = s.alerted[in.ID]
			}
		}
		s.next.Waiting += in.Waiting
		if in.Freeze != nil || in.Waiting > 0 && !s.Observed {
			held = append(held, in)
		}
	})
	for _, in := range held {
		key, condition, records := in.ID, InReview, []int64(nil)
		if in.Freeze != nil {
			key, condition, records = in.ID+frozenSuffix, Frozen, []int64{in.Freeze.Record}
			s.next.Frozen++
		} else {
			records = in.WaitingReviews(s.tx)
		}
		if records != nil {
			s.found[key] = s.held(s.alerted[key], condition, in.Identity, records)
		}
	}
}

// held describes a freeze or some reviews, using the last of the checks that caused them.
func (s *evaluation) held(alerted activeAlert, condition Condition, id govern.Identity, records []int64) activeAlert {
	marks := make([]string, len(records))
	for i, number := range records {
		marks[i] = strconv.FormatInt(number, 10)
	}
	if alerted.Condition == condition && slices.Equal(alerted.Marks, marks) {
		return alerted
	}
	last := records[len(records)-1]
	t := newActiveAlert(condition, id, marks, "")
	if incident, found := govern.IncidentAt(s.tx, last, id.ID); found {
		findings := slices.DeleteFunc(incident.Findings, func(f govern.Finding) bool { return f.Action == "" && condition == Frozen })
		t.Detail = fmt.Sprintf("review %d waits for a person. ", last)
		if condition == Frozen {
			t.Detail = fmt.Sprintf("frozen since %s, until a person clears it. ", incident.Time.Format(time.RFC3339))
		}
		t.Detail += activeAlertOf(condition, id, abridged(findings)).Detail
		if call := incident.Call(); call != "" {
			t.Detail += ". The call: " + call
		}
		t.Since = incident.Time
	}
	return t
}
