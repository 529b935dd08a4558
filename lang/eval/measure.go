package eval

import (
	"time"

	"continuum/lang/value"
)

// A Past stands in for a history too long to hold. It keeps a summary for each
// function over time, built from the Sample of each snapshot.
type Past interface {
	Summary(Measure) Summary
}

// A Summary is what the earlier snapshots within a window come to.
type Summary struct {
	Value value.Value // their sum, or their least or greatest
	Count int64       // of those that gave a value
	// Latest is when the condition last held, or zero. Reset, if not zero, is
	// when it was reset after that.
	Latest, Reset time.Time
	// Unsound is when a sample was last not sound, and Unreadable when one last
	// gave no value at all; or zero.
	Unsound, Unreadable time.Time
	// HasCurrent says that the snapshot being judged is itself among them.
	HasCurrent bool
}

// A Measure is one call of a function over time.
type Measure struct{ n *node }

// A MeasureKind says how samples are summarised.
type MeasureKind uint8

// The kinds. Previous has no samples: it reads the last entry of History.
const (
	Sum MeasureKind = iota
	Least
	Greatest
	Latest
	Previous
)

// Measures returns the functions over time of an expression, which may be nil.
func (e *Expr) Measures() []Measure {
	if e == nil {
		return nil
	}
	measures := make([]Measure, len(e.overTime))
	for i, n := range e.overTime {
		measures[i] = Measure{n}
	}
	return measures
}

// FlawedAgainstPrevious reports whether the expression, which may be nil, reads the
// previous snapshot, and the frame's own has a flaw in what is read now or will be next time.
func (e *Expr) FlawedAgainstPrevious(f *Frame) bool {
	for _, m := range e.Measures() {
		if m.Kind() != Previous {
			continue
		}
		_, now := e.flaw(f.Slots)
		if _, next := m.n.measured.flaw(f.Slots); now || next {
			return true
		}
	}
	return false
}

// Source returns the call, whole. Within an entity, equal calls measure alike.
func (m Measure) Source() string { return m.n.source.String() }

// KeptFields returns the fields whose values a state must keep for the measure. A count or a time keeps none.
func (m Measure) KeptFields() []*Field {
	if m.Kind() == Latest || m.n.op == "count_over" {
		return nil
	}
	return m.n.measured.fields
}

// Kind returns how the measure's samples are summarised.
func (m Measure) Kind() MeasureKind {
	switch m.n.op {
	case "min_over":
		return Least
	case "max_over":
		return Greatest
	case "happened", "happened_since":
		return Latest
	case "previous":
		return Previous
	}
	return Sum
}

// Start returns the last moment before the window that ends now, if it has one.
func (m Measure) Start(now time.Time) (start time.Time, bounded bool) { return m.n.window.start(now) }

// Sample measures the frame's snapshot. It gives a number; for Latest, true
// when the condition holds and false on a reset; nil for nothing to note; and
// an unusable Value if it cannot. sound is false if it names a flawed field.
func (m Measure) Sample(f *Frame) (v value.Value, sound bool) {
	n := m.n
	f.steps = 0
	_, flawed := n.measured.flaw(f.Slots)
	v, ok := f.try(n.args[0])
	switch {
	case !ok || v.Kind() != value.Bool:
	case v.Bool() && m.Kind() == Sum:
		v = value.OfInt(1)
	case v.Bool():
	case len(n.args) == 1:
		v = value.OfNil()
	default:
		var reset value.Value
		reset, ok = f.try(n.args[1])
		if !reset.Bool() {
			v = value.OfNil()
		}
	}
	if !ok {
		return value.Value{}, false
	}
	return v, !flawed
}

// Resets reports whether the reset of a happened_since holds in the frame's snapshot, or may.
func (m Measure) Resets(f *Frame) bool {
	if len(m.n.args) < 2 {
		return false
	}
	f.steps = 0
	reset, ok := f.try(m.n.args[1])
	return !ok || reset.Bool()
}

// summary asks the frame's Past, and fails n if its value is unknown.
func (f *Frame) summary(n *node) Summary {
	s := f.Past.Summary(Measure{n})
	if settled := n.op == "happened" && !s.Latest.IsZero(); !s.Unreadable.IsZero() && !settled {
		f.fail(n, unsoundPast(s.Unreadable))
	}
	return s
}

func (f *Frame) happenedInPast(n *node) bool {
	s := f.summary(n)
	switch {
	case s.Latest.IsZero():
		f.witness = nil
	case s.Reset.IsZero():
		f.witness = &State{Time: s.Latest}
	default:
		f.witness = &State{Time: s.Reset}
	}
	return !s.Latest.IsZero() && s.Reset.IsZero()
}

func unsoundPast(when time.Time) string {
	return "covers a snapshot of " + when.Format(time.RFC3339) + " in which a field that it names was missing, mistyped or out of bounds"
}
