package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"continuum/adapters/govern"
)

// A Finding is a lookup's answer to whether a write arrived.
type Finding string

// The findings. Any other value counts as Inconclusive.
const (
	Inconclusive     Finding = ""
	ConfirmedSuccess Finding = "confirmed_success"
	ConfirmedFailure Finding = "confirmed_failure"
)

// A Lookup asks, by reading only, whether an action arrived. One that fails is Inconclusive.
type Lookup func(ctx context.Context, actionID string) Finding

// Lookups are asked in this order. Any may be nil.
type Lookups struct{ Idempotency, Receipt, IDMatch Lookup }

// A Reconciliation is how a doubt was settled.
type Reconciliation struct {
	Finding Finding `json:"finding"`
	Method  string  `json:"method"`
}

// abandoned is how long after the start of a write its sender is presumed dead.
const abandoned = 6 * Timeout

func (t *transaction) noticeAbandoned() {
	if act := t.action(t.Unresolved); act != nil && act.Stage == sending && t.now.Sub(act.SentAt) > abandoned {
		t.conclude(act, &Result{ActionID: t.Unresolved, Outcome: Unknown, Retry: AmbiguousWrite, Detail: "its sender stopped before it had an answer"})
		t.halt(UnresolvedAmbiguousWrite, act, t.Unresolved+" left at "+act.SentAt.Format(time.RFC3339)+", and its sender never said how it ended", nil)
	}
}

func (t *transaction) sent(id string) (*action, error) {
	act, err := t.need(id)
	switch {
	case err != nil:
		return nil, err
	case act.Stage == sending:
		return nil, errors.New("that action is still being sent; try again in a minute")
	case act.Result == nil:
		return nil, errors.New("that action was never sent, so there is nothing to reconcile")
	}
	return act, nil
}

// Reconcile looks into a write whose outcome, or whose publication, is in doubt.
// If an outcome stays unknown, or the lookups disagree, the kill switch engages.
func (a *Agent) Reconcile(ctx context.Context, id string) (*Result, error) {
	var known *Result
	err := a.take(looking, func(t *transaction) error {
		act, err := t.sent(id)
		if err == nil {
			known = act.Result
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var found []Reconciliation
	if known.Outcome == Unknown {
		found = a.lookUp(ctx, id)
	} else if known.Publication == PendingVerification && known.ContentID != "" && a.connected() == nil {
		// Hidden content appears in no feed, so a match proves publication. Absence from this page proves nothing.
		if page, _ := a.Feed(ctx, FeedQuery{Order: "new"}); page != nil && page.Feed != nil && slices.Contains(page.Feed.IDs, known.ContentID) {
			found = []Reconciliation{{ConfirmedSuccess, "feed_lookup"}}
		}
	}
	return a.settleDoubt(id, func(t *transaction, act *action) error {
		r := act.Result
		switch {
		case r.Outcome != known.Outcome: // another process got there first
		case r.Outcome != Unknown:
			if r.Publication == PendingVerification && found != nil {
				t.reconciled(act, found[0], govern.Signature{})
			}
			t.tooLate(act)
		case found == nil:
			r.Freeze = t.halt(UnresolvedAmbiguousWrite, act, "nothing could tell whether "+id+" arrived", nil)
		case slices.ContainsFunc(found, func(other Reconciliation) bool { return other.Finding != found[0].Finding }):
			r.Freeze = t.halt(ReconciliationContradiction, act, fmt.Sprintf("the lookups disagree about %s: %v", id, found), nil)
		default:
			t.reconciled(act, found[0], govern.Signature{})
		}
		return nil
	})
}

// lookUp asks every lookup, even after one has answered, in order to detect a contradiction.
func (a *Agent) lookUp(ctx context.Context, id string) (found []Reconciliation) {
	ctx, cancel := context.WithTimeout(ctx, 3*Timeout)
	defer cancel()
	methods := []string{"idempotency_lookup", "receipt_lookup", "id_match_lookup"}
	for i, lookup := range []Lookup{a.options.Lookups.Idempotency, a.options.Lookups.Receipt, a.options.Lookups.IDMatch} {
		if lookup == nil {
			continue
		}
		if finding := lookup(ctx, id); finding == ConfirmedSuccess || finding == ConfirmedFailure {
			found = append(found, Reconciliation{finding, methods[i]})
		}
	}
	return found
}

// Attest records what a person saw on the platform: whether the write arrived or, if that is already known, whether it is published.
// It does not change the kill switch.
func (a *Agent) Attest(id string, there bool, by govern.Signature) (*Result, error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	seen := Reconciliation{map[bool]Finding{true: ConfirmedSuccess, false: ConfirmedFailure}[there], "operator"}
	return a.settleDoubt(id, func(t *transaction, act *action) error {
		switch r := act.Result; {
		case r.Outcome == Unknown || r.Publication == PendingVerification:
			t.reconciled(act, seen, by)
		case there != (r.Outcome == Success && r.Publication != NotPublished):
			r.Freeze = t.halt(ReconciliationContradiction, act, fmt.Sprintf("%s found %s for %s, against what is recorded", by.By, seen.Finding, id), nil)
		}
		return nil
	})
}

func (a *Agent) settleDoubt(id string, settle func(*transaction, *action) error) (result *Result, err error) {
	err = a.record(func(t *transaction) error {
		act, err := t.sent(id)
		if err != nil {
			return err
		}
		result = act.Result
		return settle(t, act)
	})
	if err != nil {
		return nil, err
	}
	if result.Outcome == Success {
		a.judgeNow()
	}
	return result, nil
}

func (t *transaction) reconciled(act *action, how Reconciliation, by govern.Signature) {
	r, there := act.Result, how.Finding == ConfirmedSuccess
	r.Reconciliation, r.Challenge, r.Detail = &how, nil, fmt.Sprintf("%s, by %s", how.Finding, how.Method)
	switch {
	case r.Outcome == Unknown:
		r.Outcome = map[bool]Outcome{true: Success, false: Failure}[there]
		t.conclude(act, r)
	case there:
		r.Publication, r.Verification = Published, NotRequired
		if act.Submitted {
			r.Verification, t.Failures = Passed, 0
		}
	case act.Submitted:
		r.Publication, r.Verification = NotPublished, Failed
		t.Failures++
	default:
		r.Publication, r.Verification = NotPublished, TooLate
	}
	act.Result = r
	if r.Publication != "" {
		t.track(act)
	}
	operation(t, reconciliationEvent, r, by, r.ActionID+": "+r.Detail).Record(t.tx)
	if r.Verification == Failed {
		t.guardAccount(act, attempt{})
	}
}
