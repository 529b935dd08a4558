package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const schedulePolicy = `domain health { audit_interval: 1 hour }
entity Service { name: identifier key  status: text }
constraint Green { priority: high  rule: Service.status must equal "green"  on_violation: flag }
enforce { entity: Service  constraints: [Green] }
arbiter Owners { never_acceptable: ["constraint_removal"] }
`

// measureSchedule times continuum run as systems and documents grow, and a watcher with nothing to do.
func measureSchedule(b *bench) {
	ours := b.build("../../cmd/continuum")
	b.write("health.pi", []byte(schedulePolicy))
	site := func(systems, documents int) string {
		name := fmt.Sprintf("site-%d-%d", systems, documents)
		report, config := []byte(nil), []byte("systems:\n")
		for i := range documents {
			report = fmt.Appendf(report, "{\"name\":\"s%d\",\"status\":\"green\"}\n", i)
		}
		for i := range systems {
			config = fmt.Appendf(config, "  - {name: %s-%d, policy: health.pi, entity: Service, observe: {file: %[1]s.jsonl}}\n", name, i)
		}
		b.write(name+".jsonl", report)
		return b.write(name+".yaml", config)
	}
	for _, size := range [][2]int{{1, 1}, {100, 1}, {1000, 1}, {1, 1000}, {1, 10_000}} {
		run := process{args: []string{ours, "run", site(size[0], size[1])}, want: "passing"}.side("Continuum")
		b.race(1, run)
		b.row(fmt.Sprintf("run, %d x %d documents", size[0], size[1]), duration(run.best), "", "", "", "")
	}
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		return
	}
	const settling, idle = 3 * time.Second, 20 * time.Second
	var watchers []*exec.Cmd
	sizes := []int{1, 1000}
	for _, systems := range sizes {
		watchers = append(watchers, exec.Command(ours, "watch", site(systems, 1), "--listen", "127.0.0.1:0"))
		check(watchers[len(watchers)-1].Start())
	}
	time.Sleep(settling)
	before := []float64{processorTime(watchers[0]), processorTime(watchers[1])}
	time.Sleep(idle)
	for i, watcher := range watchers {
		used := processorTime(watcher) - before[i]
		check(watcher.Process.Signal(os.Interrupt))
		check(watcher.Wait())
		b.row(fmt.Sprintf("idle %v, %d systems", idle, sizes[i]), duration(used), "", "", "", outcome("under 0.01%", used < float64(idle)/1e4))
	}
}

// processorTime adds up the nanoseconds for which a process's threads have run.
func processorTime(command *exec.Cmd) (total float64) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", command.Process.Pid))) {
		total += must(strconv.ParseFloat(strings.Fields(string(must(os.ReadFile(path))))[0], 64))
	}
	return total
}
