package govern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
	"continuum/resolver/snapshot"
)

// Limits of a state.
const (
	MaxInstances  = 1_000_000
	MaxReviews    = 100 // open for one instance
	MaxTraceFiles = 1000
	MaxLead       = 5 * time.Minute // of a timestamp over the clock
	RequestsKept  = 24 * time.Hour
	ApprovalsKept = 24 * time.Hour

	maxIncidents = 10
)

const (
	instancePrefix = "instance/"
	reviewsPrefix  = "reviews/"
)

// An instance is what is remembered of one entity and key. Snapshots and traces
// stay in the log, and are named here by their records.
type instance struct {
	Identity  `json:",inline"`
	Tallies   map[string]*tally `json:"tallies,omitempty"` // by counter; see binding
	Freeze    *resolver.Freeze  `json:"freeze,omitzero"`
	Waiting   int               `json:"waiting,omitzero"` // reviews
	Approved  int               `json:"approved,omitzero"`
	Incidents []int64           `json:"incidents,omitempty"` // the violations that led to the freeze
	Violated  int64             `json:"violated,omitzero"`   // the last check that broke a rule, other than one in BrokenWhileFrozen
	// BrokenWhileFrozen names the rules that the freezing check broke, and those broken since.
	BrokenWhileFrozen []string `json:"broken_while_frozen,omitempty"`
	Declines          []int64  `json:"declines,omitempty"` // the latest records in which a person declined a review
	// ClockBehind is by how many nanoseconds its time runs ahead of a clock that has been set back.
	ClockBehind int64 `json:"clock_behind,omitzero"`
	latest      `json:",inline"`
}

// latest is the end of an instance's history.
type latest struct {
	Plays map[string]resolver.Play `json:"plays,omitempty"` // by registry

	Seen    time.Time `json:"seen,omitzero"` // the time of Latest
	Latest  int64     `json:"latest,omitzero"`
	Earlier int64     `json:"earlier,omitzero"` // in the history, before Latest
	Passed  int64     `json:"passed,omitzero"`
	// Baseline, if not nil, is compared with in place of Latest, which could not be read. Zero is none.
	Baseline *int64 `json:"baseline,omitzero"`
	// Readable gives, for each field that is flawed in Latest, the last record in which it was not.
	Readable map[string]int64 `json:"readable,omitempty"`
	// LastLate is the last late event since Latest. Before is the snapshot that
	// arrived before the last one to arrive, where that is not Earlier.
	LastLate int64  `json:"last_late,omitzero"`
	Before   int64  `json:"before,omitzero"`
	Retired  bool   `json:"retired,omitzero"` // no snapshot is expected after Latest
	Call     string `json:"call,omitempty"`   // the key of Latest, if a gate let it through
}

// baseline returns the record that the next snapshot is compared with, or zero.
func (l latest) baseline() int64 {
	if l.Baseline != nil {
		return *l.Baseline
	}
	return l.Latest
}

// A tally is the violations of one constraint.
type tally struct {
	Count    int64     `json:"count,omitzero"`
	Streak   int64     `json:"streak,omitzero"`
	Violated bool      `json:"violated,omitzero"` // when it was last judged
	Records  []int64   `json:"records,omitempty"` // of the latest violations, if a step may freeze
	Recent   series    `json:"recent,omitzero"`
	Breach   int64     `json:"breach,omitzero"` // the last violation that is history
	BreachAt time.Time `json:"breach_at,omitzero"`
}

// A Review is a check that waits for a person. Its ID is that check's record.
type Review struct {
	ID     int64     `json:"id"`
	Opened time.Time `json:"opened"`
	Times  int64     `json:"times"`
	// Snapshot and Constraints say what an approval lets through, once.
	Snapshot    string    `json:"snapshot"`
	Constraints []string  `json:"constraints"`
	Commentary  []path    `json:"commentary,omitempty"` // left out of Snapshot
	Declined    int64     `json:"declined,omitzero"`    // the record in which the same snapshot was declined before
	ApprovedBy  string    `json:"approved_by,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`
}

func (r *Review) waiting() bool { return r.ApprovedBy == "" }

// reviews returns those that wait, and the approvals that have not expired.
// They are kept apart, so that a check which leaves them alone does not rewrite them.
func (in *instance) reviews(tx *store.Tx) []*Review {
	if in.Waiting+in.Approved == 0 {
		return nil
	}
	reviews, _ := store.Get[[]*Review](tx, reviewsPrefix+in.ID)
	return slices.DeleteFunc(reviews, func(r *Review) bool { return !r.waiting() && tx.Now().After(r.Expires) })
}

