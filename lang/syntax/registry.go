package syntax

import "github.com/alecthomas/participle/v2/lexer"

// A Registry says how an entity may change.
type Registry struct {
	Name  lexer.Token    `parser:"@Ident '{'"`
	Items []RegistryItem `parser:"@@* '}'"`
}

// A RegistryItem is one item of a registry.
type RegistryItem struct {
	Pos        lexer.Position
	Entity     *lexer.Token `parser:"  'entity' ':' @Ident"`
	Coverage   *lexer.Token `parser:"| 'coverage' ':' @Ident"`
	Initial    *Table       `parser:"| 'initial' ':'? @@"`
	Requires   *Expression  `parser:"| 'requires' ':' @@"`
	Transition *Transition  `parser:"| 'transition' @@"`
	Goal       *Goal        `parser:"| 'goal' @@"`
	Ending     *Goal        `parser:"| 'ending' @@"`
	Always     *Goal        `parser:"| 'always' @@"`
	DeadEnd    *Goal        `parser:"| 'dead_end' @@"`
}

// A Transition is one way to change.
type Transition struct {
	Name  lexer.Token      `parser:"@Ident"`
	Loops []Loop           `parser:"@@* '{'"`
	Items []TransitionItem `parser:"@@* '}'"`
}

// A Loop makes a transition for each element of a list.
type Loop struct {
	Variable lexer.Token `parser:"'for' @Ident 'in'"`
	List     Literal     `parser:"@@"`
}

// A TransitionItem is one item of a transition.
type TransitionItem struct {
	Pos      lexer.Position
	Status   *lexer.Token `parser:"  'status' ':' @Ident"`
	Requires *Expression  `parser:"| 'requires' ':' @@"`
	Effect   []Assignment `parser:"| 'effect' ':' @@ (','? @@)* ','?"`
	Label    *Literal     `parser:"| 'label' ':' @@"`
	Dead     *Literal     `parser:"| 'dead' ':' @@"`
	Limit    *Literal     `parser:"| 'limit' ':' @@"`
	Forced   *Literal     `parser:"| 'forced' ':' @@"`
	Sources  []Source     `parser:"| 'source' ':' @@ (',' @@)* ','?"`
	Tests    *Literal     `parser:"| 'tests' ':' @@"`
	Assets   *Literal     `parser:"| 'assets' ':' @@"`
	Outcome  *Outcome     `parser:"| 'outcome' @@"`
}

// An Assignment is one step of an effect.
type Assignment struct {
	Field lexer.Token `parser:"(?! ('outcome' Ident)) @Ident"`
	Op    lexer.Token `parser:"@('=' | '+=' | '-=')"`
	Value Expression  `parser:"@@"`
}

// A Source is a file, and words that it must hold.
type Source struct {
	File  lexer.Token `parser:"@String"`
	Quote *Literal    `parser:"('quotes' @@)?"`
}

// An Outcome is one of the results that chance picks from.
type Outcome struct {
	Name   lexer.Token  `parser:"@Ident '{'"`
	Effect []Assignment `parser:"('effect' ':' @@ (','? @@)* ','?)? '}'"`
}

// A Goal names a condition. An ending is a goal at which play stops.
type Goal struct {
	Name      lexer.Token `parser:"@Label ':'"`
	Condition Expression  `parser:"@@"`
}
