package snapshot

import (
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
