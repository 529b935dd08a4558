package alert

import (
	"context"
	"slices"
	"time"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

// A Snapshot is what Alertmanager is told of one system.
type Snapshot struct {
	System        string
	Page          string
	Active, Ended []runs.Problem
	// Lasts is how long an active problem fires unless it is sent again. It is at least a little over a day.
	Lasts time.Duration
}

// A postableAlert is one alert of Alertmanager's API, version 2.
type postableAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt,omitzero"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

// Refresh tells Alertmanager of problems. It keeps alerts only in memory, so every run sends it all that are active.
func Refresh(ctx context.Context, to config.Channel, s Snapshot) error {
	const shortestLife, mostAtOnce = 25 * time.Hour, 1000
	now := time.Now().UTC()
	var alerts []postableAlert
	for _, problem := range s.Ended {
		alerts = append(alerts, s.postable(problem, now, now))
	}
	for _, problem := range s.Active {
		alerts = append(alerts, s.postable(problem, now, now.Add(max(s.Lasts, shortestLife))))
	}
	for some := range slices.Chunk(alerts, mostAtOnce) {
		if err := post(ctx, to, "", some); err != nil {
			return err
		}
	}
	return nil
}

// postable has labels that stay the same for as long as the problem lasts, since they are what identifies it.
func (s Snapshot) postable(problem runs.Problem, now, ends time.Time) postableAlert {
	name, severity := "ContinuumRule", "critical"
	switch {
	case problem.Subject == runs.TheObserver || problem.Condition == runs.Failing:
		name = "ContinuumError"
	case problem.Condition == runs.Frozen:
		name = "ContinuumFrozen"
	case problem.Condition == runs.Stale:
		name, severity = "ContinuumStale", "warning"
	case problem.Condition == runs.InReview:
		name, severity = "ContinuumWaiting", "warning"
	}
	a := postableAlert{
		Labels:      map[string]string{"alertname": name, "severity": severity, "system": s.System, "subject": problem.Subject},
		Annotations: map[string]string{"summary": s.System + ": " + string(problem.Condition), "description": problem.String()},
		EndsAt:      ends, GeneratorURL: problem.Page(s.Page),
	}
	if problem.Since.Before(now) { // the state's clock may be ahead of this one
		a.StartsAt = problem.Since
	}
	return a
}
