package rift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"continuum/lang/plain"
)

// An Embedder turns texts into vectors of length one.
type Embedder interface {
	// Embed is for what people say, which must not be stored.
	Embed(texts []string) ([][]float32, error)
	// EmbedWordings is for a program's own wordings, which may be cached.
	EmbedWordings(texts []string) ([][]float32, error)
}

// A WordEmbedder also gives each word a vector. With one, captures are found in
// new words; with a plain Embedder, only known values and numbers are.
type WordEmbedder interface {
	Embedder
	// EmbedWords takes sentences as lists of words. It returns what Embed would for each, and a vector for each word in its context.
	EmbedWords(sentences [][]string) (vectors [][]float32, words [][][]float32, err error)
	// IsWord reports whether the model knows a word as it is spelt.
	IsWord(word string) bool
	// Cached returns what compute does, or did for that key in an earlier process. It is for a program's own wordings.
	Cached(key string, compute func() ([]float32, error)) ([]float32, error)
}

func (p *Program) embedded(embedder Embedder) (*space, error) {
	if embedder == nil {
		return nil, errors.New("there is no embedding model")
	}
	p.embedding.Lock()
	defer p.embedding.Unlock()
	if p.space != nil {
		return p.space, nil
	}
	texts := make([][]string, len(p.meanings))
	for i, m := range p.meanings {
		for _, w := range m.wordings {
			texts[i] = append(texts[i], w.masked())
		}
	}
	vectors, err := embedder.EmbedWordings(slices.Concat(texts...))
	if err == nil {
		p.space = newSpace(texts, vectors, wordsIn)
	}
	return p.space, err
}

// captures returns each capture that a wording of the meaning has, once.
func (m *meaning) captures() (all []capture) {
	for _, w := range m.wordings {
		for _, c := range w.phrase.captures {
			if !slices.ContainsFunc(all, func(other capture) bool { return other.name == c.name }) {
				all = append(all, c)
			}
		}
	}
	return all
}

// A slot is a part of a sentence that may be the value of a capture.
type slot struct {
	start, end   int
	value        string
	capture      string // that it is known as; may be empty
	number       bool
	money, known bool
}

// slotsOf finds the known values and the numbers in a sentence, in order.
func (s *Session) slotsOf(said sentence) []slot {
	var slots []slot
	add := func(found slot) {
		if !slices.ContainsFunc(slots, func(other slot) bool { return found.start < other.end && other.start < found.end }) {
			slots = append(slots, found)
		}
	}
	text, known := newPassage(said.text), append(s.exampleValues(said), s.knownValues()...)
	slices.SortStableFunc(known, func(a, b knownValue) int { return len(b.spelling) - len(a.spelling) })
	for _, k := range known {
		for start, end := range text.each(k.spelling) {
			add(slot{start: start, end: end, value: k.value, capture: k.capture})
		}
	}
	for _, number := range numbersIn(said.text) {
		add(number)
	}
	slices.SortFunc(slots, func(a, b slot) int { return a.start - b.start })
	return slots
}

// exampleValues returns the names in a sentence that has the very words of an example.
func (s *Session) exampleValues(said sentence) (known []knownValue) {
	folded := fold(said.text)
	for _, i := range s.program.intents {
		for _, example := range i.examples {
			values, fits := example.fit(said.text, folded, false)
			for n, c := range example.captures {
				if name := values[c.name]; fits && !c.number && nameObjection(name, n == 0 && example.literals[0] == "") == "" && !s.mentionsKnown(name) {
					known = append(known, knownValue{name, name, c.name})
				}
			}
		}
	}
	return known
}

// A probe is a sentence with the names of some captures in place of their values.
type probe struct {
	text     string
	template string            // as a pattern
	values   map[string]string // of the captures for which there is just one
}

func newProbe(text string, slots []slot, captures []capture) probe {
	var masked, template strings.Builder
	values, doubled, copied := map[string]string{}, map[string]bool{}, 0
	escape := strings.NewReplacer("[", "[[", "]", "]]")
	for _, found := range slots {
		fits := func(c capture) bool { return c.number == found.number }
		i := slices.IndexFunc(captures, func(c capture) bool { return c.name == found.capture })
		if i < 0 {
			i = slices.IndexFunc(captures, func(c capture) bool { return fits(c) && values[c.name] == "" })
		}
		if i < 0 {
			i = slices.IndexFunc(captures, fits)
		}
		if i < 0 {
			continue
		}
		c := captures[i]
		doubled[c.name] = doubled[c.name] || values[c.name] != ""
		values[c.name] = found.value
		masked.WriteString(text[copied:found.start] + spoken(c.name))
		template.WriteString(escape.Replace(text[copied:found.start]) + "[" + c.name + either(c.number, ": number]", "]"))
		copied = found.end
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return doubled[name] })
	return probe{masked.String() + text[copied:], template.String() + escape.Replace(text[copied:]), values}
}

