package snapshot

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/plain"
)

// An Error is bad input: a document that gets no verdict.
type Error struct {
	Offset  int // in bytes, from the start of the document
	Message string
}

func (e *Error) Error() string { return e.Message }

// Position returns the line and column of the error within its document.
func (e *Error) Position(document []byte) diag.Position {
	before := document[:min(e.Offset, len(document))]
	return diag.Position{
		Line:   1 + bytes.Count(before, []byte("\n")),
		Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
	}
}

// Messages that readers of other formats share.
const (
	NotUTF8   = "the text is not UTF-8; save it as UTF-8, or as UTF-16 with a byte-order mark"
	StrayMark = "a byte-order mark is in the middle of the input; files may have been joined"
	TooDeep   = "the document is nested deeper than the limit of 128"
	TooLarge  = "the document is over the limit of 32 MiB"
)

func (s *scanner) fail(offset int, message string) int {
	if s.err == nil {
		s.err = &Error{offset, message}
	}
	return stop
}

func (s *scanner) failf(offset int, format string, args ...any) int {
	return s.fail(offset, fmt.Sprintf(format, args...))
}

func (s *scanner) repeated(key keyAt) int {
	return s.failf(key.offset, "the key %s is repeated, so one value would hide the other", plain.Quoted(key.text))
}

// unexpected names what is at i, in terms of how it probably got there.
func (s *scanner) unexpected(i int, wanted string) int {
	rest, before := s.data[i:], strings.TrimRight(s.data[:i], " \t\r\n")
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
	}
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "" && before == "":
		return s.fail(0, "the document is empty")
	case rest == "":
		return s.failf(len(before), "the document ends where %s should be; it may have been cut short", wanted)
	case starts("}", "]") && strings.HasSuffix(before, ","):
		return s.fail(len(before)-1, "JSON does not allow a trailing comma; remove it")
	case starts("//", "/*", "#"):
		return s.fail(i, "JSON does not allow comments; remove this one")
	case starts("```"):
		return s.fail(i, "this is a Markdown code fence; keep only the JSON inside it")
	case starts("'", "“", "”", "‘"):
		return s.fail(i, "JSON strings take straight double quotes")
	case starts("NaN", "Infinity", "-Infinity"):
		return s.fail(i, "NaN and Infinity are not JSON numbers; write null for no value")
	case starts("True", "False", "None", "TRUE", "FALSE", "NULL"):
		return s.fail(i, "JSON writes true, false and null in lower case")
	case starts("\ufeff"):
		return s.fail(i, StrayMark)
	case r == 0 || r == utf8.RuneError && size == 1:
		return s.fail(i, NotUTF8)
	case wanted == endOfDocument && starts("{"):
		return s.fail(i, "a second document starts here; name a file of several .jsonl, with one on each line")
	case wanted == "a value" && strings.ContainsRune("+-.0123456789", r):
		return s.fail(i, "this is not a JSON number")
	}
	return s.failf(i, "expected %s, found %s", wanted, plain.Quoted(string(r)))
}

const endOfDocument = "the end of the document"

// members yields each key of a valid object, and where its value starts and ends.
func members(object string) iter.Seq2[string, [2]int] {
	return func(yield func(string, [2]int) bool) {
		s := &scanner{data: object}
		i, c := space(object, 0)
		if c != '{' {
			return
		}
		for i, more := s.advance(i+1, '}', true); more; {
			key, start := s.key(i)
			if start < 0 {
				return
			}
			end := s.skip(&s.astray, start, 0)
			if end < 0 || !yield(key, [2]int{start, end}) {
				return
			}
			i, more = s.advance(end, '}', false)
		}
	}
}

// maxSearched bounds the object that is read again for a hint.
const maxSearched = 1 << 16

// NearKey returns a key of object that looks like a misspelling of the one
// that field wants, and that is not itself a field of owner.
func NearKey(object string, field *eval.Field, owner *eval.Entity) string {
	if len(object) > maxSearched {
		return ""
	}
path:
	for _, wanted := range field.Path {
		var others []string
		for key, span := range members(object) {
			if key == wanted {
				object = object[span[0]:span[1]]
				continue path
			}
			if other := owner.Field(key); other == nil || other == field {
				others = append(others, key)
			}
		}
		return diag.Nearest(wanted, slices.Values(others))
	}
	return ""
}
