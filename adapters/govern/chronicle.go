package govern

import (
	"cmp"
	"container/list"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/resolver"
)

// A Mark is a record, and its time in seconds since 1970.
type Mark struct{ At, Record int64 }

// Marks are in order of time.
type Marks []Mark

// Add appends a mark. One that is out of order takes the time of the last.
func (m *Marks) Add(mark Mark) {
	if n := len(*m); n > 0 {
		mark.At = max(mark.At, (*m)[n-1].At)
	}
	*m = append(*m, mark)
}

// Between returns the marks from one time up to, and not at, another.
func (m Marks) Between(from, to int64) Marks {
	m = m[sort.Search(len(m), func(i int) bool { return m[i].At >= from }):]
	return m[:sort.Search(len(m), func(i int) bool { return m[i].At >= to })]
}

// Unchecked is the condition of what has had no check at all, or none since a person dealt with it.
const Unchecked Condition = "unchecked"

// InstanceConditions lists those of an instance, the most pressing first. All
// but the first two are of its last check.
func InstanceConditions() []Condition {
	return []Condition{Frozen, InReview, Violated, Undecided, Warning, Unchecked, Passing}
}

// A Row is an instance in a list.
type Row struct {
	Identity  `json:",inline"`
	Condition Condition `json:"condition"`
	Checks    int64     `json:"checks"`
	Failures  int64     `json:"failures"`
	Reviews   int       `json:"waiting_reviews"`
	Record    int64     `json:"last_record"`
	Checked   time.Time `json:"last_check,omitzero"`

	verdict   Condition
	escalated bool // by its last check
	trouble   Marks
}

// Trouble returns the instance's checks that did not pass.
func (r *Row) Trouble() Marks { return r.trouble }

// A Chronicle is a log in brief, so that any page of it takes the same time to
// find however long it is. It keeps 16 bytes of a check, and stores nothing.
// The zero value is that of an empty log.
type Chronicle struct {
	Head store.Head
	// Checks are by their worst verdict. Acts are the other records, but for the routine ones: runs, alerts and the endings of calls.
	Passed, Failed, Undecided, Acts Marks
	Broken                          map[string]Marks // by constraint
	Reviews                         int              // that wait

	rows     map[string]*list.Element // by ID
	queues   map[Condition]*list.List // of *Row, the latest first
	entities map[string]bool
}

// WorstVerdict returns the verdict of a whole check.
func WorstVerdict(outcomes []Outcome) string {
	for _, v := range []resolver.Verdict{resolver.Failed, resolver.Undecided} {
		if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Verdict == v.String() }) {
			return v.String()
		}
	}
	return resolver.Passed.String()
}

// Add takes in the record that follows the head. After an error nothing has changed.
func (c *Chronicle) Add(record *store.Record) error {
	var event struct {
		Kind      EventKind `json:"kind"`
		At        time.Time `json:"at"`
		Time      time.Time `json:"time"`
		Outcomes  []Outcome `json:"outcomes"`
		Instances []string  `json:"instances"`
	}
	type standing struct {
		Identity `json:",inline"`
		Freeze   *struct{} `json:"freeze"`
		Waiting  int       `json:"waiting"`
	}
	sound := jsontext.AllowDuplicateNames(true) // names were checked when the record was made
	if err := json.Unmarshal(record.Event, &event, sound); err != nil {
		return err
	}
	written := map[string]*standing{} // nil for one that is gone
	for key, raw := range record.Writes {
		if id, isInstance := strings.CutPrefix(key, instancePrefix); isInstance {
			var s *standing
			if err := json.Unmarshal(raw, &s, sound); err != nil {
				return err
			}
			written[id] = s
		}
	}
	c.Head = record.Head()
	if c.rows == nil {
		c.rows, c.queues, c.Broken, c.entities = map[string]*list.Element{}, map[Condition]*list.List{}, map[string]Marks{}, map[string]bool{}
		for _, condition := range InstanceConditions() {
			c.queues[condition] = list.New()
		}
	}
	mark := Mark{cmp.Or(event.Time, event.At).Unix(), record.Number}
	c.mark(event.Kind, event.Outcomes, mark)
	for _, id := range slices.Sorted(maps.Keys(written)) {
		s, row := written[id], c.take(id)
		if s == nil {
			continue
		}
		if at := slices.IndexFunc(event.Outcomes, func(o Outcome) bool { return o.ID == id }); at >= 0 && event.Kind == Checked {
			row.check(event.Outcomes[at], event.Time, mark)
		} else if event.Kind == Cleared || row.escalated && (event.Kind == Approved || event.Kind == Declined) {
			row.verdict = Unchecked
		}
		row.Identity, row.Reviews, row.Condition = s.Identity, s.Waiting, row.verdict
		if s.Freeze != nil {
			row.Condition = Frozen
		} else if s.Waiting > 0 {
			row.Condition = InReview
		}
		c.Reviews, c.entities[row.Entity] = c.Reviews+row.Reviews, true
		c.rows[id] = c.queues[row.Condition].PushFront(row)
	}
	return nil
}

