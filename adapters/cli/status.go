package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver"
)

// An instanceFilter says whether an instance is listed, given its system state.
type instanceFilter func(id govern.Identity, systemState string) bool

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is wrong in every system here, since when, and why",
		Long: `Show what is violated, frozen or waiting, since when, and why. With no flag it covers the systems
that the dashboard would show: those of continuum.yaml, and every state under this directory.
--all lists every instance with its counts. So does --format json, which prints one system on each line.

Exit code, the worst of all systems: 2 if one cannot be read or observed; 1 if something is violated or frozen;
3 if something is undecided, stale or waits for a person; else 0.`,
		Example: "  continuum status\n  continuum status --system shop\n  continuum status --state .continuum/state.json --frozen",
		Args:    asUseSays,
	}
	all := command.Flags().Bool("all", false, "also list the instances that are neither frozen nor waiting")
	frozen := command.Flags().Bool("frozen", false, "consider only frozen instances, for the exit code too")
	command.MarkFlagsMutuallyExclusive("all", "frozen")
	var key optionalText
	command.Flags().Var(&key, "key", "consider only the instances with this key, for the exit code too")
	which, format := systemFlags(command, "in place of every one here"), formatFlag(command, "how results are written")
	return a.command(command, func([]string) (service.ExitCode, error) {
		seen, out := false, &printer{json: format.value == "json"}
		view := statusView{out: out, whole: !*frozen && key.text == nil}
		view.keep = func(id govern.Identity, systemState string) bool {
			if key.text != nil && !id.HasKey(*key.text) {
				return false
			}
			seen = true
			if *frozen {
				return systemState == resolver.Frozen
			}
			return *all || out.json || key.text != nil || systemState != resolver.Running
		}
		code, err := view.show(which)
		if !seen && err == nil {
			key.sayUnseen("instance")
		}
		return code, err
	})
}

// A statusView prints the status of systems.
type statusView struct {
	out  *printer
	keep instanceFilter
	// whole adds the system's condition and its problems, which are about more than the instances that are listed.
	whole bool
}

// A systemStatus is one system, as status prints it.
type systemStatus struct {
	System         string         `json:"system,omitempty"`
	Condition      runs.Condition `json:"condition,omitempty"`
	Problems       []runs.Problem `json:"problems,omitempty"` // other than freezes and reviews
	Silence        *runs.Silence  `json:"silence,omitzero"`
	*govern.Status `json:",inline"`
}

func (v statusView) show(which *systemChoice) (service.ExitCode, error) {
	if which.namesState() {
		return v.showState(*which.at)
	}
	configured, err := which.configured()
	if err != nil {
		return service.BadInput, err
	}
	root, err := workspace.Open(workspace.Options{Root: filepath.Dir(which.config)})
	if err != nil {
		return service.BadInput, err
	}
	defer root.Close()
	var listed []board.Configured
	for _, system := range configured {
		listed = append(listed, board.Configured{Name: system.Name, State: system.State, Scheduled: system.Observe != nil, Trusted: true})
	}
	systems, err := board.Open(root, listed)
	if err != nil {
		return service.BadInput, err
	}
	defer systems.Close()
	names := []string{which.at.System}
	if !which.flags.Changed("system") {
		names = systems.Names()
	}
	if len(names) == 0 {
		return service.BadInput, service.ErrNoStateHere
	}
	worst := service.Holds
	for i, name := range names {
		if i > 0 && !v.out.json {
			fmt.Println()
		}
		code, err := v.showSystem(systems, name)
		if err != nil {
			return service.BadInput, err
		}
		worst = service.Worst(worst, code)
	}
	return worst, nil
}

// showState prints one state: its instances, and the problems of its last scheduled run, if any.
func (v statusView) showState(at service.Location) (service.ExitCode, error) {
	state, err := service.OpenState(at)
	if err != nil {
		return service.BadInput, err
	}
	defer state.Close()
	var s systemStatus
	if s.Status, err = state.Status(v.keep); err != nil {
		return service.BadInput, err
	}
	run, err := runs.LoadLastRun(state)
	if err != nil {
		return service.BadInput, err
	}
	code := service.ExitCodeOfStatus(s.Status)
	if run != nil && v.whole {
		s.Problems = run.ProblemsBesideHolds()
		if run.Silence != nil && time.Now().Before(run.Silence.Until) {
			s.Silence = run.Silence
		}
	}
	return s.worsen(code), show(v.out, s, s.String)
}

func (v statusView) showSystem(systems *board.Board, name string) (service.ExitCode, error) {
	system, err := systems.System(name)
	if err != nil {
		return service.BadInput, err
	}
	summary, code := system.Summary(), service.Holds
	s := systemStatus{System: name}
	if v.whole || summary.Problem != "" {
		s.Condition, s.Problems, code = summary.Condition, system.Problems(), exitCodeOf(summary.Condition)
		if summary.ScheduleProblem != "" {
			code = service.Worst(code, service.Undecided)
		}
		s.Silence = summary.Silence()
	}
	if summary.Problem == "" {
		if s.Status, err = system.Status(v.keep); err != nil {
			return service.BadInput, err
		}
		code = service.Worst(code, service.ExitCodeOfStatus(s.Status))
	}
	return s.worsen(code), show(v.out, s, s.String)
}

// worsen returns the worst of an exit code and those of the problems. The system's one condition can hide a problem: it is
// "waiting" even while another instance is violated.
func (s systemStatus) worsen(code service.ExitCode) service.ExitCode {
	for _, problem := range s.Problems {
		code = service.Worst(code, exitCodeOf(problem.Condition))
	}
	return code
}

func exitCodeOf(condition runs.Condition) service.ExitCode {
	switch condition {
	case runs.Failing:
		return service.BadInput
	case runs.Frozen, runs.Violated:
		return service.Violation
	case runs.Passing, runs.Warning, runs.Unchecked, board.FromV02:
		return service.Holds
	}
	return service.Undecided
}

func (s systemStatus) String() string {
	var text strings.Builder
	if s.System != "" {
		text.WriteString(plain.Escaped(s.System) + strings.TrimSuffix(": "+string(s.Condition), " ") + "\n")
	}
	for _, problem := range s.Problems {
		since := ""
		if !problem.Since.IsZero() {
			since = ", since " + problem.Since.Format(time.RFC3339)
		}
		fmt.Fprintf(&text, "%s %s%s: %s\n", strings.ToUpper(string(problem.Condition)), problem.Subject, since, problem.Detail)
	}
	if s.Silence != nil {
		text.WriteString(english.Sentence(s.Silence.String()) + "\n")
	}
	if s.Status != nil {
		text.WriteString(s.Status.String())
	}
	return text.String()
}
