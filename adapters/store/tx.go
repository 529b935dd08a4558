package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Tx reads and changes a state. Changes are staged until Append puts them in
// a record. An error in reading or writing is kept, and fails the transaction
// whatever it goes on to do, so a value that could not be read is never taken
// for one that is not there.
type Tx struct {
	session Session
	records []*Record
	written map[string]jsontext.Value // by records
	staged  map[string]jsontext.Value
	err     error

	noSync, more bool // for the records that it appends now

	// These are staged for the next record.
	document   jsontext.Value
	documentIn int64
	vital      bool

	lines     *lineCache
	documents documentCache
}

func newTx(session Session, lines *lineCache) *Tx {
	return &Tx{session: session, lines: lines, written: map[string]jsontext.Value{}}
}

// Fail fails the transaction, unless err is nil.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Err returns the error that has failed the transaction, if one has.
func (tx *Tx) Err() error { return tx.err }

// Now returns the time by the state's clock, read under its lock.
func (tx *Tx) Now() time.Time { return tx.session.Now().UTC().Truncate(time.Millisecond) }

// Head returns the end of the log, with what this transaction has appended.
func (tx *Tx) Head() Head {
	if last := len(tx.records) - 1; last >= 0 {
		return tx.records[last].Head()
	}
	return tx.session.Head()
}

// Inherited returns the v0.2 state that the first record must take over, or nil.
func (tx *Tx) Inherited() jsontext.Value {
	if tx.Head().Records > 0 {
		return nil
	}
	return tx.session.Inherited()
}

func (tx *Tx) changed(key string) (jsontext.Value, bool) {
	if v, staged := tx.staged[key]; staged {
		return v, true
	}
	v, written := tx.written[key]
	return v, written
}

// Get reads a value, and reports whether there is one.
func Get[T any](tx *Tx, key string) (v T, found bool) {
	raw, changed := tx.changed(key)
	if !changed && tx.err == nil {
		raw, tx.err = tx.session.Get(key)
	}
	if raw == nil || Removes(raw) {
		return v, false
	}
	return decode[T](tx, key, raw), tx.err == nil
}

func decode[T any](tx *Tx, key string, raw jsontext.Value) (v T) {
	if err := json.Unmarshal(raw, &v); err != nil {
		tx.Fail(fmt.Errorf("the stored value %s is damaged: %w", key, err))
	}
	return v
}

// Scan visits the values whose keys have a prefix, in any order. Visit must not
// change them.
func Scan[T any](tx *Tx, prefix string, visit func(key string, v T)) {
	changed := maps.Clone(tx.written)
	maps.Copy(changed, tx.staged)
	emit := func(key string, raw jsontext.Value) error {
		if v := decode[T](tx, key, raw); tx.err == nil {
			visit(key, v)
		}
		return tx.err
	}
	tx.Fail(tx.session.Scan(prefix, func(key string, raw jsontext.Value) error {
		if changed[key] != nil {
			return nil
		}
		return emit(key, raw)
	}))
	for key, raw := range changed {
		if strings.HasPrefix(key, prefix) && !Removes(raw) && emit(key, raw) != nil {
			return
		}
	}
}

// Put stages a value.
func Put[T any](tx *Tx, key string, v T) {
	raw, err := json.Marshal(&v, json.Deterministic(true))
	tx.Fail(err)
	tx.stage(key, raw)
}

// Delete stages the removal of a value.
func (tx *Tx) Delete(key string) { tx.stage(key, jsontext.Value("null")) }

func (tx *Tx) stage(key string, raw jsontext.Value) {
	const maxKeyBytes = 16 << 10 // bbolt has a limit
	if len(key) > maxKeyBytes {
		tx.Fail(fmt.Errorf("a name in the policy is too long to be stored: with its prefix, the limit is %d bytes", maxKeyBytes))
	}
	if tx.staged == nil {
		tx.staged = map[string]jsontext.Value{}
	}
	tx.staged[key] = raw
}

// Staged returns how many changes are waiting for a record.
func (tx *Tx) Staged() int { return len(tx.staged) }

// Discard drops the staged changes.
func (tx *Tx) Discard() {
	clear(tx.staged)
	tx.document, tx.documentIn, tx.vital = nil, 0, false
}

