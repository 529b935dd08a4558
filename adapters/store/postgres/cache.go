package postgres

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// A cache holds some of the values as of the last head that was seen.
type cache struct {
	seen   store.Head
	values map[string]jsontext.Value // nil for a key that has none
}

func (c *cache) remember(key string, v jsontext.Value) {
	const maxCached, maxCachedBytes = 8192, 4096
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[string]jsontext.Value{}
	}
	if store.Removes(v) {
		v = nil
	}
	delete(c.values, key)
	if len(key)+len(v) <= maxCachedBytes {
		c.values[key] = v
	}
}

func (c *cache) advance(record *store.Record) {
	for _, write := range record.Writes {
		c.remember(write.Key, write.Value)
	}
	c.seen = record.Head()
}

// selectMissed gives what others have committed since a record, while that is
// cheaper to read than the values would be.
const selectMissed = `SELECT CASE WHEN octet_length(line) <= 16384 THEN line END FROM continuum.records
	WHERE system = $1 AND number > $2 ORDER BY number LIMIT 64`

// catchUp moves the cache on to a head, which must descend from the one seen.
func (b *Backend) catchUp(c *connection, head store.Head, missed rows) error {
	if b.seen.Records > 0 && int64(len(missed)) == head.Records-b.seen.Records {
		for _, row := range missed {
			record, err := b.seen.Next(row[0])
			if err != nil || record.Removed != "" {
				break // too long to be sent, or not of this chain
			}
			b.advance(record)
		}
	}
	if b.seen == head {
		return nil
	}
	if b.seen.Records > 0 {
		passed, err := b.hasPassed(c, b.seen)
		if err != nil {
			return err
		}
		if !passed {
			return fmt.Errorf("the database no longer holds record %d as this process saw it, and now ends at record %d: "+
				"it has been restored, or has failed over to a replica that was behind; nothing was changed. "+
				"Bring back the lost records, or restart this process to go on without them", b.seen.Records, head.Records)
		}
	}
	b.cache = cache{seen: head}
	return nil
}

// hasPassed reports whether the log has been through a head.
func (b *Backend) hasPassed(c *connection, head store.Head) (bool, error) {
	lines, err := b.block(c, head.Records)
	return store.PassesThrough(lines, head), err
}

func hasHash(found rows, head store.Head) bool {
	return len(found) == 1 && string(found[0][0]) == head.Hash
}
