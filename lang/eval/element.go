package eval

import (
	"slices"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// A flaw in a field of an element matters only to a rule that reads that field of
// that element. Reading an unusable value fails by itself. A value that is out of
// bounds, or a list with a bad element, can be read, so that a violation still
// stands. To learn whether a pass read one, the rule runs again on a copy of the
// snapshot in which they are all unusable. That costs a sound snapshot nothing.

// A mask makes such copies, and remembers the slots that it hid.
type mask struct {
	hidden    int
	originals map[*value.Value]*value.Value // by the slot of the copy; nil if they are not wanted
}

// slots returns the snapshot with the doubtful fields of its elements made unusable.
func (m *mask) slots(fields []*Field, slots []value.Value) []value.Value {
	masked := slots
	for _, field := range fields {
		before := m.hidden
		v := m.value(slots[field.Slot], false)
		if m.hidden == before {
			continue
		}
		if &masked[0] == &slots[0] {
			masked = slices.Clone(slots)
		}
		masked[field.Slot] = v
	}
	return masked
}

func (m *mask) value(v value.Value, inElement bool) value.Value {
	if !v.Flawed() {
		return v
	}
	switch v.Kind() {
	case value.List:
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = m.value(items[i], true)
		}
		return value.OfList(items).WithFlaw()
	case value.Map:
		pairs := make([]value.Value, 0, 2*len(v.Entries()))
		for _, entry := range v.Entries() {
			pairs = append(pairs, entry.Key, m.value(entry.Value, true))
		}
		return value.OfMap(pairs).WithFlaw()
	case value.Record:
		return m.record(v.Items(), inElement)
	default:
		return v
	}
}

func (m *mask) record(original []value.Value, inElement bool) value.Value {
	slots := slices.Clone(original)
	for i, v := range original {
		if !inElement || !flawedItself(v) {
			slots[i] = m.value(v, inElement)
			continue
		}
		m.hidden++
		slots[i] = value.Value{}
		if m.originals != nil {
			m.originals[&slots[i]] = &original[i]
		}
	}
	return value.OfRecord(slots).WithFlaw()
}

// flawedItself reports whether a value has a flaw outside the records that it holds.
func flawedItself(v value.Value) bool {
	switch {
	case !v.Flawed() || v.Kind() == value.Record:
		return false
	case v.Kind() == value.List:
		return slices.ContainsFunc(v.Items(), flawedItself)
	case v.Kind() == value.Map:
		return slices.ContainsFunc(v.Entries(), func(entry value.Entry) bool { return flawedItself(entry.Value) })
	}
	return true
}

// faultIn evaluates the expression on other slots, and returns what went wrong.
func (e *Expr) faultIn(f *Frame, slots []value.Value) fault {
	own := f.Slots
	f.Slots, f.steps = slots, 0
	e.root.eval(f)
	cause := f.fault
	f.Slots, f.fault = own, fault{}
	return cause
}

func (e *Expr) readsFlawedElement(f *Frame) bool {
	if e.members == nil {
		return false
	}
	var m mask
	masked := m.slots(e.fields, f.Slots)
	if m.hidden == 0 {
		return false
	}
	cause := e.faultIn(f, masked)
	return cause.at != nil && cause.reason != noPrevious
}

// elementFlaw finds the flawed field of an element that the expression reads first.
func (e *Expr) elementFlaw(f *Frame) (Flaw, bool) {
	m := mask{originals: map[*value.Value]*value.Value{}}
	read := m.originals[e.faultIn(f, m.slots(e.fields, f.Slots)).cell]
	if read == nil {
		return Flaw{}, false
	}
	return flawAt(read).among(e.fields, f.Slots)
}

// flawAt searches for the flaw in one slot.
func flawAt(wanted *value.Value) flawSearch {
	return flawSearch{func(_ *ir.Type, _ *Field, cell *value.Value, _ bool) bool { return holdsCell(cell, wanted) }}
}

func holdsCell(cell, wanted *value.Value) bool {
	if cell == wanted || !cell.Flawed() {
		return cell == wanted
	}
	items, entries := cell.Items(), cell.Entries()
	for i := range items {
		if holdsCell(&items[i], wanted) {
			return true
		}
	}
	for i := range entries {
		if holdsCell(&entries[i].Value, wanted) {
			return true
		}
	}
	return false
}
