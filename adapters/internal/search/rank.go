package search

import (
	"iter"
	"math"
)

// LeastCosine keeps a search for something that is not there from finding the nearest thing.
const LeastCosine = 0.2

const (
	k1, b        = 1.2, 0.75
	fusionOffset = 60
)

// BM25 scores words in one collection of texts.
type BM25 struct {
	texts   float64
	perWord float32
}

// NewBM25 takes the number of texts, and of words in all of them.
func NewBM25(texts int, words float64) BM25 {
	return BM25{float64(texts), float32(k1 * b * float64(texts) / max(words, 1))}
}

// Weight is that of a word which some of the texts have.
func (s BM25) Weight(having int) float32 {
	return float32(math.Log(1+(s.texts-float64(having)+0.5)/(float64(having)+0.5)) * (k1 + 1))
}

// Score is what a word adds to a text of some length that has it so many times.
func (s BM25) Score(weight, times, length float32) float32 {
	return weight * times / (times + k1*(1-b) + s.perWord*length)
}

// A Ranking lists texts, best first. Each one's index is in the low half of a key, and its score in the high half.
type Ranking []uint64

// Rank orders the wanted texts whose score is above a floor, which must not be negative.
func Rank(scores []float32, floor float32, wanted func(index int) bool) Ranking {
	keys := make([]uint64, 0, len(scores))
	for i, score := range scores {
		if score > floor && wanted(i) {
			keys = append(keys, uint64(^math.Float32bits(score))<<32|uint64(i))
		}
	}
	// This is a radix sort, since the library's sort would cost as much as embedding the query.
	spare := make([]uint64, len(keys))
	for shift := 32; shift < 64; shift += 8 {
		var starts [257]int32
		for _, key := range keys {
			starts[int(byte(key>>shift))+1]++
		}
		for i := range 256 {
			starts[i+1] += starts[i]
		}
		for _, key := range keys {
			spare[starts[byte(key>>shift)]] = key
			starts[byte(key>>shift)]++
		}
		keys, spare = spare, keys
	}
	return keys
}

// Shares yields each text's index and its reciprocal rank. Texts that tie get the mean of their ranks, so what hundreds have lifts none far.
func (r Ranking) Shares() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for start, end := 0, 0; start < len(r); start = end {
			for end < len(r) && r[end]>>32 == r[start]>>32 {
				end++
			}
			share := 1 / (fusionOffset + float64(start+1+end)/2)
			for _, key := range r[start:end] {
				if !yield(int(uint32(key)), share) {
					return
				}
			}
		}
	}
}
