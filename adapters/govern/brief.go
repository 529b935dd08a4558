package govern

import (
	"slices"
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
	// Outcomes have only their ID, verdict and final action, and the constraint, status and action of each finding.
	Outcomes []Outcome
	Written  []WrittenInstance
	Review   int64 // that the record decides
}

// A Cause is a rule, and the time since which it has been the trouble.
type Cause struct {
	Rule  string
	Since time.Time
}

// A WrittenInstance is how an instance stands after a record that changed it.
type WrittenInstance struct {
	Identity
	Deleted, Frozen bool
	Waiting         int // reviews
	Freeze          Cause
	// OldestReview is that of the reviews that wait. It is nil if the record did not change them.
	OldestReview *Cause
}

func textOf(value []byte) string { return string(rawjson.Unquote(value)) }

// BriefOf reads a record.
func BriefOf(record *store.Record) (brief Brief) {
	for name, value := range rawjson.Members(record.Event) {
		switch string(name) {
		case "kind":
			brief.Kind = EventKind(textOf(value))
		case "at":
			brief.At = briefTime(value)
		case "time":
			brief.Time = briefTime(value)
		case "review":
			brief.Review = rawjson.Int(rawjson.Member(value, "id"))
		case "outcomes":
			for outcome := range rawjson.Elements(value) {
				brief.Outcomes = append(brief.Outcomes, briefOutcome(outcome))
			}
		}
	}
	for _, write := range record.Writes {
		if id, isInstance := strings.CutPrefix(write.Key, instancePrefix); isInstance {
			in := writtenInstance(id, write.Value)
			if in.Waiting > 0 {
				in.OldestReview = oldestReview(record, id)
			}
			brief.Written = append(brief.Written, in)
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
				outcome.Findings = append(outcome.Findings, briefFinding(finding))
			}
		}
	}
	return outcome
}

func briefFinding(object []byte) (finding Finding) {
	for name, value := range rawjson.Members(object) {
		switch string(name) {
		case "constraint":
			finding.Constraint = textOf(value)
		case "status":
			finding.Status = textOf(value)
		case "action":
			finding.Action = textOf(value)
		}
	}
	return finding
}

func briefTime(value []byte) (at time.Time) {
	_ = at.UnmarshalText(rawjson.Unquote(value)) // the record matches its hash
	return at
}

func oldestReview(record *store.Record, id string) *Cause {
	at := slices.IndexFunc(record.Writes, func(w store.Write) bool { return w.Key == reviewsPrefix+id })
	if at < 0 {
		return nil
	}
	for review := range rawjson.Elements(record.Writes[at].Value) {
		if rawjson.Member(review, "approved_by") != nil {
			continue
		}
		var rules []string
		for rule := range rawjson.Elements(rawjson.Member(review, "constraints")) {
			rules = append(rules, textOf(rule))
		}
		return &Cause{strings.Join(rules, ", "), briefTime(rawjson.Member(review, "opened"))}
	}
	return nil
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
			in.Frozen, in.Freeze = true, Cause{textOf(rawjson.Member(value, "constraint")), briefTime(rawjson.Member(value, "since"))}
		case "waiting":
			in.Waiting = int(rawjson.Int(value))
		}
	}
	return in
}
