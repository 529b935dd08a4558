package syntax

import (
	"cmp"
	"iter"
	"slices"

	"continuum/lang/diag"
	"continuum/lang/english"
)

// An Outline shows how blocks or items are written. Each element is a word, and an example.
type Outline [][2]string

// All yields each word with its example.
func (forms Outline) All() iter.Seq2[string, string] {
	return func(yield func(word, example string) bool) {
		for i := 0; i < len(forms) && yield(forms[i][0], forms[i][1]); {
			i++
		}
	}
}

func (forms Outline) words() (words []string) {
	for word := range forms.All() {
		words = append(words, word)
	}
	return words
}

// Example returns the example of a word, or "".
func (forms Outline) Example(word string) string {
	if at := slices.IndexFunc(forms, func(form [2]string) bool { return form[0] == word }); at >= 0 {
		return forms[at][1]
	}
	return ""
}

// Suggest returns the fix for a word that has no form: the nearest, or else lead and all of them.
func (forms Outline) Suggest(word, lead string, diags *diag.List) string {
	return cmp.Or(diags.DidYouMean(word, slices.Values(forms.words())), lead+english.Choices(forms.words()))
}

// Forms yields each item of a block with an example of it; for "", each block.
func Forms(block string) iter.Seq2[string, string] {
	if block == "" {
		return blockForms.All()
	}
	return itemForms(block).All()
}

// Split cuts tokens into blocks as Parse does, whether or not they are finished.
// The tokens hold no comment, and their labels are marked.
func Split(text string, tokens []Token) (blocks [][]Token) {
	for len(tokens) > 0 {
		length := blockLength(text, tokens)
		blocks, tokens = append(blocks, tokens[:length]), tokens[length:]
	}
	return blocks
}
