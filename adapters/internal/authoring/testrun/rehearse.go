// Package testrun runs the tests of a policy. Each has a state and a clock of
// its own, in memory, and is judged by the code that judges a stored state.
package testrun

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/reach"
	"continuum/rift"
)

// A Result is how one test ended. It stops at the first snapshot, goal or step that goes wrong.
type Result struct {
	Failures []Failure
	Trace    string // of what the failures are about; may be empty
	Given    Given
	BadInput bool // a step could not be taken
}

// A Failure is an expectation that was not met, or a step that could not be taken.
type Failure struct {
	At      diag.Span
	Message string
}

// A Stage runs the tests of one domain. Goroutines may share it.
type Stage struct {
	policy *govern.Policy
	places map[string]int // of each constraint, among its entity's

	searching sync.Mutex // one search may take all the memory that is allowed
	reports   map[searchKey]*reach.Report
	ctx       context.Context // of searches
	maxStates int             // of each search; zero is the usual limit
}

// NewStage prepares a domain.
func NewStage(compiled *program.Program) *Stage {
	return &Stage{policy: govern.NewScratchPolicy(compiled), places: placesOf(compiled), reports: map[searchKey]*reach.Report{}, ctx: context.Background()}
}

// LimitSearches bounds the searches that tests ask for. Call it before any test runs.
func (s *Stage) LimitSearches(ctx context.Context, maxStates int) {
	s.ctx, s.maxStates = ctx, maxStates
}

func placesOf(compiled *program.Program) map[string]int {
	places := map[string]int{}
	for _, entity := range compiled.Entities {
		for i, c := range entity.Constraints {
			places[c.Name] = i
		}
	}
	return places
}

// A run is one test under way.
type run struct {
	*Stage
	Result
	place     func(diag.Span) diag.Span
	tx        *store.Tx
	now       time.Time
	started   bool // something has happened, so the clock cannot go back
	fields    map[*eval.Field]program.Setting
	documents []givenDocument
}

// Run takes the steps of a test in order. Place says where their author wrote them.
func (s *Stage) Run(test *program.Test, place func(diag.Span) diag.Span) Result {
	// A Monday's midnight, so that "today" has all its hours ahead.
	r := &run{Stage: s, place: place, now: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), fields: map[*eval.Field]program.Setting{}}
	at := test.At
	err := store.ViewEmptyAt(func() time.Time { return r.now }, func(tx *store.Tx) (err error) {
		r.tx = tx
		s.policy.BindScratch(tx)
		for i := 0; i < len(test.Steps) && err == nil && r.Failures == nil; i++ {
			at, err = test.Steps[i].At, r.take(&test.Steps[i], test.Steps[i+1:])
		}
		return err
	})
	if err != nil {
		r.BadInput = true
		r.fail(at, "%v", err)
	}
	return r.Result
}

func (r *run) fail(at diag.Span, format string, args ...any) {
	r.Failures = append(r.Failures, Failure{r.place(at), fmt.Sprintf(format, args...)})
}

// take leaves an expectation about a snapshot to the step that sent it.
func (r *run) take(step *program.TestStep, later []program.TestStep) error {
	switch step.Kind {
	case program.Given, program.Heartbeat:
		if step.File != nil {
			return r.checkFile(step, later)
		}
		return r.check(step, later)
	case program.After:
		r.now = r.now.Add(step.Wait)
	case program.Declare:
		return r.declare(step)
	case program.ExpectVerdict:
		return r.reach(step)
	}
	return nil
}

