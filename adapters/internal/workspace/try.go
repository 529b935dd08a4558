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
	"continuum/adapters/internal/rawjson"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/reach"
	"continuum/rift"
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
	Confirmed    []string `json:"confirmed"`    // those of them whose guessed meaning a person has confirmed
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
	Tests         []TestResult `json:"tests,omitempty"`
}

// Try compiles a policy, takes some declarations, judges a document, and runs the policy's tests.
func (w *Workspace) Try(ctx context.Context, t Trial) *Tried {
	policy, err := w.Compile(t.Source)
	tried := &Tried{PolicyOutline: OutlinePolicy(t.path, policy, err)}
	if err != nil {
		return tried
	}
	if err := tried.run(ctx, policy, t); err != nil {
		tried.Errors = service.Explain(WithoutFlags(err))
	}
	tried.doubtUndeclared()
	if tried.Tests, err = w.runTests(ctx, t.Source, policy.Program()); err != nil {
		tried.Errors = append(tried.Errors, service.Explain(err)...)
	}
	return tried
}

// Stands reports whether a declaration took effect.
func (d Declared) Stands() bool {
	return d.Change != nil && (d.Change.Outcome == rift.Recorded || d.Change.Outcome == rift.Unchanged)
}

// doubtUndeclared takes back a pass that was judged without one of the declarations.
func (tried *Tried) doubtUndeclared() {
	result := tried.CheckResult
	for _, declared := range tried.Declared {
		if result == nil || declared.Stands() {
			continue
		}
		result.Notices = append(result.Notices, "it was judged without "+plain.Quoted(declared.Text)+", which does not stand")
		if result.Passed {
			result.Passed, result.Verdict = false, resolver.Undecided.String()
		}
	}
}

// WithoutFlags words an error for a caller who has no command line.
func WithoutFlags(err error) error {
	const flag = " (--entity)"
	if err == nil || !strings.Contains(err.Error(), flag) {
		return err
	}
	return errors.New(strings.Replace(err.Error(), flag, ` in "entity"`, 1))
}

// onlyEntity returns the entity that a bare document must be meant for, or "".
func onlyEntity(compiled *program.Program, document jsontext.Value) string {
	judged := slices.DeleteFunc(slices.Clone(compiled.Entities), func(e *program.Entity) bool { return len(e.Constraints) == 0 })
	isSnapshot := rawjson.Member(document, "entity_state") != nil || rawjson.Member(document, "trigger_type") != nil
	if len(judged) != 1 || judged[0].When != nil || isSnapshot {
		return ""
	}
	return judged[0].Name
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
		request = govern.Request{JSON: document.JSON, Entity: t.Entity, DryRun: true, Done: ctx.Done(), FromFile: true, FromYAML: document.Format == input.YAML}
		if compact := jsontext.Value(slices.Clone(document.JSON)); t.Entity == "" && compact.Kind() == '{' && compact.Compact() == nil {
			request.Entity = onlyEntity(policy.Program(), compact)
		}
		if len(t.Declarations) == 0 && !t.EmptyState {
			tried.CheckResult, err = checkStateless(policy, request)
			return located(document, err)
		}
		if key := ownMemory(document.JSON); key != "" {
			return fmt.Errorf("the snapshot has its own %s, which a first check would ignore; take that out, or else give no declarations beside it and do not ask for a first check", key)
		}
	}
	return store.ViewEmpty(func(tx *store.Tx) error {
		if err := tried.declare(tx, policy, t.Declarations, t.Confirmed); err != nil || document == nil {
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
	}
	// JSON quotes its keys, and YAML in braces need not.
	if inside, braced := strings.CutPrefix(text, "{"); braced && strings.HasPrefix(strings.TrimSpace(inside), `"`) {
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

func (tried *Tried) declare(tx *store.Tx, policy *govern.Policy, sentences, confirmed []string) error {
	if len(sentences) == 0 {
		return nil
	}
	c, err := service.NewConversation(policy, nil)
	if err != nil {
		return err
	}
	for _, sentence := range sentences {
		isConfirmed := slices.Contains(confirmed, sentence) || slices.Contains(confirmed, scrub.Text(sentence))
		r, err := c.Declare(scrub.Text(sentence), isConfirmed)
		if err == nil && r.Matched {
			r.Change, err = policy.Amend(tx, govern.Amendment{Match: r.Match, Confirmed: isConfirmed})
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
	Report     *reach.Report `json:"reachability"`
	Nodes      []*reach.Node `json:"dependencies"` // the goals come first
	Registries []string      `json:"registries"`   // all that the policy has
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
	ctx, done, err := w.startSearch(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	reached, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	return &Survey{reached.Report, reached.Dependencies(), OutlinePolicy("", policy, nil).Registries}, nil
}

// startSearch waits for the one turn to search, and limits its time.
func (w *Workspace) startSearch(ctx context.Context) (_ context.Context, done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	select {
	case w.surveying <- struct{}{}:
		return ctx, func() { cancel(); <-w.surveying }, nil
	case <-ctx.Done():
		cancel()
		return nil, nil, errors.New("the server is busy with other searches; try again")
	}
}
