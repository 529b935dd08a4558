package govern

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// An EventKind says what a record is of.
type EventKind string

// The kinds of event.
const (
	Checked    EventKind = "check"
	Settled    EventKind = "ending" // of a call that a gate let through
	Bound      EventKind = "policy"
	Ruled      EventKind = "ruling"  // on a policy that was not bound
	Trusted    EventKind = "trust"   // of a remote's branch, given or ended
	Summarised EventKind = "history" // part of the history, measured again for a new policy
	Cleared    EventKind = "clear"
	Reset      EventKind = "reset"
	Approved   EventKind = "approve"
	Declined   EventKind = "decline"
	Assigned   EventKind = "assign"
	Retired    EventKind = "retire"
	Repaired   EventKind = "repair"
	Moved      EventKind = "move"
	Ran        EventKind = "run"   // of a schedule
	Alerted    EventKind = "alert" // an attempt at delivery begins or ends
	Declared   EventKind = "declare"
	Requested  EventKind = "request" // by an agent, to lift a declaration
)

// An Event is what one record of the audit log says happened. It holds no secret.
type Event struct {
	Kind EventKind `json:"kind"`
	At   time.Time `json:"at"` // by the clock

	// Of a check:
	Time      time.Time `json:"time,omitzero"`     // that it was judged at
	Document  *Document `json:"document,omitzero"` // also of a review that is decided
	RequestID string    `json:"request_id,omitempty"`
	Outcomes  []Outcome `json:"outcomes,omitempty"`
	Withheld  bool      `json:"withheld,omitzero"` // what it lists as completed was not let lift a declaration
	// Filled says that the document ends with the fields that tell a Rift policy what stands declared.
	Filled bool      `json:"filled,omitzero"`
	Answer []Result  `json:"answer,omitempty"` // kept for a retry
	Call   *CallNote `json:"call,omitzero"`    // if a gate judged it; also of an ending

	// Of anything else:
	Signature  `json:",inline"`
	What       string         `json:"what,omitempty"`
	Instances  []string       `json:"instances,omitempty"`
	Review     *Review        `json:"review,omitzero"`
	Amendment  *Amendment     `json:"amendment,omitzero"`
	Assessment *Assessment    `json:"judgement,omitzero"`
	Assignee   *Identity      `json:"assignee,omitzero"`
	Inherited  jsontext.Value `json:"inherited,omitzero"` // a v0.2 state
}

// A Signature says who did something, and why. It is a record, not a proof.
type Signature struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// An Outcome is how a check went for one instance.
type Outcome struct {
	Identity    `json:",inline"`
	Verdict     string    `json:"verdict"`
	FinalAction string    `json:"final_action,omitempty"`
	Findings    []Finding `json:"findings,omitempty"`
	History     bool      `json:"history,omitzero"` // the snapshot became part of it
	Review      int64     `json:"review,omitzero"`  // that the check opened, or asked for again
	// Waived lists the rules that were broken, and excused by an approval or a waiver.
	Waived []Finding `json:"waived,omitempty"`
}

// An Identity names an instance.
type Identity struct {
	ID     string `json:"id"`
	Entity string `json:"entity"`
	Key    string `json:"key"` // empty if the entity has none
}

// A Finding is a constraint that was violated or suspended.
type Finding struct {
	Constraint string `json:"constraint"`
	Status     string `json:"status"`
	Action     string `json:"action,omitempty"`
	Evaluation string `json:"evaluation"`
	Message    string `json:"message,omitempty"` // the constraint's own
	Gate       Ruling `json:"gate,omitempty"`    // if a gate judged it
	// Citations name the entries of the decision journal that a gate's reason cites.
	Citations []string `json:"decisions,omitempty"`
}

// EventOf returns the event of a record, or nil once the transaction has failed.
func EventOf(tx *store.Tx, record *store.Record) *Event {
	if record == nil {
		return nil
	}
	event, err := decodeEvent(record)
	if err != nil {
		tx.Fail(err)
		return nil
	}
	return event
}

func eventAt(tx *store.Tx, number int64) *Event { return EventOf(tx, tx.Record(number)) }

func (e *Event) outcome(id string) *Outcome {
	for i := range e.Outcomes {
		if e.Outcomes[i].ID == id {
			return &e.Outcomes[i]
		}
	}
	return new(Outcome)
}

func record(tx *store.Tx, event *Event, traces store.Traces) {
	event.At = tx.Now()
	store.Append(tx, detachDocument(tx, event), traces)
}
