package board

import (
	"cmp"
	"fmt"
	"strconv"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// An AlreadyDecidedError is the error of coming second to a decision.
type AlreadyDecidedError struct{ Act *Event }

func (e *AlreadyDecidedError) Error() string {
	return fmt.Sprintf("nothing was changed, since %s had already dealt with this: %s", e.Act.By, e.Act.What)
}

// act returns the record of a person's act, or nil if the number is zero or the record has gone.
func (g *System) act(record int64) *Event {
	if record == 0 {
		return nil
	}
	var act *Event
	err := g.view(func(tx *store.Tx) error {
		act = &eventDetail(tx, record).Event
		return nil
	})
	if err != nil || act.By == "" {
		return nil
	}
	return act
}

// closing returns the act that decided a review of an instance, or that cleared it after a record; or nil.
func (g *System) closing(instance string, after, review int64) *Event {
	var record int64
	g.indexLock.RLock()
	if row := g.index.Row(instance); row != nil {
		record = row.Closing(after, review)
	}
	g.indexLock.RUnlock()
	return g.act(record)
}

// findDecisions adds to a check what people have decided about it.
func (g *System) findDecisions(h *EventDetail, number, declined int64) {
	h.Declined = g.act(declined)
	for _, outcome := range h.outcomes {
		if h.Decision == nil && (outcome.Review != 0 || outcome.Verdict == "failed") {
			h.Decision = g.closing(outcome.ID, number, cmp.Or(outcome.Review, number))
		}
	}
	// A later clear has nothing to do with a violation that froze nothing and waited for nobody.
	if h.Decision != nil && h.Decision.Kind == govern.Cleared && !h.wasHeld() {
		h.Decision = nil
	}
}

// earlierAct returns the act that has made a decision needless, or nil.
func (g *System) earlierAct(d Decision) *Event {
	if d.Review != 0 {
		check, err := g.Record(strconv.FormatInt(d.Review, 10))
		if err != nil || check.Waiting {
			return nil
		}
		return check.Decision
	}
	if d.AsOf == 0 {
		return nil
	}
	if d.Act == "clear" {
		return g.closing(d.Instance, d.AsOf, 0)
	}
	acts, err := g.Records(RecordQuery{Show: "acts", Instance: d.Instance, Page: Page{Limit: 1}})
	if err != nil || len(acts.Items) == 0 || acts.Items[0].Kind != govern.Reset || acts.Items[0].number() <= d.AsOf {
		return nil
	}
	return &acts.Items[0]
}

// settle explains a decision that changed nothing. The same decision sent twice, as by a double click, gets its first answer.
func (g *System) settle(d Decision, decided *Decided, err error) (*Decided, error) {
	earlier := g.earlierAct(d)
	switch {
	case earlier == nil:
		return decided, err
	case string(earlier.Kind) == d.Act && earlier.Signature == d.Scrubbed():
		return &Decided{Done: []string{earlier.What}, Record: earlier.number()}, nil
	case err == nil:
		return &Decided{Done: []string{(&AlreadyDecidedError{earlier}).Error()}, Earlier: earlier}, nil
	}
	return nil, &AlreadyDecidedError{earlier}
}

func (e *Event) number() int64 {
	number, _ := strconv.ParseInt(e.ID, 10, 64) // a trace file from v0.2 has none
	return number
}
