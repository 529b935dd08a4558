package trace

import (
	"slices"
	"strings"
)

// A Tree is a RESOLUTION TRACE that has been read back from its text.
type Tree struct {
	Header      []Line   `json:"header"`
	Constraints []Branch `json:"constraints"`
	Resolution  []Line   `json:"resolution"`
	Summary     string   `json:"summary"`
}

// A Line is one fact of a trace. Its label may be empty.
type Line struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// A Branch is one constraint of a Tree.
type Branch struct {
	Name     string `json:"name"`
	Priority string `json:"priority"`
	// Status is satisfied, approved, violated or inactive; or else suspended,
	// so that a mark which is not known is never a pass.
	Status string `json:"status"`
	Lines  []Line `json:"lines"`
}

// Labelled returns the text of the first line with a label, or "".
func Labelled(lines []Line, label string) string {
	if at := slices.IndexFunc(lines, func(l Line) bool { return l.Label == label }); at >= 0 {
		return lines[at].Text
	}
	return ""
}

// Read finds the traces in a text that AppendText wrote, or Pi Script v0.2.
func Read(text string) (trees []Tree) {
	var tree *Tree
	closing := false
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimRight(line, " ")
		words := strings.TrimLeft(line, " │├└─═")
		switch heading, isConstraint := strings.CutPrefix(words, "CONSTRAINT: "); {
		case line == "RESOLUTION TRACE":
			trees = append(trees, Tree{})
			tree, closing = &trees[len(trees)-1], false
		case tree == nil || words == "":
		case line == "└── RESOLUTION":
			closing = true
		case closing && (tree.Summary != "" || strings.HasPrefix(line, "    └── ")):
			tree.Summary = strings.TrimSpace(tree.Summary + " " + words)
		case closing:
			tree.Resolution = append(tree.Resolution, lineOf(words))
		case isConstraint && !strings.HasPrefix(line, "│"):
			tree.Constraints = append(tree.Constraints, branchOf(heading))
		case tree.Constraints == nil:
			tree.Header = append(tree.Header, lineOf(words))
		default:
			tree.Constraints[len(tree.Constraints)-1].add(words)
		}
	}
	return trees
}

func lineOf(words string) Line {
	const longestLabel = len("System state")
	if label, text, found := strings.Cut(words, " : "); found && len(label) <= longestLabel {
		return Line{strings.TrimSpace(label), text}
	}
	return Line{Text: words}
}

func branchOf(heading string) Branch {
	name, rest, _ := strings.Cut(heading, " [priority: ")
	priority, origin, _ := strings.Cut(rest, "]")
	b := Branch{Name: name, Priority: priority, Status: "suspended"}
	if library, imported := strings.CutPrefix(origin, " (imported from "); imported {
		b.Lines = []Line{{"Imported from", strings.TrimSuffix(library, ")")}}
	}
	return b
}

func (b *Branch) add(words string) {
	for _, mark := range [...][2]string{
		{"✓ SATISFIED", "satisfied"}, {"✓ APPROVED", "approved"}, {"✗ VIOLATION", "violated"}, {"○ INACTIVE", "inactive"}, {"○ WAIVED", "waived"},
		{"? SUSPENDED", "suspended"}, {"? NOT EVALUABLE", "suspended"},
	} {
		if strings.HasPrefix(words, mark[0]) {
			if b.Status != "violated" { // v0.2 did not escape values, so one may look like a mark
				b.Status = mark[1]
			}
			return
		}
	}
	b.Lines = append(b.Lines, lineOf(words))
}

// Count returns how many constraints have a status.
func (t *Tree) Count(status string) (n int) {
	for _, b := range t.Constraints {
		if b.Status == status {
			n++
		}
	}
	return n
}

// Verdict is passed, failed or undecided. A trace that was cut short has not passed.
func (t *Tree) Verdict() string {
	switch {
	case t.Count("violated") > 0 || Labelled(t.Resolution, "System state") == "frozen":
		return "failed"
	case t.Count("suspended") > 0 || t.Constraints == nil || t.Summary == "":
		return "undecided"
	}
	return "passed"
}
