package file

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.etcd.io/bbolt"

	"continuum/adapters/store"
)

// The index has a bucket of values, and one of where each record starts, which
// also holds the position that the index has reached.
const (
	valuesBucket = "values"
	startsBucket = "starts"
	positionKey  = "position"
)

// An index is opened when something is first read from it. Where it can be, it
// stays mapped between sessions, since mapping it again costs more than a check.
type index struct {
	db      *bbolt.DB
	file    fs.FileInfo // as it was when last used
	version int         // bbolt's id for the last transaction that this process knows of
	keep    bool
	tx      *bbolt.Tx // for reading, until the session ends
}

func (i *index) release() {
	if i.tx != nil {
		_ = i.tx.Rollback() // it only read
	}
	i.tx = nil
	if !i.keep {
		i.close()
	}
}

func (i *index) close() {
	if i.tx != nil {
		_ = i.tx.Rollback()
	}
	if i.db != nil {
		_ = i.db.Close()
	}
	*i = index{}
}

func (b *Backend) indexName() string { return b.name + ".index" }

func (b *Backend) openIndex(name string, readOnly bool) (err error) {
	b.index.close()
	var file *os.File
	b.index.db, err = bbolt.Open(name, privateFile, &bbolt.Options{
		ReadOnly: readOnly, Timeout: time.Second, FreelistType: bbolt.FreelistMapType, NoStatistics: true,
		OpenFile: func(name string, flag int, mode fs.FileMode) (*os.File, error) {
			file, err = b.folder.OpenFile(name, flag, mode)
			return file, err
		},
	})
	// bbolt's own lock would shut other processes out, and ours already orders them.
	b.index.keep = err == nil && unlock(file)
	return err
}

// beginIndex starts reading, through the mapping that is kept if no other
// process has touched the file since.
func (b *Backend) beginIndex() error {
	i := &b.index
	file, err := b.folder.Stat(b.indexName())
	if err != nil {
		i.close()
		return err
	}
	if i.db != nil && i.file != nil && os.SameFile(file, i.file) && file.Size() == i.file.Size() {
		if i.tx, err = i.db.Begin(false); err == nil && i.tx.ID() == i.version {
			return nil
		}
	}
	if err = b.openIndex(b.indexName(), true); err == nil {
		i.tx, err = i.db.Begin(false)
	}
	if err == nil {
		i.file, i.version = file, i.tx.ID()
	}
	return err
}

// guarded turns what bbolt does with a damaged file, which is to panic or to
// fault, into an error.
func (b *Backend) guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = b.badIndex(fmt.Errorf("%v", cause))
		}
	}()
	return use()
}

func (b *Backend) badIndex(cause error) error {
	return fmt.Errorf("%s.index cannot be used (%w); remove that file, and it will be rebuilt from the log", b.path, cause)
}

// readIndex runs read on the index, and returns the position that it has reached.
func (b *Backend) readIndex(read func(values, starts *bbolt.Bucket) error) (reached position, err error) {
	err = b.guarded(func() error {
		if b.index.tx == nil {
			if err := b.beginIndex(); errors.Is(err, fs.ErrNotExist) {
				return err
			} else if err != nil {
				return b.badIndex(err)
			}
		}
		starts := b.index.tx.Bucket([]byte(startsBucket))
		if read != nil {
			return read(b.index.tx.Bucket([]byte(valuesBucket)), starts)
		}
		if err := json.Unmarshal(starts.Get([]byte(positionKey)), &reached); err != nil {
			return b.badIndex(err)
		}
		return nil
	})
	return reached, err
}

// indexIsAhead reports whether another process has brought the index past the
// start of the tail. Any fault in it is met when it is next used.
func (b *Backend) indexIsAhead() bool {
	reached, err := b.readIndex(nil)
	return err == nil && reached.Records > b.base.Records
}

func (b *Backend) startFromIndex() error {
	reached, err := b.readIndex(nil)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !b.holds(reached) {
		return b.damaged("%s.log does not hold record %d, which its index has seen", b.path, reached.Records)
	}
	b.tail = tail{base: reached, end: reached, values: map[string]jsontext.Value{}, cached: map[string]jsontext.Value{}}
	return nil
}

