package eval

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/value"
)

// Most rules set a field beside constants. The closures here read the field
// where it lies, and so do all of such a rule in one call.
//
// The functions that make them are not inlined, since the compiler would then
// stop inlining the calls inside the closures.

// A place is a slot of the snapshot, or of a record in a variable.
type place struct{ local, slot int }

const ofSnapshot = -1

// absent stands for a slot of a record that could not be read. Nothing writes it.
var absent value.Value

func (p place) in(f *Frame) *value.Value {
	if p.local == ofSnapshot {
		return &f.Slots[p.slot]
	}
	if slots := f.locals[p.local].Items(); p.slot < len(slots) {
		return &slots[p.slot]
	}
	return &absent
}

func fieldNode(source ast.Node, field *Field) *node {
	return (&node{op: opName, source: source, typ: field.Type}).readFrom(place{ofSnapshot, field.Slot})
}

//go:noinline
func (n *node) readFrom(p place) *node {
	if !n.typ.Optional {
		n.place = &p
	}
	at := p
	n.eval = func(f *Frame) value.Value {
		v := at.in(f)
		if v.Usable() {
			return *v
		}
		return f.failAt(n, v)
	}
	n.test = func(f *Frame) bool {
		v := at.in(f)
		if !v.Usable() {
			f.failAt(n, v)
		}
		return v.Bool()
	}
	return n
}

// against returns the test of a placed field beside a constant, or nil.
//
//go:noinline
func (n *node) against(op string, fixed value.Value) func(*Frame) bool {
	at, wanted, equal := *n.place, outcomesOf(op), op == "=="
	switch kind := fixed.Kind(); {
	case kind == value.Number && !fixed.IsLong():
		return func(f *Frame) bool {
			if v := at.in(f); v.Kind() == value.Number && !v.IsLong() {
				return wanted.has(value.Compare(*v, fixed))
			}
			return wanted.has(f.compare(n, n.eval(f), fixed))
		}
	case kind == value.Text && (equal || op == "!="):
		text := fixed.Text()
		return func(f *Frame) bool {
			if v := at.in(f); v.Kind() == value.Text {
				return v.Text() == text == equal
			}
			return n.eval(f).Bool()
		}
	case kind == value.Bool:
		want := fixed.Bool() == equal
		return func(f *Frame) bool {
			if v := at.in(f); v.Kind() == value.Bool {
				return v.Bool() == want
			}
			return n.eval(f).Bool()
		}
	}
	return nil
}

// between returns the test that a placed number is from lo to hi.
//
//go:noinline
func (n *node) between(lo, hi value.Value) func(*Frame) bool {
	at := *n.place
	return func(f *Frame) bool {
		if v := at.in(f); v.Kind() == value.Number {
			return value.Compare(*v, lo) >= 0 && value.Compare(*v, hi) <= 0
		}
		return n.eval(f).Bool()
	}
}

// amongWords returns the test that placed text is one of a few words.
//
//go:noinline
func (n *node) amongWords(words []string) func(*Frame) bool {
	at := *n.place
	return func(f *Frame) bool {
		if v := at.in(f); v.Kind() == value.Text {
			return slices.Contains(words, v.Text())
		}
		return n.eval(f).Bool()
	}
}
