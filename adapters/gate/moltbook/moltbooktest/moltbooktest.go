// Package moltbooktest is a stand-in for Moltbook, on loopback.
package moltbooktest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is one that the platform received.
type Request struct{ Method, Path, Authorization, Body string }

// A Reply is a response for the platform to give.
type Reply struct {
	Status  int // zero closes the connection without a reply
	Body    string
	Headers map[string]string
	Before  func() // runs first, unless it is nil
}

// The routes that a Reply can be queued for.
const (
	Status = "GET status"
	Feed   = "GET posts"
	Write  = "POST posts" // and comments
	Verify = "POST verify"
)

// A Platform has a claimed account, and publishes every write, unless it is told otherwise.
type Platform struct {
	*httptest.Server

	mu       sync.Mutex
	queued   map[string][]Reply
	received map[string][]Request
}

// Start returns a platform, which must be closed. Its URL is the configuration's "platform".
func Start() *Platform {
	p := &Platform{queued: map[string][]Reply{}, received: map[string][]Request{}}
	p.Server = httptest.NewServer(http.HandlerFunc(p.serve))
	return p
}

// Queue sets the next replies of a route.
func (p *Platform) Queue(route string, replies ...Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued[route] = append(p.queued[route], replies...)
}

// Received returns what came to a route.
func (p *Platform) Received(route string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received[route])
}

// Challenged is the reply to a write that stays hidden until it is verified.
func Challenged(id string, expires time.Time) Reply {
	return Reply{Status: http.StatusCreated, Body: fmt.Sprintf(
		`{"success":true,"post":{"id":%q,"verification_status":"pending","verification":{"verification_code":"code-%s","challenge_text":"a riddle","expires_at":%q}}}`,
		id, id, expires.Format(time.RFC3339Nano))}
}

func (p *Platform) next(r *http.Request, body string) Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := r.URL.EscapedPath()
	route := r.Method + " " + strings.Replace(path[strings.LastIndexByte(path, '/')+1:], "comments", "posts", 1)
	p.received[route] = append(p.received[route], Request{r.Method, r.RequestURI, r.Header.Get("Authorization"), body})
	if queued := p.queued[route]; len(queued) > 0 {
		p.queued[route] = queued[1:]
		return queued[0]
	}
	usual, known := map[string]string{
		Status: `{"status":"claimed"}`,
		Feed:   `{"success":true,"posts":[],"has_more":false}`,
		Write:  fmt.Sprintf(`{"success":true,"post":{"id":"p%d","verification_status":"verified"}}`, len(p.received[Write])),
		Verify: `{"success":true}`,
	}[route]
	if !known {
		return Reply{Status: http.StatusNotFound, Body: `{"success":false,"error":"no such route"}`}
	}
	return Reply{Status: http.StatusOK, Body: usual}
}

func (p *Platform) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what did arrive is what a test wants to see
	reply := p.next(r, string(body))
	if reply.Before != nil {
		reply.Before()
	}
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body) // the client may have gone
}
