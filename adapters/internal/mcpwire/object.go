package mcpwire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// An Object is a JSON object whose values stay as they were written, so that a
// message can be changed in one place and passed on with no number rounded.
// A nil Object has no members.
type Object map[string]jsontext.Value

// ReadObject refuses a repeated key, since two readers could take different values for it.
func ReadObject(text []byte) (object Object, err error) {
	if err = json.Unmarshal(text, &object, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	return object, nil
}

// Object returns a member, or nil if it is not an object.
func (o Object) Object(key string) Object {
	if o[key].Kind() != '{' {
		return nil
	}
	member, _ := ReadObject(o[key])
	return member
}

// List returns the items of a member, or nil if it is not a list.
func (o Object) List(key string) (items []jsontext.Value) {
	if o[key].Kind() == '[' {
		_ = json.Unmarshal(o[key], &items, jsontext.AllowInvalidUTF8(true)) // it has been read once
	}
	return items
}

// Text returns a member, or "" if it is not text.
func (o Object) Text(key string) string {
	if o[key].Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, o[key]) // invalid UTF-8 is replaced
	return string(text)
}

// At returns the value that a path of keys leads to, or nil.
func (o Object) At(path ...string) jsontext.Value {
	last := len(path) - 1
	for _, key := range path[:last] {
		o = o.Object(key)
	}
	return o[path[last]]
}

// Set puts a value at the end of a path of keys, and makes the objects on the way.
func (o Object) Set(value jsontext.Value, path ...string) {
	if len(path) > 1 {
		inner := o.Object(path[0])
		if inner == nil {
			inner = Object{}
		}
		inner.Set(value, path[1:]...)
		value = inner.JSON()
	}
	o[path[0]] = value
}

// JSON encodes the object on one line, with its keys sorted.
func (o Object) JSON() jsontext.Value { return Encode(o) }

// Line is JSON with a line ending.
func (o Object) Line() []byte { return append(o.JSON(), '\n') }

// Encode is for values that always encode: text, and JSON that has been read.
func Encode[T any](value T) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return text
}

// IDKey is the same however an id is spelled.
func IDKey(id jsontext.Value) string {
	key := id.Clone()
	_ = key.Canonicalize(jsontext.CanonicalizeRawInts(false)) // if it cannot be, it stands as it is
	return string(key)
}

// OneLine returns JSON with one line ending, at its end. Some readers end a line
// at a carriage return, which in JSON is only space.
func OneLine(text []byte) []byte {
	body := bytes.TrimRight(text, "\r\n")
	if len(body) == len(text)-1 && text[len(body)] == '\n' && bytes.IndexByte(body, '\r') < 0 && bytes.IndexByte(body, '\n') < 0 {
		return text
	}
	line := append(make([]byte, 0, len(body)+1), body...)
	for i, c := range line {
		if c == '\r' || c == '\n' {
			line[i] = ' '
		}
	}
	return append(line, '\n')
}

// NewMessage returns a message with only its version.
func NewMessage() Object { return Object{"jsonrpc": jsontext.Value(`"2.0"`)} }

// ResultLine answers the request with an id.
func ResultLine(id jsontext.Value, result Object) []byte {
	answer := NewMessage()
	answer["id"], answer["result"] = id, result.JSON()
	return answer.Line()
}

// ErrorLine answers the request with an id with an error.
func ErrorLine(id jsontext.Value, code int, err error) []byte {
	return (&Message{ID: id}).Refuse(code, err).Line
}

// NotificationLine returns a notification. params may be nil.
func NotificationLine(method mcp.MCPMethod, params Object) []byte {
	notification := NewMessage()
	notification["method"] = Encode(method)
	if params != nil {
		notification["params"] = params.JSON()
	}
	return notification.Line()
}

// CancellationLine cancels the request with an id.
func CancellationLine(id jsontext.Value) []byte {
	return NotificationLine(mcp.MethodNotificationCancelled, Object{"requestId": id})
}

// IdentityJSON is Identity, encoded.
func IdentityJSON() jsontext.Value {
	own := Identity()
	return Encode(map[string]string{"name": own.Name, "version": own.Version})
}
