package resolver

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// Redacted is the JSON that stands for text which a state did not keep. No
// rule can read it.
const Redacted = `[["redacted"]]`

// appendObstacle says why an expression could not be relied on.
func (r *Resolution) appendObstacle(dst []byte, e *eval.Expr, f *eval.Frame) []byte {
	reason, flaw := e.Obstacle(f)
	if reason != "" {
		return append(dst, reason...)
	}
	if !flaw.When.IsZero() {
		dst = say(flaw.When.AppendFormat(say(dst, "in the history entry of "), time.RFC3339), ", ")
	}
	dst = append(dst, flaw.Path...)
	if flaw.Field.From {
		dst = say(plain.AppendQuoted(say(dst, " (from "), cmp.Or(strings.Join(flaw.Field.Path, "."), "."), '"'), ")")
	}
	return r.appendFlaw(dst, flaw)
}

// appendFlaw says what is wrong with a value that has just been named.
func (r *Resolution) appendFlaw(dst []byte, flaw eval.Flaw) []byte {
	switch v := flaw.Value; v.Kind() {
	case value.Absent:
		dst = say(dst, " is missing")
		if near := snapshot.NearKey(v.Raw(), flaw.Field, cmp.Or(flaw.Owner, r.Snapshot.Entity.Entity)); near != "" {
			dst = say(plain.AppendQuoted(say(dst, "; the document has "), near, '"'), ", which may be a misspelling")
		}
		return dst
	case value.Null:
		return say(dst, " is null")
	case value.Ambiguous:
		return say(dst, " is given twice: ", v.Raw())
	case value.Misspelt:
		return say(dst, " is missing; ", v.Raw())
	case value.Blocked:
		return say(appendRaw(say(dst, " cannot be reached: its path leads to "), v.Raw()), ", which is not an object")
	case value.Unreadable:
		if v.Raw() == Redacted {
			return say(dst, " looked like a secret, and so was not stored")
		}
		return say(appendRaw(say(dst, " is "), v.Raw()), ", which is not ", expectation(flaw.Type))
	default:
		dst = eval.AppendValue(say(dst, " = "), v, flaw.Type)
		return plain.AppendEscaped(say(dst, " is outside its declared type, "), plain.Shorten(flaw.Type.String()))
	}
}

func appendRaw(dst []byte, raw string) []byte {
	switch raw[0] {
	case '{':
		return say(dst, "an object")
	case '[':
		return say(dst, "a list")
	case '"':
		text, _ := jsontext.AppendUnquote(nil, raw) // the decoder has checked it
		return plain.AppendQuoted(dst, string(text), '"')
	}
	return say(dst, plain.Abridged(raw))
}

func expectation(typ *ir.Type) string {
	if typ.TakesOne() {
		return expectation(typ.Elem) + ", or a list of such"
	}
	if typ.Arms != nil {
		arms := make([]string, len(typ.Arms))
		for i, arm := range typ.Arms {
			arms[i] = expectation(arm)
		}
		return english.Choices(arms)
	}
	switch typ.Kind {
	case ir.BooleanType:
		return "true or false"
	case ir.IntegerType:
		return "a whole number of at most 64 bits"
	case ir.NumberType:
		return "a finite number"
	case ir.TextType:
		return "text"
	case ir.ScalarType:
		return "text, a number or a boolean"
	case ir.TimestampType:
		return "an RFC 3339 time with a zone"
	case ir.SequenceType:
		return "a list"
	default:
		return "an object"
	}
}
