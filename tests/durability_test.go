//go:build unix

package tests

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/tests/postgrestest"
)

var kills = flag.Int("kills", 1000, "writers to kill at random moments")

const countingPolicy = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity E { n: integer }
constraint Cap { priority: low on_violation: flag rule: E must satisfy sum_over(n, "1 day") < 0 }
enforce { entity: E constraints: [Cap] }`

// A counter is a state in which every check is a violation.
type counter struct {
	*testing.T
	policy, folder string
	state          []string
}

func newCounter(t *testing.T) counter {
	c := counter{T: t, policy: filepath.Join(t.TempDir(), "p.pi"), folder: t.TempDir()}
	c.state = []string{"--state", filepath.Join(c.folder, "state.json")}
	if err := os.WriteFile(c.policy, []byte(countingPolicy), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c counter) run(status int, args ...string) string {
	c.Helper()
	return continuum(c.T, status, append(args, c.state...)...)
}

// A writer is a process that answers each line that it is sent.
type writer struct {
	*exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (c counter) start(wrapper ...string) *writer {
	args := append(append(wrapper, binary, "check", c.policy, "--format", "json"), c.state...)
	w := &writer{Cmd: exec.Command(args[0], args[1:]...)}
	w.Stderr = &w.stderr
	w.in, _ = w.StdinPipe()
	out, _ := w.StdoutPipe()
	w.out = bufio.NewReader(out)
	if w.Start() != nil {
		c.Error("cannot start a writer")
	}
	return w
}

// ask returns the count that a check was answered with, or 0 if it was not.
func (w *writer) ask(id string) int {
	_, _ = fmt.Fprintf(w.in, `{"trigger_type": "event", "entity": "E", "entity_state": {"n": 1}, "request_id": %q}`+"\n", id)
	line, err := w.out.ReadBytes('\n')
	var trace struct {
		Counts map[string]int `json:"updated_violation_counts"`
	}
	if err != nil || json.Unmarshal(line, &trace) != nil {
		return 0
	}
	return trace.Counts["Cap"]
}

func (w *writer) stop() int {
	_ = w.in.Close()
	return exitStatus(w.Wait())
}

// expect checks the count, that the history agrees with it, and the log.
func (c counter) expect(count int) {
	c.Helper()
	if status := c.run(0, "status", "--format", "json"); !strings.Contains(status, fmt.Sprintf(`{"Cap":%d}`, count)) {
		c.Fatalf("want a count of %d, got %s", count, status)
	}
	zero := filepath.Join(c.TempDir(), "zero.json")
	if err := os.WriteFile(zero, []byte(`{"n": 0}`), 0o600); err != nil {
		c.Fatal(err)
	}
	if trace := c.run(1, "check", c.policy, zero, "--entity", "E", "--dry-run"); !strings.Contains(trace, fmt.Sprintf("= %d is not", count)) {
		c.Fatalf("want a sum of %d, got %s", count, trace)
	}
	c.run(0, "audit", "verify")
}

// hammer has each of some processes make checks, and wants every count given once.
func (c counter) hammer(processes, each, before int) {
	counts := make(chan int, processes*each)
	var group sync.WaitGroup
	for p := range processes {
		group.Go(func() {
			w := c.start()
			for i := range each {
				counts <- w.ask(fmt.Sprint(before, "-", p, "-", i))
			}
			if status := w.stop(); status != 1 {
				c.Errorf("exit status %d: %s", status, &w.stderr)
			}
		})
	}
	group.Wait()
	close(counts)
	given := map[int]bool{}
	for count := range counts {
		if count <= before || given[count] {
			c.Fatalf("the count %d was given twice, or a check went unanswered", count)
		}
		given[count] = true
	}
	c.expect(before + processes*each)
}

func TestSixteenProcessesLoseNoCount(t *testing.T) { newCounter(t).hammer(16, 625, 0) }

func TestAFolderMovesIntoPostgreSQL(t *testing.T) {
	url, system, c := postgrestest.URL(t), postgrestest.System(), newCounter(t)
	c.hammer(2, 20, 0)
	c.run(0, "migrate", "--to", url, "--system", system)
	c.run(2, "status")
	if w := c.start(); w.ask("late") != 0 || w.stop() != 2 || !strings.Contains(w.stderr.String(), "has moved") {
		t.Errorf("the directory is still in use: %s", &w.stderr)
	}
	c.state = []string{"--state", url, "--system", system}
	c.hammer(3, 100, 40)
}

// A killed writer's last request is sent again by the next, as a client would.
// So every request must count exactly once, whether or not it had been committed.
func TestKillsLoseNoAnsweredCheck(t *testing.T) {
	const lanes = 4
	c, answered := newCounter(t), make([]int, lanes)
	var group sync.WaitGroup
	for lane := range lanes {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(lane), 5))
			ask := func(w *writer) bool { return w.ask(fmt.Sprint(lane, "-", answered[lane])) > 0 }
			for range *kills / lanes {
				w := c.start()
				kill := func() { _ = w.Process.Kill() }
				// One in four is timed from its start; the others die at work, however slow the machine.
				if random.IntN(4) > 0 && ask(w) {
					answered[lane]++
				}
				time.AfterFunc(time.Duration(random.IntN(6000))*time.Microsecond, kill)
				for ask(w) {
					answered[lane]++
				}
				if status := w.stop(); status != -1 {
					t.Errorf("a writer ended by itself, with status %d: %s", status, &w.stderr)
					return
				}
			}
			if w := c.start(); !ask(w) || w.stop() != 1 {
				t.Errorf("the last writer failed: %s", &w.stderr)
			}
			answered[lane]++
		})
	}
	group.Wait()
	total := answered[0] + answered[1] + answered[2] + answered[3]
	c.expect(total)
	traces, err := filepath.Glob(filepath.Join(c.folder, "traces", "*"))
	if err != nil || len(traces) != min(total, 1000) {
		t.Errorf("%d trace files for %d violations", len(traces), total)
	}
	for _, path := range traces {
		if text, _ := os.ReadFile(path); !bytes.HasSuffix(text, []byte("record.\n")) {
			t.Fatalf("%s is not whole", path)
		}
	}
}

// A cap on the size of files stands in for a full disk.
func TestAFullDiskChangesNothing(t *testing.T) {
	c := newCounter(t)
	capped := func(blocks int) *writer {
		return c.start("sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, blocks), "sh")
	}
	if w := capped(0); w.ask("first") != 0 || w.stop() != 2 {
		t.Fatalf("with no room at all: %s", &w.stderr)
	}
	w, count := capped(64), 0
	for w.ask(fmt.Sprint(count)) > 0 {
		count++
	}
	if w.stop() != 2 || count == 0 || !strings.Contains(w.stderr.String(), "nothing was recorded") {
		t.Fatalf("after %d checks: %s", count, &w.stderr)
	}
	c.expect(count)
	c.hammer(1, 1, count)
}

func TestAV02FolderOpensWithNothingLost(t *testing.T) {
	original, c := os.DirFS(shared(t, "samples/persisted")), newCounter(t)
	if err := os.CopyFS(c.folder, original); err != nil {
		t.Fatal(err)
	}
	c.run(0, "status")
	c.hammer(1, 1, 0)
	traces, _ := fs.Glob(original, "traces/*")
	for _, name := range append(traces, "state.json") {
		want, _ := fs.ReadFile(original, name)
		if got, err := os.ReadFile(filepath.Join(c.folder, strings.Replace(name, ".json", ".json.v0.2", 1))); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s was not kept: %v", name, err)
		}
	}
}
