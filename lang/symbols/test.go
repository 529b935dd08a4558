package symbols

import (
	"continuum/lang/diag"
	"continuum/lang/syntax"
)

// Test reads what follows "test". It calls constraint for the name of one.
func (r *Reader) Test(constraint func()) {
	r.Quoted()
	r.Items(syntax.Forms("test"), func(_ diag.Span, item string) {
		switch item {
		case "entity":
			r.Entity = r.Qualified(r.Domain, Entity)
		case "given", "heartbeat":
			if item == "given" && r.Maybe(Keyword, "file") != "" {
				r.Quoted()
				return
			}
			r.table(r.Entity, shape{})
			if r.Maybe(Keyword, "with") != "" {
				r.with()
			}
		case "after":
			r.duration()
		case "declare":
			r.Quoted()
		case "expect":
			r.expectation(constraint)
		}
	})
}

func (r *Reader) with() {
	forms := examples("completed", `completed: ["review"]`, "response_history", `response_history: [{text: "…"}]`, "transition", `transition: "Work"`)
	r.Items(forms, func(_ diag.Span, item string) {
		if item != "transition" {
			r.literal(shape{})
			return
		}
		at, _ := r.Quoted()
		for _, registry := range r.Domain.Members(Registry) {
			if r.Entity != nil && registry.shape.record == r.Entity.Name {
				r.Bind(at, registry.Member(Transition, at.Text()))
			}
		}
	})
}

func (r *Reader) expectation(constraint func()) {
	r.OfferMembers(r.Domain, Registry)
	switch subject := r.Maybe(Keyword, "state", "action"); {
	case subject == "state":
		r.Choose(Choice, "running", "escalated", "frozen")
	case subject == "action":
		if r.Maybe(Choice, "none") == "" {
			r.Action()
		}
	case r.Peek(1) == "." && r.Domain.Member(Domain, r.Peek(0)) == nil:
		registry := r.Use(r.Domain, Registry)
		r.Skip(".")
		if r.Maybe(Keyword, "soft_locks", "dead_transitions") != "" {
			r.Choose(Choice, "none", "found", "unknown")
			return
		}
		r.Use(registry, Goal)
		r.Choose(Choice, "reachable", "conditional", "unreachable", "unknown", "satisfied", "violated")
	default:
		constraint()
		r.Choose(Choice, "satisfied", "violated", "suspended", "inactive", "waived")
	}
}
