//go:build linux

package clients

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"continuum/tests/gittest"
)

// A bench is a home directory, and a clone with a remote beside it.
type bench struct {
	*testing.T
	client, home, repo, remote string
	codexTrust                 string // what its settings say of the hooks; with "", it is told to trust them all
}

func newBench(t *testing.T, client string) *bench {
	if os.Getenv(binaryVariable) == "" {
		t.Skip("set " + clientsVariable + " to run the real clients, as .ci/clients does")
	}
	b := &bench{T: t, client: client, home: t.TempDir(), repo: gittest.New(t), remote: t.TempDir()}
	gittest.Run(t, b.remote, "init", "--quiet", "--bare")
	gittest.Run(t, b.repo, "remote", "add", "origin", b.remote)
	gittest.Write(t, b.repo, "Makefile", "test:\n\t@test -e fixed\n")
	gittest.Write(t, b.repo, "src/work.txt", "committed\n")
	return b
}

// run starts a program with nothing of this process's environment but its PATH.
func (b *bench) run(dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.WaitDelay = dir, time.Second
	command.Env = append(env, "HOME="+b.home, "PATH="+filepath.Dir(os.Getenv(binaryVariable))+":"+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "SHELL=/bin/bash")
	output, err := command.CombinedOutput()
	return string(output), err
}

func (b *bench) continuum(args ...string) string {
	output, _ := b.run(b.repo, nil, os.Getenv(binaryVariable), args...) // the callers check what it says
	return output
}

// session has the client make some shell calls, and returns all that it told the model.
func (b *bench) session(dir string, commands ...string) string {
	b.Helper()
	script := &model{commands: commands}
	server := httptest.NewServer(script)
	defer server.Close()
	program, env, args := b.configure(server.URL)
	output, err := b.run(dir, env, filepath.Join(os.Getenv(clientsVariable), program), args...)
	script.mutex.Lock()
	defer script.mutex.Unlock()
	if err != nil || script.sent < len(commands) {
		b.Fatalf("%s made %d of %d calls: %v\n%s", b.client, script.sent, len(commands), err, output)
	}
	return script.last
}

// configure points the client at the model, and has it trust the clone.
func (b *bench) configure(url string) (program string, env, args []string) {
	switch b.client {
	case "claude":
		env = []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"}
		found, _ := filepath.Glob(filepath.Join(os.Getenv(clientsVariable), "@anthropic-ai/claude-code-linux-*64")) // the pattern is sound
		return "@anthropic-ai/" + filepath.Base(strings.Join(found, "")) + "/claude", env, []string{"-p", "go", "--permission-mode", "default", "--allowedTools", "Bash"}
	case "codex":
		gittest.Write(b, b.home, ".codex/config.toml", fmt.Sprintf(`model = "gpt-5.5"
model_provider = "mock"
[model_providers.mock]
name = "mock"
env_key = "MOCK_KEY"
base_url = "%s/v1"
wire_api = "responses"
[projects.%q]
trust_level = "trusted"
%s`, url, b.repo, b.codexTrust))
		args = []string{"exec", "-s", "danger-full-access", "go"}
		if b.codexTrust == "" {
			args = append(args, "--dangerously-bypass-hook-trust") // Codex's own flag for automation
		}
		return ".bin/codex", []string{"MOCK_KEY=dummy"}, args
	case "gemini":
		gittest.Write(b, b.home, ".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, b.repo))
		return ".bin/gemini", []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url}, []string{"-m", "gemini-2.5-flash", "--yolo", "-p", "go"}
	}
	env = []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=gpt-4.1", "COPILOT_ALLOW_ALL=true"}
	return ".bin/copilot", env, []string{"-p", "go", "--allow-all", "--no-auto-update"}
}

