package translate

import (
	"continuum/lang/ir"
	"continuum/lang/syntax"
)

func (s *section) constantBounds(source *syntax.Literal, rises bool) (bounds []ir.ConstantBound) {
	if source.Table == nil {
		s.diags.Errorf(s.literalSpan(source), "this takes constants and their limits").WithFix("write { refund_cap: 300 }")
		return nil
	}
	for i := range source.Table.Pairs {
		pair := &source.Table.Pairs[i]
		constant := ir.Name{Text: keyOf(pair), At: s.file.Span(pair.Key)}
		bounds = append(bounds, ir.ConstantBound{Constant: constant, Rises: rises, Limit: s.literal(&pair.Value)})
	}
	return bounds
}

// traceBounds notes which rules were written with each bounded constant, while the source still shows it.
func (s *section) traceBounds() {
	if s.policy.Arbiter == nil {
		return
	}
	for i := range s.policy.Arbiter.Bounds {
		bound := &s.policy.Arbiter.Bounds[i]
		for _, entry := range s.policy.Constraints {
			if entry.Value.Rule == nil {
				continue
			}
			for _, literal := range entry.Value.Rule.Literals() {
				if literal.At.File != nil && ir.Namespace(entry.Name.Text)+literal.At.Text() == bound.Constant.Text {
					bound.Rules = append(bound.Rules, entry.Name.Text)
					break
				}
			}
		}
	}
}
