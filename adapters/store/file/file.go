package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/files"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

const (
	privateFile   = 0o600
	privateFolder = 0o700
)

// A Backend is one state.json and the files beside it.
type Backend struct {
	// LockWait replaces store.LockWait.
	LockWait time.Duration
	// TraceDelay is how long the trace files of a burst of violations may wait.
	TraceDelay time.Duration

	path, name string
	// All files are opened through the directory, so a link cannot lead out of it.
	folder *os.Root
	lock   *files.Lock
	state  *os.File
	log    *os.File
	write  bool

	version   int      // of the format, as state.json says
	recorded  position // what state.json says
	sealed    position // the end of the sealed records, after which the log starts
	logOffset int64    // a position's Bytes, less its offset in the log's file
	segments  []span   // as they were last listed
	seen      position // the furthest that this process has known the log to reach
	unsynced  position // the end of its last commit, if that was noSync
	inherited jsontext.Value
	tail
	index        index
	burst        traceBurst
	damagedIndex fs.FileInfo // of an index that must not be used again, or nil
}

// New returns the backend for a state.json. It touches nothing until Begin.
func New(path string) (*Backend, error) {
	resolved, err := Resolve(path)
	if err != nil {
		return nil, err
	}
	return &Backend{LockWait: store.LockWait, TraceDelay: traceDelay, path: resolved, name: filepath.Base(resolved)}, nil
}

// Resolve returns the absolute path that a state's path leads to, through
// links, though its last directories may not exist yet. So all names for one state
// share one lock.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + string(filepath.Separator) + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", fmt.Errorf("%s is a link to something that does not exist", path)
	}
	if clean := filepath.Clean(path); clean != path {
		return Resolve(clean) // missing/../link leads somewhere after all
	}
	if filepath.Dir(path) == path {
		return "", err
	}
	parent, err := Resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Path returns the resolved path of state.json.
func (b *Backend) Path() string { return b.path }

func (b *Backend) folderPath() string { return filepath.Dir(b.path) }
func (b *Backend) logName() string    { return b.name + ".log" }

// Begin takes the lock, and catches up with what others have committed.
func (b *Backend) Begin(write bool) (store.Session, error) {
	b.write = write
	err := b.acquire()
	if err == nil {
		err = b.open()
	}
	if err == nil {
		err = b.catchUp()
	}
	if err != nil {
		b.index.close()
		b.End()
		b.tail = tail{}
		return nil, err
	}
	b.seen = b.end
	if write && b.isIndexDue() {
		_ = b.checkpoint() // if that fails, so will the commit's, which warns
	}
	if write {
		b.catchUpTraces()
	}
	return session{b}, nil
}

func (b *Backend) acquire() error {
	folder := b.folderPath()
	var err error
	if b.folder, err = os.OpenRoot(folder); errors.Is(err, fs.ErrNotExist) && b.write && b.seen.Records == 0 {
		if err = makeFolder(folder); err == nil {
			b.folder, err = os.OpenRoot(folder)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return b.noState()
	}
	if err != nil {
		return err
	}
	info, err := b.folder.Lstat(b.name + ".lock")
	switch {
	case errors.Is(err, fs.ErrNotExist) && !b.write:
		return nil // nobody has written here
	case errors.Is(err, fs.ErrNotExist):
		// Leave no lock file beside something that is not a state.
		if content, err := b.readState(); err == nil {
			if _, _, err := b.parseState(content); err != nil {
				return err
			}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s.lock is not a regular file", b.path)
	}
	return b.wait()
}

func (b *Backend) wait() (err error) {
	b.lock, err = files.Acquire(context.Background(), b.path+".lock", files.LockOptions{Shared: !b.write, Wait: b.LockWait, Create: privateFile})
	if errors.Is(err, files.ErrLockTimeout) {
		return fmt.Errorf("another process has held %s.lock for longer than the limit of %v; find and stop it, and do not delete the file", b.path, b.LockWait)
	}
	return err
}

func (b *Backend) noState() error {
	if b.seen.Records > 0 {
		return b.wentBack()
	}
	return fmt.Errorf("%s: %w", b.path, store.ErrNoState)
}

func (b *Backend) wentBack() error {
	return fmt.Errorf("%s had %d records, and has been deleted or replaced by an older one; restore it, or restart this process if that was meant", b.path, b.seen.Records)
}

// stillLocked guards against a lock file that was deleted while it was held,
// which lets a second writer in.
func (b *Backend) stillLocked() error {
	held, err := b.lock.Stat()
	if err != nil {
		return err
	}
	if named, err := b.folder.Lstat(b.name + ".lock"); err != nil || !os.SameFile(held, named) {
		return fmt.Errorf("nothing was recorded: %s.lock was deleted while it was held", b.path)
	}
	return nil
}

// makeFolder makes a directory whose name will outlast a power cut.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) {
		if err := makeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, privateFolder); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

// End lets go of the lock and the files. What has been read stays in memory.
func (b *Backend) End() {
	b.index.release()
	// Whatever had to be durable has been synced.
	for _, file := range []**os.File{&b.state, &b.log} {
		if *file != nil {
			_ = (*file).Close()
			*file = nil
		}
	}
	if b.lock != nil {
		_ = b.lock.Close()
	}
	if b.folder != nil {
		_ = b.folder.Close()
	}
	b.lock, b.folder = nil, nil
}

// Close syncs what was committed noSync, writes the trace files that are owed, and lets go of the index.
func (b *Backend) Close() (err error) {
	if b.unsynced.Records > 0 || b.OwesTraces() {
		b.unsynced, b.burst.checked = position{}, false
		if _, err = b.Begin(true); err == nil {
			b.End()
		}
	}
	b.index.close()
	return err
}

// damaged words an error that a person must look into.
func (b *Backend) damaged(format string, args ...any) error {
	return fmt.Errorf("%w; nothing was changed. Restore the directory from a backup, or run: continuum audit repair --state %s --by NAME --reason TEXT",
		fmt.Errorf(format, args...), plain.ShellWord(b.path))
}
