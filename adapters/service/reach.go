package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/input"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/reach"
)

// A Reach is one question about a registry.
type Reach struct {
	Policy   *program.Program
	Registry string // may be left out if the policy has one, or the goal tells
	Set      map[string]string
	// Snapshot, if it is not nil, is where play starts. Entity takes it if it is bare.
	Snapshot *input.Document
	Entity   string
	// FailOnDead makes a violation of a transition that never fires. It needs Explore.
	FailOnDead bool
	reach.Question
}

// A Reached is the answer to a Reach.
type Reached struct {
	*reach.Report
	Model      *reach.Model
	Question   reach.Question
	FailOnDead bool
}

// Run answers the question. With Set or Without it answers it for the policy as
// it stands too, and reports the change.
func (r Reach) Run(ctx context.Context) (*Reached, error) {
	after, err := r.ask(ctx)
	if err != nil || len(r.Set)+len(r.Without) == 0 {
		return after, err
	}
	without := after.Question.Without
	r.Set, r.Without, r.Explore = nil, nil, false
	before, err := r.ask(ctx)
	if err != nil {
		return nil, fmt.Errorf("before the change: %w", err)
	}
	after.Change = after.Model.Compare(before.Model, before.Report, after.Report, without)
	return after, nil
}

func (r Reach) ask(ctx context.Context) (_ *Reached, err error) {
	compiled := r.Policy
	if len(r.Set) > 0 {
		if compiled, err = compiled.With(r.Set); err != nil {
			return nil, err
		}
	}
	if dot := strings.LastIndexByte(r.Goal, '.'); dot >= 0 {
		r.Registry, r.Goal = r.Goal[:dot], r.Goal[dot+1:]
	}
	registry, err := r.Choose(compiled)
	if err != nil {
		return nil, err
	}
	model := reach.New(compiled, registry)
	if r.Snapshot != nil {
		if r.From, err = r.position(compiled, model); err != nil {
			return nil, r.Snapshot.Locate(err)
		}
	}
	if r.Without, err = model.Named(r.Without); err != nil {
		return nil, err
	}
	report, err := model.Ask(ctx, r.Question)
	return &Reached{report, model, r.Question, r.FailOnDead}, err
}

// Choose returns the one registry of a policy that the question is about.
func (r Reach) Choose(compiled *program.Program) (*program.Registry, error) {
	var names []string
	var fitting []*program.Registry
	for _, registry := range compiled.Registries {
		names = append(names, registry.Name)
		if registry.Name == r.Registry || r.Registry == "" && (r.Goal == "" || registry.Goal(r.Goal) != nil || registry.Invariant(r.Goal) != nil) {
			fitting = append(fitting, registry)
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case r.Registry != "":
		return nil, reach.NoSuch("the policy", "registry", r.Registry, names)
	case names == nil:
		return nil, errors.New("the policy has no registry, which says how an entity may change")
	case len(names) == 1:
		return compiled.Registries[0], nil
	case fitting == nil:
		return nil, reach.NoSuch("the policy", "goal", r.Goal, goalNames(compiled))
	}
	return nil, fmt.Errorf("the policy has several registries: name %s", plain.Shorten(english.Choices(names)))
}

func goalNames(compiled *program.Program) (names []string) {
	for _, registry := range compiled.Registries {
		for _, goal := range registry.Goals {
			names = append(names, goal.Name)
		}
	}
	return names
}

// position reads the snapshot as check would. A bare document that no entity
// takes is read as the registry's own entity.
func (r Reach) position(compiled *program.Program, model *reach.Model) (*reach.Position, error) {
	decoder, frame := resolver.New(compiled).NewResolver(), compiled.Scope.NewFrame()
	var problem error
	for _, entity := range slices.Compact([]string{r.Entity, cmp.Or(r.Entity, model.Registry.Entity.Name)}) {
		snapshots, err := decoder.Decode(r.Snapshot.JSON, resolver.Options{Entity: entity})
		problem = cmp.Or(err, problem)
		for _, s := range snapshots {
			reading := model.Registry.Reading(s.Entity)
			frame.State = s.State
			if reading != nil && (!s.Offered || s.Entity.When.Test(frame) == eval.True) {
				if entity != r.Entity {
					if err := checkShape(r.Snapshot.JSON, compiled, model.Registry); err != nil {
						return nil, err
					}
				}
				return model.Read(reading, frame, s.Fired)
			}
		}
	}
	return nil, cmp.Or(problem, fmt.Errorf("%s is not tied to %s by a rule", r.Entity, model.Registry.Name))
}

// checkShape refuses to read a save of another shape as the registry's own entity,
// whose defaults would pass it off as a new game.
func checkShape(document []byte, compiled *program.Program, registry *program.Registry) error {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(document, &members); err != nil {
		return err
	}
	reads := func(entity *program.Entity, key string) bool {
		return slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool {
			return key == field.Path[0]
		})
	}
	own := registry.Entity
	unread := slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(key string) bool { return reads(own, key) })
	for _, key := range unread {
		for _, other := range compiled.Entities {
			if registry.Reading(other) != nil && reads(other, key) {
				return fmt.Errorf("this has %s, which %s reads and %s does not; say which it is with --entity", plain.Quoted(key), other.Name, own.Name)
			}
		}
	}
	if len(unread) > 0 && len(unread) == len(members) {
		return fmt.Errorf("this has none of the fields of %s, so it does not say where play starts", own.Name)
	}
	return nil
}

