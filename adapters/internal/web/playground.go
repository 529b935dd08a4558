package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

// A playground is its form, and what came of it.
type playground struct {
	Examples                           []starter.Kind
	File, Text, Said, Snapshot, Entity string
	EmptyState                         bool

	Tried    *workspace.Tried
	Trees    []trace.Tree
	Registry *registry
}

func (s *Server) playgroundPage(f *frame) (err error) {
	p := playground{File: f.Param("policy"), Examples: slices.DeleteFunc(starter.Kinds(), func(k starter.Kind) bool {
		_, snapshot := k.Sample()
		return snapshot == ""
	})}
	var source workspace.Source
	if p.File != "" {
		if source, err = s.board.SourceAt(p.File); err != nil {
			return refusal{http.StatusNotFound, err}
		}
		p.Text = scrub.Text(source.Text)
	}
	if f.Method == http.MethodPost {
		err = s.play(f, &p, source)
	} else if p.File == "" {
		err = p.startFrom(cmp.Or(f.Param("example"), "game"))
	}
	if err != nil {
		return err
	}
	return show(f, "playground", "Playground", p)
}

func (p *playground) startFrom(example string) error {
	at := slices.IndexFunc(p.Examples, func(k starter.Kind) bool { return k.Name == example })
	if at < 0 {
		return refuse(http.StatusNotFound, "there is no example %s", plain.Quoted(example))
	}
	p.Text, p.Snapshot = p.Examples[at].Sample()
	if example == "rift" {
		p.Said, p.Snapshot = "I shelved Atlas", "trigger_type: event\nentity: Project\nentity_state:\n  name: Atlas\n  state: active\n"
	}
	return nil
}

// unredacted returns the policy to run. The page shows a file without its secrets, and that text is another policy.
func unredacted(typed, file string) (string, error) {
	shown := scrub.Text(file)
	switch {
	case shown == file:
		return typed, nil
	case strings.TrimSpace(typed) == strings.TrimSpace(strings.ReplaceAll(shown, "\r\n", "\n")):
		return file, nil
	case strings.Contains(typed, scrub.MarkerStart):
		return "", errors.New("this policy holds a secret, which is shown redacted, so an edited copy would give other verdicts; put a sample value in place of each marker")
	}
	return typed, nil
}

func (s *Server) play(f *frame, p *playground, source workspace.Source) error {
	if err := f.ParseForm(); err != nil {
		return unreadBody(err)
	}
	typed := func(name string) string { return strings.ReplaceAll(f.PostForm.Get(name), "\r\n", "\n") }
	p.Text, p.Said, p.Snapshot, p.Entity = typed("source"), typed("declarations"), typed("document"), strings.TrimSpace(typed("entity"))
	p.EmptyState = f.PostForm.Has("empty_state")
	text, err := unredacted(p.Text, source.Text)
	if err != nil {
		p.Tried = new(workspace.Tried)
		p.Tried.Errors = service.Explain(err)
		return nil
	}
	trial := workspace.Trial{Source: source.Edited(text), Document: p.Snapshot, Entity: p.Entity, EmptyState: p.EmptyState}
	for line := range strings.Lines(p.Said) {
		line = strings.TrimSpace(line)
		if line != "" {
			trial.Declarations = append(trial.Declarations, line)
		}
	}
	p.Tried = s.board.Try(f.Context(), trial)
	if p.Tried.CheckResult != nil {
		p.Trees = trace.Read(p.Tried.CheckResult.Text)
	}
	if goal, explores := f.PostForm["goal"]; explores && p.Tried.Registries != nil {
		name, goal, _ := strings.Cut(goal[0], ".")
		survey, err := s.board.Survey(f.Context(), trial.Source, name)
		if err != nil {
			p.Tried.Errors = append(p.Tried.Errors, service.Explain(err)...)
		} else {
			p.Registry = registryOf(f, survey, goal)
		}
	}
	return nil
}
