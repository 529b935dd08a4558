package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/peers/workload"
)

// measureTenfold times the commands that have no peer, at a usual size and at ten times it.
func measureTenfold(b *bench) {
	ours := b.build("../../cmd/continuum")
	command := func(want string, args ...string) process {
		return process{args: append([]string{ours}, args...), want: want}
	}
	piped := func(p process, name string, input []byte) process {
		p.stdin = b.write(name, input)
		return p
	}
	lines := func(n int, line func(i int) string) (text []byte) {
		for i := range n {
			text = append(append(text, line(i)...), '\n')
		}
		return text
	}
	grow := func(unit string, usual int, jobs func(n int, folder string) map[string]*side) {
		small, large := jobs(usual, filepath.Join(b.folder, "small-"+unit)), jobs(10*usual, filepath.Join(b.folder, "large-"+unit))
		for _, name := range slices.Sorted(maps.Keys(small)) {
			small[name].name = fmt.Sprint(usual, " ", unit)
			b.race(1, large[name], small[name])
			b.report(name+", tenfold", large[name], small[name], 1.0/12)
		}
	}

	history := b.write("history.pi", []byte(historyPolicy))
	grow("records", 3000, func(n int, folder string) map[string]*side {
		state := "--state=" + filepath.Join(folder, "state.json")
		calls := lines(n, func(i int) string { return fmt.Sprintf(`{"user": "u%d", "cost": %d}`, i%(n/10), 1+i%50) })
		piped(command(" 0 failed", "check", history, "--entity=Call", "--quiet", state), "calls", calls).run(nil)
		return map[string]*side{
			"status":       command("0 frozen", "status", state).side(""),
			"audit verify": command("records", "audit", "verify", state).side(""),
			"audit replay": command("checks", "audit", "replay", history, state).side(""),
		}
	})
	grow("rules", 300, func(n int, _ string) map[string]*side {
		policy := workload.WideOf(n).Policy()
		old, next := b.write(fmt.Sprint("old", n, ".pi"), policy), b.write(fmt.Sprint("new", n, ".pi"), bytes.Replace(policy, []byte("1000"), []byte("1001"), 1))
		return map[string]*side{"diff": command("threshold", "diff", old, next).side("")}
	})
	grow("manifests", 200, func(n int, folder string) map[string]*side {
		check(os.Mkdir(folder, 0o700))
		manifest := must(os.ReadFile("../../examples/kubernetes/manifests/shop.yaml"))
		for i := range n {
			check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".yaml")), manifest, 0o600))
		}
		return map[string]*side{"check YAML": command("passed", "check", "../../examples/kubernetes/policy.pi", folder, "--quiet").side("")}
	})
	grow("pages", 100, func(n int, _ string) map[string]*side {
		path := b.write(fmt.Sprint("text", n), bytes.Repeat(must(os.ReadFile("../../specs/state.md")), n))
		return map[string]*side{"scrub": {run: func() { // into the null device, since gathering its output would cost more
			text, scrub := must(os.Open(path)), exec.Command(ours, "scrub")
			defer text.Close()
			scrub.Stdin = text
			check(scrub.Run())
		}}}
	})
	var servers []func()
	const assistant = "../../examples/assistant/assistant.rift"
	grow("declarations", 50, func(n int, folder string) map[string]*side {
		state := "--state=" + filepath.Join(folder, "state.json")
		piped(command("", "declare", assistant, "-", state), "said", lines(n, func(i int) string { return fmt.Sprintf("I shelved Atlas%d", i) })).run(nil)
		draft := []byte(`{"response": "How about Atlas7?"}`)
		ask, stop := overPipes(ours, "mcp", "--policy", assistant, state)
		servers = append(servers, stop)
		envelope := fmt.Appendf(nil, `{"trigger_type": "event", "entity": "Reply", "entity_state": %s}`, draft)
		return map[string]*side{
			"Rift":          piped(command("VIOLATION", "check", assistant, "--entity=Reply", "--dry-run", state), "draft", draft).side(""),
			"Rift over MCP": caller("", ask, callsOf(checkArguments{}, [][]byte{envelope}), "failed"),
		}
	})
	for _, stop := range servers {
		stop()
	}
	grow("steps", 20, func(n int, folder string) map[string]*side {
		check(os.Mkdir(folder, 0o700))
		script := strings.Repeat("cat a.txt | sort > b.txt && ", n) + "git push"
		event := fmt.Appendf(nil, `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Bash", "tool_input": {"command": %q}}`, folder, script)
		hook := command("TestsBeforePush", "hook", "claude", "../../adapters/internal/authoring/starter/kinds/agent/agent.pi", "--state="+filepath.Join(folder, "state.json"))
		return map[string]*side{"hook": piped(hook, fmt.Sprint("event", n), event).side("")}
	})
}
