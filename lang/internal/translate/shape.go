package translate

import (
	"slices"

	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// oneOrMany finishes the type one_or_many(T), and reports whether it is sound.
func (s *section) oneOrMany(typ *ir.Type) bool {
	typ.Word = ir.OneOrMany
	if typ.Elem.Kind == ir.SequenceType || typ.Elem.Arm(value.List) >= 0 {
		s.diags.Errorf(typ.Elem.At, "one_or_many cannot hold a list, since one list could not be told from many elements").
			WithFix("write sequence(…) or either(…)")
		return false
	}
	return true
}

// either fills in the type either(A, B), and reports whether it is sound.
func (s *section) either(typ *ir.Type, source *syntax.Either) bool {
	typ.Kind, typ.At = ir.RecordType, s.file.Span(source.Keyword)
	kinds := []value.Kind{value.Bool, value.Number, value.Text, value.List, value.Map}
	for i := range source.Arms {
		arm := s.fieldType(&source.Arms[i])
		if arm == nil {
			return false
		}
		clash := slices.IndexFunc(kinds, func(kind value.Kind) bool { return arm.TakesKind(kind) && typ.Arm(kind) >= 0 })
		switch {
		case arm.Optional:
			s.diags.Errorf(arm.At, "a type inside either cannot be optional").WithFix("write optional either(…)")
		case arm.Kind == ir.AnyType || arm.Arms != nil || arm.TakesOne():
			s.diags.Errorf(arm.At, "either cannot hold %s, which has several shapes itself", arm).WithFix("list each shape in the one either(…)")
		case clash >= 0:
			s.diags.Errorf(arm.At, "%s and %s are written alike in JSON, so either cannot tell them apart", typ.Arms[typ.Arm(kinds[clash])], arm).
				WithFix("give at most one each of text, a number, a boolean, a list, and a map or a record")
		default:
			typ.Arms = append(typ.Arms, arm)
			continue
		}
		return false
	}
	if len(typ.Arms) == 1 {
		s.diags.Errorf(typ.At, "either needs at least two types").WithFix("write " + typ.Arms[0].String() + " alone")
		return false
	}
	return true
}
