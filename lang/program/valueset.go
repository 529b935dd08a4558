package program

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A valueSet is the values that a field may have: a list of them, or an
// interval, or with neither anything at all.
type valueSet struct {
	listed  bool
	members []value.Value
	whole   bool // only integers, so the ends are never open
	lo, hi  end
	holes   [][]value.Value // some of what the interval lacks; each is sorted
}

// An end of an interval is unusable where there is none.
type end struct {
	at   value.Value
	open bool
}

// A longer one_of is taken for any text, since each rule about it would copy the list.
const mostChoices = 256

func valuesOf(typ *ir.Type) valueSet {
	set := valueSet{whole: typ.Kind == ir.IntegerType, lo: end{at: typ.Lo.Value}, hi: end{at: typ.Hi.Value}}
	if len(typ.Choices) > mostChoices {
		return set
	}
	for _, choice := range typ.Choices {
		set.members = append(set.members, value.OfText(choice))
	}
	if typ.Kind == ir.BooleanType {
		set.members = []value.Value{value.OfBool(false), value.OfBool(true)}
	}
	set.listed = set.members != nil
	return set
}

// where returns the values for which a claim about their field holds, or does
// not. It may keep too many, and never too few.
func (s valueSet) where(claim *eval.Claim, holds bool) valueSet {
	switch {
	case claim.Op == "in" && holds:
		return s.among(claim.Values)
	case claim.Op == "in":
		return s.without(claim.Values)
	case holds:
		return s.bounded(claim.Op, claim.Values[0])
	}
	return s.bounded(opposite(claim.Op), claim.Values[0])
}

// without takes sorted values.
func (s valueSet) without(values []value.Value) valueSet {
	const mostHoles = 16
	if s.listed {
		return s.keep(func(v value.Value) bool { return !listed(values, v) })
	}
	for _, v := range values {
		if s.lo.at.Usable() && value.Equal(v, s.lo.at) {
			s = s.bounded(">", v)
		}
	}
	for _, v := range slices.Backward(values) {
		if s.hi.at.Usable() && value.Equal(v, s.hi.at) {
			s = s.bounded("<", v)
		}
	}
	if len(s.holes) < mostHoles {
		s.holes = append(slices.Clip(s.holes), values)
	}
	return s
}

func listed(sorted []value.Value, v value.Value) bool {
	_, has := slices.BinarySearchFunc(sorted, v, value.Order)
	return has
}

func (s valueSet) keep(wanted func(value.Value) bool) valueSet {
	s.members = slices.DeleteFunc(slices.Clone(s.members), func(v value.Value) bool { return !wanted(v) })
	return s
}

// among takes sorted values.
func (s valueSet) among(values []value.Value) valueSet {
	if s.listed {
		return s.keep(func(v value.Value) bool { return listed(values, v) })
	}
	s.listed, s.members = true, values
	if !s.lo.at.Usable() && !s.hi.at.Usable() && !s.whole && s.holes == nil {
		return s
	}
	return s.keep(s.inside)
}

func (s valueSet) inside(v value.Value) bool {
	return !crossed(s.lo, end{at: v}) && !crossed(end{at: v}, s.hi) && (!s.whole || value.Equal(v, value.Floor(v))) &&
		!slices.ContainsFunc(s.holes, func(hole []value.Value) bool { return listed(hole, v) })
}

func crossed(lo, hi end) bool {
	if !lo.at.Usable() || !hi.at.Usable() {
		return false
	}
	order := value.Compare(lo.at, hi.at)
	return order > 0 || order == 0 && (lo.open || hi.open)
}

func (s valueSet) bounded(op string, limit value.Value) valueSet {
	next, kept, inward := end{limit, len(op) == 1}, &s.hi, int64(-1)
	round, roundOpen := value.Floor, value.Ceil
	if op[0] == '>' {
		kept, inward, round, roundOpen = &s.lo, 1, value.Ceil, value.Floor
	}
	if s.whole && next.open {
		next = end{at: value.Add(roundOpen(limit), value.OfInt(inward))}
	} else if s.whole {
		next.at = round(limit)
	}
	if order := int64(value.Compare(next.at, kept.at)); !kept.at.Usable() || order == inward || order == 0 && next.open {
		*kept = next
	}
	return s.keep(s.inside)
}

func (s valueSet) empty() bool { return s.listed && len(s.members) == 0 || crossed(s.lo, s.hi) }
