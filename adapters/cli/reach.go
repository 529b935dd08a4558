package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/resolver/reach"
	"continuum/resolver/reach/render"
)

type reachFlags struct {
	service.Reach
	format    *choice
	from      string
	mebibytes int32
	timeout   time.Duration
	failOn    *choice
}

func (a *app) reachCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "reach POLICY [GOAL]",
		Short: "Prove what a registry can reach, and show the shortest way",
		Long: `Search a registry for its goals, or for one. A goal is reachable, with a way there;
conditional, if it needs proposed transitions; unreachable, with the reasons; or unknown.
With --set or --without, also say what that change disturbs.

Exit code: 0 every goal is reachable, and nothing can be broken; 1 a goal is conditional
or unreachable, an invariant or the constraint can be broken, or --explore found a soft lock;
2 bad input; 3 something is unknown.`,
		Example: `  continuum reach game.pi
  continuum reach game.pi --explore
  continuum reach game.pi Escape --from save.json
  continuum reach game.pi --set ticket_price=17 --without Dice
  continuum reach game.pi Escape --format dot | dot -Tsvg > escape.svg`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 2 {
				return errors.New("reach takes a policy and at most one goal")
			}
			return needsPolicy(0)(command, args)
		},
	}
	f := &reachFlags{format: choiceFlag(command, "format", "text", "how the answer is written; mermaid and dot draw it", append([]string{"text", "json", "mermaid", "dot"}, report.Formats()...)...)}
	f.failOn = choiceFlag(command, "fail-on", "soft-locks", "what an exploration fails on; dead adds transitions that never fire, and implies --explore", "soft-locks", "dead", "dead-transitions")
	f.Set = setFlag(command)
	flags := command.Flags()
	flags.BoolVar(&f.Explore, "explore", false, "look for soft locks and dead transitions; if the space is small enough, count it too")
	flags.BoolVar(&f.Shortest, "shortest", false, "spend the whole budget before settling for a way that may not be the shortest")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop after this `DURATION`, such as 30s, and report what is known")
	flags.StringVar(&f.from, "from", "", "start from this `SNAPSHOT` or save file; - is standard input")
	flags.StringVar(&f.Entity, "entity", "", "the `NAME` of the entity that takes a bare document")
	flags.StringVar(&f.Registry, "registry", "", "the `NAME` of the registry, if there are several")
	flags.StringSliceVar(&f.Without, "without", nil, "leave out a `TRANSITION`; may be repeated")
	flags.StringVar(&f.Break, "break", "", "look for the shortest way to violate a `CONSTRAINT`")
	flags.IntVar(&f.MaxStates, "max-states", reach.DefaultMaxStates, "give up after `N` states")
	flags.Int32Var(&f.mebibytes, "max-memory", reach.DefaultMaxBytes>>20, "give up before a search takes this many `MIB`")
	return a.command(command, f.reach)
}

func (f *reachFlags) reach(args []string) (_ service.ExitCode, err error) {
	if f.MaxStates < 1 || f.mebibytes < 1 {
		return service.BadInput, errors.New("--max-states and --max-memory must be 1 or more")
	}
	if f.timeout < 0 {
		return service.BadInput, errors.New("--timeout must be above zero")
	}
	ctx := context.Background()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	f.FailOnDead = f.failOn.value != "soft-locks"
	f.Explore = f.Explore || f.FailOnDead
	f.MaxBytes = int64(f.mebibytes) << 20
	if f.Policy, err = service.CompilePolicy(args[0], nil); err != nil {
		return service.BadInput, err
	}
	if len(args) > 1 {
		f.Goal = args[1]
	}
	if f.from != "" {
		if f.Snapshot, err = service.ReadSnapshot(f.from, os.Stdin); err != nil {
			return service.BadInput, err
		}
	}
	meter := newProgressLine(isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	f.Progress = meter.show
	// Ctrl-C ends the search, and what it has learned is still reported.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop)
	reached, err := f.Run(ctx)
	stop()
	meter.clear()
	if err != nil {
		return service.BadInput, err
	}
	return reached.Status(), f.print(reached, args[0])
}

func (f *reachFlags) print(reached *service.Reached, policy string) (err error) {
	if w := report.NewWriter(os.Stdout, report.Format(f.format.value), "reach"); w != nil {
		w.Add(reachFindings(reached, policy)...)
		return w.Close()
	}
	var text string
	switch f.format.value {
	case "mermaid":
		text = render.Draw(reached.Report, reached.Dependencies()).Mermaid()
	case "dot":
		text = render.Draw(reached.Report, reached.Dependencies()).DOT()
	case "json":
		line, err := json.Marshal(reached.Report)
		if err != nil {
			return err
		}
		text = string(plain.EscapeJSON(line, 0)) + "\n"
	default:
		text = render.Text(reached.Report)
	}
	_, err = fmt.Print(text)
	return err
}

// A progressLine rewrites one line of a terminal, or adds a line to a log now and then. A quick search shows none.
type progressLine struct {
	terminal bool
	interval time.Duration
	next     time.Time
	shown    bool
}

func newProgressLine(terminal bool) *progressLine {
	interval := 10 * time.Second
	if terminal {
		interval = 250 * time.Millisecond
	}
	return &progressLine{terminal: terminal, interval: interval, next: time.Now().Add(interval)}
}

func (l *progressLine) show(p reach.Progress) {
	if time.Now().Before(l.next) {
		return
	}
	l.next, l.shown = time.Now().Add(l.interval), true
	var text string
	switch p.Phase {
	case reach.Searching:
		text = fmt.Sprintf("Searching: %s, %s deep", reach.Counted(p.States, "state"), reach.Counted(p.Depth, "step"))
	case reach.Settling:
		text = "Working out what lies ahead of " + reach.Counted(p.States, "state")
	case reach.Reasoning:
		text = "Searching without listing the states"
	}
	if l.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K"+text)
	} else {
		fmt.Fprintln(os.Stderr, text)
	}
}

func (l *progressLine) clear() {
	if l.shown && l.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
