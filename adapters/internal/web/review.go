package web

import (
	"math"
	"net/http"
	"net/url"
	"strconv"

	"continuum/adapters/govern"
	"continuum/adapters/internal/web/board"
)

// A decision is a form for an act of review: on a review, or else on an instance.
type decision struct {
	*frame
	System, Review, Instance string
	AsOf                     int64
	Frozen                   bool
	govern.Signature
}

// A matter is a case, with its forms.
type matter struct {
	board.Case
	Path     string
	Form     *decision // to clear it, or to reset its counts
	Pending  []pending
	Unlisted int // reviews
}

type pending struct {
	govern.Incident
	Form *decision
}

func matterOf(f *frame, c board.Case, mostReviews int) matter {
	m := matter{Case: c, Path: systemPath(c.System)}
	if c.InstanceStatus == nil {
		return m
	}
	m.Form = &decision{frame: f, System: c.System, Instance: c.ID, AsOf: c.AsOf, Frozen: c.Freeze != nil}
	for _, review := range c.Reviews[:min(len(c.Reviews), mostReviews)] {
		m.Pending = append(m.Pending, pending{review, &decision{frame: f, System: c.System, Review: strconv.FormatInt(review.Record, 10)}})
	}
	m.Unlisted = len(c.Reviews) - len(m.Pending)
	return m
}

func (s *Server) queuePage(f *frame) error {
	const reviewsOfEach = 3
	page := f.page(casesShown)
	queue := s.board.Queue(page)
	var matters []matter
	for _, c := range queue.Items {
		matters = append(matters, matterOf(f, c, reviewsOfEach))
	}
	return show(f, "review", "Review", struct {
		*board.Queue
		Matters []matter
		Done    *board.EventDetail
		Pager   *pager
	}{queue, matters, s.justDone(f), f.pager(page, queue.Total)})
}

// justDone reads what was done from the log, so that a link cannot put words on the page.
func (s *Server) justDone(f *frame) *board.EventDetail {
	if f.Param("done") == "" {
		return nil
	}
	g, err := s.board.System(f.Param("system"))
	if err != nil {
		return nil
	}
	if done, err := g.Record(f.Param("done")); err == nil && done.By != "" {
		return done
	}
	return nil
}

func (s *Server) decisionPage(f *frame) error {
	if err := f.ParseForm(); err != nil {
		return unreadBody(err)
	}
	system, form := f.PathValue("system"), f.PostForm
	d := board.Decision{
		Act: form.Get("act"), Instance: form.Get("instance"), Signature: govern.Signature{By: form.Get("by"), Reason: form.Get("reason")},
		Review: f.number("review", form.Get("review"), 0, 1, math.MaxInt64), AsOf: f.number("as_of", form.Get("as_of"), 0, 0, math.MaxInt64),
	}
	if f.err != nil {
		return f.err
	}
	decided, err := s.decide(f.request, form.Get("token"), d)
	switch {
	case err == nil && decided.Record == 0:
		f.fail(refuse(http.StatusConflict, "%s", decided.Done[0]), trouble{Back: "/review"})
	case err == nil:
		f.redirect = "/review?" + url.Values{"system": {system}, "done": {strconv.FormatInt(decided.Record, 10)}}.Encode()
	case s.reviewer.IsSet() && statusOf(f.Request, err) == http.StatusForbidden || d.Check() != nil:
		retry := &decision{f, system, form.Get("review"), d.Instance, d.AsOf, d.Act == "clear", d.Signature}
		f.fail(err, trouble{Back: "/review", Retry: retry})
	default:
		f.fail(err, trouble{Back: "/review"})
	}
	return nil
}
