package check

import (
	"errors"

	"continuum/adapters/internal/input"
	"continuum/resolver"
)

// A Routed is a document, with the entities that a check against a state gives it to.
type Routed struct {
	*input.Document // valid only during the call that receives it
	// Entities holds a value of govern.Request.Entity for each check to make. An empty name leaves the choice to "when".
	Entities []string
}

// Route reads the sources exactly as a check does, for a caller that judges the documents itself. It calls visit with each
// document, each problem, or both for a near miss. It stops at the first error that visit returns.
func (c *Check) Route(visit func(Routed, *input.Problem) error) error {
	router, sources, err := c.start(new(Totals))
	if err != nil {
		return err
	}
	sources.NoEmptyFiles = false
	reader, r := input.NewReader(sources), c.Policy.NewResolver()
	defer reader.Close()
	for batch := new(input.Batch); err == nil && reader.Next(batch); {
		router.each(batch.Documents(), func(o offer, problem *input.Problem) {
			routed := Routed{Document: o.Document}
			if problem == nil {
				routed.Entities, problem = c.entityNames(r, o)
			}
			if err == nil {
				err = visit(routed, problem)
			}
		})
	}
	return err
}

// entityNames returns the Entities of a [Routed]. It returns none for bad input.
func (c *Check) entityNames(r *resolver.Resolver, o offer) (names []string, problem *input.Problem) {
	var takers []resolver.Resolution
	if c.Entity == "" {
		takers, problem = c.resolve(r, &o, &resolver.Options{})
	}
	if problem != nil && isBadInput(problem) {
		return nil, problem
	}
	if o.entities == nil {
		return []string{c.Entity}, problem
	}
	// The log does not keep a file's name, so it is told which entities that name chose.
	for _, taker := range takers {
		names = append(names, taker.Snapshot.Entity.Name)
	}
	return names, problem
}

// IsNearMiss reports whether an error says that a document nearly matched an entity's "when". Such a document is undecided, not bad input.
func IsNearMiss(err error) bool {
	_, found := errors.AsType[nearMiss](err)
	return found
}
