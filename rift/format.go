package rift

import (
	"continuum/lang/diag"
	"continuum/lang/format"
	pi "continuum/lang/syntax"
	"continuum/rift/syntax"
)

// Format gives a program the one layout. It need not be valid, but must parse.
func Format(name string, source []byte) ([]byte, error) {
	return format.Format(name, source, markParts)
}

func markParts(file *diag.File, source *format.Source, diags *diag.List) {
	for _, block := range syntax.Parse(file, diags).Blocks {
		source.Mark(block.Start, format.Item)
		if block.Map == nil {
			source.Body(block.Start)
		}
		switch {
		case block.Map != nil:
			source.Mark(source.After(block.Map.Pattern.Pos.Offset), format.Sign)
		case block.Intent != nil:
			for _, item := range block.Intent.Items {
				source.Mark(item.Pos.Offset, format.Item)
			}
		case block.Constraint != nil:
			for _, item := range block.Constraint.Items {
				source.Mark(item.Pos.Offset, format.Item)
			}
		case block.Test != nil:
			source.Test(block.Test)
		default:
			for _, item := range block.Matching.Items {
				source.Mark(item.Name.Pos.Offset, format.Item)
			}
		}
	}
}

// Recognise reports whether source that has no name is Rift, by the first words
// that only one of the two languages has.
func Recognise(text string) bool {
	depth, last, beforeLast := 0, "", ""
	for token := range pi.Tokens(text) {
		word := token.In(text)
		switch {
		case token.Kind == pi.Comment:
			continue
		case depth == 0 && (word == "domain" || word == "include" || word == "entity" || word == "const"):
			return false
		case depth == 0 && (word == "intent" || word == "matching"):
			return true
		case token.Kind == pi.String && (last == "map" || beforeLast == "rule" && depth == 1):
			return true
		}
		depth, last, beforeLast = depth+pi.Bracket(word), word, last
	}
	return false
}
