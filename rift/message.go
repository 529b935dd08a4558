package rift

import (
	"slices"
	"strings"
)

// Match says what a message means. If it holds several declarations, the result
// is the first, and its Others are the rest. It changes nothing in the Memory.
func (s *Session) Match(text string) *Match {
	whole, said := s.matchFirstTier(text)
	if whole.certain() {
		for _, c := range whole.phrase.captures {
			if !c.number {
				s.know(whole.Captures[c.name], c.name)
			}
		}
		return whole
	}
	if said.text == "" {
		return whole
	}
	sentences := sentencesOf(whole.Text)
	if len(sentences) == 0 || len(sentences) == 1 && len(s.program.clausesOf(sentences[0])) == 1 || !s.program.hasCaptures && !s.hasExactPart(sentences) {
		return s.matchSecondTier(whole, said)
	}
	var tried []*Match
	for _, one := range sentences {
		tried = append(tried, s.matchClauses(one)...)
	}
	found := declarationsAmong(tried)
	if len(found) == 0 {
		if whole.Matched {
			return whole
		}
		nearest := slices.MaxFunc(tried, byPromise)
		nearest.Message = whole.Text
		return nearest
	}
	for _, m := range found {
		if len(tried) > 1 {
			m.Message, m.Doubt = whole.Text, "it is part of a longer message, which may be pasted text"
		}
	}
	found[0].Others = found[1:]
	return found[0]
}

// hasExactPart reports whether some clause matches exactly. With no captures to find, a message is otherwise best read whole.
func (s *Session) hasExactPart(sentences []string) bool {
	for _, one := range sentences {
		for _, clause := range append(s.program.clausesOf(one), one) {
			if m, _ := s.matchFirstTier(clause); m.Matched {
				return true
			}
		}
	}
	return false
}

// convincing is the score at which a part of a message needs no second look, and may stand beside a better part.
const convincing = 0.6

// matchClauses returns an attempt for each clause of a sentence, or one for all of it if that is better.
func (s *Session) matchClauses(text string) []*Match {
	whole, said := s.matchFirstTier(text)
	clauses := s.program.clausesOf(text)
	if whole.certain() || len(clauses) == 1 {
		return []*Match{s.matchSecondTier(whole, said)}
	}
	var tried []*Match
	for _, clause := range clauses {
		tried = append(tried, s.matchSecondTier(s.matchFirstTier(clause)))
	}
	best := slices.MaxFunc(tried, byPromise)
	if best.Matched && best.score() >= convincing {
		return tried
	}
	whole = s.matchSecondTier(whole, said)
	if whole.Tier == Semantic && byPromise(whole, best) > 0 {
		return []*Match{whole}
	}
	return tried
}

// declarationsAmong keeps the best match, and the other convincing ones that do not repeat it.
func declarationsAmong(tried []*Match) (found []*Match) {
	best := slices.MaxFunc(tried, byPromise)
	for _, m := range tried {
		repeats := func(other *Match) bool {
			return other.phrase.meaning == m.phrase.meaning && strings.EqualFold(shownValues(other.values()), shownValues(m.values()))
		}
		if m.Matched && (m == best || m.score() >= convincing) && !slices.ContainsFunc(found, repeats) {
			found = append(found, m)
		}
	}
	return found
}

// byPromise orders attempts: matches first, then those that lacked the model, and then by score.
func byPromise(a, b *Match) int {
	promise := func(m *Match) float64 {
		switch {
		case m.Matched:
			return 4 + m.score()
		case m.Degraded:
			return 2
		}
		return m.score()
	}
	return int(1e4*promise(a)) - int(1e4*promise(b))
}

// matchSecondTier matches by meaning what the first tier has not settled. An exact
// match with a doubtful capture is kept, unless the model finds the same meaning.
func (s *Session) matchSecondTier(first *Match, said sentence) *Match {
	if first.Reason != "" || first.Matched && !first.doubtsCapture {
		return first
	}
	m := &Match{Text: first.Text, Expires: first.Expires, temporary: first.temporary, overdue: first.overdue}
	s.matchByMeaning(m, said)
	if first.Matched && !m.countered && (!m.Matched || m.phrase.meaning != first.phrase.meaning || len(m.Proposed) < len(first.Captures)) {
		return first
	}
	return m
}