func (r *run) check(step *program.TestStep, later []program.TestStep) error {
	stamp, _ := step.With.Lookup("timestamp")
	if moment, ok := eval.ParseTimestamp(stamp.Text()); ok { // one that cannot be read is refused with its snapshot
		if r.started && moment.Before(r.now) {
			return fmt.Errorf("this timestamp is before the time that the test has reached, %s", r.now.Format(time.RFC3339))
		}
		r.now = moment
	}
	at := r.place(step.At)
	judged, text := false, r.snapshot(step)
	source := r.rememberStep(step, text)
	if step.Entity.Joined && len(step.Entity.Constraints) == 0 {
		return nil // it is there to be looked up
	}
	check, err := r.policy.Prepare(govern.Request{
		JSON: text, Source: source, Run: r.joined(), Entity: step.Entity.Name, Now: r.now, File: at.File.Path, Line: at.Position().Line,
		Watch: func(resolution *resolver.Resolution) bool {
			own := resolution.Snapshot.Entity == step.Entity // a used policy's entity of the same name is judged too
			judged = judged || own
			return own && r.compare(resolution, later)
		},
	})
	r.started = true
	if err != nil {
		return err
	}
	answer, err := check.Apply(r.tx)
	if err != nil {
		return err
	}
	if !judged {
		return fmt.Errorf("no constraint is enforced on %s", step.Entity.Name)
	}
	for _, result := range answer.Results {
		r.Trace = cmp.Or(result.Text, r.Trace)
	}
	return nil
}

func statusOf(resolution *resolver.Resolution, i int) string {
	if resolution.Waiver(i) != nil {
		return "waived"
	}
	return resolution.Results[i].Status.String()
}

// compare reports whether an expectation before the next snapshot is not met.
func (r *run) compare(resolution *resolver.Resolution, later []program.TestStep) (failed bool) {
	var calm *program.TestStep // expects only that nothing happened, as is so when nothing is judged
	named := map[int]bool{}
	for i := 0; i < len(later) && later[i].Kind != program.Given && later[i].Kind != program.Heartbeat; i++ {
		switch step := &later[i]; step.Kind {
		case program.ExpectStatus:
			named[r.places[step.Constraint.Name]] = true
			if got := statusOf(resolution, r.places[step.Constraint.Name]); got != step.Want {
				r.fail(step.At, "expected %s to be %s, and it is %s", step.Constraint.Name, step.Want, got)
			}
		case program.ExpectState:
			if got := resolution.SystemState(); got != step.Want {
				r.fail(step.At, "expected the state to be %s, and it is %s", step.Want, got)
			} else if got == "running" {
				calm = step
			}
		case program.ExpectAction:
			if got := resolution.FinalAction(); program.ParseEffects(got) != program.ParseEffects(step.Want) {
				r.fail(step.At, "expected the action to be %s, and it is %s", step.Want, cmp.Or(got, "none"))
			} else if got == "" {
				calm = step
			}
		}
	}
	if calm != nil && r.Failures == nil {
		r.needVerdict(calm, resolution, named)
	}
	return r.Failures != nil
}

// needVerdict fails an expectation that nothing happened if a constraint could not be judged, unless the test expects that too.
func (r *run) needVerdict(step *program.TestStep, resolution *resolver.Resolution, expected map[int]bool) {
	for i, result := range resolution.Results {
		if result.Status == resolver.Suspended && !expected[i] {
			r.fail(step.At, "%s could not be judged, so this shows nothing; if that is meant, add: expect %[1]s suspended", resolution.Constraint(i).Name)
			return
		}
	}
}

// declare loads no model, so that a test ends the same way on every machine. A
// refusal is no failure: a test may be there to show that something still stands.
func (r *run) declare(step *program.TestStep) error {
	patterns, err := r.policy.NeedRift()
	if err != nil {
		return err
	}
	session := rift.NewSession(patterns, nil)
	session.Now = r.now
	match := session.Match(step.Said)
	if !match.Matched {
		reason := match.Reason
		if match.Degraded {
			reason = "a test takes only the exact words of a pattern"
		}
		r.fail(step.At, "%s declares nothing: %s", plain.Quoted(step.Said), reason)
		return nil
	}
	if match.Doubt != "" {
		r.fail(step.At, "%s is only a proposal: %s", plain.Quoted(step.Said), match.Doubt)
		return nil
	}
	_, err = r.policy.Amend(r.tx, govern.Amendment{Match: match})
	return err
}
