package govern

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/rawjson"
	"continuum/adapters/store"
)

// The events of taking records out of the log.
const (
	// Removed is the event of a placeholder. It has an empty document, so a rule that reads
	// a snapshot which is gone is suspended. A Time says that history up to then is incomplete.
	Removed   EventKind = "removed"
	Pruning   EventKind = "prune"
	Erasing   EventKind = "erase"
	Retaining EventKind = "retain"
	Restarted EventKind = "restart"
)

func removedEvent(at, incompleteUntil time.Time) jsontext.Value {
	event, _ := json.Marshal(&Event{Kind: Removed, At: at, Time: incompleteUntil}) // it holds only times
	return event
}

// decodeEvent returns a record's event, with a document that was stored apart back in its place.
func decodeEvent(record *store.Record) (*Event, error) {
	event := new(Event)
	// Names were checked when the record was made, and the hash shows that they stand.
	if err := json.Unmarshal(record.Event, event, jsontext.AllowDuplicateNames(true)); err != nil {
		return event, fmt.Errorf("record %d cannot be read: %w", record.Number, err)
	}
	switch {
	case event.Kind == Removed:
		event.Document, event.What = &Document{State: jsontext.Value("{}")}, fmt.Sprintf("record %d was %s", record.Number, record.Removed)
		if record.From < record.Number {
			event.What = fmt.Sprintf("records %d to %d were %s", record.From, record.Number, record.Removed)
		}
	case event.Document == nil:
	case record.Document != nil:
		event.Document.State = record.Document
	case record.DocumentIn != 0:
		event.Document.State = jsontext.Value("{}") // it went with the record that had it
	}
	return event, nil
}

// detachDocument has a large document stored apart from its event, and so only once.
func detachDocument(tx *store.Tx, event *Event) *Event {
	if event.Kind != Checked || event.Document == nil || len(event.Document.State) < store.LargeDocument {
		return event
	}
	compact := event.Document.State.Clone()
	tx.Fail(compact.Compact())
	tx.Attach(compact)
	detached, document := *event, *event.Document
	document.State, detached.Document = jsontext.Value("null"), &document
	return &detached
}

func isRemoved(tx *store.Tx, number int64) bool {
	return number != 0 && cmp.Or(eventAt(tx, number), new(Event)).Kind == Removed
}

// forgetRemoved lets an instance go on as if it had no earlier snapshot, if the one that it names is gone.
func (in *instance) forgetRemoved(tx *store.Tx) (changed bool) {
	if tx.Removals().Begun == 0 || !isRemoved(tx, in.baseline()) {
		return false
	}
	in.Baseline = new(int64)
	return true
}

// words gives a signature as a removal's note has it.
func (s Signature) words(now time.Time) string {
	s = s.Scrubbed()
	return fmt.Sprintf("on %s, by %q, because %q", now.Format(time.RFC3339), s.By, s.Reason)
}

// Restart records that a person has let a state that vanished begin again.
func Restart(tx *store.Tx, by Signature) ([]string, error) {
	if tx.Head().Records > 0 {
		return []string{"The state is there, so nothing was changed."}, nil
	}
	begun := tx.BeginRemoval("restart", "The state had vanished, and was started again "+by.words(tx.Now())+".")
	tx.FinishRemoval(begun, store.Rewritten{Lost: true})
	lines := []string{"Started the state again. It has none of its earlier counts, history or freezes."}
	return lines, recordAct(tx, &Event{Kind: Restarted, Signature: by.Scrubbed()}, lines)
}

// holes are the parts of a log that have been removed, as a reader from its start has met them.
type holes struct {
	runs  [][2]int64 // first and last records
	until time.Time  // of the last snapshot in them
}

func (h *holes) note(record *store.Record, event *Event) {
	if event.Kind == Removed && !event.Time.IsZero() {
		h.runs, h.until = append(h.runs, [2]int64{record.From, record.Number}), later(h.until, event.Time)
	}
}

// doubt suspends the windows that are being measured for an instance, as far as they
// reach into a hole, if the snapshot before the one in a record was removed.
func (h *holes) doubt(scratch *store.Tx, record *store.Record, recordedAs, id string) {
	if h.runs == nil {
		return
	}
	written := record.Written(instancePrefix + recordedAs)
	for _, name := range []string{"earlier", "before"} {
		number := rawjson.Int(rawjson.Member(written, name))
		at := sort.Search(len(h.runs), func(i int) bool { return h.runs[i][1] >= number })
		if at < len(h.runs) && h.runs[at][0] <= number {
			doubtWindows(scratch, id, h.until)
		}
	}
}
