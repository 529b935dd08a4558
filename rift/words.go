package rift

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A sentence is text without the differences that matching ignores, but for letter case.
type sentence struct {
	text   string
	marked bool // it ended in a question mark
}

func tidy(text string) sentence {
	if !isTidyASCII(text) {
		text = strings.Join(strings.Fields(strings.Map(straighten, norm.NFC.String(text))), " ")
	}
	const closing = " .!?,;:…。！？"
	last := len(text) - 1
	if last < 0 || text[last] >= 'A' && text[last] < utf8.RuneSelf {
		return sentence{text: text}
	}
	body := strings.TrimRight(text, closing)
	return sentence{body, strings.ContainsAny(text[len(body):], "?？")}
}

func isTidyASCII(text string) bool {
	previous := byte(' ')
	for _, c := range []byte(text) {
		if c < ' ' || c >= 0x7f || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return true
}

func straighten(r rune) rune {
	switch {
	case strings.ContainsRune("‘’‚‛ʼ´", r):
		return '\''
	case strings.ContainsRune("“”„‟", r):
		return '"'
	case unicode.IsControl(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// fold gives one letter case, and keeps each character at its offset.
func fold(text string) string {
	if utf8.RuneCountInString(text) == len(text) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, text)
}

// A word is part of a text, as names are compared: without letter case, accents or width.
type word struct {
	text       string
	start, end int
}

// tokenise cuts text at all that is not a letter or a digit. A symbol, or a
// character of a script that is written without spaces, is a word by itself.
func tokenise(text string) []word {
	var words []word
	start := -1
	finish := func(end int) {
		if start >= 0 {
			if plain := plainWord(text[start:end]); plain != "" {
				words = append(words, word{plain, start, end})
			}
		}
		start = -1
	}
	for i, r := range text {
		switch {
		case r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Cf):
			if start < 0 && len(words) > 0 && words[len(words)-1].end == i {
				words[len(words)-1].end += utf8.RuneLen(r)
			}
		case r == '+' || r == '#' || r == '&' || r >= utf8.RuneSelf && r != utf8.RuneError &&
			unicode.In(r, unicode.So, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer):
			finish(i)
			start = i
			finish(i + utf8.RuneLen(r))
		case unicode.IsLetter(r) && r != 'ʼ' || unicode.IsNumber(r):
			if start < 0 {
				start = i
			}
		default:
			finish(i)
		}
	}
	finish(len(text))
	return words
}

func plainWord(text string) string {
	if utf8.RuneCountInString(text) == len(text) {
		return strings.ToLower(text)
	}
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' || unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text)), "ß", "ss")
}

// identity is the same for all spellings of a name.
func identity(name string) string { return strings.Join(wordsIn(name), " ") }

func wordsIn(text string) (words []string) {
	for _, w := range tokenise(text) {
		words = append(words, w.text)
	}
	return words
}

// A passage is a text in which names are looked for.
type passage struct {
	text   string
	words  []word
	places map[string][]int // by key

	inflected bool // see newBroadPassage
	tags      []word
}

func newPassage(text string) *passage {
	p := &passage{text: text, words: tokenise(text), places: map[string][]int{}}
	for i, w := range p.words {
		p.places[w.text] = append(p.places[w.text], i)
	}
	return p
}

// each yields the bytes of every mention of a name, in whole words.
func (p *passage) each(name string) func(yield func(start, end int) bool) {
	wanted := tokenise(name)
	return func(yield func(start, end int) bool) {
		if len(wanted) == 0 {
			return
		}
		rarest := 0
		for i, w := range wanted {
			if len(p.places[p.key(w.text)]) < len(p.places[p.key(wanted[rarest].text)]) {
				rarest = i
			}
		}
		same := func(a, b word) bool {
			return a.text == b.text || p.inflected && isFormOf(b.text, a.text, name[a.start:a.end] != fold(name[a.start:a.end]))
		}
		for _, place := range p.places[p.key(wanted[rarest].text)] {
			first, last := place-rarest, place-rarest+len(wanted)-1
			if first >= 0 && last < len(p.words) && slices.EqualFunc(wanted, p.words[first:last+1], same) &&
				!yield(p.words[first].start, p.words[last].end) {
				return
			}
		}
	}
}

// mention returns one of the names as the passage spells it, or "".
func (p *passage) mention(names []string) string {
	for _, name := range names {
		for start, end := range p.each(name) {
			return p.text[start:end]
		}
		if tag := p.inTag(name); tag != "" {
			return tag
		}
	}
	return ""
}

func pascalCase(name string) string {
	var out strings.Builder
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		out.WriteString(strings.ToUpper(part[:1]) + part[1:])
	}
	return out.String()
}

func snakeCase(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
