package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/service"
	"continuum/lang/plain"
)

func stateFlags(command *cobra.Command, usage string) *service.Location {
	at := new(service.Location)
	command.Flags().StringVar(&at.State, "state", "", usage+": the path of a state.json, or a postgres:// URL (`STATE`)")
	command.Flags().StringVar(&at.System, "system", "", "the system's `NAME`, within a database")
	return at
}

// A stateAction is an action on an open state.
type stateAction func(state *service.State, args []string, out *printer) (service.ExitCode, error)

// stateCommand gives a command the flags that choose one state, and --format.
func (a *app) stateCommand(command *cobra.Command, act stateAction) *cobra.Command {
	which, format := systemFlags(command, "by default the only one here"), formatFlag(command, "how results are written")
	if command.Args == nil {
		command.Args = asUseSays
	}
	return a.command(command, func(args []string) (service.ExitCode, error) {
		at, err := which.one()
		if err != nil {
			return service.BadInput, err
		}
		state, err := service.OpenState(at)
		if err != nil {
			return service.BadInput, err
		}
		defer state.Close()
		return act(state, args, &printer{json: format.value == "json"})
	})
}

// A printer writes results in the format that was asked for.
type printer struct{ json bool }

// show writes v as one line of JSON, or text.
func show[T any](out *printer, v T, text func() string) error {
	if !out.json {
		_, err := os.Stdout.WriteString(text())
		return err
	}
	line, err := json.Marshal(v, json.Deterministic(true))
	if err == nil {
		_, err = os.Stdout.Write(append(plain.EscapeJSON(line, 0), '\n'))
	}
	return err
}

// group makes a command that only holds others, and fails without one of them.
func (a *app) group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: asUseSays, RunE: needsCommand}
	command.AddCommand(commands...)
	for _, inner := range commands {
		command.Example += strings.SplitAfter(inner.Example+"\n", "\n")[0]
	}
	command.Example = strings.TrimSuffix(command.Example, "\n")
	return command
}

// optionalText is a flag for which "not given" differs from "".
type optionalText struct{ text *string }

func (o *optionalText) String() string        { return "" }
func (o *optionalText) Type() string          { return "KEY" }
func (o *optionalText) Set(text string) error { o.text = &text; return nil }

// sayUnseen keeps a mistyped --key from reading as good news.
func (o *optionalText) sayUnseen(what string) {
	if o.text != nil {
		fmt.Fprintf(scrubbing{os.Stderr}, "No %s has the key %s, in that letter case.\n", what, plain.Quoted(*o.text))
	}
}

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Move a state directory into PostgreSQL",
		Long: `Copy a state's log byte for byte, verify the copy, and retire the original, which then
names its successor and refuses every check. It can be run again after an interruption.`,
		Example: "  continuum migrate --state .continuum/state.json --to postgres://db/governance --system refunds",
		Args:    asUseSays,
	}
	from, format := stateFlags(command, "the state to move"), formatFlag(command, "how results are written")
	to := command.Flags().String("to", "", "where it goes (`STATE`)")
	return a.command(command, func([]string) (service.ExitCode, error) {
		defer sayWhileSlow("copying the log")()
		head, destination, err := service.Move(from.State, *to, from.System)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(&printer{format.value == "json"}, head, func() string {
			return fmt.Sprintf("Moved %d records, with the head %s.\nFrom now on use: --state %s\n", head.Records, head.Hash, plain.Escaped(destination))
		})
	})
}
