package repo

import (
	"context"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/owned"
	"continuum/adapters/internal/repo/record"
)

// branchFacts are what the changes since the base say of WORK.
type branchFacts struct {
	work    []*Record
	unowned map[*Record][]string // files that changed with a WORK, and that no WORK of those changes owns
	moves   []move
}

// A move is one commit's edit of a WORK.
type move struct {
	commit, file  string
	before, after *record.Note
}

// readBranch finds nothing if there is no base to be had.
func (o *observation) readBranch(ctx context.Context, records []*Record) error {
	if o.root.noGit != nil || len(records) == 0 {
		return nil //nolint:nilerr // outside Git there is no branch
	}
	branch, err := o.root.git.Branch(ctx)
	if err != nil {
		return err
	}
	head, err := o.root.commitOf(ctx, "HEAD")
	if err != nil || head == "" {
		return err
	}
	_, usual, err := o.root.usualBase(ctx, branch)
	if err != nil {
		return err
	}
	o.branch.unowned = map[*Record][]string{}
	if o.Base == "" && branch == o.defaultBranch && branch != "" {
		return o.readDefaultBranch(ctx, records)
	}
	c, err := o.root.compare(ctx, head, o.Base, usual)
	if err != nil || c == nil {
		return err
	}
	if o.branch.work, err = o.root.workOfBranch(ctx, branch, c.Changes, records); err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, change := range c.Changes {
		changed[change.File] = true
	}
	var owners []*Record
	for _, r := range records {
		if o.Trial != nil && r.File == o.Trial.File && r.Branch == branch && !slices.Contains(o.branch.work, r) {
			o.branch.work = append(o.branch.work, r)
		}
		// A branch may be stacked on another task's, whose record is then among the changes.
		if slices.Contains(o.branch.work, r) || changed[r.File] && r.Status != record.Backlog {
			owners = append(owners, r)
		}
	}
	var files []string
	for _, change := range c.Changes {
		files = append(files, change.File, change.Was)
	}
	unowned := ownedByNone(owners, files)
	for _, r := range o.branch.work {
		o.branch.unowned[r] = unowned
	}
	if o.Trial == nil { // no edit can mend what is committed
		o.branch.moves, err = o.root.movesSince(ctx, c.fork)
	}
	return err
}

func ownedByNone(owners []*Record, files []string) []string {
	var patterns []owned.Pattern
	for _, r := range owners {
		for _, written := range r.OwnedPaths {
			patterns = append(patterns, owned.Parse(written))
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return file == "" || slices.ContainsFunc(patterns, func(p owned.Pattern) bool { return p.Covers(file) })
	})
}

// movesSince returns each commit's changes of status. They are taken one at a time, since several allowed moves may add up to a jump.
func (r Root) movesSince(ctx context.Context, fork string) ([]move, error) {
	log, err := git.Line(ctx, r.Path, "log", "--format=%h", "--raw", "--no-abbrev", "--no-renames", "--relative", "--full-history", "--diff-filter=M", fork+"..HEAD", "--", record.WorkDir)
	if err != nil {
		return nil, err
	}
	var moves []move
	var ids []string
	commit := ""
	for _, line := range strings.Split(log, "\n") {
		about, file, isFile := strings.Cut(line, "\t")
		if fields := strings.Fields(about); isFile && recordPrefix(file) == record.WorkPrefix && len(fields) > 3 {
			moves, ids = append(moves, move{commit: commit, file: file}), append(ids, fields[2], fields[3])
		} else if !isFile && line != "" {
			commit = line[:min(len(line), 12)]
		}
	}
	notes, err := r.committedNotes(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i := range moves {
		moves[i].before, moves[i].after = notes[2*i], notes[2*i+1]
	}
	return slices.DeleteFunc(moves, func(m move) bool {
		return m.before == nil || m.after == nil || m.before.Value("status") == m.after.Value("status")
	}), nil
}
