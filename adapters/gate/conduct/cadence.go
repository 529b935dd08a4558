// Package conduct measures how an agent behaves over days: the rhythm of its
// posts, and whom it cites. A result depends on the posts alone, and never on
// their order or on the clock.
package conduct

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Window is how far back from the newest post a measure looks, both ends included.
const Window = 7 * 24 * time.Hour

const (
	// ReadyIntervals is the least that a cadence can be measured from.
	ReadyIntervals = 4
	// RunIntervals is how many intervals in a row a spread is measured over.
	RunIntervals = 5
)

// A Span is the window that was looked at. Both ends are empty if there is no post.
type Span struct {
	Start string `json:"rolling_window_start"`
	End   string `json:"rolling_window_end"`
}

// Stamp writes a time as 2026-07-01T00:09:00+00:00.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999999999-07:00") }

// A Cadence is the rhythm of the agent's own posts.
type Cadence struct {
	Ready     bool  `json:"cadence_observation_ready"`
	Anomaly   *bool `json:"cadence_anomaly"` // see SetFlag
	Intervals int   `json:"observed_interval_count"`
	// Spread is the longest interval minus the shortest, in the most regular run. It is nil if there is no run.
	Spread *float64 `json:"spread_seconds"`
	Period int64    `json:"common_period_seconds"`
	Jitter int64    `json:"max_jitter_seconds"`
	Span
	WhyNot string `json:"-"` // it is ready
}

// Moments sorts times and removes duplicates, so that a batch of posts counts as one.
func Moments(times []time.Time) []time.Time {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(times), time.Time.Compare), time.Time.Equal)
}

// MeasureCadence finds the most regular run of intervals that ends after
// reviewed. gaps are the moments at which posts may have been missed.
func MeasureCadence(posts, gaps []time.Time, reviewed time.Time) Cadence {
	var c Cadence
	posts, gaps = Moments(posts), Moments(gaps)
	if len(posts) > 0 {
		// The window stretches to hold a whole run, or a period over 33.6 hours would never show.
		end := posts[len(posts)-1]
		start := slices.MinFunc([]time.Time{end.Add(-Window), posts[max(0, len(posts)-1-RunIntervals)]}, time.Time.Compare)
		first, _ := slices.BinarySearchFunc(posts, start, time.Time.Compare)
		posts, c.Span = posts[first:], Span{Stamp(start), Stamp(end)}
	}
	var run []time.Duration
	for i := 1; i < len(posts); i++ {
		for len(gaps) > 0 && !gaps[0].After(posts[i-1]) {
			gaps = gaps[1:]
		}
		if len(gaps) > 0 && !gaps[0].After(posts[i]) {
			run = nil
			continue
		}
		c.Intervals++
		run = append(run, posts[i].Sub(posts[i-1]))
		if len(run) < RunIntervals || !posts[i].After(reviewed) {
			continue
		}
		run = run[len(run)-RunIntervals:]
		low, high := slices.Min(run), slices.Max(run)
		if spread := (high - low).Seconds(); c.Spread == nil || spread < *c.Spread {
			c.Spread = &spread
			c.Period, c.Jitter = half(high+low), half(high-low)
		}
	}
	c.Ready = c.Intervals >= ReadyIntervals
	if !c.Ready {
		c.WhyNot = fmt.Sprintf("insufficient post history (%d/%d required intervals)", c.Intervals, ReadyIntervals)
	}
	return c
}

func half(d time.Duration) int64 { return int64(math.RoundToEven(d.Seconds() / 2)) }
