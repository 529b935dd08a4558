package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"continuum/adapters/gate/conduct"
	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// An Outcome says whether the platform took a write.
type Outcome string

// The outcomes.
const (
	Success Outcome = "success"
	Failure Outcome = "failure"
	Unknown Outcome = "outcome_unknown"
)

// A Retry says what a caller may do next. The gate itself never tries again.
type Retry string

// The categories of a write.
const (
	IdempotentWrite  Retry = "idempotent_write"
	AmbiguousWrite   Retry = "ambiguous_write"   // never send it again
	RateLimited      Retry = "rate_limited"      // a later attempt needs a fresh approval
	GovernanceDenial Retry = "governance_denial" // final
)

// A Result is all that is known of one write.
type Result struct {
	ActionID string  `json:"action_id"`
	Outcome  Outcome `json:"outcome"`
	Retry    Retry   `json:"retry_category"`
	Detail   string  `json:"detail,omitempty"`
	// These are set only once the platform is known to have taken it.
	ContentID    string       `json:"content_id,omitempty"`
	Publication  Publication  `json:"publication_status,omitempty"`
	Verification Verification `json:"verification_status,omitempty"`
	Challenge    *Challenge   `json:"challenge,omitzero"` // while it may be answered

	Reconciliation *Reconciliation    `json:"reconciliation,omitzero"`
	Freeze         *OperationalFreeze `json:"operational_freeze,omitzero"`
	Response
}

func classify(status int) (Outcome, Retry) {
	switch {
	case status == 0:
		return Unknown, IdempotentWrite
	case status/100 == 2:
		return Success, IdempotentWrite
	case status == 409 || status/100 == 5:
		return Unknown, AmbiguousWrite
	case status == 429:
		return Failure, RateLimited
	}
	return Failure, GovernanceDenial
}

// Send is Approve and then Transmit, for an agent that a person has released.
func (a *Agent) Send(ctx context.Context, d Draft) (*Result, error) {
	envelope, err := a.Approve(ctx, d)
	if err != nil {
		return nil, err
	}
	result, err := a.Transmit(ctx, *envelope)
	if refusal, ok := errors.AsType[*Refusal](err); ok && result == nil {
		refusal.Reason += "\nThe draft is approved as " + envelope.ActionID + ", until " + envelope.Expiry.Format(time.RFC3339) + "."
	}
	return result, err
}

// Envelope returns an action's envelope, with its payload while that waits to be sent.
func (a *Agent) Envelope(id string) (envelope Envelope, err error) {
	err = a.take(looking, func(t *transaction) error {
		act, err := t.need(id)
		if err == nil {
			envelope = act.Envelope
			envelope.Payload, _ = store.Get[Payload](t.tx, payloadKey+id)
		}
		return err
	})
	return envelope, err
}

