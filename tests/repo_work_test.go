package tests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"continuum/tests/gittest"
)

// inMemory runs a repo command on a root. The words before args are cut at spaces.
func inMemory(t *testing.T, root string, want int, words string, args ...string) string {
	t.Helper()
	return continuum(t, want, append(append(strings.Fields("repo "+words), args...), "--root", root)...)
}

func startedMemory(t *testing.T) string {
	t.Helper()
	root := gittest.New(t)
	inMemory(t, root, 0, "init")
	gittest.Commit(t, root, "Start")
	gittest.Run(t, root, "switch", "-c", "task/a")
	return root
}

const closeWork = "work close --acceptance-complete --gates-closed --promotion-complete --writeback-complete --integration-result merged"

func TestWorkingInARepositoryThatAnotherToolSetUp(t *testing.T) {
	const frost = "zettelkasten/work/WORK-20270102090000-frost-alerts.md"
	archive := shared(t, "samples/orchard-repo.tar.gz")
	for name, saved := range map[string]struct{ mark, newline string }{"as it is": {"", "\n"}, "from Windows": {"\ufeff", "\r\n"}} {
		t.Run(name, func(t *testing.T) {
			root := gittest.New(t)
			if output, err := exec.Command("tar", "-xzf", archive, "-C", root, "--strip-components=1").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			as := func(text string) string { return strings.ReplaceAll(text, "\n", saved.newline) }
			for path, text := range gittest.Files(t, root) {
				gittest.Write(t, root, path, saved.mark+as(text))
			}
			gittest.Commit(t, root, "Start")
			gittest.Run(t, root, "switch", "-c", "task/frost")
			before := gittest.Files(t, root)

			inMemory(t, root, 0, "init")
			if output := inMemory(t, root, 3, "upgrade"); !strings.Contains(output, "no copy of v4.4.1") {
				t.Error(output)
			}
			if output := inMemory(t, root, 0, "work resume"); !strings.Contains(output, "next_action: add the forecast client") || !strings.Contains(output, "forecasts arrive in UTC") {
				t.Error(output)
			}
			inMemory(t, root, 1, closeWork)
			if !maps.Equal(before, gittest.Files(t, root)) {
				t.Fatal("something was written")
			}

			gittest.Run(t, root, "switch", "-c", "task/plain")
			inMemory(t, root, 0, "work new plain")
			inMemory(t, root, 0, "doctor")
			gittest.Run(t, root, "clean", "-qf")
			gittest.Run(t, root, "switch", "task/frost")

			inMemory(t, root, 0, "work learn-decide --decision not-promoted --reason rare --candidate", "forecasts arrive in UTC")
			inMemory(t, root, 0, "work gate --gate Rollout --owner growers --status passed --evidence minutes")
			inMemory(t, root, 0, closeWork)
			want := maps.Clone(before)
			want[frost] = strings.NewReplacer(
				"status: active", `status: "done"`, `next_action: "add the forecast client"`, `next_action: "none"`, ": yes / no", ": yes",
				`"2027-01-02"`, time.Now().Format(`"`+time.DateOnly+`"`), "Integration result:", "Integration result: merged",
				"|  |  |  | pending |"+as("\n\n## Context"), "| Rollout | growers | minutes | passed |"+as("\n\n## Context"),
				"| gotcha | pending |  |", "| gotcha | not-promoted | work item |", "hour late |", "hour late; Outcome: rare |",
			).Replace(before[frost])
			if got := gittest.Files(t, root); !maps.Equal(got, want) {
				t.Errorf("got %q\nwant %q", got[frost], want[frost])
			}

			inMemory(t, root, 0, "work initiative-new winter")
			inMemory(t, root, 0, "work new pumps --owned-path src/pumps --depends-on export --initiative winter --goal dry --criterion quiet")
			inMemory(t, root, 0, "work checkpoint --completed-step a --validation b --next-action c")

			const copied = "WORK-20270103090000-by-hand"
			gittest.Write(t, root, "zettelkasten/work/"+copied+".md", strings.Replace(before["zettelkasten/templates/work-item.md"], "WORK-YYYYMMDDHHMMSS-short-name", copied, 1))
			gittest.Run(t, root, "switch", "-c", "task/by-hand")
			if output := inMemory(t, root, 0, "work mark by-hand --status active --owned-path docs"); !strings.Contains(output, "branch: task/by-hand") {
				t.Error(output)
			}
			inMemory(t, root, 0, "doctor --strict --now 2027-01-02")
		})
	}
}