func (c *Chronicle) mark(kind EventKind, outcomes []Outcome, mark Mark) {
	switch verdict := WorstVerdict(outcomes); {
	case kind == Settled || kind == Ran || kind == Alerted:
	case kind != Checked:
		c.Acts.Add(mark)
	case verdict == resolver.Passed.String():
		c.Passed.Add(mark)
	case verdict == resolver.Failed.String():
		c.Failed.Add(mark)
	default:
		c.Undecided.Add(mark)
	}
	for _, outcome := range outcomes {
		for _, finding := range outcome.Findings {
			marks := c.Broken[finding.Constraint]
			if finding.Status == resolver.Violated.String() && (marks == nil || marks[len(marks)-1].Record != mark.Record) {
				marks.Add(mark)
				c.Broken[finding.Constraint] = marks
			}
		}
	}
}

// take removes a row from the lists, or makes one.
func (c *Chronicle) take(id string) *Row {
	place := c.rows[id]
	if place == nil {
		return &Row{verdict: Unchecked}
	}
	row := place.Value.(*Row)
	c.queues[row.Condition].Remove(place)
	c.Reviews -= row.Reviews
	delete(c.rows, id)
	return row
}

func (r *Row) check(outcome Outcome, at time.Time, mark Mark) {
	r.Checks, r.Record, r.Checked = r.Checks+1, mark.Record, at
	r.escalated = strings.Contains(outcome.FinalAction, "escalate")
	switch outcome.Verdict {
	case resolver.Passed.String():
		r.verdict = Passing
		return
	case resolver.Failed.String():
		r.verdict, r.Failures = Violated, r.Failures+1
		if onlyWarns(outcome) {
			r.verdict = Warning
		}
	default:
		r.verdict = Undecided
	}
	r.trouble.Add(mark)
}

func onlyWarns(o Outcome) bool {
	return o.FinalAction == "warn" && !slices.ContainsFunc(o.Findings, func(f Finding) bool { return f.Status == resolver.Suspended.String() })
}

// Row returns an instance by its ID, or nil.
func (c *Chronicle) Row(id string) *Row {
	if place := c.rows[id]; place != nil {
		return place.Value.(*Row)
	}
	return nil
}

// Count returns how many instances are in any of some conditions.
func (c *Chronicle) Count(conditions ...Condition) (n int) {
	for _, condition := range conditions {
		if queue := c.queues[condition]; queue != nil {
			n += queue.Len()
		}
	}
	return n
}

// Rows yields the instances in each condition in turn, the latest first.
func (c *Chronicle) Rows(conditions ...Condition) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for _, condition := range conditions {
			if c.queues[condition] == nil {
				continue
			}
			for place := c.queues[condition].Front(); place != nil; place = place.Next() {
				if !yield(place.Value.(*Row)) {
					return
				}
			}
		}
	}
}

// Matching returns a test of whether a row's key holds some text, in any case;
// or is that text, though it is shown redacted.
func (c *Chronicle) Matching(text string) func(*Row) bool {
	exact, lower := map[string]bool{}, strings.ToLower(text)
	for entity := range c.entities {
		exact[digest(entity, text)] = true
	}
	return func(r *Row) bool {
		return exact[r.ID] || strings.Contains(strings.ToLower(cmp.Or(r.Key, r.Entity)), lower)
	}
}

// A Header is what a state says of itself as a whole. Reading it scans nothing.
type Header struct {
	Domain   string   `json:"domain,omitempty"`
	Monitor  string   `json:"acceptance_monitor,omitempty"`
	Requests []string `json:"waiting_declarations,omitempty"`
	// V02 is what v0.2 left, until every count of it belongs to an instance.
	V02 *V02 `json:"v0_2,omitzero"`
	Run *Run `json:"last_run,omitzero"`
}

// V02 is the content of a state.json from v0.2, without its secrets.
type V02 struct {
	unassigned `json:",inline"`
	State      jsontext.Value `json:"entity_state,omitzero"`
}

// ReadHeader reads a state's header.
func ReadHeader(tx *store.Tx) (header Header, err error) {
	bound, err := loadBinding(tx)
	if err != nil {
		return header, err
	}
	header.Run = LastRun(tx)
	if inherited := tx.Inherited(); inherited != nil {
		tx.Fail(json.Unmarshal(scrub.JSON(inherited), &header.V02))
	} else if bound != nil {
		a, _ := store.Get[arbitration](tx, arbitrationKey)
		declared, _ := store.Get[declaring](tx, declaringKey)
		header.Domain, header.Monitor, header.Requests = bound.Domain, a.flag(tx.Now()), declared.Waiting
		header.V02, _ = store.Get[*V02](tx, unassignedKey)
	}
	return header, tx.Err()
}

// ReadInstance returns the status of one instance, or nil if the state has none with that ID.
func ReadInstance(tx *store.Tx, id string) (*InstanceStatus, error) {
	bound, err := loadBinding(tx)
	in, found := store.Get[*instance](tx, instancePrefix+id)
	if bound == nil || !found {
		return nil, cmp.Or(err, tx.Err())
	}
	return new(in.status(tx, bound)), tx.Err()
}

// AwaitsReview reports whether a person has yet to decide an instance's check.
func AwaitsReview(tx *store.Tx, id string, record int64) bool {
	in, found := store.Get[*instance](tx, instancePrefix+id)
	return found && slices.ContainsFunc(in.reviews(tx), func(r *Review) bool { return r.ID == record && r.waiting() })
}
