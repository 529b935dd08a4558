package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver/reach"
	"continuum/resolver/reach/ask"
	"continuum/resolver/reach/render"
)

// Limits of a question that a server takes.
const (
	MaxQuestionBytes = 8000
	MaxServedStates  = 5_000_000
)

// A Setting is what a question in words is asked about.
type Setting struct {
	Source   `json:",inline"`
	Registry string         `json:"registry"`
	From     jsontext.Value `json:"from"` // a snapshot to start from

	// Continuity Lab's clients send these. The first two select nothing, since the request or the server gives the policy.
	ProjectID       string   `json:"projectId"`
	ProjectRevision string   `json:"projectRevision"`
	TimeScope       string   `json:"timeScope"`   // a deadline, such as "Day 8"
	ContextRefs     []string `json:"contextRefs"` // names that settle a tie
}

// A Finding is the answer to a question in words. All of it is computed from the registry.
type Finding struct {
	Answered bool    `json:"answered"`
	Verdict  Support `json:"verdict"`
	Answer   string  `json:"answer"`
	About    string  `json:"about,omitempty"`
	// Applied is what the question's clauses were taken to mean, and NotUnderstood the words for which there is no answer.
	Applied       []string `json:"applied,omitempty"`
	NotUnderstood []string `json:"not_understood,omitempty"`
	// Choices is what could be asked about, when the question fits several or none.
	Choices      []string      `json:"choices,omitempty"`
	Citations    []Citation    `json:"citations"`
	Reachability *reach.Report `json:"reachability,omitzero"`
	Dependencies []*reach.Node `json:"dependencies,omitempty"`
}

// Support says how far a registry supports what was asked.
type Support string

// The kinds of support.
const (
	Supported    Support = "SUPPORTED"
	Proposal     Support = "PROPOSAL"
	OutOfReach   Support = "UNREACHABLE"
	Described    Support = "DESCRIBED" // of a field or a transition: neither yes nor no
	Ambiguous    Support = "AMBIGUOUS"
	Insufficient Support = "INSUFFICIENT_EVIDENCE"
)

// A Citation is a place that an answer rests on.
type Citation struct {
	Locator  string `json:"locator"` // file:line
	Quote    string `json:"quote,omitempty"`
	Supports string `json:"supports"` // the name of a goal, a transition or a field
}

func (w *Workspace) reachOf(s Setting, words string) (service.Reach, error) {
	policy, err := w.Policy(s.Source)
	if err != nil {
		return service.Reach{}, err
	}
	r := service.Reach{Policy: policy.Program(), Registry: s.Registry}
	r.MaxStates = MaxServedStates
	if s.From != nil && s.From.Kind() != 'n' {
		r.Snapshot = &input.Document{JSON: s.From, File: "from", Line: 1}
	}
	if len(words)+len(s.TimeScope) > MaxQuestionBytes {
		return r, fmt.Errorf("the text is over the limit of %d bytes", MaxQuestionBytes)
	}
	if s.Registry != "" || r.Policy.Registries == nil {
		_, err = r.Choose(r.Policy)
	}
	return r, err
}

func (s Setting) scope(r service.Reach) ask.Scope {
	return ask.Scope{Policy: r.Policy, Registry: r.Registry, Resumed: r.Snapshot != nil, Hints: s.ContextRefs}
}

// withDeadline adds the time scope to a question, as a clause.
func (s Setting) withDeadline(question string) string {
	words := english.Words(s.TimeScope)
	switch {
	case len(words) == 0:
		return question
	case english.Among(words[0], "by before through within in"):
		return question + ", " + s.TimeScope
	}
	return question + ", by " + s.TimeScope
}

func unanswered(u *ask.Unclear) *Finding {
	f := &Finding{Verdict: Insufficient, Answer: u.Message, Choices: u.Choices, NotUnderstood: u.Unread}
	if u.Ambiguous {
		f.Verdict = Ambiguous
	}
	return f
}

