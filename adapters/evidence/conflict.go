package evidence

import (
	"slices"
	"strings"

	"continuum/lang/value"
)

// A Conflict is claims about one time that cannot all be true.
type Conflict struct {
	ID       string   `json:"id"`
	Key      string   `json:"claimKey"` // with # for each number, if the values disagree
	Status   string   `json:"status"`
	Positive []string `json:"positiveClaimIds"`
	Negative []string `json:"negativeClaimIds"`
	Values   []string `json:"values,omitempty"` // the objects, as written

	claims []*Claim
}

func conflictsAmong(claims []*Claim) (conflicts []*Conflict) {
	for _, group := range groupBy(claims, func(c *Claim) string { return c.Key + "\x00" + c.Time.String() }) {
		if conflict := newConflict("source_disagreement", group[0].Key, group); conflict.Positive != nil && conflict.Negative != nil {
			conflicts = append(conflicts, conflict)
		}
	}
	shape := func(c *Claim) string {
		return c.keyWith(withAmounts(c.Object, func(value.Value) string { return "#" }))
	}
	asserted := slices.DeleteFunc(slices.Clone(claims), func(c *Claim) bool { return c.Polarity != positive })
	for _, group := range groupBy(asserted, func(c *Claim) string { return shape(c) + "\x00" + c.Time.String() }) {
		if len(Set(each(group, (*Claim).amounts))) > 1 {
			conflict := newConflict("value_disagreement", shape(group[0]), group)
			conflict.Values = Set(each(group, func(c *Claim) string { return c.Object }))
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts
}

// amounts is the same for two objects that differ only in how a number is written.
func (c *Claim) amounts() string {
	return withAmounts(c.Object, func(v value.Value) string { return v.Rat().String() })
}

func newConflict(status, key string, claims []*Claim) *Conflict {
	conflict := &Conflict{ID: ID("conflict", status, key, claims[0].Time.String()), Key: key, Status: status, claims: claims}
	for _, c := range claims {
		if c.Polarity == positive {
			conflict.Positive = append(conflict.Positive, c.ID)
		} else {
			conflict.Negative = append(conflict.Negative, c.ID)
		}
	}
	return conflict
}

// withAmounts normalises an object, and writes each of its numbers anew, with its sign.
func withAmounts(object string, write func(value.Value) string) string {
	var out strings.Builder
	object = strings.TrimRight(strings.ReplaceAll(normalise(object), "−", "-"), " .,;!")
	done := 0
	for _, amount := range value.Amounts(object) {
		lead := strings.TrimRight(object[done:amount.Start], "$€£¥")
		currency := object[done+len(lead) : amount.Start]
		if unsigned, signed := strings.CutSuffix(lead, "-"); signed {
			if before, _ := around(object, done+len(unsigned)); !inWord(before) {
				lead, amount.Value = unsigned, value.Neg(amount.Value)
			}
		}
		out.WriteString(lead + currency + write(amount.Value))
		done = amount.End
	}
	return out.String() + object[done:]
}
