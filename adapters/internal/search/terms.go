package search

import (
	"iter"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"continuum/lang/english"
)

// A Term is the hash of a word, so an index holds no text.
type Term uint64

// Hash keeps apart the kinds of term that are spelled alike; a word's kind is 0. It is FNV-1a, written out because the library's allocates.
func Hash[T string | []byte](kind byte, text T) Term {
	const basis, prime = 14695981039346656037, 1099511628211
	hash := (basis ^ Term(kind)) * prime
	for i := range len(text) {
		hash = (hash ^ Term(text[i])) * prime
	}
	return hash
}

// Terms yields a text's words, in lower case and without their English
// endings. In a script that has no spaces, each pair of characters is a word,
// and so is each ideograph.
func Terms(text string) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		word := make([]byte, 0, 64)
		end := func() bool {
			whole := word
			word = word[:0]
			return len(whole) == 0 || yield(Hash(0, english.StemInPlace(whole)))
		}
		var unspaced rune // the character before, if it is of such a script
		for _, r := range norm.NFC.String(text) {
			before := unspaced
			unspaced = 0
			switch {
			case r < utf8.RuneSelf && (uint32(r|0x20-'a') < 26 || uint32(r-'0') < 10):
				word = append(word, byte(r|0x20))
			case r < utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
				if !end() {
					return
				}
			case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
				unspaced = r
				if !end() || unicode.Is(unicode.Han, r) && !yield(Hash(0, string(r))) || before != 0 && !yield(Hash(0, string([]rune{before, r}))) {
					return
				}
			default:
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
		}
		end()
	}
}

var stopWords = sync.OnceValue(func() []Term {
	return slices.Collect(Terms("a an and are as at be by did do does for from how i in is it of on or our should that the this to was we were what when where which who why with"))
})

// IsStopWord reports whether a term is in nearly every sentence.
func IsStopWord(t Term) bool { return slices.Contains(stopWords(), t) }

// Keywords returns a query's terms without the stop words, unless there are no others. They are sorted, so that sums round alike.
func Keywords(query string) []Term {
	all := slices.Compact(slices.Sorted(Terms(query)))
	if telling := slices.DeleteFunc(slices.Clone(all), IsStopWord); len(telling) > 0 {
		return telling
	}
	return all
}

// ModelReads reports whether a text is mostly in Latin letters. To the model,
// which knows English, all texts in another script look much alike.
func ModelReads(text string) bool {
	balance := 0
	for _, r := range text {
		if r >= utf8.RuneSelf && unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) {
			balance -= 2
		} else if unicode.IsLetter(r) {
			balance++
		}
	}
	return balance > 0
}
