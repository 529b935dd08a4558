package tests

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/resolver"
)

// An entryCase is one policy and one document, which every entry point must judge alike.
type entryCase struct {
	name     string
	file     string // the policy's name
	policy   string
	document string
	// arguments, unless it is empty, says that the document is a call of the tool pay. Then gates, run and test can take it too.
	arguments string
	verdict   string
	warning   string
}

// An entryPoint returns its verdict, and all that it said.
type entryPoint struct {
	name       string
	needsACall bool
	judge      func(t *testing.T, directory string, c entryCase) (verdict, said string)
}

const (
	payEntity = `entity Pay when tool == "pay" { tool: text  amount: number from "input.amount" }` + "\n"
	payCap    = "constraint Cap { priority: high  rule: Pay must satisfy amount <= 500  on_violation: flag }\n"

	unenforcedRule = "domain d { audit_interval: 1 day }\n" + payEntity + payCap +
		"constraint Floor { priority: high  rule: Pay must satisfy amount > 50  on_violation: flag }\n" +
		"enforce { entity: Pay  constraints: [Cap] }\narbiter A { never_acceptable: [\"constraint_removal\"] }\n"
	unenforcedWarning = "Floor is not enforced"

	shelvingProgram = `map "I shelved [project]" -> project.state: dormant
intent RespectShelved {
    when user declares: "I shelved [project]"
    treat:     [project] as dormant
    generates: Pi Script constraint ShelvedGuard
}
`
)

func entryCases() []entryCase {
	call := func(name, policy, arguments, verdict, warning string) entryCase {
		return entryCase{name, "p.pi", policy, `{"tool": "pay", "input": ` + arguments + `}`, arguments, verdict, warning}
	}
	shelved := func(fields string) string {
		return `{"trigger_type": "event", "entity": "Project", "declarations": ["I shelved Atlas"], "entity_state": {"name": "Atlas", ` + fields + `}}`
	}
	now := time.Now().UTC()
	afterPaying := func(earlier int) string {
		return fmt.Sprintf(`{"trigger_type": "event", "entity": "E", "timestamp": %q, "entity_state": {"x": 200}, "history": [{"timestamp": %q, "entity_state": {"x": %d}}]}`,
			now.Format(time.RFC3339), now.Add(-time.Hour).Format(time.RFC3339), earlier)
	}
	const daily = `entity E { x: number } constraint Daily { rule: E must satisfy sum_over(x, "1 day") <= 500 }`
	token := "ghp_" + "q7Lm2Xv9Tb4Zc8RnW3kD6yHs1Fj5Ga0UeP9o"
	secret := `entity E { note: text } constraint NotTheOldToken { rule: E must satisfy note != "` + token + `" }`
	return []entryCase{
		call("a pass", payEntity+payCap, `{"amount": 5}`, "passed", ""),
		call("a violation", payEntity+payCap, `{"amount": 900}`, "failed", ""),
		call("a missing field", payEntity+payCap, `{"note": "x"}`, "undecided", ""),
		call("a field of another type", payEntity+payCap, `{"amount": "many"}`, "undecided", ""),
		call("a pass beside a rule that is not enforced", unenforcedRule, `{"amount": 5}`, "passed", unenforcedWarning),
		call("a violation beside a rule that is not enforced", unenforcedRule, `{"amount": 900}`, "failed", unenforcedWarning),
		call("a near key", payEntity+payCap, `{"Amount": 900}`, "undecided", ""),
		{name: "a history within the cap", file: "p.pi", policy: daily, document: afterPaying(100), verdict: "passed"},
		{name: "a history over the cap", file: "p.pi", policy: daily, document: afterPaying(400), verdict: "failed"},
		{name: "a declaration that is kept", file: "p.rift", policy: shelvingProgram, document: shelved(`"state": "dormant"`), verdict: "passed"},
		{name: "a forged declared field", file: "p.rift", policy: shelvingProgram, document: shelved(`"state": "active", "declared_shelved_guard": []`), verdict: "failed"},
		{name: "a secret in the policy", file: "p.pi", policy: secret, document: `{"trigger_type": "event", "entity": "E", "entity_state": {"note": "` + token + `"}}`, verdict: "failed"},
	}
}

