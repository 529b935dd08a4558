package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// A span is the records that a segment's file holds, as its name says.
type span struct{ first, last int64 }

func (b *Backend) sealedName() string { return b.name + ".sealed" }

func (b *Backend) segmentName(s span) string {
	return filepath.Join(b.sealedName(), fmt.Sprintf("%012d-%012d", s.first, s.last))
}

// listSegments finds the segments. A segment that a wider one covers was about to
// be removed when its writer died, and a writer removes it now.
func (b *Backend) listSegments() error {
	b.segments = nil
	directory, err := b.folder.Open(b.sealedName())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return b.named(err, b.sealedName())
	}
	defer directory.Close()
	names, err := directory.Readdirnames(0)
	var spans []span
	for _, name := range names {
		from, to, _ := strings.Cut(name, "-")
		first, badFirst := strconv.ParseInt(from, 10, 64)
		last, badLast := strconv.ParseInt(to, 10, 64)
		if badFirst == nil && badLast == nil {
			spans = append(spans, span{first, last})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last)) })
	for _, s := range spans {
		if n := len(b.segments); n == 0 || s.last > b.segments[n-1].last {
			b.segments = append(b.segments, s)
		} else if b.write {
			err = errors.Join(err, b.folder.Remove(b.segmentName(s)))
		}
	}
	return err
}

// withSegment opens the segment that holds a record.
func (b *Backend) withSegment(number int64, use func(span, *os.File, *store.Segment) error) error {
	for _, listAgain := range [...]bool{false, true} { // another process may have changed them
		if listAgain {
			if err := b.listSegments(); err != nil {
				return err
			}
		}
		at := sort.Search(len(b.segments), func(i int) bool { return b.segments[i].last >= number })
		if at == len(b.segments) || b.segments[at].first > number {
			continue
		}
		s := b.segments[at]
		if err := b.openSegment(s, use); !errors.Is(err, errNoSegment) {
			return err
		}
	}
	return b.damaged("%s.sealed has no file with record %d", b.path, number)
}

var errNoSegment = errors.New("the segment is gone")

