package snapshot

import (
	"fmt"
	"strconv"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// otherShape reads the valid JSON from i to end, which is not of the shape's own
// kind. The types that have several shapes are read here, off the common path.
func (d *Decoder) otherShape(s *shape, i, end, depth int) (value.Value, int) {
	var v value.Value
	switch {
	case s.kind == ir.AnyType:
		v = value.OfText(d.data[i:end])
	case s.arms != nil:
		v = d.either(s, i, depth)
	case s.several != nil:
		v = d.single(s.elem, i, depth)
	case s.record != nil && (s.record.whole != nil || s.record.takes(d.at(i))):
		v = d.otherRecord(s.record, i, end, depth)
	case s.kind == ir.IntegerType && d.InYAML:
		v = octal(d.data[i:end])
		if v.Usable() {
			d.octals = append(d.octals, [2]int{i, end})
		}
		v = withFlaw(v, v.Usable() && s.limited != nil && !s.limited.Admits(v))
	}
	switch {
	case d.err != nil:
		return value.Value{}, stop
	case !v.Usable():
		return value.Unusable(value.Unreadable, d.data[i:end]), end
	}
	return v, end
}

// either returns a record with the value in the slot of its arm, and nil in the others.
func (d *Decoder) either(s *shape, i, depth int) value.Value {
	arm := s.several.Arm(kindAt(d.at(i)))
	if arm < 0 {
		return value.Value{}
	}
	held, _ := d.value(s.arms[arm], i, depth)
	slots, ok := d.allocate(len(s.arms), i)
	if !ok || !held.Usable() {
		return value.Value{}
	}
	for slot := range slots {
		slots[slot] = value.OfNil()
	}
	slots[arm] = held
	return withFlaw(value.OfRecord(slots), held.Flawed())
}

// single returns a list of the one element at i.
func (d *Decoder) single(elem *shape, i, depth int) value.Value {
	item, _ := d.value(elem, i, depth)
	items, ok := d.allocate(1, i)
	if !ok || !item.Usable() {
		return value.Value{}
	}
	items[0] = item
	return withFlaw(value.OfList(items).AsSingle(), item.Flawed())
}

// kindAt returns the kind of the JSON value, other than null, that starts with a byte.
func kindAt(first byte) value.Kind {
	switch first {
	case '"':
		return value.Text
	case '[':
		return value.List
	case '{':
		return value.Map
	case 't', 'f':
		return value.Bool
	}
	return value.Number
}

// octal reads a JSON string such as "0644", which is how YAML's 0644 arrives.
func octal(raw string) value.Value {
	if digits, ok := strings.CutPrefix(raw, `"0`); ok {
		if n, err := strconv.ParseUint(digits[:len(digits)-1], 8, 63); err == nil {
			return value.OfInt(int64(n))
		}
	}
	return value.Value{}
}

// OctalsInDecimal returns the last document with each octal number that was read as one
// written in decimal, at the same offset. It returns nil if there was none.
func (d *Decoder) OctalsInDecimal() []byte {
	if len(d.octals) == 0 {
		return nil
	}
	text := []byte(d.data)
	for _, span := range d.octals {
		n, _ := octal(d.data[span[0]:span[1]]).Int()
		copy(text[span[0]:], fmt.Sprintf("%-*d", span[1]-span[0], n))
	}
	return text
}

// takes reports whether a layout can read a document that starts with a byte.
func (l *layout) takes(first byte) bool {
	return first == '{' || first == '[' && (l.whole != nil || l.root.positions != nil)
}

// otherRecord reads a record from the valid JSON from i to end, which is not an object.
func (d *Decoder) otherRecord(l *layout, i, end, depth int) value.Value {
	slots, ok := d.allocate(len(l.fields), i)
	clear(slots)
	if !ok || d.path(l.root, slots, i, depth) < 0 || !d.readWhole(l, slots, i, depth) {
		return value.Value{}
	}
	return complete(l.fields, slots, d.data[i:end])
}

// readWhole reads the fields that are from ".", and reports whether it could.
func (d *Decoder) readWhole(l *layout, slots []value.Value, i, depth int) bool {
	for _, m := range l.whole {
		slots[m.slot], _ = d.value(m.shape, i, depth)
	}
	return d.err == nil
}

// readList is readBare for a document that is a list.
func (d *Decoder) readList(o *offer, start int, offered bool) {
	end := d.skip(&d.astray, start, 0)
	for _, e := range o.entities {
		if d.finish(end) && (!offered || e.layout.takes('[')) {
			if state := d.otherRecord(e.layout, start, end, 0); d.err == nil {
				d.add(e, state).Offered = offered
			}
		}
	}
}
