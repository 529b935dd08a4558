package evidence

import (
	"slices"
	"strings"
)

// An EntityPackage says what the mentions are known to name, and no more.
type EntityPackage struct {
	Version          string `json:"version"`
	Fingerprint      string `json:"packageFingerprint"`
	CoordinateSystem struct {
		Unit  string `json:"unit"`
		Range string `json:"rangeConvention"`
	} `json:"coordinateSystem"`
	Documents     []DocumentRecord `json:"documents"`
	Entities      []*Entity        `json:"entities"`
	Mentions      []*Mention       `json:"mentions"`
	AmbiguitySets []AmbiguitySet   `json:"ambiguitySets"`
	Relations     []*Relation      `json:"relations"`
	Ontology      struct {
		Version string   `json:"version"`
		Types   []string `json:"topLevelTypes"`
	} `json:"ontology"`
	Provenance struct {
		RouterVersion  string   `json:"routerVersion"`
		ContextVersion string   `json:"contextVersion"`
		Sources        []string `json:"sourceFingerprints"`
		Proposals      struct {
			Submitted int    `json:"submitted"`
			Accepted  int    `json:"accepted"`
			Rejected  int    `json:"rejected"`
			Closure   string `json:"closure"`
		} `json:"proposalCoverage"`
		Complete bool `json:"completeForProjectCorpus"`
	} `json:"provenance"`
	QA EntityQA `json:"qa"`
}

// An Entity is one mention, or those of one document that carry the same identifier.
type Entity struct {
	ID         string   `json:"id"`
	Name       string   `json:"canonicalName"`
	Type       string   `json:"type"`
	Subtypes   []string `json:"subtypes"`
	Attributes struct {
		SourceScoped bool `json:"sourceScoped"`
		ProjectTruth bool `json:"projectTruth"`
	} `json:"attributes"`
	Aliases     []string `json:"aliases"`
	ExplicitIDs []string `json:"explicitIds"`
	MentionIDs  []string `json:"mentionIds"`
	Resolution  string   `json:"resolution"`

	mentions []*Mention
	symbol   bool
}

// An AmbiguitySet is one name that several entities have.
type AmbiguitySet struct {
	ID         string   `json:"id"`
	Name       string   `json:"normalizedSurfaceForm"`
	MentionIDs []string `json:"mentionIds"`
	EntityIDs  []string `json:"candidateEntityIds"`
	Status     string   `json:"status"`
}

// EntityQA says what a program may do with an EntityPackage by itself.
type EntityQA struct {
	Checks        []Check  `json:"checks"`
	Passed        int      `json:"passed"`
	Warnings      int      `json:"warnings"`
	Failed        int      `json:"failed"`
	SafeToMerge   bool     `json:"safeForAutomaticIdentityMerge"`
	SafeToPromote bool     `json:"safeForProjectCanonPromotion"` // never
	Unresolved    []string `json:"unresolvedMentionIds"`
	Ambiguous     []string `json:"ambiguousSetIds"`
	Rejected      int      `json:"rejectedProposalCount"`
}

// A Check is one test of an EntityPackage.
type Check struct {
	ID     string `json:"id"`
	Status string `json:"status"` // pass, warning or fail
}

func mentionID(m *Mention) string   { return m.ID }
func entityOf(m *Mention) string    { return m.EntityID }
func surfaceForm(m *Mention) string { return m.SurfaceForm }
func nameOf(m *Mention) string      { return normalise(m.SurfaceForm) }

func (c *compiler) packageEntities(mentions []*Mention, submitted int) {
	p := &c.EntityPackage
	p.Version, p.Mentions, p.Relations = "continuity.entity-package.v1", mentions, c.Relations
	p.CoordinateSystem.Unit, p.CoordinateSystem.Range = "utf16_code_units", "zero_based_half_open"
	p.Ontology.Version, p.Ontology.Types = "continuity.entity-ontology.v1", each(ontology(), firstWord)
	p.Provenance.RouterVersion, p.Provenance.Sources = routerVersion, Set(each(c.sources, func(s *source) string { return s.Fingerprint }))
	p.Provenance.ContextVersion = "continuity.mcp-context.v1"
	covered := &p.Provenance.Proposals
	covered.Submitted, covered.Accepted, covered.Rejected, covered.Closure = submitted, submitted-len(c.Rejected), len(c.Rejected), c.Coverage.Verification
	for _, s := range c.sources {
		p.Documents = append(p.Documents, s.DocumentRecord)
	}
	for _, m := range mentions {
		m.EntityID = ID("entity", m.ID)
		if m.ExplicitID != "" {
			m.EntityID = ID("entity", m.DocumentID, string(m.ExplicitID))
		}
	}
	for _, group := range groupBy(mentions, entityOf) {
		p.Entities = append(p.Entities, newEntity(group))
	}
	for _, group := range groupBy(mentions, nameOf) {
		if entities := Set(each(group, entityOf)); len(entities) > 1 {
			set := AmbiguitySet{ID("ambiguity", append([]string{nameOf(group[0])}, entities...)...), nameOf(group[0]), Set(each(group, mentionID)), entities, ambiguous}
			p.AmbiguitySets = append(p.AmbiguitySets, set)
			for _, m := range group {
				m.AmbiguitySetID, m.Resolution, m.ResolutionBasis = Optional(set.ID), ambiguous, "ambiguous_surface_form"
			}
		}
	}
	for _, m := range mentions {
		c.Entities = append(c.Entities, BriefMention{m.ID, m.SurfaceForm, m.Subtype, strings.Replace(m.Resolution, "unresolved", candidate, 1), m.Locator, m.Authority})
	}
	p.check(len(c.Rejected), len(c.Conflicts))
	p.Fingerprint = fingerprintOf(p)
}

