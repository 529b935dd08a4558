package syntax

import (
	"iter"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// A Use brings in all that another policy enforces.
type Use struct {
	Path  lexer.Token  `parser:"@String"`
	As    *lexer.Token `parser:"('as' @Ident)?"`
	Body  bool         `parser:"( @'{'"`
	Items []UseItem    `parser:"  @@* '}' )?"`
}

// A UseItem adjusts a used policy.
type UseItem struct {
	Pos   lexer.Position
	Set   *Set   `parser:"  'set' @@"`
	Waive *Waive `parser:"| 'waive' @@"`
}

// A Set replaces a constant of a used policy.
type Set struct {
	Name  Ref   `parser:"@@ '='"`
	Value Value `parser:"@@"`
}

// A Waive excuses violations of a used policy's constraint.
type Waive struct {
	Constraint Ref         `parser:"@@"`
	When       *Expression `parser:"('when' @@)?"`
	Until      *Literal    `parser:"('until' @@)?"`
	Because    Literal     `parser:"'because' @@"`
}

// A Function names an expression that has parameters.
type Function struct {
	Name       lexer.Token `parser:"@Ident '('"`
	Parameters []Parameter `parser:"(@@ (',' @@)* ','?)? ')'"`
	Body       Expression  `parser:"'=' @@"`
}

// A Parameter is a name and a type.
type Parameter struct {
	Name lexer.Token `parser:"@Label ':'"`
	Type Type        `parser:"@@"`
}

// A Value is what a constant is given: a literal, or else an expression.
type Value struct {
	Literal    Literal
	Expression *Expression
}

// Parse reads a literal if one is all that there is, since a literal can be
// far larger than an expression and may hold records.
func (v *Value) Parse(lex *lexer.PeekingLexer) error {
	start := lex.MakeCheckpoint()
	err := v.Literal.Parse(lex)
	next := *lex.Peek()
	continued := next.Type == Punct && next.Value != "}" || IsOperatorWord(next.Value)
	if err == nil && !continued {
		return nil
	}
	failed := lex.MakeCheckpoint()
	lex.LoadCheckpoint(start)
	v.Expression = new(Expression)
	// A literal that is not closed gets the better message as a literal.
	if err != nil && (next.EOF() || next.Type == Invalid || Bracket(next.Value) < 0 || !continued && next.Type != Quoted) {
		lex.LoadCheckpoint(failed)
		return err
	}
	return v.Expression.Parse(lex)
}

// Names yields the words of an expression, and each run of them that is joined
// by dots, since that may be a qualified name such as org.max_replicas.
func Names(expression string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, end := 0, -1
		for token := range Tokens(expression) {
			if token.Kind != Ident {
				continue
			}
			if end < 0 || expression[end:token.Start] != "." {
				start = int(token.Start)
			}
			end = int(token.End)
			if name := expression[start:end]; !yield(name) || strings.Contains(name, ".") && !yield(token.In(expression)) {
				return
			}
		}
	}
}

// DefaultPrefix returns the prefix of a policy that is used with no "as": the
// last part of its name, in snake_case.
func DefaultPrefix(written string) string {
	last := strings.TrimSuffix(written[strings.LastIndexAny(written, ":/")+1:], ".pi")
	return strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(strings.ToLower(last))
}
