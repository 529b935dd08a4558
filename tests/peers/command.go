package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/peers/workload"
)

// build compiles the program in a directory, as a release would.
func (b *bench) build(folder string) string {
	program := filepath.Join(b.folder, filepath.Base(folder))
	command := exec.Command("go", "build", "-C", folder, "-o", program, ".")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(command.Run())
	return program
}

func (b *bench) write(name string, data []byte) string {
	path := filepath.Join(b.folder, name)
	check(os.WriteFile(path, data, 0o600))
	return path
}

// A process is a command, and some text that shows that it did its work.
type process struct {
	args  []string
	env   []string
	stdin string // a file
	want  string
}

// run calls started, if there is one, while the process is running.
func (p process) run(started func(pid int)) {
	var output bytes.Buffer
	command := exec.Command(p.args[0], p.args[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), p.env...), &output, &output
	if p.stdin != "" {
		file := must(os.Open(p.stdin))
		defer file.Close()
		command.Stdin = file
	}
	check(command.Start())
	if started != nil {
		started(command.Process.Pid)
	}
	if err := command.Wait(); !strings.Contains(output.String(), p.want) {
		panic(fmt.Sprintf("%v did not print %q (%v): %s", p.args, p.want, err, &output))
	}
}

func (p process) side(name string) *side { return &side{name: name, run: func() { p.run(nil) }} }

// peakMegabytes watches /proc, since rusage would count this program's own
// memory from before the exec. It is 0 where there is no /proc.
func (p process) peakMegabytes() (peak float64) {
	p.run(func(pid int) {
		for ; ; time.Sleep(time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			if _, err := fmt.Sscan(rest, &peak); err != nil {
				return
			}
		}
	})
	return peak * 1024 / 1e6
}

func measureStream(b *bench) {
	const count, maxMegabytes = 500_000, 50
	w := workload.Small()
	pool, judge := bytes.SplitAfter(w.Lines(), []byte("\n")), exprPeers(w)[0].fromBytes(w, workload.Decode)
	var lines []byte
	passed := 0
	for i := range count {
		line := pool[i%(len(pool)-1)]
		lines = append(lines, line...)
		if judge(line) == (workload.Violations{}) {
			passed++
		}
	}
	file, want, oneCore := b.write("lines.jsonl", lines), fmt.Sprintf("%d passed, %d failed", passed, count-passed), []string{"GOMAXPROCS=1"}
	args := []string{b.build("../../cmd/continuum"), "check", b.write("small.pi", w.Policy()), "--quiet", file}
	ours := []process{{args, oneCore, "", want}, {args[:len(args)-1], oneCore, file, want}, {args, nil, "", want}}
	sides := []*side{
		ours[0].side("file, one core"), ours[1].side("standard input, one core"), ours[2].side("file, all cores"),
		process{[]string{b.build("exprcheck")}, oneCore, file, want}.side("expr, one core"),
	}
	b.race(1, sides...)
	for i, p := range ours {
		b.report(sides[i].name, sides[i], sides[len(ours)], 2)
		if peak := p.peakMegabytes(); peak > 0 {
			b.row("  peak memory", fmt.Sprintf("%.1f MB", peak), "", "", "", outcome(fmt.Sprint(maxMegabytes, " MB"), peak < maxMegabytes))
		}
	}
}

func measureCold(b *bench) {
	w := workload.Small()
	ours := process{want: "RESOLUTION TRACE", args: []string{
		b.build("../../cmd/continuum"), "check", b.write("small.pi", w.Policy()), b.write("snapshot.json", w.Pool()[0]),
	}}.side("Continuum")
	theirs := process{want: `"value": [`, args: []string{
		must(exec.LookPath("opa")), "eval", "--data", b.write("small.rego", []byte(regoModule(w))),
		"--input", b.write("input.json", must(json.Marshal(workload.Fields(w.Sample())))), regoQuery,
	}}.side("opa eval")
	b.race(1, ours, theirs)
	b.report(w.Name, ours, theirs, 2)
}
