package decisions

import (
	"iter"
	"maps"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"continuum/lang/english"

	"golang.org/x/text/unicode/norm"
)

// searchTerms yields a text's words, in lower case and without their English
// endings. In a script that has no spaces, each pair of characters is a word,
// and so is each ideograph.
func searchTerms(text string) iter.Seq[term] {
	return func(yield func(term) bool) {
		word := make([]byte, 0, 64)
		end := func() bool {
			whole := word
			word = word[:0]
			return len(whole) == 0 || yield(termOf(aWord, english.StemInPlace(whole)))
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
				if !end() || unicode.Is(unicode.Han, r) && !yield(termOf(aWord, string(r))) || before != 0 && !yield(termOf(aWord, string([]rune{before, r}))) {
					return
				}
			default:
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
		}
		end()
	}
}

type set[T comparable] map[T]struct{}

func collect[T comparable](items iter.Seq[T]) set[T] {
	s := set[T]{}
	for item := range items {
		s[item] = struct{}{}
	}
	return s
}

func (s set[T]) has(item T) bool {
	_, found := s[item]
	return found
}

func jaccard[T comparable](a, b set[T]) float64 {
	shared := 0
	for item := range a {
		if b.has(item) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}

var stopWords = sync.OnceValue(func() set[term] {
	return collect(searchTerms("a an and are as at be by did do does for from how i in is it of on or our should that the this to was we were what when where which who why with"))
})

// keywords leaves out the words that are in every sentence, unless there are no others.
func keywords(query string) set[term] {
	all := collect(searchTerms(query))
	telling := maps.Clone(all)
	maps.DeleteFunc(telling, func(t term, _ struct{}) bool { return stopWords().has(t) })
	if len(telling) == 0 {
		return all
	}
	return telling
}

// modelReads reports whether a text is mostly in Latin letters. To the model,
// which knows English, all texts in another script look much alike.
func modelReads(text string) bool {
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

// projectPath returns a path as seen from the root, with forward slashes, or "" if it is not under it.
func projectPath(root, file string) string {
	const longest = 4096 // bytes; each folder above it is looked up
	if len(file) > longest {
		return ""
	}
	if filepath.IsAbs(file) {
		file, _ = filepath.Rel(root, file) // "" on another drive
	}
	file = path.Clean(strings.ReplaceAll(norm.NFC.String(file), `\`, "/"))
	if file == "." || file == ".." || strings.HasPrefix(file, "../") || path.IsAbs(file) {
		return ""
	}
	return file
}

// projectPaths returns the set of those that are under the root.
func projectPaths(root string, files []string) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = projectPath(root, file)
	}
	return setOf(paths)
}
