package eval

import (
	"sort"
	"strings"
	"time"
)

// A period is a stretch of the calendar, of which a window covers the current one.
type period uint8

const (
	dayPeriod  period = iota
	weekPeriod        // from Monday
	monthPeriod
)

// parsePeriod reads "today", "this week" or "this month", and the zone that may follow.
func parsePeriod(text string) (p period, zone string, ok bool) {
	text = strings.Join(strings.Fields(text), " ") + " "
	for i, name := range [...]string{dayPeriod: "today ", weekPeriod: "this week ", monthPeriod: "this month "} {
		rest, found := strings.CutPrefix(text, name)
		if found && rest == "" {
			return period(i), "UTC", true
		} else if found {
			return period(i), strings.TrimSpace(rest), true
		}
	}
	return 0, "", false
}

// start returns the first moment of the period that holds t, in the zone of t.
// It searches, since a change of clocks can skip or repeat midnight.
func (p period) start(t time.Time) time.Time {
	daysBack := 0
	switch p {
	case weekPeriod:
		daysBack = (int(t.Weekday()) + 6) % 7
	case monthPeriod:
		daysBack = t.Day() - 1
	case dayPeriod:
	}
	first := dateOf(t).AddDate(0, 0, -daysBack)
	span := (daysBack*24 + 26) * 60 * 60
	earliest := t.Truncate(time.Second).Add(-time.Duration(span) * time.Second)
	at := func(second int) time.Time { return earliest.Add(time.Duration(second) * time.Second) }
	return at(sort.Search(span, func(second int) bool { return !dateOf(at(second)).Before(first) }))
}

// dateOf returns the date on the wall where t is, as a day in UTC.
func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
