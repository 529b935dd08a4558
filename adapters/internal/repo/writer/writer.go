// Package writer changes the files of a repository's memory: one writer at a
// time, never through a symbolic link, and all of a change or none of it.
package writer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
	"continuum/lang/plain"
)

const lockPatience = 30 * time.Second

// ErrUnsafe says that a path holds, or leads through, something that is never written to.
var ErrUnsafe = errors.New("only regular files in real directories are changed")

// A Refusal says why a well-formed request was turned down. Nothing was written.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Writer holds a worktree's lock.
type Writer struct {
	root string
	lock *files.Lock

	// Undone lists the files put back because an earlier change was cut short.
	Undone []string
}

// Open waits for the lock, and undoes any change that was cut short.
func Open(ctx context.Context, root string) (*Writer, error) {
	// The directory itself is locked, so nothing is written: an agent's sandbox may keep .git read-only.
	path, options := root, files.LockOptions{Wait: lockPatience}
	if runtime.GOOS == "windows" { // which locks only files
		path = filepath.Join(os.TempDir(), "continuum-"+digest([]byte(strings.ToLower(root)))+".lock")
		options.Create = 0o600
	}
	lock, err := files.Acquire(ctx, path, options)
	if errors.Is(err, files.ErrLockTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another command has been changing %s for %s; try again when it has ended", root, lockPatience)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the repository: %w", err)
	}
	w := &Writer{root: root, lock: lock}
	if w.Undone, err = w.recover(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close lets go of the lock.
func (w *Writer) Close() error { return w.lock.Close() }

// Manages reports whether a path, with slashes, is one that a Writer may change.
func Manages(path string) bool {
	top, _, nested := strings.Cut(path, "/")
	if _, err := filepath.Localize(path); err != nil || strings.Contains(strings.ToLower(path)+"/", "/.git/") {
		return false
	}
	if nested {
		return top == record.NotesDir || top == record.SkillsDir || top == ".claude" || top == ".codex"
	}
	return top == "AGENTS.md" || top == "CLAUDE.md"
}

// Read returns a file's bytes, which are nil only if it is absent.
func Read(root, path string) ([]byte, error) {
	at, parts := root, strings.Split(path, "/")
	for i, part := range parts {
		at = filepath.Join(at, part)
		info, err := os.Lstat(at)
		problem, last := "", i == len(parts)-1
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			problem = "a symbolic link"
		case !last && !info.IsDir():
			problem = "not a directory"
		case last && !info.Mode().IsRegular():
			problem = "not a regular file"
		case last && info.Size() > markdown.MaxBytes:
			return nil, tooLarge(path)
		}
		if problem != "" {
			return nil, fmt.Errorf("%s is %s: %w", strings.Join(parts[:i+1], "/"), problem, ErrUnsafe)
		}
	}
	content, err := os.ReadFile(at)
	if content == nil && err == nil {
		content = []byte{}
	}
	return content, err
}

func tooLarge(path string) error {
	return fmt.Errorf("%s is over the limit of %d MiB", plain.Quoted(path), markdown.MaxBytes>>20)
}
