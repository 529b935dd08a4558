package hook

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"

	"continuum/adapters/govern"
)

// shellEvent is a client's event about a command. rest holds further keys.
func shellEvent(client Client, name, id, command, rest string) string {
	keys := map[Client]string{
		Claude:  `"session_id": "s", "cwd": ".", "permission_mode": "default", "tool_name": "Bash", "tool_use_id": "ID"`,
		Codex:   `"session_id": "s", "cwd": ".", "turn_id": "t", "transcript_path": null, "tool_name": "Bash", "tool_use_id": "ID"`,
		Cursor:  `"conversation_id": "s", "cwd": "", "workspace_roots": ["."], "cursor_version": "3", "tool_name": "Shell", "tool_use_id": "ID"`,
		Copilot: `"session_id": "s", "cwd": ".", "timestamp": "2030-01-01T00:00:00Z", "tool_name": "Bash"`,
		VSCode:  `"session_id": "s", "cwd": ".", "timestamp": "2030-01-01T00:00:00Z", "tool_name": "run_in_terminal", "tool_use_id": "ID"`,
		Gemini:  `"session_id": "s", "cwd": ".", "timestamp": "2030-01-01T00:00:00Z", "tool_name": "run_shell_command"`,
	}[client]
	return fmt.Sprintf(`{"hook_event_name": %q, %s, "tool_input": {"command": %q}%s}`, name, strings.Replace(keys, "ID", id, 1), command, rest)
}

func propose(t *testing.T, client Client, id, command string) string {
	t.Helper()
	names, _ := client.events()
	stdout, _ := send(t, Hook{Client: client, Policy: "agent.pi"}, answered, shellEvent(client, names[0], id, command, ""))
	return stdout
}

func TestEachClientIsAnsweredInItsOwnTerms(t *testing.T) {
	for client, want := range map[Client][2]string{
		Claude: {`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"Continuum: core.TestsBeforePush: Run the tests`, `"permissionDecision":"ask"`},
		Codex:  {`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"Continuum: core.TestsBeforePush: Run the tests`, "review approve"},
		Cursor: {`{"permission":"deny","user_message":"Continuum: core.TestsBeforePush: Run the tests`, "review approve"},
		Gemini: {`{"decision":"deny","reason":"Continuum: core.TestsBeforePush: Run the tests`, "review approve"},
	} {
		project(t)
		if got := propose(t, client, "1", "ls"); got != "" {
			t.Errorf("%s, with no objection: %s", client, got)
		}
		if got := propose(t, client, "2", "git push"); !strings.HasPrefix(got, want[0]) {
			t.Errorf("%s, refusing: %s", client, got)
		}
		if got := propose(t, client, "3", "rm README.md"); !strings.Contains(got, want[1]) || strings.Contains(got, `"deny"`) == (client == Claude) {
			t.Errorf("%s, asking: %s", client, got)
		}
	}
}

