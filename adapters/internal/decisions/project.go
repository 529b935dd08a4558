package decisions

import (
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"continuum/adapters/minilm"
	"continuum/adapters/scrub"
	"continuum/adapters/store/file"
	"continuum/resolver/trace"
)

// OpenProject returns the memory of the project that a directory is in.
func OpenProject(folder string, options Options) (*Memory, error) {
	resolved, err := file.Resolve(folder)
	if err != nil {
		return nil, err
	}
	root, _ := RootOf(resolved)
	options.Embedder = minilm.NewEmbedder()
	return Open(root, options), nil
}

// Precedents are the decisions that bear on verdicts and on calls. They only
// explain, so whatever goes wrong with them, there are simply none.
type Precedents struct{ cited, brought func() *Memory }

// Behind brings decisions from the project that a directory is in. It
// cites from there too, unless the policy's own project has a journal. It
// touches no file until a decision is asked for.
func Behind(policy, folder string) *Precedents {
	open := func(folder string) (*Memory, bool) {
		resolved, _ := file.Resolve(folder)
		root, hasJournal := RootOf(resolved)
		return Open(root, Options{}), hasJournal
	}
	p := &Precedents{brought: sync.OnceValue(func() *Memory {
		memory, _ := open(folder)
		return memory
	})}
	p.cited = sync.OnceValue(func() *Memory {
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

// Concerning returns at most some decisions, and never more than ten, about files that are named by absolute paths.
func (p *Precedents) Concerning(files []string, most int) []Summary {
	found, _ := p.brought().Concerning(files, min(most, MaxBrought))
	return found
}

// Citer is for govern.Policy.Citer.
func (p *Precedents) Citer() trace.Citer { return p.cited().Citer() }

// A CredentialWarning says that an argument held a secret, or what looks like one.
type CredentialWarning struct {
	Tool         string `json:"tool"`
	ArgumentPath string `json:"argument_path"`
	Pattern      string `json:"pattern"`
	Confidence   string `json:"confidence"` // high if it was redacted
}

const maxCredentialWarnings = 200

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
	request, err := Scrubbed(request)
	if err != nil {
		return nil, err
	}
	answer, err := use(request)
	if err != nil {
		return nil, err
	}
	screened := new(Screened[Out])
	if screened.Answer, err = Scrubbed(*answer); err != nil {
		return nil, err
	}
	sightings := scrub.Survey(asked)
	for _, s := range sightings[:min(len(sightings), maxCredentialWarnings)] {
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
