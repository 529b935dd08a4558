package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/repo/project"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/work"
	"continuum/adapters/service"
)

const workExample = "  continuum repo work "

func (a *app) repoWorkCommand() *cobra.Command {
	group := a.group("work", "Start, checkpoint, resume and close the record of a task",
		a.workNewCommand(), a.workListCommand(), a.workResumeCommand(), a.workCheckpointCommand(), a.workCriteriaCommand(), a.workGateCommand(), a.workMarkCommand(),
		a.learnAddCommand(), a.learnNoneCommand(), a.learnDecideCommand(), a.learnStatusCommand(), a.workCloseCommand(),
		a.initiativeNewCommand(), a.worktreeCommand(), a.idCommand("id", record.WorkPrefix), a.idCommand("initiative-id", record.InitiativePrefix))
	group.Long = `Start, checkpoint, resume and close the record of a task, in zettelkasten/work/.

ID is a record's id or its slug, and by default the current branch's record. An edit keeps the
rest of the file as it is, and is refused if it would bring an error from the Doctor. A warning
is printed as a notice. Nothing is committed.

Exit code: 0 done; 1 refused, and nothing was written; 2 bad input.`
	return group
}

// An editorAction is an action on a repository's records. The argument is "" if there is none.
type editorAction func(ctx context.Context, editor work.Editor, argument string) (fmt.Stringer, service.ExitCode, error)

func (a *app) editorCommand(command *cobra.Command, act editorAction) *cobra.Command {
	if command.Args == nil {
		command.Args = asUseSays
	}
	command.Example = workExample + command.Name() + strings.ReplaceAll(command.Example, "\n", "\n"+workExample+command.Name())
	return a.memoryCommand(command, project.MemoryRoot, func(ctx context.Context, root string, args []string) (fmt.Stringer, service.ExitCode, error) {
		if len(args) > 0 && args[0] == "" { // "$UNSET" must not mean the current branch's record
			return nil, 0, errors.New("the argument is empty")
		}
		return act(ctx, project.OpenEditor(root, time.Now()), append(args, "")[0])
	})
}

// editCommand makes a command of an edit. Its flags fill the request, and its argument goes to the field named.
func editCommand[Request any](a *app, command *cobra.Command, request *Request, argument *string,
	edit func(work.Editor, context.Context, Request) (*work.Outcome, error),
) *cobra.Command {
	return a.editorCommand(command, func(ctx context.Context, editor work.Editor, given string) (fmt.Stringer, service.ExitCode, error) {
		*argument = given
		outcome, err := edit(editor, ctx, *request)
		return outcome, service.Holds, err
	})
}

func requiredFlag(command *cobra.Command, value *string, name, usage string) {
	command.Flags().StringVar(value, name, "", usage)
	_ = command.MarkFlagRequired(name) // it is defined above
}

func ownedFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVar(paths, "owned-path", nil, "a `PATH` or glob that the task may change; may be repeated, and replaces the list")
}

func choices(words []string) string { return " (`" + strings.Join(words, "|") + "`)" }

func startFlags(command *cobra.Command, start *work.Start) {
	command.Args = asUseSays
	flags := command.Flags()
	flags.StringVar(&start.ID, "id", "", "the whole `ID` (default: made from the time and the slug)")
	flags.StringVar(&start.Title, "title", "", "its title (`TEXT`; default: the slug's words)")
	flags.StringVar(&start.Goal, "goal", "", "what it is to achieve (`TEXT`)")
	flags.StringArrayVar(&start.Criteria, "criterion", nil, "what must be true before it closes (`TEXT`); may be repeated")
	flags.StringVar(&start.NextAction, "next-action", "", "the first thing to do (`TEXT`)")
}

