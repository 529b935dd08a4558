package doctor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
	"continuum/tests/gittest"
)

func committed(t *testing.T, more files) string {
	dir := gittest.New(t)
	write(t, dir, more, asItIs)
	gittest.Commit(t, dir, "Start")
	return dir
}

func TestAWorkFollowsItsLifeFromTheLastCommit(t *testing.T) {
	pending := []string{"| passed", "| pending"}
	for name, c := range map[string]struct{ before, after, want string }{
		"unchanged":          {doneA(), doneA(), ""},
		"closed with gate":   {workA(pending...), doneA(), ""},
		"past an open gate":  {workA(pending...), doneA(pending...), "A:2 WorkLifecycle, A:19 DoneGate"},
		"never committed":    {gone, doneA(pending...), "A:19 DoneGate"},
		"never started":      {workA("active", "backlog"), doneA(), "A:2 WorkLifecycle"},
		"the route lowered":  {workA(pending...), doneA("| passed", "| pending", "governed", "tracked"), "A:6 GatesKept"},
		"a gate removed":     {workA("passed |", "passed |\n| legal | us | a letter | pending |"), doneA(), "A:6 GatesKept"},
		"mended":             {doneA(pending...), doneA(), ""},
		"reopened":           {doneA(), workA(), ""},
		"a status corrected": {workA("active", "wip"), doneA(), ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := committed(t, files{fileA: c.before, fileB: workB()})
			gittest.Write(t, dir, fileB, workB("write it", "test it"))
			if c.before != gone {
				expect(t, dir, repo.Options{Trial: &repo.Trial{File: fileA, Text: c.after}}, c.want)
			}
			gittest.Write(t, dir, fileA, c.after)
			expect(t, dir, repo.Options{}, c.want)
		})
	}
}

