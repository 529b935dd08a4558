package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/resolver"
)

func stateFlags(command *cobra.Command, usage string) *service.Location {
	at := new(service.Location)
	command.Flags().StringVar(&at.State, "state", "", usage+": the path of a state.json, or a postgres:// URL (`STATE`)")
	command.Flags().StringVar(&at.System, "system", "", "the system's `NAME`, within a database")
	return at
}

// A stateAction is an action on an open state.
type stateAction func(state *service.State, args []string, out *printer) (service.ExitCode, error)

// stateCommand gives a command --state, --system and --format.
func (a *app) stateCommand(command *cobra.Command, act stateAction) *cobra.Command {
	at, format := stateFlags(command, "the state, by default the only one in .continuum/"), formatFlag(command, "how results are written")
	if command.Args == nil {
		command.Args = asUseSays
	}
	return a.command(command, func(args []string) (service.ExitCode, error) {
		// --state "$UNSET" must be an error, and not some other state.
		if !command.Flags().Changed("state") && at.System == "" {
			only, err := service.OnlyState()
			if err != nil {
				return service.BadInput, err
			}
			at.State = only
			fmt.Fprintf(os.Stderr, "Using the state %s.\n", plain.Escaped(only))
		}
		state, err := service.OpenState(*at)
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

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is frozen or waiting in a state, since when, and why",
		Long: `Show what is frozen or waiting in a state, since when, and why.
JSON, and --all, list every instance with its counts.

Exit status: 1 if something is frozen, else 3 if a review or an agent's request waits, else 0.`,
		Example: "  continuum status --state .continuum/state.json\n  continuum status --state .continuum/state.json --frozen",
	}
	all := command.Flags().Bool("all", false, "list running instances too")
	frozen := command.Flags().Bool("frozen", false, "list only what is frozen")
	command.MarkFlagsMutuallyExclusive("all", "frozen")
	var key optionalText
	command.Flags().Var(&key, "key", "list only the instances with this key")
	return a.stateCommand(command, func(state *service.State, _ []string, out *printer) (service.ExitCode, error) {
		seen := false
		status, err := showStatus(state, out, func(id govern.Identity, systemState string) bool {
			if key.text != nil && !id.HasKey(*key.text) {
				return false
			}
			seen = true
			if *frozen {
				return systemState == resolver.Frozen
			}
			return *all || out.json || key.text != nil || systemState != resolver.Running
		})
		if !seen && err == nil {
			key.sayUnseen("instance")
		}
		return status, err
	})
}

func showStatus(state *service.State, out *printer, keep func(govern.Identity, string) bool) (service.ExitCode, error) {
	status, err := state.Status(keep)
	if err != nil {
		return service.BadInput, err
	}
	return service.StatusOf(status), show(out, status, status.String)
}

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Move a state folder into PostgreSQL",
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
