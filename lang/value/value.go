// Package value holds what rules compute with. A Value is four words, so it
// travels in registers, and text and lists point at memory that they do not
// own. Numbers are exact fractions; times and durations are numbers of seconds.
//
// Every accessor checks the kind and returns a zero result for another one,
// so a failed evaluation can run to its end on zero Values.
package value

import (
	"slices"
	"strings"
	"unsafe"
)

// A Kind says what a Value holds.
type Kind uint8

// The kinds. Those up to Unreadable stand for a field that has no value.
const (
	Absent     Kind = iota // not in the document; Raw is the object that lacks it
	Null                   // null where a value is required
	Ambiguous              // given under two spellings of one key; Raw is a clause that names them
	Misspelt               // absent beside a key that is spelt nearly alike; Raw is a clause that names it
	Blocked                // behind a key that is not an object; Raw is what that holds
	Unreadable             // of the wrong type; Raw is its JSON
	Nil                    // an optional value that is not there
	Bool
	Number
	Text
	List
	Map
	Record
)

// A tag holds the Kind, these bits, and an origin above them. They share one field
// because the compiler keeps a struct in registers only if it has at most four.
const (
	flawBit     = 1 << 7
	singleBit   = 1 << 8
	defaultBit  = 1 << 9
	originShift = 10
)

// A Value is one datum. The zero Value is Absent.
type Value struct {
	num int64          // a numerator, a length, or 1 for true
	den int64          // a denominator; 0 when ptr is a *big.Rat
	ptr unsafe.Pointer // the first byte, Value or Entry
	tag uint64
}

// An Entry is one member of a Map.
type Entry struct{ Key, Value Value }

// Kind returns what v holds.
func (v Value) Kind() Kind { return Kind(v.tag &^ flawBit) }

// Usable reports whether v is a value, rather than the reason for having none.
func (v Value) Usable() bool { return v.Kind() > Unreadable }

// Flawed reports whether v, or something inside it, is unusable or outside
// its declared type.
func (v Value) Flawed() bool { return v.tag&flawBit != 0 || v.tag == 0 }

// WithFlaw returns v marked as Flawed.
func (v Value) WithFlaw() Value {
	v.tag |= flawBit
	return v
}

// AsSingle returns a List marked as one that its document gives as a single element.
func (v Value) AsSingle() Value {
	v.tag |= singleBit
	return v
}

// IsSingle reports whether AsSingle marked v.
func (v Value) IsSingle() bool { return v.tag&singleBit != 0 }

// AsDefault returns v marked as standing in for a value that its document does not give.
func (v Value) AsDefault() Value {
	v.tag |= defaultBit
	return v
}

// IsDefault reports whether AsDefault marked v.
func (v Value) IsDefault() bool { return v.tag&defaultBit != 0 }

// WithOrigin returns v with a number that says where it was read. The number goes
// wherever the value is passed along, and takes no part in comparisons.
func (v Value) WithOrigin(origin int) Value {
	if v.tag == 0 {
		v.tag = flawBit
	}
	v.tag = v.tag&(1<<originShift-1) | uint64(origin)<<originShift
	return v
}

// Origin returns the number that WithOrigin gave, or 0.
func (v Value) Origin() int { return int(int64(v.tag) >> originShift) }

// Unusable returns a Value of a kind up to Unreadable, with the JSON behind it.
func Unusable(kind Kind, raw string) Value {
	return Value{num: int64(len(raw)), ptr: unsafe.Pointer(unsafe.StringData(raw)), tag: uint64(min(kind, Unreadable)) | flawBit}
}

// Raw returns the JSON that Unusable was given.
func (v Value) Raw() string {
	if v.Usable() {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.num)
}

// OfNil returns nil.
func OfNil() Value { return Value{tag: uint64(Nil)} }

// OfBool returns b as a Value.
func OfBool(b bool) Value {
	if b {
		return Value{num: 1, tag: uint64(Bool)}
	}
	return Value{tag: uint64(Bool)}
}

// OfText returns s as a Value.
func OfText(s string) Value {
	return Value{num: int64(len(s)), ptr: unsafe.Pointer(unsafe.StringData(s)), tag: uint64(Text)}
}

// OfList returns a List that shares items.
func OfList(items []Value) Value {
	return Value{num: int64(len(items)), ptr: unsafe.Pointer(unsafe.SliceData(items)), tag: uint64(List)}
}

// OfRecord returns a Record that shares slots.
func OfRecord(slots []Value) Value {
	v := OfList(slots)
	v.tag = uint64(Record)
	return v
}

// OfMap returns a Map of alternating keys and values. It shares pairs, and
// sorts them by key.
func OfMap(pairs []Value) Value {
	v := Value{num: int64(len(pairs) / 2), tag: uint64(Map)}
	if v.num > 0 {
		v.ptr = unsafe.Pointer(unsafe.SliceData(pairs))
		slices.SortFunc(v.Entries(), func(a, b Entry) int { return strings.Compare(a.Key.Text(), b.Key.Text()) })
	}
	return v
}

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.Kind() == Bool && v.num != 0 }

// Text returns the text of v.
func (v Value) Text() string {
	if v.Kind() != Text {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.num)
}

// Items returns the elements of a List or the slots of a Record.
func (v Value) Items() []Value {
	if kind := v.Kind(); kind != List && kind != Record {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.num)
}

// Entries returns the members of a Map, by key.
func (v Value) Entries() []Entry {
	if v.Kind() != Map {
		return nil
	}
	return unsafe.Slice((*Entry)(v.ptr), v.num)
}

// Lookup returns the member of a Map.
func (v Value) Lookup(key string) (Value, bool) {
	entries := v.Entries()
	for len(entries) > 8 {
		if middle := len(entries) / 2; key < entries[middle].Key.Text() {
			entries = entries[:middle]
		} else {
			entries = entries[middle:]
		}
	}
	for i := range entries {
		if entries[i].Key.Text() == key {
			return entries[i].Value, true
		}
	}
	return Value{}, false
}

// Equal reports whether a and b hold the same datum.
func Equal(a, b Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.Kind() {
	case Text:
		return a.Text() == b.Text()
	case Number:
		return Compare(a, b) == 0
	case List, Record:
		return slices.EqualFunc(a.Items(), b.Items(), Equal)
	case Map:
		return slices.EqualFunc(a.Entries(), b.Entries(), func(x, y Entry) bool {
			return Equal(x.Key, y.Key) && Equal(x.Value, y.Value)
		})
	default:
		return a.Usable() && a.num == b.num
	}
}

// Order sorts values of one scalar kind.
func Order(a, b Value) int {
	switch a.Kind() {
	case Text:
		return strings.Compare(a.Text(), b.Text())
	case Bool:
		return int(a.num - b.num)
	default:
		return Compare(a, b)
	}
}
