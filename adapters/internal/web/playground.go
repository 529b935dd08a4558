package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

// A playground is its form, and what came of it.
type playground struct {
	Examples                                    []starter.Kind
	Example, File, Text, Said, Snapshot, Entity string
	EmptyState                                  bool

	Tried      *workspace.Tried
	Trees      []trace.Tree
	Registries []*registry
	confirmed  []string
}

// surveysTime is for all the registries of one policy together.
const surveysTime = time.Minute

// The example that shows the least that a policy needs.
const (
	firstPolicy = `// An entity says what a snapshot holds.
entity Refund {
    amount: number
}

// A constraint says what must stay true of it.
constraint SmallRefund {
    rule:         Refund.amount must remain <= 200
    on_violation: escalate
    message:      "A refund of {amount} needs a person."
}

// Tests run each time that you try the policy.
test "the limit is 200" {
    given { amount: 200 }
    expect SmallRefund satisfied
    given { amount: 201 }
    expect SmallRefund violated
}
`
	firstSnapshot = "amount: 250\n"
)

// Query says what the page started from.
func (p playground) Query() string {
	if p.File != "" {
		return "?" + url.Values{"policy": {p.File}}.Encode()
	}
	return "?" + url.Values{"example": {p.Example}}.Encode()
}

// IsConfirmed reports whether the author has confirmed what a declaration was guessed to mean.
func (p playground) IsConfirmed(text string) bool { return slices.Contains(p.confirmed, text) }

// FailedTests returns those of the policy's tests that did not pass.
func (p playground) FailedTests() []workspace.TestResult {
	return slices.DeleteFunc(slices.Clone(p.Tried.Tests), func(t workspace.TestResult) bool { return t.Passed })
}

func (s *Server) playgroundPage(f *frame) (err error) {
	p := playground{File: f.Param("policy"), Examples: slices.DeleteFunc(starter.Kinds(), func(k starter.Kind) bool {
		_, snapshot := k.Sample()
		return snapshot == ""
	})}
	if p.File == "" {
		p.Example = cmp.Or(f.Param("example"), "first")
	}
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
		err = p.startFrom(p.Example)
	}
	if err != nil {
		return err
	}
	return show(f, "playground", "Playground", p)
}

func (p *playground) startFrom(example string) error {
	switch example {
	case "blank":
		return nil
	case "first":
		p.Text, p.Snapshot = firstPolicy, firstSnapshot
		return nil
	}
	at := slices.IndexFunc(p.Examples, func(k starter.Kind) bool { return k.Name == example })
	if at < 0 {
		return refuse(http.StatusNotFound, "there is no example %s", plain.Quoted(example))
	}
	p.Text, p.Snapshot = p.Examples[at].Sample()
	p.EmptyState = strings.Contains(strings.Join(p.Examples[at].Next, " "), "--state")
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
	p.EmptyState, p.confirmed = f.PostForm.Has("empty_state"), f.PostForm["confirmed"]
	text, err := unredacted(p.Text, source.Text)
	if err != nil {
		p.Tried = &workspace.Tried{PolicyOutline: workspace.OutlinePolicy(p.File, nil, err)}
		return nil
	}
	trial := workspace.Trial{Source: source.Edited(text), Document: p.Snapshot, Entity: p.Entity, EmptyState: p.EmptyState, Confirmed: p.confirmed}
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
	if f.PostForm.Has("goal") {
		s.explore(f, p, trial.Source)
	}
	return nil
}

// explore surveys every registry. Each shows the goal that was just chosen, or else the one that was in view.
func (s *Server) explore(f *frame, p *playground, source workspace.Source) {
	ctx, cancel := context.WithTimeout(f.Context(), surveysTime)
	defer cancel()
	goals := map[string]string{}
	for _, chosen := range slices.Concat(f.PostForm["viewing"], f.PostForm["goal"]) {
		if dot := strings.LastIndexByte(chosen, '.'); dot >= 0 {
			goals[chosen[:dot]] = chosen[dot+1:]
		}
	}
	for _, name := range p.Tried.Registries {
		survey, err := s.board.Survey(ctx, source, name)
		if ctx.Err() != nil && err != nil {
			err = errors.New("there was no time left for it; use continuum reach")
		}
		if err != nil {
			p.Tried.Errors = append(p.Tried.Errors, name+": "+strings.Join(service.Explain(err), "\n"))
			continue
		}
		p.Registries = append(p.Registries, registryOf(f, survey, goals[name]))
	}
}