// AnswerQuestion answers for the goal or the field that a question names, if all of the question is understood.
func (w *Workspace) AnswerQuestion(ctx context.Context, s Setting, question string) (*Finding, error) {
	r, err := w.reachOf(s, question)
	if err != nil {
		return nil, err
	}
	query, unclear := ask.Read(s.scope(r), s.withDeadline(question), ask.Goal, ask.Field)
	if unclear != nil {
		return unanswered(unclear), nil
	}
	f, _, err := findOut(ctx, r, query)
	return f, err
}

// TraceDependencies says what must happen before a goal, a transition or a change of a field.
func (w *Workspace) TraceDependencies(ctx context.Context, s Setting, target string) (*Finding, error) {
	r, err := w.reachOf(s, target)
	if err != nil {
		return nil, err
	}
	query, unclear := ask.Read(s.scope(r), s.withDeadline(target), ask.Goal, ask.Transition, ask.Field)
	if unclear != nil {
		return unanswered(unclear), nil
	}
	f, reached, err := findOut(ctx, r, query)
	if err != nil {
		return nil, err
	}
	f.Dependencies = reached.Model.Dependencies(reached.Report, reached.Question, transitionsOf(query.Subject, reached.Model)...)
	f.Answer = render.Dependencies(f.Dependencies) + "\n" + f.Answer
	for _, n := range f.Dependencies {
		if n.Kind == reach.TransitionNode {
			f.cite(reached.Model.Registry, n.Name)
		}
	}
	return f, nil
}

func transitionsOf(s ask.Subject, model *reach.Model) []*program.Transition {
	switch s.Kind {
	case ask.Transition:
		return []*program.Transition{model.Registry.Transition(s.Name)}
	case ask.Field:
		return model.Setters(model.Registry.Entity.Field(s.Name))
	}
	return nil
}

func findOut(ctx context.Context, r service.Reach, query *ask.Query) (_ *Finding, _ *service.Reached, err error) {
	about := query.Subject
	if r.Policy, r.Goal, err = query.Program(); err != nil {
		return nil, nil, err
	}
	name := r.Goal
	r.Registry, r.Without, r.Explore = about.Registry.Name, query.Without, query.Avoid
	if about.Kind != ask.Goal {
		r.Goal, r.NoGoal, r.Explore = "", true, true
	}
	reached, err := r.Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	about.Registry, about.Name = reached.Model.Registry, cmp.Or(about.Name, name)
	f := &Finding{About: about.String(), Applied: query.Applied, Verdict: Insufficient, Reachability: reached.Report}
	f.cite(about.Registry, about.Name)
	if about.Kind == ask.Goal {
		verdict, sentence := query.Verdict(about.Registry, reached.Goals[0])
		f.Verdict = map[reach.Verdict]Support{reach.Reachable: Supported, reach.Conditional: Proposal, reach.Unreachable: OutOfReach, reach.Unknown: Insufficient}[verdict]
		f.Answer = render.Text(reached.Report)
		if sentence != "" {
			f.Answer = sentence + "\n\n" + render.Search(reached.Report)
		}
		f.citeEvidence(about.Registry, reached.Goals[0])
	} else {
		f.describe(about, reached)
	}
	if query.Applied != nil {
		f.Answer = "As asked: " + english.List(query.Applied) + ".\n\n" + f.Answer
	}
	f.Answered = f.Verdict != Insufficient
	return f, reached, nil
}

