package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"continuum/adapters/govern"
	"continuum/adapters/peers/workload"
	"continuum/adapters/service"
)

func openState(b *bench, name string) *service.State {
	return must(service.OpenState(service.Location{State: filepath.Join(b.folder, name, "state.json")}))
}

// appendAndSync is the least that a durable answer can cost.
func appendAndSync(b *bench, operations int) *side {
	log := must(os.OpenFile(filepath.Join(b.folder, "bare.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	line := bytes.Repeat([]byte("x"), 1024)
	return &side{name: "append and fdatasync", run: func() {
		for range operations {
			must(log.Write(line))
			check(dataSync(log))
		}
	}}
}

// measureDurable times checks in a server. A pass is long enough to include
// the upkeep of the index.
func measureDurable(b *bench) {
	const operations, writers = 256, 16
	w := workload.All()[0]
	policy := govern.NewPolicy(compile(w).Program())
	var passing, failing [][]byte
	for _, document := range w.Pool() {
		if resolve(w)(document)[0].Effects == 0 {
			passing = append(passing, document)
		} else {
			failing = append(failing, document)
		}
	}
	checks := func(name string, documents [][]byte, writers int) *side {
		state := openState(b, name)
		return &side{name: name, run: func() {
			var group sync.WaitGroup
			for writer := range writers {
				group.Go(func() {
					for i := writer; i < operations; i += writers {
						must(state.Check(policy, govern.Request{JSON: documents[i%len(documents)], Untrusted: true}))
					}
				})
			}
			group.Wait()
		}}
	}
	one, violating, many := checks("one writer", passing, 1), checks("one writer, violations", failing, 1), checks("16 writers", passing, writers)
	bare := appendAndSync(b, operations)
	b.race(operations, one, violating, many, bare)
	b.report(one.name, one, bare, 0.5)
	b.report(violating.name, violating, bare, 0.5)
	b.report(many.name, many, bare, 0)
}

const historyPolicy = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Call { user: identifier key  cost: number }
constraint Budget { priority: high on_violation: flag rule: Call must satisfy sum_over(cost, "1 day") < 1e12 and cost >= previous(cost) - 100 }
constraint Spike { priority: high on_violation: flag rule: Call must satisfy cost <= 100 * max_over(cost, "1 day") and not happened(cost < 0) }
enforce { entity: Call constraints: [Budget, Spike] }`

// measureGrowth fills states through the command, and then times one more
// check of each, in a server and as a process.
func measureGrowth(b *bench) {
	program, source := b.build("../../cmd/continuum"), b.write("history.pi", []byte(historyPolicy))
	policy := govern.NewPolicy(must(service.CompilePolicy(source, nil)))
	call := func(i, users int) []byte {
		return fmt.Appendf(nil, `{"user": "u%d", "cost": %d.25}`+"\n", i*7919%users, i*31%97)
	}
	grown := func(entries, users int) (server, process *side) {
		name := fmt.Sprint(entries, "-", users)
		run := func(input []byte) {
			command := exec.Command(program, "check", source, "--entity=Call", "--quiet", "--state", filepath.Join(b.folder, name, "state.json"))
			command.Stdin = bytes.NewReader(input)
			check(command.Run())
		}
		var lines []byte
		for i := range entries {
			lines = append(lines, call(i, users)...)
		}
		run(lines)
		state, next := openState(b, name), 0
		server = &side{name: name, run: func() {
			for range 128 {
				next++
				must(state.Check(policy, govern.Request{JSON: call(next, users), Entity: "Call"}))
			}
		}}
		return server, &side{name: name, run: func() {
			for range 16 {
				next++
				run(call(next, users))
			}
		}}
	}
	for _, c := range []struct {
		what         string
		small, large [2]int
	}{{"history", [2]int{1000, 1}, [2]int{1_000_000, 1}}, {"instances", [2]int{10, 10}, [2]int{100_000, 100_000}}} {
		smallServer, smallProcess := grown(c.small[0], c.small[1])
		largeServer, largeProcess := grown(c.large[0], c.large[1])
		for _, s := range []*side{smallServer, smallProcess} {
			s.name = fmt.Sprint("only ", c.small[0])
		}
		b.race(128, largeServer, smallServer)
		b.report(fmt.Sprint(c.large[0], " ", c.what), largeServer, smallServer, 1/1.5)
		b.race(16, largeProcess, smallProcess)
		b.report("the same, as a command", largeProcess, smallProcess, 1/1.5)
	}
}
