package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
)

func (a *app) auditCommand() *cobra.Command {
	repair := a.signedCommand(&cobra.Command{
		Use: "repair", Short: "Mend a damaged state, keeping every sound record and every freeze",
		Example: "  continuum audit repair" + signed,
	}, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		defer sayWhileSlow("rebuilding the state")()
		return state.Repair(by)
	})
	restart := a.signedCommand(&cobra.Command{
		Use: "restart", Short: "Start again a gate's state that has vanished",
		Example: "  continuum audit restart" + signed,
	}, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		return state.Restart(by)
	})
	return a.group("audit", "Read, verify, replay and prune a state's log",
		a.showCommand(), a.verifyCommand(), a.replayCommand(), a.pruneCommand(), a.retainCommand(), a.eraseCommand(), repair, restart)
}

func (a *app) pruneCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "prune", Short: "Drop old records from the log",
		Long: `Drop the records from before a time. Counts, open windows and freezes do not change, and the
few old records that the state still reads are kept. This cannot be undone.`,
		Example: "  continuum audit prune --before 2030-01-01" + signed,
	}
	var before clock
	command.Flags().Var(&before, "before", "drop what audit show dates before this")
	_ = command.MarkFlagRequired("before") // it is defined above
	return a.signedCommand(command, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		defer sayWhileSlow("pruning the log")()
		return state.Prune(before.fixed(), by)
	})
}

func (a *app) retainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "retain DURATION|forever", Short: "Have records pruned once they are older than a length of time",
		Long: `Say how long records are kept. Older ones are pruned now, and from then on once a day by whatever
writes to the state. Until this is run, a state keeps every record for ever.`,
		Example: `  continuum audit retain "90 days"` + signed, Args: asUseSays,
	}
	return a.signedCommand(command, func(state *service.State, args []string, by govern.Signature) ([]string, error) {
		var kept length
		if args[0] != "forever" {
			if err := kept.Set(args[0]); err != nil {
				return nil, err
			}
		}
		defer sayWhileSlow("pruning the log")()
		return state.Retain(time.Duration(kept), by)
	})
}

func (a *app) eraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "erase", Short: "Remove all that the state holds of one key",
		Long: `Remove an instance's records, traces, counts, history, reviews and freeze from every file of the
state. Other instances do not change. This cannot be undone.`,
		Example: "  continuum audit erase --key KEY" + signed,
	}
	key := command.Flags().String("key", "", "the instance's `KEY`")
	entity := command.Flags().String("entity", "", "only the instance of the entity with this `NAME`")
	_ = command.MarkFlagRequired("key") // it is defined above
	return a.signedCommand(command, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		defer sayWhileSlow("erasing")()
		return state.Erase(*entity, *key, by)
	})
}

func verifiedInWords(verified store.Verified) string {
	if verified.Records == 0 {
		return "The log is empty.\n"
	}
	records := english.Count(int(verified.Records), "record")
	var removed []string
	for _, cause := range []store.Cause{store.Pruned, store.Erased, store.Edited, store.Lost} {
		if n := verified.Removed[cause]; n > 0 {
			removed = append(removed, fmt.Sprint(n, " ", cause))
		}
	}
	text := fmt.Sprintf("The log is whole: %s, with the head %s.\n", records, verified.Hash)
	if removed != nil {
		text = fmt.Sprintf("The log is sound: %s, with the head %s.\nRemoved from it: %s.\n", records, verified.Hash, english.List(removed))
	}
	for _, removal := range verified.Removals {
		text += fmt.Sprintf("Record %d: %s\n", removal.Record, plain.Escaped(removal.What))
		if removal.Unfinished {
			text += "  That has not finished. If it is no longer running, run it again.\n"
		}
	}
	return text
}

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify", Short: "Check the log's hash chain, and that the state follows from it",
		Long: `Check the log's hash chain, and that the state follows from it. Damage is exit code 2.

Whoever can write the state can rewrite all of it. Keep the head that this prints somewhere
else, and give it to --head later to show that nothing before it has changed.`,
		Example: "  continuum audit verify --state .continuum/state.json",
	}
	anchor := command.Flags().String("head", "", "a `HASH` printed earlier, which the log must still hold")
	return a.stateCommand(command, func(state *service.State, _ []string, out *printer) (service.ExitCode, error) {
		defer sayWhileSlow("verifying the log")()
		verified, err := state.Verify(*anchor)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, verified, func() string { return verifiedInWords(verified) })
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
		if removals, err := state.Store().Removals(); err == nil && removals.Through > 0 {
			fmt.Fprintln(os.Stderr, "Some records have been removed, so the counts and windows of this replay lack them; audit verify says which.")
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
