package govern_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
)

// stamped sends an event with a timestamp, and returns its verdict.
func (w *world) stamped(at time.Time, state string) string {
	w.Helper()
	return w.send("event", state, fmt.Sprintf(`, "timestamp": %q`, at.Format(time.RFC3339))).Verdict
}

func TestAnEventIsJudgedInItsOwnWindow(t *testing.T) {
	type step struct {
		id         string
		hour, paid int
		want       string
	}
	for name, steps := range map[string][]step{
		"another instance moves no window":     {{"a", 0, 400, "passed"}, {"b", 30, 1, "passed"}, {"a", 1, 200, "failed"}},
		"a file is sorted by instance":         {{"a", 48, 400, "passed"}, {"b", 0, 400, "passed"}, {"b", 24, 400, "passed"}},
		"a later event of the same day counts": {{"a", 5, 400, "passed"}, {"a", 1, 200, "failed"}},
		"yesterday's total is read again":      {{"a", 5, 400, "passed"}, {"a", 24, 1, "passed"}, {"a", 1, 50, "passed"}, {"a", 2, 60, "failed"}, {"a", 25, 499, "passed"}},
		"backdating gets under no cap":         {{"a", 24, 400, "passed"}, {"a", 1, 200, "undecided"}},
		"it is more than a window behind":      {{"a", 72, 1, "passed"}, {"a", 1, 300, "undecided"}, {"a", 2, 300, "failed"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, policyOf(t, "id: text key  x: number", `Cap: rule: E must satisfy sum_over(x, "today") <= 500`))
			for i, s := range steps {
				if got := w.stamped(start.Add(time.Duration(s.hour)*time.Hour), fmt.Sprintf(`{"id": %q, "x": %d}`, s.id, s.paid)); got != s.want {
					t.Fatalf("step %d: got %s, want %s", i, got, s.want)
				}
			}
		})
	}
}

// The model looks at every window that holds the event.
func TestEventsInAnyOrderAgreeWithAModel(t *testing.T) {
	type event struct{ minute, x int }
	for _, c := range []struct {
		rule   string
		breaks func(xs []int) bool
	}{
		{`sum_over(x, "10 minutes") <= 25`, func(xs []int) bool {
			sum := 0
			for _, x := range xs {
				sum += x
			}
			return sum > 25
		}},
		{`max_over(x, "10 minutes") - min_over(x, "10 minutes") <= 6`, func(xs []int) bool { return slices.Max(xs)-slices.Min(xs) > 6 }},
	} {
		w, r := newWorld(t, policyOf(t, "x: number", "Rule: rule: E must satisfy "+c.rule)), rand.New(rand.NewPCG(3, 4))
		var sent []event
		for i := range 150 {
			e := event{3*i - r.IntN(14), r.IntN(10)}
			sent = append(sent, e)
			broken, late := false, false
			for _, end := range sent {
				var xs []int
				for _, other := range sent {
					if other.minute > end.minute-10 && other.minute <= end.minute {
						xs = append(xs, other.x)
					}
				}
				late = late || end.minute-10 >= e.minute
				broken = broken || end.minute >= e.minute && end.minute-10 < e.minute && c.breaks(xs)
			}
			got := w.stamped(start.Add(time.Duration(e.minute)*time.Minute), fmt.Sprintf(`{"x": %d}`, e.x))
			if (got == "failed") != broken || got == "undecided" && !late {
				t.Fatalf("%s: got %s, and a window is broken: %v, after %v", c.rule, got, broken, sent[max(0, i-8):])
			}
		}
	}
}

func TestALateEventIsNotThePreviousOne(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", "Step: rule: E must satisfy x - previous(x) <= 10"))
	var got []string
	for _, e := range [][2]int{{0, 0}, {4, 10}, {2, 15}, {5, 25}} {
		got = append(got, w.stamped(start.Add(time.Duration(e[0])*time.Hour), fmt.Sprintf(`{"x": %d}`, e[1])))
	}
	if want := "passed passed failed failed"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWindowsMoveAfterTheClockIsSetBack(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number", `Rate: rule: E must satisfy count_over(x > 0, "1 minute") <= 2`))
	w.expect(`{"x": 1}`, "passed")
	w.now = start.Add(-2 * time.Hour)
	for range 5 {
		w.expect(`{"x": 1}`, "passed")
		w.now = w.now.Add(90 * time.Second)
	}
	w.expect(`{"x": 1}`, "passed")
	w.expect(`{"x": 1}`, "passed")
	w.expect(`{"x": 1}`, "failed flag")
	answer, err := w.try(govern.Request{JSON: snapshotOf("event", `{"x": 1}`, `, "timestamp": "2020-01-01T00:00:00Z"`), Now: w.now, Untrusted: true})
	must(t, err)
	if got := answer.Results[0].Verdict.String(); got != "failed" {
		t.Errorf("a governed caller's timestamp gave %s", got)
	}
}

func TestPreviousIsTheLastValueThatCouldBeRead(t *testing.T) {
	w := newWorld(t, policyOf(t, "x: number  y: number", "X: rule: E must satisfy x - previous(x) <= 10", "Y: rule: E must satisfy y - previous(y) <= 10"))
	w.expect(`{"x": 5, "y": 0}`, "passed")
	w.expect(`{"x": "n/a", "y": 8}`, "undecided")
	w.expect(`{"y": 16}`, "undecided")
	w.expect(`{"x": 15, "y": 24}`, "passed")
	w.expect(`{"x": null, "y": 24}`, "undecided")
	w.expect(`{"x": 1000, "y": 24}`, "failed flag")
}
