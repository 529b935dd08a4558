package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/lang/english"
	"continuum/lang/value"
)

// A Conflict is claims about one time that cannot all be true, or of which that cannot be decided.
type Conflict struct {
	ID       string   `json:"id"`
	Key      string   `json:"claimKey"` // with # for each number, if the values disagree
	Status   string   `json:"status"`
	Positive []string `json:"positiveClaimIds"`
	Negative []string `json:"negativeClaimIds"`
	Values   []string `json:"values,omitempty"` // the objects, as written

	claims []*Claim
}

// The statuses of a conflict.
const (
	sourceDisagreement = "source_disagreement"
	valueDisagreement  = "value_disagreement"
	undecided          = "undecided"
)

// conflictsAmong compares each pair of claims, whatever their kinds. Pairs with one status that share a claim are one conflict.
func conflictsAmong(claims []*Claim, mentions []*Mention) (disagreements, undecidable []*Conflict) {
	var all []*Conflict
	for i, a := range claims {
		for _, b := range claims[i+1:] {
			status := conflictBetween(a, b, claims)
			// Two subjects of one name are two things if the sources give them two identifiers.
			if x, y := a.subjectID(mentions), b.subjectID(mentions); status == "" || x != y && x != "" && y != "" {
				continue
			}
			at := slices.IndexFunc(all, func(c *Conflict) bool {
				return c.Status == status && (slices.Contains(c.claims, a) || slices.Contains(c.claims, b))
			})
			if at < 0 {
				at, all = len(all), append(all, newConflict(status, a))
			}
			all[at].add(a)
			all[at].add(b)
		}
	}
	for _, c := range all {
		if c.Status == undecided {
			undecidable = append(undecidable, c)
		} else {
			disagreements = append(disagreements, c)
		}
	}
	return disagreements, undecidable
}

// subjectID returns the explicit identifier of the mention that ends with the claim's subject, or "".
func (c *Claim) subjectID(mentions []*Mention) Optional {
	for _, m := range mentions {
		if c.frame.contains(m.at) && m.at.end == c.frame.start+len(c.Subject) && m.ExplicitID != "" {
			return m.ExplicitID
		}
	}
	return ""
}

func newConflict(status string, first *Claim) *Conflict {
	key := first.Key
	if status == valueDisagreement {
		shape, _ := takeAmounts(first.Object)
		key = first.keyWith(shape)
	}
	return &Conflict{ID: ID("conflict", status, key, first.Time.String()), Key: key, Status: status}
}

func (c *Conflict) add(claim *Claim) {
	if slices.Contains(c.claims, claim) {
		return
	}
	c.claims = append(c.claims, claim)
	if claim.Polarity == positive {
		c.Positive = append(c.Positive, claim.ID)
	} else {
		c.Negative = append(c.Negative, claim.ID)
	}
	if c.Status != sourceDisagreement {
		c.Values = Set(append(c.Values, claim.Object))
	}
}

// An amount is a number with its sign, which stands before any currency sign.
type amount struct {
	value.Amount
	from, currency int // where all of it starts, and its currency sign
}

func amountsIn(text string) (amounts []amount) {
	for _, found := range value.Amounts(text) {
		currency := len(strings.TrimRight(text[:found.Start], value.CurrencySigns))
		a := amount{found, found.Start, currency}
		if sign, size := utf8.DecodeLastRuneInString(text[:currency]); sign == '-' || sign == '−' {
			if before, _ := around(text, currency-size); !english.IsWordRune(before) && before != '-' {
				a.from, a.Value = currency-size, value.Neg(a.Value)
			}
		}
		amounts = append(amounts, a)
	}
	return amounts
}

// takeAmounts normalises an object, and returns it with # for each number, and the numbers.
func takeAmounts(object string) (shape, amounts string) {
	object, done := strings.TrimRight(normalise(object), " .,;!"), 0
	for _, a := range amountsIn(object) {
		shape += object[done:min(a.from, a.currency)] + object[a.currency:a.Start] + "#"
		amounts, done = amounts+a.Value.Rat().String()+" ", a.End
	}
	return shape + object[done:], amounts
}

// cutsAmount reports whether a span has a number without its sign or its scale, as "$5" in "-$5" or "$5 million".
func (s span) cutsAmount() bool {
	const reach = 16
	from := max(0, s.start-reach)
	return slices.ContainsFunc(amountsIn(s.in.text[from:min(len(s.in.text), s.end+reach)]), func(a amount) bool {
		return s.start-from <= a.Start && a.Start < s.end-from && (a.from < s.start-from || a.End > s.end-from)
	})
}
