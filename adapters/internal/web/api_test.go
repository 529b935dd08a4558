package web

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/resolver"
)

const (
	refunds  = `"policy": "policies/refunds/policy.pi", "entity": "Request"`
	formType = "application/x-www-form-urlencoded"
)

func TestACheckPassesOnlyWhenEveryRuleHolds(t *testing.T) {
	s := emptySite(t).start()
	good := refundOf("c1", 5)
	const library = `domain caps { audit_interval: 1 day } entity E { n: number } constraint Cap { priority: low on_violation: flag rule: E must satisfy n <= %d }`
	s.write("lib/caps.pi", fmt.Sprintf(library, 5))
	s.write("lib/main.pi", `include "caps.pi"
domain d { audit_interval: 1 day imports: [caps.Cap] } arbiter A { never_acceptable: [] } entity E { n: number }
enforce { entity: E constraints: [Cap] }`)
	s.write("empty.pi", "")
	const included = `{"policy": "./lib/main.pi", "entity": "E", "state": {"n": 6}}`
	for _, c := range []struct {
		status      int
		words, body string
	}{
		{200, `"passed":true`, `{` + refunds + `, "state": ` + good + `, "state_path": "s/state.json"}`},
		{200, `"passed":true`, "\ufeff" + `{"policy": "lib/main.pi", "entity": "E", "state": {"n": 5}}`},
		{200, `{"passed":true,"verdict":"passed"}`, `{"policy": "lib/main.pi", "entity": "E", "state": {"n": 5}}`},
		{200, `"rendered_trace":"RESOLUTION TRACE`, `{"policy": "lib/main.pi", "entity": "E", "state": {"n": 5}, "verbose": true}`},
		{200, `"passed":false,"verdict":"failed","trace":{"trace_version":1`, included},
		{400, `"passed":false,"errors":["this is not a snapshot`, `{"policy": "lib/main.pi", "state": {"n": 5}}`},
		{200, `"passed":false,"verdict":"undecided"`, `{` + refunds + `, "state": {}}`},
		{400, `"passed":false,"errors":["state is missing`, `{` + refunds + `}`},
		{400, `the policy is missing`, `{"state": {}}`},
		{400, `either policy`, `{` + refunds + `, "source": "x", "state": {}}`},
		{400, `"passed":false`, `{"policy": "empty.pi", "state": {}}`},
		{400, `no member \"presist\"; it takes policy`, `{"presist": true}`},
		{400, `\"persist\" must be true or false`, `{"persist": "yes"}`},
		{400, `duplicate`, `{` + refunds + `, "state": {"amount": 900, "amount": 1}}`},
		{400, `must be a JSON object`, `[]`},
		{400, `not sound JSON`, `{`},
		{404, `there is no policy`, `{"policy": "none.pi", "state": {}}`},
		{413, `32 MiB`, strings.Repeat(" ", MaxBodyBytes) + "{}"},
	} {
		s.expect(c.status, c.words, checkPath, c.body)
	}
	s.write("lib/caps.pi", fmt.Sprintf(library, 6))
	s.expect(200, `"passed":true`, checkPath, included)
	// An edit is seen at once, though the file had been settled.
	main, yesterday := filepath.Join(s.root, "lib/main.pi"), time.Now().Add(-24*time.Hour)
	check(os.Chtimes(main, yesterday, yesterday))
	s.expect(200, `"passed":true`, checkPath, included)
	s.write("lib/main.pi", strings.Replace(string(must(os.ReadFile(main))), "[Cap]", "[Cop]", 1))
	s.expect(400, `Cop`, checkPath, included)
	s.expect(415, "application/json", checkPath, "{}", "Content-Type", "text/plain")
	s.expect(405, "use POST", checkPath, "")
	s.expect(404, "no such operation", api+"/nothing", "")
	s.expect(400, "no parameter", api+"/systems?colour=red", "")
	s.expect(400, "from 1 to 200", api+"/systems?limit=0", "")
}

