package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
)

// The length of a page of each list, and the most that can be asked for.
const (
	systemsShown = 15
	rowsShown    = 25
	tasksShown   = 50
	casesShown   = 10
	maxLimit     = 200
)

// A request reads parameters. The first that is wrong is kept in err.
type request struct {
	*http.Request
	query url.Values
	err   error
}

func newRequest(r *http.Request) *request {
	q := &request{Request: r}
	if r.URL.RawQuery != "" {
		var err error
		if q.query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
			q.wrong("the address's query is malformed")
		}
	}
	return q
}

func (r *request) wrong(format string, args ...any) {
	if r.err == nil {
		r.err = refuse(http.StatusBadRequest, format, args...)
	}
}

func (r *request) number(name, text string, usual, least, most int64) int64 {
	if text == "" {
		return usual
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		r.wrong("%s must be a whole number from %d to %d", name, least, most)
		return usual
	}
	return n
}

func (r *request) page(usual int64) board.Page {
	const maxOffset = 1_000_000_000
	return board.Page{Offset: int(r.number("offset", r.query.Get("offset"), 0, 0, maxOffset)), Limit: int(r.number("limit", r.query.Get("limit"), usual, 1, maxLimit))}
}

func choice[T ~string](r *request, name, text string, allowed []T) T {
	if text != "" && !slices.Contains(allowed, T(text)) {
		words := make([]string, len(allowed))
		for i := range allowed {
			words[i] = string(allowed[i])
		}
		r.wrong("%s is %s, and not %s", name, english.Choices(words), plain.Quoted(text))
	}
	return T(text)
}

func (r *request) conditions(allowed []runs.Condition) (chosen []runs.Condition) {
	for text := range strings.FieldsFuncSeq(strings.Join(r.query["condition"], ","), func(c rune) bool { return c == ',' }) {
		if condition := choice(r, "condition", text, allowed); !slices.Contains(chosen, condition) {
			chosen = append(chosen, condition)
		}
	}
	return chosen
}

func (r *request) time(name string) (at time.Time) {
	if text := r.query.Get(name); text != "" {
		var ok bool
		at, ok = eval.ParseDate(text)
		if !ok {
			r.wrong("%s must be a day, 2030-01-31, or an RFC 3339 time, 2030-01-31T09:00:00Z", name)
		}
	}
	return at
}

func (r *request) span() board.Span {
	span := board.Span{From: r.time("from"), To: r.time("to")}
	if !span.To.IsZero() && !span.From.Before(span.To) {
		r.wrong("from must be before to")
	}
	return span
}

func (r *request) search() string { return strings.TrimSpace(r.query.Get("q")) }

func (r *request) systems() board.SystemQuery {
	return board.SystemQuery{Conditions: r.conditions(board.SystemConditions()), Search: r.search(), Page: r.page(systemsShown)}
}

func (r *request) instances() board.InstanceQuery {
	return board.InstanceQuery{Conditions: r.conditions(logindex.InstanceConditions()), Search: r.search(), Page: r.page(rowsShown)}
}

func (r *request) records() board.RecordQuery {
	return board.RecordQuery{
		Show: choice(r, "show", r.query.Get("show"), board.RecordKinds()), Rule: r.query.Get("rule"), Instance: r.query.Get("instance"),
		Span: r.span(), Page: r.page(rowsShown),
	}
}

// With returns the page's own address with some parameters changed, given as
// names and values in turn. It starts a list again, unless offset is among them.
func (r *request) With(changes ...string) string {
	query := url.Values{}
	maps.Copy(query, r.query)
	delete(query, "offset")
	delete(query, "done")
	delete(query, "system")
	delete(query, "at")
	for pair := range slices.Chunk(changes, 2) {
		query.Set(pair[0], pair[1])
		if pair[1] == "" {
			delete(query, pair[0])
		}
	}
	return strings.TrimSuffix(r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// Param returns a parameter, for a template.
func (r *request) Param(name string) string { return r.query.Get(name) }
