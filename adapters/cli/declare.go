package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/adapters/internal/input"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
	"continuum/rift"
)

type declareFlags struct {
	format                   *choice
	at                       *service.Location
	known, aliases, captures []string
	means                    string
	confirm, list, withdraw  bool
	stored                   bool
}

func (a *app) declareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "declare PROGRAM [TEXT|-]",
		Short: "Match a sentence against a Rift program, and make it stand",
		Long: `Match a sentence against a Rift program, and print a RIFT MATCH TRACE.
With -, sentences are read from standard input, one on each line, in one session.

With --state, an exact match is recorded, and check enforces it from then on.
A match by meaning, one whose capture looks wrong, and any in a longer message are
only proposed, until they are given again with --confirm. --capture and --means correct a proposal.

Exit code: 0 matched, and with a state it stands; 1 no match, or refused; 2 bad input;
3 it waits to be confirmed, or the embedding model is needed and missing.`,
		Example: `  continuum declare assistant.rift "I shelved Veritas" --state ana/state.json
  continuum declare assistant.rift "let's pick Veritas back up" --state ana/state.json --confirm
  continuum declare assistant.rift "park the old site" --state ana/state.json --confirm --capture project=Veritas
  continuum declare assistant.rift "my ex" --alias Sam --state ana/state.json
  continuum declare assistant.rift --list --state ana/state.json
  continuum declare assistant.rift --withdraw 2 --state ana/state.json`,
	}
	f := &declareFlags{format: formatFlag(command, "how results are written; json is one on each line"), at: stateFlags(command, "keep one user's declarations here")}
	flags := command.Flags()
	flags.StringArrayVar(&f.known, "known", nil, "a name that the sentence may be about (`VALUE`); may be repeated")
	flags.StringArrayVar(&f.aliases, "alias", nil, "another `NAME` for what TEXT is about; may be repeated")
	flags.StringArrayVar(&f.captures, "capture", nil, "correct a capture, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&f.means, "means", "", "say what TEXT means: a map's value or an intent's `NAME`")
	flags.BoolVar(&f.confirm, "confirm", false, "record a proposal, and learn its wording")
	flags.BoolVar(&f.list, "list", false, "list what stands, in the user's words")
	flags.BoolVar(&f.withdraw, "withdraw", false, "take back the declaration whose number, words or subject is TEXT")
	command.MarkFlagsMutuallyExclusive("list", "withdraw", "confirm")
	command.MarkFlagsMutuallyExclusive("list", "withdraw", "alias")
	command.Args = func(_ *cobra.Command, args []string) error {
		f.stored = flags.Changed("state") || flags.Changed("system")
		return f.checkArguments(args)
	}
	return a.command(command, f.declare)
}

func (f *declareFlags) checkArguments(args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("declare needs a program: a .rift file")
	case f.list && len(args) > 1:
		return errors.New("--list takes no sentence")
	case !f.list && len(args) == 1:
		return errors.New("declare needs a sentence, or - to read them from standard input")
	case len(args) > 2:
		return errors.New("declare takes one sentence; put it in quotes")
	case !f.stored && (f.list || f.confirm || f.withdraw || f.aliases != nil):
		return errors.New("--confirm, --alias, --list and --withdraw are about what is remembered, so they need --state")
	case (f.means != "" || f.captures != nil) && (f.list || f.withdraw || args[1] == "-"):
		return errors.New("--means and --capture correct one sentence; give its words")
	case slices.ContainsFunc(f.captures, func(capture string) bool { return !strings.Contains(capture, "=") }):
		return errors.New("write --capture as NAME=VALUE, such as project=Veritas")
	case !f.list && args[1] == "-" && f.aliases != nil:
		return errors.New("--alias is for one declaration; give its words in place of -")
	}
	return nil
}

