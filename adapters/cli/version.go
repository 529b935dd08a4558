package cli

import (
	"github.com/spf13/cobra"

	"continuum/adapters/service"
)

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Say what this program was built from", Example: "  continuum version", Args: asUseSays}
	format := formatFlag(command, "how it is written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		build := service.ThisBuild()
		return service.Holds, show(&printer{json: format.value == "json"}, build, func() string { return "continuum " + build.String() + "\n" })
	})
}
