package rift

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Correction is what a caller says that a sentence means. It overrides what matching finds.
type Correction struct {
	// Means is a map's value, "target: value", or the name of an intent. If it is "", matching finds the meaning.
	Means    string
	Captures map[string]string
	// Verbatim requires each capture to be words of the sentence, as it must be from an agent.
	Verbatim bool
}

// MatchAs is Match with a correction. A corrected match is a proposal.
func (s *Session) MatchAs(text string, c Correction) (*Match, error) {
	if c.Means == "" && len(c.Captures) == 0 {
		return s.Match(text), nil
	}
	if c.Means != "" {
		return s.matchAsMeaning(text, c)
	}
	first := s.Match(text)
	if !first.Matched {
		return first, nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Captures)) {
		owners := slices.DeleteFunc(first.All(), func(m *Match) bool { return !m.phrase.meaning.hasCapture(name) })
		if len(owners) > 1 {
			return nil, fmt.Errorf("several declarations of this message capture [%s]; correct each by itself", name)
		}
		if err := append(owners, first)[0].correct(name, c.Captures[name], c.Verbatim); err != nil {
			return nil, err
		}
	}
	return first, nil
}

func (s *Session) matchAsMeaning(text string, c Correction) (*Match, error) {
	chosen, err := s.program.phraseMeaning(c.Means)
	if err != nil {
		return nil, err
	}
	found, said := s.matchFirstTier(text)
	if said.text == "" {
		return found, nil
	}
	m := &Match{Text: found.Text, Tier: Supplied, Proposed: map[string]string{}, Expires: found.Expires, temporary: found.temporary, overdue: found.overdue}
	m.accept(chosen)
	if len(c.Captures) < len(chosen.captures) {
		if guess := s.Match(text); guess.Matched {
			maps.Copy(m.Proposed, guess.values())
			maps.DeleteFunc(m.Proposed, func(name, _ string) bool { return !chosen.meaning.hasCapture(name) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Captures)) {
		if err := m.correct(name, c.Captures[name], c.Verbatim); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// phraseMeaning returns the pattern that acts for a label or an intent's name.
func (p *Program) phraseMeaning(label string) (*phrase, error) {
	if i := slices.IndexFunc(p.intents, func(i *intent) bool { return i.name == label }); i >= 0 {
		return p.intents[i].trigger, nil
	}
	var fitting []*phrase
	var labels []string
	for _, m := range p.meanings {
		labels = append(labels, plain.Quoted(m.label()))
		if m.is(label) {
			fitting = append(fitting, m.wordings[0].phrase)
		}
	}
	const maxShown = 30
	switch {
	case len(fitting) > 1:
		return nil, fmt.Errorf("several meanings are %s; write it as %s", plain.Quoted(label), plain.Quoted(fitting[0].meaning.target()+": "+label))
	case len(fitting) == 1:
		return fitting[0], nil
	case len(labels) > maxShown:
		return nil, p.CheckLabel(label)
	}
	return nil, fmt.Errorf("the program has no meaning %s; it has %s", plain.Quoted(label), english.List(labels))
}

func (m *meaning) hasCapture(name string) bool {
	return slices.ContainsFunc(m.captures(), func(c capture) bool { return c.name == name })
}

func (m *Match) correct(name, value string, verbatim bool) error {
	captures := m.phrase.meaning.captures()
	at := slices.IndexFunc(captures, func(c capture) bool { return c.name == name })
	if at < 0 {
		return fmt.Errorf("%s does not capture %s", plain.Quoted(m.phrase.written), plain.Quoted(name))
	}
	value = tidy(strings.ToValidUTF8(value, "")).text
	said := tidy(m.Text).text
	isSaid := newPassage(said).mention([]string{value}) != "" && strings.Contains(fold(said), fold(value))
	if captures[at].number {
		number, ok := readNumber(value)
		if !ok {
			return fmt.Errorf("[%s] must be a number, and %s is not one", name, plain.Quoted(value))
		}
		value, isSaid = number, slices.ContainsFunc(numbersIn(said), func(found slot) bool { return found.value == number })
	}
	switch {
	case identity(value) == "" || utf8.RuneCountInString(value) > MaxCaptureRunes:
		return fmt.Errorf("[%s] has at least one word, and at most %d characters", name, MaxCaptureRunes)
	case verbatim && !isSaid:
		return fmt.Errorf("[%s] must be words of the user's sentence, and %s is not in it", name, plain.Quoted(value))
	}
	values := map[string]string{}
	maps.Copy(values, m.values())
	values[name] = value
	m.Tier, m.Captures, m.Proposed, m.template = Supplied, nil, values, ""
	return nil
}
