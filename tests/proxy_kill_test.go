package tests

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"continuum/tests/postgrestest"
)

// A mortalProxy has cat for its server, so the test hears each call that is let
// through, and can send the server's answer to it too.
type mortalProxy struct {
	*mcpPipe
	command *exec.Cmd
}

func startMortalProxy(t *testing.T, policy string, state []string, server ...string) mortalProxy {
	command := exec.Command(binary, append(append([]string{"proxy", policy, "--now", "2026-05-01"}, state...), append([]string{"--"}, server...)...)...)
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), command.Wait() })
	p := mortalProxy{&mcpPipe{t: t, in: in, out: bufio.NewReader(out)}, command}
	p.hears(`{"id": 0, "method": "tools/list"}`, "tools/list")
	p.hears(`{"id": 0, "result": {"tools": [{"name": "refund"}, {"name": "write_file"}]}}`, "refund")
	return p
}

func (p mortalProxy) hears(message, want string) {
	p.t.Helper()
	fmt.Fprintln(p.in, message)
	if line, _ := p.out.ReadString('\n'); !strings.Contains(line, want) {
		p.t.Fatalf("%s: got %q, want %q", message, line, want)
	}
}

func TestAProxyKeepsItsPolicyFromTheAgentAndFilesFromItsLog(t *testing.T) {
	folder := t.TempDir()
	mcpWrite(t, folder, "limits.pi", "const most = 1")
	policy := mcpWrite(t, folder, "policy.pi", `use "limits.pi"
domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Call { writes: sequence(text)  gate_files: sequence(text) }
constraint Own { priority: high  on_violation: flag  rule: Call must satisfy none(writes, # in gate_files) }
enforce { entity: Call  constraints: [Own] }`)
	p := startMortalProxy(t, policy, []string{"--root", folder}, "cat")
	p.hears(mcpCall("write_file", `"path": "limits.pi"`), "Own")
	p.hears(mcpCall("write_file", `"path": "diary.txt"`, `"content": "dear reader"`), "dear reader")
	if log, _ := os.ReadFile(filepath.Join(folder, ".continuum", "state.json.log")); strings.Contains(string(log), "dear reader") || !strings.Contains(string(log), "diary.txt") {
		t.Errorf("got %s", log)
	}
	state := filepath.Join(folder, ".continuum", "state.json")
	continuum(t, 0, "audit", "replay", policy, "--state", state)
	adviser := startMCP(t, folder, "--policy", policy, "--state", state)
	if !adviser.check(`"dry_run": true`, `"entity": "*"`, `"state": {"writes": ["a"], "gate_files": []}`).Passed {
		t.Error("the call would not pass")
	}
}

func TestCallsStayCountedWhenAProxyOrItsServerDies(t *testing.T) {
	for name, locate := range map[string]func(*testing.T) []string{
		"file": func(t *testing.T) []string { return []string{"--state", filepath.Join(t.TempDir(), "state.json")} },
		"postgres": func(t *testing.T) []string {
			return []string{"--state", postgrestest.URL(t), "--system", postgrestest.System()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			const through = "tools/call"
			source, _ := os.ReadFile("../examples/refund-proxy/policy.pi")
			folder, state := t.TempDir(), locate(t)
			policy := mcpWrite(t, folder, "policy.pi", string(source))
			killed, survivor := startMortalProxy(t, policy, state, "cat"), startMortalProxy(t, policy, state, "cat")
			killed.hears(refundOf("A", "200"), through)
			killed.hears(`{"id": 7, "error": {"code": 1, "message": "the bank is down"}}`, "down")
			killed.hears(refundOf("A", "200"), through)
			_ = killed.command.Process.Kill()

			bereft := startMortalProxy(t, policy, state, "sh", "-c", `for step in 1 2; do read line; echo "$line"; done; read call; exit 9`)
			bereft.hears(refundOf("A", "150"), "exit status 9")
			if bereft.command.Wait() == nil {
				t.Error("the proxy ended well, though its server did not")
			}
			survivor.hears(refundOf("A", "151"), "= 501")
			survivor.hears(refundOf("A", "150"), through)

			// With calls pending, a person changes what is summed, and resets the counts.
			mcpWrite(t, folder, "policy.pi", strings.NewReplacer(`"today"`, `"2 hours"`, "= 500", "= 520").Replace(string(source)))
			signed := append([]string{"--by", "lead", "--reason", "a trial"}, state...)
			continuum(t, 0, append([]string{"review", "accept-policy", policy}, signed...)...)
			continuum(t, 0, append([]string{"review", "reset", "--all"}, signed...)...)
			survivor.hears(`{"id": 7, "result": {"isError": true}}`, "isError")
			survivor.hears(refundOf("A", "171"), "= 521")
			survivor.hears(refundOf("A", "170"), through)
			continuum(t, 0, append([]string{"audit", "verify"}, state...)...)
		})
	}
}
