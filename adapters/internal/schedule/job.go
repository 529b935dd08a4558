// Package schedule runs the systems of a configuration: once, or on their policies'
// intervals. Systems run side by side, and one that fails stops no other.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe"
	"continuum/adapters/internal/schedule/alert"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/service"
	"continuum/lang/diag"
)

// A crew is what the jobs of one process share.
type crew struct {
	allTraces bool
	observers chan struct{}

	mutex     sync.Mutex
	databases map[string]*service.Database // by URL
}

func newCrew(allTraces bool) *crew {
	const observersAtOnce = 32
	return &crew{allTraces: allTraces, observers: make(chan struct{}, observersAtOnce), databases: map[string]*service.Database{}}
}

// A job is one system. One goroutine uses it.
type job struct {
	*crew
	config.System
	config *config.Config

	database *service.Database // nil for a state in a folder
	state    *service.State
	policy   *govern.Policy // nil if it does not compile
	fault    *govern.Trouble
	sources  []string // of the policy

	side    *sidebox
	backoff time.Duration
	retryAt time.Time // of the alerts that could not be sent
}

func (c *crew) job(from *config.Config, system config.System) *job {
	j := &job{crew: c, System: system, config: from}
	if url := system.State.State; system.State.System != "" {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.databases[url] == nil {
			c.databases[url] = service.NewDatabase(url)
		}
		j.database = c.databases[url]
	}
	return j
}

// use holds no file or connection afterwards, so a thousand systems fit in one database's limit.
func (j *job) use(act func(*service.State) error) (err error) {
	if j.state == nil {
		if j.state, err = service.OpenState(j.State); err != nil {
			return err
		}
	}
	visit := func() error {
		defer j.state.Close()
		return act(j.state)
	}
	if j.database == nil {
		return visit()
	}
	return j.database.InTurn(visit)
}

func (j *job) blame(subject string, err error) *govern.Trouble {
	if err == nil {
		return nil
	}
	text := strings.Replace(err.Error(), "(--entity)", "(entity: in "+config.FileName+")", 1)
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		first := failure.Diagnostics[0]
		text = fmt.Sprintf("%s:%d: %s; %s", first.Span.File.Path, first.Span.Position().Line, first.Message, cmp.Or(strings.Join(strings.Fields(first.Fix), " "), "continuum lint shows more"))
	}
	return govern.Fault(subject, j.config.Conceal(text))
}

func (j *job) compile() {
	compiled, sources, err := service.CompileFollowed(j.Policy, j.Set)
	j.policy, j.sources = nil, sources
	if err == nil {
		policy := govern.NewPolicy(compiled)
		policy.Citer = service.DecisionsBehind(j.Policy, ".").Citer
		if j.Entity != "" {
			err = policy.CheckEntity(j.Entity)
		}
		if err == nil {
			j.policy = policy
		}
	}
	j.fault = j.blame(govern.ThePolicy, err)
}

func (j *job) outlook() (outlook govern.Outlook, err error) {
	err = j.use(func(s *service.State) (err error) {
		outlook, err = s.Outlook(j.policy)
		return err
	})
	return outlook, err
}

// retryAfter is the longest wait after a run that could check nothing.
const retryAfter = time.Minute

// untilDue returns how long it is to the next run, by the clock of the state.
func (j *job) untilDue(o govern.Outlook) (wait, interval time.Duration) {
	interval = retryAfter
	if j.policy != nil {
		interval = j.policy.Interval(j.StaleAfter)
	}
	if o.Last.Failure != "" && o.Last.Checked == 0 {
		interval = min(interval, retryAfter)
	}
	if o.Last.Number == 0 || o.Last.At.After(o.Now) { // the clock has been set back
		return 0, interval
	}
	return interval - o.Now.Sub(o.Last.At), interval
}

// run observes, judges and commits. If ctx ends first, nothing is recorded.
func (j *job) run(ctx context.Context, before govern.Outlook, onlyNews bool) (account *govern.Account, err error) {
	began := time.Now()
	round := govern.Round{
		System: j.Name, Policy: j.policy, Observed: j.Observe != nil, Channels: alert.IDs(j.config.Notify), Failure: j.fault,
		StaleAfter: j.StaleAfter, AlertOn: j.AlertOn, Before: before, OnlyNews: onlyNews, Traces: j.allTraces,
	}
	if round.Observed && j.policy != nil {
		seen, err := j.observe(ctx)
		if err == nil {
			err = seen.Into(&round, j.Entity)
		}
		round.Failure = j.blame(govern.TheObserver, err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	round.Took = time.Since(began)
	err = j.use(func(s *service.State) (err error) {
		account, err = s.Conclude(round)
		return err
	})
	return account, err
}

// observe keeps to the timeout even if the observer cannot be interrupted, as on a dead mount.
func (j *job) observe(ctx context.Context) (*service.Observation, error) {
	select {
	case j.observers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A slow observer gives up its place, so that those which hang keep no other waiting.
	leave := sync.OnceFunc(func() { <-j.observers })
	defer leave()
	defer time.AfterFunc(time.Second, leave).Stop()

	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout, fmt.Errorf("no answer within the timeout of %s", govern.Lasting(j.Timeout)))
	defer cancel()
	type answer struct {
		seen *service.Observation
		err  error
	}
	answers, look := make(chan answer, 1), observe.New(j.Observe)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answers <- answer{nil, fmt.Errorf("internal error: %v", cause)}
			}
		}()
		seen, err := look(ctx)
		answers <- answer{seen, err}
	}()
	abandoned, release := after(ctx, 2*time.Second)
	defer release()
	select {
	case a := <-answers:
		return a.seen, a.err
	case <-abandoned.Done():
		return nil, context.Cause(ctx)
	}
}

// after returns a context that outlives ctx by a period of grace.
func after(ctx context.Context, grace time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

// unusable is the report of a run that could not be recorded.
func (j *job) unusable(err error) Report {
	trouble := j.blame(govern.TheState, err)
	if errors.Is(err, govern.ErrUnbound) {
		err = fmt.Errorf("%s: %w; give the system an observer, or the state that its gate writes", j.state.Name, err)
		trouble = cmp.Or(j.fault, &govern.Trouble{Condition: govern.Undecided, Subject: govern.TheState, Detail: j.blame("", err).Detail})
	}
	run := govern.Run{At: time.Now().UTC().Truncate(time.Millisecond), Condition: trouble.Condition, Failure: trouble.String(), Troubles: []govern.Trouble{*trouble}}
	run.Since = run.At
	return Report{System: j.Name, Run: run}
}
