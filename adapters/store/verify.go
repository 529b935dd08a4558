package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Pages visits the records that the log has now, or only the last few, checking
// the chain. The lock is held only while a page is fetched, so a long log or a
// slow reader holds up no writer.
func (s *Store) Pages(last int64, visit func([]*Record) error) error {
	return s.pages(func(tx *Tx) Head {
		if before := tx.Head().Records - last; last > 0 && before > 0 {
			return cmp.Or(tx.Record(before), new(Record)).Head()
		}
		return Head{}
	}, visit)
}

// ErrDiverged is the error of following a log that no longer holds what was read from it.
var ErrDiverged = errors.New("the log has been replaced, or cut short")

// Follow is Pages for the records that come after a head.
func (s *Store) Follow(after Head, visit func([]*Record) error) error {
	return s.pages(func(tx *Tx) Head {
		if end := tx.Head(); after != end && after.Records > 0 && (after.Records > end.Records || !hasHead(tx, after)) {
			tx.Fail(ErrDiverged)
		}
		return after
	}, visit)
}

func (s *Store) pages(start func(*Tx) Head, visit func([]*Record) error) error {
	const pageBytes = 1 << 20
	var head, end Head
	for started := false; !started || head != end; started = true {
		var lines [][]byte
		err := s.View(func(tx *Tx) error {
			if !started {
				head, end = start(tx), tx.Head()
			}
			if head == end || tx.err != nil {
				return tx.err
			}
			size := 0
			return tx.session.Lines(head.Records+1, func(line []byte) error {
				lines, size = append(lines, line), size+len(line)
				if size > pageBytes || head.Records+int64(len(lines)) == end.Records {
					return errStopped
				}
				return nil
			})
		})
		if errors.Is(err, errStopped) {
			err = nil
		} else if err == nil && head != end {
			err = fmt.Errorf("the log ends before record %d", end.Records)
		}
		page := make([]*Record, 0, len(lines))
		for _, line := range lines {
			record, broken := head.Next(line)
			if broken != nil {
				err = broken
				break
			}
			head, page = record.Head(), append(page, record)
		}
		if err == nil && head.Records == end.Records && head != end {
			err = fmt.Errorf("record %d is not the one that the state names", end.Records)
		}
		// What was sound is visited before the damage is reported.
		if err := errors.Join(visit(page), err); err != nil {
			return err
		}
	}
	return nil
}

// Verify checks the whole chain, and that the stored values are those that
// follow from it. If anchor is not empty, a record must have that hash: a head
// that was kept elsewhere shows a log that has been rewritten or rolled back.
func (s *Store) Verify(anchor string) (head Head, err error) {
	anchored, want := anchor == "", map[string][sha256.Size]byte{}
	apply := func(record *Record) bool {
		head, anchored = record.Head(), anchored || record.Hash == anchor
		for key, v := range record.Writes {
			want[key] = sha256.Sum256(v)
			if Removes(v) {
				delete(want, key)
			}
		}
		return true
	}
	err = s.Pages(0, func(page []*Record) error {
		for _, record := range page {
			apply(record)
		}
		return nil
	})
	if err != nil {
		return head, err
	}
	err = s.View(func(tx *Tx) error {
		tx.Records(head.Records+1, apply) // those that came meanwhile
		if tx.err == nil && !anchored {
			return errors.New("no record has the head that was given: the log has been replaced, or cut short")
		}
		Scan(tx, "", func(key string, v jsontext.Value) {
			if want[key] != sha256.Sum256(v) {
				tx.Fail(fmt.Errorf("the stored value %q is not the one that the log gives", key))
			}
			delete(want, key)
		})
		for key := range want {
			tx.Fail(fmt.Errorf("the log gives a value %q that is not stored", key))
			break
		}
		return nil
	})
	return head, err
}

// CopyTo appends to another store the records that it lacks, byte for byte, so
// that the chain still verifies. It can be run again after an interruption.
func (s *Store) CopyTo(to *Store) (head Head, err error) {
	const batchBytes = 4 << 20
	err = s.View(func(from *Tx) error {
		_, err := to.Update(func(tx *Tx) error { head = tx.Head(); return nil })
		if err != nil {
			return err
		}
		if n := head.Records; n > from.Head().Records || n > 0 && !hasHead(from, head) {
			return errors.New("the destination already holds another state")
		}
		var lines [][]byte
		size := 0
		from.Records(head.Records+1, func(record *Record) bool {
			lines, size = append(lines, record.Line), size+len(record.Line)
			if size < batchBytes && record.Number < from.Head().Records {
				return true
			}
			_, err = to.Update(func(tx *Tx) error {
				for _, line := range lines {
					tx.Copy(line)
				}
				return nil
			})
			head, lines, size = record.Head(), nil, 0
			return err == nil
		})
		return err
	})
	return head, err
}

func hasHead(tx *Tx, head Head) bool {
	record := tx.Record(head.Records)
	return record != nil && record.Hash == head.Hash
}