func TestAJumpIsFoundInTheCommitsOfABranch(t *testing.T) {
	dir := gittest.New(t)
	write(t, dir, files{fileA: workA("active", "backlog")}, asItIs)
	gittest.Commit(t, dir, "Plan")
	lifecycle := func(statuses ...string) (n int) {
		gittest.Run(t, dir, "switch", "--quiet", "--create", strings.Join(statuses, "-"), "main")
		for _, status := range statuses {
			gittest.Write(t, dir, fileA, workA("active", status))
			gittest.Commit(t, dir, status)
		}
		report, err := examine(t, dir, repo.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return strings.Count(report.Text(false), "[WorkLifecycle]")
	}
	if sound, jump := lifecycle("active", "review"), lifecycle("review", "active"); sound != 0 || jump != 1 {
		t.Errorf("got %d and %d findings, want 0 and 1", sound, jump)
	}
}

func TestTheDefaultBranchIsJudgedWithoutABase(t *testing.T) {
	dir := gittest.New(t)
	write(t, dir, files{fileA: workA("active", "backlog"), fileB: workB()}, asItIs)
	gittest.Commit(t, dir, "Plan")
	gittest.Run(t, dir, "branch", "plan")
	finds := func(rule string, want int) {
		t.Helper()
		report, err := examine(t, dir, repo.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if text := report.Text(false); strings.Count(text, "["+rule+"]") != want || strings.Contains(text, "other.txt") {
			t.Errorf("want %d of %s in:\n%s", want, rule, text)
		}
	}
	gittest.Write(t, dir, fileA, doneA())
	gittest.Commit(t, dir, "Jump")
	gittest.Write(t, dir, "other.txt", "Someone else's.")
	gittest.Commit(t, dir, "Other work")
	finds("WorkLifecycle", 1)
	finds("WorkInsidePaths", 0)

	gittest.Run(t, dir, "switch", "--quiet", "--create", "task/b")
	gittest.Write(t, dir, "web/stray.html", "Not owned.")
	gittest.Commit(t, dir, "Stray")
	gittest.Write(t, dir, fileB, workB("active", "done"))
	gittest.Commit(t, dir, "Close")
	gittest.Run(t, dir, "switch", "--quiet", "main")
	gittest.Run(t, dir, "merge", "--quiet", "--no-ff", "--no-edit", "task/b")
	finds("WorkInsidePaths", 1)
	for origin, jumps := range map[string]int{"plan": 1, "main": 0} {
		gittest.Run(t, dir, "update-ref", "refs/remotes/origin/main", origin)
		finds("WorkLifecycle", jumps)
		finds("WorkInsidePaths", 1)
	}
}

func TestATrialFollowsBothTheCommitAndTheDisk(t *testing.T) {
	trial := repo.Options{Trial: &repo.Trial{File: fileA, Text: doneA()}}
	for _, states := range [][2]string{{"backlog", "active"}, {"active", "backlog"}} {
		dir := committed(t, files{fileA: workA("active", states[0])})
		gittest.Write(t, dir, fileA, workA("active", states[1]))
		expect(t, dir, trial, "A:2 WorkLifecycle")
	}
}

func TestAMemoryBelowTheTopAndBeforeAnyCommit(t *testing.T) {
	dir := gittest.New(t)
	project := filepath.Join(dir, "mon café")
	write(t, project, files{fileA: workA("active", "backlog")}, asItIs)
	expect(t, filepath.Join(project, "zettelkasten", "work"), repo.Options{}, "")
	expect(t, dir, repo.Options{}, "AI.md:1 MemoryPresent")
	gittest.Commit(t, dir, "Start")
	gittest.Write(t, project, fileA, doneA())
	expect(t, project, repo.Options{}, "A:2 WorkLifecycle")
}

func TestTheDefaultBranchIsTheRepositorysOwn(t *testing.T) {
	dir := committed(t, files{fileA: workA("task/a", "trunk")})
	gittest.Run(t, dir, "branch", "--move", "trunk")
	expect(t, dir, repo.Options{}, "A:7 WorkBranch")
}

func TestOverlapsAcrossWorktrees(t *testing.T) {
	dir, other := committed(t, nil), filepath.Join(t.TempDir(), "b")
	gittest.Run(t, dir, "worktree", "add", "-b", "task/b", other)
	gittest.Run(t, dir, "switch", "-c", "task/a")
	gittest.Write(t, dir, fileA, workA("src/a", "src/a*, docs/*.md"))
	gittest.Write(t, other, fileB, workB("src/b", "src/ab.go, docs/*.txt"))
	expect(t, dir, repo.Options{}, "")
	expect(t, dir, repo.Options{AllWorktrees: true}, "A:8 WorkOverlap?")
	root, _ := repo.FindRoot(other)
	status, err := root.Status(t.Context(), true)
	if err != nil || len(status.Active) != 2 || !status.Active[0].Dirty {
		t.Fatalf("got %+v, %v", status, err)
	}
	if text := doctor.StatusText(status); !strings.HasSuffix(text, idA+" and "+idB+" overlap: src/a* <-> src/ab.go\n") {
		t.Error(text)
	}
}

func TestSymbolicLinksStayInTheRepository(t *testing.T) {
	dir, outside := committed(t, files{"CLAUDE.md": gone, "AGENTS.md": "[[nope]]"}), t.TempDir()
	gittest.Write(t, outside, "private.md", "[[private words]]")
	for link, target := range map[string]string{
		"CLAUDE.md": "AGENTS.md", "zettelkasten/out.md": filepath.Join(outside, "private.md"), "zettelkasten/loop": ".", "zettelkasten/lost.md": "gone.md",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, dir, repo.Options{}, "AGENTS.md:1 LinkBroken, CLAUDE.md:1 LinkBroken, loop:1 NoteReadable, lost.md:1 NoteReadable, out.md:1 NoteReadable")
}

func TestFindingsHoldNoSecretAndStayOnOneLine(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("FAKE", 9)
	dir := committed(t, files{note: "[[" + strings.Repeat("a ", 90) + token + "]]", fileA: workA("governed", `"a\nb\u001b[2J"`)})
	text := expect(t, dir, repo.Options{}, "n.md:1 LinkBroken, A:6 WorkRoute").Text(false)
	if strings.Contains(text, "FAKE") || strings.Contains(text, "\x1b") || strings.Count(text, "\n") != 4 {
		t.Error(text)
	}
}

func ownRule(entity, fields, rule string) string {
	return `domain own { audit_interval: 1 day }
		arbiter Owners { never_acceptable: ["constraint_removal"] }
		entity Change { file: text }
		entity ` + entity + ` { ` + fields + ` }
		constraint Own { priority: low  on_violation: flag  rule: ` + entity + ` must satisfy ` + rule + ` }
		enforce { entity: ` + entity + `  constraints: [Own] }`
}

func TestAProjectsOwnRulesGetFilesAndLines(t *testing.T) {
	const changes, own = "changes: sequence(Change)", "zettelkasten/own.pi"
	for _, c := range []struct{ entity, fields, rule, want string }{
		{"Work", "route: text", `route == "tracked"`, "A:6 Own"},
		{"Work", "rout: text", `rout == "tracked"`, "A:1 Own!"},
		{"Repository", changes, `none(changes, .file endsWith ".go")`, "a.go:1 Own, a_test.go:1 Own, b.go:1 Own"},
		{"Repository", changes, `len(changes) < 3`, ".:1 Own"},
		{"Repository", changes, `all(changes, let f = .file; f contains "_test" or any(changes, .file == replace(f, ".go", "_test.go")))`, "b.go:1 Own"},
	} {
		dir := committed(t, files{fileA: workA(), own: ownRule(c.entity, c.fields, c.rule)})
		for _, name := range []string{"a.go", "a_test.go", "b.go"} {
			gittest.Write(t, dir, name, "")
		}
		expect(t, dir, repo.Options{}, c.want)
	}
}

func TestAPolicyThatCouldNeverFailIsRefused(t *testing.T) {
	for want, policy := range map[string]string{
		"did you mean Work?": ownRule("Wrok", "route: text", `route != ""`),
		"enforce block":      with(ownRule("Work", "route: text", `route != ""`), "enforce {", "// {"),
		"outside the root":   "include \"../../x.pi\"\n" + ownRule("Work", "route: text", `route != ""`),
		"own.pi":             "",
	} {
		if _, err := examine(t, committed(t, files{"zettelkasten/own.pi": policy}), repo.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	expect(t, committed(t, files{doctor.OwnPolicy: ownRule("Work", "route: text", `route != ""`)}), repo.Options{}, ".:1 NothingChecked!")
}

func TestACopyOfThePolicyReplacesIt(t *testing.T) {
	changed := with(doctor.Shipped, `["tracked", "governed"]`, `["direct", "governed"]`)
	expect(t, committed(t, files{doctor.OwnPolicy: changed, fileA: workA("governed", "direct"), fileB: workB("governed", "tracked")}), repo.Options{}, "B:6 WorkRoute")
}

func TestACopyTurnsOffOnlyShippedRules(t *testing.T) {
	const mine = "constraint Mine { priority: low  on_violation: flag  rule: Work must satisfy route == \"x\" }\n"
	off, _, _ := strings.Cut(with(doctor.Shipped, " WorkRoute,", ""), "// Tests")
	dir := committed(t, files{doctor.OwnPolicy: off, fileA: workA("governed", "direct")})
	expect(t, dir, repo.Options{}, "")
	gittest.Write(t, dir, doctor.OwnPolicy, off+mine)
	if _, err := examine(t, dir, repo.Options{}); err == nil || !strings.Contains(err.Error(), "Mine is not enforced") {
		t.Errorf("got %v", err)
	}
}

func TestUTF16IsReadAndWarnedOf(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	dir := committed(t, files{note: utf16("é\r\n[[nope]]"), fileA: utf16(workA("active", "backlog")), "zettelkasten/junk.md": "\xff\xfejunk"})
	gittest.Write(t, dir, fileA, utf16(doneA()))
	expect(t, dir, repo.Options{}, "junk.md:1 NoteReadable, n.md:1 NoteEncoding?, n.md:2 LinkBroken, A:1 NoteEncoding?, A:2 WorkLifecycle")
}
