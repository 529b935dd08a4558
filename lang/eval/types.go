package eval

import (
	"continuum/lang/ir"
	"continuum/lang/value"
)

func optional(t *ir.Type) *ir.Type { return withOptional(t, true) }
func required(t *ir.Type) *ir.Type { return withOptional(t, false) }

func withOptional(t *ir.Type, mayBeNil bool) *ir.Type {
	if t.Optional == mayBeNil {
		return t
	}
	changed := *t
	changed.Optional = mayBeNil
	return &changed
}

func sequenceOf(elem *ir.Type) *ir.Type { return &ir.Type{Kind: ir.SequenceType, Elem: elem} }

// join returns the type that holds the values of both, or nil if they are of
// different kinds.
func join(a, b *ir.Type) *ir.Type {
	var joined *ir.Type
	switch {
	case a == b || b.Kind == ir.Nothing:
		joined = a
	case a.Kind == ir.Nothing:
		joined = b
	case a.Kind == ir.IntegerType && b.Kind == ir.IntegerType:
		joined = integerType
	case a.Numeric() && b.Numeric():
		joined = numberType
	case a.Textual() && b.Textual():
		joined = textType
	case a.Kind != b.Kind || a.Kind == ir.RecordType && a.Word != b.Word:
		return nil
	case a.Elem != nil:
		elem := join(a.Elem, b.Elem)
		if elem == nil {
			return nil
		}
		joined = &ir.Type{Kind: a.Kind, Elem: elem}
	case a.Kind == ir.RecordType && a.At != b.At:
		joined = &ir.Type{Kind: ir.RecordType, Word: a.Word, Arms: a.Arms} // of no one holder
	default:
		joined = a
	}
	return withOptional(joined, a.Optional || b.Optional)
}

// TypeOf returns the type of a literal, or nil if a list or a map in it mixes
// kinds of value.
func TypeOf(v value.Value) *ir.Type {
	switch v.Kind() {
	case value.Bool:
		return booleanType
	case value.Text:
		return textType
	case value.Number:
		if _, whole := v.Int(); whole {
			return integerType
		}
		return numberType
	case value.List, value.Map:
		kind, items := ir.SequenceType, v.Items()
		if v.Kind() == value.Map {
			kind = ir.MapType
			for _, entry := range v.Entries() {
				items = append(items, entry.Value)
			}
		}
		elem := nothingType
		for _, item := range items {
			typ := TypeOf(item)
			if typ == nil {
				return nil
			}
			elem = join(elem, typ)
			if elem == nil {
				return nil
			}
		}
		return &ir.Type{Kind: kind, Elem: elem}
	default:
		return nil
	}
}

// A class is the set of types that an operation takes.
type class struct {
	name  string
	kinds uint16
}

const (
	numericKinds = 1<<ir.IntegerType | 1<<ir.NumberType
	textKinds    = 1<<ir.TextType | 1<<ir.ScalarType
	timeKinds    = 1<<ir.TimestampType | 1<<ir.DurationType
)

var (
	booleans  = class{"true or false", 1 << ir.BooleanType}
	integers  = class{"an integer", 1 << ir.IntegerType}
	numbers   = class{"a number", numericKinds}
	amounts   = class{"a number or a duration", numericKinds | 1<<ir.DurationType}
	texts     = class{"text", textKinds}
	ordered   = class{"a number, text or a time", numericKinds | textKinds | timeKinds | 1<<ir.VersionType}
	scalars   = class{"a number, text, a time or a boolean", numericKinds | textKinds | timeKinds | 1<<ir.BooleanType | 1<<ir.VersionType}
	sequences = class{"a sequence", 1 << ir.SequenceType}
	tables    = class{"a map", 1 << ir.MapType}
	sized     = class{"text, a sequence or a map", textKinds | 1<<ir.SequenceType | 1<<ir.MapType}
	sliceable = class{"text or a sequence", textKinds | 1<<ir.SequenceType}
	numerals  = class{"a number or text", numericKinds | textKinds}
)

func (c class) has(t *ir.Type) bool { return t.Kind == ir.Nothing || c.kinds&(1<<t.Kind) != 0 }

// holdsRecords reports whether a value of the type has fields that may not
// have been decoded.
func holdsRecords(t *ir.Type) bool {
	for t.Elem != nil {
		t = t.Elem
	}
	return t.Kind == ir.RecordType
}

// holdsAny reports whether a type is any, or a collection of it.
func holdsAny(t *ir.Type) bool {
	for t.Elem != nil {
		t = t.Elem
	}
	return t.Kind == ir.AnyType
}

// unbounded returns the type of a result computed from values of t.
func unbounded(t *ir.Type) *ir.Type {
	switch t.Kind {
	case ir.IntegerType, ir.Nothing:
		return integerType
	case ir.NumberType:
		return numberType
	}
	return required(t)
}
