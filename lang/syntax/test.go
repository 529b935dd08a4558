package syntax

import (
	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
)

// A Test is steps, and what should be true after them.
type Test struct {
	Name  lexer.Token `parser:"@String '{'"`
	Items []TestItem  `parser:"@@* '}'"`
}

// A TestItem is one step of a test. Unlike other items, these repeat and have an order.
type TestItem struct {
	Pos     lexer.Position
	Entity  *Ref         `parser:"  'entity' ':' @@"`
	Check   *Check       `parser:"| @@"`
	After   *Duration    `parser:"| 'after' @@"`
	Declare *lexer.Token `parser:"| 'declare' @String"`
	Expect  *Expectation `parser:"| 'expect' @@"`
}

// A Check sends a snapshot: an event for "given", or a heartbeat.
type Check struct {
	Keyword lexer.Token  `parser:"@('given' | 'heartbeat')"`
	File    *lexer.Token `parser:"( 'file':Ident @String"`
	Fields  *Table       `parser:"| @@ )?"`
	With    *Table       `parser:"('with' @@)?"`
}

// An Expectation is about a constraint, a goal, "state" or "action".
type Expectation struct {
	Subject Ref    `parser:"@@"`
	Outcome Action `parser:"@@"`
}

// ParseTest reads the test block that a span holds, for Rift, whose tests are
// Pi Script's. It reports a syntax error, and then returns nil.
func ParseTest(at diag.Span, diags *diag.List) *Test {
	file := &File{Source: at.File}
	tokens, ok := file.lexPart(at.Start, at.End, diags)
	if !ok {
		return nil
	}
	return file.block(tokens, diags).Test
}
