package resolver

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver/snapshot"
)

// A Source tells one document of a run from the others.
type Source struct {
	File  string
	Line  int
	Index int // among the documents that start on one line
}

func (s Source) String() string { return plain.Escaped(s.File) + ":" + strconv.Itoa(s.Line) }

func (s Source) compare(other Source) int {
	return cmp.Or(cmp.Compare(s.File, other.File), cmp.Compare(s.Line, other.Line), cmp.Compare(s.Index, other.Index))
}

// Joins reports whether the policy has rules that read other documents. They are
// suspended unless each document is resolved with a Run.
func (p *Policy) Joins() bool { return p.joins }

// A Run is the documents that every(..) and others(..) give. Add them all, and then
// resolve each with Options.Run and the same Options.Source. Goroutines may share it.
type Run struct {
	// Redact, unless it is nil, returns a document without its secrets. See Resolution.Conceal.
	Redact func(document []byte) []byte

	policy    *Policy
	resolvers sync.Pool

	mutex     sync.Mutex
	documents map[Source]runDocument     // only those that a join reads
	offered   map[*program.Entity]bool   // some bare document could have been one
	unplaced  map[*program.Entity]Source // the first document that may be one
	spoilt    string                     // the first input that could not be read

	// The first verdict closes the run.
	numbers          func() map[Source]int
	actual, redacted func() *eval.Run
}

type runDocument struct {
	text    []byte
	options Options
}

// NewRun returns a run with no documents.
func (p *Policy) NewRun() *Run {
	run := &Run{policy: p, documents: map[Source]runDocument{}, offered: map[*program.Entity]bool{}, unplaced: map[*program.Entity]Source{}}
	run.resolvers.New = func() any { return p.NewResolver() }
	run.numbers = sync.OnceValue(func() map[Source]int {
		numbers := make(map[Source]int, len(run.documents))
		for i, source := range slices.SortedFunc(maps.Keys(run.documents), Source.compare) {
			numbers[source] = i + 1
		}
		return numbers
	})
	run.actual = sync.OnceValue(func() *eval.Run { return run.gather(run.documents) })
	run.redacted = sync.OnceValue(run.gatherRedacted)
	return run
}

// Add offers a document to the entities that joins read, and keeps a copy if one takes
// it. A Source that is added twice counts once. Bad input gives an error, and spoils the run.
func (run *Run) Add(document []byte, options Options) error {
	r, _ := run.resolvers.Get().(*Resolver)
	defer run.resolvers.Put(r)
	options = run.forJoins(options)
	snapshots, err := r.Decode(document, options)
	if err != nil {
		run.Spoil(options.Source.String())
		return err
	}
	run.mutex.Lock()
	defer run.mutex.Unlock()
	for i := range snapshots {
		entity := snapshots[i].Entity
		run.offered[entity] = true
		switch first, seen := run.unplaced[entity]; r.joins(&snapshots[i]) {
		case eval.True:
			run.documents[options.Source] = runDocument{bytes.Clone(document), options}
		case eval.Unknown:
			if !seen || options.Source.compare(first) < 0 {
				run.unplaced[entity] = options.Source
			}
		}
	}
	return nil
}

// Spoil notes an input that could not be read. Any document may have been in it, so no join can pass.
func (run *Run) Spoil(input string) {
	run.mutex.Lock()
	defer run.mutex.Unlock()
	if run.spoilt == "" || input < run.spoilt {
		run.spoilt = input
	}
}

// forJoins returns the options that offer a document to the entities that joins read,
// whether or not a rule is enforced on them.
func (run *Run) forJoins(options Options) Options {
	var entities []*program.Entity
	for _, e := range run.policy.program.Entities {
		named := isNamed(e, options.Entity) || slices.Contains(options.Entities, e)
		if e.Joined && (named || e.When != nil && e.In == "") {
			entities = append(entities, e)
		}
	}
	options.Run, options.taker = nil, options.Entity
	if entities != nil {
		options.Entity, options.Entities = "", entities
	}
	return options
}

func isNamed(entity *program.Entity, name string) bool {
	return entity.Name == name || ir.LocalName(entity.Name) == name
}

// joins says whether a snapshot is among the documents of an entity that joins read.
func (r *Resolver) joins(s *snapshot.Snapshot) eval.Truth {
	switch {
	case !s.Entity.Joined:
		return eval.False
	case !s.Offered || isNamed(s.Entity, r.taker):
		return eval.True
	}
	r.enter(s)
	return r.takes(s)
}

// gather reads the documents in the order of their sources, so that no result depends on that of Add.
func (run *Run) gather(documents map[Source]runDocument) *eval.Run {
	gathered, r := run.policy.program.Scope.NewRun(), run.policy.NewResolver()
	for number, source := range slices.SortedFunc(maps.Keys(documents), Source.compare) {
		snapshots, _ := r.Decode(documents[source].text, documents[source].options) // Add has read it
		for i := range snapshots {
			if s := &snapshots[i]; r.joins(s) == eval.True {
				gathered.Add(s.Entity.Entity, s.Slots, number+1, source.String(), rootOf(s))
			}
		}
	}
	for _, entity := range run.policy.program.Entities {
		switch source, unplaced := run.unplaced[entity]; {
		case !entity.Joined:
		case run.spoilt != "":
			gathered.Doubt(entity.Entity, plain.Escaped(run.spoilt)+" could not be read")
		case unplaced:
			gathered.Doubt(entity.Entity, "cannot tell whether "+source.String()+" is a "+entity.Name)
		case entity.When == nil && entity.In == "" && !run.offered[entity]:
			gathered.Doubt(entity.Entity, entity.Name+` has no "when" or "in" to say which documents are its own`)
		}
	}
	return gathered
}

// gatherRedacted returns the run without its secrets, or nil if it has none.
func (run *Run) gatherRedacted() *eval.Run {
	if run.Redact == nil {
		return nil
	}
	documents, changed := maps.Clone(run.documents), false
	for source, document := range documents {
		text := run.Redact(document.text)
		changed = changed || !bytes.Equal(text, document.text)
		documents[source] = runDocument{text, document.options}
	}
	if !changed {
		return nil
	}
	return run.gather(documents)
}

// JoinsSecrets reports whether other documents of the run hold secrets. Words about
// the resolution must then follow Conceal, even if its own document has none.
func (r *Resolution) JoinsSecrets() bool {
	return r.resolver.run != nil && r.resolver.run.redacted() != nil
}

// enterRun gives the frame the documents of the run.
func (r *Resolver) enterRun(concealed bool) {
	r.frame.Run, r.frame.Document = r.run.actual(), r.run.numbers()[r.source]
	if concealed && r.run.redacted() != nil {
		r.frame.Run = r.run.redacted()
	}
}
