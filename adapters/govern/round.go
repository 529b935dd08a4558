package govern

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// A Round is a scheduled run on its way into a state. One transaction holds its
// checks, its Run and its alert.
type Round struct {
	System   string
	Policy   *Policy // nil if it cannot be used
	Observed bool    // else something else writes the state
	Channels []string

	Sightings []Sighting
	Report    string   // a digest of all that the observer gave; empty if it failed
	Failure   *Trouble // of the policy or the observer

	StaleAfter time.Duration   // zero to go by the policy; negative for never
	AlertOn    program.Effects // zero to go by the policy

	Before   Outlook // as it began
	Took     time.Duration
	Traces   bool // the Account keeps each result
	OnlyNews bool // it is recorded only if something has changed
}

// A Sighting is one document of an observation.
type Sighting struct {
	*Check
	Age   time.Duration // by its source
	Dated bool          // the source says
}

// An Account is what came of a round.
type Account struct {
	Run      Run
	Recorded bool // else Run is the one before, or one that overlapped
	Alert    *Alert
	Results  []Result
	Notices  []string
	Decay    time.Time // when the next heartbeat is due; zero if none is
}

// ErrUnbound is the error of a round that has no state to be recorded in, and may not start one.
var ErrUnbound = errors.New("nothing has been checked against this state yet")

// Subjects of a Trouble, other than instances.
const (
	TheObserver = "the observer"
	ThePolicy   = "the policy"
	TheState    = "the state"
)

// Fault words the failure of one of those.
func Fault(subject, cause string) *Trouble {
	const longest = 1000
	cause = scrub.Text(cause)
	if len(cause) > longest {
		cause = strings.ToValidUTF8(cause[:longest], "") + "…"
	}
	return &Trouble{Failing, subject, plain.Escaped(cause)}
}

// A survey is a round inside its transaction.
type survey struct {
	*Round
	Account
	schedule
	tx      *store.Tx
	now     time.Time
	next    Run
	failure *Trouble
	decays  map[string][]time.Duration
	effects program.Effects

	sighted  map[string]*sighted // by ID
	told     map[string]standing // as the last run left them
	found    map[string]standing
	warnings []Trouble
}

// Apply judges what was observed, and records the run, unless another has been
// recorded since it began: they saw the same moment, which counts once.
func (r *Round) Apply(tx *store.Tx) (*Account, error) {
	s := &survey{Round: r, tx: tx, now: tx.Now(), schedule: loadSchedule(tx), failure: r.Failure, told: map[string]standing{}, found: map[string]standing{}}
	s.Account.Run = s.schedule.Run
	if s.Account.Run.Number != r.Before.Last.Number {
		return &s.Account, tx.Err()
	}
	// Checks that outlived a crash without their run would be counted, and never told.
	start, endChecks := tx.Head(), tx.Together()
	if err := s.bind(); err != nil {
		return nil, err
	}
	store.Scan(tx, troublePrefix, func(key string, t standing) { s.told[strings.TrimPrefix(key, troublePrefix)] = t })
	look := s.sweep
	if r.Observed {
		look = s.judge
	}
	if err := look(); err != nil {
		return nil, err
	}
	s.scan()
	if s.failure != nil {
		s.found[s.failure.Subject] = standing{Trouble: *s.failure}
	}
	endChecks()
	s.conclude(tx.Head() != start)
	return &s.Account, tx.Err()
}

// bind leaves the choice of policy to whoever writes the state, if that is not an observer.
func (s *survey) bind() error {
	if s.Policy != nil && s.Observed {
		answer := new(Answer)
		_, notice, err := (&Check{policy: s.Policy}).bind(s.tx, answer)
		s.Notices, s.decays = answer.Notices, s.Policy.decays()
		if notice != "" {
			s.Notices = append(s.Notices, notice)
		}
		return err
	}
	bound, err := loadBinding(s.tx)
	if err != nil || bound == nil {
		return cmp.Or(err, ErrUnbound)
	}
	if s.Policy == nil {
		return nil
	}
	s.decays = s.Policy.decays()
	if len(s.decays) > 0 && bound.Policy != s.Policy.meaning().hash {
		s.decays, s.failure = nil, Fault(ThePolicy, otherPolicy+", so no decay_check was made; name the one that its writer uses")
	}
	return nil
}

// A sighted is all that one run saw of one instance.
type sighted struct {
	Identity
	age      time.Duration // of its newest document
	findings []Finding
	unjudged bool // some document was neither a pass nor a failure
	refused  bool // some document was bad input
}

