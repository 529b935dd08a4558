package scrub

import (
	"bytes"
	"strings"
)

const keyRule = "private-key"

// isPrivatePart knows the members in which a JSON Web Key, an object with the member kty, keeps its secrets.
func isPrivatePart(name, text string) bool {
	const shortest = 22 // 128 bits in base64
	return len(name) <= 2 && len(text) >= shortest && among(name, " d p q dp dq qi k ") && all(text, isBase64URL)
}

func isBase64URL(c byte) bool { return isAlnum(c) || c == '-' || c == '_' || c == '=' }

// webKeys finds the private parts of a key that is written out in a text, as JSON, YAML or code.
func (sc *scan) webKeys() {
	s := sc.text
	if !strings.Contains(s, "kty") {
		return
	}
	for at := next(s, 0, ":"); at >= 0; at = next(s, at+1, ":") {
		name, _ := nameBefore(s, at)
		if name == "" || len(name) > 2 {
			continue
		}
		start := skip(upTo(s, at+8), at+1, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' })
		if end := skip(s, start, isBase64URL); isPrivatePart(name, s[start:end]) {
			sc.add(keyRule, start, end)
		}
	}
}

// holdsWebKey searches the document at most once.
func (w *walk) holdsWebKey(document []byte) bool {
	if w.webKey == nil {
		w.webKey = new(bytes.Contains(document, []byte(`"kty"`)))
	}
	return *w.webKey
}
