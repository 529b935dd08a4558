package render

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/plain"
	"continuum/resolver/reach"
)

// A Picture is the dependency graph, and beside it each witness.
type Picture struct{ panels []panel }

type panel struct {
	title  string
	boxes  []box
	arrows [][2]string
}

type box struct {
	id       string
	lines    []string
	kind     reach.NodeKind
	standing reach.Standing
}

// Draw lays out a report, with the dependencies of its goals.
func Draw(r *reach.Report, nodes []*reach.Node) Picture {
	var picture Picture
	needs := panel{title: "What must happen first, in " + r.Registry}
	shown := nearestNodes(nodes, len(r.Goals))
	if len(shown) < len(nodes) {
		needs.title += fmt.Sprintf(" (the %d nearest of %s)", len(shown), reach.Counted(len(nodes), "part"))
	}
	for i, n := range nodes {
		if !shown[i] {
			continue
		}
		b := box{fmt.Sprint("n", i), []string{n.Name}, n.Kind, n.Standing}
		if n.Kind == reach.GoalNode {
			b.lines = append(b.lines, string(r.Goals[i].Verdict))
		} else if n.Standing != reach.StandingEstablished {
			b.lines = append(b.lines, string(n.Standing))
		}
		needs.boxes = append(needs.boxes, b)
		for _, needed := range n.Needs {
			if shown[needed] {
				needs.arrows = append(needs.arrows, [2]string{fmt.Sprint("n", needed), b.id})
			}
		}
	}
	if needs.boxes != nil {
		picture.panels = append(picture.panels, needs)
	}
	for i, answer := range r.Answers() {
		if len(answer.Witness) > 0 {
			picture.panels = append(picture.panels, witnessPanel(i, answer, r.Wanted(answer) == reach.Unreachable))
		}
	}
	return picture
}

// nearestNodes returns as many nodes as a picture can show, from the goals back.
func nearestNodes(nodes []*reach.Node, goals int) map[int]bool {
	const mostNodes = 150
	shown, queue := map[int]bool{}, []int{}
	for i := range nodes {
		if i < goals || len(nodes) <= mostNodes {
			shown[i], queue = true, append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, needed := range nodes[queue[0]].Needs {
			if !shown[needed] && len(shown) < mostNodes {
				shown[needed], queue = true, append(queue, needed)
			}
		}
	}
	return shown
}

func witnessPanel(index int, a *reach.Answer, breaks bool) panel {
	way := panel{title: "The shortest way to " + a.Name}
	if breaks {
		way.title = "The shortest way to break " + a.Name
	}
	if !*a.Shortest {
		way.title = strings.Replace(way.title, "The shortest", "One", 1)
	}
	for i, step := range a.Witness[:min(len(a.Witness), MaxStepsShown)] {
		b := box{fmt.Sprintf("w%d_%d", index, i), []string{fmt.Sprintf("%d. %s", i+1, Title(step))}, reach.TransitionNode, reach.StandingEstablished}
		for change := range slices.Chunk(step.Changes, 1) {
			b.lines = append(b.lines, Changes(change, ""))
		}
		if step.Proposed {
			b.standing = reach.StandingProposed
		}
		if i > 0 {
			way.arrows = append(way.arrows, [2]string{way.boxes[i-1].id, b.id})
		}
		way.boxes = append(way.boxes, b)
	}
	if *a.Steps > len(way.boxes) {
		way.title += fmt.Sprintf(": the first %d of %s", len(way.boxes), reach.Counted(*a.Steps, "step"))
	}
	return way
}

// colours returns the fill and the outline of a box.
func colours(standing reach.Standing) (fill, outline string) {
	switch standing {
	case reach.StandingEstablished:
		return "#e8f5e9", "#2e7d32"
	case reach.StandingProposed:
		return "#fff8e1", "#b26a00"
	case reach.StandingUnknown:
		return "#eeeeee", "#616161"
	}
	return "#ffebee", "#c62828"
}

// Mermaid writes the picture as a flowchart.
func (p Picture) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TB\n")
	for i, panel := range p.panels {
		fmt.Fprintf(&out, "  subgraph panel%d [\"%s\"]\n    direction TB\n", i, mermaidText(panel.title))
		for _, b := range panel.boxes {
			shape := map[reach.NodeKind]string{reach.GoalNode: `{{"%s"}}`, reach.ConditionNode: `(["%s"])`, reach.TransitionNode: `["%s"]`}[b.kind]
			fmt.Fprintf(&out, "    %s"+shape+":::%s\n", b.id, label(b.lines, mermaidText, "<br>"), b.standing)
		}
		for _, arrow := range panel.arrows {
			fmt.Fprintf(&out, "    %s --> %s\n", arrow[0], arrow[1])
		}
		out.WriteString("  end\n")
	}
	for _, standing := range []reach.Standing{reach.StandingEstablished, reach.StandingProposed, reach.StandingBlocked, reach.StandingMissing, reach.StandingUnknown} {
		fill, outline := colours(standing)
		fmt.Fprintf(&out, "  classDef %s fill:%s,stroke:%s,color:#000\n", standing, fill, outline)
	}
	return out.String()
}

// mermaidText writes as entities whatever Mermaid could take for markup.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > '~' || 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune(" _.,=+-()", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

// DOT writes the picture for Graphviz.
func (p Picture) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	var out strings.Builder
	out.WriteString("digraph reach {\n  fontname=Helvetica\n  node [style=filled, fontname=Helvetica]\n")
	for i, panel := range p.panels {
		fmt.Fprintf(&out, "  subgraph cluster_%d {\n    label=\"%s\"\n", i, escape(panel.title))
		for _, b := range panel.boxes {
			shape := map[reach.NodeKind]string{reach.GoalNode: "hexagon", reach.ConditionNode: "ellipse", reach.TransitionNode: "box"}[b.kind]
			fill, outline := colours(b.standing)
			fmt.Fprintf(&out, "    %s [label=\"%s\", shape=%s, fillcolor=%q, color=%q]\n", b.id, label(b.lines, escape, `\n`), shape, fill, outline)
		}
		for _, arrow := range panel.arrows {
			fmt.Fprintf(&out, "    %s -> %s\n", arrow[0], arrow[1])
		}
		out.WriteString("  }\n")
	}
	out.WriteString("}\n")
	return out.String()
}

func label(lines []string, escape func(string) string, lineBreak string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(plain.Escaped(line))
	}
	return strings.Join(escaped, lineBreak)
}
