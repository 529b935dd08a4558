package board

import (
	"errors"
	"math"
	"strconv"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/store"
)

// This file is what continuum status reads, so that it cannot disagree with the dashboard.

// Names lists the systems, the most pressing first.
func (b *Board) Names() (names []string) {
	for _, summary := range b.Overview(SystemQuery{Page: Page{Limit: math.MaxInt}}).Items {
		names = append(names, summary.Name)
	}
	return names
}

// Status reports on the instances that keep is true of. A state that has not been made yet has none.
func (g *System) Status(keep func(id govern.Identity, systemState string) bool) (status *govern.Status, err error) {
	err = g.view(func(tx *store.Tx) (err error) {
		status, err = govern.ReadStatus(tx, keep)
		return err
	})
	if errors.Is(err, store.ErrNoState) {
		return new(govern.Status), nil
	}
	return status, err
}

// Problems returns the worst few reasons for the system's condition, other than freezes and reviews.
func (g *System) Problems() (problems []runs.Problem) {
	const most = 10
	summary := g.Summary()
	if summary.Problem != "" {
		return []runs.Problem{*runs.Fault(runs.TheState, summary.Problem)}
	}
	problems = summary.scheduleProblems()
	g.indexLock.RLock()
	failing, _ := g.failingRows(summary.Run, most)
	rows := make([]logindex.Row, len(failing))
	for i, row := range failing {
		rows[i] = *row
	}
	g.indexLock.RUnlock()
	for _, row := range rows {
		if event, err := g.Record(strconv.FormatInt(row.Record, 10)); err == nil {
			problem := runs.ProblemOf(row.Condition, row.Identity, event.Findings)
			problem.Since = row.Since
			problems = append(problems, problem)
		}
	}
	return problems
}
