package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"continuum/adapters/internal/repo/record"
	"continuum/lang/english"
	"continuum/lang/plain"
)

func (r *Result) String() string {
	lines := []string{fmt.Sprintf("From %s to %s, in %s", r.BaselineRef, r.TargetRef, r.Target)}
	for _, file := range r.Files {
		if file.Action == Unchanged {
			continue
		}
		if file.Reason == noBaseline && !r.BaselineFound {
			file.Reason = "" // the conclusion gives it once
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %-16s %s: %s", file.Action, file.Path, file.Reason), ": "))
		if file.Detail != nil && r.BaselineFound && file.Action != PreserveLocal {
			for line := range strings.Lines(file.UpstreamDiff + file.LocalDiff) {
				lines = append(lines, "      "+strings.TrimRight(line, "\r\n"))
			}
		}
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(r.Summary)) {
		counts = append(counts, fmt.Sprint(r.Summary[name], " ", name))
	}
	lines = append(lines, "Summary: "+strings.Join(counts, ", "), r.conclusion())
	for i, line := range lines {
		lines[i] = plain.Escaped(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r *Result) conclusion() string {
	wrote := "Wrote "
	if r.ReadOnly {
		wrote = "Would write "
	}
	wrote += english.Count(r.Written, "file") + ". "
	advance := fmt.Sprintf("run continuum repo doctor, review git diff, and last change the baseline in %s to `%s`.", record.EntryNote, r.TargetRef)
	switch {
	case !r.BaselineFound:
		return wrote + fmt.Sprintf("Continuum has no copy of %s, so it cannot tell your edits from that release's text, and replaces nothing. "+
			"The repository works as it is. To upgrade it, name a copy of %[1]s with --baseline-source.", r.BaselineRef)
	case r.Blocked > 0:
		return wrote + fmt.Sprintf("Settle the %s left untouched (--report has the diffs); then %s", english.Count(r.Blocked, "file"), advance)
	case r.Written == 0 && r.BaselineRef == r.TargetRef:
		return "Up to date: the repository already follows " + r.TargetRef + "."
	case r.ReadOnly:
		return strings.TrimSpace(wrote)
	}
	return wrote + "Next, " + advance
}
