package service

import (
	"os"
	"path/filepath"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// Verify checks the state's whole log; see store.Store.Verify.
func (s *State) Verify(anchor string) (store.Verified, error) { return s.store.Verify(anchor) }

// An AuditQuery picks entries of the log. The zero value picks them all.
type AuditQuery struct {
	Last int64   // look only at this many records, at the end
	Key  *string // of the instance that they concern
}

func (s *State) pages(query AuditQuery, visit func([]govern.Entry) error) error {
	var entities []string
	if err := s.store.View(func(tx *store.Tx) error { entities = govern.Entities(tx); return nil }); err != nil {
		return err
	}
	return s.store.Pages(query.Last, func(records []*store.Record) error {
		var page []govern.Entry
		for _, record := range records {
			entry, err := govern.EntryOf(record)
			if err != nil {
				return err
			}
			if query.Key == nil || entry.Concerns(*query.Key, entities) {
				page = append(page, entry)
			}
		}
		return visit(page)
	})
}

// Audit visits entries of the log, in order.
func (s *State) Audit(query AuditQuery, visit func(govern.Entry) error) error {
	return s.pages(query, func(page []govern.Entry) error {
		for _, entry := range page {
			if err := visit(entry); err != nil {
				return err
			}
		}
		return nil
	})
}

// Replayed counts the checks of a replay.
type Replayed struct {
	Checks    int `json:"checks"`
	Different int `json:"different"`
}

// Status returns the exit code of a replay.
func (r Replayed) Status() ExitCode {
	switch {
	case r.Different > 0:
		return Violation
	case r.Checks == 0:
		return Undecided
	}
	return Holds
}

// Replay puts the log through a policy, in a scratch state, and visits each
// check that would have gone otherwise. The state itself is only read.
func (s *State) Replay(policy *govern.Policy, visit func(*govern.Difference) error) (totals Replayed, err error) {
	folder, err := os.MkdirTemp("", "continuum-replay")
	if err != nil {
		return totals, err
	}
	defer os.RemoveAll(folder)
	scratch, err := OpenState(Location{State: filepath.Join(folder, "state.json")})
	if err != nil {
		return totals, err
	}
	defer scratch.Close()
	err = s.pages(AuditQuery{}, func(page []govern.Entry) error {
		_, err := scratch.store.Update(func(tx *store.Tx) error {
			for _, entry := range page {
				difference, err := policy.Replay(tx, entry)
				if entry.Kind == govern.Checked {
					totals.Checks++
				}
				if difference != nil {
					totals.Different++
					err = visit(difference)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		return err
	})
	return totals, err
}
