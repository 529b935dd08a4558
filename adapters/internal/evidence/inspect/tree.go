package inspect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/git"
	"continuum/lang/english"
)

// WorkingTree stands in place of a commit's id when the files were read from the disk.
const WorkingTree = "working-tree"

// A Tree is the files that are inspected: a [*git.Commit] or a [*Directory].
type Tree interface {
	Entries(ctx context.Context) ([]git.Entry, error)
	// Contents returns, by path, those of some files that have at most so many bytes.
	Contents(ctx context.Context, entries []git.Entry, most int) (map[string][]byte, error)
	Close() error
}

// A Directory is files as they are on the disk. No link is followed.
type Directory struct {
	*os.Root
	IsCheckout bool // so Git says which files are ignored
}

const maxEntries = 500_000

// hiddenMode marks a directory that is not entered, so that the reply can name it.
const hiddenMode = "hidden"

// Entries lists every path. Outside a checkout it leaves out hidden directories, which hold tools' own data, but for .github.
func (d *Directory) Entries(ctx context.Context) (entries []git.Entry, err error) {
	add := func(name string, mode fs.FileMode) {
		switch {
		case mode.IsRegular():
			entries = append(entries, git.Entry{Path: name})
		case mode.IsDir():
			entries = append(entries, git.Entry{Path: name, Mode: git.SubmoduleMode})
		case mode&fs.ModeSymlink != 0:
			entries = append(entries, git.Entry{Path: name, Mode: git.LinkMode})
		}
	}
	if d.IsCheckout {
		listing, err := git.Read(ctx, d.Name(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		for _, name := range slices.Compact(slices.Sorted(slices.Values(git.Fields(listing)))) {
			if info, err := d.Lstat(name); err == nil { // it may have been deleted
				add(strings.TrimSuffix(name, "/"), info.Mode())
			}
		}
		return entries, err
	}
	err = fs.WalkDir(d.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(entries) > maxEntries:
			return fmt.Errorf("the directory is over the limit of %d files", maxEntries)
		case !entry.IsDir():
			add(name, entry.Type())
		case entry.Name()[0] == '.' && !english.Among(entry.Name(), ". .github"):
			entries = append(entries, git.Entry{Path: name, Mode: hiddenMode})
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return entries, err
}

// Contents reads some files.
func (d *Directory) Contents(ctx context.Context, entries []git.Entry, most int) (map[string][]byte, error) {
	contents, total := map[string][]byte{}, 0
	for _, entry := range entries {
		content, _, err := files.ReadRegular(d.Root, entry.Path, int64(most))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(content) <= most {
			contents[entry.Path], total = content, total+len(content)
		}
		if total > git.DefaultMaxOutput {
			return nil, git.ErrTooMuchOutput
		}
	}
	return contents, nil
}
