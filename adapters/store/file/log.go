package file

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
)

// maxTail is how much of the log may lie past the index. A new process reads
// all of that, and bringing the index up to date costs two syncs.
const maxTail = 96 << 10

// A tail is what is known of the log past the index. The zero tail is unread.
type tail struct {
	base, end position
	values    map[string]jsontext.Value // written since base
	starts    []int64                   // of each record since base
	cached    map[string]jsontext.Value // read from the index, or put there
}

func (t *tail) add(record *store.Record) {
	t.starts = append(t.starts, t.end.Bytes)
	t.end = position{record.Head(), t.end.Bytes + int64(len(record.Line)) + 1}
	maps.Copy(t.values, record.Writes)
}

func (b *Backend) openLog() (err error) {
	create := 0
	if b.recorded.Records == 0 {
		create = os.O_CREATE
	}
	b.log, err = b.openFile(b.logName(), create)
	switch {
	case errors.Is(err, fs.ErrNotExist) && b.recorded.Records == 0:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s.log is missing, and held %d records; restore it from a backup", b.path, b.recorded.Records)
	case err == nil && b.write && create != 0:
		return syncFolder(b.folderPath())
	}
	return b.named(err, b.logName())
}

// holds reports whether the log has that record, ending at that byte.
func (b *Backend) holds(p position) bool {
	if p.Records == 0 {
		return true
	}
	want := store.Ending(p.Hash) + "\n"
	got := make([]byte, len(want))
	_, err := b.log.ReadAt(got, p.Bytes-int64(len(want)))
	return err == nil && string(got) == want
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
	size := info.Size()
	if b.values == nil || size-b.base.Bytes > maxTail && b.indexIsAhead() {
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
	if err := errors.Join(b.log.Truncate(b.end.Bytes), b.log.Sync()); err != nil {
		return err
	}
	_, err = b.state.WriteAt(b.end.text(), 0)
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
		if b.write && b.end.Bytes-b.base.Bytes > 256*maxTail {
			return b.checkpoint() // the index is being rebuilt
		}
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
	reader := bufio.NewReaderSize(io.NewSectionReader(b.log, from, to-from), int(min(to-from, 16<<10)))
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
	size, expired := 0, map[string]bool{}
	for _, record := range records {
		size, expired[record.Traces.Expired] = size+len(record.Line)+1, true
	}
	text := make([]byte, 0, size)
	for _, record := range records {
		text = append(append(text, record.Line...), '\n')
	}
	hurried := slices.ContainsFunc(records, func(record *store.Record) bool { return !record.Unhurried })
	if _, err = b.log.WriteAt(text, b.end.Bytes); err == nil && hurried {
		err = b.log.Sync()
	}
	if err != nil {
		if undo := errors.Join(b.log.Truncate(b.end.Bytes), b.log.Sync()); undo != nil {
			return nil, fmt.Errorf("cannot write %s.log, and this may or may not have been recorded: %w", b.path, errors.Join(err, undo))
		}
		return nil, fmt.Errorf("nothing was recorded: %w", b.named(err, b.logName()))
	}
	for _, record := range records {
		b.add(record)
		traces := record.Traces
		if expired[traces.Name] { // a later record of this commit would remove the file
			traces.Name = ""
		}
		if err := b.writeTraces(traces); warning == nil {
			warning = err
		}
	}
	b.seen = b.end
	if !hurried {
		// state.json must never be ahead of the disk. To others, this looks like a writer that died.
		b.unsynced = b.end
		return warning, nil
	}
	b.unsynced = position{}
	_, err = b.state.WriteAt(b.end.text(), 0)
	warning = errors.Join(warning, err)
	if b.end.Bytes-b.base.Bytes > maxTail && !b.indexIsAhead() {
		warning = errors.Join(warning, b.checkpoint())
	}
	return warning, nil
}

// TraceFile returns the path of a trace that a record names.
func (b *Backend) TraceFile(name string) string {
	return filepath.Join(b.folderPath(), b.traceName(name))
}

func (b *Backend) traceName(name string) string {
	if b.name != "state.json" { // states in one folder share traces/
		name += "_" + b.name
	}
	return filepath.Join("traces", filepath.Base(name)+".txt")
}

func (b *Backend) writeTraces(traces store.Traces) error {
	if traces.Expired != "" {
		_ = b.folder.Remove(b.traceName(traces.Expired)) // a person may have
	}
	if traces.Name == "" {
		return nil
	}
	name := b.traceName(traces.Name)
	err := b.folder.WriteFile(name, []byte(traces.Text), privateFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = b.folder.Mkdir("traces", privateFolder); err == nil {
			err = b.folder.WriteFile(name, []byte(traces.Text), privateFile)
		}
	}
	if err != nil {
		_ = b.folder.Remove(name) // half a trace would mislead
		return fmt.Errorf("the trace is in the log, but has no file: %w", b.named(err, name))
	}
	return nil
}
