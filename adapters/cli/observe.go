package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) observeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "observe",
		Short:   "Print snapshots of a real system, for check to judge",
		Example: "  continuum observe elastic --url http://localhost:9200 --index products | continuum check elastic.pi",
		Args:    asUseSays,
		RunE:    needsCommand,
	}
	command.AddCommand(a.observeElasticCommand(), a.observeRepoCommand())
	return command
}
