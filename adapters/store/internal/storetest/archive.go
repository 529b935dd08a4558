package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// Fill appends records of about 2 KB that write and delete numbers at random, and brings want up to date.
func Fill(t *testing.T, s *store.Store, random *rand.Rand, records int, want map[string]int) {
	t.Helper()
	const perCommit = 250
	padding := strings.Repeat("padding ", 250)
	for ; records > 0; records -= perCommit {
		must(t, errors.Join(s.Update(func(tx *store.Tx) error {
			for range min(records, perCommit) {
				key, gone, n := fmt.Sprint("n/", random.IntN(400)), fmt.Sprint("n/", random.IntN(1200)), random.IntN(3)
				store.Put(tx, key, n)
				tx.Delete(gone)
				want[key] = n
				delete(want, gone)
				store.Append(tx, &padding, store.Traces{})
			}
			return nil
		})))
	}
}

// Remove puts placeholders in place of the records that a test picks.
func Remove(s *store.Store, picks func(*store.Record) bool) error {
	var begun int64
	_, err := s.Update(func(tx *store.Tx) error {
		begun = tx.BeginRemoval("test", "a test")
		store.Append(tx, new(string), store.Traces{})
		return nil
	})
	if err != nil {
		return err
	}
	done, err := s.Rewrite(begun, begun-1, func(record *store.Record) (store.Cause, jsontext.Value) {
		if picks(record) {
			return store.Pruned, jsontext.Value(`"gone"`)
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	return errors.Join(s.Update(func(tx *store.Tx) error {
		tx.FinishRemoval(begun, done)
		store.Append(tx, new(string), store.Traces{})
		return nil
	}))
}

// Lines returns the line of each record, by its number.
func Lines(t *testing.T, s *store.Store) map[int64]string {
	t.Helper()
	lines := map[int64]string{}
	must(t, s.Pages(0, func(page []*store.Record) error {
		for _, record := range page {
			lines[record.Number] = string(record.Line)
		}
		return nil
	}))
	return lines
}

func sealedRecordsReadBack(t *testing.T, open func() *store.Store) {
	writer, early, want, random := open(), open(), map[string]int{}, rand.New(rand.NewPCG(1, 1))
	Fill(t, early, random, 200, want)
	before := Lines(t, early)
	Fill(t, writer, random, 2300, want)
	for _, s := range []*store.Store{early, writer, open()} {
		wantNumbers(t, s, "n/", 2500, want)
		must(t, s.View(func(tx *store.Tx) error {
			for number, line := range before {
				if record := tx.Record(number); record != nil && string(record.Line) != line {
					t.Fatalf("record %d has changed", number)
				}
			}
			return nil
		}))
	}
}

func removalKeepsTheValues(t *testing.T, open func() *store.Store) {
	s, idle, want, random := open(), open(), map[string]int{}, rand.New(rand.NewPCG(2, 2))
	Fill(t, idle, random, 100, want)
	records := int64(100)
	for _, picks := range []func(*store.Record) bool{
		func(*store.Record) bool { return random.IntN(3) == 0 },
		func(r *store.Record) bool { return r.Number < 1700 && r.Number%97 != 0 },
		func(*store.Record) bool { return true },
	} {
		Fill(t, s, random, 700, want)
		anchor, err := s.Verify("")
		must(t, err)
		kept := Lines(t, s)
		must(t, Remove(s, func(r *store.Record) bool {
			picked := picks(r)
			if picked {
				delete(kept, r.Number)
			}
			return picked
		}))
		records += 702
		wantNumbers(t, open(), "n/", records, want)
		verified, err := s.Verify(anchor.Hash)
		must(t, err)
		left := Lines(t, open())
		maps.DeleteFunc(left, func(number int64, line string) bool {
			return number > anchor.Records || kept[number] == "" && !strings.Contains(line, "padding")
		})
		if !maps.Equal(left, kept) || verified.Removed[store.Pruned] == 0 {
			t.Fatalf("%d records are left, want %d; removed: %v", len(left), len(kept), verified.Removed)
		}
	}
	wantNumbers(t, idle, "n/", records, want)
}

func writersGoOnDuringARemoval(t *testing.T, open func() *store.Store) {
	s, other, want := open(), open(), map[string]int{}
	Fill(t, s, rand.New(rand.NewPCG(3, 3)), 1500, want)
	var writers sync.WaitGroup
	must(t, Remove(s, func(record *store.Record) bool {
		if record.Number%100 == 0 {
			want["n/other"]++
			writers.Go(func() {
				if err := Increment(other, "n/other"); err != nil {
					t.Error(err)
				}
			})
		}
		if record.Number == 1400 { // the log is whole half-way, as it would be after a kill
			verified, err := open().Verify("")
			if err != nil || !verified.Removals[0].Unfinished {
				t.Errorf("got %+v, %v", verified, err)
			}
		}
		return true
	}))
	writers.Wait()
	wantNumbers(t, open(), "n/", 1500+2+15, want)
}

func documentIsStoredOnce(t *testing.T, open func() *store.Store) {
	documents := []jsontext.Value{fmt.Appendf(nil, "%q", strings.Repeat("a", 5000)), fmt.Appendf(nil, "%q", strings.Repeat("b", 5000))}
	for i := range 6 {
		must(t, errors.Join(open().Update(func(tx *store.Tx) error {
			tx.Attach(documents[i%2])
			store.Append(tx, new(string), store.Traces{})
			return nil
		})))
	}
	must(t, open().Pages(0, func(page []*store.Record) error {
		for i, record := range page {
			if !bytes.Equal(record.Document, documents[i%2]) || (len(record.Line) > 5000) != (i < 2) {
				t.Errorf("record %d has %d bytes, and a document of %d", record.Number, len(record.Line), len(record.Document))
			}
		}
		return nil
	}))
}

func summaryLastsUntilARemoval(t *testing.T, open func() *store.Store) {
	s := open()
	must(t, Increment(s, "n"))
	verified, err := s.Verify("")
	must(t, err)
	saved := store.SummaryInfo{Head: verified.Head, Due: 9}
	must(t, s.SaveSummary(saved, []byte("in brief")))
	if info, content, err := open().Summary(); info != saved || string(content) != "in brief" {
		t.Fatalf("got %+v, %q, %v", info, content, err)
	}
	wantNumbers(t, s, "", 1, map[string]int{"n": 1})
	must(t, Remove(s, func(*store.Record) bool { return true }))
	if _, content, err := open().Summary(); content != nil || err != nil || s.SaveSummary(saved, []byte("stale")) == nil {
		t.Fatalf("an outdated summary is still in use: %q, %v", content, err)
	}
}
