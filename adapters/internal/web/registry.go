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
	Groups   []goalGroup
	Headline string
	Way      path
	Graph    *graph
	Needs    string // the graph, in words
	Text     string

	SoftLockHeadline string
	WayToSoftLock    path
	BrokenInvariants []brokenInvariant
}

// A goalGroup is the endings of a registry, or its other goals.
type goalGroup struct {
	Name  string
	Goals []*reach.Answer
}

type brokenInvariant struct {
	*reach.Answer
	Way path
}

// A path is the first steps of a sequence of moves.
type path struct {
	Steps   []step
	Omitted int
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
	return show(f, "registry", survey.Report.Registry, struct {
		Registry *registry
		Names    []string
	}{registryOf(f, survey, f.Param("goal")), survey.Registries})
}

// pathOf shows the steps that a report kept, of a path whose length may be greater.
func pathOf(kept []reach.Step, length *int) (p path) {
	for _, taken := range kept[:min(len(kept), render.MaxStepsShown)] {
		shown := step{Title: render.Title(taken)}
		for change := range slices.Chunk(taken.Changes, 1) {
			shown.Changes = append(shown.Changes, render.Changes(change, ""))
		}
		for _, source := range taken.Sources {
			shown.Sources = append(shown.Sources, strings.TrimSpace(render.Locator(source)+" "+source.Quote))
		}
		p.Steps = append(p.Steps, shown)
	}
	if length != nil {
		p.Omitted = *length - len(p.Steps)
	}
	return p
}

func registryOf(f *frame, survey *workspace.Survey, goal string) *registry {
	r := &registry{frame: f, Report: survey.Report, Needs: render.Dependencies(survey.Nodes), Text: render.Text(survey.Report)}
	if locks := r.SoftLocks; locks != nil {
		headline, _, _ := strings.Cut(render.SoftLocks(r.Report), "\n")
		r.SoftLockHeadline, r.WayToSoftLock = strings.TrimPrefix(headline, "Soft locks: "), pathOf(locks.LosingPath, locks.Steps)
	}
	for _, invariant := range r.Invariants {
		if invariant.Verdict != reach.Unreachable {
			r.BrokenInvariants = append(r.BrokenInvariants, brokenInvariant{invariant, pathOf(invariant.Witness, invariant.Steps)})
		}
	}
	if len(r.Goals) == 0 {
		return r
	}
	r.Groups = []goalGroup{{Name: "Endings"}, {Name: "Goals"}}
	for _, answer := range r.Goals {
		group := &r.Groups[1]
		if answer.Ending {
			group = &r.Groups[0]
		}
		group.Goals = append(group.Goals, answer)
	}
	at := max(0, slices.IndexFunc(r.Goals, func(a *reach.Answer) bool { return a.Name == goal }))
	r.Goal, r.Headline = r.Goals[at], render.Headline(r.Goals[at])
	r.Way, r.Graph = pathOf(r.Goal.Witness, r.Goal.Steps), graphOf(survey.Nodes, at, r.Goal.Witness)
	return r
}
