package upgrade_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/repo/template"
	"continuum/adapters/internal/repo/upgrade"
	"continuum/adapters/internal/repo/writer"
	"continuum/tests/gittest"
)

const absent = "absent"

// release writes the least template, with more notes, under a directory of dir.
func release(t *testing.T, dir, under, version string, notes map[string]string) string {
	t.Helper()
	for _, path := range []string{"AGENTS.md", "CLAUDE.md", "project-skills/INDEX.md", "zettelkasten/templates/work-item.md"} {
		gittest.Write(t, dir, under+path, "---\nproject: {{PROJECT_NAME}}\n---\n")
	}
	gittest.Write(t, dir, under+"zettelkasten/AI.md", "Template baseline: `"+version+"`.\nWritten for "+version+"\n")
	for name, text := range notes {
		if text != absent {
			gittest.Write(t, dir, under+"zettelkasten/"+name, text)
		}
	}
	return dir
}

// project is on a task branch, with v1 and the notes committed.
func project(t *testing.T, notes map[string]string) string {
	t.Helper()
	root := release(t, gittest.New(t), "", "v1", notes)
	gittest.Run(t, root, "switch", "-c", "task/upgrade")
	gittest.Commit(t, root, "Start")
	return root
}

func run(t *testing.T, o upgrade.Options) *upgrade.Result {
	t.Helper()
	o.Project.Today = time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)
	result, err := upgrade.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestEveryCase(t *testing.T) {
	const dated = "---\nlast_verified_at: %s\ntitle: %s\n---\n"
	cases := map[string]struct {
		base, local, upstream string
		action                upgrade.Action
		category, written     string
	}{
		"same":              {"a", "b", "b", upgrade.Unchanged, "unchanged", ""},
		"gone from both":    {"a", absent, absent, upgrade.Unchanged, "unchanged", ""},
		"new":               {absent, absent, "{{TECH_STACK}}", upgrade.AddUpstream, "added", "Not recorded yet."},
		"new script":        {absent, absent, "echo ${{KEY}}", upgrade.AddUpstream, "added", "echo ${{KEY}}"},
		"new and dated":     {absent, absent, fmt.Sprintf(dated, "YYYY-MM-DD", "a"), upgrade.AddUpstream, "added", fmt.Sprintf(dated, "2030-01-31", "a")},
		"new on both sides": {absent, "", "a", upgrade.Conflict, "both-modified", ""},
		"dropped":           {"a", "a", absent, upgrade.PendingRemoval, "upstream-modified", ""},
		"dropped, edited":   {"a", "b", absent, upgrade.Conflict, "both-modified", ""},
		"edited":            {"a", "b", "a", upgrade.PreserveLocal, "local-modified", ""},
		"deleted":           {"a", absent, "a", upgrade.PreserveLocal, "local-modified", ""},
		"improved":          {"a", "a", "b", upgrade.ApplyUpstream, "upstream-modified", "b"},
		"deleted, improved": {"a", absent, "b", upgrade.Conflict, "both-modified", ""},
		"apart":             {"1\n2\n3\n", "one\n2\n3\n", "1\n2\nthree\n", upgrade.MergeClean, "both-modified", "one\n2\nthree\n"},
		"same line":         {"1\n", "one\n", "un\n", upgrade.Conflict, "both-modified", ""},
		"binary":            {"1\n2\n3\x00", "one\n2\n3\x00", "1\n2\nthree\x00", upgrade.Conflict, "both-modified", ""},
		"Latin-1":           {"1\n2\n3\n", "\xe9\n2\n3\n", "1\n2\nthree\n", upgrade.Conflict, "both-modified", ""},
		"saved on Windows":  {"1\n2\n3\n", "\ufeffone\r\n2\r\n3\r\n", "1\n2\nthree\n", upgrade.MergeClean, "both-modified", "\ufeffone\r\n2\r\nthree\r\n"},
		"only verified": {
			fmt.Sprintf(dated, "YYYY-MM-DD", "a"), fmt.Sprintf(dated, "2029-05-06", "a"), fmt.Sprintf(dated, "YYYY-MM-DD", "b"),
			upgrade.ApplyUpstream, "upstream-modified", fmt.Sprintf(dated, "2029-05-06", "b"),
		},
		"filled in, then dropped": {"{{REPOS}}\n", "ours\n", "none\n", upgrade.Conflict, "both-modified", ""},
	}
	base, local, upstream := map[string]string{"link": "a"}, map[string]string{}, map[string]string{"link": "b"}
	for name, c := range cases {
		base[name], local[name], upstream[name] = c.base, c.local, c.upstream
	}
	o := upgrade.Options{Root: project(t, local), BaselineSource: release(t, t.TempDir(), "", "v1", base), Source: release(t, t.TempDir(), "template/", "v2", upstream)}
	if err := os.Symlink("same", filepath.Join(o.Root, "zettelkasten/link")); err != nil {
		t.Fatal(err)
	}
	gittest.Commit(t, o.Root, "Link")
	want := gittest.Files(t, o.Root)
	for _, o.Mode = range []upgrade.Mode{upgrade.Report, upgrade.DryRun, upgrade.Apply} {
		if !maps.Equal(want, gittest.Files(t, o.Root)) {
			t.Fatal("a preview wrote something")
		}
		result := run(t, o)
		for _, file := range result.Files {
			name := strings.TrimPrefix(file.Path, "zettelkasten/")
			if c, found := cases[name]; found && (file.Action != c.action || file.Category != c.category) {
				t.Errorf("%s: got %s (%s), want %s", name, file.Action, file.Category, c.action)
			}
			if o.Mode == upgrade.Report && (name == "link" && file.LocalState != "unsafe" || name == "apart" && !strings.Contains(file.LocalDiff, "-1\n+one\n")) {
				t.Errorf("%s: %+v", name, file.Detail)
			}
		}
		if result.Blocked != 9 || result.TargetRef != "v2" || len(result.Files) != len(cases)+6 {
			t.Errorf("%d blocked, in\n%v", result.Blocked, result)
		}
	}
	for name, c := range cases {
		if c.written != "" {
			want["zettelkasten/"+name] = c.written
		}
	}
	want["zettelkasten/AI.md"] = "Template baseline: `v1`.\nWritten for v2\n"
	if got := gittest.Files(t, o.Root); !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	gittest.Commit(t, o.Root, "Upgrade")
	if again := run(t, o); again.Written != 0 {
		t.Errorf("a second run: %v", again)
	}
}

