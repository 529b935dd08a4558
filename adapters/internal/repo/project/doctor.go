package project

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
	"continuum/adapters/service"
)

// A DoctorRun is one run of the Doctor. Its Root and Policies are filled in by Run.
type DoctorRun struct {
	doctor.Examination
	Dir string
	// Instead and Also are policies on this machine: in place of the project's, and beside them.
	Instead, Also []string
}

// Run examines the repository that holds Dir.
func (c DoctorRun) Run(ctx context.Context) (report *doctor.Report, err error) {
	if c.Root, err = repo.FindRoot(c.Dir); err != nil {
		return nil, err
	}
	c.Policies = c.policies
	c.Citer = sync.OnceValue(decisions.Behind(filepath.Join(c.Root.Path, "policy"), c.Root.Path).Citer)
	return c.Examination.Run(ctx)
}

func (c DoctorRun) policies() (policies []doctor.Policy, err error) {
	if len(c.Instead) == 0 {
		if policies, err = doctor.ProjectPolicies(c.Root); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat(c.Instead, c.Also) {
		compiled, err := service.CompilePolicy(path, nil)
		if err != nil {
			return nil, err
		}
		policies = append(policies, doctor.Policy{Name: path, Program: compiled})
	}
	return policies, nil
}

// ExitCodeOfDoctorRun returns the exit code that a report stands for.
func ExitCodeOfDoctorRun(report *doctor.Report, strict bool) service.ExitCode {
	switch {
	case report.Fails(strict):
		return service.Violation
	case report.Undecided > 0:
		return service.Undecided
	}
	return service.Holds
}

// TryRecord returns the findings, about every file, that the project's policies
// would give if a file held text. It must follow from both the last commit and
// the file on disk. path is from the root, with slashes. With no path, nothing is changed.
func TryRecord(ctx context.Context, root, path, text string, now time.Time) ([]doctor.Finding, error) {
	doctorRun := DoctorRun{Dir: root}
	doctorRun.AllWorktrees = true // tasks that run side by side have a worktree each
	doctorRun.Now = now
	if path != "" {
		doctorRun.Trial = &repo.Trial{File: path, Text: text}
	}
	report, err := doctorRun.Run(ctx)
	if err != nil {
		return nil, err
	}
	return report.Findings, nil
}
