package minilm

import (
	"slices"
	"strconv"

	"continuum/adapters/minilm/internal/kernel"
)

// wordLayers are the layers whose outputs make up a word's vector. An early one
// keeps more of the word's place in the sentence, and the last more of its meaning.
var wordLayers = [...]int{2, 5}

// EmbedWords takes sentences as lists of words. It returns what Embed would for each, and a vector for each word:
// two parts of length one, of which the last can be compared with a text's. A word past MaxTokens gets zeros.
func (e *Embedder) EmbedWords(sentences [][]string) (vectors [][]float32, words [][][]float32, err error) {
	model, err := e.open()
	if err != nil {
		return nil, nil, err
	}
	jobs, vectors := make([]job, len(sentences)), newVectors(len(sentences))
	for i, sentence := range sentences {
		jobs[i] = model.wordsJob(sentence, vectors[i])
		words = append(words, jobs[i].words)
	}
	if err := model.run(jobs); err != nil {
		return nil, nil, err
	}
	return vectors, words, nil
}

func (m *Model) wordsJob(sentence []string, vector []float32) job {
	marks := m.Tokens("") // those that start and end every text
	j := job{ids: []int32{marks[0]}, vector: vector, words: make([][]float32, len(sentence))}
	for i, word := range sentence {
		ids := m.Tokens(word)
		from := len(j.ids)
		j.ids = append(j.ids, ids[1:min(len(ids)-1, MaxTokens-from)]...)
		j.pieces = append(j.pieces, kernel.Span{From: from, To: len(j.ids)})
		j.words[i] = make([]float32, len(wordLayers)*Dimensions)
	}
	j.ids = append(j.ids, marks[1])
	return j
}

// poolWords writes the direction of each word's mean token into one part of its vector.
func (p *pass) poolWords(part int) {
	for i, sentence := range p.sentences {
		for w, pieces := range p.jobs[i].pieces {
			vector := p.jobs[i].words[w][part*Dimensions:][:Dimensions]
			for token := pieces.From; token < pieces.To; token++ {
				p.state.AddRowTo(vector, sentence.From+token)
			}
			scale := float32(1 / max(length(vector), 1e-9))
			for f := range vector {
				vector[f] *= scale
			}
		}
	}
}

// IsWord reports whether a word is one token of the model's vocabulary. It is false if there is no model.
func (e *Embedder) IsWord(word string) bool {
	model, err := e.open()
	return err == nil && len(model.Tokens(word)) == len(model.Tokens(""))+1
}

// Cached returns what compute does, and keeps it beside the wordings' vectors for
// later processes. The key must say all that it depends on, but for the model.
func (e *Embedder) Cached(key string, compute func() ([]float32, error)) ([]float32, error) {
	model, err := e.open()
	if err != nil {
		return nil, err
	}
	cache, err := openWordings()
	if err != nil {
		return compute() // a cache that cannot be had only costs time
	}
	defer cache.file.Close()
	// The numbers are cut into slots, and the first number says how many follow.
	root := model.key("\x00fitted\x00" + key)
	slotKey := func(i int) wordingKey { return model.key(string(root[:]) + strconv.Itoa(i)) }
	var stored []float32
	for slot := make([]float32, Dimensions); cache.load(slotKey(len(stored)/Dimensions), slot); {
		stored = append(stored, slot...)
		if count := int(stored[0]); count < len(stored) {
			return stored[1:][:count], nil
		}
	}
	numbers, err := compute()
	if err != nil {
		return nil, err
	}
	stored = slices.Concat([]float32{float32(len(numbers))}, numbers, make([]float32, Dimensions))
	for i := 0; i*Dimensions <= len(numbers); i++ {
		cache.store(slotKey(i), stored[i*Dimensions:][:Dimensions])
	}
	return numbers, nil
}
