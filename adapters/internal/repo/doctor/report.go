package doctor

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/report"
	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Version is the format of a report as JSON.
const Version = 1

// A Report is what the Doctor found.
type Report struct {
	Version   int            `json:"version"`
	Root      string         `json:"root"`
	Policies  []string       `json:"policies"`
	Checked   map[string]int `json:"checked"` // snapshots, by entity
	Errors    int            `json:"errors"`
	Warnings  int            `json:"warnings"`
	Undecided int            `json:"undecided"`
	Findings  []Finding      `json:"findings"` // by file and line

	traces []string
	prefix string // from the top of the worktree to the root
}

func (r *Report) sumUp() {
	if len(r.Checked) == 0 {
		r.Findings = append(r.Findings, Finding{"NothingChecked", Undecided, ".", 1, "nothing here is of an entity that the policy has rules for"})
	}
	seen := make(map[Finding]bool, len(r.Findings))
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) (repeated bool) {
		repeated, seen[f] = seen[f], true
		return repeated
	})
	slices.SortStableFunc(r.Findings, byPlace)
	for _, finding := range r.Findings {
		switch finding.Severity {
		case Error:
			r.Errors++
		case Warning:
			r.Warnings++
		case Undecided:
			r.Undecided++
		case Info:
		}
	}
}

// Fails reports whether there is an error, or a warning if strict.
func (r *Report) Fails(strict bool) bool { return r.Errors > 0 || strict && r.Warnings > 0 }

// Traces returns those that were asked for.
func (r *Report) Traces() []string { return r.traces }

// Text gives a line for each finding, and the totals.
func (r *Report) Text(strict bool) string {
	var text strings.Builder
	for _, finding := range r.Findings {
		text.WriteString(finding.String() + "\n")
	}
	return text.String() + r.Totals(strict) + "\n"
}

// Totals says in one line how the run ended, and what it covered.
func (r *Report) Totals(strict bool) string {
	verdict := "PASS"
	if r.Fails(strict) {
		verdict = "FAIL"
	} else if r.Undecided > 0 {
		verdict = "UNDECIDED"
	}
	totals := fmt.Sprintf("%s: %s, %s", verdict, english.Count(r.Errors, "error"), english.Count(r.Warnings, "warning"))
	if r.Undecided > 0 {
		totals += fmt.Sprintf(", %d undecided", r.Undecided)
	}
	var checked []string
	for _, counted := range [][2]string{{repo.NoteEntity, "note"}, {repo.WorkEntity, "WORK record"}, {repo.InitiativeEntity, "Initiative"}, {repo.SkillEntity, "skill"}} {
		if n := r.Checked[counted[0]]; n > 0 {
			checked = append(checked, english.Count(n, counted[1]))
		}
	}
	if checked != nil {
		totals += " in " + english.List(checked)
	}
	totals += " at " + r.Root
	if !slices.Equal(r.Policies, []string{ShippedName}) {
		totals += ", by " + strings.Replace(english.List(r.Policies), ShippedName, "the shipped policy", 1)
	}
	return plain.Escaped(scrub.Text(totals))
}

// Write gives the findings to CI, which wants paths from the top of the worktree.
func (r *Report) Write(w *report.Writer, format report.Format, strict bool) {
	outcomes := map[Severity]report.Outcome{Error: report.Failed, Warning: report.Warning, Undecided: report.Undecided, Info: report.Notice}
	if strict {
		outcomes[Warning] = report.Failed
	} else if format == report.JUnit {
		outcomes[Warning] = report.Notice // there a warning would fail
	}
	for _, f := range r.Findings {
		w.Add(report.Finding{Outcome: outcomes[f.Severity], Rule: f.Rule, File: path.Join(r.prefix, f.File), At: diag.Position{Line: f.Line}, Message: f.Message})
	}
	if len(r.Findings) == 0 {
		w.Add(report.Finding{Outcome: report.Passed, File: r.prefix, Name: "repo doctor"})
	}
}
