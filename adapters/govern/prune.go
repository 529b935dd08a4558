package govern

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/rawjson"
	"continuum/adapters/store"
	"continuum/lang/english"
)

// A pruning drops the old records that nothing in the state still reads.
type pruning struct {
	before time.Time
	// byClock goes by when a record was written, and not by the time that a caller gave its snapshot.
	byClock bool
	by      Signature

	begun   int64
	needed  map[int64]bool
	last    int64 // the last record that is old
	spared  int   // old records that are needed
	history time.Time
}

// Prune drops the records from before a time. Counts, windows and freezes are
// values of the state, and do not change.
func Prune(s *store.Store, before time.Time, by Signature) ([]string, error) {
	return (&pruning{before: before.UTC(), by: by}).run(s, func(*store.Tx) error { return nil })
}

func (p *pruning) run(s *store.Store, alsoStage func(*store.Tx) error) ([]string, error) {
	cutoff := p.before.Format(time.RFC3339)
	_, err := s.Update(func(tx *store.Tx) error {
		if _, err := loadBinding(tx); err != nil {
			return err
		}
		if err := alsoStage(tx); err != nil {
			return err
		}
		p.begun = tx.BeginRemoval("prune", fmt.Sprintf("Records from before %s were pruned %s.", cutoff, p.by.words(tx.Now())))
		return recordAct(tx, &Event{Kind: Pruning, Signature: p.by.Scrubbed()}, []string{"Began to prune the records from before " + cutoff + "."})
	})
	if err == nil {
		err = s.View(func(tx *store.Tx) error { p.needed = neededRecords(tx); return nil })
	}
	if err == nil {
		err = p.survey(s)
	}
	if err != nil {
		return nil, err
	}
	done, err := s.Rewrite(p.begun, p.last, p.choose)
	if err != nil {
		return nil, err
	}
	lines := []string{fmt.Sprintf("Pruned %s from before %s.", english.Count(int(done.Records), "record"), cutoff)}
	if p.spared > 0 {
		lines = append(lines, fmt.Sprintf("Kept %s that the state still reads: each instance's last snapshots, and those behind a freeze or a review.", english.Count(p.spared, "older record")))
	}
	return lines, finishRemoval(s, p.begun, done, &Event{Kind: Pruning, Signature: p.by.Scrubbed()}, lines)
}

func finishRemoval(s *store.Store, begun int64, done store.Rewritten, event *Event, lines []string) error {
	_, err := s.Update(func(tx *store.Tx) error {
		tx.FinishRemoval(begun, done)
		return recordAct(tx, event, lines)
	})
	return err
}

func timeOf(event []byte, name string) (moment time.Time) {
	_ = moment.UnmarshalText(rawjson.Unquote(rawjson.Member(event, name))) // zero if it has none
	return moment
}

func (p *pruning) isOld(record *store.Record) bool {
	moment := timeOf(record.Event, "at")
	if !p.byClock && record.Removed == "" {
		moment = cmp.Or(timeOf(record.Event, "time"), moment) // as audit show gives it
	}
	return moment.Before(p.before)
}

var errEnough = errors.New("enough has been read")

