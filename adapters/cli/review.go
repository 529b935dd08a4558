package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/resolver"
)

const signed = ` --state .continuum/state.json --by NAME --reason "why"`

func (a *app) reviewCommand() *cobra.Command {
	return a.group("review", "Do what only a person may: clear, reset, approve, accept a policy", a.reviewListCommand(),
		a.selectionCommand("clear", "Lift a freeze, and keep the lifetime violation counts", govern.Clear),
		a.selectionCommand("reset", "Set violation counts to zero, and keep any freeze", govern.ResetCounts),
		a.selectionCommand("retire", "Expect no more snapshots of an instance, so that it is not stale", govern.RetireInstances),
		a.decisionCommand("approve", "Close a review, and let its snapshot through once", true),
		a.decisionCommand("decline", "Close a review, and let nothing through", false),
		a.acceptPolicyCommand(), a.trustCommand(), a.distrustCommand(), a.proposeCommand(), a.silenceCommand(), a.assignCommand())
}

// signedCommand makes a command that the log records with a name and a reason.
func (a *app) signedCommand(command *cobra.Command, do func(*service.State, []string, govern.Signature) ([]string, error)) *cobra.Command {
	by := signatureFlags(command)
	return a.stateCommand(command, func(state *service.State, args []string, out *printer) (service.ExitCode, error) {
		lines, err := do(state, args, *by)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, map[string][]string{"done": lines}, func() string {
			var text strings.Builder
			for _, line := range lines {
				text.WriteString(plain.Escaped(line) + "\n")
			}
			return text.String()
		})
	})
}

func (a *app) selectionCommand(name, short string, act func(*store.Tx, govern.Selection, govern.Signature) ([]string, error)) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Example: "  continuum review " + name + " --key KEY" + signed}
	var which govern.Selection
	var key optionalText
	command.Flags().Var(&key, "key", "the instance's key")
	command.Flags().StringVar(&which.Entity, "entity", "", "the `NAME` of its entity; an entity with no key needs no --key")
	command.Flags().BoolVar(&which.All, "all", false, "every instance")
	command.Flags().Int64Var(&which.AsOf, "as-of", 0, "the last `RECORD` that status showed you; refuse if a rule has been broken since")
	command.MarkFlagsMutuallyExclusive("key", "all")
	return a.signedCommand(command, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		which.Key = key.text
		if which.Key == nil && !which.All {
			which.Key = new(string)
			if which.Entity == "" {
				return nil, errors.New("say which instance with --key, or with --entity if it has no key, or give --all")
			}
		}
		return state.Do(by, func(tx *store.Tx, by govern.Signature) ([]string, error) { return act(tx, which, by) })
	})
}

func (a *app) decisionCommand(name, short string, approve bool) *cobra.Command {
	command := &cobra.Command{Use: name + " ID", Short: short, Example: "  continuum review " + name + " 17" + signed, Args: asUseSays}
	return a.signedCommand(command, func(state *service.State, args []string, by govern.Signature) ([]string, error) {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not a review's number; continuum review list shows them", plain.Quoted(args[0]))
		}
		return state.Do(by, func(tx *store.Tx, by govern.Signature) ([]string, error) { return govern.Decide(tx, id, approve, by) })
	})
}

func (a *app) acceptPolicyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "accept-policy POLICY", Short: "Bind the state to a changed policy; counts, freezes and history stay",
		Example: "  continuum review accept-policy policy.pi" + signed, Args: needsPolicy(1),
	}
	set := setFlag(command)
	return a.signedCommand(command, func(state *service.State, args []string, by govern.Signature) ([]string, error) {
		policy, err := loadPolicy(args[0], service.LoadOptions{Set: set})
		if err != nil {
			return nil, err
		}
		return state.Do(by, policy.Accept)
	})
}

func (a *app) assignCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "assign", Short: "Give one instance the counts that v0.2 kept with no key",
		Example: "  continuum review assign --key KEY" + signed,
	}
	key := command.Flags().String("key", "", "the instance's `KEY`")
	entity := command.Flags().String("entity", "", "its entity's `NAME` (default: that of the v0.2 state)")
	_ = command.MarkFlagRequired("key") // it is defined above
	return a.signedCommand(command, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		return state.Do(by, func(tx *store.Tx, by govern.Signature) ([]string, error) { return govern.Assign(tx, *entity, *key, by) })
	})
}

func (a *app) reviewListCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "list", Short: "List what waits for a person: reviews, and freezes",
		Example: "  continuum review list\n  continuum review list --system shop", Args: asUseSays,
	}
	which, format := systemFlags(command, "in place of every one here"), formatFlag(command, "how results are written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		view := statusView{out: &printer{json: format.value == "json"}}
		view.keep = func(_ govern.Identity, systemState string) bool { return systemState != resolver.Running }
		code, err := view.show(which)
		if err == nil && code != service.Holds && !view.out.json {
			fmt.Fprintln(os.Stderr, "To answer one: continuum review approve ID, decline ID or clear --key KEY, with --by NAME and --reason TEXT.")
		}
		return code, err
	})
}

func (a *app) silenceCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "silence DURATION", Short: "Hold back a system's alerts for a time; 0 ends the silence",
		Long:    "Hold back a system's new alerts and reminders for up to 31 days. Checks go on, and problems that are still active at the end are announced then.",
		Example: `  continuum review silence 2h --system shop --by NAME --reason "planned move"`, Args: asUseSays,
	}
	return a.signedCommand(command, func(state *service.State, args []string, by govern.Signature) ([]string, error) {
		var lasting length
		if args[0] != "0" {
			if err := lasting.Set(args[0]); err != nil {
				return nil, err
			}
		}
		return state.Do(by, runs.SetSilence(time.Duration(lasting)))
	})
}