func (in *instance) setReviews(tx *store.Tx, reviews []*Review) {
	in.Waiting = 0
	for _, review := range reviews {
		if review.waiting() {
			in.Waiting++
		}
	}
	in.Approved = len(reviews) - in.Waiting
	if len(reviews) == 0 {
		tx.Delete(reviewsPrefix + in.ID)
	} else {
		store.Put(tx, reviewsPrefix+in.ID, reviews)
	}
}

func identify(entity, key string) Identity {
	id := Identity{ID: digest(entity, key), Entity: entity, Key: key}
	// Two secrets must not look like one key.
	if shown := scrub.Text(key); shown != key {
		id.Key = shown + "#" + id.ID[:8]
	}
	return id
}

// identityOf returns the instance that a snapshot is of.
func identityOf(s *snapshot.Snapshot, concealed *snapshot.Snapshot) (Identity, error) {
	field := s.Entity.Key
	if field == nil {
		return identify(s.Entity.Name, ""), nil
	}
	text := func(s *snapshot.Snapshot) string {
		v := s.Slots[field.Slot]
		if v.Kind() == value.Number {
			return string(eval.AppendValue(nil, v, field.Type))
		}
		return strings.Clone(v.Text())
	}
	key := text(s)
	if key == "" || s.Slots[field.Slot].Flawed() {
		return Identity{}, fmt.Errorf("%s is the key of %s, and with a state it must be given, as %s", field.Name, s.Entity.Name, plain.Shorten(field.Type.String()))
	}
	id := identify(s.Entity.Name, key)
	if shown := text(concealed); shown != key { // secret in the light of its field's name
		id.Key = shown + "#" + id.ID[:8]
	}
	return id, nil
}

// HasKey reports whether key is the instance's, as it was given or as it is shown.
func (i Identity) HasKey(key string) bool { return key == i.Key || digest(i.Entity, key) == i.ID }

func (i Identity) String() string {
	if i.Key == "" {
		return i.Entity
	}
	return i.Entity + " " + plain.Quoted(i.Key)
}

// A ledger is what changes state-wide with each check.
type ledger struct {
	Clock     time.Time `json:"clock,omitzero"` // as the last check with no timestamp read it
	Instances int       `json:"instances,omitzero"`
	Traces    int64     `json:"traces,omitzero"`
	Requests  series    `json:"requests,omitzero"`
	Calls     series    `json:"calls,omitzero"` // that gates have judged
	Asks      series    `json:"asks,omitzero"`
}

const ledgerKey = "ledger"

func loadInstance(tx *store.Tx, id Identity, l *ledger) (*instance, error) {
	if loaded, found := store.Get[*instance](tx, instancePrefix+id.ID); found {
		return loaded, nil
	}
	l.Instances++
	if l.Instances > MaxInstances {
		return nil, errors.New("the state is at its limit of 1,000,000 instances, and takes no new key")
	}
	return &instance{Identity: id}, nil
}

func (in *instance) save(tx *store.Tx) {
	if in.Freeze != nil && in.Freeze.Record == tx.Head().Records+1 {
		tx.Vital() // damage to this one record must not lift the freeze
	}
	store.Put(tx, instancePrefix+in.ID, in)
}

func (in *instance) tally(counter string) *tally {
	if in.Tallies == nil {
		in.Tallies = map[string]*tally{}
	}
	if in.Tallies[counter] == nil {
		in.Tallies[counter] = new(tally)
	}
	return in.Tallies[counter]
}

func (in *instance) recent(tx *store.Tx, counter string) queue {
	return queue{&in.Tallies[counter].Recent, tx, "recent/" + in.ID + "/" + counter + "/"}
}

// restartSteps makes the "within" and "consecutive" steps count from now.
func (in *instance) restartSteps(tx *store.Tx) {
	for counter, t := range in.Tallies {
		t.Streak = 0
		in.recent(tx, counter).skipTo(t.Recent.Next)
	}
}

func (in *instance) systemState() string {
	switch {
	case in.Freeze != nil:
		return resolver.Frozen
	case in.Waiting > 0:
		return resolver.Escalated
	}
	return resolver.Running
}

func longestWithin(c *program.Constraint) (longest time.Duration) {
	for _, step := range c.Steps {
		longest = max(longest, step.Within.Length())
	}
	return longest
}

func keepLast[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
