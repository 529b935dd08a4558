package store

import (
	"errors"
	"fmt"
)

// Pages visits the records that the log has now, or only the last few, checking
// the chain. The lock is held only while a page is fetched, so a long log or a
// slow reader holds up no writer.
func (s *Store) Pages(last int64, visit func([]*Record) error) error {
	return s.pages(func(tx *Tx) Head {
		if last > 0 {
			return tx.before(tx.Head().Records - last + 1)
		}
		return Head{}
	}, visit)
}

// ErrDiverged is the error of following a log that no longer holds what was read from it.
var ErrDiverged = errors.New("the log has been replaced, or cut short")

// Follow is Pages for the records that come after a head.
func (s *Store) Follow(after Head, visit func([]*Record) error) error {
	return s.pages(func(tx *Tx) Head {
		if !tx.hasHead(after) {
			tx.Fail(ErrDiverged)
		}
		return after
	}, visit)
}

func (s *Store) pages(start func(*Tx) Head, visit func([]*Record) error) error {
	var head, end Head
	var documents documentCache
	for started := false; !started || head.Records < end.Records; started = true {
		var lines [][]byte
		removed := false
		err := s.View(func(tx *Tx) (err error) {
			if !started {
				head, end = start(tx), tx.Head()
			}
			if head != end && tx.err == nil {
				removed = tx.Removals().Begun > 0
				lines, err = tx.page(head.Records+1, end.Records-head.Records)
			}
			return err
		})
		if err == nil && len(lines) == 0 && head != end {
			err = fmt.Errorf("the log ends before record %d", end.Records)
		}
		page := make([]*Record, 0, len(lines))
		for i, line := range lines {
			next := head.Next
			if i == 0 && removed {
				next = head.resume
			}
			record, broken := next(line)
			if broken == nil {
				broken = documents.fill(record, s.record)
			}
			if broken != nil {
				err = broken
				break
			}
			head, page = record.Head(), append(page, record)
			if head.Records >= end.Records {
				break
			}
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

// page returns at most that many lines, and fewer if they are long.
func (tx *Tx) page(first, most int64) (lines [][]byte, err error) {
	const pageBytes = 2 << 20
	size := 0
	err = tx.session.Lines(first, func(line []byte) error {
		lines, size = append(lines, line), size+len(line)
		if size > pageBytes || int64(len(lines)) == most {
			return errStopped
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		return lines, nil
	}
	return lines, err
}

func (s *Store) record(number int64) (record *Record, err error) {
	err = s.View(func(tx *Tx) (err error) {
		record, err = tx.record(number)
		return err
	})
	return record, err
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
		if !from.hasHead(head) {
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
