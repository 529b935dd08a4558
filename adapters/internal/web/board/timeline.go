package board

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/logindex"
)

// The size of a Timeline.
const (
	leastBars, mostBars = 24, 60
	mostRules           = 8
)

// A Span is from one time up to, and not at, another. A zero time leaves that end open.
type Span struct{ From, To time.Time }

func (s Span) seconds() (from, to int64) {
	from, to = math.MinInt64, math.MaxInt64
	if !s.From.IsZero() {
		from = s.From.Unix()
	}
	if !s.To.IsZero() {
		to = s.To.Unix()
	}
	return from, to
}

// A Bar counts the checks of one step of time, by their verdicts.
type Bar struct {
	From      time.Time `json:"from"`
	Passed    int       `json:"passed"`
	Failed    int       `json:"failed"`
	Undecided int       `json:"undecided"`
}

// A Timeline is a system's checks over time.
type Timeline struct {
	Step int64 `json:"step_seconds"`
	Bars []Bar `json:"bars"`
	// Rules are those that were broken most often.
	Rules      []RuleLine `json:"rules"`
	OtherRules int        `json:"other_rules"`
	// Sampled says that only the latest OldTracesByRule of the traces from v0.2 count in Rules.
	Sampled bool `json:"rules_sampled,omitzero"`
}

// A RuleLine counts the checks that broke one constraint, in each bar.
type RuleLine struct {
	Name   string `json:"name"`
	Total  int    `json:"total"`
	Counts []int  `json:"counts"`
}

// extent returns the times of the first and last checks.
func (g *System) extent() (first, last int64, checked bool) {
	first, last = math.MaxInt64, math.MinInt64
	for _, marks := range [...]logindex.Marks{g.index.Passed, g.index.Failed, g.index.Undecided, g.old.marks} {
		if len(marks) > 0 {
			first, last, checked = min(first, marks[0].At), max(last, marks[len(marks)-1].At), true
		}
	}
	return first, last, checked
}

func countsOver(from, step int64, bars int, lists ...logindex.Marks) []int {
	counts := make([]int, bars)
	for _, marks := range lists {
		marks = marks.Between(from, math.MaxInt64)
		for i := 0; i < bars && len(marks) > 0; i++ {
			later := marks.Between(from+int64(i+1)*step, math.MaxInt64)
			counts[i], marks = counts[i]+len(marks)-len(later), later
		}
	}
	return counts
}

func (g *System) bars(from, step int64, n int) []Bar {
	c := &g.index
	passed, failed, undecided := countsOver(from, step, n, c.Passed), countsOver(from, step, n, c.Failed, g.old.marks), countsOver(from, step, n, c.Undecided)
	bars := make([]Bar, n)
	for i := range bars {
		bars[i] = Bar{time.Unix(from+int64(i)*step, 0).UTC(), passed[i], failed[i], undecided[i]}
	}
	return bars
}

// stepFor returns a round length of time that cuts from first to last into few enough bars.
func stepFor(first, last int64) int64 {
	const minute, hour, day = 60, 3600, 86400
	for _, step := range [...]int64{1, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day} {
		if last/step-first/step < mostBars {
			return step
		}
	}
	return ((last-first)/(mostBars-2)/day + 1) * day
}

// Timeline counts the checks of a span, which is widened to whole bars. An open
// end is at the first or the last check.
func (g *System) Timeline(span Span) *Timeline {
	g.indexLock.RLock()
	defer g.indexLock.RUnlock()
	first, last, checked := g.extent()
	if !checked {
		return &Timeline{Step: 1}
	}
	if !span.From.IsZero() {
		first = span.From.Unix()
	}
	if !span.To.IsZero() {
		last = span.To.Unix() - 1
	}
	last = max(first, last)
	step := stepFor(first, last)
	floor := func(at int64) int64 { return at - (at%step+step)%step }
	n := int((floor(last)-floor(first))/step) + 1
	if span.From.IsZero() {
		n = max(n, leastBars)
	}
	from := floor(last) - int64(n-1)*step
	t := &Timeline{Step: step, Bars: g.bars(from, step, n), Sampled: len(g.old.marks) > OldTracesByRule}
	totals := map[string]int{}
	for _, broken := range [...]map[string]logindex.Marks{g.index.Broken, g.old.broken} {
		for name, marks := range broken {
			if count := len(marks.Between(from, from+int64(n)*step)); count > 0 {
				totals[name] += count
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], strings.Compare(a, b)) })
	for _, name := range names[:min(len(names), mostRules)] {
		t.Rules = append(t.Rules, RuleLine{name, totals[name], countsOver(from, step, n, g.index.Broken[name], g.old.broken[name])})
	}
	t.OtherRules = len(names) - len(t.Rules)
	return t
}
