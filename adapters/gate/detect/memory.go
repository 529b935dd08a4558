package detect

import (
	"slices"
	"strings"
)

// A Memory is how far a session has got with spelling out a key in pieces. It
// holds no part of one. The zero value is that of a new session.
type Memory struct {
	Leads []string `json:"leads,omitempty"` // starts of the prefixes that all keys have
	Own   []int    `json:"own,omitempty"`   // lengths of the start of the agent's key
}

// Continue looks for a key whose pieces are words of this text and of earlier
// ones. It returns the memory for the next text, should this one go out.
func (m Memory) Continue(text, key string) (Leak, Memory) {
	text = asSeen(text)
	next := Memory{slices.Clone(m.Leads), slices.Clone(m.Own)}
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
			if length += len(word); length >= own.enough() {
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
	for word := range runs(text, isKeyByte) {
		for _, lead := range m.Leads {
			if m.joins(lead, word) {
				return true
			}
		}
		m.joins("", word)
	}
	return false
}

// joins reports whether a word completes a key, and remembers one that carries its prefix on.
func (m *Memory) joins(lead, word string) bool {
	whole := lead == secretLead || lead == developerLead || lead == plainLead
	// Any word would follow a whole prefix, and that may only have been talked about.
	if whole && len(word) >= keyLike && isAlnum(word[0]) && (strings.ContainsAny(word, digits) || prefixOf(word, isUpper) == word) && looksRandom(word) {
		return true
	}
	for _, prefix := range []string{secretLead, developerLead} {
		rest, fits := strings.CutPrefix(prefix, lead)
		switch {
		case !fits || rest == "" || rest[0] != word[0]:
		case strings.HasPrefix(rest, word):
			if joined := prefix[:len(lead)+len(word)]; !slices.Contains(m.Leads, joined) {
				m.Leads = append(m.Leads, joined)
			}
		case lead != "" && (!whole || strings.HasPrefix(word, rest)) && startsKey(lead+word):
			// "molt" and "dev_tools" are two words.
			if body := strings.TrimPrefix(word, rest); len(body) >= keyLike || word[0] == '_' || strings.ContainsAny(body, capitals+digits) {
				return true
			}
		}
	}
	return false
}
