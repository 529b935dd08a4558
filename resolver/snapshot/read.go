package snapshot

import (
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// object reads the wanted members of the object at i into slots, and checks
// the rest.
func (d *Decoder) object(o *object, slots []value.Value, i, depth int) int {
	if depth > MaxDepth {
		return d.fail(i, TooDeep)
	}
	at, outer, object := &d.trails[o.id], len(d.keys), i
	for i++; i >= 0; {
		at, i = d.take(at, o, i)
		if i < 0 || at.closes {
			break
		}
		start := i
		for _, m := range at.uses {
			if m.role != roleField {
				i = d.special(m, slots, start, depth, object)
			} else if slot := &slots[m.slot]; slot.Kind() == value.Absent {
				*slot, i = d.value(m.shape, start, depth)
			} else {
				i = start // a near key has spoilt it
			}
			if i < 0 {
				return stop
			}
		}
		if i == start {
			i = d.skip(at, start, depth)
		}
	}
	return d.close(i, outer)
}

// special reads a member that is not a field. It may return i, for "skip it".
func (d *Decoder) special(m *member, slots []value.Value, i, depth, object int) int {
	switch m.role {
	case roleNear:
		d.nearKey(m, slots, object)
		return i
	case roleTelltale:
		d.telltales += m.slot
		if d.telltales >= surelySnapshot {
			return stop
		}
		return i
	case rolePath:
		return d.path(m.inner, slots, i, depth)
	case roleState:
		if entity := d.plan.entity(slots[entitySlot].Text()); entity != nil && d.at(i) == '{' {
			var end int
			slots[m.slot], end = d.record(entity.layout, i, depth+1)
			d.deferred[m.slot] = i
			return end
		}
	}
	end := d.skip(&d.astray, i, depth)
	if end >= 0 {
		slots[m.slot], d.deferred[m.slot] = value.Unusable(value.Unreadable, d.data[i:end]), i
	}
	return end
}

// path reads the fields that lie behind a key. It may return i, for "skip it".
func (d *Decoder) path(o *object, slots []value.Value, i, depth int) int {
	var end int
	blocked := o.slots
	switch c := d.at(i); {
	case c == '{':
		return d.object(o, slots, i, depth+1)
	case c == 'n':
		return i
	case c == '[' && o.positions != nil:
		end, blocked = d.positions(o, slots, i, depth+1), o.named
	default:
		end = d.skip(&d.astray, i, depth)
	}
	if end < 0 {
		return stop
	}
	// Were these left absent, their defaults would hide the mistake.
	for _, slot := range blocked {
		slots[slot] = value.Unusable(value.Blocked, d.data[i:end])
	}
	return end
}

// positions reads the wanted elements of the list at i into slots, and checks the rest.
func (d *Decoder) positions(o *object, slots []value.Value, i, depth int) int {
	i, more := d.openList(i, depth)
	for position := 0; more; position++ {
		end := d.skip(&d.astray, i, depth)
		for _, m := range o.positions[position] {
			if end < 0 {
				break
			}
			if m.role == rolePath {
				d.path(m.inner, slots, i, depth)
			} else if slots[m.slot].Kind() == value.Absent {
				slots[m.slot], _ = d.value(m.shape, i, depth)
			}
		}
		if d.err != nil {
			return stop
		}
		i, more = d.advance(end, ']', false)
	}
	return i
}

// value reads the JSON at i as a shape. What does not fit is Unreadable.
func (d *Decoder) value(s *shape, i, depth int) (v value.Value, end int) {
	switch c := d.at(i); {
	case c == '"':
		var text string
		end = plainEnd(d.data, i+1)
		if d.at(end) != '"' {
			text, end = d.restOfText(i, end, true)
		} else if s.kind == ir.TextType && s.limited == nil {
			return value.OfText(d.data[i+1 : end]), end + 1 // the commonest value of all
		} else {
			text, end = d.data[i+1:end], end+1
		}
		if s.kind == ir.TextType {
			v = value.OfText(text)
		} else {
			v = fromText(text, s.kind)
		}
	case c-'0' < 10 || c == '-':
		v, end = d.number(i)
		if end >= 0 && (s.kind != ir.NumberType || !v.Usable()) {
			v = fromNumber(v, d.data[i:end], s.kind)
		}
	case c == '{' && s.kind == ir.RecordType:
		return d.record(s.record, i, depth+1)
	case c == '{' && s.kind == ir.MapType:
		return d.mapOf(s, i, depth+1)
	case c == '[' && s.kind == ir.SequenceType:
		return d.list(s.elem, i, depth+1)
	case c == 'n' && s.kind == ir.AnyType:
		return value.OfText("null"), d.literal(i, "null")
	case c == 'n' && s.nilable:
		return value.OfNil(), d.literal(i, "null")
	case c == 'n':
		return value.Unusable(value.Null, ""), d.literal(i, "null")
	case c == 't' && s.kind == ir.BooleanType:
		return value.OfBool(true), d.literal(i, "true")
	case c == 'f' && s.kind == ir.BooleanType:
		return value.OfBool(false), d.literal(i, "false")
	default:
		end = d.skip(&d.astray, i, depth)
		if end >= 0 && s.kind == ir.ScalarType && (c == 't' || c == 'f') {
			v = value.OfText(d.data[i:end])
		}
	}
	switch {
	case end < 0:
		return value.Value{}, stop
	case v.IsLong() && !d.charge(longNumberCost, i):
		return value.Value{}, stop
	case !v.Usable() || v.IsLong() && s.kind == ir.IntegerType:
		return d.otherShape(s, i, end, depth)
	case s.limited != nil && !s.limited.Admits(v):
		return v.WithFlaw(), end
	}
	return v, end
}

func fromText(text string, kind ir.TypeKind) value.Value {
	switch kind {
	case ir.ScalarType:
		return value.OfText(text)
	case ir.NumberType, ir.IntegerType:
		return fromNumber(value.Value{}, text, kind)
	case ir.BooleanType:
		if isTrue := strings.EqualFold(text, "true"); isTrue || len(text) == len("false") && strings.EqualFold(text, "false") {
			return value.OfBool(isTrue)
		}
	case ir.TimestampType:
		if t, ok := eval.ParseTimestamp(text); ok {
			return value.OfTime(t)
		}
	}
	return value.Value{}
}

// fromNumber converts a number; v is Absent if raw has not been parsed. A long
// one is returned whatever is wanted, for the caller to count.
func fromNumber(v value.Value, raw string, kind ir.TypeKind) value.Value {
	switch kind {
	case ir.ScalarType:
		return value.OfText(raw)
	case ir.NumberType, ir.IntegerType:
		if !v.Usable() {
			v = value.ParseNumber(raw)
		}
		if kind == ir.NumberType || v.IsLong() {
			return v
		}
		if n, whole := v.Int(); whole {
			return value.OfInt(n)
		}
	}
	return value.Value{}
}

func (d *Decoder) record(l *layout, i, depth int) (value.Value, int) {
	slots, ok := d.allocate(len(l.fields), i)
	if !ok {
		return value.Value{}, stop
	}
	clear(slots)
	end := d.object(l.root, slots, i, depth)
	if end < 0 || l.whole != nil && !d.readWhole(l, slots, i, depth-1) {
		return value.Value{}, stop
	}
	return complete(l.fields, slots, d.data[i:end]), end
}

// complete fills in the fields that the object did not give.
func complete(fields []*eval.Field, slots []value.Value, object string) value.Value {
	flawed := false
	for i := range slots {
		slot := &slots[i]
		if !slot.Flawed() {
			continue
		}
		switch kind, field := slot.Kind(), fields[i]; {
		case kind > value.Null:
		case field.Default.Usable():
			*slot = field.Default
		case field.Type.Optional:
			*slot = value.OfNil()
		case kind == value.Absent:
			*slot = value.Unusable(value.Absent, object)
		}
		flawed = flawed || slot.Flawed()
	}
	return withFlaw(value.OfRecord(slots), flawed)
}

func withFlaw(v value.Value, flawed bool) value.Value {
	if flawed {
		return v.WithFlaw()
	}
	return v
}

func (d *Decoder) list(elem *shape, i, depth int) (value.Value, int) {
	outer, flawed := len(d.pending), false
	i, more := d.openList(i, depth)
	for more && d.room(i) {
		item, end := d.value(elem, i, depth)
		d.pending, flawed = append(Reserve(d.pending, 1, maxPending), item), flawed || item.Flawed()
		i, more = d.advance(end, ']', false)
	}
	items, end := d.settle(outer, i)
	return withFlaw(value.OfList(items), flawed), end
}

func (d *Decoder) mapOf(s *shape, i, depth int) (value.Value, int) {
	if depth > MaxDepth {
		return value.Value{}, d.fail(i, TooDeep)
	}
	at, outer, outerKeys, flawed := &d.trails[s.trail], len(d.pending), len(d.keys), false
	for i++; i >= 0; {
		at, i = d.take(at, nil, i)
		if i < 0 || at.closes || !d.room(i) {
			break
		}
		key := value.OfText(at.key) // reading the item may overwrite the step
		item, end := d.value(s.elem, i, depth)
		d.pending, flawed, i = append(Reserve(d.pending, 2, maxPending), key, item), flawed || item.Flawed(), end
	}
	pairs, end := d.settle(outer, d.close(i, outerKeys))
	return withFlaw(value.OfMap(pairs), flawed), end
}

// maxPending allows for the open lists and maps each taking a last element.
const maxPending = MaxValues + 2*MaxDepth

// room reports whether one more value may be kept.
func (d *Decoder) room(offset int) bool {
	if d.kept+len(d.pending) > MaxValues {
		d.failf(offset, "the rules would read more than the limit of %d values from this document", MaxValues)
	}
	return d.err == nil
}

// longNumberCost is the memory, in values, of a number that 64 bits cannot hold.
const longNumberCost = 9

func (d *Decoder) charge(values, offset int) bool {
	d.kept += values
	return d.room(offset)
}

// settle moves the elements of a finished list to where they will stay.
func (d *Decoder) settle(outer, end int) ([]value.Value, int) {
	elements := d.pending[outer:]
	d.pending = d.pending[:outer]
	if end < 0 || d.err != nil {
		return nil, stop
	}
	items, ok := d.allocate(len(elements), end)
	if !ok {
		return nil, stop
	}
	copy(items, elements)
	return items, end
}

// allocate takes values from the arena, which is used again for each document.
// One that is outgrown stays alive for as long as its values do.
func (d *Decoder) allocate(n, offset int) ([]value.Value, bool) {
	if !d.charge(n, offset) {
		return nil, false
	}
	used := len(d.arena)
	if used+n > cap(d.arena) {
		const largest = 1 << 16
		d.arena, used = make([]value.Value, 0, max(n, min(2*d.kept, largest), 16)), 0
	}
	d.arena = d.arena[:used+n]
	return d.arena[used : used+n : used+n], true
}
