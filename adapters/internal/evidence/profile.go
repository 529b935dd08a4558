package evidence

import (
	"cmp"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/value"
)

// A DomainProfile suggests what is worth tracking in material of this kind.
type DomainProfile struct {
	Version        string       `json:"version"`
	Fingerprint    string       `json:"profileFingerprint"`
	Status         string       `json:"status"`
	Activated      bool         `json:"activated"`                  // never: only a review's receipt is
	SafeToActivate bool         `json:"safeForAutomaticActivation"` // never
	Types          []string     `json:"observedEntityTypes"`
	Subtypes       []string     `json:"observedSubtypes"`
	Parameters     []*Parameter `json:"candidateParameters"`
	Validators     []*Validator `json:"validatorCandidates"`
}

// A Parameter is a trait that the material shows.
type Parameter struct {
	ID          string   `json:"id"`
	Key         string   `json:"key"`
	Label       string   `json:"label"`
	Kind        string   `json:"kind"`
	Source      string   `json:"source"`
	Relevance   string   `json:"questionRelevance"`
	Types       []string `json:"appliesToTypes"`
	Forms       []string `json:"surfaceForms"`
	EvidenceIDs []string `json:"evidenceIds"`
	Reason      string   `json:"reason"`
}

// A Validator is a kind of check that some parameters call for.
type Validator struct {
	ID          string   `json:"id"`
	Validator   string   `json:"validator"`
	EvidenceIDs []string `json:"evidenceIds"`
	Reason      string   `json:"reason"`
}

func (c *compiler) profile() (p DomainProfile) {
	// Each sighting is told what it is seen in, to tell whether the question is about it.
	sight := func(seen Parameter, context ...string) {
		seen.Key = cmp.Or(strings.Join(Words(seen.Label), "_"), "unknown")
		seen.ID, seen.Relevance = ID("parameter", seen.Source, seen.Kind, seen.Key), "structural"
		i := slices.IndexFunc(p.Parameters, func(known *Parameter) bool { return known.ID == seen.ID })
		if i < 0 {
			i, p.Parameters = len(p.Parameters), append(p.Parameters, &seen)
		}
		known := p.Parameters[i]
		known.Types, known.Forms, known.EvidenceIDs = Set(known.Types, seen.Types), Set(known.Forms, seen.Forms), Set(known.EvidenceIDs, seen.EvidenceIDs)
		if sharesWord(c.terms, append(context, seen.Label)...) {
			known.Relevance = "direct"
		}
	}
	for _, m := range c.EntityPackage.Mentions {
		p.Types, p.Subtypes = Set(p.Types, []string{m.Type}), Set(p.Subtypes, []string{m.Subtype})
		sight(Parameter{
			Label: strings.ReplaceAll(m.Subtype, "_", " "), Kind: "identity", Source: "entity_subtype", Reason: "Mentions have this type.",
			Types: []string{m.Type}, Forms: []string{m.SurfaceForm}, EvidenceIDs: []string{m.ID},
		}, m.SurfaceForm)
	}
	for _, claim := range c.Claims {
		sight(Parameter{
			Label: claim.Predicate, Kind: claim.parameterKind(), Source: "claim_predicate", Reason: "Claims have this predicate.",
			Types: each(mentionsIn(claim, c.EntityPackage.Mentions), func(m *Mention) string { return m.Type }), Forms: []string{claim.Predicate}, EvidenceIDs: []string{claim.ID},
		}, claim.Subject, claim.Object)
		if t := claim.Time; t != nil {
			sight(Parameter{Label: t.Axis, Kind: "temporal", Source: "temporal_axis", Reason: "Claims are placed on this axis.", Forms: []string{t.Marker}, EvidenceIDs: []string{claim.ID}})
		}
	}
	for _, r := range c.Relations {
		kind := "relationship"
		if r.Relation == "temporal_before" {
			kind = "temporal"
		}
		sight(Parameter{
			Label: strings.ReplaceAll(r.Relation, "_", " "), Kind: kind, Source: "relation_type", Reason: "Claims are joined in this way.",
			Forms: []string{r.Cue}, EvidenceIDs: []string{r.Evidence, r.From, r.To},
		})
	}
	slices.SortFunc(p.Parameters, func(a, b *Parameter) int {
		return cmp.Or(cmp.Compare(a.Relevance, b.Relevance), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key), cmp.Compare(a.ID, b.ID))
	})
	p.Version, p.Status, p.Validators = "continuity.domain-profile.v1", proposed, validatorsOf(p.Parameters)
	p.Fingerprint = Fingerprint(c.Question + fingerprintOf(&p))
	return p
}

func (c *Claim) parameterKind() string {
	statement := c.Subject + " " + c.Predicate + " " + c.Object
	switch words := Words(statement); {
	case strings.ContainsAny(statement, value.CurrencySigns) ||
		anyAmong("afford balance budget buy buys cash coin coins cost costs earn earns gold inventory money owe owes paid pay pays price sell sells spend spends stock", words):
		return "resource"
	case anyAmong("allow allowed allows authorised authorized banned can entitled forbidden forbids granted grants lets may permission permits permitted", words):
		return "permission"
	case anyAmong("believes discovers forgets forgot heard knew know known knows learned learns learnt realises remembers suspects told", words):
		return "knowledge"
	case anyAmong("aunt belongs brother cousin daughter father grandfather grandmother husband married mother own owned owner owns parent sister son uncle wife", words):
		return "relationship"
	case c.Time != nil:
		return "temporal"
	case english.Among(c.Kind, "observed historical tested implemented"):
		return "event"
	}
	return "state"
}

func validatorsOf(parameters []*Parameter) (validators []*Validator) {
	names := map[string]string{
		"identity": "identity_review", "resource": "resource_conservation", "permission": "authorization", "knowledge": "knowledge_transition",
		"temporal": "temporal_ordering", "relationship": "relation_grounding", "state": "state_transition", "event": "state_transition",
	}
	for _, group := range groupBy(parameters, func(p *Parameter) string { return names[p.Kind] }) {
		name := names[group[0].Kind]
		v := &Validator{ID: ID("validator", name), Validator: name, Reason: "It checks " + strings.Join(Set(each(group, func(p *Parameter) string { return p.Key })), ", ") + "."}
		for _, p := range group {
			v.EvidenceIDs = Set(v.EvidenceIDs, p.EvidenceIDs)
		}
		validators = append(validators, v)
	}
	return validators
}
