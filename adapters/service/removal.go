package service

import (
	"errors"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/store"
)

// removing runs a person's act that takes records out of a state that exists.
func (s *State) removing(by govern.Signature, act func() ([]string, error)) ([]string, error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	// A mistyped path must not become a new state.
	if err := s.store.View(func(*store.Tx) error { return nil }); err != nil {
		return nil, err
	}
	lines, err := act()
	if err == nil {
		s.summarise()
	}
	return lines, err
}

// summarise stores the dashboard's summary anew. Without one the dashboard is only slower.
func (s *State) summarise() { _ = logindex.Refresh(s.store, func() bool { return false }) }

// Prune drops the records from before a time; see govern.Prune.
func (s *State) Prune(before time.Time, by govern.Signature) ([]string, error) {
	return s.removing(by, func() ([]string, error) { return govern.Prune(s.store, before, by) })
}

// Erase removes the data of the instances with a key; see govern.Erase. The entity may be empty, for all.
func (s *State) Erase(entity, key string, by govern.Signature) ([]string, error) {
	return s.removing(by, func() ([]string, error) { return govern.Erase(s.store, entity, key, by) })
}

// Retain sets how long records are kept, with zero for ever, and prunes at once those that are older.
func (s *State) Retain(length time.Duration, by govern.Signature) ([]string, error) {
	return s.removing(by, func() ([]string, error) {
		lines, err := s.Do(by, func(tx *store.Tx, by govern.Signature) ([]string, error) { return govern.Retain(tx, length, by) })
		if err != nil {
			return nil, err
		}
		pruned, err := govern.ApplyRetention(s.store)
		return append(lines, pruned...), err
	})
}

// Repair mends a state directory, keeping every sound record.
func (s *State) Repair(by govern.Signature) (lines []string, err error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	if s.files == nil {
		return nil, errors.New("repair is for a state in files; restore a database from its own backups")
	}
	err = s.files.Repair(govern.LostEvent(time.Now()), func(tx *store.Tx, salvage *store.Salvage) (err error) {
		lines, err = govern.RecordRepair(tx, salvage, by)
		return err
	})
	if err == nil {
		s.summarise()
	}
	return lines, err
}

// Restart lets a state that has vanished begin again.
func (s *State) Restart(by govern.Signature) (lines []string, err error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	err = s.store.View(func(*store.Tx) error { return nil })
	if _, vanished := errors.AsType[*VanishedError](err); err != nil && !vanished {
		return nil, err
	} else if !vanished {
		return []string{"The state has not vanished, so nothing was changed."}, nil
	}
	s.backend.restarting.Store(true)
	defer s.backend.restarting.Store(false)
	_, err = s.Transact(false, func(tx *store.Tx) (err error) {
		lines, err = govern.Restart(tx, by)
		return err
	})
	return lines, err
}
