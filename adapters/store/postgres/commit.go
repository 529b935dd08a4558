package postgres

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

const (
	insertRecord = `INSERT INTO continuum.records VALUES ($1, $2, $3, $4, $5)`
	deleteEntry  = `DELETE FROM continuum.entries WHERE system = $1 AND slot = $2`
	upsertEntry  = `INSERT INTO continuum.entries VALUES ($1, $2, $3, $4)
		ON CONFLICT (system, slot) DO UPDATE SET value = excluded.value`
)

func (s *session) Commit(records []*store.Record) (warning, err error) {
	if len(records) == 0 {
		return nil, nil
	}
	b, head := s.backend, records[len(records)-1].Head()
	sent := s.conn.err == nil
	// Another writer, with the same event in the same millisecond, makes the same
	// hash, and after a crash it may even have the same transaction id.
	token := rand.Int64()
	queries := append(s.upgrading(), b.writing(records, token)...)
	switch answers, err := s.conn.run(queries...); {
	case len(answers) == len(queries):
	case !sent || refused(err):
		return nil, b.named(fmt.Errorf("nothing was recorded: %w", err))
	default:
		if err := b.settle(head, token, err); err != nil {
			return nil, b.named(err)
		}
	}
	for _, record := range records {
		b.advance(record)
	}
	if !s.syncs && !b.warned {
		b.warned = true
		warning = errors.New("the server has fsync off, so it may lose records in a power cut")
	}
	return b.named(errors.Join(warning, b.sealAfter(records))), nil
}

// writing returns the queries that commit records.
func (b *Backend) writing(records []*store.Record, token int64) (queries []query) {
	writes := map[string]jsontext.Value{}
	for _, record := range records {
		queries = append(queries, ask(insertRecord, b.system, bigint(record.Number), []byte(record.Hash), record.Line, bigint(token)))
		record.ApplyTo(writes)
	}
	for key, v := range writes {
		if store.Removes(v) {
			queries = append(queries, ask(deleteEntry, b.system, slot(key)))
		} else {
			queries = append(queries, ask(upsertEntry, b.system, slot(key), []byte(key), v))
		}
	}
	hash := []byte(records[len(records)-1].Hash)
	return append(queries, ask(upsertEntry, b.system, []byte{}, []byte{}, hash), ask("COMMIT"))
}

// settle finds out whether a commit that was not answered stands, and returns
// nil if it does.
func (b *Backend) settle(head store.Head, token int64, cause error) error {
	for deadline := time.Now().Add(b.ConnectWait); ; time.Sleep(b.ConnectWait / 50) {
		stands, err := b.holds(head, token)
		switch {
		case err == nil && stands:
			return nil
		case err == nil:
			return fmt.Errorf("nothing was recorded: %w", cause)
		case time.Now().After(deadline):
			return fmt.Errorf("this may or may not have been recorded, as record %d with the hash %s: %w; and on looking for it: %w", head.Records, head.Hash, cause, err)
		}
	}
}

// holds looks for a record. It takes the lock first, since the commit may still
// be on its way; inserting waits in the same way for a system's first commit.
func (b *Backend) holds(head store.Head, token int64) (bool, error) {
	c, err := b.connected()
	if err != nil {
		return false, err
	}
	defer b.rollBack()
	answers, err := c.run(append(b.opening(true),
		ask(insertSystem, b.system), ask(lockSystem, b.system), ask(selectHash, b.system, bigint(head.Records)))...)
	if err != nil {
		return false, err
	}
	found := answers[len(answers)-1]
	if len(found) == 0 || fromBigint(found[0][1]) == 0 {
		// A sealed record has lost its token, so another writer's could pass for it.
		sealed, err := b.hasPassed(c, head)
		if sealed {
			err = errors.New("a record with that hash has been sealed, and may be another writer's")
		}
		return false, err
	}
	if !hasHash(found, head) || fromBigint(found[0][1]) != token {
		return false, nil
	}
	// The record can be seen before a synchronous replica has it. A later commit waits until it does.
	_, err = c.run(ask("COMMIT"))
	return err == nil, err
}
