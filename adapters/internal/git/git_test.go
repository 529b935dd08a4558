package git_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/git"
	"continuum/tests/gittest"
)

func TestAReadRunsNoConfiguredProgram(t *testing.T) {
	dir := gittest.New(t)
	gittest.Write(t, dir, ".gitattributes", "*.txt filter=a.b=c diff=d\n")
	gittest.Write(t, dir, "a.txt", "one\n")
	gittest.Commit(t, dir, "First")
	gittest.Write(t, dir, "a.txt", "two\n")
	mark := filepath.Join(t.TempDir(), "ran")
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.a.b=c.clean", "diff.external", "diff.d.textconv", "diff.d.command"} {
		gittest.Run(t, dir, "config", key, "touch '"+filepath.ToSlash(mark)+"'; true")
	}
	gittest.Run(t, dir, "config", "filter.a.b=c.required", "true")
	for _, args := range [][]string{{"status"}, {"diff"}, {"diff", "--numstat", "HEAD"}, {"log", "-p"}, {"show"}, {"blame", "a.txt"}, {"ls-files", "-m"}} {
		if output, err := git.Read(t.Context(), dir, args...); err != nil || !strings.Contains(string(output), "a.txt") && args[0] != "blame" {
			t.Errorf("%v: %q, %v", args, output, err)
		}
		if _, err := os.Stat(mark); err == nil {
			t.Fatalf("%v ran a program", args)
		}
	}
	gittest.Run(t, dir, "status")
	if _, err := os.Stat(mark); err != nil {
		t.Error("the configuration runs nothing even when unguarded")
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	dir := gittest.New(t)
	gittest.Commit(t, dir, "First")
	if _, err := git.Read(t.Context(), dir, "cat-file", "-p", "nowhere"); !git.Exited(err, 128) || !strings.Contains(err.Error(), "nowhere") {
		t.Errorf("a bad name: %v", err)
	}
	if _, err := (git.Command{Dir: dir, Args: []string{"log"}, MaxOutput: 10}).Run(t.Context()); !errors.Is(err, git.ErrTooMuchOutput) {
		t.Errorf("long output: %v", err)
	}
	if _, err := (git.Command{Dir: dir, Args: []string{"log"}, Timeout: time.Nanosecond}).Run(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("no time: %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := git.Read(t.Context(), dir, "log"); err == nil || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("no git: %v", err)
	}
}

func TestFindsWorktreesAndBranches(t *testing.T) {
	dir := gittest.New(t)
	gittest.Write(t, dir, "deep/er/a", "")
	gittest.Commit(t, dir, "First")
	gittest.Run(t, dir, "branch", "--move", "trunk")
	linked := filepath.Join(dir, "côté b")
	gittest.Run(t, dir, "worktree", "add", "-b", "task/x", linked)
	t.Setenv("GIT_DIR", t.TempDir()) // as in another repository's hook

	repository, err := git.Find(filepath.Join(linked, "deep", "er"))
	if err != nil || repository.Root != linked || repository.CommonDir != filepath.Join(dir, ".git") {
		t.Fatalf("got %+v, %v", repository, err)
	}
	if branch, err := repository.Branch(t.Context()); branch != "task/x" {
		t.Errorf("branch %q, %v", branch, err)
	}
	if name, ref, err := repository.DefaultBranch(t.Context()); name != "trunk" || ref != "refs/heads/trunk" {
		t.Errorf("default branch %q, %q, %v", name, ref, err)
	}
	if all, err := repository.Worktrees(t.Context()); len(all) != 2 || all[1].Path != linked || all[1].Branch != "task/x" || all[1].Missing {
		t.Errorf("worktrees %+v, %v", all, err)
	}
	if _, err := git.Find(t.TempDir()); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("outside: %v", err)
	}
}
