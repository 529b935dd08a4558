package eval

import (
	"slices"

	"continuum/lang/value"
)

// A match is what an element must have in common with the world outside a loop
// for the loop's body to be decisive. It is found in the body's own tree, and is
// only ever a necessary condition: the body still runs on each element that fits.
type match struct {
	filters []filter // on the element alone
	equal   []pair   // each side has one value
	overlap *pair    // some value of one side is a value of the other
}

type pair struct{ element, outer side }

type filter struct {
	side
	want bool
}

// A side gives the values of a node, under the variables and loops that lead to it.
type side struct {
	route []routeStep
	node  *node
	many  bool // the node is a list, whose elements are the values
	// all says that a loop on the route needs all its elements to fit, and so holds if it has none.
	all bool
}

// A routeStep is a let or a quantifier inside a loop's body.
type routeStep struct {
	node *node
	of   party
}

// A party says whose a value is.
type party uint8

const (
	ofOuter party = iota // it is the same for every element
	ofElement
	ofBoth
)

// A matcher looks for a match in the body of a loop.
type matcher struct {
	match
	parties map[int]party // of the variables that are bound in the loop; others are outer
}

// matchOf returns nil unless the body being want needs some value of the element to equal one outside.
func matchOf(l *loop, want bool) *match {
	m := newMatcher(l)
	m.gather(l.body, want, nil)
	if m.equal == nil && m.overlap == nil {
		return nil
	}
	return &m.match
}

func newMatcher(l *loop) *matcher {
	return &matcher{parties: map[int]party{l.local: ofElement, l.local + 1: ofBoth}}
}

func (m *matcher) party(n *node) party {
	d := n.depends()
	element, outer := false, d.slots || d.document
	for _, local := range d.locals {
		element, outer = element || m.parties[local] != ofOuter, outer || m.parties[local] != ofElement
	}
	switch {
	case !element:
		return ofOuter
	case outer:
		return ofBoth
	}
	return ofElement
}

// gather notes what must be so for n to be want.
func (m *matcher) gather(n *node, want bool, route []routeStep) {
	whose := m.party(n)
	if whose == ofElement && loopsOn(route, ofElement)+loopsOn(route, ofOuter) == 0 {
		m.filters = append(m.filters, filter{side{route: route, node: n}, want})
	}
	if whose != ofBoth {
		return
	}
	switch {
	case n.op == "not":
		m.gather(n.args[0], !want, route)
	case n.op == opPresent:
		m.gather(n.args[0], want, route)
	case n.op == "and" && want, n.op == "or" && !want:
		m.gather(n.args[0], want, route)
		m.gather(n.args[1], want, route)
	case n.op == opBind:
		m.parties[n.local] = m.party(n.args[0])
		m.gather(n.args[1], want, append(slices.Clip(route), routeStep{n, m.parties[n.local]}))
	case n.op == "any" && want, n.op == "none" && !want, n.op == "all":
		if of := m.party(n.args[0]); of != ofBoth {
			m.parties[n.local], m.parties[n.local+1] = of, of
			before := m.overlap
			m.gather(n.args[1], n.op != "all" || want, append(slices.Clip(route), routeStep{n, of}))
			if m.overlap != before && n.op == "all" && want {
				m.overlap.element.all = m.overlap.element.all || of == ofElement
				m.overlap.outer.all = m.overlap.outer.all || of == ofOuter
			}
		}
	case n.op == "==" && want, n.op == "!=" && !want:
		m.pair(side{route: route, node: n.args[0]}, side{route: route, node: n.args[1]})
	case n.op == "in" && want && n.args[1].typ.Elem != nil && n.args[1].op != "..":
		m.pair(side{route: route, node: n.args[0]}, side{route: route, node: n.args[1], many: true})
	}
}

func (m *matcher) pair(a, b side) {
	if m.party(a.node) == ofOuter {
		a, b = b, a
	}
	switch {
	case m.party(a.node) != ofElement || m.party(b.node) != ofOuter || holdsRecords(a.node.typ) || holdsRecords(b.node.typ):
	case !a.many && !b.many && loopsOn(a.route, ofElement)+loopsOn(a.route, ofOuter) == 0:
		m.equal = append(m.equal, pair{a, b})
	case m.overlap == nil:
		m.overlap = &pair{a, b}
	}
}

func loopsOn(route []routeStep, of party) (count int) {
	for _, step := range route {
		if step.node.loop != nil && step.of == of {
			count++
		}
	}
	return count
}

// needsEach reports whether every value of the side must be one of the other's.
func (s *side) needsEach(of party) bool { return s.all && !s.many && loopsOn(s.route, of) == 1 }

// each calls yield with the values of one party's side. It may leave a fault.
func (s *side) each(f *Frame, of party, route []routeStep, yield func(value.Value)) {
	if len(route) == 0 {
		v := s.node.eval(f)
		if !s.many {
			yield(v)
			return
		}
		for _, item := range v.Items() {
			yield(item)
		}
		for _, entry := range v.Entries() {
			yield(entry.Key)
		}
		return
	}
	switch step := route[0].node; {
	case route[0].of == of && step.loop != nil:
		items := step.loop.items(f)
		for i := 0; i < len(items) && step.loop.enter(f, items, i); i++ {
			s.each(f, of, route[1:], yield)
		}
		step.loop.leave(f, items)
		return
	case route[0].of == of:
		f.locals[step.local] = step.args[0].eval(f)
	case step.loop != nil:
		step.loop.forget(f)
	}
	s.each(f, of, route[1:], yield)
}

// one returns the value of a side that has one.
func (s *side) one(f *Frame, of party) (result value.Value) {
	s.each(f, of, s.route, func(v value.Value) { result = v })
	return result
}

// keys appends the hashes under which one party looks for the other. It may leave a fault.
func (m *match) keys(keys []uint64, f *Frame, of party) []uint64 {
	var common uint64
	for i := range m.equal {
		s := m.equal[i].side(of)
		common = f.hash(s.node, common, s.one(f, of))
	}
	if m.overlap == nil {
		return append(keys, common)
	}
	s := m.overlap.side(of)
	s.each(f, of, s.route, func(v value.Value) { keys = append(keys, f.hash(s.node, common, v)) })
	return keys
}

func (p *pair) side(of party) *side {
	if of == ofElement {
		return &p.element
	}
	return &p.outer
}

// excludes reports whether the element that is bound surely fails a filter.
func (m *match) excludes(f *Frame) bool {
	for i := range m.filters {
		v := m.filters[i].one(f, ofElement)
		if f.fault.at == nil && v.Bool() != m.filters[i].want {
			return true
		}
		f.fault = fault{}
	}
	return false
}
