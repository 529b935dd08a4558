package rift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// An Embedder turns texts into vectors of length one.
type Embedder interface {
	// Embed is for what people say, which must not be stored.
	Embed(texts []string) ([][]float32, error)
	// EmbedWordings is for a program's own wordings, which may be cached.
	EmbedWordings(texts []string) ([][]float32, error)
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
		p.space = newSpace(texts, vectors)
	}
	return p.space, err
}

// captures returns those of the wording that has the most.
func (m *meaning) captures() (most []capture) {
	for _, w := range m.wordings {
		if len(w.phrase.captures) > len(most) {
			most = w.phrase.captures
		}
	}
	return most
}

// A slot is a part of a sentence that may be the value of a capture.
type slot struct {
	start, end int
	value      string
	capture    string // that it is known as; may be empty
	number     bool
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
			add(slot{start, end, k.value, k.capture, false})
		}
	}
	start := 0
	for word := range strings.SplitSeq(said.text, " ") {
		digits := strings.TrimRight(word, ",;:.")
		if number, ok := readNumber(digits); ok && !scales(said.text[start+len(word):]) {
			add(slot{start, start + len(digits), number, "", true})
		}
		start += len(word) + 1
	}
	slices.SortFunc(slots, func(a, b slot) int { return a.start - b.start })
	return slots
}

// scales reports whether the text after a number makes it another: "5 thousand" is not 5.
func scales(after string) bool {
	words := tokenise(after)
	return len(words) > 0 && among(" hundred thousand million billion trillion dozen grand k m bn lakh crore cents pence ", words[0].text)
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
	space, err := p.embedded(s.embedder)
	slots := s.slotsOf(said)
	if err == nil {
		err = s.rank(m, said, slots, space)
	}
	if err != nil {
		m.Degraded, m.Reason = true, "no pattern matches exactly, and "+err.Error()
		return
	}
	best := m.Candidates[0]
	chosen := newProbe(said.text, slots, best.phrase.captures)
	if objection := best.objection(sentence{chosen.text, said.marked}); objection != "" {
		m.Reason, m.guarded = objection, true
	}
	switch {
	case best.Score < p.Threshold:
		m.Reason = fmt.Sprintf("the best score, %.4f, is below the threshold", best.Score)
	case m.guarded:
	case m.lead() < p.Margin:
		m.Reason = fmt.Sprintf("ambiguous: the best two meanings are %.4f apart, which is within the margin", m.lead())
	default:
		m.accept(best.phrase)
		m.Proposed, m.template = chosen.values, chosen.template+either(said.marked, "?", "")
	}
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
