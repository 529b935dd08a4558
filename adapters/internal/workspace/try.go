package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/resolver/reach"
)

// Limits of a Trial, and of a Survey.
const (
	maxTriedSentences = 50
	maxSurveyed       = 1_000_000 // states
	surveyTime        = 20 * time.Second
)

// A Trial tries things out on any policy, even where another is pinned. Nothing is kept.
type Trial struct {
	Source       `json:",inline"`
	Declarations []string `json:"declarations"` // said in turn, before the document
	Document     string   `json:"document"`     // JSON or YAML
	Entity       string   `json:"entity"`
	// EmptyState judges the document as a state's first check, so that rules over time have a history. Declarations imply it.
	EmptyState bool `json:"empty_state"`
}

// A Tried is how a Trial went, as far as it got.
type Tried struct {
	PolicyOutline `json:",inline"`
	Declared      []Declared   `json:"declared,omitempty"`
	CheckResult   *CheckResult `json:"ruling,omitzero"`
}

// Try compiles a policy, takes some declarations, and judges a document.
func (w *Workspace) Try(ctx context.Context, t Trial) *Tried {
	policy, err := w.Compile(t.Source)
	tried := &Tried{PolicyOutline: OutlinePolicy(t.path, policy, err)}
	if err == nil {
		if err = tried.run(ctx, policy, t); err != nil {
			tried.Errors = service.Explain(err)
		}
	}
	return tried
}

func (tried *Tried) run(ctx context.Context, policy *govern.Policy, t Trial) error {
	if len(t.Declarations) > maxTriedSentences {
		return fmt.Errorf("there are more declarations than the limit of %d", maxTriedSentences)
	}
	document, err := t.document()
	if err != nil {
		return err
	}
	var request govern.Request
	if document != nil {
		request = govern.Request{JSON: document.JSON, Entity: t.Entity, DryRun: true, Done: ctx.Done()}
		if len(t.Declarations) == 0 && !t.EmptyState {
			tried.CheckResult, err = checkStateless(policy, request)
			return located(document, err)
		}
		if key := ownMemory(document.JSON); key != "" {
			return fmt.Errorf("the snapshot has its own %s, which a first check would ignore; take that out, or else give no declarations beside it and do not ask for a first check", key)
		}
	}
	return store.ViewEmpty(func(tx *store.Tx) error {
		if err := tried.declare(tx, policy, t.Declarations); err != nil || document == nil {
			return err
		}
		check, err := policy.Prepare(request)
		var answer *govern.Answer
		if err == nil {
			answer, err = check.Apply(tx)
		}
		if err == nil {
			tried.CheckResult = resultOf(answer.Results)
		}
		return located(document, err)
	})
}

// ownMemory returns the first member by which a snapshot says what a state would know for itself, or "".
func ownMemory(document jsontext.Value) string {
	var members map[string]jsontext.Value
	if json.Unmarshal(document, &members) != nil {
		return ""
	}
	for _, key := range []string{"declarations", "history", "violation_counts", "fired"} {
		value := members[key].Clone()
		isOurs := key == "declarations" || members["entity_state"] != nil // a bare document may have a history of its own kind
		if isOurs && value.Compact() == nil && !slices.Contains([]string{"[]", "{}", "null"}, string(value)) {
			return key
		}
	}
	return ""
}

func located(document *input.Document, err error) error {
	if err == nil {
		return nil
	}
	return document.Locate(err)
}

func (t Trial) document() (*input.Document, error) {
	text, format := strings.TrimSpace(t.Document), input.YAML
	if text == "" {
		return nil, nil
	} else if text[0] == '{' {
		format = input.JSON
	}
	document, err := service.OnlyDocument(input.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(t.Document), Format: format}, "only one snapshot is tried at a time")
	if problem, placed := errors.AsType[*input.Problem](err); placed {
		problem.File = "snapshot"
	} else if err == nil {
		document.File = "snapshot"
	}
	return document, err
}

func (tried *Tried) declare(tx *store.Tx, policy *govern.Policy, sentences []string) error {
	if len(sentences) == 0 {
		return nil
	}
	c, err := service.NewConversation(policy, nil)
	if err != nil {
		return err
	}
	for _, sentence := range sentences {
		r, err := c.Declare(scrub.Text(sentence), false)
		if err == nil && r.Matched {
			r.Change, err = policy.Amend(tx, govern.Amendment{Match: r.Match})
		}
		if err != nil {
			return err
		}
		tried.Declared = append(tried.Declared, Declared{Resolved: r, Rendered: scrub.Text(r.Trace())})
	}
	return nil
}

// A Survey is what a registry can reach, and what must happen first.
type Survey struct {
	Report *reach.Report `json:"reachability"`
	Nodes  []*reach.Node `json:"dependencies"` // the goals come first
}

// Survey explores a registry of any policy; with no name, its first.
func (w *Workspace) Survey(ctx context.Context, source Source, registry string) (*Survey, error) {
	policy, err := w.Compile(source)
	if err != nil {
		return nil, err
	}
	r := service.Reach{Policy: policy.Program(), Registry: registry}
	r.Explore, r.MaxStates = true, maxSurveyed
	if registry == "" && r.Policy.Registries != nil {
		r.Registry = r.Policy.Registries[0].Name
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	select {
	case w.surveying <- struct{}{}:
		defer func() { <-w.surveying }()
	case <-ctx.Done():
		return nil, errors.New("the server is busy with other searches; try again")
	}
	reached, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	return &Survey{reached.Report, reached.Dependencies()}, nil
}
