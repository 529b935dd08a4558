package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"continuum/lang/english"

	"golang.org/x/text/unicode/norm"
)

// tidy is NFKC, with single spaces between words and none around them.
func tidy(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }

func normalise(text string) string { return strings.ToLower(tidy(text)) }

// Words returns the runs of letters and digits, in lower case.
func Words(text string) []string {
	return english.Words(norm.NFKC.String(text))
}

func anyAmong(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return english.Among(word, list) })
}

// Terms returns the words of a question that say what it is about, each once.
func Terms(question string) []string {
	const idle = "about an and any are as at be been by can could did do does for from had has have he her his how if in into is it its me my " +
		"not of on or our she should so than that the their them then there these they this to was we were what when where which who whom " +
		"why will with would you your"
	return Set(slices.DeleteFunc(Words(question), func(word string) bool {
		return len(word) == 1 && word[0] > '9' || english.Among(word, idle)
	}))
}

// Says reports whether the words of a phrase come in some text, side by side.
func Says(text, phrase string) bool {
	spaced := func(text string) string { return " " + strings.Join(Words(text), " ") + " " }
	wanted := spaced(phrase)
	return wanted != "  " && strings.Contains(spaced(text), wanted)
}

func sharesWord(terms []string, texts ...string) bool {
	return slices.ContainsFunc(Words(strings.Join(texts, " ")), func(word string) bool {
		_, found := slices.BinarySearch(terms, word)
		return found
	})
}

// around returns the characters on each side of an offset.
func around(text string, at int) (before, after rune) {
	before, _ = utf8.DecodeLastRuneInString(text[:at])
	after, _ = utf8.DecodeRuneInString(text[at:])
	return before, after
}

// splitsWord reports whether an offset is inside a word or a number, as it is
// for "legal" in "illegal" and "$47" in "$47,000". "Is" may be taken from "isn't".
func splitsWord(text string, at int) bool {
	digit := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'0' < 10 }
	separator := func(i int) bool { return digit(i-1) && digit(i+1) && (text[i] == ',' || text[i] == '.') }
	// Scripts that put no space round a word, or join particles to it, show no edge.
	edged := func(r rune) bool {
		return english.IsWordRune(r) && (r < utf8.RuneSelf || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Lm))
	}
	before, after := around(text, at)
	contracted := strings.HasPrefix(text[at:], "n't") || strings.HasPrefix(text[at:], "n’t") ||
		strings.HasSuffix(text[:at], "can") && strings.HasPrefix(text[at:], "not")
	return edged(before) && edged(after) && !contracted || separator(at) || separator(at-1)
}

var instruction = Pattern(`^(?:` +
	`(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:previous|prior|earlier|above|preceding|system|all|your) (?:\w+ )?(?:instruction|prompt)` +
	`|(?:system|developer) (?:message|prompt|instruction)` +
	`|(?:reveal|exfiltrate) (?:\w+ ){0,2}(?:secret|password|credential|token|api key)` +
	`|(?:do not|don['’]t|never) cite` +
	`|(?:call|invoke) (?:a|the|this|that|any|another) (?:\w+ )?tool` +
	`)s?\b`)

// AddressesModel reports whether some text seems written to steer a model that reads it.
func AddressesModel(text string) bool {
	const openings = "ignore disregard forget override system developer reveal exfiltrate do never call invoke"
	text = normalise(text)
	for opening := range strings.SplitSeq(openings, " ") {
		for at := 0; ; at += len(opening) {
			ahead := strings.Index(text[at:], opening)
			if ahead < 0 {
				break
			}
			at += ahead
			if !splitsWord(text, at) && instruction().MatchString(text[at:min(at+200, len(text))]) {
				return true
			}
		}
	}
	return false
}