// Transmit sends an envelope, at most once. The intent to send is committed first, so after a crash the write is known to be in doubt.
// If the request was sent, a Result is returned even with an error.
func (a *Agent) Transmit(ctx context.Context, e Envelope) (*Result, error) {
	if strings.HasPrefix(e.ActionID, DryRunPrefix) {
		return nil, refuse(NotApproved, "the envelope of a dry run is never sent")
	}
	e.Payload = maps.Clone(e.Payload) // so that the caller cannot change it after the check
	// Check once before using the network, so that a refused send makes no request.
	if err := a.govern(func(t *transaction) error { _, _, err := t.clearance(e, nil); return err }); err != nil {
		return nil, err
	}
	reading, err := a.askEligibility(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.heed(reading.Response); err != nil {
		return nil, err
	}
	code, err := a.checkout(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.govern(func(t *transaction) error { return t.depart(e, code, reading) }); err != nil {
		return nil, err
	}
	result := a.write(ctx, e)
	err = a.record(func(t *transaction) error { return t.arrive(result) })
	switch {
	case err != nil:
		return result, fmt.Errorf("the write has left, and its outcome could not be recorded: %w", err)
	case result.Outcome == Unknown:
		later, err := a.Reconcile(ctx, e.ActionID)
		if later != nil {
			later.Response, result = result.Response, later
		}
		return result, err
	case result.Challenge != nil && a.options.OnChallenge != nil:
		result, err = a.handOver(ctx, result)
	}
	if result.Outcome == Success {
		a.judgeNow()
	}
	return result, err
}

// judgeNow judges cadence and citations at once, so that any pause does not wait for the next transaction.
func (a *Agent) judgeNow() {
	if err := a.govern(func(*transaction) error { return nil }); err != nil {
		a.notify("the new post has yet to be judged: " + err.Error())
	}
}

// clearance checks everything about an envelope except the account's eligibility. With a nil checkout it does not check the commit. It
// returns the GO-2 or the release that allows the send.
func (t *transaction) clearance(e Envelope, code *checkout) (*action, *Authorization, error) {
	act := t.action(e.ActionID)
	if act != nil && (act.Stage == sending || act.Stage == answered) {
		return nil, nil, refuse(AlreadySent, "%s was sent at %s, and an envelope is good once", e.ActionID, act.SentAt.Format(time.RFC3339))
	}
	if act != nil && act.Envelope.ConfigVersion != t.agent.version {
		t.void(act, "the configuration changed")
	}
	if err := e.fresh(t.now, t.agent.version); err != nil {
		return nil, nil, err
	}
	switch {
	case act == nil || act.Stage != approved || !act.Envelope.same(e):
		return nil, nil, refuse(NotApproved, "this state has approved no such envelope")
	case act.Fingerprint != t.agent.options.Key.fingerprint():
		t.void(act, "the key changed")
		return nil, nil, refuse(ConfigDrift, "the draft was scanned with another key, or none; set %s, and approve it again", KeyVariable)
	}
	if err := cmp.Or(t.latched(), t.rotated()); err != nil {
		return nil, nil, err
	}
	grant, unauthorized := t.grantFor(act, code)
	if grant == nil || grant.ActionID == "" { // only a GO-2 means that a person approved this exact payload
		if err := t.paused(); err != nil {
			return nil, nil, err
		}
	}
	return act, grant, cmp.Or(t.killed(), t.resolved(), t.waited(), t.agent.connected(), unauthorized)
}

func (t *transaction) resolved() error {
	switch act := t.action(t.Unresolved); {
	case act == nil:
		return nil
	case act.Stage == sending:
		return refuse(WriteUnresolved, "%s is being sent, and writes go one at a time", t.Unresolved)
	}
	return refuse(WriteUnresolved, "nobody knows whether %s arrived; run continuum gate reconcile %[1]s", t.Unresolved)
}

// depart is the last check, and spends the approval and its GO-2.
func (t *transaction) depart(e Envelope, code *checkout, account *Reading) error {
	t.mirror(account.Eligibility)
	act, grant, err := t.clearance(e, code)
	if err != nil {
		return err
	}
	if account.Eligibility != Claimed {
		return refuse(EligibilityBlocked, "the platform's word on the account is %s, and only a claimed one may write (%s)", account.Eligibility, account.summary())
	}
	under := "the release"
	if grant.ActionID != "" {
		grant.ConsumedAt, under = t.now, "a GO-2"
	}
	act.Stage, act.SentAt, t.Unresolved = sending, t.now, e.ActionID
	t.put(act)
	t.close(e.ActionID)
	noteWith(t, writeEvent, grant, "sending %s, under %s of %s", e.ActionID, under, grant.By)
	return nil
}

func (r Response) summary() string {
	if r.Status == 0 {
		return "no response: " + r.Failure
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", r.Status, r.Failure), ": ")
}

func (a *Agent) write(ctx context.Context, e Envelope) *Result {
	// Cancelling part of the way through would leave the outcome unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	written, response, err := a.transport.Write(ctx, e)
	r := &Result{ActionID: e.ActionID, Response: a.clean(response)}
	r.Outcome, r.Retry = classify(response.Status)
	r.Detail = r.summary()
	switch {
	case err != nil:
		r.Outcome, r.Retry, r.Detail = Failure, GovernanceDenial, "nothing was sent: "+a.cleanText(err.Error())
	case r.Outcome != Success:
	case written.Denied:
		r.Outcome, r.Retry, r.Detail = Unknown, AmbiguousWrite, r.Detail+", with a body that denies success"
	case written.Doubt != "":
		r.Publication, r.Verification, r.Detail = PendingVerification, Required, "it was taken, and "+a.cleanText(written.Doubt)
	case written.Challenge != nil:
		r.Publication, r.Verification = PendingVerification, Required
		r.Challenge = &Challenge{a.withoutKey(written.Challenge.Code), a.cleanText(written.Challenge.Text), written.Challenge.ExpiresAt}
	default:
		r.Publication, r.Verification = Published, NotRequired
	}
	if id := a.cleanText(written.ContentID); r.Outcome == Success && checkPostID(id) == nil && !strings.HasPrefix(id, DryRunPrefix) {
		r.ContentID = id
	}
	return r
}

// arrive records the platform's answer to a write.
func (t *transaction) arrive(r *Result) error {
	act, err := t.need(r.ActionID)
	if err != nil {
		return err
	}
	// A slow sender may have been presumed dead, and its write already reconciled.
	if earlier := act.Result; earlier != nil && earlier.Outcome != Unknown {
		if r.Outcome != Unknown && r.Outcome != earlier.Outcome {
			r.Freeze = t.halt(ReconciliationContradiction, act, fmt.Sprintf("%s was settled as %s, and the platform has now answered %s", r.ActionID, earlier.Outcome, r.Outcome), nil)
		} else {
			*r = *earlier
			return nil
		}
	}
	t.heed(r.Response)
	t.conclude(act, r)
	noteWith(t, writeEvent, r, "%s: %s (%s)", r.ActionID, r.Outcome, r.Detail)
	return nil
}

// conclude stores a result. If the outcome is definite, it also updates the policy's history and the observed posts.
func (t *transaction) conclude(act *action, r *Result) {
	id, kept := act.Envelope.ActionID, *r
	kept.Response = Response{Status: r.Status, RateLimit: r.RateLimit} // the log has the rest
	act.Stage, act.Result = answered, &kept
	if r.Outcome != Unknown {
		t.settle(id, map[Outcome]govern.Ending{Success: govern.Succeeded, Failure: govern.Failed}[r.Outcome])
		if t.Unresolved == id {
			t.Unresolved = ""
		}
	}
	if r.Outcome == Success {
		t.ingest(conduct.Post{ID: cmp.Or(r.ContentID, id), Targets: act.Cites, Time: act.SentAt})
	}
	t.track(act)
}
