package evidence

import (
	"cmp"
	"slices"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A ProposedMention is a name in a quote.
type ProposedMention struct {
	DocumentName      string `json:"documentName"`
	Quote             string `json:"quote"`
	QuoteOccurrence   *int   `json:"quoteOccurrence,omitzero"`
	Mention           string `json:"mention"`
	MentionOccurrence *int   `json:"mentionOccurrence,omitzero"`
	Type              string `json:"entityType,omitzero"`
	Profile           string `json:"identityProfile,omitzero"`
	ExplicitID        string `json:"explicitId,omitzero"`
}

// A Mention is one occurrence of a name. Start and End are in UTF-16 code units.
type Mention struct {
	ID string `json:"id"`
	Place
	EntityID            string   `json:"entityId"`
	AmbiguitySetID      Optional `json:"ambiguitySetId"`
	SurfaceForm         string   `json:"surfaceForm"`
	Start               int      `json:"start"`
	End                 int      `json:"end"`
	Quote               string   `json:"evidenceQuote"`
	EvidenceFingerprint string   `json:"evidenceFingerprint"`
	ExplicitID          Optional `json:"explicitId"`
	Type                string   `json:"type"`
	Subtype             string   `json:"subtype"`
	Resolution          string   `json:"resolution"`
	ResolutionBasis     string   `json:"resolutionBasis"`

	at     span
	symbol bool // its spelling matters: a name in code, or an opaque identifier
}

const (
	resolved, candidate, ambiguous = "resolved", "candidate", "ambiguous"
	otherType                      = "other"
)

func (c *compiler) mention(p ProposedMention) (*Mention, *Rejection) {
	in, rejected := c.source(p.DocumentName)
	if rejected != nil {
		return nil, rejected
	}
	if !fits(p.Quote, MaxQuote) || !fits(p.Mention, MaxField) {
		return nil, reject("invalid_quote_or_mention", "it needs a quote of at most %d KiB, and a mention of at most %d bytes", MaxQuote>>10, MaxField)
	}
	quote, rejected := in.quote(p.Quote, p.QuoteOccurrence, "quoteOccurrence")
	if rejected != nil {
		return nil, rejected
	}
	at, problem := quote.find(p.Mention, p.MentionOccurrence, "mentionOccurrence")
	if problem == "" && !at.whole() {
		problem = "is only part of a word"
	}
	switch {
	case problem != "":
		return nil, reject("mention_not_unique_or_exact", "in the quote, %s %s", plain.Quoted(p.Mention), problem)
	case p.Type != "" && (!fits(p.Type, MaxField) || len(Words(p.Type)) == 0 || scrub.Text(p.Type) != p.Type):
		return nil, reject("invalid_entity_type", "entityType is a word or two, such as character or function")
	case p.Profile != "" && !english.Among(p.Profile, "natural_language case_sensitive_symbol opaque_identifier"):
		return nil, reject("invalid_identity_profile", "identityProfile is natural_language, case_sensitive_symbol or opaque_identifier")
	case p.ExplicitID != "" && (!fits(p.ExplicitID, MaxField) || !anchors(quote, p.ExplicitID)):
		return nil, reject("unanchored_explicit_id", "the quote does not have the whole identifier %s", plain.Quoted(p.ExplicitID))
	}
	words := tokens(p.Type)
	m := &Mention{
		Place: at.place(), SurfaceForm: p.Mention, Quote: p.Quote, EvidenceFingerprint: Fingerprint(p.Quote), ExplicitID: Optional(p.ExplicitID),
		Type: typeOf(words), Subtype: cmp.Or(strings.Join(words, "_"), "unknown"), Resolution: "unresolved", ResolutionBasis: "unresolved_surface_form", at: at,
		symbol: p.Profile != "natural_language" && (p.Profile != "" || anyAmong(codeTypes, words)),
	}
	m.Start, m.End = at.units()
	if p.ExplicitID != "" {
		m.Resolution, m.ResolutionBasis = resolved, "exact_explicit_id"
	}
	m.ID = ID("mention", in.ID, m.Locator, p.ExplicitID, m.Subtype, p.Profile)
	return m, nil
}

// anchors reports whether a quote holds an identifier that is no part of a longer one.
func anchors(quote span, id string) bool {
	joins := func(r rune) bool { return english.IsWordRune(r) || r == '_' || r == '-' }
	for found := range quote.matches(id) {
		before, _ := around(quote.in.text, found.start)
		if _, after := around(quote.in.text, found.end); !joins(before) && !joins(after) {
			return true
		}
	}
	return false
}

const codeTypes = "class constant enum function interface macro method module namespace struct symbol variable"

// ontology gives each type of entity, and then the other words that pick it.
func ontology() []string {
	return []string{
		"person author character child customer founder hero man npc player relative user villain woman",
		"organization business clan company crew faction family guild organisation studio team",
		"place area city country dungeon house level location map room town village zone",
		"object device item key machine potion prop tool vehicle weapon",
		"work book chapter comic document film game letter script song story",
		"event battle ceremony cutscene encounter launch meeting operation scene",
		"rule constraint contract invariant law limit mechanic policy",
		"state counter flag mode phase setting status",
		"goal achievement milestone mission objective quest task",
		"asset animation art icon image panel portrait sound sprite texture video",
		otherType,
	}
}

func firstWord(words string) string {
	word, _, _ := strings.Cut(words, " ")
	return word
}

// typeOf goes by the last word that it knows: a "character portrait" is an asset.
func typeOf(words []string) string {
	for _, word := range slices.Backward(words) {
		for _, picks := range ontology() {
			if english.Among(word, picks) || english.Among(strings.TrimSuffix(word, "s"), picks) {
				return firstWord(picks)
			}
		}
	}
	return otherType
}
