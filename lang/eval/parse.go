package eval

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
)

// MaxNodes is the size of the largest expression.
const MaxNodes = 10_000

// parse runs expr's parser. Strings are blanked for it and filled in afterwards,
// since their escapes are ours; that also makes its rune offsets byte offsets.
func (l *lowering) parse() ast.Node {
	text := l.source.Text
	blanked := []byte(text)
	literals := stringLiterals{}
	depth, count := 0, 0
	for token := range syntax.Tokens(text) {
		start, end, word := int(token.Start), int(token.End), token.In(text)
		switch token.Kind {
		case syntax.Invalid:
			syntax.ExplainStray(word, l.span(start, end), l.scope.Diags)
			return nil
		case syntax.Comment:
			copy(blanked[start:], strings.Repeat(" ", end-start))
		case syntax.String, syntax.Quoted:
			literals[start] = syntax.Unquote(word)
			copy(blanked[start:], `"`+strings.Repeat("x", end-start-2)+`"`)
		default:
			depth += bracket(word)
		}
		count++
		if count > 4*MaxNodes {
			l.tooLarge()
			return nil
		}
		if depth > ir.MaxNesting {
			l.scope.Diags.Errorf(l.span(start, end), "brackets are nested deeper than the limit of %d", ir.MaxNesting)
			return nil
		}
	}
	tree, err := parser.Parse(string(blanked))
	if err != nil {
		l.syntaxError(err)
		return nil
	}
	l.literals = literals
	return tree.Node
}

// stringLiterals holds the text of each string, by its offset.
type stringLiterals map[int]string

func (l *lowering) tooLarge() {
	l.scope.Diags.Errorf(l.source.At, "this expression is over the limit of %d nodes", MaxNodes).
		WithFix("split it into several constraints, or put a long list in a const")
}

func (l *lowering) syntaxError(err error) {
	failure, ok := errors.AsType[*file.Error](err)
	if !ok {
		l.scope.Diags.Errorf(l.source.At, "%v", err)
		return
	}
	text := l.source.Text
	start := min(failure.From, len(text))
	end := min(max(failure.To, start), len(text))
	word, message, fix := text[start:end], plain.Shorten(failure.Message), ""
	switch {
	case strings.Contains(message, "maximum allowed"):
		l.tooLarge()
		return
	case strings.Contains(message, "EOF"):
		start, end = max(len(text)-1, 0), len(text)
		message, fix = "the expression is not finished", "add the missing operand or closing bracket"
	case strings.HasPrefix(message, "invalid integer literal"), strings.HasPrefix(message, "invalid float literal"), strings.Contains(message, "too large"):
		message, fix = "this number is out of range, or badly formed", "an integer has at most 64 bits; write a larger number with a decimal point"
	case strings.Contains(message, "coalesce"):
		message, fix = fmt.Sprintf(`"??" and %q need brackets, to say which comes first`, word), "write (a ?? b) "+word+" c"
	case strings.HasPrefix(message, "expected at least"):
		message, fix = "this function needs another argument", "give a sequence and a condition, as in all(items, .price > 0)"
	case word == "=":
		message, fix = `unexpected "=" in an expression`, `compare with "=="`
	case strings.HasPrefix(message, "unexpected token"):
		message = "unexpected " + plain.Quoted(word) + " in an expression"
		switch strings.ToLower(word) {
		case "and", "or", "not", "in":
			fix = "operators are written in lower case, and stand between their operands"
		case "contains", "matches", "startswith", "endswith":
			fix = "it stands between its operands: name " + word + ` "text"`
		case "#", ".":
			fix = `"#" and ".field" name an element, inside all(…), any(…), filter(…) and the like`
		case "is":
			fix = `compare with "==" or "!="`
		}
	}
	l.scope.Diags.Errorf(l.span(start, end), "%s", message).WithFix(fix)
}

// span finds bytes of the expression in its file. The file may have comments
// and line breaks that the expression has lost, so tokens are paired up.
func (l *lowering) span(start, end int) diag.Span {
	whole := l.source.At
	raw := whole.Text()
	if l.scope.Diags.Errors() > diag.MaxShown || syntax.Compact(raw) != l.source.Text {
		return whole
	}
	first, last, i := -1, -1, 0
	for token := range syntax.Tokens(l.source.Text) {
		if first < 0 && int(token.End) > start {
			first = i
		}
		if first == i || int(token.Start) < end {
			last = i
		}
		i++
	}
	span := whole
	i = 0
	for token := range syntax.Tokens(raw) {
		if token.Kind == syntax.Comment {
			continue
		}
		if i == first {
			span.Start = whole.Start + int(token.Start)
		}
		if i == last {
			span.End = whole.Start + int(token.End)
		}
		i++
	}
	return span
}

// errorIn reports a mistake in a part that has been lowered, and marks all of it.
func (l *lowering) errorIn(n *node, format string, args ...any) *diag.Diagnostic {
	return l.scope.Diags.Errorf(l.extent(n), format, args...)
}

// bounds gathers the offsets of a tree, whose nodes each know only one token.
type bounds struct{ start, end int }

func (b *bounds) Visit(n *ast.Node) {
	if at := (*n).Location(); at.To > at.From {
		b.start, b.end = min(b.start, at.From), max(b.end, at.To)
	}
}

func (l *lowering) extent(n *node) diag.Span {
	if l.scope.Diags.Errors() > diag.MaxShown {
		return l.source.At
	}
	b, source := bounds{start: len(l.source.Text)}, n.source
	ast.Walk(&source, &b)
	open := 0
	for token := range syntax.Tokens(l.source.Text) {
		if int(token.Start) < b.start {
			continue
		}
		word := token.In(l.source.Text)
		if int(token.Start) >= b.end && open <= 0 && word != "(" {
			break
		}
		b.end = max(b.end, int(token.End))
		open = max(open+bracket(word), 0)
	}
	return l.span(b.start, b.end)
}

// bracket returns 1 for an opening bracket and -1 for a closing one.
func bracket(word string) int {
	switch word {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// errorf reports a mistake at the operator or name of a node, and returns the diagnostic.
func (l *lowering) errorf(at ast.Node, format string, args ...any) *diag.Diagnostic {
	return l.scope.Diags.Errorf(l.span(at.Location().From, at.Location().To), format, args...)
}
