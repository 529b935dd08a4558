package board

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

// An Event is a record of a log, or a trace file from v0.2, in brief.
type Event struct {
	ID   string           `json:"id"` // the record's number, or the file's name
	Time time.Time        `json:"time"`
	Kind govern.EventKind `json:"kind"`

	// Of a check:
	Verdict   string            `json:"verdict,omitempty"`
	Action    string            `json:"action,omitempty"`
	Gate      string            `json:"gate,omitempty"` // what a gate did with the call, in words
	Call      string            `json:"call,omitempty"` // its tool, and the start of its arguments
	Line      string            `json:"-"`              // the call as a page shows it
	Instances []govern.Identity `json:"instances,omitempty"`
	Findings  []govern.Finding  `json:"findings,omitempty"`
	Waived    []govern.Finding  `json:"waived,omitempty"` // rules that were broken, and excused

	// Of anything else:
	govern.Signature `json:",inline"`
	What             string `json:"what,omitempty"`
}

// An EventDetail is an Event in full. Only a check that failed keeps its trace.
type EventDetail struct {
	Event    `json:",inline"`
	Text     string         `json:"rendered_trace,omitempty"`
	Trees    []trace.Tree   `json:"trees,omitempty"`
	Snapshot jsontext.Value `json:"entity_state,omitzero"`
	Hash     string         `json:"hash,omitempty"`
	Waiting  bool           `json:"waiting_review,omitzero"` // a review of this check
	Review   int64          `json:"review,omitzero"`         // the id of that review
	// Decision is the act that decided its review, or cleared its freeze. Declined is one that declined the same snapshot before.
	Decision *Event `json:"decision,omitzero"`
	Declined *Event `json:"declined_before,omitzero"`

	outcomes []govern.Outcome
}

// wasHeld reports whether the check froze an instance, was refused by a freeze, or waited for a person.
func (h *EventDetail) wasHeld() bool {
	return h.Findings == nil || slices.ContainsFunc(h.outcomes, func(o govern.Outcome) bool {
		return o.Review != 0 || strings.Contains(o.FinalAction, "freeze") || strings.Contains(o.FinalAction, "escalate")
	})
}

func eventDetail(tx *store.Tx, number int64) *EventDetail {
	record := tx.Record(number)
	event := govern.EventOf(tx, record)
	if event == nil {
		return new(EventDetail)
	}
	h := &EventDetail{Text: record.Traces.Text, Hash: record.Hash, Event: Event{
		ID: strconv.FormatInt(number, 10), Time: cmp.Or(event.Time, event.At), Kind: event.Kind, Signature: event.Signature, What: event.What,
	}}
	if event.Document != nil {
		h.Snapshot = event.Document.State
	}
	if event.Kind != govern.Checked {
		return h
	}
	h.Verdict, h.outcomes = govern.WorstVerdict(event.Outcomes), event.Outcomes
	for _, outcome := range event.Outcomes {
		h.Action, h.Review = cmp.Or(h.Action, outcome.FinalAction), cmp.Or(h.Review, outcome.Review)
		h.Waived = append(h.Waived, govern.WaivedIn(record, outcome)...)
		h.Instances, h.Findings = append(h.Instances, outcome.Identity), append(h.Findings, outcome.Findings...)
	}
	if event.Call != nil {
		h.Gate, h.Call = event.Call.String(), callText(h.Snapshot)
	}
	if h.Call != "" {
		h.Line = OneLine(h.Snapshot, slices.Concat(h.Findings, h.Waived))
	}
	return h
}

// A RecordQuery picks records. Rule or Instance, if one is given, takes the place of Show, except that an instance has acts too.
type RecordQuery struct {
	Show     string // one of RecordKinds; the first if it is empty
	Rule     string // the checks that broke it
	Instance string // by its id: the checks of it that did not pass
	Span
	Page
}

// RecordKinds lists what a RecordQuery can show.
func RecordKinds() []string { return []string{"failed", "undecided", "passed", "acts"} }

