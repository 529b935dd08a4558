package logindex

import (
	"container/list"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/store"
)

// version is the first number of a stored index. One with another is made again.
const version = 2

// LeastLag is how many records may follow the summary before it is stored again.
const LeastLag = 2048

// Load returns the stored index of a state, or an empty one.
func Load(s *store.Store) (Index, error) {
	index, _, err := load(s)
	return index, err
}

func load(s *store.Store) (Index, store.SummaryInfo, error) {
	info, content, err := s.Summary()
	index := Index{Head: info.Head}
	if content == nil || !index.decode(content) {
		index = Index{}
	}
	return index, info, err
}

var errHurried = errors.New("there is no time to read further")

// Refresh brings the stored index up to date, or as far as it gets until hurried is true.
func Refresh(s *store.Store, hurried func() bool) error {
	index, info, err := load(s)
	if err != nil {
		return err
	}
	loaded := index.Head
	err = s.Follow(index.Head, func(page []*store.Record) error {
		for _, record := range page {
			index.Add(record)
		}
		if hurried() {
			return errHurried
		}
		return nil
	})
	if err != nil && !errors.Is(err, errHurried) || index.Head == loaded || index.Head.Records < LeastLag {
		return err
	}
	// Storing costs more as the index grows, so it is done less often.
	const recordsPerLag, rowsPerLag = 512, 16
	info.Head, info.Due = index.Head, index.Head.Records+max(LeastLag, index.Head.Records/recordsPerLag, int64(len(index.rows)/rowsPerLag))
	return s.SaveSummary(info, index.encode())
}

type encoder []byte

func (e *encoder) number(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) text(text string) {
	e.number(int64(len(text)))
	*e = append(*e, text...)
}

func (e *encoder) marks(marks Marks) {
	e.number(int64(len(marks)))
	var before Mark
	for _, mark := range marks {
		e.number(mark.At - before.At)
		e.number(mark.Record - before.Record)
		before = mark
	}
}

func (e *encoder) cause(cause govern.Cause) {
	if cause.Since.IsZero() {
		e.number(0)
		return
	}
	e.number(1)
	e.number(cause.Since.Unix())
	e.text(cause.Rule)
}

func (c *Index) encode() []byte {
	var e encoder
	e.number(version)
	for _, marks := range [...]Marks{c.Passed, c.Failed, c.Undecided, c.Acts} {
		e.marks(marks)
	}
	e.number(int64(len(c.Broken)))
	for _, name := range slices.Sorted(maps.Keys(c.Broken)) {
		e.text(name)
		e.marks(c.Broken[name])
	}
	e.number(int64(len(c.rows)))
	for row := range c.Rows(InstanceConditions()...) {
		for _, text := range [...]string{row.ID, row.Entity, row.Key, string(row.Condition), string(row.verdict)} {
			e.text(text)
		}
		escalated := int64(0)
		if row.escalated {
			escalated = 1
		}
		for _, n := range [...]int64{row.Checks, row.Failures, int64(row.Reviews), row.Record, row.Checked.Unix(), int64(row.Checked.Nanosecond()), escalated} {
			e.number(n)
		}
		e.marks(row.trouble)
		for _, cause := range [...]govern.Cause{{Rule: row.Rule, Since: row.Since}, row.failure, row.review} {
			e.cause(cause)
		}
		e.number(int64(len(row.acts)))
		for _, a := range row.acts {
			e.number(a.At)
			e.number(a.Record)
			e.number(a.closes)
		}
	}
	return e
}

// A decoder gives zero values once it has failed.
type decoder struct {
	content []byte
	texts   string // the same bytes, so that a text needs no copy of its own
	at      int
	failed  bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.content[d.at:])
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.at += size
	return n
}

// count reads the length of something whose parts take at least a byte each.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > int64(len(d.content)-d.at) {
		d.failed = true
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	n := d.count()
	d.at += n
	return d.texts[d.at-n : d.at]
}

func (d *decoder) marks() Marks {
	n := d.count()
	if n == 0 {
		return nil
	}
	// There is room for the records that follow the summary, which would otherwise copy it all.
	marks := make(Marks, n, n+n/64)
	var mark Mark
	for i := range marks {
		mark.At += d.number()
		mark.Record += d.number()
		marks[i] = mark
	}
	return marks
}

func (d *decoder) cause() govern.Cause {
	if d.number() == 0 {
		return govern.Cause{}
	}
	return govern.Cause{Since: time.Unix(d.number(), 0).UTC(), Rule: d.text()}
}

func (c *Index) decode(content []byte) (sound bool) {
	d := &decoder{content: content, texts: string(content)}
	if d.number() != version {
		return false
	}
	c.start()
	c.Passed, c.Failed, c.Undecided, c.Acts = d.marks(), d.marks(), d.marks(), d.marks()
	for range d.count() {
		name := d.text()
		c.Broken[name] = d.marks()
	}
	rows := make([]Row, d.count())
	c.rows = make(map[string]*list.Element, len(rows))
	for i := range rows {
		row := &rows[i]
		row.ID, row.Entity, row.Key, row.Condition, row.verdict = d.text(), d.text(), d.text(), Condition(d.text()), Condition(d.text())
		row.Checks, row.Failures, row.Reviews, row.Record = d.number(), d.number(), int(d.number()), d.number()
		row.Checked, row.escalated, row.trouble = time.Unix(d.number(), d.number()).UTC(), d.number() == 1, d.marks()
		shown := d.cause()
		row.Rule, row.Since, row.failure, row.review = shown.Rule, shown.Since, d.cause(), d.cause()
		for range d.count() {
			row.acts = append(row.acts, act{Mark{d.number(), d.number()}, d.number()})
		}
		queue := c.queues[row.Condition]
		if queue == nil {
			return false
		}
		c.Reviews, c.entities[row.Entity], c.rows[row.ID] = c.Reviews+row.Reviews, true, queue.PushBack(row)
	}
	return !d.failed && d.at == len(content)
}
