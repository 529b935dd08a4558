package toolcall

// Tests vouch for what the files held when they ran. Content is compared as git's object ids, so
// that committing what was tested, or rewording a commit, changes nothing.

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

// An untracked file past these limits is not part of what was tested.
const (
	maxUntracked      = 1_000
	maxUntrackedBytes = 16 << 20
)

// A listing has the object id of each file of a worktree that git does not ignore.
type listing struct{ tracked, untracked map[string]string }

// A content is a listing in brief, as the notes keep it.
type content struct {
	Tracked   string            `json:"tracked"` // see digestOf
	Untracked map[string]string `json:"untracked,omitempty"`
}

func (l listing) content() *content { return &content{digestOf(l.tracked, nil), l.untracked} }

// digestOf sums up the files, but for those that are left out, in a way that does not depend on their order.
func digestOf(files map[string]string, leftOut func(path string) bool) string {
	var sum [sha256.Size]byte
	for path, id := range files {
		if leftOut == nil || !leftOut(path) {
			one := sha256.Sum256([]byte(path + "\x00" + id))
			subtle.XORBytes(sum[:], sum[:], one[:])
		}
	}
	return hex.EncodeToString(sum[:])
}

// covers reports whether the files are the ones that were tracked then, and any of the ones that were not.
func (c *content) covers(files map[string]string) bool {
	return c.Tracked == digestOf(files, func(path string) bool { return c.Untracked[path] == files[path] })
}

// listWorktree returns what the files of a worktree hold now.
func (o *observer) listWorktree(root string) (listing, error) {
	if o.place.Revision != "" {
		return listing{tracked: map[string]string{"": o.place.Revision}}, nil
	}
	if !exists(filepath.Join(root, ".git", "objects")) && isFolder(filepath.Join(root, ".git")) || !exists(filepath.Join(root, ".git")) {
		return listDirectory(root)
	}
	output, err := o.runGit(root, "ls-files", "-z", "-t", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return listing{}, err
	}
	l := listing{map[string]string{}, map[string]string{}}
	var changed []string
	for _, entry := range git.Fields(output) {
		if path, isNew := strings.CutPrefix(entry, "? "); isNew {
			if !isGenerated(path) && len(l.untracked) < maxUntracked {
				l.untracked[path], changed = "", append(changed, path)
			}
			continue
		}
		about, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // the tag, the mode, the id and the stage
		if len(fields) != 4 {
			return listing{}, fmt.Errorf("git ls-files printed %q", entry)
		}
		l.tracked[path] = fields[2]
		if fields[0] == "C" || fields[0] == "M" {
			changed = append(changed, path)
		}
	}
	return l, o.hashChanged(root, l, changed)
}

// hashChanged puts in a listing the ids of the files that differ from the index.
func (o *observer) hashChanged(root string, l listing, changed []string) error {
	filesWith := func(path string) map[string]string {
		if _, isTracked := l.tracked[path]; isTracked {
			return l.tracked
		}
		return l.untracked
	}
	var regular []string
	for _, path := range changed {
		_, isTracked := l.tracked[path]
		info, err := os.Lstat(filepath.Join(root, path))
		switch {
		case err != nil, !isTracked && (info.IsDir() || info.Size() > maxUntrackedBytes):
			delete(filesWith(path), path)
		case info.Mode().IsRegular() && !strings.ContainsAny(path, "\"\r\n"):
			regular = append(regular, path)
		default:
			filesWith(path)[path] = stampOf(info)
		}
	}
	if len(regular) == 0 {
		return nil
	}
	ctx, cancel := o.gitContext()
	defer cancel()
	output, err := git.Command{Dir: root, Args: []string{"hash-object", "--stdin-paths"}, Stdin: strings.NewReader(strings.Join(regular, "\n") + "\n")}.Run(ctx)
	ids := strings.Fields(string(output))
	if err != nil || len(ids) != len(regular) {
		return errors.Join(err, errors.New("the changed files could not be hashed"))
	}
	for i, path := range regular {
		filesWith(path)[path] = ids[i]
	}
	return nil
}

// stampOf stands for a file's contents where they are not read.
func stampOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}

