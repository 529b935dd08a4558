package service

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/lang/program"
	"continuum/resolver"
)

// A Question asks a workspace whether a document keeps to a policy.
type Question struct {
	Source    `json:",inline"`
	Document  jsontext.Value `json:"state"`
	Entity    string         `json:"entity"` // takes a bare document
	Persist   bool           `json:"persist"`
	DryRun    bool           `json:"dry_run"`
	StatePath string         `json:"state_path"`
	// Brief leaves out the trace of a pass, and the text of any trace. Words cost more than a verdict does.
	Brief bool `json:"-"`
}

// A Ruling is the answer to a Question. It holds no secret.
type Ruling struct {
	Passed  bool   `json:"passed"`
	Verdict string `json:"verdict"`
	Text    string `json:"rendered_trace,omitempty"`
	// Trace is that of the worst resolution. Traces has all, if there are several.
	Trace     jsontext.Value   `json:"trace,omitzero"`
	Traces    []jsontext.Value `json:"traces,omitempty"`
	Persisted *bool            `json:"persisted,omitzero"` // nil without a state
	Repeat    bool             `json:"repeat,omitzero"`
	TraceFile string           `json:"trace_file,omitempty"` // relative to the root
	Notices   []string         `json:"notices,omitempty"`
}

// Check judges one document. An error means that there is no verdict, and that
// nothing has changed.
func (w *Workspace) Check(q Question) (*Ruling, error) {
	stored := w.PinsState() || q.Persist || q.StatePath != ""
	switch {
	case q.Document == nil:
		return nil, errors.New("state is missing; send the snapshot or document to be judged, as a JSON object")
	case q.Document.Kind() == '"':
		return nil, errors.New("state must be an object, and this is text; send the JSON itself, and not a string that holds it")
	case q.DryRun && !stored:
		return nil, errors.New("dry_run judges against a state, and state_path is missing; name one, or leave dry_run out to judge with no memory")
	}
	policy, err := w.Policy(q.Source)
	if err != nil {
		return nil, err
	}
	check := checkAlone
	if stored {
		check = w.checkStored
	}
	ruling, err := check(policy, q)
	if err != nil {
		return nil, err
	}
	if q.Brief && ruling.Trace != nil {
		ruling.Text = ""
		if ruling.Passed {
			ruling.Trace, ruling.Traces = nil, nil
		}
	}
	for _, warning := range policy.Program().Warnings {
		if warning.ID == program.NotEnforced { // so a pass means less than it seems to
			ruling.Notices = append(ruling.Notices, warning.Message)
		}
	}
	for i, notice := range ruling.Notices {
		ruling.Notices[i] = scrub.Text(notice)
	}
	return ruling, nil
}

func checkAlone(policy *govern.Policy, q Question) (*Ruling, error) {
	r := policy.Borrow()
	defer policy.Return(r)
	now := time.Now().UTC().Truncate(time.Millisecond) // what a trace shows
	options := resolver.Options{Now: now, Entity: q.Entity}
	var err error
	if q.Document, err = policy.Fill(r, q.Document, options); err != nil {
		return nil, err
	}
	resolutions, err := r.Resolve(q.Document, options)
	if q.Brief && err == nil && allPassed(resolutions) {
		return &Ruling{Passed: true, Verdict: resolver.Passed.String()}, nil
	}
	results := make([]govern.Result, len(resolutions))
	for i := range resolutions {
		results[i] = policy.Result(&resolutions[i], q.Document, q.Entity, !q.Brief)
	}
	return rulingOf(results), err
}

func allPassed(resolutions []resolver.Resolution) bool {
	for i := range resolutions {
		if resolutions[i].Verdict != resolver.Passed {
			return false
		}
	}
	return len(resolutions) > 0
}

func (w *Workspace) checkStored(policy *govern.Policy, q Question) (*Ruling, error) {
	state, err := w.State(q.StatePath)
	if err != nil {
		return nil, err
	}
	// A state that is named is always consulted, or leaving persist out would evade a freeze.
	onlyReads := !q.Persist && !w.PinsState()
	answer, err := state.Check(policy, govern.Request{JSON: q.Document, Entity: q.Entity, Untrusted: true, Pinned: w.pinnedPolicy != nil && w.PinsState(),
		MayRelease: w.mayRelease, DryRun: q.DryRun || onlyReads})
	if err != nil {
		return nil, err
	}
	ruling := rulingOf(answer.Results)
	ruling.Persisted, ruling.Repeat, ruling.Notices = new(answer.Record > 0), answer.Repeat, answer.Notices
	ruling.TraceFile = w.relative(state.TraceFile(answer))
	if onlyReads && !q.DryRun {
		ruling.Notices = append(ruling.Notices, "judged against the state, and not recorded, since persist is not true")
	}
	return ruling, nil
}

func rulingOf(results []govern.Result) *Ruling {
	if len(results) == 0 {
		return &Ruling{Verdict: resolver.Undecided.String(), Text: "No entity of the policy takes this document, so nothing was checked, which is not a pass.\n" +
			`Name its entity, or send a snapshot: {"trigger_type": "event", "entity": NAME, "entity_state": {...}}` + "\n"}
	}
	severity := []resolver.Verdict{resolver.Passed, resolver.Undecided, resolver.Failed}
	worst := slices.MaxFunc(results, func(a, b govern.Result) int {
		if a.Verdict == b.Verdict {
			return int(a.Effects) - int(b.Effects)
		}
		return slices.Index(severity, a.Verdict) - slices.Index(severity, b.Verdict)
	})
	ruling := &Ruling{Passed: worst.Verdict == resolver.Passed, Verdict: worst.Verdict.String(), Text: worst.Text, Trace: worst.JSON}
	if len(results) > 1 {
		var texts []string
		for _, result := range results {
			texts, ruling.Traces = append(texts, result.Text), append(ruling.Traces, result.JSON)
		}
		ruling.Text = strings.Join(texts, "\n")
	}
	return ruling
}
