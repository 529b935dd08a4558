package rift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// A tagger says which words of a sentence are captures. It is a ridge regression
// from a word's vector and shape to its roles, fitted on the program's own wordings.
type tagger struct {
	roleOf  map[string]int     // a capture's first role, if it must be told from another
	samples map[[2]string]bool // a capture, and a sample of it in lower case
	roles   int
	weights []float32 // a row for each role
}

// The roles of a word with respect to a span. They are fitted once for all text
// captures together, and again for each capture in roleOf.
const (
	inside = iota
	first
	last
	justBefore
	justAfter
	roleCount
)

const (
	maxTaggedCaptures = 64
	maxSpanWords      = 12
	taggerRidge       = 1
)

func newTagger(model WordEmbedder, meanings []*meaning) (*tagger, error) {
	t := &tagger{roleOf: map[string]int{}, samples: map[[2]string]bool{}, roles: roleCount}
	var key strings.Builder
	key.WriteString("tagger 1\n") // the number changes with the examples or the fitting
	for _, m := range meanings {
		captures := m.captures()
		for _, c := range captures {
			if _, has := t.roleOf[c.name]; !has && (c.number || len(captures) > 1) && len(t.roleOf) < maxTaggedCaptures {
				t.roleOf[c.name], t.roles = t.roles, t.roles+roleCount
			}
		}
		for _, w := range m.wordings {
			fmt.Fprintf(&key, "%q %v\n", w.written, w.captures)
			for _, c := range w.captures {
				t.samples[[2]string{c.name, fold(c.sample)}] = true
			}
		}
		key.WriteString("\n")
	}
	var err error
	t.weights, err = model.Cached(key.String(), func() ([]float32, error) { return t.fit(model, meanings) })
	return t, err
}

func (t *tagger) fit(model WordEmbedder, meanings []*meaning) ([]float32, error) {
	examples, err := examplesOf(model, meanings)
	if err != nil {
		return nil, err
	}
	sentences, count := make([][]string, len(examples)), 0
	for i, e := range examples {
		sentences[i], count = e.words, count+len(e.words)
	}
	_, vectors, err := model.EmbedWords(sentences)
	if err != nil {
		return nil, err
	}
	// Each column has a number for each word of each example.
	columns := func(n int) [][]float32 { return slices.Collect(slices.Chunk(make([]float32, n*count), count)) }
	inputs, targets, row := columns(len(featuresOf(sentences[0], 0, vectors[0][0]))), columns(t.roles), 0
	for i, e := range examples {
		for w := range e.words {
			for f, v := range featuresOf(e.words, w, vectors[i][w]) {
				inputs[f][row+w] = v
			}
		}
		for _, span := range e.spans {
			if !span.number {
				span.mark(targets, row, len(e.words))
			}
			if role, has := t.roleOf[span.name]; has {
				span.mark(targets[role:], row, len(e.words))
			}
		}
		row += len(e.words)
	}
	gram := make([][]float64, len(inputs))
	for i := range gram {
		gram[i] = make([]float64, i+1)
		for j := range gram[i] {
			gram[i][j] = float64(dot(inputs[i], inputs[j]))
		}
	}
	factors := factorise(gram, taggerRidge)
	var weights []float32
	for _, target := range targets {
		solution := make([]float64, len(inputs))
		for f, input := range inputs {
			solution[f] = float64(dot(input, target))
		}
		factors.solve(solution)
		for _, v := range solution {
			weights = append(weights, float32(v))
		}
	}
	return weights, nil
}

// mark sets the roles of the words of an example, whose first word is at row.
func (s markedSpan) mark(roles [][]float32, row, words int) {
	for w := s.from; w < s.to; w++ {
		roles[inside][row+w] = 1
	}
	roles[first][row+s.from], roles[last][row+s.to-1] = 1, 1
	if s.from > 0 {
		roles[justBefore][row+s.from-1] = 1
	}
	if s.to < words {
		roles[justAfter][row+s.to] = 1
	}
}

// featuresOf adds to a word's vector what the model does not see, since it reads lower case.
func featuresOf(words []string, i int, vector []float32) []float32 {
	capitalised := func(i int) bool { return isCapitalised(words, i) }
	features := slices.Clip(vector)
	for _, has := range [...]bool{
		true, capitalised(i), capitalised(i - 1), capitalised(i + 1), i == 0, i == len(words)-1,
		len(words[i]) > 1 && words[i] == strings.ToUpper(words[i]), strings.ContainsFunc(words[i], unicode.IsDigit),
		len(words[i]) > 1 && strings.ContainsAny(words[i], "/._"),
	} {
		features = append(features, float32(0.3*indicator(has)))
	}
	return features
}

