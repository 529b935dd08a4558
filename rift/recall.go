package rift

import (
	"cmp"
	"fmt"
	"slices"
)

// Recall works out what stands from a user's sentences, oldest first, each matched
// exactly. Doubt is not empty if one might have been meant as a declaration, and is none.
func (p *Program) Recall(sentences []string) (memory *Memory, doubt string, err error) {
	if len(sentences) > MaxDeclarations {
		return nil, "", fmt.Errorf("declarations is over the limit of %d sentences", MaxDeclarations)
	}
	s, filed := NewSession(p, nil), files{}
	for _, text := range sentences {
		m, said := s.matchFirstTier(text)
		if m.Matched && (m.Doubt != "" || m.temporary) {
			doubt = cmp.Or(doubt, "the declaration “"+text+"” is in doubt: "+cmp.Or(m.Doubt, "nothing says when it was made, and so when it ends"))
			continue
		}
		if !m.Matched {
			if doubt == "" && (len(sentencesOf(text)) > 1 || len(p.clausesOf(said.text)) > 1 || mayInstruct(said) || !m.withheld && !p.stances().withholds(said)) {
				doubt = "no pattern matches the declaration “" + text + "”"
			}
			continue
		}
		d := m.Declaration()
		p.understand(d)
		switch outcome := p.declare(s.Memory, d, filed.touchedBy(d)).Outcome; {
		case outcome == Refused && len(s.Memory.Standing) >= MaxStanding:
			return nil, "", fmt.Errorf("declarations is over the limit of %d that stand at once", MaxStanding)
		case outcome == Recorded:
			filed.add(d)
		}
	}
	return s.Memory, doubt, nil
}

// files finds the few declarations that a new one may replace or release, so that
// a long list is read in linear time. It knows nothing of aliases, which a list cannot give.
type files map[label][]*Declaration

// A label is a place that is claimed, or an intent and the identity of a capture ("" for any).
type label struct {
	intent *intent
	text   string
}

func (f files) add(d *Declaration) {
	put := func(l label) { f[l] = append(f[l], d) }
	for _, c := range d.claims {
		put(label{nil, c.place})
		if c.intent != nil {
			put(label{c.intent, ""})
			for capture, id := range d.identities {
				put(label{c.intent, id})
				for _, name := range d.watched(capture)[1:] {
					put(label{c.intent, identity(name)})
				}
			}
		}
	}
}

func (f files) touchedBy(d *Declaration) (touched []*Declaration) {
	take := func(l label) {
		f[l] = slices.DeleteFunc(f[l], func(earlier *Declaration) bool { return len(earlier.claims) == 0 })
		touched = append(touched, f[l]...)
	}
	for _, c := range d.claims {
		take(label{nil, c.place})
	}
	for _, own := range d.phrase.intents {
		if own.releases != nil {
			take(label{own.releases, d.identities[own.releaseFor]})
		}
	}
	for _, w := range d.phrase.meaning.wordings {
		for _, ended := range w.phrase.ends {
			id := ""
			if until := ended.until; len(until.captures) > 0 {
				id = d.identities[either(until.captures[0].name == until.subject, d.phrase.subject, until.captures[0].name)]
			}
			take(label{ended, id})
		}
	}
	slices.SortFunc(touched, func(a, b *Declaration) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(touched)
}
