package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/schedule"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/lang/program"
)

const configExample = `CONFIG is a file or its folder, by default continuum.yaml:

  systems:
    - name: search
      policy: search.pi
      observe: {http: "https://search.example.com/health"}   # or file, command, elastic, repo
      entity: Service                                        # if the reply is plain JSON, not a snapshot
  notify:
    - webhook: "${ALERT_URL}"                                # or slack, alertmanager`

// reporting is how run and watch print.
type reporting struct {
	format        *choice
	quiet, traces bool
}

func reportingFlags(command *cobra.Command) *reporting {
	r := &reporting{format: formatFlag(command, "how results are written; json is one run on each line")}
	command.Flags().BoolVarP(&r.quiet, "quiet", "q", false, "print a run only if it raises an alert, fails to send one, or cannot be recorded")
	command.Flags().BoolVar(&r.traces, "trace", false, "print the trace of each check too")
	return r
}

func (r *reporting) print(prefix string, report *schedule.Report) {
	switch {
	case r.quiet && report.Alerts == nil && report.Rejected == nil && report.Undeliverable == "" && report.Number > 0:
	case r.format.value == "json":
		_, _ = os.Stdout.Write(report.JSON(r.traces)) // the run is recorded, whoever reads this
	default:
		fmt.Print(prefix, report.Text(r.traces))
	}
}

// loadConfig prints each mistake but the last, which it returns.
func loadConfig(args []string) (*config.Config, error) {
	loaded, err := config.Load(append(args, config.FileName)[0])
	if problems, ok := errors.AsType[config.Problems](err); ok {
		for _, problem := range problems[:len(problems)-1] {
			fmt.Fprintln(scrubbing{os.Stderr}, "continuum:", problem)
		}
		return nil, problems[len(problems)-1]
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; continuum init schedule writes one to start from, and continuum run --help shows what it holds", err)
	}
	return loaded, err
}

// untilSignalled ends at an interrupt. A second one ends the program at once.
func untilSignalled() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func chooseSystems(from *config.Config, chosen []string) ([]config.System, error) {
	var names []string
	for _, system := range from.Systems {
		names = append(names, system.Name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no system %s; write %s", from.Path, plain.Quoted(name), plain.Abridged(english.Choices(names)))
		}
	}
	return slices.DeleteFunc(slices.Clone(from.Systems), func(s config.System) bool { return len(chosen) > 0 && !slices.Contains(chosen, s.Name) }), nil
}

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [CONFIG]",
		Short: "Check every system in continuum.yaml once, and send alerts",
		Long: "Observe and check every system once, and send an alert when a problem starts or ends.\n\n" + configExample + `

Exit code, the worst of all systems: 0 everything holds; 1 a violation or a freeze;
2 a wrong configuration, or an observer, policy or state that failed;
3 something is stale or undecided, or an alert could not be sent.`,
		Example: "  continuum run\n  continuum run --only search --trace\n  */5 * * * * /usr/local/bin/continuum run /srv/continuum/continuum.yaml --quiet",
		Args:    asUseSays,
	}
	output, flags := reportingFlags(command), command.Flags()
	failOn := choiceFlag(command, "fail-on", "warn", "let milder violations exit 0", program.EffectNames()...)
	only := flags.StringSlice("only", nil, "run only the system with this `NAME`; may be repeated")
	due := flags.Bool("due", false, "skip each system that has already run within its policy's interval")
	metrics := flags.String("metrics", "", "write Prometheus metrics to this `FILE`")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		loaded, err := loadConfig(args)
		if err != nil {
			return service.BadInput, err
		}
		systems, err := chooseSystems(loaded, *only)
		if err != nil {
			return service.BadInput, err
		}
		ctx, stop := untilSignalled()
		defer stop()
		var healths []runs.Health
		worst := service.Holds
		schedule.Once(ctx, loaded, systems, schedule.Options{OnlyDue: *due, AllTraces: output.traces}, func(report *schedule.Report) {
			output.print("", report)
			healths = append(healths, report.Health())
			worst = service.Worst(worst, runs.ExitCodeOfRun(report.Run, program.ParseEffect(failOn.value)))
		})
		if *metrics != "" {
			err = writeMetrics(*metrics, runs.Metrics(healths, time.Now()))
		}
		return worst, err
	})
}

// writeMetrics replaces the file atomically, since a collector may be reading it. It refuses to replace a file that holds anything
// else.
func writeMetrics(path string, text []byte) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return files.WriteNew(path, text, 0o644)
	}
	if err == nil && len(old) > 0 && !bytes.HasPrefix(old, []byte("# HELP continuum_")) {
		err = fmt.Errorf("%s holds something other than these metrics, and is left alone", path)
	}
	if err != nil {
		return err
	}
	return files.WriteAtomic(path, text)
}
