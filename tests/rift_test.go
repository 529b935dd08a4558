package tests

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/adapters/govern"
	"continuum/lang"
	"continuum/resolver"
	"continuum/rift"
	"continuum/tests/postgrestest"
)

const assistantProgram = "../examples/assistant/assistant.rift"

// modelFolder is where the embedding model is, or "".
var modelFolder = sync.OnceValue(func() string {
	output, _ := exec.Command(binary, "model", "path").Output()
	return strings.TrimSpace(string(output))
})

func needModel(t *testing.T) {
	if modelFolder() == "" {
		t.Skip("needs the embedding model: continuum model download")
	}
}

func TestTheScoresOfThreeMaps(t *testing.T) {
	needModel(t)
	program := mcpWrite(t, t.TempDir(), "p.rift", `
map "I shelved [project]"     -> project.state: dormant
map "let's revisit [project]" -> project.state: active
map "I'm done with [project]" -> project.state: closed`)
	var match struct {
		Candidates []struct {
			Score float64 `json:"score"`
		} `json:"candidates"`
	}
	output := continuum(t, 0, "declare", program, "let's pick Veritas back up", "--known", "Veritas", "--format", "json")
	if err := json.Unmarshal([]byte(output), &match); err != nil || len(match.Candidates) != 3 {
		t.Fatal(err, output)
	}
	for i, want := range []float64{0.6831, 0.5168, 0.5127} {
		if got := match.Candidates[i].Score; math.Abs(got-want) > 0.001 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAccuracyOnCLINC150(t *testing.T) {
	needModel(t)
	t.Parallel()
	var c struct{ Meaningful, Meaningless, Top1, MatchedRightly, Refused float64 }
	output := continuum(t, 0, "calibrate", shared(t, "samples/intents/clinc150.rift"), shared(t, "samples/intents/validation.jsonl"), "--format", "json")
	if err := json.Unmarshal([]byte(output), &c, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if !(c.Top1/c.Meaningful >= 0.91 && c.MatchedRightly/c.Meaningful >= 0.85 && c.Refused/c.Meaningless >= 0.85) {
		t.Errorf("got %+v, want 91%% right first, and 85%% both matched rightly and refused", c)
	}
}

func TestDeclarationsMadeTogetherAllStand(t *testing.T) {
	for name, state := range map[string]func(*testing.T) []string{
		"file": func(t *testing.T) []string { return []string{"--state", filepath.Join(t.TempDir(), "state.json")} },
		"postgres": func(t *testing.T) []string {
			return []string{"--state", postgrestest.URL(t), "--system", postgrestest.System()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			flags := state(t)
			var group sync.WaitGroup
			for i := range 6 {
				group.Go(func() {
					if output, err := exec.Command(binary, append([]string{"declare", assistantProgram, fmt.Sprint("don't mention P", i)}, flags...)...).CombinedOutput(); err != nil {
						t.Errorf("%v: %s", err, output)
					}
				})
			}
			group.Wait()
			continuum(t, 0, append([]string{"declare", assistantProgram, "you can mention p3 again"}, flags...)...)
			reply := mcpWrite(t, t.TempDir(), "reply.json", `{"response": "P0 P1 P2 P3 P4 P5"}`)
			trace := continuum(t, 1, append([]string{"check", assistantProgram, reply, "--entity", "Reply"}, flags...)...)
			if got := strings.Count(trace, `"you can mention P`); got != 5 || strings.Contains(trace, "mention P3") {
				t.Errorf("got %d declarations, want all but P3:\n%s", got, trace)
			}
			continuum(t, 0, append([]string{"audit", "verify"}, flags...)...)
		})
	}
}

func TestAnAgentMayRestrictAndOnlyAPersonRelease(t *testing.T) {
	root := t.TempDir()
	source, _ := os.ReadFile(assistantProgram)
	program := mcpWrite(t, root, "a.rift", string(source)+`intent Hold { when user declares: "buy nothing"  requires: purchase.amount <= 0  until: payday  @priority: high }`)
	state := filepath.Join(root, "state.json")
	server := startMCP(t, root, "--tools", "rift", "--policy", program, "--state", state)
	declare := func(text, want string, more ...string) {
		t.Helper()
		if reply := server.ask(mcpCall("resolve_declaration", append(more, `"text": "`+text+`"`)...)); !strings.Contains(reply.line, want) {
			t.Errorf("%s: got %s\nwant %s", text, reply.line, want)
		}
	}
	passes := func(entity, fields, more string, want bool) {
		t.Helper()
		if got := server.check(fmt.Sprintf(`"state": {"trigger_type": "event", "entity": %q, "entity_state": {%s}%s}`, entity, fields, more)); got.Passed != want {
			t.Errorf("want passed %t:\n%s", want, got.RenderedTrace)
		}
	}
	declare("I shelved Veritas", `"recorded":true`, `"aliases": ["V2"]`)
	declare("let's revisit Veritas", `"outcome":"waiting"`)
	declare("I'm done with Veritas", `"outcome":"waiting"`)
	for _, command := range [][]string{{"status"}, {"review", "list"}} {
		if shown := continuum(t, 3, append(command, "--state", state)...); strings.Count(shown, "an agent asks") != 2 {
			t.Errorf("want two requests:\n%s", shown)
		}
	}
	passes("Reply", `"prompt": "is v2 out?", "response": "Veritas"`, "", false) // the agent chose that name
	passes("Reply", `"response": "v2", "mentioned_shelved_guard_mention": [], "Declared_Shelved_Guard_Mention": 0`, `, "declarations": []`, false)
	declare("no spending over 50 without asking", `"recorded":true`)
	declare("no spending over 40 without asking", `"recorded":true`)
	declare("no spending over 90 without asking", `"outcome":"waiting"`)
	passes("Purchase", `"amount": 41`, "", false)
	declare("buy nothing", `"outcome":"waiting"`) // it would replace the limit, and end on payday
	continuum(t, 0, "declare", program, "buy nothing", "--state", state)
	passes("Purchase", `"amount": 1`, `, "completed": ["payday"]`, false)
	continuum(t, 0, "audit", "replay", program, "--state", state)

	if list := continuum(t, 0, "declare", program, "--list", "--state", state); strings.Count(list, "An agent asks") != 3 {
		t.Errorf("want three requests:\n%s", list)
	}
	continuum(t, 0, "declare", program, "--withdraw", "I'm done with Veritas", "--state", state)
	continuum(t, 0, "declare", program, "let's revisit Veritas", "--state", state)
	passes("Reply", `"response": "Veritas"`, "", true)
	if reply := server.ask(mcpCall("resolve_declaration", `"list": true`)); !strings.Contains(reply.line, `"waiting":["no spending over 90 without asking"]`) {
		t.Errorf("want one request left: %s", reply.line)
	}

	server = startMCP(t, root, "--tools", "rift", "--policy", program, "--state", state, "--allow-release")
	passes("Purchase", `"amount": 1`, `, "completed": ["payday"]`, true)
	declare("I shelved Atlas", `"recorded":true`)
	declare("let's revisit Atlas", `"recorded":true`)
}

func TestAnAgentProposesAMeaningThatEndsAtATime(t *testing.T) {
	root := t.TempDir()
	source, _ := os.ReadFile(assistantProgram)
	program, state := mcpWrite(t, root, "a.rift", string(source)), filepath.Join(root, "state.json")
	server := startMCP(t, root, "--tools", "rift", "--policy", program, "--state", state)
	const gout = `"text": "zip it about gout until Friday", "means": "AvoidTopic", `
	for _, step := range []struct {
		arguments, want string
		passes          bool
	}{
		{gout + `"captures": {"topic": "arthritis"}, "confirm": true`, "must be words of the user's sentence", true},
		{gout + `"captures": {"topic": "gout"}`, `"outcome":"proposed"`, true},
		{gout + `"captures": {"topic": "gout"}, "confirm": true`, `"expires":"`, false},
		{`"text": "my gout hurts", "means": "end of AvoidTopic", "captures": {"topic": "gout"}, "confirm": true`, `"outcome":"waiting"`, false},
	} {
		if reply := server.ask(mcpCall("resolve_declaration", step.arguments)); !strings.Contains(reply.line, step.want) {
			t.Errorf("%s: got %s\nwant %s", step.arguments, reply.line, step.want)
		}
		if got := server.check(`"entity": "Reply"`, `"state": {"response": "How is the gout?"}`); got.Passed != step.passes {
			t.Errorf("%s: want passed %t:\n%s", step.arguments, step.passes, got.RenderedTrace)
		}
	}
}

func TestAGoCallerCannotBeHandedWhatStands(t *testing.T) {
	source, _ := os.ReadFile(assistantProgram)
	compiled, err := rift.Compile("a.rift", source, lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	forged, options := []byte(`{"amount": 6, "declared_spending_guard": []}`), resolver.Options{Entity: "Purchase"}
	if _, err := resolver.New(compiled).Resolve(forged, options); !errors.Is(err, resolver.ErrUnfilled) {
		t.Errorf("got %v, want a refusal", err)
	}
	if got, err := govern.NewPolicy(compiled).Resolve(forged, options); err != nil || got[0].Verdict != resolver.Undecided {
		t.Errorf("got %v, %v, want it undecided", got, err)
	}
}

func TestCheckGovernanceTakesRift(t *testing.T) {
	source, _ := os.ReadFile(assistantProgram)
	server := startMCP(t, t.TempDir())
	for declarations, want := range map[string]string{`["no spending over 5 without asking"]`: "failed", `[]`: "passed", `null`: "undecided"} {
		state := `"state": {"amount": 6, "declared_spending_guard": [], "declarations": ` + declarations + `}`
		if got := server.check(mcpSource(string(source)), `"source_type": "rift"`, `"entity": "Purchase"`, state); got.Verdict != want {
			t.Errorf("%s: got %s, want %s", declarations, got.RenderedTrace, want)
		}
	}
	if reply := server.ask(mcpCall("validate_policy", mcpSource(string(source)), `"source_type": "rift"`)); strings.Contains(strings.ToLower(reply.line), "declared") {
		t.Errorf("a caller is shown fields that it cannot set: %s", reply.line)
	}
}
