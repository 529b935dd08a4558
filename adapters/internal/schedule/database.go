package schedule

import (
	"errors"
	"fmt"
	"sync/atomic"

	"continuum/adapters/store/postgres"
)

// A Database has a few connections, at which its systems take turns.
type Database struct {
	name     string
	turns    chan struct{}
	silences atomic.Int64
}

// NewDatabase connects to nothing.
func NewDatabase(url string) *Database {
	const connectionsAtOnce = 8
	return &Database{name: postgres.Display(url), turns: make(chan struct{}, connectionsAtOnce)}
}

// InTurn calls visit when a connection is free. It fails at once if another call timed out while it waited. Otherwise each system in
// the queue would wait out the timeout before the next could raise its alert.
func (d *Database) InTurn(visit func() error) error {
	before := d.silences.Load()
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	if d.silences.Load() != before {
		return fmt.Errorf("%s: %w", d.name, postgres.ErrSilent)
	}
	err := visit()
	if errors.Is(err, postgres.ErrSilent) {
		d.silences.Add(1)
	}
	return err
}
