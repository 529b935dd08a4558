package tests

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// A nodeKit is Node, with the TypeScript SDK, the reference servers and the conformance suite.
type nodeKit struct{ node, modules, scripts string }

func needNodeKit(t *testing.T) nodeKit {
	home := os.Getenv("CONTINUUM_TEST_MCP_NODE")
	if home == "" {
		t.Skip("needs the MCP packages from npm; source .ci/mcp-sdk")
	}
	// A script finds its imports beside it.
	kit := nodeKit{filepath.Join(home, "bin", "node"), filepath.Join(home, "node_modules"), t.TempDir()}
	if err := cmp.Or(os.CopyFS(kit.scripts, os.DirFS("mcpclient")), os.Symlink(kit.modules, filepath.Join(kit.scripts, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	return kit
}

func (k nodeKit) program(name string) string {
	return filepath.Join(k.modules, "@modelcontextprotocol", name, "dist", "index.js")
}

func needPythonSDK(t *testing.T) string {
	python := cmp.Or(os.Getenv("CONTINUUM_TEST_MCP_PYTHON"), "python3")
	if exec.Command(python, "-c", "from mcp import Client").Run() != nil {
		t.Skip("needs the MCP SDK for Python; source .ci/mcp-sdk")
	}
	return python
}

// serving starts a command, and returns the address that it announces on stderr.
func serving(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	messages, _ := command.StderrPipe()
	mcpRun(t, command, func() error { return command.Process.Signal(syscall.SIGTERM) })
	var said string
	for lines := bufio.NewScanner(messages); lines.Scan(); said += lines.Text() + "\n" {
		if url, found := strings.CutPrefix(lines.Text(), "Serving MCP at "); found {
			go func() { _, _ = io.Copy(io.Discard, messages) }()
			return url
		}
	}
	t.Fatalf("it does not listen:\n%s", said)
	return ""
}

func listeningProxy(t *testing.T, policy string, args ...string) string {
	t.Helper()
	return serving(t, exec.Command(binary, append([]string{"proxy", policy, "--listen", "127.0.0.1:0"}, args...)...))
}

func runsToTheEnd(t *testing.T, command ...string) {
	t.Helper()
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil || !strings.Contains(string(output), "done\n") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestTheProxyBetweenThePythonSDKAndTheFilesystemServer(t *testing.T) {
	python, kit := needPythonSDK(t), needNodeKit(t)
	work, _ := filepath.EvalSymlinks(t.TempDir())
	policy := mcpWrite(t, t.TempDir(), "files.pi", `entity Call { writes: sequence(text) }
constraint KeepNotes { rule: Call must satisfy "notes.txt" not in writes }
constraint AskFirst { gate: ask  rule: Call must satisfy "plan.txt" not in writes }`)
	runsToTheEnd(t, python, "mcpclient/proxied.py", binary, policy, kit.node, kit.program("server-filesystem"), work)
	if _, err := os.Stat(filepath.Join(filepath.Dir(policy), ".continuum", ".gitignore")); err != nil {
		t.Errorf("git would take the log: %v", err)
	}
}

func TestThePythonSDKIsAskedThroughAProxyOfARemoteAndALocalServer(t *testing.T) {
	python, directory := needPythonSDK(t), t.TempDir()
	const source = `entity Call { server: text }
constraint AskFirst { gate: ask  rule: Call must satisfy server != "one" }`
	config := mcpWrite(t, directory, "servers.json", fmt.Sprintf(`{"mcpServers": {"one": {"url": %q}, "two": {"command": %q, "args": ["mcp"]}}}`, listenMCP(t, ""), binary))
	runsToTheEnd(t, python, "mcpclient/asked.py", listeningProxy(t, mcpWrite(t, directory, "p.pi", source), "--config", config), source)
}

func TestTheTypeScriptSDKUsesThreeServersUnderAPolicyWrittenFromThem(t *testing.T) {
	kit := needNodeKit(t)
	directory, _ := filepath.EvalSymlinks(t.TempDir())
	work := filepath.Dir(mcpWrite(t, directory, "work/notes.txt", ""))
	config := mcpWrite(t, directory, "servers.json", fmt.Sprintf(`{"mcpServers": {
		"files": {"command": %[1]q, "args": [%[2]q, %[3]q]},
		"memory": {"command": %[1]q, "args": [%[4]q], "env": {"MEMORY_FILE_PATH": %[5]q}},
		"everything": {"command": %[1]q, "args": [%[6]q, "stdio"]}}}`,
		kit.node, kit.program("server-filesystem"), work, kit.program("server-memory"), filepath.Join(directory, "graph"), kit.program("server-everything")))
	start := exec.Command(binary, "init", "mcp", "--config", config)
	start.Dir = directory
	if output, err := start.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	written, _ := os.ReadFile(filepath.Join(directory, "mcp.pi"))
	if !regexp.MustCompile(`entity_names: +sequence\(text\) +from "input.entityNames"`).Match(written) {
		t.Errorf("got\n%s", written)
	}
	continuum(t, 0, "test", filepath.Join(directory, "mcp.pi"))
	continuum(t, 0, "fmt", "--check", filepath.Join(directory, "mcp.pi"))
	policy := mcpWrite(t, directory, "mcp.pi", string(written)+`
entity Traffic { server: text  tool: text }
constraint NoEnvironment { rule: Traffic must satisfy tool != "get-env" }
constraint NothingLeaves { rule: Traffic must satisfy server != "everything" or count_over(server == "memory") == 0 }`)
	runsToTheEnd(t, kit.node, filepath.Join(kit.scripts, "gateway.mts"), listeningProxy(t, policy, "--config", config), work)
	state := filepath.Join(directory, ".continuum", "state.json")
	continuum(t, 0, "audit", "verify", "--state", state)
	continuum(t, 0, "audit", "replay", policy, "--state", state)
}

// The suite's scenarios and checks that cannot apply.
const (
	// These need a server with the suite's own sample of a JSON Schema, or that closes a stream half way.
	needsMoreFixtures = `^server-(json-schema-2020-12|server-sse-polling)-`
	// continuum mcp has its own tools only, and no prompts, resources, completion or log.
	needsTheFixture = needsMoreFixtures + `|^server-(tools-call|elicitation|input-required-result|http-custom-header|prompts|resources|completion|logging)-` +
		`| sep-2549-(prompts|resources)-| Not testable: server does not list the diagnostic tool`
)

func TestConformance(t *testing.T) {
	kit := needNodeKit(t)
	t.Setenv("FIXTURE_TOKEN", "sesame")
	const counting = `entity Call { tool: text }
constraint Many { rule: Call must satisfy count_over(true) < 1000 }`
	proxyOf := func(args ...string) string {
		return listeningProxy(t, mcpWrite(t, t.TempDir(), "p.pi", counting), args...)
	}
	server, fixture := listenMCP(t, ""), serving(t, exec.Command(kit.node, filepath.Join(kit.scripts, "fixture.mts")))
	for _, c := range []struct{ name, url, revision, excused string }{
		{"the server", server, "2025-11-25", needsTheFixture},
		{"the server", server, "2026-07-28", needsTheFixture},
		{"the proxy", proxyOf("--url", fixture, "--header", "Authorization: Bearer ${FIXTURE_TOKEN}"), "2025-11-25", needsMoreFixtures},
		{"the proxy", proxyOf("--", binary, "mcp"), "2026-07-28", needsTheFixture},
	} {
		t.Run(c.name+" "+c.revision, func(t *testing.T) {
			results, excused, passed := t.TempDir(), regexp.MustCompile(c.excused), 0
			output, _ := exec.Command(kit.node, kit.program("conformance"), "server", "--url", c.url, "--suite", "all", "--spec-version", c.revision, "-o", results).CombinedOutput()
			reports, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
			for _, report := range reports {
				var checks []struct{ ID, Status, ErrorMessage string }
				text, err := os.ReadFile(report)
				if err = cmp.Or(err, json.Unmarshal(text, &checks)); err != nil {
					t.Fatal(err)
				}
				for _, check := range checks {
					line := filepath.Base(filepath.Dir(report)) + " " + check.ID + " " + check.ErrorMessage
					if check.Status == "SUCCESS" {
						passed++
					} else if check.Status == "FAILURE" && (check.ID == "wire-schema-valid" || !excused.MatchString(line)) {
						t.Error(line)
					}
				}
			}
			const fewest = 30
			if passed < fewest {
				t.Errorf("only %d checks passed:\n%.5000s", passed, output)
			}
			t.Logf("%d checks passed", passed)
		})
	}
}
