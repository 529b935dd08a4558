package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"continuum/adapters/internal/rawjson"

	"github.com/go-json-experiment/json/jsontext"
)

// A removal takes records out of the log in three steps, and holds the lock only
// for moments, so that checks go on meanwhile:
//
//  1. BeginRemoval, in a record that says who asked and why.
//  2. Rewrite replaces the sealed segments one by one. Each step leaves a whole
//     log, from which the same values follow.
//  3. FinishRemoval, in a record that holds a digest of every placeholder. The
//     chain does not cover what a placeholder says, and this does.

const removalsKey = "removals"

// Removals is what a state remembers of the records that it no longer has.
type Removals struct {
	// Begun is the record that began the latest removal, and Open says that it has not finished.
	Begun int64 `json:"begun"`
	Open  bool  `json:"open,omitzero"`
	// Digest is of the lines of all placeholders, none of which is after the record Through.
	Digest  string `json:"digest,omitempty"`
	Through int64  `json:"through,omitzero"`
	// Incomplete says that records were lost, so a value that should be there may not be.
	Incomplete bool      `json:"incomplete,omitzero"`
	Latest     []Removal `json:"latest,omitempty"`
}

// A Removal says in words what was taken out of the log.
type Removal struct {
	Record int64 `json:"record"`
	// Subject is the same for two removals if the later one finishes the work of the earlier.
	Subject    string `json:"subject"`
	What       string `json:"what"`
	Unfinished bool   `json:"unfinished,omitzero"`
}

// Removals returns what has been removed. It is the zero value if nothing has.
func (tx *Tx) Removals() Removals {
	removals, _ := Get[Removals](tx, removalsKey)
	return removals
}

// BeginRemoval stages the start of a removal, for the next record. It takes over
// from any removal that is under way, and returns the number of that record.
func (tx *Tx) BeginRemoval(subject, what string) (begun int64) {
	const mostKept = 20 // but for the unfinished ones
	removals := tx.Removals()
	if removals.Open {
		removals.Through = removals.Begun - 1 // how far that one got is not known
	}
	removals.Begun, removals.Open = tx.Head().Records+1, true
	surplus := len(removals.Latest) + 1 - mostKept
	removals.Latest = slices.DeleteFunc(removals.Latest, func(r Removal) bool {
		surplus--
		return r.Unfinished && r.Subject == subject || !r.Unfinished && surplus >= 0
	})
	removals.Latest = append(removals.Latest, Removal{Record: removals.Begun, Subject: subject, What: what, Unfinished: true})
	Put(tx, removalsKey, removals)
	return removals.Begun
}

// BeginsRemoval reports whether the record is the first of a removal. No later record shares a document with an earlier one.
func (r *Record) BeginsRemoval() bool {
	return rawjson.Int(rawjson.Member(r.Written(removalsKey), "begun")) == r.Number
}

// ErrSuperseded is the error of a removal that another has taken over from.
var ErrSuperseded = errors.New("another prune, erase or repair began meanwhile; run this again once it has finished")

// FinishRemoval stages the end of a removal, for the next record.
func (tx *Tx) FinishRemoval(begun int64, done Rewritten) {
	removals := tx.Removals()
	if removals.Begun != begun {
		tx.Fail(ErrSuperseded)
		return
	}
	removals.Open, removals.Digest, removals.Through = false, done.Digest, done.Through
	removals.Incomplete = removals.Incomplete || done.Lost
	removals.Latest[len(removals.Latest)-1].Unfinished = false
	Put(tx, removalsKey, removals)
}

// Rewritten is what a log holds of placeholders after a removal.
type Rewritten struct {
	Records int64 // that this removal replaced
	Digest  string
	Through int64
	Lost    bool // the state may lack values
}

// A PlaceholderDigest sums up the placeholders of a log, given in order.
type PlaceholderDigest struct {
	sum     [sha256.Size]byte
	through int64
}

// Add takes in a record, which counts only if it is a placeholder.
func (d *PlaceholderDigest) Add(record *Record) {
	if record.Removed != "" {
		d.sum, d.through = sha256.Sum256(slices.Concat(d.sum[:], record.Line)), record.Number
	}
}

// Result returns the digest, which is empty for a log with no placeholder.
func (d *PlaceholderDigest) Result() Rewritten {
	if d.through == 0 {
		return Rewritten{}
	}
	return Rewritten{Digest: hex.EncodeToString(d.sum[:]), Through: d.through}
}

// A Chooser returns why a record is to go, and the event that its placeholder
// shows; or no cause, to keep it. Adjacent records that go for one cause, other
// than Edited, share a placeholder, with the event of the last.
type Chooser func(*Record) (Cause, jsontext.Value)

// Rewrite replaces records, up to the one numbered last, with placeholders. The
// values that still stand move into those, so the state follows from the log as before.
func (s *Store) Rewrite(begun, last int64, choose Chooser) (Rewritten, error) {
	r := &rewriter{store: s, begun: begun, last: last, choose: choose, seed: maphash.MakeSeed(), keptKeys: map[uint64]struct{}{}}
	through, err := r.prepare()
	for err == nil && r.read.Records < through {
		err = r.nextSegment()
	}
	if err == nil {
		err = r.flush()
	}
	done := r.digest.Result()
	done.Records = r.replaced
	return done, err
}

