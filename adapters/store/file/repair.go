package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.etcd.io/bbolt"

	"continuum/adapters/store"
)

const setAsideMark = ".damaged-"

// A repair is one run of Repair.
type repair struct {
	*Backend
	*store.Salvage
	suffix string // of the files that it sets aside

	// The lines that the salvage gives go to a new segment, until the log is reached.
	segment      *store.SegmentWriter
	segmentFirst int64
	newLog       *os.File
	newSealed    position
	logBytes     int64
}

// Repair makes the state whole again. It keeps every sound record, puts a
// placeholder with the given event where any are missing, and keeps a copy of each
// file that it changes. finish must append the record of the repair, which enters the
// log in the same step as the placeholders: no check ever sees the state without it.
func (b *Backend) Repair(lost jsontext.Value, finish func(*store.Tx, *store.Salvage) error) (err error) {
	b.write, b.tail, b.seen, b.sealed, b.logOffset = true, tail{}, position{}, position{}, 0
	b.index.close()
	defer func() {
		b.index.close()
		b.End()
		b.tail = tail{}
	}()
	if b.folder, err = os.OpenRoot(b.folderPath()); err != nil {
		return err
	}
	if !b.hasLog() && !b.exists(b.sealedName()) {
		return fmt.Errorf("%s.log is missing or empty, so there is nothing to repair from; restore the directory from a backup", b.path)
	}
	if err := b.wait(); err != nil {
		return err
	}
	r := &repair{Backend: b, suffix: time.Now().UTC().Format(setAsideMark + "20060102-150405.000")}
	recorded, err := r.readRecorded()
	if err != nil {
		return err
	}
	indexed, values := r.readOldIndex()
	r.Salvage = store.NewSalvage(lost, indexed.Head, values, r.output)
	if b.log, err = b.openFile(b.logName(), os.O_CREATE); err != nil {
		return err
	}
	if r.newLog, err = b.openFile(b.name+".repair-tmp", os.O_CREATE|os.O_TRUNC); err != nil {
		return err
	}
	defer func() {
		_ = r.newLog.Close()
		_ = b.folder.Remove(b.name + ".repair-tmp")
	}()
	if err := errors.Join(r.readSegments(), r.readLog()); err != nil {
		return err
	}
	if err := r.Salvage.End(recorded.Head); err != nil {
		return err
	}
	if r.Kept == 0 {
		return fmt.Errorf("%s.log has no sound record to repair from; restore the directory from a backup", b.path)
	}
	return r.install(recorded, finish)
}

// readRecorded returns what state.json says, which is nothing if it is damaged.
func (r *repair) readRecorded() (position, error) {
	content, err := r.readState()
	if errors.Is(err, fs.ErrNotExist) {
		return position{}, nil
	} else if err != nil {
		return position{}, err
	}
	recorded, _, damage := r.parseState(content)
	if errors.Is(damage, errLaterFormat) {
		return position{}, damage
	}
	return recorded, nil
}

// readOldIndex returns all that the index holds, or nothing if any of it is damaged.
func (r *repair) readOldIndex() (position, map[string]jsontext.Value) {
	values := map[string]jsontext.Value{}
	reached, err := r.indexPosition()
	for next, more := "", err == nil; more; {
		var batch []store.Write
		err = r.readIndex(func(bucket, _ *bbolt.Bucket) (err error) {
			batch, more, err = readBatch(bucket, "", next)
			return err
		})
		more = more && err == nil
		for _, entry := range batch {
			values[entry.Key], next = entry.Value, entry.Key+"\x00"
		}
	}
	if err != nil {
		return position{}, nil
	}
	return reached, values
}

func (r *repair) output(record *store.Record) error {
	if r.segment != nil {
		return r.segment.Add(record.Line)
	}
	r.logBytes += int64(len(record.Line)) + 1
	_, err := r.newLog.Write(append(bytes.Clone(record.Line), '\n'))
	return err
}

