package syntax

import (
	"github.com/alecthomas/participle/v2/lexer"

	pi "continuum/lang/syntax"
)

// As in Pi Script, the grammar takes any word where the language takes one of
// a few, and items in any number: the validator explains those mistakes.

// A Block is one top-level declaration.
type Block struct {
	Map        *Map        `parser:"  'map' @@"`
	Intent     *Intent     `parser:"| 'intent' @@"`
	Constraint *Constraint `parser:"| 'constraint' @@"`
	Matching   *Matching   `parser:"| @@"`

	// Test is read by Pi Script's parser.
	Test *pi.Test

	// Start and End are the block's bytes in the source.
	Start, End int
}

// A Map says what a sentence makes of a field.
type Map struct {
	Pattern lexer.Token `parser:"@String ('->' | '→')"`
	Entity  lexer.Token `parser:"@Ident '.'"`
	Field   lexer.Token `parser:"@Ident ':'"`
	Value   lexer.Token `parser:"@(Ident | String | Number)"`
}

// An Intent says what is enforced once a sentence has been declared.
type Intent struct {
	Name  lexer.Token  `parser:"@Ident '{'"`
	Items []IntentItem `parser:"@@* '}'"`
}

// An IntentItem is one item of an intent.
type IntentItem struct {
	Pos       lexer.Position
	When      *lexer.Token `parser:"  'when' 'user' 'declares' ':' @String"`
	Treat     *Treat       `parser:"| 'treat' ':' @@"`
	Requires  *Requires    `parser:"| 'requires' ':' @@"`
	Forbids   *lexer.Token `parser:"| 'forbids' ':' 'mentioning' '[' @Ident ']'"`
	ByMeaning bool         `parser:"  @('by' 'meaning')?"`
	Until     *lexer.Token `parser:"| 'until' ':' ('user' 'declares' ':'? @String | @Ident)"`
	Enforce   *lexer.Token `parser:"| 'enforce' ':' @String"`
	Examples  []Example    `parser:"| 'examples' ':' '[' (@@ (',' @@)* ','?)? ']'"`
	Counters  []Example    `parser:"| 'counter_examples' ':' '[' (@@ (',' @@)* ','?)? ']'"`
	Releases  *Releases    `parser:"| 'releases' ':' @@"`
	Priority  *lexer.Token `parser:"| '@' 'priority' ':' @Ident"`
	Generates *lexer.Token `parser:"| 'generates' ':' 'Pi' 'Script' 'constraint' @Ident"`
}

// Treat gives the value that a capture, or a whole entity, must keep.
type Treat struct {
	Capture *lexer.Token `parser:"('[' @Ident ']'"`
	Entity  *lexer.Token `parser:"| @Ident) 'as'"`
	Value   lexer.Token  `parser:"@(Ident | String | Number)"`
}

// Requires compares a field with a capture or a value.
type Requires struct {
	Entity  lexer.Token  `parser:"@Ident '.'"`
	Field   lexer.Token  `parser:"@Ident"`
	List    bool         `parser:"@('[' ']')?"`
	Not     bool         `parser:"@'not'?"`
	Op      lexer.Token  `parser:"@('<' | '<=' | '>' | '>=' | '==' | '!=' | 'contains' | 'under')"`
	Capture *lexer.Token `parser:"('[' @Ident ']'"`
	Value   *lexer.Token `parser:"| @(Ident | String | Number))"`
}

// An Example is another wording of an intent.
type Example struct {
	Text lexer.Token `parser:"@String"`
}

// Releases names the intent that this one ends.
type Releases struct {
	Intent  lexer.Token  `parser:"@Ident"`
	Capture *lexer.Token `parser:"('for' '[' @Ident ']')?"`
}

// A Constraint is a Pi Script rule that is always in force.
type Constraint struct {
	Name  lexer.Token      `parser:"@Ident '{'"`
	Items []ConstraintItem `parser:"@@* '}'"`
}

// A ConstraintItem is one item of a constraint.
type ConstraintItem struct {
	Pos      lexer.Position
	Priority *lexer.Token `parser:"  'priority' ':' @Ident"`
	Rule     *lexer.Token `parser:"| 'rule' ':' @String"`
	Action   *lexer.Token `parser:"| 'on_violation' ':' @Ident"`
	Also     *lexer.Token `parser:"  ('+' @Ident)?"`
}

// Matching adjusts the semantic tier.
type Matching struct {
	Keyword lexer.Token    `parser:"@'matching' '{'"`
	Items   []MatchingItem `parser:"(@@ ','?)* '}'"`
}

// A MatchingItem is one item of a matching block.
type MatchingItem struct {
	Name  lexer.Token `parser:"@('threshold' | 'margin') ':'"`
	Value lexer.Token `parser:"@Number"`
}
