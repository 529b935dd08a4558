package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMentionsAreHeldToTheirSpans(t *testing.T) {
	p := packetOf("😀 Grandma waits.", "Anna (CAST-27)")
	p.Mentions = []ProposedMention{
		{DocumentName: "a.md", Quote: "Grandma waits.", Mention: "Grandma", Type: "Character Portrait"},
		{DocumentName: "b.md", Quote: "Anna (CAST-27)", Mention: "Anna", ExplicitID: "CAST-2"},
		{DocumentName: "b.md", Quote: "Anna (CAST-2", Mention: "Anna", ExplicitID: "CAST-2"},
		{DocumentName: "b.md", Quote: "Anna", Mention: "Ann"},
		{DocumentName: "b.md", Quote: "Anna", Mention: "Anna", Type: "--"},
		{DocumentName: "b.md", Quote: "Anna", Mention: "Anna", Profile: "fuzzy"},
	}
	r := compiled(t, p)
	m := r.EntityPackage.Mentions[0]
	expect(t, "mention", fmt.Sprint(m.Start, m.End, " ", m.Type, " ", m.Subtype, " ", r.Entities[0].Resolution), "3 10 asset character_portrait candidate")
	expect(t, "rejected", codesOf(r), "unanchored_explicit_id unanchored_explicit_id mention_not_unique_or_exact invalid_entity_type invalid_identity_profile")
}

func TestOnlyAnIdentifierInOneDocumentJoinsMentions(t *testing.T) {
	p := namesOf("Mara|M-1", "Captain Mara|M-1")
	r := compiled(t, p)
	expect(t, "one entity", fmt.Sprint(len(r.EntityPackage.Entities), r.IdentityLinks.AliasGroups[0].Aliases, r.EntityPackage.QA.SafeToMerge), "1 [Captain Mara Mara] true")
	p.Documents = append(p.Documents, Document{Name: "b.md", Text: p.Documents[0].Text})
	p.Mentions[1].DocumentName = "b.md"
	r = compiled(t, p)
	expect(t, "two documents", fmt.Sprint(len(r.EntityPackage.Entities), " ", r.IdentityLinks.Links[0].Relation, " ", r.IdentityLinks.Links[0].Score), "2 cross_source_id_reuse 95")
	r = compiled(t, namesOf("Mara", "mara"))
	expect(t, "one name", fmt.Sprint(len(r.EntityPackage.AmbiguitySets[0].EntityIDs), " ", r.Entities[0].Resolution, " ", r.EntityPackage.QA.SafeToMerge), "2 ambiguous false")
}

func TestLinks(t *testing.T) {
	for pair, want := range map[string]string{
		"Grandma/Grandma": "same_surface_unresolved 68 moderate", "Grandma/grandma": "case_variant 92 high",
		"create_character/createCharacter": "format_variant 86 high", "HTTPServer/http server": "format_variant 86 high",
		"Seed Round/Round Seed": "token_reordering 82 moderate", "Grandma/Grnadma": "possible_typo 78 moderate", "Grandma/Granma": "possible_typo 78 moderate",
		"Grandmother/Granmoter": "possible_typo 70 moderate", "Round/Seed Round": "lexical_near_match 62 low", "Old Harbor Inn/Old Harbour Gate": "lexical_near_match 54 low",
		"gate/gaze": "", "Grandma|A-1/Grandma|A-2": "surface_collision 96 high", "Grandma|A-1/grandma|A-2": "", "Mara||place/Mara||character": "",
		"Mara||thing/Mara||character": "same_surface_unresolved 68 moderate", "getUser|A-1|function/GetUser|A-2|function": "case_variant 92 high",
	} {
		r, got := compiled(t, namesOf(strings.Split(pair, "/")...)), ""
		for _, link := range r.IdentityLinks.Links {
			got = fmt.Sprint(link.Relation, " ", link.Score, " ", link.Band)
		}
		expect(t, pair, codesOf(r)+got, want)
		expect(t, "entities", len(r.EntityPackage.Entities), 2)
	}
	many := compiled(t, namesOf(slices.Repeat([]string{"Mara"}, MaxProposals)...)).IdentityLinks
	expect(t, "too many", fmt.Sprint(len(many.Links), many.Coverage.Truncated), "256 true")
}

// reviewed sends a review with a packet, and returns the reply before and after.
func reviewed(t *testing.T, p *Packet, decide func(first *Reply, review *Review)) (first, second *Reply) {
	t.Helper()
	first = compiled(t, p)
	p.Review = &Review{Reviewer: Reviewer{"r1", "game", "7", "director"}, Fingerprints: first.Reviewed.Bindings.Fingerprints}
	decide(first, p.Review)
	return first, compiled(t, p)
}

// decision is about the link between two entities, and takes the first for canonical.
func decision(r *Reply, outcome string, canonical, other int) IdentityDecision {
	a, b := r.EntityPackage.Entities[canonical].ID, r.EntityPackage.Entities[other].ID
	link := r.IdentityLinks.Links[slices.IndexFunc(r.IdentityLinks.Links, func(l *Link) bool { return l.From == a && l.To == b || l.From == b && l.To == a })]
	return IdentityDecision{LinkID: link.ID, Outcome: outcome, Basis: "human_review", Canonical: a, Rationale: "It is so."}
}

