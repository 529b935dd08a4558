package evidence

import (
	"cmp"
	"slices"

	"continuum/lang/english"
)

// MaxLinks is how many identity links are kept, best first.
const MaxLinks = 256

// IdentityLinks suggests which entities may be one. It joins none of them.
type IdentityLinks struct {
	Version     string       `json:"version"`
	Fingerprint string       `json:"packageFingerprint"`
	AliasGroups []AliasGroup `json:"establishedAliasGroups"`
	Links       []*Link      `json:"candidateLinks"`
	Coverage    struct {
		Compared  int  `json:"comparedEntities"`
		Truncated bool `json:"truncated"`
	} `json:"coverage"`
	QA struct {
		SafeToMerge bool     `json:"safeForAutomaticMerge"` // never
		Collisions  []string `json:"collisionCandidateIds"`
	} `json:"qa"`
}

// An AliasGroup is names that one document gives the same identifier.
type AliasGroup struct {
	EntityID    string   `json:"entityId"`
	Aliases     []string `json:"aliases"`
	ExplicitIDs []string `json:"explicitIds"`
	MentionIDs  []string `json:"evidenceMentionIds"`
}

// A Link is two entities whose names are alike.
type Link struct {
	ID                string   `json:"id"`
	From              string   `json:"fromEntityId"`
	To                string   `json:"toEntityId"`
	Relation          string   `json:"relation"`
	Status            string   `json:"status"`
	Band              string   `json:"confidenceBand"`
	Score             int      `json:"heuristicScore"`
	Calibrated        bool     `json:"calibrated"`               // never
	SafeToApply       bool     `json:"safeToApplyAutomatically"` // never
	FromName          string   `json:"fromSurfaceForm"`
	ToName            string   `json:"toSurfaceForm"`
	MentionIDs        []string `json:"evidenceMentionIds"`
	Reasons           []string `json:"reasons"`
	Contraindications []string `json:"contraindications"`

	from, to *Entity
}

const proposed = "proposed"

func (l *Link) collides() bool {
	return english.Among(l.Relation, "surface_collision cross_source_id_reuse")
}

func linksAmong(entities []*Entity) (p IdentityLinks) {
	spellings := make([][]*spelling, len(entities))
	for i, e := range entities {
		for _, alias := range e.Aliases {
			spellings[i] = append(spellings[i], newSpelling(alias))
		}
		if len(e.Aliases) > 1 {
			p.AliasGroups = append(p.AliasGroups, AliasGroup{e.ID, e.Aliases, e.ExplicitIDs, e.MentionIDs})
		}
		for j, earlier := range entities[:i] {
			if link := linkOf(earlier, e, spellings[j], spellings[i]); link != nil {
				p.Links = append(p.Links, link)
			}
		}
	}
	slices.SortFunc(p.Links, func(a, b *Link) int { return cmp.Or(b.Score-a.Score, cmp.Compare(a.ID, b.ID)) })
	p.Version, p.Coverage.Compared, p.Coverage.Truncated = "continuity.identity-links.v1", len(entities), len(p.Links) > MaxLinks
	p.Links = p.Links[:min(len(p.Links), MaxLinks)]
	for _, link := range p.Links {
		link.MentionIDs = Set(link.from.MentionIDs, link.to.MentionIDs)
		if link.collides() {
			p.QA.Collisions = append(p.QA.Collisions, link.ID)
		}
	}
	p.Fingerprint = fingerprintOf(&p)
	return p
}

// linkOf goes by the pair of names that are most alike, and returns nil if none are.
func linkOf(from, to *Entity, fromNames, toNames []*spelling) *Link {
	if from.Type != to.Type && from.Type != otherType && to.Type != otherType {
		return nil
	}
	var best likeness
	var names [2]string
	sameName := ""
	for _, a := range fromNames {
		for _, b := range toNames {
			like := compare(a, b)
			if like.score > best.score {
				best, names = like, [2]string{a.written, b.written}
			}
			if like.relation == sameSurface {
				sameName = a.written
			}
		}
	}
	var against []string
	switch identified, symbols := from.Resolution == resolved && to.Resolution == resolved, from.symbol || to.symbol; {
	case best.score == 0:
		return nil
	case identified && from.ExplicitIDs[0] == to.ExplicitIDs[0]:
		best, against = likeness{"cross_source_id_reuse", 95, "Two documents use the same identifier."}, []string{"An identifier holds only within its own document."}
	case identified && sameName != "":
		best, against = likeness{"surface_collision", 96, "One name has two identifiers."}, []string{"Different identifiers name different things."}
		names = [2]string{sameName, sameName}
	case identified && !symbols:
		return nil
	case symbols:
		against = []string{"Symbols that are spelt alike may be different; only a parser can tell."}
	}
	band := "low"
	if best.score >= 85 {
		band = "high"
	} else if best.score >= 65 {
		band = "moderate"
	}
	return &Link{
		ID: ID("link", from.ID, to.ID, best.relation), From: from.ID, To: to.ID, Relation: best.relation, Status: proposed, Band: band, Score: best.score,
		FromName: names[0], ToName: names[1], Reasons: []string{best.reason}, Contraindications: against, from: from, to: to,
	}
}
