package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/proxy"
	"continuum/adapters/service"
)

func (a *app) initMCPCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp [-- SERVER [ARGUMENT...]]",
		Short: "Write a policy for the tools of MCP servers",
		Long: `Read the list of a server's tools, and write ` + starter.MCPPolicy + `: an entity with the typed
arguments of each, tests, and rules under which a destructive tool needs a person.
No tool is called, and nothing is overwritten. Name the servers as for continuum proxy.`,
		Example: "  continuum init mcp -- npx -y @modelcontextprotocol/server-memory\n  continuum init mcp --config servers.json",
		Args: func(command *cobra.Command, args []string) error {
			if len(beforeDash(command, args)) > 0 {
				return errors.New("init mcp takes --, then the server's command")
			}
			return nil
		},
	}
	choice, format := serverFlags(command), formatFlag(command, "how the result is written")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		servers, err := choice.read(args)
		if err != nil {
			return service.BadInput, err
		}
		ctx, stop := untilSignalled()
		defer stop()
		tools, err := proxy.ListTools(ctx, servers, os.Stderr)
		if err == nil {
			err = starter.WriteMCP(tools)
		}
		if err != nil {
			return service.BadInput, err
		}
		// The command's own arguments may hold a secret, so they are not repeated.
		where := "-- SERVER..."
		if choice.config != "" {
			where = "--config FILE"
		} else if choice.url != "" {
			where = "--url URL"
		}
		next := []string{"continuum test " + starter.MCPPolicy, "continuum proxy " + starter.MCPPolicy + " " + where}
		return service.Holds, printWritten([]string{starter.MCPPolicy}, next, format.value)
	})
}
