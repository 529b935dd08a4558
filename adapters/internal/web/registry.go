package web

import (
	"net/http"
	"slices"
	"strings"

	"continuum/adapters/internal/workspace"
	"continuum/resolver/reach"
	"continuum/resolver/reach/render"
)

// A registry is a survey, with one goal in view.
type registry struct {
	*frame
	*reach.Report
	Goal     *reach.Answer // nil if there is none
	Headline string
	Steps    []step
	Graph    *graph
	Needs    string // the graph, in words
	Text     string
}

type step struct {
	Title   string
	Changes []string
	Sources []string
}

func (s *Server) registryPage(f *frame) error {
	source, err := s.board.SourceAt(f.Param("policy"))
	if err != nil {
		return refusal{http.StatusNotFound, err}
	}
	survey, err := s.board.Survey(f.Context(), source, f.Param("registry"))
	if err != nil {
		return refusal{http.StatusUnprocessableEntity, err}
	}
	return show(f, "registry", survey.Report.Registry, registryOf(f, survey, f.Param("goal")))
}

func registryOf(f *frame, survey *workspace.Survey, goal string) *registry {
	r := &registry{frame: f, Report: survey.Report, Needs: render.Dependencies(survey.Nodes), Text: render.Text(survey.Report)}
	if len(r.Goals) == 0 {
		return r
	}
	at := max(0, slices.IndexFunc(r.Goals, func(a *reach.Answer) bool { return a.Name == goal }))
	r.Goal, r.Headline = r.Goals[at], render.Headline(r.Goals[at])
	for _, taken := range r.Goal.Witness[:min(len(r.Goal.Witness), render.MaxStepsShown)] {
		shown := step{Title: render.Title(taken)}
		for change := range slices.Chunk(taken.Changes, 1) {
			shown.Changes = append(shown.Changes, render.Changes(change, ""))
		}
		for _, source := range taken.Sources {
			shown.Sources = append(shown.Sources, strings.TrimSpace(render.Locator(source)+" "+source.Quote))
		}
		r.Steps = append(r.Steps, shown)
	}
	r.Graph = graphOf(survey.Nodes, at, r.Goal.Witness)
	return r
}
