package input

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

// A source is one file to read, or the reason that it cannot be.
type source struct {
	path   string
	format Format
	err    error
}

var errUnknownFormat = errors.New("its name does not say what it holds; end it in .json, .jsonl or .yaml, or give --input")

func (s Sources) walk(yield func(source) bool) {
	paths := s.Paths
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	except, _ := os.Stat(s.Except)
	for _, path := range paths {
		next := source{path: path, format: formatOf(path)}
		if next.format == "" && (path == "-" || s.Format != "") {
			next.format = cmp.Or(s.Format, JSON)
			if next.format == JSON {
				next.format = JSONValues
			}
		}
		if path != "-" {
			var info os.FileInfo
			info, next.err = os.Stat(path)
			if next.err == nil && info.IsDir() {
				w := folderWalk{yield: yield, wanted: isDocument, except: except, visited: map[string]bool{}}
				if !w.folder(path) || !w.found && !yield(source{path: path, err: ErrEmptyFolder}) {
					return
				}
				continue
			}
		}
		if next.err == nil && next.format == "" {
			next.err = errUnknownFormat
		}
		if !yield(next) {
			return
		}
	}
}

// A folderWalk follows links and enters hidden folders, since what it left out
// would pass unchecked.
type folderWalk struct {
	yield   func(source) bool
	wanted  func(path string) bool
	except  os.FileInfo
	visited map[string]bool
	found   bool
}

func (w *folderWalk) emit(next source) bool {
	w.found = true
	return w.yield(next)
}

func (w *folderWalk) folder(path string) bool {
	absolute, _ := filepath.Abs(path)
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return w.emit(source{path: path, err: err})
	}
	if w.visited[resolved] {
		return true
	}
	w.visited[resolved] = true
	entries, err := os.ReadDir(path)
	if err != nil && !w.emit(source{path: path, err: err}) {
		return false
	}
	for _, entry := range entries {
		if entry.Name() != ".git" && !w.entry(filepath.Join(path, entry.Name())) {
			return false
		}
	}
	return true
}

func (w *folderWalk) entry(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return w.folder(path)
	case !w.wanted(path) && !errors.Is(err, os.ErrPermission) || err == nil && os.SameFile(info, w.except) || isState(path):
		return true
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("this is not a regular file")
	}
	return w.emit(source{path, formatOf(path), err})
}

func isDocument(path string) bool { return formatOf(path) != "" }

// isState recognises a state.json by the files that are kept beside it.
func isState(path string) bool {
	_, noLock := os.Lstat(path + ".lock")
	if noLock != nil {
		return false
	}
	_, noLog := os.Lstat(path + ".log")
	return noLog == nil
}
