package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) observeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "observe SOURCE",
		Short:   "Print snapshots of a real system, for check to judge",
		Example: "  continuum observe elastic --url http://localhost:9200 --index products | continuum check elastic.pi",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return errors.New("name what to observe") },
	}
	command.AddCommand(a.observeElasticCommand(), a.observeRepoCommand())
	return command
}
