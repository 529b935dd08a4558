package web

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const (
	api       = "/api/v1"
	checkPath = api + "/check"
)

// An operation is one method and path of the API. A test holds these in step with openapi.json.
type operation struct {
	method, path string
	parameters   []string // of its query
	takes, gives reflect.Type
	answer       func(r *request, buffer *bytes.Buffer) error
	plain        http.HandlerFunc // in place of answer
}

func (s *Server) operations() []operation {
	const system, paging = api + "/systems/{system}", "offset limit"
	return []operation{
		post(checkPath, s.check),
		post(api+"/try", s.try),
		post(api+"/reach", s.reach),
		get(api+"/systems", "condition q "+paging, func(r *request) (*board.Overview, error) { return s.board.Overview(r.systems()), nil }),
		get(system, "", ofSystem(s, func(_ *request, g *board.System) (board.Summary, error) { return g.Summary(), nil })),
		get(system+"/timeline", "from to", ofSystem(s, func(r *request, g *board.System) (*board.Timeline, error) { return g.Timeline(r.span()), nil })),
		get(system+"/records", "show rule instance from to "+paging, ofSystem(s, func(r *request, g *board.System) (*board.Listed[board.Event], error) {
			return g.Records(r.records())
		})),
		get(system+"/records/{record}", "", ofSystem(s, func(r *request, g *board.System) (*board.EventDetail, error) {
			return g.Record(r.PathValue("record"))
		})),
		get(system+"/instances", "condition q "+paging, ofSystem(s, func(r *request, g *board.System) (*board.Listed[logindex.Row], error) {
			return g.Instances(r.instances()), nil
		})),
		get(system+"/instances/{instance}", "", ofSystem(s, func(r *request, g *board.System) (*board.Case, error) {
			return g.Instance(r.PathValue("instance"))
		})),
		post(system+"/decisions", func(r *request, d board.Decision) (*board.Decided, error) {
			return s.decide(r, httpguard.Bearer(r.Request), d)
		}),
		get(api+"/reviews", paging, func(r *request) (*board.Queue, error) { return s.board.Queue(r.page(casesShown)), nil }),
		get(api+"/policies", paging, func(r *request) (*board.Listed[workspace.PolicyOutline], error) {
			return s.board.Policies(r.page(rowsShown)), nil
		}),
		{method: http.MethodGet, path: api + "/openapi.json", plain: func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, embedded, "openapi.json") }},
		{method: http.MethodGet, path: "/healthz", plain: s.health},
		{method: http.MethodGet, path: "/metrics", plain: s.metrics},
	}
}

// ofSystem refuses to list from a summary that is not whole, since a short list would look like good news.
func ofSystem[Out any](s *Server, use func(*request, *board.System) (Out, error)) func(*request) (Out, error) {
	return func(r *request) (out Out, err error) {
		g, err := s.board.System(r.PathValue("system"))
		if err != nil {
			return out, err
		}
		switch summary := g.Summary(); {
		case strings.HasSuffix(r.Pattern, "{system}"):
		case summary.Problem != "":
			return out, errors.New(summary.Problem)
		case summary.Condition == board.BeingRead:
			return out, errors.New("this system's state is still being read; ask again")
		}
		return use(r, g)
	}
}

func get[Out any](path, parameters string, use func(*request) (Out, error)) operation {
	return operation{method: http.MethodGet, path: path, parameters: strings.Fields(parameters), gives: reflect.TypeFor[Out](),
		answer: func(r *request, buffer *bytes.Buffer) error {
			out, err := use(r)
			return encode(buffer, out, err)
		}}
}

func post[In, Out any](path string, use func(*request, In) (Out, error)) operation {
	return operation{method: http.MethodPost, path: path, takes: reflect.TypeFor[In](), gives: reflect.TypeFor[Out](),
		answer: func(r *request, buffer *bytes.Buffer) error {
			var in In
			if err := decode(r, buffer, &in); err != nil {
				return err
			}
			out, err := use(r, in)
			buffer.Reset()
			return encode(buffer, out, err)
		}}
}

