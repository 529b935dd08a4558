package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring/infer"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang/format"
)

func (a *app) inferCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "infer [FILE|DIRECTORY|SCHEMA#POINTER|-]...",
		Short: "Print entities for sample documents, or for a JSON Schema",
		Long: `Print entities for sample documents, in any format that check reads, or for a JSON Schema.

Documents with the same "kind" become one entity. A field is optional if some samples
lack it, so give several. Keep the fields that your rules need, and delete the rest.`,
		Example: `  continuum infer manifests/ > policy.pi
  continuum infer main.tf
  continuum infer 'swagger.json#/definitions/io.k8s.api.core.v1.Pod'`,
	}
	from := choiceFlag(command, "input", "", "what standard input holds, and files with no known extension", input.FormatNames()...)
	return a.command(command, func(args []string) (service.ExitCode, error) {
		entities, err := infer.Files(args, os.Stdin, input.Format(from.value))
		if err != nil {
			return service.BadInput, err
		}
		laidOut, err := format.PiScript("entities.pi", []byte(entities))
		if err != nil {
			return service.BadInput, err
		}
		_, err = fmt.Fprint(scrubbing{os.Stdout}, string(laidOut))
		return service.Holds, err
	})
}
