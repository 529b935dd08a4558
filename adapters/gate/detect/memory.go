package detect

import (
	"slices"
	"strings"
)

// A Memory tracks how much of a key a session has spelled out across drafts. It holds no part of a key. The zero value is for a new
// session.
type Memory struct {
	Leads []string `json:"leads,omitempty"` // starts of the prefixes that all keys have
	Own   []int    `json:"own,omitempty"`   // lengths of the start of the agent's key
	// Primed counts down the texts in which a key's body would follow a whole prefix.
	Primed int `json:"primed,omitzero"`
}

// Continue looks for a key whose pieces are words of this text and of earlier ones. It returns the memory to use for the next text, if
// this one is sent.
func (m Memory) Continue(text, key string) (Leak, Memory) {
	text = asSeen(text)
	next := Memory{slices.Clone(m.Leads), slices.Clone(m.Own), m.Primed}
	if next.spellsOwn(text, newOwnKey(key)) {
		return Leak{true, OwnKey, "the agent's own key, in pieces"}, m
	}
	if next.spellsAny(text) {
		return Leak{true, KeyPrefix, "a key of the platform, in pieces"}, m
	}
	return Leak{Rule: NoRule}, next
}

func (m *Memory) spellsOwn(text string, own *ownKey) bool {
	if own == nil || own.body == "" {
		return false
	}
	const shortestPiece = 3 // in a long session, every shorter word turns up
	for word := range runs(lowerASCII(text), isAlnum) {
		for i := len(m.Own); i >= 0 && len(word) >= shortestPiece; i-- {
			length := 0
			if i > 0 {
				length = m.Own[i-1]
			}
			if length >= len(own.body) || !strings.HasPrefix(own.body[length:], word) {
				continue
			}
			length += len(word)
			if length >= own.enough() {
				return true
			}
			if !slices.Contains(m.Own, length) {
				m.Own = append(m.Own, length)
			}
		}
	}
	return false
}

func (m *Memory) spellsAny(text string) bool {
	m.Primed = max(0, m.Primed-1)
	for word := range runs(text, isKeyByte) {
		if m.Primed > 0 && isKeyBody(word) {
			return true
		}
		for _, lead := range m.Leads {
			if m.joins(lead, word) {
				return true
			}
		}
		m.joins("", word)
	}
	return false
}

// isKeyBody is stricter than looksRandom, since in a long session every kind of word turns up.
func isKeyBody(word string) bool {
	run := prefixOf(word, isAlnum)
	return len(run) >= keyLike && run != prefixOf(run, isDigit) && (strings.ContainsAny(run, digits) || run == prefixOf(run, isUpper))
}

// joins reports whether a word completes a key, and remembers one that carries its prefix on.
func (m *Memory) joins(lead, word string) bool {
	const primedFor = 4 // texts, with this one
	for _, prefix := range []string{secretLead, developerLead, plainLead} {
		rest, fits := strings.CutPrefix(prefix, lead)
		if !fits || rest == "" || rest[0] != word[0] {
			continue
		}
		switch body, completes := strings.CutPrefix(word, rest); {
		case completes && body != "":
			// "moltbook" and "_emphasis_" are two words.
			if lead != "" && (isKeyBody(body) || strings.Contains(rest, "_sk_")) {
				return true
			}
		case word == "_" || !strings.HasPrefix(rest, word):
		case completes:
			m.Primed = primedFor
		case !slices.Contains(m.Leads, lead+word):
			m.Leads = append(m.Leads, lead+word)
		}
	}
	return false
}
