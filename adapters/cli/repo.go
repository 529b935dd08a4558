package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) repoCommand() *cobra.Command {
	repo := &cobra.Command{
		Use:   "repo",
		Short: "Keep a project's memory in its repository, and check it",
		Long: `A project's memory is Markdown in Git: linked notes, a WORK record for each
task that outlasts one sitting, and skills. These commands set it up, edit it
and check it. The files are the only state.`,
		Example: "  continuum repo doctor",
		Args:    asUseSays,
		RunE:    needsCommand,
	}
	repo.AddCommand(a.doctorCommand())
	repo.AddCommand(a.repoInitCommand(), a.repoWorkCommand(), a.repoUpgradeCommand(), a.repoWatcherCommand())
	return repo
}
