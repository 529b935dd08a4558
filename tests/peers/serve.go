package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/peers/workload"
)

// startServer runs a program whose last argument is to be a free address on loopback.
func startServer(args ...string) (address string, stop func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address = listener.Addr().String()
	check(listener.Close())
	command := exec.Command(args[0], append(args[1:], address)...)
	command.Env = append(os.Environ(), "CONTINUUM_TOKEN=")
	check(command.Start())
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			check(connection.Close())
			return address, func() { check(command.Process.Kill()); _ = command.Wait() }
		} else if time.Now().After(deadline) {
			panic(err)
		}
	}
}

// A wire is one kept-alive connection. It costs far less than net/http's client,
// which would take the server's share of the processors.
type wire struct {
	net.Conn
	replies *bufio.Reader
	body    []byte
}

func dial(address string) *wire {
	connection := must(net.Dial("tcp", address))
	return &wire{Conn: connection, replies: bufio.NewReaderSize(connection, 256<<10)}
}

func requestOf(path string, body []byte) []byte {
	if body == nil {
		return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
	}
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

// ask returns a body, which is good until the next call.
func (w *wire) ask(request []byte) []byte {
	must(w.Write(request))
	if status := must(w.replies.ReadSlice('\n')); !bytes.Contains(status, []byte(" 200 ")) {
		panic(fmt.Sprintf("%.100s: %s", request, status))
	}
	length := -1
	for line := must(w.replies.ReadSlice('\n')); len(line) > 2; line = must(w.replies.ReadSlice('\n')) {
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length = must(strconv.Atoi(string(bytes.TrimSpace(value))))
		}
	}
	w.body = append(w.body[:0], make([]byte, length)...) // neither server answers these in chunks
	must(io.ReadFull(w.replies, w.body))
	return w.body
}

// load sends the requests once on each of several connections at a time.
func load(name, address string, connections int, requests [][]byte) *side {
	wires := make([]*wire, connections)
	for i := range wires {
		wires[i] = dial(address)
	}
	return &side{name: name, run: func() {
		var group sync.WaitGroup
		for _, w := range wires {
			group.Go(func() {
				for _, request := range requests {
					w.ask(request)
				}
			})
		}
		group.Wait()
	}}
}

// measureServe times POSTs of a check. OPA is sent only the fields, logs nothing,
// and answers with the numbers of the rules that hold; Continuum reads the whole
// snapshot, and answers anything but a pass with its JSON trace.
func measureServe(b *bench) {
	const connections = 16
	program := b.build("../../cmd/continuum")
	eachWorkload(func(b *bench, w *workload.Workload) {
		policy := b.write(w.Name+".pi", w.Policy())
		theirs, stopTheirs := startServer(must(exec.LookPath("opa")), "run", "--server", "--skip-version-check", "--log-level", "error",
			b.write(w.Name+".rego", []byte(regoModule(w))), "--addr")
		defer stopTheirs()
		yesterday := time.Now().Add(-24 * time.Hour) // a policy that has just changed is read for each check
		check(os.Chtimes(policy, yesterday, yesterday))
		ours, stopOurs := startServer(program, "serve", "--root", b.folder, "--listen")
		defer stopOurs()
		mixed, violating := w.Pool(), slices.DeleteFunc(w.Pool(), func(document []byte) bool { return resolve(w)(document)[0].Effects == 0 })
		for _, c := range []struct {
			name, more string
			pool       [][]byte
			target     float64
		}{{w.Name, "", mixed, 2}, {"  only violations", "", violating, 2}, {"  verbose", `"verbose":true,`, mixed, 0}} {
			var checks, inputs [][]byte
			for _, document := range c.pool[:min(len(c.pool), 32)] {
				decoded := w.NewDocument()
				check(workload.Decode(document, decoded))
				inputs = append(inputs, requestOf("/v1/data/peers/holds", fmt.Appendf(nil, `{"input":%s}`, must(json.Marshal(workload.Fields(decoded))))))
				checks = append(checks, requestOf("/api/v1/check", fmt.Appendf(nil, `{"policy":"%s.pi",%s"state":%s}`, w.Name, c.more, document)))
			}
			if c.more != "" {
				agreeOverHTTP(dial(ours), dial(theirs), checks, inputs)
			}
			sides := []*side{load("Continuum", ours, connections, checks), load("opa run --server", theirs, connections, inputs)}
			for range 3 { // a turn is long, so one race has few
				b.race(connections*len(checks), sides...)
			}
			b.report(c.name, sides[0], sides[1], c.target)
		}
	})(b)
}

