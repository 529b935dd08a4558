package syntax

import (
	"errors"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/ir"
)

// Literals parse themselves. Tests and constants hold thousands of them, and
// participle would spend most of a compilation trying each alternative in turn.

// A Literal is a value, or the name of one.
type Literal struct {
	Pos    lexer.Position
	Minus  bool
	Number *lexer.Token
	Text   *lexer.Token
	Name   *Ref
	List   *List
	Table  *Table
}

// A List is a literal sequence.
type List struct {
	Items []Literal
	Close lexer.Token
}

// A Table is a literal map.
type Table struct {
	Pairs []Pair
	Close lexer.Token
}

// A Pair is one member of a Table.
type Pair struct {
	Key   lexer.Token
	Value Literal
}

func take(lex *lexer.PeekingLexer, symbol string) bool {
	if lex.Peek().Value != symbol {
		return false
	}
	lex.Next()
	return true
}

func unexpected(lex *lexer.PeekingLexer) error {
	return &participle.UnexpectedTokenError{Unexpected: *lex.Peek()}
}

// Parse reads "-"? <number> | <string> | Ref | List | Table.
func (l *Literal) Parse(lex *lexer.PeekingLexer) error {
	l.Pos, l.Minus = lex.Peek().Pos, take(lex, "-")
	switch next := lex.Peek(); {
	case next.Type == Number:
		l.Number = new(*lex.Next())
	case l.Minus:
		return unexpected(lex)
	case next.Type == String:
		l.Text = new(*lex.Next())
	case next.Type == Ident:
		l.Name = new(Ref)
		return l.Name.Parse(lex)
	case next.Value == "[":
		l.List = new(List)
		return l.List.parse(lex)
	case next.Value == "{":
		l.Table = new(Table)
		return l.Table.Parse(lex)
	default:
		return participle.NextMatch
	}
	return nil
}

// parseHere is Parse where nothing else may stand.
func (l *Literal) parseHere(lex *lexer.PeekingLexer) error {
	if err := l.Parse(lex); !errors.Is(err, participle.NextMatch) {
		return err
	}
	return unexpected(lex)
}

// A Ref is Entity.field, domain.Constraint, or a name by itself. The prefixes
// of used policies may come first, as in org.Pod.replicas; Owner then covers them too.
type Ref struct {
	Owner  lexer.Token
	Member *lexer.Token
}

// Parse reads <ident> ("." <ident>)*.
func (r *Ref) Parse(lex *lexer.PeekingLexer) error {
	if lex.Peek().Type != Ident {
		return participle.NextMatch
	}
	for r.Owner = *lex.Next(); r.Member == nil || r.ownerIsPrefix(); {
		before := lex.MakeCheckpoint()
		if !take(lex, ".") || lex.Peek().Type != Ident {
			lex.LoadCheckpoint(before)
			break
		}
		if r.Member != nil {
			r.Owner.Value += "." + r.Member.Value
		}
		r.Member = new(*lex.Next())
	}
	return nil
}

// ownerIsPrefix reports whether Owner and Member can be one qualified name, which has no space in it.
func (r *Ref) ownerIsPrefix() bool {
	return ir.IsPrefix(ir.LocalName(r.Owner.Value)) && r.Member.Pos.Offset == r.Owner.Pos.Offset+len(r.Owner.Value)+1
}

// parse reads "[" (Literal ("," Literal)* ","?)? "]".
func (l *List) parse(lex *lexer.PeekingLexer) error {
	for lex.Next(); lex.Peek().Value != "]"; {
		l.Items = append(l.Items, Literal{})
		if err := l.Items[len(l.Items)-1].parseHere(lex); err != nil {
			return err
		}
		if !take(lex, ",") && lex.Peek().Value != "]" {
			return unexpected(lex)
		}
	}
	l.Close = *lex.Next()
	return nil
}

// Parse reads "{" ((<label> | <string>) ":" Literal ","?)* "}".
func (t *Table) Parse(lex *lexer.PeekingLexer) error {
	if !take(lex, "{") {
		return participle.NextMatch
	}
	for ; lex.Peek().Value != "}"; take(lex, ",") {
		if kind := lex.Peek().Type; kind != Label && kind != String {
			return unexpected(lex)
		}
		t.Pairs = append(t.Pairs, Pair{Key: *lex.Next()})
		if !take(lex, ":") {
			return unexpected(lex)
		}
		if err := t.Pairs[len(t.Pairs)-1].Value.parseHere(lex); err != nil {
			return err
		}
	}
	t.Close = *lex.Next()
	return nil
}
