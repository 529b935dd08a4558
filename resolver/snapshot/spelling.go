package snapshot

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A likeness says how alike two keys are.
type likeness uint8

const (
	unlike      likeness = iota
	oneSlip              // a letter is added, lost, changed, or swapped with the next
	sameLetters          // only letter case, "_", "-" and spaces differ
)

// shortestSlip is the fewest letters in a key in which one slip is not taken for another word.
const shortestSlip = 8

// Near reports whether two different keys are spelt so much alike that one is
// probably meant for the other: they differ only in letter case, "_", "-" and
// spaces, or by one slip in a key of eight letters or more. A plural is no slip,
// nor is another digit, or another word of one or two letters (client_id, client_ip).
func Near(a, b string) bool {
	return a != b && compareLetters(appendLetters(nil, a), appendLetters(nil, b)) != unlike
}

// A letter is a character of a key other than a separator, in one letter case.
type letter struct {
	r          rune
	startsWord bool
}

func isSeparator(r rune) bool { return r == '_' || r == '-' || r == ' ' }

func foldRune(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

func appendLetters(letters []letter, key string) []letter {
	previous := '_'
	for _, r := range key {
		if !isSeparator(r) {
			letters = append(letters, letter{foldRune(r), isSeparator(previous) || unicode.IsUpper(r) && !unicode.IsUpper(previous)})
		}
		previous = r
	}
	return letters
}

func sameRunes(a, b []letter) bool {
	return slices.EqualFunc(a, b, func(x, y letter) bool { return x.r == y.r })
}

func compareLetters(a, b []letter) likeness {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a)-len(b) > 1 || len(b) == 0 {
		return unlike
	}
	i := 0
	for i < len(b) && a[i].r == b[i].r {
		i++
	}
	switch {
	case i == len(a):
		return sameLetters
	case len(a) >= shortestSlip && slipsAt(a, b, i):
		return oneSlip
	}
	return unlike
}

// slipsAt reports whether a slip at i, their first difference, is all that parts a from b, which is no longer.
func slipsAt(a, b []letter, i int) bool {
	if len(a) > len(b) {
		plural := a[i].r == 's' && i > 0 && a[i-1].r != 's' && (i+1 == len(a) || a[i+1].startsWord)
		return sameRunes(a[i+1:], b[i:]) && !plural && !unicode.IsDigit(a[i].r) && wordLength(a, i) > 1
	}
	if unicode.IsDigit(a[i].r) && unicode.IsDigit(b[i].r) {
		return false
	}
	if sameRunes(a[i+1:], b[i+1:]) {
		return wordLength(a, i) > 2 || wordLength(b, i) > 2
	}
	return a[i].r == b[i+1].r && a[i+1].r == b[i].r && sameRunes(a[i+2:], b[i+2:])
}

// wordLength returns the length of the word that holds the letter at i.
func wordLength(letters []letter, i int) int {
	start, end := i, i+1
	for !letters[start].startsWord {
		start--
	}
	for end < len(letters) && !letters[end].startsWord {
		end++
	}
	return end - start
}
