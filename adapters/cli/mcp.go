package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcp"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve check_governance to agents, over the Model Context Protocol",
		Long: `Serve check_governance, validate_policy and governance_status to an MCP client, on
standard input and output, or with --listen over streamable HTTP.

Without --policy and --state, callers choose their own. With both, a caller can
neither weaken the rules nor leave a freeze behind.

HTTP is for loopback only, unless ` + httpguard.TokenVariable + ` is set. Then every request
needs the header "Authorization: Bearer TOKEN".`,
		Example: `  continuum mcp --policy policy.pi --state .continuum/state.json
  continuum mcp --root . --listen 127.0.0.1:8765`,
		Args: asUseSays,
	}
	flags, options := command.Flags(), workspace.Options{Set: setFlag(command)}
	flags.StringVar(&options.Root, "root", ".", "the directory that callers' includes and states stay under (`DIR`)")
	policy := flags.String("policy", "", "judge every call by this policy, and refuse any other (`FILE`)")
	state := stateFlags(command, "record every call here, whatever it asks for")
	flags.BoolVar(&options.MayRelease, "allow-release", false, "let callers lift and loosen standing declarations, which otherwise waits for a person")
	flags.StringSliceVar(&options.GitHosts, "git-host", []string{"github.com"}, "the only `HOSTS` that the set evidence fetches repositories from; empty for none")
	address := flags.String("listen", "", "serve HTTP at this `HOST:PORT`")
	sets := flags.StringSlice("tools", nil, "turn on more tool `SETS`, of: "+strings.Join(mcp.ToolSets(), ", "))
	return a.command(command, func([]string) (service.ExitCode, error) {
		// --policy "$UNSET" must be an error, and not a server that takes any policy.
		if flags.Changed("policy") {
			options.Policy = policy
		}
		if flags.Changed("state") || flags.Changed("system") {
			options.State = state
		}
		workspace, err := workspace.Open(options)
		if err != nil {
			return service.BadInput, err
		}
		defer workspace.Close()
		printWarnings(workspace.PinnedPolicy())
		server, err := mcp.NewServer(workspace, *sets)
		if err != nil {
			return service.BadInput, err
		}
		if flags.Changed("listen") {
			guard := httpguard.Guard{Tokens: []httpguard.Token{httpguard.CallersToken()}}
			return service.Holds, serveHTTP(guard, *address, server, func(url string) { fmt.Fprintln(os.Stderr, "Serving MCP at", url+mcpwire.Path) })
		}
		if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
			fmt.Fprintln(os.Stderr, "Waiting for an MCP client on standard input; usually the client starts this command. End with Ctrl-D.")
		}
		return service.Holds, server.ServeStream(context.Background(), os.Stdin, os.Stdout)
	})
}
