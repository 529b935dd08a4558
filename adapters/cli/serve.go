package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/web"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard, and a JSON API",
		Long: `Serve a dashboard of the systems in continuum.yaml, and of every state directory
under the root. The JSON API is described at /api/v1/openapi.json.

To clear a freeze or decide a review takes the reviewer's token, even on this
machine. In a terminal, a new one is shown at each start and stored nowhere.
Otherwise give --token-file, outside the root; it is made if it is missing.

Any address but loopback needs ` + httpguard.TokenVariable + ` or --token-file. Then every
request must bear one of the two. The first lets a caller read and check, and
never review, so it is the one to give to an agent.`,
		Example: `  continuum serve
  continuum serve --root /srv/governance --token-file ~/.config/continuum/review-token`,
		Args: asUseSays,
	}
	flags, options := command.Flags(), workspace.Options{Set: setFlag(command)}
	flags.StringVar(&options.Root, "root", ".", "the directory to serve; no request can lead out of it (`DIR`)")
	address := flags.String("listen", config.DefaultDashboard, "the `HOST:PORT` to serve at")
	configuration := flags.String("config", "", "show this `FILE`'s systems, wherever their states are (default: continuum.yaml in the root)")
	tokenFile := flags.String("token-file", "", "keep the reviewer's token in this `FILE`")
	policy := flags.String("policy", "", "judge every check by this policy, and refuse any other (`FILE`)")
	state := stateFlags(command, "record every check here, whatever it asks for")
	return a.command(command, func([]string) (service.ExitCode, error) {
		// A flag that is given an unset variable must be an error, and not a looser server.
		given := func(name string, value *string) *string {
			if flags.Changed(name) {
				return value
			}
			return nil
		}
		options.Policy = given("policy", policy)
		if flags.Changed("state") || flags.Changed("system") {
			options.State = state
		}
		return service.Holds, serve(options, *address, given("config", configuration), given("token-file", tokenFile))
	})
}

func serve(options workspace.Options, address string, configuration, tokenFile *string) error {
	workspace, err := workspace.Open(options)
	if err != nil {
		return err
	}
	defer workspace.Close()
	printWarnings(workspace.PinnedPolicy())
	systems, err := configuredSystems(options, configuration)
	if err != nil {
		return err
	}
	board, err := board.Open(workspace, systems)
	if err != nil {
		return err
	}
	defer board.Close()
	tokens, err := web.NewTokens(workspace, address, tokenFile, isTerminal(os.Stderr) && !isNullDevice(os.Stderr))
	if err != nil {
		return err
	}
	// With a small heap the collector would run all the time. This is never touched, so it takes no memory itself.
	ballast := make([]byte, 16<<20)
	defer runtime.KeepAlive(ballast)
	return serveHTTP(tokens.Guard, address, web.New(board, tokens.Reviewer), func(at string) {
		fmt.Fprintln(os.Stderr, "Serving the dashboard at", at)
		switch {
		case tokens.ToShow != "":
			fmt.Fprintf(os.Stderr, "To review, open this link. Keep it from any agent:\n  %s/review#token=%s\n", at, url.QueryEscape(tokens.ToShow))
		case tokenFile != nil:
			fmt.Fprintln(os.Stderr, "The reviewer's token is in", *tokenFile)
		default:
			fmt.Fprintln(os.Stderr, "Reviewing is off: there is no terminal to show a token on. To turn it on, give --token-file FILE, outside the root.")
		}
		go board.Wake() // so that long logs have been read by the time someone looks
	})
}

func isNullDevice(file *os.File) bool {
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

// configuredSystems trusts only a file that a person names: one in the root may be an agent's work.
func configuredSystems(options workspace.Options, named *string) (systems []board.Configured, err error) {
	path := filepath.Join(options.Root, config.FileName)
	if named != nil {
		path = *named
	}
	listed, err := config.LoadSystems(path)
	if err != nil && (named != nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	for _, system := range listed {
		systems = append(systems, board.Configured{Name: system.Name, State: system.State, Scheduled: system.Observe != nil, Trusted: named != nil})
	}
	if options.State != nil {
		systems = append(systems, board.Configured{State: *options.State, Trusted: true})
	}
	return systems, nil
}
