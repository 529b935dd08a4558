package minilm

import (
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"continuum/adapters/minilm/internal/kernel"
	"continuum/adapters/minilm/internal/wordpiece"
)

const (
	// Dimensions is the length of a vector.
	Dimensions = 384
	// MaxTokens is how much of a text is read: about 190 English words. The rest is ignored.
	MaxTokens = kernel.MaxSentence

	// batchTokens repays reading the weights from memory, and keeps a batch in the processor's cache.
	batchTokens = 120
)

// A Model is safe for goroutines. Its file is unmapped when it is collected.
type Model struct {
	location  location
	mapping   *mapping
	weights   *weights
	tokenizer *wordpiece.Tokenizer
	kernels   kernel.Set

	workspaces sync.Pool
	callers    atomic.Int32
}

// Open loads the model from the directory that CONTINUUM_MODEL names, or else from the Hugging Face hub's cache.
func Open() (*Model, error) {
	found, err := locate()
	if err != nil {
		return nil, err
	}
	m := &Model{location: found, kernels: kernel.Available()[0]}
	if m.mapping, err = mapFile(filepath.Join(found.folder, weightsFile)); err != nil {
		return nil, found.damaged(weightsFile, err)
	}
	if err := m.load(); err != nil {
		m.mapping.close()
		return nil, err
	}
	runtime.AddCleanup(m, (*mapping).close, m.mapping)
	return m, nil
}

func (m *Model) load() error {
	var tokenizerErr, weightsErr error
	var reading sync.WaitGroup
	reading.Go(func() { m.tokenizer, tokenizerErr = readTokenizer(filepath.Join(m.location.folder, tokenizerFile)) })
	if !survives(func() { m.weights, weightsErr = readWeights(m.mapping.bytes) }) {
		weightsErr = errChanged
	}
	reading.Wait()
	switch {
	case weightsErr != nil:
		return m.location.damaged(weightsFile, weightsErr)
	case tokenizerErr != nil:
		return m.location.damaged(tokenizerFile, tokenizerErr)
	}
	return nil
}

// Folder is where the model was found.
func (m *Model) Folder() string { return m.location.folder }

// Kernel names the arithmetic in use: avx512, avx2 or portable.
func (m *Model) Kernel() string { return m.kernels.Name() }

// Tokens returns the ids that the model reads for a text.
func (m *Model) Tokens(text string) []int32 { return m.tokenizer.Encode(text, MaxTokens) }

// Embed returns a unit vector for each text. A text's vector does not depend
// on the other texts, or on the number of threads.
func (m *Model) Embed(texts []string) ([][]float32, error) {
	jobs, vectors := make([]job, len(texts)), newVectors(len(texts))
	for i, text := range texts {
		jobs[i] = job{ids: m.Tokens(text), vector: vectors[i]}
	}
	if err := m.run(jobs); err != nil {
		return nil, err
	}
	return vectors, nil
}

func (m *Model) run(jobs []job) error {
	threads := max(1, runtime.GOMAXPROCS(0)/int(m.callers.Add(1)))
	defer m.callers.Add(-1)
	batches := split(jobs)

	// Threads take whole batches while there are enough, and otherwise share each one.
	workers := min(threads, len(batches))
	var next atomic.Int64
	var failed atomic.Bool
	work := func() {
		for !failed.Load() {
			i := int(next.Add(1)) - 1
			if i >= len(batches) {
				return
			}
			if !m.encode(batches[i], threads/workers) {
				failed.Store(true)
			}
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if failed.Load() || !m.mapping.unchanged() {
		return m.location.damaged(weightsFile, errChanged)
	}
	return nil
}

// A job is one sentence, and where its results go.
type job struct {
	ids    []int32
	vector []float32
	// words is nil unless each word's vector is wanted. pieces holds the tokens of each.
	words  [][]float32
	pieces []kernel.Span
}

// A batch is sentences laid end to end, with no padding between them.
type batch struct {
	ids       []int32
	sentences []kernel.Span
	jobs      []job
}

func split(jobs []job) (batches []*batch) {
	var b *batch
	for i, one := range jobs {
		ids := one.ids
		if b == nil || len(b.ids)+len(ids) > batchTokens {
			b = &batch{jobs: jobs[i:]}
			batches = append(batches, b)
		}
		b.sentences = append(b.sentences, kernel.Span{From: len(b.ids), To: len(b.ids) + len(ids)})
		b.ids = append(b.ids, ids...)
	}
	return batches
}

func newVectors(n int) [][]float32 {
	floats, vectors := make([]float32, n*Dimensions), make([][]float32, n)
	for i := range vectors {
		vectors[i] = floats[i*Dimensions:][:Dimensions:Dimensions]
	}
	return vectors
}
