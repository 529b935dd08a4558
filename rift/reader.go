package rift

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"continuum/lang/english"
)

// A reader finds a sentence's meaning and its captures together. The tagger offers
// a few spans; the sentence is embedded again with each blanked out; and every pair
// of a meaning and a span is weighed against the others, and against meaning nothing.
type reader struct {
	*tagger
	named, blanked *space // the wordings, with the captures' names and with blanks in their place
	profiles       []*profile
	weights        evidence
	stances        stanceModel
	kinds          map[string][]float32 // by capture: the vector of its name
	spellings      []string             // what a misspelt word may be mended to, in order
}

// Of the tagger's spans, at most mostSpans are embedded, and only those within spanReach of its best.
const mostSpans, spanReach = 3, 0.6

// The blanks stand for any text and any number.
const textBlank, numberBlank = "something", "10"

func (p *Program) readerFor(model WordEmbedder, named *space) (*reader, error) {
	p.embedding.Lock()
	defer p.embedding.Unlock()
	if p.reader != nil {
		return p.reader, nil
	}
	r := &reader{named: named, weights: evidenceWeights(), kinds: map[string][]float32{}}
	texts, spellings := make([][]string, len(p.meanings)), strings.Fields(commonSpellings)
	for i, m := range p.meanings {
		for _, w := range m.wordings {
			texts[i] = append(texts[i], w.blanked())
			spellings = append(spellings, wordsIn(w.blanked())...)
		}
		r.profiles = append(r.profiles, newProfile(m, texts[i]))
		for _, c := range r.profiles[i].captures {
			r.kinds[c.name] = nil
		}
	}
	slices.Sort(spellings)
	r.spellings = slices.Compact(spellings)
	names, all := slices.Sorted(maps.Keys(r.kinds)), slices.Concat(texts...)
	for _, name := range names {
		all = append(all, spoken(name))
	}
	vectors, err := model.EmbedWordings(all)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		r.kinds[name] = vectors[len(all)-len(names)+i]
	}
	r.blanked = newSpace(texts, vectors, stemsIn)
	if r.tagger, err = newTagger(model, p.meanings); err != nil {
		return nil, err
	}
	if r.stances, err = newStanceModel(model); err != nil {
		return nil, err
	}
	for i, profile := range r.profiles {
		profile.stances = r.stances.of(r.blanked.clusters[i].mean.vector)
	}
	p.reader = r
	return r, nil
}

func (p *pattern) blanked() string {
	return fill(p.tidy.text, nil, func(name string) string {
		c, _ := p.capture(name)
		return either(c.number, numberBlank, textBlank)
	})
}

const commonSpellings = "again about anything anymore because before never please stop don't without more than most only over under with from"

// shorthands are read as what they stand for.
const shorthands = " dont=don't cant=can't wont=won't isnt=isn't im=I'm ive=I've lets=let's thats=that's youre=you're u=you ur=your pls=please plz=please abt=about "

// mend returns a word as the model should read it: one that it does not know may be a slip for one of the program's.
func (r *reader) mend(model WordEmbedder, word string, opens bool) string {
	lower := fold(word)
	if _, rest, found := strings.Cut(shorthands, " "+lower+"="); found && (word == lower || opens) {
		return rest[:strings.IndexByte(rest, ' ')]
	}
	if len(word) < 3 || word != lower && !opens || strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz") != "" || slices.Contains(r.spellings, lower) || model.IsWord(lower) {
		return word
	}
	// A slip in the word itself is likelier than one in another form of it.
	for _, form := range []func(string) string{strings.ToLower, english.Stem} {
		for _, spelling := range r.spellings {
			if len(form(spelling)) >= 3 && spelling[0] == lower[0] && english.Distance(form(lower), form(spelling), 1) <= 1 {
				return spelling
			}
		}
	}
	return word
}

// A reading is one sentence as the reader works on it.
type reading struct {
	*reader
	*tagging
	said           sentence
	words          []string // the tokens, mended
	vectors        [][]float32
	known, numbers []slot
	views          []*view
	offered        map[string][]choice // by a profile's signature
}

// A view is the sentence with some spans blanked out, and how each meaning fares against it.
type view struct {
	text    string
	cues    cues
	tallies []tally
	stances [stanceCount]float64
}

// A hypothesis is one meaning with one choice of captures.
type hypothesis struct {
	meaning  int
	choice   choice
	behind   float64 // the best choice's score, less this one's
	view     *view
	slots    []slot // the captures, in order
	spare    int    // numbers that no capture takes
	evidence evidence
	chance   float64
}