// pick returns the marks of a query, and then those among the traces from v0.2.
func (g *System) pick(q RecordQuery) (marks, old logindex.Marks, err error) {
	switch c := &g.index; {
	case q.Instance != "" && c.Row(q.Instance) == nil:
		return nil, nil, noInstance(q.Instance)
	case q.Instance != "" && q.Show == "acts":
		marks = c.Row(q.Instance).Acts()
	case q.Instance != "":
		marks = c.Row(q.Instance).Trouble()
	case q.Rule != "":
		marks, old = c.Broken[q.Rule], g.old.broken[q.Rule]
	case q.Show == "undecided":
		marks = c.Undecided
	case q.Show == "passed":
		marks = c.Passed
	case q.Show == "acts":
		marks = c.Acts
	default:
		marks, old = c.Failed, g.old.marks
	}
	return marks.Between(q.seconds()), old.Between(q.seconds()), nil
}

// latest returns a page of marks, counted from their end, in that order.
func latest(marks logindex.Marks, page Page) logindex.Marks {
	marks = marks[:max(0, len(marks)-page.Offset)]
	marks = slices.Clone(marks[max(0, len(marks)-page.Limit):])
	slices.Reverse(marks)
	return marks
}

// Records lists records, the latest first.
func (g *System) Records(q RecordQuery) (*Listed[Event], error) {
	g.indexLock.RLock()
	marks, old, err := g.pick(q)
	names := g.old.names
	g.indexLock.RUnlock() // marks are only ever appended to
	if err != nil {
		return nil, err
	}
	listed, page := &Listed[Event]{Total: len(marks) + len(old)}, latest(marks, q.Page)
	if len(page) > 0 {
		err = g.view(func(tx *store.Tx) error {
			for _, mark := range page {
				listed.Items = append(listed.Items, eventDetail(tx, mark.Record).Event)
			}
			return nil
		})
	}
	old = latest(old, Page{max(0, q.Offset-len(marks)), q.Limit - len(page)})
	if err != nil || len(old) == 0 {
		return listed, err
	}
	folder, err := g.folder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	for _, mark := range old {
		h, err := readOldTrace(folder, names[mark.Record])
		if err != nil {
			h = &EventDetail{Event: Event{ID: names[mark.Record], Time: time.Unix(mark.At, 0).UTC(), Kind: govern.Checked, Verdict: "undecided", What: service.Explain(err)[0]}}
		}
		listed.Items = append(listed.Items, h.Event)
	}
	return listed, nil
}

func (g *System) folder() (*os.Root, error) {
	if _, err := g.open(); err != nil {
		return nil, err
	}
	return os.OpenRoot(filepath.Dir(g.file))
}

// Record returns one record, by the ID of its Event.
func (g *System) Record(id string) (h *EventDetail, err error) {
	missing := fmt.Errorf("%w record %s", workspace.ErrNotFound, plain.Quoted(id))
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		g.indexLock.RLock()
		_, listed := slices.BinarySearch(g.old.names, id)
		g.indexLock.RUnlock()
		if !listed {
			return nil, missing
		}
		folder, err := g.folder()
		if err != nil {
			return nil, err
		}
		defer folder.Close()
		return readOldTrace(folder, id)
	}
	if g.Summary().Records == 0 && g.Summary().Condition != BeingRead {
		return nil, missing
	}
	var declined int64
	err = g.view(func(tx *store.Tx) error {
		if number < 1 || number > tx.Head().Records {
			return missing
		}
		h = eventDetail(tx, number)
		h.Trees = trace.Read(h.Text)
		for _, outcome := range h.outcomes {
			// An older record does not name its review, which is then known only if this check opened it.
			if review := govern.WaitingReview(tx, outcome.ID, cmp.Or(outcome.Review, number)); review != nil && !h.Waiting {
				h.Waiting, h.Review, declined = true, review.ID, review.Declined
			}
		}
		return nil
	})
	if err == nil {
		g.findDecisions(h, number, declined)
	}
	return h, err
}
