package elastic

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// mappingHash is the hash of a v0.2 baseline: the MD5 of a _mapping reply as
// Python's json.dumps(reply, sort_keys=True) writes it.
func mappingHash(reply jsontext.Value) (string, error) {
	text, err := canonical(reply)
	sum := md5.Sum([]byte(text))
	return hex.EncodeToString(sum[:]), err
}

// canonical writes JSON as Python does, which makes equal values equal text.
func canonical(value jsontext.Value) (string, error) {
	return rewrite(jsontext.NewDecoder(bytes.NewReader(value)))
}

func rewrite(d *jsontext.Decoder) (string, error) {
	const maxDepth = 256
	token, err := d.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return "", err
	case d.StackDepth() > maxDepth:
		return "", errors.New("a mapping is nested deeper than the limit of 256")
	case kind == '"':
		return quote(token.String()), nil
	case kind == '0':
		return number(token.String()), nil
	case kind == '[':
		items, err := members(d, false)
		return "[" + items + "]", err
	case kind == '{':
		items, err := members(d, true)
		return "{" + items + "}", err
	}
	return token.String(), nil
}

func members(d *jsontext.Decoder, named bool) (string, error) {
	type member struct{ name, text string }
	var all []member
	for d.PeekKind() != ']' && d.PeekKind() != '}' {
		var m member
		if named {
			name, err := d.ReadToken()
			if err != nil {
				return "", err
			}
			m = member{name.String(), quote(name.String()) + ": "}
		}
		text, err := rewrite(d)
		if err != nil {
			return "", err
		}
		all = append(all, member{m.name, m.text + text})
	}
	slices.SortStableFunc(all, func(a, b member) int { return strings.Compare(a.name, b.name) })
	texts := make([]string, len(all))
	for i, m := range all {
		texts[i] = m.text
	}
	_, err := d.ReadToken()
	return strings.Join(texts, ", "), err
}

func quote(s string) string {
	out := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		if i := strings.IndexRune("\"\\\n\r\t\b\f", rune(unit)); i >= 0 {
			out = append(out, '\\', `"\nrtbf`[i])
		} else if unit < ' ' || unit > '~' {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return string(append(out, '"'))
}

func number(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, _ := strconv.ParseFloat(text, 64) // the decoder has checked its form
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text = strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