func (r *reader) read(model WordEmbedder, m *Match, said sentence, slots []slot) (probe, error) {
	g, tokens := &reading{reader: r, said: said, numbers: numbersIn(said.text), offered: map[string][]choice{}}, tokensOf(said.text)
	g.known = slices.DeleteFunc(slots, func(s slot) bool { return s.number })
	for i, t := range tokens {
		g.words = append(g.words, r.mend(model, t.text, i == 0))
		if g.words[i] != t.text {
			if m.Mended == nil {
				m.Mended = map[string]string{}
			}
			m.Mended[t.text] = g.words[i]
		}
	}
	whole, vectors, err := model.EmbedWords([][]string{g.words})
	if err != nil {
		return probe{}, err
	}
	g.vectors, g.tagging = vectors[0], r.tag(said.text, tokens, g.words, vectors[0])
	var hypotheses []hypothesis
	for i := range r.profiles {
		hypotheses = append(hypotheses, g.hypotheses(i)...)
	}
	text := strings.Join(g.words, " ")
	if err := g.compareViews(model, text, whole[0]); err != nil {
		return probe{}, err
	}
	unblanked := &view{text, cuesOf(sentence{text, said.marked}), r.named.scoreAll(text, whole[0]), r.stances.of(whole[0])}
	total := 1.0 // the odds of meaning nothing
	for i := range hypotheses {
		h := &hypotheses[i]
		h.evidence = g.evidenceFor(h, unblanked)
		h.chance = math.Exp(h.evidence.weighed(&r.weights))
		total += h.chance
	}
	for i := range hypotheses {
		hypotheses[i].chance /= total
	}
	slices.SortStableFunc(hypotheses, func(a, b hypothesis) int { return cmp.Compare(b.chance, a.chance) })
	m.hypotheses = hypotheses
	return g.report(m, hypotheses), nil
}

// hypotheses returns at least one for a meaning.
func (g *reading) hypotheses(meaning int) (found []hypothesis) {
	p := g.profiles[meaning]
	choices, seen := g.offered[p.signature]
	if !seen {
		choices = g.offer(p)
		g.offered[p.signature] = choices
	}
	for _, c := range choices {
		h := hypothesis{meaning: meaning, choice: c, behind: choices[0].score - c.score}
		for _, span := range c.spans {
			h.slots = append(h.slots, g.slotOf(span, cmp.Or(span.name, p.texts[0].name)))
		}
		free := slices.DeleteFunc(slices.Clone(g.numbers), func(n slot) bool { return slices.ContainsFunc(h.slots, n.overlaps) })
		h.view, h.spare = g.viewOf(h.slots, free), len(free)
		for name, number := range g.assignNumbers(p.captures, free) {
			number.capture = name
			h.slots, h.spare = append(h.slots, number), h.spare-1
		}
		slices.SortFunc(h.slots, func(a, b slot) int { return a.start - b.start })
		found = append(found, h)
	}
	return found
}

func (s slot) overlaps(other slot) bool { return s.start < other.end && other.start < s.end }

// offer returns the few choices of spans that are worth embedding, best first.
// Meanings with one text capture share theirs, in which it has no name.
func (g *reading) offer(p *profile) []choice {
	if len(p.texts) == 0 {
		return []choice{{}}
	}
	captures, required, most := p.texts, p.required, 1
	if p.signature == oneText {
		captures, required, most = []capture{{}}, map[string]bool{"": true}, mostSpans
	}
	all := g.choices(captures, required)
	var offered []choice
	for _, c := range all {
		splitsNumber := slices.ContainsFunc(c.spans, func(s markedSpan) bool {
			return slices.ContainsFunc(g.numbers, func(n slot) bool { from, to := g.within(n); return from <= s.from && s.to <= to })
		})
		if len(offered) < most && (len(offered) == 0 || c.score > offered[0].score-spanReach) && (!splitsNumber || most == 1) {
			offered = append(offered, c)
		}
	}
	for _, k := range g.known[:min(len(g.known), most-1)] {
		from, to := g.within(k)
		span := markedSpan{captures[0], from, to}
		if !slices.ContainsFunc(offered, func(c choice) bool { return slices.Contains(c.spans, span) }) {
			offered = append(offered, choice{[]markedSpan{span}, g.score(span.capture, from, to)})
		}
	}
	if len(offered) == 0 {
		return all[:1]
	}
	return offered
}