func TestOnlyTheReviewersTokenDecides(t *testing.T) {
	s := busySite(t)
	frozen := s.instance("c1")
	const signed = `"by": "Sam", "reason": "checked"`
	lift, bearer := fmt.Sprintf(`{"act": "clear", "instance": %q, %s}`, frozen.ID, signed), "Bearer "+reviewerWord
	form := url.Values{"act": {"clear"}, "instance": {frozen.ID}, "by": {"Sam"}, "reason": {"checked"}}
	before := read[board.Summary](s, shop).Records

	s.expect(403, "reviewer's token", api+shop+"/decisions", lift)
	s.expect(403, "reviewer's token", api+shop+"/decisions", lift, "Authorization", "Bearer other")
	s.expect(403, "reviewer's token", api+shop+"/decisions", lift, "Cookie", "token="+reviewerWord)
	s.expect(403, "another origin", api+shop+"/decisions", lift, "Authorization", bearer, "Origin", "https://pages.example")
	s.expect(403, "the Host must be", api+shop+"/decisions", lift, "Authorization", bearer, "Host", "pages.example")
	s.expect(403, "the Host must be", "/", "", "Host", "pages.example")
	s.expect(403, "nothing was changed", shop+"/decisions?token="+reviewerWord, form.Encode(), "Content-Type", formType)
	form.Set("token", reviewerWord)
	s.expect(403, "another origin", shop+"/decisions", form.Encode(), "Content-Type", formType, "Sec-Fetch-Site", "same-site")
	s.expect(404, "no page", shop+"/decisions?"+form.Encode(), "")
	s.expect(400, "your name and a reason", api+shop+"/decisions", strings.Replace(lift, "checked", " ", 1), "Authorization", bearer)
	s.expect(400, "broken a rule again", api+shop+"/decisions", strings.Replace(lift, "{", `{"as_of": 4, `, 1), "Authorization", bearer)
	s.expect(400, "act is", api+shop+"/decisions", `{"act": "clear", `+signed+`}`, "Authorization", bearer)
	if after := read[board.Summary](s, shop).Records; after != before {
		t.Fatalf("the log went from %d records to %d", before, after)
	}

	s.expect(200, "Cleared", api+shop+"/decisions", lift, "Authorization", bearer)
	s.expect(200, "Approved review 7", api+shop+"/decisions", `{"act": "approve", "review": 7, `+signed+`}`, "Authorization", bearer)
	if got := s.instance("c1").Condition; got != runs.Unchecked {
		t.Errorf("once cleared it is %s", got)
	}
	if got := s.refund("shop/eu", "c2", 300).Results[0].Verdict; got != resolver.Passed {
		t.Errorf("what was approved has %s", got)
	}
	if acts := read[board.Listed[board.Event]](s, shop+"/records?show=acts"); acts.Items[0].By != "Sam" || acts.Items[1].Reason != "checked" {
		t.Errorf("the log has %+v", acts)
	}

	s.server.reviewer = httpguard.Token{}
	s.expect(403, "no reviewer's token", api+shop+"/decisions", lift, "Authorization", "Bearer ")
	s.expect(200, "continuum serve --token-file", "/review", "")
}

func TestNoPathLeavesTheRoot(t *testing.T) {
	s := emptySite(t)
	const outsider = "outsider"
	s.refund("../away", outsider, 900)
	s.refund("swapped", "c1", 900)
	s.write("../away/policy.pi", "// "+outsider)
	s.write("../away/traces/2026-01-01_000000.txt", outsider)
	s.write("notes.txt", outsider)
	away := filepath.Join(s.root, "../away")
	check(os.CopyFS(filepath.Join(s.root, "old"), os.DirFS("testdata/v0.2")))
	for link, target := range map[string]string{
		"link": away, "link.pi": away + "/policy.pi", "old/traces/2026-01-01_000000.txt": away + "/traces/2026-01-01_000000.txt",
	} {
		check(os.Symlink(target, filepath.Join(s.root, link)))
	}
	s.start(board.Configured{Name: "listed", State: s.location("../away")})
	s.expect(200, "c1", "/systems/swapped", "")
	check(os.RemoveAll(filepath.Join(s.root, "swapped")))
	check(os.Symlink(away, filepath.Join(s.root, "swapped")))

	for _, path := range []string{
		"/systems/link", "/systems/..%2Faway", "/systems/listed", "/systems/swapped", "/systems/swapped/records/2", api + "/systems/swapped/records",
		"/systems/old/records/2026-01-01_000000.txt", "/systems/old/records/..%2F..%2Fnotes.txt", "/static/..%2Fopenapi.json",
		"/playground?policy=link.pi", "/playground?policy=../away/policy.pi", "/playground?policy=" + away + "/policy.pi", "/playground?policy=notes.txt",
		"/registry?policy=link/policy.pi",
	} {
		if status, answer := s.ask(path, ""); status < 400 || strings.Contains(answer, outsider) {
			t.Errorf("%s: got %d %.300s", path, status, answer)
		}
	}
	s.expect(503, "--config", "/systems/listed", "")
	s.expect(400, "outside the server's root", checkPath, `{`+refunds+`, "state": {}, "state_path": "link/state.json"}`)
	if answer := s.expect(200, `"valid":false`, api+"/try", `{"source": "include \"link.pi\"\n"}`); strings.Contains(answer, outsider) {
		t.Error(answer)
	}
}

