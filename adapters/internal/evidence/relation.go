package evidence

import (
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// A ProposedRelation joins two claims, by a cue in a third. Each is named by its
// place among the claims as they were sent.
type ProposedRelation struct {
	Relation      string `json:"relation"`
	Evidence      *int   `json:"evidenceClaimIndex"`
	From          *int   `json:"fromClaimIndex"`
	To            *int   `json:"toClaimIndex"`
	Cue           string `json:"cue"`
	CueOccurrence *int   `json:"cueOccurrence,omitzero"`
}

// A Relation leads from a prerequisite, a cause or what is earlier.
type Relation struct {
	ID          string `json:"id"`
	Relation    string `json:"relation"`
	Evidence    string `json:"evidenceClaimId"`
	From        string `json:"fromClaimId"`
	To          string `json:"toClaimId"`
	Cue         string `json:"cue"`
	CueStart    int    `json:"cueStart"`
	CueEnd      int    `json:"cueEnd"`
	TruthStatus string `json:"truthStatus"`

	from, to *Claim
}

// cuesOf returns those that come after a relation's from, and those that come before it.
func cuesOf(relation string) (forwards, backwards []string) {
	cues := map[string][2]string{
		"precondition": {
			"prerequisite for,required before,must precede,must happen before",
			"only after,only if,only when,require,requires,depend on,depends on,contingent on,conditioned on",
		},
		"consequence": {
			"cause,causes,caused,result in,results in,resulted in,lead to,leads to,led to,trigger,triggers,triggered,produce,produces,produced,therefore,so",
			"because",
		},
		"temporal_before": {"before,prior to,earlier than,precede,precedes,preceded", "after,later than,follow,follows,followed"},
	}[relation]
	if cues[0] == "" {
		return nil, nil
	}
	return strings.Split(cues[0], ","), strings.Split(cues[1], ",")
}

// submitted returns the claim that was sent at an index, or nil if it was not accepted.
func (c *compiler) submitted(index int) *Claim {
	if index >= len(c.claimsAsSent) {
		return nil
	}
	return c.claimsAsSent[index]
}

func (c *compiler) relation(p ProposedRelation) (*Relation, *Rejection) {
	forwards, backwards := cuesOf(p.Relation)
	if forwards == nil || !fits(p.Cue, MaxField) || slices.ContainsFunc([]*int{p.Evidence, p.From, p.To}, func(i *int) bool { return i == nil || *i < 0 }) {
		return nil, reject("invalid_relation", "a relation is precondition, consequence or temporal_before, with a cue and three indexes of claims, from 0")
	}
	evidence, from, to := c.submitted(*p.Evidence), c.submitted(*p.From), c.submitted(*p.To)
	switch {
	case evidence == nil:
		return nil, reject("relation_claim_rejected", "claims[%d] is not an accepted claim", *p.Evidence)
	case from == nil || to == nil:
		return nil, reject("relation_endpoint_rejected", "claims[%d] and claims[%d] must both be accepted", *p.From, *p.To)
	case from.ID == to.ID:
		return nil, reject("relation_self_edge", "both ends are the same claim")
	case evidence.Polarity == negative:
		return nil, reject("negative_relation_not_materialized", "a negative claim denies a relation, and cannot state one")
	case !english.Among(evidence.Kind, "causal normative historical"):
		return nil, reject("relation_claim_kind_not_admissible", "only a causal, normative or historical claim states a relation, and this one is %s", evidence.Kind)
	case anyAmong("or unless either otherwise except", Words(evidence.Quote)):
		return nil, reject("unsupported_relation_logic", "the evidence has an alternative or an exception, which one relation cannot hold")
	}
	cue, problem := evidence.at.find(p.Cue, p.CueOccurrence, "cueOccurrence")
	first, second := from, to
	if slices.Contains(backwards, normalise(p.Cue)) {
		first, second = to, from
	}
	switch cues := slices.Concat(forwards, backwards); {
	case problem != "":
		return nil, reject("relation_cue_not_unique_or_exact", "in the evidence, the cue %s", problem)
	case !evidence.at.contains(from.at) || !evidence.at.contains(to.at):
		return nil, reject("relation_endpoint_not_anchored", "the quotes of both ends must lie inside the quote of the evidence")
	case !slices.Contains(cues, normalise(p.Cue)) || !cue.whole():
		return nil, reject("relation_cue_not_admissible", "the cue of %s is %s", p.Relation, english.Choices(cues))
	case !c.adjoins(first.at, cue) || !c.adjoins(cue, second.at):
		return nil, reject("relation_direction_not_anchored", "for this direction the source must have %s, then the cue, then %s, with nothing between",
			plain.Quoted(first.Quote), plain.Quoted(second.Quote))
	}
	r := &Relation{Relation: p.Relation, Evidence: evidence.ID, From: from.ID, To: to.ID, Cue: p.Cue, TruthStatus: sourceAssertion, from: from, to: to}
	r.CueStart, r.CueEnd = cue.units()
	r.ID = ID("relation", r.Relation, r.Evidence, r.From, r.To, strconv.Itoa(r.CueStart))
	return r, nil
}

// adjoins reports whether one span leads up to another, past nothing but
// punctuation and accepted claims that "and" joins.
func (c *compiler) adjoins(left, right span) bool {
	if left.end > right.start {
		return false
	}
	gap := span{left.in, left.end, right.start}
	rest, claims := []byte(gap.text()), 0
	for _, claim := range c.Claims {
		if gap.contains(claim.at) {
			clear(rest[claim.at.start-gap.start : claim.at.end-gap.start])
			claims++
		}
	}
	words := Words(string(rest))
	return (claims > 0) == (len(words) > 0) && !slices.ContainsFunc(words, func(word string) bool { return word != "and" })
}
