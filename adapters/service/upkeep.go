package service

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/store"
)

// upkeep is the work that follows from writing to a state, and that no answer waits
// for: applying the retention setting, and keeping the dashboard's summary current.
type upkeep struct {
	running           sync.WaitGroup
	busy, closing     atomic.Bool
	retention, behind atomic.Bool // there is such work to do
	failure           atomic.Pointer[error]
}

// notice looks for work, in a transaction that has appended records after the head before.
func (u *upkeep) notice(tx *store.Tx, before int64) {
	// Not every record comes this way, so the few after each boundary all look.
	const summaryEvery, looking = 512, 8
	if govern.IsRetentionDue(tx) {
		u.retention.Store(true)
	}
	if head := tx.Head().Records; (head/summaryEvery != before/summaryEvery || head%summaryEvery < looking) && head >= max(tx.SummaryInfo().Due, logindex.LeastLag) {
		u.behind.Store(true)
	}
}

// start does any work in the background. It returns the error of earlier work, once.
func (u *upkeep) start(s *store.Store) error {
	if (u.retention.Load() || u.behind.Load()) && u.busy.CompareAndSwap(false, true) {
		u.running.Go(func() {
			defer u.busy.Store(false)
			started := time.Now()
			u.work(s)
			// A writer that is never idle gives this a small share of its time.
			for rest := time.Now().Add(4 * time.Since(started)); time.Now().Before(rest) && !u.closing.Load(); {
				time.Sleep(time.Millisecond)
			}
		})
	}
	if failure := u.failure.Swap(nil); failure != nil {
		return *failure
	}
	return nil
}

func (u *upkeep) work(s *store.Store) {
	if u.retention.Swap(false) {
		pruned, err := govern.ApplyRetention(s)
		if err != nil && !errors.Is(err, store.ErrSuperseded) {
			u.failure.Store(new(errors.Join(errors.New("the retention setting could not be applied"), err)))
		}
		u.behind.Store(u.behind.Load() || pruned != nil)
	}
	if u.behind.Swap(false) {
		_ = logindex.Refresh(s, u.patience()) // without a summary the dashboard is only slower
	}
}

// patience returns a test, for each page of the log, of whether a command that wants to end has
// read enough. Only a long log that has no summary yet takes more, and the next commands go on with it.
func (u *upkeep) patience() func() bool {
	pagesLeft := 64 // about 150,000 records, or a second
	return func() bool {
		if u.closing.Load() {
			pagesLeft--
		}
		return pagesLeft < 0
	}
}

// finish waits for the work that is under way, and does what is left.
func (u *upkeep) finish(s *store.Store) error {
	u.closing.Store(true)
	defer u.closing.Store(false)
	u.running.Wait()
	u.work(s)
	return u.start(s)
}
