package rift_test

import (
	"errors"
	"hash/fnv"
	"math"
	"os"
	"strings"
	"testing"

	"continuum/rift"
)

func parse(t testing.TB, source string) *rift.Program {
	t.Helper()
	program, err := rift.Parse("test.rift", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func assistant(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile("../examples/assistant/assistant.rift")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// wordBag is an embedder for which texts are as alike as their words.
type wordBag struct {
	calls  int
	broken bool
}

func (b *wordBag) EmbedWordings(texts []string) ([][]float32, error) { return b.Embed(texts) }

func (b *wordBag) Embed(texts []string) (vectors [][]float32, err error) {
	b.calls++
	if b.broken {
		return nil, errors.New("the model is missing; mend it")
	}
	for _, text := range texts {
		vector, square := make([]float32, 509), 0.0
		for word := range strings.FieldsSeq(strings.ToLower(text) + " .") {
			hash := fnv.New32a()
			hash.Write([]byte(word))
			vector[hash.Sum32()%509]++
		}
		for _, v := range vector {
			square += float64(v * v)
		}
		for i := range vector {
			vector[i] /= float32(math.Sqrt(square))
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}
