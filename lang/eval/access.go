package eval

import (
	"cmp"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// member lowers a.b, a?.b and a[b].
func (l *lowering) member(s *ast.MemberNode) *node {
	base, key := l.lower(s.Node), l.lower(s.Property)
	if base == nil || key == nil {
		return nil
	}
	if base.typ.Kind != ir.RecordType {
		return l.step(s, base, s.Optional, func(n *node) func(*Frame, value.Value) value.Value { return l.element(n, key) })
	}
	record := l.scope.Entities[base.typ.Word]
	n := l.step(s, base, s.Optional, func(n *node) func(*Frame, value.Value) value.Value { return l.recordMember(n, record, key) })
	if n != nil && n.op == opMember && base.op == opVariable && !base.typ.Optional {
		n.readFrom(place{base.local, record.Field(key.value.Text()).Slot})
	}
	return n
}

// step lowers something taken out of base. describe sets the node's type, and
// returns how to take it, or nil.
func (l *lowering) step(source ast.Node, base *node, mayBeNil bool, describe func(*node) func(*Frame, value.Value) value.Value) *node {
	mayBeNil = mayBeNil || base.chained
	if !mayBeNil {
		base = present(base)
	}
	n := &node{op: opMember, source: source, args: []*node{base}}
	take := describe(n)
	if take == nil {
		return nil
	}
	if mayBeNil {
		n.typ, n.chained, n.lookup = optional(n.typ), true, false
	}
	eval := base.eval
	n.eval = func(f *Frame) value.Value {
		v := eval(f)
		if v.Kind() != value.Nil {
			v = take(f, v)
		}
		if mayBeNil && v.Kind() == value.Nil {
			return value.OfNil() // guarded, and so no longer notFound
		}
		return v
	}
	if n.op == opInnerLet {
		return n.complete()
	}
	return l.fold(n)
}

func (l *lowering) recordMember(n *node, record *Entity, key *node) func(*Frame, value.Value) value.Value {
	if !key.constant || !key.typ.Textual() {
		l.errorIn(key, "a field of %s is chosen by its name, and %s is not fixed text", record.Name, key.text()).
			WithFix("where the keys vary, declare a map(…)")
		return nil
	}
	name := key.value.Text()
	if !record.Has(name) {
		l.errorf(key.source, "%s has no field %s", record.Name, key.text()).
			WithFix(cmp.Or(shapeFix(n.args[0].typ), l.scope.Diags.DidYouMean(name, record.Names())))
		return nil
	}
	field := record.Field(name)
	if field == nil {
		return l.recordLet(n, record, key)
	}
	if field.Type == nil {
		return nil
	}
	record.Use(field)
	l.addMember(member{n.args[0].typ.At, field})
	n.typ = field.Type
	slot := field.Slot
	return func(f *Frame, v value.Value) value.Value {
		slots := v.Items()
		if slot >= len(slots) {
			return f.fail(n, unusableField)
		}
		if !slots[slot].Usable() {
			return f.failAt(n, &slots[slot])
		}
		return slots[slot]
	}
}

func (l *lowering) recordLet(n *node, record *Entity, key *node) func(*Frame, value.Value) value.Value {
	e := l.scope.let(record, key.value.Text(), l.nesting)
	if e == nil {
		return nil
	}
	if e.OverTime() {
		l.errorf(key.source, "%s reads history, and a record inside a snapshot has none", key.text())
		return nil
	}
	if e.leavesOneOut() {
		l.errorf(key.source, "%s uses others(…), which is about the document being judged and not about a record", key.text()).
			WithFix("write the condition out here, with every(…)")
		return nil
	}
	l.includeNamed(&e.uses, func(field *Field) { l.addMember(member{n.args[0].typ.At, field}) })
	l.depth = max(l.depth, e.depth+1)
	body, cost := e.root, min(e.cost, MaxNodes)
	n.op, n.typ, n.lookup, n.args = opInnerLet, body.typ, body.lookup, append(n.args, body)
	return func(f *Frame, v value.Value) value.Value {
		if v.Kind() != value.Record {
			return f.fail(n, unusableField)
		}
		if !f.spend(n, cost) {
			return value.Value{}
		}
		outer := f.Slots
		f.Slots = v.Items()
		result := body.eval(f)
		f.Slots, f.fault.loop = outer, nil // a loop in there means nothing out here
		return result
	}
}

// element looks a key up in a map, or an index in a sequence.
func (l *lowering) element(n *node, key *node) func(*Frame, value.Value) value.Value {
	base := n.args[0]
	want := integers
	switch {
	case base.typ.Kind == ir.MapType:
		want = texts
	case base.typ.Kind != ir.SequenceType || key.constant && key.typ.Textual():
		d := l.errorf(key.source, "%s is %s, which has no member %s", base.text(), base.typ, key.text())
		if base.typ.Kind == ir.SequenceType {
			d.Fix = "to test each element, write all(" + base.text() + ", ." + key.value.Text() + " …)"
		}
		return nil
	}
	key = l.require(key, want, "an index")
	if key == nil {
		return nil
	}
	n.typ, n.lookup, n.args = optional(base.typ.Elem), true, append(n.args, key)
	if base.typ.Kind == ir.MapType {
		return func(f *Frame, v value.Value) value.Value {
			if item, has := f.lookup(n, v, key.eval(f).Text()); has {
				return f.usable(n, item)
			}
			return notFound()
		}
	}
	return func(f *Frame, v value.Value) value.Value {
		index, _ := key.eval(f).Int()
		return f.itemAt(n, v.Items(), index)
	}
}

// lookup is Value.Lookup, with a charge for a long key.
func (f *Frame) lookup(n *node, table value.Value, key string) (value.Value, bool) {
	if len(key) >= bytesReadPerStep && !f.spend(n, len(key)/bytesMadePerStep) {
		return value.Value{}, false
	}
	return table.Lookup(key)
}

// itemAt counts a negative index from the end, and finds nothing past either end.
func (f *Frame) itemAt(n *node, items []value.Value, index int64) value.Value {
	if index < 0 {
		index += int64(len(items))
	}
	if index < 0 || index >= int64(len(items)) {
		return notFound()
	}
	return f.usable(n, items[index])
}

func (f *Frame) usable(n *node, v value.Value) value.Value {
	if v.Usable() {
		return v
	}
	return f.fail(n, unusableField)
}

// slice lowers a[from:to]. As in expr, ends past the value are moved to it.
func (l *lowering) slice(s *ast.SliceNode) *node {
	base := l.lower(s.Node)
	if l.require(base, sliceable, "a slice") == nil {
		return nil
	}
	ends := [2]*node{literalNode(s, integerType, value.OfInt(0)), literalNode(s, integerType, value.OfInt(1<<62))}
	for i, source := range [2]ast.Node{s.From, s.To} {
		if source != nil {
			ends[i] = l.operand(source, integers, "a slice")
			if ends[i] == nil {
				return nil
			}
		}
	}
	clamp := func(f *Frame, length int) (from, to int64) {
		at := func(end *node) int64 {
			i, _ := end.eval(f).Int()
			if i < 0 {
				i += int64(length)
			}
			return min(max(i, 0), int64(length))
		}
		from, to = at(ends[0]), at(ends[1])
		return min(from, to), to
	}
	return l.step(s, base, s.Optional, func(n *node) func(*Frame, value.Value) value.Value {
		n.args = append(n.args, ends[:]...)
		if base.typ.Textual() {
			n.typ = textType
			return func(f *Frame, v value.Value) value.Value {
				text := v.Text()
				if !f.spend(n, len(text)/bytesReadPerStep) {
					return value.Value{}
				}
				if utf8.RuneCountInString(text) == len(text) {
					from, to := clamp(f, len(text))
					return value.OfText(text[from:to])
				}
				if !f.spend(n, len(text)/2) {
					return value.Value{}
				}
				runes := []rune(text)
				from, to := clamp(f, len(runes))
				return value.OfText(string(runes[from:to]))
			}
		}
		n.typ = required(base.typ)
		return func(f *Frame, v value.Value) value.Value {
			from, to := clamp(f, len(v.Items()))
			return value.OfList(v.Items()[from:to])
		}
	})
}
