package govern

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"continuum/adapters/store"
	"continuum/resolver"
)

// This file is what the scheduler and the dashboard may know of a state, so that neither depends on its keys.

// An InstanceSummary is the part of an instance that is cheap enough to read of every one.
type InstanceSummary struct {
	Identity `json:",inline"`
	Freeze   *resolver.Freeze `json:"freeze"`
	Waiting  int              `json:"waiting"` // reviews
	Seen     time.Time        `json:"seen"`
	Latest   int64            `json:"latest"` // the record of its last snapshot
	Retired  bool             `json:"retired"`
}

// ScanInstances visits every instance of a state.
func ScanInstances(tx *store.Tx, visit func(*InstanceSummary)) {
	store.Scan(tx, instancePrefix, func(_ string, in *InstanceSummary) { visit(in) })
}

// InstanceID returns the ID of the instance that has an entity and a key.
func InstanceID(entity, key string) string { return identify(entity, key).ID }

// WaitingReviews returns the numbers of the reviews that wait for a person, oldest first.
func (in *InstanceSummary) WaitingReviews(tx *store.Tx) (numbers []int64) {
	for _, review := range (&instance{Identity: in.Identity, Waiting: in.Waiting}).reviews(tx) {
		if review.waiting() {
			numbers = append(numbers, review.ID)
		}
	}
	return numbers
}

// Heartbeat prepares a check that judges an instance's last snapshot again. It returns nil if there is nothing to judge.
func (p *Policy) Heartbeat(tx *store.Tx, in *InstanceSummary) (*Check, error) {
	event := eventAt(tx, in.Latest)
	if event == nil {
		return nil, nil
	}
	text, _ := (&Document{Trigger: heartbeat, Entity: in.Entity, State: event.Document.unredacted().State}).text()
	check := &Check{Request: Request{JSON: text}, policy: p, replayed: event.Outcomes}
	if err := check.read(); err != nil {
		return nil, err
	}
	if !slices.Contains(check.instances, in.Identity) {
		return nil, nil // its entity has been given another key
	}
	return check, nil
}

// Instances returns one instance for each entity that takes the document.
func (c *Check) Instances() []Identity { return c.instances }

// Outcomes returns how the check went for each instance. Those of a repeated answer are read from its record.
func (a *Answer) Outcomes(tx *store.Tx) []Outcome {
	if !a.Repeat {
		return a.outcomes
	}
	return cmp.Or(eventAt(tx, a.Record), new(Event)).Outcomes
}

// BoundPolicy returns the [Policy.Meaning] of the policy that a state is bound to, or "" if it has none yet.
func BoundPolicy(tx *store.Tx) (string, error) {
	bound, err := loadBinding(tx)
	if bound == nil {
		return "", err
	}
	return bound.Policy, err
}

// IncidentAt returns a recorded check, with what it found of one instance.
func IncidentAt(tx *store.Tx, record int64, id string) (incident Incident, found bool) {
	event := eventAt(tx, record)
	if event == nil || event.Document == nil {
		return incident, false
	}
	return Incident{Record: record, Time: event.Time, Findings: event.outcome(id).Findings, State: event.Document.State}, true
}

// Line returns the start of the call or the snapshot, fit to show in one line.
func (i *Incident) Line() string { return shownJSON(i.State) }

// Call returns the tool and the start of its arguments, fit to show, or "" if the check was not of a tool call.
func (i *Incident) Call() string {
	if shown := i.Line(); !strings.HasPrefix(shown, "{") && !strings.HasPrefix(shown, "[") {
		return shown
	}
	return ""
}
