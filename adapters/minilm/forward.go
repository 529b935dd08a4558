package minilm

import (
	"math"
	"slices"

	"continuum/adapters/minilm/internal/kernel"
)

// activations are the matrices of one pass through the model.
type activations struct {
	tokens                                   int
	state, query, key, value, context, delta kernel.Matrix
	inner                                    kernel.Matrix
}

func newActivations(set kernel.Set, tokens int) *activations {
	matrix := func() kernel.Matrix { return kernel.NewMatrix(set, tokens, Dimensions) }
	return &activations{tokens, matrix(), matrix(), matrix(), matrix(), matrix(), matrix(), kernel.NewMatrix(set, tokens, innerWidth)}
}

func (a *activations) first(n int) activations {
	return activations{n, a.state.First(n), a.query.First(n), a.key.First(n), a.value.First(n), a.context.First(n), a.delta.First(n), a.inner.First(n)}
}

// A pass takes one batch through the model.
type pass struct {
	*batch
	activations
	kernel.Set
	weights *weights
}

// encode fills a batch's vectors, and reports false if the weights are no longer what was loaded.
func (m *Model) encode(b *batch, threads int) bool {
	room, _ := m.workspaces.Get().(*activations)
	if room == nil || room.tokens < len(b.ids) {
		room = newActivations(m.kernels, max(len(b.ids), batchTokens))
	}
	defer m.workspaces.Put(room)
	p := &pass{b, room.first(len(b.ids)), m.kernels, m.weights}
	parts := shares(threads)
	return runStages(p.stages(parts), parts) && p.pool()
}

// shares is how many parts a stage is cut into: a divisor of the heads. More than six wait longer than they work.
func shares(threads int) int {
	if threads == 5 {
		return 4
	}
	return min(threads, 6)
}

func (p *pass) stages(parts int) []*stage {
	alone := func(run func()) *stage { return &stage{parts: 1, run: func(int) { run() }} }
	shared := func(width int, run func(features kernel.Span)) *stage {
		return &stage{parts: int32(parts), run: func(i int) { run(kernel.Span{From: width / parts * i, To: width / parts * (i + 1)}) }}
	}
	stages := []*stage{alone(p.lookUp)}
	for i := range p.weights.layers {
		l := &p.weights.layers[i]
		stages = append(stages,
			shared(Dimensions, func(features kernel.Span) { p.attend(l, features) }),
			shared(Dimensions, func(features kernel.Span) { p.Linear(p.delta, p.context, l.merge, features) }),
			alone(func() { p.AddNorm(p.state, p.delta, l.attentionNorm) }),
			shared(innerWidth, func(features kernel.Span) {
				p.Linear(p.inner, p.state, l.expand, features)
				p.GELU(p.inner, features)
			}),
			shared(Dimensions, func(features kernel.Span) { p.Linear(p.delta, p.inner, l.contract, features) }),
			alone(func() { p.AddNorm(p.state, p.delta, l.outputNorm) }),
		)
		if part := slices.Index(wordLayers[:], i); part >= 0 && p.jobs[0].words != nil {
			stages = append(stages, alone(func() { p.poolWords(part) }))
		}
	}
	return stages
}

func (p *pass) lookUp() {
	var place [Dimensions]float32
	for _, sentence := range p.sentences {
		for position, id := range p.ids[sentence.From:sentence.To] {
			for f, v := range p.weights.positions[position*Dimensions:][:Dimensions] {
				place[f] = v + p.weights.tokenTypes[f]
			}
			p.state.SetRow(sentence.From+position, p.weights.words[int(id)*Dimensions:])
			p.delta.SetRow(sentence.From+position, place[:])
		}
	}
	p.AddNorm(p.state, p.delta, p.weights.inputNorm)
}

func (p *pass) attend(l *layer, features kernel.Span) {
	p.Linear(p.query, p.state, l.query, features)
	p.Linear(p.key, p.state, l.key, features)
	p.Linear(p.value, p.state, l.value, features)
	for head := features.From / kernel.HeadWidth; head < features.To/kernel.HeadWidth; head++ {
		p.Attend(p.context, p.query, p.key, p.value, head, p.sentences)
	}
}

// pool takes the direction of each sentence's mean token, and reports whether each has one.
func (p *pass) pool() bool {
	for i, sentence := range p.sentences {
		vector := p.jobs[i].vector
		for token := sentence.From; token < sentence.To; token++ {
			p.state.AddRowTo(vector, token)
		}
		scale := float32(1 / length(vector))
		for f := range vector {
			vector[f] *= scale
		}
		if !isUnit(vector) {
			return false
		}
	}
	return true
}

func length(vector []float32) float64 {
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	return math.Sqrt(squares)
}

func isUnit(vector []float32) bool { return math.Abs(length(vector)-1) < 1e-5 }
