package logindex_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang"
)

func TestWritersStoreAnIndexThatEqualsOneReadFromTheLog(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := lang.Compile("p.pi", []byte(`entity E { id: identifier key  x: number }
constraint Small { rule: E must satisfy x < 95  on_violation: flag }
constraint Sane { rule: E must satisfy x < 100 or id != "k0"  on_violation: freeze }`), lang.Options{})
	must(err)
	policy := govern.NewPolicy(program)
	state, err := service.OpenState(service.Location{State: filepath.Join(t.TempDir(), "state.json")})
	must(err)
	must(errors.Join(state.Transact(false, func(tx *store.Tx) error {
		for i := range logindex.LeastLag + 10 {
			check, err := policy.Prepare(govern.Request{JSON: fmt.Appendf(nil, `{"id": "k%d", "x": %d}`, i%50, i%101), Entity: "E"})
			if err == nil {
				_, err = check.Apply(tx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})))
	must(state.Close())
	defer state.Close()

	var read logindex.Index
	must(state.Store().Pages(0, func(page []*store.Record) error {
		for _, record := range page {
			read.Add(record)
		}
		return nil
	}))
	stored, err := logindex.Load(state.Store())
	must(err)
	parts := func(c *logindex.Index) []any {
		return []any{c.Head, c.Passed, c.Failed, c.Undecided, c.Acts, c.Broken, c.Reviews, slices.Collect(c.Rows(logindex.InstanceConditions()...))}
	}
	if !reflect.DeepEqual(parts(&stored), parts(&read)) || read.Count(logindex.Frozen) != 1 || len(read.Failed) == 0 {
		t.Errorf("the stored index ends at %v with %d failures, and the log at %v with %d", stored.Head, len(stored.Failed), read.Head, len(read.Failed))
	}
}
