package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"continuum/tests/gittest"
)

// A gatedClone is a repository whose hook has a policy with one rule for each program that it forbids.
type gatedClone struct {
	*testing.T
	dir   string
	calls int
}

func (c *gatedClone) forbid(programs ...string) {
	policy := "entity Call { commands: sequence(sequence(text)) = [] }\n"
	for _, program := range programs {
		policy += fmt.Sprintf("constraint No%s { rule: Call must satisfy none(commands, take(#, 1) == [%q]) }\n", strings.ToUpper(program), program)
	}
	gittest.Write(c, c.dir, "agent.pi", policy)
}

// refuses checks which of the programs a, b and c the hook refuses.
func (c *gatedClone) refuses(want string) {
	c.Helper()
	got := ""
	for _, program := range []string{"a", "b", "c"} {
		c.calls++
		output, code := runAsUser(c.T, c.dir, hookEvent(c.T, "PreToolUse", fmt.Sprint(c.calls), program), "hook", "claude", "agent.pi")
		if code != 0 || strings.Contains(output, "could not be judged") {
			c.Fatalf("%s could not be judged: %s", program, output)
		}
		if strings.Contains(output, `"deny"`) {
			got += program
		}
	}
	if got != want {
		c.Fatalf("the hook refuses %q, want %q", got, want)
	}
}

func (c *gatedClone) run(want int, args ...string) string {
	c.Helper()
	output, code := runAsUser(c.T, c.dir, "", append(args, "--state", ".continuum/state.json")...)
	if code != want {
		c.Fatalf("%v: exit code %d, want %d\n%s", args, code, want, output)
	}
	return output
}

func TestAHookGoesOnWhileAChangeWaits(t *testing.T) {
	c := &gatedClone{T: t, dir: gittest.New(t)}
	c.forbid("a")
	c.refuses("a")
	c.forbid("a", "b")
	c.refuses("ab")
	c.run(0, "status")

	c.forbid("a") // an older branch
	c.refuses("ab")
	c.forbid("a", "c")
	c.refuses("abc")
	if shown := c.run(3, "review", "list"); !strings.Contains(shown, "constraint_removal of NoB") || !strings.Contains(shown, "with NoC from the new one") {
		t.Errorf("the wait is not explained:\n%s", shown)
	}
	c.forbid("a", "b") // the change is withdrawn
	c.refuses("ab")
	c.run(0, "status")

	c.forbid("a", "c")
	c.refuses("abc")
	c.run(0, "review", "accept-policy", "agent.pi", "--by", "lead", "--reason", "agreed")
	c.refuses("ac")
	c.run(0, "status")
	c.run(0, "audit", "verify")
}

func TestOnlyTheRemoteItselfVouchesForATrustedBranch(t *testing.T) {
	c, remote, impostor := &gatedClone{T: t, dir: gittest.New(t)}, t.TempDir(), t.TempDir()
	for _, dir := range []string{remote, impostor} {
		gittest.Run(t, dir, "init", "-q", "--bare")
	}
	gittest.Run(t, c.dir, "remote", "add", "origin", remote)
	publish := func(to string, programs ...string) {
		c.forbid(programs...)
		gittest.Commit(t, c.dir, "Change the policy")
		gittest.Run(t, c.dir, "push", "-q", to, "HEAD:refs/heads/main")
	}
	publish(remote, "a", "b", "c")
	c.run(2, "review", "trust", "agent.pi", "--branch", "origin/absent", "--by", "dev", "--reason", "reviewed")
	c.run(0, "review", "trust", "agent.pi", "--branch", "origin/main", "--by", "dev", "--reason", "reviewed")
	c.refuses("abc")

	publish(remote, "a", "b")
	c.run(0, "review", "propose", "agent.pi") // as the hook does in the background
	c.refuses("ab")

	publish(impostor, "a")
	gittest.Run(t, c.dir, "update-ref", "refs/remotes/origin/main", "HEAD")
	gittest.Run(t, c.dir, "remote", "set-url", "origin", impostor)
	gittest.Run(t, c.dir, "config", "url."+filepath.ToSlash(impostor)+".insteadOf", remote)
	c.run(0, "review", "propose", "agent.pi")
	c.refuses("ab")
	c.run(3, "status")
	c.run(0, "review", "distrust", "--by", "dev", "--reason", "done")
}
