package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.etcd.io/bbolt"

	"continuum/adapters/store"
)

type session struct{ *Backend }

func (s session) Head() store.Head          { return s.end.Head }
func (s session) Now() time.Time            { return time.Now() }
func (s session) Inherited() jsontext.Value { return s.inherited }

func (s session) Commit(records []*store.Record) (warning, err error) { return s.commit(records) }

func (s session) Get(key string) (jsontext.Value, error) {
	v, known := s.values[key]
	if !known {
		v, known = s.cached[key]
	}
	if !known && s.base.Records > 0 {
		reloaded, err := s.useIndex(func(values, _ *bbolt.Bucket) (err error) {
			v, err = lookUp(values, key)
			return err
		})
		if err != nil {
			return nil, err
		}
		if reloaded {
			return s.Get(key)
		}
		s.remember(key, v)
	}
	if store.Removes(v) {
		return nil, nil
	}
	return v, nil
}

// Scan copies values out of the index a batch at a time, so that it can go on
// from the log if the index turns out to be damaged, even by one of visit's own reads.
func (s session) Scan(prefix string, visit func(string, jsontext.Value) error) error {
	if _, err := s.useIndex(func(_, _ *bbolt.Bucket) error { return nil }); err != nil {
		return err
	}
	inTail, next := s.values, prefix // the index has given the keys before next
	for more := true; more && s.base.Records > 0; {
		var batch []store.Write
		reloaded, err := s.useIndex(func(values, _ *bbolt.Bucket) (err error) {
			batch, more, err = readBatch(values, prefix, next)
			return err
		})
		if err != nil {
			return err
		}
		if reloaded {
			break
		}
		for _, entry := range batch {
			next = entry.Key + "\x00"
			if inTail[entry.Key] != nil {
				continue
			}
			if err := visit(entry.Key, entry.Value); err != nil {
				return err
			}
		}
	}
	for key, v := range s.values {
		if strings.HasPrefix(key, prefix) && !store.Removes(v) && (key >= next || inTail[key] != nil) {
			if err := visit(key, v); err != nil {
				return err
			}
		}
	}
	return nil
}

// offsetOf returns where the line that holds a record starts, if it is not sealed.
func (b *Backend) offsetOf(number int64) (offset int64, err error) {
	switch {
	case number < 1 || number > b.end.Records:
		return 0, errors.New("the log has no such record")
	case number == b.sealed.Records+1:
		return b.sealed.Bytes, nil
	case number > b.base.Records:
		return b.starts[sort.Search(len(b.starts), func(i int) bool { return b.starts[i].record >= number })].offset, nil
	}
	reloaded, err := b.useIndex(func(_, starts *bbolt.Bucket) error {
		key, stored := starts.Cursor().Seek(recordKey(number))
		offset = fromRecordKey(stored)
		// These entries have no checksum, so the log must bear them out.
		want := append(strconv.AppendInt([]byte(`{"record":`), fromRecordKey(key), 10), ',')
		if !b.logHas(want, offset) {
			return fmt.Errorf("record %d is not where the index says", number)
		}
		return nil
	})
	if reloaded && err == nil {
		return b.offsetOf(number)
	}
	return offset, err
}

func (b *Backend) logHas(want []byte, offset int64) bool {
	got := make([]byte, len(want))
	_, err := b.log.ReadAt(got, offset-b.logOffset)
	return err == nil && bytes.Equal(got, want)
}

func (s session) Block(number int64) (lines [][]byte, err error) {
	if number >= 1 && number <= s.sealed.Records {
		return s.sealedBlock(number)
	}
	err = s.Lines(number, func(line []byte) error {
		lines = [][]byte{line}
		return io.EOF
	})
	if lines != nil {
		return lines, nil
	}
	return nil, err
}

func (s session) Lines(first int64, visit func([]byte) error) error {
	if first >= 1 && first <= s.sealed.Records {
		if err := s.sealedLines(first, visit); err != nil {
			return err
		}
		return s.lines(s.sealed.Bytes, s.end.Bytes, visit)
	}
	from, err := s.offsetOf(first)
	if err != nil {
		return err
	}
	return s.lines(from, s.end.Bytes, visit)
}
