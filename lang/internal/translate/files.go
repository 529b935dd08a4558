package translate

import (
	"continuum/lang/ir"
	"continuum/lang/syntax"
)

// entityOptions reads what stands between an entity's name and its "when".
func (s *section) entityOptions(_ ir.Name, options []syntax.EntityOption, details *ir.EntityDetails) {
	once := items{section: s}
	for _, option := range options {
		switch {
		case !once.first(option.Pos):
		case option.In != nil:
			details.In = ir.Name{Text: syntax.Unquote(option.In.Value), At: s.file.Span(*option.In)}
		default:
			s.diags.Errorf(s.file.Span(*option.Conforms), "no schema can be read from here")
		}
	}
}
