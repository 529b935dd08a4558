package web

import (
	"errors"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/web/board"
)

// A decision is a form for an act of review: on a review, or else on an instance.
type decision struct {
	*frame
	System, Instance string
	Review, AsOf     int64
	Frozen           bool
	Back             string // the page to return to
	govern.Signature
}

// A task is one decision that waits, with its form.
type task struct {
	board.Task
	Path string
	Form *decision
	Open bool
}

// tasksWithForms gives each task a form that leads back to this page, where the task that takes its place is open.
func tasksWithForms(f *frame, tasks []board.Task) []task {
	open := min(int(f.number("at", f.Param("at"), 0, 0, maxLimit)), len(tasks)-1)
	shown := make([]task, len(tasks))
	for i, t := range tasks {
		shown[i] = task{Task: t, Path: systemPath(t.System), Open: i == open && (len(tasks) == 1 || f.Param("at") != "")}
		back := f.With("offset", f.Param("offset"), "at", strconv.Itoa(i))
		if t.Review != nil {
			shown[i].Form = &decision{frame: f, System: t.System, Review: t.Review.Record, Back: back}
		} else if t.InstanceStatus != nil {
			shown[i].Form = &decision{frame: f, System: t.System, Instance: t.ID, AsOf: t.AsOf, Frozen: true, Back: back}
		}
	}
	return shown
}

func (s *Server) queuePage(f *frame) error {
	page := f.page(tasksShown)
	list := s.board.Worklist(f.search(), page)
	if len(list.Items) == 0 && list.Total > 0 && page.Offset > 0 && f.Param("done") != "" { // the last task of the last page is done
		page.Offset = max(0, page.Offset-page.Limit)
		f.query.Set("offset", strconv.Itoa(page.Offset))
		list = s.board.Worklist(f.search(), page)
	}
	return show(f, "review", "Review", struct {
		*board.Worklist
		Tasks []task
		Pager *pager
	}{list, tasksWithForms(f, list.Items), f.pager(page, list.Total)})
}

// JustDone returns the act that led to this page. It is read from the log, so that a link cannot put words on the page.
func (f *frame) JustDone() *board.EventDetail {
	if f.Param("done") == "" {
		return nil
	}
	g, err := f.server.board.System(f.Param("system"))
	if err != nil {
		return nil
	}
	if done, err := g.Record(f.Param("done")); err == nil && done.By != "" {
		return done
	}
	return nil
}

// returnAddress is the page that a form names, if that is one with forms for this system; or else the queue.
func returnAddress(named, system string) *url.URL {
	back, err := url.Parse(named)
	if err != nil || back.Path != "/review" && !strings.HasPrefix(back.EscapedPath(), systemPath(system)+"/") || strings.Contains(back.Path, "..") {
		return &url.URL{Path: "/review"}
	}
	return &url.URL{Path: back.Path, RawPath: back.RawPath, RawQuery: back.RawQuery}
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
	back := returnAddress(form.Get("back"), system)
	decided, err := s.decide(f.request, form.Get("token"), d)
	switch {
	case err == nil && decided.Earlier != nil:
		err = &board.AlreadyDecidedError{Act: decided.Earlier}
	case err == nil && decided.Record == 0:
		err = refuse(http.StatusConflict, "%s", decided.Done[0])
	case err == nil:
		query := back.Query()
		query.Set("system", system)
		query.Set("done", strconv.FormatInt(decided.Record, 10))
		back.RawQuery = query.Encode()
		f.redirect = back.String()
		return nil
	}
	s.offerAgain(f, err, &decision{f, system, d.Instance, d.Review, d.AsOf, d.Act == "clear", back.String(), d.Signature})
	return nil
}

// offerAgain shows why a decision was not carried out, and keeps what was typed.
func (s *Server) offerAgain(f *frame, err error, form *decision) {
	t := trouble{Back: form.Back, Retry: form, BadToken: statusOf(f.Request, err) == http.StatusForbidden}
	g, missing := s.board.System(form.System)
	if missing != nil {
		f.fail(err, t)
		return
	}
	if form.Review != 0 {
		t.Check, _ = g.Record(strconv.FormatInt(form.Review, 10)) // the form is worth offering without it
	} else {
		t.Instance, _ = g.Instance(form.Instance)
	}
	if lost, ok := errors.AsType[*board.AlreadyDecidedError](err); ok {
		t.Title, t.Earlier, err = "This was already decided", lost.Act, refusal{http.StatusConflict, err}
	}
	if broken, ok := errors.AsType[*govern.BrokenSinceError](err); ok {
		t.Title = "Something has happened since you looked"
		err = refuse(http.StatusConflict, "nothing was changed: %v has broken a rule that your page did not show. Read it below, and decide again", broken.Instance)
		t.Check, _ = g.Record(strconv.FormatInt(broken.Record, 10))
		if t.Check != nil {
			form.AsOf = broken.Record
		}
	}
	f.fail(err, t)
}