// listDirectory is listWorktree for a project that is not in git.
func listDirectory(root string) (listing, error) {
	l := listing{tracked: map[string]string{}}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(l.tracked) > maxUntracked:
			return errors.New("too many files")
		case entry.IsDir() && english.Among(entry.Name(), othersFolders+" .continuum"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "state.json"):
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			l.tracked[filepath.ToSlash(strings.TrimPrefix(path, root+string(filepath.Separator)))] = stampOf(info)
		}
		return err
	})
	return l, err
}

// projectOf returns the root of the worktree that holds a directory, of any repository; or "".
func (o *observer) projectOf(dir string) string {
	if dir == "" {
		return ""
	}
	worktree := o.worktreeOf(dir)
	if repository, err := git.Find(dir); err == nil && len(repository.Root) >= len(worktree) {
		return repository.Root
	}
	return worktree
}

// runsOn returns the steps that ran on exactly what a push sends, and the worktree that has that checked out.
// Of several refs, it returns the steps that ran on every one.
func (o *observer) runsOn(source pushSource) (worktree string, steps []Step) {
	root := o.projectOf(source.dir)
	if root == "" {
		return "", nil
	}
	for i, ref := range o.expanded(root, source.refs) {
		holder, files := o.filesOf(root, ref, source.added)
		var found []Step
		for _, run := range o.place.Notes.runs(cmp.Or(holder, root)) {
			if files != nil && run.Content.covers(files) {
				found = append(found, run.Steps...)
			}
		}
		if i == 0 {
			worktree, steps = holder, found
			continue
		}
		if holder != worktree {
			worktree = ""
		}
		steps = slices.DeleteFunc(steps, func(step Step) bool {
			return step.Proven && !slices.ContainsFunc(found, func(other Step) bool { return other.Proven && other.Line == step.Line })
		})
	}
	return worktree, steps
}

// expanded replaces a pattern of refs with the branches that have commits which no remote has.
func (o *observer) expanded(root string, refs []string) []string {
	if !slices.ContainsFunc(refs, func(ref string) bool { return strings.Contains(ref, "*") }) {
		return refs
	}
	output, err := o.runGit(root, "for-each-ref", "--format=%(refname:short) %(upstream:trackshort)", "refs/heads")
	if err != nil {
		return nil
	}
	refs = []string{"HEAD"}
	for line := range strings.Lines(string(output)) {
		if branch, standing, _ := strings.Cut(strings.TrimSpace(line), " "); standing != "=" && standing != "<" {
			refs = append(refs, branch)
		}
	}
	return refs
}

// filesOf returns the files that pushing a ref vouches for, and the worktree that has them, if one has.
// A branch that is checked out stands for its worktree's files, since the call may commit them first.
func (o *observer) filesOf(root, ref string, added []string) (worktree string, files map[string]string) {
	branch := strings.TrimPrefix(ref, "refs/heads/")
	if ref != "HEAD" && !hasGap(ref) && o.place.Revision == "" && branch != o.branchAt(root) {
		for _, other := range otherWorktrees(root) {
			if o.branchAt(other) == branch {
				return o.filesOf(other, "HEAD", added)
			}
		}
		// A ref that does not exist yet will be made from what is checked out.
		output, err := o.runGit(root, "rev-parse", ref+"^{tree}", "HEAD^{tree}")
		if trees := strings.Fields(string(output)); err == nil && len(trees) == 2 && trees[0] != trees[1] {
			return "", o.listTree(root, trees[0])
		}
	}
	l, err := o.listWorktree(root)
	if err != nil {
		return root, nil
	}
	for path, id := range l.untracked {
		if slices.ContainsFunc(added, func(dir string) bool { return holds(dir, filepath.Join(root, path)) }) {
			l.tracked[path] = id
		}
	}
	return root, l.tracked
}

func (o *observer) listTree(root, tree string) map[string]string {
	output, err := o.runGit(root, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil
	}
	files := map[string]string{}
	for _, entry := range git.Fields(output) {
		about, path, _ := strings.Cut(entry, "\t")
		files[path] = lastOf(strings.Fields(about))
	}
	return files
}