func TestAnUntouchedCopyFindsItsBaselineAmongTheSourcesTags(t *testing.T) {
	old, changed := map[string]string{}, map[string]string{"initiative.md": "new"}
	for i := range 15 {
		old[fmt.Sprint(i)], changed[fmt.Sprint(i)] = "{{PROJECT_NAME}}", "{{PROJECT_NAME}}"+strings.Repeat("!", max(0, 11-i))
	}
	source := release(t, gittest.New(t), "inner/template/", "v1", old)
	gittest.Commit(t, source, "First")
	gittest.Run(t, source, "tag", "v1")
	release(t, source, "inner/template/", "v2", changed)
	root := project(t, old)
	result := run(t, upgrade.Options{Root: root, Source: filepath.Join(source, "inner"), Mode: upgrade.Apply})
	entry, _ := writer.Read(root, "zettelkasten/AI.md")
	if want := map[string]int{"add-upstream": 1, "apply-upstream": 12, "unchanged": 8}; !maps.Equal(result.Summary, want) || template.Baseline(entry) != "v1" {
		t.Errorf("got %v, with %s", result.Summary, entry)
	}
}

func TestWithoutTheOldReleaseNothingIsReplaced(t *testing.T) {
	root := project(t, nil)
	before := gittest.Files(t, root)
	result, after := run(t, upgrade.Options{Root: root, Mode: upgrade.Apply}), gittest.Files(t, root)
	for path, text := range before {
		if after[path] != text {
			t.Errorf("%s changed", path)
		}
	}
	if result.BaselineFound || result.Blocked != 5 || result.Written != 16 || !strings.Contains(result.String(), "--baseline-source") {
		t.Error(result)
	}
}

func TestRefusals(t *testing.T) {
	git := func(args ...string) func(*upgrade.Options) {
		return func(o *upgrade.Options) { gittest.Run(t, o.Root, args...) }
	}
	for _, c := range []struct {
		cause   string
		refusal bool
		prepare func(*upgrade.Options)
	}{
		{"you are on master", true, git("branch", "--move", "master")},
		{"a detached head", true, git("switch", "--detach")},
		{"you are on task/upgrade", true, git("config", "init.defaultBranch", "task/upgrade")},
		{`such as "stray"`, true, func(o *upgrade.Options) {
			git("config", "status.showUntrackedFiles", "no")(o)
			gittest.Write(t, o.Root, "stray", "")
		}},
		{"not the top", true, func(o *upgrade.Options) { o.Root = release(t, filepath.Join(o.Root, "inner"), "", "v1", nil) }},
		{"no overlay", false, func(o *upgrade.Options) { o.Overlays = []string{"codex"} }},
		{"neither a release", false, func(o *upgrade.Options) { o.BaselineRef = "v0" }},
		{`holds "v2"`, false, func(o *upgrade.Options) { o.BaselineSource = o.Source }},
		{"which release", false, func(o *upgrade.Options) {
			gittest.Write(t, o.Root, "zettelkasten/AI.md", "")
			gittest.Commit(t, o.Root, "Forget")
		}},
	} {
		o := upgrade.Options{Root: project(t, nil), Source: release(t, t.TempDir(), "", "v2", map[string]string{"new": "a"}), Mode: upgrade.Apply}
		c.prepare(&o)
		before := gittest.Files(t, o.Root)
		_, err := upgrade.Run(t.Context(), o)
		if _, refusal := errors.AsType[writer.Refusal](err); err == nil || refusal != c.refusal || !strings.Contains(err.Error(), c.cause) || !maps.Equal(before, gittest.Files(t, o.Root)) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
		o.Mode = upgrade.DryRun
		if c.refusal {
			run(t, o)
		}
	}
}

func TestATemplatesScriptsCanStillBeRun(t *testing.T) {
	source := release(t, t.TempDir(), "template/", "v2", map[string]string{"run.sh": "true", "note.md": "", "data.txt": ""})
	if err := errors.Join(os.Chmod(source+"/template/zettelkasten/run.sh", 0o700), os.Chmod(source+"/template/zettelkasten/note.md", 0o700)); err != nil {
		t.Fatal(err)
	}
	upgraded, fresh := project(t, nil), t.TempDir()
	run(t, upgrade.Options{Root: upgraded, Source: source, BaselineSource: release(t, t.TempDir(), "", "v1", nil), Mode: upgrade.Apply})
	files, err := template.Open(source)
	if err == nil {
		_, err = files.Install(t.Context(), fresh, template.Project{}, nil, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, root := range []string{upgraded, fresh} {
		for name, want := range map[string]bool{"run.sh": true, "note.md": false, "data.txt": false} {
			if info, err := os.Stat(root + "/zettelkasten/" + name); err != nil || (info.Mode()&0o100 != 0) != want {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
	}
}
