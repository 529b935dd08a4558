package resolver

import (
	"bytes"
	"sync"
	"time"

	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// A Policy is ready to judge documents. Goroutines may share it.
type Policy struct {
	program  *program.Program
	plan     *snapshot.Plan
	phrases  map[*program.Entity]func() []phrase
	meanings *meanings // nil without an embedder
	unfilled bool      // see ErrUnfilled
	fill     Fill      // nil unless the policy comes from Rift
	joins    bool
	searches
}

// New prepares a compiled policy.
func New(compiled *program.Program) *Policy {
	p := &Policy{program: compiled, plan: snapshot.NewPlan(compiled), phrases: map[*program.Entity]func() []phrase{}, unfilled: compiled.FromRift(), searches: newSearches(compiled)}
	for _, entity := range compiled.Entities {
		p.joins = p.joins || entity.Joined
		p.phrases[entity] = sync.OnceValue(func() []phrase { return phrasesOf(entity) })
	}
	return p
}

// Program returns the compiled policy.
func (p *Policy) Program() *program.Program { return p.program }

// CheckEntity returns an error if the policy has no entity of that name.
func (p *Policy) CheckEntity(name string) error { return p.plan.CheckEntity(name) }

// Options is what a document does not say for itself.
type Options struct {
	// Now is the time of a document that has no timestamp. If it is zero,
	// rules that need the time are suspended.
	Now time.Time
	// Entity takes bare documents, in place of the entities' "when".
	Entity string
	// File says that the document is from a file, and is not a call that some program
	// will act on. Of two spellings of a key the exact one is then read; otherwise they
	// suspend the rules that need the field.
	File bool
	// Done, once it is closed, suspends the rules that are left. It may be nil, or a context's.
	Done <-chan struct{}
	// YAML says that the document was written in YAML, where 0644 in an integer field is octal.
	YAML bool
	// Run has the other documents, for joins. Source says which of them this one is.
	Run    *Run
	Source Source
	taker  string // the Entity of a document that is being added to a run
	// Entities, unless it is nil or Entity is set, are the only entities that a
	// bare document is offered to. One that has no "when" takes it.
	Entities []*program.Entity
}

// Resolve judges one JSON document. A snapshot has one resolution. A bare
// document has one for each entity that takes it, which may be none: use
// Overall rather than a loop that passes when it is empty.
//
// Bad input gives a *snapshot.Error. For many documents a Resolver is quicker.
func (p *Policy) Resolve(document []byte, options Options) ([]Resolution, error) {
	return p.NewResolver().Resolve(bytes.Clone(document), options)
}

// A Resolver judges documents one after another, in memory that it uses again.
// It and its resolutions are for one goroutine.
type Resolver struct {
	policy  *Policy
	decoder *snapshot.Decoder
	frame   *eval.Frame
	// The last document was decoded with these options.
	run    *Run
	source Source
	taker  string
	now    time.Time

	nearTexts   *nearTexts // see NearMiss
	resolutions []Resolution
	results     []Result
	folded      []byte
	budget      budget
	filled      []byte // see Resolution.Document
	lastPhrases struct {
		entity  *program.Entity
		phrases []phrase
	}
	largest      int // the size of the largest document that it has read
	lastLikeness struct {
		maps *program.Maps
		text string
		likeness
	}
}

// NewResolver returns a resolver for the policy.
func (p *Policy) NewResolver() *Resolver {
	return &Resolver{policy: p, decoder: p.plan.NewDecoder(), frame: p.program.Scope.NewFrame()}
}

// HoldsMuchMemory reports whether it has read a large document. Its buffers never shrink, so a pool should then drop it.
func (r *Resolver) HoldsMuchMemory() bool { return r.largest > 256<<10 }

// Resolve is Policy.Resolve without its copies: the resolutions are good until
// the next call, and while document is unchanged.
func (r *Resolver) Resolve(document []byte, options Options) ([]Resolution, error) {
	snapshots, err := r.Decode(document, options)
	if err != nil {
		return nil, err
	}
	return r.Judge(snapshots), nil
}

// Decode is the first half of Resolve.
func (r *Resolver) Decode(document []byte, options Options) ([]snapshot.Snapshot, error) {
	if r.policy.unfilled {
		if r.policy.fill == nil {
			return nil, ErrUnfilled
		}
		filled, err := r.policy.fill(document, options)
		if err != nil {
			return nil, err
		}
		document, r.filled = filled, filled
	}
	r.now = options.Now
	r.budget.done = options.Done
	snapshots, err := r.decode(document, &options)
	for i := range snapshots {
		if snapshots[i].Time.IsZero() {
			snapshots[i].Time = options.Now
		}
	}
	return snapshots, err
}

func (r *Resolver) decode(document []byte, options *Options) ([]snapshot.Snapshot, error) {
	r.largest = max(r.largest, len(document))
	r.decoder.InFile, r.decoder.InYAML = options.File, options.YAML
	if r.policy.joins {
		r.run, r.source, r.taker, r.frame.Run = options.Run, options.Source, options.taker, nil
	}
	if options.Entities != nil && options.Entity == "" {
		return r.decoder.DecodeFor(document, options.Entities)
	}
	return r.decoder.Decode(document, options.Entity)
}

// Judge is the second half of Resolve.
func (r *Resolver) Judge(snapshots []snapshot.Snapshot) []Resolution {
	r.resolutions, r.results = r.resolutions[:0], r.results[:0]
	r.startBudget()
	if r.run != nil {
		r.enterRun(false)
	}
	for i := range snapshots {
		s := &snapshots[i]
		r.enter(s)
		taken := eval.True
		if s.Offered {
			taken = r.takes(s)
		}
		if taken == eval.False {
			continue
		}
		r.resolutions = append(r.resolutions, Resolution{})
		resolution := &r.resolutions[len(r.resolutions)-1]
		resolution.Snapshot, resolution.Results, resolution.resolver = s, r.newResults(len(s.Entity.Constraints)), r
		if taken == eval.True {
			resolution.judge()
			continue
		}
		for i := range resolution.Results {
			resolution.Results[i] = Result{cause: causeWhen}
		}
	}
	return r.resolutions
}

func (r *Resolver) newResults(n int) []Result {
	used := len(r.results)
	if used+n > cap(r.results) {
		r.results, used = make([]Result, 0, used+n), 0
	}
	r.results = r.results[:used+n]
	return r.results[used:]
}

func (r *Resolver) enter(s *snapshot.Snapshot) *eval.Frame {
	f := r.frame
	f.State, f.History, f.HasHistory, f.Past, f.Baseline = s.State, s.History, s.HasHistory, nil, nil
	return f
}

// takes says whether an entity takes a bare document. One that has none of the
// fields that "when" names is of another shape; one that has some, and still
// cannot be placed, is Unknown and must be reported.
func (r *Resolver) takes(s *snapshot.Snapshot) eval.Truth {
	when := s.Entity.When
	truth := when.Test(r.frame)
	if truth != eval.Unknown {
		return truth
	}
	for _, field := range when.Fields() {
		if kind := s.Slots[field.Slot].Kind(); kind != value.Absent && kind != value.Nil {
			return eval.Unknown
		}
	}
	if len(when.Fields()) == 0 {
		return eval.Unknown
	}
	return eval.False
}