func (b *Backend) openSegment(s span, use func(span, *os.File, *store.Segment) error) error {
	file, err := b.openToRead(b.segmentName(s))
	if errors.Is(err, fs.ErrNotExist) {
		return errNoSegment
	} else if err != nil {
		return b.named(err, b.segmentName(s))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	segment, err := store.OpenSegment(file, info.Size())
	if err == nil && (segment.Blocks[0].After.Records != s.first-1 || segment.Blocks[len(segment.Blocks)-1].Last.Records != s.last) {
		err = errors.New("it does not hold the records that its name gives")
	}
	if err != nil {
		return b.badSegment(s, err)
	}
	return use(s, file, segment)
}

func (b *Backend) badSegment(s span, cause error) error {
	return b.damaged("in %s, %w", filepath.Join(b.folderPath(), b.segmentName(s)), cause)
}

// sealedBlock returns the lines of the block that holds a record.
func (b *Backend) sealedBlock(number int64) (lines [][]byte, err error) {
	err = b.withSegment(number, func(s span, _ *os.File, segment *store.Segment) error {
		if lines, err = segment.Read(segment.From(number)[0]); err != nil {
			return b.badSegment(s, err)
		}
		return nil
	})
	return lines, err
}

// segmentLines visits the lines of one segment from a record, and returns the segment's last record.
func (b *Backend) segmentLines(first int64, visit func([]byte) error) (last int64, err error) {
	err = b.withSegment(first, func(s span, file *os.File, segment *store.Segment) error {
		last = s.last
		var stopped error
		err := segment.Lines(first, func(line []byte) error {
			stopped = visit(line)
			return stopped
		})
		if first == s.first && (err == nil || stopped != nil) {
			if damage := checkParity(file); damage != nil {
				return b.badSegment(s, damage)
			}
		}
		if err != nil && stopped == nil {
			return b.badSegment(s, err)
		}
		return err
	})
	return last, err
}

// sealedLines visits the sealed lines from a record.
func (b *Backend) sealedLines(first int64, visit func([]byte) error) error {
	for first <= b.sealed.Records {
		last, err := b.segmentLines(first, visit)
		if err != nil {
			return err
		}
		if last > b.sealed.Records {
			return b.damaged("%s.log and %s.sealed overlap: one of them has been restored alone", b.path, b.name)
		}
		first = last + 1
	}
	return nil
}

// writeSegment stores a segment, and then removes those that it covers.
func (b *Backend) writeSegment(first int64, w *store.SegmentWriter) error {
	if err := makeFolder(filepath.Join(b.folderPath(), b.sealedName())); err != nil {
		return err
	}
	if err := b.replace(b.segmentName(span{first, w.Head().Records}), withParity(w.Bytes()), privateFile); err != nil {
		return err
	}
	return b.listSegments()
}

// segmentBytes is how much of the log is sealed at once. It grows with the log,
// so that the files stay few and the part that is not compressed stays a small share.
func (b *Backend) segmentBytes() int64 {
	const least, most, share = 2 << 20, 16 << 20, 128
	return min(max(b.end.Bytes/share, least), most)
}

// seal moves the log into segments. It leaves a log that is too long to seal in
// a moment, as one from format 1 can be, for the next commits to go on with.
func (b *Backend) seal() error {
	const patience = time.Second
	if err := b.checkpoint(); err != nil {
		return err
	}
	done, err := b.preparedSegments()
	for deadline := time.Now().Add(patience); err == nil && done != b.end; {
		if time.Now().After(deadline) {
			return nil
		}
		done, err = b.prepareSegment(done)
	}
	if err == nil {
		err = b.replaceLog(bytes.NewReader(b.end.header()))
	}
	if err != nil {
		return fmt.Errorf("the log cannot be compressed: %w", err)
	}
	b.sealed, b.logOffset = b.end, b.end.Bytes-headerLength
	return nil
}

// preparedSegments returns how far an earlier call of seal got, and removes any segment that is not of this log.
func (b *Backend) preparedSegments() (done position, err error) {
	done = b.sealed
	if err := b.listSegments(); err != nil {
		return done, err
	}
	for _, s := range b.segments {
		if s.first <= b.sealed.Records {
			continue
		}
		reached := b.end
		stale := s.first != done.Records+1 || s.last > b.end.Records || b.openSegment(s, func(_ span, file *os.File, segment *store.Segment) (err error) {
			reached.Head = segment.Blocks[len(segment.Blocks)-1].Last
			if s.last < b.end.Records {
				reached.Bytes, err = b.offsetOf(s.last + 1)
			}
			return errors.Join(err, checkParity(file))
		}) != nil
		if !stale && b.holds(reached) {
			done = reached
		} else if err := b.folder.Remove(b.segmentName(s)); err != nil {
			return done, err
		}
	}
	return done, nil
}

func (b *Backend) prepareSegment(after position) (position, error) {
	w, enough := store.NewSegmentWriter(after.Head), b.segmentBytes()*5/4
	err := b.lines(after.Bytes, b.end.Bytes, func(line []byte) error {
		if err := w.Add(line); err != nil {
			return b.damaged("in %s.log, %w", b.path, err)
		}
		if int64(w.Size()) >= enough {
			return io.EOF
		}
		return nil
	})
	if err == nil && w.Head() != b.end.Head {
		err = b.damaged("%s.log ends before record %d", b.path, b.end.Records)
	}
	if err == nil || errors.Is(err, io.EOF) {
		err = b.writeSegment(after.Records+1, w)
	}
	return position{w.Head(), after.Bytes + int64(w.Size())}, err
}

// replaceLog puts a new log in place of the one that is open, and opens it.
func (b *Backend) replaceLog(content io.Reader) error {
	mode := fs.FileMode(privateFile)
	if b.log != nil {
		if info, err := b.log.Stat(); err == nil {
			mode = info.Mode().Perm()
		}
	}
	err := b.replaceFrom(b.logName(), mode, func(file *os.File) error {
		_, err := io.Copy(file, content)
		if b.log != nil {
			_ = b.log.Close() // Windows cannot replace an open file
		}
		return err
	})
	var reopening error
	b.log, reopening = b.openFile(b.logName(), 0)
	return errors.Join(err, reopening)
}

func (s session) Seal() (through int64, err error) {
	if s.end != s.sealed {
		err = errors.Join(s.upgrade(), s.seal())
	}
	return s.sealed.Records, err
}

func (s session) Segment(first int64) (lines [][]byte, err error) {
	if err := s.listSegments(); err != nil {
		return nil, err
	}
	_, err = s.segmentLines(first, func(line []byte) error {
		lines = append(lines, line)
		return nil
	})
	return lines, err
}

func (s session) Replace(lines [][]byte, traces []string) error {
	after, err := store.Before(lines[0])
	if err != nil {
		return err
	}
	w := store.NewSegmentWriter(after)
	for _, line := range lines {
		if err := w.Add(line); err != nil {
			return err
		}
	}
	if err := s.stillLocked(); err != nil {
		return err
	}
	// The files go first, since nothing will name them afterwards.
	if err := s.removeTraces(traces); err != nil {
		return err
	}
	return s.writeSegment(after.Records+1, w)
}

func (b *Backend) summaryName() string { return b.name + ".summary" }

func (s session) Summary(limit int) ([]byte, error) {
	file, err := s.openToRead(s.summaryName())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

func (s session) SaveSummary(content []byte) error {
	return s.replace(s.summaryName(), content, privateFile)
}

func (s session) Purge(mentions func(string, []byte) bool) (removed []string, err error) {
	if err := s.folder.Remove(s.summaryName()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_ = s.folder.Remove(s.temporaryName()) // what a writer that died may have left
	if err := errors.Join(s.listSegments(), s.compactIndex()); err != nil {
		return nil, err
	}
	copies, err := fs.Glob(s.folder.FS(), "*"+setAsideMark+"*")
	notes, _ := fs.Glob(s.folder.FS(), "*.notes/[0-9]*") // a hook's
	copies = slices.DeleteFunc(append(copies, notes...), func(name string) bool { return !strings.HasPrefix(name, s.name) })
	if s.exists(s.name + ".v0.2") {
		oldTraces, _ := fs.Glob(s.folder.FS(), "traces/????-??-??_??????*.txt")
		copies = append(append(copies, s.name+".v0.2"), oldTraces...)
	}
	for _, name := range copies {
		content, unreadable := s.folder.ReadFile(name)
		if unreadable == nil && (strings.Contains(name, s.sealedName()) || mentions(name, content)) {
			removed, unreadable = append(removed, name), s.folder.Remove(name)
		}
		err = errors.Join(err, unreadable)
	}
	return removed, err
}

// replaySealed reads into memory the values that the sealed records give.
func (b *Backend) replaySealed() error {
	var head store.Head
	err := b.sealedLines(1, func(line []byte) error {
		record, err := head.Next(line)
		if err != nil {
			return b.damaged("in %s.sealed, %w", b.path, err)
		}
		head = record.Head()
		applyWrites(b.values, record)
		return nil
	})
	if err == nil && head != b.sealed.Head {
		err = b.damaged("%s.log does not follow from %s.sealed", b.path, b.name)
	}
	return err
}

// applyWrites keeps no part of the record's line, and no key that was removed.
func applyWrites(values map[string]jsontext.Value, record *store.Record) {
	for _, write := range record.Writes {
		if store.Removes(write.Value) {
			delete(values, write.Key)
		} else {
			values[write.Key] = write.Value.Clone()
		}
	}
}
