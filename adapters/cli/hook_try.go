package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/hook"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
)

func (a *app) hookDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor", Short: "Say whether each client's hook will run here, and when it last did",
		Long: `Read each client's settings as it would if it started in the current directory, and try its policy.
Nothing is changed. The exit code is 1 if no client is gated here, or an installed hook will not work.`,
		Example: "  continuum hook doctor", Args: asUseSays,
	}
	format := formatFlag(command, "how the result is written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		all, err := hook.Diagnose(".")
		for _, d := range all {
			err = errors.Join(err, show(&printer{format.value == "json"}, d, d.String))
		}
		works := slices.ContainsFunc(all, func(d hook.Diagnosis) bool { return d.WillRun })
		if !works || slices.ContainsFunc(all, func(d hook.Diagnosis) bool { return d.Installed && !d.WillRun }) {
			return service.Violation, err
		}
		return service.Holds, err
	})
}

// triedHook gives a command the flags that choose a policy. By default it is that of the installed hook, with its flags.
func triedHook(command *cobra.Command) func() *hook.Hook {
	policy := command.Flags().String("policy", "", "the `POLICY` to try, by default the installed hook's, or agent.pi")
	set := setFlag(command)
	return func() *hook.Hook {
		h := &hook.Hook{Client: hook.Claude, Policy: *policy}
		if !command.Flags().Changed("policy") {
			h = hook.Installed(".")
		}
		if h.Set == nil {
			h.Set = map[string]string{}
		}
		maps.Copy(h.Set, set)
		return h
	}
}

func (a *app) hookExplainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain COMMAND", Short: "Say how one shell command would be ruled on, and why",
		Long: `Rule on a shell command as the first call of a new session in the current directory. It is not run,
and nothing is recorded. The exit code is 0 if it would be allowed, 1 if refused, and 3 if a person would be asked.`,
		Example: "  continuum hook explain 'git push --force'", Args: asUseSays,
	}
	tried, format := triedHook(command), formatFlag(command, "how the result is written; json has the whole call document")
	at := stateFlags(command, "the state, by default the installed hook's")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		h := tried()
		if *at != (service.Location{}) {
			h.State = *at
		}
		explanation, err := h.Explain(args[0], ".")
		if err != nil {
			return service.BadInput, err
		}
		document, err := json.Marshal(explanation, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return service.BadInput, err
		}
		code := map[govern.Ruling]service.ExitCode{govern.Allow: service.Holds, govern.Ask: service.Undecided, govern.Deny: service.Violation}[explanation.Ruling]
		return code, show(&printer{format.value == "json"}, jsontext.Value(scrub.JSON(document)), explanation.String)
	})
}

func (a *app) hookReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay TRANSCRIPT...", Short: "Report by rule what would have been stopped in past sessions",
		Long: `Judge the tool calls in transcripts of Claude Code, Codex, Gemini CLI or Copilot CLI. Nothing is run or
recorded. Whether a file could be recovered is judged by today's files. The exit code is 1 if a call would have been stopped.`,
		Example: "  continuum hook replay ~/.claude/projects/*/*.jsonl", Args: cobra.MinimumNArgs(1),
	}
	tried, format := triedHook(command), formatFlag(command, "how the result is written; json lists every call that would have been stopped")
	examples := command.Flags().Int("examples", 5, "show `N` calls for each rule")
	return a.command(command, func(args []string) (service.ExitCode, error) {
		defer sayWhileSlow("replaying the transcripts")()
		report, err := tried().Replay(args)
		if err != nil {
			return service.BadInput, err
		}
		code := service.Holds
		if report.Asked+report.Refused > 0 {
			code = service.Violation
		} else if report.Calls == 0 {
			code = service.Undecided
		}
		return code, show(&printer{format.value == "json"}, report, func() string { return report.Text(*examples) })
	})
}
