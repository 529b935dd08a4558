package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/httpguard"
)

// Path is where the HTTP transport answers.
const Path = "/mcp"

// ServeHTTP answers streamable HTTP. It belongs behind an httpguard.Guard.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case strings.TrimSuffix(r.URL.Path, "/") != Path:
		http.Error(w, "MCP is served at "+Path, http.StatusNotFound)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this server keeps no session and opens no stream; use POST", http.StatusMethodNotAllowed)
	case contentType != "application/json":
		http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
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
	answer := s.answer(ctx, request, r.Header)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer.line)))
	w.WriteHeader(statusOf(answer, request, r.Header))
	_, _ = w.Write(answer.line) // it fails only if the client has gone
}

// receive reserves room for a large body before it reads it. A ping needs none.
func (s *Server) receive(ctx context.Context, r *http.Request) (message *request, release func(), err error) {
	if r.ContentLength > MaxMessageBytes {
		return &request{flaw: errTooLarge, wellFormed: true}, func() {}, nil
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, leastCallCost)+bytes.MinRead))
	if _, err = body.ReadFrom(io.LimitReader(r.Body, leastCallCost)); err != nil {
		return nil, nil, err
	}
	if body.Len() < leastCallCost {
		message = parseBatchOrOne(body.Bytes())
		if !message.takesRoom() {
			return message, func() {}, nil
		}
		release, err = s.reserve(ctx, body.Len())
		return message, release, err
	}
	size := int(r.ContentLength)
	if size < 0 {
		size = MaxMessageBytes
	}
	if release, err = s.reserve(ctx, size); err != nil {
		return nil, nil, err
	}
	body.Grow(size + bytes.MinRead - body.Len())
	if _, err = body.ReadFrom(io.LimitReader(r.Body, MaxMessageBytes+1-leastCallCost)); err != nil {
		release()
		return nil, nil, err
	}
	return parseBatchOrOne(body.Bytes()), release, nil
}

// statusOf follows the revision: before 2026-07-28, a 404 meant a lost session.
func statusOf(answer reply, r *request, header http.Header) int {
	switch modern := r.isModern() || mcp.IsModernProtocol(header.Get(mcp.HeaderProtocolVersion)); {
	case answer.line == nil:
		return http.StatusAccepted
	case answer.code == 0, !modern && (answer.code == mcp.METHOD_NOT_FOUND || answer.code == mcp.INVALID_PARAMS):
		return http.StatusOK
	case answer.code == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	case errors.Is(r.flaw, errTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}
