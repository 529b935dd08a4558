package tests

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// dashboard starts continuum serve, and returns its address, and what ends it and gives all that it printed.
func dashboard(t *testing.T, callersToken string, flags ...string) (url string, stop func() string) {
	t.Helper()
	command := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	command.Env = append(os.Environ(), fmt.Sprintf("CONTINUUM_TOKEN=%s", callersToken))
	pipe, _ := command.StderrPipe()
	command.Stdout = command.Stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	printed := bufio.NewReader(pipe)
	first, _ := printed.ReadString('\n')
	url, started := strings.CutPrefix(strings.TrimSpace(first), "Serving the dashboard at ")
	if !started {
		t.Fatal(first)
	}
	return url, func() string {
		_ = command.Process.Signal(os.Interrupt)
		rest, _ := io.ReadAll(printed)
		if err := command.Wait(); err != nil {
			t.Errorf("it did not stop cleanly: %v", err)
		}
		return first + string(rest)
	}
}

func dashboardSays(t *testing.T, status int, words, url, token, body string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodGet, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if body != "" {
		request.Method = http.MethodPost
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(answer), words) {
		t.Errorf("%s: got %s, want %d with %q:\n%.2000s", url, response.Status, status, words, answer)
	}
}

func TestAnAgentThatMayCheckCannotApproveItself(t *testing.T) {
	root, file, agent := t.TempDir(), filepath.Join(t.TempDir(), "word"), "the-agents-own"
	url, stop := dashboard(t, agent, "--root", root, "--token-file", file, "--policy", "../examples/refunds/policy.pi", "--state", filepath.Join(root, "shop/state.json"))
	kept, _ := os.ReadFile(file)
	reviewer := strings.TrimSpace(string(kept))
	const refund, approve = `{"entity": "Request", "state": {"customer": "c1", "action": "refund", "amount": 300}}`, `{"act": "approve", "review": 2, "by": "Sam", "reason": "agreed"}`
	dashboardSays(t, 401, "token", url+"/", "", "")
	dashboardSays(t, 200, `"passed":false`, url+"/api/v1/check", agent, refund)
	dashboardSays(t, 400, "a policy of its own", url+"/api/v1/check", agent, `{"source": "domain d {}", "state": {}}`)
	dashboardSays(t, 403, "reviewer's token", url+"/api/v1/systems/shop/decisions", agent, approve)
	dashboardSays(t, 200, "Approved", url+"/api/v1/systems/shop/decisions", reviewer, approve)
	dashboardSays(t, 200, `"passed":true`, url+"/api/v1/check", agent, refund)
	if printed := stop(); strings.Contains(printed, agent) || strings.Contains(printed, reviewer) {
		t.Errorf("a token was logged: %s", printed)
	}
	continuum(t, 0, "audit", "verify", "--state", filepath.Join(root, "shop/state.json"))
}

func TestTheDashboardReadsAFolderThatV02ReallyWrote(t *testing.T) {
	url, stop := dashboard(t, "", "--root", shared(t, "samples/persisted"))
	dashboardSays(t, 200, "3 violations kept", url+"/", "", "")
	dashboardSays(t, 200, "scope_flag is True, expected False", url+"/systems/state.json", "", "")
	dashboardSays(t, 200, "The rule ConsistencyGuard was broken", url+"/systems/state.json/records/2026-05-29_163949.txt", "", "")
	if printed := stop(); !strings.Contains(printed, "Reviewing is off") {
		t.Errorf("with no terminal, it printed %s", printed)
	}
}

func TestTheDashboardNeverShowsTheLastGreenAnswerOfAnObserverThatIsDown(t *testing.T) {
	root := t.TempDir()
	mcpWrite(t, root, "health.pi", `domain health { audit_interval: 5 minutes } arbiter A { never_acceptable: [] } entity Report { colour: text }
constraint NotRed { priority: high on_violation: escalate rule: Report must satisfy colour != "red" } enforce { entity: Report constraints: [NotRed] }`)
	mcpWrite(t, root, "continuum.yaml", "systems:\n  - {name: search, policy: health.pi, entity: Report, observe: {file: report.json}}\n")
	url, _ := dashboard(t, "", "--root", root)
	says := func(status int, words, path string) { t.Helper(); dashboardSays(t, status, words, url+path, "", "") }
	run := func() { _ = exec.Command(binary, "run", root).Run() } // its status is that of the report
	says(503, "search: it has never run", "/healthz")

	report := mcpWrite(t, root, "report.json", `{"colour": "green"}`)
	run()
	says(200, `"condition":"passing"`, "/api/v1/systems/search")
	says(200, `"total":1,`, "/api/v1/systems")
	says(200, "ok", "/healthz")

	if err := os.Remove(report); err != nil {
		t.Fatal(err)
	}
	run()
	says(200, "Not working", "/")
	says(200, "report.json", "/systems/search")
	says(503, "reached no verdict", "/healthz")
	says(200, `continuum_state{system="search",state="error"} 1`, "/metrics")

	mcpWrite(t, root, "report.json", `{"colour": "red"}`)
	run()
	says(200, "1 for review", "/review")
	says(200, `"total":1,`, "/api/v1/systems/search/records?show=acts") // binding the policy, and no run
}
