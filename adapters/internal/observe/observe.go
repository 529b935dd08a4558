package observe

import (
	"context"
	"fmt"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/elastic"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

// An Observer reads one system's documents.
type Observer struct {
	Source *config.Observer
	// Policy and Entity choose the files to read, and the entities that each document goes to.
	Policy *govern.Policy
	Entity string
	// PolicyPath is not read as a document, even if it is in an observed directory.
	PolicyPath string
}

// Observe looks at the system once. It gives up when ctx ends.
func (o Observer) Observe(ctx context.Context) (*runs.Observation, error) {
	switch source := o.Source; source.Kind {
	case config.File:
		return o.file()
	case config.Command:
		return o.command(ctx)
	case config.HTTP:
		return o.fetch(ctx)
	case config.Repo:
		documents, err := repo.Documents(ctx, source.Path)
		return o.live(source.Path, documents, err)
	case config.Elastic:
		documents, err := elastic.Target{URL: source.URL, Index: source.Index, Baseline: source.Baseline, Variables: source.Variables}.Observe(ctx)
		return o.live(source.URL.Host, documents, err)
	}
	return nil, fmt.Errorf("there is no %s observer", o.Source.Kind)
}

// live is the observation of documents that have just been made, each one JSON value.
func (o Observer) live(source string, documents [][]byte, err error) (*runs.Observation, error) {
	if err != nil {
		return nil, err
	}
	seen := new(runs.Observation)
	for _, document := range documents {
		seen.Documents = append(seen.Documents, runs.Document{JSON: document, Entities: []string{o.Entity}, File: source, Made: time.Now()})
	}
	return seen, nil
}
