package govern

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"continuum/adapters/store"
)

// An Ending is what became of a call that a gate let through.
type Ending string

// The endings.
const (
	Succeeded Ending = "succeeded"
	// Failed is for a call that had no effect, or never ran. It leaves the history.
	Failed Ending = "failed"
	// Unsure is for a call that may have had some effect. It stays in sums, counts
	// and resets, and "happened" never sees it.
	Unsure Ending = "unsure"

	// unanswered is for an ask that has held its place for long enough. It may still run.
	unanswered Ending = "unanswered"
)

func (e Ending) ran() bool { return e == Succeeded || e == Unsure }

// Limits of pending calls.
const (
	CallsKept = 24 * time.Hour   // after which an ending is ignored
	AskHolds  = 10 * time.Minute // its place in sums and counts
	CallRuns  = 10 * time.Minute // at most, as far as its reset and its pauses go
)

const ticketPrefix = "call/"

// A ticket holds what it takes to settle a call. That needs no policy, so an
// ending is never lost to one that has changed since.
type ticket struct {
	Record      int64             `json:"record"`
	Time        time.Time         `json:"time"`                  // that it was judged at
	At          time.Time         `json:"at"`                    // by the clock
	ClockBehind int64             `json:"clock_behind,omitzero"` // see instance
	Document    string            `json:"document,omitempty"`
	Review      int64             `json:"review,omitzero"`
	Asked       bool              `json:"asked,omitzero"`
	Lapsed      bool              `json:"lapsed,omitzero"` // it is out of the sums, until it runs
	Ended       bool              `json:"ended,omitzero"`  // it failed; one that did not has no ticket
	Shares      map[string]*share `json:"shares,omitempty"`
}

// A share is a call's part in one instance's history.
type share struct {
	Samples map[string]sample `json:"samples,omitempty"` // by measure
	// Other is the instance's latest snapshot before this call; or, for an ask,
	// what it will be if the call runs.
	Other latest `json:"other,omitzero"`
	// Approvals are those that the call spent.
	Approvals []*Review `json:"approvals,omitempty"`
}

func (s *share) awaited() bool {
	for _, sample := range s.Samples {
		if sample.Holds || sample.Resets {
			return true
		}
	}
	return false
}

func callKey(id string) string {
	if id == "" {
		return ""
	}
	return digest(id)
}

// keepTicket records a call so that it can be settled, or known if it arrives again.
func (r *run) keepTicket() {
	call := r.check.call
	if call.Key == "" || !call.goesAhead() && !call.unique {
		return
	}
	t := &ticket{Record: r.number, Time: r.now, At: r.tx.Now(), ClockBehind: int64(r.now.Sub(r.reading)), Review: call.review, Asked: call.stage() == asked, Shares: call.shares}
	if call.unique {
		t.Document = r.documentDigest()
	}
	key := ticketPrefix + call.Key
	queue{&r.ledger.Calls, r.tx, "calls/"}.enlist(key, t.At, CallsKept)
	if t.Asked {
		asks(r.tx, &r.ledger).push(point{r.reading, call.Key}, nil)
	}
	store.Put(r.tx, key, t)
}

func asks(tx *store.Tx, l *ledger) queue { return queue{&l.Asks, tx, "asks/"} }

// lapseAsks takes out of the sums each ask that nobody has answered by now. No
// client says when its user declines.
func lapseAsks(tx *store.Tx, now time.Time) {
	for tx.Err() == nil {
		l, _ := store.Get[ledger](tx, ledgerKey)
		waiting := asks(tx, &l)
		if l.Asks.Front == nil || now.Sub(l.Asks.Front.Time).Abs() < AskHolds {
			return
		}
		oldest := *l.Asks.Front
		waiting.skipTo(l.Asks.First + 1)
		store.Put(tx, ledgerKey, l)
		if t, found := store.Get[*ticket](tx, ticketPrefix+oldest.Value); found && t.Asked && t.Time.Add(-time.Duration(t.ClockBehind)).Equal(oldest.Time) {
			settle(tx, oldest.Value, unanswered, time.Time{})
		}
	}
}

// MayResume reports whether a call is pending, recent, and of no instance that has been frozen since.
func MayResume(tx *store.Tx, id string) bool {
	t, found := store.Get[*ticket](tx, ticketPrefix+callKey(id))
	return found && !t.Ended && tx.Now().Sub(t.At) < CallRuns &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(t.Shares)), func(id string) bool { return freezeOf(tx, id) != nil })
}

