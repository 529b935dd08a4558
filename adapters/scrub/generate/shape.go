package main

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

const (
	shortestKeyword = 3
	longestToken    = 16 << 10
	mostKeywords    = 32
)

// A shape is what package scrub calls a rule, with its keywords.
type shape struct {
	id, pattern             string
	lead, shortest, longest int
	startsWord, endsWord    bool
	alphabet, tail          byteSet
	keywords                []keyword
}

type keyword struct {
	text    string
	anyCase bool
}

type byteSet [2]uint64

// shapeOf takes the boundaries off a pattern, as the rule set's miss a token
// before a comma or a bracket, and works out what every match has in common.
func shapeOf(s source) (shape, error) {
	parsed, err := syntax.Parse(s.Regex, syntax.Perl)
	if err != nil {
		return shape{}, err
	}
	result, parts := shape{id: s.ID}, flatten(parsed)
	for isBoundary(parts[0]) {
		result.startsWord, parts = true, parts[1:]
	}
	for isBoundary(parts[len(parts)-1]) {
		result.endsWord, parts = true, parts[:len(parts)-1]
	}
	whole := concat(parts)
	result.pattern = "^(?:" + whole.String() + ")"
	result.shortest, result.longest = lengths(whole)
	result.alphabet.add(whole)
	result.tail.addTail(whole)
	for i, part := range parts {
		result.keywords, _ = starts(concat(parts[i:]))
		if !slices.ContainsFunc(result.keywords, func(k keyword) bool { return len(k.text) < shortestKeyword }) {
			return result, nil
		}
		least, most := lengths(part)
		if least != most {
			break
		}
		result.lead += least
	}
	return shape{}, errors.New("it has no keyword at a fixed place")
}

func concat(parts []*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

// flatten gives the parts of a pattern in order, without its groups.
func flatten(re *syntax.Regexp) (parts []*syntax.Regexp) {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		for i, sub := range re.Sub {
			re.Sub[i] = concat(flatten(sub))
		}
		return []*syntax.Regexp{re}
	}
	for _, sub := range re.Sub {
		parts = append(parts, flatten(sub)...)
	}
	return parts
}

func isBoundary(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpWordBoundary, syntax.OpBeginText, syntax.OpEndText:
		return true
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, isBoundary)
	}
	return re.Op == syntax.OpConcat && len(re.Sub) == 1 && isBoundary(re.Sub[0])
}

// repeats gives how often a pattern's only part occurs.
func repeats(re *syntax.Regexp) (least, most int, ok bool) {
	switch {
	case re.Op == syntax.OpQuest:
		return 0, 1, true
	case re.Op == syntax.OpStar:
		return 0, longestToken, true
	case re.Op == syntax.OpPlus:
		return 1, longestToken, true
	case re.Op == syntax.OpRepeat && re.Max < 0:
		return re.Min, longestToken, true
	}
	return re.Min, re.Max, re.Op == syntax.OpRepeat
}

func lengths(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, 1
	}
	for i, sub := range re.Sub {
		low, high := lengths(sub)
		if re.Op == syntax.OpAlternate && i > 0 {
			least, most = min(least, low), max(most, high)
		} else {
			least, most = least+low, most+high
		}
	}
	if low, high, ok := repeats(re); ok {
		least, most = least*low, most*high
	}
	return least, min(most, longestToken)
}

// starts gives texts of which one begins every match, and reports whether they
// are the whole matches, so that what follows may lengthen them.
func starts(re *syntax.Regexp) (all []keyword, whole bool) {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []keyword{{}}, true
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []keyword{{strings.ToLower(string(re.Rune)), true}}, true
		}
		return []keyword{{text: string(re.Rune)}}, true
	case syntax.OpCharClass:
		for _, c := range members(re) {
			all = append(all, keyword{text: string(c)})
		}
		if len(all) <= 16 {
			return all, true
		}
	case syntax.OpRepeat:
		if re.Min > 0 {
			all, _ = starts(re.Sub[0])
			return all, false
		}
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			some, complete := starts(sub)
			all, whole = append(all, some...), whole && complete
		}
		return all, whole
	case syntax.OpConcat:
		return startsOfSequence(re.Sub)
	}
	return []keyword{{}}, false
}

func startsOfSequence(parts []*syntax.Regexp) (all []keyword, whole bool) {
	all = []keyword{{}}
	for _, part := range parts {
		next, complete := starts(part)
		enough := len(all[0].text) >= shortestKeyword && (len(next) > 8 || !complete)
		if enough || len(all)*len(next) > mostKeywords {
			return all, false
		}
		var longer []keyword
		for _, a := range all {
			for _, b := range next {
				longer = append(longer, keyword{a.text + b.text, a.anyCase || b.anyCase})
			}
		}
		all = longer
		if !complete {
			return all, false
		}
	}
	return all, true
}

// members gives the ASCII characters that a pattern itself names.
func members(re *syntax.Regexp) (chars []rune) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, c := range re.Rune {
			chars = append(chars, c)
			if re.Flags&syntax.FoldCase != 0 {
				chars = append(chars, unicode.ToLower(c), unicode.ToUpper(c))
			}
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= min(re.Rune[i+1], unicode.MaxASCII); c++ {
				chars = append(chars, c)
			}
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []rune{'.'} // a dot that its author forgot to escape
	}
	return chars
}

func (set *byteSet) add(re *syntax.Regexp) {
	for _, c := range members(re) {
		set[c/64] |= 1 << (c % 64)
	}
	for _, sub := range re.Sub {
		set.add(sub)
	}
}

// addTail adds the characters of each repeat that can end a match.
func (set *byteSet) addTail(re *syntax.Regexp) {
	if least, most, ok := repeats(re); ok && (least > 0 || most > 3) {
		set.add(re)
	} else if re.Op == syntax.OpAlternate {
		for _, sub := range re.Sub {
			set.addTail(sub)
		}
	} else if re.Op == syntax.OpConcat {
		for _, sub := range slices.Backward(re.Sub) {
			set.addTail(sub)
			if least, _ := lengths(sub); least > 0 {
				break
			}
		}
	}
}
