package eval

import (
	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/syntax"
)

// CheckSyntax reports a syntax error in the expression that a span holds. It
// looks up no name.
func CheckSyntax(at diag.Span, diags *diag.List) {
	l := lowering{scope: NewScope(diags), source: ir.Name{Text: syntax.Compact(at.Text()), At: at}}
	l.parse()
}
