// Package solve decides formulas over booleans and linear comparisons of exact
// numbers, within a budget.
package solve

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// A Formula belongs to one Problem. Equal constructions give equal Formulas.
type Formula int32

// The constants.
const (
	True  Formula = 0
	False Formula = 1
)

// Not returns the negation.
func (f Formula) Not() Formula { return f ^ 1 }

// A node is a conjunction, a comparison, or with neither a free boolean.
type node struct {
	parts []Formula
	limit *limit
}

// A limit is sum <= bound, or < if it is strict. The sum has no constant.
type limit struct {
	sum    Sum
	name   string // of the sum
	bound  *big.Rat
	strict bool
	whole  bool // so is the sum, and then the bound; it is never strict
}

// A Problem holds formulas and their variables.
type Problem struct {
	// Budget is the work that is left. It is spent by searches.
	Budget int

	nodes     []node
	formulas  map[string]Formula
	variables map[string]int
	whole     []bool
}

// New returns an empty problem.
func New(budget int) *Problem {
	return &Problem{Budget: budget, nodes: []node{{}}, formulas: map[string]Formula{}, variables: map[string]int{}}
}

func (p *Problem) intern(key string, n node) Formula {
	f, known := p.formulas[key]
	if !known {
		f = Formula(2 * len(p.nodes))
		p.formulas[key], p.nodes = f, append(p.nodes, n)
	}
	return f
}

// Bool returns the free boolean of that name.
func (p *Problem) Bool(name string) Formula { return p.intern("b"+name, node{}) }

// And returns a conjunction. A search tries the parts in their order.
func (p *Problem) And(parts ...Formula) Formula {
	if slices.Contains(parts, False) {
		return False
	}
	parts = slices.Compact(slices.DeleteFunc(slices.Clone(parts), func(f Formula) bool { return f == True }))
	switch {
	case len(parts) == 0:
		return True
	case len(parts) == 1:
		return parts[0]
	case len(parts) == 2 && parts[0] == parts[1].Not():
		return False
	}
	return p.intern(fmt.Sprint(parts), node{parts: parts})
}

// Or returns a disjunction.
func (p *Problem) Or(parts ...Formula) Formula {
	negated := make([]Formula, len(parts))
	for i, part := range parts {
		negated[i] = part.Not()
	}
	return p.And(negated...).Not()
}

// If returns yes where the condition holds, and no elsewhere.
func (p *Problem) If(condition, yes, no Formula) Formula {
	if yes == no {
		return yes
	}
	return p.Or(p.And(condition, yes), p.And(condition.Not(), no))
}

// A Sum maps variables to their coefficients, none zero. It is never changed.
type Sum map[int]*big.Rat

const unit = -1 // the variable that is always 1

// Number returns a constant.
func Number(r *big.Rat) Sum { return Sum{}.Plus(r, Sum{unit: big.NewRat(1, 1)}) }

// Variable returns the variable of that name.
func (p *Problem) Variable(name string, whole bool) Sum {
	name = fmt.Sprint(whole, name)
	if _, known := p.variables[name]; !known {
		p.variables[name], p.whole = len(p.whole), append(p.whole, whole)
	}
	return Sum{p.variables[name]: big.NewRat(1, 1)}
}

// Plus returns s + factor × other.
func (s Sum) Plus(factor *big.Rat, other Sum) Sum {
	sum := make(Sum, len(s)+len(other))
	maps.Copy(sum, s)
	for v, c := range other {
		product := new(big.Rat).Mul(factor, c)
		if was := sum[v]; was != nil {
			product.Add(product, was)
		}
		sum[v] = product
		if product.Sign() == 0 {
			delete(sum, v)
		}
	}
	return sum
}

// Minus returns s − other.
func (s Sum) Minus(other Sum) Sum { return s.Plus(big.NewRat(-1, 1), other) }

// Constant returns the sum's constant, and whether that is all of it.
func (s Sum) Constant() (*big.Rat, bool) {
	if c := s[unit]; c != nil {
		return c, len(s) == 1
	}
	return new(big.Rat), len(s) == 0
}

// Less returns a < b.
func (p *Problem) Less(a, b Sum) Formula { return p.AtMost(b, a).Not() }

// Equal returns a = b.
func (p *Problem) Equal(a, b Sum) Formula { return p.And(p.AtMost(a, b), p.AtMost(b, a)) }

// AtMost returns a <= b. Its sum is scaled to whole coefficients with no common
// factor, the first positive, so that comparisons of one sum are seen to be such.
func (p *Problem) AtMost(a, b Sum) Formula {
	sum := a.Minus(b)
	p.Budget -= 10 * len(sum)
	constant, fixed := sum.Constant()
	if fixed && constant.Sign() <= 0 {
		return True
	} else if fixed {
		return False
	}
	delete(sum, unit)
	order := slices.Sorted(maps.Keys(sum))
	divisor, multiple, l := new(big.Int), big.NewInt(1), &limit{whole: true}
	for v, c := range sum {
		divisor.GCD(nil, nil, divisor, c.Num())
		multiple.Mul(multiple, new(big.Int).Quo(c.Denom(), new(big.Int).GCD(nil, nil, multiple, c.Denom())))
		l.whole = l.whole && p.whole[v]
	}
	scale, flipped := new(big.Rat).SetFrac(multiple, divisor), sum[order[0]].Sign() < 0
	if flipped {
		scale.Neg(scale)
	}
	l.sum, l.bound, l.strict = Sum{}.Plus(scale, sum), new(big.Rat).Mul(scale, new(big.Rat).Neg(constant)), flipped
	if l.whole {
		if l.strict && l.bound.IsInt() {
			l.bound.Sub(l.bound, big.NewRat(1, 1))
		}
		l.bound, l.strict = floor(l.bound), false
	}
	var name strings.Builder
	for _, v := range order {
		fmt.Fprint(&name, v, "*", l.sum[v].RatString(), " ")
	}
	l.name = name.String()
	f := p.intern(fmt.Sprint("l", l.name, l.strict, l.bound.RatString()), node{limit: l})
	if flipped {
		return f.Not()
	}
	return f
}

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }
