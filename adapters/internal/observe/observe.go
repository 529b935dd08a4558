// Package observe fetches a system's facts. An observer judges nothing, and
// when it cannot look it returns an error, never an earlier answer.
package observe

import (
	"context"
	"fmt"
	"time"

	"continuum/adapters/internal/observe/elastic"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

// An Observer looks at a system once. It gives up when ctx ends.
type Observer func(ctx context.Context) (*runs.Observation, error)

// New returns the observer that a configuration describes.
func New(spec *config.Observer) Observer {
	return func(ctx context.Context) (*runs.Observation, error) {
		switch spec.Kind {
		case config.File:
			return file(spec)
		case config.Command:
			return command(ctx, spec)
		case config.HTTP:
			return fetch(ctx, spec)
		case config.Repo:
			documents, err := repo.Documents(ctx, spec.Path)
			return live(spec.Path, documents, err)
		case config.Elastic:
			documents, err := elastic.Target{URL: spec.URL, Index: spec.Index, Baseline: spec.Baseline, Variables: spec.Variables}.Observe(ctx)
			return live(spec.URL.Host, documents, err)
		}
		return nil, fmt.Errorf("there is no %s observer", spec.Kind)
	}
}

// live is the observation of documents that have just been made, each one JSON value.
func live(source string, documents [][]byte, err error) (*runs.Observation, error) {
	if err != nil {
		return nil, err
	}
	seen := new(runs.Observation)
	for _, document := range documents {
		seen.Documents = append(seen.Documents, runs.Document{JSON: document, File: source, Made: time.Now()})
	}
	return seen, nil
}
