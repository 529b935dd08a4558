package govern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// A Ruling is what a gate does with a call.
type Ruling = program.Ruling

// The rulings.
const (
	Allow = program.Allow
	Ask   = program.Ask
	Deny  = program.Deny
)

// A Call is something that is judged before it happens.
type Call struct {
	Request
	// ID pairs the call with its Ending. With none, it stays pending for good.
	ID string
	// Unique says that no other call has this ID, so one that arrives twice counts once.
	Unique bool
	// CanAsk says that the client can put a question to its user. Otherwise an
	// ask is denied, and opens a review.
	CanAsk bool
	// Watched says that its ending will be reported, unless the caller dies.
	Watched bool
	// Shadow says that the call goes ahead whatever the ruling. It is history,
	// and its violations are recorded, but they count for nothing.
	Shadow bool
	// Commentary names the arguments that the client marks as such. An approval ignores them.
	Commentary []string
	// Result, unless it is empty, says that the document has the result of a call
	// that ended so. Whatever the ruling on it, it is history.
	Result Ending
	// RecordUntaken asks for a record even if no entity takes the call.
	RecordUntaken bool
}

// A Decision is a gate's answer. A call that no entity takes is allowed, and has no results.
type Decision struct {
	Ruling Ruling
	Reason string // names each rule and the way forward; empty for Allow
	Review int64  // that a person can approve to let the call through, or zero
	// Awaited says that the call's success could change a later verdict.
	Awaited bool
	// PolicyNotices are those of the Notices that say what became of a changed policy.
	PolicyNotices []string
	// Askable says that only the want of a user to ask has denied the call.
	Askable bool
	// ErrorsHaveNoEffect says that the policy says so of this call.
	ErrorsHaveNoEffect bool
	*Answer
}

// A CallNote is what the log keeps of a gate's part in a record.
type CallNote struct {
	Key     string `json:"key,omitempty"` // a digest of the call's ID
	Ruling  Ruling `json:"ruling,omitempty"`
	CanAsk  bool   `json:"can_ask,omitzero"`
	Shadow  bool   `json:"shadow,omitzero"`
	Watched bool   `json:"watched,omitzero"`

	Commentary []string `json:"commentary,omitempty"`
	Result     Ending   `json:"result,omitempty"`

	Record int64  `json:"record,omitzero"` // of the call that has ended
	Ending Ending `json:"ending,omitempty"`
}

func (n *CallNote) String() string {
	words := map[Ruling]string{Allow: "allowed", Ask: "put to the user", Deny: "denied"}[n.Ruling]
	if n.Result != "" && n.Ruling == Deny {
		words = "withheld"
	}
	if n.Shadow && n.Ruling != Allow {
		return "would be " + words
	}
	return words
}

func (n *CallNote) goesAhead() bool { return n.Shadow || n.Ruling != Deny || n.Result != "" }

func (n *CallNote) stage() stage {
	switch {
	case n == nil || n.Result == Succeeded:
		return certain
	case n.Ruling == Ask && !n.Shadow:
		return asked
	case n.Watched:
		return watched
	}
	return pending
}

// A GatedCall is a call that has been read and scrubbed, which needs no lock.
type GatedCall struct {
	check   *Check
	untaken *Event // to record, or nil
}

// gating is a gate's part of one run.
type gating struct {
	CallNote
	unique   bool
	declined bool // a person has declined the same call before
	unasked  bool
	review   int64
	shares   map[string]*share
}

// PrepareCall reads a call. It keeps nothing of call.JSON.
func (p *Policy) PrepareCall(call Call) (*GatedCall, error) {
	note := CallNote{Key: callKey(call.ID), CanAsk: call.CanAsk, Shadow: call.Shadow, Watched: call.Watched, Commentary: call.Commentary, Result: call.Result}
	check := &Check{Request: call.Request, policy: p, call: &gating{CallNote: note, unique: call.Unique}}
	if err := check.read(); err != nil {
		return nil, BadInput{err}
	}
	if check.requestID != "" || check.document != nil && check.document.Trigger == heartbeat {
		return nil, BadInput{errors.New("a call cannot be a heartbeat, or have a request_id")}
	}
	gated := &GatedCall{check: check}
	if call.RecordUntaken && len(check.instances) == 0 && !call.DryRun {
		gated.untaken = p.unjudgedEvent(call.JSON, "")
	}
	return gated, nil
}

// Apply judges the call against the state, as Check.Apply does. Unless it is
// denied it is pending: see Settle.
func (g *GatedCall) Apply(tx *store.Tx) (*Decision, error) {
	check, call := *g.check, *g.check.call
	check.call = &call
	if len(check.instances) == 0 {
		call.Ruling = Allow
	}
	answer, err := check.Apply(tx)
	if err != nil {
		return nil, err
	}
	if g.untaken != nil {
		record(tx, g.untaken, store.Traces{})
	}
	decision := &Decision{Ruling: call.Ruling, Review: call.review, Askable: call.unasked, ErrorsHaveNoEffect: check.errorsHaveNoEffect(), Answer: answer}
	for _, s := range call.shares {
		decision.Awaited = decision.Awaited || call.stage() == asked || s.awaited()
	}
	if call.Ruling != Allow {
		decision.Reason = reason(tx, answer.outcomes, &call)
	}
	return decision, tx.Err()
}

