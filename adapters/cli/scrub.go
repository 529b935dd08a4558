package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"continuum/adapters/scrub"
	"continuum/adapters/service"
)

func (a *app) scrubCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "scrub",
		Short: "Redact the secrets in standard input",
		Long: `Copy standard input to standard output, line by line, with each token, password
and private key replaced by a marker such as [REDACTED:github-pat].
The exit code is 0 whether or not there were any.`,
		Example: "  env | continuum scrub\n  continuum scrub --format json < events.jsonl > clean.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("scrub takes no arguments; write: continuum scrub < FILE")
			}
			return nil
		},
	}
	format := formatFlag(command, "what the input is; json is one document or many, and stays valid")
	return a.command(command, func([]string) (service.ExitCode, error) {
		if format.value == "json" {
			return service.Holds, scrub.CopyJSON(os.Stdout, os.Stdin)
		}
		return service.Holds, scrub.CopyText(os.Stdout, os.Stdin)
	})
}
