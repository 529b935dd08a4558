package service

import (
	"errors"
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/store"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/trace"
)

// A Sentry is a gate that stays open for many calls, and cannot ask a user.
// Goroutines may share it, once Load has succeeded.
type Sentry struct {
	Compile func() (*program.Program, error)
	Citer   func() trace.Citer // may be nil
	State   *State
	Shadow  bool
	Now     time.Time // zero for the clock

	mutex  sync.Mutex
	policy *govern.Policy
	takers string
	ended  []Ended // not yet recorded
	timer  *time.Timer
}

// Load reads the policy. After an error the one before stays.
func (s *Sentry) Load() error {
	compiled, err := s.Compile()
	if err != nil {
		return err
	}
	takers, err := CallTakers(compiled)
	if err == nil {
		s.policy, s.takers = govern.NewPolicy(compiled), takers
		s.policy.Citer = s.Citer
	}
	return err
}

// Judge rules on a call, after recording the endings that wait. If the
// state has moved to another policy, it reads its own again.
func (s *Sentry) Judge(id string, call *toolcall.Call) (*govern.Decision, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	decision, err := s.judge(id, *call)
	if errors.Is(err, govern.ErrOtherPolicy) && s.Load() == nil {
		return s.judge(id, *call)
	}
	return decision, err
}

func (s *Sentry) judge(id string, call toolcall.Call) (*govern.Decision, error) {
	call.Abridge(s.policy.Program().ReadsArgument)
	document, err := call.JSON()
	if err != nil {
		return nil, err
	}
	failed := func(r *resolver.Resolution) bool { return r.Verdict == resolver.Failed }
	request := govern.Request{JSON: document, Entity: s.takers, Untrusted: true, Pinned: true, Now: s.Now, Watch: failed}
	decision, err := s.State.Gate(s.policy, govern.Call{Request: request, ID: id, Shadow: s.Shadow, Watched: true}, s.ended...)
	if err == nil {
		s.ended = nil
	}
	return decision, err
}

// MayResume reports whether a call that was let through, and has paused, may go on without being judged again.
func (s *Sentry) MayResume(id string) (may bool) {
	return s.State.store.View(func(tx *store.Tx) error {
		may = govern.MayResume(tx, id)
		return nil
	}) == nil && may
}

// SettleSoon has an ending recorded with the next call, or in a moment if none comes.
func (s *Sentry) SettleSoon(id string, ending govern.Ending) {
	const moment = 50 * time.Millisecond
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = append(s.ended, Ended{id, ending})
	if s.timer == nil {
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
	// One that a power cut loses leaves its call pending, as a kill a moment earlier would.
	_, err := s.State.store.UpdateUnhurried(func(tx *store.Tx) error { return settleAll(tx, s.ended) })
	if err == nil {
		s.ended = nil
	}
	return err
}
