package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/internal/web/board"
	"continuum/lang/english"
	"continuum/resolver/reach"
)

// A drawing is barPitch wide for each bar and 100 high, and is stretched to fit.
const barPitch = 10

// barsPath outlines a bar for each count, on top of those under it. The least count still shows.
func barsPath(counts, under []int, tallest int) string {
	const leastHeight = 6
	height := func(count int) int {
		if count == 0 {
			return 0
		}
		return max(leastHeight, count*100/tallest)
	}
	var path []byte
	for i, count := range counts {
		if count == 0 {
			continue
		}
		base := 100
		if under != nil {
			base = max(leastHeight, base-height(under[i]))
		}
		path = strconv.AppendInt(append(path, 'M'), int64(i*barPitch+1), 10)
		path = strconv.AppendInt(append(path, ' '), int64(base), 10)
		path = append(strconv.AppendInt(append(path, "h8v-"...), int64(height(count)), 10), "h-8z"...)
	}
	return string(path)
}

type series struct{ passed, failed, undecided, trouble, all []int }

func seriesOf(bars []board.Bar) (s series) {
	for _, bar := range bars {
		s.passed, s.failed, s.undecided = append(s.passed, bar.Passed), append(s.failed, bar.Failed), append(s.undecided, bar.Undecided)
		s.trouble, s.all = append(s.trouble, bar.Failed+bar.Undecided), append(s.all, bar.Passed+bar.Failed+bar.Undecided)
	}
	return s
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// A spark is a system's last day, small.
type spark struct{ Passed, Failed, Undecided, Words string }

func sparkOf(bars []board.Bar) spark {
	s := seriesOf(bars)
	tallest := slices.Max(s.all)
	return spark{
		barsPath(s.passed, s.trouble, tallest), barsPath(s.failed, nil, tallest), barsPath(s.undecided, s.failed, tallest),
		fmt.Sprintf("Last 24 hours: %s, %s failed", reach.Counted(sum(s.all), "check"), grouped(sum(s.failed))),
	}
}

// A chart is a timeline, drawn. Violations have a scale of their own, or passes would dwarf them.
type chart struct {
	*board.Timeline
	Width, Tallest                 int
	Passed, Failed, Undecided      int
	PassPath, FailPath, UnsurePath string
	Each                           string // how long a bar is
	Ticks                          []string
	Targets                        []target
	Lines                          []ruleLine
}

// A target is the place to point at, for one bar.
type target struct {
	X           int
	Link, Words string
}

type ruleLine struct {
	Name, Path string
	Total      int
}

func chartOf(r *request, t *board.Timeline) *chart {
	if t.Bars == nil {
		return nil
	}
	s, step := seriesOf(t.Bars), t.Step
	c := &chart{
		Timeline: t, Width: len(t.Bars) * barPitch, Tallest: slices.Max(s.trouble), Each: lengthOf(step),
		Passed: sum(s.passed), Failed: sum(s.failed), Undecided: sum(s.undecided),
	}
	c.PassPath, c.FailPath, c.UnsurePath = barsPath(s.passed, nil, slices.Max(s.passed)), barsPath(s.failed, nil, c.Tallest), barsPath(s.undecided, s.failed, c.Tallest)
	first, layout := t.Bars[0].From.Unix(), "2 Jan 15:04"
	if step < 60 {
		layout = "2 Jan 15:04:05"
	} else if step >= 86400 {
		layout = "2 Jan 2006"
	}
	for _, bars := range [...]int{0, len(t.Bars) / 2, len(t.Bars)} {
		c.Ticks = append(c.Ticks, time.Unix(first+int64(bars)*step, 0).UTC().Format(layout))
	}
	link := r.With("from", "", "last", "", "to", "")
	if strings.Contains(link, "?") {
		link += "&from="
	} else {
		link += "?from="
	}
	for i, bar := range t.Bars {
		if s.all[i] > 0 {
			c.Targets = append(c.Targets, target{
				i * barPitch, link + bar.From.Format(time.RFC3339) + "&to=" + time.Unix(bar.From.Unix()+step, 0).UTC().Format(time.RFC3339),
				fmt.Sprintf("%s: %d failed, %d not fully checked, %d passed", bar.From.Format(layout), bar.Failed, bar.Undecided, bar.Passed),
			})
		}
	}
	tallest := 1
	for _, rule := range t.Rules {
		tallest = max(tallest, slices.Max(rule.Counts))
	}
	for _, rule := range t.Rules {
		c.Lines = append(c.Lines, ruleLine{rule.Name, barsPath(rule.Counts, nil, tallest), rule.Total})
	}
	return c
}

func lengthOf(seconds int64) string {
	for _, unit := range [...]struct {
		seconds int64
		name    string
	}{{86400, "day"}, {3600, "hour"}, {60, "minute"}} {
		if seconds%unit.seconds == 0 {
			return english.Count(int(seconds/unit.seconds), unit.name)
		}
	}
	return english.Count(int(seconds), "second")
}
