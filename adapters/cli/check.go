package cli

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/check"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/program"
)

type checkFlags struct {
	format, input, failOn     *choice
	set                       constants
	entity                    string
	clock                     clock
	state                     *service.Location
	flags                     interface{ Changed(name string) bool }
	quiet, hidePassed, dryRun bool
	ignore, with              []string
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check POLICY [FILE|DIR|-]...",
		Short: "Judge snapshots, documents and directories against a policy",
		Long: `Judge snapshots and documents against a policy. A file gets a RESOLUTION TRACE for
each document, and a directory one line for each finding.

A file's name says what it holds: JSON, JSON Lines, YAML, TOML, HCL, XML, INI, a
Dockerfile, .env or .properties. From a directory, JSON and YAML are read, and the
files that an entity's "in" names. With no file, JSON is read from standard input.

Exit code: 0 everything holds; 1 a violation; 2 bad input;
3 nothing is violated, but something could not be checked, or nothing was.`,
		Example: `  continuum check policy.pi snapshot.json
  continuum check pack:github-actions .
  continuum check kubernetes.pi manifests/ --ignore '**/templates' --fail-on flag
  continuum check kubernetes.pi manifests/ --format github
  helm template . | continuum check kubernetes.pi --input yaml
  continuum check policy.pi events.jsonl --entity Ticket --quiet
  continuum check policy.pi snapshot.json --state .continuum/state.json`,
		Args: needsPolicy(0),
	}
	f := &checkFlags{
		set:   setFlag(command),
		flags: command.Flags(),
		state: stateFlags(command, "remember counts, history and freezes here"),
		format: choiceFlag(command, "format", "text", "how results are written; json is one trace on each line, and short is the default for a directory",
			append([]string{"text", "short", "json"}, report.Formats()...)...),
		input:  choiceFlag(command, "input", "", "what standard input holds, and files with no known extension", input.FormatNames()...),
		failOn: choiceFlag(command, "fail-on", "warn", "let milder violations exit 0", program.EffectNames()...),
	}
	flags := command.Flags()
	flags.StringVar(&f.entity, "entity", "", "the `NAME` of the entity that takes bare documents")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "leave out the files and directories that match a `GLOB`; may be repeated")
	flags.StringArrayVar(&f.with, "with", nil, "a `PATH` whose documents every(…) and others(…) read, and that is not judged; may be repeated")
	flags.Var(&f.clock, "now", "the time of documents that have no timestamp (default: the clock)")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only the totals")
	flags.BoolVar(&f.hidePassed, "hide-passed", false, "print only the traces that are not a pass")
	flags.BoolVar(&f.dryRun, "dry-run", false, "judge against the state, and change nothing")
	return a.command(command, f.check)
}

func (f *checkFlags) check(args []string) (service.ExitCode, error) {
	paths := args[1:]
	hasDirectory := check.HasDirectory(paths)
	if hasDirectory && !f.flags.Changed("format") && !f.hidePassed {
		f.format.value = string(report.Short)
	}
	if hasDirectory || len(paths) > 1 {
		// Parsing YAML leaves much garbage in a small heap. Memory that is never touched
		// spaces the collections out, and unlike a higher GOGC does not multiply a large heap.
		ballast := make([]byte, 12<<20)
		defer runtime.KeepAlive(ballast)
	}
	run := f.newCheck(args[0], paths)
	totals, err := f.run(run, args[0])
	if run.Report != nil {
		err = check.EndReport(run.Report, args[0], totals, err)
		if omission := run.Report.Omission(); omission != "" {
			fmt.Fprintln(os.Stderr, omission)
		}
	}
	if err != nil {
		return service.BadInput, err
	}
	if isPiped(paths) && f.input.value == "" && totals.Bad > 1 && totals.Checked() == 0 {
		fmt.Fprintln(os.Stderr, "Standard input was read as JSON. If it is YAML, give --input yaml.")
	}
	return totals.ExitCode(), f.printTotals(totals)
}

func isPiped(paths []string) bool { return len(paths) == 0 || slices.Contains(paths, "-") }

func (f *checkFlags) newCheck(policy string, paths []string) *check.Check {
	run := &check.Check{
		Sources: input.Sources{Paths: paths, Stdin: os.Stdin, Format: input.Format(f.input.value), Except: policy, Ignore: f.ignore, Convert: formats.Read},
		With:    f.with, Entity: f.entity, Now: f.clock.Now, FailOn: program.ParseEffect(f.failOn.value),
		Traces: check.Traces{None: f.quiet, HidePassed: f.hidePassed, Colour: wantsColour()},
		Output: os.Stdout, Problems: scrubbing{os.Stderr},
	}
	if f.format.value == "json" {
		run.Traces.Format = govern.JSON
	}
	format := report.Format(f.format.value)
	if w := report.NewWriter(os.Stdout, format, "check"); w != nil && (format != report.Short || !f.quiet) {
		run.Report, run.Output = w, w
	}
	return run
}

func (f *checkFlags) run(run *check.Check, policy string) (totals check.Totals, err error) {
	for _, glob := range f.ignore {
		if err := input.CheckGlob(glob); err != nil {
			return totals, fmt.Errorf("--ignore: %w", err)
		}
	}
	citer := sync.OnceValue(decisions.Behind(policy, ".").Citer) // one run sees one journal
	run.Policy, err = loadPolicy(policy, service.LoadOptions{Set: f.set, Citer: citer})
	if err != nil {
		return totals, err
	}
	if run.Report != nil {
		run.Report.Describe(check.Describer(run.Policy.Program()))
	}
	if len(run.Sources.Paths) == 0 && isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		fmt.Fprintln(os.Stderr, "Reading snapshots from standard input; end with Ctrl-D.")
	}
	if !isPiped(run.Sources.Paths) && (f.quiet || f.hidePassed) {
		defer sayWhileSlow("checking")()
	}
	// --state "$UNSET" must be an error, and not a check that forgets.
	if !f.flags.Changed("state") && !f.flags.Changed("system") && !f.dryRun {
		return run.Run()
	}
	state, err := service.OpenState(*f.state)
	if err != nil {
		return totals, err
	}
	defer state.Close()
	return run.RunStored(check.Stored{State: state, Now: f.clock.fixed(), DryRun: f.dryRun})
}

// printTotals leaves them out where one trace or one error has said it all, and
// keeps them out of output that a program reads.
func (f *checkFlags) printTotals(totals check.Totals) error {
	short := f.format.value == string(report.Short)
	single := totals.Checked()+totals.Bad == 1 && totals.Uncovered+totals.EmptyFolders+totals.EmptyFiles+totals.Tolerated+len(totals.UnmatchedGlobs) == 0
	switch {
	case f.quiet && f.format.value == "json":
		line, err := json.Marshal(struct {
			Checked      int `json:"checked"`
			check.Totals `json:",inline"`
		}{totals.Checked(), totals})
		if err == nil {
			_, err = fmt.Printf("%s\n", line)
		}
		return err
	case single && !short && !f.quiet && !f.hidePassed:
		return nil
	}
	out := os.Stdout
	if f.format.value != "text" && !short {
		out = os.Stderr
	}
	for _, kind := range totals.UncoveredKinds {
		if !f.quiet {
			fmt.Fprintln(out, kind)
		}
	}
	_, err := fmt.Fprintln(out, totals)
	return err
}