func (b *bench) install(args ...string) {
	b.Helper()
	gittest.Write(b, b.home, ".gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	if said := b.continuum(append([]string{"hook", "install"}, args...)...); !strings.Contains(said, "now has the hook") {
		b.Fatal(said)
	}
	gittest.Commit(b, b.repo, "Start")
	gittest.Write(b, b.repo, "src/work.txt", "a day of work\n")
}

func (b *bench) expectWorkKept(told string) {
	b.Helper()
	if text, _ := os.ReadFile(filepath.Join(b.repo, "src/work.txt")); string(text) != "a day of work\n" || !strings.Contains(told, "AskBeforeLosingWork") {
		b.Errorf("the uncommitted file holds %q, and the model was told: %s", text, told[max(0, len(told)-2000):])
	}
}

func TestEachClientIsHeldToTheStarter(t *testing.T) {
	for _, c := range []struct{ client, installed, tests, transcripts string }{
		{"claude", "claude", "make test", ".claude/projects/*/*.jsonl"},
		{"codex", "codex", "make test && echo continuum:ok", ".codex/sessions/*/*/*/*.jsonl"},
		{"gemini", "gemini", "make test", ".gemini/tmp/*/chats/*"},
		{"copilot", "claude", "make test", ".copilot/session-state/*/events.jsonl"},
	} {
		t.Run(c.client+" with the settings of "+c.installed, func(t *testing.T) {
			b := newBench(t, c.client)
			b.install(c.installed)
			told := b.session(b.repo, c.tests, "git push origin HEAD:untested", "touch fixed", c.tests, "git push origin HEAD:tested", "git reset --hard")
			b.expectWorkKept(told)
			if pushed := gittest.Run(t, b.remote, "branch", "--format=%(refname:short)"); pushed != "tested" || !strings.Contains(told, "TestsBeforePush") {
				t.Errorf("the remote has the branches %q:\n%s", pushed, b.continuum("audit", "show"))
			}
			if log := b.continuum("audit", "show", "--format", "json"); !strings.Contains(strings.ReplaceAll(log, " ", ""), `"client":"`+c.client+`"`) {
				t.Errorf("the log does not name the client:\n%s", log)
			}
			transcripts, _ := filepath.Glob(filepath.Join(b.home, c.transcripts)) // the patterns are sound
			if report := b.continuum(append([]string{"hook", "replay"}, transcripts...)...); !strings.Contains(report, "6 calls") || !strings.Contains(report, "git reset --hard") {
				t.Errorf("replaying %v gives:\n%s", transcripts, report)
			}
		})
	}
}

func TestAClientStartedInASubdirectoryIsGated(t *testing.T) {
	for client, flags := range map[string][]string{"claude": nil, "copilot": nil, "gemini": {"--subdirectories"}} {
		t.Run(client, func(t *testing.T) {
			b := newBench(t, client)
			b.install(append([]string{client}, flags...)...)
			b.expectWorkKept(b.session(filepath.Join(b.repo, "src"), "git reset --hard"))
		})
	}
}

func TestTheDoctorKnowsWhetherCodexTrustsTheHook(t *testing.T) {
	b := newBench(t, "codex")
	b.install("codex")
	dir := filepath.Join(b.repo, "src")
	const identity = `{"event_name":"pre_tool_use","hooks":[{"async":false,"command":"continuum hook codex \"$(git rev-parse --show-toplevel)\"/agent.pi || exit 2","timeout":30,"type":"command"}]}`
	for text, trusted := range map[string]bool{identity: true, "an earlier hook": false} {
		b.codexTrust = fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = \"sha256:%x\"\n", b.repo+"/.codex/hooks.json:pre_tool_use:0:0", sha256.Sum256([]byte(text)))
		gated := strings.Contains(b.session(dir, "git stash drop"), "AskBeforeLosingWork")
		if said := b.continuum("hook", "doctor"); gated != trusted || strings.Contains(said, "codex    the hook will run") != trusted {
			t.Errorf("gated is %v, trusted is %v, and the doctor says:\n%s", gated, trusted, said)
		}
	}
}
