package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const checkoutPatience = 30 * time.Minute

// A NewWorktree asks for a directory and a branch for one task. It needs an id or a slug.
type NewWorktree struct {
	ID            string `json:"id"`
	Slug          string `json:"slug"`
	Base          string `json:"base"`
	Branch        string `json:"branch"`
	Path          string `json:"-"` // not for a remote caller to choose
	ReuseExisting bool   `json:"reuse_existing"`
	DryRun        bool   `json:"dry_run"`
}

// A Worktree is one that was made, or would be.
type Worktree struct {
	WorkID  string   `json:"work_id"`
	Branch  string   `json:"branch"`
	Base    string   `json:"base,omitempty"` // "" when an existing branch is resumed at its tip
	Path    string   `json:"worktree"`
	Command []string `json:"command"`
	DryRun  bool     `json:"dry_run"`
	Notices []string `json:"notices,omitempty"`
}

// CreateWorktree checks a task's branch out in a directory of its own. It writes no record.
func (d Editor) CreateWorktree(ctx context.Context, n NewWorktree) (*Worktree, error) {
	repository, err := git.Find(d.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, writer.Refusal(err.Error())
	} else if err != nil {
		return nil, err
	}
	id, suffix, err := d.worktreeName(n)
	if err != nil {
		return nil, err
	}
	t := &Worktree{WorkID: id, Branch: n.Branch, DryRun: n.DryRun}
	s, _ := d.open(id) // nil if there is no record yet
	if s != nil {
		t.Branch = cmp.Or(t.Branch, d.branchOf(s))
	}
	t.Branch = cmp.Or(t.Branch, "task/"+suffix)
	if err := t.choosePath(ctx, repository, n.Path, suffix); err != nil {
		return nil, err
	}
	if err := t.chooseStart(ctx, repository, n); err != nil {
		return nil, err
	}
	changes, err := d.uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		t.Notices = append(t.Notices, "this worktree has "+english.Count(len(changes), "uncommitted change")+", which the new one will not have")
	}
	if s == nil {
		t.Notices = append(t.Notices, fmt.Sprintf("to start its record, run there: continuum repo work new %s --id %s", slugOf(id), id))
	} else if _, err := git.Read(ctx, d.Root, "cat-file", "-e", cmp.Or(t.Base, t.Branch)+":./"+s.path); err != nil {
		t.Notices = append(t.Notices, fmt.Sprintf("%s does not have %s yet", cmp.Or(t.Base, t.Branch), s.path))
	}
	if n.DryRun {
		return t, nil
	}
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o777); err != nil { // or git would leave the branch behind
		return nil, err
	}
	_, err = git.Command{Dir: repository.Root, Args: t.Command[1:], Changes: true, Timeout: checkoutPatience}.Run(ctx)
	return t, err
}

// worktreeName returns the id, and the name that the branch and the directory take from it.
func (d Editor) worktreeName(n NewWorktree) (id, suffix string, err error) {
	id = n.ID
	switch {
	case id == "" && n.Slug == "":
		return "", "", errors.New("give the task's id, or a slug from which to make one")
	case id == "":
		id, err = NewID(record.WorkPrefix, n.Slug, d.Now)
	case !record.ValidID(record.WorkPrefix, id):
		if id, err = d.resolve(id, record.WorkPrefix); err != nil {
			err = fmt.Errorf("%w, and names no one record; for a new task use --slug", checkID(record.WorkPrefix, n.ID))
		}
	}
	suffix = strings.ToLower(id)
	if err == nil && n.Slug != "" {
		var slug string
		slug, err = slugged(n.Slug)
		if suffix != slug && !strings.HasSuffix(suffix, "-"+slug) {
			suffix += "-" + slug
		}
	}
	return id, suffix, err
}

