package service

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/minilm"
	"continuum/adapters/scrub"
	"continuum/adapters/store/file"
	"continuum/resolver/trace"
)

func openMemory(root string, options decisions.Options) *decisions.Memory {
	options.Embedder = minilm.NewEmbedder()
	return decisions.Open(root, options)
}

// OpenDecisions returns the memory of the project that a folder is in.
func OpenDecisions(folder string, options decisions.Options) (*decisions.Memory, error) {
	resolved, err := file.Resolve(folder)
	if err != nil {
		return nil, err
	}
	root, _ := decisions.RootOf(resolved)
	return openMemory(root, options), nil
}

// Decisions returns the memory at the workspace's root.
func (w *Workspace) Decisions() *decisions.Memory { return w.memory }

// Precedents are the decisions that bear on verdicts and on calls. They only
// explain, so whatever goes wrong with them, there are simply none.
type Precedents struct{ cited, brought func() *decisions.Memory }

// DecisionsBehind brings decisions from the project that a folder is in. It
// cites from there too, unless the policy's own project has a journal. It
// touches no file until a decision is asked for.
func DecisionsBehind(policy, folder string) *Precedents {
	open := func(folder string) (*decisions.Memory, bool) {
		resolved, _ := file.Resolve(folder)
		root, hasJournal := decisions.RootOf(resolved)
		return decisions.Open(root, decisions.Options{}), hasJournal
	}
	p := &Precedents{brought: sync.OnceValue(func() *decisions.Memory {
		memory, _ := open(folder)
		return memory
	})}
	p.cited = sync.OnceValue(func() *decisions.Memory {
		if filepath.Dir(policy) == folder {
			return p.brought()
		}
		if own, hasJournal := open(filepath.Dir(policy)); hasJournal && own.Root() != p.brought().Root() {
			return own
		}
		return p.brought()
	})
	return p
}

// Citer is for govern.Policy.Citer.
func (p *Precedents) Citer() trace.Citer { return p.cited().Citer() }

// Bring returns at most some decisions, and never more than ten, about the files that a call touches.
func (p *Precedents) Bring(call *toolcall.Call, most int) []decisions.Summary {
	files := slices.Concat(call.Reads, call.Writes, call.Deletes)
	// What a script or a test runner does is not known, but it is often given its files.
	for _, step := range call.Steps {
		for word := range strings.FieldsSeq(step.Line) {
			word, _, _ = strings.Cut(strings.Trim(word, `'"`), ":") // as in test_pay.py::test_cap, or pay.go:12
			if !step.Known && step.Folder != "" && strings.ContainsAny(word, "./") && !filepath.IsAbs(word) {
				files = append(files, filepath.Join(step.Folder, strings.TrimSuffix(word, "/...")))
			}
		}
	}
	if len(files) == 0 || most < 1 {
		return nil
	}
	for i, name := range files {
		if !filepath.IsAbs(name) {
			files[i] = filepath.Join(call.Root, name)
		}
	}
	brought, _ := p.brought().Concerning(files, min(most, decisions.MaxBrought))
	return brought
}

// A CredentialWarning says that an argument held a secret, or what looks like one.
type CredentialWarning struct {
	Tool         string `json:"tool"`
	ArgumentPath string `json:"argument_path"`
	Pattern      string `json:"pattern"`
	Confidence   string `json:"confidence"` // high if it was redacted
}

// A Screened is an answer with no secret in it, and warnings about what was asked.
type Screened[Out any] struct {
	Answer Out `json:",embed"`
	Meta   struct {
		Warnings []CredentialWarning `json:"credential_warnings,omitempty"`
	} `json:"_meta,omitempty"`
}

// Screen runs a use case that sees no secret in its request, and lets none out in its answer.
func Screen[In, Out any](tool string, request In, use func(In) (*Out, error)) (*Screened[Out], error) {
	asked, _ := json.Marshal(request) // Scrubbed reports the error
	request, err := decisions.Scrubbed(request)
	if err != nil {
		return nil, err
	}
	answer, err := use(request)
	if err != nil {
		return nil, err
	}
	screened := new(Screened[Out])
	if screened.Answer, err = decisions.Scrubbed(*answer); err != nil {
		return nil, err
	}
	sightings := scrub.Survey(asked)
	for _, s := range sightings[:min(len(sightings), MaxListed)] {
		screened.Meta.Warnings = append(screened.Meta.Warnings, CredentialWarning{tool, s.Path, s.Rule, s.Confidence()})
	}
	return screened, nil
}

func (w CredentialWarning) String() string {
	if w.Confidence == scrub.High {
		return w.ArgumentPath + " held a secret (" + w.Pattern + "), which was replaced by a marker"
	}
	return w.ArgumentPath + " holds text that looks random, and was kept; if it is a secret, rotate it"
}
