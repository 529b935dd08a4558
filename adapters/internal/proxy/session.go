package proxy

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
)

// Limits of one session.
const (
	maxFlights = 4096 // requests that wait for their answers
	maxKept    = 1000 // each of paused calls, tasks and questions to the user
)

// A session is one client's conversation with the servers.
type session struct {
	*Proxy
	toClient func(line []byte) // must not keep the line
	server   upstream.Conn
	// These make the proxy's own requests.
	askServer, askClient *mcpwire.Requester

	ended    chan struct{} // closed once the servers have gone
	cause    error         // of that
	finished chan struct{} // closed once the client has gone, and nothing is owed to it
	end      sync.Once
	working  sync.WaitGroup // on calls that wait for the tools' list, or for the user

	mutex        sync.Mutex
	flights      map[string]*flight // by request id; nil once the session has ended
	paused       []*flight          // calls that the server wants more input for, oldest first
	tasks        []*flight          // calls that have become tasks, oldest first
	questions    []question
	tools        *catalogue // nil until they have been listed
	toolsExpired bool       // the list may have changed since
	held         []*request // the client's messages that wait for that list
	heldBytes    int
	client       clientInfo
	roots        []string // the directories that the client has offered to the servers
}

// A flight is a request that has not yet been answered.
type flight struct {
	id        jsontext.Value
	method    mcp.MCPMethod
	modern    bool
	firstPage bool   // of a list
	task      string // that it asks about, or has become

	// Of a tools/call:
	call      *toolcall.Call
	callID    string
	pending   bool // some entity has taken it, so its ending must be reported
	forgiving bool // an error means that it had no effect
	brought   []decisions.Summary

	// These are guarded by the session's mutex.
	cancelled  bool
	stopAsking context.CancelFunc // not nil while its user is being asked
}

func (p *Proxy) open(toClient func(line []byte)) (s *session, err error) {
	p.start()
	s = &session{Proxy: p, toClient: toClient, flights: map[string]*flight{}, ended: make(chan struct{}), finished: make(chan struct{})}
	s.askServer = mcpwire.NewRequester(func(line []byte) error { return s.server.Send(line) })
	s.askClient = mcpwire.NewRequester(func(line []byte) error {
		toClient(line)
		return nil
	})
	s.server, err = p.Connect(upstream.Handler{Message: s.fromServer, Ended: s.finish})
	return s, err
}

// finish answers every request that still waits. A call among them may have had its effect.
func (s *session) finish(cause error) {
	s.end.Do(func() {
		s.askServer.End()
		s.askClient.End()
		s.mutex.Lock()
		flights, paused := slices.Collect(maps.Values(s.flights)), s.paused
		s.flights, s.paused = nil, nil
		s.mutex.Unlock()
		for _, f := range slices.Concat(flights, paused) {
			s.settle(f, govern.Unsure)
		}
		for _, f := range flights {
			if !f.cancelled {
				s.toClient(upstream.LostAnswer(f.id, cmp.Or(cause, errEnded)))
			}
		}
		s.cause = cause
		close(s.ended)
	})
}

var errEnded = errors.New("the server ended before it answered")

// stop ends the servers. It does not wait long for a client that has stopped reading.
func (s *session) stop() {
	s.server.Stop()
	done := make(chan struct{})
	go func() {
		s.finish(nil)
		s.working.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// closeInput lets the servers answer what they have been sent, and then end by themselves.
func (s *session) closeInput() {
	const grace = 3 * time.Second
	s.askClient.End()
	s.working.Wait()
	s.server.CloseInput()
	for {
		select {
		case <-s.ended:
			return
		case <-time.After(grace):
		}
		if !s.owesAnswers() {
			close(s.finished)
			return
		}
	}
}

func (s *session) owesAnswers() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, f := range s.flights {
		if !f.cancelled && f.method != mcp.MethodSubscriptionsListen {
			return true
		}
	}
	return false
}

// mayStart returns why a request with this id cannot start, or nil. The caller holds the mutex.
func (s *session) mayStart(id jsontext.Value) error {
	if len(s.flights) >= maxFlights {
		// A server need not answer a call that was cancelled. One that is dropped here stays counted.
		maps.DeleteFunc(s.flights, func(_ string, f *flight) bool { return f.cancelled })
	}
	switch {
	case s.flights == nil:
		return errors.New("the server has ended")
	case s.flights[mcpwire.IDKey(id)] != nil:
		return errors.New("a request with this id is still in progress")
	case len(s.flights) >= maxFlights:
		return errors.New("the session is at its limit of 4,096 requests in progress")
	}
	return nil
}

// register makes a request one that waits for its answer.
func (s *session) register(f *flight) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := s.mayStart(f.id)
	if err == nil {
		s.flights[mcpwire.IDKey(f.id)] = f
	}
	return err
}

// land returns the request that a server's answer is for, which then waits no more; or nil.
func (s *session) land(id jsontext.Value) *flight {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := mcpwire.IDKey(id)
	f := s.flights[key]
	if f == nil || f.stopAsking != nil {
		return nil
	}
	delete(s.flights, key)
	return f
}

// send passes a request to the server, or else answers it.
func (s *session) send(f *flight, line []byte) {
	if err := s.register(f); err != nil {
		s.settle(f, govern.Failed)
		s.toClient(mcpwire.ErrorLine(f.id, mcp.INVALID_REQUEST, err))
	} else if err := s.server.Send(mcpwire.OneLine(line)); err != nil && s.land(f.id) != nil {
		s.settle(f, govern.Unsure)
		s.toClient(upstream.LostAnswer(f.id, errors.New("the server has closed its input")))
	}
}

// keep appends to a list, and drops its oldest item past the limit.
func keep[T any](list []T, item T) []T { return append(list[max(0, len(list)+1-maxKept):], item) }
