package decisions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// The files, from a project's root.
const (
	folder      = ".continuity"
	JournalPath = folder + "/decisions.jsonl"
	cacheFolder = folder + "/cache"
	linksPath   = folder + "/code-links.json"
)

// MaxJournalBytes is about 250,000 decisions of the usual size.
const MaxJournalBytes = 256 << 20

// An Embedder gives each text a vector of length one.
type Embedder interface {
	Embed(texts []string) ([][]float32, error)
}

// Options are a Memory's surroundings. The zero value works.
type Options struct {
	Embedder Embedder // without one, only words are compared
	Source   string   // recorded with what is written, such as "cli"
	// Progress, unless it is nil, hears how far the embedding of many decisions has come.
	Progress func(done, total int)
	Now      func() time.Time
}

// A Memory is one project's decisions. It sees every change to the journal,
// whoever makes it, and goroutines may share it.
type Memory struct {
	root string
	Options

	mutex   sync.Mutex
	index   *index
	misled  atomic.Bool
	vectors vectorStore
}

// Open returns the memory of the project whose root is the given absolute
// path. It touches no file, and no later call follows a link out of that root.
func Open(root string, options Options) *Memory {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Memory{root: root, Options: options}
}

// RootOf returns the nearest directory, from an absolute one upwards, that has a
// journal or is a Git worktree; or else the directory itself.
func RootOf(start string) (root string, hasJournal bool) {
	for root = start; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, JournalPath)); err == nil {
			return root, true
		}
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root, false
		}
		if root == filepath.Dir(root) {
			return start, false
		}
	}
}

// Root returns the project's root.
func (m *Memory) Root() string { return m.root }

// A view is the journal as it was at one moment. It lasts for one call, so that
// between calls Git is free to replace the file.
type view struct {
	*index
	root    *os.Root
	journal *os.File // nil if there is none
	// misled is set when a line is not where the index says.
	misled *atomic.Bool
}

func (v *view) close() {
	_, _ = v.journal.Close(), v.root.Close() // nothing was written
}

// A depth is how much of the index a call needs.
type depth bool

const (
	linksOnly  depth = false
	everything depth = true
)

func (m *Memory) view(need depth) (*view, error) {
	root, err := os.OpenRoot(m.root)
	if err != nil {
		return nil, err
	}
	v := &view{index: new(index), root: root, misled: &m.misled}
	if v.journal, err = openRegular(root, JournalPath, os.O_RDONLY); errors.Is(err, fs.ErrNotExist) {
		return v, nil
	} else if err == nil {
		v.index, err = m.indexOf(v, need)
	}
	if err != nil {
		v.close()
		return nil, fmt.Errorf("cannot read %s: %w", JournalPath, withoutPath(err))
	}
	return v, nil
}

// openRegular does not wait on a named pipe.
func openRegular(root *os.Root, name string, flags int) (*os.File, error) {
	file, err := root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("it is not a regular file"), err, file.Close())
	}
	return file, nil
}

func readFile(root *os.Root, name string) ([]byte, error) {
	file, err := openRegular(root, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file)
}

func readAll(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxJournalBytes {
		return nil, errTooLarge
	}
	data := make([]byte, info.Size())
	if _, err := file.ReadAt(data, 0); errors.Is(err, io.EOF) {
		return nil, errChanged
	} else if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("it is saved as UTF-16, which Git cannot merge; save it as UTF-8")
	}
	return data, nil
}

func withoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}

var (
	errChanged  = errors.New("it was rewritten while it was being read; try again")
	errTooLarge = errors.New("it is over the limit of 256 MiB")
)

// indexOf returns an index of the open journal. One that was made earlier is
// used only if the file is untouched, or still starts with the bytes it was made from.
func (m *Memory) indexOf(v *view, need depth) (*index, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	clock := time.Now()
	now, err := stampOf(v.journal)
	if err != nil {
		return nil, err
	}
	current := func(ix *index) bool { return ix != nil && ix.Trusted && ix.Stamp == now }
	if m.misled.Swap(false) {
		m.index = nil
	}
	known := m.index
	if known == nil || known.depth == linksOnly && (need == everything || !current(known)) {
		known = loadIndex(v.root, need)
	}
	if !current(known) {
		if known != nil && known.depth == linksOnly {
			known = loadIndex(v.root, everything)
		}
		data, err := readAll(v.journal)
		if err != nil {
			return nil, err
		}
		next := known.updated(m.root, data)
		next.Stamp, next.Trusted = now, now.olderThanATick(clock) && now.Size == int64(len(data))
		if known == nil || next.header != known.header {
			_ = next.save(v.root) // a cache that cannot be kept only costs time
		}
		known = next
	}
	m.index = known
	return known, nil
}

