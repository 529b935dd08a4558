package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestWhatInitSaysToRunNextSucceeds(t *testing.T) {
	words := regexp.MustCompile(`"[^"]*"|\S+`)
	kinds, _ := filepath.Glob("../adapters/internal/authoring/starter/kinds/*")
	if len(kinds) == 0 {
		t.Fatal("found no starter")
	}
	for _, directory := range kinds {
		kind := filepath.Base(directory)
		t.Run(kind, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("HOME", t.TempDir())
			said := continuum(t, 0, "init", kind)
			continuum(t, 0, "lint", ".")
			continuum(t, 0, "fmt", "--check", ".")
			commands := regexp.MustCompile(`(?m)^  continuum .*`).FindAllString(said, -1)
			if len(commands) == 0 {
				t.Errorf("init named no command:\n%s", said)
			}
			for _, next := range commands {
				args := words.FindAllString(next, -1)[1:]
				for i := range args {
					args[i] = strings.Trim(args[i], `"`)
				}
				continuum(t, 0, args...)
			}
		})
	}
}

func TestInitWritesNothingIfAFileIsInTheWay(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("agent.pi", []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	continuum(t, 2, "init")
	continuum(t, 2, "init", "nonesuch")
	entries, _ := os.ReadDir(".")
	if kept, _ := os.ReadFile("agent.pi"); string(kept) != "mine" || len(entries) != 1 {
		t.Errorf("agent.pi holds %q, among %d files", kept, len(entries))
	}
}

func TestTheShellCompletesKindsAndChoices(t *testing.T) {
	for want, args := range map[string][]string{"game\t": {"init", "g"}, "sarif\n": {"test", "--format", ""}, "freeze\n": {"check", "--fail-on", ""}} {
		if got := continuum(t, 0, append([]string{"__complete"}, args...)...); !strings.Contains(got, want) {
			t.Errorf("%v completes to %q", args, got)
		}
	}
}

func TestTheScheduleStarterPassesAnOldReportAndFailsABadOne(t *testing.T) {
	t.Chdir(t.TempDir())
	continuum(t, 0, "init", "schedule")
	yesterday := time.Now().Add(-24 * time.Hour)
	if err := os.Chtimes("health.json", yesterday, yesterday); err != nil {
		t.Fatal(err)
	}
	continuum(t, 0, "run")
	if err := os.WriteFile("health.json", []byte(`{"status": "green", "disk_used_percent": 97}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := continuum(t, 1, "run"); !strings.Contains(got, "The disk is 97% full") {
		t.Errorf("got %s", got)
	}
}
