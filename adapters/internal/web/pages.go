package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/lang/english"
)

func (s *Server) pages() map[string]page {
	const system = "/systems/{system}"
	in := func(section string, fill page) page {
		return func(f *frame) error {
			f.Section = section
			return fill(f)
		}
	}
	return map[string]page{
		"GET /{$}":                                in("systems", s.overviewPage),
		"GET " + system:                           in("systems", s.within(timelinePage)),
		"GET " + system + "/instances":            in("systems", s.within(instancesPage)),
		"GET " + system + "/instances/{instance}": in("systems", s.within(instancePage)),
		"GET " + system + "/records/{record}":     in("systems", s.within(recordPage)),
		"POST " + system + "/decisions":           in("review", s.decisionPage),
		"GET /review":                             in("review", s.queuePage),
		"GET /policies":                           in("policies", s.policiesPage),
		"GET /registry":                           in("policies", s.registryPage),
		"GET /playground":                         in("playground", s.playgroundPage),
		"POST /playground":                        in("playground", s.playgroundPage),
		"GET /api":                                in("api", s.apiPage),
		"/":                                       func(*frame) error { return refuse(http.StatusNotFound, "there is no page at this address") },
	}
}

// A tile counts what is in one condition, and links to those.
type tile struct {
	badge
	Count   int
	Link    string
	Current bool
}

func tilesOf(f *frame, conditions, chosen []runs.Condition, counts map[runs.Condition]int) (tiles []tile) {
	for _, c := range conditions {
		if current := slices.Contains(chosen, c); current {
			tiles = append(tiles, tile{conditionBadge(c), counts[c], f.With("condition", ""), true})
		} else if counts[c] > 0 {
			tiles = append(tiles, tile{conditionBadge(c), counts[c], f.With("condition", string(c)), false})
		}
	}
	return tiles
}

func (s *Server) overviewPage(f *frame) error {
	query := f.systems()
	overview := s.board.Overview(query)
	return show(f, "overview", "Systems", struct {
		*board.Overview
		Headline string
		Tiles    []tile
		Pager    *pager
	}{overview, headlineOf(overview.Totals), tilesOf(f, board.SystemConditions(), query.Conditions, overview.Totals.ByCondition), f.pager(query.Page, overview.Total)})
}

func headlineOf(t board.Totals) string {
	passing := t.ByCondition[runs.Passing]
	unknown := t.ByCondition[board.BeingRead] + t.ByCondition[board.FromV02] + t.ByCondition[runs.Unchecked]
	switch troubled := t.Systems - passing - unknown; {
	case t.Systems == 0:
		return "No systems yet"
	case troubled == 1 && t.Systems == 1:
		return "The one system needs attention"
	case troubled == 1:
		return fmt.Sprintf("1 of %s systems needs attention", grouped(t.Systems))
	case troubled > 0:
		return fmt.Sprintf("%s of %s systems need attention", grouped(troubled), grouped(t.Systems))
	case unknown > 0:
		return fmt.Sprintf("%s of %s known to keep to the rules", grouped(passing), english.Count(t.Systems, "system"))
	}
	return "Every system kept to its rules at its last check"
}

// A subject is the system that a page is about.
type subject struct {
	board.Summary
	Path, Tab string

	governed *board.System
}

func (s *Server) within(fill func(*frame, subject) error) page {
	return func(f *frame) error {
		g, err := s.board.System(f.PathValue("system"))
		if err != nil {
			return err
		}
		summary := g.Summary()
		about := subject{Summary: summary, Path: systemPath(summary.Name), governed: g}
		if summary.Problem != "" {
			f.status = http.StatusServiceUnavailable
			return show(f, "unreadable", summary.Name, about)
		}
		return fill(f, about)
	}
}

// A window is a span that ends now.
type window struct {
	Name, Words string
	length      time.Duration
}

func windows() []window {
	const day = 24 * time.Hour
	return []window{{"hour", "Hour", time.Hour}, {"day", "Day", day}, {"week", "Week", 7 * day}, {"month", "30 days", 30 * day}}
}

// A listing is a page of records.
type listing struct {
	*board.Listed[board.Event]
	Path  string
	Pager *pager
}

func listingOf(f *frame, about subject, query board.RecordQuery) (listing, error) {
	records, err := about.governed.Records(query)
	if err != nil {
		return listing{}, err
	}
	return listing{records, about.Path, f.pager(query.Page, records.Total)}, nil
}

