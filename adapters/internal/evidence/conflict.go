package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/lang/english"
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
	for _, group := range groupBy(claims, func(c *Claim) string { return c.topic() + "\x00" + c.amounts }) {
		if conflict := newConflict("source_disagreement", group[0].Key, group); conflict.Positive != nil && conflict.Negative != nil {
			conflicts = append(conflicts, conflict)
		}
	}
	asserted := slices.DeleteFunc(slices.Clone(claims), func(c *Claim) bool { return c.Polarity != positive })
	for _, group := range groupBy(asserted, (*Claim).topic) {
		if len(Set(each(group, func(c *Claim) string { return c.amounts }))) > 1 {
			conflict := newConflict("value_disagreement", group[0].keyWith(group[0].shape), group)
			conflict.Values = Set(each(group, func(c *Claim) string { return c.Object }))
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts
}

var counted = Pattern(`(# \pL+)s\b`)

// topic is the same for claims about one time that differ only in numbers: "1 coin" and "2 coins".
func (c *Claim) topic() string {
	shape := c.shape
	if strings.Contains(shape, "# ") {
		shape = counted().ReplaceAllString(shape, "$1")
	}
	return c.keyWith(shape) + "\x00" + c.Time.String()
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
