package render

import (
	"continuum/lang/english"
	"continuum/resolver/reach"
)

// Dependencies writes what each goal and transition needs, and what brings that about.
func Dependencies(nodes []*reach.Node) string {
	p := new(page)
	for _, n := range nodes {
		if n.Kind == reach.ConditionNode {
			continue
		}
		if n.Needs == nil {
			p.line(0, "%s (%s) needs nothing that does not hold at the start.", n.Name, n.Standing)
			continue
		}
		p.line(0, "%s (%s) needs:", n.Name, n.Standing)
		for _, index := range n.Needs {
			var producers []string
			for _, producer := range nodes[index].Needs {
				producers = append(producers, nodes[producer].Name)
			}
			if producers == nil {
				producers = []string{"nothing"}
			}
			p.line(1, "- %s (%s), from %s", nodes[index].Name, nodes[index].Standing, english.Choices(producers))
		}
	}
	return p.String()
}
