package analysis

import (
	"slices"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// A move is what has happened to a constant that the old arbiter bounds.
type move struct {
	ir.ConstantBound
	from, to value.Value
	allowed  bool // it went the bound's way, and not past the limit
}

func boundText(b ir.ConstantBound) string {
	return b.Item() + " { " + b.Constant.Text + ": " + literal(b.Limit) + " }"
}

// further reports whether a is past b, in the direction of a bound.
func further(bound ir.ConstantBound, a, b value.Value) bool {
	order := value.Compare(a, b)
	return order != 0 && order > 0 == bound.Rises
}

// boundedConstants finds the moves, and reports each that goes past its limit, whatever reads the constant.
func (c *comparison) boundedConstants() {
	before, after := c.old.IR.Constants.ByName(), c.next.IR.Constants.ByName()
	for _, bound := range c.old.IR.Arbiter.Bounds {
		name := bound.Constant.Text
		m := move{ConstantBound: bound, from: before[name].Value, to: after[name].Value}
		if m.to.Kind() == value.Number && further(bound, m.to, m.from) {
			m.allowed = !further(bound, m.to, bound.Limit.Value)
			if !m.allowed {
				c.add(OtherChange, Loosens, name, arrow("const "+name, literal(before[name]), literal(after[name])))
				c.changes[len(c.changes)-1].outside = "it is past " + boundText(bound)
			}
		}
		c.moves = append(c.moves, m)
	}
}

// applyBounds marks the changes to a constraint's meaning that only follow from moves which are
// allowed. Any other loosening of a rule that reads a bounded constant would be a way round the bound.
func (p *pair) applyBounds(changes []Change) {
	if len(p.moves) == 0 {
		return
	}
	within := p.explainedByMoves()
	read := p.old.namesRead(p.from)
	i := slices.IndexFunc(p.moves, func(m move) bool { return read[ir.LocalName(m.Constant.Text)] || slices.Contains(m.Rules, p.was.Name) })
	for n := range changes {
		changes[n].within = within
		if within == "" && i >= 0 && changes[n].Effect != Harmless {
			changes[n].outside = "the rule is bounded by " + boundText(p.moves[i].ConstantBound) + ", which does not allow this"
		}
	}
	if i < 0 {
		return
	}
	// Otherwise one change could put the number in the constant's place, and the next raise it.
	name := p.moves[i].Constant.Text
	writtenWith := func(b ir.ConstantBound) bool { return b.Constant.Text == name && slices.Contains(b.Rules, p.is.Name) }
	if !p.next.namesRead(p.to)[ir.LocalName(name)] && !slices.ContainsFunc(p.next.IR.Arbiter.Bounds, writtenWith) {
		p.note(OtherChange, Loosens, "it no longer reads "+name).outside = "the rule would be free of " + boundText(p.moves[i].ConstantBound)
	}
}

// explainedByMoves returns the words of a bound if allowed moves are all that has changed in a constraint's conditions.
func (p *pair) explainedByMoves() (reason string) {
	from, rule := *p.from, *p.from.Rule
	from.Rule = &rule
	for _, m := range p.moves {
		for i, was := range rule.Literals() {
			if m.allowed && slices.Contains(m.Rules, p.was.Name) && value.Equal(was.Value, m.from) && value.Equal(p.to.Rule.Literals()[i].Value, m.to) {
				was.Value, reason = m.to, boundText(m.ConstantBound)
			}
		}
	}
	moved := pair{comparison: p.comparison, from: &from, to: p.to}
	causes := p.causes(rule.Ref, rule.ValueRef, rule.Expression, from.AppliesWhen, from.ReadyWhen)
	if moved.wording() != nil || !same(&from.Waivers, &p.to.Waivers) || len(from.Waivers) > 0 && len(p.altered) > 1 || len(causes) >= mostCauses || p.is.Maps != nil || p.is.Registry != nil {
		return ""
	}
	for _, cause := range causes {
		i := slices.IndexFunc(p.moves, func(m move) bool { return m.allowed && ir.LocalName(m.Constant.Text) == cause })
		if i < 0 || len(p.altered[cause]) > 1 {
			return ""
		}
		reason = boundText(p.moves[i].ConstantBound)
	}
	return reason
}

// namesRead returns the words of a constraint's conditions, and of the named expressions and functions that they lead to.
func (s *side) namesRead(c *ir.Constraint) map[string]bool {
	bodies := map[string][]string{}
	for _, details := range s.IR.EntityDetails {
		for _, let := range details.Value.Lets {
			bodies[let.Name.Text] = append(bodies[let.Name.Text], let.Value.Text)
		}
	}
	for _, f := range s.IR.Functions {
		bodies[ir.LocalName(f.Name.Text)] = append(bodies[ir.LocalName(f.Name.Text)], f.Value.Body.Text)
	}
	read := map[string]bool{}
	for pending := []string{c.Rule.Ref.Text, c.Rule.ValueRef.Text, c.Rule.Expression.Text, c.AppliesWhen.Text, c.ReadyWhen.Text}; len(pending) > 0; pending = pending[1:] {
		for _, word := range words(pending[0]) {
			if !read[word] {
				read[word], pending = true, append(pending, bodies[word]...)
			}
		}
	}
	return read
}

// boundChanges compares the bounds of two arbiters. Only a limit that is drawn in loosens nothing.
func boundChanges(old, next []ir.ConstantBound) (details []string, looser bool) {
	counterpart := func(b ir.ConstantBound, among []ir.ConstantBound) int {
		return slices.IndexFunc(among, func(other ir.ConstantBound) bool {
			return other.Constant.Text == b.Constant.Text && other.Rises == b.Rises
		})
	}
	for _, was := range old {
		if i := counterpart(was, next); i < 0 {
			details, looser = append(details, arrow("bound", boundText(was), "")), true
		} else if !value.Equal(was.Limit.Value, next[i].Limit.Value) {
			details = append(details, arrow("bound", boundText(was), boundText(next[i])))
			looser = looser || further(was, next[i].Limit.Value, was.Limit.Value)
		}
	}
	for _, is := range next {
		if counterpart(is, old) < 0 {
			details, looser = append(details, arrow("bound", "", boundText(is))), true
		}
	}
	return details, looser
}
