package evidence

import (
	"slices"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/english"
)

// An IdentityDecision settles one Link.
type IdentityDecision struct {
	LinkID      string   `json:"candidateLinkId"`
	Outcome     string   `json:"outcome"`
	Basis       string   `json:"basis"`
	Canonical   string   `json:"canonicalEntityId,omitzero"`
	EvidenceIDs []string `json:"evidenceIds"`
	Rationale   string   `json:"rationale"`
}

// A Ledger says how each link was settled.
type Ledger struct {
	Joins      []Join   `json:"acceptedDecisions"`
	Groups     []*Group `json:"canonicalGroups"`
	Related    []string `json:"relatedCandidateIds"`
	Distinct   []string `json:"distinctCandidateIds"`
	Rejected   []string `json:"rejectedCandidateIds"`
	Unresolved []string `json:"unresolvedCandidateIds"`
}

// A Join is a decision that two entities are one.
type Join struct {
	ID string `json:"id"`
	IdentityDecision
	Members []string `json:"memberEntityIds"`
}

// A Group is entities that a review takes to be one.
type Group struct {
	Canonical   string   `json:"canonicalEntityId"`
	Members     []string `json:"memberEntityIds"`
	Name        string   `json:"canonicalName"`
	Forms       []string `json:"acceptedForms"`
	DecisionIDs []string `json:"decisionIds"`
}

const joiningOutcomes = "accept_same_entity accept_alias accept_misspelling accept_former_name accept_title accept_translation"

func (c *compiler) link(id string) *Link {
	if i := slices.IndexFunc(c.IdentityLinks.Links, func(l *Link) bool { return l.ID == id }); i >= 0 {
		return c.IdentityLinks.Links[i]
	}
	return nil
}

// decideIdentities makes the joins last, so that none can undo a keep_distinct.
func (c *compiler) decideIdentities(r *ReviewReceipt, decisions []IdentityDecision) {
	ledger, seen := &r.Ledger, map[string]bool{}
	apart := map[string]*[]string{"mark_related": &ledger.Related, "keep_distinct": &ledger.Distinct, "reject_candidate": &ledger.Rejected}
	settle := func(id string) {
		ledger.Unresolved = slices.DeleteFunc(ledger.Unresolved, func(open string) bool { return open == id })
		r.QA.Decisions++
	}
	var joins []IdentityDecision
	for _, d := range decisions {
		switch list := apart[d.Outcome]; {
		case c.link(d.LinkID) == nil:
			r.refuse("identity", d.LinkID, "unknown_identity_candidate", "no candidate link has this id")
		case seen[d.LinkID]:
			r.refuse("identity", d.LinkID, "duplicate_identity_decision", "an earlier decision is about the same link")
		case list == nil && !english.Among(d.Outcome, joiningOutcomes) || !english.Among(d.Basis, "human_review explicit_source_statement parser_binding") || !reasoned(d.Rationale):
			r.refuse("identity", d.LinkID, "invalid_identity_decision", "it needs an outcome (%s, mark_related, keep_distinct, reject_candidate), a basis (human_review, "+
				"explicit_source_statement, parser_binding), and a rationale of at most %d characters", strings.ReplaceAll(joiningOutcomes, " ", ", "), MaxRationale)
		case list == nil:
			joins = append(joins, d)
		default:
			if code, reason := c.evidenceFault(d); code != "" {
				r.refuse("identity", d.LinkID, code, "%s", reason)
				break
			}
			*list = append(*list, d.LinkID)
			settle(d.LinkID)
		}
		seen[d.LinkID] = true
	}
	for _, d := range joins {
		if code, reason := c.join(ledger, d); code != "" {
			r.refuse("identity", d.LinkID, code, "%s", reason)
		} else {
			settle(d.LinkID)
		}
	}
}

func (c *compiler) evidenceFault(d IdentityDecision) (code, reason string) {
	claims := each(c.Claims, claimID)
	known := slices.Concat(claims, c.link(d.LinkID).MentionIDs, each(c.Relations, func(r *Relation) string { return r.ID }))
	if slices.ContainsFunc(d.EvidenceIDs, func(id string) bool { return !slices.Contains(known, id) }) {
		return "unknown_identity_evidence", "evidence is an accepted claim or relation, or a mention of the link"
	}
	if d.Basis == "explicit_source_statement" && !slices.ContainsFunc(d.EvidenceIDs, func(id string) bool { return slices.Contains(claims, id) }) {
		return "explicit_statement_evidence_required", "this basis needs an accepted claim among evidenceIds"
	}
	return "", ""
}

// join puts a link's ends in one group, with the groups that they are in, or says why not.
func (c *compiler) join(ledger *Ledger, d IdentityDecision) (code, reason string) {
	link := c.link(d.LinkID)
	touched := func(g *Group) bool {
		return slices.Contains(g.Members, link.From) || slices.Contains(g.Members, link.To)
	}
	group, rivalled := &Group{Canonical: d.Canonical, Members: Set([]string{link.From, link.To})}, false
	for _, g := range ledger.Groups {
		if touched(g) {
			group.Members, group.DecisionIDs, rivalled = Set(group.Members, g.Members), Set(group.DecisionIDs, g.DecisionIDs), rivalled || g.Canonical != d.Canonical
		}
	}
	identified := 0
	for _, id := range group.Members {
		member := c.EntityPackage.entity(id)
		group.Forms, identified = Set(group.Forms, member.Aliases), identified+len(member.ExplicitIDs)
	}
	keptApart := slices.ContainsFunc(ledger.Distinct, func(id string) bool {
		return slices.Contains(group.Members, c.link(id).From) && slices.Contains(group.Members, c.link(id).To)
	})
	code, reason = c.evidenceFault(d)
	switch {
	case d.Canonical != link.From && d.Canonical != link.To:
		return "invalid_canonical_entity", "canonicalEntityId must be one end of the link"
	case identified > 1:
		return "identifier_collision_cannot_merge", "this would join entities that each have an identifier of their own"
	case (link.from.symbol || link.to.symbol) && d.Basis != "parser_binding":
		return "symbol_binding_evidence_required", "symbols are joined only on the basis parser_binding"
	case code != "":
		return code, reason
	case keptApart:
		return "invalid_identity_decision", "this would join entities that the review keeps distinct"
	case rivalled:
		return "conflicting_canonical_selection", "an earlier decision chose another canonical entity for this group"
	}
	d.Rationale, d.EvidenceIDs = scrub.Text(d.Rationale), Set(d.EvidenceIDs)
	if len(d.EvidenceIDs) == 0 {
		d.EvidenceIDs = link.MentionIDs
	}
	join := Join{ID("decision", d.LinkID, d.Outcome, d.Canonical), d, Set([]string{link.From, link.To})}
	group.Name, group.DecisionIDs = c.EntityPackage.entity(d.Canonical).Name, Set(group.DecisionIDs, []string{join.ID})
	ledger.Joins, ledger.Groups = append(ledger.Joins, join), append(slices.DeleteFunc(ledger.Groups, touched), group)
	return "", ""
}
