package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// runIn runs a program that must succeed, and returns its output.
func runIn(t *testing.T, folder string, argv ...string) string {
	t.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env = folder, append(os.Environ(), "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, output)
	}
	return string(output)
}

func TestAReleaseArchiveWorksWithNoSourceNear(t *testing.T) {
	checkout, _ := filepath.Abs("..")
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil || os.Getenv("CONTINUUM_TEST_RELEASE") == "" {
		t.Skip("builds the program again, from a Git checkout; set CONTINUUM_TEST_RELEASE=1")
	}
	folder, name := t.TempDir(), "continuum-"+runtime.GOOS+"-"+runtime.GOARCH
	runIn(t, folder, "git", "clone", "-q", "file://"+filepath.ToSlash(checkout), "source")
	commit := strings.TrimSpace(runIn(t, folder, "git", "-C", "source", "rev-parse", "HEAD"))
	runIn(t, folder, "bash", "source/.ci/release", ".", runtime.GOOS+"/"+runtime.GOARCH)
	if err := os.RemoveAll(filepath.Join(folder, "source")); err != nil {
		t.Fatal(err)
	}
	runIn(t, folder, "tar", "-xzf", name+".tar.gz")
	installed, empty := filepath.Join(folder, name, "continuum"), t.TempDir()
	if got := runIn(t, empty, installed, "version"); !strings.Contains(got, "commit "+commit) || strings.Contains(got, "dirty") {
		t.Errorf("got %q, want the commit %s", got, commit)
	}
	runIn(t, empty, installed, "init", "game")
	if got := runIn(t, empty, installed, "check", "game.pi", "game.json"); !strings.Contains(got, "RESOLUTION TRACE") {
		t.Errorf("got\n%s", got)
	}
	runIn(t, filepath.Join(folder, name), installed, "test", "examples")
}

// The page's program and its commands are run as they stand.
func TestAnotherModuleUsesTheLibraryAsTheManualSays(t *testing.T) {
	page, folder := manualPages(t)["../specs/library.md"], t.TempDir()
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)[1]
	}
	checkout, _ := filepath.Abs("..")
	mcpWrite(t, folder, "main.go", block("go"))
	var output string
	for line := range strings.Lines(block("sh")) {
		argv := strings.Fields(line)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "CHECKOUT", checkout)
		}
		output = runIn(t, folder, argv...)
	}
	if !strings.Contains(output, "VIOLATION DETECTED") {
		t.Errorf("got\n%s", output)
	}
}
