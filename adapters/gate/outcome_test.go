package gate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/moltbook"
	"continuum/adapters/gate/moltbook/moltbooktest"
)

type reply = moltbooktest.Reply

func statuses(r *gate.Result) string {
	return strings.TrimSpace(fmt.Sprint(r.Outcome, " ", r.Retry, " ", r.Publication, " ", r.Verification))
}

func TestOutcomes(t *testing.T) {
	r := newRig(t)
	for i, c := range []struct {
		reply reply
		want  string
	}{
		{reply{Status: 201, Body: `{"success":true,"post":{"id":"1"}}`}, "success idempotent_write published not_required"},
		{reply{Status: 201, Body: `{"post":{"id":"2","verification_status":"failed"}}`}, "success idempotent_write pending_verification required"},
		{reply{Status: 200, Body: "<html>"}, "success idempotent_write pending_verification required"},
		{reply{Status: 200, Body: `{"comment":{"verification":{"verification_code":"c"}}}`}, "success idempotent_write pending_verification required"},
		{reply{Status: 200, Body: `{"success":false}`}, "outcome_unknown ambiguous_write"},
		{reply{}, "outcome_unknown idempotent_write"},
		{reply{Status: 409}, "outcome_unknown ambiguous_write"},
		{reply{Status: 502, Body: "<html>"}, "outcome_unknown ambiguous_write"},
		{reply{Status: 429}, "failure rate_limited"},
		{reply{Status: 401}, "failure governance_denial"},
		{reply{Status: 410, Body: `{"success":true}`}, "failure governance_denial"},
		{reply{Status: 307, Headers: map[string]string{"Location": "/posts"}}, "failure governance_denial"},
	} {
		r.skew += time.Duration(i) * time.Minute
		result := r.send(c.reply)
		r.check(statuses(result) == c.want && r.writes() == i+1, "%+v: got %s after %d writes, want %s", c.reply, statuses(result), r.writes(), c.want)
		r.check((result.Freeze != nil) == (result.Outcome == gate.Unknown), "%v", result)
		if result.Freeze != nil {
			must(r.Attest(result.ActionID, false, operator))
			r.clear("KillSwitch")
		}
	}
	r.check(!strings.Contains(r.shown(), "violations:"), "an outcome is no violation:\n%s", r.shown())
}

func TestAWriteInDoubtStopsTheRest(t *testing.T) {
	r := newRig(t)
	result := r.send(reply{Status: 500})
	r.check(*result.Freeze == gate.OperationalFreeze{Reason: gate.UnresolvedAmbiguousWrite, ActionClass: gate.Post}, "%v", result)
	e := r.approve("next")
	r.blocked(gate.KillSwitchEngaged, e)
	r.clear("KillSwitch")
	r.blocked(gate.WriteUnresolved, r.authorize(e))
	r.check(must(r.Attest(result.ActionID, true, operator)).Outcome == gate.Success, "it is not settled")
	must(r.Transmit(t.Context(), e))
	r.check(must(r.Observe(nil)).Cadence.Cadence.Intervals == 1, "both writes are posts")
	r.check(must(r.Attest(result.ActionID, false, operator)).Freeze.Reason == gate.ReconciliationContradiction, "a second opinion went unnoticed")
}

func TestLookups(t *testing.T) {
	const yes, no, unknown = gate.ConfirmedSuccess, gate.ConfirmedFailure, gate.Inconclusive
	says := func(f gate.Finding) gate.Lookup { return func(context.Context, string) gate.Finding { return f } }
	for want, findings := range map[string][3]gate.Finding{
		"success &{confirmed_success receipt_lookup} <nil>":          {unknown, yes, yes},
		"failure &{confirmed_failure idempotency_lookup} <nil>":      {no, unknown, unknown},
		"outcome_unknown <nil> &{unresolved_ambiguous_write post}":   {unknown, "perhaps", unknown},
		"outcome_unknown <nil> &{reconciliation_contradiction post}": {yes, unknown, no},
	} {
		r := newRig(t)
		r.options.Lookups = gate.Lookups{Idempotency: says(findings[0]), Receipt: says(findings[1]), IDMatch: says(findings[2])}
		r.restart()
		result := r.send(reply{Status: 503})
		got := fmt.Sprintf("%s %v %v", result.Outcome, result.Reconciliation, result.Freeze)
		r.check(got == want && (len(must(r.Status()).Blocks) == 0) == (result.Freeze == nil), "got %s, want %s", got, want)
	}
}

// dying is a transport whose process ends as the write leaves.
type dying struct{ gate.Transport }

func (dying) Write(context.Context, gate.Envelope) (gate.Written, gate.Response, error) {
	panic("killed")
}

func TestASenderThatDiesLeavesItsWriteInDoubt(t *testing.T) {
	r := newRig(t)
	r.release()
	connect := r.options.Connect
	r.options.Connect = func(platform string, key gate.Key) (gate.Transport, error) {
		return dying{must(connect(platform, key))}, nil
	}
	r.restart()
	e := r.approve("hello")
	func() {
		defer func() { _ = recover() }()
		must(r.Transmit(t.Context(), e))
	}()
	r.options.Connect = connect
	r.restart()
	r.blocked(gate.AlreadySent, e)
	r.blocked(gate.WriteUnresolved, r.approve("next"))
	r.skew += 2 * time.Minute
	r.blocked(gate.KillSwitchEngaged, r.approve("next"))
	r.has(r.shown(), "by unresolved_ambiguous_write")
}

func challenged(id string) reply { return moltbooktest.Challenged(id, time.Now().Add(time.Hour)) }

