package eval

import (
	"slices"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// To say where an offending value is, a rule runs again on a copy of the snapshot
// in which each value has an origin. Origins travel with the values through let,
// filter, concat and the rest, so no operation needs to know of them.

// An origin is the place of one value in a document.
type origin struct {
	parent *origin
	steps  Path // from the parent
	value  value.Value
	typ    *ir.Type
	absent bool   // the value is a default, or nil
	isKey  bool   // the value is the key of the member that the path leads to
	other  string // the file and line of the document, unless it is the one being judged
}

func (o *origin) path() Path {
	if o == nil {
		return nil
	}
	return append(o.parent.path(), o.steps...)
}

// name words the place.
func (o *origin) name() string {
	name := o.path().String()
	switch {
	case o.other != "" && name == "":
		return o.other
	case o.other != "":
		return name + " in " + o.other
	case name == "":
		return "the document"
	}
	return name
}

// An originTable numbers origins. Those of the document being judged count up
// from 1, and those of a run count down from -1.
type originTable struct {
	origins []*origin
	ofRun   bool
}

// record copies a record, and gives an origin to each value in it.
func (t *originTable) record(slots []value.Value, record *Entity, parent *origin) []value.Value {
	copied := make([]value.Value, len(slots))
	for slot, field := range record.Read {
		at := &origin{parent: parent, typ: field.Type}
		if parent.typ == nil || parent.typ.Arms == nil {
			at.steps = field.steps()
		}
		copied[slot] = t.copy(slots[slot], field.Record, at)
	}
	return copied
}

// copy gives v the origin at. A run's copy shares no memory with the original,
// and what is flawed in it is unusable, so that no join can pass on it.
func (t *originTable) copy(v value.Value, record *Entity, at *origin) value.Value {
	at.other = at.parent.other
	isArm := at.parent.typ != nil && at.parent.typ.Arms != nil
	at.absent = at.parent.absent || v.IsDefault() || v.Kind() == value.Nil && !isArm
	switch {
	case t.ofRun && flawedItself(v):
		v = value.Value{}
	case v.Kind() == value.Text && t.ofRun:
		v = value.OfText(strings.Clone(v.Text()))
	case v.Kind() == value.Record:
		v = value.OfRecord(t.record(v.Items(), record, at))
	case v.Kind() == value.List:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = t.copy(item, record, &origin{parent: at, steps: elementSteps(v, i), typ: at.typ.Elem})
		}
		v = value.OfList(items)
	case v.Kind() == value.Map:
		pairs := make([]value.Value, 0, 2*len(v.Entries()))
		for _, entry := range v.Entries() {
			steps := Path{keyStep(strings.Clone(entry.Key.Text()))}
			pairs = append(pairs,
				t.copy(entry.Key, nil, &origin{parent: at, steps: steps, typ: textType, isKey: true}),
				t.copy(entry.Value, record, &origin{parent: at, steps: steps, typ: at.typ.Elem}))
		}
		v = value.OfMap(pairs)
	}
	return t.mark(v, at)
}

func (t *originTable) mark(v value.Value, at *origin) value.Value {
	at.value, t.origins = v, append(t.origins, at)
	if t.ofRun {
		return v.WithOrigin(-len(t.origins))
	}
	return v.WithOrigin(len(t.origins))
}

// originOf returns where a value was read, or nil.
func (f *Frame) originOf(v value.Value) *origin {
	switch number := v.Origin(); {
	case number > 0 && f.finder != nil:
		return f.finder.table.origins[number-1]
	case number < 0 && f.Run != nil:
		return f.Run.table.origins[-number-1]
	}
	return nil
}

// trace returns the value of a document that a node's value is, or is mainly
// worked out from. One of the document being judged is preferred. It has no
// origin if there is none.
func (f *Frame) trace(n *node) value.Value {
	if n == nil || n.constant || n.measured != nil || f.steps > MaxSteps {
		return value.Value{}
	}
	f.steps++
	v, _ := f.try(n)
	if v.Origin() != 0 {
		return v
	}
	if items := v.Items(); len(items) > 0 && items[0].Origin() != 0 && (len(items) == 1 && items[0].Origin() > 0 || n.op == "filter") {
		return items[0]
	}
	args := n.args
	switch {
	case n.op == opBind:
		f.bindTraced(n)
		args = []*node{args[1], args[0]}
	case n.op == opInnerLet:
		if inner := f.traceInside(n); inner.Origin() != 0 {
			return inner
		}
		args = args[:1]
	case n.op == opChoice:
		if chosen, _ := f.try(args[0]); chosen.Bool() {
			args = []*node{args[1], args[0]}
		} else {
			args = []*node{args[2], args[0]}
		}
	case n.binds:
		args = args[:1]
	}
	var best value.Value
	for _, arg := range args {
		if found := f.trace(arg); found.Origin() > 0 {
			return found
		} else if best.Origin() == 0 {
			best = found
		}
	}
	return best
}

// traceInside is trace for the body of a record's named expression.
func (f *Frame) traceInside(n *node) value.Value {
	record, _ := f.try(n.args[0])
	if record.Kind() != value.Record {
		return value.Value{}
	}
	outer := f.Slots
	defer func() { f.Slots = outer }()
	f.Slots = record.Items()
	return f.trace(n.args[1])
}

// bindTraced gives the variable of a let its value, with the origin that it is worked out from.
func (f *Frame) bindTraced(n *node) {
	v, ok := f.try(n.args[0])
	if ok && v.Origin() == 0 {
		v = v.WithOrigin(f.trace(n.args[0]).Origin())
	}
	f.locals[n.local] = v
}