// useIndex is readIndex for what lies before the tail. If the index has been
// removed since the tail was read, the tail is read again to cover for it, and
// stale is true.
func (b *Backend) useIndex(read func(values, starts *bbolt.Bucket) error) (stale bool, err error) {
	if b.base.Records == 0 {
		return false, nil
	}
	if b.index.tx == nil {
		if stale, err := b.refreshIfBehind(); stale || err != nil {
			return stale, err
		}
	}
	_, err = b.readIndex(read)
	return false, err
}

func (b *Backend) refreshIfBehind() (stale bool, err error) {
	reached, err := b.readIndex(nil)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if reached.Records >= b.base.Records {
		return false, nil
	}
	end := b.end
	if err = b.startFromIndex(); err == nil {
		err = b.readTail(end.Bytes)
	}
	if err == nil && b.end != end {
		err = b.damaged("%s.log has changed", b.path)
	}
	if err != nil {
		b.tail = tail{}
	}
	return true, err
}

// A stored value ends with a checksum, since bbolt keeps none of its pages.
func withChecksum(key string, v jsontext.Value) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(v), crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, v))
}

func (b *Backend) checked(key string, stored []byte) (jsontext.Value, error) {
	if stored == nil {
		return nil, nil
	}
	v := bytes.Clone(stored[:max(0, len(stored)-crc32.Size)])
	if !bytes.Equal(withChecksum(key, v), stored) {
		return nil, b.badIndex(errors.New("a value does not match its checksum"))
	}
	return v, nil
}

func recordKey(number int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(number)) }

// checkpoint moves the tail into the index.
func (b *Backend) checkpoint() error {
	if _, err := b.refreshIfBehind(); err != nil {
		return err
	}
	name := b.indexName()
	if b.index.db == nil {
		name = b.name + ".continuum-tmp" // a new index takes its name once it is whole
		_ = b.folder.Remove(name)
	}
	// The index must never be ahead of what would survive a power cut.
	err := b.log.Sync()
	if err == nil {
		err = b.guarded(func() error { return b.updateIndex(name) })
	}
	if err != nil || name != b.indexName() {
		b.index.close()
	}
	if name != b.indexName() {
		if err == nil {
			err = b.folder.Rename(name, b.indexName())
		}
		_ = b.folder.Remove(name)
	}
	if err != nil {
		return fmt.Errorf("the index is behind the log: %w", err)
	}
	for key, v := range b.values {
		b.remember(key, v)
	}
	b.base, b.starts = b.end, b.starts[:0]
	clear(b.values)
	return nil
}

func (b *Backend) updateIndex(name string) (err error) {
	i := &b.index
	defer i.release()
	i.release()
	if i.db == nil || i.db.IsReadOnly() {
		err = b.openIndex(name, false)
	}
	if err == nil {
		err = i.db.Update(b.writeIndex)
	}
	if err == nil {
		i.file, err = b.folder.Stat(name)
	}
	return err
}

func (b *Backend) writeIndex(tx *bbolt.Tx) error {
	b.index.version = tx.ID()
	values, err := tx.CreateBucketIfNotExists([]byte(valuesBucket))
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(b.values)) {
		if v := b.values[key]; store.Removes(v) {
			err = values.Delete([]byte(key))
		} else {
			err = values.Put([]byte(key), withChecksum(key, v))
		}
		if err != nil {
			return err
		}
	}
	starts, err := tx.CreateBucketIfNotExists([]byte(startsBucket))
	if err != nil {
		return err
	}
	starts.FillPercent = 1 // keys only grow
	for i, start := range b.starts {
		if err := starts.Put(recordKey(b.base.Records+1+int64(i)), recordKey(start)); err != nil {
			return err
		}
	}
	reached, err := json.Marshal(b.end)
	return errors.Join(err, starts.Put([]byte(positionKey), reached))
}

// remember spares a server the opening of the index for values that it uses often.
func (t *tail) remember(key string, v jsontext.Value) {
	const maxCached, maxCachedBytes = 8192, 4096
	if len(t.cached) >= maxCached {
		clear(t.cached)
	}
	delete(t.cached, key)
	if len(v) <= maxCachedBytes {
		t.cached[key] = v
	}
}