type rewriter struct {
	store       *Store
	begun, last int64
	choose      Chooser

	seed     maphash.Seed
	standing map[uint64]struct{} // a hash of each stored key with its value
	keptKeys map[uint64]struct{} // that a line before this point still writes

	read     Head
	digest   PlaceholderDigest
	replaced int64

	// These wait to replace the segments that have been read since the last flush.
	lines   [][]byte
	size    int
	traces  []string
	changed bool
	merged  int // segments

	run       *Record // the placeholder that is growing
	runWrites map[string]jsontext.Value
	runSize   int
}

func (r *rewriter) hash(key string, v jsontext.Value) uint64 {
	return maphash.String(r.seed, key) ^ maphash.Bytes(r.seed, v)*31
}

// prepare seals what may be rewritten and notes the stored values. It returns the last record to be read.
func (r *rewriter) prepare() (through int64, err error) {
	r.standing = map[uint64]struct{}{}
	err = r.store.View(func(tx *Tx) error {
		through = max(r.last, tx.Removals().Through)
		return tx.session.Scan("", func(key string, v jsontext.Value) error {
			r.standing[r.hash(key, v)] = struct{}{}
			return nil
		})
	})
	for sealed := int64(0); err == nil && sealed < through; {
		err = r.store.maintain(func(tx *Tx) (err error) {
			sealed, err = tx.session.Seal()
			return err
		})
	}
	return through, err
}

func (r *rewriter) nextSegment() error {
	const smallSegment, mostMerged = 1 << 20, 256
	var lines [][]byte
	err := r.store.View(func(tx *Tx) (err error) {
		if tx.Removals().Begun != r.begun {
			return ErrSuperseded
		}
		lines, err = tx.session.Segment(r.read.Records + 1)
		return err
	})
	for _, line := range lines {
		if err == nil {
			err = r.add(line)
		}
	}
	r.merged++
	if err == nil && (r.size >= smallSegment || r.merged >= mostMerged) {
		err = r.flush()
	}
	return err
}

func (r *rewriter) add(line []byte) error {
	const longestRun = 256 << 10
	record, err := r.read.Next(line)
	if err != nil {
		return err
	}
	r.read = record.Head()
	var cause Cause
	var event jsontext.Value
	if record.Number <= r.last {
		cause, event = r.choose(record)
	}
	if r.run != nil && (cause != r.run.Removed || cause == Edited || r.runSize > longestRun) {
		if err := r.endRun(); err != nil {
			return err
		}
	}
	if cause == "" {
		r.keep(record)
		return nil
	}
	if r.run == nil {
		r.run, r.runWrites, r.runSize = &Record{From: record.From, Previous: record.Previous, Removed: cause}, map[string]jsontext.Value{}, 0
	}
	r.run.Number, r.run.Hash, r.run.Event = record.Number, record.Hash, event
	for _, write := range record.Writes {
		r.carry(write)
	}
	if record.Removed == "" && cause != Edited {
		r.replaced++
	}
	if record.Traces.Name != "" {
		r.traces = append(r.traces, record.Traces.Name)
	}
	r.changed = true
	return nil
}

// carry moves a write into the placeholder if the state would differ without it.
func (r *rewriter) carry(write Write) {
	_, needed := r.standing[r.hash(write.Key, write.Value)]
	if Removes(write.Value) {
		_, needed = r.keptKeys[maphash.String(r.seed, write.Key)]
	}
	delete(r.runWrites, write.Key)
	if needed {
		r.runWrites[write.Key] = bytes.Clone(write.Value)
		r.runSize += len(write.Key) + len(write.Value)
	}
}

func (r *rewriter) endRun() error {
	run := r.run
	r.run, run.Writes = nil, sortedWrites(r.runWrites)
	err := run.encode()
	if err == nil {
		r.keep(run)
	}
	return err
}

func (r *rewriter) keep(record *Record) {
	for _, write := range record.Writes {
		if key := maphash.String(r.seed, write.Key); Removes(write.Value) {
			delete(r.keptKeys, key)
		} else {
			r.keptKeys[key] = struct{}{}
		}
	}
	r.digest.Add(record)
	r.lines, r.size = append(r.lines, record.Line), r.size+len(record.Line)
}

func (r *rewriter) flush() (err error) {
	if r.run != nil {
		err = r.endRun()
	}
	if err == nil && r.changed {
		err = r.store.maintain(func(tx *Tx) error {
			if tx.Removals().Begun != r.begun {
				return ErrSuperseded
			}
			return tx.session.Replace(r.lines, r.traces)
		})
	}
	r.lines, r.traces, r.size, r.changed, r.merged = nil, nil, 0, false, 0
	return err
}

// Purge gets rid of what a backend may still hold of removed records outside its
// log. mentions says whether a file beside the log must go.
// It returns the names of such files.
func (s *Store) Purge(mentions func(name string, content []byte) bool) (removed []string, err error) {
	err = s.maintain(func(tx *Tx) (err error) {
		removed, err = tx.session.Purge(mentions)
		return err
	})
	return removed, err
}

func sortedWrites(values map[string]jsontext.Value) []Write {
	writes := make([]Write, 0, len(values))
	for key, v := range values {
		writes = append(writes, Write{key, v})
	}
	slices.SortFunc(writes, func(a, b Write) int { return strings.Compare(a.Key, b.Key) })
	return writes
}
