package govern

import (
	"strings"
	"time"

	"continuum/adapters/internal/rawjson"
	"continuum/adapters/store"
)

// A Brief is what an index of the log needs of a record. Reading it takes a
// fraction of the time of decoding the record's event.
type Brief struct {
	Kind     EventKind
	At, Time time.Time
	// Outcomes have only their ID, verdict and final action, and the constraint and status of each finding.
	Outcomes []Outcome
	Written  []WrittenInstance
}

// A WrittenInstance is how an instance stands after a record that changed it.
type WrittenInstance struct {
	Identity
	Deleted, Frozen bool
	Waiting         int // reviews
}

func textOf(value []byte) string { return string(rawjson.Unquote(value)) }

// BriefOf reads a record.
func BriefOf(record *store.Record) (brief Brief) {
	for name, value := range rawjson.Members(record.Event) {
		switch string(name) {
		case "kind":
			brief.Kind = EventKind(textOf(value))
		case "at":
			_ = brief.At.UnmarshalText(rawjson.Unquote(value)) // the record matches its hash
		case "time":
			_ = brief.Time.UnmarshalText(rawjson.Unquote(value))
		case "outcomes":
			for outcome := range rawjson.Elements(value) {
				brief.Outcomes = append(brief.Outcomes, briefOutcome(outcome))
			}
		}
	}
	for _, write := range record.Writes {
		if id, isInstance := strings.CutPrefix(write.Key, instancePrefix); isInstance {
			brief.Written = append(brief.Written, writtenInstance(id, write.Value))
		}
	}
	return brief
}

func briefOutcome(object []byte) (outcome Outcome) {
	for name, value := range rawjson.Members(object) {
		switch string(name) {
		case "id":
			outcome.ID = textOf(value)
		case "verdict":
			outcome.Verdict = textOf(value)
		case "final_action":
			outcome.FinalAction = textOf(value)
		case "findings":
			for finding := range rawjson.Elements(value) {
				outcome.Findings = append(outcome.Findings, Finding{Constraint: textOf(rawjson.Member(finding, "constraint")), Status: textOf(rawjson.Member(finding, "status"))})
			}
		}
	}
	return outcome
}

func writtenInstance(id string, object []byte) WrittenInstance {
	in := WrittenInstance{Identity: Identity{ID: id}, Deleted: store.Removes(object)}
	for name, value := range rawjson.Members(object) {
		switch string(name) {
		case "entity":
			in.Entity = textOf(value)
		case "key":
			in.Key = textOf(value)
		case "freeze":
			in.Frozen = true
		case "waiting":
			in.Waiting = int(rawjson.Int(value))
		}
	}
	return in
}
