package writer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"continuum/adapters/internal/git"
)

// IsShared reports whether a branch is one that only receives merges.
func IsShared(ctx context.Context, repository git.Repository, branch string) (bool, error) {
	integration, _, err := repository.DefaultBranch(ctx)
	return slices.Contains([]string{"main", "master", integration}, branch), err
}

// TaskBranch returns the branch that is checked out. If that is shared, or there
// is none, it returns a [Refusal] that suggests one named after the task.
func TaskBranch(ctx context.Context, repository git.Repository, task string) (string, error) {
	branch, err := repository.Branch(ctx)
	if err != nil {
		return "", err
	}
	shared, err := IsShared(ctx, repository, branch)
	if err == nil && (shared || branch == "") {
		err = Refusal(fmt.Sprintf("this needs a task branch, and you are on %s; start one with: git switch -c task/%s", cmp.Or(branch, "a detached head"), task))
	}
	return branch, err
}
