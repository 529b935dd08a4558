package web

import (
	"bytes"
	"cmp"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"continuum/adapters/internal/web/board"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// Nothing inline runs, nothing is fetched from elsewhere, and no other page may frame this one.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(words()).ParseFS(embedded, "templates/*.html"))
})

// A view is what a page's template is given.
type view[T any] struct {
	*frame
	Data T
}

// A frame is what every page has.
type frame struct {
	*request
	Title, Section string
	ForReview      int
	CanReview      bool

	server   *Server
	out      *bytes.Buffer
	status   int
	redirect string
}

// A page fills its frame through show, or fails.
type page func(*frame) error

func show[T any](f *frame, name, title string, data T) error {
	if f.err != nil {
		return f.err
	}
	f.Title, f.ForReview = title, f.server.board.Totals().Tasks
	return templates().ExecuteTemplate(f.out, name+".html", view[T]{f, data})
}

type trouble struct {
	Title  string // if there is a better one than the usual
	Errors []string
	Back   string // an address

	// Of a decision that was not carried out:
	Retry    *decision // its form, to send again
	BadToken bool
	Instance *board.Case        // that it was about
	Check    *board.EventDetail // that it was about, or that the person had not seen
	Earlier  *board.Event       // the act that came first
}

func (s *Server) rendering(fill page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f := &frame{request: newRequest(r), CanReview: s.reviewer.IsSet(), server: s, out: borrowBuffer(), status: http.StatusOK}
		defer returnBuffer(f.out)
		if err := fill(f); err != nil {
			f.fail(err, trouble{Back: cmp.Or(map[string]string{"policies": "/policies", "playground": "/playground", "review": "/review"}[f.Section], "/")})
		}
		if f.redirect != "" {
			http.Redirect(w, r, f.redirect, http.StatusSeeOther)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		send(w, f.status, "text/html; charset=utf-8", legible(f.out.Bytes()))
	}
}

func (f *frame) fail(err error, t trouble) {
	f.out.Reset()
	f.status, f.err, t.Errors = statusOf(f.Request, err), nil, service.Explain(err)
	title := "That did not work"
	if f.status == http.StatusNotFound {
		title = "Not found"
	}
	_ = show(f, "trouble", cmp.Or(t.Title, title), t) // tests run this template
}

// legible spells out, in a whole page, each character that would be unseen or
// would reorder what a reviewer reads. What is being edited stays as it is.
func legible(html []byte) []byte {
	var out []byte
	copied := 0
	for i := 0; i < len(html); {
		c := html[i]
		if c == '<' && bytes.HasPrefix(html[i:], []byte("<textarea")) {
			i += max(1, bytes.Index(html[i:], []byte("</textarea>")))
			continue
		}
		if ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(html[i:])
		if !unicode.IsGraphic(r) || size == 1 {
			out, copied = plain.AppendEscaped(append(out, html[copied:i]...), string(html[i:i+size])), i+size
		}
		i += size
	}
	if out == nil {
		return html
	}
	return append(out, html[copied:]...)
}

// A pager links to the pages of a list on either side.
type pager struct {
	First, Last, Total int
	Previous, Next     string
	PastTheEnd         bool
}

func (r *request) pager(page board.Page, total int) *pager {
	if total <= page.Limit && page.Offset == 0 {
		return nil
	}
	p := &pager{First: min(page.Offset+1, total), Last: min(page.Offset+page.Limit, total), Total: total, PastTheEnd: page.Offset >= total}
	if page.Offset > 0 {
		p.Previous = r.With("offset", strings.TrimLeft(strconv.Itoa(max(0, min(page.Offset, total)-page.Limit)), "0"))
	}
	if p.Last < total {
		p.Next = r.With("offset", strconv.Itoa(p.Last))
	}
	return p
}
