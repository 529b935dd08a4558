package ask

import (
	"regexp"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/value"
)

// A token is a word, a number or a symbol. A comma stands for any punctuation that ends a clause.
type token struct {
	word, stem string
	number     value.Value
	isNumber   bool
	possessive bool
}

type tokens []token

func tokenise(text string) (all tokens) {
	text = strings.NewReplacer("can't", "cannot", "can’t", "cannot", "n't", " not", "n’t", " not", "’", "'").Replace(text)
	pieces := regexp.MustCompile(`[\pL\pN\pM_]+(?:'s\b)?|[,;:?!.]|[-−<>=%+*/&|~≤≥≠]`)
	addWords := func(text string) {
		for _, at := range pieces.FindAllStringIndex(text, -1) {
			piece, possessive := strings.CutSuffix(text[at[0]:at[1]], "'s")
			words := english.NameWords(piece)
			switch {
			case strings.Contains(",;:?!.", piece):
				words = []string{","}
			case piece == "-" && at[0] > 0 && text[at[0]-1] != ' ': // a hyphen
			case len(words) == 0:
				words = []string{piece}
			}
			for _, word := range words {
				all = append(all, token{word: word, stem: stem(word), possessive: possessive})
			}
		}
	}
	done := 0
	for _, amount := range value.Amounts(text) {
		addWords(text[done:amount.Start])
		number := token{word: strings.ToLower(text[amount.Start:amount.End]), number: amount.Value, isNumber: true}
		number.stem = number.word
		if all.at(len(all) - 1).is("- −") {
			all, number.number = all[:len(all)-1], value.Neg(number.number)
			number.word = "-" + number.word
		}
		all, done = append(all, number), amount.End
	}
	addWords(text[done:])
	return all
}

func stem(word string) string {
	irregular := map[string]string{"paid": "pay", "bought": "buy", "sold": "sell", "won": "win", "found": "find", "seen": "see", "die": "death", "dies": "death", "dying": "death"}
	if regular, found := irregular[word]; found {
		word = regular
	}
	return english.Stem(word)
}

func (t token) is(words string) bool { return english.Among(t.word, words) }

func (t token) numeral() string { return string(value.AppendNumber(nil, t.number)) }

// at returns the zero token outside the list.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) has(words string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(words) })
}

func (ts tokens) without(words string) tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t token) bool { return t.is(words) })
}

// outside returns the tokens that are no part of a name.
func (ts tokens) outside(name string) tokens {
	own := stemsOf(english.NameWords(name))
	return slices.DeleteFunc(slices.Clone(ts), func(t token) bool { return slices.Contains(own, t.stem) })
}

func (ts tokens) words() (words []string) {
	for _, t := range ts {
		words = append(words, t.word)
	}
	return words
}

func stemsOf(words []string) (stems []string) {
	for _, word := range words {
		stems = append(stems, stem(word))
	}
	return stems
}
