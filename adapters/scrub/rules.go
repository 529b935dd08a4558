package scrub

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// private is the rule for what a policy says must never be stored.
const private = "private"

// Rules add to what is always redacted. The zero value adds nothing.
type Rules struct {
	// Fields are paths of keys. One matches the end of a value's path, whatever
	// the letter case and the joiners, and the positions in lists are left out.
	Fields [][]string
	// Patterns match any part of a text.
	Patterns []*regexp.Regexp
	// Names maps a key, in lower case, to another name under which its value is read.
	Names map[string]string
}

// sameKey compares as if both had no capitals and no joiners.
func sameKey(a, b string) bool {
	isGap := func(c byte) bool { return c == '_' || c == '-' || c == ' ' }
	for i, j := skip(a, 0, isGap), skip(b, 0, isGap); ; i, j = skip(a, i+1, isGap), skip(b, j+1, isGap) {
		if i >= len(a) || j >= len(b) {
			return i >= len(a) && j >= len(b)
		}
		if a[i] != b[j] && (!isLetter(a[i]) || a[i]|0x20 != b[j]|0x20) {
			return false
		}
	}
}

func (r *Rules) isPrivate(path []string) bool {
	return slices.ContainsFunc(r.Fields, func(field []string) bool {
		return len(field) <= len(path) && slices.EqualFunc(field, path[len(path)-len(field):], sameKey)
	})
}

// spans returns, in order, the values in JSON that are secret for where they
// are: private fields, and the data of Kubernetes Secrets. It stops where the JSON does,
// and says how many bytes it has read.
func (r *Rules) spans(document string) (found []Finding, read int) {
	// The decoder reads a bytes.Buffer in place, and does not write to it.
	d := jsontext.NewDecoder(bytes.NewBuffer(unsafe.Slice(unsafe.StringData(document), len(document))), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	f := &spanFinder{Rules: r, decoder: d}
	for f.value(false) {
		f.data = f.data[:0]
	}
	return merge(f.found), int(d.InputOffset())
}

type spanFinder struct {
	*Rules
	decoder *jsontext.Decoder
	path    []string
	found   []Finding
	data    []Finding // texts under a key named data, which are secret if an object above them is a Secret
}

// value reads one value, and reports whether it was valid. The decoder limits the depth.
func (f *spanFinder) value(inData bool) bool {
	d := f.decoder
	isPrivate, kind := f.isPrivate(f.path), d.PeekKind()
	if isPrivate || kind != '{' && kind != '[' {
		raw, err := d.ReadValue()
		end := int(d.InputOffset())
		switch {
		case err != nil || kind == 'n' || kind == '"' && (len(raw) == len(`""`) || isMarker(view(raw[1:len(raw)-1]))):
		case isPrivate:
			f.found = append(f.found, Finding{private, end - len(raw), end})
		case inData && kind == '"':
			f.data = append(f.data, Finding{kubernetesSecret, end - len(raw), end})
		}
		return err == nil
	}
	_, err := d.ReadToken()
	first, isSecret, valid := len(f.data), false, err == nil
	for valid && d.PeekKind() != '}' && d.PeekKind() != ']' {
		if kind == '[' {
			valid = f.value(inData)
			continue
		}
		token, err := d.ReadToken()
		if err != nil {
			valid = false
			break
		}
		key := token.String()
		if (key == "kind" || key == "type") && d.PeekKind() == '"' {
			rest := strings.TrimLeft(view(d.UnreadBuffer()), ": \t\r\n")
			isSecret = isSecret || strings.HasPrefix(rest, `"Secret"`) || strings.HasPrefix(rest, `"SecretList"`) || strings.HasPrefix(rest, `"kubernetes_secret`)
		}
		f.path = append(f.path, key)
		valid = f.value(inData || key == "data" || key == "stringData")
		f.path = f.path[:len(f.path)-1]
	}
	if isSecret {
		f.found, f.data = append(f.found, f.data[first:]...), f.data[:first]
	}
	_, err = d.ReadToken()
	return valid && err == nil
}

// matches returns the places where the patterns match, outside markers.
func (r *Rules) matches(s string) (found []Finding) {
	for at := 0; at < len(s) && len(r.Patterns) > 0; {
		end := next(s, at, MarkerStart)
		if end < 0 {
			end = len(s)
		}
		for _, pattern := range r.Patterns {
			for _, match := range pattern.FindAllStringIndex(s[at:end], -1) {
				if match[1] > match[0] {
					found = append(found, Finding{private, at + match[0], at + match[1]})
				}
			}
		}
		at = endOfMarker(s, end)
	}
	return found
}

// endOfMarker returns the place after the marker that starts at i.
func endOfMarker(s string, i int) int {
	start := min(len(s), i+len(MarkerStart))
	end := skip(upTo(s, start+longestName), start, func(c byte) bool { return isNameByte(c) || c == '#' })
	if byteAt(s, end) == ']' {
		return end + 1
	}
	return start
}
