package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
	"continuum/adapters/internal/repo/project"
	"continuum/adapters/internal/report"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// repoFlags adds the flags that say what is observed.
func repoFlags(command *cobra.Command, dir *string, options *repo.Options) {
	flags := command.Flags()
	flags.StringVar(dir, "root", ".", "a directory of the repository (`DIR`)")
	flags.StringVar(&options.Base, "base", "", "the `COMMIT` that changes are measured against (default: the default branch)")
	flags.BoolVar(&options.AllWorktrees, "all-worktrees", false, "take in the open WORK of every worktree")
	flags.Var((*clock)(&options.Now), "now", "the time that ages are counted to (default: the clock)")
}

func (a *app) observeRepoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "repo [DIR]",
		Short: "Print snapshots of a Git repository, and of the memory that it keeps",
		Long: `Print one snapshot on each line: of the Repository (branch, changes, worktrees, files,
last commit), its Memory, and each Note, Work, Initiative and Skill. A policy
declares the entities that it judges, and the rest are passed over.`,
		Example: "  continuum observe repo | continuum check repo.pi\n  continuum observe repo --base origin/main",
		Args:    asUseSays,
	}
	var dir string
	var options repo.Options
	repoFlags(command, &dir, &options)
	formatFlag(command, "both are one snapshot on each line")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		snapshots, err := repo.Observe(command.Context(), append(args, dir)[0], options)
		if err != nil {
			return service.BadInput, err
		}
		out := bufio.NewWriter(os.Stdout)
		for _, snapshot := range snapshots {
			_, _ = out.Write(jsonLine(snapshot.JSON)) // Flush says if it failed
		}
		return service.Holds, out.Flush()
	})
}

// jsonLine makes a document fit for a terminal.
func jsonLine(document []byte) []byte {
	return append(plain.EscapeJSON(scrub.JSON(document), 0), '\n')
}

func printFacts[Facts any](facts Facts) error {
	document, err := json.Marshal(facts, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = os.Stdout.Write(jsonLine(document))
	}
	return err
}

type doctorFlags struct {
	project.DoctorRun
	command                            *cobra.Command
	format                             *choice
	strict, status, printPolicy, trace bool
	traceAll                           bool
}

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Check the notes, records and skills, and name each fault's file and line",
		Long: `Check a repository's notes, links, WORK and Initiative records and skills.

The checks are a Pi Script policy. To change them, save the output of --print-policy
as zettelkasten/doctor.pi. To add your own, put any other .pi file in that directory.

Exit code: 0 no error; 1 an error, or a warning with --strict; 2 bad input;
3 no error, but a rule could not be checked.`,
		Example: `  continuum repo doctor
  continuum repo doctor --strict --format github
  continuum repo doctor --status --all-worktrees
  continuum repo doctor --print-policy > zettelkasten/doctor.pi
  continuum repo doctor --policy repo.pi --base origin/main`,
		Args: asUseSays,
	}
	f := &doctorFlags{command: command, format: jsonFlag(command, reportFlag(command, "how the findings are written"))}
	repoFlags(command, &f.Dir, &f.Options)
	flags := command.Flags()
	flags.BoolVar(&f.strict, "strict", false, "let warnings fail too")
	flags.BoolVar(&f.trace, "trace", false, "print the whole trace of each snapshot that has a finding")
	flags.BoolVar(&f.traceAll, "trace-all", false, "print the whole trace of every snapshot")
	flags.StringArrayVar(&f.Instead, "policy", nil, "judge by this `POLICY` in place of the project's; may be repeated")
	flags.StringArrayVar(&f.Also, "also", nil, "judge by this `POLICY` as well; may be repeated")
	flags.BoolVar(&f.status, "status", false, "check nothing, and list the work under way and where it overlaps")
	flags.BoolVar(&f.printPolicy, "print-policy", false, "print the shipped policy, with its tests")
	for _, other := range []string{"trace", "trace-all", "policy", "also", "base", "print-policy"} {
		command.MarkFlagsMutuallyExclusive("status", other)
	}
	return a.command(command, f.run)
}

func (f *doctorFlags) run(args []string) (service.ExitCode, error) {
	f.Dir = append(args, f.Dir)[0]
	ci := f.format.value != "text" && f.format.value != "json"
	switch {
	case f.printPolicy:
		_, err := fmt.Print(doctor.Shipped)
		return service.Holds, err
	case ci && (f.status || f.trace || f.traceAll):
		return service.BadInput, errors.New("a status or a trace is written as text or json")
	case f.status:
		return f.printStatus()
	case f.traceAll:
		f.Traces = doctor.AllTraces
	case f.trace:
		f.Traces = doctor.TracesOfFindings
	}
	f.TraceFormat, f.Colour = govern.Text, wantsColour()
	if f.format.value == "json" {
		f.TraceFormat = govern.JSON
	}
	debug.SetGCPercent(shortRunGC)
	found, err := f.Run(f.command.Context())
	if ci {
		w := report.NewWriter(os.Stdout, report.Format(f.format.value), "repo doctor")
		if err != nil {
			w.Add(report.OfError(f.Dir, err)...)
		} else {
			found.Write(w, report.Format(f.format.value), f.strict)
			fmt.Fprintln(os.Stderr, found.Totals(f.strict))
		}
		err = cmp.Or(err, w.Close())
	} else if err == nil {
		err = f.print(found)
	}
	if err != nil {
		return service.BadInput, err
	}
	return project.ExitCodeOfDoctorRun(found, f.strict), nil
}

func (f *doctorFlags) print(found *doctor.Report) error {
	for _, trace := range found.Traces() {
		if _, err := fmt.Println(trace); err != nil {
			return err
		}
	}
	switch {
	case f.format.value == "text":
		_, err := fmt.Print(found.Text(f.strict))
		return err
	case f.Traces != doctor.NoTraces:
		fmt.Fprintln(os.Stderr, found.Totals(f.strict))
		return nil
	}
	return printFacts(struct {
		Passed         bool `json:"passed"`
		*doctor.Report `json:",inline"`
	}{project.ExitCodeOfDoctorRun(found, f.strict) == service.Holds, found})
}

func (f *doctorFlags) printStatus() (service.ExitCode, error) {
	root, err := repo.FindRoot(f.Dir)
	if err != nil {
		return service.BadInput, err
	}
	status, err := root.Status(f.command.Context(), f.AllWorktrees)
	if err != nil {
		return service.BadInput, err
	}
	if f.format.value == "json" {
		err = printFacts(status)
	} else {
		_, err = fmt.Print(doctor.StatusText(status))
	}
	if f.strict && len(doctor.StatusWarnings(status)) > 0 {
		return service.Violation, err
	}
	return service.Holds, err
}
