package detect

import (
	"html"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// asSeen returns text as a reader sees it: with escapes, entities and lookalike characters resolved, and invisible characters removed.
func asSeen(text string) string {
	text = html.UnescapeString(unescaped(text))
	if isASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case r == '’' || r == '‘' || r == 'ʼ':
			return '\''
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}

// unescaped takes off Markdown's backslashes, which it does inside a link's address too.
func unescaped(text string) string {
	var out strings.Builder
	copied := 0
	for at := range places(text, `\`) {
		if (copied == 0 || at > copied) && at+1 < len(text) && isPrintable(text[at+1]) && text[at+1] != ' ' && !isAlnum(text[at+1]) {
			out.WriteString(text[copied:at])
			copied = at + 1
		}
	}
	return out.String() + text[copied:]
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isLower(c|0x20) || isDigit(c) }

func isWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}

// prefixOf returns the longest start of text whose bytes all belong.
func prefixOf(text string, belongs func(byte) bool) string {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end]
}

// runs yields each longest run of bytes that belong.
func runs(text string, belongs func(byte) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); at++ {
			run := prefixOf(text[at:], belongs)
			at += len(run)
			if run != "" && !yield(run) {
				return
			}
		}
	}
}

// places yields each offset at which part starts.
func places(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			found := strings.Index(text[at:], part)
			at += found
			if found < 0 || !yield(at) {
				return
			}
		}
	}
}

// followsWord reports whether an offset is inside a word. An underscore before
// it is Markdown's emphasis.
func followsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	return before != '_' && isWord(before)
}
