package check

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/program"
)

const checkedPolicy = `domain d { audit_interval: 1 day }
arbiter A { never_acceptable: ["constraint_removal"] }
entity E when kind == "e" { kind: text  n: integer  m: integer = 0 }
constraint Mild { priority: low  rule: E.n must remain below 10  on_violation: warn }
constraint Severe { priority: low  rule: E.m must remain below 10  on_violation: freeze }
enforce { entity: E  constraints: [Mild, Severe] }`

// newCheck reads JSON Lines, and writes a line for each result and problem to one writer.
func newCheck(t *testing.T, from io.Reader, to io.Writer) *Check {
	compiled, err := lang.Compile("test.pi", []byte(checkedPolicy), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &Check{
		Policy: govern.NewPolicy(compiled), Sources: input.Sources{Stdin: from, Format: input.JSONLines}, Now: time.Now, Problems: to,
		Traces: Traces{Format: govern.JSON},
		Output: writerFunc(func(traces []byte) error {
			var verdicts []byte
			for trace := range strings.Lines(string(traces)) {
				_, rest, _ := strings.Cut(trace, `"line":`)
				line, _, _ := strings.Cut(rest, ",")
				_, rest, _ = strings.Cut(rest, `"verdict":"`)
				verdict, _, _ := strings.Cut(rest, `"`)
				verdicts = fmt.Appendf(verdicts, "%s:%s: %s\n", input.StdinName, line, verdict)
			}
			_, err := to.Write(verdicts)
			return err
		}),
	}
}

func TestTotalsAndStatus(t *testing.T) {
	const passes, mild, severe = `{"kind":"e","n":1}`, `{"kind":"e","n":10}`, `{"kind":"e","n":10,"m":10}`
	for _, c := range []struct {
		failOn string
		lines  []string
		status service.ExitCode
		want   string
	}{
		{"warn", []string{passes, `{"kind":"other"}`}, service.Holds, "1 document checked: 1 passed, 0 failed, 0 undecided. 1 document that no rule covers."},
		{"warn", []string{passes, `{"kind":"e"}`}, service.Undecided, "2 documents checked: 1 passed, 0 failed, 1 undecided."},
		{"warn", []string{mild, `{"kind":"e"}`}, service.Violation, "2 documents checked: 0 passed, 1 failed, 1 undecided."},
		{"warn", []string{"{", severe}, service.BadInput, "1 document checked: 0 passed, 1 failed, 0 undecided. 1 bad input."},
		{"warn", nil, service.Undecided, "Nothing was checked, which is not a pass."},
		{"warn", []string{"{}"}, service.Undecided, "Nothing was checked, which is not a pass. 1 document that no rule covers."},
		{"flag", []string{mild}, service.Holds, "1 document checked: 0 passed, 0 failed, 1 with milder violations, 0 undecided."},
		{"freeze", []string{severe}, service.Violation, "1 document checked: 0 passed, 1 failed, 0 undecided."},
		{"flag", []string{`{"kind":"e","n":10,"m":"x"}`}, service.Undecided, "1 document checked: 0 passed, 0 failed, 1 undecided."},
	} {
		check := newCheck(t, strings.NewReader(strings.Join(c.lines, "\n")), io.Discard)
		check.FailOn = program.ParseEffect(c.failOn)
		if totals, err := check.Run(); err != nil || totals.ExitCode() != c.status || totals.String() != c.want {
			t.Errorf("%v: got %d, %q, %v; want %d, %q", c.lines, totals.ExitCode(), totals, err, c.status, c.want)
		}
	}
}

func TestAFolderWithNothingToReadIsNotAPass(t *testing.T) {
	check := newCheck(t, strings.NewReader(`{"kind":"e","n":1}`), io.Discard)
	check.Sources.Paths = []string{"-", t.TempDir()}
	if totals, err := check.Run(); err != nil || totals.Passed != 1 || totals.EmptyFolders != 1 || totals.ExitCode() != service.Undecided {
		t.Errorf("got %v, status %d, %v", totals, totals.ExitCode(), err)
	}
}

func TestAnUnknownEntityIsRefusedBeforeReading(t *testing.T) {
	check := newCheck(t, nil, io.Discard)
	check.Entity = "F"
	if _, err := check.Run(); err == nil || !strings.Contains(err.Error(), `no entity "F"`) {
		t.Errorf("got %v", err)
	}
}

func TestResultsKeepTheirOrderOnManyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var lines, want, got strings.Builder
	for line := 1; line <= 60_000; line++ {
		padding := map[int]int{20_000: 2 * maxHeldInput, 20_001: 2 * collectAfter, 50_000: 2 * maxHeldInput}[line]
		if line%997 == 0 {
			lines.WriteString("5\n")
			fmt.Fprintf(&want, "<stdin>:%d:1: a document must be an object, and this is a single value\n", line)
			continue
		}
		fmt.Fprintf(&lines, `{"kind":"e","n":%d,"z":%q}`+"\n", line%11, strings.Repeat("z", padding))
		fmt.Fprintf(&want, "<stdin>:%d: %s\n", line, map[bool]string{true: "failed", false: "passed"}[line%11 == 10])
	}
	totals, err := newCheck(t, strings.NewReader(lines.String()), &got).Run()
	if err != nil || got.String() != want.String() {
		t.Errorf("the output is not in the order of the input (error: %v)", err)
	}
	if totals.Passed != strings.Count(want.String(), "passed") || totals.Checked()+totals.Bad != 60_000 {
		t.Errorf("got %v", totals)
	}
}

type writerFunc func([]byte) error

func (f writerFunc) Write(text []byte) (int, error) { return len(text), f(text) }

func TestASlowProducerGetsEachAnswerAtOnce(t *testing.T) {
	for format, document := range map[input.Format]string{
		input.JSON: "{\"kind\":\"e\",\n\"n\":1}", input.JSONLines: `{"kind":"e","n":1}` + "\r\n", input.YAML: "kind: e\nn: 1\n---\n",
	} {
		from, producer := io.Pipe()
		answers := make(chan string, 1)
		check := newCheck(t, from, writerFunc(func(text []byte) error { answers <- string(text); return nil }))
		check.Sources.Format = format
		go func() {
			_, _ = check.Run()
			close(answers)
		}()
		for range 5 {
			_, _ = io.WriteString(producer, document)
			select {
			case answer := <-answers:
				if !strings.HasSuffix(answer, "passed\n") {
					t.Errorf("%s: got %q, want a pass", format, answer)
				}
			case <-time.After(time.Minute):
				t.Fatalf("%s: no answer came while the input stayed open", format)
			}
		}
		_ = producer.Close()
		if extra, more := <-answers; more {
			t.Errorf("%s: got %q after the end", format, extra)
		}
	}
}

func TestLostOutputStopsTheRun(t *testing.T) {
	full := errors.New("no space left")
	lines := strings.NewReader(strings.Repeat(`{"kind":"e","n":1}`+"\n", 1_000_000))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	if _, err := newCheck(t, lines, writerFunc(func([]byte) error { return full })).Run(); !errors.Is(err, full) || lines.Len() == 0 {
		t.Errorf("got %v with %d bytes unread; want %v, and an early end", err, lines.Len(), full)
	}
}
