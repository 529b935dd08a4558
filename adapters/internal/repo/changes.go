package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/lang/plain"
)

type changeFacts struct {
	fileFacts `json:",inline"`
	Change    string `json:"change"`
	Was       string `json:"was"` // the name before a rename
	Added     int    `json:"added"`
	Deleted   int    `json:"deleted"`
	Owned     bool   `json:"owned"` // by the branch's WORK

	oldID   string // of its content in the base; "" if it is new
	touched bool   // nothing but its content can have changed, and Git has not looked at that
	binary  bool
}

// compare returns nil if no base is asked for and none can be had.
func (r Root) compare(ctx context.Context, head, asked, usual string) (*comparison, error) {
	if head == "" && asked == "" { // everything is new
		empty, err := git.Line(ctx, r.Path, "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return nil, err
		}
		changes, err := r.changesSince(ctx, empty)
		return &comparison{Changes: changes}, err
	}
	c := &comparison{Base: asked}
	if asked == "" {
		c.Base = usual
		if usual == "" {
			return nil, nil
		}
	}
	base, err := r.commitOf(ctx, c.Base)
	if err != nil {
		return nil, err
	}
	if base == "" {
		return nil, fmt.Errorf("the base %s is no commit of this repository", plain.Quoted(c.Base))
	}
	fork, err := git.Line(ctx, r.Path, "merge-base", base, "HEAD")
	switch {
	case git.Exited(err, 1) && asked == "":
		return nil, nil
	case git.Exited(err, 1):
		return nil, fmt.Errorf("the base %s shares no commit with HEAD; if this clone is shallow, fetch more of it", plain.Quoted(asked))
	case err != nil:
		return nil, err
	}
	counts, err := git.Line(ctx, r.Path, "rev-list", "--left-right", "--count", base+"..."+head)
	if err == nil {
		_, err = fmt.Sscan(counts, &c.Behind, &c.Ahead)
	}
	if err == nil {
		c.fork = fork
		c.Changes, err = r.changesSince(ctx, fork)
	}
	return c, err
}

func (r Root) changesSince(ctx context.Context, commit string) ([]changeFacts, error) {
	// Unlike diff, diff-index never rewrites the index.
	output, err := git.Read(ctx, r.Path, "diff-index", "-z", "--relative", "--find-renames", "--raw", "--numstat", commit, "--")
	if err != nil {
		return nil, err
	}
	changes, err := r.withoutTouched(ctx, parseDiff(git.Fields(output)))
	if err != nil {
		return nil, err
	}
	if output, err = git.Read(ctx, r.Path, "ls-files", "-z", "--others", "--exclude-standard"); err != nil {
		return nil, err
	}
	files := new(reader)
	for _, file := range git.Fields(output) {
		changes = append(changes, changeFacts{fileFacts: fileFacts{File: file}, Change: "untracked", Added: r.countLines(files, file)})
	}
	for i := range changes {
		changes[i].Bytes = r.sizeOf(changes[i].File)
	}
	slices.SortStableFunc(changes, func(a, b changeFacts) int { return strings.Compare(a.File, b.File) })
	return changes, nil
}

// parseDiff reads every file's ":modes ids STATUS" and names, and then every file's counts
// of lines. A text file that was only touched has no counts, and is left out.
func parseDiff(fields []string) (changes []changeFacts) {
	next := func() (field string) {
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return field
	}
	listed := map[string]changeFacts{}
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		var oldMode, newMode, oldID, newID, status string
		_, _ = fmt.Sscan(next()[1:], &oldMode, &newMode, &oldID, &newID, &status) // Git's format is fixed
		change := changeFacts{Change: "modified", oldID: oldID}
		switch strings.TrimRight(status, "0123456789") {
		case "M":
			change.touched = oldMode == newMode && strings.Trim(newID, "0") == ""
		case "A":
			change.Change, change.oldID = "added", ""
		case "D":
			change.Change = "deleted"
		case "R":
			change.Change, change.Was = "renamed", next()
		}
		change.File = next()
		listed[change.File] = change
	}
	for len(fields) > 0 {
		added, rest, _ := strings.Cut(next(), "\t")
		deleted, file, _ := strings.Cut(rest, "\t")
		if file == "" { // a rename's two names follow
			_, file = next(), next()
		}
		if change, found := listed[file]; found {
			change.binary = added == "-"
			change.Added, _ = strconv.Atoi(added)
			change.Deleted, _ = strconv.Atoi(deleted)
			changes = append(changes, change)
		}
	}
	return changes
}

// withoutTouched drops the binary files whose time has changed, and not their content.
func (r Root) withoutTouched(ctx context.Context, changes []changeFacts) ([]changeFacts, error) {
	doubtful := func(c changeFacts) bool { return c.binary && c.touched && !strings.Contains(c.File, "\n") }
	var paths bytes.Buffer
	for _, change := range changes {
		if doubtful(change) {
			paths.WriteString(r.abs(change.File) + "\n")
		}
	}
	if paths.Len() == 0 {
		return changes, nil
	}
	ids, err := git.Command{Dir: r.Path, Args: []string{"hash-object", "--stdin-paths"}, Stdin: &paths}.Run(ctx)
	return slices.DeleteFunc(changes, func(c changeFacts) bool {
		var id []byte
		if doubtful(c) {
			id, ids, _ = bytes.Cut(ids, []byte("\n"))
		}
		return id != nil && string(id) == c.oldID
	}), err
}

// countLines counts as Git would, within the first bytes that a note might hold.
func (r Root) countLines(files *reader, file string) int {
	if info, err := os.Lstat(r.abs(file)); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	data, _ := files.read(r.abs(file))
	if len(data) == 0 || bytes.IndexByte(data, 0) >= 0 {
		return 0
	}
	return 1 + bytes.Count(data[:len(data)-1], []byte("\n"))
}
