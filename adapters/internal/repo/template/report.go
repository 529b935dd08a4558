package template

import (
	"fmt"
	"slices"
	"strings"

	"continuum/adapters/internal/repo/record"
	"continuum/lang/plain"
)

func (i *Installation) String() string {
	var text strings.Builder
	copied := "Copied"
	if i.DryRun {
		copied = "Would copy"
	}
	fmt.Fprintf(&text, "%s: %d\n", copied, len(i.Copied))
	for _, path := range i.Copied {
		fmt.Fprintf(&text, "  %s\n", plain.Escaped(path))
	}
	fmt.Fprintf(&text, "Identical: %d\n", len(i.Identical))
	if len(i.Kept) > 0 {
		fmt.Fprintf(&text, "Kept as this project has them: %d\n", len(i.Kept))
	}
	fmt.Fprintf(&text, "Conflicts left untouched: %d\n", len(i.Conflicts))
	for _, conflict := range i.Conflicts {
		fmt.Fprintf(&text, "  %s\n", plain.Escaped(conflict.Path+": "+conflict.Reason))
	}
	for _, pointer := range [][2]string{{"AGENTS.md", "Start from `" + record.EntryNote + "`."}, {"CLAUDE.md", "@AGENTS.md"}} {
		if slices.ContainsFunc(i.Conflicts, func(c Conflict) bool { return c.Path == pointer[0] }) {
			fmt.Fprintf(&text, "So that agents find the notes, see that %s has this line: %s\n", pointer[0], pointer[1])
		}
	}
	switch {
	case i.Baseline != "":
		fmt.Fprintf(&text, "This repository was already set up, from %s. To follow a newer template: continuum repo upgrade --report\n", plain.Escaped(i.Baseline))
	case !i.DryRun:
		text.WriteString("Next: describe the project in zettelkasten/project.md, run continuum repo doctor, and commit.\n")
	}
	return text.String()
}
