package govern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/store"
	"continuum/lang/plain"
)

// An Entry is a record of the log, as a person reads it.
type Entry struct {
	Record int64 `json:"record"`
	*Event `json:",inline"`
	Hash   string `json:"hash"`
}

// EntryOf reads a record.
func EntryOf(record *store.Record) (Entry, error) {
	event, err := decodeEvent(record)
	event.Answer = nil
	return Entry{record.Number, event, record.Hash}, err
}

// Concerns reports whether the entry is about an instance with that key.
func (e Entry) Concerns(key string, entities []string) bool {
	return slices.ContainsFunc(e.Outcomes, func(o Outcome) bool { return o.HasKey(key) }) ||
		slices.ContainsFunc(entities, func(entity string) bool { return slices.Contains(e.Instances, digest(entity, key)) })
}

// Entities returns the names of the entities of the state's policy.
func Entities(tx *store.Tx) (names []string) {
	policy, _ := store.Get[outline](tx, policyKey)
	for name := range policy.Entities {
		names = append(names, name)
	}
	return names
}

func (e Entry) String() string {
	var out strings.Builder
	if e.Kind != Checked {
		fmt.Fprintf(&out, "%d  %s  %s", e.Record, e.At.Format(time.RFC3339), plain.Escaped(string(e.Kind)))
		if e.By != "" {
			fmt.Fprintf(&out, " by %s, because %s", plain.Quoted(e.By), plain.Quoted(e.Reason))
		}
		if e.What != "" {
			out.WriteString(": " + plain.Escaped(e.What))
		}
		return out.String() + "\n"
	}
	kind := "check"
	if e.Document.Trigger == heartbeat {
		kind = heartbeat
	} else if e.Call != nil {
		kind = "call, " + e.Call.String() + ","
		if e.Call.Result != "" {
			kind = "result, " + e.Call.String() + ","
		}
	}
	for _, o := range e.Outcomes {
		fmt.Fprintf(&out, "%d  %s  %s of %v: %s  %s\n", e.Record, e.Time.Format(time.RFC3339), kind, o.Identity, o.summary(), shownJSON(e.Document.State))
		writeFindings(&out, o.Findings)
	}
	return out.String()
}

func (o *Outcome) summary() string {
	if o.FinalAction != "" {
		return o.Verdict + " (" + o.FinalAction + ")"
	}
	return o.Verdict
}

// A Difference is a check that another policy would have decided otherwise.
type Difference struct {
	Record  int64     `json:"record"`
	Time    time.Time `json:"time"`
	Was     []Outcome `json:"was"`
	WouldBe []Outcome `json:"would_be"`
	Error   string    `json:"error,omitempty"` // why the policy cannot judge it
}

func summaries(outcomes []Outcome) string {
	parts := make([]string, len(outcomes))
	for i := range outcomes {
		parts[i] = outcomes[i].summary()
	}
	if len(parts) == 0 {
		return "not checked"
	}
	return strings.Join(parts, " and ")
}

func (d Difference) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d  %s  %v: was %s, would be %s\n", d.Record, d.Time.Format(time.RFC3339), d.Was[0].Identity, summaries(d.Was), summaries(d.WouldBe))
	if d.Error != "" {
		fmt.Fprintf(&out, "    %s\n", plain.Escaped(d.Error))
	}
	for _, outcome := range d.WouldBe {
		writeFindings(&out, outcome.Findings)
	}
	return out.String()
}

// Replay puts one entry of another state's log through the policy, in a
// scratch state. It returns how the result differs, or nil.
func (p *Policy) Replay(scratch *store.Tx, e Entry) (*Difference, error) {
	if e.Kind == Checked {
		return p.replayCheck(scratch, e)
	}
	if e.Kind == Settled {
		settle(scratch, e.Call.Key, e.Call.Ending, e.Time)
		return nil, scratch.Err()
	}
	if e.Inherited != nil && scratch.Head().Records == 0 {
		_, _, err := p.bindFirst(scratch, e.Inherited, Signature{})
		return nil, err
	}
	_, _, err := p.bind(scratch)
	if e.Assignee != nil {
		_, _ = assign(scratch, *e.Assignee, Signature{}) // this policy may have none of those constraints
	}
	for _, id := range e.Instances {
		in, found := store.Get[*instance](scratch, instancePrefix+id)
		switch {
		case err != nil || !found:
		case e.Kind == Cleared:
			in.clear(scratch)
		case e.Kind == Reset:
			in.reset(scratch)
		case e.Kind == Approved && !e.Review.waiting():
			e.Review.Snapshot, e.Review.Expires = e.Review.digestOf(unredacted(e.Document.State)), scratch.Now().Add(ApprovalsKept)
			in.setReviews(scratch, append(in.reviews(scratch), e.Review))
			in.save(scratch)
		}
	}
	p.replayAmendment(scratch, e)
	record(scratch, &Event{Kind: e.Kind}, store.Traces{})
	return nil, errors.Join(err, scratch.Err())
}

func (p *Policy) replayCheck(scratch *store.Tx, e Entry) (*Difference, error) {
	document := e.Document.unredacted()
	text, entity := document.text()
	difference := &Difference{Record: e.Record, Time: e.Time, Was: e.Outcomes}
	// What a waiting change added was a second opinion, which no policy of a user's gives.
	if own := slices.DeleteFunc(slices.Clone(e.Outcomes), func(o Outcome) bool { return strings.HasPrefix(o.Entity, PendingPrefix+".") }); len(own) > 0 {
		difference.Was = own
	}
	check := &Check{Request: Request{JSON: text, Entity: entity, Now: e.Time, withheld: e.Withheld}, policy: p, replayed: e.Outcomes, stamped: true}
	if e.Call != nil {
		check.call = &gating{CallNote: *e.Call}
	}
	err := check.read()
	if err == nil {
		var answer *Answer
		if answer, err = check.Apply(scratch); err == nil {
			difference.WouldBe = answer.outcomes
		} else if _, bad := errors.AsType[BadInput](err); !bad {
			return nil, err
		}
	}
	if err != nil {
		difference.Error = err.Error()
	}
	if summaries(difference.Was) == summaries(difference.WouldBe) {
		return nil, nil
	}
	return difference, nil
}
