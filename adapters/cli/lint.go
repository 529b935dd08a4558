package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring"
	"continuum/adapters/internal/report"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

func (a *app) lintCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Find errors in policies, and what is probably not meant",
		Long: `Report each error and warning, with its place, its reason and a fix. A directory stands for all
the .pi and .rift files under it. A file that another of them includes is linted as a library.

Exit code: 0 nothing is found; 1 a warning; 2 an error; 3 a directory holds no policy.`,
		Example: "  continuum lint policy.pi\n  continuum lint --fix .\n  continuum lint . --format sarif > lint.sarif",
		Args:    needsPaths,
	}
	var lint authoring.Lint
	command.Flags().BoolVar(&lint.Fix, "fix", false, "add a missing arbiter, and make the fixes that cannot change what a policy decides")
	command.Flags().StringSliceVar(&lint.Ignore, "ignore", nil, "leave out the warnings with this `ID`; may be repeated")
	format := reportFlag(command, "how findings are written; json is one on each line")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		if lint.Fix && slices.Contains(args, "-") {
			return service.BadInput, errors.New("--fix changes files, and cannot change standard input")
		}
		for _, id := range lint.Ignore {
			if !slices.Contains(diag.WarningIDs, id) {
				return service.BadInput, fmt.Errorf("--ignore: no warning has the id %s; use %s", plain.Quoted(id), english.Choices(diag.WarningIDs))
			}
		}
		debug.SetGCPercent(shortRunGC)
		out := lintOutput{format: format, ci: report.NewWriter(os.Stdout, report.Format(format.value), "lint")}
		for result := range lint.Run(authoring.PolicyFiles(args, os.Stdin)) {
			out.count(result)
			if err := out.print(result); err != nil {
				return service.BadInput, err
			}
		}
		return out.status, out.close()
	})
}

type lintOutput struct {
	format *choice
	ci     *report.Writer // nil for text and JSON

	status                                  service.ExitCode
	files, errors, warnings, fixed, fixable int
}

func (o *lintOutput) count(result authoring.Linted) {
	o.errors, o.fixed = o.errors+result.Unshown, o.fixed+len(result.Fixed)
	if result.Err != nil {
		o.status = worst(o.status, statusOfProblem(result.Err))
	}
	if !errors.Is(result.Err, authoring.ErrNoPolicy) {
		o.files++
		if result.Err != nil {
			o.errors++
		}
	}
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			o.errors, o.status = o.errors+1, service.BadInput
		} else {
			o.warnings, o.status = o.warnings+1, worst(o.status, service.Violation)
		}
		if d.Safe {
			o.fixable++
		}
	}
}

func (o *lintOutput) print(result authoring.Linted) (err error) {
	for _, d := range result.Fixed {
		fmt.Fprintf(scrubbing{os.Stderr}, "%s:%d: fixed: %s\n", plain.Escaped(result.Path), d.Span.Position().Line, plain.Escaped(d.Message))
	}
	if o.ci != nil {
		o.ci.Add(findings(result)...)
		return nil
	}
	var text []byte
	for _, d := range result.Diagnostics {
		if o.format.value == "text" {
			text = append(text, diag.Render([]diag.Diagnostic{d})...)
		} else if line, err := json.Marshal(d); err == nil {
			text = append(text, line...)
		} else {
			return err
		}
		text = append(text, '\n')
	}
	if result.Err != nil && o.format.value == "json" {
		text = append(text, problemJSON(result.Path, result.Err)...)
	} else if result.Err != nil {
		err = printProblem(result.Path, result.Err, o.format)
	}
	if len(text) > 0 {
		_, err = scrubbing{os.Stdout}.Write(text)
	}
	return err
}

func findings(result authoring.Linted) (all []report.Finding) {
	for _, d := range result.Diagnostics {
		all = append(all, report.OfDiagnostic(d))
	}
	switch {
	case errors.Is(result.Err, authoring.ErrNoPolicy):
		return []report.Finding{{Outcome: report.Undecided, File: result.Path, Message: result.Err.Error()}}
	case result.Err != nil:
		return append(all, report.OfError(result.Path, result.Err)...)
	case result.Clean:
		return []report.Finding{{Outcome: report.Passed, Name: "lint", File: result.Path}}
	}
	return all
}

func (o *lintOutput) close() error {
	var to io.Writer = os.Stderr
	if o.format.value == "text" {
		to = os.Stdout
	}
	totals := fmt.Sprintf("%s: %s, %s", english.Count(o.files, "file"), english.Count(o.errors, "error"), english.Count(o.warnings, "warning"))
	if o.fixed > 0 {
		totals += fmt.Sprintf("; %d fixed", o.fixed)
	} else if o.fixable > 0 {
		totals += fmt.Sprintf("; --fix can mend %d", o.fixable)
	}
	_, err := fmt.Fprintln(to, totals)
	if o.ci != nil {
		return o.ci.Close()
	}
	return err
}
