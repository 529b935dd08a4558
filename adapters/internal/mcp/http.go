package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcpwire"
)

// smallBody is how much of a request is read before memory is reserved for it.
const smallBody = 128 << 10

// ServeHTTP answers streamable HTTP. It belongs behind an httpguard.Guard.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !mcpwire.CheckHTTP(w, r):
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this server keeps no session and opens no stream; use POST", http.StatusMethodNotAllowed)
	default:
		s.post(w, r)
	}
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), httpguard.CallTimeout)
	defer cancel()
	request, release, err := s.receive(ctx, r)
	if err != nil {
		http.Error(w, "the request did not arrive whole, or the server is too busy: "+err.Error(), http.StatusRequestTimeout)
		return
	}
	defer release()
	mcpwire.WriteReply(w, s.answer(ctx, request, r.Header), request, r.Header)
}

// receive reserves room for a large body before it reads it. A ping needs none.
func (s *Server) receive(ctx context.Context, r *http.Request) (message *mcpwire.Message, release func(), err error) {
	if r.ContentLength > mcpwire.MaxMessageBytes {
		return &mcpwire.Message{Flaw: mcpwire.ErrTooLarge, WellFormed: true}, func() {}, nil
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, smallBody)+bytes.MinRead))
	if _, err = body.ReadFrom(io.LimitReader(r.Body, smallBody)); err != nil {
		return nil, nil, err
	}
	if body.Len() < smallBody {
		message = parseBatchOrOne(body.Bytes())
		if !message.TakesRoom() {
			return message, func() {}, nil
		}
		release, err = s.budget.Reserve(ctx, int64(body.Len()))
		return message, release, err
	}
	size := int(r.ContentLength)
	if size < 0 {
		size = mcpwire.MaxMessageBytes
	}
	if release, err = s.budget.Reserve(ctx, int64(size)); err != nil {
		return nil, nil, err
	}
	body.Grow(size + bytes.MinRead - body.Len())
	if _, err = body.ReadFrom(io.LimitReader(r.Body, mcpwire.MaxMessageBytes+1-smallBody)); err != nil {
		release()
		return nil, nil, err
	}
	return parseBatchOrOne(body.Bytes()), release, nil
}
