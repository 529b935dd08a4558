package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/repo/project"
	"continuum/adapters/internal/repo/template"
	"continuum/adapters/internal/repo/upgrade"
	"continuum/adapters/internal/repo/writer"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
)

// A memoryAction is what a command does to the repository at a root.
type memoryAction func(ctx context.Context, root string, args []string) (fmt.Stringer, service.ExitCode, error)

// memoryCommand gives a command --root and --format, prints its result, and makes a refusal status 1.
func (a *app) memoryCommand(command *cobra.Command, locate func(string) (string, error), act memoryAction) *cobra.Command {
	folder := command.Flags().String("root", ".", "the repository (`DIR`)")
	format := jsonFlag(command, formatFlag(command, "how the result is written"))
	if command.Args == nil {
		command.Args = asUseSays
	}
	return a.command(command, func(args []string) (service.ExitCode, error) {
		root, err := locate(*folder)
		if err != nil {
			return service.BadInput, err
		}
		result, status, err := act(command.Context(), root, args)
		if project.IsRefusal(err) {
			fmt.Fprintln(os.Stderr, "continuum:", strings.Join(service.Explain(err), "\n  "))
			return service.Violation, nil
		} else if err != nil {
			return service.BadInput, err
		}
		document, err := json.Marshal(result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return service.BadInput, err
		}
		return status, show(&printer{format.value == "json"}, jsontext.Value(scrub.JSON(document)), func() string { return scrub.Text(result.String()) })
	})
}

func overlaysFlag(command *cobra.Command, usage string) func() []string {
	chosen := choiceFlag(command, "with-model-routing", "", usage, append(template.Overlays(), "all")...)
	return func() []string {
		if chosen.value == "all" {
			return template.Overlays()
		}
		return strings.Fields(chosen.value)
	}
}

func undecidedIf(waiting bool) service.ExitCode {
	if waiting {
		return service.Undecided
	}
	return service.Holds
}

func (a *app) repoInitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Add the notes and templates with which a repository keeps its memory",
		Long: `Add AGENTS.md, CLAUDE.md, zettelkasten/ and project-skills/ to the current directory, ready to use.
Nothing is overwritten, and nothing is committed.

Exit code: 0, or 3 if a file was in the way; the others are still written.`,
		Example: "  continuum repo init\n  continuum repo init --description \"Plans harvests\" --stack Go --with-model-routing claude",
	}
	flags, facts := command.Flags(), template.Project{}
	flags.StringVar(&facts.Name, "name", "", "the project's `NAME` (default: the directory's)")
	flags.StringVar(&facts.Description, "description", "", "what it is for (`TEXT`)")
	flags.StringVar(&facts.Stack, "stack", "", "what it is built with (`TEXT`)")
	flags.StringVar(&facts.Domains, "domains", "", "its subject areas (`TEXT`)")
	flags.StringVar(&facts.Repositories, "repos", "", "the repositories that it spans (`TEXT`)")
	source := flags.String("source", "", "a template of your own, in place of Continuum's (`DIR`)")
	dryRun := flags.Bool("dry-run", false, "only say what would be written")
	overlays := overlaysFlag(command, "also add specialist agents, each with its model, for this client")
	return a.memoryCommand(command, project.RealFolder, func(ctx context.Context, root string, _ []string) (fmt.Stringer, service.ExitCode, error) {
		files, err := template.Open(*source)
		if err != nil {
			return nil, 0, err
		}
		facts.Today = time.Now()
		if !*dryRun {
			defer watchOver(root)()
		}
		done, err := files.Install(ctx, root, facts, overlays(), *dryRun)
		return done, undecidedIf(err == nil && len(done.Conflicts) > 0), err
	})
}

func (a *app) repoUpgradeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "upgrade",
		Short: "Bring in a newer template, and keep the project's own edits",
		Long: `Compare each file with the release that the repository came from and with the new one.
Take what only the template changed, keep what only the project changed, and merge the rest
where that is clean. A conflict stays untouched. All is written or nothing, and only on a
task branch with no uncommitted change. Advancing the baseline is left to you.

Exit code: 0; 1 refused; 3 if a conflict or a removal waits for you. A report exits 0.`,
		Example: "  continuum repo upgrade --report\n  continuum repo upgrade --source ../our-template --dry-run\n  continuum repo upgrade",
	}
	flags, options := command.Flags(), upgrade.Options{Mode: upgrade.Apply}
	flags.StringVar(&options.Source, "source", "", "the new template, in place of Continuum's latest (`DIR`)")
	flags.StringVar(&options.BaselineSource, "baseline-source", "", "a copy of the old template, unless that is Continuum's or a tag of --source (`DIR`)")
	flags.StringVar(&options.BaselineRef, "baseline-ref", "", "the old release, in place of the one that AI.md names (`REF`)")
	report := flags.Bool("report", false, "write nothing, and show each side's diff")
	dryRun := flags.Bool("dry-run", false, "only say what would be done")
	recovering := flags.Bool("recover", false, "only undo an upgrade that a power cut or the like left half made")
	command.MarkFlagsMutuallyExclusive("report", "dry-run", "recover")
	overlays := overlaysFlag(command, "also upgrade this client's specialist agents")
	return a.memoryCommand(command, project.MemoryRoot, func(ctx context.Context, root string, _ []string) (fmt.Stringer, service.ExitCode, error) {
		switch {
		case *recovering:
			return recoverRepository(ctx, root)
		case *report:
			options.Mode = upgrade.Report
		case *dryRun:
			options.Mode = upgrade.DryRun
		default:
			defer watchOver(root)()
		}
		options.Root, options.Overlays, options.Project.Today = root, overlays(), time.Now()
		result, err := upgrade.Run(ctx, options)
		return result, undecidedIf(err == nil && result.Blocked > 0 && !*report), err
	})
}

type recovery struct {
	Undone []string `json:"undone"`
}

func (r recovery) String() string { return "Put back " + english.Count(len(r.Undone), "file") + ".\n" }

func recoverRepository(ctx context.Context, root string) (fmt.Stringer, service.ExitCode, error) {
	w, err := writer.Open(ctx, root)
	if err != nil {
		return nil, 0, err
	}
	return recovery{w.Undone}, service.Holds, w.Close()
}

const watcherName = "recover-when-input-ends"

func (a *app) repoWatcherCommand() *cobra.Command {
	return a.memoryCommand(&cobra.Command{Use: watcherName, Hidden: true}, project.RealFolder,
		func(ctx context.Context, root string, _ []string) (fmt.Stringer, service.ExitCode, error) {
			signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP) // a shutdown sends these to both processes
			_, _ = io.Copy(io.Discard, os.Stdin)                         // however it ends
			return recoverRepository(ctx, root)
		})
}

// watchOver starts a process that outlives this one only if this one is killed,
// and then undoes a half-made change at once. Without it, the next command would.
func watchOver(root string) (dismiss func()) {
	self, _ := os.Executable()
	watcher := exec.Command(self, "repo", watcherName, "--root", root)
	watcher.SysProcAttr = ownProcessGroup()
	lifeline, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() { _, _, _ = watcher.Process.Kill(), watcher.Wait(), lifeline.Close() }
}