func TestNoPageShowsASecretOrAHiddenCharacter(t *testing.T) {
	s, secret := emptySite(t), "gh"+"p_"+strings.Repeat("FAKE", 9)
	s.refund("shop/eu", "moc.\u202eelpmaxe "+secret, 900)
	s.write("old/state.json", `{"trigger_type": "event", "entity": "E", "entity_state": {"note": "`+secret+`"}}`)
	s.write("old/traces/2026-03-01_090000.txt", strings.Replace(string(must(os.ReadFile("testdata/v0.2/traces/2026-03-01_090000.txt"))), "300", secret+"\x1b[2J", 1))
	s.write("leaky.pi", `const word = "`+secret+`"`)
	s.start()
	for _, path := range []string{
		"/review", shop, shop + "/instances", shop + "/records/2", "/systems/old", "/systems/old/instances", "/systems/old/records/2026-03-01_090000.txt",
		"/playground?policy=leaky.pi", api + "/systems", api + "/reviews", api + "/systems/old/records",
	} {
		answer := s.expect(200, "REDACTED", path, "")
		if strings.Contains(answer, secret) || !strings.HasPrefix(path, api) && strings.ContainsAny(answer, "\u202e\x1b") {
			t.Errorf("%s shows what it must not:\n%s", path, answer)
		}
	}
	s.expect(200, `"total":1`, api+shop+"/instances?q="+url.QueryEscape("moc.\u202eelpmaxe "+secret), "")
}

func TestATrialKeepsNothing(t *testing.T) {
	s := emptySite(t).start()
	program := must(json.Marshal(string(must(os.ReadFile("../authoring/starter/kinds/rift/rift.rift")))))
	trial := `{"source_type": "rift", "source": ` + string(program) + `, "entity": "Project", "document": "name: Atlas\nstate: active", "declarations": [%s]}`
	s.expect(200, `"verdict":"failed"`, api+"/try", fmt.Sprintf(trial, `"I shelved Atlas"`))
	s.expect(200, `"verdict":"passed"`, api+"/try", fmt.Sprintf(trial, `"I shelved Atlas", "let's revisit Atlas"`))
	s.expect(200, `"errors":["snapshot:2`, api+"/try", `{`+refunds+`, "document": "{\n\"amount\": }"}`)
	s.expect(200, `this is a second`, api+"/try", `{`+refunds+`, "document": "a: 1\n---\nb: 2"}`)
	s.expect(200, `plain Pi Script`, api+"/try", `{`+refunds+`, "declarations": ["hello"]}`)
	s.expect(200, `"total":0`, api+"/systems", "")
}

func TestEveryExampleOfThePlaygroundGetsAVerdict(t *testing.T) {
	s := emptySite(t).start()
	for _, kind := range starter.Kinds() {
		if policy, snapshot := kind.Sample(); snapshot != "" {
			s.expect(200, "<textarea", "/playground?example="+kind.Name, "")
			s.expect(200, `class="tree"`, "/playground", url.Values{"source": {policy}, "document": {snapshot}}.Encode(), "Content-Type", formType)
		}
	}
}
