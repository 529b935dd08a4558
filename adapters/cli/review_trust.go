package cli

import (
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"continuum/adapters/govern"
	"continuum/adapters/service"
)

func (a *app) trustCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "trust POLICY", Short: "Accept from now on whatever this policy is on a remote's branch",
		Long: `Trust a branch whose changes are reviewed, as by pull requests. A changed policy is then
accepted if it is the same as the one at the tip of that branch. The remote itself is asked,
at the URL that it has now: local refs and settings have no say.`,
		Example: "  continuum review trust agent.pi --branch origin/main" + signed, Args: needsPolicy(1),
	}
	set := setFlag(command)
	branch := command.Flags().String("branch", "", "the `REMOTE/BRANCH` to trust")
	_ = command.MarkFlagRequired("branch") // it is defined above
	return a.signedCommand(command, func(state *service.State, args []string, by govern.Signature) ([]string, error) {
		return state.Trust(args[0], set, *branch, by)
	})
}

func (a *app) distrustCommand() *cobra.Command {
	command := &cobra.Command{Use: "distrust", Short: "Stop trusting a remote's branch", Example: "  continuum review distrust" + signed}
	return a.signedCommand(command, func(state *service.State, _ []string, by govern.Signature) ([]string, error) {
		return state.Do(by, govern.Distrust)
	})
}

// proposeCommand does for a hook what would take longer than a call may. It accepts nothing that the hook would not.
func (a *app) proposeCommand() *cobra.Command {
	command := &cobra.Command{Use: "propose POLICY", Short: "Measure a changed policy's new windows, and ask the trusted remote", Hidden: true, Args: needsPolicy(1)}
	set := setFlag(command)
	return a.stateCommand(command, func(state *service.State, args []string, _ *printer) (service.ExitCode, error) {
		policy, err := service.Load(args[0], service.LoadOptions{Set: set})
		if err == nil {
			_, err = state.Propose(policy)
		}
		return service.Holds, err
	})
}

// proposeInBackground runs proposeCommand in a process that outlasts this one.
func proposeInBackground(policy string, set map[string]string, at service.Location) {
	program, err := os.Executable()
	if err != nil {
		return
	}
	at, _ = service.GateState(policy, at)
	args := []string{"review", "propose", "--state", at.State, "--system", at.System}
	for name, value := range set {
		args = append(args, "--set", name+"="+value)
	}
	process := exec.Command(program, append(args, "--", policy)...)
	process.SysProcAttr = ownProcessGroup()
	_ = process.Run() // if it fails, the change still shows as waiting
}
