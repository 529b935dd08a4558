package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/evidence/commands"
	"continuum/adapters/internal/evidence/inspect"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

func (a *app) evidenceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "evidence",
		Short:   "Verify what sources really say, and plan and audit the checking of work",
		Example: "  continuum evidence compile packet.json\n  continuum evidence inspect . \"What does the operation cost?\"",
		Args:    asUseSays,
		RunE:    needsCommand,
	}
	command.AddCommand(a.evidenceCompileCommand(), a.evidenceInspectCommand(), a.evidencePlanCommand(), a.evidenceAuditCommand())
	return command
}

// printEvidence writes a reply as one line of JSON, or in words.
func printEvidence[T interface{ Text() string }](reply T, format *choice, redactJSON func([]byte) []byte) error {
	if format.value == "text" {
		_, err := fmt.Print(scrub.Text(reply.Text()))
		return err
	}
	line, err := json.Marshal(reply, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = os.Stdout.Write(append(plain.EscapeJSON(redactJSON(line), 0), '\n'))
	}
	return err
}

// asItIs is for replies that keep secrets out by themselves, and whose fingerprints cover their exact text.
func asItIs(reply []byte) []byte { return reply }

// printToEdit writes indented JSON.
func printToEdit[T any](document T) error {
	text, err := json.Marshal(document, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Printf("%s\n", plain.EscapeJSON(text, 0))
	}
	return err
}

// evidenceFile adds --input. What it returns takes the one argument, or standard input if there is none.
func evidenceFile(command *cobra.Command) func(args []string) input.File {
	format := choiceFlag(command, "input", "json", "what standard input holds, or a file with no known extension", "json", "yaml")
	return func(args []string) input.File {
		return input.File{Path: append(args, "-")[0], Stdin: os.Stdin, Format: input.Format(format.value)}
	}
}

func (a *app) evidenceCompileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compile [PACKET]",
		Short: "Hold claims, names and relations to the exact words of some documents",
		Long: `Verify a packet, in JSON or YAML, from a file or standard input:

  {"question": "Did the test pass?",
   "documents": [{"name": "log.md", "text": "Test T9 passed on Day 8."}],
   "claims": [{"documentName": "log.md", "quote": "Test T9 passed on Day 8.", "claimKind": "observed",
               "subject": "Test T9", "predicate": "passed", "object": "on Day 8", "polarity": "positive"}]}

A document with no text is read from the file of its name, beside the packet.
With --format json, the reply is a document that "continuum check" can judge.

Exit status: 0 everything is verified; 1 something is rejected, or the sources disagree;
2 the packet is refused; 3 it proposes nothing, or two claims about one thing cannot be compared.`,
		Example: "  continuum evidence compile examples/founder/grandma.json\n  continuum evidence compile packet.json --format json | continuum check sources.pi",
		Args:    asUseSays,
	}
	format, file := formatFlag(command, "how the reply is written"), evidenceFile(command)
	return a.command(command, func(args []string) (service.ExitCode, error) {
		reply, status, err := commands.CompilePacket(file(args))
		if err != nil {
			return status, err
		}
		return status, printEvidence(reply, format, asItIs)
	})
}

func (a *app) evidenceInspectCommand() *cobra.Command {
	var request inspect.Request
	command := &cobra.Command{
		Use:   "inspect REPOSITORY [QUESTION]",
		Short: "Find the passages of a repository or a directory that bear on a question",
		Long: `Search every file by its words and their meaning, and print up to six excerpts. An exact
identifier comes first. REPOSITORY is a checkout, a plain directory, a public https URL, or
owner/name on GitHub. --format packet prints the excerpts and their receipt, ready for claims.

Exit code: 0 there are excerpts; 2 bad input, or no such scope;
3 there are none.`,
		Example: `  continuum evidence inspect . "What does the story say of the operation?" --scope examples/founder
  continuum evidence inspect . "What is canon?" --ref v1.0 --format packet > packet.json`,
		Args: asUseSays,
	}
	format, flags := choiceFlag(command, "format", "text", "how the reply is written", "text", "json", "packet"), command.Flags()
	flags.StringVar(&request.Question, "question", "What is this project?", "the `QUESTION`, if it is not an argument")
	flags.StringVar(&request.Ref, "ref", "", "a branch, a tag or a commit (`REF`; default: the files as they are, or a remote's HEAD)")
	flags.StringVar(&request.Scope, "scope", "", "the id of a project, or the path of a directory (`SCOPE`)")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		request.Repository = args[0]
		if len(args) > 1 && flags.Changed("question") {
			return service.BadInput, errors.New("give the question once: as an argument, or with --question")
		} else if len(args) > 1 {
			request.Question = args[1]
		}
		ctx, stop := untilSignalled() // so that what was fetched is removed
		defer stop()
		defer sayWhileSlow("reading the repository")()
		reply, err := new(workspace.Inspector).Inspect(ctx, request)
		if err != nil {
			return service.BadInput, err
		}
		switch {
		case format.value != "packet":
			err = printEvidence(reply, format, asItIs)
		case reply.Found:
			err = printToEdit(reply.Packet())
		default:
			_, err = fmt.Fprint(os.Stderr, reply.Text())
		}
		return commands.ExitCodeOfInspection(reply), err
	})
}