func (r *repair) setAside(name string) error {
	source, err := r.openToRead(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	copyName := name + r.suffix
	if filepath.Dir(name) == r.sealedName() {
		copyName = r.sealedName() + "." + filepath.Base(name) + r.suffix
	}
	r.SetAside = append(r.SetAside, copyName)
	return r.replaceFrom(copyName, privateFile, func(file *os.File) error {
		_, err := io.Copy(file, source)
		return err
	})
}

// readSegments salvages the segments, and writes again those that are damaged.
func (r *repair) readSegments() error {
	hasHeader := r.readHeader() == nil
	if err := r.listSegments(); err != nil {
		return err
	}
	mended := false
	for _, s := range r.segments {
		if hasHeader && s.first > r.sealed.Records {
			break // the log still has these records
		}
		if r.segment == nil {
			r.segment, r.segmentFirst, mended = store.NewSegmentWriter(r.Head), r.Head.Records+1, false
		}
		sound, err := r.readSegment(s)
		if err == nil && !sound {
			err = r.setAside(r.segmentName(s))
		}
		mended = mended || !sound || s.first != r.segmentFirst
		if err == nil && r.Head.Records == s.last {
			err = r.endSegment(mended)
		}
		if err != nil {
			return err
		}
	}
	if hasHeader && r.sealed.Records > r.Head.Records {
		if r.segment == nil {
			r.segment, r.segmentFirst = store.NewSegmentWriter(r.Head), r.Head.Records+1
		}
		if err := r.Reach(r.sealed.Head); err != nil {
			return err
		}
	}
	err := r.endSegment(true)
	if r.Head.Records > 0 {
		r.newSealed = position{r.Head, max(r.sealed.Bytes, headerLength)}
	}
	return err
}

func (r *repair) endSegment(write bool) error {
	w := r.segment
	r.segment = nil
	if !write || w == nil || w.Size() == 0 {
		return nil
	}
	return r.writeSegment(r.segmentFirst, w)
}

func (r *repair) readSegment(s span) (sound bool, err error) {
	content, err := r.folder.ReadFile(r.segmentName(s))
	if err != nil {
		return false, r.named(err, r.segmentName(s))
	}
	sound = checkParity(bytes.NewReader(content)) == nil
	if !sound {
		content = restored(content)
	}
	segment, damage := store.OpenSegment(bytes.NewReader(content), int64(len(content)))
	if damage != nil {
		return false, nil //nolint:nilerr // the next sound record shows the gap
	}
	for _, block := range segment.Blocks {
		lines, damage := segment.Read(block)
		sound = sound && damage == nil
		for _, line := range lines {
			if err := r.Add(line); err != nil {
				return false, err
			}
		}
	}
	return sound, nil
}

func (r *repair) readLog() error {
	r.logOffset = 0
	start := int64(0)
	if r.sealed.Records > 0 {
		start = headerLength
	}
	// The last line may lack its line break.
	return eachLine(io.MultiReader(io.NewSectionReader(r.log, start, math.MaxInt64-start), bytes.NewReader([]byte("\n"))), 64<<10, r.Add)
}

// install appends the record of the repair, and puts the new log in place.
func (r *repair) install(recorded position, finish func(*store.Tx, *store.Salvage) error) error {
	var err error
	if r.Damaged {
		err = r.setAside(r.logName())
	}
	if err == nil && recorded.Head != r.Head {
		err = r.setAside(r.name)
	}
	if err != nil {
		return err
	}
	r.tail = tail{end: position{Head: r.Head}, values: r.Values}
	records, err := store.Draft(session{r.Backend}, func(tx *store.Tx) error { return finish(tx, r.Salvage) })
	for _, record := range records {
		err, r.Head = cmp.Or(err, r.output(record)), record.Head()
	}
	if err != nil {
		return err
	}
	var header []byte
	if r.newSealed.Records > 0 {
		header = r.newSealed.header()
	}
	if err := r.replaceLog(io.MultiReader(bytes.NewReader(header), io.NewSectionReader(r.newLog, 0, r.logBytes))); err != nil {
		return err
	}
	r.index.close()
	for _, name := range []string{r.indexName(), r.summaryName()} {
		if err := r.folder.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.rewrite(position{r.Head, r.newSealed.Bytes + r.logBytes})
}