// rule decides a call, once it has been resolved for every instance.
func (g *gating) rule(all []*instanceRun) {
	g.Ruling = Allow
	for _, j := range all {
		r := j.resolution
		if r.Effects&program.Freeze != 0 || r.Count(resolver.Suspended) > 0 || r.Verdict == resolver.Undecided {
			g.Ruling = Deny
		}
		for i := range r.Results {
			if ruling := rulingOn(r, i); ruling.Firmness() > g.Ruling.Firmness() {
				g.Ruling = ruling
			}
		}
	}
	if g.Ruling != Ask || g.CanAsk {
		return
	}
	g.Ruling, g.unasked = Deny, true
	for _, j := range all {
		for i := range j.resolution.Results {
			if rulingOn(j.resolution, i) == Ask {
				j.unasked = true
				j.resolution.Escalate()
			}
		}
	}
}

func rulingOn(r *resolver.Resolution, i int) Ruling {
	switch effects := r.Action(i).Effects; {
	case r.Results[i].Status == resolver.Suspended || effects&program.Freeze != 0:
		return Deny
	case r.Results[i].Status == resolver.Violated:
		return r.Constraint(i).Ruling(effects)
	}
	return Allow
}

// repeatedCall returns the first answer to a call that has just arrived again.
// A refusal is repeated only while nothing has happened since.
func (r *run) repeatedCall() *Answer {
	const justNow = 10 * time.Second
	if !r.check.call.unique || r.check.call.Key == "" || r.check.DryRun {
		return nil
	}
	first, found := store.Get[*ticket](r.tx, ticketPrefix+r.check.call.Key)
	if !found || first.Ended || r.tx.Now().Sub(first.At) > justNow || first.Document != r.documentDigest() {
		return nil
	}
	event := eventAt(r.tx, first.Record)
	if event == nil || event.Call == nil || event.Call.Shadow != r.check.call.Shadow || !event.Call.goesAhead() && first.Record != r.tx.Head().Records {
		return nil
	}
	if event.Call.Ruling != Deny && slices.ContainsFunc(event.Outcomes, func(o Outcome) bool { return freezeOf(r.tx, o.ID) != nil }) {
		return nil
	}
	if event.Call.Ruling == Ask && !r.check.call.CanAsk {
		return nil
	}
	r.check.call.Ruling, r.check.call.review, r.check.call.shares = event.Call.Ruling, first.Review, first.Shares
	return &Answer{Record: first.Record, Repeat: true, outcomes: event.Outcomes}
}

func freezeOf(tx *store.Tx, id string) *resolver.Freeze {
	if in, _ := store.Get[*instance](tx, instancePrefix+id); in != nil {
		return in.Freeze
	}
	return nil
}

// reason puts a ruling in words, for the one who made the call.
func reason(tx *store.Tx, outcomes []Outcome, call *gating) string {
	var lines []string
	for _, outcome := range outcomes {
		for _, f := range outcome.Findings {
			switch {
			case f.Gate == Allow:
			case f.Status == resolver.Suspended.String():
				lines = append(lines, fmt.Sprintf("%s could not be checked: %s.", f.Constraint, f.Evaluation))
			// A message that quotes a text has named its subject, and a long evaluation would bury the way forward. The trace has it.
			case strings.Contains(f.Message, `"`) || f.Message != "" && len(f.Evaluation) > plain.MaxShown:
				lines = append(lines, fmt.Sprintf("%s: %s", f.Constraint, f.Message))
			case f.Message != "":
				lines = append(lines, fmt.Sprintf("%s: %s (%s)", f.Constraint, f.Message, f.Evaluation))
			default:
				lines = append(lines, fmt.Sprintf("%s: %s.", f.Constraint, f.Evaluation))
			}
			for _, cited := range f.Citations {
				lines = append(lines, fmt.Sprintf("%s enforces the decision %s", f.Constraint, cited))
			}
		}
		if freeze := freezeOf(tx, outcome.ID); freeze != nil {
			lines = append(lines, fmt.Sprintf("%v is frozen, by %s since %s. Nothing goes through until a person clears it: stop, and tell the user.",
				outcome.Identity, freeze.Constraint, freeze.Since.Format(time.RFC3339)))
		} else if outcome.Verdict == resolver.Undecided.String() && len(outcome.Findings) == 0 {
			lines = append(lines, fmt.Sprintf("%s takes this call, and has no constraints to judge it by.", outcome.Entity))
		}
	}
	if call.declined {
		lines = append(lines, "A person has already declined this same call: do not repeat it, and tell the user.")
	}
	if call.review != 0 {
		lines = append(lines, fmt.Sprintf("This waits for a person as review %d. Once they approve it, make exactly the same call again.", call.review))
	}
	for i := range lines {
		lines[i] = plain.Escaped(lines[i])
	}
	return strings.Join(lines, "\n")
}
