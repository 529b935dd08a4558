package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/lsp"
	"continuum/adapters/service"
)

func (a *app) lspCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor, over the Language Server Protocol",
		Long: `Give an editor diagnostics, completion, hover, definitions, references, renaming,
formatting, quick fixes and highlighting for Pi Script and Rift, on standard input
and output. It writes no file.

The exit code is 0 if the editor asked for a shutdown before it left, and 1 if not.`,
		Example: "  continuum lsp",
		Args:    asUseSays,
	}
	command.Flags().Bool("stdio", true, "has no effect; some editors pass it")
	return a.command(command, func([]string) (service.ExitCode, error) {
		if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
			fmt.Fprintln(os.Stderr, "Waiting for an editor on standard input; usually the editor starts this command. End with Ctrl-D.")
		}
		orderly, err := lsp.Serve(os.Stdin, os.Stdout)
		if !orderly {
			return 1, err // as the protocol asks
		}
		return service.Holds, nil
	})
}
