package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"continuum/adapters/internal/schedule/alert"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
)

// deliver sends the outbox until it is empty or a channel fails. If another process is sending, it waits for that claim to end, since
// that process may have been killed.
func (j *job) deliver(ctx context.Context, report *Report) {
	channels := alert.IDs(j.config.Notify)
	for pause := 50 * time.Millisecond; report.Unsent > 0 && channels != nil && ctx.Err() == nil; {
		var d *runs.Delivery
		err := j.use(func(s *service.State) (err error) {
			d, err = runs.ClaimAlerts(s, channels)
			return err
		})
		if err == nil && d.Batches != nil {
			j.send(ctx, d.Batches, report)
			err = j.use(func(s *service.State) error { return runs.FinishDelivery(s, d) })
		}
		if err != nil {
			report.Undeliverable = j.problemOf("", err).Detail
			return
		}
		report.Unsent, report.Undeliverable, j.failingChannels = d.Run.Unsent, d.Run.Undeliverable, d.Failing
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

// send gives each channel its batch.
func (j *job) send(ctx context.Context, batches []runs.AlertBatch, report *Report) {
	// Allow a little time after an interrupt, since an alert that is cut off has to be sent again.
	ctx, release := after(ctx, 2*time.Second)
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, runs.SendWithin, fmt.Errorf("no answer within %v", runs.SendWithin))
	defer cancel()
	var all sync.WaitGroup
	for i := range batches {
		all.Go(func() {
			batch := &batches[i]
			alert.SendBatch(ctx, j.config.Notify[i], batch)
			batch.Failure = j.concealed(batch.Failure)
			for n, why := range batch.GivenUp {
				batch.GivenUp[n] = j.concealed(why)
			}
		})
	}
	all.Wait()
	for _, batch := range batches {
		report.Rejected = append(report.Rejected, batch.GivenUp...)
	}
}

// concealed returns text that a receiver wrote, fit to store and to show.
func (j *job) concealed(text string) string { return runs.Fault("", j.config.Conceal(text)).Detail }

// refresh sends all of the system's active problems to each Alertmanager that is not failing. Changes go through the outbox, so a
// failure here is only a notice.
func (j *job) refresh(ctx context.Context, result *runs.Result, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, runs.SendWithin)
	defer cancel()
	snapshot := alert.Snapshot{
		System: j.Name, Page: j.alerting().Page, Active: result.Active, Ended: result.Ended,
		Lasts: 4 * time.Duration(result.Run.Interval) * time.Second,
	}
	for i, id := range alert.IDs(j.config.Notify) {
		channel := j.config.Notify[i]
		isFailing := report.Undeliverable != "" && slices.Contains(j.failingChannels, id)
		if !channel.Alertmanager || isFailing {
			continue
		}
		if err := alert.Refresh(ctx, channel, snapshot); err != nil {
			report.Notices = append(report.Notices, "the active alerts were not sent again: "+j.concealed(err.Error()))
		}
	}
}

// finish turns the result of a run into a report, and sends any alerts.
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
	if ended := j.fallback.note(&report, j.outages, j.alerting()); ended != nil {
		// If this fails, a later outage has this one's id, and is still sent.
		_ = j.use(func(s *service.State) error { return runs.EndOutage(s, *ended) })
		j.outages = new(*ended + 1)
	}
	if err == nil && result.Alert != nil {
		report.Alerts = append(report.Alerts, result.Alert)
	}
	tried := report.Alerts != nil || !time.Now().Before(j.retryAt)
	if tried {
		j.fallback.flush(func(batches []runs.AlertBatch) { j.send(ctx, batches, &report) })
		j.deliver(ctx, &report)
	}
	if report.Recorded {
		j.refresh(ctx, result, &report)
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
