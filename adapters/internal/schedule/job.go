package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/check"
	"continuum/adapters/internal/observe"
	"continuum/adapters/internal/schedule/alert"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/plain"
)

// A shared holds what the jobs of one process share.
type shared struct {
	allTraces bool
	observers chan struct{}

	mutex     sync.Mutex
	databases map[string]*Database // by URL
}

func newShared(allTraces bool) *shared {
	const observersAtOnce = 32
	return &shared{allTraces: allTraces, observers: make(chan struct{}, observersAtOnce), databases: map[string]*Database{}}
}

// A job is one system. One goroutine uses it.
type job struct {
	*shared
	config.System
	config *config.Config

	database *Database // nil for a state in a directory
	state    *service.State
	policy   *govern.Policy // nil if it does not compile
	fault    *runs.Problem
	sources  []string // of the policy

	fallback        *fallbackOutbox
	outages         *int64   // that the state had counted when it was last read
	failingChannels []string // the ids of those that failed at the last delivery
	backoff         time.Duration
	retryAt         time.Time // of the alerts that could not be sent
}

func (c *shared) job(from *config.Config, system config.System) *job {
	j := &job{shared: c, System: system, config: from}
	if url := system.State.State; system.State.System != "" {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.databases[url] == nil {
			c.databases[url] = NewDatabase(url)
		}
		j.database = c.databases[url]
	}
	return j
}