func (s *survey) judge() error {
	if s.Round.Report != "" && s.Round.Report != s.schedule.Report {
		s.schedule.Report, s.Unchanged = s.Round.Report, s.now
	}
	s.sighted = map[string]*sighted{}
	for _, sighting := range s.Sightings {
		for _, id := range sighting.instances {
			if age := s.age(sighting); s.sighted[id.ID] == nil || age < s.sighted[id.ID].age {
				s.sighted[id.ID] = &sighted{Identity: id, age: age}
			}
		}
	}
	for _, sighting := range s.Sightings {
		if slices.ContainsFunc(sighting.instances, func(id Identity) bool { return !s.isStale(s.sighted[id.ID]) }) {
			if err := s.check(sighting.Check); err != nil {
				return err
			}
		}
	}
	if len(s.sighted) == 0 && s.failure == nil {
		s.failure = &Trouble{Undecided, TheObserver, "it gave no document that an entity takes, which is not a pass; if its documents are bare, name their entity with entity:"}
	}
	// What could not be looked at has not recovered.
	for key, t := range s.told {
		in := s.sighted[strings.TrimSuffix(key, staleSuffix)]
		if t.Instance && t.Condition != Frozen && (in == nil && s.failure != nil || in != nil && (in.refused || s.isStale(in))) {
			s.found[key] = t
		}
	}
	for _, in := range s.sighted {
		s.weigh(in)
	}
	return nil
}

// age goes by the oldest sign: the source's date, the snapshot's own, and how long the report has said the same.
func (s *survey) age(sighting Sighting) time.Duration {
	age := sighting.Age
	if !sighting.Now.IsZero() {
		age = max(age, s.now.Sub(sighting.Now))
	}
	if !sighting.Dated || s.StaleAfter > 0 {
		age = max(age, s.now.Sub(s.Unchanged))
	}
	return age
}

// limit returns zero for an entity that does not go stale.
func (s *survey) limit(entity string) time.Duration {
	if decays := s.decays[entity]; s.StaleAfter == 0 && decays != nil {
		return decays[0]
	}
	return max(s.StaleAfter, 0)
}

func (s *survey) isStale(in *sighted) bool {
	limit := s.limit(in.Entity)
	return limit > 0 && in.age > limit
}

func (s *survey) check(c *Check) error {
	answer, err := c.Apply(s.tx)
	if _, bad := errors.AsType[BadInput](err); bad {
		s.failure = cmp.Or(s.failure, Fault(TheObserver, c.File+": "+err.Error()))
		for _, id := range c.instances {
			if in := s.sighted[id.ID]; in != nil {
				in.refused = true
			}
		}
		return s.tx.Err()
	} else if err != nil {
		return err
	}
	if answer.Repeat {
		if event := eventAt(s.tx, answer.Record); event != nil {
			answer.outcomes = event.Outcomes
		}
	}
	s.next.Checked++
	for _, result := range answer.Results {
		s.effects |= result.Effects
		if s.Traces {
			s.Results = append(s.Results, result)
		}
	}
	for _, outcome := range answer.outcomes {
		in := s.sighted[outcome.ID]
		if in == nil {
			continue
		}
		in.unjudged = in.unjudged || outcome.Verdict == resolver.Undecided.String()
		for _, f := range abridged(outcome.Findings) {
			// With no key, only its place tells one document from another.
			if in.Key == "" && len(s.Sightings) > 1 {
				f.Message += fmt.Sprintf(" (%s:%d)", scrub.Text(c.File), c.Line)
			}
			if !slices.ContainsFunc(in.findings, func(o Finding) bool { return o.Constraint == f.Constraint && o.Action == f.Action }) {
				in.findings = append(in.findings, f)
			}
		}
	}
	return s.tx.Err()
}

// alarming reports whether a violation calls for an alert. A mere flag does,
// unless the policy has a severer step for the rule to reach first.
func (s *survey) alarming(f Finding) bool {
	effects := program.ParseEffects(f.Action)
	if s.AlertOn != 0 {
		return effects >= s.AlertOn
	}
	c, _ := s.Policy.Program().Constraint(f.Constraint)
	patient := c != nil && slices.ContainsFunc(c.Steps, func(step program.Step) bool { return step.Action.Effects >= program.Escalate })
	return effects >= program.Escalate || effects >= program.Flag && !patient
}

func (s *survey) weigh(in *sighted) {
	if s.isStale(in) {
		advice := "; if that is normal, set stale_after"
		if s.StaleAfter > 0 {
			advice = ""
		}
		s.found[in.ID+staleSuffix] = newStanding(Stale, in.Identity, nil,
			fmt.Sprintf("its report has not changed for %s, and the limit is %s%s", Lasting(in.age), Lasting(s.limit(in.Entity)), advice))
		return
	}
	var alarming, mild, suspended []Finding
	// Once it has been told, a rule has not recovered until it holds.
	told := s.told[in.ID]
	for _, f := range in.findings {
		switch {
		case f.Status != resolver.Violated.String():
			suspended = append(suspended, f)
		case program.ParseEffects(f.Action)&program.Freeze != 0: // scan finds the freeze
		case s.alarming(f) || slices.Contains(told.Marks, f.Constraint):
			alarming = append(alarming, f)
		default:
			mild = append(mild, f)
		}
	}
	s.next.Doubt = s.next.Doubt || suspended != nil
	switch {
	case alarming != nil:
		s.found[in.ID] = standingOf(Violated, in.Identity, append(alarming, suspended...))
	case suspended != nil:
		s.found[in.ID] = standingOf(Undecided, in.Identity, suspended)
	case in.unjudged:
		s.found[in.ID] = newStanding(Undecided, in.Identity, nil, "no rule could be checked")
	}
	if mild != nil {
		s.warnings = append(s.warnings, standingOf(Warning, in.Identity, mild).Trouble)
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
