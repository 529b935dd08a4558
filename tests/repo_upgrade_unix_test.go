//go:build unix

package tests

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"continuum/tests/gittest"
)

// The upgrade is killed, with its whole process group, as soon as a chosen file appears or changes.
func TestAKilledUpgradeLeavesTheRepositoryWhole(t *testing.T) {
	const notes = 120
	note := func(i int) string { return fmt.Sprintf("zettelkasten/n%02d/%03d.md", i/10, i) }
	root, old, next := startedMemory(t), t.TempDir(), t.TempDir()
	for path, text := range gittest.Files(t, root) {
		gittest.Write(t, old, path, text)
		gittest.Write(t, next, path, strings.Replace(text, "continuum-2", "continuum-3", 1))
	}
	for i := range notes {
		gittest.Write(t, next, note(i), "new\n")
		if i%20 < 10 {
			gittest.Write(t, old, note(i), "old\n")
			gittest.Write(t, root, note(i), "old\n")
		}
	}
	gittest.Commit(t, root, "Add notes")
	arguments := []string{"repo", "upgrade", "--root", root, "--source", next, "--baseline-source", old}
	before := gittest.Files(t, root)
	continuum(t, 0, arguments...)
	after, halfway := gittest.Files(t, root), 0

	staging := filepath.Join(root, ".continuum-staging")
	moments := []string{".continuum-staging/40.new", ".continuum-staging/journal", note(0), note(15), note(50), note(notes - 1)}
	for round := 0; round < len(moments) || halfway < 2 && round < 10*len(moments); round++ {
		gittest.Run(t, root, "checkout", "--quiet", ".")
		gittest.Run(t, root, "clean", "--quiet", "-fd")
		moment, upgrade := moments[round%len(moments)], exec.Command(binary, arguments...)
		upgrade.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := upgrade.Start(); err != nil {
			t.Fatal(err)
		}
		isNew := func(path string) bool {
			text, _ := os.ReadFile(filepath.Join(root, path))
			return len(text) > 0 && string(text) != "old\n"
		}
		for start := time.Now(); !isNew(moment) && !isNew(note(notes-1)) && time.Since(start) < time.Minute; { //nolint:revive // a sleep would miss the moment
		}
		_ = syscall.Kill(upgrade.Process.Pid, syscall.SIGSTOP)
		if isNew(note(0)) && !isNew(note(notes-1)) {
			halfway++
		}
		_, _ = syscall.Kill(-upgrade.Process.Pid, syscall.SIGKILL), upgrade.Wait()

		// No command is run to mend it.
		for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(staging); err != nil {
				break
			}
		}
		if got := gittest.Files(t, root); !maps.Equal(got, before) && !maps.Equal(got, after) {
			t.Fatalf("killed at %s, it left:\n%s", moment, gittest.Run(t, root, "status", "--short", "--ignored"))
		}
	}
	if halfway == 0 {
		t.Error("no kill fell between the first file and the last")
	}
}

func TestTheWatcherOutlastsAShutdown(t *testing.T) {
	root := gittest.New(t)
	gittest.Write(t, root, ".continuum-staging/0.new", "left by a kill")
	watcher := exec.Command(binary, "repo", "recover-when-input-ends", "--root", root)
	lifeline, _ := watcher.StdinPipe()
	if err := watcher.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = lifeline.Write(make([]byte, 2<<20)) // more than a pipe holds, so it is now watching
	_, _ = watcher.Process.Signal(syscall.SIGTERM), lifeline.Close()
	if err := watcher.Wait(); err != nil || len(gittest.Files(t, root)) > 0 {
		t.Errorf("%v, leaving %q", err, gittest.Files(t, root))
	}
}
