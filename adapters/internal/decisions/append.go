package decisions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/files"
	"continuum/adapters/scrub"
)

const (
	lockPath = cacheFolder + "/lock"
	lockWait = time.Minute

	attributesPath = ".gitattributes"
	unionMerge     = "merge=union"
)

// A writer holds the lock, sees the journal as it then is, and gathers lines to append.
type writer struct {
	*view
	now   string
	lines []byte
}

// write appends the lines that change gathers, all at once, unless it fails.
func (m *Memory) write(change func(*writer) error) error {
	unlock, err := m.lock()
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", JournalPath, err)
	}
	defer unlock()
	v, err := m.view(everything)
	if err != nil {
		return err
	}
	defer v.close()
	w := &writer{view: v, now: timeText(m.Now())}
	if err := change(w); err != nil || len(w.lines) == 0 {
		return err
	}
	if v.Covered+int64(len(w.lines)) >= MaxJournalBytes {
		return fmt.Errorf("cannot add to %s: %w", JournalPath, errTooLarge)
	}
	if err := mergeByUnion(v.root); err != nil {
		return fmt.Errorf("cannot add the line %q to %s, without which branches would conflict: %w", JournalPath+" "+unionMerge, attributesPath, withoutPath(err))
	}
	if err := appendLines(v.root, JournalPath, w.lines); err != nil {
		return fmt.Errorf("cannot add to %s: %w", JournalPath, withoutPath(err))
	}
	if v.journal == nil {
		syncFolders(v.root, folder, ".")
	}
	for line := range bytes.Lines(w.lines) {
		if d, _ := parse(trimLine(line)); d != nil {
			_ = writePage(v.root, d) // the decision is stored, and the Doctor reports a page that is out of date
		}
	}
	return nil
}

func (m *Memory) lock() (unlock func(), err error) {
	root, err := os.OpenRoot(m.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := errors.Join(makeCacheFolder(root), refuseLink(root, lockPath)); err != nil {
		return nil, err
	}
	lock, err := files.Acquire(context.Background(), filepath.Join(m.root, lockPath), files.LockOptions{Wait: lockWait, Create: 0o666})
	if errors.Is(err, files.ErrLockTimeout) {
		err = fmt.Errorf("another process has held %s for longer than the limit of one minute", lockPath)
	}
	return func() { _ = lock.Unlock() }, err
}

// add gathers one line. It is scrubbed whole, whatever was done to its parts. It goes
// before those that link to it, so a write that is cut short supersedes nothing in vain.
func add[T *Decision | tombstone](w *writer, record T) error {
	line, err := json.Marshal(record)
	line = scrub.JSON(line)
	if len(line) > maxLineBytes {
		return errors.New("a decision's line would be over the limit of 1 MiB; delete the decision, and log it again")
	}
	w.lines = slices.Concat(line, []byte("\n"), w.lines)
	return err
}

type tombstone struct {
	ID string `json:"id"`
	Revision
}

// appendLines makes one write, which starts on a line of its own even after one that was cut short.
func appendLines(root *os.Root, name string, lines []byte) error {
	if err := refuseLink(root, name); err != nil {
		return err
	}
	file, err := openRegular(root, name, os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if last := []byte{0}; err == nil && info.Size() > 0 {
		_, err = file.ReadAt(last, info.Size()-1)
		if last[0] != '\n' {
			lines = slices.Concat([]byte("\n"), lines)
		}
	}
	if err != nil {
		return err
	}
	if err = files.Append(file, lines); err != nil && info.Size() == 0 {
		_ = root.Remove(name) // it was made for these lines
	}
	return err
}

// syncFolders makes a new file's name durable, where the system can.
func syncFolders(root *os.Root, names ...string) {
	for _, name := range names {
		if folder, err := root.Open(name); err == nil {
			_, _ = folder.Sync(), folder.Close()
		}
	}
}

// mergeByUnion tells Git how to merge the journal, unless a line already does.
func mergeByUnion(root *os.Root) error {
	attributes, err := readFile(root, attributesPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(attributes) {
		words := strings.Fields(string(trimLine(line)))
		if len(words) > 1 && strings.TrimPrefix(words[0], "/") == JournalPath && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "merge=") }) {
			return nil
		}
	}
	return appendLines(root, attributesPath, []byte(JournalPath+" "+unionMerge+"\n"))
}
