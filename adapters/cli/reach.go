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
}

func (a *app) reachCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "reach POLICY [GOAL]",
		Short: "Prove what a registry can reach, and show the shortest way",
		Long: `Search a registry for its goals, or for one. A goal is reachable, with a shortest way;
conditional, if it needs proposed transitions; unreachable, with the reasons; or unknown.
With --set or --without, also say what that change disturbs.

Exit status: 0 every goal is reachable, and the constraint cannot be broken;
1 a goal is conditional or unreachable, or the constraint can be broken; 2 bad input;
3 something is unknown.`,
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
	f := &reachFlags{format: choiceFlag(command, "format", "text", "how the answer is written; mermaid and dot draw it", "text", "json", "mermaid", "dot")}
	f.Set = setFlag(command)
	flags := command.Flags()
	flags.BoolVar(&f.Explore, "explore", false, "search the whole space: lost states, soft locks, ranges and dead transitions")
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
	meter := progressLine{next: time.Now().Add(progressInterval)}
	if isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		f.Progress = meter.show
	}
	// Ctrl-C ends the search, and what it has learned is still reported.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	reached, err := f.Run(ctx)
	stop()
	meter.clear()
	if err != nil {
		return service.BadInput, err
	}
	return reached.Status(), f.print(reached)
}

func (f *reachFlags) print(reached *service.Reached) (err error) {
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

const progressInterval = 250 * time.Millisecond

// A progressLine rewrites one line of the terminal. A quick search shows none.
type progressLine struct {
	next  time.Time
	shown bool
}

func (l *progressLine) show(p reach.Progress) {
	if time.Now().Before(l.next) {
		return
	}
	l.next, l.shown = time.Now().Add(progressInterval), true
	if p.Phase == reach.Settling {
		fmt.Fprintf(os.Stderr, "\r\x1b[KWorking out what lies ahead of %s", reach.Counted(p.States, "state"))
	} else {
		fmt.Fprintf(os.Stderr, "\r\x1b[KSearching: %s, %s deep", reach.Counted(p.States, "state"), reach.Counted(p.Depth, "step"))
	}
}

func (l *progressLine) clear() {
	if l.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
