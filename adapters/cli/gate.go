package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/gate"
	"continuum/adapters/gate/conduct"
	"continuum/adapters/gate/moltbook"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

func (a *app) gateCommand() *cobra.Command {
	command := a.group("gate", "Govern an agent that posts: scan, approve, authorise, send",
		a.gateDryRun(), a.gateApprove(), a.gateShow(), a.gateAuthorize(), a.gateSend(), a.gateAnswer(), a.gateReconcile(), a.gateDischarge(),
		a.gateRelease(), a.gateObserve(), a.gateStatus(), a.gateHealth(), a.gateFeed(), a.gateKill())
	command.Long = `Govern an agent that posts to Moltbook. Start with: continuum init outbound

A draft is scanned for keys, unapproved links and a change of identity, and the policy judges it. It is
sent only if a platform is configured, and a person has authorised it. The key is read from ` + gate.KeyVariable + `.

Exit code: 0 done; 1 refused, or not published; 2 bad input; 3 in doubt, or waiting for a person.`
	return command
}

// An agentAction is an action on an open agent.
type agentAction func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error)

// gateFlags gives a command --config, --state, --system and --format.
func gateFlags(command *cobra.Command) (config *string, options func() gate.Options, out func() *printer) {
	config = command.Flags().String("config", "outbound.json", "the agent's configuration (`FILE`)")
	at, format := stateFlags(command, "by default .continuum/outbound/state.json beside the configuration"), formatFlag(command, "how results are written")
	if command.Args == nil {
		command.Args = asUseSays
	}
	options = func() gate.Options {
		return gate.Options{State: *at, Connect: moltbook.Connect, Key: gate.NewKey(os.Getenv(gate.KeyVariable)), Notify: func(notice string) {
			fmt.Fprintln(scrubbing{os.Stderr}, plain.Escaped(notice))
		}}
	}
	return config, options, func() *printer { return &printer{format.value == "json"} }
}

// agentCommand shows a refusal as a result, since it is an answer and no fault.
func (a *app) agentCommand(command *cobra.Command, act agentAction) *cobra.Command {
	config, options, out := gateFlags(command)
	return a.command(command, func(args []string) (service.ExitCode, error) {
		if _, err := os.Stat(*config); errors.Is(err, fs.ErrNotExist) {
			return service.BadInput, fmt.Errorf("there is no %s; run continuum init outbound, or name one with --config", *config)
		}
		debug.SetGCPercent(shortRunGC)
		agent, err := gate.Open(*config, options())
		if err != nil {
			return service.BadInput, err
		}
		defer agent.Close()
		for _, warning := range agent.Warnings() {
			fmt.Fprintln(os.Stderr, "continuum: warning:", warning)
		}
		status, err := act(agent, args, out())
		refusal, refused := errors.AsType[*gate.Refusal](err)
		if !refused {
			return status, err
		}
		return service.Violation, show(out(), refusal, func() string {
			var text string
			for line := range strings.SplitSeq(refusal.Reason, "\n") {
				text += "  " + plain.Escaped(line) + "\n"
			}
			return "REFUSED: " + string(refusal.Code) + "\n" + text
		})
	})
}

// A verdict is a result that knows its exit code.
type verdict interface {
	comparable
	fmt.Stringer
	ExitCode() service.ExitCode
}

// showing returns what ends an action. It shows a result that comes with an error too, as a write may have left.
func showing[T verdict](out *printer) func(T, error) (service.ExitCode, error) {
	return func(result T, err error) (service.ExitCode, error) {
		var none T
		if result == none {
			return service.BadInput, err
		}
		return result.ExitCode(), cmp.Or(show(out, result, result.String), err)
	}
}

func (a *app) gateDryRun() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "dry-run DRAFT", Short: "Scan and judge a draft, with no state and no network",
		Example: "  continuum gate dry-run draft.json", Args: asUseSays,
	}, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		draft, err := agent.ReadDraft(args[0], os.Stdin)
		if err != nil {
			return service.BadInput, err
		}
		simulation, err := agent.DryRun(context.Background(), draft)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, simulation, simulation.String)
	})
}

func (a *app) gateApprove() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "approve DRAFT", Short: "Scan and judge a draft, and approve it for sending if it passes",
		Long: `Scan and judge a draft. If it passes, record an approval and print the action's id. Nothing is sent.
A violation is recorded too, and may freeze the session.

DRAFT is a JSON or YAML file, or - for standard input. A post has submolt_name, title and content.
A reply has "action": "reply", parent_post_id and content, and may have source_content and replying_to.`,
		Example: "  continuum gate approve draft.json", Args: asUseSays,
	}, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		draft, err := agent.ReadDraft(args[0], os.Stdin)
		if err != nil {
			return service.BadInput, err
		}
		envelope, err := agent.Approve(context.Background(), draft)
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, envelope, func() string { return "APPROVED " + envelope.String() })
	})
}

