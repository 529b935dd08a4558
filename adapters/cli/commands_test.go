package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, inner := range command.Commands() {
		eachCommand(inner, visit)
	}
}

func TestEveryCommandIsListedByItsNameAndHasAnExample(t *testing.T) {
	for _, topic := range new(app).topics() {
		for name, build := range topic.commands {
			if got := build().Name(); got != name {
				t.Errorf("%s is listed as %s", got, name)
			}
			eachCommand(build(), func(command *cobra.Command) {
				if !command.Hidden && (command.Short == "" || !strings.Contains(command.Example, "continuum "+command.CommandPath())) {
					t.Errorf("%s needs a summary, and an example of itself", command.CommandPath())
				}
			})
		}
	}
}

func TestTheCommonFlagsAreAlikeInEveryCommand(t *testing.T) {
	kinds := map[string]string{"state": "string", "system": "string", "root": "string", "set": "NAME=VALUE", "now": "TIME", "dry-run": "bool", "quiet": "bool"}
	root := &cobra.Command{Use: "continuum"}
	new(app).addCommands(root, nil)
	eachCommand(root, func(command *cobra.Command) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if want := kinds[flag.Name]; want != "" && flag.Value.Type() != want {
				t.Errorf("%s --%s takes %s, and elsewhere %s", command.CommandPath(), flag.Name, flag.Value.Type(), want)
			}
			if flag.Name == "format" && !strings.Contains(flag.Value.Type(), "json") {
				t.Errorf("%s --format does not take json", command.CommandPath())
			}
		})
		if command.Flags().Lookup("state") != nil && command.Flags().Lookup("system") == nil {
			t.Errorf("%s has --state without --system", command.CommandPath())
		}
	})
}
