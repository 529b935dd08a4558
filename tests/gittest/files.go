package gittest

import (
	"io/fs"
	"os"
	"testing"
)

// Files returns the content of every regular file under dir, outside .git, by its path with slashes.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree, files := os.DirFS(dir), map[string]string{}
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = fs.ReadFile(tree, path)
			files[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
