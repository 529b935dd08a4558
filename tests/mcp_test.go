package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

const (
	mcpPersist = `"persist": true, "state_path": "gov/state.json"`
	mcpPing    = `{"jsonrpc": "2.0", "id": "ping", "method": "ping"}`
)

func TestMCPPassesOnlyWhatHolds(t *testing.T) {
	server, source := startMCP(t, t.TempDir()), mcpSource(mcpPolicy)
	for state, want := range map[string]string{
		mcpRefund("499.99"):            "passed",
		mcpRefund("499.9999999999999"): "passed",
		mcpRefund("500"):               "failed",
		mcpRefund("null"):              "undecided",
		`"state": {"amount": 1, "customer": "ada"}, "entity": "Refund"`: "passed",
		mcpRefund("1") + `, "state_path": null, "persist": false`:       "passed",
	} {
		got := server.check(source, state)
		if got.Verdict != want || got.Passed != (want == "passed") || got.Persisted != nil || !strings.Contains(got.RenderedTrace, "RESOLUTION TRACE") {
			t.Errorf("%s: got %+v, want %s", state, got, want)
		}
	}
	large := mcpSource(strings.NewReplacer("500", "9007199254740993", "number", "integer").Replace(mcpPolicy))
	if !server.check(large, mcpRefund("9007199254740992")).Passed || server.check(large, mcpRefund("9007199254740993")).Passed {
		t.Error("integers above 2^53 were rounded")
	}
}

func TestMCPBareDocuments(t *testing.T) {
	server := startMCP(t, t.TempDir())
	source := mcpSource(`domain d { audit_interval: 1 hour }
entity Small when n > 0 { n: integer }
entity Tiny when n > 5 { n: integer }
constraint A { priority: low  rule: Small.n must remain below 100  on_violation: warn }
constraint B { priority: low  rule: Tiny.n must remain below 10  on_violation: warn }
enforce { entity: Small  constraints: [A] }
enforce { entity: Tiny  constraints: [B] }
arbiter Keeper { never_acceptable: ["constraint_removal"] }`)
	for _, more := range []string{`"persist": false`, mcpPersist} {
		if got := server.check(source, `"state": {"n": 0}`, more); got.Passed || got.Verdict != "undecided" || got.Persisted != nil && *got.Persisted {
			t.Errorf("a document that no entity takes: got %+v", got)
		}
		if got := server.check(source, `"state": {"n": 50}`, more); got.Passed || got.Trace.Entity != "Tiny" || len(got.Traces) != 2 {
			t.Errorf("a document that one of two entities fails: got %+v", got)
		}
	}
}

