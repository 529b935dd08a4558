package syntax

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// An Expression is the extent of an expression; package eval parses it.
type Expression struct{ Start, End int }

// Parse takes tokens up to the end of the line, an unmatched "}" or the next
// item. It goes on while a bracket is open or the line ends in an operator.
func (e *Expression) Parse(lex *lexer.PeekingLexer) error {
	var last lexer.Token
	depth, openTernaries, openIfs, openLets := 0, 0, 0, 0
	for taken := 0; ; taken++ {
		next := *lex.Peek()
		ends := next.EOF() || next.Type == Invalid || depth == 0 && next.Value == "}"
		if depth == 0 && !ends {
			complete := taken > 0 && !continues(last.Type, last.Value)
			switch {
			case next.Type == Label:
				ends = openTernaries == 0
			case complete && next.Pos.Line != last.Pos.Line:
				ends = true
			case complete && next.Value == "{":
				ends = openIfs == 0
			case complete:
				ends = next.Value == "let" || isBareItem(next.Value)
			}
			// A comma between the members of an entity is not the expression's.
			ends = ends || next.Value == "," || next.Value == ";" && openLets == 0
		}
		if ends {
			if taken == 0 {
				return participle.NextMatch
			}
			e.End = last.Pos.Offset + len(last.Value)
			return nil
		}
		if taken == 0 {
			e.Start = next.Pos.Offset
		}
		if depth == 0 && last.Value != "." && last.Value != "?." {
			openTernaries += opens(next.Value, "?", ":")
			openIfs += opens(next.Value, "if", "else")
			openLets += opens(next.Value, "let", ";")
		}
		depth = max(0, depth+Bracket(next.Value))
		last = *lex.Next()
	}
}

// isBareItem reports whether word starts an item that has no ":" after it.
func isBareItem(word string) bool {
	switch word {
	case "set", "waive", "until", "because", "escalation", "initial", "transition", "outcome", "goal", "ending", "always", "dead_end":
		return true
	}
	return false
}

func opens(token, open, shut string) int {
	switch token {
	case open:
		return 1
	case shut:
		return -1
	}
	return 0
}

// Bracket returns 1 for an opening bracket and -1 for a closing one.
func Bracket(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// continues reports whether an expression cannot end with this token.
func continues(kind lexer.TokenType, word string) bool {
	if kind == Punct {
		return Bracket(word) >= 0 && word != "#"
	}
	return IsOperatorWord(word)
}

// IsOperatorWord reports whether expressions take word as an operator.
func IsOperatorWord(word string) bool {
	switch word {
	case "and", "or", "not", "in", "matches", "contains", "startsWith", "endsWith", "let", "if", "else":
		return true
	}
	return false
}
