package input

import (
	"iter"
	"os"
)

// Files yields the paths that are not folders, and the wanted files under those
// that are. A folder with none is yielded with ErrEmptyFolder.
func Files(paths []string, wanted func(path string) bool) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, path := range paths {
			if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
				if !yield(path, nil) {
					return
				}
				continue
			}
			w := folderWalk{yield: func(s source) bool { return yield(s.path, s.err) }, wanted: wanted, visited: map[string]bool{}}
			if !w.folder(path) || !w.found && !yield(path, ErrEmptyFolder) {
				return
			}
		}
	}
}
