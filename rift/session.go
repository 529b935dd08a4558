package rift

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"continuum/lang/plain"
)

// A Session is one user's conversation with a program. It is for one goroutine.
type Session struct {
	// Memory is what stands declared. To keep it across restarts, store it as JSON.
	Memory *Memory
	// Now is when the user speaks, in their time zone. While it is zero, a sentence that says when it ends cannot stand.
	Now time.Time

	program  *Program
	embedder Embedder
	known    []knownValue
	patterns map[string]*pattern // of confirmed wordings
}

// A knownValue is a name that the semantic tier can recognise.
type knownValue struct {
	spelling string // the value, or an alias of it
	value    string
	capture  string // that it was a value of; may be empty
}

// NewSession starts with nothing declared. The embedder is used only for a
// sentence that matches no pattern exactly; if it is nil or fails, that match is
// Degraded. All sessions of one Program must use one model.
func NewSession(program *Program, embedder Embedder) *Session {
	return &Session{Memory: new(Memory), program: program, embedder: embedder, patterns: map[string]*pattern{}}
}

// Know tells the session of a name. It learns those of exact matches by itself.
func (s *Session) Know(name string) { s.know(tidy(name).text, "") }

func (s *Session) know(name, capture string) {
	if identity(name) != "" && !slices.ContainsFunc(s.known, func(k knownValue) bool { return strings.EqualFold(k.spelling, name) }) {
		s.known = append(s.known[max(0, len(s.known)+1-MaxStanding):], knownValue{name, name, capture})
	}
}

// Known returns the names that the session knows.
func (s *Session) Known() []string {
	names, seen := []string{}, map[string]bool{}
	for _, k := range s.knownValues() {
		if id := identity(k.spelling); !seen[id] {
			names, seen[id] = append(names, k.spelling), true
		}
	}
	return names
}

func (s *Session) knownValues() []knownValue {
	var known []knownValue
	for _, d := range s.Memory.Standing {
		s.program.understand(d)
		if d.phrase == nil {
			continue
		}
		for _, c := range d.phrase.captures {
			if !c.number {
				known = append(known, knownValue{d.bare(c.name), d.bare(c.name), c.name})
			}
		}
		for _, alias := range d.Aliases {
			known = append(known, knownValue{alias, d.subject(), d.phrase.subject})
		}
	}
	return append(known, s.known...)
}

func (s *Session) knows(name string) bool {
	id := identity(name)
	return slices.ContainsFunc(s.knownValues(), func(k knownValue) bool { return identity(k.spelling) == id })
}

func (s *Session) mentionsKnown(text string) bool { return newPassage(text).mention(s.Known()) != "" }

func (s *Session) learned(w Wording) wording {
	p, parsed := s.patterns[w.Pattern]
	if !parsed {
		p, _ = newPattern(w.Pattern)
		s.patterns[w.Pattern] = p
	}
	if p == nil {
		return wording{}
	}
	return wording{p, s.program.byKey[w.Means]}
}

// matchFirstTier leaves a sentence that is for the second with no match and no reason.
func (s *Session) matchFirstTier(text string) (*Match, sentence) {
	m := &Match{Text: strings.ToValidUTF8(text, "\ufffd"), Tier: Exact}
	if len(text) > MaxSentenceRunes && utf8.RuneCountInString(text) > MaxSentenceRunes {
		m.Text, m.Reason = plain.Shorten(m.Text)+"…", fmt.Sprintf("it is over the limit of %d characters", MaxSentenceRunes)
		return m, sentence{}
	}
	said := tidy(m.Text)
	if said.text == "" {
		m.Reason = "it has no words"
		return m, said
	}
	s.matchExactly(m, said)
	// A pattern may have its own use for the time, as "book it for [n: number] days" has.
	rest, end, found := cutEnd(said.text, s.Now)
	if found && !m.certain() && !s.program.capturesTimes() {
		said.text = rest
		m = &Match{Text: m.Text, Tier: Exact, temporary: true}
		if !s.Now.IsZero() {
			m.Expires, m.overdue = end, !end.After(s.Now)
		}
		s.matchExactly(m, said)
	}
	if m.certain() && len(m.Captures) > 0 && strings.ContainsAny(strings.TrimSpace(text), "\n\r\u2028\u2029") {
		m.Doubt, m.doubtsCapture = "it has several lines", true
	}
	return m, said
}

// Declare matches a message, and makes it stand if the match is exact and in no doubt.
func (s *Session) Declare(text string) (*Match, *Change) {
	s.program.Expire(s.Memory, s.Now)
	m := s.Match(text)
	return m, s.program.Apply(s.Memory, m, false)
}

// Confirm makes a match stand though it is a proposal, because the user has agreed
// that it is what they meant. From then on its wording matches exactly.
func (s *Session) Confirm(m *Match) *Change { return s.program.Apply(s.Memory, m, true) }
