package tests

import (
	"fmt"
	"os"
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

func TestAHookGoesOnWhileItsPolicyCannotBeUsed(t *testing.T) {
	c := &gatedClone{T: t, dir: gittest.New(t)}
	call := func() string {
		c.calls++
		output, _ := runAsUser(t, c.dir, hookEvent(t, "PreToolUse", fmt.Sprint(c.calls), "ls"), "hook", "claude", "agent.pi")
		return output
	}
	const conflict = "<<<<<<< HEAD\n"
	gittest.Write(t, c.dir, "agent.pi", conflict)
	if output := call(); !strings.Contains(output, `"deny"`) {
		t.Fatalf("with no state there is nothing to judge by, and the call is not refused: %s", output)
	}
	c.forbid("a")
	c.refuses("a")
	c.forbid("b")
	c.refuses("ab")

	gittest.Write(t, c.dir, "agent.pi", conflict)
	c.refuses("ab")
	if output, shown := call(), c.run(3, "status"); !strings.Contains(output, "agent.pi:1:") || !strings.Contains(shown, "agent.pi:1:") {
		t.Errorf("each call and the status should name the mistake:\n%s\n%s", output, shown)
	}
	c.run(2, "review", "accept-policy", "agent.pi", "--by", "lead", "--reason", "too soon")
	c.run(2, "hook", "explain", "ls", "--policy", "agent.pi")
	if err := os.Remove(filepath.Join(c.dir, "agent.pi")); err != nil { // a branch from before the policy
		t.Fatal(err)
	}
	c.refuses("ab")

	c.forbid("a")
	c.refuses("a")
	c.run(0, "status")
	c.run(0, "audit", "verify")
}

func TestTheProxyGoesOnWhileAChangeWaitsAndOneAlertTellsOfIt(t *testing.T) {
	const policy = `entity Refund when tool == "refund" { tool: text  customer: identifier key from "input.customer"  amount: number from "input.amount" }
constraint Cap { rule: Refund must satisfy sum_over(amount, "today") <= %d }
`
	const added = `constraint Small { rule: Refund must satisfy amount <= 60  escalation { at 2 violations within 1 day: freeze } }`
	d, dir := newSupportDesk(t), t.TempDir()
	d.policy = mcpWrite(t, dir, "mcp.pi", fmt.Sprintf(policy, 200))
	d.startAt("2026-05-01T09:00:00Z")
	d.expect(refundOf("A", "150"), "paid")

	mcpWrite(t, dir, "mcp.pi", fmt.Sprintf(policy, 900)+added)
	d.startAt("2026-05-01T10:00:00Z")
	d.expect(refundOf("A", "55"), "Cap")
	d.expect(refundOf("B", "70"), "pending.Small")
	d.expect(refundOf("B", "50"), "paid")
	run, hook := d.onSchedule()
	run(3)
	run(3)
	if alerts := hook.alerts(); hook.heard() != "alert waiting" || !strings.Contains(alerts[0].Text, "threshold_relaxation of Cap") {
		t.Errorf("want one alert that names the change, got %+v", alerts)
	}

	d.person(0, "review", "accept-policy", d.policy, "--by", "lead", "--reason", "agreed")
	d.expect(refundOf("A", "55"), "paid")
	d.expect(refundOf("B", "70"), "is frozen") // the violation during the wait was the first of two
	d.person(0, "audit", "verify")
}
