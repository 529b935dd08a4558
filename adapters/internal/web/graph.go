package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode"

	"continuum/adapters/scrub"
	"continuum/resolver/reach"
)

// The measures of a graph, in pixels.
const (
	boxWidth, boxHeight = 150, 44
	gapAcross, gapDown  = 16, 40
	margin              = 14
	lineLength          = 21 // characters
	mostBoxes           = 150
)

// A graph is what must happen before a goal, laid out in rows with the goal at the top.
type graph struct {
	Width, Height int
	Boxes         []*box
	Arrows        []arrow
	Cut           bool // it has more than mostBoxes
}

type box struct {
	*reach.Node
	X, Y  int
	Lines []string
	Step  string // its first place in the witness

	row     int
	across  float64
	needers []*box
	needs   []*box
}

type arrow struct {
	Path  string
	Loops bool // it closes a cycle, and so runs downward
}

func graphOf(nodes []*reach.Node, goal int, witness []reach.Step) *graph {
	g, boxes := new(graph), map[int]*box{goal: {Node: nodes[goal]}}
	g.Boxes = []*box{boxes[goal]}
	for i := 0; i < len(g.Boxes); i++ { // breadth first, so that what is cut is farthest from the goal
		for _, index := range g.Boxes[i].Needs {
			if boxes[index] == nil && len(g.Boxes) < mostBoxes {
				boxes[index] = &box{Node: nodes[index]}
				g.Boxes = append(g.Boxes, boxes[index])
			}
			if needed := boxes[index]; needed == nil {
				g.Cut = true
			} else {
				g.Boxes[i].needs, needed.needers = append(g.Boxes[i].needs, needed), append(needed.needers, g.Boxes[i])
			}
		}
	}
	g.place(rowsOf(g.Boxes[0]))
	for _, b := range g.Boxes {
		b.Lines = wrapped(scrub.Text(b.Name))
		if at := slices.IndexFunc(witness, func(s reach.Step) bool { return s.Transition == b.Name }); at >= 0 && b.Kind == reach.TransitionNode {
			b.Step = strconv.Itoa(at + 1)
		}
		for _, needed := range b.needs {
			g.Arrows = append(g.Arrows, arrowBetween(needed, b))
		}
	}
	return g
}

// rowsOf puts each box below all that need it, except along a cycle.
func rowsOf(goal *box) (rows [][]*box) {
	var order []*box // each after all that it needs
	place := map[*box]int{}
	var visit func(*box)
	visit = func(b *box) {
		place[b] = -1
		for _, needed := range b.needs {
			if _, seen := place[needed]; !seen {
				visit(needed)
			}
		}
		place[b], order = len(order), append(order, b)
	}
	visit(goal)
	for _, b := range slices.Backward(order) {
		if b.row == len(rows) {
			rows = append(rows, nil)
		}
		rows[b.row] = append([]*box{b}, rows[b.row]...)
		for _, needed := range b.needs {
			if place[needed] < place[b] {
				needed.row = max(needed.row, b.row+1)
			}
		}
	}
	return rows
}

// place puts each box as near as it can to the middle of those above that need it.
func (g *graph) place(rows [][]*box) {
	left, right := 0.0, 0.0
	for _, row := range rows[1:] {
		for _, b := range row {
			above := slices.DeleteFunc(slices.Clone(b.needers), func(n *box) bool { return n.row >= b.row })
			for _, needer := range above {
				b.across += needer.across / float64(len(above))
			}
		}
		slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(a.across, b.across) })
		pushed := 0.0
		for i, b := range row[1:] {
			wanted := b.across
			b.across = max(wanted, row[i].across+1)
			pushed += b.across - wanted
		}
		for _, b := range row {
			b.across -= pushed / float64(len(row))
			left, right = min(left, b.across), max(right, b.across)
		}
	}
	for _, b := range g.Boxes {
		b.X, b.Y = margin+int((b.across-left)*(boxWidth+gapAcross)), margin+b.row*(boxHeight+gapDown)
	}
	g.Width, g.Height = 2*margin+int((right-left)*(boxWidth+gapAcross))+boxWidth, 2*margin+len(rows)*(boxHeight+gapDown)-gapDown
}

func arrowBetween(from, to *box) arrow {
	fromX, fromY, toX, toY := from.X+boxWidth/2, from.Y, to.X+boxWidth/2, to.Y+boxHeight
	loops := from.row <= to.row
	if loops {
		fromX, fromY, toX, toY = fromX+boxWidth/4, from.Y+boxHeight, toX+boxWidth/4, to.Y
	}
	middle := (fromY + toY) / 2
	return arrow{fmt.Sprintf("M%d %dC%d %d %d %d %d %d", fromX, fromY, fromX, middle, toX, middle, toX, toY), loops}
}

// wrapped fits a name on one line or two.
func wrapped(name string) []string {
	letters := []rune(name)
	if len(letters) <= lineLength {
		return []string{name}
	}
	cut := lineLength
	for at := lineLength; at > 0 && (at > lineLength/2 || len(letters)-at <= lineLength); at-- {
		if letters[at] == ' ' || unicode.IsUpper(letters[at]) {
			cut = at
			break
		}
	}
	rest := letters[cut:]
	if len(rest) > lineLength {
		rest = append(rest[:lineLength-1:lineLength-1], '…')
	}
	return []string{string(letters[:cut]), string(rest)}
}
