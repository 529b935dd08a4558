package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/rift"
)

func (a *app) fmtCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fmt PATH...",
		Short: "Format Pi Script and Rift files",
		Long: `Lay out .pi and .rift files in place, and name those that changed. Only white space changes.
A directory stands for all such files under it, and "-" goes from standard input to standard output.

Exit code: 0 all are laid out; 1 with --check, some are not; 2 a file could not be read or
has a syntax error, and is left alone; 3 a directory holds no policy.`,
		Example: "  continuum fmt policy.pi\n  continuum fmt --check .",
		Args:    needsPaths,
	}
	check := command.Flags().Bool("check", false, "change nothing, and name the files that would change")
	format := formatFlag(command, "how files and errors are named; json is one on each line")
	return a.command(command, func(args []string) (status service.ExitCode, err error) {
		debug.SetGCPercent(shortRunGC)
		for _, file := range authoring.PolicyFiles(args, os.Stdin) {
			changed, problem := formatFile(file, *check)
			switch {
			case problem != nil:
				status = worst(status, statusOfProblem(problem))
				err = errors.Join(err, printProblem(file.Path, problem, format))
			case changed && (*check || !file.Piped()):
				if *check {
					status = worst(status, service.Violation)
				}
				err = errors.Join(err, printChanged(file.Path, format))
			}
		}
		return status, err
	})
}

func needsPaths(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf(`%s needs files or directories; "." is the current directory, and "-" is standard input`, command.Name())
	}
	return nil
}

func formatFile(file authoring.PolicyFile, onlyCheck bool) (changed bool, err error) {
	source, err := file.Read()
	if err != nil {
		return false, err
	}
	formatted, err := rift.FormatFile(file.Path, source)
	changed = !bytes.Equal(source, formatted)
	switch {
	case err != nil || onlyCheck:
	case file.Piped():
		_, err = os.Stdout.Write(formatted)
	case changed:
		err = file.Replace(formatted)
	}
	return changed, err
}

// worst ranks statuses 2, then 1, then 3, then 0.
func worst(a, b service.ExitCode) service.ExitCode {
	if rank := [...]int{service.Undecided: 1, service.Violation: 2, service.BadInput: 3}; rank[b] > rank[a] {
		return b
	}
	return a
}

func statusOfProblem(err error) service.ExitCode {
	if errors.Is(err, authoring.ErrNoPolicy) {
		return service.Undecided
	}
	return service.BadInput
}

func printChanged(path string, format *choice) (err error) {
	line := []byte(plain.Escaped(path))
	if format.value == "json" {
		line, _ = json.Marshal(map[string]string{"file": string(line)}) // escaped text is UTF-8
	}
	_, err = fmt.Printf("%s\n", line)
	return err
}

// problemJSON gives a problem that has no line the keys of a diagnostic.
func problemJSON(path string, problem error) []byte {
	line, _ := json.Marshal(struct { // escaped text is UTF-8
		Severity diag.Severity `json:"severity"`
		File     string        `json:"file"`
		Message  string        `json:"message"`
	}{diag.Error, plain.Escaped(path), plain.Escaped(problem.Error())})
	return append(line, '\n')
}

func printProblem(path string, problem error, format *choice) (err error) {
	stderr := scrubbing{os.Stderr}
	if failure, ok := errors.AsType[*diag.Failure](problem); ok {
		err = printDiagnostics(failure.Diagnostics, format)
	} else if format.value == "json" {
		_, err = stderr.Write(problemJSON(path, problem))
	} else {
		_, err = fmt.Fprintln(stderr, "continuum:", plain.Escaped(problem.Error()))
	}
	return err
}
