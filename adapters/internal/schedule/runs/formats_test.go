package runs_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/store"
)

func TestRunsOfALaterFormatAreRefused(t *testing.T) {
	err := store.ViewEmpty(func(tx *store.Tx) error {
		store.Put(tx, "schedule", map[string]int{"version": 2})
		runs.LastRun(tx)
		return tx.Err()
	})
	if !strings.Contains(fmt.Sprint(err), "format 2") {
		t.Errorf("got %v", err)
	}
}