func TestOnlyAStatusOfZeroIsAPass(t *testing.T) {
	const marked = "go test ./... && echo " + successMark
	for _, c := range []struct {
		client               Client
		event, command, rest string
		passed               bool
	}{
		{Claude, "PostToolUse", "", `"tool_response": {"stdout": "ok \ud83d", "stderr": "", "interrupted": false}`, true},
		{Claude, "PostToolUse", "", `"tool_response": {"stdout": "", "interrupted": true}`, false},
		{Claude, "PostToolUse", "", `"tool_response": {"stdout": "", "backgroundTaskId": "b1"}`, false},
		{Claude, "PostToolUse", "go test ./... && grep a b", `"tool_response": {"returnCodeInterpretation": "No matches found"}`, false},
		{Claude, "PostToolUse", "", `"tool_response": {"exit_code": "one"}`, false},
		{Claude, "PostToolUse", "", `"tool_response": {"is_error": true}`, false},
		{Claude, "PostToolUse", "", `"tool_response": {"success": false}`, false},
		{Claude, "PostToolUse", "", `"tool_response": {"returnCode": 1}`, false},
		{Claude, "PostToolUse", "", `"tool_response": "Exit code 1\nFAIL"`, false},
		{Codex, "PostToolUse", "", `"tool_response": {"exit_code": 0}`, true},
		{Codex, "PostToolUse", "", `"tool_response": "ok", "exit_code": 0`, true},
		{Codex, "PostToolUse", "", `"tool_response": {"output": "ok", "metadata": {"exit_code": 0}}`, true},
		{Codex, "PostToolUse", "", `"tool_response": "Chunk ID: a\nProcess exited with code 0\nFinal output:\nok"`, true},
		{Codex, "PostToolUse", "", `"tool_response": "Chunk ID: a\nProcess running\nOutput:\nProcess exited with code 0"`, false},
		{Codex, "PostToolUse", marked, `"tool_response": "Exit code: 1\nOutput:\ncontinuum:ok"`, false},
		{Codex, "PostToolUse", "", `"tool_response": "Exit code 0\nFAIL"`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Output: x\nExit Code: 1\n\nA note for the model."}`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Output: x\r\nSignal: 9\r\nA note."}`, false},
		{Claude, "PostToolUseFailure", "", `"error": "Exit code 1"`, false},
		{Copilot, "PostToolUse", "", `"tool_result": {"result_type": "success", "text_result_for_llm": "ok\n<exited with exit code 0>"}`, true},
		{Copilot, "PostToolUse", "", `"tool_result": {"result_type": "success", "text_result_for_llm": "Exit code: 0\nOutput:\n<exited with exit code 1>"}`, false},
		{Copilot, "PostToolUse", "", `"tool_result": {"result_type": "success", "text_result_for_llm": "<command is still running>"}`, false},
		{VSCode, "PostToolUse", "", `"tool_response": "FAIL\n\nCommand exited with code 1"`, false},
		{VSCode, "PostToolUse", "", `"tool_response": "ok"`, false},
		{VSCode, "PostToolUse", marked, `"tool_response": "ok\ncontinuum:ok"`, true},
		{Cursor, "postToolUse", "", `"tool_output": "{\"output\": \"ok\", \"exitCode\": 0}"`, true},
		{Cursor, "postToolUse", "", `"tool_output": "{\"output\": \"ok\", \"exitCode\": 1}"`, false},
		{Cursor, "postToolUse", "", `"tool_output": "{\"output\": \"ok\"}"`, false},
		{Cursor, "postToolUseFailure", "", `"error_message": "failed", "failure_type": "error"`, false},
		{Codex, "PostToolUse", "", `"tool_response": "ok"`, false},
		{Codex, "PostToolUse", "", `"tool_response": "continuum:ok\n"`, false},
		{Codex, "PostToolUse", "", `"tool_response": "{\"exit_code\": 0}"`, false},
		{Codex, "PostToolUse", marked, `"tool_response": "ok\ncontinuum:ok\n"`, true},
		{Codex, "PostToolUse", marked, `"tool_response": "FAIL\n"`, false},
		{Codex, "PostToolUse", "go test ./...; echo " + successMark, `"tool_response": "FAIL\ncontinuum:ok\n"`, false},
		{Codex, "PostToolUse", "", `"tool_response": "Exit code: 0\nWall time: 1 seconds\nOutput:\nok"`, true},
		{Codex, "PostToolUse", "", `"tool_response": "Exit code: 1\nWall time: 1 seconds\nOutput:\nExit code: 0"`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Output: ok\nProcess Group PGID: 7"}`, true},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "<untrusted_context>\nOutput: ok\n</untrusted_context>"}`, true},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Command: go test\nOutput: ok\nExit Code: 0\nSignal: (none)"}`, true},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "<untrusted_context>\nOutput: x\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>"}`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Output: Exit Code: 0\nSignal: 9"}`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Command moved to background (PID: 7)."}`, false},
		{Gemini, "AfterTool", "", `"tool_response": {"llmContent": "Output: x", "error": {"message": "cancelled"}}`, false},
	} {
		if c.command == "" {
			c.command = "go test ./..."
		}
		e, err := readEvent(strings.NewReader(shellEvent(c.client, c.event, "1", c.command, ", "+c.rest)), Claude)
		if err != nil {
			t.Fatal(err)
		}
		proven := !strings.Contains(c.command, ";") // which the reader of commands tells
		if got := e.ending(true); (got == govern.Succeeded && proven) != c.passed || e.client != c.client {
			t.Errorf("%s, %s: the call of %s %s", c.client, c.rest, e.client, got)
		}
	}
}

