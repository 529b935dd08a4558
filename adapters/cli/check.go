package cli

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/trace"
)

type checkFlags struct {
	format, input, failOn     *choice
	set                       constants
	entity                    string
	clock                     clock
	state                     *service.Location
	flags                     interface{ Changed(name string) bool }
	quiet, hidePassed, dryRun bool
	report                    *service.CheckReport // nil unless the format is for CI
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check POLICY [FILE|FOLDER|-]...",
		Short: "Judge snapshots and documents, and print a trace for each",
		Long: `Judge snapshots and documents against a policy, and print a RESOLUTION TRACE for each.

A file's extension says what it holds: .json, .jsonl, .ndjson, .yaml or .yml.
Folders are read whole. With no file, JSON values are read from standard input.

Exit status: 0 everything holds; 1 a violation; 2 bad input;
3 nothing is violated, but something could not be checked, or nothing was.`,
		Example: `  continuum check policy.pi snapshot.json
  continuum check kubernetes.pi manifests/ --fail-on flag --hide-passed
  continuum check kubernetes.pi manifests/ --format github
  helm template . | continuum check kubernetes.pi --input yaml
  continuum check policy.pi events.jsonl --entity Ticket --quiet
  continuum check policy.pi snapshot.json --state .continuum/state.json`,
		Args: needsPolicy(0),
	}
	f := &checkFlags{
		set:    setFlag(command),
		flags:  command.Flags(),
		state:  stateFlags(command, "remember counts, history and freezes here"),
		format: reportFlag(command, "how results are written; json is one trace on each line"),
		input:  choiceFlag(command, "input", "", "what standard input holds, and files with no known extension", "json", "jsonl", "yaml"),
		failOn: choiceFlag(command, "fail-on", "warn", "let milder violations exit 0", program.EffectNames()...),
	}
	flags := command.Flags()
	flags.StringVar(&f.entity, "entity", "", "the `NAME` of the entity that takes bare documents")
	flags.Var(&f.clock, "now", "the time of documents that have no timestamp (default: the clock)")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only the totals")
	flags.BoolVar(&f.hidePassed, "hide-passed", false, "print only the traces that are not a pass")
	flags.BoolVar(&f.dryRun, "dry-run", false, "judge against the state, and change nothing")
	return a.command(command, f.check)
}

func (f *checkFlags) check(args []string) (status service.ExitCode, err error) {
	var totals service.Totals
	if w := report.NewWriter(os.Stdout, report.Format(f.format.value), "check"); w != nil {
		f.report = &service.CheckReport{Writer: w, FailOn: program.ParseEffect(f.failOn.value)}
		defer func() { err = f.report.End(args[0], totals, err) }()
	}
	citer := sync.OnceValue(decisions.Behind(args[0], ".").Citer) // one run sees one journal
	policy, err := loadPolicy(args[0], service.LoadOptions{Set: f.set, Citer: citer})
	if err != nil {
		return service.BadInput, err
	}
	if len(args) == 1 && isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		fmt.Fprintln(os.Stderr, "Reading snapshots from standard input; end with Ctrl-D.")
	}
	run := f.checkAlone
	// --state "$UNSET" must be an error, and not a check that forgets.
	if f.flags.Changed("state") || f.flags.Changed("system") || f.dryRun {
		run = f.checkStored
	}
	piped := len(args) == 1 || slices.Contains(args, "-")
	if !piped && (f.quiet || f.hidePassed) {
		defer sayWhileSlow("checking")()
	}
	totals, err = run(policy, input.Sources{Paths: args[1:], Stdin: os.Stdin, Format: input.Format(f.input.value), Except: args[0]})
	if err != nil {
		return service.BadInput, err
	}
	if piped && f.input.value == "" && totals.Bad > 1 && totals.Checked() == 0 {
		fmt.Fprintln(os.Stderr, "Standard input was read as JSON. If it is YAML, give --input yaml.")
	}
	return totals.Status(), f.printTotals(totals)
}

func (f *checkFlags) checkAlone(policy *govern.Policy, sources input.Sources) (service.Totals, error) {
	check := service.Check{
		Policy: policy, Sources: sources, Entity: f.entity, Now: f.clock.Now, FailOn: program.ParseEffect(f.failOn.value),
		Output: os.Stdout, Problems: scrubbing{os.Stderr},
	}
	format, colour := govern.Text, wantsColour()
	if f.format.value == "json" {
		format = govern.JSON
	}
	if f.report != nil {
		check.Output, check.Refuse = f.report, f.report.AppendProblem
		check.Render = func(dst []byte, r *resolver.Resolution, from *input.Document) []byte {
			return f.report.AppendTrace(dst, policy.AppendTrace(nil, r, from.JSON, f.entity, govern.JSON, trace.Options{File: from.File, Line: from.Line}))
		}
	} else if !f.quiet {
		check.Render = func(dst []byte, r *resolver.Resolution, from *input.Document) []byte {
			if f.hidePassed && r.Verdict == resolver.Passed {
				return dst
			}
			options := trace.Options{File: from.File, Line: from.Line, Colour: colour}
			return append(policy.AppendTrace(dst, r, from.JSON, f.entity, format, options), '\n')
		}
	}
	return check.Run()
}

func (f *checkFlags) checkStored(policy *govern.Policy, sources input.Sources) (service.Totals, error) {
	state, err := service.OpenState(*f.state)
	if err != nil {
		return service.Totals{}, err
	}
	defer state.Close()
	check := service.StoredCheck{
		Policy: policy, State: state, Sources: sources, Entity: f.entity, Now: f.clock.fixed(), DryRun: f.dryRun,
		FailOn: program.ParseEffect(f.failOn.value), Output: os.Stdout, Problems: scrubbing{os.Stderr},
		Render: func(dst []byte, result *govern.Result) []byte {
			switch {
			case f.quiet || f.hidePassed && result.Verdict == resolver.Passed:
				return dst
			case f.format.value == "json":
				return append(append(dst, result.JSON...), '\n')
			}
			return append(append(dst, result.Text...), '\n')
		},
	}
	if f.report != nil {
		check.Output, check.Refuse = f.report, f.report.AppendProblem
		check.Render = func(dst []byte, result *govern.Result) []byte { return f.report.AppendTrace(dst, result.JSON) }
	}
	return check.Run()
}

// printTotals leaves them out where one trace or one error has said it all, and
// keeps them out of a stream of JSON traces.
func (f *checkFlags) printTotals(totals service.Totals) error {
	single := totals.Checked()+totals.Bad == 1 && totals.Uncovered+totals.EmptyFolders+totals.Tolerated == 0
	switch {
	case f.quiet && f.format.value == "json":
		line, err := json.Marshal(struct {
			Checked        int `json:"checked"`
			service.Totals `json:",inline"`
		}{totals.Checked(), totals})
		if err == nil {
			_, err = fmt.Printf("%s\n", line)
		}
		return err
	case single && !f.quiet && !f.hidePassed:
		return nil
	case f.format.value != "text":
		fmt.Fprintln(os.Stderr, totals)
		return nil
	}
	_, err := fmt.Println(totals)
	return err
}
