package eval

import (
	"slices"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// Members returns a boolean field for each value that a set may hold, or nil for
// any other field. A search tracks those, and they have no slots of their own.
func (f *Field) Members() []*Field {
	if f.members == nil && f.Type != nil && f.Type.IsSet() {
		for _, choice := range f.Type.Elem.Choices {
			f.members = append(f.members, &Field{Name: f.Name + "." + choice, Type: booleanType, Set: f, Member: choice})
		}
	}
	return f.members
}

// Store puts a field's value in a frame. A set keeps its members in the order of its type.
func (f *Field) Store(frame *Frame, v value.Value) {
	if f.Set == nil {
		frame.Slots[f.Slot] = v
		return
	}
	slot := &frame.Slots[f.Set.Slot]
	held, members := slot.Items(), []value.Value{}
	for _, choice := range f.Set.Type.Elem.Choices {
		has := len(held) > 0 && held[0].Text() == choice
		if has {
			held = held[1:]
		}
		if choice == f.Member && v.Bool() || choice != f.Member && has {
			members = append(members, value.OfText(choice))
		}
	}
	*slot = value.OfList(members)
}

// Load puts a state in a frame. Fields has the members of each set together and
// in order, and code gives the value of the field at an index.
func Load(frame *Frame, fields []*Field, code func(index int) int64) {
	for i := 0; i < len(fields); {
		set := fields[i].Set
		if set == nil {
			frame.Slots[fields[i].Slot] = Decode(code(i), fields[i].Type)
			i++
			continue
		}
		members := []value.Value{}
		for _, choice := range set.Type.Elem.Choices {
			if code(i) != 0 {
				members = append(members, value.OfText(choice))
			}
			i++
		}
		frame.Slots[set.Slot] = value.OfList(members)
	}
}

// set returns the members of the set that a node names, or nil.
func (d deriver) set(n *node) []*Field {
	if field := d.field(n); field != nil {
		return field.Members()
	}
	return nil
}

// inSet derives a test of whether a set holds some text.
func (d deriver) inSet(subject *node, members []*Field) *Term {
	if subject.constant {
		at := slices.IndexFunc(members, func(member *Field) bool { return member.Member == subject.value.Text() })
		if at < 0 {
			return ConstTerm(0)
		}
		return VarTerm(d.place(members[at]))
	}
	if d.field(subject) == nil || subject.typ.Kind != ir.TextType || subject.typ.Choices == nil {
		return nil
	}
	cases := []*Term{ConstTerm(0)}
	for _, member := range members {
		if code := slices.Index(subject.typ.Choices, member.Member); code >= 0 {
			is := NewTerm(Equal, VarTerm(d.place(d.field(subject))), ConstTerm(int64(code)))
			cases = append(cases, NewTerm(And, is, VarTerm(d.place(member))))
		}
	}
	return balanced(Or, cases)
}

func (d deriver) sizeOfSet(members []*Field) *Term {
	terms := make([]*Term, len(members))
	for i, member := range members {
		terms[i] = VarTerm(d.place(member))
	}
	return balanced(Add, append(terms, ConstTerm(0)))
}

// balanced joins terms in a shallow tree.
func balanced(op TermOp, terms []*Term) *Term {
	if len(terms) == 1 {
		return terms[0]
	}
	return NewTerm(op, balanced(op, terms[:len(terms)/2]), balanced(op, terms[len(terms)/2:]))
}
