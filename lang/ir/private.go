package ir

import "slices"

// Private is what a policy says must never be stored or shown.
type Private struct {
	Fields   []Name `json:"fields,omitempty"` // keys of a document, or names of fields, perhaps joined by dots
	Patterns []Name `json:"patterns,omitempty"`
}

// IsZero reports whether nothing is private.
func (p Private) IsZero() bool { return len(p.Fields)+len(p.Patterns) == 0 }

// Add makes private whatever is in another.
func (p *Private) Add(other Private) {
	union := func(names, more []Name) []Name {
		for _, name := range more {
			if !slices.ContainsFunc(names, func(had Name) bool { return had.Text == name.Text }) {
				names = append(names, name)
			}
		}
		return names
	}
	p.Fields, p.Patterns = union(p.Fields, other.Fields), union(p.Patterns, other.Patterns)
}