func TestEveryEntryPointGivesTheSameVerdictAndWarnings(t *testing.T) {
	points := []entryPoint{
		{"library", false, judgeByResolver}, {"library with no state", false, judgeByPolicy}, {"check", false, judgeByCheck},
		{"mcp", false, judgeByMCP}, {"http", false, judgeByHTTP}, {"playground", false, judgeByPlayground},
		{"library with a state", true, judgeByState}, {"test", true, judgeByTest}, {"run", true, judgeByRun},
		{"hook", true, judgeByHook}, {"proxy", true, judgeByProxy},
	}
	for _, c := range entryCases() {
		for _, point := range points {
			if point.needsACall && c.arguments == "" {
				continue
			}
			t.Run(c.name+"/"+point.name, func(t *testing.T) {
				directory := t.TempDir()
				mcpWrite(t, directory, c.file, c.policy)
				verdict, said := point.judge(t, directory, c)
				if verdict != c.verdict {
					t.Errorf("got %q, want %q\n%s", verdict, c.verdict, said)
				}
				if warned := strings.Contains(said, "is not enforced"); warned != (c.warning != "") || !strings.Contains(said, c.warning) {
					t.Errorf("want the warning %q in:\n%s", c.warning, said)
				}
			})
		}
	}
}

func loadEntryCase(t *testing.T, directory string, c entryCase) (policy *govern.Policy, warnings string) {
	policy, err := service.Load(filepath.Join(directory, c.file), service.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return policy, strings.Join(policy.WarningMessages(), "\n")
}

func judgeByResolver(t *testing.T, directory string, c entryCase) (verdict, said string) {
	policy, warnings := loadEntryCase(t, directory, c)
	resolutions, err := policy.NewResolver().Resolve([]byte(c.document), resolver.Options{Now: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	return resolver.Overall(resolutions).String(), warnings
}

func judgeByPolicy(t *testing.T, directory string, c entryCase) (verdict, said string) {
	policy, warnings := loadEntryCase(t, directory, c)
	answer, err := policy.Check(govern.Request{JSON: []byte(c.document)})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results[0].Verdict.String(), warnings
}

func judgeByState(t *testing.T, directory string, c entryCase) (verdict, said string) {
	policy, warnings := loadEntryCase(t, directory, c)
	state, err := service.OpenState(service.Location{State: filepath.Join(directory, "state.json")})
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	answer, err := state.Check(policy, govern.Request{JSON: []byte(c.document)})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results[0].Verdict.String(), warnings
}

// runAtHome runs the program in a directory, which is its home too, and returns its exit code and all that it printed.
func runAtHome(directory, stdin string, args ...string) (code int, said string) {
	command := exec.Command(binary, args...)
	command.Dir, command.Stdin = directory, strings.NewReader(stdin)
	command.Env = append(command.Environ(), "HOME="+directory)
	output, err := command.CombinedOutput()
	return exitStatus(err), string(output)
}

func verdictOfExitCode(code int, said string) (verdict, _ string) {
	return map[int]string{0: "passed", 1: "failed", 3: "undecided"}[code], said
}

func judgeByCheck(_ *testing.T, directory string, c entryCase) (verdict, said string) {
	return verdictOfExitCode(runAtHome(directory, c.document, "check", c.file))
}

func judgeByRun(t *testing.T, directory string, c entryCase) (verdict, said string) {
	mcpWrite(t, directory, "report.json", c.document)
	mcpWrite(t, directory, "continuum.yaml", "systems: [{name: shop, policy: p.pi, observe: {file: report.json}}]")
	return verdictOfExitCode(runAtHome(directory, "", "run"))
}

func judgeByTest(t *testing.T, directory string, c entryCase) (verdict, said string) {
	status := map[string]string{"passed": "satisfied", "failed": "violated", "undecided": "suspended"}[c.verdict]
	mcpWrite(t, directory, "call.json", c.document)
	mcpWrite(t, directory, c.file, c.policy+`test "it" { entity: Pay  given file "call.json"  expect Cap `+status+" }\n")
	code, said := runAtHome(directory, "", "test", c.file)
	if code != 0 {
		return "", said
	}
	return c.verdict, said
}

// verdictOfGate tells a refusal for a violation from one for a rule that could not be checked.
func verdictOfGate(refused bool, said string) (verdict, _ string) {
	switch {
	case !refused:
		return "passed", said
	case strings.Contains(said, "Cap could not be checked"):
		return "undecided", said
	case strings.Contains(said, "Cap: "):
		return "failed", said
	}
	return "", said
}

func judgeByHook(_ *testing.T, directory string, c entryCase) (verdict, said string) {
	event := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "pay", "tool_input": %s}`, directory, c.arguments)
	_, said = runAtHome(directory, event, "hook", "claude", c.file)
	return verdictOfGate(strings.Contains(said, `"permissionDecision"`), said)
}

func judgeByProxy(t *testing.T, directory string, c entryCase) (verdict, said string) {
	server := mcpWrite(t, directory, "server.sh", payServer)
	call := `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"pay","arguments":` + c.arguments + "}}\n"
	_, said = runAtHome(directory, call, "proxy", c.file, "--", "sh", server)
	return verdictOfGate(!strings.Contains(said, "it is paid"), said)
}

// payServer answers every request as if it were both a list of tools and a call of pay.
const payServer = `while read -r line; do
  id=$(printf '%s' "$line" | sed -nE 's/.*"id": ?("[^"]*"|[0-9]+).*/\1/p')
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"pay","inputSchema":{"type":"object"}}],"content":[{"type":"text","text":"it is paid"}]}}\n' "$id"
done
`

func verdictIn(pattern, said string) (verdict, _ string) {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(said); found != nil {
		verdict = strings.ToLower(found[1])
	}
	return verdict, said
}

func judgeByMCP(_ *testing.T, directory string, c entryCase) (verdict, said string) {
	call := mcpCall("check_governance", mcpSource(c.policy), `"source_type": "`+filepath.Ext(c.file)[1:]+`"`, `"state": `+c.document)
	_, said = runAtHome(directory, call+"\n", "mcp")
	return verdictIn(`"verdict":"(\w+)"`, said)
}

func bodyOf(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func judgeByHTTP(t *testing.T, directory string, c entryCase) (verdict, said string) {
	address, _ := dashboard(t, "", "--root", directory)
	request := fmt.Sprintf(`{"policy": %q, "state": %s}`, c.file, c.document)
	said = bodyOf(http.Post(address+"/api/v1/check", "application/json", strings.NewReader(request)))
	return verdictIn(`"verdict":"(\w+)"`, said)
}

// judgeByPlayground opens the policy's page, and sends the form as it came, with the snapshot filled in.
func judgeByPlayground(t *testing.T, directory string, c entryCase) (verdict, said string) {
	address, _ := dashboard(t, "", "--root", directory)
	address += "/playground?policy=" + c.file
	page := bodyOf(http.Get(address))
	source := regexp.MustCompile(`(?s)<textarea[^>]*name="source"[^>]*>\n?(.*?)</textarea>`).FindStringSubmatch(page)
	if source == nil {
		t.Fatalf("the page has no policy:\n%s", page)
	}
	form := url.Values{"source": {html.UnescapeString(source[1])}, "document": {c.document}}
	for _, ticked := range regexp.MustCompile(`name="(\w+)" checked`).FindAllStringSubmatch(page, -1) {
		form.Set(ticked[1], "on")
	}
	said = bodyOf(http.PostForm(address, form))
	return verdictIn(`class="badge[^>]*>.*?\b(Passed|Failed|Undecided)\b`, strings.ReplaceAll(said, "Not fully checked", "Undecided"))
}

