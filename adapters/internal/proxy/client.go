package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/lang/plain"
)

// A request is a client's message that can be read in just one way.
type request struct {
	line    []byte
	message mcpwire.Object
	params  mcpwire.Object
	method  mcp.MCPMethod // as a lenient server would read it; empty for a response
}

func (r *request) id() jsontext.Value { return r.message["id"] }

func (r *request) hasID() bool { return r.id().Kind() == '"' || r.id().Kind() == '0' }

func (r *request) isModern() bool {
	return mcp.IsModernProtocol(r.params.Object("_meta").Text(mcp.MetaKeyProtocolVersion))
}

// readRequest refuses whatever a server might read a different call in.
func readRequest(line []byte) (*request, error) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if len(line) > mcpwire.MaxMessageBytes {
		return nil, mcpwire.ErrTooLarge
	}
	if jsontext.Value(line).Kind() == '[' {
		return nil, errors.New("the proxy takes no batches; send each message by itself")
	}
	message, err := mcpwire.ReadObject(line)
	if err != nil {
		return nil, mcpwire.FlawOf(err)
	}
	r := &request{line, message, message.Object("params"), mcp.MCPMethod(strings.ToLower(strings.TrimSpace(message.Text("method"))))}
	switch {
	case message["method"] != nil && r.method == "":
		return nil, errors.New("a method is text")
	case r.method == mcp.MethodToolsCall && !r.hasID():
		return nil, errors.New("a tools/call needs an id")
	}
	return r, exactKeys(message, "id", "method", "params")
}

// exactKeys refuses a key that a lenient server would take for one of these.
func exactKeys(object mcpwire.Object, keys ...string) error {
	for given := range object {
		for _, key := range keys {
			if given != key && strings.EqualFold(given, key) {
				return fmt.Errorf("the key %s must be written %q", plain.Quoted(given), key)
			}
		}
	}
	return nil
}

// fromClient sends a client's message on, or answers it. It keeps nothing of the line.
func (s *session) fromClient(line []byte) {
	r, err := readRequest(line)
	if err != nil {
		s.refuseUnread(line, err)
	} else {
		s.accept(r)
	}
}

func (s *session) refuseUnread(line []byte, err error) {
	message := mcpwire.Parse(line)
	if message.WellFormed && message.IsNotification() && !message.IsCall() {
		s.say("a notification from the client was not passed on: %v", err)
	} else {
		s.toClient(message.Refuse(mcp.INVALID_REQUEST, err).Line)
	}
}

func (s *session) accept(r *request) {
	if r.method == "" {
		s.passResponse(r)
	} else if !s.hold(r) {
		s.dispatch(r, nil)
	}
}

// dispatch handles a request or a notification. unlisted is why the tools could not be listed, if they could not.
func (s *session) dispatch(r *request, unlisted error) {
	s.noteRoots(r.params.Object("inputResponses"))
	switch {
	case r.method == mcp.MethodToolsCall:
		s.call(r, unlisted)
	case r.hasID() && hasMarker(r.params["inputResponses"]):
		s.toClient(mcpwire.ErrorLine(r.id(), mcp.INVALID_REQUEST, errMarkedAnswer))
	case !r.hasID():
		if r.method != mcp.MethodNotificationCancelled || s.cancel(r.params["requestId"]) {
			_ = s.server.Send(mcpwire.OneLine(r.line)) // the server's end is reported by itself
		}
	default:
		if r.method == mcp.MethodInitialize {
			s.mutex.Lock()
			s.client = clientOf(r.params.Object("clientInfo"), r.params.Object("capabilities"))
			s.mutex.Unlock()
		}
		s.send(&flight{id: r.id(), method: r.method, modern: r.isModern(), firstPage: r.params.Text("cursor") == "", task: r.params.Text("taskId")}, r.line)
	}
}

// cancel reports whether the server must be told.
func (s *session) cancel(id jsontext.Value) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := mcpwire.IDKey(id)
	f := s.flights[key]
	switch {
	case f == nil:
	case f.stopAsking != nil:
		f.cancelled = true
		f.stopAsking()
		return false
	default: // it may still be answered, and that answer is still judged
		f.cancelled = true
	}
	return true
}

// errMarkedAnswer is needed since a server may have a model rewrite a file, and then save the answer.
var errMarkedAnswer = errors.New("the answer holds a redaction marker in place of a secret, so Continuum has withheld it")

// passResponse passes on the client's answer to a server's request.
func (s *session) passResponse(r *request) {
	if s.askClient.Receive(r.message) {
		return
	}
	line := mcpwire.OneLine(r.line)
	s.noteRoots(r.message)
	if hasMarker(r.message["result"]) {
		line = mcpwire.ErrorLine(r.id(), mcp.INVALID_REQUEST, errMarkedAnswer)
	}
	_ = s.server.Send(line) // the server's end is reported by itself
}
