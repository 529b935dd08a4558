package input

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// YAML has all of JSON's escapes, but the parser refuses two: "\/" and a
// surrogate pair. Only the parser can tell whether a backslash starts an escape,
// so theirs are hidden from it behind a noncharacter, which keeps every column,
// and are dealt with afterwards.
const hiddenBackslash = "\ufdd0"

const jsonEscape = `\\/|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`

var (
	writtenEscapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\\\|` + jsonEscape) })
	hiddenEscapes  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(jsonEscape, `\\`, hiddenBackslash))
	})
)

// hideEscapes reports whether the text that it returns needs restoreEscapes.
func hideEscapes(text []byte) ([]byte, bool) {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	if !has(`\`) || !has(`\/`) && !has(`\ud`) && !has(`\uD`) || has(hiddenBackslash) {
		return text, false
	}
	return writtenEscapes().ReplaceAllFunc(text, func(escape []byte) []byte {
		if string(escape) == `\\` {
			return escape
		}
		return bytes.ReplaceAll(escape, []byte(`\`), []byte(hiddenBackslash))
	}), true
}

func restoreEscapes(n *yaml.Node) {
	for _, child := range n.Content {
		restoreEscapes(child)
	}
	if !strings.Contains(n.Value, hiddenBackslash) {
		return
	}
	n.Value = hiddenEscapes().ReplaceAllStringFunc(n.Value, func(hidden string) string {
		written := strings.ReplaceAll(hidden, hiddenBackslash, `\`)
		if n.Style&yaml.DoubleQuotedStyle == 0 {
			return written
		}
		decoded, _ := jsontext.AppendUnquote(nil, `"`+written+`"`) // the pattern takes only what is valid
		return string(decoded)
	})
}
