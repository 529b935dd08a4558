package analysis

import (
	"slices"
	"strings"

	"continuum/lang/program"
)

// calls compares what two versions of an entity say about tool calls.
func (c *comparison) calls(old, next *program.Entity) {
	switch {
	case next.ErrorsHaveNoEffect && !old.ErrorsHaveNoEffect:
		c.add(ScopeChange, Loosens, next.Name, "calls that end in an error are no longer counted")
	case old.ErrorsHaveNoEffect && !next.ErrorsHaveNoEffect:
		c.add(ScopeChange, Harmless, next.Name, "calls that end in an error are now counted")
	}
	was, is := commentaryOf(old), commentaryOf(next)
	for _, path := range is {
		if !slices.Contains(was, path) {
			c.add(ScopeChange, Loosens, next.Name, "an approval now holds whatever "+path+" is")
		}
	}
	for _, path := range was {
		if !slices.Contains(is, path) {
			c.add(ScopeChange, Harmless, next.Name, "a change to "+path+" now needs a new approval")
		}
	}
	// A field that no rule reads still decides which documents a gate shows the entity.
	if len(old.Constraints) > 0 && (old.TakesResults() != next.TakesResults() || old.TakesOnlyResults() != next.TakesOnlyResults()) {
		c.add(ScopeChange, Undecided, next.Name, "whether a gate shows it calls, their results or both has changed")
	}
}

func commentaryOf(entity *program.Entity) (paths []string) {
	for _, field := range entity.Commentary {
		paths = append(paths, strings.Join(field.Path, "."))
	}
	return paths
}
