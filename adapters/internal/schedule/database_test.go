package schedule

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"continuum/adapters/store/postgres"
)

func TestSystemsInLineAtASilentDatabaseFailTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const systems, limit, password = 100, 5 * time.Second, "hunter" + "2"
		d, began := NewDatabase("postgres://u:"+password+"@db.test/x"), time.Now()
		var all sync.WaitGroup
		for range systems {
			all.Go(func() {
				err := d.InTurn(func() error { time.Sleep(limit); return postgres.ErrSilent })
				if !errors.Is(err, postgres.ErrSilent) || strings.Contains(err.Error(), password) {
					t.Errorf("got %v", err)
				}
			})
		}
		all.Wait()
		if time.Since(began) != limit {
			t.Errorf("they waited for %v of the test's clock, want %v", time.Since(began), limit)
		}
		if err := d.InTurn(func() error { return nil }); err != nil {
			t.Errorf("one that came later got %v", err)
		}
	})
}