// ReadSnapshot reads the one document of a file, or of stdin if the path is "-".
func ReadSnapshot(path string, stdin io.Reader) (*input.Document, error) {
	return OnlyDocument(input.Sources{Paths: []string{path}, Stdin: stdin}, "play starts from one snapshot")
}

// OnlyDocument refuses a second document, and says why.
func OnlyDocument(sources input.Sources, why string) (*input.Document, error) {
	reader := input.NewReader(sources)
	defer reader.Close()
	var only *input.Document
	for batch := new(input.Batch); reader.Next(batch); batch = new(input.Batch) {
		for document, problem := range batch.Documents() {
			if problem != nil {
				return nil, problem
			}
			if only != nil {
				return nil, document.Locate(errors.New(why + ", and this is a second"))
			}
			only = new(*document)
			only.JSON = slices.Clone(only.JSON)
		}
	}
	if only == nil {
		return nil, fmt.Errorf("%s holds no snapshot", sources.Paths[0])
	}
	return only, nil
}

// Status is Violation if a goal is out of the established transitions' reach, an
// invariant or the constraint can be broken, or there is a soft lock; and
// Undecided if anything asked is still open.
func (r *Reached) Status() ExitCode {
	statuses := []ExitCode{r.SoftLockStatus(), r.DeadStatus()}
	for _, answer := range r.Answers() {
		if answer.Verdict == reach.Unknown {
			statuses = append(statuses, Undecided)
		} else if answer.Verdict != r.Wanted(answer) {
			statuses = append(statuses, Violation)
		}
	}
	switch {
	case slices.Contains(statuses, Violation):
		return Violation
	case slices.Contains(statuses, Undecided) || r.Unfinished():
		return Undecided
	}
	return Holds
}

// Unfinished reports whether nothing was asked, or an exploration stopped with nothing to show for it.
func (r *Reached) Unfinished() bool {
	if r.Explored {
		return r.Stopped != "" && r.SoftLocks == nil
	}
	return len(r.Answers()) == 0
}

// SoftLockStatus is what soft locks alone make of the exit code.
func (r *Reached) SoftLockStatus() ExitCode {
	switch locks := r.SoftLocks; {
	case locks == nil || locks.Verdict == reach.NoLocks || locks.OnlyPastCuts:
		return Holds
	case locks.Verdict == reach.LockFound:
		return Violation
	}
	return Undecided
}

// DeadStatus is what dead transitions alone make of the exit code.
func (r *Reached) DeadStatus() ExitCode {
	switch {
	case !r.FailOnDead:
		return Holds
	case len(r.NotDead) > 0 || len(r.DeadTransitions) > 0 && !r.DeadBeforeCut():
		return Violation
	case !r.DeadKnown || len(r.DeadTransitions) > 0:
		return Undecided
	}
	return Holds
}

// Dependencies returns what must happen before the goals that were asked about.
func (r *Reached) Dependencies() []*reach.Node { return r.Model.Dependencies(r.Report, r.Question) }
