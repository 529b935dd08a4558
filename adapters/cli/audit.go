package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/lang/english"
)

func (a *app) auditCommand() *cobra.Command {
	repair := a.signedCommand(&cobra.Command{
		Use: "repair", Short: "Rebuild a damaged state folder from the sound start of its log",
		Example: "  continuum audit repair" + signed,
	}, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		defer sayWhileSlow("rebuilding the state")()
		return state.Repair(by)
	})
	return a.group("audit", "Read, verify and replay a state's log", a.showCommand(), a.verifyCommand(), a.replayCommand(), repair)
}

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{Use: "show", Short: "Print the log", Example: "  continuum audit show --state .continuum/state.json --last 20"}
	var key optionalText
	command.Flags().Var(&key, "key", "only what concerns this key")
	last := command.Flags().Int64("last", 0, "only among the last `N` records")
	return a.stateCommand(command, func(state *service.State, _ []string, out *printer) (service.ExitCode, error) {
		none := true
		err := state.Audit(service.AuditQuery{Last: *last, Key: key.text}, func(entry govern.Entry) error {
			none = false
			return show(out, entry, entry.String)
		})
		if none && err == nil {
			key.sayUnseen("record")
		}
		return service.Holds, err
	})
}

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify", Short: "Check the log's hash chain, and that the state follows from it",
		Long: `Check the log's hash chain, and that the state follows from it. Damage is status 2.

Whoever can write the state can rewrite all of it. Keep the head that this prints somewhere
else, and give it to --head later to show that nothing before it has changed.`,
		Example: "  continuum audit verify --state .continuum/state.json",
	}
	anchor := command.Flags().String("head", "", "a `HASH` printed earlier, which the log must still hold")
	return a.stateCommand(command, func(state *service.State, _ []string, out *printer) (service.ExitCode, error) {
		defer sayWhileSlow("verifying the log")()
		head, err := state.Verify(*anchor)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, head, func() string {
			if head.Records == 0 {
				return "The log is empty.\n"
			}
			return fmt.Sprintf("The log is whole: %s, with the head %s.\n", english.Count(int(head.Records), "record"), head.Hash)
		})
	})
}

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay POLICY", Short: "Show what another policy would have decided",
		Long: `Put every recorded check through another policy, with counts and history of its own, and
list those that would have gone otherwise. Nothing is changed. Status 1 if there are any.`,
		Example: "  continuum audit replay policy.pi --state .continuum/state.json --set daily_cap=400", Args: needsPolicy(1),
	}
	set := setFlag(command)
	return a.stateCommand(command, func(state *service.State, args []string, out *printer) (service.ExitCode, error) {
		policy, err := loadPolicy(args[0], service.LoadOptions{Set: set})
		if err != nil {
			return service.BadInput, err
		}
		defer sayWhileSlow("replaying the log")()
		totals, err := state.Replay(policy, func(d *govern.Difference) error { return show(out, d, d.String) })
		if err != nil {
			return service.BadInput, err
		}
		return totals.Status(), show(out, totals, func() string {
			return fmt.Sprintf("%s replayed: %d would have gone otherwise.\n", english.Count(totals.Checks, "check"), totals.Different)
		})
	})
}
