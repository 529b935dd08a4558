package hook

import (
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/internal/decisions"
)

func TestDecisionsAboutACallsFilesAreBrought(t *testing.T) {
	root := project(t)
	journal := `{"id":"why","question":"Who may edit the policy?","answer":"Nobody, since the leak.","constraints":["ProtectedFiles"]}` + "\n"
	for i := range 12 {
		journal += fmt.Sprintf(`{"id":"d%d","question":"Linked?","answer":"Yes.","files":["src/app.py"]}`+"\n", i)
	}
	write(t, decisions.JournalPath, journal)
	answer := func(client Client, count int, event, tool, input string) string {
		stdout, _ := send(t, Hook{Client: client, Policy: "agent.pi", Decisions: count}, 0,
			fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q, "tool_name": %q, "tool_input": %s}`, event, root, tool, input))
		return stdout
	}
	const edit = `{"file_path": "src/app.py"}`
	for i, c := range []struct {
		got  string
		want int
	}{
		{answer(Claude, 3, "PreToolUse", "Edit", edit), 3},
		{answer(Claude, 500, "PreToolUse", "Edit", edit), 10},
		{answer(Claude, 0, "PreToolUse", "Edit", edit), 0},
		{answer(Claude, 3, "PostToolUse", "Edit", edit), 0},
		{answer(Claude, 3, "PreToolUse", "Edit", `{"file_path": "src/main.go"}`), 0},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "cd src && sed -i s/a/b/ app.py"}`), 3},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "pytest src/app.py"}`), 3},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "pytest src/app.py::test_one"}`), 3},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "go test ./src/..."}`), 3},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "go test ./..."}`), 0},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "git add .continuity && git commit -m Decide"}`), 0},
		{answer(Claude, 3, "PreToolUse", "Bash", `{"command": "continuum decision log --question q --answer a"}`), 0},
		{answer(Gemini, 3, "BeforeTool", "write_file", edit), 0},
		{answer(Gemini, 3, "AfterTool", "write_file", edit), 3},
	} {
		if strings.Count(c.got, "Linked? — Yes.") != c.want || c.want == 0 && c.got != "" || strings.Contains(c.got, "permissionDecision") {
			t.Errorf("call %d: got %s, want %d decisions and no ruling", i, c.got, c.want)
		}
	}
	if got := answer(Claude, 3, "PreToolUse", "Edit", `{"file_path": "agent.pi"}`); !strings.Contains(got, "enforces the decision why: Who may edit the policy? — Nobody, since the leak.") {
		t.Errorf("got %s", got)
	}
	for _, command := range []string{"echo {} >> " + decisions.JournalPath, "sed -i 1d " + decisions.JournalPath, "rm -r .continuity"} {
		if got := answer(Claude, 3, "PreToolUse", "Bash", fmt.Sprintf(`{"command": %q}`, command)); !strings.Contains(got, `"deny"`) || !strings.Contains(got, "continuum decision") {
			t.Errorf("%s: got %s, want a refusal that names the way", command, got)
		}
	}
	write(t, decisions.JournalPath, "\xff\xfeunreadable")
	if got := answer(Claude, 3, "PreToolUse", "Edit", edit); got != "" {
		t.Errorf("got %s, want no objection", got)
	}
}
