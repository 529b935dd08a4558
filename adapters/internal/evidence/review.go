package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Limits of one review.
const (
	MaxIdentityDecisions  = 128
	MaxParameterDecisions = 128
	MaxValidatorDecisions = 32
	MaxRationale          = 1000 // characters
)

// A Review is what a person decided about the reply to the same packet.
type Review struct {
	Reviewer
	Fingerprints
	Identities []IdentityDecision  `json:"identityDecisions"`
	Parameters []ParameterDecision `json:"parameterDecisions"`
	Validators []ValidatorDecision `json:"validatorDecisions"`
	Activate   bool                `json:"activateDomainProfile"`
}

// A Reviewer is who the caller says made a review. Nothing checks it.
type Reviewer struct {
	ID       Optional `json:"reviewId"`
	Scope    Optional `json:"projectScope"`
	Revision Optional `json:"revision"`
	Role     Optional `json:"reviewerRole"`
}

// Fingerprints ties a review to the suggestions that it is about.
type Fingerprints struct {
	Links   string `json:"identityPackageFingerprint"`
	Profile string `json:"domainProfileFingerprint"`
}

// A Verdict approves or rejects one part of a domain profile.
type Verdict struct {
	Decision  string `json:"decision"`
	Rationale string `json:"rationale"`
}

// A ParameterDecision is a Verdict on a Parameter.
type ParameterDecision struct {
	ID string `json:"parameterId"`
	Verdict
}

// A ValidatorDecision is a Verdict on a Validator.
type ValidatorDecision struct {
	ID string `json:"validatorId"`
	Verdict
}

// A ReviewReceipt says which decisions of a review stand. It changes no mention.
type ReviewReceipt struct {
	Version     string `json:"version"`
	Fingerprint string `json:"receiptFingerprint"`
	Status      string `json:"status"`
	Review      struct {
		Reviewer
		Authenticated bool `json:"authenticated"` // never
		ProjectCanon  bool `json:"projectCanon"`  // never
	} `json:"review"`
	Bindings struct {
		Fingerprints
		LinksValid   bool `json:"identityBindingValid"`
		ProfileValid bool `json:"domainBindingValid"`
	} `json:"bindings"`
	Ledger Ledger `json:"identityLedger"`
	Domain struct {
		Requested          bool         `json:"requestedActivation"`
		Activated          bool         `json:"activated"`
		Parameters         []*Parameter `json:"approvedParameters"`
		RejectedParameters []string     `json:"rejectedParameterIds"`
		Validators         []*Validator `json:"approvedValidators"`
		RejectedValidators []string     `json:"rejectedValidatorIds"`
	} `json:"domainConfiguration"`
	Invalid []InvalidDecision `json:"invalidDecisions"`
	QA      struct {
		SafeToApply bool `json:"safeForAutomatedIdentityApplication"` // never
		Decisions   int  `json:"decisionCount"`                       // that stand
		Invalid     int  `json:"invalidDecisionCount"`
	} `json:"qa"`
}

// An InvalidDecision is one that does not stand.
type InvalidDecision struct {
	Area        string `json:"area"`
	ReferenceID string `json:"referenceId"`
	Code        string `json:"code"`
	Message     string `json:"message"`
}

const notSubmitted = "not_submitted"

func (r *Review) checkSize() error {
	if r != nil && (len(r.Identities) > MaxIdentityDecisions || len(r.Parameters) > MaxParameterDecisions || len(r.Validators) > MaxValidatorDecisions) {
		return Refuse("decision_limit", "a review may decide on %d links, %d parameters and %d validators", MaxIdentityDecisions, MaxParameterDecisions, MaxValidatorDecisions)
	}
	return nil
}

func (r *ReviewReceipt) refuse(area, reference, code, format string, args ...any) {
	r.Invalid = append(r.Invalid, InvalidDecision{area, plain.Abridged(scrub.Text(reference)), code, fmt.Sprintf(format, args...)})
}

func reasoned(rationale string) bool {
	return strings.TrimSpace(rationale) != "" && utf8.RuneCountInString(rationale) <= MaxRationale
}

