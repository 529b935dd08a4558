package hook

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/internal/authoring/starter"
	"continuum/tests/gittest"
)

// project makes a repository with the starter policy, which becomes the current directory.
func project(t *testing.T) (root string) {
	t.Helper()
	root = gittest.New(t)
	if _, err := starter.Kinds()[0].Write(root); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	for _, name := range []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	for _, file := range strings.Fields(`.env .env.example .gitignore .github/workflows/ci.yml README.md package.json go.mod
		src/main.go src/app.ts src/app.py docs/guide.md scripts/build.sh tests/test_app.py web/index.html`) {
		write(t, file, "text\n")
	}
	return root
}

// committed is project with everything committed on the branch "work", and with a remote.
func committed(t *testing.T) (root string) {
	t.Helper()
	root = project(t)
	write(t, ".gitignore", ".env\ndist/\nnode_modules/\n*.db\n.claude/worktrees/\n")
	gittest.Commit(t, root, "Start")
	gittest.Run(t, root, "update-ref", "refs/remotes/origin/main", "HEAD")
	gittest.Run(t, root, "checkout", "-qb", "work")
	return root
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// send gives a hook an event, and returns all that it printed.
func send(t *testing.T, h Hook, wantStatus int, event string) (stdout, stderr string) {
	t.Helper()
	var out, problems bytes.Buffer
	if status := h.Run(strings.NewReader(event), &out, &problems); status != wantStatus {
		t.Fatalf("%s: exit status %d, want %d\n%s%s", event, status, wantStatus, &out, &problems)
	}
	return out.String(), problems.String()
}
