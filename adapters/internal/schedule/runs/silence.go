package runs

import (
	"errors"
	"fmt"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

// MaxSilence is the longest that alerts can be silenced at once.
const MaxSilence = 31 * 24 * time.Hour

const silenceEvent govern.EventKind = "silence"

// A Silence holds back a system's new alerts and reminders. Problems that are still active when it ends are announced then.
type Silence struct {
	Until            time.Time `json:"until"`
	govern.Signature `json:",inline"`
}

// at returns the silence if it is in force at a time, or else nil.
func (s *Silence) at(now time.Time) *Silence {
	if s == nil || !now.Before(s.Until) {
		return nil
	}
	return s
}

func (s *Silence) String() string {
	return fmt.Sprintf("alerts are silenced until %s, by %s: %s", s.Until.Format(time.RFC3339), plain.Escaped(s.By), plain.Escaped(s.Reason))
}

// SetSilence returns the act of silencing a system for a length of time. Zero ends its silence.
func SetSilence(length time.Duration) service.Act {
	return func(tx *store.Tx, by govern.Signature) ([]string, error) {
		s := loadSchedule(tx)
		switch {
		case length < 0 || length > MaxSilence:
			return nil, errors.New("a silence lasts up to the limit of 31 days")
		case s.Run.Number == 0:
			return nil, errors.New("no run has been recorded in this state, so it raises no alert")
		}
		what := "Alerts are no longer silenced."
		s.Run.Silence = nil
		if length > 0 {
			signature := govern.Signature{By: scrub.Text(by.By), Reason: scrub.Text(by.Reason)}
			s.Run.Silence = &Silence{tx.Now().Add(length).Truncate(time.Millisecond), signature}
			what = "Alerts are silenced until " + s.Run.Silence.Until.Format(time.RFC3339) + ". Checks go on, and what still stands then is announced."
		}
		store.Put(tx, scheduleKey, s)
		govern.Operation{Kind: silenceEvent, What: what, By: by}.Record(tx)
		return []string{what}, tx.Err()
	}
}