func (a *app) evidencePlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [CATALOGUE]",
		Short: "Choose the checks that are worth their cost, exactly",
		Long: `Find the subset of checks with the least expected loss and effort. A catalogue is JSON or YAML:

  {"calibration": {"authority": "measured_history", "revision": "r1"},
   "policy": {"consequenceClass": "standard"},
   "risks": [{"id": "wrong-face", "probability": 0.2, "missCost": 100, "rerunCost": 10}],
   "checks": [{"id": "look", "costUnits": 2, "timeUnits": 0, "detectionProbabilities": {"wrong-face": 0.6}}]}

Whoever answers for the figures approves that exact catalogue, in a file of their own.

Exit status: 0 there is a plan; 1 something mandatory is not covered;
2 bad input, or the approvals do not admit it; 3 there is a plan, and no --approvals.`,
		Example: "  continuum evidence plan checks.json --draft-approvals > approvals.json\n  continuum evidence plan checks.json --approvals approvals.json",
		Args:    asUseSays,
	}
	format, file, flags, now := formatFlag(command, "how the plan is written"), evidenceFile(command), command.Flags(), new(clock)
	approvals := flags.String("approvals", "", "the `FILE` that approves the catalogue's figures")
	draft := flags.Bool("draft-approvals", false, "print such a file, good for 90 days, and make no plan")
	flags.Var(now, "now", "the time at which approvals must be in force")
	command.MarkFlagsMutuallyExclusive("approvals", "draft-approvals")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		if *draft {
			drafted, err := commands.DraftApprovals(file(args), now.Now())
			if err != nil {
				return service.BadInput, err
			}
			return service.Holds, printToEdit(drafted)
		}
		if !flags.Changed("approvals") {
			approvals = nil
		}
		plan, status, err := commands.PlanInspection(file(args), approvals, now.Now())
		if err != nil {
			return status, err
		}
		return status, printEvidence(plan, format, scrub.JSON)
	})
}

func (a *app) evidenceAuditCommand() *cobra.Command {
	var reach service.Reach
	command := &cobra.Command{
		Use:   "audit POLICY [RECORD]",
		Short: "Hold a record of produced steps to its intent, a registry and its gates",
		Long: `Say whether each step shows what was intended, whether the registry explains each change
between observations, whether the declared approval stands, and what to do next.

Exit code: 0 nothing is wrong; 1 a step or a citation is, a required gate failed, or the approval
does not stand; 2 bad input; 3 something is unknown or not yet observed, or waits for a gate.`,
		Example: "  continuum evidence audit examples/founder/policy.pi examples/founder/trailer.yaml",
		Args:    asUseSays,
	}
	format, file, set := formatFlag(command, "how the report is written"), evidenceFile(command), setFlag(command)
	command.Flags().StringVar(&reach.Registry, "registry", "", "the `NAME` of the registry, if there are several")
	return a.command(command, func(args []string) (_ service.ExitCode, err error) {
		if reach.Policy, err = service.CompilePolicy(args[0], set); err != nil {
			return service.BadInput, err
		}
		report, status, err := commands.AuditProduction(context.Background(), reach, file(args[1:]))
		if err != nil {
			return status, err
		}
		return status, printEvidence(report, format, scrub.JSON)
	})
}
