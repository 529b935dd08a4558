package gate

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/gate/detect"
	"continuum/adapters/scrub"
)

// Timeout bounds each call to a platform.
const Timeout = 10 * time.Second

// A Transport carries what was approved, and reports what came back. It judges
// nothing, alters nothing, and never sleeps or tries again.
type Transport interface {
	Eligibility(context.Context) (Eligibility, Response)
	Feed(context.Context, FeedQuery) (Feed, Response)
	// Write returns an error only if nothing has left this machine.
	Write(context.Context, Envelope) (Written, Response, error)
	Verify(ctx context.Context, code, answer string) (Condition, Response)
}

// A Response is a platform's reply, whatever its status.
type Response struct {
	Status    int               `json:"status_code,omitzero"` // zero if there was none
	Body      jsontext.Value    `json:"platform_response,omitzero"`
	Headers   map[string]string `json:"platform_headers,omitempty"` // by name, in lower case
	RateLimit RateLimit         `json:"rate_limit,omitzero"`
	Failure   string            `json:"failure,omitempty"` // why there was none, or it could not be read
}

// A RateLimit holds a response's rate-limit headers. Only Retry-After delays later sends. A malformed header is left out.
type RateLimit struct {
	Quota
	RetryAfter *int64     `json:"retry_after_seconds,omitzero"`
	RetryAt    *time.Time `json:"retry_after_date,omitzero"`
	// Windows are the short, medium and long variants, whose resets are durations.
	Windows map[string]Quota `json:"windows,omitempty"`
}

// A Quota is one limit, in the platform's own numbers.
type Quota struct {
	Limit     *int64 `json:"limit,omitzero"`
	Remaining *int64 `json:"remaining,omitzero"`
	Reset     *int64 `json:"reset,omitzero"`
}

// Eligibility mirrors whether the platform lets the account write.
type Eligibility string

// Only Claimed allows a write.
const (
	Claimed      Eligibility = "claimed"
	PendingClaim Eligibility = "pending_claim"
	KeyRejected  Eligibility = "key_rejected"
	Undetermined Eligibility = "unknown"
)

// A FeedQuery picks a page of posts.
type FeedQuery struct{ Submolt, Order, Cursor string }

// A Feed is what the gate reads from a page; the posts are in the Response.
type Feed struct {
	IDs        []string `json:"post_ids"`
	NextCursor string   `json:"next_cursor,omitempty"`
	HasMore    bool     `json:"has_more"`
}

// Written is what a successful reply says about the new content.
type Written struct {
	ContentID string
	Challenge *Challenge
	// Doubt, if it is not empty, says why it is unknown whether the content is published.
	Doubt string
	// Denied says that the body contradicts the status.
	Denied bool
}

// A Challenge keeps content hidden until it is answered. The gate has no solver.
type Challenge struct {
	Code      string    `json:"verification_code"`
	Text      string    `json:"challenge_text"`
	ExpiresAt time.Time `json:"expires_at"`
}

// A Condition classifies the reply to an answer.
type Condition string

// The conditions that settle a verification. Any other leaves it in doubt.
const (
	Accepted Condition = "C1-1"
	Rejected Condition = "C1-2"
	Gone     Condition = "C1-3"
	NotFound Condition = "C1-4"
)

// clean removes the secrets from a reply, since a platform may echo the key.
func (a *Agent) clean(r Response) Response {
	key := a.options.Key.Reveal()
	// Formatting the JSON decodes any escapes that would hide a secret.
	if body := r.Body.Clone(); body.Format() == nil {
		r.Body = scrub.JSON([]byte(detect.RedactKeys(string(body), key)))
	} else {
		r.Body = nil
	}
	if r.Body != nil && (!r.Body.IsValid() || detect.Credential(string(r.Body), key).Rule == detect.OwnKey) {
		r.Body = jsontext.Value(`"[REDACTED:platform-key]"`)
	}
	headers := make(map[string]string, len(r.Headers))
	for name, value := range r.Headers {
		headers[a.cleanText(name)] = scrub.Field(name, a.cleanText(value))
	}
	r.Headers, r.Failure = headers, a.cleanText(r.Failure)
	return r
}

func (a *Agent) cleanText(text string) string {
	return scrub.Text(a.withoutKey(strings.ToValidUTF8(text, "?")))
}

func (a *Agent) connected() error {
	switch {
	case a.transport == nil:
		return refuse(NoTransport, `no platform is configured, so nothing touches the network; a person sets "platform" in the configuration`)
	case a.options.Key.Reveal() == "":
		return refuse(NoTransport, "there is no key; set %s", KeyVariable)
	}
	return nil
}

// SafeRead is the retry category of every read.
const SafeRead Retry = "safe_read"

// A Reading is the result of a read. No freeze, pause or kill switch stops one.
type Reading struct {
	Outcome     Outcome     `json:"outcome"`
	Retry       Retry       `json:"retry_category"`
	Eligibility Eligibility `json:"eligibility,omitempty"`
	Feed        *Feed       `json:"feed,omitzero"`
	Response
}

func (a *Agent) reading(response Response, understood bool) *Reading {
	r := &Reading{Outcome: Failure, Retry: SafeRead, Response: a.clean(response)}
	if response.Status == 200 && understood {
		r.Outcome = Success
	}
	return r
}

// Health asks whether the account may write, and logs the answer.
func (a *Agent) Health(ctx context.Context) (*Reading, error) {
	reading, err := a.askEligibility(ctx)
	if err != nil {
		return nil, err
	}
	return reading, a.govern(func(t *transaction) error { t.mirror(reading.Eligibility); return nil })
}

func (a *Agent) askEligibility(ctx context.Context) (*Reading, error) {
	if err := a.connected(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	state, response := a.transport.Eligibility(ctx)
	reading := a.reading(response, state == Claimed || state == PendingClaim)
	reading.Eligibility = state
	return reading, nil
}

func (t *transaction) mirror(state Eligibility) {
	if t.Eligibility != state {
		t.Eligibility = state
		noteWith(t, eligibilityEvent, struct {
			State Eligibility `json:"state"`
			At    time.Time   `json:"timestamp"`
		}{state, t.now}, "the platform's word on the account is now: %s", state)
	}
}

// Feed reads a page of posts. Its text is hostile: give it to the model only through ModelContext.
func (a *Agent) Feed(ctx context.Context, query FeedQuery) (*Reading, error) {
	if err := a.connected(); err != nil {
		return nil, err
	}
	// A cursor may look like another service's token.
	if err := a.guard(ctx, query.Submolt+"\n"+query.Order+"\n"+query.Cursor, detect.Secret, detect.Suspected); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	feed, response := a.transport.Feed(ctx, query)
	reading := a.reading(response, response.Failure == "")
	if reading.Outcome == Success {
		for i, id := range feed.IDs {
			feed.IDs[i] = a.withoutKey(id)
		}
		feed.NextCursor = a.withoutKey(feed.NextCursor)
		reading.Feed = &feed
	}
	return reading, nil
}
