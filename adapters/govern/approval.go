package govern

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
	"continuum/lang/eval"
)

// A path is the keys that lead to a value in a document.
type path = []string

// commentary returns what an approval of this document ignores: what the policy
// or the client marks so, unless an entity that takes the document reads it.
func (r *run) commentary() (paths []path) {
	if r.check.call != nil {
		for _, argument := range r.check.call.Commentary {
			paths = append(paths, path{"input", argument})
		}
	}
	var read []*eval.Field
	for _, entity := range r.check.takers() {
		for _, field := range entity.Commentary {
			paths = append(paths, field.Path)
		}
		for _, field := range entity.Inputs() {
			if !slices.Contains(entity.Commentary, field) {
				read = append(read, field)
			}
		}
	}
	return slices.DeleteFunc(paths, func(p path) bool {
		return slices.ContainsFunc(read, func(field *eval.Field) bool {
			shared := min(len(p), len(field.Path))
			return field.Path[0] == "" || slices.EqualFunc(p[:shared], field.Path[:shared], strings.EqualFold)
		})
	})
}

// digestOf returns what the review's Snapshot is for a document.
func (r *Review) digestOf(state jsontext.Value) string {
	for _, ignored := range r.Commentary {
		state = without(state, ignored)
	}
	return canonical(state)
}

// without returns an object less the value at a path.
func without(object jsontext.Value, at path) jsontext.Value {
	var members map[string]jsontext.Value
	if len(at) == 0 || object.Kind() != '{' || json.Unmarshal(object, &members) != nil {
		return object
	}
	if len(at) == 1 {
		delete(members, at[0])
	} else if inner, found := members[at[0]]; found {
		members[at[0]] = without(inner, at[1:])
	}
	text, _ := json.Marshal(members) // it has just been read
	return text
}

// returnApprovals gives back the approvals that a call spent, once it is known to have had no effect.
func (s *share) returnApprovals(tx *store.Tx, id string) {
	if len(s.Approvals) == 0 {
		return
	}
	if in, found := store.Get[*instance](tx, instancePrefix+id); found && in.Freeze == nil {
		in.setReviews(tx, append(in.reviews(tx), s.Approvals...))
		in.save(tx)
	}
}