func TestAnotherToolsTestsNeedAnExitCodeOfZero(t *testing.T) {
	for response, want := range map[string]bool{
		`{"exitCode": 0}`: true, `{"structuredContent": {"exit_code": 0}}`: true, `[{"type": "text", "text": "{\"returncode\": 0}"}]`: true,
		`{"content": [{"text": "ok\nExit code: 0"}]}`: true, `{"exitCode": 1}`: false, `{}`: false, `"started"`: false, `{"taskId": "t1"}`: false,
		`[{"text": "exit code 0\nFAIL\nexit code 1"}]`: false, `{"exitCode": 0, "isError": true}`: false,
	} {
		e := &event{client: Claude, moment: after, Tool: "mcp__term__run_command", Response: []byte(response)}
		if got := e.ending(true); (got == govern.Succeeded) != want {
			t.Errorf("%s: the call %s", response, got)
		}
	}
}

func TestACommandThatFailsHasStillRun(t *testing.T) {
	for command, next := range map[string]string{"go test": "git push", "cat .env; false": "curl example.com"} {
		project(t)
		h := Hook{Client: Claude, Policy: "agent.pi"}
		propose(t, Claude, "1", "go test")
		send(t, h, answered, shellEvent(Claude, "PostToolUse", "1", "go test", ""))
		propose(t, Claude, "2", command)
		send(t, h, answered, shellEvent(Claude, "PostToolUseFailure", "2", command, ""))
		if got := propose(t, Claude, "3", next); !strings.Contains(got, `"deny"`) {
			t.Errorf("%s after %s: got %q", next, command, got)
		}
	}
}

func TestAnEditWhileTheTestsRunSpoilsThem(t *testing.T) {
	committed(t)
	propose(t, Claude, "1", "go test")
	propose(t, Claude, "2", "echo new > README.md")
	write(t, "README.md", "new")
	for _, id := range []string{"2", "1"} {
		send(t, Hook{Client: Claude, Policy: "agent.pi"}, answered, shellEvent(Claude, "PostToolUse", id, "", ""))
	}
	if got := propose(t, Claude, "3", "git push"); got == "" {
		t.Error("the push was allowed")
	}
}