func agreeOverHTTP(ours, theirs *wire, checks, inputs [][]byte) {
	for i := range checks {
		var ruling struct {
			Trace struct {
				Constraints []struct {
					Status string `json:"status"`
				} `json:"constraints"`
			} `json:"trace"`
		}
		var decision struct {
			Holds []int `json:"result"`
		}
		check(json.Unmarshal(ours.ask(checks[i]), &ruling))
		check(json.Unmarshal(theirs.ask(inputs[i]), &decision))
		for _, rule := range decision.Holds {
			if ruling.Trace.Constraints[rule].Status == "violated" {
				panic(fmt.Sprint("the servers disagree on rule ", rule))
			}
			ruling.Trace.Constraints[rule].Status = "violated"
		}
		for rule, c := range ruling.Trace.Constraints {
			if c.Status != "violated" {
				panic(fmt.Sprint("the servers disagree on rule ", rule))
			}
		}
	}
}

const pagesPolicy = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Call { user: identifier key  cost: number }
constraint Cheap { priority: high on_violation: flag rule: Call must satisfy cost < 10 }
constraint Sane { priority: high on_violation: escalate rule: Call must satisfy cost < 99 }
enforce { entity: Call constraints: [Cheap, Sane] }`

// measurePages times a page of a large root beside the same page of a small one.
// The target, twice the time, is a ratio of 0.5.
func measurePages(b *bench) {
	program, policy := b.build("../../cmd/continuum"), b.write("pages.pi", []byte(pagesPolicy))
	// fill records violations over the last day, each of an instance of its own, of which a tenth wait for review.
	fill := func(folder string, traces int) {
		var lines []byte
		for i := range traces {
			at := time.Now().Add(time.Duration(i-traces) * (24 * time.Hour / time.Duration(traces))).UTC().Format(time.RFC3339)
			lines = fmt.Appendf(lines, `{"trigger_type": "event", "entity": "Call", "timestamp": %q, "entity_state": {"user": "u%d", "cost": %d}}`+"\n", at, i, 99-i%10)
		}
		process{args: []string{program, "check", policy, "--quiet", "--state", filepath.Join(folder, "state.json"), b.write("calls.jsonl", lines)}, want: " 0 passed"}.run(nil)
	}
	traces := func(root string, n int) { fill(filepath.Join(root, "s"), n) }
	records := func(root string, n int) {
		var lines []byte
		for i := range n {
			lines = fmt.Appendf(lines, `{"user": "u%d", "cost": 1}`+"\n", i%1000)
		}
		state := filepath.Join(root, "s", "state.json")
		process{args: []string{program, "check", policy, "--entity=Call", "--quiet", "--state", state, b.write("calls.jsonl", lines)}, want: " 0 failed"}.run(nil)
	}
	oldTraces := func(root string, n int) {
		check(os.CopyFS(filepath.Join(root, "s"), os.DirFS("../../adapters/internal/web/testdata/v0.2")))
		text := must(os.ReadFile(filepath.Join(root, "s/traces/2026-03-01_090000.txt")))
		for i := range n - 2 {
			at := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * (48 * time.Hour / time.Duration(n)))
			check(os.WriteFile(filepath.Join(root, "s/traces", at.Format("2006-01-02_150405")+".txt"), text, 0o600))
		}
	}
	systems := func(root string, n int) {
		fill(filepath.Join(root, "s"), 10)
		for i := range n - 1 {
			check(os.CopyFS(filepath.Join(root, fmt.Sprint("s", i)), os.DirFS(filepath.Join(root, "s"))))
		}
	}
	for _, c := range []struct {
		what         string
		small, large int
		make         func(root string, n int)
		pages        []string
	}{
		{"traces", 100, 100_000, traces, []string{"/systems/s", "/systems/s/instances", "/systems/s/records/50", "/review", "/"}},
		{"records", 1000, 1_000_000, records, []string{"/", "/systems/s"}},
		{"from v0.2", 100, 100_000, oldTraces, []string{"/systems/s"}},
		{"systems", 10, 1000, systems, []string{"/", "/review", "/systems/s"}},
	} {
		var wires [2]*wire
		var first [2]time.Duration
		for i, n := range [2]int{c.large, c.small} {
			root := filepath.Join(b.folder, strings.ReplaceAll(c.what, " ", "-"), strconv.Itoa(n))
			c.make(root, n)
			started := time.Now()
			address, stop := startServer(program, "serve", "--root", root, "--listen")
			defer stop()
			wires[i] = dial(address)
			wires[i].ask(requestOf("/api/v1/systems/s/records", nil))
			first[i] = time.Since(started)
		}
		b.row(fmt.Sprint(c.large, " ", c.what), duration(float64(first[0])), fmt.Sprint("to start, for ", c.small), duration(float64(first[1])), "", "")
		time.Sleep(time.Second) // a file that has just changed is read again for each page
		for _, page := range c.pages {
			request := requestOf(page, nil)
			large, small := &side{name: page, run: func() { wires[0].ask(request) }}, &side{name: fmt.Sprint("only ", c.small), run: func() { wires[1].ask(request) }}
			b.race(1, large, small)
			b.report("  "+page, large, small, 0.5)
		}
	}
}
