package gate_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/moltbook/moltbooktest"
	"continuum/tests/gittest"
)

func TestNothingIsSentByDefault(t *testing.T) {
	r := newRig(t)
	r.blocked(gate.NotAuthorized, r.approve("hello"))
	r.edit("outbound.json", r.platform.URL, "")
	r.commit()
	r.blocked(gate.NoTransport, r.approve("hello"))
	r.refused(gate.NoTransport, errOf(r.Health(t.Context())))
	r.check(r.platform.Received(moltbooktest.Status) == nil, "the platform was called")
}

func TestAGO2IsGoodOnceHoweverManyTry(t *testing.T) {
	r := newRig(t)
	e, other := r.authorize(r.approve("hello")), r.approve("hello")
	r.blocked(gate.NotAuthorized, other)
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() {
			agent := must(gate.Open(r.path("outbound.json"), r.options))
			defer agent.Close()
			_, _ = agent.Transmit(t.Context(), e) // all but one are refused
		})
	}
	group.Wait()
	r.check(r.writes() == 1, "%d writes", r.writes())
	r.blocked(gate.AlreadySent, e)
	r.has(r.logged("write")[0], `"authorized_action_id":"`+e.ActionID, `"authorized_payload_hash":"`+e.PayloadHash, `"authorized_execution_commit":"`+r.head(),
		`"authorized_config_version":"`+r.ConfigVersion(), `"authorization_expires_at":"2`, `"consumed_at":"2`)
}

func TestWhatVoidsAGO2(t *testing.T) {
	r := newRig(t)
	fresh := func() gate.Envelope { return r.authorize(r.approve("hello")) }

	e := fresh()
	e.Payload["content"] = "changed"
	r.blocked(gate.PayloadDrift, e)
	e.PayloadHash = e.Payload.Hash()
	r.blocked(gate.NotApproved, e)

	e = fresh()
	r.skew += 2 * time.Minute
	r.has(r.blocked(gate.NotAuthorized, e), "expired")
	r.skew += 4 * time.Minute
	r.blocked(gate.Expired, e)
	e.Expiry = e.Expiry.Add(time.Hour)
	r.blocked(gate.NotApproved, e)

	e = fresh()
	gittest.Write(t, r.folder, "new.go", "")
	r.has(r.blocked(gate.NotAuthorized, e), "new.go")
	r.check(os.Remove(r.path("new.go")) == nil, "new.go stays")
	r.commit()
	r.has(r.blocked(gate.NotAuthorized, e), "it is for commit")
	gittest.Run(t, r.folder, "reset", "-q", "--hard", "HEAD~")
	r.has(r.blocked(gate.NotAuthorized, e), "void")

	e = fresh()
	r.edit("allowlist.json", "continuum.dev", "x.example")
	r.commit()
	r.blocked(gate.ConfigDrift, e)

	e = fresh()
	r.options.Key = gate.NewKey("another" + "-FAKE-FAKE")
	r.restart()
	r.blocked(gate.ConfigDrift, e)
}

func TestWhatAGO2Needs(t *testing.T) {
	r := newRig(t)
	id := r.approve("hello").ActionID
	try := func(rider gate.Rider) string {
		return r.refused(gate.NotAuthorized, errOf(r.Authorize(t.Context(), id, time.Minute, rider, operator)))
	}
	r.has(try(nil), "needs a rider")
	for field, want := range map[string]string{"kill_switch_precheck": "lacks kill_switch_precheck", "action_id": "another action", "execution_commit_reference": "another commit"} {
		rider := r.rider(id)
		rider[field] = "0123456789"
		if field == "kill_switch_precheck" {
			rider[field] = "N/A"
		}
		r.has(try(rider), want)
	}
	for _, c := range [][3]string{
		{"C4. A runbook", "A runbook", "section C4"},
		{"rest | pass", "rest | blocked", "SIGNED-NOT-MET"},
		{"rest | pass", "rest | looked at", "a word such as pass"},
		{"evidence | pass | ", "evidence | pass | 0", "preparation_baseline_commit"},
		{"# GO checklist", "# Edited", `"GO.md" is not committed`},
	} {
		r.edit("GO.md", c[0], c[1])
		r.has(try(r.rider(id)), c[2])
		gittest.Run(t, r.folder, "checkout", "GO.md")
	}
	gittest.Run(t, r.folder, "rm", "-q", "--cached", "GO.md")
	gittest.Write(t, r.folder, ".git/info/exclude", "GO.md")
	r.commit()
	r.has(try(r.rider(id)), "must be committed")
}

