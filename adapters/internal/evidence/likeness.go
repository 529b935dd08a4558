package evidence

import (
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
)

// tokens is Words, split at camelCase too.
func tokens(text string) []string {
	var spaced strings.Builder
	runes := []rune(tidy(text))
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	return Words(spaced.String())
}

// A spelling is a name, ready to be compared with many others.
type spelling struct {
	written, exact, folded string
	compact                []rune   // the tokens, joined
	sorted, distinct       []string // the tokens
	runes                  [][]rune // of each distinct token
}

func newSpelling(name string) *spelling {
	parts := tokens(name)
	s := &spelling{name, tidy(name), normalise(name), []rune(strings.Join(parts, "")), slices.Sorted(slices.Values(parts)), Set(parts), nil}
	for _, token := range s.distinct {
		s.runes = append(s.runes, []rune(token))
	}
	return s
}

// A likeness is how two names are alike. Its score ranks, and is no probability.
type likeness struct {
	relation string
	score    int
	reason   string
}

const sameSurface = "same_surface_unresolved"

// compare gives a score of 0 to names that are not alike.
func compare(a, b *spelling) likeness {
	longer := max(len(a.compact), len(b.compact))
	slips := english.Distance(string(a.compact), string(b.compact), 2)
	switch {
	case a.exact == b.exact:
		return likeness{sameSurface, 68, "The names are the same, and nothing shows that they name one thing."}
	case a.folded == b.folded:
		return likeness{"case_variant", 92, "It is one spelling, with other capitals."}
	case slices.Equal(a.compact, b.compact) && longer >= 3:
		return likeness{"format_variant", 86, "The names differ only in spacing and punctuation."}
	case slices.Equal(a.compact, b.compact):
	case len(a.sorted) > 1 && slices.Equal(a.sorted, b.sorted):
		return likeness{"token_reordering", 82, "The names have the same words in another order."}
	case longer >= 5 && slips == 1:
		return likeness{"possible_typo", 78, "One slip of the keys would turn one into the other."}
	case longer >= 10 && slips == 2:
		return likeness{"possible_typo", 70, "Two slips of the keys would turn one into the other."}
	}
	shared := 0
	for _, token := range a.distinct {
		if _, found := slices.BinarySearch(b.distinct, token); found {
			shared++
		}
	}
	switch {
	case shared > 0 && 2*shared >= len(a.distinct)+len(b.distinct)-shared:
		return likeness{"lexical_near_match", 62, "The names share half of their words or more."}
	case shared > 0 && haveNearToken(a, b):
		return likeness{"lexical_near_match", 54, "The names share a word, and have a long one that is the same or nearly."}
	}
	return likeness{}
}

func haveNearToken(a, b *spelling) bool {
	return slices.ContainsFunc(a.runes, func(x []rune) bool {
		return slices.ContainsFunc(b.runes, func(y []rune) bool { return max(len(x), len(y)) >= 5 && english.Distance(string(x), string(y), 2) <= 2 })
	})
}
