package mcp

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/resolver/snapshot"
)

// A request is one JSON-RPC message. Its arguments stay as they were sent, so
// no number is rounded.
type request struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  mcp.MCPMethod  `json:"method"`
	Params  struct {
		Name            string         `json:"name"`
		Arguments       jsontext.Value `json:"arguments"`
		ProtocolVersion string         `json:"protocolVersion"` // of the handshake
		Cancelled       jsontext.Value `json:"requestId"`
		Meta            struct {
			ProtocolVersion string         `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities    jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`

	batch []*request // if it is one, and then it has nothing else

	flaw       error // why it must not be carried out
	wellFormed bool  // though flawed, it is JSON
}

func (r *request) hasID() bool      { return r.ID.Kind() == '"' || r.ID.Kind() == '0' }
func (r *request) isCall() bool     { return r.Method == mcp.MethodToolsCall }
func (r *request) isResponse() bool { return r.Result != nil || r.Error != nil }
func (r *request) isModern() bool   { return mcp.IsModernProtocol(r.Params.Meta.ProtocolVersion) }

// takesRoom reports whether it may run a tool, and so counts against the budget.
func (r *request) takesRoom() bool { return r.isCall() || r.batch != nil }

// endBytes is how much of each end of an unreadable message is searched for its id.
const endBytes = 4 << 10

var errTooLarge = errors.New("the message is over the limit of 32 MiB")

// parse keeps nothing of message. Of one over the limit it reads only the ends.
func parse(message []byte) *request {
	tail := message[max(0, len(message)-endBytes):]
	if len(message) > MaxMessageBytes {
		r := salvage(message[:endBytes], tail, errTooLarge)
		r.wellFormed = true // for all we know
		return r
	}
	message, r := bytes.TrimPrefix(message, []byte("\ufeff")), new(request)
	if err := json.Unmarshal(message, r); err != nil {
		r = salvage(message, tail, flawOf(err))
		r.wellFormed = stdjson.Valid(message)
	}
	return r
}

// salvage finds out who asked for what, since a client waits for ever on an error
// with no id. Some clients write the id first, and some last.
func salvage(head, tail []byte, flaw error) *request {
	r := &request{flaw: flaw}
	_ = json.Unmarshal(head, r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it fills in what it reaches
	if at := bytes.LastIndex(tail, []byte(`"id"`)); r.ID == nil && at >= 0 {
		var end request
		if json.Unmarshal(append([]byte("{"), tail[at:]...), &end) == nil {
			r.ID = end.ID
		}
	}
	if !r.ID.IsValid() {
		r.ID = nil
	}
	return r
}

// flawOf words a decoder's error for a caller who has never seen Go.
func flawOf(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return fmt.Errorf("the key at %s is repeated, so one value would hide the other", plain.Quoted(string(syntax.JSONPointer)))
		case strings.Count(string(syntax.JSONPointer), "/") > snapshot.MaxDepth:
			return errors.New(snapshot.TooDeep)
		}
		return fmt.Errorf("the message is not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case semantic.JSONPointer == "":
		return errors.New("a message is one JSON object")
	}
	return fmt.Errorf("%s is of the wrong type", plain.Quoted(string(semantic.JSONPointer)))
}

// A reply is one line of JSON, or nothing.
type reply struct {
	line []byte
	code int // of a JSON-RPC error, or zero
}

// open starts a reply, up to the value of its last member.
func (r *request) open(member string, size int) []byte {
	line := append(make([]byte, 0, size+len(r.ID)+256), `{"jsonrpc":"2.0","id":`...)
	if r.hasID() {
		line = append(line, r.ID...)
	} else {
		line = append(line, "null"...)
	}
	return append(append(append(line, `,"`...), member...), `":`...)
}

// encoded uses encoding/json, for which mcp-go's types are written.
func encoded[T any](r *request, member string, v T) []byte {
	text, _ := stdjson.Marshal(v) // those types always encode
	return append(append(r.open(member, len(text)), text...), "}\n"...)
}

func (r *request) fail(details mcp.JSONRPCErrorDetails) reply {
	return reply{encoded(r, "error", details), details.Code}
}

func (r *request) refuse(code int, err error) reply {
	return r.fail(mcp.JSONRPCErrorDetails{Code: code, Message: service.Explain(err)[0]})
}

func (r *request) reply(result mcp.ResultMetadata) reply {
	if r.isModern() {
		markModern(result)
	}
	return reply{line: encoded(r, "result", result)}
}

// markModern adds what results carry from revision 2026-07-28 on.
func markModern(result mcp.ResultMetadata) {
	result.SetResultType(mcp.ResultTypeComplete)
	result.EnsureResultMeta().SetServerInfo(identity())
	if cacheable, ok := result.(mcp.CacheHintSetter); ok {
		cacheable.SetCacheHints(0, mcp.CacheScopePrivate)
	}
}

// modernMembers is what markModern adds to a tool's result.
var modernMembers = sync.OnceValue(func() []byte {
	var result mcp.Result
	markModern(&result)
	text, _ := stdjson.Marshal(&result)
	return append(text[1:len(text)-1], ',')
})

// toolReply gives a result twice, as the protocol asks: structured, and as text.
// It is written by hand so that a trace is not parsed and encoded again.
func (r *request) toolReply(result []byte, isError bool) reply {
	line := append(r.open("result", len(result)*9/4), '{')
	if r.isModern() {
		line = append(line, modernMembers()...)
	}
	line, _ = jsontext.AppendQuote(append(line, `"content":[{"type":"text","text":`...), result)
	line = append(append(line, `}],"structuredContent":`...), result...)
	return reply{line: fmt.Appendf(line, `,"isError":%t}}`+"\n", isError)}
}
