package eval

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// maxItemsShown is how many elements of a list are written out.
const maxItemsShown = 8

// AppendValue writes a value as a policy would, escaped and shortened.
func AppendValue(dst []byte, v value.Value, typ *ir.Type) []byte {
	switch v.Kind() {
	case value.Nil:
		return append(dst, "nil"...)
	case value.Bool:
		return strconv.AppendBool(dst, v.Bool())
	case value.Text:
		if typ != nil && typ.Kind == ir.AnyType {
			return appendAny(dst, v.Text())
		}
		if typ != nil && typ.Kind == ir.VersionType {
			return appendVersion(dst, v.Text())
		}
		return plain.AppendQuoted(dst, v.Text(), '"')
	case value.Number:
		return appendQuantity(dst, v, typ)
	case value.Record:
		for i, arm := range typ.Arms {
			if held := v.Items()[i]; held.Kind() != value.Nil {
				return AppendValue(dst, held, arm)
			}
		}
		return append(append(dst, typ.Word...), "{…}"...)
	case value.List, value.Map:
		return appendCollection(dst, v, typ)
	default:
		return append(dst, "(unreadable)"...)
	}
}

// appendAny writes a value of type any, which is kept as its JSON.
func appendAny(dst []byte, raw string) []byte {
	switch raw[0] {
	case '{':
		return append(dst, "{…}"...)
	case '[':
		return append(dst, "[…]"...)
	}
	return append(dst, shortened(raw)...)
}

func appendQuantity(dst []byte, v value.Value, typ *ir.Type) []byte {
	if typ.Kind == ir.TimestampType {
		if t, ok := v.Time(); ok {
			return t.AppendFormat(dst, time.RFC3339Nano)
		}
	}
	if typ.Kind != ir.DurationType {
		return value.AppendNumber(dst, v)
	}
	// The largest unit that takes at most two decimals.
	amount, unit := v, "second"
	for _, larger := range [...]string{"minute", "hour", "day"} {
		scaled := value.Div(v, value.OfInt(ir.UnitSeconds(larger)))
		if _, short := value.Mul(scaled, value.OfInt(100)).Int(); short && value.Compare(absolute(scaled), value.OfInt(1)) >= 0 {
			amount, unit = scaled, larger
		}
	}
	dst = append(append(value.AppendNumber(dst, amount), ' '), unit...)
	if value.Compare(amount, value.OfInt(1)) != 0 {
		dst = append(dst, 's')
	}
	return dst
}

func appendCollection(dst []byte, v value.Value, typ *ir.Type) []byte {
	items, entries := v.Items(), v.Entries()
	length, brackets, elem := len(items)+len(entries), "[]", typ.Elem
	if v.Kind() == value.Map {
		brackets = "{}"
	}
	start, shown := len(dst), 0
	dst = append(dst, brackets[0])
	for ; shown < min(length, maxItemsShown) && len(dst)-start < plain.MaxShown && elem != nil && elem.Elem == nil && !holdsRecords(elem); shown++ {
		if shown > 0 {
			dst = append(dst, ", "...)
		}
		if v.Kind() == value.Map {
			dst = append(plain.AppendQuoted(dst, entries[shown].Key.Text(), '"'), ": "...)
			dst = AppendValue(dst, entries[shown].Value, elem)
		} else {
			dst = AppendValue(dst, items[shown], elem)
		}
	}
	if shown < length {
		if shown > 0 {
			dst = append(dst, ", … "...)
		}
		dst = append(strconv.AppendInt(dst, int64(length), 10), " item"...)
		if length > 1 {
			dst = append(dst, 's')
		}
	}
	return append(dst, brackets[1])
}

// AppendResult evaluates an expression and writes its value as part of a sentence. Text
// has no quotes, unless they are asked for or it is empty.
func (e *Expr) AppendResult(dst []byte, f *Frame, quoted bool) []byte {
	f.steps = 0
	v, ok := f.try(e.root)
	if !ok {
		return append(dst, "(unknown)"...)
	}
	if !quoted && v.Text() != "" && e.root.typ.Textual() {
		text := v.Text()
		dst = plain.AppendEscaped(dst, plain.Abridged(text))
		if len(plain.Shorten(text)) < len(text) {
			dst = fmt.Appendf(dst, " (%d characters)", utf8.RuneCountInString(text))
		}
		return dst
	}
	return AppendValue(dst, v, e.root.typ)
}

// try evaluates a node, and leaves no fault behind.
func (f *Frame) try(n *node) (value.Value, bool) {
	v := n.eval(f)
	ok := f.fault.at == nil
	f.fault = fault{}
	return v, ok
}
