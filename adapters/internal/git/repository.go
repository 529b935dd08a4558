package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoRepository says that a directory is in no Git worktree.
var ErrNoRepository = errors.New("not in a Git repository")

// A Repository is one worktree. Its paths are absolute, with links resolved.
type Repository struct {
	Root      string
	GitDir    string // this worktree's own
	CommonDir string // shared by every worktree
}

// Find returns the worktree that holds dir. It starts no process.
func Find(dir string) (Repository, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return Repository{}, err
	}
	for root := start; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if target, linked := strings.CutPrefix(firstLine(gitDir), "gitdir: "); linked {
			gitDir = from(root, target)
			if firstLine(filepath.Join(gitDir, "HEAD")) == "" {
				return Repository{}, fmt.Errorf("%s points to %s, which is no Git directory; try 'git worktree repair'", filepath.Join(root, ".git"), gitDir)
			}
		}
		if firstLine(filepath.Join(gitDir, "HEAD")) != "" {
			return Repository{root, gitDir, from(gitDir, firstLine(filepath.Join(gitDir, "commondir")))}, nil
		}
		if root == filepath.Dir(root) {
			return Repository{}, fmt.Errorf("%s is %w", start, ErrNoRepository)
		}
	}
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// firstLine is "" for anything but a regular file that can be read.
func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSuffix(line, "\r")
}

// Branch returns the branch that is checked out, or "" for a detached head.
func (r Repository) Branch(ctx context.Context) (string, error) {
	ref, attached := strings.CutPrefix(firstLine(filepath.Join(r.GitDir, "HEAD")), "ref: ")
	if !attached {
		return "", nil
	}
	if ref == "refs/heads/.invalid" { // the refs are in a reftable
		return Line(ctx, r.Root, "branch", "--show-current")
	}
	return strings.TrimPrefix(ref, "refs/heads/"), nil
}

// DefaultBranch returns the name of the branch that work is merged into, and
// the ref to compare with: the local branch, or else origin's. It is the one
// that origin/HEAD names, or else the first that exists of init.defaultBranch,
// main, master and trunk. Both are "" when there is none.
func (r Repository) DefaultBranch(ctx context.Context) (name, ref string, err error) {
	output, err := Line(ctx, r.Root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin")
	if err != nil {
		return "", "", err
	}
	targets := map[string]string{}
	for line := range strings.SplitSeq(output, "\n") {
		ref, target, _ := strings.Cut(line, " ")
		targets[ref] = target
	}
	candidates := []string{strings.TrimPrefix(targets["refs/remotes/origin/HEAD"], "refs/remotes/origin/")}
	if candidates[0] == "" {
		configured, err := Line(ctx, r.Root, "config", "--default=", "init.defaultBranch")
		if err != nil {
			return "", "", err
		}
		candidates = []string{configured, "main", "master", "trunk"}
	}
	for _, name := range candidates {
		for _, ref := range []string{"refs/heads/" + name, "refs/remotes/origin/" + name} {
			if _, exists := targets[ref]; exists {
				return name, ref, nil
			}
		}
	}
	return "", "", nil
}

// A Worktree is one that the repository has registered.
type Worktree struct {
	Path    string
	Head    string
	Branch  string // "" for a detached head
	Missing bool   // its directory is gone
}

// Worktrees lists them all, the main one first. A bare repository is not one.
func (r Repository) Worktrees(ctx context.Context) ([]Worktree, error) {
	output, err := Read(ctx, r.Root, "worktree", "list", "--porcelain", "-z")
	var worktrees []Worktree
	for _, field := range Fields(output) {
		last := len(worktrees) - 1
		switch key, value, _ := strings.Cut(field, " "); key {
		case "worktree":
			_, absent := os.Stat(filepath.Join(value, ".git"))
			worktrees = append(worktrees, Worktree{Path: filepath.Clean(value), Missing: absent != nil})
		case "HEAD":
			worktrees[last].Head = value
		case "branch":
			worktrees[last].Branch = strings.TrimPrefix(value, "refs/heads/")
		case "bare":
			worktrees = worktrees[:last]
		}
	}
	return worktrees, err
}
