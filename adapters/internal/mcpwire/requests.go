package mcpwire

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// ErrEnded is the error of a request whose peer has gone.
var ErrEnded = errors.New("the connection has ended")

// A Refusal is a peer's JSON-RPC error.
type Refusal struct {
	Code    int
	Message string
}

func (r *Refusal) Error() string { return plain.Escaped(plain.Abridged(scrub.Text(r.Message))) }

// IsUnknownMethod reports whether a peer has said that it lacks a method.
func IsUnknownMethod(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == mcp.METHOD_NOT_FOUND
}

// A Requester makes requests of its own on a connection that also carries other
// people's. Its ids have a random part, so they meet nobody else's.
type Requester struct {
	send   func(line []byte) error
	prefix string
	ended  chan struct{}
	end    func()

	mutex   sync.Mutex
	last    int
	waiting map[string]chan Object
}

// NewRequester returns a requester that writes its requests with send.
func NewRequester(send func(line []byte) error) *Requester {
	r := &Requester{send: send, prefix: "continuum-" + rand.Text()[:8] + "-", ended: make(chan struct{}), waiting: map[string]chan Object{}}
	r.end = sync.OnceFunc(func() { close(r.ended) })
	return r
}

// Request waits for the result. params may be nil.
func (r *Requester) Request(ctx context.Context, method mcp.MCPMethod, params Object) (Object, error) {
	answered := make(chan Object, 1)
	r.mutex.Lock()
	r.last++
	id := r.prefix + strconv.Itoa(r.last)
	r.waiting[id] = answered
	r.mutex.Unlock()
	defer r.take(id)

	request := NewMessage()
	request["id"], request["method"], request["params"] = Encode(id), Encode(method), params.JSON()
	if err := r.send(request.Line()); err != nil {
		return nil, err
	}
	select {
	case answer := <-answered:
		return resultOf(answer)
	case <-ctx.Done():
		_ = r.send(CancellationLine(request["id"])) // the request has failed either way
		return nil, fmt.Errorf("%s was not answered: %w", method, ctx.Err())
	case <-r.ended:
		if len(answered) > 0 {
			return resultOf(<-answered)
		}
		return nil, ErrEnded
	}
}

func resultOf(answer Object) (Object, error) {
	if failure := answer.Object("error"); failure != nil {
		code, _ := strconv.Atoi(string(failure["code"]))
		return nil, &Refusal{code, failure.Text("message")}
	}
	if result := answer.Object("result"); result != nil {
		return result, nil
	}
	return nil, errors.New("the answer has neither a result nor an error")
}

func (r *Requester) take(id string) chan Object {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	answered := r.waiting[id]
	delete(r.waiting, id)
	return answered
}

// Receive reports whether a message answers one of the requester's own requests, however late.
func (r *Requester) Receive(message Object) bool {
	id := message.Text("id")
	if message["method"] != nil || !strings.HasPrefix(id, r.prefix) {
		return false
	}
	if answered := r.take(id); answered != nil {
		answered <- message
	}
	return true
}

// End fails every request, present and future.
func (r *Requester) End() { r.end() }

// Limits of a list that is read in pages.
const (
	maxPages     = 1000
	maxListBytes = MaxMessageBytes
)

// List returns the items under a key, from all the pages of a list. meta, which may be nil, is each request's _meta.
func (r *Requester) List(ctx context.Context, method mcp.MCPMethod, key string, meta jsontext.Value) (items []jsontext.Value, err error) {
	params, size := Object{}, 0
	if meta != nil {
		params["_meta"] = meta
	}
	for range maxPages {
		page, err := r.Request(ctx, method, params)
		if err != nil {
			return nil, err
		}
		items, size = append(items, page.List(key)...), size+len(page[key])
		if size > maxListBytes {
			break
		}
		if page.Text("nextCursor") == "" {
			return items, nil
		}
		params["cursor"] = page["nextCursor"]
	}
	return nil, fmt.Errorf("the answer to %s is over the limit of %d pages or 32 MiB", method, maxPages)
}
