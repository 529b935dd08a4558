package service

import (
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/resolver"
)

// A Sentry is a gate that stays open for many calls, and cannot ask a user.
// Goroutines may share it.
type Sentry struct {
	Policy *govern.Policy
	State  *State
	Shadow bool
	Now    time.Time // zero for the clock

	mutex sync.Mutex
	ended []Ended // not yet recorded
	timer *time.Timer
}

// Judge rules on a call document, after recording the endings that wait.
func (s *Sentry) Judge(id string, document []byte) (*govern.Decision, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	failed := func(r *resolver.Resolution) bool { return r.Verdict == resolver.Failed }
	request := govern.Request{JSON: document, Untrusted: true, Pinned: true, Now: s.Now, Watch: failed}
	decision, err := s.State.Gate(s.Policy, govern.Call{Request: request, ID: id, Shadow: s.Shadow}, s.ended...)
	if err == nil {
		s.ended = nil
	}
	return decision, err
}

// SettleSoon has an ending recorded with the next call, or in a moment if none comes.
func (s *Sentry) SettleSoon(id string, ending govern.Ending) {
	const moment = 50 * time.Millisecond
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ended = append(s.ended, Ended{id, ending}); s.timer == nil {
		s.timer = time.AfterFunc(moment, func() { _ = s.Flush() }) // the next call tries again, and reports
	} else {
		s.timer.Reset(moment)
	}
}

// Flush records the endings that wait. After an error they still do.
func (s *Sentry) Flush() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.ended) == 0 {
		return nil
	}
	err := s.State.SettleAll(s.ended...)
	if err == nil {
		s.ended = nil
	}
	return err
}
