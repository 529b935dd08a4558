package resolver

import (
	"slices"

	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// OctalsInDecimal returns a document that was YAML with 420 in place of each 0644 that
// an integer field reads, so that it means the same without [Options.YAML]. If another field reads
// one of them as text, the document is returned as it is, and the integer cannot be read.
func (r *Resolver) OctalsInDecimal(document []byte, entity string) []byte {
	asYAML := r.decoder
	asYAML.InFile, asYAML.InYAML = false, true
	want, err := asYAML.Decode(document, entity)
	if err != nil {
		return document
	}
	rewritten := asYAML.OctalsInDecimal()
	if rewritten == nil {
		return document
	}
	got, err := r.policy.plan.NewDecoder().Decode(rewritten, entity)
	same := func(a, b snapshot.Snapshot) bool { return slices.EqualFunc(a.Slots, b.Slots, readAlike) }
	if err != nil || !slices.EqualFunc(want, got, same) {
		return document
	}
	return rewritten
}

// readAlike is value.Equal, except that two values which cannot be used are alike.
func readAlike(a, b value.Value) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == value.List || a.Kind() == value.Record:
		return slices.EqualFunc(a.Items(), b.Items(), readAlike)
	case a.Kind() == value.Map:
		return slices.EqualFunc(a.Entries(), b.Entries(), func(x, y value.Entry) bool { return readAlike(x.Value, y.Value) })
	}
	return !a.Usable() || value.Equal(a, b)
}
