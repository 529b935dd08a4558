package logindex

import (
	"cmp"
	"container/list"
	"iter"
	"slices"
	"sort"
	"strings"
	"time"

	"continuum/adapters/govern"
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

// A Row is an instance in a list.
type Row struct {
	govern.Identity `json:",inline"`
	Condition       Condition `json:"condition"`
	Checks          int64     `json:"checks"`
	Failures        int64     `json:"failures"`
	Reviews         int       `json:"waiting_reviews"`
	Record          int64     `json:"last_record"`
	Checked         time.Time `json:"last_check,omitzero"`
	// Rule and Since say why it is in its condition, and since when, unless that is passing or unchecked.
	Rule  string    `json:"rule,omitempty"`
	Since time.Time `json:"since,omitzero"`

	verdict   Condition
	escalated bool // by its last check
	trouble   Marks
	acts      []act
	failure   govern.Cause // of its last check
	review    govern.Cause // the oldest that waits
}

// Trouble returns the instance's checks that did not pass.
func (r *Row) Trouble() Marks { return r.trouble }

// An Index is a log in brief, so that any page of it takes the same time to
// find however long it is. It keeps 16 bytes of a check.
// The zero value is that of an empty log.
type Index struct {
	Head store.Head
	// Checks are by their worst verdict. Acts are the other records, but for the routine ones: runs, alerts and the endings of calls.
	Passed, Failed, Undecided, Acts Marks
	Broken                          map[string]Marks // by constraint
	Reviews                         int              // that wait

	rows     map[string]*list.Element // by ID
	queues   map[Condition]*list.List // of *Row, the latest first
	entities map[string]bool
}

func (c *Index) start() {
	c.rows, c.queues, c.Broken, c.entities = map[string]*list.Element{}, map[Condition]*list.List{}, map[string]Marks{}, map[string]bool{}
	for _, condition := range InstanceConditions() {
		c.queues[condition] = list.New()
	}
}

// Add takes in the record that follows the head.
func (c *Index) Add(record *store.Record) {
	event := govern.BriefOf(record)
	c.Head = record.Head()
	if c.rows == nil {
		c.start()
	}
	mark := Mark{cmp.Or(event.Time, event.At).Unix(), record.Number}
	c.mark(event.Kind, event.Outcomes, mark)
	for _, s := range event.Written {
		id, row := s.ID, c.take(s.ID)
		if s.Deleted {
			continue
		}
		if at := slices.IndexFunc(event.Outcomes, func(o govern.Outcome) bool { return o.ID == id }); at >= 0 && event.Kind == govern.Checked {
			row.check(event.Outcomes[at], event.Time, mark)
		} else if event.Kind == govern.Cleared || row.escalated && (event.Kind == govern.Approved || event.Kind == govern.Declined) {
			row.verdict, row.failure = Unchecked, govern.Cause{}
		}
		row.noteAct(&event, mark)
		row.update(s)
		c.Reviews, c.entities[row.Entity] = c.Reviews+row.Reviews, true
		c.rows[id] = c.queues[row.Condition].PushFront(row)
	}
}

func (c *Index) mark(kind govern.EventKind, outcomes []govern.Outcome, mark Mark) {
	switch verdict := govern.WorstVerdict(outcomes); {
	case kind == govern.Settled || kind == govern.Ran || kind == govern.Alerted:
	case kind != govern.Checked:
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
func (c *Index) take(id string) *Row {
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

func (r *Row) check(outcome govern.Outcome, at time.Time, mark Mark) {
	r.Checks, r.Record, r.Checked = r.Checks+1, mark.Record, at
	r.escalated = strings.Contains(outcome.FinalAction, "escalate")
	switch outcome.Verdict {
	case resolver.Passed.String():
		r.verdict, r.failure = Passing, govern.Cause{}
		return
	case resolver.Failed.String():
		r.verdict, r.Failures = Violated, r.Failures+1
		if onlyWarns(outcome) {
			r.verdict = Warning
		}
	default:
		r.verdict = Undecided
	}
	r.noteFailure(outcome, at)
	r.trouble.Add(mark)
}

func onlyWarns(o govern.Outcome) bool {
	return o.FinalAction == "warn" && !slices.ContainsFunc(o.Findings, func(f govern.Finding) bool { return f.Status == resolver.Suspended.String() })
}

// Row returns an instance by its ID, or nil.
func (c *Index) Row(id string) *Row {
	if place := c.rows[id]; place != nil {
		return place.Value.(*Row)
	}
	return nil
}

// Count returns how many instances are in any of some conditions.
func (c *Index) Count(conditions ...Condition) (n int) {
	for _, condition := range conditions {
		if queue := c.queues[condition]; queue != nil {
			n += queue.Len()
		}
	}
	return n
}

// Rows yields the instances in each condition in turn, the latest first.
func (c *Index) Rows(conditions ...Condition) iter.Seq[*Row] {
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

// Search returns the rows in some conditions whose key holds a text, in any case. Those whose
// key is that text come first, even where it is shown redacted.
func (c *Index) Search(text string, conditions ...Condition) []*Row {
	ids, lower := map[string]bool{}, strings.ToLower(text)
	for entity := range c.entities {
		ids[govern.InstanceID(entity, text)] = true
	}
	var exact, inOtherCase, partial []*Row
	for row := range c.Rows(conditions...) {
		switch key := strings.ToLower(cmp.Or(row.Key, row.Entity)); {
		case ids[row.ID]:
			exact = append(exact, row)
		case key == lower:
			inOtherCase = append(inOtherCase, row)
		case strings.Contains(key, lower):
			partial = append(partial, row)
		}
	}
	return slices.Concat(exact, inOtherCase, partial)
}