func (a *app) workNewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "new SLUG", Short: "Start a WORK record on the current task branch",
		Example: ` frost-alerts --owned-path src/alerts --criterion "Growers are warned by 18:00"`,
	}
	flags, n := command.Flags(), new(work.NewWork)
	startFlags(command, &n.Start)
	ownedFlag(command, &n.OwnedPaths)
	flags.StringVar(&n.Route, "route", "", "governed work waits for its gates"+choices(work.Routes())+" (default: tracked)")
	flags.StringVar(&n.Risk, "risk", "", "a `WORD` for its risk (default: normal)")
	flags.StringVar(&n.Worktree, "worktree", "", "where the work is done"+choices(work.Isolations())+" (default: dedicated in a linked worktree)")
	flags.StringArrayVar(&n.DependsOn, "depends-on", nil, "the `ID` of work that must be done first; may be repeated")
	flags.StringVar(&n.Initiative, "initiative", "", "the `ID` of its Initiative")
	flags.StringVar(&n.ExternalParent, "external-parent", "", "or its parent in a tracker (`TEXT`)")
	flags.BoolVar(&n.Backlog, "backlog", false, "only plan it; mark --status active gives it a branch later")
	return editCommand(a, command, n, &n.Slug, work.Editor.New)
}

func (a *app) initiativeNewCommand() *cobra.Command {
	command := &cobra.Command{Use: "initiative-new SLUG", Short: "Start the record of a goal that several tasks serve", Example: " winter-readiness"}
	start := new(work.Start)
	startFlags(command, start)
	return editCommand(a, command, start, &start.Slug, work.Editor.NewInitiative)
}

func (a *app) workCheckpointCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "checkpoint [ID]", Short: "Record how far the work has got, for whoever comes next",
		Example: ` --completed-step "Thresholds agreed" --validation "go test ./... passed" --next-action "Add the client"`,
	}
	flags, c := command.Flags(), new(work.Checkpoint)
	requiredFlag(command, &c.CompletedStep, "completed-step", "what was last finished (`TEXT`)")
	requiredFlag(command, &c.Validation, "validation", "what was run, and its result (`TEXT`)")
	requiredFlag(command, &c.NextAction, "next-action", "what to do next (`TEXT`)")
	flags.StringVar(&c.Commit, "commit", "", "the commit that holds the step (`TEXT`; default: the one that holds this checkpoint)")
	flags.StringVar(&c.WorktreeStatus, "worktree-status", "", "what is uncommitted (`TEXT`; default: from git status)")
	flags.StringVar(&c.Risks, "risks", "", "risks and open decisions (`TEXT`; default: those already recorded)")
	ownedFlag(command, &c.OwnedPaths)
	return editCommand(a, command, c, &c.ID, work.Editor.Checkpoint)
}

func (a *app) workCriteriaCommand() *cobra.Command {
	command := &cobra.Command{Use: "criteria [ID]", Short: "Add acceptance criteria, or tick those that are met", Example: ` --met "Growers are warned by 18:00"`}
	c := new(work.Criteria)
	command.Flags().StringArrayVar(&c.Add, "add", nil, "a new criterion (`TEXT`); may be repeated")
	command.Flags().StringArrayVar(&c.Met, "met", nil, "the `TEXT` of one that is met; may be repeated")
	return editCommand(a, command, c, &c.ID, work.Editor.Criteria)
}

func (a *app) workGateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "gate [ID]", Short: "Ask for an approval, or record the answer",
		Example: ` --gate "Rollback tried" --owner operations` + "\n" + ` --gate "Rollback tried" --status passed --evidence "staging run 212"`,
	}
	g := new(work.Gate)
	requiredFlag(command, &g.Name, "gate", "the gate's `NAME`")
	command.Flags().StringVar(&g.Owner, "owner", "", "`WHO` decides; a new gate needs one")
	command.Flags().StringVar(&g.Status, "status", "", "how the gate stands"+choices(work.GateStatuses())+" (default: pending, or as it is)")
	command.Flags().StringVar(&g.Evidence, "evidence", "", "what a pending gate asks for, or what settled it (`TEXT`)")
	return editCommand(a, command, g, &g.ID, work.Editor.Gate)
}

func (a *app) workMarkCommand() *cobra.Command {
	command := &cobra.Command{Use: "mark [ID]", Short: "Move a record to any status but done", Example: ` --status blocked --next-action "Wait for the forecast key"`}
	m := new(work.Mark)
	requiredFlag(command, &m.Status, "status", "the new status"+choices(work.Marks()))
	command.Flags().StringVar(&m.NextAction, "next-action", "", "what to do next (`TEXT`)")
	ownedFlag(command, &m.OwnedPaths)
	return editCommand(a, command, m, &m.ID, work.Editor.Mark)
}

