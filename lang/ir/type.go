package ir

import (
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/value"
)

// A TypeKind is the shape of a type.
type TypeKind uint8

// The kinds of type. Only expressions have Nothing, DurationType and VersionType.
const (
	Nothing TypeKind = iota // of nil, and of the elements of []
	BooleanType
	IntegerType
	NumberType
	TextType
	ScalarType
	TimestampType
	DurationType
	SequenceType
	MapType
	RecordType
	AnyType // of a value that can only be present
	VersionType
)

// A Type is the type of a field or of an expression.
type Type struct {
	Kind     TypeKind
	Optional bool
	Word     string   // the name as written, where a kind has several; a record's entity
	Elem     *Type    // of a sequence or a map
	Lo, Hi   Bound    // of range(..) and integer(..)
	Choices  []string // of one_of(..)
	// Arms are the types of either(..), which is a record with an optional field for each.
	Arms []*Type
	At   diag.Span
}

// A Bound is one end of a numeric type. The IR keeps its spelling.
type Bound struct {
	Value value.Value
	Text  string
}

// Bounded reports whether the type has bounds.
func (t *Type) Bounded() bool { return t.Lo.Value.Usable() }

// Numeric reports whether the type is an integer or a number.
func (t *Type) Numeric() bool { return t.Kind == IntegerType || t.Kind == NumberType }

// Textual reports whether values of the type are text.
func (t *Type) Textual() bool { return t.Kind == TextType || t.Kind == ScalarType }

// Admits reports whether a scalar is within the type's bounds or choices.
func (t *Type) Admits(v value.Value) bool {
	switch {
	case t.Bounded():
		return value.Compare(v, t.Lo.Value) >= 0 && value.Compare(v, t.Hi.Value) <= 0
	case t.Choices != nil:
		return slices.Contains(t.Choices, v.Text())
	}
	return true
}

// String writes the type as in the IR.
func (t *Type) String() string {
	word := t.Word
	if word == "" {
		word = [...]string{"nil", "boolean", "integer", "number", "text", "scalar", "timestamp", "duration", "sequence", "map", "", "any", "version"}[t.Kind]
	}
	switch {
	case t.Arms != nil:
		arms := make([]string, len(t.Arms))
		for i, arm := range t.Arms {
			arms[i] = arm.String()
		}
		word = "either(" + strings.Join(arms, ", ") + ")"
	case t.Elem != nil:
		word += "(" + t.Elem.String() + ")"
	case t.Bounded():
		word += "(" + t.Lo.Text + ".." + t.Hi.Text + ")"
	case t.Choices != nil:
		quoted := make([]string, len(t.Choices))
		for i, choice := range t.Choices {
			quoted[i] = string(AppendJSON(nil, value.OfText(choice)))
		}
		word += "(" + strings.Join(quoted, ", ") + ")"
	}
	if t.Optional && t.Kind != Nothing {
		return "optional " + word
	}
	return word
}

// Parts returns the type, and each type inside it.
func (t *Type) Parts() (parts []*Type) {
	t.Walk(func(part *Type) { parts = append(parts, part) })
	return parts
}
