package repo

import (
	"context"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
)

// A landing is a commit or a merge on the default branch that changed a record.
type landing struct {
	parent string
	files  []string
}

// readDefaultBranch judges each landing alone, since the commits around it are other people's work.
func (o *observation) readDefaultBranch(ctx context.Context, records []*Record) error {
	if o.Trial != nil { // no edit can mend what is committed
		return nil
	}
	landings, err := o.root.recentLandings(ctx, o.defaultBranch)
	if err != nil || landings == nil {
		return err
	}
	for _, l := range landings {
		owners := slices.DeleteFunc(slices.Clone(records), func(r *Record) bool {
			return r.IsInitiative || r.Status == record.Backlog || !slices.Contains(l.files, r.File)
		})
		work, err := o.root.unfinishedAt(ctx, l.parent, owners)
		if err != nil {
			return err
		}
		unowned := ownedByNone(owners, l.files)
		for _, r := range work {
			o.branch.work = append(o.branch.work, r)
			o.branch.unowned[r] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.branch.unowned[r], unowned))))
		}
	}
	o.branch.moves, err = o.root.movesSince(ctx, landings[len(landings)-1].parent)
	return err
}

// unfinishedAt leaves out the WORK that had already ended in a commit.
func (r Root) unfinishedAt(ctx context.Context, commit string, records []*Record) ([]*Record, error) {
	ids, err := r.recordsAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	var changes []changeFacts
	for _, w := range records {
		changes = append(changes, changeFacts{fileFacts: fileFacts{File: w.File}, oldID: ids[w.File]})
	}
	slices.SortFunc(changes, func(a, b changeFacts) int { return strings.Compare(a.File, b.File) })
	return r.workOfBranch(ctx, "", changes, records)
}

// recentLandings returns, newest first, those that origin lacks. If it lacks no commit, as in CI after a push, only the last commit
// counts. With no origin, the last landing does.
func (r Root) recentLandings(ctx context.Context, branch string) ([]landing, error) {
	pushed, err := r.commitOf(ctx, "refs/remotes/origin/"+branch)
	if err != nil {
		return nil, err
	}
	commits := []string{"--max-count=1", "HEAD"}
	if pushed != "" {
		ahead, err := git.Line(ctx, r.Path, "rev-list", "--count", pushed+"..HEAD")
		if err != nil {
			return nil, err
		}
		commits = []string{pushed + "..HEAD"}
		if ahead == "0" {
			commits = []string{"HEAD^!"}
		}
	}
	log := []string{"log", "-z", "--first-parent", "--format=%x01%P", "--name-status", "--no-renames", "--relative", "--full-diff"}
	output, err := git.Read(ctx, r.Path, slices.Concat(log, commits, []string{"--", record.WorkDir})...)
	if err != nil {
		return nil, err
	}
	var landings []landing
	for commit := range strings.SplitSeq(string(output), "\x01") {
		header, changes, _ := strings.Cut(commit, "\x00")
		parents := strings.Fields(header)
		// The commit that brings the memory itself is no task's.
		if len(parents) == 0 || strings.Contains(changes, "A\x00zettelkasten/AI.md\x00") {
			continue
		}
		l, fields := landing{parent: parents[0]}, strings.Split(changes, "\x00")
		for i := 1; i < len(fields); i += 2 { // each follows its status
			l.files = append(l.files, fields[i])
		}
		landings = append(landings, l)
	}
	return landings, nil
}