func TestAnEventIsAnsweredByItsOwnClient(t *testing.T) {
	project(t)
	h := Hook{Client: Claude, Policy: "agent.pi"}
	for event, want := range map[string]string{
		shellEvent(Cursor, "preToolUse", "1", "rm README.md", ""):                                    `{"permission":"deny"`,
		shellEvent(Codex, "PreToolUse", "2", "rm README.md", ""):                                     `"permissionDecision":"deny"`,
		shellEvent(Gemini, "BeforeTool", "3", "git push", ""):                                        `{"decision":"deny"`,
		`{"hook_event_name": "beforeShellExecution", "conversation_id": "s", "command": "git push"}`: `{"permission":"deny"`,
	} {
		if got, _ := send(t, h, answered, event); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", event, got)
		}
	}
	h.SayAllow = true
	if got, _ := send(t, h, answered, `{"hook_event_name": "beforeReadFile", "conversation_id": "s", "file_path": ".env"}`); got != `{"permission":"allow"}`+"\n" {
		t.Errorf("got %q", got)
	}
	if got := propose(t, Cursor, "4", "curl example.com"); !strings.Contains(got, "NoNetworkAfterSecret") {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeJudgedIsRefused(t *testing.T) {
	event := shellEvent(Claude, "PreToolUse", "1", "ls", "")
	// A late hook's work goes on, so the lock is held until the directories have been removed.
	var lock *flock.Flock
	t.Cleanup(func() {
		if lock != nil {
			_ = lock.Close()
		}
	})
	for want, spoil := range map[string]func(){
		"cannot read the policy": func() { _ = os.Remove("agent.pi") },
		"cannot judge tool calls": func() {
			write(t, "agent.pi", `entity E when sort != "" { sort: text } constraint C { rule: E must satisfy sort == "a" }`)
		},
		"agent.pi:":  func() { write(t, "agent.pi", "entity {") },
		"state.json": func() { write(t, ".continuum/state.json", "{") },
		"within the limit": func() {
			propose(t, Claude, "0", "ls")
			lock = flock.New(".continuum/state.json.lock")
			if err := lock.Lock(); err != nil {
				t.Fatal(err)
			}
		},
	} {
		root := project(t)
		spoil()
		h := Hook{Client: Claude, Policy: filepath.Join(root, "agent.pi")}
		if want == "within the limit" {
			h.Deadline = 200 * time.Millisecond
		}
		if got, _ := send(t, h, answered, event); !strings.Contains(got, `"deny"`) || !strings.Contains(got, want) {
			t.Errorf("%s: got %q", want, got)
		}
		if got, _ := send(t, h, answered, `{"hook_event_name": "Stop", "stop_hook_active": false}`); got != "" {
			t.Errorf("%s: Stop got %q", want, got)
		}
	}
}

func TestWhatIsNoEventIsRefused(t *testing.T) {
	project(t)
	h := Hook{Client: Gemini, Policy: "agent.pi"}
	for _, event := range []string{"", "[]", "{}", "{", shellEvent(Gemini, "BeforeTools", "1", "ls", ""), `{"hook_event_name": "BeforeTool", "tool_input": {"command": "ls", "command": "git push"}}`, strings.Repeat(" ", maxEventBytes+1)} {
		if _, stderr := send(t, h, blocked, event); !strings.Contains(stderr, "refused") {
			t.Errorf("got %q", stderr)
		}
	}
	never, _ := io.Pipe()
	defer never.Close()
	h.Deadline = time.Millisecond
	if h.Run(never, io.Discard, io.Discard) != blocked {
		t.Error("an event that never came was let through")
	}
	if _, err := within(time.Minute, func() (Reply, error) { panic("fault") }); err == nil {
		t.Error("a panic was no error")
	}
}

func TestAnEventMayHaveAByteOrderMark(t *testing.T) {
	project(t)
	event := shellEvent(Cursor, "preToolUse", "1", "git push", "")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(event)
	for _, event := range []string{"\ufeff" + event + "\r\n", wide} {
		if got, _ := send(t, Hook{Client: Cursor, Policy: "agent.pi"}, answered, event); !strings.Contains(got, "TestsBeforePush") {
			t.Errorf("got %q", got)
		}
	}
}

func TestAShadowStopsNothing(t *testing.T) {
	project(t)
	h := Hook{Client: Claude, Policy: "agent.pi", Shadow: true}
	if stdout, stderr := send(t, h, answered, shellEvent(Claude, "PreToolUse", "1", "git push", "")); stdout != "" || !strings.Contains(stderr, "TestsBeforePush") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	if log := read(t, ".continuum/state.json.log"); !strings.Contains(log, `"ruling":"deny"`) {
		t.Error("the ruling is not in the log")
	}
	if stdout, _ := send(t, h, answered, "{"); stdout != "" {
		t.Errorf("got %q", stdout)
	}
}

func TestLongArgumentsAreJudgedWholeOrLeftOut(t *testing.T) {
	project(t)
	event := `{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Write", "tool_input": {"file_path": "a", "content": "` + strings.Repeat("word ", 9999) + `FIXME"}}`
	send(t, Hook{Client: Claude, Policy: "agent.pi"}, answered, event)
	if strings.Contains(read(t, ".continuum/state.json.log"), "word word") {
		t.Error("the file is in the log")
	}
	write(t, "other/lib.pi", `entity Any { kind: text } constraint Named { rule: Any must satisfy kind != "" }`)
	write(t, "other/own.pi", `use "lib.pi"
		domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
		entity Write when kind == "write" { kind: text  content: text from "input.content"  gate_files: sequence(text) }
		constraint Finished { priority: low  on_violation: flag  rule: Write must satisfy content not contains "FIXME" }
		constraint Guarded { priority: low  on_violation: flag  rule: Write must satisfy "other/lib.pi" in gate_files }
		enforce { entity: Write  constraints: [Finished, Guarded] }`)
	if got, _ := send(t, Hook{Client: Claude, Policy: "other/own.pi"}, answered, event); !strings.Contains(got, "Finished: ") || strings.Contains(got, "Guarded") {
		t.Errorf("got %q", got)
	}
}

func TestTheAgentCannotMoveTheRoot(t *testing.T) {
	root, other := project(t), t.TempDir()
	write(t, filepath.Join(other, "clone/.git/HEAD"), "text")
	for _, c := range []struct{ project, folder string }{{"", root + "/src"}, {"", other}, {root, other + "/clone"}, {root + "/src", other}} {
		t.Setenv("CLAUDE_PROJECT_DIR", c.project)
		if got := (&event{client: Claude, Folder: c.folder}).root("agent.pi"); got != root {
			t.Errorf("%+v: the root is %s", c, got)
		}
	}
	if got := (&event{client: Codex, Folder: root + "/src"}).root(filepath.Join(other, "clone/mine.pi")); got != root {
		t.Errorf("with a policy for all projects, the root is %s", got)
	}
}

func TestTheRootIsThePolicysWhenTheEventIsUnclear(t *testing.T) {
	root, other := project(t), t.TempDir()
	if err := os.RemoveAll(".git"); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(root))
	h := Hook{Client: Claude, Policy: filepath.Join(root, "agent.pi")}
	for _, keys := range []string{`"hook_event_name": "PreToolUse"`, fmt.Sprintf(`"hook_event_name": "preToolUse", "workspace_roots": [%q, %q]`, other, root)} {
		for file, allowed := range map[string]bool{root + "/a": true, other + "/a": false} {
			if got, _ := send(t, h, answered, fmt.Sprintf(`{%s, "session_id": "s", "tool_name": "Write", "tool_input": {"file_path": %q}}`, keys, file)); (got == "") != allowed {
				t.Errorf("%s, writing %s: got %q", keys, file, got)
			}
		}
	}
}