func TestAReviewJoinsNamesAndChangesNoMention(t *testing.T) {
	first, second := reviewed(t, namesOf("Grandma|A-1", "Grnadma", "grandma"), func(r *Reply, review *Review) {
		review.Identities = []IdentityDecision{decision(r, "accept_misspelling", 0, 1), decision(r, "accept_alias", 0, 2)}
	})
	ledger := second.Reviewed.Ledger
	expect(t, "receipt", fmt.Sprint(second.Reviewed.Status, " ", len(ledger.Groups), ledger.Groups[0].Forms, len(ledger.Unresolved)), "accepted 1 [Grandma Grnadma grandma] 1")
	expect(t, "entities", jsonOf(t, second.EntityPackage), jsonOf(t, first.EntityPackage))
	expect(t, "before", first.Reviewed.Status, notSubmitted)
}

func TestWhatAReviewCannotDo(t *testing.T) {
	const same, collision = "accept_same_entity", "identifier_collision_cannot_merge"
	type ids = []IdentityDecision
	edited := func(edit func(*IdentityDecision)) func(*Reply) ids {
		return func(r *Reply) ids { d := decision(r, same, 0, 1); edit(&d); return ids{d} }
	}
	plainly := edited(func(*IdentityDecision) {})
	for _, c := range []struct {
		names  string
		decide func(*Reply) ids
		want   string
	}{
		{"Grandma|A-1/Grandma|A-2", plainly, "rejected " + collision},
		{"Grandma/Grandma|A-1/Grandma|A-2", func(r *Reply) ids { return ids{decision(r, same, 0, 1), decision(r, same, 0, 2)} }, "partially_accepted " + collision},
		{"Mara/mara/MARA", func(r *Reply) ids { return ids{decision(r, same, 0, 1), decision(r, same, 2, 1)} }, "partially_accepted conflicting_canonical_selection"},
		{"Mara/mara/MARA", func(r *Reply) ids {
			return ids{decision(r, same, 0, 1), decision(r, same, 0, 2), decision(r, "keep_distinct", 1, 2)}
		}, "partially_accepted invalid_identity_decision"},
		{"Mara/mara", func(r *Reply) ids { return append(plainly(r), plainly(r)...) }, "partially_accepted duplicate_identity_decision"},
		{"getUser||function/get_user||function", plainly, "rejected symbol_binding_evidence_required"},
		{"getUser||function/get_user||function", edited(func(d *IdentityDecision) { d.Basis = "parser_binding" }), "accepted "},
		{"Mara/mara", edited(func(d *IdentityDecision) { d.LinkID = "link-0" }), "rejected unknown_identity_candidate"},
		{"Mara/mara", edited(func(d *IdentityDecision) { d.Rationale = " " }), "rejected invalid_identity_decision"},
		{"Mara/mara", edited(func(d *IdentityDecision) { d.Canonical = "" }), "rejected invalid_canonical_entity"},
		{"Mara/mara", edited(func(d *IdentityDecision) { d.EvidenceIDs = []string{"claim-0"} }), "rejected unknown_identity_evidence"},
		{"Mara/mara", edited(func(d *IdentityDecision) { d.Basis = "explicit_source_statement" }), "rejected explicit_statement_evidence_required"},
	} {
		_, r := reviewed(t, namesOf(strings.Split(c.names, "/")...), func(r *Reply, review *Review) { review.Identities = c.decide(r) })
		expect(t, c.names, r.Reviewed.Status+" "+codesOf(r), c.want)
	}
}

func TestAStaleReviewDecidesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*Packet){
		"invalid_review_identity":                                   func(p *Packet) { p.Review.Role = "agent" },
		"domain_fingerprint_mismatch":                               func(p *Packet) { p.Question = "What else?" },
		"identity_fingerprint_mismatch domain_fingerprint_mismatch": func(p *Packet) { *p.Documents[0].Text += "They are rivals." },
	} {
		p := namesOf("Mara", "mara")
		_, r := reviewed(t, p, func(r *Reply, review *Review) {
			review.Identities = []IdentityDecision{decision(r, "accept_alias", 0, 1)}
			spoil(p)
		})
		expect(t, want, fmt.Sprint(codesOf(r), r.Reviewed.Ledger.Groups, r.Verified), want+"[] false")
	}
}

func TestTheDomainProfileIsActiveOnlyInAReceipt(t *testing.T) {
	try := func(extra ...ParameterDecision) *Reply {
		p := namesOf("Mara")
		*p.Documents[0].Text += "On Day 2 Rex pays $5."
		p.Question, p.Claims = "What does Rex owe?", []ProposedClaim{claimOf("On Day 2 Rex pays $5.", "Rex|pays|$5")}
		p.Claims[0].Time = &Time{"Day 2", "day", 2, nil}
		_, r := reviewed(t, p, func(r *Reply, review *Review) {
			yes := Verdict{"approve", "It matters."}
			review.Activate, review.Validators = true, []ValidatorDecision{{r.DomainProfile.Validators[0].ID, yes}}
			review.Parameters = append(extra, ParameterDecision{r.DomainProfile.Parameters[0].ID, yes})
		})
		return r
	}
	r := try()
	expect(t, "parameters", fmt.Sprint(each(r.DomainProfile.Parameters, func(p *Parameter) string { return p.Key + " " + p.Kind + " " + p.Relevance + ";" })),
		"[pays resource direct; character identity structural; day temporal structural;]")
	expect(t, "active", fmt.Sprint(r.Reviewed.Domain.Activated, r.DomainProfile.Activated, " ", r.Reviewed.Domain.Validators[0].Validator), "true false resource_conservation")
	expect(t, "unknown", codesOf(try(ParameterDecision{"parameter-0", Verdict{"approve", "Why not."}})), "invalid_parameter_decision domain_activation_requirements_unmet")
	expect(t, "twice", codesOf(try(ParameterDecision{r.DomainProfile.Parameters[0].ID, Verdict{"reject", "No."}})), "duplicate_parameter_decision domain_activation_requirements_unmet")
}
