package template_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/repo/template"
	"continuum/tests/gittest"
)

func install(t *testing.T, root string, project template.Project, dryRun bool, overlays ...string) *template.Installation {
	t.Helper()
	latest, err := template.Open("")
	if err != nil {
		t.Fatal(err)
	}
	done, err := latest.Install(t.Context(), root, project, overlays, dryRun)
	if err != nil {
		t.Fatal(err)
	}
	return done
}

// An upgrade tells a project's edits from the template's by comparing with the release as it was installed.
func TestAReleaseNeverChanges(t *testing.T) {
	digests := map[string]string{"continuum-1": "9c48d5437ea31e58", "continuum-2": "f8a7e271fd40df7e"}
	paths, _ := filepath.Glob("releases/*")
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		content, _ := os.ReadFile(path)
		if got := fmt.Sprintf("%.8x", sha256.Sum256(content)); got != digests[name] {
			t.Errorf("%s has the digest %s; make changes in a new release", name, got)
		}
		if release, err := template.Release(name); err != nil || release.Version != name {
			t.Errorf("%s: %v", name, err)
		}
	}
	if len(paths) != len(digests) || digests[template.Latest] == "" {
		t.Errorf("the releases are %q", paths)
	}
}

func TestInstallFillsEverythingIn(t *testing.T) {
	root := gittest.New(t)
	project := template.Project{Name: "Verger d'été", Description: "Sorts [[1,2],[3]]\nand {{MORE}}", Today: time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)}
	if done := install(t, root, project, true); len(done.Copied) != 21 || len(gittest.Files(t, root)) > 0 {
		t.Fatalf("a dry run: %v", done)
	}
	install(t, root, project, false)
	files := gittest.Files(t, root)
	for path, text := range files {
		if strings.Contains(text, "{{") || strings.Contains(text, "at: YYYY") != (strings.HasSuffix(path, "work-item.md") || strings.HasSuffix(path, "initiative.md")) {
			t.Errorf("%s:\n%s", path, text)
		}
	}
	if len(files) != 21 || !strings.Contains(files["zettelkasten/workflow.md"], "project: Verger d'été\nlast_verified_at: 2030-01-31\n") {
		t.Errorf("%d files, with\n%s", len(files), files["zettelkasten/workflow.md"])
	}

	later := install(t, root, template.Project{Today: project.Today.AddDate(1, 0, 0)}, false)
	if len(later.Identical) != 20 || len(later.Kept) != 1 || later.Conflicts != nil || !maps.Equal(files, gittest.Files(t, root)) {
		t.Errorf("a second time: %v", later)
	}
	if added := install(t, root, project, false, template.Overlays()...); len(added.Copied) != 9 {
		t.Errorf("with overlays: %v", added)
	}
}

func TestInstallOverwritesNothing(t *testing.T) {
	root, elsewhere := gittest.New(t), t.TempDir()
	gittest.Write(t, root, "AGENTS.md", "")
	gittest.Write(t, root, "project-skills", "a file")
	gittest.Write(t, root, "zettelkasten/gotchas.md/inner", "a directory")
	if err := os.Symlink(filepath.Join(elsewhere, "absent"), filepath.Join(root, "CLAUDE.md")); err != nil {
		t.Fatal(err)
	}
	before := gittest.Files(t, root)
	done, after := install(t, root, template.Project{}, false), gittest.Files(t, root)
	for path, text := range before {
		if after[path] != text {
			t.Errorf("%s changed", path)
		}
	}
	if len(done.Conflicts) != 4 || len(done.Copied) != 17 || len(gittest.Files(t, elsewhere)) > 0 {
		t.Error(done)
	}
}

func TestABadSourceIsNamed(t *testing.T) {
	for cause, spoil := range map[string]func(root string) error{
		"has no AGENTS.md":          func(root string) error { return os.Remove(root + "/AGENTS.md") },
		"does not name its release": func(root string) error { return os.WriteFile(root+"/zettelkasten/AI.md", nil, 0o600) },
		"is a symbolic link":        func(root string) error { return os.Symlink("templates", root+"/zettelkasten/more") },
	} {
		root := gittest.New(t)
		install(t, root, template.Project{}, false)
		if err := spoil(root); err != nil {
			t.Fatal(err)
		}
		if _, err := template.Open(root); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestARepositoryServesAsATemplateWithoutItsRecords(t *testing.T) {
	root := gittest.New(t)
	install(t, root, template.Project{}, false)
	gittest.Write(t, root, "zettelkasten/work/WORK-20300101000000-a.md", "")
	gittest.Write(t, root, "zettelkasten/work/INITIATIVE-20300101000000-a.md", "")
	source, err := template.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	if len(source.Core) != 21 {
		t.Errorf("got %d files", len(source.Core))
	}
}

func TestInstallRecordsWhatTheBuildFilesShow(t *testing.T) {
	root := gittest.New(t)
	for name, text := range map[string]string{"go.mod": "module a\n", "package.json": `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": "", "tsconfig.json": "{}"} {
		gittest.Write(t, root, name, text)
	}
	install(t, root, template.Project{}, false)
	files := gittest.Files(t, root)
	notes := files["zettelkasten/project.md"] + files["zettelkasten/quick-reference.md"]
	for _, want := range []string{"Go, TypeScript\n", "| build | `go build ./...` |", "| test | `go test ./...`, `pnpm run test` |"} {
		if !strings.Contains(notes, want) {
			t.Errorf("%s is not in:\n%s", want, notes)
		}
	}
}
