package translate

import "continuum/lang/syntax"

func (s *section) private(block *syntax.Private) {
	private, once := &s.policy.Private, items{section: s}
	if len(block.Items) == 0 {
		s.diags.Errorf(s.file.Span(block.Keyword), "this private block is empty").WithFix(`add fields: ["email"]`)
	}
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.Fields != nil:
			private.Fields = append(private.Fields, s.texts(item.Fields)...)
		default:
			private.Patterns = append(private.Patterns, s.texts(item.Patterns)...)
		}
	}
}
