package rift

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Memory is what one user has declared. The zero value has nothing. It belongs
// to one goroutine and, once it has been used, to one Program; its JSON to any.
type Memory struct {
	Standing []*Declaration `json:"standing"` // oldest first
	Wordings []Wording      `json:"wordings,omitempty"`
	LastID   int64          `json:"last_id"`
}

// A Declaration is a sentence that stands.
type Declaration struct {
	ID       int64             `json:"id"`
	Said     string            `json:"said"`
	Pattern  string            `json:"pattern"` // of the program, that it was taken for
	Captures map[string]string `json:"captures,omitempty"`
	Aliases  []string          `json:"aliases,omitempty"` // other names of its subject
	// Hints are names that an agent gave. They are guarded as aliases are, but
	// they lift nothing, and excuse no other name.
	Hints []string `json:"hints,omitempty"`
	// Ended names those of its pattern's intents that no longer stand, and "" its map.
	Ended []string `json:"ended,omitempty"`
	// Expires is when it ends by itself. Interrupts is what it replaced or lifted, which then stands again.
	Expires    time.Time      `json:"expires,omitzero"`
	Interrupts []*Declaration `json:"interrupts,omitempty"`

	understood bool
	phrase     *phrase           // that acts for it; nil if the program has none
	values     map[string]string // by the captures of phrase
	identities map[string]string // of values
	claims     []claim
}

// A Wording is a pattern that the user has confirmed to mean one of the program's.
type Wording struct {
	Pattern string   `json:"pattern"`
	Means   string   `json:"means"`
	Names   []string `json:"names,omitempty"` // that it was confirmed of
}

// A claim is one thing that a declaration settles. A later claim to the same place replaces it.
type claim struct {
	intent *intent // nil for a map that no intent treats
	place  string
}

func (c claim) name() string {
	if c.intent == nil {
		return ""
	}
	return c.intent.name
}

func (c claim) rank() int {
	if c.intent == nil {
		return 0
	}
	return slices.Index(priorities[:], c.intent.priority)
}

// understand works out what a declaration means to this program, which may not be
// the one that it was made to: by its pattern, or else by its words.
func (p *Program) understand(d *Declaration) {
	if d.understood {
		return
	}
	d.understood = true
	own, values := p.byKey[d.Pattern], d.Captures
	if own == nil {
		m, _ := NewSession(p, nil).matchFirstTier(d.Said)
		own, values = m.phrase, m.Captures
		if own == nil {
			return
		}
	}
	d.phrase, d.values = cmp.Or(own.lead, own), values
	if own.lead != nil && own.lead.subject != "" {
		d.values = maps.Clone(values)
		d.values[own.lead.subject] = values[own.subject]
	}
	d.identities = make(map[string]string, len(d.values))
	for capture := range d.values {
		d.identities[capture] = identity(d.bare(capture))
	}
	d.claims = slices.DeleteFunc(d.phrase.claims(d.values, d.identities), func(c claim) bool { return slices.Contains(d.Ended, c.name()) })
}

func (p *phrase) claims(values, identities map[string]string) []claim {
	var claims []claim
	place := func(f *field, subject string, more ...string) string {
		return strings.Join(append([]string{f.entity.name, f.name, identities[subject]}, more...), "\x00")
	}
	for _, i := range p.intents {
		switch r := i.requires; {
		case i.treats:
			claims = append(claims, claim{i, place(p.meaning.field, p.subject)})
		case r != nil && r.several():
			claims = append(claims, claim{i, place(r.field, r.subject, r.op, strings.ToLower(r.literal+values[r.capture]), identities[i.forbids])})
		case r != nil: // a ceiling and a floor stand side by side
			claims = append(claims, claim{i, place(r.field, r.subject, r.op[:1])})
		case i.forbids != "":
			claims = append(claims, claim{i, i.name + "\x00" + identities[i.forbids]})
		}
	}
	if p.meaning.field != nil && !slices.ContainsFunc(p.intents, func(i *intent) bool { return i.treats }) {
		claims = append(claims, claim{nil, place(p.meaning.field, p.subject)})
	}
	return claims
}

