package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/plain"
)

// Run runs the command that args name, and returns its exit code.
func Run(args []string) int {
	fitMemory()
	return int(run(args))
}

// shortRunGC is for commands that are soon over, and whose parser leaves much garbage.
const shortRunGC = 400

// An app is one run of the program.
type app struct {
	status service.ExitCode
}

// An action is what a command does once its flags are parsed.
type action func(args []string) (service.ExitCode, error)

// A failure is an error from an action, rather than from how it was called.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (a *app) command(command *cobra.Command, act action) *cobra.Command {
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if a.status, err = act(args); err != nil {
			return failure{err}
		}
		return nil
	}
	return command
}

func run(args []string) service.ExitCode {
	a := new(app)
	root := &cobra.Command{
		Use:   "continuum",
		Short: "Say what must stay true, and hear in plain words when it does not",
		Long: `Continuum checks snapshots and documents against a Pi Script policy.

Exit code: 0 everything holds; 1 a violation; 2 bad input;
3 nothing is violated, but something could not be decided.`,
		Example:       "  continuum init\n  continuum check policy.pi snapshot.json",
		SilenceErrors: true, SilenceUsage: true,
	}
	a.addCommands(root, args)
	speakPlainly(root)
	root.SetArgs(args)
	// With no command nothing is checked, so a script must not see success.
	if len(args) == 0 {
		root.SetOut(os.Stderr)
		root.SetArgs([]string{"--help"})
		a.status = service.BadInput
	}
	command, err := root.ExecuteC()
	if err == nil {
		return a.status
	}
	stderr := scrubbing{os.Stderr}
	if failed, ok := errors.AsType[failure](err); !ok {
		fmt.Fprintf(stderr, "continuum: %v\nSee '%s --help'.\n", err, command.CommandPath())
	} else if diagnostics, ok := errors.AsType[*diag.Failure](failed.error); ok {
		fmt.Fprintln(stderr, diagnostics)
	} else {
		fmt.Fprintln(stderr, "continuum:", plain.Escaped(scrub.Text(err.Error())))
	}
	if turned, ok := errors.AsType[*govern.TurnedAway](err); ok {
		return service.ExitCodeOfRuling(turned.Ruling)
	}
	if errors.Is(err, govern.ErrOtherPolicy) {
		return service.Undecided // it waits for a person
	}
	return service.BadInput
}

// scrubbing redacts each message that is written to it.
type scrubbing struct{ to io.Writer }

func (s scrubbing) Write(message []byte) (int, error) {
	_, err := io.WriteString(s.to, scrub.Text(string(message)))
	return len(message), err
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func wantsColour() bool {
	return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
