package runs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// An Input is all that is needed to record a scheduled run. Its checks, its Run and its alert are committed in one transaction.
type Input struct {
	System   string
	Policy   *govern.Policy // nil if it cannot be used
	Observed bool           // false if a gate or a server writes the state
	Channels []string

	Documents []PreparedDocument
	Report    string   // a digest of all that the observer gave; empty if it failed
	Failure   *Problem // of the policy or the observer

	StaleAfter time.Duration   // zero to go by the policy; negative for never
	AlertOn    program.Effects // zero to go by the policy
	Alerting

	Before   Before // as it began
	Took     time.Duration
	Traces   bool // the Result keeps each result
	OnlyNews bool // it is recorded only if something has changed
}

// A PreparedDocument is one document of an observation.
type PreparedDocument struct {
	*govern.Check
	Age time.Duration // by its source
	// MustChange says that the document is as old as the time for which the report has been the same.
	MustChange bool
}

// A Result is the outcome of a run.
type Result struct {
	Run      Run
	Recorded bool // if false, Run is the previous run, or one that overlapped this one
	Alert    *Alert
	Results  []govern.Result
	Notices  []string
	// Active is every problem that has been announced and has not ended. Ended is every one that this run ended.
	Active, Ended []Problem
	Decay         time.Time // when the next heartbeat is due; zero if none is
}

// ErrUnbound is the error of a run that has no state to be recorded in, and may not start one.
var ErrUnbound = errors.New("nothing has been checked against this state yet")

// Subjects of a Problem, other than instances.
const (
	TheObserver = "the observer"
	ThePolicy   = "the policy"
	TheState    = "the state"
)

// Fault returns the problem of a subject that has failed. The cause is scrubbed and shortened.
func Fault(subject, cause string) *Problem {
	const longest = 1000
	cause = scrub.Text(cause)
	if len(cause) > longest {
		cause = strings.ToValidUTF8(cause[:longest], "") + "…"
	}
	return &Problem{Condition: Failing, Subject: subject, Detail: plain.Escaped(cause)}
}

// An evaluation is a run inside its transaction.
type evaluation struct {
	*Input
	Result
	schedule
	tx      *store.Tx
	now     time.Time
	next    Run
	failure *Problem
	decays  map[string][]time.Duration
	effects program.Effects

	observed map[string]*observed   // by ID
	alerted  map[string]activeAlert // as the last run left them
	found    map[string]activeAlert
	warnings []Problem
}

// Apply judges what was observed, and records the run. If another run has been recorded since this one began, it does nothing: both
// saw the same moment, which must count once.
func (in *Input) Apply(tx *store.Tx) (*Result, error) {
	s := &evaluation{Input: in, tx: tx, now: tx.Now(), schedule: loadSchedule(tx), failure: in.Failure, alerted: map[string]activeAlert{}, found: map[string]activeAlert{}}
	s.Result.Run = s.schedule.Run
	if s.Result.Run.Number != in.Before.Last.Number {
		return &s.Result, tx.Err()
	}
	// If a crash kept the checks but lost their run, they would be counted and never raise an alert.
	start, endChecks := tx.Head(), tx.Together()
	if err := s.bind(); err != nil {
		return nil, err
	}
	store.Scan(tx, troublePrefix, func(key string, t activeAlert) { s.alerted[strings.TrimPrefix(key, troublePrefix)] = t })
	look := s.sweep
	if in.Observed {
		look = s.judge
	}
	if err := look(); err != nil {
		return nil, err
	}
	s.scan()
	s.noteWaitingChange()
	if s.failure != nil {
		s.found[s.failure.Subject] = activeAlert{Problem: *s.failure}
	}
	endChecks()
	s.conclude(tx.Head() != start)
	return &s.Result, tx.Err()
}

// bind binds the state to the policy if the system has an observer. Otherwise the state's writer chooses the policy, and bind only
// compares the two.
func (s *evaluation) bind() error {
	if s.Policy != nil && s.Observed {
		notices, notice, err := s.Policy.Bind(s.tx)
		s.Notices, s.decays = notices, decaysOf(s.Policy)
		if notice != "" {
			s.Notices = append(s.Notices, notice)
		}
		return err
	}
	bound, err := govern.BoundPolicy(s.tx)
	if err != nil || bound == "" {
		return cmp.Or(err, ErrUnbound)
	}
	if s.Policy == nil {
		return nil
	}
	s.decays = decaysOf(s.Policy)
	if len(s.decays) > 0 && bound != s.Policy.Meaning() {
		s.decays, s.failure = nil, Fault(ThePolicy, "this is not the policy that the state is bound to, so no decay_check was made; name the one that its writer uses")
	}
	return nil
}

// An observed is all that one run saw of one instance.
type observed struct {
	govern.Identity
	age      time.Duration // of its newest document
	findings []govern.Finding
	unjudged bool // some document was neither a pass nor a failure
	refused  bool // some document was bad input
}

