package syntax

import "github.com/alecthomas/participle/v2/lexer"

// A Private names what is never stored or shown.
type Private struct {
	Keyword lexer.Token   `parser:"@'private' '{'"`
	Items   []PrivateItem `parser:"@@* '}'"`
}

// A PrivateItem is one item of a private block.
type PrivateItem struct {
	Pos      lexer.Position
	Fields   *Literal `parser:"  'fields' ':' @@"`
	Patterns *Literal `parser:"| 'patterns' ':' @@"`
}
