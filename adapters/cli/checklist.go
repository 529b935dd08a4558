package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"continuum/adapters/gate/checklist"
	"continuum/adapters/service"
)

func (a *app) checklistCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify FILE", Short: "Check that no row is signed over blank evidence, or half filled in",
		Long: `Check the structure of a GO checklist: Markdown tables with the columns Item, Status, Evidence,
Verified by and Verified at. It does not judge whether evidence is true, and authorises nothing.

Exit code: 1 for a defective row, or a required section that is absent or incomplete; 2 if there are no rows.`,
		Example: "  continuum checklist verify GO.md --require-complete A",
		Args:    cobra.ArbitraryArgs, // --path may stand in for the one
	}
	path := command.Flags().String("path", "", "the checklist, in place of the argument (`FILE`)")
	required := command.Flags().StringArray("require-complete", nil, "a section's `LETTER`, all of whose rows must be complete; may be repeated")
	quiet := command.Flags().BoolP("quiet", "q", false, "print only the defects and the totals")
	format := formatFlag(command, "how the report is written")
	return a.group("checklist", "Check the operator's GO checklist", a.command(command, func(args []string) (service.ExitCode, error) {
		if *path != "" {
			args = append(args, *path)
		}
		if len(args) != 1 {
			return service.BadInput, errors.New("name one checklist: continuum checklist verify FILE")
		}
		rows, err := checklist.Read(args[0])
		if err != nil {
			return service.BadInput, err
		}
		var sections []string
		for _, given := range *required {
			sections = append(sections, strings.Split(given, ",")...) // an empty one is a section that is absent
		}
		report, status := checklist.Verify(rows, sections...), service.Violation
		if report.Holds() {
			status = service.Holds
		}
		return status, show(&printer{format.value == "json"}, report, func() string { return report.Text(*quiet) })
	}))
}
