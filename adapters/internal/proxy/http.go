package proxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcpwire"
)

// Limits of a Listener.
const (
	maxSessions = 64
	idleLimit   = 30 * time.Minute
)

// A Listener serves clients on Streamable HTTP. It belongs behind an httpguard.Guard.
//
// Each client that shakes hands has a session, with servers of its own. Requests
// of revision 2026-07-28 have no handshake, and share one.
type Listener struct {
	proxy  *Proxy
	budget httpguard.MemoryBudget

	mutex    sync.Mutex
	sessions map[string]*webSession // by id, which is "" for the shared one; nil once it is closed
	stopping sync.WaitGroup
}

// NewListener returns a listener with no session.
func NewListener(p *Proxy) *Listener {
	return &Listener{proxy: p, budget: httpguard.NewMemoryBudget(), sessions: map[string]*webSession{}}
}

// Close ends every session, and waits for their servers to go.
func (l *Listener) Close() error {
	l.mutex.Lock()
	for _, s := range l.sessions {
		s.leave()
	}
	l.sessions = nil
	l.mutex.Unlock()
	l.stopping.Wait()
	return l.proxy.Gate.Flush()
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !mcpwire.CheckHTTP(w, r) {
		return
	}
	if r.Method == http.MethodPost {
		l.post(w, r)
		return
	}
	if r.Header.Get(mcp.HeaderSessionID) == "" || r.Method != http.MethodGet && r.Method != http.MethodDelete {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "use POST; GET and DELETE need a session", http.StatusMethodNotAllowed)
		return
	}
	switch s := l.find(w, r); {
	case s == nil:
	case r.Method == http.MethodDelete:
		l.mutex.Lock()
		delete(l.sessions, r.Header.Get(mcp.HeaderSessionID))
		l.mutex.Unlock()
		s.leave()
	default:
		s.listen(w, r)
	}
}

// find returns the session that a request names, or else answers it.
func (l *Listener) find(w http.ResponseWriter, r *http.Request) *webSession {
	id := r.Header.Get(mcp.HeaderSessionID)
	if id == "" {
		http.Error(w, "send initialize first, and then its "+mcp.HeaderSessionID+" with each request", http.StatusBadRequest)
		return nil
	}
	l.mutex.Lock()
	s := l.sessions[id]
	l.mutex.Unlock()
	if s == nil {
		http.Error(w, "this session has ended; send initialize again", http.StatusNotFound)
	}
	return s
}

func (l *Listener) post(w http.ResponseWriter, r *http.Request) {
	body, release, err := l.receive(r)
	if err != nil {
		http.Error(w, "the request did not arrive whole, or the proxy is too busy: "+err.Error(), http.StatusRequestTimeout)
		return
	}
	defer release()
	message := mcpwire.Parse(body)
	request, err := readRequest(body)
	if err != nil {
		code := mcp.INVALID_REQUEST
		if message.Flaw != nil && !message.WellFormed {
			code = mcp.PARSE_ERROR
		}
		mcpwire.WriteReply(w, message.Refuse(code, err), message, r.Header)
		return
	}
	if refusal, refused := message.CheckVersion(r.Header); refused && request.method != "" && request.hasID() {
		mcpwire.WriteReply(w, refusal, message, r.Header)
		return
	}
	var s *webSession
	switch isModern := message.IsModern() || mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)); {
	case isModern && (request.method == "" || !request.hasID()):
		// In the shared session it could only be about another client's request.
		w.WriteHeader(http.StatusAccepted)
		return
	case isModern && request.method == mcp.MethodInitialize:
		mcpwire.WriteReply(w, message.Refuse(mcp.METHOD_NOT_FOUND, errors.New("this revision has no initialize")), message, r.Header)
		return
	case isModern:
		s, err = l.open("")
	case request.method == mcp.MethodInitialize && request.hasID():
		id := rand.Text()
		if s, err = l.open(id); err == nil {
			w.Header().Set(mcp.HeaderSessionID, id)
		}
	default:
		s = l.find(w, r)
	}
	if err != nil {
		l.proxy.say("a client was turned away: %v", err)
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else if s != nil {
		s.post(w, r, request, message)
	}
}

// receive reserves memory for a large body before it reads it. A small one needs
// none, so the answer that a waiting call needs from its client can always get in.
func (l *Listener) receive(r *http.Request) (body []byte, release func(), err error) {
	const small = 128 << 10
	if body, err = io.ReadAll(io.LimitReader(r.Body, small)); err != nil || len(body) < small {
		return body, func() {}, err
	}
	size := r.ContentLength
	if size < 0 || size > mcpwire.MaxMessageBytes {
		size = mcpwire.MaxMessageBytes
	}
	ctx, cancel := context.WithTimeout(r.Context(), httpguard.CallTimeout)
	defer cancel()
	if release, err = l.budget.Reserve(ctx, size); err != nil {
		return nil, nil, err
	}
	if body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), io.LimitReader(r.Body, mcpwire.MaxMessageBytes+1-small))); err != nil {
		release()
	}
	return body, release, err
}

// open returns a session, and starts it if need be.
func (l *Listener) open(id string) (*webSession, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.sessions == nil {
		return nil, errors.New("the proxy is stopping")
	}
	if s := l.sessions[id]; s != nil {
		return s, nil
	}
	if len(l.sessions) >= maxSessions && !l.dropIdlest() {
		return nil, errors.New("the proxy is at its limit of 64 sessions in use")
	}
	s, err := openWebSession(l.proxy, id == "")
	if err != nil {
		return nil, err
	}
	l.sessions[id] = s
	l.stopping.Go(func() {
		s.waitForEnd()
		l.mutex.Lock()
		if l.sessions[id] == s {
			delete(l.sessions, id)
		}
		l.mutex.Unlock()
		s.stop()
		close(s.stopped)
	})
	return s, nil
}

// dropIdlest makes room, since many clients never delete their sessions. The caller holds the mutex.
func (l *Listener) dropIdlest() bool {
	idlest := slices.MaxFunc(slices.Collect(maps.Keys(l.sessions)), func(a, b string) int {
		return int(l.sessions[a].idleFor().Milliseconds() - l.sessions[b].idleFor().Milliseconds())
	})
	if l.sessions[idlest].idleFor() == 0 {
		return false
	}
	l.sessions[idlest].leave()
	delete(l.sessions, idlest)
	return true
}
