package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/hook"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const (
	hookStateUsage  = "the state, by default .continuum/state.json beside the policy"
	hookShadowUsage = "let every call through, and record what the ruling would have been"
)

// needsClient checks the arguments of a command whose first is a client, and whose second is a policy.
func needsClient(least int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > 2 {
			return fmt.Errorf("%s takes a client (%s), as in: continuum %[1]s claude agent.pi", called(command), english.Choices(hook.Clients()))
		}
		if state := command.Flags().Lookup("state"); state.Changed && state.Value.String() == "" {
			return errors.New("--state is empty")
		}
		_, err := hook.ParseClient(args[0])
		return err
	}
}

func (a *app) hookCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hook CLIENT POLICY",
		Short: "Gate a coding agent's tool calls",
		Long: `Judge a coding agent's tool call before it happens, and record how it ended.
The client runs this, with an event on standard input; continuum hook install sets that up.
CLIENT is claude, cursor, codex, gemini, copilot or vscode.

With no objection nothing is printed. A refusal names the rule and the way forward.
A call that cannot be judged, for whatever reason, is refused.`,
		Example: `  continuum init agent && continuum hook install claude
  echo '{"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "Bash",
         "tool_input": {"command": "git push"}}' | continuum hook claude agent.pi`,
		Args: needsClient(2), ValidArgs: hook.Clients(),
	}
	h, now, flags := &hook.Hook{Set: setFlag(command)}, new(clock), command.Flags()
	at := stateFlags(command, hookStateUsage)
	flags.BoolVar(&h.Shadow, "shadow", false, hookShadowUsage)
	flags.BoolVar(&h.SayAllow, "say-allow", false, "answer Cursor even with no objection, as its failClosed needs")
	flags.StringVar(&h.Root, "root", "", "the repository's root, by default the one that the client works in (`DIR`)")
	flags.Var(now, "now", "judge the call as of this time, for trying a policy")
	broughtFlag(command, &h.Decisions)
	command.AddCommand(a.hookInstallCommand(), a.hookDoctorCommand(), a.hookExplainCommand(), a.hookReplayCommand())
	return a.command(command, func(args []string) (service.ExitCode, error) {
		debug.SetGCPercent(shortRunGC)
		h.Client, h.Policy, h.State, h.Now = hook.Client(args[0]), args[1], *at, now.fixed()
		h.Background = func() { proposeInBackground(h.Policy, h.Set, h.State) }
		return service.ExitCode(h.Run(os.Stdin, os.Stdout, os.Stderr)), nil
	})
}

func (a *app) hookInstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "install CLIENT [POLICY]",
		Short: "Add the hook to a client's settings",
		Long: `Add the hook to the settings of claude, cursor, codex, gemini, copilot or vscode, in the current directory.
All else in the file stays as it is. Run it again to change the hook's flags.

POLICY is agent.pi by default, and the starter is written there if there is none.`,
		Example: "  continuum hook install claude\n  continuum hook install codex policies/agent.pi --shadow\n  continuum hook install claude --remove",
		Args:    needsClient(1), ValidArgs: hook.Clients(),
	}
	in, flags := hook.Installation{Folder: ".", Program: "continuum"}, command.Flags()
	set, at, shadow := setFlag(command), stateFlags(command, hookStateUsage), flags.Bool("shadow", false, hookShadowUsage)
	user := flags.Bool("user", false, "use your own settings, for all of your projects")
	below := flags.Bool("subdirectories", false, "also gate Gemini CLI when it starts below this directory, through your own settings")
	command.MarkFlagsMutuallyExclusive("user", "subdirectories")
	brought := broughtFlag(command, new(int))
	flags.BoolVar(&in.Remove, "remove", false, "take the hook out again")
	format := formatFlag(command, "how the result is written")
	return a.command(command, func(args []string) (_ service.ExitCode, err error) {
		in.Client, in.Policy = hook.Client(args[0]), append(args, "agent.pi")[1]
		if *user {
			in.Scope = hook.User
		}
		in.Flags, err = hookFlags(*at, set, *shadow)
		if flags.Changed("decisions") {
			in.Flags = append(in.Flags, "--decisions", strconv.Itoa(*brought))
		}
		if err == nil && !in.Remove {
			err = prepareHook(&in, len(args) == 1, set)
		}
		if err != nil {
			return service.BadInput, err
		}
		changed, err := in.Apply()
		if err != nil {
			return service.BadInput, err
		}
		text := installed(in, *at, changed, *shadow)
		if !*user {
			more, err := in.CoverSubdirectories(*below)
			if err != nil {
				return service.BadInput, fmt.Errorf("%s But subdirectories are not covered: %w", text, err)
			}
			text = strings.TrimSpace(text + "\n" + more)
		}
		return showDone(&printer{format.value == "json"}, nil, text)
	})
}