func TestThreeFailedVerificationsEngageTheKillSwitch(t *testing.T) {
	r := newRig(t)
	r.options.OnChallenge = func(_ context.Context, c gate.Challenge) (string, error) { return "the answer to " + c.Text, nil }
	for i, c := range []struct {
		reply    reply
		want     string
		failures int
	}{
		{reply{Status: 404}, "not_published failed", 1},
		{reply{Status: 200, Body: `{"success":true}`}, "published passed", 0},
		{reply{Status: 410}, "not_published failed", 1},
		{reply{Status: 409}, "pending_verification required", 1},
		{reply{Status: 404}, "not_published failed", 2},
		{reply{Status: 200, Body: `{"success":false,"error":"wrong"}`}, "not_published failed", 3},
	} {
		r.restart()
		r.platform.Queue(moltbooktest.Verify, c.reply)
		result, status := r.send(challenged(fmt.Sprint(i))), must(r.Status())
		r.check(statuses(result) == "success idempotent_write "+c.want && status.Failures == c.failures, "%+v: got %s and %d", c, statuses(result), status.Failures)
		r.check((result.Freeze != nil) == (c.failures == 3) && len(status.Blocks) == c.failures/3, "%+v: %v", c, status)
	}
	r.has(r.platform.Received(moltbooktest.Verify)[0].Body, `{"answer":"the answer to a riddle","verification_code":"code-0"}`)
	r.has(r.logged("verification")[3], `"approval_trace_id":"`, `"verification_code":"code-3","outcome":"ambiguous","condition_id":"C1-5"`, `"status_code":409`)
	r.has(r.logged("kill_switch")[0], `"mode":"automated","trigger":"captcha_suspension_risk"`,
		`"verification_code":"code-5","confirmed_failure_count":3,"local_threshold":3,"platform_suspension_limit":10,"last_platform_response":{"success":false,"error":"wrong"}`)
}

func TestAChallengeIsOnlyHandedOver(t *testing.T) {
	r := newRig(t)
	late := moltbooktest.Challenged("late", time.Now())
	unanswered := r.send(late)
	r.check(unanswered.Verification == gate.Required && unanswered.Challenge.Text == "a riddle", "%v", unanswered)
	r.check(must(r.Answer(t.Context(), unanswered.ActionID, "42")).Verification == gate.TooLate, "it was not too late")

	var callback func() (string, error)
	r.options.OnChallenge = func(context.Context, gate.Challenge) (string, error) { return callback() }
	r.restart()
	r.check(statuses(r.send(late)) == "success idempotent_write not_published expired", "it was handed over late")
	for want, given := range map[string]func() (string, error){
		"no idea":        func() (string, error) { return "", errors.New("no idea") },
		"KeyLeakBlocked": func() (string, error) { return "moltdev" + "_a", nil },
	} {
		callback = given
		result := r.send(challenged(want))
		r.has(statuses(result)+result.Detail, "success idempotent_write pending_verification required", want)
		r.check((must(r.Status()).Latches != nil) == (want == "KeyLeakBlocked"), "%s: %v", want, must(r.Status()))
		r.clear("MoltbookSession")
	}
	callback = func() (string, error) { return "42", r.Kill(operator) }
	stopped := r.send(challenged("stopped"))
	r.has(stopped.Detail, "KillSwitchEngaged")
	r.check(r.platform.Received(moltbooktest.Verify) == nil && must(r.Status()).Failures == 0, "something was submitted or counted")

	r.clear("KillSwitch")
	r.platform.Queue(moltbooktest.Verify, reply{Status: 500})
	must(r.Answer(t.Context(), stopped.ActionID, "42"))
	r.has(fmt.Sprint(errOf(r.Answer(t.Context(), stopped.ActionID, "43"))), "each takes one answer")
	r.check(must(r.Reconcile(t.Context(), stopped.ActionID)).Publication == gate.PendingVerification, "an empty feed proved something")
	r.platform.Queue(moltbooktest.Feed, reply{Status: 200, Body: `{"posts":[{"id":"stopped","verification_status":"failed"}]}`})
	r.check(must(r.Reconcile(t.Context(), stopped.ActionID)).Publication == gate.PendingVerification, "a post that failed was taken to show")
	r.platform.Queue(moltbooktest.Feed, reply{Status: 200, Body: `{"posts":[{"id":"stopped"}]}`})
	r.check(statuses(must(r.Reconcile(t.Context(), stopped.ActionID))) == "success idempotent_write published passed", "the feed was not believed")
	r.check(len(must(r.Status()).Unverified) == 2, "%v", must(r.Status()))
}

func TestACodeThatLooksLikeAKeyGoesBackWhole(t *testing.T) {
	r := newRig(t)
	code, given := "moltbook_verify_"+strings.Repeat("0f", 16), challenged("1")
	given.Body = strings.Replace(given.Body, "code-1", code, 1)
	must(r.Answer(t.Context(), r.send(given).ActionID, "an answer"))
	r.has(r.platform.Received(moltbooktest.Verify)[0].Body, code)
}

func TestTheLargestReplyIsRecorded(t *testing.T) {
	r := newRig(t)
	result := r.send(reply{Status: 201, Body: `{"post":{"id":"1"},"echo":"` + strings.Repeat("a ", moltbook.MaxReply/2-20) + `"}`})
	r.check(result.Publication == gate.Published && must(r.Status()).Blocks == nil, "%v", result)
}

func TestNothingIsSentWhileThePlatformAsksForAWait(t *testing.T) {
	r := newRig(t)
	r.release()
	r.send(moltbooktest.Reply{Status: 429, Headers: map[string]string{"Retry-After": "120"}})
	r.restart()
	r.skew += 100 * time.Second
	e := r.approve("again")
	r.blocked(gate.PlatformAskedToWait, e)
	r.skew += 21 * time.Second
	r.check(must(r.Transmit(t.Context(), e)).Outcome == gate.Success, "the wait did not end")
}
