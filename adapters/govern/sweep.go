package govern

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"continuum/adapters/store"
	"continuum/resolver"
)

// This file is what a round reads from the state itself, whoever wrote it.

// A glimpse is the part of an instance that a round reads of every one.
type glimpse struct {
	Identity `json:",inline"`
	Freeze   *resolver.Freeze `json:"freeze"`
	Waiting  int              `json:"waiting"`
	Seen     time.Time        `json:"seen"`
	Latest   int64            `json:"latest"`
	Retired  bool             `json:"retired"`
}

// awaited returns the decay checks by which a snapshot of the instance is due.
// One that is frozen has been told of, and its snapshots are not history.
func (s *survey) awaited(in *glimpse) []time.Duration {
	if in.Latest == 0 || in.Retired || in.Freeze != nil || s.StaleAfter < 0 {
		return nil
	}
	return s.decays[in.Entity]
}

func (s *survey) noteSilence(in *glimpse, limit time.Duration) {
	if s.now.Sub(in.Seen) > limit {
		s.found[in.ID+staleSuffix] = newStanding(Stale, in.Identity, nil, fmt.Sprintf(
			"no snapshot has come since %s, and the limit is %s; if it is gone for good, run continuum review retire", in.Seen.Format(time.RFC3339), Lasting(limit)))
	}
}

// RetireInstances is a person's word that no more snapshots of some instances are
// expected. It lasts until one comes.
func RetireInstances(tx *store.Tx, which Selection, by Signature) ([]string, error) {
	if _, err := needBinding(tx); err != nil {
		return nil, err
	}
	found, err := which.find(tx)
	event := &Event{Kind: Retired, Signature: by.scrubbed()}
	var lines []string
	for _, in := range found {
		if !in.Retired {
			in.Retired = true
			in.save(tx)
			event.Instances, lines = append(event.Instances, in.ID), append(lines, fmt.Sprintf("Retired %v, until its next snapshot.", in.Identity))
		}
	}
	if err != nil || lines == nil {
		return []string{"All of that is retired already, so nothing was changed."}, err
	}
	return lines, recordAct(tx, event, lines)
}

// sweep sends a heartbeat to each instance that has just outlived a decay_check.
// No other gets one: an old action, judged again, may break a rule that it kept.
func (s *survey) sweep() error {
	const mostAtOnce = 1000 // since gates wait for the lock
	// What could not be looked at has not recovered.
	for key, t := range s.told {
		if t.Condition == Stale && s.failure != nil {
			s.found[key] = t
		}
	}
	if len(s.decays) == 0 {
		return nil
	}
	type decayed struct {
		*glimpse
		at time.Time
	}
	var due []decayed
	store.Scan(s.tx, instancePrefix, func(_ string, in *glimpse) {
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
		if err := s.beat(in.glimpse); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) expect(decay time.Time) {
	if s.Decay.IsZero() || decay.Before(s.Decay) {
		s.Decay = decay
	}
}

func (s *survey) beat(in *glimpse) error {
	event := eventAt(s.tx, in.Latest)
	if event == nil {
		return s.tx.Err()
	}
	text, _ := (&Document{Trigger: heartbeat, Entity: in.Entity, State: event.Document.unredacted().State}).text()
	check := &Check{Request: Request{JSON: text}, policy: s.Policy, replayed: event.Outcomes}
	if err := check.read(); err != nil {
		s.Notices = append(s.Notices, fmt.Sprintf("%v has no heartbeat, since its last snapshot can no longer be read: %v", in.Identity, err))
		return nil
	}
	if !slices.Contains(check.instances, in.Identity) {
		return nil // its entity has been given another key
	}
	return s.check(check)
}

// scan finds the freezes and, where nothing is observed, the reviews. An observed
// system recovers when it passes again, though a review of the past may wait.
func (s *survey) scan() {
	var held []*glimpse
	store.Scan(s.tx, instancePrefix, func(_ string, in *glimpse) {
		s.next.Instances++
		// To drop out of a report is not to recover, if the policy wants to keep hearing of it.
		if s.Observed && s.failure == nil && s.sighted[in.ID] == nil && s.awaited(in) != nil {
			s.noteSilence(in, s.limit(in.Entity))
			if s.told[in.ID].Instance {
				s.found[in.ID] = s.told[in.ID]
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
			for _, review := range (&instance{Identity: in.Identity, Waiting: in.Waiting}).reviews(s.tx) {
				if review.waiting() {
					records = append(records, review.ID)
				}
			}
		}
		if records != nil {
			s.found[key] = s.held(s.told[key], condition, in.Identity, records)
		}
	}
}

// held words a freeze or some reviews, from the last of the checks that made them.
func (s *survey) held(told standing, condition Condition, id Identity, records []int64) standing {
	marks := make([]string, len(records))
	for i, number := range records {
		marks[i] = strconv.FormatInt(number, 10)
	}
	if told.Condition == condition && slices.Equal(told.Marks, marks) {
		return told
	}
	last := records[len(records)-1]
	t := newStanding(condition, id, marks, "")
	if event := eventAt(s.tx, last); event != nil {
		findings := slices.DeleteFunc(event.outcome(id.ID).Findings, func(f Finding) bool { return f.Action == "" && condition == Frozen })
		t.Detail = fmt.Sprintf("review %d waits for a person. ", last)
		if condition == Frozen {
			t.Detail = fmt.Sprintf("frozen since %s, until a person clears it. ", event.Time.Format(time.RFC3339))
		}
		t.Detail += standingOf(condition, id, abridged(findings)).Detail
	}
	return t
}
