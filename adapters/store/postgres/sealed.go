package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"continuum/adapters/store"
)

// A sealed segment is a row of continuum.records, under the number of its last record.
// Each has one block, so that reading one record fetches little else.

// These rows of continuum.entries are not values. Keys are UTF-8, which has no byte 0xff.
const (
	sealedSlot  = "\xffsealed" // the last sealed record
	summarySlot = "\xffsummary"
)

const (
	deleteRecords = `DELETE FROM continuum.records WHERE system = $1 AND number >= $2 AND number <= $3`
	selectRow     = `SELECT line FROM continuum.records WHERE system = $1 AND number >= $2 ORDER BY number LIMIT 1`
	selectPrefix  = `SELECT substring(value FROM 1 FOR $3::bigint::int) FROM continuum.entries WHERE system = $1 AND slot = $2`
)

// rowLines returns the lines that a row holds.
func rowLines(row []byte) (lines [][]byte, err error) {
	if !store.IsSegment(row) {
		return [][]byte{row}, nil
	}
	segment, err := store.OpenSegment(bytes.NewReader(row), int64(len(row)))
	if err == nil {
		err = segment.Lines(0, func(line []byte) error {
			lines = append(lines, line)
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("a row of continuum.records is damaged: %w", err)
	}
	return lines, nil
}

func (b *Backend) block(c *connection, number int64) ([][]byte, error) {
	found, err := c.one(selectRow, b.system, bigint(number))
	if err != nil || len(found) == 0 || number < 1 {
		return nil, err
	}
	return rowLines(found[0][0])
}

func (s *session) Block(number int64) ([][]byte, error) {
	lines, err := s.backend.block(s.conn, number)
	return lines, s.backend.named(err)
}

func (s *session) Segment(first int64) ([][]byte, error) {
	lines, err := s.Block(first)
	if err == nil && lines == nil {
		err = s.backend.named(fmt.Errorf("record %d is missing from continuum.records", first))
	}
	return lines, err
}

// A sealer turns lines into the queries that put segments in place of their rows.
type sealer struct {
	system  []byte
	writer  *store.SegmentWriter
	sealed  int64 // the last record in a segment that has ended
	queries []query
}

func (z *sealer) add(line []byte) error {
	if z.writer == nil {
		after, err := store.Before(line)
		if err != nil {
			return fmt.Errorf("record %d is damaged: %w", z.sealed+1, err)
		}
		z.writer, z.sealed = store.NewSegmentWriter(after), after.Records
	}
	err := z.writer.Add(line)
	if err == nil && z.writer.Blocks() > 0 {
		z.endSegment()
	}
	return err
}

func (z *sealer) endSegment() {
	if z.writer == nil || z.writer.Size() == 0 {
		return
	}
	last := z.writer.Head()
	z.queries = append(z.queries,
		ask(deleteRecords, z.system, bigint(z.sealed+1), bigint(last.Records)),
		ask(insertRecord, z.system, bigint(last.Records), []byte(last.Hash), z.writer.Bytes(), bigint(0)))
	z.writer, z.sealed = store.NewSegmentWriter(last), last.Records
}

func (s *session) Seal() (through int64, err error) { return s.seal(s.Head().Records-1, true) }

// seal compresses the records up to last, or as many as it can in a moment.
// Unless all is set, it leaves those that would not fill a block.
func (s *session) seal(last int64, all bool) (through int64, err error) {
	const patience, mostQueries = time.Second, 512
	found, err := s.read(selectValue, []byte(sealedSlot))
	if len(found) > 0 {
		through, err = strconv.ParseInt(string(found[0][0]), 10, 64)
	}
	if err != nil || through >= last {
		return through, err
	}
	z, deadline := &sealer{system: s.backend.system, sealed: through}, time.Now().Add(patience)
	err = s.Lines(through+1, func(line []byte) error {
		if err := z.add(line); err != nil {
			return s.backend.named(err)
		}
		if z.writer.Head().Records >= last || z.queries != nil && (len(z.queries) >= mostQueries || time.Now().After(deadline)) {
			return io.EOF
		}
		return nil
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return through, err
	}
	if all {
		z.endSegment()
	}
	if z.queries == nil {
		return through, nil
	}
	progress := ask(upsertEntry, s.backend.system, []byte(sealedSlot), []byte{}, strconv.AppendInt(nil, z.sealed, 10))
	return z.sealed, s.change(append(z.queries, progress)...)
}

// change runs queries that append no record, and commits them.
func (s *session) change(queries ...query) error {
	_, err := s.conn.run(append(append(s.upgrading(), queries...), ask("COMMIT"))...)
	return s.backend.named(err)
}

// sealAfter seals old records, if a commit of these makes that worth looking into.
func (b *Backend) sealAfter(records []*store.Record) error {
	// A writer whose commit went unanswered looks for its own row, so the latest stay as they are.
	const interval, largeCommit, leftUnsealed = 512, 256 << 10, 64
	size, last := 0, records[len(records)-1].Number
	for _, record := range records {
		size += len(record.Line)
	}
	if size < largeCommit && (records[0].From-1)/interval == last/interval {
		return nil
	}
	defer b.rollBack()
	s, err := b.begin(true)
	if err == nil {
		_, err = s.seal(s.Head().Records-leftUnsealed, false)
	}
	if err != nil {
		return fmt.Errorf("the log cannot be compressed: %w", err)
	}
	return nil
}

func (s *session) Replace(lines [][]byte, _ []string) error {
	z := &sealer{system: s.backend.system}
	for _, line := range lines {
		if err := z.add(line); err != nil {
			return err
		}
	}
	z.endSegment()
	return s.change(z.queries...)
}

func (s *session) Purge(func(string, []byte) bool) ([]string, error) {
	return nil, s.change(ask(deleteEntry, s.backend.system, []byte(summarySlot)))
}

func (s *session) Summary(limit int) ([]byte, error) {
	found, err := s.read(selectPrefix, []byte(summarySlot), bigint(int64(limit)))
	if len(found) == 0 {
		return nil, err
	}
	return found[0][0], nil
}

func (s *session) SaveSummary(content []byte) error {
	return s.change(ask(upsertEntry, s.backend.system, []byte(summarySlot), []byte{}, content))
}