func (a *app) gateShow() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "show ACTION", Short: "Print an approved action, to read before authorising it",
		Example: "  continuum gate show ACTION", Args: asUseSays,
	}, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		envelope, err := agent.Envelope(args[0])
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, show(out, envelope, envelope.String)
	})
}

func (a *app) gateSend() *cobra.Command {
	command := &cobra.Command{
		Use: "send [ACTION]", Short: "Send an approved and authorised action, once",
		Example: "  continuum gate send ACTION\n  continuum gate send --draft draft.json", Args: asUseSays,
	}
	path := command.Flags().String("draft", "", "approve this `FILE` first, in place of an ACTION")
	return a.agentCommand(command, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		if (*path == "") == (len(args) == 0) {
			return service.BadInput, errors.New("give either the id of an approved action, or --draft FILE")
		}
		if *path != "" {
			draft, err := agent.ReadDraft(*path, os.Stdin)
			if err != nil {
				return service.BadInput, err
			}
			return showing[*gate.Result](out)(agent.Send(context.Background(), draft))
		}
		envelope, err := agent.Envelope(args[0])
		if err != nil {
			return service.BadInput, err
		}
		return showing[*gate.Result](out)(agent.Transmit(context.Background(), envelope))
	})
}

func (a *app) gateAnswer() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "answer ACTION ANSWER", Short: "Submit your answer to an action's verification challenge, once",
		Example: "  continuum gate answer ACTION -- ANSWER", Args: asUseSays,
	}, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		return showing[*gate.Result](out)(agent.Answer(context.Background(), args[0], args[1]))
	})
}

func (a *app) gateObserve() *cobra.Command {
	command := &cobra.Command{
		Use: "observe [POSTS]...", Short: "Store posts, and judge the agent's cadence and citations",
		Long: `Store posts, and judge the agent's cadence and citations. A violation pauses autonomous sends.

POSTS is a JSON, JSONL or YAML file, or - for standard input. A post has post_id and timestamp, and may
have targets, the handles that it cites, and source, if it is not the agent's own.`,
		Example: "  continuum gate observe posts.jsonl", Args: cobra.ArbitraryArgs,
	}
	gapTexts := command.Flags().StringArray("gap", nil, "a `TIME` at which posts may have been missed; may be repeated")
	only := choiceFlag(command, "only", "", "show one constraint, and exit by it", "cadence", "citation")
	return a.agentCommand(command, func(agent *gate.Agent, args []string, out *printer) (service.ExitCode, error) {
		var posts []conduct.Post
		var gaps []time.Time
		for _, path := range args {
			more, err := agent.ReadPosts(path, os.Stdin)
			posts = append(posts, more...)
			if err != nil {
				return service.BadInput, err
			}
		}
		for _, text := range *gapTexts {
			gap, err := gate.ParseTime(text)
			gaps = append(gaps, gap)
			if err != nil {
				return service.BadInput, err
			}
		}
		seen, err := agent.Observe(posts, gaps...)
		if err == nil && only.value == "cadence" {
			seen.Citation = nil
		} else if err == nil && only.value == "citation" {
			seen.Cadence = nil
		}
		return showing[*gate.Observation](out)(seen, err)
	})
}

func (a *app) gateStatus() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "status", Short: "Show what stops the agent, and what waits to be sent", Example: "  continuum gate status",
	}, func(agent *gate.Agent, _ []string, out *printer) (service.ExitCode, error) {
		return showing[*gate.Status](out)(agent.Status())
	})
}

func (a *app) gateHealth() *cobra.Command {
	return a.agentCommand(&cobra.Command{
		Use: "health", Short: "Ask the platform whether the account may write", Example: "  continuum gate health",
	}, func(agent *gate.Agent, _ []string, out *printer) (service.ExitCode, error) {
		return showing[*gate.Reading](out)(agent.Health(context.Background()))
	})
}

func (a *app) gateFeed() *cobra.Command {
	command := &cobra.Command{Use: "feed", Short: "Read a page of posts", Example: "  continuum gate feed --submolt general --order new"}
	submolt, cursor := command.Flags().String("submolt", "", "only from this `NAME`"), command.Flags().String("cursor", "", "the next_cursor of the page before (`TEXT`)")
	order := choiceFlag(command, "order", "new", "the order of the posts", "hot", "new", "top", "rising")
	return a.agentCommand(command, func(agent *gate.Agent, _ []string, out *printer) (service.ExitCode, error) {
		return showing[*gate.Reading](out)(agent.Feed(context.Background(), gate.FeedQuery{Submolt: *submolt, Order: order.value, Cursor: *cursor}))
	})
}