// describe says whether a transition fires, or which values a field takes.
func (f *Finding) describe(about ask.Subject, reached *service.Reached) {
	proved, involved := reached.Exhausted && reached.Cuts == nil && about.Registry.Complete, transitionsOf(about, reached.Model)
	switch {
	case about.Kind == ask.Field:
		var setters []string
		for _, t := range involved {
			f.cite(about.Registry, t.Name)
			setters = append(setters, render.Title(reach.Step{Transition: t.Name, Proposed: t.Proposed}))
		}
		f.Answer = fmt.Sprintf("Under established transitions, %s. It is set by %s.", render.Values(reached.Report, about.Name), cmp.Or(english.List(setters), "nothing"))
	case involved[0].Proposed:
		f.Answer, proved = about.Name+" is only proposed.", true
	case slices.Contains(reached.Fired, about.Name):
		f.Answer, proved = about.Name+" can fire.", true
	default:
		f.Answer = "Under established transitions, " + about.Name + " never fires."
	}
	if proved {
		f.Verdict = Described
	} else {
		f.Answer += " That is what the search saw, and not a proof: coverage is partial, or the search was cut or unfinished."
	}
	f.Answer += "\n\n" + render.Search(reached.Report)
}

func (f *Finding) citeEvidence(registry *program.Registry, a *reach.Answer) {
	for _, step := range a.Witness {
		f.cite(registry, step.Transition)
	}
	for _, blocker := range a.Blockers {
		f.cite(registry, blocker.NeededBy)
		for _, source := range blocker.Sources {
			f.cite(registry, source.Transition)
		}
	}
}

// cite gives where a goal, a transition or a field is declared, and its sources.
func (f *Finding) cite(registry *program.Registry, name string) {
	if slices.ContainsFunc(f.Citations, func(c Citation) bool { return c.Supports == name }) {
		return
	}
	at := cmp.Or(placeOf(registry.IR.Goals, name), placeOf(registry.IR.Transitions, name))
	if field := registry.Entity.Field(name); field != nil {
		at = field.Type.At
	}
	f.Citations = append(f.Citations, Citation{Locator: fmt.Sprintf("%s:%d", at.File.Path, at.Position().Line), Supports: name})
	if t := registry.Transition(name); t != nil {
		for _, source := range t.IR.Sources {
			f.Citations = append(f.Citations, Citation{render.Locator(source), source.Quote, name})
		}
	}
}

func placeOf[T *ir.Goal | *ir.Transition](table ir.Table[T], name string) diag.Span {
	if i := slices.IndexFunc(table, func(entry ir.Entry[T]) bool { return entry.Name.Text == name }); i >= 0 {
		return table[i].Name.At
	}
	return diag.Span{}
}

// A Proposed is a change to a policy: in words, or as constants and transitions.
type Proposed struct {
	Change  string                    `json:"change"`
	Set     map[string]jsontext.Value `json:"set"`
	Without []string                  `json:"without"`
}

// AnalyseChange says what a change would disturb, and changes nothing.
func (w *Workspace) AnalyseChange(ctx context.Context, s Setting, p Proposed) (*Finding, error) {
	r, err := w.reachOf(s, p.Change)
	if err != nil {
		return nil, err
	}
	if s.TimeScope != "" {
		return nil, errors.New("a change is compared over the whole of play, so it takes no timeScope")
	}
	r.Set, r.Without = map[string]string{}, p.Without
	for name, v := range p.Set {
		r.Set[name] = string(v)
	}
	if len(r.Set)+len(r.Without) == 0 {
		if p.Change == "" {
			return nil, errors.New("say what would change, with set, without or change")
		}
		query, unclear := ask.ReadChange(s.scope(r), p.Change)
		if unclear != nil {
			return unanswered(unclear), nil
		}
		r.Registry, r.Set, r.Without = query.Registry, query.Set, query.Without
	}
	reached, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	f := &Finding{Answered: true, Verdict: Proposal, Answer: render.Change(reached.Change) + "\n" + render.Goals(reached.Report), Reachability: reached.Report}
	for _, touch := range reached.Change.Transitions {
		f.cite(reached.Model.Registry, touch.Name)
	}
	for _, goal := range reached.Goals {
		f.cite(reached.Model.Registry, goal.Name)
	}
	return f, nil
}
