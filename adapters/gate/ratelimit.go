package gate

import (
	"net/http"
	"time"
)

const (
	// usualWait is the wait after a 429 that has no Retry-After.
	usualWait   = time.Minute
	longestWait = 7 * 24 * time.Hour
)

// asksToWait reports whether a response is a 429, or any other failure with a Retry-After.
func (r Response) asksToWait() bool {
	said := r.RateLimit.RetryAfter != nil || r.RateLimit.RetryAt != nil
	return r.Status == http.StatusTooManyRequests || said && r.Status >= http.StatusBadRequest
}

// heed stages the wait that a response asks for, if any.
func (t *transaction) heed(r Response) {
	if !r.asksToWait() {
		return
	}
	wait := usualWait
	if seconds := r.RateLimit.RetryAfter; seconds != nil {
		wait = time.Duration(min(*seconds, int64(longestWait/time.Second))) * time.Second
	} else if until := r.RateLimit.RetryAt; until != nil {
		wait = min(until.Sub(t.now), longestWait)
	}
	if until := t.now.Add(wait); until.After(t.NotBefore) {
		t.NotBefore = until
	}
}

// heed records the wait that the answer to a read asks for, if any.
func (a *Agent) heed(r Response) error {
	if !r.asksToWait() {
		return nil
	}
	return a.record(func(t *transaction) error {
		t.heed(r)
		t.note(eligibilityEvent, "the platform asks for a wait until %s", stamp(t.NotBefore))
		return nil
	})
}

func (t *transaction) waited() error {
	if t.now.Before(t.NotBefore) {
		return refuse(PlatformAskedToWait, "the platform has asked for a wait until %s, and nothing is sent before then", stamp(t.NotBefore))
	}
	return nil
}
