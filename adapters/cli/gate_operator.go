package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/gate"
	"continuum/adapters/govern"
	"continuum/adapters/service"
)

// The commands in this file are a person's, and never the agent's.

func signatureFlags(command *cobra.Command) *govern.Signature {
	by := new(govern.Signature)
	command.Flags().StringVar(&by.By, "by", "", "your `NAME`, for the log")
	command.Flags().StringVar(&by.Reason, "reason", "", "why, for the log (`TEXT`)")
	return by
}

const bySomeone = ` --by NAME --reason "why"`

func (a *app) gateAuthorize() *cobra.Command {
	command := &cobra.Command{
		Use: "authorise ACTION", Aliases: []string{"authorize"}, Short: "GO-2: as a person, let one action be sent once, from this commit",
		Long: `GO-2: as a person, let one approved action be sent once, from this commit, until it expires.
Sections A, B and C of the checklist must be complete, and the repository clean.

Until the first send is discharged, give --rider NAME=VALUE for each of:
  ` + strings.Join(gate.RiderFields(), "\n  "),
		Example: "  continuum gate authorise ACTION" + bySomeone, Args: asUseSays,
	}
	by, rider := signatureFlags(command), constants{}
	command.Flags().Var(rider, "rider", "one field of the rider; may be repeated")
	lasts := lengthFlag(command, "for", 15*time.Minute, "how long it lasts, unless the approval ends first")
	return a.agentCommand(command, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		grant, err := agent.Authorize(context.Background(), args[0], *lasts, gate.Rider(rider), *by)
		return showGrant(out, grant, err)
	})
}

func showGrant(out *printer, grant *gate.Authorization, err error) (service.ExitCode, error) {
	if err != nil {
		return service.BadInput, err
	}
	what := "RELEASED: what the policy approves may be sent"
	if grant.ActionID != "" {
		what = "GO-2: " + grant.ActionID + ", with the payload " + grant.PayloadHash + ", may be sent once"
	}
	return service.Holds, show(out, grant, func() string {
		return fmt.Sprintf("%s, from commit %.12s, until %s.\n", what, grant.Commit, grant.ExpiresAt.Format(time.RFC3339))
	})
}

func (a *app) gateReconcile() *cobra.Command {
	command := &cobra.Command{
		Use: "reconcile ACTION", Short: "Find out whether a write arrived, or whether it was published",
		Long:    "Find out whether a write arrived, or was published. With --found, a person says what they saw on the\nplatform. Without it, the feed is searched for content whose verification is in doubt.",
		Example: "  continuum gate reconcile ACTION --found no" + bySomeone, Args: asUseSays,
	}
	by, found := signatureFlags(command), choiceFlag(command, "found", "", "whether it is on the platform", "yes", "no")
	return a.agentCommand(command, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		if found.value == "" {
			return showing[*gate.Result](out)(agent.Reconcile(context.Background(), args[0]))
		}
		return showing[*gate.Result](out)(agent.Attest(args[0], found.value == "yes", *by))
	})
}

func showDone(out *printer, err error, line string) (service.ExitCode, error) {
	if err != nil {
		return service.BadInput, err
	}
	return service.Holds, show(out, map[string][]string{"done": {line}}, func() string { return line + "\n" })
}

func (a *app) gateDischarge() *cobra.Command {
	command := &cobra.Command{
		Use: "discharge ACTION", Short: "As a person, confirm that you checked the first send; later ones need no rider",
		Example: "  continuum gate discharge ACTION" + bySomeone, Args: asUseSays,
	}
	by := signatureFlags(command)
	return a.agentCommand(command, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		return showDone(out, agent.Discharge(args[0], *by), "The rider is discharged. Later sends need none, and the agent may be released.")
	})
}

func (a *app) gateRelease() *cobra.Command {
	command := &cobra.Command{
		Use: "release", Short: "As a person, let the agent send by itself for a time, from this commit",
		Example: "  continuum gate release --for 24h" + bySomeone,
	}
	by, lasts := signatureFlags(command), lengthFlag(command, "for", 0, "how long it lasts")
	_ = command.MarkFlagRequired("for") // it is defined above
	return a.agentCommand(command, func(agent *gate.Agent, _ []string, out *printer) (service.ExitCode, error) {
		grant, err := agent.Release(context.Background(), *lasts, *by)
		return showGrant(out, grant, err)
	})
}

func (a *app) gateKill() *cobra.Command {
	command := &cobra.Command{Use: "kill", Short: "Engage the kill switch: stop every write, and withdraw every authorisation", Example: "  continuum gate kill" + bySomeone}
	by := signatureFlags(command)
	config, options, out := gateFlags(command)
	return a.command(command, func([]string) (service.ExitCode, error) {
		return showDone(out(), gate.Kill(*config, options(), *by), "The kill switch is engaged. To lift it: continuum review clear --entity KillSwitch"+bySomeone)
	})
}