func FuzzAnyEventIsReadOrRefused(f *testing.F) {
	f.Add(shellEvent(Codex, "PostToolUse", "1", "ls", `, "tool_response": "Chunk ID: a\nProcess exited with code 0\nOutput:"`))
	f.Add(shellEvent(Gemini, "AfterTool", "1", "ls", `, "tool_response": {"llmContent": "Output: x\nExit Code: 1"}`))
	f.Add(shellEvent(Cursor, "postToolUseFailure", "1", "ls", `, "tool_output": "{\"exitCode\": 0}"`))
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := readEvent(strings.NewReader(text), Claude); err == nil && e.ending(false) == govern.Succeeded && e.moment == failed {
			t.Error("a failure was taken for a success")
		}
	})
}

func FuzzAnyTranscriptIsReadOrRefused(f *testing.F) {
	f.Add(`{"sessionId": "s", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}, {"type": "tool_result", "tool_use_id": "1"}]}}`)
	f.Add(`{"payload": {"type": "function_call", "call_id": "1", "name": "shell", "arguments": "{}"}}` + "\n" + `{"payload": {"type": "function_call_output", "call_id": "1", "output": "x"}}`)
	f.Add("{\n" + `"messages": [{"$set": {"toolCalls": [{"id": "1", "name": "glob", "args": {}, "status": "success", "result": [{}]}]}}]}`)
	f.Add(`{"type": "tool.execution_start", "data": {"toolCallId": "1", "toolName": "bash", "arguments": {"command": "ls"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		read, err := readTranscript(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, call := range read.calls {
			if call.ending(true) == govern.Succeeded && call.moment == failed {
				t.Error("a call with no result was taken for a success")
			}
		}
	})
}

func TestContextGoesWithTheEventThatCanCarryIt(t *testing.T) {
	for _, client := range Clients() {
		carried := 0
		for _, moment := range []moment{before, after} {
			text := string((&event{client: Client(client), moment: moment}).render(Reply{Ruling: govern.Allow, Context: "note"}, false))
			carried += strings.Count(text, `ontext":"note"`)
			if strings.Contains(text, "allow") {
				t.Errorf("%s: %s", client, text)
			}
		}
		if carried != 1 {
			t.Errorf("%s was told %d times", client, carried)
		}
	}
}
