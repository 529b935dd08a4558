package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

func (a *app) initCommand() *cobra.Command {
	kinds := starter.Kinds()
	command := &cobra.Command{
		Use:     "init [KIND]",
		Short:   "Write a starter policy, with tests and a snapshot",
		Long:    "Write a starter policy, with tests and a snapshot, in the current directory. Nothing is overwritten.\n\nKIND is one of these, by default the first:",
		Example: "  continuum init\n  continuum init game",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) <= 1 { // asUseSays would take a kind for a mistyped subcommand
				return nil
			}
			return fmt.Errorf("init has no use for the argument %s; write it as in: continuum init game", plain.Quoted(args[1]))
		},
	}
	command.AddCommand(a.initMCPCommand())
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Name)
		command.Long += fmt.Sprintf("\n  %-8s %s", kind.Name, kind.About)
		command.ValidArgs = append(command.ValidArgs, cobra.CompletionWithDesc(kind.Name, kind.About))
	}
	command.Long += "\n\nFor a repository's notes and records of work, run continuum repo init instead."
	format := formatFlag(command, "how the result is written")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		chosen := slices.Index(names, append(args, names[0])[0])
		if chosen < 0 {
			return service.BadInput, fmt.Errorf("there is no starter for %s; write %s", plain.Quoted(args[0]), english.Choices(append(names, "mcp")))
		}
		written, err := kinds[chosen].Write(".")
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, printWritten(written, kinds[chosen].Next, format.value)
	})
}

// printWritten says which files are new, and what to run next.
func printWritten(files, next []string, format string) error {
	text := fmt.Appendf(nil, "Wrote %s. Next:\n\n  %s", english.List(files), strings.Join(next, "\n  "))
	if format == "json" {
		text, _ = json.Marshal(map[string][]string{"files": files, "next": next}, json.Deterministic(true)) // it is all ASCII
	}
	_, err := fmt.Printf("%s\n", text)
	return err
}