// The Doctor compares with the last commit, which may be several edits behind.
func TestAnyRunOfEditsLeavesTheDoctorContent(t *testing.T) {
	root := startedMemory(t)
	steps := []string{
		"work mark --status backlog", "work mark --status active", "work mark --status active", "work mark --status blocked", "work mark --status review", "work mark --status cancelled",
		"work gate --gate g --owner o", "work gate --gate g --owner o --status passed --evidence e", "work checkpoint --completed-step a --validation b --next-action c",
		closeWork, closeWork,
	}
	inMemory(t, root, 0, "work new a --backlog --owned-path src")
	inMemory(t, root, 0, "work learn-none a --reason routine")
	inMemory(t, root, 0, "work checkpoint a --completed-step a --validation b --next-action c")
	gittest.Commit(t, root, "Plan")
	random, written := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 70 {
		step := steps[random.IntN(len(steps))]
		if i < 2 {
			step = []string{"work mark --status active", closeWork}[i]
		}
		before := gittest.Files(t, root)
		switch status := exitStatus(exec.Command(binary, append(strings.Fields("repo "+step), "a", "--root", root)...).Run()); {
		case status == 0:
			written++
			inMemory(t, root, 0, "doctor --strict")
		case status != 1 || !maps.Equal(before, gittest.Files(t, root)):
			t.Fatalf("%s: status %d, or it wrote after refusing", step, status)
		}
		if i%4 == 3 {
			gittest.Commit(t, root, "Step")
		}
	}
	if written < 20 {
		t.Errorf("only %d edits were written", written)
	}
}

func TestEditsFromManyProcessesAreAllKept(t *testing.T) {
	root := startedMemory(t)
	inMemory(t, root, 0, "work new a")
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			command := exec.Command(binary, "repo", "work", "learn-add", "--root", root, "--shape", "fact", "--evidence", "seen", "--candidate", fmt.Sprint("lesson ", i))
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	writers.Wait()
	if output := inMemory(t, root, 0, "work learn-status"); strings.Count(output, "pending: lesson") != 12 {
		t.Error(output)
	}
}

func TestWorkOverMCP(t *testing.T) {
	root := startedMemory(t)
	server := startMCP(t, root, "--tools", "work")
	wants := func(tool, arguments, want string) {
		t.Helper()
		if reply := server.ask(mcpCall(tool, arguments)); !strings.Contains(reply.line, want) || reply.Result.IsError == strings.Contains(reply.line, `"ok":true`) {
			t.Errorf("%s: got %s\nwant %s", tool, reply.line, want)
		}
		inMemory(t, root, 0, "doctor --strict")
	}
	const closing = `"acceptance_complete": true, "gates_closed": true, "promotion_complete": true, "writeback_complete": true, "integration_result": "merged"`
	wants("work_resume", ``, `{"ok":true,"found":false`)
	wants("work_initiative_new", `"slug": "all"`, `"initiative_id":"INITIATIVE-`)
	wants("work_new", `"slug": "a", "owned_paths": ["./src/"], "initiative": "all", "criteria": ["fast"]`, `"owned_paths":["src"]`)
	wants("work_checkpoint", `"completed_step": "a", "validation": "b"`, `the next action is missing`)
	wants("work_checkpoint", `"id": "../../AGENTS.md", "completed_step": "a", "validation": "b", "next_action": "c"`, `there is no record`)
	wants("work_checkpoint", `"completed_step": "a", "validation": "b", "next_action": "c"`, `"next_action":"c"`)
	wants("work_gate", `"gate": "g", "owner": "o", "status": "passed", "evidence": "e"`, `"route":"governed"`)
	wants("work_mark", `"status": "review"`, `"status":"review"`)
	wants("work_learn_add", `"candidate": "l", "shape": "fact", "evidence": "e"`, `"decision":"pending"`)
	wants("work_learn_none", `"reason": "r"`, `already has the candidate`)
	wants("work_learn_status", ``, `"pending":["l"]`)
	wants("work_close", closing, `pending candidate`)
	wants("work_learn_decide", `"candidate": "l", "decision": "not-promoted", "reason": "r"`, `"destination":"work item"`)
	wants("work_resume", ``, `unticked criterion`)
	wants("work_criteria", `"met": ["fast"]`, `"ok":true`)
	wants("work_close", closing, `"status":"done"`)
	wants("work_worktree_create", `"slug": "b", "path": "elsewhere"`, `there is no argument`)
	wants("work_worktree_create", `"slug": "b", "dry_run": true`, `"base":"main"`)
	wants("work_worktree_list", ``, `"branch":"task/a"`)

	inner := filepath.Join(root, "src")
	if err := os.Mkdir(inner, 0o700); err != nil {
		t.Fatal(err)
	}
	startMCP(t, inner, "--tools", "work").ask(mcpCall("work_new", `"slug": "above"`)).wantRefusal(t, "has no zettelkasten directory")
}

func TestARefusalToEditUTF16NamesTheFileAndTheFix(t *testing.T) {
	const id = "WORK-20300101000000-a"
	const path = "zettelkasten/work/" + id + ".md"
	root := startedMemory(t)
	inMemory(t, root, 0, "work new a --id "+id)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(gittest.Files(t, root)[path])
	if err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, root, path, wide)
	output, err := exec.Command(binary, "repo", "work", "checkpoint", "--completed-step", "a", "--validation", "b", "--next-action", "c", "--root", root).CombinedOutput()
	if said := string(output); exitStatus(err) != 2 || !strings.Contains(said, path) || !strings.Contains(said, "save it as UTF-8") || gittest.Files(t, root)[path] != wide {
		t.Errorf("got %q, or the note was changed", said)
	}
}