func timelinePage(f *frame, about subject) error {
	query := f.records()
	if query.Show == "" && query.Instance == "" && about.Condition == runs.Undecided {
		query.Show = "undecided" // which is what its reader came for
	}
	if at := slices.IndexFunc(windows(), func(w window) bool { return w.Name == f.Param("last") }); at >= 0 {
		// It starts a little late, so that its bars are no wider than they need be.
		length := windows()[at].length
		query.To = time.Now().Add(time.Second)
		query.From = query.To.Add(-length).Truncate(length / 60).Add(length / 60)
	}
	records, err := listingOf(f, about, query)
	if err != nil {
		return err
	}
	about.Tab = "timeline"
	return show(f, "timeline", about.Name, struct {
		System  subject
		Chart   *chart
		Windows []window
		Query   board.RecordQuery
		Show    string
		Records listing
	}{about, chartOf(f.request, about.governed.Timeline(query.Span)), windows(), query, cmp.Or(query.Show, "failed"), records})
}

func instancesPage(f *frame, about subject) error {
	query := f.instances()
	rows := about.governed.Instances(query)
	about.Tab = "instances"
	return show(f, "instances", "Instances of "+about.Name, struct {
		System subject
		Rows   *board.Listed[logindex.Row]
		Tiles  []tile
		Pager  *pager
	}{about, rows, tilesOf(f, logindex.InstanceConditions(), query.Conditions, about.ByCondition), f.pager(query.Page, rows.Total)})
}

func instancePage(f *frame, about subject) error {
	instance, err := about.governed.Instance(f.PathValue("instance"))
	if err != nil {
		return err
	}
	records, err := listingOf(f, about, board.RecordQuery{Instance: instance.ID, Page: f.page(rowsShown)})
	if err != nil {
		return err
	}
	const actsShown = 10
	acts, err := about.governed.Records(board.RecordQuery{Instance: instance.ID, Show: "acts", Page: board.Page{Limit: actsShown}})
	if err != nil {
		return err
	}
	tasks := tasksWithForms(f, about.governed.Tasks(*instance))
	if len(tasks) > 0 && f.Param("at") == "" {
		tasks[0].Open = true
	}
	reset := &decision{frame: f, System: about.Name, Instance: instance.ID, AsOf: instance.AsOf, Back: f.With()}
	return show(f, "instance", instance.String(), struct {
		System subject
		*board.Case
		Tasks         []task
		Reset         *decision
		Acts, Records listing
	}{about, instance, tasks, reset, listing{Listed: acts, Path: about.Path}, records})
}

func recordPage(f *frame, about subject) error {
	record, err := about.governed.Record(f.PathValue("record"))
	if err != nil {
		return err
	}
	var form *decision
	if record.Waiting {
		form = &decision{frame: f, System: about.Name, Review: record.Review, Back: f.With()}
	}
	return show(f, "record", titleOf(record.Event), struct {
		System subject
		*board.EventDetail
		Form *decision
	}{about, record, form})
}

func titleOf(h board.Event) string {
	if h.Kind != govern.Checked {
		return kindOf(h.Kind)
	}
	var broken []string
	for _, finding := range h.Findings {
		if finding.Status == "violated" && !slices.Contains(broken, finding.Constraint) {
			broken = append(broken, finding.Constraint)
		}
	}
	switch {
	case len(broken) == 1:
		return "The rule " + broken[0] + " was broken"
	case len(broken) > 1:
		return fmt.Sprint(len(broken), " rules were broken")
	case h.Verdict == "failed":
		return "Refused, because it is frozen"
	case h.Verdict == "passed" && len(h.Waived) == 1:
		return h.Waived[0].Constraint + " was waived"
	case h.Verdict == "passed" && len(h.Waived) > 1:
		return fmt.Sprint(len(h.Waived), " rules were waived")
	case h.Verdict == "passed":
		return "No rule was broken"
	}
	return "Not every rule could be checked"
}

func (s *Server) policiesPage(f *frame) error {
	page := f.page(rowsShown)
	policies := s.board.Policies(page)
	return show(f, "policies", "Policies", struct {
		*board.Listed[workspace.PolicyOutline]
		Pager *pager
	}{policies, f.pager(page, policies.Total)})
}
