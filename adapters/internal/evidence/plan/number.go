package plan

import (
	"errors"
	"math/big"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/value"
)

// Limits of a Number.
const (
	MaxNumber = 1_000_000_000_000
	MaxPlaces = 24
)

// A Number is an exact decimal, and its zero value is 0. Its operations change neither side.
type Number struct{ rat *big.Rat }

func decimal(text string) Number {
	rat, _ := new(big.Rat).SetString(text)
	return Number{rat}
}

func (n Number) exact() *big.Rat {
	if n.rat == nil {
		return new(big.Rat)
	}
	return n.rat
}

func (n Number) given() bool            { return n.rat != nil }
func (n Number) plus(m Number) Number   { return Number{new(big.Rat).Add(n.exact(), m.exact())} }
func (n Number) minus(m Number) Number  { return Number{new(big.Rat).Sub(n.exact(), m.exact())} }
func (n Number) times(m Number) Number  { return Number{new(big.Rat).Mul(n.exact(), m.exact())} }
func (n Number) compare(m Number) int   { return n.exact().Cmp(m.exact()) }
func (n Number) atMost(m Number) Number { return [...]Number{n, n, m}[n.compare(m)+1] }

func powerOfTen(places int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(places), nil)
}

// scaled returns the number times a power of ten that leaves it whole.
func (n Number) scaled(scale *big.Int) *big.Int {
	whole := new(big.Int).Mul(n.exact().Num(), scale)
	return whole.Quo(whole, n.exact().Denom())
}

func (n Number) String() string {
	places, exact := n.exact().FloatPrec()
	if !exact {
		return strings.TrimSuffix(strings.TrimRight(n.exact().FloatString(12), "0"), ".")
	}
	return n.exact().FloatString(places)
}

// MarshalJSON writes every digit.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalJSON takes a JSON number within the limits.
func (n *Number) UnmarshalJSON(text []byte) error {
	if jsontext.Value(text).Kind() == 'n' {
		return nil
	}
	if v := value.ParseNumber(string(text)); v.Usable() && !v.Negative() && value.Compare(v, value.OfInt(MaxNumber)) <= 0 {
		if places, exact := v.Rat().FloatPrec(); exact && places <= MaxPlaces {
			n.rat = v.Rat()
			return nil
		}
	}
	return errors.New("must be a number from 0 to 1e12, with no quotes and at most 24 decimal places")
}
