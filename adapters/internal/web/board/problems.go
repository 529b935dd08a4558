package board

import (
	"cmp"
	"slices"

	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/lang/plain"
)

// problemsSummarised is how many of its problems a Summary names.
const problemsSummarised = 3

// failingRows returns the instances whose last check did not pass: the gravest, and then those
// that have been so for longest. The caller holds the index's lock, or is the one reading the state.
func (g *System) failingRows(run *runs.Run, most int) (rows []*logindex.Row, total int) {
	// A run that observed the system has the last word on the checks up to it.
	stands := func(row *logindex.Row) bool { return run == nil || run.Checked == 0 || row.Record >= run.Record }
	for _, condition := range [...]runs.Condition{runs.Violated, runs.Undecided, runs.Warning} {
		oldest, count := g.index.Oldest(condition, most, stands)
		rows, total = append(rows, oldest...), total+count
	}
	return rows[:min(len(rows), most)], total
}

// scheduleProblems returns what the latest run found, and what is wrong with the schedule itself.
func (s *Summary) scheduleProblems() (problems []runs.Problem) {
	if s.Run != nil {
		problems = s.Run.ProblemsBesideHolds()
	}
	if s.ScheduleProblem != "" && (s.Run == nil || s.Run.Failure == "" || s.overdue) {
		late := runs.Problem{Condition: runs.Stale, Subject: "the schedule", Detail: s.ScheduleProblem}
		if s.Run != nil {
			late.Since = s.Run.At
		}
		problems = append(problems, late)
	}
	return problems
}

// nameProblems says which rule broke, for whom and since when. It reads only the index.
func (g *System) nameProblems(s *Summary) {
	rows, total := g.failingRows(s.Run, problemsSummarised)
	for _, condition := range [...]runs.Condition{runs.Frozen, runs.InReview} {
		oldest, count := g.index.Oldest(condition, problemsSummarised, func(*logindex.Row) bool { return true })
		rows, total = append(rows, oldest...), total+count
	}
	problems := s.scheduleProblems()
	if s.Change != nil {
		problems = append(problems, runs.Problem{Condition: runs.InReview, Subject: "the policy", Detail: s.Change.Summary(), Since: s.Change.Since})
	}
	if len(s.Requests) > 0 {
		problems = append(problems, runs.Problem{Condition: runs.InReview, Subject: "an agent", Detail: "asks to declare " + plain.Quoted(s.Requests[0])})
	}
	total += len(problems)
	for _, row := range rows {
		detail := cmp.Or(row.Rule, "no rule is named")
		problems = append(problems, runs.Problem{Condition: row.Condition, Subject: row.String(), Detail: detail, InstanceID: row.ID, Since: row.Since})
	}
	slices.SortStableFunc(problems, func(a, b runs.Problem) int { return rankOf(a.Condition) - rankOf(b.Condition) })
	s.Worst = problems[:min(len(problems), problemsSummarised)]
	s.OtherProblems = total - len(s.Worst)
}