// slotOf returns a span's words as they were typed, or the known name that they spell.
func (g *reading) slotOf(span markedSpan, capture string) slot {
	start, end := g.tokens[span.from].start, g.tokens[span.to-1].end
	s := slot{start: start, end: end, value: g.said.text[start:end], capture: capture}
	for _, k := range g.known {
		if rest := g.said.text[min(k.end, end):end]; k.start == start && k.end <= end && (rest == "" || rest == "'s") {
			s.value, s.known = k.value, true
		}
	}
	return s
}

func (g *reading) viewOf(spans, numbers []slot) *view {
	var words []string
	for i, t := range g.tokens {
		here := slot{start: t.start, end: t.end}
		span, number := slices.IndexFunc(spans, here.overlaps), slices.IndexFunc(numbers, here.overlaps)
		switch {
		case span >= 0 && spans[span].start == t.start:
			words = append(words, textBlank)
		case number >= 0 && numbers[number].start == t.start:
			words = append(words, either(numbers[number].money, "$", "")+numberBlank+either(among(" once twice thrice ", fold(t.text)), " times", ""))
		case span < 0 && number < 0:
			words = append(words, g.words[i])
		}
	}
	text := strings.Join(words, " ")
	if i := slices.IndexFunc(g.views, func(v *view) bool { return v.text == text }); i >= 0 {
		return g.views[i]
	}
	g.views = append(g.views, &view{text: text, cues: cuesOf(sentence{text, g.said.marked})})
	return g.views[len(g.views)-1]
}

// compareViews scores each view. It is given the whole sentence's vector, so as not to embed that again.
func (g *reading) compareViews(model Embedder, whole string, wholeVector []float32) error {
	var texts []string
	for _, v := range g.views {
		if v.text != whole {
			texts = append(texts, v.text)
		}
	}
	vectors, err := model.Embed(texts)
	if err != nil {
		return err
	}
	for _, v := range g.views {
		vector := wholeVector
		if v.text != whole {
			vector, vectors = vectors[0], vectors[1:]
		}
		v.tallies, v.stances = g.blanked.scoreAll(v.text, vector), g.stances.of(vector)
	}
	return nil
}

func (h *hypothesis) values() map[string]string {
	values := map[string]string{}
	for _, s := range h.slots {
		values[s.capture] = s.value
	}
	return values
}

// report gives a match its candidates and spans, from hypotheses that are in order of chance.
func (g *reading) report(m *Match, hypotheses []hypothesis) probe {
	chances, leaders := make([]float64, len(g.profiles)), []*hypothesis{}
	for i, h := range hypotheses {
		if !slices.ContainsFunc(leaders, func(l *hypothesis) bool { return l.meaning == h.meaning }) {
			leaders = append(leaders, &hypotheses[i])
		}
		chances[h.meaning] += h.chance
	}
	slices.SortStableFunc(leaders, func(a, b *hypothesis) int { return cmp.Compare(chances[b.meaning], chances[a.meaning]) })
	for _, h := range leaders {
		m.Candidates = append(m.Candidates, newCandidate(g.nearestWording(h), rounded(chances[h.meaning])))
	}
	best := leaders[0]
	for _, h := range hypotheses {
		if h.meaning == best.meaning && len(h.slots) > 0 {
			m.Spans = append(m.Spans, Span{h.values(), rounded(h.choice.score), rounded(h.evidence[nearestCosine]), rounded(h.chance)})
		}
	}
	var template strings.Builder
	escape, copied := strings.NewReplacer("[", "[[", "]", "]]"), 0
	for _, s := range best.slots {
		fmt.Fprintf(&template, "%s[%s%s]", escape.Replace(g.said.text[copied:s.start]), s.capture, either(s.number, ": number", ""))
		copied = s.end
	}
	return probe{best.view.text, template.String() + escape.Replace(g.said.text[copied:]), best.values()}
}

// nearestWording prefers a wording whose pattern has just the captures that were found.
func (g *reading) nearestWording(h *hypothesis) wording {
	wordings, values := g.profiles[h.meaning].wordings, h.values()
	fitness := slices.Clone(h.view.tallies[h.meaning].cosines)
	for i, w := range wordings {
		for _, c := range w.phrase.captures {
			if _, found := values[c.name]; found {
				fitness[i] += 2
			} else {
				fitness[i] -= 20
			}
		}
	}
	return wordings[slices.Index(fitness, slices.Max(fitness))]
}