func isCapitalised(words []string, i int) bool {
	return i > 0 && i < len(words) && words[i] != "I" && !strings.HasPrefix(words[i], "I'") && words[i] != fold(words[i])
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// A tagging is a sentence's tokens, and the score of each in each role.
type tagging struct {
	*tagger
	folded      string // the sentence
	tokens      []token
	capitalised []bool
	scores      [][]float64
}

func (t *tagger) tag(text string, tokens []token, words []string, vectors [][]float32) *tagging {
	g := &tagging{t, fold(text), tokens, make([]bool, len(words)), make([][]float64, len(words))}
	for i := range words {
		features := featuresOf(words, i, vectors[i])
		g.capitalised[i] = isCapitalised(words, i)
		for row := range slices.Chunk(t.weights, len(features)) {
			g.scores[i] = append(g.scores[i], float64(dot(row, features)))
		}
	}
	return g
}

// edges sums how well a span starts and ends, in the roles from base on. It is about 0 for a good span.
func (g *tagging) edges(base, from, to int) float64 {
	const neighbourWeight, usualNeighbour = 0.75, 0.7
	sum := g.scores[from][base+first] + g.scores[to-1][base+last] - 2
	if from > 0 {
		sum += neighbourWeight * (g.scores[from-1][base+justBefore] - usualNeighbour)
	}
	if to < len(g.scores) {
		sum += neighbourWeight * (g.scores[to][base+justAfter] - usualNeighbour)
	}
	return sum
}

func (g *tagging) sum(role, from, to int) (sum float64) {
	for _, scores := range g.scores[from:to] {
		sum += scores[role]
	}
	return sum
}

// score says how well the tokens from..to do as a capture. Its weights were tuned by measurement: see specs/matching.md.
func (g *tagging) score(c capture, from, to int) float64 {
	const costOfWord = 0.45
	length, anyInside, anyEdges := float64(to-from), g.sum(inside, from, to), g.edges(0, from, to)
	// "Air France" should not be cut in two.
	cuts := indicator(from > 0 && g.capitalised[from-1] && g.capitalised[from]) + indicator(to < len(g.tokens) && g.capitalised[to-1] && g.capitalised[to])
	base, hasOwnRoles := g.roleOf[c.name]
	if !hasOwnRoles {
		return anyInside - costOfWord*length + 0.5*anyEdges - 0.7*cuts
	}
	isSample := indicator(g.samples[[2]string{c.name, g.folded[g.tokens[from].start:g.tokens[to-1].end]}])
	return 1.5 + g.sum(base+inside, from, to) + 0.5*anyInside - costOfWord*length + 0.8*g.edges(base, from, to) + 0.2*anyEdges + 0.6*isSample - 0.5*cuts
}

// A choice gives some captures a span each.
type choice struct {
	spans []markedSpan // in order
	score float64
}

// choices returns the best ways to give text captures spans that do not overlap, best
// first, by a beam search from left to right. A capture may be left out, at a cost if it is required.
func (g *tagging) choices(captures []capture, required map[string]bool) []choice {
	const beam = 12
	costOfMissing := 3.0
	if len(captures) > 1 {
		costOfMissing = 1
	}
	byScore := func(a, b choice) int { return cmp.Compare(b.score, a.score) }
	ending := make([][]choice, len(g.tokens)+1) // the choices within the first tokens
	ending[0] = []choice{{score: -costOfMissing * float64(len(required))}}
	for to := 1; to <= len(g.tokens); to++ {
		next := slices.Clone(ending[to-1])
		for from := max(0, to-maxSpanWords); from < to; from++ {
			if !g.tokens[from].isWord() || !g.tokens[to-1].isWord() {
				continue
			}
			for _, c := range captures {
				gain := g.score(c, from, to) + costOfMissing*indicator(required[c.name])
				for _, earlier := range ending[from] {
					if (len(next) < beam || earlier.score+gain > next[beam-1].score) && !earlier.has(c.name) {
						next = append(next, choice{append(slices.Clip(earlier.spans), markedSpan{c, from, to}), earlier.score + gain})
					}
				}
			}
			slices.SortStableFunc(next, byScore)
		}
		// The empty choice always stays, so that a later span can be the first.
		ending[to] = next[:min(len(next), beam)]
		if !slices.ContainsFunc(ending[to], func(c choice) bool { return c.spans == nil }) {
			ending[to] = append(ending[to], ending[0][0])
		}
	}
	return ending[len(g.tokens)]
}

func (c choice) has(name string) bool {
	return slices.ContainsFunc(c.spans, func(s markedSpan) bool { return s.name == name })
}

// assignNumbers gives each number capture the likeliest number that is left.
func (g *tagging) assignNumbers(captures []capture, numbers []slot) map[string]slot {
	assigned := map[string]slot{}
	for _, c := range captures {
		left := slices.DeleteFunc(slices.Clone(numbers), func(n slot) bool { return slices.Contains(slices.Collect(maps.Values(assigned)), n) })
		if !c.number || len(left) == 0 {
			continue
		}
		fitness := func(n slot) float64 {
			from, to := g.within(n)
			return g.sum(g.roleOf[c.name]+inside, from, to) / float64(to-from)
		}
		assigned[c.name] = slices.MaxFunc(left, func(a, b slot) int { return cmp.Compare(fitness(a), fitness(b)) })
	}
	return assigned
}

// within returns the tokens that a slot touches.
func (g *tagging) within(s slot) (from, to int) {
	from = max(0, slices.IndexFunc(g.tokens, func(t token) bool { return t.end > s.start }))
	to = from + 1
	for to < len(g.tokens) && g.tokens[to].start < s.end {
		to++
	}
	return from, to
}
