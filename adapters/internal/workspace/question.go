package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver/reach"
	"continuum/resolver/reach/render"
)

// Limits of a question that a server takes.
const (
	MaxQuestionBytes = 8000
	MaxServedStates  = 5_000_000
	maxChoices       = 50
)

// A Setting is what a question in words is asked about.
type Setting struct {
	Source   `json:",inline"`
	Registry string         `json:"registry"`
	From     jsontext.Value `json:"from"` // a snapshot to start from
}

// A Finding is the answer to a question in words. All of it is computed from the registry.
type Finding struct {
	Answered bool    `json:"answered"`
	Verdict  Support `json:"verdict"`
	Answer   string  `json:"answer"`
	About    string  `json:"about,omitempty"`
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
	if len(words) > MaxQuestionBytes {
		return r, fmt.Errorf("the text is over the limit of %d bytes", MaxQuestionBytes)
	}
	if s.Registry != "" || r.Policy.Registries == nil {
		_, err = r.Choose(r.Policy)
	}
	return r, err
}

// pick returns the one subject that some words name, or else the choices.
func pick(r service.Reach, words string, kinds ...subjectKind) (subject, *Finding) {
	all := subjectsOf(r.Policy, r.Registry, kinds...)
	best, verdict, lead := fitting(words, all), Ambiguous, "Several things fit. Ask again about one of them: "
	if len(best) == 1 {
		return best[0], nil
	}
	if best == nil {
		best, verdict, lead = all, Insufficient, "Nothing in the policy has a name like these words, so there is no answer. It has: "
	}
	f := &Finding{Verdict: verdict}
	for _, s := range best[:min(len(best), maxChoices)] {
		f.Choices = append(f.Choices, s.String())
	}
	f.Answer = lead + strings.Join(f.Choices, ", ") + "."
	return subject{}, f
}

// AnswerQuestion answers for the goal or the field that a question names.
func (w *Workspace) AnswerQuestion(ctx context.Context, s Setting, question string) (*Finding, error) {
	r, err := w.reachOf(s, question)
	if err != nil {
		return nil, err
	}
	about, choices := pick(r, question, aGoal, aField)
	if choices != nil {
		return choices, nil
	}
	f, _, err := findOut(ctx, r, about)
	if proviso := provisoIn(question, about); err == nil && proviso != "" {
		f.Answer = fmt.Sprintf("This is about %s in any play: the question's %q was not applied.\n\n%s", about.name, proviso, f.Answer)
		if f.Verdict == Supported {
			f.Verdict = Described
		}
	}
	return f, err
}

// TraceDependencies says what must happen before a goal, a transition or a change of a field.
func (w *Workspace) TraceDependencies(ctx context.Context, s Setting, target string) (*Finding, error) {
	r, err := w.reachOf(s, target)
	if err != nil {
		return nil, err
	}
	about, choices := pick(r, target, aGoal, aTransition, aField)
	if choices != nil {
		return choices, nil
	}
	f, reached, err := findOut(ctx, r, about)
	if err != nil {
		return nil, err
	}
	f.Dependencies = reached.Model.Dependencies(reached.Report, reached.Question, transitionsOf(about, reached.Model)...)
	f.Answer = render.Dependencies(f.Dependencies) + "\n" + f.Answer
	for _, n := range f.Dependencies {
		if n.Kind == reach.TransitionNode {
			f.cite(about.registry, n.Name)
		}
	}
	return f, nil
}

func transitionsOf(s subject, model *reach.Model) []*program.Transition {
	switch s.kind {
	case aTransition:
		return []*program.Transition{s.registry.Transition(s.name)}
	case aField:
		return model.Setters(s.registry.Entity.Field(s.name))
	}
	return nil
}

func findOut(ctx context.Context, r service.Reach, about subject) (*Finding, *service.Reached, error) {
	r.Registry, r.Goal = about.registry.Name, about.name
	if about.kind != aGoal {
		r.Goal, r.NoGoal, r.Explore = "", true, true
	}
	reached, err := r.Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	f := &Finding{About: about.String(), Verdict: Insufficient, Reachability: reached.Report}
	f.cite(about.registry, about.name)
	if about.kind == aGoal {
		verdicts := map[reach.Verdict]Support{reach.Reachable: Supported, reach.Conditional: Proposal, reach.Unreachable: OutOfReach, reach.Unknown: Insufficient}
		f.Verdict, f.Answer = verdicts[reached.Goals[0].Verdict], render.Text(reached.Report)
		f.citeEvidence(about.registry, reached.Goals[0])
	} else {
		f.describe(about, reached)
	}
	f.Answered = f.Verdict != Insufficient
	return f, reached, nil
}

// describe says whether a transition fires, or which values a field takes.
func (f *Finding) describe(about subject, reached *service.Reached) {
	proved, involved := reached.Exhausted && reached.Cuts == nil && about.registry.Complete, transitionsOf(about, reached.Model)
	switch {
	case about.kind == aField:
		var setters []string
		for _, t := range involved {
			f.cite(about.registry, t.Name)
			setters = append(setters, render.Title(reach.Step{Transition: t.Name, Proposed: t.Proposed}))
		}
		f.Answer = fmt.Sprintf("Under established transitions, %s. It is set by %s.", render.Values(reached.Report, about.name), cmp.Or(english.List(setters), "nothing"))
	case involved[0].Proposed:
		f.Answer, proved = about.name+" is only proposed.", true
	case slices.Contains(reached.Fired, about.name):
		f.Answer, proved = about.name+" can fire.", true
	default:
		f.Answer = "Under established transitions, " + about.name + " never fires."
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
	r.Set, r.Without = map[string]string{}, p.Without
	for name, v := range p.Set {
		r.Set[name] = string(v)
	}
	if len(r.Set)+len(r.Without) == 0 {
		if p.Change == "" {
			return nil, errors.New("say what would change, with set, without or change")
		}
		if unclear := understand(&r, p.Change); unclear != nil {
			return unclear, nil
		}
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

// understand reads one change: "the cost changed to $60,000", or "remove the gig".
// It returns what to ask the caller if that is not what the words are.
func understand(r *service.Reach, change string) *Finding {
	amounts := regexp.MustCompile(`(?i)(?:\b(?:to|is|was|were|becomes?|became|costs?)\s+|=\s*)[$€£]?(-?\d+(?:,\d{3})*(?:\.\d+)?)(?:[.,?!;]?(?:\s|$))(thousand|million|percent|more|less|times|higher|lower)?`).
		FindAllStringSubmatch(change, -1)
	removes := regexp.MustCompile(`(?i)\b(remov|delet|drop|cut|without)`).MatchString(change)
	kind := aConstant
	switch {
	case removes && amounts == nil:
		kind = aTransition
	case len(amounts) != 1 || amounts[0][2] != "" || removes && regexp.MustCompile(`(?i)\band\b`).MatchString(change):
		return &Finding{Verdict: Ambiguous, Answer: `In words, give one change: "NAME changes to NUMBER", or "remove NAME". For anything else use set and without.`}
	}
	about, choices := pick(*r, change, kind)
	if choices == nil && kind == aTransition {
		r.Registry, r.Without = about.registry.Name, []string{about.name}
	} else if choices == nil {
		r.Set[about.name] = strings.ReplaceAll(amounts[0][1], ",", "")
	}
	return choices
}
