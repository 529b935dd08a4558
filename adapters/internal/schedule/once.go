package schedule

import (
	"context"
	"time"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

// Options says how to run. The zero value runs every system.
type Options struct {
	OnlyDue   bool // leaves alone a system whose interval has not passed
	AllTraces bool // puts passes in words too
}

// Once runs some systems of a configuration, and reports on each in their order.
func Once(ctx context.Context, from *config.Config, systems []config.System, options Options, report func(*Report)) {
	shared, reports := newShared(options.AllTraces), make([]chan Report, len(systems))
	for i, system := range systems {
		reports[i] = make(chan Report, 1)
		go func() { reports[i] <- shared.job(from, system).once(ctx, options.OnlyDue) }()
	}
	for _, next := range reports {
		r := <-next
		report(&r)
	}
}

func (j *job) once(ctx context.Context, onlyDue bool) Report {
	j.compile()
	before, err := j.readBefore()
	result := &runs.Result{Run: before.Last}
	if err == nil {
		// Cron is never quite on time, and a run that is a second early must not wait a whole period.
		wait, interval := j.untilDue(before)
		early := onlyDue && before.Bound && wait > min(interval/10, 30*time.Second)
		if !early || j.Observe == nil {
			result, err = j.run(ctx, before, early)
		}
	}
	return j.finish(ctx, result, err)
}
