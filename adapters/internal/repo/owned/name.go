package owned

import (
	"path"
	"strings"
	"unicode/utf8"
)

// A token is one character of a name, or *, ? or a class such as [a-z].
type token struct {
	text string
	wild bool
}

func (t token) star() bool { return t.wild && t.text == "*" }

func literal(name string) (tokens []token) {
	for _, r := range name {
		tokens = append(tokens, token{text: string(r)})
	}
	return tokens
}

func tokensOf(segment string) (tokens []token) {
	for segment != "" {
		_, size := utf8.DecodeRuneInString(segment)
		wild := segment[0] == '*' || segment[0] == '?'
		if end := strings.IndexByte(segment, ']'); segment[0] == '[' && end > 1 {
			size, wild = end+1, true
		}
		tokens, segment = append(tokens, token{segment[:size], wild}), segment[size:]
	}
	return tokens
}

// tokensMeet reports whether some name matches both.
func tokensMeet(a, b []token) bool {
	return walk(len(a), len(b), func(i, j int, visit func(i, j int)) bool {
		if i < len(a) && a[i].star() || j < len(b) && b[j].star() {
			visit(i+1, j)
			visit(i, j+1)
		} else if i < len(a) && j < len(b) && a[i].meets(b[j]) {
			visit(i+1, j+1)
		}
		return i == len(a) && j == len(b)
	})
}

func (t token) meets(u token) bool {
	switch {
	case !u.wild:
		return t.takes(u.text)
	case !t.wild:
		return u.takes(t.text)
	case t.text == "?" || u.text == "?" || t.negated() || u.negated():
		return true
	}
	// Two ranges that meet do so at an end of one of them.
	for _, r := range t.text + u.text {
		if t.takes(string(r)) && u.takes(string(r)) {
			return true
		}
	}
	return false
}

func (t token) negated() bool {
	return strings.HasPrefix(t.text, "[!") || strings.HasPrefix(t.text, "[^")
}

func (t token) takes(character string) bool {
	if !t.wild {
		return t.text == character
	}
	matched, err := path.Match(strings.Replace(t.text, "[!", "[^", 1), character)
	return matched || err != nil
}
