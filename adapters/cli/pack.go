package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"continuum/adapters/service"
	"continuum/lang/packs"
)

func (a *app) packCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pack",
		Short: "List and print the policies that come with Continuum",
		Long: `List and print the policies that come with Continuum.
pack:NAME works wherever a policy's path does, and after use in a policy.`,
		Example: "  continuum pack list\n  continuum pack show dockerfile\n  continuum check pack:github-actions .",
		Args:    asUseSays,
		RunE:    needsCommand,
	}
	command.AddCommand(a.packListCommand(), a.packShowCommand())
	return command
}

func (a *app) packListCommand() *cobra.Command {
	type pack struct {
		Name    string `json:"name"`
		Summary string `json:"summary"`
	}
	command := &cobra.Command{Use: "list", Short: "Name each pack, and say what it checks", Example: "  continuum pack list", Args: asUseSays}
	format := formatFlag(command, "how the list is written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		var all []pack
		width := 0
		for _, name := range packs.Names() {
			all, width = append(all, pack{name, packs.Summary(name)}), max(width, len(name))
		}
		return service.Holds, show(&printer{json: format.value == "json"}, all, func() string {
			var out strings.Builder
			for _, p := range all {
				fmt.Fprintf(&out, "%-*s  %s\n", width, p.Name, p.Summary)
			}
			return out.String()
		})
	})
}

func (a *app) packShowCommand() *cobra.Command {
	command := &cobra.Command{Use: "show NAME", Short: "Print a pack as Pi Script, with its tests", Example: "  continuum pack show pod-security/baseline", Args: asUseSays}
	return a.command(command, func(args []string) (service.ExitCode, error) {
		source, err := packs.Source(args[0])
		if err != nil {
			return service.BadInput, err
		}
		_, err = os.Stdout.Write(source)
		return service.Holds, err
	})
}
