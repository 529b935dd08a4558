package mcp

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
)

// maxBatch is how many messages a batch may hold.
const maxBatch = 100

// parseBatchOrOne is parse that also takes a batch, as revision 2025-03-26 asks of a server.
func parseBatchOrOne(message []byte) *mcpwire.Message {
	text := bytes.TrimLeft(message, "\ufeff \t\r\n")
	if len(message) > mcpwire.MaxMessageBytes || !bytes.HasPrefix(text, []byte("[")) {
		return mcpwire.Parse(message)
	}
	batch, err := parseBatch(text)
	if err != nil {
		return &mcpwire.Message{Flaw: err, WellFormed: stdjson.Valid(text)}
	}
	return &mcpwire.Message{Batch: batch}
}

func parseBatch(text []byte) (batch []*mcpwire.Message, err error) {
	// Each message is read strictly by parse, so a flaw in one is answered under its own id.
	list := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = list.ReadToken() // the bracket that the caller saw
	for list.PeekKind() != ']' {
		message, err := list.ReadValue()
		if err != nil {
			return nil, mcpwire.FlawOf(err)
		}
		if len(batch) == maxBatch {
			return nil, fmt.Errorf("the batch is over the limit of %d messages, and none was carried out", maxBatch)
		}
		r := mcpwire.Parse(message)
		if r.Method == mcp.MethodInitialize {
			r.Flaw, r.WellFormed = errors.New("initialize cannot be part of a batch"), true
		}
		batch = append(batch, r)
	}
	if batch == nil || string(bytes.TrimSpace(text[list.InputOffset():])) != "]" {
		return nil, errors.New("a batch is one list of one or more messages")
	}
	return batch, nil
}

// answerBatch carries out the messages in order. If none has an answer, nor has the batch.
func (s *Server) answerBatch(ctx context.Context, batch []*mcpwire.Message, header http.Header) mcpwire.Reply {
	var answers [][]byte
	for _, r := range batch {
		if line := s.answer(ctx, r, header).Line; line != nil {
			answers = append(answers, bytes.TrimSpace(line))
		}
	}
	if answers == nil {
		return mcpwire.Reply{}
	}
	return mcpwire.Reply{Line: fmt.Appendf(nil, "[%s]\n", bytes.Join(answers, []byte(",")))}
}