func (t *Worktree) choosePath(ctx context.Context, repository git.Repository, path, suffix string) error {
	all, err := repository.Worktrees(ctx)
	if err != nil {
		return err
	}
	// Beside the main worktree, even when asked from another.
	if t.Path, err = filepath.Abs(cmp.Or(path, filepath.Join(all[0].Path+"-worktrees", suffix))); err != nil {
		return err
	}
	if _, err := os.Lstat(t.Path); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or[error](err, writer.Refusal(t.Path+" already exists"))
	}
	for _, other := range all {
		switch {
		case other.Missing && (other.Path == t.Path || strings.EqualFold(other.Branch, t.Branch)):
			return writer.Refusal(other.Path + " is gone, but Git still counts it as a worktree; git worktree prune forgets it")
		case strings.EqualFold(other.Branch, t.Branch):
			return writer.Refusal(fmt.Sprintf("%s is checked out in %s; work there", other.Branch, other.Path))
		}
	}
	return nil
}

func (t *Worktree) chooseStart(ctx context.Context, repository git.Repository, n NewWorktree) error {
	if _, err := git.Read(ctx, repository.Root, "check-ref-format", "refs/heads/"+t.Branch); err != nil || t.Branch[0] == '-' {
		return fmt.Errorf("%s cannot be the name of a branch", plain.Quoted(t.Branch))
	}
	if shared, err := writer.IsShared(ctx, repository, t.Branch); err != nil || shared {
		return cmp.Or[error](err, writer.Refusal(t.Branch+" only receives merges; a task needs a branch of its own"))
	}
	listing, err := git.Line(ctx, repository.Root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
	if err != nil {
		return err
	}
	refs := strings.Split(listing, "\n")
	for _, place := range []string{"refs/heads/", "refs/remotes/origin/"} {
		// A branch named by hand may have kept the id's capitals.
		at := slices.IndexFunc(refs, func(ref string) bool { return strings.EqualFold(ref, place+t.Branch) })
		if at < 0 {
			continue
		}
		t.Branch = refs[at][len(place):]
		switch {
		case !n.ReuseExisting:
			return writer.Refusal("the branch " + t.Branch + " already exists; --reuse-existing carries on from its tip")
		case n.Base != "":
			return writer.Refusal("the branch " + t.Branch + " already exists, so it takes no base")
		}
		t.Command = []string{"git", "worktree", "add", "--", t.Path, t.Branch}
		return nil
	}
	start, err := t.chooseBase(ctx, repository, n.Base)
	t.Command = []string{"git", "worktree", "add", "--no-track", "-b", t.Branch, "--", t.Path, start}
	return err
}

// chooseBase returns the base in a form that no tag can shadow.
func (t *Worktree) chooseBase(ctx context.Context, repository git.Repository, given string) (start string, err error) {
	start = given
	if start == "" {
		if _, start, err = repository.DefaultBranch(ctx); err != nil {
			return "", err
		}
	}
	start = cmp.Or(start, "HEAD")
	t.Base = strings.TrimPrefix(strings.TrimPrefix(start, "refs/heads/"), "refs/remotes/")
	if _, err = git.Read(ctx, repository.Root, "rev-parse", "--verify", "--quiet", "--end-of-options", start+"^{commit}"); git.Exited(err, 1) || start[0] == '-' {
		err = writer.Refusal(fmt.Sprintf("the base %s names no commit", plain.Quoted(t.Base)))
	}
	return start, err
}

// A Checkout is a worktree that Git knows of.
type Checkout struct {
	Path    string `json:"worktree"`
	Head    string `json:"head"`
	Branch  string `json:"branch"`
	Missing bool   `json:"missing"`
}

// Checkouts are a repository's worktrees, the main one first.
type Checkouts struct {
	Worktrees []Checkout `json:"worktrees"`
}

// Worktrees lists them.
func (d Editor) Worktrees(ctx context.Context) (list Checkouts, err error) {
	repository, err := git.Find(d.Root)
	if err != nil {
		return list, err
	}
	all, err := repository.Worktrees(ctx)
	for _, one := range all {
		list.Worktrees = append(list.Worktrees, Checkout(one))
	}
	return list, err
}
