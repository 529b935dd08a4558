package toolcall

import (
	"os"
	"path/filepath"
	"strings"

	"continuum/adapters/internal/git"
)

// A Place is where calls are made. Relative paths in it are from the current directory.
type Place struct {
	Root      string   // of the repository
	Folder    string   // where a call's relative paths start; by default, Root
	GateFiles []string // the policy, and the files of its state

	// RootIsResolved says that Root is absolute and has no links in it, which saves a system call for each of its parts.
	RootIsResolved bool

	// Wants reports whether a rule reads a key of the document. Facts that take time or
	// space are left out unless one does. If it is nil, every fact is wanted.
	Wants func(key string) bool
	Notes Notes // without them, no file is the agent's own, and no tests have run
	// Revision, if it is set, stands for what the worktree holds. A replay of past calls sets it.
	Revision string
}

// RepositoryOf returns the root of the repository that holds a directory, or else the directory itself.
// A home directory that is kept in git is not the repository of all that lies in it.
func RepositoryOf(folder string) (root string, found bool) {
	home, _ := os.UserHomeDir()
	if repository, err := git.Find(folder); err == nil && repository.Root != (links{}).resolve(home) {
		return repository.Root, true
	}
	folder, _ = filepath.Abs(folder) // with no current directory, nothing can be said
	return links{}.resolve(folder), false
}

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

// links holds the symbolic links that a call will have made by the time it uses them.
type links map[string]string

// resolve follows the links in an absolute path, as opening it would. Unlike
// filepath.EvalSymlinks it takes paths that do not exist yet, and links to them.
func (made links) resolve(path string) string {
	volume := filepath.VolumeName(path)
	at, rest := volume+string(filepath.Separator), filepath.ToSlash(path[len(volume):])
	for followed, missing := 0, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		if name == "" || name == "." || name == ".." {
			at = next
			if name == ".." {
				missing = max(0, missing-1)
			}
			continue
		}
		target, isLink := made[next]
		// What these lead to depends on the process that asks.
		if own := next == "/dev" || strings.HasPrefix(next, "/dev/") || strings.HasPrefix(next, "/proc/"); !isLink && !own && missing == 0 {
			var err error
			if target, err = os.Readlink(next); os.IsNotExist(err) {
				missing++
			}
			isLink = err == nil
		} else if missing > 0 {
			missing++
		}
		if !isLink || followed == maxLinks {
			at = next
			continue
		}
		followed, missing = followed+1, 0
		if isRooted(target) {
			volume = filepath.VolumeName(target)
			at, target = volume+string(filepath.Separator), target[len(volume):]
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return at
}

// entry is resolve for removing or renaming, which act on a link itself.
func (made links) entry(path string) string {
	folder, name := filepath.Split(path)
	if name == "" || name == "." || name == ".." {
		return made.resolve(path)
	}
	return filepath.Join(made.resolve(folder), name)
}

// isRooted is filepath.IsAbs, and on Windows also holds for a path with no drive.
func isRooted(path string) bool {
	return filepath.IsAbs(path) || path != "" && os.IsPathSeparator(path[0])
}

// join does not clean the path: after a link, ".." leads elsewhere than it seems to.
func join(folder, path string) string {
	if isRooted(path) {
		return path
	}
	return folder + string(filepath.Separator) + path
}

// within returns the path from a directory to what is in it.
func within(folder, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
