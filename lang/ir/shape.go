package ir

import "continuum/lang/value"

// OneOrMany is the Word of a sequence that a document may also give as a single element.
const OneOrMany = "one_or_many"

// TakesOne reports whether the type is one_or_many(..).
func (t *Type) TakesOne() bool { return t.Kind == SequenceType && t.Word == OneOrMany }

// ArmName returns the field through which an either(..) gives a value of this type.
func (t *Type) ArmName() string {
	switch t.Kind {
	case BooleanType:
		return "boolean"
	case IntegerType, NumberType:
		return "number"
	case SequenceType:
		return "list"
	case MapType, RecordType:
		return "map"
	default:
		return "text"
	}
}

// Arm returns the index of the arm of an either(..) that takes a kind of JSON value, or -1.
func (t *Type) Arm(kind value.Kind) int {
	for i, arm := range t.Arms {
		if arm.TakesKind(kind) {
			return i
		}
	}
	return -1
}

// TakesKind reports whether the type, as an arm of either(..), takes a kind of JSON value.
func (t *Type) TakesKind(kind value.Kind) bool {
	name := t.ArmName()
	switch kind {
	case value.Bool:
		return name == "boolean" || t.Kind == ScalarType
	case value.Number:
		return name == "number" || t.Kind == ScalarType
	case value.Text:
		return name == "text"
	case value.List:
		return name == "list"
	default:
		return kind == value.Map && name == "map"
	}
}

// Walk calls visit for the type and for each type inside it.
func (t *Type) Walk(visit func(*Type)) {
	if t == nil {
		return
	}
	visit(t)
	t.Elem.Walk(visit)
	for _, arm := range t.Arms {
		arm.Walk(visit)
	}
}
