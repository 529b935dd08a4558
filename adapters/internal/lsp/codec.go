package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/textproto"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
)

// codec reads a message to its end before decoding it. The library's stops at
// a mistake, and so loses the start of the next message.
type codec struct{ jsonrpc2.VSCodeObjectCodec }

// ReadObject returns a *jsonrpc2.Error if the stream can go on.
func (codec) ReadObject(stream *bufio.Reader, into any) error {
	header, err := textproto.NewReader(stream).ReadMIMEHeader()
	if err != nil {
		return err
	}
	length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 32)
	if err != nil {
		return errors.New("it needs a Content-Length header, with a number of bytes")
	}
	body, err := io.ReadAll(io.LimitReader(stream, int64(length)))
	if err != nil {
		return err
	}
	err = json.Unmarshal(body, into)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: "the message is not valid JSON: " + err.Error()}
	} else if err != nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "a message is one JSON object, whose method is text"}
	}
	return nil
}
