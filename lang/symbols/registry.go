package symbols

import (
	"continuum/lang/diag"
	"continuum/lang/syntax"
)

func (r *Reader) registry(registry *Symbol) {
	registry.shape.record = r.ahead("entity")
	r.Entity = r.Domain.Member(Entity, registry.shape.record)
	r.goals = registry
	defer func() { r.goals = nil }()
	r.Items(syntax.Forms("registry"), func(head diag.Span, item string) {
		switch item {
		case "entity":
			r.Use(r.Domain, Entity)
		case "coverage":
			r.Choose(Choice, "complete", "partial")
		case "initial":
			r.table(r.Entity, shape{})
		case "requires":
			r.expression()
		case "transition":
			r.Declare(registry, Transition, head, r.transition)
		case "goal", "ending", "always", "dead_end":
			r.Declare(registry, Goal, head, func(*Symbol) { r.Skip(":"); r.expression() })
		}
	})
}

func (r *Reader) transition(transition *Symbol) {
	defer func(locals int) { r.locals = r.locals[:locals] }(len(r.locals))
	for r.keyword("for") && r.AtName() {
		head, at := r.span(r.last), r.Next()
		r.keyword("in")
		r.literal(shape{})
		r.locals = append(r.locals, r.Bind(at, &Symbol{Kind: Local, Name: at.Text(), At: at, Source: head.Through(r.span(r.last))}))
	}
	r.Items(syntax.Forms("transition"), func(head diag.Span, item string) {
		switch item {
		case "status":
			r.Choose(Choice, "established", "proposed")
		case "requires":
			r.expression()
		case "effect":
			r.effect()
		case "source":
			for more := true; more; more = r.Skip(",") {
				r.Quoted()
				if r.Maybe(Keyword, "quotes") != "" {
					r.literal(shape{})
				}
			}
		case "outcome":
			r.Declare(transition, Outcome, head, func(*Symbol) {
				r.Items(syntax.Forms("outcome"), func(diag.Span, string) { r.effect() })
			})
		default:
			r.scalar(shape{})
		}
	})
}

func (r *Reader) effect() {
	assigns := func() bool { return r.Peek(1) == "=" || r.Peek(1) == "+=" || r.Peek(1) == "-=" }
	for more := true; more; more = r.Skip(",") || r.AtName() && assigns() {
		if r.Peek(0) == "outcome" && !assigns() {
			return
		}
		field := r.Use(r.Entity, Field)
		if r.Skip("=", "+=", "-=") {
			r.Offer(Text, r.shapeOf(field).choices...)
			r.expression()
		}
	}
}