func decode[In any](r *request, buffer *bytes.Buffer, in *In) error {
	if given := r.Header.Get("Content-Type"); given != "application/json" {
		if kind, _, _ := mime.ParseMediaType(given); kind != "application/json" {
			return refuse(http.StatusUnsupportedMediaType, "send Content-Type: application/json")
		}
	}
	if _, err := buffer.ReadFrom(r.Body); err != nil {
		return unreadBody(err)
	}
	err := json.Unmarshal(bytes.TrimPrefix(buffer.Bytes(), []byte("\ufeff")), in, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the body is not sound JSON, at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	switch name := plain.Quoted(strings.TrimPrefix(string(semantic.JSONPointer), "/")); {
	case semantic.JSONPointer == "":
		return errors.New("the body must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("the body has no member %s; it takes %s", name, english.List(membersOf(reflect.TypeFor[In]())))
	default:
		kinds := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.String: "text", reflect.Int64: "a whole number", reflect.Slice: "a list"}
		return fmt.Errorf("%s must be %s", name, kinds[semantic.GoType.Kind()])
	}
}

// membersOf returns the names that a struct has in JSON.
func membersOf(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func encode[Out any](buffer *bytes.Buffer, out Out, err error) error {
	if err != nil {
		return err
	}
	if ruling, ok := any(out).(*workspace.CheckResult); ok {
		return encodeRuling(buffer, *ruling)
	}
	return json.MarshalWrite(buffer, out, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// encodeRuling copies the trace, which is JSON already, in place of parsing it again.
func encodeRuling(buffer *bytes.Buffer, ruling workspace.CheckResult) error {
	trace := ruling.Trace
	ruling.Trace = nil
	if err := encode(buffer, ruling, nil); err != nil || trace == nil {
		return err
	}
	buffer.Truncate(buffer.Len() - len("}"))
	buffer.WriteString(`,"trace":`)
	buffer.Write(trace)
	return buffer.WriteByte('}')
}

var buffers sync.Pool

func borrowBuffer() *bytes.Buffer {
	if buffer, ok := buffers.Get().(*bytes.Buffer); ok {
		return buffer
	}
	return new(bytes.Buffer)
}

func returnBuffer(buffer *bytes.Buffer) {
	buffer.Reset()
	if buffer.Cap() <= 1<<20 {
		buffers.Put(buffer)
	}
}

func (op operation) handler() http.HandlerFunc {
	if op.plain != nil {
		return op.plain
	}
	return func(w http.ResponseWriter, raw *http.Request) {
		r, buffer := newRequest(raw), borrowBuffer()
		defer returnBuffer(buffer)
		for name := range r.query {
			if !slices.Contains(op.parameters, name) {
				r.wrong("there is no parameter %s here; %s/openapi.json lists them", plain.Quoted(name), api)
			}
		}
		err := r.err
		if err == nil {
			err = op.answer(r, buffer)
		}
		if r.err != nil {
			err = r.err
		}
		if err != nil {
			sendError(w, raw, err)
			return
		}
		buffer.WriteByte('\n')
		send(w, http.StatusOK, "application/json", buffer.Bytes())
	}
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header()["Content-Type"], w.Header()["Content-Length"] = []string{contentType}, []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only if the client has gone
}

type failure struct {
	Passed *bool    `json:"passed,omitzero"` // false, for a check
	Errors []string `json:"errors"`
}

func sendError(w http.ResponseWriter, r *http.Request, err error) {
	answer := failure{Errors: service.Explain(err)}
	if r.URL.Path == checkPath {
		answer.Passed = new(false)
	}
	body, _ := json.Marshal(answer, jsontext.AllowInvalidUTF8(true)) // it is only text
	send(w, statusOf(r, err), "application/json", append(body, '\n'))
}

func (s *Server) noOperation(w http.ResponseWriter, r *http.Request) {
	other := *r
	for _, other.Method = range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := s.Handler(&other); strings.Contains(pattern, " "+api) {
			w.Header().Set("Allow", other.Method)
			sendError(w, r, refuse(http.StatusMethodNotAllowed, "use %s here", other.Method))
			return
		}
	}
	sendError(w, r, refuse(http.StatusNotFound, "there is no such operation; %s/openapi.json lists them", api))
}

// A named policy is a file under the root, in place of its source.
type named struct {
	Policy string `json:"policy"`
}

func (s *Server) fill(source *workspace.Source, n named) (err error) {
	switch {
	case n.Policy != "" && source.Text != "":
		return errors.New("send either policy, a file under the server's root, or source, its text")
	case n.Policy != "":
		*source, err = s.board.SourceAt(n.Policy)
	case source.Text == "" && s.board.PinnedPolicy() == nil:
		return errors.New("the policy is missing; send policy, a file under the server's root, or source, its text")
	}
	return err
}

type question struct {
	named                  `json:",inline"`
	workspace.CheckRequest `json:",inline"`
	Verbose                bool `json:"verbose"`
}

func (s *Server) check(r *request, q question) (*workspace.CheckResult, error) {
	if err := s.fill(&q.Source, q.named); err != nil {
		return nil, err
	}
	q.Brief = !q.Verbose
	result, err := s.board.Check(r.Context(), q.CheckRequest)
	return result, workspace.WithoutFlags(err)
}

type trial struct {
	named           `json:",inline"`
	workspace.Trial `json:",inline"`
}

func (s *Server) try(r *request, t trial) (*workspace.Tried, error) {
	if err := s.fill(&t.Source, t.named); err != nil {
		return nil, err
	}
	return s.board.Try(r.Context(), t.Trial), nil
}

type exploration struct {
	named            `json:",inline"`
	workspace.Source `json:",inline"`
	Registry         string `json:"registry"`
}

func (s *Server) reach(r *request, e exploration) (jsontext.Value, error) {
	if err := s.fill(&e.Source, e.named); err != nil {
		return nil, err
	}
	survey, err := s.board.Survey(r.Context(), e.Source, e.Registry)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(survey)
	return scrub.JSON(text), err
}

func (s *Server) decide(r *request, token string, d board.Decision) (*board.Decided, error) {
	if err := s.mayReview(token); err != nil {
		return nil, err
	}
	g, err := s.board.System(r.PathValue("system"))
	if err != nil {
		return nil, err
	}
	return g.Decide(d)
}
