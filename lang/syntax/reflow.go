package syntax

import (
	"cmp"
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
)

// Reflows reports whether a file that parses, and another with the same tokens
// on other lines, have the same tree. Lines decide only where blocks and
// expressions end, so that is all it reads. expressions are those of the first
// file; it returns those of the second.
func Reflows(parsed, other *diag.File, expressions []Expression) (moved []Expression, same bool) {
	second, unheard := &File{Source: other}, new(diag.List)
	before, _ := (&File{Source: parsed}).lex(unheard)
	after, _ := second.lex(unheard)
	sameLength := func(a, b []Token) bool { return len(a) == len(b) }
	if len(before) != len(after) || !slices.EqualFunc(Split(parsed.Text, before), Split(other.Text, after), sameLength) {
		return nil, false
	}
	from := func(offset int) int {
		i, _ := slices.BinarySearchFunc(before, offset, func(t Token, offset int) int { return cmp.Compare(int(t.Start), offset) })
		return i
	}
	moved = make([]Expression, len(expressions))
	for i, e := range expressions {
		first, next := from(e.Start), from(e.End)
		stream, _ := lexer.Upgrade(&replay{second.words(after[first:min(next+1, len(after))])}) // replay never fails
		if moved[i].Parse(stream) != nil || moved[i].End != int(after[next-1].End) {
			return nil, false
		}
	}
	return moved, true
}