// Vital says that what is staged must outlast damage to its record.
func (tx *Tx) Vital() { tx.vital = true }

// Append adds a record of an event, with the staged changes.
func Append[T any](tx *Tx, event *T, traces Traces) {
	head := tx.Head()
	record := &Record{
		Number: head.Records + 1, From: head.Records + 1, Previous: head.Hash, Document: tx.document, DocumentIn: tx.documentIn,
		Traces: traces, Writes: sortedWrites(tx.staged), NoSync: tx.noSync, More: tx.more, Vital: tx.vital,
	}
	var err error
	if record.Event, err = json.Marshal(event, json.Deterministic(true)); err == nil {
		err = record.encode()
	}
	tx.Fail(err)
	if tx.err == nil {
		tx.add(record)
	}
	tx.Discard()
}

// Together ties the records that are appended until end is called to the one
// after them, which the caller must append: a crash keeps all of them, or none.
func (tx *Tx) Together() (end func()) {
	tx.more = true
	return func() { tx.more = false }
}

// Copy adds a line of another log, which must follow the head.
func (tx *Tx) Copy(line []byte) {
	record, err := tx.Head().Next(line)
	tx.Fail(err)
	if tx.err == nil {
		tx.add(record)
	}
}

func (tx *Tx) add(record *Record) {
	tx.records = append(tx.records, record)
	record.ApplyTo(tx.written)
}

func (tx *Tx) rewind(records int) {
	tx.err = nil
	if records == len(tx.records) {
		return
	}
	tx.records = tx.records[:records]
	clear(tx.written)
	tx.documents = documentCache{}
	for _, record := range tx.records {
		record.ApplyTo(tx.written)
	}
}

// Record returns one record or its placeholder, or nil once the transaction has failed.
func (tx *Tx) Record(number int64) *Record {
	record, err := tx.record(number)
	if err == nil {
		err = tx.documents.fill(record, tx.record)
	}
	if err != nil {
		tx.Fail(err)
		return nil
	}
	return record
}

func (tx *Tx) record(number int64) (*Record, error) {
	if number > tx.session.Head().Records && number <= tx.Head().Records {
		at, _ := slices.BinarySearchFunc(tx.records, number, func(r *Record, n int64) int { return cmp.Compare(r.Number, n) })
		return tx.records[at], nil
	}
	line, err := tx.lines.line(tx.session, number)
	var record *Record
	if err == nil {
		record, err = ParseRecord(line)
	}
	if err == nil && (number < record.From || number > record.Number) {
		err = errors.New("another is in its place")
	}
	if err != nil {
		return nil, fmt.Errorf("record %d cannot be read: %w", number, err)
	}
	return record, nil
}

// hasHead reports whether the log has passed through a head. Of a head among
// records that were removed, nothing is known but its number.
func (tx *Tx) hasHead(head Head) bool {
	if head.Records == 0 || head == tx.Head() {
		return true
	}
	if head.Records > tx.Head().Records {
		return false
	}
	record, err := tx.record(head.Records)
	tx.Fail(err)
	return err == nil && (record.Hash == head.Hash || record.Number != head.Records)
}

// Records visits the committed records from first, checking the chain, until
// visit returns false.
func (tx *Tx) Records(first int64, visit func(*Record) bool) {
	if first > tx.session.Head().Records {
		return
	}
	head := tx.before(first)
	if tx.err != nil {
		return
	}
	err := tx.session.Lines(head.Records+1, func(line []byte) error {
		record, err := head.Next(line)
		if err == nil {
			err = tx.documents.fill(record, tx.record)
		}
		if err != nil {
			return err
		}
		head = record.Head()
		if !visit(record) || tx.err != nil {
			return errStopped
		}
		return nil
	})
	if err == nil && head != tx.session.Head() {
		err = fmt.Errorf("the log ends at record %d, and should end at %d", head.Records, tx.session.Head().Records)
	}
	if !errors.Is(err, errStopped) {
		tx.Fail(err)
	}
}

// before returns the head that comes before the line which holds a record.
func (tx *Tx) before(number int64) Head {
	if number <= 1 {
		return Head{}
	}
	record, err := tx.record(number)
	if err != nil {
		tx.Fail(err)
		return Head{}
	}
	return Head{record.From - 1, record.Previous}
}

var errStopped = errors.New("stopped")
