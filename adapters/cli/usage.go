package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// This file makes every command answer a wrong call, and --help, in one voice.

func speakPlainly(root *cobra.Command) {
	root.Args = asUseSays
	root.PersistentPreRunE = checkFlagsGiven
	root.SetFlagErrorFunc(suggestFlag)
	root.SetVersionTemplate("continuum {{.Version}}\n")
	usage := root.UsageFunc()
	root.SetUsageFunc(func(command *cobra.Command) error {
		liftPlaceholders(command.Flags())
		return usage(command)
	})
	root.RunE = needsCommand
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]...", Short: "Explain a command", Example: "  continuum help review clear",
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			command, _, _ := root.Find(args) // at worst it is the root
			return commandsOf(command), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			command, rest, err := root.Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return asUseSays(command, rest)
			}
			command.InitDefaultHelpFlag()
			return command.Help()
		},
	})
}

// called is how a message names a command: "review clear".
func called(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), "continuum ")
}

func commandsOf(command *cobra.Command) (names []string) {
	for _, inner := range command.Commands() {
		if inner.IsAvailableCommand() {
			names = append(names, inner.Name())
		}
	}
	return names
}

// needsCommand is what a command does if it only holds others.
func needsCommand(command *cobra.Command, _ []string) error {
	return fmt.Errorf("%s needs a command: %s", called(command), english.Choices(commandsOf(command)))
}

// asUseSays checks arguments against the words of a command's Use, in which [X] may be left out and X... repeated.
func asUseSays(command *cobra.Command, args []string) error {
	if len(args) > 0 && command.HasSubCommands() {
		return fmt.Errorf("there is no command %s%s", plain.Quoted(args[0]), didYouMean(args[0], commandsOf(command)))
	}
	use, _, _ := strings.Cut(command.Use, " --")
	words := strings.Fields(use)[1:]
	switch {
	case len(args) < len(words) && words[len(args)][0] != '[':
		return fmt.Errorf("%s needs its %s, as in: %s", called(command), words[len(args)], firstExample(command))
	case len(args) > len(words) && !strings.Contains(use, "..."):
		return fmt.Errorf("%s has no use for the argument %s; write it as in: %s", called(command), plain.Quoted(args[len(words)]), firstExample(command))
	}
	return nil
}

func firstExample(command *cobra.Command) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(command.Example, "\\\n", ""), "\n")
	return strings.Join(strings.Fields(first), " ")
}

func didYouMean(word string, names []string) string {
	if near := diag.Nearest(word, slices.Values(names)); near != "" {
		return "; did you mean " + near + "?"
	}
	return ""
}

func suggestFlag(command *cobra.Command, err error) error {
	if wrong, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s cannot be %s: %w", wrong.GetFlag().Name, plain.Quoted(wrong.GetValue()), wrong.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	given := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		given = "-" + letters
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%s has no flag %s%s", called(command), plain.Escaped(given), didYouMean(given, names))
}

// checkFlagsGiven runs before cobra's own checks of the same marks.
func checkFlagsGiven(command *cobra.Command, _ []string) (clash error) {
	var missing []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil && !flag.Changed {
			placeholder, _ := pflag.UnquoteUsage(flag)
			missing = append(missing, "--"+flag.Name+" "+placeholder)
		}
		for other := range strings.FieldsSeq(strings.Join(flag.Annotations["cobra_annotation_mutually_exclusive"], " ")) {
			if flag.Changed && other > flag.Name && command.Flags().Changed(other) {
				clash = fmt.Errorf("give --%s or --%s, and not both", flag.Name, other)
			}
		}
	})
	if missing != nil {
		return fmt.Errorf("%s needs %s", called(command), english.List(missing))
	}
	return clash
}

// A namedValue is a flag's value, under the word that stands for it in help.
type namedValue struct {
	pflag.Value
	word string
}

func (p namedValue) Type() string { return p.word }

// liftPlaceholders shows "the repository (`DIR`)" as "--root DIR  the repository", where pflag would say DIR twice.
func liftPlaceholders(flags *pflag.FlagSet) {
	aside := regexp.MustCompile(" \\(`([^`]+)`(\\)|; )")
	flags.VisitAll(func(flag *pflag.Flag) {
		found := aside.FindStringSubmatch(flag.Usage)
		if found == nil {
			return
		}
		rest := ""
		if found[2] != ")" {
			rest = " ("
		}
		if flag.DefValue == "[]" {
			flag.DefValue = ""
		}
		flag.Usage, flag.Value = strings.Replace(flag.Usage, found[0], rest, 1), namedValue{flag.Value, found[1]}
	})
}