func TestRunReadsFilesAsCheckDoes(t *testing.T) {
	const policy = `entity Limits in "*.toml" { cap: number }
constraint Low { rule: Limits must satisfy cap < 5  on_violation: flag }
entity Pod when kind == "Pod" { kind: text  root: boolean }
constraint NotRoot { rule: Pod must satisfy not root  on_violation: flag }`
	const goodPod = `{"kind": "Pod", "root": false}`
	for name, c := range map[string]struct {
		file, content string
		want          int
	}{
		"a file that an entity's glob names": {"a.toml", "cap = 9", 1},
		"a file that no glob names":          {"b.json", `{"cap": 9}`, 0},
		"a List":                             {"b.json", `{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Pod", "root": true}]}`, 1},
		"a kind that nearly matches":         {"b.json", `{"kind": "pod", "root": true}`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			mcpWrite(t, directory, "p.pi", policy)
			mcpWrite(t, directory, "files/pod.json", goodPod)
			mcpWrite(t, directory, "files/"+c.file, c.content)
			mcpWrite(t, directory, "continuum.yaml", "systems: [{name: shop, policy: p.pi, observe: {file: files}}]")
			for _, command := range []string{"check p.pi files", "run"} {
				if code, said := runAtHome(directory, "", strings.Fields(command)...); code != c.want {
					t.Errorf("%s: got %d, want %d\n%s", command, code, c.want, said)
				}
			}
		})
	}
}

func TestARuleThatAUsedPolicyDoesNotEnforceIsWarnedOf(t *testing.T) {
	c := entryCase{file: "p.pi", document: `{"tool": "pay", "input": {"amount": 5}}`, arguments: `{"amount": 5}`}
	for _, point := range []entryPoint{{"library", false, judgeByPolicy}, {"check", false, judgeByCheck}, {"run", true, judgeByRun}, {"hook", true, judgeByHook}} {
		directory := t.TempDir()
		mcpWrite(t, directory, "org.pi", unenforcedRule)
		mcpWrite(t, directory, c.file, `use "org.pi"`)
		if verdict, said := point.judge(t, directory, c); verdict != "passed" || !strings.Contains(said, "in org.pi, "+unenforcedWarning) {
			t.Errorf("%s: got %q\n%s", point.name, verdict, said)
		}
	}
}
