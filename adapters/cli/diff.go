package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring"
	"continuum/adapters/service"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show how a policy has changed, and what its arbiter rules",
		Long: `List each change from one policy to another, with the ruling of the OLD policy's arbiter.
A relaxation comes with a snapshot that shows it, which check takes.

Exit code: 0 accepted; 1 refused; 2 bad input; 3 a person must review it.`,
		Example: "  continuum diff old.pi policy.pi\n  continuum diff policy.pi policy.pi --set refund_cap=900",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("diff needs two policies, the old and then the new: .pi, .rift or compiled .json")
			}
			return nil
		},
	}
	set, setOld, format := setFlag(command), constants{}, formatFlag(command, "how the report is written")
	command.Flags().Lookup("set").Usage = "override a constant of NEW; may be repeated"
	command.Flags().Var(setOld, "set-old", "override a constant of OLD; may be repeated")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		report, err := authoring.Diff(args[0], setOld, args[1], set)
		if err != nil {
			return service.BadInput, err
		}
		return service.ExitCodeOfRuling(report.Ruling), show(&printer{format.value == "json"}, report, report.String)
	})
}