func (c *compiler) review(review *Review) (r ReviewReceipt) {
	r.Version, r.Status = "continuity.reviewed-knowledge.v1", notSubmitted
	r.Bindings.Fingerprints = Fingerprints{c.IdentityLinks.Fingerprint, c.DomainProfile.Fingerprint}
	r.Ledger.Unresolved = each(c.IdentityLinks.Links, func(l *Link) string { return l.ID })
	if review != nil {
		if r.admit(review) {
			c.decideIdentities(&r, review.Identities)
			r.decideDomain(review, &c.DomainProfile)
		}
		r.Domain.Requested = review.Activate
		if review.Activate && !r.Domain.Activated {
			r.refuse("review", string(review.ID), "domain_activation_requirements_unmet",
				"activation needs a valid review, an approved parameter, an approved validator, and no invalid decision on either")
		}
		r.QA.Invalid = len(r.Invalid)
		switch {
		case r.Invalid == nil:
			r.Status = "accepted"
		case r.QA.Decisions > 0:
			r.Status = "partially_accepted"
		default:
			r.Status = "rejected"
		}
	}
	r.Fingerprint = fingerprintOf(&r)
	return r
}

// admit reports whether a review is whole, and about this very reply.
func (r *ReviewReceipt) admit(review *Review) bool {
	who, id := review.Reviewer, string(review.ID)
	named := english.Among(string(who.Role), "director maintainer editor domain_owner")
	for _, field := range []*Optional{&who.ID, &who.Scope, &who.Revision} {
		named = named && fits(string(*field), MaxName)
		*field = Optional(scrub.Text(string(*field)))
	}
	if named {
		r.Review.Reviewer = who
	} else {
		r.refuse("review", id, "invalid_review_identity", "a review needs reviewId, projectScope, revision, and a reviewerRole of director, maintainer, editor or domain_owner")
	}
	r.Bindings.LinksValid = review.Links == r.Bindings.Links
	if !r.Bindings.LinksValid {
		r.refuse("review", id, "identity_fingerprint_mismatch", "the review is of other identity links; these are %s", r.Bindings.Links)
	}
	r.Bindings.ProfileValid = review.Profile == r.Bindings.Profile
	if !r.Bindings.ProfileValid {
		r.refuse("review", id, "domain_fingerprint_mismatch", "the review is of another domain profile or question; this is %s", r.Bindings.Profile)
	}
	return r.Invalid == nil
}

func (r *ReviewReceipt) decideDomain(review *Review, profile *DomainProfile) {
	d, faults, seen := &r.Domain, len(r.Invalid), map[string]bool{}
	approves := func(area, id string, known bool, v Verdict, rejected *[]string) bool {
		switch {
		case !known || !english.Among(v.Decision, "approve reject") || !reasoned(v.Rationale):
			r.refuse(area, id, "invalid_"+area+"_decision", "it needs the id of a %s in the profile, approve or reject, and a rationale of at most %d characters", area, MaxRationale)
			return false
		case seen[id]:
			r.refuse(area, id, "duplicate_"+area+"_decision", "an earlier decision is about the same %s", area)
			return false
		case v.Decision == "reject":
			*rejected = append(*rejected, id)
		}
		seen[id] = true
		r.QA.Decisions++
		return v.Decision == "approve"
	}
	for _, decision := range review.Parameters {
		i := slices.IndexFunc(profile.Parameters, func(p *Parameter) bool { return p.ID == decision.ID })
		if approves("parameter", decision.ID, i >= 0, decision.Verdict, &d.RejectedParameters) {
			d.Parameters = append(d.Parameters, profile.Parameters[i])
		}
	}
	for _, decision := range review.Validators {
		i := slices.IndexFunc(profile.Validators, func(v *Validator) bool { return v.ID == decision.ID })
		if approves("validator", decision.ID, i >= 0, decision.Verdict, &d.RejectedValidators) {
			d.Validators = append(d.Validators, profile.Validators[i])
		}
	}
	d.Activated = review.Activate && len(r.Invalid) == faults && d.Parameters != nil && d.Validators != nil
}
