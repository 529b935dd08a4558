package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// maxTail is how much of the log may lie past the index. A new process reads
// all of that, and bringing the index up to date costs two syncs.
const maxTail = 256 << 10

// A tail is what is known of the log past the index. The zero tail is unread.
type tail struct {
	base, end position                  // base is zero if all the values are in memory
	values    map[string]jsontext.Value // written since base
	starts    []start                   // of each line since base
	cached    map[string]jsontext.Value // read from the index, or put there
}

// A start is where a line is, and the last record that it holds.
type start struct{ record, offset int64 }

func (t *tail) add(record *store.Record) {
	t.starts = append(t.starts, start{record.Number, t.end.Bytes})
	t.end = position{record.Head(), t.end.Bytes + int64(len(record.Line)) + 1}
	if t.base.Records == 0 {
		applyWrites(t.values, record)
	} else {
		record.ApplyTo(t.values)
	}
}

func (b *Backend) openLog() (err error) {
	create := 0
	if b.recorded.Records == 0 {
		create = os.O_CREATE
	}
	b.log, err = b.openFile(b.logName(), create)
	switch {
	case errors.Is(err, fs.ErrNotExist) && b.recorded.Records == 0:
		b.sealed, b.logOffset = position{}, 0
		return nil
	case errors.Is(err, fs.ErrNotExist) && b.exists(b.sealedName()):
		return b.damaged("%s.log is missing", b.path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s.log is missing, and held %d records; restore it from a backup", b.path, b.recorded.Records)
	case err == nil && b.write && create != 0:
		err = syncFolder(b.folderPath())
	}
	if err != nil {
		return b.named(err, b.logName())
	}
	return b.readHeader()
}

// readHeader finds out which records are sealed, and so where the log starts.
func (b *Backend) readHeader() error {
	line := make([]byte, headerLength)
	n, err := b.log.ReadAt(line, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return b.named(err, b.logName())
	}
	if bytes.Equal(line, b.sealed.header()) {
		return nil
	}
	b.sealed, b.logOffset = position{}, 0
	if bytes.HasPrefix(line, []byte(`{"record":1,`)) || !b.exists(b.sealedName()) && !bytes.HasPrefix(line, []byte(headerStart)) {
		return nil
	}
	var sealed position
	if json.Unmarshal(line[:n], &sealed) != nil || !bytes.Equal(line, sealed.header()) {
		if _, err := (store.Head{}).Next(b.firstLine()); err == nil {
			return nil // it starts with a placeholder
		}
		return b.damaged("the first line of %s.log has been changed", b.path)
	}
	b.sealed, b.logOffset = sealed, sealed.Bytes-headerLength
	return nil
}

func (b *Backend) firstLine() []byte {
	line, _ := bufio.NewReader(io.NewSectionReader(b.log, 0, math.MaxInt64)).ReadBytes('\n')
	return bytes.TrimSuffix(line, []byte("\n"))
}

// holds reports whether the log has that record, ending at that byte.
func (b *Backend) holds(p position) bool {
	switch {
	case p.Records == 0:
		return true
	case p.Records == b.sealed.Records:
		return p == b.sealed
	case p.Records < b.sealed.Records:
		lines, _ := b.sealedBlock(p.Records)
		return store.PassesThrough(lines, p.Head)
	}
	want := []byte(store.Ending(p.Hash) + "\n")
	return b.log != nil && b.logHas(want, p.Bytes-int64(len(want)))
}

func (b *Backend) catchUp() error {
	if b.seen != b.recorded && !b.holds(b.seen) {
		return b.wentBack()
	}
	if b.log == nil {
		b.tail = tail{}
		return nil
	}
	info, err := b.log.Stat()
	if err != nil {
		return err
	}
	if !b.holds(b.recorded) {
		return b.damaged("%s.log does not hold record %d as %s has it: one of them has been cut short, edited or restored", b.path, b.recorded.Records, b.name)
	}
	size := info.Size() + b.logOffset
	if b.values == nil || b.base.Records < b.sealed.Records && (b.base.Records > 0 || b.end.Records < b.sealed.Records) || size-b.base.Bytes > maxTail && b.indexIsAhead() {
		if err := b.startFromIndex(); err != nil {
			return err
		}
	}
	if size == b.end.Bytes && b.end == b.recorded {
		return nil
	}
	if err := b.readTail(size); err != nil {
		return err
	}
	if b.end.Records < b.recorded.Records || b.end.Bytes == b.recorded.Bytes && b.end != b.recorded {
		return b.damaged("%s does not agree with its log", b.path)
	}
	if !b.write || size == b.recorded.Bytes || size == b.end.Bytes && b.end == b.unsynced {
		return nil
	}
	// A writer died. What it left whole may now be answered from, so it must be durable.
	if err := b.cutLog(); err != nil {
		return err
	}
	return b.recordHead()
}

// cutLog drops whatever follows the last record that stands.
func (b *Backend) cutLog() error {
	return errors.Join(b.log.Truncate(b.end.Bytes-b.logOffset), b.log.Sync())
}

func (b *Backend) recordHead() error {
	b.recorded = b.end
	_, err := b.state.WriteAt(b.end.text(b.version), 0)
	return err
}

// readTail takes in the records up to size. It stops short of a torn last one,
// and of those that stand only with one that is missing: nobody was answered for them.
func (b *Backend) readTail(size int64) error {
	var held []*store.Record
	read := b.end
	err := b.lines(read.Bytes, size, func(line []byte) error {
		record, err := read.Next(line)
		end, unrecorded := read.Bytes+int64(len(line))+1, read.Bytes >= b.recorded.Bytes
		if err != nil && end == size && unrecorded {
			return io.EOF
		} else if err != nil {
			return b.damaged("in %s.log, %w", b.path, err)
		}
		read, held = (position{record.Head(), end}), append(held, record)
		if record.More && unrecorded {
			return nil
		}
		for _, record := range held {
			// A writer that died after its commit may not have got this far.
			b.add(record)
			if b.write && record.Number > b.recorded.Records {
				_ = b.writeTraces(record.Traces) // the log has the text, and the writer's caller is gone
			}
		}
		held = held[:0]
		return nil
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// lines visits the whole lines between two offsets of the log.
func (b *Backend) lines(from, to int64, visit func(line []byte) error) error {
	if from >= to {
		return nil
	}
	return eachLine(io.NewSectionReader(b.log, from-b.logOffset, to-from), int(min(to-from, 16<<10)), visit)
}

func eachLine(source io.Reader, bufferBytes int, visit func(line []byte) error) error {
	reader := bufio.NewReaderSize(source, bufferBytes)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(line[:len(line)-1])
		}
		if err != nil {
			return err
		}
	}
}

func (b *Backend) commit(records []*store.Record) (warning, err error) {
	if err := b.stillLocked(); err != nil {
		return nil, err
	}
	if b.values == nil {
		return nil, errors.New("nothing was recorded: the log could not be read")
	}
	if err := b.upgrade(); err != nil {
		return nil, fmt.Errorf("nothing was recorded: %w", err)
	}
	size, deferred := 0, b.deferTraces(records)
	for _, record := range records {
		size += len(record.Line) + 1
	}
	text := make([]byte, 0, size)
	for _, record := range records {
		text = append(append(text, record.Line...), '\n')
	}
	const reserved = 128 << 10
	if before := b.end.Bytes - b.logOffset; before/reserved != (before+int64(size))/reserved {
		reserve(b.log, before+int64(size), reserved)
	}
	needsSync := slices.ContainsFunc(records, func(record *store.Record) bool { return !record.NoSync })
	if _, err = b.log.WriteAt(text, b.end.Bytes-b.logOffset); err == nil && needsSync {
		err = b.log.Sync()
	}
	if err != nil {
		if undo := b.cutLog(); undo != nil {
			return nil, fmt.Errorf("cannot write %s.log, and this may or may not have been recorded: %w", b.path, errors.Join(err, undo))
		}
		return nil, fmt.Errorf("nothing was recorded: %w", b.named(err, b.logName()))
	}
	for _, record := range records {
		b.add(record)
	}
	if !deferred {
		warning = b.writeTracesOf(records)
	}
	b.seen = b.end
	if !needsSync {
		// state.json must never be ahead of the disk. To others, this looks like a writer that died.
		b.unsynced = b.end
		return warning, nil
	}
	b.unsynced = position{}
	warning = errors.Join(warning, b.recordHead())
	switch vital := slices.ContainsFunc(records, func(record *store.Record) bool { return record.Vital }); {
	case b.end.Bytes-b.sealed.Bytes > b.segmentBytes():
		warning = errors.Join(warning, b.seal())
	case vital || b.isIndexDue():
		warning = errors.Join(warning, b.checkpoint())
	}
	return warning, nil
}
