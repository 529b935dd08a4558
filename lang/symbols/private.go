package symbols

import (
	"continuum/lang/diag"
	"continuum/lang/syntax"
)

func (r *Reader) private() {
	r.Items(syntax.Forms("private"), func(_ diag.Span, _ string) {
		r.literal(shape{})
	})
}

// constantBounds reads the constants that an arbiter bounds, so that renaming one renames it here too.
func (r *Reader) constantBounds() {
	r.List("{", "}", func() {
		r.OfferMembers(r.Domain, Constant)
		at, quoted := r.Quoted()
		if !quoted && !r.AtWord() {
			return
		}
		if !quoted {
			at = r.Next()
		}
		r.Bind(at, r.Domain.Member(Constant, at.Text()))
		if r.Skip(":") {
			r.scalar(shape{})
		}
	})
}
