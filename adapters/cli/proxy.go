package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/service"
)

func (a *app) proxyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "proxy POLICY [-- SERVER [ARGUMENT...]]",
		Short: "Put a gate in front of other MCP servers",
		Long: `Stand between MCP servers and their clients. Each tools/call is judged and recorded
before a server sees it, and secrets are taken out of all that the servers send.
Give this command to the client in place of the server's own, or give it --listen.

Name one server by its command after --, or by --url. Name several in a file, with
--config.

A call that needs a person is put to the client's user. If the client cannot ask,
the call is refused, and waits in continuum review list.`,
		Example: `  continuum proxy policy.pi -- npx -y @modelcontextprotocol/server-filesystem ./work
  continuum proxy policy.pi --url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'
  continuum proxy policy.pi --config servers.json --listen 127.0.0.1:8765`,
		Args: func(command *cobra.Command, args []string) error {
			if len(beforeDash(command, args)) != 1 {
				return errors.New("proxy takes a policy, then --, then the server's command")
			}
			return nil
		},
	}
	flags, p, now := command.Flags(), &proxy.Proxy{Log: os.Stderr}, new(clock)
	set, at, servers := setFlag(command), stateFlags(command, hookStateUsage), serverFlags(command)
	shadow := flags.Bool("shadow", false, hookShadowUsage)
	address := flags.String("listen", "", "serve Streamable HTTP at this `HOST:PORT`, in place of stdio")
	flags.Var(now, "now", "judge every call as of this time, for trying a policy")
	flags.StringVar(&p.Session, "session", "proxy", "the `NAME` that calls carry as their session")
	flags.StringVar(&p.Root, "root", ".", "the directory that the servers resolve relative paths from, and that rules' paths are relative to (`DIR`)")
	flags.BoolVar(&p.CountErrors, "count-errors", false, "count a call that ends in an error, even if the policy says that errors have no effect")
	flags.BoolVar(&p.AskClient, "ask-client", true, "let the client's user approve a call; with =false, only continuum review can")
	broughtFlag(command, &p.Decisions)
	return a.command(command, func(args []string) (_ service.ExitCode, err error) {
		debug.SetGCPercent(shortRunGC) // it keeps next to nothing, and one large call would fill the heap
		if flags.Changed("state") && at.State == "" {
			return service.BadInput, errors.New("--state is empty; name the path of a state.json, or a postgres:// URL")
		}
		if p.Servers, err = servers.read(args[1:]); err != nil {
			return service.BadInput, err
		}
		p.RootGiven = flags.Changed("root")
		p.Connect = func(handler upstream.Handler) (upstream.Conn, error) {
			return upstream.Connect(p.Servers, os.Stderr, handler)
		}
		p.Gate, err = toolgate.Open(toolgate.Options{Policy: args[0], Set: set, State: *at, Root: p.Root, Shadow: *shadow, Now: now.fixed(), KeepWorking: true})
		if err != nil {
			return service.BadInput, err
		}
		defer p.Gate.State.Close()
		printWarnings(p.Gate.Policy())
		if servers.config != "" {
			p.Gate.Files = append(p.Gate.Files, servers.config)
		}
		ctx, stop := untilSignalled()
		defer stop()
		if !flags.Changed("listen") {
			return service.Holds, p.ServeStream(ctx, os.Stdin, os.Stdout)
		}
		listener := proxy.NewListener(p)
		context.AfterFunc(ctx, func() { _ = listener.Close() }) // an open stream would hold up the shutdown
		guard := httpguard.Guard{Tokens: []httpguard.Token{httpguard.CallersToken()}}
		err = serveHTTP(guard, *address, listener, func(url string) { fmt.Fprintln(os.Stderr, "Serving MCP at", url+mcpwire.Path) })
		return service.Holds, errors.Join(err, listener.Close())
	})
}

// beforeDash returns the arguments that come before any --.
func beforeDash(command *cobra.Command, args []string) []string {
	if at := command.ArgsLenAtDash(); at >= 0 {
		return args[:at]
	}
	return args
}

// A serverChoice is the flags that name MCP servers.
type serverChoice struct {
	config, url string
	headers     []string
}

func serverFlags(command *cobra.Command) *serverChoice {
	flags, choice := command.Flags(), new(serverChoice)
	flags.StringVar(&choice.config, "config", "", "the servers, in a JSON `FILE` of the mcpServers form")
	flags.StringVar(&choice.url, "url", "", "the `URL` of a server on Streamable HTTP")
	flags.StringArrayVar(&choice.headers, "header", nil, "a header for --url, as `'NAME: VALUE'`; ${VARIABLE} in it is read from the environment")
	return choice
}

// read returns the servers that the flags name, or else the one with a command.
func (c *serverChoice) read(argv []string) ([]upstream.Server, error) {
	switch hasCommand, hasURL, hasConfig := len(argv) > 0, c.url != "", c.config != ""; {
	case len(c.headers) > 0 && !hasURL:
		return nil, errors.New(`--header is for --url; in a file, give a server "headers"`)
	case hasCommand && !hasURL && !hasConfig:
		return []upstream.Server{{Command: argv[0], Args: argv[1:]}}, nil
	case hasConfig && !hasURL && !hasCommand:
		return upstream.ReadConfig(c.config)
	case !hasURL || hasCommand || hasConfig:
		return nil, errors.New("name the servers in one way: -- and then a command, --url URL, or --config FILE")
	}
	server := upstream.Server{URL: c.url, Headers: map[string]string{}}
	for _, header := range c.headers {
		name, value, found := strings.Cut(header, ":")
		if !found {
			return nil, errors.New("--header takes 'NAME: VALUE'")
		}
		server.Headers[strings.TrimSpace(name)] = value
	}
	err := server.Prepare()
	return []upstream.Server{server}, err
}
