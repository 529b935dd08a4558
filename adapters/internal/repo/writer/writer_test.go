package writer_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"continuum/adapters/internal/repo/writer"
	"continuum/tests/gittest"
)

func open(t *testing.T, root string) *writer.Writer {
	t.Helper()
	w, err := writer.Open(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func cutShort(t *testing.T, edit *strings.Replacer) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/cut-short-v1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root := gittest.New(t)
	for _, file := range archive.Files {
		gittest.Write(t, root, edit.Replace(file.Name), edit.Replace(string(file.Data)))
	}
	return root
}

func TestAChangeThatWasCutShortIsUndoneButLaterEditsStay(t *testing.T) {
	root := cutShort(t, strings.NewReplacer())
	w := open(t, root)
	want := map[string]string{"AGENTS.md": "old\n", "zettelkasten/edited.md": "mine\n", "zettelkasten/last.md": "old\n"}
	if got := gittest.Files(t, root); !maps.Equal(got, want) || !slices.Equal(w.Undone, []string{"AGENTS.md", "zettelkasten/added/a.md"}) {
		t.Errorf("got %q, having undone %q", got, w.Undone)
	}
	if _, err := os.Stat(filepath.Join(root, "zettelkasten/added")); err == nil {
		t.Error("the new directory is left")
	}
}

func TestAChangeWhoseLastFileWasPlacedStays(t *testing.T) {
	root := cutShort(t, strings.NewReplacer(".continuum-staging/3.new", "placed"))
	if w := open(t, root); w.Undone != nil || gittest.Files(t, root)["AGENTS.md"] != "new\n" {
		t.Errorf("undid %q", w.Undone)
	}
}

func TestAJournalThatCannotBeTrustedIsKept(t *testing.T) {
	for cause, edit := range map[string][]string{"version 2": {`"version": 1`, `"version": 2`}, `names "main.go"`: {"AGENTS.md", "main.go"}} {
		root := cutShort(t, strings.NewReplacer(edit...))
		before := gittest.Files(t, root)
		if _, err := writer.Open(t.Context(), root); err == nil || !strings.Contains(err.Error(), cause) || !maps.Equal(before, gittest.Files(t, root)) {
			t.Errorf("got %v, want %q and no change", err, cause)
		}
	}
}

func TestAFailureHalfwayChangesNothing(t *testing.T) {
	root := gittest.New(t)
	gittest.Write(t, root, "AGENTS.md", "old")
	gittest.Write(t, root, "zettelkasten/z.md", "saved by an editor meanwhile")
	before := gittest.Files(t, root)
	for name, last := range map[string]writer.Change{
		"changed":  {Path: "zettelkasten/z.md", Old: []byte("old")},
		"appeared": {Path: "zettelkasten/z.md"},
		"outside":  {Path: "zettelkasten/../main.go"},
	} {
		w := open(t, root)
		err := w.Write(writer.Change{Path: "AGENTS.md", Old: []byte("old"), New: []byte("new")}, writer.Change{Path: ".claude/agents/a.md", New: []byte("new")}, last)
		if entries, _ := os.ReadDir(root); err == nil || !maps.Equal(before, gittest.Files(t, root)) || len(entries) != 3 {
			t.Errorf("%s: %v, leaving %v", name, err, entries)
		}
		_ = w.Close()
	}
}

func TestModesAreKeptAndNewFilesGetTheUsualOne(t *testing.T) {
	root := gittest.New(t)
	gittest.Write(t, root, "AGENTS.md", "old")
	if err := errors.Join(os.Chmod(filepath.Join(root, "AGENTS.md"), 0o750), os.WriteFile(filepath.Join(root, "usual"), nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	mode := func(name string) os.FileMode { info, _ := os.Stat(filepath.Join(root, name)); return info.Mode() }
	kept := mode("AGENTS.md")
	err := open(t, root).Write(writer.Change{Path: "AGENTS.md", Old: []byte("old"), New: []byte("new")}, writer.Change{Path: "CLAUDE.md", New: []byte("new")})
	if err != nil || mode("AGENTS.md") != kept || mode("CLAUDE.md") != mode("usual") {
		t.Errorf("%v: modes %v and %v", err, mode("AGENTS.md"), mode("CLAUDE.md"))
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	root, elsewhere := gittest.New(t), t.TempDir()
	if err := os.Symlink(elsewhere, filepath.Join(root, "zettelkasten")); err != nil {
		t.Fatal(err)
	}
	if err := open(t, root).Write(writer.Change{Path: "zettelkasten/a.md", New: []byte("a")}); !errors.Is(err, writer.ErrUnsafe) || len(gittest.Files(t, elsewhere)) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestASecondWriterWaits(t *testing.T) {
	for _, root := range []string{gittest.New(t), t.TempDir()} {
		first := open(t, root)
		impatient, cancel := context.WithTimeout(t.Context(), 20e6)
		if _, err := writer.Open(impatient, root); err == nil || !strings.Contains(err.Error(), "another command") {
			t.Errorf("got %v", err)
		}
		cancel()
		_ = first.Close()
		open(t, root)
	}
}

// A sandbox may keep .git read-only, and a command that changes nothing must leave nothing.
func TestTheLockWritesNothing(t *testing.T) {
	for _, root := range []string{gittest.New(t), t.TempDir()} {
		listing := func() []string {
			top, _ := filepath.Glob(root + "/*")
			inner, _ := filepath.Glob(root + "/.git/*")
			return append(top, inner...)
		}
		before := listing()
		open(t, root)
		if !slices.Equal(before, listing()) {
			t.Errorf("got %q, want %q", listing(), before)
		}
	}
}
