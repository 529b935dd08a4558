package schedule

import (
	"context"
	"sync/atomic"
	"time"

	"continuum/adapters/internal/schedule/runs"
)

// A worker runs one system for as long as its configuration stays the same.
type worker struct {
	*job
	files  *follower
	report func(*Report)
	health atomic.Pointer[runs.Health]
	stop   context.CancelFunc
	done   chan struct{}

	edited  chan struct{} // its policy's files
	written chan struct{} // its state, if it has no observer

	shown    string    // the gist of the last report, to avoid repeating it
	surveyed int64     // how many records the state had at the last step
	decay    time.Time // of the next heartbeat, by the state's clock
}

// Pauses of a worker.
const (
	databasePoll = 15 * time.Second // of a state in PostgreSQL that something else writes
	stateRetry   = 15 * time.Second
	settle       = 200 * time.Millisecond
)

// loop sleeps on a timer and on its files, and does nothing in between.
func (w *worker) loop(ctx context.Context, changed bool) {
	defer close(w.done)
	defer w.files.follow(w.edited, nil)
	defer w.files.follow(w.written, nil)
	for fresh := true; ctx.Err() == nil; changed = false {
		began := time.Now()
		wait := w.step(ctx, changed, fresh)
		// A state that is written without pause gets a small share of the processor.
		rest := min(max(settle, 20*time.Since(began)), databasePoll)
		timer := time.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-timer.C:
			fresh = false
		case <-w.edited:
			fresh = true
			quiet(ctx, w.edited)
		case <-w.written:
			fresh = false
			sleep(ctx, min(wait, rest)-time.Since(began))
		}
		timer.Stop()
	}
}

// quiet lets an editor finish its writes.
func quiet(ctx context.Context, changes <-chan struct{}) {
	sleep(ctx, settle)
	select {
	case <-changes:
	default:
	}
}

// step does what is due, and returns the time until the next step. changed says that the system's observer has changed, and fresh that
// its policy may have.
func (w *worker) step(ctx context.Context, changed, fresh bool) time.Duration {
	w.compile()
	w.files.follow(w.edited, w.sources)
	if w.Observe == nil && w.State.System == "" {
		w.files.follow(w.written, []string{w.State.State})
	}
	before, err := w.readBefore()
	began, result := time.Now(), &runs.Result{Run: before.Last, Decay: w.decay}
	if err == nil {
		wait, _ := w.untilDue(before)
		// Whether to run early is read from the state, so two watchers do it once between them.
		hasChannel := len(w.config.Notify) > 0
		channelsChanged := hasChannel && before.Untold || !hasChannel && before.Last.Undeliverable != ""
		due := wait <= 0 || changed || fresh && (!before.Bound || before.Last.Failure != "" || channelsChanged)
		news := w.Observe == nil && (before.Records != w.surveyed || !w.decay.IsZero() && before.Now.After(w.decay))
		if due || news {
			result, err = w.run(ctx, before, !due)
		}
	}
	report := w.finish(ctx, result, err)
	if ctx.Err() != nil && !report.Recorded {
		return 0
	}
	w.publish(&report)

	wait, interval := w.untilDue(runs.Before{Last: report.Run, Now: before.Now.Add(time.Since(began))})
	if err != nil {
		wait = min(interval, stateRetry)
		if report.Condition == runs.Undecided && w.State.System == "" {
			wait = interval // it will hear of the first write
		}
	} else {
		w.surveyed, w.decay = before.Records, result.Decay
		if !w.decay.IsZero() {
			wait = min(wait, w.decay.Sub(before.Now)-time.Since(began)+2*time.Millisecond)
		}
	}
	if w.Observe == nil && w.State.System != "" {
		wait = min(wait, databasePoll)
	}
	if !w.retryAt.IsZero() {
		wait = min(wait, time.Until(w.retryAt))
	}
	return wait
}

// publish reports every run that this worker recorded. Otherwise it reports only when something has changed.
func (w *worker) publish(report *Report) {
	health := report.Health()
	w.health.Store(&health)
	gist := string(report.Condition) + report.Undeliverable
	if report.Number == 0 {
		gist += report.Failure
	}
	if report.Recorded || report.Alerts != nil || gist != w.shown {
		w.report(report)
	}
	w.shown = gist
}
