package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/service"
)

func (a *app) proxyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "proxy POLICY -- SERVER [ARGUMENT...]",
		Short: "Put a gate in front of another MCP server",
		Long: `Start an MCP server, and stand between it and its client. Each tools/call is judged
before the server sees it, and secrets are taken out of results. All else passes
through unchanged. Give this command to the client in place of the server's own.

A call that needs a person is refused, and waits in continuum review list. Once it
is approved, exactly that call goes through once.`,
		Example: "  continuum proxy policy.pi -- npx -y @modelcontextprotocol/server-filesystem ./work",
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("proxy takes a policy, then --, then the server's command")
			}
			return nil
		},
	}
	now := new(clock)
	flags, p := command.Flags(), &proxy.Proxy{Log: os.Stderr}
	set, at := setFlag(command), stateFlags(command, hookStateUsage)
	shadow := flags.Bool("shadow", false, hookShadowUsage)
	flags.Var(now, "now", "judge every call as of this time, for trying a policy")
	flags.StringVar(&p.Session, "session", "proxy", "the `NAME` that calls carry as their session")
	flags.StringVar(&p.Place.Root, "root", ".", "the folder that calls' paths are relative to (`DIR`)")
	flags.BoolVar(&p.CountErrors, "count-errors", false, "keep counting a call that ends in an error, for tools that can fail half way")
	broughtFlag(command, &p.Decisions)
	return a.command(command, func(args []string) (_ service.ExitCode, err error) {
		debug.SetGCPercent(shortRunGC) // it keeps next to nothing, and one large call would fill the heap
		if flags.Changed("state") && at.State == "" {
			return service.BadInput, errors.New("--state is empty; name the path of a state.json, or a postgres:// URL")
		}
		p.Gate, err = toolgate.Open(toolgate.Options{Policy: args[0], Set: set, State: *at, Root: p.Place.Root, Shadow: *shadow, Now: now.fixed()})
		if err != nil {
			return service.BadInput, err
		}
		defer p.Gate.State.Close()
		printWarnings(p.Gate.Policy())
		p.Precedents, p.Place.GateFiles = p.Gate.Precedents, p.Gate.Files
		return service.Holds, relay(p, args[1:])
	})
}

// relay runs a server behind the proxy, until it ends or this process is told to.
func relay(p *proxy.Proxy, argv []string) error {
	ctx, stop := untilSignalled()
	defer stop()
	server := exec.CommandContext(ctx, argv[0], argv[1:]...)
	toServer, _ := server.StdinPipe() // neither is set yet
	fromServer, _ := server.StdoutPipe()
	// Fd makes a pipe blocking. Beside a blocking read of standard input, Go's poller
	// can be left with no thread, and then notices an answer 10 ms late.
	_, _ = toServer.(*os.File).Fd(), fromServer.(*os.File).Fd()
	// A server is asked to end as its client would ask it, and only then killed.
	const grace = 3 * time.Second
	server.Stderr, server.WaitDelay = os.Stderr, grace
	server.Cancel = func() error {
		_, _ = toServer.Close(), server.Process.Signal(syscall.SIGTERM)
		return nil
	}
	if err := server.Start(); err != nil {
		return fmt.Errorf("cannot start the server: %w", err)
	}
	relayed := make(chan error, 2)
	go func() { relayed <- p.Relay(os.Stdin, os.Stdout, fromServer, toServer) }()
	// A child of the server may keep its output open for good.
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { relayed <- p.Gate.Flush() }) })
	err := <-relayed
	told := ctx.Err() != nil
	if err != nil {
		stop()
	}
	_ = toServer.Close()
	switch ended := server.Wait(); {
	case told:
		return nil
	case err == nil && ended != nil:
		return fmt.Errorf("the server ended with %w", ended)
	}
	return err
}
