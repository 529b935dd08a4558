package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/schedule"
	"continuum/adapters/service"
)

func (a *app) watchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [CONFIG]",
		Short: "Keep checking every system in continuum.yaml, on its policy's interval",
		Long: `Run each system at its policy's audit_interval, or its shortest decay_check, and send an
alert when a problem starts or ends. The configuration and the policies are reloaded
when they are saved. An interrupt or SIGTERM stops it cleanly, with exit code 0.

` + configExample,
		Example: "  continuum watch\n  continuum watch /srv/continuum/continuum.yaml --listen 127.0.0.1:9464",
		Args:    asUseSays,
	}
	output := reportingFlags(command)
	address := command.Flags().String("listen", "", "serve /metrics and /healthz at this `HOST:PORT`; beyond loopback, set "+httpguard.TokenVariable)
	return a.command(command, func(args []string) (service.ExitCode, error) {
		loaded, err := loadConfig(args)
		if err != nil {
			return service.BadInput, err
		}
		watcher, err := schedule.New(loaded, schedule.Options{AllTraces: output.traces},
			func(report *schedule.Report) { output.print(time.Now().UTC().Format(time.RFC3339)+" ", report) },
			func(text string) { fmt.Fprintln(scrubbing{os.Stderr}, text) })
		if err != nil {
			return service.BadInput, err
		}
		ctx, stop := untilSignalled()
		defer stop()
		group, ctx := errgroup.WithContext(ctx)
		if *address != "" {
			guard := httpguard.Guard{Tokens: []httpguard.Token{httpguard.CallersToken()}}
			listener, err := guard.Listen(*address)
			if err != nil {
				return service.BadInput, err
			}
			fmt.Fprintf(os.Stderr, "Serving http://%s/metrics and /healthz.\n", listener.Addr())
			group.Go(func() error { return guard.Serve(ctx, listener, watcher) })
		}
		onHangUp(watcher.Reload)
		watcher.Run(ctx)
		return service.Holds, group.Wait()
	})
}

// onHangUp has taken the signal over by the time that it returns.
func onHangUp(act func()) {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		for range hangUps {
			act()
		}
	}()
}
