package testrun

import (
	"slices"

	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
)

// A givenDocument is one of those that a join sees: all that the test has given so far.
type givenDocument struct {
	text    []byte
	options resolver.Options
	entity  *program.Entity // nil for a document of a file
	key     value.Value
}

// remember adds a document to those that joins see, in place of any with the same key.
func (r *run) remember(document givenDocument) resolver.Source {
	if !r.policy.Joins() {
		return document.options.Source
	}
	r.documents = slices.DeleteFunc(r.documents, func(earlier givenDocument) bool {
		return earlier.options.Source == document.options.Source || earlier.entity == document.entity && value.Equal(earlier.key, document.key)
	})
	r.documents = append(r.documents, document)
	return document.options.Source
}

// rememberStep is remember for the snapshot of a step. A heartbeat is the last such document, looked at again.
func (r *run) rememberStep(step *program.TestStep, text []byte) resolver.Source {
	at, key := r.place(step.At), r.fields[step.Entity.Key].Value
	for _, earlier := range slices.Backward(r.documents) {
		if step.Kind == program.Heartbeat && earlier.entity == step.Entity && (step.Entity.Key == nil || value.Equal(earlier.key, key)) {
			return earlier.options.Source
		}
	}
	source := resolver.Source{File: at.File.Path, Line: at.Position().Line, Index: step.At.Start}
	return r.remember(givenDocument{text, resolver.Options{Entity: step.Entity.Name, Source: source}, step.Entity, key})
}

// joined returns the documents so far as a run, or nil if no rule reads them.
func (r *run) joined() *resolver.Run {
	if !r.policy.Joins() {
		return nil
	}
	run := r.policy.NewRun()
	for _, document := range r.documents {
		_ = run.Add(document.text, document.options) // bad input is reported when it is judged
	}
	return run
}

// joinedEntities returns those that may take a document of a file for a join. As with
// the rules, "in" is left aside, so one with no "when" takes only a file that is about it.
func (r *run) joinedEntities(about []*program.Entity) []*program.Entity {
	return slices.DeleteFunc(slices.Clone(r.policy.Program().Entities), func(entity *program.Entity) bool {
		return entity.When == nil && !slices.Contains(about, entity)
	})
}