func hookFlags(at service.Location, set constants, shadow bool) (flags []string, err error) {
	switch {
	case strings.Contains(at.State, "://"):
		if scrub.Text(at.State) != at.State {
			return nil, errors.New("the settings must hold no password; leave it out of the URL, and give it in PGPASSWORD or ~/.pgpass")
		}
		flags = []string{"--state", at.State, "--system", at.System}
	case at.State != "":
		at.State, err = filepath.Abs(at.State) // a hook runs in whichever directory the agent is in
		flags = []string{"--state", at.State}
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		flags = append(flags, "--set", name+"="+set[name])
	}
	if shadow {
		flags = append(flags, "--shadow")
	}
	return flags, err
}

// prepareHook makes sure that the hook will work, since one that does not refuses every call.
func prepareHook(in *hook.Installation, mayStart bool, set constants) (err error) {
	if _, err := os.Lstat(in.Policy); mayStart && errors.Is(err, fs.ErrNotExist) {
		written, err := starter.Kinds()[0].Write(".")
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Wrote the starter policy, with a call to try it on: %s.\n", english.List(written))
	}
	gate, err := toolgate.Open(toolgate.Options{Policy: in.Policy, Set: set, Root: "."})
	if err != nil {
		return err
	}
	defer gate.State.Close()
	printWarnings(gate.Policy())
	if _, missing := exec.LookPath(in.Program); missing != nil {
		in.Program, err = os.Executable()
		fmt.Fprintln(os.Stderr, "continuum is not on the PATH, so the settings name this copy of it, and will serve only this machine.")
	}
	return err
}

func installed(in hook.Installation, at service.Location, changed, shadow bool) string {
	file, policy := plain.Escaped(in.File()), plain.Escaped(in.Policy)
	switch {
	case in.Remove && changed:
		return fmt.Sprintf("Took the hook for %s out of %s.", policy, file)
	case in.Remove:
		return fmt.Sprintf("%s has no hook for %s.", file, policy)
	case !changed:
		return fmt.Sprintf("%s already has the hook for %s.", file, policy)
	}
	text := fmt.Sprintf("%s now has the hook for %s. ", file, policy) + map[hook.Client]string{
		hook.Claude:  "Start Claude Code again to use it.",
		hook.Cursor:  "Cursor runs it only in a workspace that you trust.",
		hook.Codex:   "Codex skips it until you trust it: open /hooks there.",
		hook.Gemini:  "Start Gemini CLI again to use it.",
		hook.Copilot: "Start Copilot CLI again to use it. VS Code runs it too.",
		hook.VSCode:  "Copilot CLI runs it too.",
	}[in.Client]
	if shadow {
		at, _ = service.GateState(in.Policy, at)
		text += "\nIt stops nothing. To see what it would have done: continuum audit show --state " + plain.Escaped(at.State)
		if at.System != "" {
			text += " --system " + plain.Escaped(at.System)
		}
	}
	return text
}