// survey finds the last old record, and keeps those whose document a record that stays has too.
func (p *pruning) survey(s *store.Store) error {
	err := s.Pages(0, func(page []*store.Record) error {
		for _, record := range page {
			old := p.isOld(record)
			// No record shares a document with one from before a removal began.
			began := record.BeginsRemoval()
			if record.Number >= p.begun || p.byClock && !old && began {
				return errEnough
			}
			if old {
				p.last = record.Number
			}
			if record.DocumentIn != 0 && (!old || p.needed[record.Number]) {
				p.needed[record.DocumentIn] = true
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (p *pruning) choose(record *store.Record) (store.Cause, jsontext.Value) {
	switch {
	case !p.isOld(record):
		return "", nil
	case p.needed[record.Number] && record.Removed == "":
		p.spared++
		return "", nil
	}
	if moment := timeOf(record.Event, "time"); moment.After(p.history) {
		p.history = moment
	}
	// The placeholder must itself be old to the next prune, which merges it with its neighbours.
	at := timeOf(record.Event, "at")
	if at.After(p.before) {
		at = p.before
	}
	return store.Pruned, removedEvent(at, p.history)
}

// neededRecords returns every record that a stored value names, and that a later check or a person may read.
func neededRecords(tx *store.Tx) map[int64]bool {
	needed := map[int64]bool{}
	need := func(numbers ...int64) {
		for _, number := range numbers {
			needed[number] = true
		}
	}
	needLatest := func(l latest) {
		need(l.Latest, l.Earlier, l.Passed, l.baseline(), l.LastLate)
		for _, number := range l.Readable {
			need(number)
		}
	}
	store.Scan(tx, instancePrefix, func(_ string, in *instance) {
		needLatest(in.latest)
		if in.Freeze != nil {
			need(in.Freeze.Record)
			need(in.Incidents...)
		}
		for _, t := range in.Tallies {
			need(t.Breach)
		}
		for _, review := range in.reviews(tx) {
			need(review.ID)
		}
	})
	store.Scan(tx, ticketPrefix, func(_ string, t *ticket) {
		if tx.Now().Sub(t.At) > CallsKept {
			return
		}
		need(t.Record)
		for _, s := range t.Shares {
			needLatest(s.Other)
		}
	})
	store.Scan(tx, receiptPrefix, func(_ string, r receipt) {
		if tx.Now().Sub(r.At) <= RequestsKept {
			need(r.Record)
		}
	})
	return needed
}

const retentionKey = "retention"

// A retention is a person's standing order to prune.
type retention struct {
	Seconds   int64 `json:"seconds"`
	Signature `json:",inline"`
	Applied   time.Time `json:"applied,omitzero"`
}

func (r retention) length() time.Duration { return time.Duration(r.Seconds) * time.Second }

// Retain says for how long records are kept. Zero is for ever.
func Retain(tx *store.Tx, length time.Duration, by Signature) ([]string, error) {
	if _, err := loadBinding(tx); err != nil {
		return nil, err
	}
	lines := []string{"From now on every record is kept."}
	if length == 0 {
		tx.Delete(retentionKey)
	} else {
		store.Put(tx, retentionKey, retention{Seconds: int64(max(length/time.Second, 1)), Signature: by.Scrubbed()})
		lines[0] = "From now on a record is pruned once it is older than " + lengthInWords(length) + "."
	}
	return lines, recordAct(tx, &Event{Kind: Retaining, Signature: by.Scrubbed()}, lines)
}

func lengthInWords(length time.Duration) string {
	const day = 24 * time.Hour
	if length%day == 0 {
		return english.Count(int(length/day), "day")
	}
	return length.String()
}

// IsRetentionDue reports whether ApplyRetention has work to do. It is cheap enough to ask at each check.
func IsRetentionDue(tx *store.Tx) bool {
	r, set := store.Get[retention](tx, retentionKey)
	return set && tx.Now().Sub(r.Applied).Abs() >= min(r.length(), 24*time.Hour)
}

var errNotDue = errors.New("retention is not due")

// ApplyRetention prunes as the state's retention setting says, if that is due.
func ApplyRetention(s *store.Store) ([]string, error) {
	p := &pruning{byClock: true}
	err := s.View(func(tx *store.Tx) error {
		r, set := store.Get[retention](tx, retentionKey)
		if !set {
			return errNotDue
		}
		p.before, p.by = tx.Now().Add(-r.length()), Signature{r.By, "of the retention setting: " + r.Reason}
		return nil
	})
	var lines []string
	if err == nil {
		lines, err = p.run(s, func(tx *store.Tx) error {
			// A person's removal that is under way comes first.
			if removals := tx.Removals(); !IsRetentionDue(tx) || removals.Open && tx.Now().Sub(cmp.Or(eventAt(tx, removals.Begun), new(Event)).At).Abs() < time.Hour {
				return errNotDue
			}
			r, _ := store.Get[retention](tx, retentionKey)
			r.Applied = tx.Now()
			store.Put(tx, retentionKey, r)
			return nil
		})
	}
	if errors.Is(err, errNotDue) {
		return nil, nil
	}
	return lines, err
}
