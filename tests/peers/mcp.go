package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/peers/workload"
)

// A transport sends one message, and returns the reply.
type transport func(message []byte) []byte

func overPipes(args ...string) (ask transport, stop func()) {
	command := exec.Command(args[0], args[1:]...)
	in, out := must(command.StdinPipe()), bufio.NewReaderSize(must(command.StdoutPipe()), 8<<20)
	check(command.Start())
	return func(message []byte) []byte {
		must(in.Write(message))
		return must(out.ReadSlice('\n'))
	}, func() { check(in.Close()); check(command.Wait()) }
}

func overHTTP(args ...string) (ask transport, stop func()) {
	command := exec.Command(args[0], append(args[1:], "--listen", "127.0.0.1:0")...)
	command.Env = append(os.Environ(), "CONTINUUM_TOKEN=")
	stderr := must(command.StderrPipe())
	check(command.Start())
	words := strings.Fields(must(bufio.NewReader(stderr).ReadString('\n')))
	return func(message []byte) []byte {
		response, err := http.Post(words[len(words)-1], "application/json", bytes.NewReader(message))
		check(err)
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	}, func() { check(command.Process.Kill()); _ = command.Wait() }
}

type checkArguments struct {
	Source    string         `json:"source,omitempty"`
	State     jsontext.Value `json:"state"`
	Persist   bool           `json:"persist,omitzero"`
	StatePath string         `json:"state_path,omitempty"`
}

// callsOf returns a call for each document, and what else its arguments hold.
func callsOf(arguments checkArguments, documents [][]byte) (calls [][]byte) {
	for id, document := range documents {
		arguments.State = document
		calls = append(calls, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"check_governance","arguments":%s}}`+"\n",
			id+1, must(json.Marshal(arguments))))
	}
	return calls
}

// caller shakes hands, and returns a side that makes the calls one after another.
func caller(name string, ask transport, calls [][]byte, want string) *side {
	ask([]byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"peers","version":"1"}}}` + "\n"))
	return &side{name: name, run: func() {
		for _, call := range calls {
			if reply := ask(call); !bytes.Contains(reply, []byte(want)) {
				panic(fmt.Sprintf("%s did not answer %q: %.500s", name, want, reply))
			}
		}
	}}
}

// measureMCP times round trips to another process. The target, 1.5 times the
// time of an empty tool, is a ratio of 0.67.
func measureMCP(b *bench) {
	const target, judged = 1 / 1.5, "RESOLUTION TRACE"
	ours, empty := []string{b.build("../../cmd/continuum"), "mcp", "--root", b.folder}, b.build("emptytool")
	compare := func(name string, over func(...string) (transport, func()), target float64, calls [][]byte, flags ...string) {
		askOurs, stopOurs := over(append(ours, flags...)...)
		defer stopOurs()
		askEmpty, stopEmpty := over(empty)
		defer stopEmpty()
		sides := []*side{caller("Continuum", askOurs, calls, judged), caller("empty mcp-go tool", askEmpty, calls, `"ok"`)}
		b.race(len(calls), sides...)
		b.report(name, sides[0], sides[1], target)
	}
	small, wide := workload.Small(), workload.Wide()
	agent := checkArguments{Source: string(must(os.ReadFile("../../examples/task-agent/policy.pi")))}
	var snapshots [][]byte
	for _, name := range []string{"healthy", "drifting", "tool-call"} {
		snapshots = append(snapshots, must(os.ReadFile("../../examples/task-agent/snapshots/"+name+".json")))
	}
	compare("task-agent", overPipes, target, callsOf(agent, snapshots))
	compare("task-agent, HTTP", overHTTP, target, callsOf(agent, snapshots))
	compare("small", overPipes, target, callsOf(checkArguments{Source: string(small.Policy())}, small.Pool()[:16]))
	compare("small, --policy", overPipes, 0, callsOf(checkArguments{}, small.Pool()[:16]), "--policy", b.write("small.pi", small.Policy()))
	compare("wide", overPipes, target, callsOf(checkArguments{Source: string(wide.Policy())}, wide.Pool()[:4]))
	large := *small
	for len(large.Rules) < 1000 {
		large.Rules = append(large.Rules, small.Rules[len(large.Rules)%len(small.Rules)])
	}
	compare("1,000 rules", overPipes, target, callsOf(checkArguments{Source: string(large.Policy())}, small.Pool()[:2]))

	calls := callsOf(checkArguments{Source: string(small.Policy()), Persist: true, StatePath: "mcp/state.json"}, small.Pool()[:16])
	askOurs, stopOurs := overPipes(ours...)
	defer stopOurs()
	askSyncing, stopSyncing := overPipes(empty, "--append", filepath.Join(b.folder, "bare.log"))
	defer stopSyncing()
	sides := []*side{caller("Continuum", askOurs, calls, `"persisted":true`), caller("the same, one sync", askSyncing, calls, `"ok"`)}
	b.race(len(calls), sides...)
	b.report("small, persisted", sides[0], sides[1], 0)
}
