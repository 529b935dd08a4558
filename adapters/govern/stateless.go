package govern

import (
	"context"
	"time"

	"continuum/resolver"
)

// Check judges one document with no state, so the document's own history and declarations count.
// It uses the request's JSON, Entity, Now, Done and Brief.
func (p *Policy) Check(request Request) (*Answer, error) {
	r, ok := p.stateless.Get().(*resolver.Resolver)
	if !ok {
		r = p.NewResolver()
	}
	defer putIfSmall(&p.stateless, r)
	options := resolver.Options{Now: request.Now, Entity: request.Entity, Done: request.Done, File: request.FromFile, YAML: request.FromYAML}
	if options.Now.IsZero() {
		options.Now = time.Now().UTC().Truncate(time.Millisecond) // as precise as a trace shows it
	}
	resolutions, err := r.Resolve(request.JSON, options)
	if err != nil {
		return nil, err
	}
	needsWords := !request.Brief || resolver.Overall(resolutions) != resolver.Passed
	answer := &Answer{Results: make([]Result, len(resolutions))}
	for i := range resolutions {
		answer.Results[i].Verdict = resolutions[i].Verdict
		if needsWords {
			answer.Results[i] = p.result(&resolutions[i], request.JSON, request.Entity, !request.Brief)
		}
	}
	if err := request.cancellation(); err != nil {
		return nil, err
	}
	return answer, nil
}

// cancellation returns context.Canceled if the caller has given up.
func (r *Request) cancellation() error {
	select {
	case <-r.Done:
		return context.Canceled
	default:
		return nil
	}
}
