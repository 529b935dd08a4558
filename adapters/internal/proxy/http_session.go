package proxy

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy/upstream"
)

const (
	// keepAlive is how often an idle stream gets a comment, so that nothing on the way closes it.
	keepAlive    = 15 * time.Second
	writeTimeout = 30 * time.Second
)

// A webSession is a session whose client is a number of HTTP responses. It puts each message on the right one.
type webSession struct {
	*session
	shared  bool // by every client of revision 2026-07-28
	lastID  atomic.Int64
	left    chan struct{}
	leave   func()
	stopped chan struct{}

	routing  sync.Mutex
	streams  []*stream // oldest first
	backlog  [][]byte  // messages that have come while no stream was open
	lastUsed time.Time
}

// A stream is a response that is open. One that answers no request has no id.
type stream struct {
	id, token string // as the session sees the request's id and its progress token
	// Clients that share a session choose the same ids, so theirs are replaced, and put back in what they get.
	ownID, ownToken jsontext.Value

	takesEvents bool
	lines       chan routed
	closed      chan struct{}
}

type routed struct {
	line     []byte
	isAnswer bool
	code     int // of an error
}

func openWebSession(p *Proxy, shared bool) (s *webSession, err error) {
	s = &webSession{shared: shared, left: make(chan struct{}), stopped: make(chan struct{}), lastUsed: time.Now()}
	s.leave = sync.OnceFunc(func() { close(s.left) })
	s.session, err = p.open(s.deliver)
	return s, err
}

func (s *webSession) idleFor() time.Duration {
	s.routing.Lock()
	defer s.routing.Unlock()
	if len(s.streams) > 0 {
		return 0
	}
	return time.Since(s.lastUsed)
}

func (s *webSession) waitForEnd() {
	for s.idleFor() < idleLimit {
		select {
		case <-s.ended:
			if s.cause != nil {
				s.say("a session has ended: %v", s.cause)
			}
			return
		case <-s.left:
			return
		case <-time.After(idleLimit - s.idleFor()):
		}
	}
}

// deliver waits until a stream has room, so a slow client slows its server.
func (s *webSession) deliver(line []byte) {
	message, _ := mcpwire.ReadObject(line)
	if message == nil {
		return
	}
	out := routed{line: bytes.Clone(line), isAnswer: message["method"] == nil}
	out.code, _ = strconv.Atoi(string(message.At("error", "code")))
	to := s.streamFor(message, out)
	if to == nil {
		return
	}
	if s.shared {
		out.line = to.withOwnIDs(message)
	}
	select {
	case to.lines <- out:
	case <-to.closed:
	}
}

func (s *webSession) streamFor(message mcpwire.Object, out routed) *stream {
	params := message.Object("params")
	id, token := mcpwire.IDKey(params.At("_meta", mcp.MetaKeySubscriptionID)), mcpwire.IDKey(params["progressToken"])
	if out.isAnswer {
		id = mcpwire.IDKey(message["id"])
	}
	s.routing.Lock()
	defer s.routing.Unlock()
	var standing, latest *stream
	for _, open := range s.streams {
		switch {
		case id != "" && open.id == id || token != "" && open.token == token:
			return open
		case open.id == "":
			standing = open
		case open.takesEvents:
			latest = open
		}
	}
	// On stdio, nothing says which request a log message or a server's request belongs to.
	aboutRequest := message["id"] != nil || message.Text("method") == string(mcp.MethodNotificationMessage)
	switch {
	case out.isAnswer || s.shared && (id != "" || token != "" || !aboutRequest || len(s.streams) != 1):
		return nil // its client has gone, or it could reach the wrong one
	case standing == nil && latest == nil && !s.shared:
		s.backlog = keep(s.backlog, out.line)
	case aboutRequest:
		return cmp.Or(latest, standing)
	}
	return cmp.Or(standing, latest)
}

func (st *stream) withOwnIDs(message mcpwire.Object) []byte {
	if message["method"] == nil {
		message["id"] = st.ownID
	}
	if message.At("params", "progressToken") != nil {
		message.Set(st.ownToken, "params", "progressToken")
	}
	for _, member := range []string{"params", "result"} {
		if message.At(member, "_meta", mcp.MetaKeySubscriptionID) != nil {
			message.Set(st.ownID, member, "_meta", mcp.MetaKeySubscriptionID)
		}
	}
	return message.Line()
}

func newStream(r *http.Request) *stream {
	const buffered = 16
	return &stream{takesEvents: strings.Contains(r.Header.Get("Accept"), mcpwire.EventStream), lines: make(chan routed, buffered), closed: make(chan struct{})}
}

// add opens a stream, unless another has its id. It returns the messages that have waited for one.
func (s *webSession) add(st *stream) (backlog [][]byte, added bool) {
	s.routing.Lock()
	defer s.routing.Unlock()
	if st.id != "" && slices.ContainsFunc(s.streams, func(open *stream) bool { return open.id == st.id }) {
		return nil, false
	}
	s.streams = append(s.streams, st)
	if st.takesEvents {
		backlog, s.backlog = s.backlog, nil
	}
	return backlog, true
}

func (s *webSession) remove(st *stream) {
	close(st.closed)
	s.routing.Lock()
	defer s.routing.Unlock()
	s.streams, s.lastUsed = slices.DeleteFunc(s.streams, func(open *stream) bool { return open == st }), time.Now()
}

