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

// InTurn gives up if the database has fallen silent meanwhile. Otherwise each
// system in line would wait out the time limit before the next could alert.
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