// use opens the state, calls act and closes it again, so that a thousand systems fit within one database's connection limit.
func (j *job) use(act func(*service.State) error) (err error) {
	if j.state == nil {
		if j.state, err = service.OpenState(j.State); err != nil {
			return err
		}
		j.state.UseAsGate() // nobody watches a scheduled run, so a fresh start would lift its freezes unseen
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

func (j *job) problemOf(subject string, err error) *runs.Problem {
	if err == nil {
		return nil
	}
	text := strings.Replace(err.Error(), "(--entity)", "(entity: in "+config.FileName+")", 1)
	text = strings.Replace(text, " --by NAME --reason TEXT", runs.SignatureFlags("recovery"), 1)
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		first := failure.Diagnostics[0]
		text = fmt.Sprintf("%s:%d: %s; %s", first.Span.File.Path, first.Span.Position().Line, first.Message, cmp.Or(strings.Join(strings.Fields(first.Fix), " "), "continuum lint shows more"))
	}
	return runs.Fault(subject, j.config.Conceal(text))
}

func (j *job) compile() {
	j.policy, j.sources = nil, nil
	follow := func(path string) { j.sources = append(j.sources, path) }
	policy, err := service.Load(j.Policy, service.LoadOptions{Set: j.Set, OnRead: follow})
	if err != nil {
		_ = j.use(func(s *service.State) error { // if the state cannot be used, the compiler's error stands
			policy, err = service.Load(j.Policy, service.LoadOptions{Set: j.Set, BoundIn: s})
			return nil
		})
	}
	if err == nil && j.Entity != "" {
		err = policy.CheckEntity(j.Entity)
	}
	if err == nil {
		j.policy = policy
	}
	j.fault = j.problemOf(runs.ThePolicy, err)
}

func (j *job) readBefore() (before runs.Before, err error) {
	err = j.use(func(s *service.State) (err error) {
		before, err = runs.LoadBefore(s, j.policy)
		return err
	})
	if err == nil {
		j.outages = &before.Outages
	}
	return before, err
}

func (j *job) alerting() runs.Alerting {
	return runs.Alerting{
		FailuresToAlert: j.FailuresToAlert, RunsToRecover: j.RunsToRecover, RemindEvery: j.RemindEvery,
		Flags: j.flags(), AcceptCommand: j.acceptCommand(), Page: j.config.Dashboard + "/systems/" + j.Name,
	}
}

// flags returns the flags that select the system, from any working directory.
func (j *job) flags() string {
	return " --system " + j.Name + " --config " + shellPath(j.config.Path)
}

func (j *job) acceptCommand() string {
	command := "continuum review accept-policy " + shellPath(j.Policy) + j.flags()
	for _, name := range slices.Sorted(maps.Keys(j.Set)) {
		command += " --set " + plain.ShellWord(name+"="+j.Set[name])
	}
	return scrub.Text(j.config.Conceal(command)) + runs.SignatureFlags("reviewed")
}

func shellPath(path string) string {
	if packs.Is(path) {
		return plain.ShellWord(path)
	}
	absolute, _ := filepath.Abs(path) // it fails only if the directory is gone
	return plain.ShellWord(cmp.Or(absolute, path))
}

// retryAfter is the longest wait after a run that could check nothing.
const retryAfter = time.Minute

// untilDue returns how long it is to the next run, by the clock of the state.
func (j *job) untilDue(o runs.Before) (wait, interval time.Duration) {
	interval = retryAfter
	if j.policy != nil {
		interval = runs.Interval(j.policy, j.StaleAfter)
	}
	if o.Last.Failure != "" && o.Last.Checked == 0 {
		interval = min(interval, retryAfter)
	}
	// An extra run of an observed system would count its violations again, so its reminders wait for the next run.
	if j.Observe == nil && j.RemindEvery > 0 && o.Last.HasProblem() {
		interval = min(interval, j.RemindEvery)
	}
	if o.Last.Number == 0 || o.Last.At.After(o.Now) { // the clock has been set back
		return 0, interval
	}
	wait = interval - o.Now.Sub(o.Last.At)
	if silence := o.Last.Silence; silence != nil && o.Last.HasProblem() {
		wait = min(wait, silence.Until.Sub(o.Now)) // to announce what the silence held back
	}
	return wait, interval
}

// run observes, judges and commits. If ctx ends first, nothing is recorded.
func (j *job) run(ctx context.Context, before runs.Before, onlyNews bool) (result *runs.Result, err error) {
	began := time.Now()
	input := runs.Input{
		System: j.Name, Policy: j.policy, Observed: j.Observe != nil, Channels: alert.IDs(j.config.Notify), Failure: j.fault,
		StaleAfter: j.StaleAfter, AlertOn: j.AlertOn, Alerting: j.alerting(), Before: before, OnlyNews: onlyNews, Traces: j.allTraces,
	}
	var notices []string
	if j.policy != nil {
		err = j.use(func(s *service.State) (err error) {
			input.Policy, notices, err = runs.InForce(s, j.policy, input.Observed)
			return err
		})
		if err != nil && !errors.Is(err, govern.ErrOtherPolicy) { // which Conclude reports
			return nil, err
		}
	}
	if input.Observed && j.policy != nil {
		seen, err := j.observe(ctx, input.Policy)
		if err == nil {
			err = seen.Into(&input)
		}
		input.Failure = j.problemOf(runs.TheObserver, err)
		if check.IsNearMiss(err) {
			input.Failure.Condition = runs.Undecided
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	input.Took = time.Since(began)
	err = j.use(func(s *service.State) (err error) {
		result, err = runs.Conclude(s, input)
		return err
	})
	if result != nil {
		result.Notices = append(notices, result.Notices...)
	}
	return result, err
}

// observe returns at the timeout even if the observer cannot be interrupted, as on a dead mount.
func (j *job) observe(ctx context.Context, policy *govern.Policy) (*runs.Observation, error) {
	select {
	case j.observers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A slow observer gives up its slot, so that observers which hang do not block the others.
	leave := sync.OnceFunc(func() { <-j.observers })
	defer leave()
	defer time.AfterFunc(time.Second, leave).Stop()

	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout, fmt.Errorf("no answer within the timeout of %s", runs.Lasting(j.Timeout)))
	defer cancel()
	type answer struct {
		seen *runs.Observation
		err  error
	}
	answers := make(chan answer, 1)
	observer := observe.Observer{Source: j.Observe, Policy: policy, Entity: j.Entity, PolicyPath: j.Policy}
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answers <- answer{nil, fmt.Errorf("internal error: %v", cause)}
			}
		}()
		seen, err := observer.Observe(ctx)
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
	problem := j.problemOf(runs.TheState, err)
	if errors.Is(err, runs.ErrUnbound) {
		err = fmt.Errorf("%s: %w; give the system an observer, or the state that its gate writes", j.state.Name, err)
		problem = cmp.Or(j.fault, &runs.Problem{Condition: runs.Undecided, Subject: runs.TheState, Detail: j.problemOf("", err).Detail})
	}
	run := runs.Run{At: time.Now().UTC().Truncate(time.Millisecond), Condition: problem.Condition, Failure: problem.String(), Problems: []runs.Problem{*problem}}
	run.Since = run.At
	return Report{System: j.Name, Run: run}
}
