package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A reader adds each pi block to desk.pi, and types each command.
// In the output that the page shows, "…" stands for anything.
func TestTheTutorialAndTheReadme(t *testing.T) {
	follow(t, "../specs/tutorial.md")
	follow(t, "../README.md")
}

func follow(t *testing.T, page string) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a POSIX shell")
	}
	folder, policy, status, commands := t.TempDir(), "", 0, 0
	for _, block := range regexp.MustCompile("(?s)```(pi|console)\n(.*?)```").FindAllStringSubmatch(manualPages(t)[page], -1) {
		if block[1] == "pi" {
			policy += block[2]
			mcpWrite(t, folder, "desk.pi", policy)
			continue
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			command := exec.Command("sh", "-c", strings.ReplaceAll(line, "$?", strconv.Itoa(status)))
			command.Dir = folder
			command.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
			output, err := command.CombinedOutput()
			status, commands = exitStatus(err), commands+1
			want := regexp.MustCompile(`\n?…\n?`).ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(shown)), ".*")
			if status == 2 || !regexp.MustCompile("(?s)^"+want+"$").MatchString(strings.TrimSpace(string(output))) {
				t.Fatalf("$ %s\ngave status %d and\n%s\nand the page shows\n%s", line, status, output, shown)
			}
		}
	}
	if commands == 0 {
		t.Errorf("%s has no commands", page)
	}
}
