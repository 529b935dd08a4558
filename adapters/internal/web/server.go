package web

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/resolver/snapshot"
)

//go:embed templates static openapi.json
var embedded embed.FS

// MaxBodyBytes is the limit of one request.
const MaxBodyBytes = snapshot.MaxBytes

// smallBody is the size up to which a request reserves no memory, and so never waits for large ones.
const smallBody = 16 << 10

// A Server belongs behind an httpguard.Guard.
type Server struct {
	*http.ServeMux
	board    *board.Board
	reviewer httpguard.Token
	budget   httpguard.MemoryBudget
}

// New returns a server. Acts of review need the reviewer's token; with none, nobody can do them here.
func New(board *board.Board, reviewer httpguard.Token) *Server {
	s := &Server{ServeMux: http.NewServeMux(), board: board, reviewer: reviewer, budget: httpguard.NewMemoryBudget()}
	for _, op := range s.operations() {
		s.Handle(op.method+" "+op.path, s.bounded(op.handler()))
	}
	s.Handle("POST /playground/analysis", s.bounded(s.analyse))
	s.HandleFunc("/api/", s.noOperation)
	s.Handle("GET /openapi.json", http.RedirectHandler(api+"/openapi.json", http.StatusFound)) // where tools look first
	for pattern, page := range s.pages() {
		s.Handle(pattern, s.bounded(s.rendering(page)))
	}
	s.HandleFunc("GET /static/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeFileFS(w, r, embedded, "static/"+r.PathValue("name"))
	})
	return s
}

// bounded sets the headers that every answer has, and limits a request's body.
func (s *Server) bounded(next http.HandlerFunc) http.HandlerFunc {
	noSniff, noStore := []string{"nosniff"}, []string{"no-store"}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Content-Type-Options"], w.Header()["Cache-Control"] = noSniff, noStore
		if size := r.ContentLength; size < 0 || size > smallBody {
			if size < 0 || size > MaxBodyBytes {
				size = MaxBodyBytes
			}
			release, err := s.budget.Reserve(r.Context(), size)
			if err != nil {
				return // the client has gone
			}
			defer release()
			r.Body = http.MaxBytesReader(w, r.Body, MaxBodyBytes)
		}
		next(w, r)
	}
}

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func unreadBody(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", MaxBodyBytes>>20)
	}
	return refuse(http.StatusBadRequest, "the request did not arrive whole, or is malformed")
}

func statusOf(r *http.Request, err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	switch {
	case errors.Is(err, workspace.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, govern.ErrOtherPolicy):
		return http.StatusConflict
	case r.Method == http.MethodPost:
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable // a state cannot be read
}

// mayReview takes a token that was sent on purpose. A cookie or a stored password
// would be sent for any page, and a cookie to every port of this host.
func (s *Server) mayReview(given string) error {
	switch {
	case !s.reviewer.IsSet():
		return refuse(http.StatusForbidden, "this server has no reviewer's token, so it takes no act of review; start it in a terminal, or with --token-file")
	case !s.reviewer.Matches(given):
		return refuse(http.StatusForbidden, "nothing was changed: this needs the reviewer's token, which continuum serve showed when it started, or keeps in its --token-file")
	}
	return nil
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	text, healthy := runs.HealthText(s.board.Healths(), time.Now())
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if !healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(w, text) // it fails only if the client has gone
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", runs.MetricsType)
	_, _ = w.Write(runs.Metrics(s.board.Healths(), time.Now()))
}