func (d *Declaration) subject() string {
	if d.phrase == nil {
		return ""
	}
	return d.values[d.phrase.subject]
}

func (d *Declaration) holds(i *intent) bool {
	return slices.ContainsFunc(d.claims, func(c claim) bool { return c.intent == i })
}

// calls reports whether a name is that of one of its captures.
func (d *Declaration) calls(capture, name string) bool {
	id := identity(name)
	return d.is(capture, id) || identity(d.values[capture]) == id
}

// is reports whether a capture, less its asides, or an alias of it has an identity.
func (d *Declaration) is(capture, id string) bool {
	return d.identities[capture] == id ||
		capture == d.phrase.subject && slices.ContainsFunc(d.Aliases, func(alias string) bool { return identity(alias) == id })
}

// release returns the words that would end one of its intents, or "".
func (d *Declaration) release(i *intent) string {
	names := make(map[string]string, len(d.values))
	for capture := range d.values {
		names[capture] = d.bare(capture)
	}
	switch by := i.releasedBy; {
	case i.until != nil:
		return fill(i.until.written, names, bracketed)
	case by != nil:
		return fill(by.trigger.written, map[string]string{by.releaseFor: names[i.counterpart(by.releaseFor)]}, bracketed)
	}
	return ""
}

// MatchOf returns a standing declaration as the exact match that it now is.
func (p *Program) MatchOf(d *Declaration) *Match {
	m := &Match{Text: d.Said, Tier: Exact, Captures: d.Captures}
	p.understand(d)
	if d.phrase != nil {
		m.setExact(wording{d.phrase.pattern, d.phrase})
		m.accept(d.phrase)
	}
	return m
}

// A Listing is a declaration as its user is shown it.
type Listing struct {
	ID          int64             `json:"id"`
	Said        string            `json:"said"`
	Captures    map[string]string `json:"captures"`
	Aliases     []string          `json:"aliases,omitempty"`
	Constraints []string          `json:"constraints"`       // that it puts in force
	Watches     []string          `json:"watches,omitempty"` // words that a reply may not have
	Release     string            `json:"release,omitempty"` // words that end it
	Until       string            `json:"until,omitempty"`   // a condition that ends it
	Expires     time.Time         `json:"expires,omitzero"`
	NeedsName   bool              `json:"needs_name,omitzero"` // its subject is only described, as "my ex" is
	// Meaningless says that the program has changed, and has no pattern for it.
	Meaningless bool `json:"meaningless,omitzero"`

	lifts bool // its words end other declarations
}

// List returns what stands, oldest first.
func (p *Program) List(memory *Memory) []Listing {
	listings := make([]Listing, len(memory.Standing))
	for i, d := range memory.Standing {
		listings[i] = p.listing(d)
	}
	return listings
}

func (p *Program) listing(d *Declaration) Listing {
	p.understand(d)
	l := Listing{ID: d.ID, Said: d.Said, Captures: d.Captures, Aliases: slices.Concat(d.Aliases, d.Hints), Meaningless: d.phrase == nil, Expires: d.Expires}
	l.lifts = d.phrase != nil && (len(d.phrase.ends) > 0 || slices.ContainsFunc(d.phrase.intents, func(i *intent) bool { return i.releases != nil }))
	for _, c := range d.claims {
		i := c.intent
		if i == nil {
			continue
		}
		for _, g := range i.guards {
			l.Constraints = append(l.Constraints, g.name)
		}
		l.Release, l.Until = cmp.Or(l.Release, d.release(i)), cmp.Or(l.Until, i.condition)
		if i.forbids != "" {
			name := d.values[i.forbids]
			l.Watches = append(l.Watches, d.watched(i.forbids)...)
			l.NeedsName = len(l.Aliases) == 0 && name != strings.ToUpper(name) && properNames(name, "") == nil && !d.quoted(i.forbids)
		}
	}
	return l
}
