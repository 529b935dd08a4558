package rift

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/plain"
)

// An index finds the few patterns with captures that a sentence might fit, so
// that an exact match takes no longer in a large program. Each is filed under
// the rarest of its whole words; those with none are under "".
type index struct {
	phrases []*phrase
	byWord  map[string][]int
}

func newIndex(phrases []*phrase) *index {
	x, uses := &index{byWord: map[string][]int{}}, map[string]int{}
	for _, p := range phrases {
		if p.literals != nil {
			x.phrases = append(x.phrases, p)
			for word := range p.wholeWords {
				uses[word]++
			}
		}
	}
	for i, p := range x.phrases {
		rarest := ""
		for word := range p.wholeWords {
			if rarest == "" || uses[word] < uses[rarest] {
				rarest = word
			}
		}
		x.byWord[rarest] = append(x.byWord[rarest], i)
	}
	return x
}

// wholeWords yields the words that any sentence that fits has between spaces.
func (p *pattern) wholeWords(yield func(string) bool) {
	for i, literal := range p.literals {
		if i > 0 {
			_, literal, _ = strings.Cut(literal, " ")
		}
		if i < len(p.captures) {
			literal = literal[:max(0, strings.LastIndexByte(literal, ' '))]
		}
		for word := range strings.FieldsSeq(literal) {
			if !yield(word) {
				return
			}
		}
	}
}

// candidates returns the phrases that a folded sentence might fit, in source order.
func (p *Program) candidates(folded string) []*phrase {
	x := p.index()
	places := slices.Clone(x.byWord[""])
	for word := range strings.FieldsSeq(folded) {
		places = append(places, x.byWord[word]...)
	}
	slices.Sort(places)
	var found []*phrase
	for _, i := range slices.Compact(places) {
		found = append(found, x.phrases[i])
	}
	if literal := p.byKey[folded]; literal != nil && literal.literals == nil {
		at, _ := slices.BinarySearchFunc(found, literal, func(a, b *phrase) int { return a.offset - b.offset })
		found = slices.Insert(found, at, literal)
	}
	return found
}

// matchExactly gives m a match, or else a reason if the sentence has a pattern's
// words and is not what that states.
func (s *Session) matchExactly(m *Match, said sentence) {
	folded := fold(said.text)
	candidates := s.program.candidates(folded)
	for _, p := range candidates {
		if values, fits := p.fit(said.text, folded, false); fits && s.consider(m, said, wording{p.pattern, p}, values) {
			return
		}
	}
	for _, learned := range s.Memory.Wordings {
		w := s.learned(learned)
		if w.phrase == nil {
			continue
		}
		// It was confirmed of one name. With any words in that place it could mean anything.
		if values, fits := w.fit(said.text, folded, false); fits && s.allKnown(w.pattern, values, learned.Names) && s.consider(m, said, w, values) {
			return
		}
	}
	for _, p := range candidates {
		values, fits := p.fit(said.text, folded, true)
		for _, c := range p.captures {
			// A number among other words, as in "60 a month", is left to the second tier.
			if fits && m.Reason == "" && c.number && len(numbersIn(values[c.name])) == 0 {
				m.setExact(wording{p.pattern, p})
				m.Reason = fmt.Sprintf(`[%s] must be a number, such as 50, $1,200.50, 2k or fifty, and %s is not one`, c.name, plain.Quoted(values[c.name]))
			}
		}
	}
}

func (s *Session) allKnown(p *pattern, values map[string]string, confirmed []string) bool {
	return !slices.ContainsFunc(p.captures, func(c capture) bool {
		return !c.number && !slices.Contains(confirmed, identity(values[c.name])) && !s.knows(values[c.name])
	})
}

// consider makes a sentence that fits a wording a match, unless the guard objects.
func (s *Session) consider(m *Match, said sentence, w wording, values map[string]string) bool {
	objection, plainly, doubt, doubtsCapture := "", false, "", false
	if counter := w.phrase.meaning.counterExample(said); counter != nil {
		m.setExact(w)
		m.Reason, m.guarded, m.withheld = "it has the words of the counter-example "+plain.Quoted(counter.written), true, true
		return false
	}
	if said.marked && w.moods()&asking == 0 {
		objection, plainly = asking.objection(), true
	}
	for i, c := range w.captures {
		text := values[c.name]
		if c.number {
			q, _ := readQuantity(text)
			values[c.name] = q.number
			if q.unsure {
				doubt = "the dot in " + plain.Quoted(text) + " may mark thousands or decimals"
			}
			continue
		}
		name, quoted := unquoted(text)
		if !quoted {
			name, quoted = unquoted(withoutAsides(text))
		}
		values[c.name] = name
		opens := i == 0 && w.literals[0] == ""
		// A sample that is itself a phrase shows that the capture takes more than names.
		if why := s.program.captureDoubt(either(capitalisesAll(said.text, name), fold(name), name), opens); why != "" && !quoted && !s.knows(name) &&
			(len(sentencesOf(name)) > 1 || s.program.captureDoubt(c.sample, opens) == "") {
			doubt, doubtsCapture = fmt.Sprintf("[%s] would be %s, and %s", c.name, plain.Quoted(name), why), true
		}
		if objection == "" && !quoted {
			if why := nameObjection(name, opens); why != "" && !s.knows(name) {
				objection = why + "; if " + plain.Quoted(name) + " is a name, put it in quotes"
				plainly = among(negators, fold(name))
			}
		}
	}
	if objection == "" || m.Reason == "" {
		m.setExact(w)
		m.Reason, m.guarded, m.withheld = objection, objection != "", plainly
	}
	if objection == "" {
		m.accept(w.phrase)
		m.Captures, m.Doubt, m.doubtsCapture = values, doubt, doubtsCapture
	}
	return m.Matched
}

// counterExample returns the one that a sentence has the very words of, or nil.
func (m *meaning) counterExample(said sentence) *pattern {
	for _, counter := range m.counters {
		if _, fits := counter.fit(said.text, fold(said.text), false); fits {
			return counter
		}
	}
	return nil
}

func unquoted(text string) (name string, quoted bool) {
	if last := len(text) - 1; last > 1 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') && identity(text) != "" {
		// In `"milk" and "eggs"` the outer quotes are no pair.
		if inner := text[1:last]; !strings.Contains(inner, " "+text[:1]) {
			return strings.TrimSpace(inner), true
		}
	}
	return text, false
}