// listen serves a GET, which carries the messages that belong to no request.
func (s *webSession) listen(w http.ResponseWriter, r *http.Request) {
	st := newStream(r)
	if !st.takesEvents {
		http.Error(w, "send Accept: "+mcpwire.EventStream, http.StatusNotAcceptable)
		return
	}
	backlog, _ := s.add(st)
	defer s.remove(st)
	out := &response{ResponseWriter: w}
	out.event(nil)
	s.pump(out, r, st, backlog)
}

func (s *webSession) post(w http.ResponseWriter, r *http.Request, sent *request, message *mcpwire.Message) {
	if sent.method == "" || !sent.hasID() {
		s.accept(sent)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if err := s.checkHeaders(sent, r.Header); err != nil {
		mcpwire.WriteReply(w, message.Refuse(mcp.HEADER_MISMATCH, err), message, r.Header)
		return
	}
	st := newStream(r)
	st.ownID, st.ownToken = sent.id(), sent.params.At("_meta", "progressToken")
	if s.shared {
		sent.renumber(mcpwire.Encode(s.lastID.Add(1)))
	}
	st.id, st.token = mcpwire.IDKey(sent.id()), mcpwire.IDKey(sent.params.At("_meta", "progressToken"))
	backlog, added := s.add(st)
	if !added {
		mcpwire.WriteReply(w, message.Refuse(mcp.INVALID_REQUEST, errors.New("a request with this id is still in progress")), message, r.Header)
		return
	}
	id := sent.id()
	accepted := make(chan struct{})
	go func() { // it may deliver more than the stream has room for
		defer close(accepted)
		s.accept(sent)
	}()
	answered := s.pump(&response{ResponseWriter: w, request: message, header: r.Header}, r, st, backlog)
	s.remove(st)
	if !answered && s.shared { // closing the response is how this revision cancels
		<-accepted
		s.fromClient(mcpwire.CancellationLine(id))
	}
}

// checkHeaders compares the arguments that a listed tool has repeated in headers, by which a call may have been routed.
func (s *webSession) checkHeaders(call *request, header http.Header) error {
	if !s.shared || call.method != mcp.MethodToolsCall {
		return nil
	}
	tools := s.catalogue()
	if tools == nil || tools.byName[call.params.Text("name")] == nil {
		return nil
	}
	if mirrored := mcpwire.MirroredTool(tools.byName[call.params.Text("name")].definition); mirrored != nil {
		return mcp.ValidateParamHeaders(header.Get, mirrored, stdjson.RawMessage(call.message["params"]))
	}
	return nil
}

// renumber makes a number the request's id, and its progress token if it has one.
func (r *request) renumber(id jsontext.Value) {
	r.message["id"] = id
	if r.params.At("_meta", "progressToken") != nil {
		r.params.Set(id, "_meta", "progressToken")
		r.message["params"] = r.params.JSON()
	}
	r.line = r.message.Line()
}

// pump writes a stream's messages, and reports whether they ended with an answer.
func (s *webSession) pump(out *response, r *http.Request, st *stream, backlog [][]byte) bool {
	for _, line := range backlog {
		out.event(line)
	}
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for out.err == nil {
		select {
		case next := <-st.lines:
			if next.isAnswer {
				out.answer(next)
				return true
			} else if st.takesEvents {
				out.event(next.line)
			}
		case <-ticker.C:
			if st.takesEvents {
				out.event(nil)
			}
		case <-r.Context().Done():
			return false
		case <-s.stopped:
			if len(st.lines) > 0 {
				continue
			}
			if st.id != "" {
				out.answer(routed{line: upstream.LostAnswer(st.ownID, errEnded)})
			}
			return true
		}
	}
	return false
}

// A response is plain JSON if the answer is all that it carries, and otherwise a stream of events.
type response struct {
	http.ResponseWriter
	request   *mcpwire.Message
	header    http.Header // of the request
	streaming bool
	err       error
}

// event writes a message, or for nil a comment.
func (r *response) event(line []byte) {
	control := http.NewResponseController(r.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // a connection that has none needs none moved
	if !r.streaming {
		r.streaming = true
		r.Header().Set("Content-Type", mcpwire.EventStream)
		r.Header().Set("Cache-Control", "no-cache")
		r.Header().Set("X-Accel-Buffering", "no")
	}
	var err error
	if line == nil {
		_, err = io.WriteString(r, ":\n\n")
	} else {
		err = mcpwire.WriteEvent(r, line)
	}
	r.err = cmp.Or(r.err, err, control.Flush())
}

func (r *response) answer(answer routed) {
	if r.streaming {
		r.event(answer.line)
		return
	}
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout)) // as in event
	// Only these are faults of the HTTP request. With any other status, a client would not show the server's error.
	if !r.request.IsModern() || !slices.Contains([]int{mcp.METHOD_NOT_FOUND, mcp.INVALID_PARAMS, mcp.UNSUPPORTED_PROTOCOL_VERSION, mcp.MISSING_REQUIRED_CLIENT_CAPABILITY, mcp.HEADER_MISMATCH}, answer.code) {
		answer.code = 0
	}
	mcpwire.WriteReply(r, mcpwire.Reply{Line: answer.line, Code: answer.code}, r.request, r.header)
}
