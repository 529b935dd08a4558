package tests

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"continuum/adapters/scrub"
)

// A fake secret is put together when its test runs, so whatever is found here is real, or a false alarm.
func TestTheScrubberChangesNothingInThisProject(t *testing.T) {
	root, files := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".continuum", ".venv", "node_modules", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(root, name)
		if err != nil || bytes.IndexByte(text, 0) >= 0 {
			return err
		}
		files++
		for _, found := range scrub.Find(string(text)) {
			t.Errorf("%s:%d: %s", name, 1+strings.Count(string(text[:found.Start]), "\n"), found.Rule)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
