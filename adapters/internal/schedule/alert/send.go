package alert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/webclient"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// A Refusal is a receiver's answer that it has not taken an alert.
type Refusal struct {
	error
	Status     int
	RetryAfter time.Duration // zero if it asked for no wait
}

// Send returns nil only if the channel has taken the alert. It waits out a Retry-After if ctx has the time.
func Send(ctx context.Context, to config.Channel, a *runs.Alert) error {
	switch {
	case to.Alertmanager:
		page, _, _ := strings.Cut(a.URL, "/instances/")
		return Refresh(ctx, to, Snapshot{System: a.System, Page: page, Active: slices.Concat(a.New, a.Unlisted.Active), Ended: slices.Concat(a.Resolved, a.Unlisted.Ended)})
	case to.Slack:
		return post(ctx, to, a.ID, forSlack(a))
	}
	return post(ctx, to, a.ID, forWebhook(*a))
}

func post[Body any](ctx context.Context, to config.Channel, id string, body Body) (err error) {
	request := webclient.Request{URL: to.URL, Headers: map[string]string{}}
	if id != "" {
		request.Headers["Idempotency-Key"] = id
	}
	maps.Copy(request.Headers, to.Headers)
	if request.JSON, err = json.Marshal(body, json.Deterministic(true)); err != nil {
		return err
	}
	reply, err := request.DoPatiently(ctx)
	if err != nil {
		return err
	}
	if err = reply.Refusal(); err == nil {
		return nil
	}
	if reason := reasonIn(reply.Body, to); reason != "" {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	wait, _ := reply.RetryAfter()
	return &Refusal{err, reply.Status, min(wait, runs.MaxRetryAfter)}
}

// reasonIn returns the start of a refusal's body. A receiver may echo the address or a header, which are secrets.
func reasonIn(body []byte, to config.Channel) string {
	const mostRead, shortestSecret = 64 << 10, 6
	text := strings.Join(strings.Fields(strings.ToValidUTF8(string(body[:min(len(body), mostRead)]), "")), " ")
	if strings.HasPrefix(text, "<") { // a page of HTML or XML explains nothing in its first line
		return ""
	}
	password, _ := to.URL.User.Password()
	parts := slices.Concat([]string{to.URL.EscapedPath(), to.URL.Path, to.URL.RawQuery, password}, slices.Collect(maps.Values(to.Headers)))
	for _, part := range parts {
		for secret := range strings.FieldsFuncSeq(part, func(r rune) bool { return strings.ContainsRune("/&= ", r) }) {
			if len(secret) >= shortestSecret {
				text = strings.ReplaceAll(text, secret, "…")
			}
		}
	}
	return plain.Abridged(scrub.Text(text))
}

// blamesTheAlert reports whether another alert might be taken where this one was not. A status that is usually about
// the receiver counts only after several attempts.
func blamesTheAlert(err error, attempts int) bool {
	const attemptsBeforeDoubt = 3
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || refusal.RetryAfter > 0 {
		return false
	}
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusGatewayTimeout:
		return false
	}
	return attempts >= attemptsBeforeDoubt
}

// SendBatch sends alerts in order, and stops at a failure that every alert would meet. An alert that is rejected for
// what it holds is replaced by a bare one. If that is rejected too, it is given up only once a later alert has arrived,
// so a channel that rejects everything loses nothing.
func SendBatch(ctx context.Context, to config.Channel, batch *runs.AlertBatch) {
	if len(batch.Alerts) == 0 {
		return
	}
	attempts := batch.Attempts + 1
	batch.Retry = runs.Retry{}
	var rejections []string
	for i, a := range batch.Alerts {
		err := Send(ctx, to, a)
		if err != nil && batch.Failure == "" {
			batch.Retry = runs.Retry{Attempts: attempts, Failure: err.Error()}
		}
		if blamesTheAlert(err, attempts) {
			rejections = append(rejections, fmt.Sprintf("alert %s was rejected, and will not be sent again: %v", a.ID, err))
			if err = Send(ctx, to, a.Bare()); blamesTheAlert(err, attempts) {
				continue
			}
		}
		if refusal, refused := errors.AsType[*Refusal](err); refused && refusal.RetryAfter > 0 {
			batch.NotBefore = time.Now().Add(refusal.RetryAfter).UTC()
		}
		if err != nil {
			return
		}
		batch.Arrived, batch.Retry, batch.GivenUp = i+1, runs.Retry{}, append(batch.GivenUp, rejections...)
		attempts, rejections = 1, nil
	}
}
