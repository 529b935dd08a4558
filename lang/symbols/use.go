package symbols

import (
	"path"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/packs"
	"continuum/lang/syntax"
)

// use reads what follows "use". The prefix has the members of the used policy's domain.
func (p policy) use(r *Reader, head diag.Span) {
	written, _ := r.Quoted()
	used := p.primaries[usedPath(r.File, written.Text())]
	if r.Resolving {
		p.resolve(used)
	}
	share := func(prefix *Symbol) {
		if used != nil {
			prefix.members, prefix.order = used.members, used.order
		}
	}
	if r.Maybe(Keyword, "as") != "" {
		r.Declare(r.Domain, Domain, head, share)
	} else {
		share(r.Domain.Provide(Domain, syntax.DefaultPrefix(written.Text())))
	}
	r.Items(syntax.Forms("use"), func(_ diag.Span, item string) {
		if item == "set" {
			r.Qualified(used, Constant)
			r.Skip("=")
			r.value(shape{})
			return
		}
		r.Entity = nil
		if constraint := r.Qualified(used, Constraint); constraint != nil {
			r.Entity = constraint.subject
		}
		if r.Maybe(Keyword, "when") != "" {
			r.expression()
		}
		for r.Maybe(Keyword, "until", "because") != "" {
			r.literal(shape{})
		}
	})
}

func usedPath(from *diag.File, written string) string {
	if packs.Is(written) {
		return written
	}
	return path.Join(path.Dir(from.Path), written)
}

// prefixes takes the names of used policies that come next, each with its dot,
// and returns the last, or else owner.
func (r *Reader) prefixes(owner *Symbol) *Symbol {
	for r.AtName() {
		r.OfferMembers(owner, Domain)
		used := owner.Member(Domain, r.Peek(0))
		if used == nil || r.Peek(1) != "." {
			break
		}
		owner = r.Bind(r.Next(), used)
		r.Next()
	}
	return owner
}

// Qualified is Use for a name that may have prefixes. Without them, it may
// still be a name that a used policy declares.
func (r *Reader) Qualified(owner *Symbol, kind Kind) *Symbol {
	owner = r.prefixes(owner)
	r.OfferMembers(owner, kind)
	return r.Use(holderOf(owner, kind, r.Peek(0), ir.MaxNesting), kind)
}

// holderOf returns owner, or the policy that it uses that declares a name.
func holderOf(owner *Symbol, kind Kind, name string, depth int) *Symbol {
	if owner.Member(kind, name) != nil || depth == 0 {
		return owner
	}
	for _, used := range owner.Members(Domain) {
		if holder := holderOf(used, kind, name, depth/2); holder.Member(kind, name) != nil {
			return holder
		}
	}
	return owner
}

// constantBlock reads what follows the name of a constant.
func (r *Reader) constantBlock(constant *Symbol) {
	if r.Skip(":") {
		constant.shape = r.fieldType()
	}
	if r.Maybe(Keyword, "from") != "" {
		r.Quoted()
		return
	}
	r.Skip("=")
	constant.value = r.Tokens
	r.value(constant.shape)
}

// value reads a literal, or an expression that gives one.
func (r *Reader) value(s shape) {
	if r.Peek(1) == "(" || r.Peek(0) == "(" || r.Peek(0) == "not" {
		r.expression()
		return
	}
	r.literal(s)
	if r.OnLine() && (r.Skip("?", "|") || r.operator()) {
		r.expression()
	}
}

// function reads what follows the name of a fn.
func (r *Reader) function(f *Symbol) {
	r.List("(", ")", func() {
		if !r.AtWord() {
			return
		}
		at := r.Next()
		r.Skip(":")
		parameter := &Symbol{Kind: Local, Name: at.Text(), At: at, shape: r.fieldType()}
		parameter.Source = at.Through(r.span(r.last))
		r.locals = append(r.locals, r.Bind(at, parameter))
	})
	r.Skip("=")
	f.value, r.user = r.Tokens, f
	f.shape = r.expression()
}
