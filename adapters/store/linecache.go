package store

import (
	"bytes"
	"errors"

	"continuum/adapters/internal/rawjson"
)

// A lineCache keeps the lines that came out of a block along with the one that was
// asked for. Checks that read each instance's previous snapshot would otherwise
// decompress a block each.
type lineCache struct {
	removals []byte // the stored value, as it was when the lines were read
	// When the newer map is full it becomes the older, and what that held is dropped.
	newer, older map[int64][]byte
	size         int
}

func lineNumber(line []byte) int64 { return rawjson.Int(rawjson.Member(line, "record")) }

// line returns the line that holds a record.
func (c *lineCache) line(session Session, number int64) ([]byte, error) {
	const generationBytes = 32 << 20
	if c.newer != nil && c.isCurrent(session) {
		for _, lines := range [...]map[int64][]byte{c.newer, c.older} {
			if line := lines[number]; line != nil {
				return line, nil
			}
		}
	}
	lines, err := session.Block(number)
	found := LinesFrom(lines, number)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errors.New("the log has no such record")
	case len(lines) == 1 || !c.isCurrent(session):
		return found[0], nil
	case c.newer == nil || c.size > generationBytes:
		c.newer, c.older, c.size = map[int64][]byte{}, c.newer, 0
	}
	for _, line := range lines {
		c.newer[lineNumber(line)], c.size = line, c.size+len(line)
	}
	return found[0], nil
}

// isCurrent empties the cache after a removal, and reports false during one.
func (c *lineCache) isCurrent(session Session) bool {
	removals, err := session.Get(removalsKey)
	if !bytes.Equal(removals, c.removals) {
		*c = lineCache{removals: removals}
	}
	return err == nil && rawjson.Member(removals, "open") == nil
}
