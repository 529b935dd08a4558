package work_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/repo/project"
	"continuum/adapters/internal/repo/template"
	"continuum/adapters/internal/repo/work"
	"continuum/tests/gittest"
)

// newTask returns the editor of a repository whose current branch has one WORK, with one criterion.
func newTask(t *testing.T) (work.Editor, *work.Outcome) {
	t.Helper()
	root, now := gittest.New(t), time.Now()
	files, err := template.Release("continuum-1")
	if err == nil {
		_, err = files.Install(t.Context(), root, template.Project{Today: now}, nil, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	gittest.Commit(t, root, "Start")
	gittest.Run(t, root, "switch", "-c", "task/frost")
	editor := project.OpenEditor(root, now)
	outcome, err := editor.New(t.Context(), work.NewWork{Start: work.Start{Slug: "frost", Criteria: []string{"it warns"}}, OwnedPaths: []string{"src"}})
	if err != nil {
		t.Fatal(err)
	}
	return editor, outcome
}

func succeeds(t *testing.T) func(*work.Outcome, error) *work.Outcome {
	return func(outcome *work.Outcome, err error) *work.Outcome {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}
}

func TestANewWorkBelongsToTheCurrentBranch(t *testing.T) {
	_, got := newTask(t)
	if got.Branch != "task/frost" || got.Status != "active" || !strings.HasSuffix(got.WorkID, "-frost") {
		t.Errorf("got %+v", got)
	}
}

func TestACheckpointIsWhatTheNextAgentResumesFrom(t *testing.T) {
	editor, _ := newTask(t)
	succeeds(t)(editor.Checkpoint(t.Context(), work.Checkpoint{CompletedStep: "read the sensor", Validation: "tests pass", NextAction: "send the alert"}))
	briefing, err := editor.Resume(t.Context(), "")
	if err != nil || !strings.Contains(briefing.String(), "send the alert") {
		t.Errorf("got %v, %v", briefing, err)
	}
}

func TestAWorkClosesOnlyOnceNothingIsOpen(t *testing.T) {
	editor, _ := newTask(t)
	ok, ctx := succeeds(t), t.Context()
	closure := work.Closure{AcceptanceComplete: true, GatesClosed: true, PromotionComplete: true, WritebackComplete: true, IntegrationResult: "merged"}
	wantRefusal := func(why string, closure work.Closure) {
		t.Helper()
		before := gittest.Files(t, editor.Root)
		if _, err := editor.Close(ctx, closure); err == nil || !maps.Equal(before, gittest.Files(t, editor.Root)) {
			t.Fatalf("%s: it closed, or wrote after refusing: %v", why, err)
		}
	}
	ok(editor.Checkpoint(ctx, work.Checkpoint{CompletedStep: "all", Validation: "tests pass", NextAction: "close"}))
	ok(editor.LearnNone(ctx, work.NoLesson{Reason: "routine"}))
	wantRefusal("an unmet criterion", closure)
	ok(editor.Criteria(ctx, work.Criteria{Met: []string{"it warns"}}))
	ok(editor.Gate(ctx, work.Gate{Name: "review", Owner: "lead"}))
	wantRefusal("a pending gate", closure)
	ok(editor.Gate(ctx, work.Gate{Name: "review", Owner: "lead", Status: "passed", Evidence: "approved"}))
	wantRefusal("no confirmation", work.Closure{IntegrationResult: "merged"})
	if got := ok(editor.Close(ctx, closure)); got.Status != "done" {
		t.Errorf("got %+v", got)
	}
}

func TestAnOwnedPathStaysInsideTheRepository(t *testing.T) {
	editor, _ := newTask(t)
	for _, path := range []string{"../other", "/etc", "~/notes", `C:\work`} {
		if _, err := editor.Mark(t.Context(), work.Mark{Status: "active", OwnedPaths: []string{path}}); err == nil {
			t.Errorf("%s was taken", path)
		}
	}
}
