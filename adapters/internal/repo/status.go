package repo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
)

// A Status is the work that is under way. Its paths are absolute.
type Status struct {
	Repository   string             `json:"repository"`
	AllWorktrees bool               `json:"all_worktrees"`
	Initiatives  []InitiativeStatus `json:"initiatives"`
	Active       []WorkStatus       `json:"active_work"`
	Overlaps     []Overlap          `json:"scope_overlaps"`
	Unscoped     []string           `json:"unscoped_work"`
	Detached     []string           `json:"detached_worktrees"`
	Missing      []string           `json:"missing_worktrees"`
	Unreadable   []string           `json:"unreadable_records"`
}

// An InitiativeStatus is an Initiative, and the WORK that names it.
type InitiativeStatus struct {
	ID         string        `json:"initiative_id"`
	Status     record.Status `json:"status"`
	NextAction string        `json:"next_action"`
	File       string        `json:"file"`
	Children   []ChildStatus `json:"children"`
}

// A ChildStatus is one WORK of an Initiative.
type ChildStatus struct {
	ID        string        `json:"work_id"`
	Status    record.Status `json:"status"`
	DependsOn []string      `json:"depends_on"`
}

// A WorkStatus is an open WORK, in the worktree that has its branch.
type WorkStatus struct {
	ID             string        `json:"work_id"`
	Status         record.Status `json:"status"`
	Route          string        `json:"route"`
	DeclaredBranch string        `json:"declared_branch"`
	ActualBranch   string        `json:"actual_branch"`
	Worktree       string        `json:"worktree"`
	File           string        `json:"file"`
	NextAction     string        `json:"next_action"`
	Initiative     string        `json:"initiative_id"`
	ExternalParent string        `json:"external_parent"`
	DependsOn      []string      `json:"depends_on"`
	OwnedPaths     []string      `json:"owned_paths"`
	Dirty          bool          `json:"dirty"`
	LastCommit     string        `json:"last_commit"`
}

// An Overlap is two records that own the same files.
type Overlap struct {
	Left  string   `json:"left"`
	Right string   `json:"right"`
	Paths []string `json:"paths"` // each "left <-> right", as written
}

// A checkout is the root as one worktree has it.
type checkout struct {
	Root
	branch     string
	missing    bool
	records    []*Record
	unreadable []string
}

// checkouts lists this worktree, which comes first, and perhaps the others. Their records are not yet read.
func (r Root) checkouts(ctx context.Context, all bool) (checkouts []checkout, err error) {
	checkouts = []checkout{{Root: r}}
	var worktrees []git.Worktree
	if r.noGit == nil {
		if checkouts[0].branch, err = r.git.Branch(ctx); err == nil && all {
			worktrees, err = r.git.Worktrees(ctx)
		}
	}
	for _, worktree := range worktrees {
		if top, _ := filepath.EvalSymlinks(worktree.Path); top != r.git.Root {
			root := Root{Path: filepath.Join(worktree.Path, r.Prefix()), git: git.Repository{Root: top}}
			checkouts = append(checkouts, checkout{Root: root, branch: worktree.Branch, missing: worktree.Missing})
		}
	}
	return checkouts, err
}

func (c *checkout) readRecords() {
	if c.kindOf(record.WorkDir) == absent {
		return
	}
	o, files := &observation{tree: &tree{root: c.Root}}, new(reader)
	o.list(record.WorkDir, false)
	for _, e := range o.entries {
		if recordPrefix(e.file) == "" && e.file != record.WorkDir {
			continue
		}
		if note, err := o.parse(files, e, true); err == nil {
			c.records = append(c.records, newRecord(e.file, note))
		} else {
			c.unreadable = append(c.unreadable, c.abs(e.file))
		}
	}
}

// underWay returns the open WORK that is on this worktree's branch, or names none.
func (c checkout) underWay() []*Record {
	return slices.DeleteFunc(slices.Clone(c.records), func(r *Record) bool { return !r.isOpenWork() || r.Branch != "" && r.Branch != c.branch })
}

func (r Root) workElsewhere(ctx context.Context) (records []*Record, err error) {
	checkouts, err := r.checkouts(ctx, true)
	for _, c := range checkouts[1:] {
		c.readRecords()
		records = append(records, c.underWay()...)
	}
	return records, err
}

// Status lists the work that is under way in this worktree, or in all. It validates nothing.
func (r Root) Status(ctx context.Context, allWorktrees bool) (*Status, error) {
	checkouts, err := r.checkouts(ctx, allWorktrees)
	if err != nil {
		return nil, err
	}
	for i := range checkouts {
		checkouts[i].readRecords()
	}
	status := &Status{Repository: r.Path, AllWorktrees: allWorktrees, Initiatives: checkouts[0].initiatives()}
	var listed []*Record
	for _, c := range checkouts {
		if c.missing {
			status.Missing = append(status.Missing, c.Path)
		} else if c.branch == "" {
			status.Detached = append(status.Detached, c.Path)
		}
		status.Unreadable = append(status.Unreadable, c.unreadable...)
		records := c.underWay()
		if err := status.add(ctx, c, records); err != nil {
			return nil, err
		}
		listed = append(listed, records...)
	}
	slices.Sort(status.Unscoped)
	status.Unscoped, status.Overlaps = slices.Compact(status.Unscoped), overlapsAmong(listed)
	return status, nil
}

func (s *Status) add(ctx context.Context, c checkout, records []*Record) (err error) {
	var dirty bool
	var head string
	if len(records) > 0 && c.noGit == nil {
		if dirty, err = c.dirty(ctx); err == nil {
			head, err = c.commitOf(ctx, "HEAD")
		}
	}
	for _, r := range records {
		s.Active = append(s.Active, WorkStatus{
			r.Name, r.Status, r.Route, r.Branch, c.branch, c.Path, c.abs(r.File), r.NextAction, r.Initiative, r.ExternalParent, r.DependsOn, r.OwnedPaths, dirty, head,
		})
		if len(r.OwnedPaths) == 0 {
			s.Unscoped = append(s.Unscoped, r.Name)
		}
	}
	return err
}

func (c checkout) initiatives() (initiatives []InitiativeStatus) {
	children := map[string][]ChildStatus{}
	for _, r := range c.records {
		children[r.Initiative] = append(children[r.Initiative], ChildStatus{r.Name, r.Status, r.DependsOn})
	}
	for _, r := range c.records {
		if r.IsInitiative {
			initiatives = append(initiatives, InitiativeStatus{r.Name, r.Status, r.NextAction, c.abs(r.File), children[r.Name]})
		}
	}
	return initiatives
}

func overlapsAmong(records []*Record) (overlaps []Overlap) {
	claims, paths := newClaims(records), map[[2]string][]string{}
	for i, r := range records {
		for ours, theirs := range claims.against(i, func(other int) bool { return records[other].Name > r.Name }) {
			pair := [2]string{r.Name, records[theirs.Owner].Name}
			paths[pair] = append(paths[pair], ours+" <-> "+theirs.Written)
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(paths), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		slices.Sort(paths[pair])
		overlaps = append(overlaps, Overlap{pair[0], pair[1], slices.Compact(paths[pair])})
	}
	return overlaps
}
