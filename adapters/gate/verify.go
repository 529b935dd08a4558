package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Publication says whether content that the platform took can be seen.
type Publication string

// The states of publication.
const (
	Published           Publication = "published"
	PendingVerification Publication = "pending_verification"
	NotPublished        Publication = "not_published"
)

// Verification says what became of the platform's challenge.
type Verification string

// The states of verification.
const (
	NotRequired Verification = "not_required"
	Required    Verification = "required"
	Passed      Verification = "passed"
	Failed      Verification = "failed" // only a new write recovers
	TooLate     Verification = "expired"
)

// The kill switch engages well before the platform would suspend the account.
const (
	MaxFailures     = 3
	suspensionLimit = 10
	maxAnswer       = 1024
)

// An attempt is the log's record of one answer.
type attempt struct {
	ActionID  string    `json:"action_id"`
	TraceID   string    `json:"approval_trace_id"`
	Code      string    `json:"verification_code"`
	Outcome   string    `json:"outcome"`
	Condition Condition `json:"condition_id"`
	At        time.Time `json:"timestamp"`
	Response
}

// track stores an action, and lists it as pending while it is unknown whether it is published.
func (t *transaction) track(act *action) {
	id := act.Envelope.ActionID
	t.Unverified = slices.DeleteFunc(t.Unverified, func(other string) bool { return other == id })
	if act.Result.Publication == PendingVerification {
		t.Unverified = append(t.Unverified, id)
	}
	t.put(act)
}

// handOver gives a challenge to the caller. Whatever goes wrong, the write stays recorded as sent.
func (a *Agent) handOver(ctx context.Context, r *Result) (*Result, error) {
	var later *Result
	err := a.record(func(t *transaction) error {
		if act := t.action(r.ActionID); act != nil && t.tooLate(act) {
			later = act.Result
		}
		return nil
	})
	if err == nil && later == nil {
		var answer string
		if answer, err = a.options.OnChallenge(ctx, *r.Challenge); err == nil {
			later, err = a.Answer(ctx, r.ActionID, answer)
		}
	}
	if later == nil {
		r.Detail = "it was taken, and its challenge was not answered: " + a.cleanText(err.Error())
		return r, nil
	}
	later.Response = r.Response
	return later, err
}

// tooLate settles a challenge that has expired unanswered. Nothing is submitted or counted.
func (t *transaction) tooLate(act *action) bool {
	r := act.Result
	if r == nil || r.Challenge == nil || t.now.Before(r.Challenge.ExpiresAt) {
		return false
	}
	r.Publication, r.Verification, r.Challenge, r.Detail = NotPublished, TooLate, nil, "its challenge expired unanswered"
	t.track(act)
	t.note(verificationEvent, "%s: %s", r.ActionID, r.Detail)
	return true
}

// Answer submits the caller's answer to an action's challenge. There is only one try.
func (a *Agent) Answer(ctx context.Context, id, answer string) (result *Result, err error) {
	if strings.TrimSpace(answer) == "" || len(answer) > maxAnswer {
		return nil, fmt.Errorf("an answer is text, up to the limit of %d bytes", maxAnswer)
	}
	if err := a.guard(ctx, answer); err != nil {
		return nil, err
	}
	var challenge *Challenge
	err = a.record(func(t *transaction) error {
		act, err := t.need(id)
		switch {
		case err != nil:
			return err
		case t.tooLate(act):
			result = act.Result
			return nil
		case act.Result == nil || act.Result.Challenge == nil:
			return errors.New("no challenge of that action is open; each takes one answer")
		}
		if err := cmp.Or(t.latched(), t.killed(), a.connected()); err != nil {
			return err
		}
		challenge, act.Result.Challenge, act.Submitted, result = act.Result.Challenge, nil, true, act.Result
		t.put(act)
		t.note(verificationEvent, "answering the challenge of %s", id)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if challenge == nil {
		return result, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	condition, response := a.transport.Verify(ctx, challenge.Code, answer)
	tried := attempt{ActionID: id, Code: challenge.Code, Condition: condition, Response: a.clean(response)}
	err = a.record(func(t *transaction) error {
		act, err := t.need(id)
		if err == nil {
			t.verified(act, tried)
			result = act.Result
		}
		return err
	})
	return result, err
}

func (t *transaction) verified(act *action, tried attempt) {
	r := act.Result
	tried.TraceID, tried.At, tried.Outcome = act.Envelope.TraceID, t.now, "ambiguous"
	switch tried.Condition {
	case Accepted:
		r.Publication, r.Verification, t.Failures, tried.Outcome = Published, Passed, 0, string(ConfirmedSuccess)
	case Rejected, Gone, NotFound:
		r.Publication, r.Verification, tried.Outcome = NotPublished, Failed, string(ConfirmedFailure)
		t.Failures++
	}
	r.Detail = fmt.Sprintf("the answer to its challenge: %s, %s (%s)", tried.Outcome, tried.Condition, tried.summary())
	t.track(act)
	noteWith(t, verificationEvent, tried, "%s: %s", r.ActionID, r.Detail)
	if tried.Outcome == string(ConfirmedFailure) {
		t.guardAccount(act, tried)
	}
}

func (t *transaction) guardAccount(act *action, last attempt) {
	if t.Failures >= MaxFailures {
		act.Result.Freeze = t.halt(CaptchaSuspensionRisk, act, fmt.Sprintf("%d verifications in a row have failed", t.Failures), &haltExtra{
			ActionID: act.Envelope.ActionID, Code: last.Code, Failures: t.Failures, Threshold: MaxFailures, Limit: suspensionLimit, Response: last.Body,
		})
	}
}
