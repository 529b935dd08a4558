package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/resolver"
)

// A CheckRequest asks a workspace whether a document keeps to a policy.
type CheckRequest struct {
	Source    `json:",inline"`
	Document  jsontext.Value `json:"state"`
	Entity    string         `json:"entity"` // takes a bare document
	Persist   bool           `json:"persist"`
	DryRun    bool           `json:"dry_run"`
	StatePath string         `json:"state_path"`
	// Brief leaves out the trace of a pass, and the text of any trace. Words cost more than a verdict does.
	Brief bool `json:"-"`
}

// A CheckResult is the answer to a CheckRequest. It holds no secret.
type CheckResult struct {
	Passed  bool   `json:"passed"`
	Verdict string `json:"verdict"`
	Text    string `json:"rendered_trace,omitempty"`
	// Trace is that of the worst resolution. Traces has all, if there are several.
	Trace     jsontext.Value   `json:"trace,omitzero"`
	Traces    []jsontext.Value `json:"traces,omitempty"`
	Persisted *bool            `json:"persisted,omitzero"` // nil without a state
	Repeat    bool             `json:"repeat,omitzero"`
	TraceFile string           `json:"trace_file,omitempty"` // Relative to the root
	Notices   []string         `json:"notices,omitempty"`
}

// Check judges one document. An error means that there is no verdict, and that
// nothing has changed.
func (w *Workspace) Check(ctx context.Context, q CheckRequest) (*CheckResult, error) {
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
	var result *CheckResult
	if stored {
		result, err = w.checkStored(ctx, policy, q)
	} else {
		result, err = checkStateless(policy, govern.Request{JSON: q.Document, Entity: q.Entity, Brief: q.Brief, Done: ctx.Done()})
	}
	if err != nil {
		return nil, err
	}
	if q.Brief && result.Trace != nil {
		result.Text = ""
		if result.Passed {
			result.Trace, result.Traces = nil, nil
		}
	}
	result.Notices = append(result.Notices, policy.WarningMessages()...)
	for i, notice := range result.Notices {
		result.Notices[i] = scrub.Text(notice)
	}
	return result, nil
}

func checkStateless(policy *govern.Policy, request govern.Request) (*CheckResult, error) {
	answer, err := policy.Check(request)
	if err != nil {
		return nil, err
	}
	return resultOf(answer.Results), nil
}

func (w *Workspace) checkStored(ctx context.Context, policy *govern.Policy, q CheckRequest) (*CheckResult, error) {
	state, err := w.State(q.StatePath)
	if err != nil {
		return nil, err
	}
	// A state that is named is always consulted, or leaving persist out would evade a freeze.
	onlyReads := !q.Persist && !w.PinsState()
	answer, err := state.Check(policy, govern.Request{JSON: q.Document, Entity: q.Entity, Untrusted: true, Pinned: w.pinnedPolicy != nil && w.PinsState(),
		MayRelease: w.mayRelease, Done: ctx.Done(), DryRun: q.DryRun || onlyReads})
	if err != nil {
		return nil, err
	}
	result := resultOf(answer.Results)
	result.Persisted, result.Repeat, result.Notices = new(answer.Record > 0), answer.Repeat, answer.Notices
	result.TraceFile = w.Relative(state.TraceFile(answer))
	if onlyReads && !q.DryRun {
		result.Notices = append(result.Notices, "judged against the state, and not recorded, since persist is not true")
	}
	return result, nil
}

func resultOf(results []govern.Result) *CheckResult {
	if len(results) == 0 {
		return &CheckResult{Verdict: resolver.Undecided.String(), Text: "No entity of the policy takes this document, so nothing was checked, which is not a pass.\n" +
			`Name its entity, or send a snapshot: {"trigger_type": "event", "entity": NAME, "entity_state": {...}}` + "\n"}
	}
	severity := []resolver.Verdict{resolver.Passed, resolver.Undecided, resolver.Failed}
	worst := slices.MaxFunc(results, func(a, b govern.Result) int {
		if a.Verdict == b.Verdict {
			return int(a.Effects) - int(b.Effects)
		}
		return slices.Index(severity, a.Verdict) - slices.Index(severity, b.Verdict)
	})
	result := &CheckResult{Passed: worst.Verdict == resolver.Passed, Verdict: worst.Verdict.String(), Text: worst.Text, Trace: worst.JSON}
	if len(results) > 1 && worst.JSON != nil {
		var texts []string
		for _, each := range results {
			texts = append(texts, each.Text)
			result.Traces = append(result.Traces, each.JSON)
		}
		result.Text = strings.Join(texts, "\n")
	}
	return result
}