func (f *declareFlags) declare(args []string) (status service.ExitCode, err error) {
	var state *service.State
	if f.stored {
		if state, err = service.OpenState(*f.at); err != nil {
			return service.BadInput, err
		}
		defer state.Close()
	}
	c, err := service.OpenConversation(args[0], state)
	if err != nil {
		return service.BadInput, err
	}
	c.Know(f.known...)
	c.Correction, c.OmitKnown = rift.Correction{Means: f.means, Captures: map[string]string{}}, f.stored && f.format.value == "text"
	for _, capture := range f.captures {
		name, value, _ := strings.Cut(capture, "=")
		c.Correction.Captures[strings.TrimSpace(name)] = value
	}
	switch {
	case f.list:
		standing, err := c.List()
		if err != nil {
			return service.BadInput, err
		}
		return service.Holds, showScrubbed(f.format, standing)
	case args[1] != "-":
		return f.one(c, args[1])
	}
	return eachLine(func(line string) (service.ExitCode, error) { return f.one(c, line) })
}

func (f *declareFlags) one(c *service.Conversation, text string) (service.ExitCode, error) {
	if f.withdraw {
		change, err := c.Withdraw(text)
		if err != nil {
			return service.BadInput, err
		}
		return service.ExitCodeOfChange(change), showScrubbed(f.format, change)
	}
	resolved, err := c.DeclareNamed(text, f.confirm, f.aliases)
	if err != nil {
		return service.BadInput, err
	}
	for _, notice := range resolved.Notices {
		fmt.Fprintln(scrubbing{os.Stderr}, plain.Escaped(notice))
	}
	return resolved.Status(), showScrubbed(f.format, resolved)
}

// eachLine answers each line of standard input as it arrives, and returns the worst status.
func eachLine(answer func(line string) (service.ExitCode, error)) (service.ExitCode, error) {
	const maxLineBytes = 1 << 20
	lines := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	severity := []service.ExitCode{service.Holds, service.Undecided, service.Violation, service.BadInput}
	worst := -1
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			if strings.TrimSpace(line) == "" {
				continue
			}
			status, err := answer(line)
			if err != nil {
				return service.BadInput, err
			}
			worst = max(worst, slices.Index(severity, status))
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return service.BadInput, errors.New("a line of standard input is over the limit of 1 MiB")
	case err != nil:
		return service.BadInput, fmt.Errorf("cannot read standard input: %w", err)
	case worst < 0:
		return service.BadInput, errors.New("standard input has no sentence")
	}
	return severity[worst], nil
}

// showScrubbed is show, for a result that repeats what someone said.
func showScrubbed[T fmt.Stringer](format *choice, v T) error {
	if format.value == "text" {
		_, err := fmt.Fprint(scrubbing{os.Stdout}, v.String())
		return err
	}
	line, err := json.Marshal(v, json.Deterministic(true))
	if err == nil {
		_, err = os.Stdout.Write(append(plain.EscapeJSON(scrub.JSON(line), 0), '\n'))
	}
	return err
}

func (a *app) calibrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "calibrate PROGRAM LABELLED.jsonl",
		Short: "Find the threshold and margin that suit a Rift program",
		Long: `Find the matching block that suits a Rift program, and list its confusions.

Each line is {"text": "a sentence", "value": "what it means"}, and the value of
a sentence that means nothing is null. With "captures": {"project": "Veritas"}, a line
is right only if its captures are. The output can be added to the program as it is.`,
		Example: "  continuum calibrate assistant.rift labelled.jsonl --known Veritas",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("calibrate needs a .rift program, and a file of labelled lines")
			}
			return nil
		},
	}
	format := formatFlag(command, "how the result is written")
	known := command.Flags().StringArray("known", nil, "a name that the lines may be about (`VALUE`); may be repeated")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		c, err := service.OpenConversation(args[0], nil)
		if err != nil {
			return service.BadInput, err
		}
		c.Know(*known...)
		defer sayWhileSlow("matching the lines")()
		calibration, err := c.Calibrate(input.Sources{Paths: args[1:], Stdin: os.Stdin, Format: input.JSONLines})
		if errors.Is(err, rift.ErrDegraded) {
			fmt.Fprintln(os.Stderr, "continuum:", plain.Escaped(err.Error()))
			return service.Undecided, nil
		} else if err != nil {
			return service.BadInput, err
		}
		return service.Holds, showScrubbed(format, calibration)
	})
}
