package evidence

import (
	"slices"

	"continuum/adapters/scrub"
)

// routerVersion is the release of Continuity Lab whose replies these follow.
const routerVersion = "3.8.0"

// A Header opens each reply.
type Header struct {
	Contract   string `json:"contractVersion"`
	Router     string `json:"routerVersion"`
	SourceKind string `json:"sourceKind"`
	Question   string `json:"question"`
}

// NewHeader redacts the question.
func NewHeader(sourceKind, question string) Header {
	return Header{"continuity.mcp.v1", routerVersion, sourceKind, scrub.Text(question)}
}

// A Reply says what a packet's documents do assert. It holds no secret.
type Reply struct {
	// Verified says that something was checked, nothing is Faulty, and nothing is Undecided.
	Verified bool `json:"verified"`
	Header
	Source   Binding `json:"sourceContext"`
	Route    Route   `json:"route"`
	Coverage struct {
		Membership   string `json:"packetMembership"`
		Verification string `json:"proposalVerification"`
		Complete     bool   `json:"completeForProjectCorpus"` // never
	} `json:"coverage"`
	Claims        []*Claim       `json:"claims"`
	Entities      []BriefMention `json:"entities"`
	Relations     []*Relation    `json:"relations"`
	Conflicts     []*Conflict    `json:"conflicts"`
	Undecided     []*Conflict    `json:"undecided"` // claims about one thing that cannot be compared
	Rejected      []*Rejection   `json:"rejected"`
	Referents     []Referent     `json:"referents"`
	Graph         *Graph         `json:"graph"`
	EntityPackage EntityPackage  `json:"entityPackage"`
	IdentityLinks IdentityLinks  `json:"identityLinks"`
	DomainProfile DomainProfile  `json:"domainProfile"`
	Reviewed      ReviewReceipt  `json:"reviewedKnowledge"`
	Snapshot      Snapshot       `json:"knowledgeSnapshot"`
	Diagnostics   []string       `json:"diagnostics"`
}

// A BriefMention is a Mention without its evidence.
type BriefMention struct {
	ID         string `json:"id"`
	Mention    string `json:"mention"`
	Type       string `json:"type"`
	Resolution string `json:"resolution"`
	Locator    string `json:"locator"`
	Authority  string `json:"authority"`
}

// Faulty reports whether the sources disagree, or anything that was sent was not accepted.
func (r *Reply) Faulty() bool {
	return len(r.Rejected)+len(r.Conflicts)+len(r.Reviewed.Invalid) > 0 || r.Snapshot.Comparison.Status == previousRejected
}

// A compiler is a Reply while it is worked out.
type compiler struct {
	Reply
	sources      []*source
	terms        []string // of the question
	claimsAsSent []*Claim // nil where one was rejected
}

// Compile verifies a packet. One bad proposal stops no other; the error is a *Refusal.
func Compile(p *Packet) (_ *Reply, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	c := &compiler{Reply: Reply{Header: NewHeader("uploaded_text", p.Question)}}
	c.terms = Terms(c.Question)
	for _, d := range p.Documents {
		c.sources = append(c.sources, newSource(d))
	}
	if c.Source, err = c.bind(p.Source); err != nil {
		return nil, err
	}
	if c.Source.Kind == FromExcerpts {
		c.SourceKind = FromExcerpts
	}
	c.claimsAsSent = verify(c, "claim", p.Claims, c.claim)
	c.Claims = accepted(c.claimsAsSent, claimID)
	mentions := accepted(verify(c, "entity", p.Mentions, c.mention), mentionID)
	c.Relations = accepted(verify(c, "relation", p.Relations, c.relation), func(r *Relation) string { return r.ID })
	c.Conflicts, c.Undecided = conflictsAmong(c.Claims, mentions)
	c.Coverage.Membership, c.Coverage.Verification = "closed", "closed"
	if c.Rejected != nil {
		c.Coverage.Verification = "partial"
	}

	c.packageEntities(mentions, p.proposals())
	c.Referents, c.IdentityLinks, c.DomainProfile = c.referents(), linksAmong(c.EntityPackage.Entities), c.profile()
	c.Reviewed = c.review(p.Review)
	c.Snapshot = c.snapshot(p.Previous, p.Mode)
	c.route()
	if p.proposals() == 0 {
		c.Diagnostics = append(c.Diagnostics, "The packet proposes no claim, mention or relation, so none was verified.")
	}
	c.Verified = !c.Faulty() && c.Undecided == nil && (p.proposals() > 0 || p.Previous != nil || c.Source.Kind == FromExcerpts)
	return &c.Reply, nil
}

// verify returns a result for each proposal, which is nil if it is rejected.
func verify[Proposal, Result any](c *compiler, kind string, proposals []Proposal, check func(Proposal) (*Result, *Rejection)) []*Result {
	results := make([]*Result, len(proposals))
	for i, proposal := range proposals {
		var rejection *Rejection
		results[i], rejection = check(proposal)
		if rejection != nil {
			rejection.Type, rejection.Index = kind, i
			c.Rejected = append(c.Rejected, rejection)
		}
	}
	return results
}

// accepted leaves out what was rejected, and what was proposed before.
func accepted[Result any](results []*Result, id func(*Result) string) (kept []*Result) {
	for _, same := range groupBy(slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r == nil }), id) {
		kept = append(kept, same[0])
	}
	return kept
}
