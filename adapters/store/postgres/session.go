package postgres

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// A session is one transaction, on the connection that began it.
type session struct {
	backend *Backend
	conn    *connection
	now     time.Time
	syncs   bool  // the server has fsync on
	version int64 // of the tables
}

func (s *session) Head() store.Head          { return s.backend.seen }
func (s *session) Now() time.Time            { return s.now }
func (s *session) Inherited() jsontext.Value { return nil }
func (s *session) End()                      { s.backend.rollBack() }

// read runs a query whose first argument is the system.
func (s *session) read(sql string, args ...[]byte) (rows, error) {
	found, err := s.conn.one(sql, append([][]byte{s.backend.system}, args...)...)
	return found, s.backend.named(err)
}

// maxSlot keeps a key within what PostgreSQL can index.
const maxSlot = 1024

// slot returns where a key is indexed. No key has the empty slot, which holds
// the hash of the head.
func slot(key string) []byte {
	if key != "" && len(key) <= maxSlot {
		return []byte(key)
	}
	sum := sha256.Sum256([]byte(key))
	return append([]byte(key[:min(len(key), maxSlot)]), sum[:]...)
}

const (
	selectValue = `SELECT value FROM continuum.entries WHERE system = $1 AND slot = $2`

	// A page ends at either limit. It is read whole, so its visitor can make queries.
	pageRows, pageBytes = 1024, 4 << 20

	selectEntries = `SELECT key, value, size FROM (
		SELECT key, value, slot, sum(octet_length(value)) OVER (ORDER BY slot ROWS UNBOUNDED PRECEDING) AS size
		FROM continuum.entries WHERE system = $1 AND slot >= $2 AND slot < $3 AND slot > '' ORDER BY slot LIMIT $4
		) page WHERE size - octet_length(value) < $5 ORDER BY slot`
	selectLines = `SELECT number, line FROM (
		SELECT number, line, sum(octet_length(line)) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) AS size
		FROM continuum.records WHERE system = $1 AND number >= $2 ORDER BY number LIMIT $3
		) page WHERE size - octet_length(line) < $4 ORDER BY number`
)

func (s *session) Get(key string) (jsontext.Value, error) {
	v, cached := s.backend.values[key]
	if cached || s.Head().Records == 0 {
		return v, nil
	}
	found, err := s.read(selectValue, slot(key))
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		v = found[0][0]
	}
	s.backend.remember(key, v)
	return v, nil
}

func (s *session) Scan(prefix string, visit func(string, jsontext.Value) error) error {
	from := []byte(prefix[:min(len(prefix), maxSlot)])
	// Keys are UTF-8, which has no byte 0xff, but a slot may end with a hash.
	to := append(bytes.Clone(from), bytes.Repeat([]byte{0xff}, sha256.Size+1)...)
	if prefix == "" {
		to = to[:1] // see sealedSlot
	}
	for {
		page, err := s.read(selectEntries, from, to, bigint(pageRows), bigint(pageBytes))
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			if key := string(row[0]); strings.HasPrefix(key, prefix) {
				if err := visit(key, row[1]); err != nil {
					return err
				}
			}
		}
		last := page[len(page)-1]
		if len(page) < pageRows && fromBigint(last[2]) < pageBytes {
			return nil
		}
		from = append(slot(string(last[0])), 0)
	}
}

func (s *session) Lines(first int64, visit func([]byte) error) error {
	// Pages start small, since many callers want only a few records.
	for next, limit := first, int64(32); next <= s.Head().Records; limit = min(2*limit, pageRows) {
		page, err := s.read(selectLines, bigint(next), bigint(limit), bigint(pageBytes/4))
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			last := fromBigint(row[0])
			if last != next && !store.IsSegment(row[1]) && !store.IsPlaceholder(row[1]) {
				return s.backend.named(fmt.Errorf("record %d is missing from continuum.records", next))
			}
			lines, err := rowLines(row[1])
			if err != nil {
				return s.backend.named(err)
			}
			for _, line := range store.LinesFrom(lines, next) {
				if err := visit(line); err != nil {
					return err
				}
			}
			next = last + 1
		}
	}
	return nil
}
