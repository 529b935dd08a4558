package cli

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring"
	"continuum/adapters/internal/report"
	"continuum/adapters/service"
)

func (a *app) testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test [FILE|DIR|-]...",
		Short: "Run the tests that are written in policies",
		Long: `Run the test blocks of .pi and .rift files. With no path, those under the current folder.

  test "a large refund is escalated" {
      given { ticket_id: "t1"  refund: 900 }
      expect RefundCap violated
      expect state escalated
  }

Each test has a state and a clock of its own, in memory. A failure prints its trace.

Exit status: 0 every test passed; 1 one failed; 2 bad input;
3 there was no test, or --coverage found a gap.`,
		Example: `  continuum test policy.pi
  continuum test policies/ --coverage
  continuum test --format junit > tests.xml`,
	}
	test, format := authoring.Test{Set: setFlag(command)}, reportFlag(command, "how results are written")
	command.Flags().BoolVar(&test.Coverage, "coverage", false, "name each constraint that no test shows both holding and failing, and each from path that no test's file has")
	verbose := command.Flags().BoolP("verbose", "v", false, "name the tests that pass too")
	return a.command(command, func(args []string) (_ service.ExitCode, err error) {
		if len(args) == 0 {
			args = []string{"."}
		}
		debug.SetGCPercent(shortRunGC)
		tested := test.Run(authoring.PolicyFiles(args, os.Stdin))
		for _, warning := range tested.Warnings {
			fmt.Fprintln(os.Stderr, warning)
		}
		switch format.value {
		case "text":
			for _, e := range tested.Errors {
				fmt.Fprintln(os.Stderr, e)
			}
			for _, path := range tested.EmptyFolders {
				fmt.Fprintf(os.Stderr, "continuum: %s: %v\n", path, authoring.ErrNoPolicy)
			}
			_, err = fmt.Print(tested.Text(*verbose))
		case "json":
			err = json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.AllowInvalidUTF8(true)), tested)
		default:
			err = tested.Report(report.NewWriter(os.Stdout, report.Format(format.value), "test"))
			fmt.Fprintln(os.Stderr, tested.Totals())
		}
		return tested.Status(), err
	})
}
