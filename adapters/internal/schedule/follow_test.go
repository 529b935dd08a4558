package schedule

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"
)

func TestAFileIsFollowedHoweverItIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links")
	}
	write := func(path string) error { return os.WriteFile(path, []byte("text"), 0o600) }
	for name, c := range map[string]struct {
		file   string
		change func() error
	}{
		"in place":                       {"old/file", func() error { return write("old/file") }},
		"by a rename":                    {"old/file", func() error { return os.Rename("new/file", "old/file") }},
		"behind two links":               {"link", func() error { return write("old/file") }},
		"by turning a link, as pods":     {"link", func() error { return errors.Join(os.Symlink("new", "next"), os.Rename("next", "data")) }},
		"with its directory":             {"old/file", func() error { return errors.Join(os.Rename("old", "older"), os.Rename("new", "old")) }},
		"in a directory that is not yet": {"later/on/file", func() error { return os.MkdirAll("later/on", 0o700) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			f, err := newFollower(func(err error) { t.Error(err) })
			if err = errors.Join(err, os.Mkdir("old", 0o700), os.Mkdir("new", 0o700), write("old/file"), write("new/file"), os.Symlink("old", "data"), os.Symlink("data/file", "link")); err != nil {
				t.Fatal(err)
			}
			defer f.watcher.Close()
			changes := make(chan struct{}, 1)
			f.follow(changes, []string{c.file})
			if err := write("old/other"); err != nil {
				t.Fatal(err)
			}
			time.Sleep(20 * time.Millisecond)
			if len(changes) > 0 {
				t.Fatal("it woke for another file")
			}
			if err := c.change(); err != nil {
				t.Fatal(err)
			}
			select {
			case <-changes:
			case <-time.After(time.Minute):
				t.Error("the change was missed")
			}
		})
	}
}
