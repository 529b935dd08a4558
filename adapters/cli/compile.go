package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/rift"
)

func (a *app) compileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compile POLICY",
		Short: "Validate a policy and print its IR",
		Long: `Validate a policy and print its IR as JSON, which check takes in place of the source.
Errors and warnings go to standard error.`,
		Example: "  continuum compile policy.pi > policy.json\n  continuum compile policy.pi --set refund_cap=900\n  continuum compile assistant.rift --emit pi",
		Args:    needsPolicy(1),
	}
	set := setFlag(command)
	format := formatFlag(command, "how errors and warnings are written; json is one on each line")
	emit := choiceFlag(command, "emit", "ir", "what is printed; pi is the Pi Script of a Rift program", "ir", "pi")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		compiled, err := service.CompilePolicy(args[0], set)
		if failed, ok := errors.AsType[*diag.Failure](err); ok && format.value == "json" {
			return service.BadInput, printDiagnostics(failed.Diagnostics, format)
		}
		if err != nil {
			return service.BadInput, err
		}
		text, err := emitted(args[0], compiled, emit.value)
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		return service.Holds, errors.Join(err, printDiagnostics(compiled.Warnings, format))
	})
}

func emitted(path string, compiled *program.Program, form string) ([]byte, error) {
	if form == "ir" {
		return ir.Encode(compiled.IR)
	}
	if !rift.IsProgram(path) {
		return nil, errors.New("--emit pi gives the Pi Script of a Rift program, and this is not a .rift file")
	}
	return []byte(compiled.IR.Domain.At.File.Text), nil
}

func printDiagnostics(diagnostics []diag.Diagnostic, format *choice) error {
	if format.value == "text" {
		fmt.Fprint(scrubbing{os.Stderr}, diag.Render(diagnostics))
		if len(diagnostics) > diag.MaxShown {
			fmt.Fprintf(scrubbing{os.Stderr}, "\nonly the first %d are shown\n", diag.MaxShown)
		}
		return nil
	}
	for _, d := range diagnostics {
		line, err := json.Marshal(d)
		if err != nil {
			return err
		}
		fmt.Fprintf(scrubbing{os.Stderr}, "%s\n", line)
	}
	return nil
}