func (a *app) workCloseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "close [ID]", Short: "Mark a record done, if the Doctor's policy allows it",
		Example: ` --acceptance-complete --gates-closed --promotion-complete --writeback-complete --integration-result merged`,
	}
	flags, c := command.Flags(), new(work.Closure)
	flags.BoolVar(&c.AcceptanceComplete, "acceptance-complete", false, "confirm that every criterion is met")
	flags.BoolVar(&c.GatesClosed, "gates-closed", false, "confirm that no approval is outstanding")
	flags.BoolVar(&c.PromotionComplete, "promotion-complete", false, "confirm that every lesson is decided (not for an Initiative)")
	flags.BoolVar(&c.WritebackComplete, "writeback-complete", false, "confirm that the notes are up to date (not for an Initiative)")
	requiredFlag(command, &c.IntegrationResult, "integration-result", "how it was or will be merged (`TEXT`)")
	return editCommand(a, command, c, &c.ID, work.Editor.Close)
}

func failedUnless(holds bool) service.ExitCode {
	if holds {
		return service.Holds
	}
	return service.Violation
}

func (a *app) workResumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "resume [ID]", Short: "Print what a fresh agent needs to carry on with this branch",
		Long: "Print what a fresh agent needs to carry on with this branch.\n\nIf no record names the branch, list the unfinished ones, and exit with 1.",
	}
	return a.editorCommand(command, func(ctx context.Context, editor work.Editor, id string) (fmt.Stringer, service.ExitCode, error) {
		briefing, err := editor.Resume(ctx, id)
		return briefing, failedUnless(err == nil && briefing.Found), err
	})
}

func (a *app) workListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the records, each with its status and next action", Example: " --status active,blocked"}
	statuses := command.Flags().StringSlice("status", nil, "only those with this `STATUS`; may be repeated")
	return a.editorCommand(command, func(_ context.Context, editor work.Editor, _ string) (fmt.Stringer, service.ExitCode, error) {
		listing, err := editor.List(*statuses)
		return listing, service.Holds, err
	})
}

type newID struct {
	ID string `json:"id"`
}

func (n newID) String() string { return n.ID + "\n" }

func (a *app) idCommand(name, prefix string) *cobra.Command {
	command := &cobra.Command{Use: name + " SLUG", Short: "Print a new " + prefix + " id", Example: " frost-alerts", Args: asUseSays}
	return a.editorCommand(command, func(_ context.Context, editor work.Editor, slug string) (fmt.Stringer, service.ExitCode, error) {
		id, err := work.NewID(prefix, slug, editor.Now)
		return newID{id}, service.Holds, err
	})
}

func (a *app) worktreeCommand() *cobra.Command {
	create := &cobra.Command{Use: "create [ID]", Short: "Check a task's branch out in a directory of its own"}
	flags, n := create.Flags(), work.NewWorktree{}
	flags.StringVar(&n.Slug, "slug", "", "a `SLUG` to end the names with; without ID, a new id is made from it")
	flags.StringVar(&n.Base, "base", "", "where a new branch starts (`REF`; default: the default branch)")
	flags.StringVar(&n.Branch, "branch", "", "its `NAME` (default: the record's, or task/ and the id in lower case)")
	flags.StringVar(&n.Path, "path", "", "the new directory (`DIR`; default: in REPOSITORY-worktrees, beside the repository)")
	flags.BoolVar(&n.ReuseExisting, "reuse-existing", false, "carry on from the branch's tip if it exists")
	flags.BoolVar(&n.DryRun, "dry-run", false, "only print the Git command")
	a.editorCommand(create, func(ctx context.Context, editor work.Editor, id string) (fmt.Stringer, service.ExitCode, error) {
		n.ID = id
		made, err := editor.CreateWorktree(ctx, n)
		return made, service.Holds, err
	})
	list := a.editorCommand(&cobra.Command{Use: "list", Short: "List the worktrees, with their branches", Args: asUseSays},
		func(ctx context.Context, editor work.Editor, _ string) (fmt.Stringer, service.ExitCode, error) {
			all, err := editor.Worktrees(ctx)
			return all, service.Holds, err
		})
	create.Example, list.Example = workExample+"worktree create --slug frost-alerts", workExample+"worktree list"
	return a.group("worktree", "Give a task a directory of its own, so that agents can work side by side", create, list)
}
