// Package webclient makes requests to addresses that may hold a secret. Its
// errors name the host and nothing more, and no redirect takes a credential elsewhere.
package webclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// MaxReply is the size of the largest reply that is read.
const MaxReply = 64 << 20

// ParseURL reads an http or https address.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err == nil && address.Scheme != "http" && address.Scheme != "https", !strings.Contains(text, "://"):
		return nil, errors.New("the address must start with https:// or http://")
	// Part of a password would pass for the host.
	case err != nil || address.Hostname() == "" || address.User == nil && address.Port() != "" && strings.Contains(address.Fragment, "@"):
		return nil, errors.New("the address cannot be read; write https://host:port/path, and percent-encode @ / ? # % and spaces in a password")
	}
	return address, nil
}

// A Reply is a whole answer, of any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	host   string
}

// Refusal returns an error unless the status is one of success.
func (r *Reply) Refusal() error {
	if r.Status/100 == 2 {
		return nil
	}
	words := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.host, r.Status, http.StatusText(r.Status)))
	if r.Status/100 == 3 {
		words += "; give the address that it leads to"
	}
	return errors.New(words)
}

// A Request is one call.
type Request struct {
	URL     *url.URL
	Headers map[string]string
	JSON    []byte      // makes it a POST
	TLS     *tls.Config // nil for the system's roots

	// Once makes a redirect the reply, so that nothing is ever sent twice.
	Once bool
}

// Do makes the call on a connection of its own, so that nothing stays open between runs.
func (r Request) Do(ctx context.Context) (*Reply, error) {
	reply, err := r.do(ctx)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // the rest quotes the address
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.URL.Host, err)
	}
	return reply, nil
}

func (r Request) do(ctx context.Context) (*Reply, error) {
	method := http.MethodGet
	if r.JSON != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), strings.NewReader(string(r.JSON)))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"User-Agent": {"continuum"}, "Accept": {"application/json, */*;q=0.5"}, "Cache-Control": {"no-cache"}}
	if r.JSON != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: r.TLS, DisableKeepAlives: true},
		CheckRedirect: withinOrigin,
	}
	if r.Once {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	if len(body) > MaxReply {
		err = fmt.Errorf("the reply is over the limit of %d MiB", MaxReply>>20)
	}
	return &Reply{response.StatusCode, response.Header, body, r.URL.Host}, err
}

// withinOrigin also stops a POST from turning into a GET, whose success would pass for delivery.
func withinOrigin(next *http.Request, earlier []*http.Request) error {
	const most = 5
	if first := earlier[0]; len(earlier) > most || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// RetryAfter returns how long a reply asks its caller to wait, in either form of the header.
func (r *Reply) RetryAfter() (wait time.Duration, asked bool) {
	text := strings.TrimSpace(r.Header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	// The server's own clock is the one that its date is by.
	if sent, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		return max(until.Sub(sent), 0), true
	}
	return max(time.Until(until), 0), true
}

// DoPatiently is Do, but tries again after a 429, a few times, if ctx leaves time for the wait that the server asks.
func (r Request) DoPatiently(ctx context.Context) (*Reply, error) {
	const attempts, longestWait = 4, time.Minute
	for attempt := 1; ; attempt++ {
		reply, err := r.Do(ctx)
		if err != nil || reply.Status != http.StatusTooManyRequests || attempt == attempts {
			return reply, err
		}
		wait, asked := reply.RetryAfter()
		if !asked {
			wait = 250 * time.Millisecond << attempt
		}
		if deadline, limited := ctx.Deadline(); wait > longestWait || limited && wait >= time.Until(deadline) {
			return reply, nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply, nil
		}
	}
}
