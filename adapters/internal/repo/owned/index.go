package owned

import (
	"iter"
	"slices"
	"strings"
)

// A Claim is one pattern of one owner.
type Claim struct {
	Pattern
	Owner int
}

// An Index finds the claims that overlap a pattern, without trying them all.
type Index struct {
	byLead map[string][]Claim
	leads  []string // sorted
}

// NewIndex indexes claims.
func NewIndex(claims []Claim) Index {
	x := Index{byLead: map[string][]Claim{}}
	for _, claim := range claims {
		if x.byLead[claim.lead] == nil {
			x.leads = append(x.leads, claim.lead)
		}
		x.byLead[claim.lead] = append(x.byLead[claim.lead], claim)
	}
	slices.Sort(x.leads)
	return x
}

// Overlapping yields the claims that overlap p, among those whose owner is wanted.
func (x Index) Overlapping(p Pattern, wanted func(owner int) bool) iter.Seq[Claim] {
	return func(yield func(Claim) bool) {
		try := func(lead string) bool {
			claims := x.byLead[lead]
			for i := range claims {
				if claim := &claims[i]; p.Overlaps(claim.Pattern) && wanted(claim.Owner) && !yield(*claim) {
					return false
				}
			}
			return true
		}
		for length := range len(p.lead) {
			if !try(p.lead[:length]) {
				return
			}
		}
		first, _ := slices.BinarySearch(x.leads, p.lead)
		for _, lead := range x.leads[first:] {
			if !strings.HasPrefix(lead, p.lead) || !try(lead) {
				return
			}
		}
	}
}