func TestAnAgentIsReleasedOnlyAfterItsFirstSend(t *testing.T) {
	r := newRig(t)
	r.refused(gate.NotAuthorized, errOf(r.Release(t.Context(), time.Hour, operator)))
	hidden := r.send(moltbooktest.Challenged("h", time.Now().Add(time.Hour)))
	r.refused(gate.NotAuthorized, r.Discharge(hidden.ActionID, operator))
	r.release()
	must(r.Send(t.Context(), gate.Draft{Action: "comment", ParentPostID: "a/../b?c", ParentID: "c1", Content: "https://a.example/p", Source: "see https://a.example/p"}))
	sent := r.platform.Received(moltbooktest.Write)[2]
	r.check(sent.Path == "/posts/a%2F..%2Fb%3Fc/comments" && sent.Body == `{"content":"https://a.example/p","parent_id":"c1"}`, "%+v", sent)

	r.commit()
	r.has(r.blocked(gate.NotAuthorized, r.approve("hello")), "the release does not hold")
	must(r.Release(t.Context(), time.Hour, operator))
	r.skew += 2 * time.Hour
	r.blocked(gate.NotAuthorized, r.approve("hello"))
}

func TestTheKillSwitch(t *testing.T) {
	r := newRig(t)
	r.release()
	e := r.authorize(r.approve("hello"))
	// It is thrown between the first look and the write, by a process whose files are broken.
	r.platform.Queue(moltbooktest.Status, moltbooktest.Reply{Status: 200, Body: `{"status":"claimed"}`, Before: func() {
		if err := gate.Kill(r.path("missing.json"), gate.Options{}, operator); err != nil {
			t.Error(err)
		}
	}})
	r.blocked(gate.KillSwitchEngaged, e)
	r.restart()
	r.blocked(gate.KillSwitchEngaged, e)
	r.check(must(r.Feed(t.Context(), gate.FeedQuery{})).Outcome == gate.Success, "a read was stopped")
	r.has(r.shown(), "FROZEN  KillSwitch", "by operator_command")

	r.clear("KillSwitch")
	r.has(r.blocked(gate.NotAuthorized, e), "the kill switch engaged")
	r.has(fmt.Sprint(r.logged("kill_switch")), `"mode":"manual","trigger":"operator_command"`, `"trigger":"operator_clear","detail":"a test","operator":"the operator"`, `"affected_action_class":"*"`)
	must(r.Transmit(t.Context(), r.authorize(e)))
}

func TestOnlyAClaimedAccountWrites(t *testing.T) {
	r := newRig(t)
	r.check(must(r.Status()).Eligibility == gate.Undetermined, "it is assumed")
	e := r.authorize(r.approve("hello"))
	for want, reply := range map[string]moltbooktest.Reply{
		"pending_claim": {Status: 200, Body: `{"status":"pending_claim"}`},
		"key_rejected":  {Status: 401, Body: `{"success":false}`},
		"unknown":       {Status: 200, Body: `{"hello":1}`},
		"HTTP 503":      {Status: 503, Body: `{"status":"claimed"}`},
		"HTTP 307":      {Status: 307, Headers: map[string]string{"Location": "/agents/status"}},
		"no response":   {},
	} {
		r.platform.Queue(moltbooktest.Status, reply, reply)
		r.has(r.blocked(gate.EligibilityBlocked, e), want)
		r.check(must(r.Health(t.Context())).ExitCode() != 0, "%s is healthy", want)
	}
	r.has(r.shown(), "0 frozen")
	must(r.Transmit(t.Context(), e))
}
