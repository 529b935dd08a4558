package govern

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/resolver"
)

// An Operation is something that a governed program or its operator did. It is
// in the log beside the checks, and is never a violation.
type Operation struct {
	Kind    EventKind
	What    string
	Details jsontext.Value // an object, or nil
	By      Signature
}

func (o Operation) event(tx *store.Tx) *Event {
	event := &Event{Kind: o.Kind, Time: tx.Now(), What: scrub.Text(o.What), Signature: o.By.Scrubbed()}
	if o.Details != nil {
		event.Document = &Document{State: scrub.JSON(o.Details)}
	}
	return event
}

// Record appends the operation, with the changes that are staged.
func (o Operation) Record(tx *store.Tx) { record(tx, o.event(tx), store.Traces{}) }

// Halt is Record, and freezes an entity that has no key and no constraint, so
// that status shows it and only a person's Clear lifts it. It needs Details.
func (o Operation) Halt(tx *store.Tx, entity, cause string) {
	l, _ := store.Get[ledger](tx, ledgerKey)
	in, err := loadInstance(tx, identify(entity, ""), &l)
	tx.Fail(err)
	if err != nil {
		return
	}
	event, number := o.event(tx), tx.Head().Records+1
	if in.Freeze == nil {
		in.Incidents = nil
		in.Freeze = &resolver.Freeze{Since: event.Time, Constraint: cause, Record: number}
	}
	in.Violated, in.Incidents = number, keepLast(append(in.Incidents, number), maxIncidents)
	in.save(tx)
	store.Put(tx, ledgerKey, l)
	event.Instances = []string{in.ID}
	record(tx, event, store.Traces{})
}

// A Hold is what keeps an instance waiting for a person.
type Hold struct {
	Freeze  *resolver.Freeze
	Reviews []int64 // that wait, oldest first
}

// HoldOn returns the hold on an instance.
func HoldOn(tx *store.Tx, entity, key string) (hold Hold) {
	in, found := store.Get[*instance](tx, instancePrefix+identify(entity, key).ID)
	if !found {
		return hold
	}
	for _, review := range in.reviews(tx) {
		if review.waiting() {
			hold.Reviews = append(hold.Reviews, review.ID)
		}
	}
	hold.Freeze = in.Freeze
	return hold
}

// Lifting returns the act that cleared an instance after a record, or that
// decided the review which the record opened. It is nil if there has been none.
func Lifting(tx *store.Tx, entity, key string, since int64) (act *Event) {
	id := identify(entity, key).ID
	tx.Records(since+1, func(stored *store.Record) bool {
		event := EventOf(tx, stored)
		if event != nil && slices.Contains(event.Instances, id) && (event.Kind == Cleared || event.Review != nil && event.Review.ID == since) {
			act = event
		}
		return act == nil
	})
	return act
}

// Usable returns an error unless the state has a policy, and has not moved.
func Usable(tx *store.Tx) error {
	_, err := needBinding(tx)
	return err
}

// Bind binds the state to the policy as a check would. It returns the arbiter's notices, and one more if the state is new.
func (p *Policy) Bind(tx *store.Tx) (notices []string, started string, err error) {
	var answer Answer
	_, started, err = (&Check{policy: p}).bind(tx, &answer)
	return answer.Notices, started, err
}

// Meaning returns a hash of the policy that comments and layout do not change.
func (p *Policy) Meaning() string { return p.meaning().hash }

// Findings returns the constraints that the document violated or suspended.
func (a *Answer) Findings() (findings []Finding) {
	for _, outcome := range a.outcomes {
		findings = append(findings, outcome.Findings...)
	}
	return findings
}
