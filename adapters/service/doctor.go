package service

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
)

// A Checkup is one run of the Doctor. Its Root and Policies are filled in by Run.
type Checkup struct {
	doctor.Examination
	Dir string
	// Instead and Also are policies on this machine: in place of the project's, and beside them.
	Instead, Also []string
}

// Run examines the repository that holds Dir.
func (c Checkup) Run(ctx context.Context) (report *doctor.Report, err error) {
	if c.Root, err = repo.FindRoot(c.Dir); err != nil {
		return nil, err
	}
	c.Policies = c.policies
	c.Citer = sync.OnceValue(DecisionsBehind(filepath.Join(c.Root.Path, "policy"), c.Root.Path).Citer)
	return c.Examination.Run(ctx)
}

func (c Checkup) policies() (policies []doctor.Policy, err error) {
	if len(c.Instead) == 0 {
		if policies, err = doctor.ProjectPolicies(c.Root); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat(c.Instead, c.Also) {
		compiled, err := CompilePolicy(path, nil)
		if err != nil {
			return nil, err
		}
		policies = append(policies, doctor.Policy{Name: path, Program: compiled})
	}
	return policies, nil
}

// StatusOfCheckup returns the exit status that a report stands for.
func StatusOfCheckup(report *doctor.Report, strict bool) ExitStatus {
	switch {
	case report.Fails(strict):
		return Violation
	case report.Undecided > 0:
		return Undecided
	}
	return Holds
}

// TryRecord returns the findings, about every file, that the project's policies
// would give if a file held text. It must follow from both the last commit and
// the file on disk. path is from the root, with slashes. With no path, nothing is changed.
func TryRecord(ctx context.Context, root, path, text string, now time.Time) ([]doctor.Finding, error) {
	checkup := Checkup{Dir: root}
	checkup.AllWorktrees = true // tasks that run side by side have a worktree each
	checkup.Now = now
	if path != "" {
		checkup.Trial = &repo.Trial{File: path, Text: text}
	}
	report, err := checkup.Run(ctx)
	if err != nil {
		return nil, err
	}
	return report.Findings, nil
}