func newEntity(mentions []*Mention) *Entity {
	first := mentions[0]
	e := &Entity{
		ID: first.EntityID, Name: first.SurfaceForm, Type: otherType, Resolution: candidate, mentions: mentions,
		Subtypes: Set(each(mentions, func(m *Mention) string { return m.Subtype })), Aliases: Set(each(mentions, surfaceForm)), MentionIDs: Set(each(mentions, mentionID)),
		symbol: slices.ContainsFunc(mentions, func(m *Mention) bool { return m.symbol }),
	}
	if types := Set(each(mentions, func(m *Mention) string { return m.Type })); len(types) == 1 {
		e.Type = types[0]
	}
	e.Attributes.SourceScoped = true
	if first.ExplicitID != "" {
		e.Resolution, e.ExplicitIDs = resolved, []string{string(first.ExplicitID)}
	}
	return e
}

func (p *EntityPackage) entity(id string) *Entity {
	return p.Entities[slices.IndexFunc(p.Entities, func(e *Entity) bool { return e.ID == id })]
}

func (p *EntityPackage) check(rejections, conflicts int) {
	qa := &p.QA
	add := func(id, status string, tally *int, found bool) {
		if !found {
			status, tally = "pass", &qa.Passed
		}
		qa.Checks, *tally = append(qa.Checks, Check{id, status}), *tally+1
	}
	fail := func(id string, found bool) { add(id, "fail", &qa.Failed, found) }
	warn := func(id string, found bool) { add(id, "warning", &qa.Warnings, found) }
	for _, m := range p.Mentions {
		if m.ExplicitID == "" {
			qa.Unresolved = append(qa.Unresolved, m.ID)
		}
	}
	qa.Ambiguous, qa.Rejected = each(p.AmbiguitySets, func(s AmbiguitySet) string { return s.ID }), rejections

	ids := Set(each(p.Mentions, mentionID), each(p.Entities, func(e *Entity) string { return e.ID }))
	fail("unique_identifiers", len(ids) != len(p.Mentions)+len(p.Entities))
	fail("exact_mention_anchors", slices.ContainsFunc(p.Mentions, func(m *Mention) bool { return m.at.text() != m.SurfaceForm }))
	fail("anchored_explicit_identifiers", slices.ContainsFunc(p.Mentions, func(m *Mention) bool { return !strings.Contains(m.Quote, string(m.ExplicitID)) }))
	fail("entity_evidence_membership", slices.ContainsFunc(p.Entities, func(e *Entity) bool { return len(e.MentionIDs) == 0 }))
	fail("alias_evidence_membership", slices.ContainsFunc(p.Entities, func(e *Entity) bool { return !slices.Equal(e.Aliases, Set(each(e.mentions, surfaceForm))) }))
	fail("controlled_top_level_ontology", slices.ContainsFunc(p.Mentions, func(m *Mention) bool { return !slices.Contains(p.Ontology.Types, m.Type) }))
	warn("unresolved_identity_review", len(qa.Unresolved) > 0)
	warn("ambiguity_review", len(p.AmbiguitySets) > 0)
	warn("proposal_rejections", rejections > 0)
	warn("source_disagreement_review", conflicts > 0)
	qa.SafeToMerge = len(p.Entities) > 0 && qa.Passed == len(qa.Checks)
}

// A Referent is what a name in the question may mean.
type Referent struct {
	Name      string   `json:"name"`
	Status    string   `json:"status"` // resolved, candidate or ambiguous, over the whole packet
	EntityIDs []string `json:"entityIds"`
	// Meant is the one entity of that name in the claims about the question's Time.
	Meant    Optional `json:"meantEntityId"`
	Time     *Time    `json:"temporal"`
	ClaimIDs []string `json:"claimIds"` // those claims

	claims []*Claim
}

// referents tells apart the entities of one name by the time that the question gives.
func (c *compiler) referents() (found []Referent) {
	times := timesIn(c.Question)
	for _, group := range groupBy(c.EntityPackage.Mentions, nameOf) {
		if !Says(c.Question, group[0].SurfaceForm) {
			continue
		}
		r := Referent{Name: group[0].SurfaceForm, Status: ambiguous, EntityIDs: Set(each(group, entityOf))}
		if len(r.EntityIDs) == 1 {
			r.Status = c.EntityPackage.entity(r.EntityIDs[0]).Resolution
		}
		var then []string
		var claims []*Claim
		for _, claim := range c.Claims {
			if inside := mentionsIn(claim, group); len(times) == 1 && claim.Time.String() == times[0].String() && claim.Polarity == positive && inside != nil {
				then, claims = Set(then, each(inside, entityOf)), append(claims, claim)
			}
		}
		if len(then) == 1 {
			r.Meant, r.Time, r.claims, r.ClaimIDs = Optional(then[0]), times[0], claims, each(claims, claimID)
		}
		found = append(found, r)
	}
	return found
}

func claimID(c *Claim) string { return c.ID }

func mentionsIn(claim *Claim, mentions []*Mention) (inside []*Mention) {
	for _, m := range mentions {
		if claim.at.contains(m.at) {
			inside = append(inside, m)
		}
	}
	return inside
}
