package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/owned"
	"continuum/adapters/internal/repo/record"
)

type repositoryFacts struct {
	Name          string          `json:"name"`
	Branch        string          `json:"branch"`
	DefaultBranch string          `json:"default_branch"`
	Dirty         bool            `json:"dirty"`
	KeepsMemory   bool            `json:"keeps_memory"`
	LastCommit    *commitFacts    `json:"last_commit"`
	Worktrees     []worktreeFacts `json:"worktrees"`
	Files         []fileFacts     `json:"files"`
	Work          []branchWork    `json:"work"`

	// With no base these are left out, so a rule about them is suspended and does not pass.
	*comparison `json:",inline"`
}

type comparison struct {
	Base    string        `json:"base"`
	Ahead   int           `json:"ahead"`
	Behind  int           `json:"behind"`
	Changes []changeFacts `json:"changes"`

	fork string // the commit at which the branch left the base
}

type commitFacts struct {
	ID      string `json:"id"`
	Time    string `json:"time"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

type worktreeFacts struct {
	Path    string `json:"path"`
	Branch  string `json:"branch"`
	Missing bool   `json:"missing"`
}

type fileFacts struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

// A branchWork is a WORK that names this branch. With a detached head, as in CI, it is one that the changes touch.
type branchWork struct {
	File       string        `json:"file"`
	ID         string        `json:"id"`
	Status     record.Status `json:"status"`
	Route      string        `json:"route"`
	OwnedPaths []string      `json:"owned_paths"`
}

// Repository returns what Git knows of the root. Changes run from where the
// branch left base, or else the default branch, to the files as they are now.
func (r Root) Repository(ctx context.Context, base string, memory *Memory) (Snapshot, error) {
	if r.noGit != nil {
		return Snapshot{}, r.noGit
	}
	facts := &repositoryFacts{Name: filepath.Base(r.Path), KeepsMemory: r.keepsMemory()}
	head, err := r.commitOf(ctx, "HEAD")
	if err == nil {
		facts.Branch, err = r.git.Branch(ctx)
	}
	if err != nil {
		return Snapshot{}, err
	}
	var asking errgroup.Group
	asking.Go(func() (err error) { facts.Dirty, err = r.dirty(ctx); return err })
	asking.Go(func() (err error) { facts.Files, err = r.tracked(ctx); return err })
	asking.Go(func() (err error) { facts.LastCommit, err = r.describeCommit(ctx, head); return err })
	asking.Go(func() error {
		worktrees, err := r.git.Worktrees(ctx)
		for _, worktree := range worktrees {
			facts.Worktrees = append(facts.Worktrees, worktreeFacts{worktree.Path, worktree.Branch, worktree.Missing})
		}
		return err
	})
	asking.Go(func() (err error) {
		var ref string
		if facts.DefaultBranch, ref, err = r.usualBase(ctx, facts.Branch); err == nil {
			facts.comparison, err = r.compare(ctx, head, base, ref)
		}
		return err
	})
	if err := asking.Wait(); err != nil {
		return Snapshot{}, err
	}
	var changes []changeFacts
	if facts.comparison != nil {
		changes = facts.Changes
	}
	work, err := r.workOfBranch(ctx, facts.Branch, changes, memory.Records)
	if err != nil {
		return Snapshot{}, err
	}
	facts.addWork(work, changes)
	return snapshotOf(newEncoder(), RepositoryEntity, ".", facts), nil
}

func (r Root) dirty(ctx context.Context) (bool, error) {
	output, err := git.Read(ctx, r.Path, "status", "--porcelain", "--untracked-files=normal", "--no-renames", "--", ".")
	return len(output) > 0, err
}

func (r Root) describeCommit(ctx context.Context, id string) (*commitFacts, error) {
	if id == "" {
		return nil, nil
	}
	line, err := git.Line(ctx, r.Path, "log", "-1", "--encoding=UTF-8", "--format=%cI%x00%an%x00%s", id, "--")
	when, rest, _ := strings.Cut(line, "\x00")
	author, subject, _ := strings.Cut(rest, "\x00")
	return &commitFacts{id, when, author, subject}, err
}

// sizeOf is 0 for a file that is not checked out, and for a submodule.
func (r Root) sizeOf(file string) int64 {
	if info, err := os.Lstat(r.abs(file)); err == nil && !info.IsDir() {
		return info.Size()
	}
	return 0
}

func (r Root) tracked(ctx context.Context) ([]fileFacts, error) {
	output, err := git.Read(ctx, r.Path, "ls-files", "-z")
	names := slices.Compact(git.Fields(output)) // a file in conflict is listed for each side
	files := make([]fileFacts, len(names))
	InParallel(len(names), func() func(int) {
		return func(i int) { files[i] = fileFacts{names[i], r.sizeOf(names[i])} }
	})
	return files, err
}

// usualBase returns the default branch, and the ref that changes are measured against. On that
// branch itself it is origin's, if there is one, or else nothing committed there would be a change.
func (r Root) usualBase(ctx context.Context, branch string) (name, ref string, err error) {
	if name, ref, err = r.git.DefaultBranch(ctx); err != nil || name == "" || name != branch {
		return name, ref, err
	}
	pushed, err := r.commitOf(ctx, "refs/remotes/origin/"+name)
	if pushed != "" {
		ref = "refs/remotes/origin/" + name
	}
	return name, ref, err
}

// workOfBranch leaves out WORK that had ended in the base, even if its record has been edited since: it was another change's.
func (r Root) workOfBranch(ctx context.Context, branch string, changes []changeFacts, records []*Record) (work []*Record, err error) {
	var edited []*Record
	var ids []string
	for _, w := range records {
		at, changed := slices.BinarySearchFunc(changes, w.File, func(c changeFacts, file string) int { return strings.Compare(c.File, file) })
		switch {
		case w.IsInitiative, branch == "" && !changed, branch != "" && w.Branch != branch, w.Status.Terminal() && !changed:
		case w.Status.Terminal() && changes[at].oldID != "":
			edited, ids = append(edited, w), append(ids, changes[at].oldID)
		default:
			work = append(work, w)
		}
	}
	before, err := r.committedNotes(ctx, ids)
	for i, note := range before {
		// Git takes a new record for a renamed one if another has gone, as they share a template.
		if note == nil || !note.Work().Status.Terminal() || note.Work().ID != edited[i].ID {
			work = append(work, edited[i])
		}
	}
	return work, err
}

func (f *repositoryFacts) addWork(work []*Record, changes []changeFacts) {
	var patterns []owned.Pattern
	for _, r := range work {
		f.Work = append(f.Work, branchWork{r.File, r.Name, r.Status, r.Route, r.OwnedPaths})
		for _, written := range append([]string{r.File}, r.OwnedPaths...) {
			patterns = append(patterns, owned.Parse(written))
		}
	}
	for i := range changes {
		changes[i].Owned = slices.ContainsFunc(patterns, func(p owned.Pattern) bool { return p.Covers(changes[i].File) })
	}
}
