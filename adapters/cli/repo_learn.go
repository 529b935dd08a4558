package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/repo/work"
	"continuum/adapters/service"
)

func (a *app) learnAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "learn-add [ID]", Short: "Note a lesson that may be worth keeping",
		Example: ` --candidate "Forecasts are in UTC" --shape gotcha --evidence "An alert came an hour late"`,
	}
	l := new(work.Lesson)
	requiredFlag(command, &l.Candidate, "candidate", "the lesson (`TEXT`)")
	requiredFlag(command, &l.Shape, "shape", "what kind of lesson it is"+choices(work.Shapes()))
	requiredFlag(command, &l.Evidence, "evidence", "what showed it (`TEXT`)")
	command.Flags().StringVar(&l.Destination, "destination", "", "where it may go: `PATHS`, with ; between")
	return editCommand(a, command, l, &l.ID, work.Editor.LearnAdd)
}

func (a *app) learnNoneCommand() *cobra.Command {
	command := &cobra.Command{Use: "learn-none [ID]", Short: "Record that the task taught nothing worth keeping", Example: ` --reason "A routine change"`}
	n := new(work.NoLesson)
	requiredFlag(command, &n.Reason, "reason", "why not (`TEXT`)")
	return editCommand(a, command, n, &n.ID, work.Editor.LearnNone)
}

func (a *app) learnDecideCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "learn-decide [ID]", Short: "Record what became of a lesson",
		Example: ` --candidate "Forecasts are in UTC" --decision promoted --destination zettelkasten/gotchas.md --reason Added`,
	}
	d := new(work.Decision)
	requiredFlag(command, &d.Candidate, "candidate", "the lesson, as it was noted (`TEXT`)")
	requiredFlag(command, &d.Decision, "decision", "what became of it"+choices(work.Decisions()))
	requiredFlag(command, &d.Reason, "reason", "what was written, or why not (`TEXT`)")
	command.Flags().StringVar(&d.Destination, "destination", "", "the files that now hold it: `PATHS`, with ; between (default: as noted)")
	return editCommand(a, command, d, &d.ID, work.Editor.LearnDecide)
}

func (a *app) learnStatusCommand() *cobra.Command {
	command := &cobra.Command{Use: "learn-status [ID]", Short: "List a record's lessons, and those still to decide", Example: " --require-complete"}
	required := command.Flags().Bool("require-complete", false, "exit with 1 if any is pending")
	return a.editorCommand(command, func(ctx context.Context, editor work.Editor, id string) (fmt.Stringer, service.ExitCode, error) {
		learning, err := editor.LearnStatus(ctx, id)
		return learning, failedUnless(err == nil && learning.Complete || !*required), err
	})
}
