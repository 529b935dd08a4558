package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"continuum/adapters/govern"
	"continuum/adapters/internal/authoring/starter"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/service"
)

// hookRego has those of the starter's rules that need no state, in short.
const hookRego = `package agent

deny contains "outside" if { some path in input.writes; startswith(path, "/") }
deny contains "protected" if { some path in input.writes; some file in input.gate_files; startswith(path, file) }
deny contains "review" if { some argv in input.commands; argv[0] == "continuum"; argv[1] == "review" }
deny contains "delete" if count(input.deletes) > 0
`

const hookInput = `{"command": "cd src && sed -i s/old/new/ main.go && go test ./... 2>&1"}`

// measureHook times the starter policy as a client runs it, beside OPA, which is given the command ready parsed.
func measureHook(b *bench) {
	const operations = 32 // enough to include the upkeep of the index
	repeat := func(name string, run func()) *side {
		return &side{name: name, run: func() {
			for range operations {
				run()
			}
		}}
	}
	program := b.build("../../cmd/continuum")
	var sides []*side
	var document []byte
	for _, earlier := range []int{100, 100_000} {
		root := filepath.Join(b.folder, fmt.Sprint("hook-", earlier))
		check(os.MkdirAll(filepath.Join(root, "src"), 0o700))
		must(starter.Kinds()[0].Write(root))
		policy := filepath.Join(root, "agent.pi")
		document = fillHookState(policy, earlier)
		// Each call is new, and a session stays under its rate limit.
		calls := 0
		hook := func(event string) {
			command := exec.Command(program, "hook", "claude", policy)
			command.Stdin = bytes.NewReader(fmt.Appendf(nil,
				`{"hook_event_name": %q, "session_id": "timed-%d", "cwd": %q, "tool_use_id": "%d", "tool_name": "Bash", "tool_input": %s}`,
				event, calls/25, root, calls, hookInput))
			if output := must(command.CombinedOutput()); len(output) > 0 {
				panic(string(output))
			}
		}
		sides = append(sides,
			repeat(fmt.Sprint("after ", earlier, " calls"), func() { calls++; hook("PreToolUse") }),
			repeat("  and its outcome", func() { calls++; hook("PreToolUse"); hook("PostToolUse") }))
	}
	opa := process{want: `"value": [`, args: []string{
		must(exec.LookPath("opa")), "eval", "--data", b.write("agent.rego", []byte(hookRego)), "--input", b.write("call.json", document), "data.agent.deny",
	}}
	theirs := repeat("opa eval", func() { opa.run(nil) })
	b.race(operations, append(sides, theirs)...)
	for i, ours := range sides {
		b.report(ours.name, ours, theirs, float64(1-i%2))
	}
}

// fillHookState makes calls that succeed, and returns the document of one.
func fillHookState(path string, count int) []byte {
	const writers = 25
	at, files := service.GateState(path, service.Location{})
	state, policy := must(service.OpenState(at)), govern.NewPolicy(must(service.CompilePolicy(path, nil)))
	defer state.Close()
	call := toolcall.Place{Root: filepath.Dir(path), GateFiles: files}.Tool("", "Bash", []byte(hookInput))
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			var last []service.Ended
			for i, call := writer, *call; i < count; i += writers {
				call.Session = strconv.Itoa(i / writers)
				id := strconv.Itoa(i)
				if d := must(state.Gate(policy, govern.Call{Request: govern.Request{JSON: must(call.JSON())}, ID: id, Unique: true}, last...)); d.Ruling != govern.Allow {
					panic(d.Reason)
				}
				last = []service.Ended{{ID: id, Ending: govern.Succeeded}}
			}
		})
	}
	group.Wait()
	return must(call.JSON())
}
