package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/report"
	"continuum/adapters/internal/schedule/config"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/plain"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("it takes " + english.Choices(c.allowed))
	}
	c.value = value
	return nil
}

func choiceFlag(command *cobra.Command, name, initial, usage string, allowed ...string) *choice {
	c := &choice{initial, allowed}
	command.Flags().Var(c, name, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	return c
}

func formatFlag(command *cobra.Command, usage string) *choice {
	return choiceFlag(command, "format", "text", usage, "text", "json")
}

// jsonFlag adds --json, as Repo Continuity's commands spell --format json.
func jsonFlag(command *cobra.Command, format *choice) *choice {
	command.Flags().BoolFunc("json", "the same as --format json", func(given string) error {
		wanted, err := strconv.ParseBool(given)
		if wanted {
			format.value = "json"
		}
		return err
	})
	return format
}

// reportFlag is formatFlag, with the formats for CI.
func reportFlag(command *cobra.Command, usage string) *choice {
	return choiceFlag(command, "format", "text", usage, append([]string{"text", "json"}, report.Formats()...)...)
}

// constants is --set.
type constants map[string]string

func (c constants) String() string { return "" }
func (c constants) Type() string   { return "NAME=VALUE" }

func (c constants) Set(assignment string) error {
	name, value, found := strings.Cut(assignment, "=")
	if !found {
		return errors.New("write NAME=VALUE")
	}
	if _, repeated := c[name]; repeated {
		return fmt.Errorf("%s is already set", name)
	}
	c[name] = value
	return nil
}

func setFlag(command *cobra.Command) constants {
	c := constants{}
	command.Flags().Var(c, "set", "override a constant of the policy; may be repeated")
	return c
}

// A clock is --now.
type clock time.Time

// fixed is zero unless the flag is given.
func (c *clock) fixed() time.Time { return time.Time(*c) }

func (c *clock) String() string { return "" }
func (c *clock) Type() string   { return "TIME" }

func (c *clock) Set(text string) error {
	moment, ok := eval.ParseDate(text)
	*c = clock(moment)
	if !ok || moment.IsZero() {
		return errors.New("write a day, 2030-01-31, or an RFC 3339 time, 2030-01-31T09:00:00Z")
	}
	return nil
}

// Now is cut to what a trace shows, so that the trace's time replays it.
func (c *clock) Now() time.Time {
	if c.fixed().IsZero() {
		return time.Now().UTC().Truncate(time.Millisecond)
	}
	return c.fixed()
}

// A length is a flag that takes a length of time.
type length time.Duration

func (l *length) Type() string { return "DURATION" }

func (l *length) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (l *length) Set(text string) error {
	*l = length(config.ParseLength(text))
	if *l <= 0 {
		return errors.New(`write a length of time above zero, with its unit, as in 30s, 24h or "2 days"`)
	}
	return nil
}

func lengthFlag(command *cobra.Command, name string, initial time.Duration, usage string) *time.Duration {
	command.Flags().Var((*length)(&initial), name, usage)
	return &initial
}

// needsPolicy checks the arguments of a command whose first is a policy.
func needsPolicy(most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s needs a policy: a .pi or .rift file, or compiled .json", called(command))
		case !isSource(args[0]) && slices.ContainsFunc(args[1:], isSource):
			return fmt.Errorf("the policy comes first: %s %s …", command.CommandPath(), plain.Escaped(args[slices.IndexFunc(args, isSource)]))
		case most > 0 && len(args) > most:
			return fmt.Errorf("%s takes one policy, and was given %d arguments", called(command), len(args))
		}
		return nil
	}
}

func isSource(path string) bool {
	return strings.HasSuffix(path, ".pi") || strings.HasSuffix(path, ".rift")
}
