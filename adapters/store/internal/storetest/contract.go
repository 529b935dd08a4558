// Package storetest holds the contract that every store keeps.
package storetest

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// A Place makes a new, empty state. Each call of what it returns opens that
// state again, as another process would.
type Place func(t *testing.T) (open func() store.Backend)

// Run tests a backend.
func Run(t *testing.T, place Place) {
	for name, test := range map[string]func(*testing.T, func() *store.Store){
		"reading makes no state":              readingMakesNoState,
		"values and records outlast a writer": valuesOutlastAWriter,
		"a failed change leaves nothing":      failedChangeLeavesNothing,
		"writers lose no update":              writersLoseNoUpdate,
		"a long log reads back":               longLogReadsBack,
		"sealed records read back":            sealedRecordsReadBack,
		"a removal keeps the values":          removalKeepsTheValues,
		"writers go on during a removal":      writersGoOnDuringARemoval,
		"a document is stored once":           documentIsStoredOnce,
		"a summary lasts until a removal":     summaryLastsUntilARemoval,
	} {
		t.Run(name, func(t *testing.T) {
			open := place(t)
			test(t, func() *store.Store { return opened(t, open()) })
		})
	}
	t.Run("a copy has the same chain", func(t *testing.T) {
		copyHasTheSameChain(t, opened(t, place(t)()), opened(t, place(t)()), opened(t, place(t)()))
	})
}

func opened(t *testing.T, backend store.Backend) *store.Store {
	s := store.New(backend)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Increment adds one to a number, in a record of its own.
func Increment(s *store.Store, key string) error {
	return errors.Join(s.Update(func(tx *store.Tx) error {
		n, _ := store.Get[int](tx, key)
		store.Put(tx, key, n+1)
		store.Append(tx, &key, store.Traces{})
		return nil
	}))
}

// Numbers returns the numbers whose keys have a prefix.
func Numbers(s *store.Store, prefix string) (map[string]int, error) {
	numbers := map[string]int{}
	return numbers, s.View(func(tx *store.Tx) error {
		store.Scan(tx, prefix, func(key string, v jsontext.Value) {
			if n, err := strconv.Atoi(string(v)); err == nil {
				numbers[key] = n
			}
		})
		return nil
	})
}

func wantNumbers(t *testing.T, s *store.Store, prefix string, records int64, want map[string]int) {
	t.Helper()
	got, err := Numbers(s, prefix)
	must(t, err)
	head, err := s.Verify("")
	must(t, err)
	if !maps.Equal(got, want) || head.Records != records {
		t.Fatalf("got %v after %d records, want %v after %d", got, head.Records, want, records)
	}
}

func readingMakesNoState(t *testing.T, open func() *store.Store) {
	for range 2 {
		if _, err := Numbers(open(), ""); !errors.Is(err, store.ErrNoState) {
			t.Fatalf("got %v, want ErrNoState", err)
		}
	}
}

func valuesOutlastAWriter(t *testing.T, open func() *store.Store) {
	const odd = "NUL \x00, \"quotes\", a\nline, 東京"
	first, second := open(), open()
	must(t, Increment(first, "n/a%_"))
	must(t, Increment(second, "n/a%_"))
	must(t, Increment(first, "n/abc"))
	must(t, errors.Join(second.Update(func(tx *store.Tx) error {
		if drift := time.Since(tx.Now()).Abs(); drift > time.Hour {
			t.Errorf("the clock is out by %v", drift)
		}
		tx.Delete("n/abc")
		store.Put(tx, "text", odd)
		event := odd
		store.Append(tx, &event, store.Traces{Name: "first", Text: odd})
		return nil
	})))
	wantNumbers(t, first, "n/a%", 4, map[string]int{"n/a%_": 2})
	must(t, open().View(func(tx *store.Tx) error {
		text, _ := store.Get[string](tx, "text")
		if _, found := store.Get[int](tx, "n/abc"); found || text != odd || tx.Record(4).Traces.Text != odd {
			t.Errorf("got %q, and a deleted value found: %v", text, found)
		}
		return nil
	}))
	if err := first.View(func(tx *store.Tx) error { tx.Record(5); return nil }); err == nil {
		t.Error("read a record past the head")
	}
}

func failedChangeLeavesNothing(t *testing.T, open func() *store.Store) {
	s, refused := open(), errors.New("refused")
	must(t, Increment(s, "n"))
	write := func(tx *store.Tx) {
		store.Put(tx, "n", 99)
		store.Append(tx, new(string), store.Traces{})
	}
	if _, err := s.Update(func(tx *store.Tx) error { write(tx); return refused }); !errors.Is(err, refused) {
		t.Errorf("got %v, want the change's own error", err)
	}
	if _, err := s.Update(func(tx *store.Tx) error { write(tx); panic("bug") }); err == nil {
		t.Error("a panic was not an error")
	}
	must(t, s.View(func(tx *store.Tx) error { write(tx); return nil }))
	must(t, Increment(s, "n"))
	wantNumbers(t, open(), "", 2, map[string]int{"n": 2})
}

func writersLoseNoUpdate(t *testing.T, open func() *store.Store) {
	const stores, goroutines, each = 3, 4, 25
	var group sync.WaitGroup
	for range stores {
		s := open()
		for range goroutines {
			group.Go(func() {
				for range each {
					if err := Increment(s, "n"); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	group.Wait()
	wantNumbers(t, open(), "", stores*goroutines*each, map[string]int{"n": stores * goroutines * each})
}

// The log is long enough to pass through whatever a backend holds in memory.
func longLogReadsBack(t *testing.T, open func() *store.Store) {
	const batches, each = 12, 50
	writers, want, padding := []*store.Store{open(), open()}, map[string]int{}, strings.Repeat("x", 1000)
	for batch := range batches {
		must(t, errors.Join(writers[batch/3%2].Update(func(tx *store.Tx) error {
			for i := batch * each; i < (batch+1)*each; i++ {
				key, gone := fmt.Sprint("n/", i%70), fmt.Sprint("n/", i*7%200)
				n, _ := store.Get[int](tx, key)
				store.Put(tx, key, n+1)
				tx.Delete(gone)
				want[key]++
				delete(want, gone)
				store.Append(tx, &padding, store.Traces{})
			}
			return nil
		})))
	}
	for _, s := range append(writers, open()) {
		wantNumbers(t, s, "n/", batches*each, want)
		must(t, s.View(func(tx *store.Tx) error {
			next := int64(123)
			tx.Records(next, func(record *store.Record) bool {
				if record.Number != next || tx.Record(next).Hash != record.Hash {
					t.Errorf("got record %d, want %d", record.Number, next)
				}
				next++
				return next < 140
			})
			if next != 140 {
				t.Errorf("stopped at record %d", next)
			}
			return nil
		}))
	}
}

func copyHasTheSameChain(t *testing.T, from, to, other *store.Store) {
	for range 2 {
		must(t, Increment(from, "n"))
		head, err := from.CopyTo(to)
		must(t, err)
		_, err = to.Verify(head.Hash)
		must(t, err)
	}
	wantNumbers(t, to, "", 2, map[string]int{"n": 2})
	must(t, Increment(other, "m"))
	if _, err := from.CopyTo(other); err == nil {
		t.Error("copied over another state")
	}
}