// A stamp changes whenever a file does, unless both happen in one tick of the file system's clock.
type stamp struct {
	Size              int64
	Modified, Changed int64 // nanoseconds
	File              uint64
}

func (s stamp) olderThanATick(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.Changed%1e7 == 0 { // so it may count whole seconds, or pairs of them
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.Changed)).Abs() > tick
}

// read returns the decision on a row, from the journal itself.
func (v *view) read(row rowNumber) (*Decision, error) {
	at := v.places[row]
	line := make([]byte, at.Length)
	if _, err := v.journal.ReadAt(line, int64(at.Offset)); err == nil {
		if d, _ := parse(line); d != nil && (v.depth == linksOnly || d.ID == v.id(row)) {
			return d, nil
		}
	}
	// If the index is what is wrong, trying again must not meet it.
	_ = v.root.Remove(indexPath)
	v.misled.Store(true)
	return nil, fmt.Errorf("cannot read %s: %w", JournalPath, errChanged)
}

// readEach returns what convert makes of the decisions on some rows.
func readEach[T any](v *view, rows []rowNumber, convert func(*Decision) T) ([]T, error) {
	all := make([]T, len(rows))
	for i, row := range rows {
		d, err := v.read(row)
		if err != nil {
			return nil, err
		}
		all[i] = convert(d)
	}
	return all, nil
}

// shortID is how much of a UUID is shown, and names it in another decision's text.
const shortID = 8

// ShortID returns the start of a UUID, and any other id whole.
func ShortID(id string) string {
	if len(id) == 36 && id[shortID] == '-' && strings.Count(id, "-") == 4 {
		return id[:shortID]
	}
	return id
}

// find returns the winning row of the decision with an id, or of the only one whose id starts so.
func (v *view) find(id string) (rowNumber, error) {
	const shortestPrefix = 4
	var found []rowNumber
	for row := range v.rows() {
		switch own := v.id(row); {
		case v.places[row].Standing == overtaken:
		case own == id:
			return row, nil
		case len(id) >= shortestPrefix && strings.HasPrefix(own, id) && ShortID(own) != own:
			found = append(found, row)
		}
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("there is no decision %s", plain.Quoted(id))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%d ids start with %s, such as %s and %s; give more of it", len(found), plain.Quoted(id), v.id(found[0]), v.id(found[1]))
}

// findLive is find, for a decision that must not be deleted.
func (v *view) findLive(id string) (rowNumber, error) {
	row, err := v.find(id)
	if err == nil && !v.live(row) {
		err = fmt.Errorf("the decision %s is deleted; an update with restore brings it back", plain.Quoted(id))
	}
	return row, err
}

// A Report starts every answer.
type Report struct {
	OK bool `json:"ok"`
	// Notices say what is wrong in the journal, and what was done differently than asked.
	Notices []string `json:"notices,omitempty"`
}

func (r *Report) notice(format string, args ...any) {
	r.Notices = append(r.Notices, fmt.Sprintf(format, args...))
}

// mostNotices of one kind are given.
const mostNotices = 10

func (v *view) report() Report {
	r := Report{OK: true}
	for _, f := range v.flaws[:min(mostNotices, len(v.flaws))] {
		r.notice("%s: line %d is skipped: %s", JournalPath, f.Line, f.Cause)
	}
	if more := len(v.flaws) - mostNotices; more > 0 {
		r.notice("%s: and %s skipped", JournalPath, english.Count(more, "more line"))
	}
	for _, row := range v.hidden[:min(mostNotices, len(v.hidden))] {
		r.notice("%s: line %d is hidden: two edits of %s are both revision %d; show the decision to compare them, and update or delete it to settle this",
			JournalPath, v.details[row].Line, plain.Escaped(ShortID(v.id(row))), v.details[row].Rev)
	}
	if more := len(v.hidden) - mostNotices; more > 0 {
		r.notice("%s: and %s hidden", JournalPath, english.Count(more, "more edit"))
	}
	conflicts := v.conflicts()
	for _, c := range conflicts[:min(mostNotices, len(conflicts))] {
		r.notice("%s: %s", JournalPath, v.describe(c))
	}
	return r
}
