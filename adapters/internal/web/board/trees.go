package board

import (
	"slices"
	"strings"

	"continuum/adapters/govern"
	"continuum/resolver/trace"
)

// Trees reads the traces in a text. A rule that a waiver excused has the status "waived".
func Trees(text string) []trace.Tree {
	isMark := func(line trace.Line) bool { return line.Label == "" && strings.HasPrefix(line.Text, "○ WAIVED") }
	trees := trace.Read(text)
	for _, tree := range trees {
		for i, branch := range tree.Constraints {
			// trace.Read keeps a mark that it does not know as a line, and calls the rule suspended.
			if branch.Status == "suspended" && slices.ContainsFunc(branch.Lines, isMark) {
				tree.Constraints[i].Status = govern.StatusWaived
				tree.Constraints[i].Lines = slices.DeleteFunc(branch.Lines, isMark)
			}
		}
	}
	return trees
}
