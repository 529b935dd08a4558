// Package rawjson takes apart JSON that is known to be valid, such as a record
// that matches its hash. It copies nothing and validates nothing, which makes it
// several times as fast as a decoder. On other input it gives nonsense, but
// never panics.
package rawjson

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Members yields the name and value of each member of an object.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		rest, isObject := bytes.CutPrefix(object, []byte("{"))
		for isObject {
			var name, value []byte
			name, rest = next(rest)
			value, rest = next(rest)
			if len(value) == 0 || !yield(Unquote(name), value) {
				return
			}
		}
	}
}

// Elements yields each element of an array.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func(value []byte) bool) {
		rest, isArray := bytes.CutPrefix(array, []byte("["))
		for isArray {
			var value []byte
			value, rest = next(rest)
			if len(value) == 0 || !yield(value) {
				return
			}
		}
	}
}

// Member returns the value of one member of an object, or nil.
func Member(object []byte, name string) []byte {
	for found, value := range Members(object) {
		if string(found) == name {
			return value
		}
	}
	return nil
}

// Unquote returns the text of a string, or nil for any other value. The text may share the value's memory.
func Unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	return text
}

// Int returns a whole number, or zero for any other value.
func Int(value []byte) int64 {
	n, _ := strconv.ParseInt(string(value), 10, 64)
	return n
}

// next cuts off the next name or value. It is empty at the end of an object or array.
func next(text []byte) (value, rest []byte) {
	for len(text) > 0 && (text[0] == ',' || text[0] == ':' || text[0] <= ' ') {
		text = text[1:]
	}
	end := valueEnd(text)
	return text[:end:end], text[end:]
}

func valueEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i+1)
			if depth == 0 {
				return min(i+1, len(text))
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return i + 1 + depth // a bracket that was not opened here is no part of the value
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

func closingQuote(text []byte, from int) int {
	for {
		distance := bytes.IndexByte(text[from:], '"')
		if distance < 0 {
			return len(text)
		}
		quote, backslashes := from+distance, 0
		for text[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}