// Settle records how a call ended. It does nothing for one that is not pending.
func Settle(tx *store.Tx, id string, ending Ending) error {
	if !slices.Contains([]Ending{Succeeded, Failed, Unsure}, ending) {
		return fmt.Errorf("%q is not how a call can end", ending)
	}
	settle(tx, callKey(id), ending, time.Time{})
	return tx.Err()
}

// settle takes the time from the clock, unless now is given.
func settle(tx *store.Tx, key string, ending Ending, now time.Time) {
	t, found := store.Get[*ticket](tx, ticketPrefix+key)
	if !found || t.Ended || len(t.Shares) == 0 || t.Lapsed && ending == unanswered {
		return
	}
	if now.IsZero() {
		l, _ := store.Get[ledger](tx, ledgerKey)
		now = later(t.Time.Add(max(0, tx.Now().Sub(t.At))), l.Clock.Add(time.Duration(t.ClockBehind)))
	}
	event := &Event{Kind: Settled, Time: now, Call: &CallNote{Key: key, Record: t.Record, Ending: ending}, Instances: slices.Sorted(maps.Keys(t.Shares))}
	event.What = "the call in record " + strconv.FormatInt(t.Record, 10) + map[Ending]string{
		Succeeded: " succeeded", Failed: " had no effect", Unsure: " did not succeed, and may have had some effect", unanswered: " has had no answer",
	}[ending]
	bound, err := needBinding(tx)
	tx.Fail(err)
	if err != nil {
		return
	}
	for _, s := range t.Shares {
		maps.DeleteFunc(s.Samples, func(id string, _ sample) bool { return !slices.Contains(bound.Measures, id) })
	}
	t.end(tx, event, tx.Head().Records+1)
	for id, s := range t.Shares {
		t.placeLatest(tx, id, s, ending)
		if ending == Failed {
			s.returnApprovals(tx, id)
		}
	}
	record(tx, event, store.Traces{})
}

// end applies an ending to the functions over time.
func (t *ticket) end(tx *store.Tx, event *Event, number int64) {
	ending := event.Call.Ending
	asCounted := ending.ran() && !t.Lapsed // which leaves a sum as it is
	for id, s := range t.Shares {
		if slices.ContainsFunc(slices.Collect(maps.Values(s.Samples)), func(s sample) bool { return s.Sum == "" || !asCounted }) {
			loadPast(tx, id, event.Time, number).settle(t, s.Samples, ending)
		}
	}
	t.Lapsed, t.Ended = ending == unanswered, ending == Failed
	if t.Lapsed || t.Ended {
		store.Put(tx, ticketPrefix+event.Call.Key, t)
	} else {
		tx.Delete(ticketPrefix + event.Call.Key)
	}
}

// placeLatest keeps an instance's latest snapshot the last one that happened, or still may.
func (t *ticket) placeLatest(tx *store.Tx, id string, s *share, ending Ending) {
	ran := ending.ran()
	if ran != t.Asked {
		return
	}
	in, found := store.Get[*instance](tx, instancePrefix+id)
	switch {
	case !found:
	case ran && in.Latest < t.Record:
		next := s.Other
		next.Earlier, next.Passed = in.Latest, max(in.Passed, next.Passed)
		in.latest = next
		in.save(tx)
	case ran: // the latest calls may yet fail, and must then give way to this one
		for later := in.latest; later.Call != ""; {
			after, found := store.Get[*ticket](tx, ticketPrefix+later.Call)
			if !found || after.Record != later.Latest || after.Shares[id] == nil {
				break
			}
			key := ticketPrefix + later.Call
			later = after.Shares[id].Other
			if later.Latest < t.Record {
				after.Shares[id].Other = s.Other
				store.Put(tx, key, after)
				break
			}
		}
	case !ran && in.Latest == t.Record:
		for in.latest = s.Other; in.Call != ""; {
			before, found := store.Get[*ticket](tx, ticketPrefix+in.Call)
			if !found || !before.Ended || before.Record != in.Latest || before.Shares[id] == nil {
				break
			}
			in.latest = before.Shares[id].Other
		}
		in.save(tx)
	}
}
