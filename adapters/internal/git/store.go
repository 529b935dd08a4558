package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Store is where the history of a checkout, or of a bare repository, is kept.
type Store struct {
	GitDir, CommonDir string
	Prefix            string // of the directory that was asked about, within the checkout
}

// StoreOf asks git which repository it would read in a directory.
func StoreOf(ctx context.Context, dir string) (Store, error) {
	output, err := Read(ctx, dir, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-prefix")
	if err != nil {
		return Store{}, err
	}
	lines := strings.Split(string(output), "\n")
	if len(lines) != 4 {
		return Store{}, fmt.Errorf("git cannot name the repository of %q on one line", dir)
	}
	return Store{filepath.Clean(lines[0]), filepath.Clean(lines[1]), strings.TrimSuffix(lines[2], "/")}, nil
}

// Within reports whether a read would stay in the places that inside accepts.
// It would not in a worktree that was made from a repository elsewhere.
func (s Store) Within(inside func(path string) bool) bool {
	accepts := func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err == nil && inside(resolved)
	}
	if !accepts(s.GitDir) || !accepts(s.CommonDir) {
		return false
	}
	if info, err := os.Stat(filepath.Join(s.CommonDir, "objects", "info", "alternates")); err == nil && info.Size() > 0 {
		return false
	}
	for _, dir := range slices.Compact([]string{s.GitDir, s.CommonDir}) {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 && !strings.HasPrefix(path, filepath.Join(dir, "hooks")) {
				return fs.ErrPermission // where it leads there may be others
			}
			return err
		})
		if err != nil {
			return false
		}
	}
	return true
}
