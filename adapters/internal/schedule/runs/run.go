package runs

import (
	"fmt"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/store"
)

// A Condition is the overall state of a system, or the kind of a problem.
type Condition = logindex.Condition

// The conditions.
const (
	Passing   = logindex.Passing
	Warning   = logindex.Warning
	InReview  = logindex.InReview // in a system with no observer
	Undecided = logindex.Undecided
	Violated  = logindex.Violated
	Frozen    = logindex.Frozen
	Unchecked = logindex.Unchecked

	Stale   Condition = "stale"
	Failing Condition = "error" // the observer, the policy or the state cannot be used
)

// Conditions lists them, from the best to the worst.
func Conditions() []Condition {
	return []Condition{Passing, Warning, InReview, Undecided, Stale, Violated, Frozen, Failing}
}

// A Problem is one reason why a system is not passing.
type Problem struct {
	Condition Condition `json:"state"`
	Subject   string    `json:"subject"` // an instance, or "the observer", "the policy" or "the state"
	Detail    string    `json:"detail"`
	// InstanceID is that of the subject, if it is an instance.
	InstanceID string `json:"instance_id,omitempty"`
	// Since is the time of the first run that found it.
	Since time.Time `json:"since,omitzero"`
}

func (t Problem) String() string { return t.Subject + ": " + t.Detail }

// A Run summarises one scheduled run of a system. It holds no secret.
type Run struct {
	Number    int64     `json:"run"`
	Record    int64     `json:"record"`
	At        time.Time `json:"at"` // when it began, by the state's clock
	Seconds   float64   `json:"seconds"`
	Interval  float64   `json:"interval_seconds"` // at which the policy asks for runs
	Condition Condition `json:"state"`
	Since     time.Time `json:"since"` // when the system entered this condition
	// Failure says why there was no fresh verdict: the observer failed or is
	// stale, or the policy cannot be used. It is empty if there was one.
	Failure  string    `json:"failure,omitempty"`
	Judged   time.Time `json:"judged_at,omitzero"` // the last run with no Failure
	Problems []Problem `json:"troubles"`           // the worst few
	Omitted  int       `json:"more_troubles,omitzero"`

	Action string `json:"action,omitempty"`   // the severest that a violation led to
	Doubt  bool   `json:"undecided,omitzero"` // whether any part was undecided, even if another was violated

	Checked   int   `json:"checked"` // documents
	Instances int   `json:"instances"`
	Frozen    int   `json:"frozen"`
	Waiting   int   `json:"waiting"`  // reviews
	Failures  int64 `json:"failures"` // runs with a Failure, ever

	Silence *Silence `json:"silence,omitzero"` // until it has ended

	Unsent        int64  `json:"unsent_alerts"`
	Undeliverable string `json:"delivery_failure,omitempty"` // why, at the last try
}

// HasProblem reports whether the run found anything that is worth an alert.
func (r *Run) HasProblem() bool {
	return r.Number > 0 && r.Condition != Passing && r.Condition != Warning
}

const (
	scheduleKey     = "schedule"
	scheduleVersion = 1
)

// A schedule is what a state remembers between runs.
type schedule struct {
	Version int `json:"version"`
	Run     Run `json:"last"`
	// Report is a digest of the observer's output, which has been the same since Unchanged.
	Report    string    `json:"report,omitempty"`
	Unchanged time.Time `json:"unchanged,omitzero"`
	Swept     time.Time `json:"swept,omitzero"`     // each decay before this has had its heartbeat
	Heard     bool      `json:"heard,omitzero"`     // the last run had a channel to tell
	Announced time.Time `json:"announced,omitzero"` // when the last alert was raised
	Outages   int64     `json:"outages,omitzero"`   // of the state itself, that have ended
	Outbox    outbox    `json:"outbox,omitzero"`
}

func loadSchedule(tx *store.Tx) schedule {
	s, found := store.Get[schedule](tx, scheduleKey)
	if found && s.Version != scheduleVersion {
		tx.Fail(fmt.Errorf("this state's runs are in format %d, and this release reads %d; upgrade Continuum", s.Version, scheduleVersion))
	}
	s.Version = scheduleVersion
	return s
}

// LastRun returns nil if there has been none. It reads one value.
func LastRun(tx *store.Tx) *Run {
	if s := loadSchedule(tx); s.Run.Number > 0 {
		return &s.Run
	}
	return nil
}

// save records an event of the schedule.
func (s *schedule) save(tx *store.Tx, kind govern.EventKind, what string) {
	s.Run.Unsent = s.Outbox.Next - s.Outbox.First
	store.Put(tx, scheduleKey, s)
	store.Append(tx, &govern.Event{Kind: kind, At: tx.Now(), What: what}, store.Traces{})
}

// A Before is what a scheduler needs to know before a run.
type Before struct {
	Last    Run // zero if there has been none
	Now     time.Time
	Records int64
	Outages int64 // of the state itself, that have ended
	Bound   bool  // to the policy that was asked about
	Untold  bool  // the last run found a problem, and had no channel to send it to
}

// ReadBefore reads a Before from the state. p is nil if the policy does not compile.
func ReadBefore(tx *store.Tx, p *govern.Policy) (Before, error) {
	bound, err := govern.BoundPolicy(tx)
	s := loadSchedule(tx)
	return Before{
		Last: s.Run, Now: tx.Now(), Records: tx.Head().Records, Outages: s.Outages,
		Bound:  p != nil && bound == p.Meaning(),
		Untold: !s.Heard && s.Run.HasProblem(),
	}, err
}

// Interval returns how often a policy asks to be run: its audit_interval, or its
// shortest decay_check, or staleAfter, whichever is least. It is at least a second.
func Interval(p *govern.Policy, staleAfter time.Duration) time.Duration {
	interval := p.Program().IR.AuditInterval.Length()
	for _, decays := range decaysOf(p) {
		interval = min(interval, decays[0])
	}
	if staleAfter > 0 {
		interval = min(interval, staleAfter)
	}
	return max(interval, time.Second)
}

// decaysOf returns the decay checks of each entity that has any, shortest first.
func decaysOf(p *govern.Policy) map[string][]time.Duration {
	decays := map[string][]time.Duration{}
	for _, entity := range p.Program().Entities {
		for _, c := range entity.Constraints {
			if c.DecayCheck > 0 {
				decays[entity.Name] = append(decays[entity.Name], c.DecayCheck)
			}
		}
		slices.Sort(decays[entity.Name])
	}
	return decays
}

// ProblemsBesideHolds leaves out freezes and reviews, which a person may have dealt with since the run, and which the state itself shows.
func (r *Run) ProblemsBesideHolds() []Problem {
	return slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Condition == Frozen || p.Condition == InReview })
}
