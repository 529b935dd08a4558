package service

import (
	"errors"
	"fmt"
	"strings"

	"continuum/adapters/internal/input"
	"continuum/lang/english"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/analysis"
)

// An ExitCode sums up a run.
type ExitCode int

// The exit statuses.
const (
	Holds     ExitCode = 0
	Violation ExitCode = 1
	BadInput  ExitCode = 2
	Undecided ExitCode = 3
)

// Totals counts documents by what became of them.
type Totals struct {
	Passed    int `json:"passed"`
	Failed    int `json:"failed"`
	Tolerated int `json:"tolerated"` // with violations milder than the run fails on
	Undecided int `json:"undecided"`
	Uncovered int `json:"uncovered"` // that no entity took
	Bad       int `json:"bad_input"`

	EmptyFolders int `json:"empty_folders"`
}

// Checked returns how many documents reached an entity.
func (t Totals) Checked() int { return t.Passed + t.Failed + t.Tolerated + t.Undecided }

// Status returns the worst that happened. Checking nothing is not success.
func (t Totals) Status() ExitCode {
	switch {
	case t.Bad > 0:
		return BadInput
	case t.Failed > 0:
		return Violation
	case t.Undecided > 0 || t.EmptyFolders > 0 || t.Checked() == 0:
		return Undecided
	}
	return Holds
}

func (t *Totals) count(resolutions []resolver.Resolution, failOn program.Effects) {
	var effects program.Effects
	undecided := false
	for i := range resolutions {
		r := &resolutions[i]
		effects |= r.Effects
		undecided = undecided || r.Verdict == resolver.Undecided || r.Verdict == resolver.Failed && r.Count(resolver.Suspended) > 0
	}
	t.countDocument(len(resolutions) > 0, effects, undecided, failOn)
}

func (t *Totals) countProblem(problem *input.Problem) {
	if errors.Is(problem, input.ErrEmptyFolder) {
		t.EmptyFolders++
	} else {
		t.Bad++
	}
}

func (t *Totals) countDocument(covered bool, effects program.Effects, undecided bool, failOn program.Effects) {
	switch {
	case !covered:
		t.Uncovered++
	case effects != 0 && effects >= failOn:
		t.Failed++
	case undecided:
		t.Undecided++
	case effects != 0:
		t.Tolerated++
	default:
		t.Passed++
	}
}

func (t *Totals) add(more Totals) {
	t.Passed += more.Passed
	t.Failed += more.Failed
	t.Tolerated += more.Tolerated
	t.Undecided += more.Undecided
	t.Uncovered += more.Uncovered
	t.Bad += more.Bad
	t.EmptyFolders += more.EmptyFolders
}

// String gives the totals in one line.
func (t Totals) String() string {
	var line strings.Builder
	if t.Checked() == 0 {
		line.WriteString("Nothing was checked, which is not a pass.")
	} else {
		fmt.Fprintf(&line, "%s checked: %d passed, %d failed", english.Count(t.Checked(), "document"), t.Passed, t.Failed)
		if t.Tolerated > 0 {
			fmt.Fprintf(&line, ", %d with milder violations", t.Tolerated)
		}
		fmt.Fprintf(&line, ", %d undecided.", t.Undecided)
	}
	if t.Uncovered > 0 {
		fmt.Fprintf(&line, " %s that no rule covers.", english.Count(t.Uncovered, "document"))
	}
	if t.Bad > 0 {
		fmt.Fprintf(&line, " %s.", english.Count(t.Bad, "bad input"))
	}
	if t.EmptyFolders > 0 {
		fmt.Fprintf(&line, " %s with nothing to read.", english.Count(t.EmptyFolders, "folder"))
	}
	return line.String()
}

// StatusOfRuling returns the exit status that an arbiter's ruling stands for.
func StatusOfRuling(ruling analysis.Ruling) ExitCode {
	switch ruling {
	case analysis.Accepted:
		return Holds
	case analysis.Refused:
		return Violation
	}
	return Undecided
}
