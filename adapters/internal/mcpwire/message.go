package mcpwire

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

// A Message is one JSON-RPC message. Its arguments stay as they were sent, so
// no number is rounded.
type Message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  mcp.MCPMethod  `json:"method"`
	Params  struct {
		Name            string         `json:"name"`
		URI             string         `json:"uri"`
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

	Batch []*Message // if it is one, and then it has nothing else

	Flaw       error // why it must not be carried out
	WellFormed bool  // though flawed, it is JSON
}

// HasID reports whether it has an id that an answer can repeat.
func (r *Message) HasID() bool { return r.ID.Kind() == '"' || r.ID.Kind() == '0' }

// IsNotification reports whether it has a method and no id, and so never gets an answer.
func (r *Message) IsNotification() bool {
	return r.Method != "" && r.ID == nil && !errors.Is(r.Flaw, ErrTooLarge)
}

// IsCall reports whether it calls a tool.
func (r *Message) IsCall() bool { return r.Method == mcp.MethodToolsCall }

// IsResponse reports whether it answers a request.
func (r *Message) IsResponse() bool { return r.Result != nil || r.Error != nil }

// IsModern reports whether it is of revision 2026-07-28 or later, which has no handshake.
func (r *Message) IsModern() bool { return mcp.IsModernProtocol(r.Params.Meta.ProtocolVersion) }

// TakesRoom reports whether it may run a tool, and so counts against the budget.
func (r *Message) TakesRoom() bool { return r.IsCall() || r.Batch != nil }

// endBytes is how much of each end of an unreadable message is searched for its id.
const endBytes = 4 << 10

// MaxMessageBytes is the limit of one message.
const MaxMessageBytes = snapshot.MaxBytes

// ErrTooLarge is the flaw of a message that is over the limit.
var ErrTooLarge = errors.New("the message is over the limit of 32 MiB")

// Parse keeps nothing of message. Of one over the limit it reads only the ends.
func Parse(message []byte) *Message {
	tail := message[max(0, len(message)-endBytes):]
	if len(message) > MaxMessageBytes {
		r := salvage(message[:endBytes], tail, ErrTooLarge)
		r.WellFormed = true // for all we know
		return r
	}
	message, r := bytes.TrimPrefix(message, []byte("\ufeff")), new(Message)
	if err := json.Unmarshal(message, r); err != nil {
		r = salvage(message, tail, FlawOf(err))
		r.WellFormed = stdjson.Valid(message)
		if r.WellFormed {
			r.readEnvelope(message)
		}
	}
	return r
}

// salvage finds out who asked for what, since a client waits for ever on an error
// with no id. Some clients write the id first, and some last.
func salvage(head, tail []byte, flaw error) *Message {
	r := &Message{Flaw: flaw}
	_ = json.Unmarshal(head, r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it fills in what it reaches
	if at := bytes.LastIndex(tail, []byte(`"id"`)); r.ID == nil && at >= 0 {
		var end Message
		if json.Unmarshal(append([]byte("{"), tail[at:]...), &end) == nil {
			r.ID = end.ID
		}
	}
	if !r.ID.IsValid() {
		r.ID = nil
	}
	return r
}

// readEnvelope finds the id and the method wherever they stand, since decoding stops at the first flaw.
func (r *Message) readEnvelope(message []byte) {
	var envelope struct {
		ID     jsontext.Value `json:"id"`
		Method mcp.MCPMethod  `json:"method"`
	}
	if json.Unmarshal(message, &envelope, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) == nil {
		r.ID, r.Method = envelope.ID, envelope.Method
	}
	if r.ID != nil && !r.ID.IsValid() {
		r.ID = jsontext.Value("null")
	}
}

// FlawOf words a decoder's error for a caller who has never seen Go.
func FlawOf(err error) error {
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

// A Reply is one line of JSON, or nothing.
type Reply struct {
	Line []byte
	Code int // of a JSON-RPC error, or zero
}

// open starts a reply, up to the value of its last member.
func (r *Message) open(member string, size int) []byte {
	line := append(make([]byte, 0, size+len(r.ID)+256), `{"jsonrpc":"2.0","id":`...)
	if r.HasID() {
		line = append(line, r.ID...)
	} else {
		line = append(line, "null"...)
	}
	return append(append(append(line, `,"`...), member...), `":`...)
}

// encoded uses encoding/json, for which mcp-go's types are written.
func encoded[T any](r *Message, member string, v T) []byte {
	text, _ := stdjson.Marshal(v) // those types always encode
	return append(append(r.open(member, len(text)), text...), "}\n"...)
}

// Fail answers with an error.
func (r *Message) Fail(details mcp.JSONRPCErrorDetails) Reply {
	return Reply{encoded(r, "error", details), details.Code}
}

// Refuse answers with an error, in words for the caller.
func (r *Message) Refuse(code int, err error) Reply {
	return r.Fail(mcp.JSONRPCErrorDetails{Code: code, Message: service.Explain(err)[0]})
}

// Reply answers with a result.
func (r *Message) Reply(result mcp.ResultMetadata) Reply {
	if r.IsModern() {
		markModern(result)
	}
	return Reply{Line: encoded(r, "result", result)}
}

// markModern adds what results carry from revision 2026-07-28 on.
func markModern(result mcp.ResultMetadata) {
	result.SetResultType(mcp.ResultTypeComplete)
	result.EnsureResultMeta().SetServerInfo(Identity())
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

// ToolReply gives a result twice, as the protocol asks: structured, and as text.
// It is written by hand so that a trace is not parsed and encoded again.
func (r *Message) ToolReply(result []byte, isError bool) Reply {
	line := append(r.open("result", len(result)*9/4), '{')
	if r.IsModern() {
		line = append(line, modernMembers()...)
	}
	line, _ = jsontext.AppendQuote(append(line, `"content":[{"type":"text","text":`...), result)
	line = append(append(line, `}],"structuredContent":`...), result...)
	return Reply{Line: fmt.Appendf(line, `,"isError":%t}}`+"\n", isError)}
}
