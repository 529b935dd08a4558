package english

import (
	"bytes"
	"strings"
	"unicode"
)

// IsWordRune reports whether a character can be part of a word.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// Words returns the runs of letters and digits in a text, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !IsWordRune(r) })
}

// NameWords is Words for an identifier. It also splits readFile2 into read, file and 2.
func NameWords(name string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) || unicode.IsDigit(r) != unicode.IsDigit(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return Words(spaced.String())
}

// Stem makes one word of cache, caches, cached and caching, and of retry and retries. The word must be in lower case.
func Stem(word string) string { return string(StemInPlace([]byte(word))) }

// StemInPlace is Stem for a caller that must not allocate. It may overwrite word.
func StemInPlace(word []byte) []byte {
	const shortestStem = 3
	drop := func(ending string) bool {
		if len(word) < len(ending)+shortestStem || string(word[len(word)-len(ending):]) != ending {
			return false
		}
		word = word[:len(word)-len(ending)]
		return true
	}
	if !bytes.HasSuffix(word, []byte("ss")) && !bytes.HasSuffix(word, []byte("us")) {
		drop("s")
	}
	endsInEed := bytes.HasSuffix(word, []byte("eed"))
	inflected := drop("ing") || !endsInEed && drop("ed")
	if inflected && len(word) > shortestStem {
		// "logging" doubles its consonant; "falling" and "passing" do not.
		if last := word[len(word)-1]; last == word[len(word)-2] && last != 'l' && last != 's' {
			word = word[:len(word)-1]
		}
		return word
	}
	drop("e")
	if bytes.HasSuffix(word, []byte("y")) {
		word[len(word)-1] = 'i'
	}
	return word
}
