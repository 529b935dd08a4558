package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// StatusText gives a line for each Initiative, each WORK under way, and each warning.
func StatusText(s *repo.Status) string {
	lines := []string{"Status of " + s.Repository}
	for _, initiative := range s.Initiatives {
		lines = append(lines, fmt.Sprintf("- %s: %s; %s; next=%s", initiative.ID, initiative.Status, rollUp(initiative.Children), initiative.NextAction))
	}
	for _, work := range s.Active {
		tree := "clean"
		if work.Dirty {
			tree = "dirty"
		}
		branch := cmp.Or(work.DeclaredBranch, work.ActualBranch, "none")
		lines = append(lines, fmt.Sprintf("- %s: %s; branch=%s; worktree=%s; %s; next=%s", work.ID, work.Status, branch, work.Worktree, tree, work.NextAction))
	}
	if len(s.Active) == 0 {
		lines = append(lines, "Active work: none")
	}
	for _, warning := range StatusWarnings(s) {
		lines = append(lines, "warning: "+warning)
	}
	for i, line := range lines {
		lines[i] = plain.Escaped(scrub.Text(line))
	}
	return strings.Join(lines, "\n") + "\n"
}

func rollUp(children []repo.ChildStatus) string {
	counts := map[record.Status]int{}
	for _, child := range children {
		counts[child.Status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", status, counts[status]))
	}
	return cmp.Or(strings.Join(parts, ", "), "no children")
}

// StatusWarnings says what in a status needs a look.
func StatusWarnings(s *repo.Status) (warnings []string) {
	for _, overlap := range s.Overlaps {
		warnings = append(warnings, fmt.Sprintf("the owned paths of %s and %s overlap: %s", overlap.Left, overlap.Right, strings.Join(overlap.Paths, ", ")))
	}
	each := func(names []string, what string) {
		for _, name := range names {
			warnings = append(warnings, name+" "+what)
		}
	}
	each(s.Unscoped, "is unscoped: it has no owned_paths")
	each(s.Unreadable, "cannot be read, so it is not listed")
	each(s.Detached, "is detached: it is on no branch")
	each(s.Missing, "is a worktree whose directory is gone; see 'git worktree prune'")
	return warnings
}
