package toolcall

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
)

// otherWorktrees returns the roots of the worktrees that share a repository with this one. It starts no process.
func otherWorktrees(root string) (roots []string) {
	repository, err := git.Find(root)
	if err != nil || repository.Root != root {
		return nil
	}
	candidates := []string{filepath.Dir(repository.CommonDir)}
	entries, _ := os.ReadDir(filepath.Join(repository.CommonDir, "worktrees")) // most repositories have none
	for _, entry := range entries {
		dir := filepath.Join(repository.CommonDir, "worktrees", entry.Name())
		if link, err := os.ReadFile(filepath.Join(dir, "gitdir")); err == nil {
			candidates = append(candidates, filepath.Dir(join(dir, strings.TrimSpace(string(link)))))
		}
	}
	for _, candidate := range candidates {
		if candidate == root {
			continue
		}
		// The worktree must point back, or a file in .git could claim any directory.
		other, err := git.Find(candidate)
		if err == nil && other.Root == (links{}).resolve(candidate) && other.Root != root && other.CommonDir == repository.CommonDir {
			roots = append(roots, other.Root)
		}
	}
	return roots
}

// worktreeOf returns the root of the repository's innermost worktree that holds a resolved path, or "".
func (o *observer) worktreeOf(path string) (root string) {
	if _, inside := within(o.root, path); inside {
		root = o.root
	}
	for _, other := range o.worktrees() {
		if _, inside := within(other, path); inside && len(other) > len(root) {
			root = other
		}
	}
	return root
}

// isBesideClone reports whether a new worktree would be a new, visible directory near the clone.
func (p *program) isBesideClone(word string) bool {
	return !hasGap(word) && !slices.ContainsFunc(p.state.paths(word), func(path string) bool {
		path = p.made.resolve(path)
		relative, near := within(filepath.Dir(p.root), path)
		return !near || exists(path) || p.worktreeOf(path) != "" || strings.Contains("/"+filepath.ToSlash(relative), "/.")
	})
}