func (s *evaluation) judge() error {
	if s.Input.Report != "" && s.Input.Report != s.schedule.Report {
		s.schedule.Report, s.Unchanged = s.Input.Report, s.now
	}
	s.observed = map[string]*observed{}
	for _, document := range s.Documents {
		for _, id := range document.Instances() {
			if age := s.age(document); s.observed[id.ID] == nil || age < s.observed[id.ID].age {
				s.observed[id.ID] = &observed{Identity: id, age: age}
			}
		}
	}
	for _, document := range s.Documents {
		if slices.ContainsFunc(document.Instances(), func(id govern.Identity) bool { return !s.isStale(s.observed[id.ID]) }) {
			if err := s.check(document.Check); err != nil {
				return err
			}
		}
	}
	if len(s.observed) == 0 && s.failure == nil {
		s.failure = &Problem{Condition: Undecided, Subject: TheObserver, Detail: "it gave no document that an entity takes, which is not a pass; if its documents are bare, name their entity with entity:"}
	}
	// What could not be looked at has not recovered.
	for key, t := range s.alerted {
		in := s.observed[strings.TrimSuffix(key, staleSuffix)]
		if t.Instance && t.CleanRuns == 0 && t.Condition != Frozen && (in == nil && s.failure != nil || in != nil && (in.refused || s.isStale(in))) {
			s.found[key] = t
		}
	}
	for _, in := range s.observed {
		s.weigh(in)
	}
	return nil
}

// age returns the greatest of three ages: by the source's date, by the snapshot's timestamp, and by how long the report has been
// unchanged.
func (s *evaluation) age(document PreparedDocument) time.Duration {
	age := document.Age
	if !document.Now.IsZero() {
		age = max(age, s.now.Sub(document.Now))
	}
	if document.MustChange || s.StaleAfter > 0 {
		age = max(age, s.now.Sub(s.Unchanged))
	}
	return age
}

// limit returns zero for an entity that does not go stale.
func (s *evaluation) limit(entity string) time.Duration {
	if decays := s.decays[entity]; s.StaleAfter == 0 && decays != nil {
		return decays[0]
	}
	return max(s.StaleAfter, 0)
}

func (s *evaluation) isStale(in *observed) bool {
	limit := s.limit(in.Entity)
	return limit > 0 && in.age > limit
}

func (s *evaluation) check(c *govern.Check) error {
	answer, err := c.Apply(s.tx)
	if _, bad := errors.AsType[govern.BadInput](err); bad {
		s.failure = cmp.Or(s.failure, Fault(TheObserver, c.File+": "+err.Error()))
		for _, id := range c.Instances() {
			if in := s.observed[id.ID]; in != nil {
				in.refused = true
			}
		}
		return s.tx.Err()
	} else if err != nil {
		return err
	}
	s.next.Checked++
	for _, result := range answer.Results {
		s.effects |= result.Effects
		if s.Traces {
			s.Results = append(s.Results, result)
		}
	}
	for _, outcome := range answer.Outcomes(s.tx) {
		in := s.observed[outcome.ID]
		if in == nil {
			continue
		}
		in.unjudged = in.unjudged || outcome.Verdict == resolver.Undecided.String()
		for _, f := range abridged(outcome.Findings) {
			// With no key, only its place tells one document from another.
			if in.Key == "" && len(s.Documents) > 1 {
				f.Message += fmt.Sprintf(" (%s:%d)", scrub.Text(c.File), c.Line)
			}
			if !slices.ContainsFunc(in.findings, func(o govern.Finding) bool { return o.Constraint == f.Constraint && o.Action == f.Action }) {
				in.findings = append(in.findings, f)
			}
		}
	}
	return s.tx.Err()
}

// alarming reports whether a violation needs an alert. A flag does, unless the rule has an escalation step that will later go further.
func (s *evaluation) alarming(f govern.Finding) bool {
	effects := program.ParseEffects(f.Action)
	if s.AlertOn != 0 {
		return effects >= s.AlertOn
	}
	c, _ := s.Policy.Program().Constraint(f.Constraint)
	patient := c != nil && slices.ContainsFunc(c.Steps, func(step program.Step) bool { return step.Action.Effects >= program.Escalate })
	return effects >= program.Escalate || effects >= program.Flag && !patient
}

func (s *evaluation) weigh(in *observed) {
	if s.isStale(in) {
		advice := "; if that is normal, set stale_after"
		if s.StaleAfter > 0 {
			advice = ""
		}
		s.found[in.ID+staleSuffix] = newActiveAlert(Stale, in.Identity, nil,
			fmt.Sprintf("its report has not changed for %s, and the limit is %s%s", Lasting(in.age), Lasting(s.limit(in.Entity)), advice))
		return
	}
	var alarming, mild, suspended []govern.Finding
	// Once it has been alerted, a rule has not recovered until it holds.
	alerted := s.alerted[in.ID]
	for _, f := range in.findings {
		switch {
		case f.Status != resolver.Violated.String():
			suspended = append(suspended, f)
		case program.ParseEffects(f.Action)&program.Freeze != 0: // scan finds the freeze
		case s.alarming(f) || slices.Contains(alerted.Marks, f.Constraint):
			alarming = append(alarming, f)
		default:
			mild = append(mild, f)
		}
	}
	s.next.Doubt = s.next.Doubt || suspended != nil
	switch {
	case alarming != nil:
		s.found[in.ID] = activeAlertOf(Violated, in.Identity, append(alarming, suspended...))
	case suspended != nil:
		s.found[in.ID] = activeAlertOf(Undecided, in.Identity, suspended)
	case in.unjudged:
		s.found[in.ID] = newActiveAlert(Undecided, in.Identity, nil, "no rule could be checked")
	}
	if mild != nil {
		s.warnings = append(s.warnings, activeAlertOf(Warning, in.Identity, mild).Problem)
	}
}

// Lasting writes a length of time to the second, as in 1h5m.
func Lasting(d time.Duration) string {
	if d >= time.Second {
		d = d.Round(time.Second)
	}
	text := d.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return text
}