func (s *Session) matchByMeaning(m *Match, said sentence) {
	p := s.program
	m.Tier, m.Threshold, m.Margin = Semantic, p.Threshold, p.Margin
	chosen, err := s.weigh(m, said)
	if err != nil {
		m.Degraded, m.Reason = true, "no pattern matches exactly, and "+err.Error()
		return
	}
	best := m.Candidates[0]
	if objection := best.objection(sentence{chosen.text, said.marked}); objection != "" {
		m.Reason, m.guarded = objection, true
	}
	if counter, err := s.nearerCounterExample(said, best.phrase.meaning); err != nil {
		m.Degraded, m.Reason = true, err.Error()
		return
	} else if counter != nil {
		m.Reason, m.guarded, m.countered = "it is more like the counter-example "+plain.Quoted(counter.written), true, true
	}
	switch {
	case best.Score < p.Threshold:
		m.Reason = fmt.Sprintf("the best score, %.4f, is below the threshold", best.Score)
	case m.guarded:
	case m.lead() < p.Margin:
		m.Reason = fmt.Sprintf("ambiguous: the best two meanings are %.4f apart, which is within the margin", m.lead())
	case m.rival() != nil:
		m.Reason = "ambiguous: it may as well mean the opposite, " + plain.Quoted(m.rival().Pattern)
	default:
		m.accept(best.phrase)
		m.Proposed, m.template = chosen.values, chosen.template+either(said.marked, "?", "")
	}
}

// rival returns a likely meaning that lifts the best one or is lifted by it, or nil.
// To take one for the other is the worst mistake, so it needs a wider lead.
func (m *Match) rival() *Candidate {
	best := m.Candidates[0]
	for i, other := range m.Candidates[1:] {
		a, b := best.phrase.meaning, other.phrase.meaning
		if m.Spans != nil && other.Score > best.Score/4 && (a.lifts(b) || b.lifts(a)) {
			return &m.Candidates[i+1]
		}
	}
	return nil
}

// weigh fills in the candidates, and returns the sentence as the best one reads it.
func (s *Session) weigh(m *Match, said sentence) (probe, error) {
	p := s.program
	space, err := p.embedded(s.embedder)
	if err != nil {
		return probe{}, err
	}
	slots := s.slotsOf(said)
	// With one wording for each meaning and a known name, there is nothing to fit and nothing to find.
	plainCosine := !slices.ContainsFunc(p.meanings, func(m *meaning) bool { return len(m.wordings) > 1 }) &&
		slices.ContainsFunc(slots, func(found slot) bool { return !found.number })
	if model, readsWords := s.embedder.(WordEmbedder); readsWords && p.hasCaptures && !plainCosine {
		r, err := p.readerFor(model, space)
		if err != nil {
			return probe{}, err
		}
		return r.read(model, m, said, slots)
	}
	if err := s.rank(m, said, slots, space); err != nil {
		return probe{}, err
	}
	return newProbe(said.text, slots, m.Candidates[0].phrase.captures), nil
}

// nearerCounterExample returns a counter-example that the sentence is clearly more like than any wording, or nil.
func (s *Session) nearerCounterExample(said sentence, m *meaning) (*pattern, error) {
	const clearly = 0.1
	if counter := m.counterExample(said); counter != nil || len(m.counters) == 0 {
		return counter, nil
	}
	var texts []string
	for _, counter := range m.counters {
		texts = append(texts, counter.masked())
	}
	for _, w := range m.wordings {
		texts = append(texts, w.masked())
	}
	vectors, err := s.embedder.EmbedWordings(texts)
	if err != nil {
		return nil, err
	}
	own, err := s.embedder.Embed([]string{said.text})
	if err != nil {
		return nil, err
	}
	cosines := make([]float32, len(vectors))
	for i, vector := range vectors {
		cosines[i] = dot(own[0], vector)
	}
	if nearest := slices.Max(cosines[:len(m.counters)]); nearest > slices.Max(cosines[len(m.counters):])+clearly {
		return m.counters[slices.Index(cosines, nearest)], nil
	}
	return nil, nil
}

// rank scores every meaning, against the sentence as that meaning's captures mask it.
func (s *Session) rank(m *Match, said sentence, slots []slot, space *space) error {
	var texts []string
	places, placeOf := make([]int, len(space.clusters)), map[string]int{}
	for i, meaning := range s.program.meanings {
		text := said.text
		if captures := meaning.captures(); len(captures) > 0 {
			text = newProbe(text, slots, captures).text
		}
		if _, seen := placeOf[text]; !seen {
			placeOf[text], texts = len(texts), append(texts, text)
		}
		places[i] = placeOf[text]
	}
	vectors, err := s.embedder.Embed(texts)
	if err != nil {
		return err
	}
	probes, views := make([]point, len(texts)), make([]point, len(places))
	for i, text := range texts {
		probes[i] = space.point(text, vectors[i])
	}
	for i, place := range places {
		views[i] = probes[place]
	}
	m.Candidates = make([]Candidate, len(places))
	for i, own := range space.score(views) {
		m.Candidates[i] = newCandidate(s.program.meanings[i].wordings[own.nearest()], rounded(own.score))
	}
	slices.SortStableFunc(m.Candidates, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return nil
}

// rounded keeps the digits that a trace shows, so that it can be checked by eye.
func rounded(score float64) float64 { return math.Round(score*1e4) / 1e4 }
