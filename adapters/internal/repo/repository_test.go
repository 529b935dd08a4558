package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/tests/gittest"
)

func observed(t *testing.T, dir, base string) (facts repositoryFacts) {
	t.Helper()
	snapshots, err := Observe(t.Context(), dir, Options{Base: base})
	if err != nil {
		t.Fatal(err)
	}
	facts.comparison = new(comparison)
	document := struct {
		Facts *repositoryFacts `json:"entity_state"`
	}{&facts}
	if err := json.Unmarshal(snapshots[0].JSON, &document); err != nil {
		t.Fatal(err)
	}
	return facts
}

func TestChangesRunFromTheForkToTheFilesAsTheyAre(t *testing.T) {
	dir := gittest.New(t)
	for _, name := range []string{"kept", "edited", "old name", "deleted"} {
		gittest.Write(t, dir, name, strings.Repeat(name+"\n", 3))
	}
	if facts := observed(t, dir, ""); len(facts.Changes) != 4 || facts.LastCommit != nil || facts.Branch != "main" {
		t.Errorf("before any commit: %+v", facts)
	}
	gittest.Commit(t, dir, "Start")
	gittest.Run(t, dir, "branch", "task/a")
	gittest.Write(t, dir, "later on main", "")
	gittest.Commit(t, dir, "Go on")
	gittest.Run(t, dir, "switch", "task/a")
	gittest.Run(t, dir, "mv", "old name", "né\tw")
	gittest.Run(t, dir, "rm", "deleted")
	gittest.Write(t, dir, "zettelkasten/work/WORK-1.md", "---\nstatus: done\nbranch: task/a\nowned_paths: [edit*]\n---\n")
	gittest.Commit(t, dir, "Rename")
	gittest.Write(t, dir, "edited", "edited\nnew\n")
	gittest.Write(t, dir, "fresh", "a\nb")

	facts := observed(t, dir, "")
	want := "[{{deleted 0} deleted  0 3 false} {{edited 11} modified  1 2 true} {{fresh 3} untracked  2 0 false} " +
		"{{né\tw 27} renamed old name 0 0 false} {{zettelkasten/work/WORK-1.md 57} added  5 0 true}]"
	if got := strings.ReplaceAll(fmt.Sprint(facts.Changes), "  false false}", "}"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if !facts.Dirty || facts.Ahead != 1 || facts.Behind != 1 || len(facts.Files) != 4 || facts.LastCommit.Subject != "Rename" || len(facts.Work) != 1 {
		t.Errorf("got %+v", facts)
	}
	gittest.Run(t, dir, "switch", "--detach")
	if facts := observed(t, dir, "main"); facts.Branch != "" || len(facts.Work) != 1 {
		t.Errorf("detached: %+v", facts)
	}
}

func TestATouchedFileIsNoChangeAndTheIndexIsLeftAlone(t *testing.T) {
	dir := gittest.New(t)
	files := map[string]string{"text": "a\n", "binary": "\x00", "empty": "", "edited": "\x00a"}
	for name, content := range files {
		gittest.Write(t, dir, name, content)
	}
	gittest.Commit(t, dir, "Start")
	gittest.Write(t, dir, "edited", "\x00b")
	for name := range files {
		if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Unix(1e9, 0)); err != nil {
			t.Fatal(err)
		}
	}
	before, _ := os.ReadFile(filepath.Join(dir, ".git", "index"))
	if facts := observed(t, dir, ""); len(facts.Changes) != 1 || facts.Changes[0].File != "edited" {
		t.Errorf("got %+v", facts.Changes)
	}
	if after, err := os.ReadFile(filepath.Join(dir, ".git", "index")); err != nil || string(after) != string(before) {
		t.Errorf("the index changed: %v", err)
	}
}

func TestWithNoBaseChangesAreUnknownRatherThanNone(t *testing.T) {
	dir := gittest.New(t)
	gittest.Commit(t, dir, "Start")
	gittest.Run(t, dir, "branch", "--move", "task/a")
	if snapshots, err := Observe(t.Context(), dir, Options{}); err != nil || strings.Contains(string(snapshots[0].JSON), `"changes"`) {
		t.Errorf("got %s, %v", snapshots, err)
	}
	if _, err := Observe(t.Context(), dir, Options{Base: "--all"}); err == nil || !strings.Contains(err.Error(), "no commit") {
		t.Errorf("a bad base: %v", err)
	}
	if _, err := Observe(t.Context(), t.TempDir(), Options{}); err == nil || !strings.Contains(err.Error(), "not in a Git repository") {
		t.Errorf("no repository: %v", err)
	}
}

func TestAnEditToWorkThatHadEndedDoesNotMakeItTheBranchs(t *testing.T) {
	dir := gittest.New(t)
	write := func(name, status, more string) {
		gittest.Write(t, dir, "zettelkasten/work/"+name+".md", "---\nstatus: "+status+"\nbranch: task/a\n---\n"+more)
	}
	write("WORK-old", "done", "")
	write("WORK-new", "active", "")
	gittest.Commit(t, dir, "Start")
	write("WORK-old", "done", "A word is corrected.")
	write("WORK-new", "done", "")
	for _, to := range []string{"--create=task/a", "--detach"} {
		gittest.Run(t, dir, "switch", to)
		if work := observed(t, dir, "").Work; len(work) != 1 || work[0].ID != "WORK-new" {
			t.Errorf("%s: got %+v", to, work)
		}
	}
}

func TestOnTheDefaultBranchWhatIsNotPushedIsAChange(t *testing.T) {
	dir := gittest.New(t)
	gittest.Commit(t, dir, "Start")
	gittest.Run(t, dir, "update-ref", "refs/remotes/origin/main", "HEAD")
	gittest.Write(t, dir, "migration.sql", "")
	gittest.Commit(t, dir, "Migrate")
	if facts := observed(t, dir, ""); len(facts.Changes) != 1 || facts.Ahead != 1 {
		t.Errorf("got %+v", facts.comparison)
	}
}
