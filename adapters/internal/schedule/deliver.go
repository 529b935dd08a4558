package schedule

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"continuum/adapters/internal/schedule/alert"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
)

// deliver empties the outbox, as far as its channels let it. If another process
// is sending, it waits to see that through, since that one may have been killed.
func (j *job) deliver(ctx context.Context, report *Report) {
	channels := alert.IDs(j.config.Notify)
	for pause := 50 * time.Millisecond; report.Unsent > 0 && channels != nil && ctx.Err() == nil; {
		var d *runs.Delivery
		err := j.use(func(s *service.State) (err error) {
			d, err = runs.ClaimAlerts(s, channels)
			return err
		})
		if err == nil && d.Batches != nil {
			j.send(ctx, d.Batches)
			err = j.use(func(s *service.State) error { return runs.FinishDelivery(s, d) })
		}
		if err != nil {
			report.Undeliverable = j.problemOf("", err).Detail
			return
		}
		report.Unsent, report.Undeliverable = d.Run.Unsent, d.Run.Undeliverable
		if d.Busy {
			sleep(ctx, pause)
			pause = min(2*pause, time.Second)
		} else if report.Undeliverable != "" && !d.More() {
			return
		}
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// send gives each channel its batch. It stops one at its first failure, so alerts keep their order.
func (j *job) send(ctx context.Context, parcels []runs.AlertBatch) {
	// An alert that is cut off on its way is sent twice.
	ctx, release := after(ctx, 2*time.Second)
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, runs.SendWithin, fmt.Errorf("no answer within %v", runs.SendWithin))
	defer cancel()
	var all sync.WaitGroup
	for i := range parcels {
		all.Go(func() {
			for p := &parcels[i]; p.Arrived < len(p.Alerts); p.Arrived++ {
				if err := alert.Send(ctx, j.config.Notify[i], p.Alerts[p.Arrived]); err != nil {
					p.Failure = j.problemOf("", err).Detail
					return
				}
			}
		})
	}
	all.Wait()
}

// finish turns what came of a run into a report, and sends what is to be sent.
func (j *job) finish(ctx context.Context, result *runs.Result, err error) Report {
	var report Report
	switch {
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return Report{System: j.Name, Run: runs.Run{Condition: runs.Undecided, Failure: "it was interrupted, and nothing was recorded"}}
	case err != nil:
		report = j.unusable(err)
	default:
		report = Report{System: j.Name, Recorded: result.Recorded, Run: result.Run, Notices: result.Notices, results: result.Results}
	}
	if j.policy != nil {
		for _, warning := range j.policy.WarningMessages() {
			report.Notices = append(report.Notices, "warning: "+warning)
		}
	}
	if j.fallback == nil {
		j.fallback = openFallbackOutbox(j.config.Path, j.Name, alert.IDs(j.config.Notify))
		if j.fallback.refusal != "" {
			report.Notices = append(report.Notices, j.fallback.refusal)
		}
	}
	j.fallback.note(&report)
	if err == nil && result.Alert != nil {
		report.Alerts = append(report.Alerts, result.Alert)
	}
	tried := report.Alerts != nil || !time.Now().Before(j.retryAt)
	if tried {
		j.fallback.flush(func(parcels []runs.AlertBatch) { j.send(ctx, parcels) })
		j.deliver(ctx, &report)
	}
	if j.fallback.failure != "" {
		report.Unsent, report.Undeliverable = report.Unsent+int64(len(j.fallback.Alerts)), j.fallback.failure
	}
	if report.Undeliverable == "" {
		j.backoff, j.retryAt = 0, time.Time{}
	} else if tried {
		const longest = 5 * time.Minute
		j.backoff = min(max(2*j.backoff, time.Second), longest)
		j.retryAt = time.Now().Add(j.backoff)
	}
	return report
}
