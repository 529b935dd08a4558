package rift

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"continuum/lang/plain"
)

// A Tier is a way of matching.
type Tier string

// The tiers.
const (
	Exact    Tier = "exact"
	Semantic Tier = "semantic"
	Supplied Tier = "supplied" // the caller gave the meaning or a capture
)

// A Match is what a sentence was taken to mean, and why. An exact match with no
// Doubt is a declaration; any other is only a proposal.
type Match struct {
	Text    string `json:"text"`
	Matched bool   `json:"matched"`
	Tier    Tier   `json:"tier"` // the last that was tried
	// Target and Value are those of the map. For an intent with no map, Value is its name.
	Target   string            `json:"target,omitempty"`
	Value    *string           `json:"value"`
	Captures map[string]string `json:"captures"`           // of an exact match
	Proposed map[string]string `json:"proposed,omitempty"` // the captures of any other
	Degraded bool              `json:"degraded"`
	Reason   string            `json:"reason,omitempty"` // that nothing matched
	Doubt    string            `json:"doubt,omitempty"`  // why it is only a proposal, whatever its tier
	Expires  time.Time         `json:"expires,omitzero"`
	// Message is all that was said, if Text is only a part. Others are its later declarations.
	Message string   `json:"message,omitempty"`
	Others  []*Match `json:"-"`
	// Spans are the ways of taking captures out of the sentence that were weighed, best first.
	Spans  []Span            `json:"spans,omitempty"`
	Mended map[string]string `json:"mended,omitempty"` // misspelt words, and what they were read as

	Threshold  float64     `json:"threshold,omitzero"`
	Margin     float64     `json:"margin,omitzero"`
	Candidates []Candidate `json:"candidates"` // best first

	phrase   *phrase
	template string // the pattern that confirming it would teach
	guarded  bool   // it negates, supposes or asks
	withheld bool   // it plainly does, and so is no declaration in any words

	hypotheses    []hypothesis // from which the weights of evidence are fitted
	doubtsCapture bool         // Doubt is about the words that a capture took
	countered     bool         // a counter-example rules it out
	temporary     bool         // it says when it ends
	overdue       bool         // that time has passed
}

// A Span is one choice of captures for the best meaning.
type Span struct {
	Captures map[string]string `json:"captures"`
	// Tagged is how well the words stand where the wordings have captures, Likeness
	// the cosine of the rest to the nearest wording, and Score the chance that it is right.
	Tagged   float64 `json:"tagged"`
	Likeness float64 `json:"likeness"`
	Score    float64 `json:"score"`
}

// All returns a message's declarations in order, starting with m.
func (m *Match) All() []*Match { return append([]*Match{m}, m.Others...) }

// certain reports whether the match stands without being confirmed.
func (m *Match) certain() bool { return m.Matched && m.Tier == Exact && m.Doubt == "" }

func (m *Match) values() map[string]string {
	if m.Tier == Exact {
		return m.Captures
	}
	return m.Proposed
}

func (m *Match) score() float64 {
	if len(m.Candidates) == 0 || m.Tier == Exact && !m.Matched {
		return 0
	}
	return m.Candidates[0].Score
}

// A Candidate is one meaning, under its nearest wording.
type Candidate struct {
	Pattern string  `json:"pattern"`
	Target  string  `json:"target,omitempty"`
	Value   string  `json:"value"`
	Score   float64 `json:"score"`

	wording `json:"-"`
}

func newCandidate(w wording, score float64) Candidate {
	return Candidate{w.written, w.phrase.meaning.target(), w.phrase.meaning.label(), score, w}
}

func (m *meaning) label() string { return either(m.ends, "end of ", "") + m.value }

func (m *Match) setExact(w wording) { m.Candidates = []Candidate{newCandidate(w, 1)} }

func (m *Match) accept(p *phrase) {
	m.Matched, m.phrase, m.Target, m.Value = true, p, p.meaning.target(), new(p.meaning.label())
}

// Declaration returns what the match would declare, or nil if it is none.
func (m *Match) Declaration() *Declaration {
	if !m.Matched {
		return nil
	}
	return &Declaration{Said: strings.TrimSpace(m.Text), Pattern: m.phrase.key, Captures: m.values(), Expires: m.Expires}
}

// lead returns how far the best meaning is ahead of the next.
func (m *Match) lead() float64 {
	if len(m.Candidates) < 2 {
		return 1
	}
	return rounded(m.Candidates[0].Score - m.Candidates[1].Score)
}

// Trace returns the RIFT MATCH TRACE.
func (m *Match) Trace() string {
	var out strings.Builder
	fmt.Fprintf(&out, "RIFT MATCH TRACE\n├── Declaration : %s\n├── Tier        : %s\n", plain.Quoted(m.Text), m.Tier)
	if m.Message != "" {
		out.WriteString("├── Part of     : " + plain.Quoted(plain.Shorten(m.Message)) + "\n")
	}
	if len(m.Mended) > 0 {
		out.WriteString("├── Read as     : " + shownValues(m.Mended) + "\n")
	}
	switch {
	case len(m.Candidates) == 0:
	case m.Threshold == 0 && m.Tier != Semantic:
		fmt.Fprintf(&out, "├── Pattern     : %s\n", plain.Quoted(m.Candidates[0].Pattern))
	default:
		fmt.Fprintf(&out, "├── Threshold   : %v   Margin: %v\n├── Candidates  :\n", m.Threshold, m.Margin)
		for i, c := range m.Candidates {
			fmt.Fprintf(&out, "│   %s %s   score: %.4f", either(i == len(m.Candidates)-1, "└──", "├──"), plain.Quoted(c.masked()), c.Score)
			if n := len(c.phrase.meaning.wordings); n > 1 {
				fmt.Fprintf(&out, "   (%s, %d wordings)", plain.Escaped(c.Value), n)
			}
			out.WriteString(either(i == 0 && m.Matched, "   ← selected\n", "\n"))
		}
	}
	for i, span := range m.Spans {
		fmt.Fprintf(&out, "%s│   %s %s   tagged: %.2f   the rest is alike: %.2f   chance: %.4f\n", either(i == 0, "├── Spans       :\n", ""),
			either(i == len(m.Spans)-1, "└──", "├──"), shownValues(span.Captures), span.Tagged, span.Likeness, span.Score)
	}
	if len(m.Captures) > 0 {
		out.WriteString("├── Captures    : " + shownValues(m.Captures) + "\n")
	}
	if len(m.Proposed) > 0 {
		out.WriteString("├── Proposed    : " + shownValues(m.Proposed) + "\n")
	}
	if m.Matched && !m.Expires.IsZero() {
		out.WriteString("├── Ends        : " + shownTime(m.Expires) + "\n")
	}
	if m.Doubt != "" {
		out.WriteString("├── Doubt       : " + plain.Escaped(m.Doubt) + "\n")
	}
	switch {
	case m.Degraded:
		out.WriteString("└── ? DEGRADED — " + plain.Escaped(m.Reason))
	case !m.Matched:
		out.WriteString("└── ✗ NO MATCH — " + plain.Escaped(m.Reason))
	default:
		out.WriteString("└── ✓ MATCHED → " + either(m.Target == "", "", m.Target+": ") + plain.Escaped(*m.Value))
	}
	return out.String() + "\n"
}

func shownTime(t time.Time) string { return t.Format("Monday 2 January 2006, 15:04 -07:00") }

func shownValues(values map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+" = "+plain.Quoted(values[name]))
	}
	return strings.Join(parts, ", ")
}
