package input

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files yields the paths that are not directories, and the wanted files under
// those that are. A directory with none is yielded with ErrEmptyFolder.
func Files(paths []string, wanted func(path string) bool) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, path := range paths {
			if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
				if !yield(path, nil) {
					return
				}
				continue
			}
			w := directoryWalk{
				wanted: wanted,
				enters: func(string) (string, bool) { return "", true },
				yield:  func(path string, _ int64, err error) bool { return yield(path, err) },
			}
			if !w.walk(path) || !w.found && !yield(path, ErrEmptyFolder) {
				return
			}
		}
	}
}

// A directoryWalk follows links and enters hidden directories, since what it
// left out would pass unchecked.
type directoryWalk struct {
	// enters says whether to read a directory. One that links lead to more than
	// once is read once for each role that this gives it.
	enters func(path string) (role string, enter bool)
	// wanted is asked just before a file is yielded.
	wanted func(path string) bool
	yield  func(path string, size int64, err error) bool
	except fs.FileInfo

	visited map[[2]string]bool
	found   bool
}

func (w *directoryWalk) walk(root string) bool {
	w.visited = map[[2]string]bool{}
	return w.directory(root, "")
}

func (w *directoryWalk) emit(path string, size int64, err error) bool {
	w.found = true
	return w.yield(path, size, err)
}

// directory reads one whose path without links is resolved, or "" if that is not known.
func (w *directoryWalk) directory(path, resolved string) bool {
	role, enter := w.enters(path)
	if !enter {
		return true
	}
	if resolved == "" {
		absolute, err := filepath.Abs(path)
		if err == nil {
			resolved, err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return w.emit(path, 0, err)
		}
	}
	if w.visited[[2]string{resolved, role}] {
		return true
	}
	w.visited[[2]string{resolved, role}] = true
	entries, err := os.ReadDir(path)
	if err != nil && !w.emit(path, 0, err) {
		return false
	}
	for _, entry := range entries {
		more, inner := true, filepath.Join(path, entry.Name())
		switch {
		case entry.Name() == ".git":
		case entry.IsDir():
			more = w.directory(inner, filepath.Join(resolved, entry.Name()))
		case entry.Type()&fs.ModeSymlink != 0:
			more = w.link(inner, entries)
		case w.wanted(inner):
			info, err := entry.Info()
			more = w.file(inner, info, err, entries)
		}
		if !more {
			return false
		}
	}
	return true
}

func (w *directoryWalk) link(path string, siblings []fs.DirEntry) bool {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return w.directory(path, "")
	case w.wanted(path):
		return w.file(path, info, err, siblings)
	case errors.Is(err, os.ErrPermission): // it may be a directory
		if _, enter := w.enters(path); enter {
			return w.emit(path, 0, err)
		}
	}
	return true
}

func (w *directoryWalk) file(path string, info fs.FileInfo, err error, siblings []fs.DirEntry) bool {
	switch {
	case err != nil:
		return w.emit(path, 0, err)
	case os.SameFile(info, w.except) || isState(filepath.Base(path), siblings):
		return true
	case !info.Mode().IsRegular():
		return w.emit(path, 0, errors.New("this is not a regular file"))
	}
	return w.emit(path, info.Size(), nil)
}

// isState recognises a state.json by the files that are kept beside it.
func isState(name string, siblings []fs.DirEntry) bool {
	has := func(name string) bool {
		_, found := slices.BinarySearchFunc(siblings, name, func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) })
		return found
	}
	return has(name+".lock") && has(name+".log")
}