func TestMCPRefusesBadArgumentsAndLivesOn(t *testing.T) {
	root := t.TempDir()
	server, source, fine := startMCP(t, root), mcpSource(mcpPolicy), mcpRefund("1")
	nested := func(depth int) string { return mcpRefund(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	for _, c := range [][]string{
		{"persist must be true or false", source, fine, `"persist": "yes"`},
		{"did you mean persist?", source, fine, `"presist": true`},
		{"did you mean persist?", source, fine, `"Persist": true`},
		{"is repeated", source, fine, mcpPersist, `"persist": false`},
		{"is repeated", source, mcpRefund(`900, "amount": 1`)},
		{"state_path is missing", source, fine, `"persist": true`},
		{"state_path is missing", source, fine, `"dry_run": true`},
		{"source is missing", fine},
		{"state is missing", source},
		{"must be an object", source, `"state": "{}"`},
		{"must be an object", source, `"state": null`, mcpPersist},
		{"source must be a JSON string", `"source": 5`, fine},
		{"name of its file", `"source": "policy.pi"`, fine},
		{`source_type is "pi" or "rift"`, source, fine, `"source_type": "rego"`},
		{"did you mean amount?", mcpSource(strings.Replace(mcpPolicy, "Refund.amount", "Refund.amont", 1)), fine},
		{"Refnd", source, strings.Replace(fine, "Refund", "Refnd", 1), mcpPersist},
		{"limit of 128", source, nested(2000)},
		{"limit of 128", source, nested(1_000_000)},
		{"not valid JSON", source, mcpRefund("NaN")},
		{"not valid JSON", source, mcpRefund(`"\ud800"`), mcpPersist},
		{"limit of 32 MiB", source, mcpRefund(`"` + strings.Repeat("x", 40<<20) + `"`)},
	} {
		server.refuses(c[0], c[1:]...)
	}
	for line, want := range map[string]int{
		`{"jsonrpc": `: -32700, "\xff\x00": -32700, `[]`: -32600, "{}": -32600, "null": -32600,
		`{"jsonrpc": "2.0", "id": null, "method": "ping"}`:     -32600,
		`{"jsonrpc": "2.0", "id": 1, "method": "review/wipe"}`: -32601,
		mcpCall("clear_freeze"):                                -32602,
	} {
		if got := server.ask(line); got.Error.Code != want {
			t.Errorf("%q: got %s, want the code %d", line, got.line, want)
		}
	}
	if files, _ := os.ReadDir(root); len(files) > 0 || !server.check(source, fine).Passed {
		t.Errorf("bad input left %v, or spoilt the server", files)
	}
}

func TestMCPRemembers(t *testing.T) {
	root := t.TempDir()
	server, source := startMCP(t, root), mcpSource(mcpPolicy)
	if got := server.check(source, mcpRefund("900"), mcpPersist, `"dry_run": true`); got.Passed || *got.Persisted || got.TraceFile != "" {
		t.Errorf("a dry run: got %+v", got)
	}
	if files, _ := os.ReadDir(root); len(files) > 0 {
		t.Errorf("a dry run made %v", files)
	}
	forged := func(id string) string {
		return mcpRefund(`900}, "request_id": "` + id + `", "timestamp": "2999-01-01T00:00:00Z", "violation_counts": {"Cap": 0`)
	}
	for i, id := range []string{"a", "b", "c"} {
		got := server.check(source, forged(id), mcpPersist)
		saved, _ := os.ReadFile(filepath.Join(root, got.TraceFile))
		if !*got.Persisted || got.Trace.UpdatedViolationCounts["Cap"] != i+1 || !strings.HasPrefix(got.TraceFile, "gov/traces/") || string(saved) != got.RenderedTrace {
			t.Errorf("violation %d: got %+v, and the file %q", i+1, got, saved)
		}
		if retry := server.check(source, forged(id), mcpPersist); !retry.Repeat || retry.RenderedTrace != got.RenderedTrace {
			t.Errorf("a retry: got %+v", retry)
		}
	}
	for _, more := range []string{mcpPersist, `"state_path": "gov/state.json"`, `"persist": true, "state_path": "gov/../gov/state.json"`} {
		if got := startMCP(t, root).check(source, mcpRefund("1"), more); got.Passed || got.Trace.SystemState != "frozen" {
			t.Errorf("%s after a freeze: got %+v", more, got)
		}
	}
	server.refuses("accept-policy", mcpSource(strings.Replace(mcpPolicy, "500", "5000", 1)), mcpRefund("900"), mcpPersist)
	if got := server.call("governance_status", `"state_path": "gov/state.json"`); got.Clear || got.Instances[0].ViolationCounts["Cap"] != 3 {
		t.Errorf("status: got %+v", got)
	}
	if !server.call("governance_status", `"state_path": "gov/state.json", "key": "bo"`).Clear {
		t.Error("another key is not clear")
	}
	server.ask(mcpCall("governance_status", `"state_path": "gvo/state.json"`)).wantRefusal(t, "no state")
	continuum(t, 0, "review", "clear", "--all", "--state", filepath.Join(root, "gov/state.json"), "--by", "on-call", "--reason", "looked into")
	if !server.check(source, mcpRefund("1"), mcpPersist).Passed {
		t.Error("a running server missed that the freeze was lifted")
	}
}

func TestMCPPinsCannotBeEvaded(t *testing.T) {
	root, private := t.TempDir(), t.TempDir()
	policy := mcpWrite(t, private, "policy.pi", "\ufeff"+strings.ReplaceAll(mcpPolicy, "\n", "\r\n"))
	server := startMCP(t, root, "--policy", policy, "--set", "cap=100", "--state", filepath.Join(private, "state.json"))
	if !server.call("governance_status").Clear {
		t.Error("a new state is not clear")
	}
	weaker := strings.Replace(mcpPolicy, "below cap", "below 9000", 1)
	mcpWrite(t, private, "policy.pi", weaker)
	server.refuses("leave source out", mcpSource(weaker), mcpRefund("200"))
	server.check(mcpRefund("200"), `"dry_run": true`)
	for i, more := range []string{`"persist": false`, mcpPersist, mcpSource(mcpPolicy)} {
		if got := server.check(mcpRefund("200"), more); !*got.Persisted || got.Trace.UpdatedViolationCounts["Cap"] != i+1 || got.TraceFile != "" {
			t.Errorf("%.40s: got %+v", more, got)
		}
	}
	if files, _ := os.ReadDir(root); len(files) > 0 || server.check(mcpRefund("1")).Passed {
		t.Errorf("the freeze was evaded, or %v was made", files)
	}
	for _, flags := range [][]string{{"--policy", ""}, {"--state", ""}, {"--root", ""}, {"--listen", ""}, {"--set", "cap=1"}, {"--tools", "review"}, {"--root", policy}} {
		continuum(t, 2, append([]string{"mcp"}, flags...)...)
	}
}

func TestMCPShowsNoSecret(t *testing.T) {
	secret := "ghp_" + "Zx9Qw3Er7Ty1Ui5Op2As8Df4Gh6Jk0LmNbVc"
	server, source := startMCP(t, t.TempDir()), mcpSource(mcpPolicy)
	for _, call := range []string{
		mcpCall("check_governance", source, mcpRefund(`"`+secret+`"`)),
		mcpCall("check_governance", source, mcpRefund(`"`+secret+`"`), mcpPersist),
		mcpCall("check_governance", source, mcpRefund("1"), `"entity": "`+secret+`"`),
		mcpCall("check_governance", `"`+secret+`": 1`),
		mcpCall("validate_policy", mcpSource(`const token = "`+secret+`" !`)),
		mcpCall(secret),
	} {
		if got := server.ask(call).line; strings.Contains(got, secret[4:20]) || !strings.Contains(got, "REDACTED") {
			t.Errorf("got %s", got)
		}
	}
}

func TestMCPServesOthersWhileALockIsHeld(t *testing.T) {
	root := t.TempDir()
	server, source := startMCP(t, root), mcpSource(mcpPolicy)
	server.check(source, mcpRefund("1"), mcpPersist)
	lock := flock.New(filepath.Join(root, "gov/state.json.lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	const waiting = 100
	for range waiting {
		server.send(mcpCall("check_governance", source, mcpRefund("900"), mcpPersist))
	}
	if got := server.ask(mcpPing); string(got.ID) != `"ping"` {
		t.Errorf("got %s before the ping's answer", got.line)
	}
	if !server.check(source, mcpRefund("1"), `"persist": true, "state_path": "other.json"`).Passed {
		t.Error("another state was held up")
	}
	_ = lock.Close()
	counts := map[int]bool{}
	for range waiting {
		counts[server.receive().Result.StructuredContent.Trace.UpdatedViolationCounts["Cap"]] = true
	}
	if len(counts) != waiting || counts[0] {
		t.Errorf("got the counts %v, want each of 1 to %d", counts, waiting)
	}
}
