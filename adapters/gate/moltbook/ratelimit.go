package moltbook

import (
	"net/http"
	"strconv"

	"continuum/adapters/gate"
)

func rateLimit(header http.Header) gate.RateLimit {
	number := func(name string) *int64 {
		if n, err := strconv.ParseInt(header.Get(name), 10, 64); err == nil {
			return &n
		}
		return nil
	}
	quota := func(suffix string) gate.Quota {
		return gate.Quota{Limit: number("X-RateLimit-Limit" + suffix), Remaining: number("X-RateLimit-Remaining" + suffix), Reset: number("X-RateLimit-Reset" + suffix)}
	}
	limit := gate.RateLimit{Quota: quota("")}
	for _, window := range []string{"short", "medium", "long"} {
		if q := quota("-" + window); q != (gate.Quota{}) {
			if limit.Windows == nil {
				limit.Windows = map[string]gate.Quota{}
			}
			limit.Windows[window] = q
		}
	}
	if seconds := number("Retry-After"); seconds != nil && *seconds >= 0 {
		limit.RetryAfter = seconds
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		limit.RetryAt = &date
	}
	return limit
}
