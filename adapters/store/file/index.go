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
	"strings"
	"syscall"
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
			file, err = b.folder.OpenFile(name, flag|syscall.O_NONBLOCK, mode)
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
	if err == nil && file.Size() == 0 {
		err = errIndexDamaged // bbolt would take it for a new one
	}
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
func guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errIndexDamaged, cause)
		}
	}()
	return use()
}

var errIndexDamaged = errors.New("the index is damaged")

func (b *Backend) readIndex(read func(values, starts *bbolt.Bucket) error) error {
	return guarded(func() error {
		if b.index.tx == nil {
			if err := b.beginIndex(); err != nil {
				return err
			}
		}
		return read(b.index.tx.Bucket([]byte(valuesBucket)), b.index.tx.Bucket([]byte(startsBucket)))
	})
}

// indexPosition returns the position that the index has reached.
func (b *Backend) indexPosition() (reached position, err error) {
	err = b.readIndex(func(_, starts *bbolt.Bucket) (err error) {
		stored := starts.Get([]byte(positionKey))
		if !jsontext.Value(stored).IsValid() { // format 1 gave it no checksum
			stored, err = checked(positionKey, stored)
		}
		return errors.Join(err, json.Unmarshal(stored, &reached))
	})
	return reached, err
}

// indexIsAhead reports whether another process has brought the index past the start of the tail.
func (b *Backend) indexIsAhead() bool {
	if b.isDamagedIndex() {
		return false
	}
	reached, err := b.indexPosition()
	return err == nil && reached.Records > b.base.Records
}

// isDamagedIndex reports whether the index is still the file that was found to be damaged.
func (b *Backend) isDamagedIndex() bool {
	if b.damagedIndex == nil {
		return false
	}
	file, err := b.folder.Stat(b.indexName())
	return err == nil && os.SameFile(file, b.damagedIndex) && file.ModTime().Equal(b.damagedIndex.ModTime())
}

func (b *Backend) isIndexDue() bool {
	return (b.end.Bytes-b.base.Bytes > maxTail || b.base.Records == 0 && b.damagedIndex != nil) && !b.indexIsAhead()
}

func (b *Backend) startFromIndex() error {
	reached, err := b.indexPosition()
	if err != nil || reached.Records < b.sealed.Records || b.isDamagedIndex() {
		return b.startWithoutIndex()
	}
	if !b.holds(reached) {
		return b.damaged("%s.log does not hold record %d, which its index has seen", b.path, reached.Records)
	}
	b.tail = tail{base: reached, end: reached, values: map[string]jsontext.Value{}, cached: map[string]jsontext.Value{}}
	b.damagedIndex = nil
	return nil
}

// startWithoutIndex keeps all the values in memory, until a writer makes a new index of them.
func (b *Backend) startWithoutIndex() error {
	b.index.close()
	b.damagedIndex, _ = b.folder.Stat(b.indexName())
	b.tail = tail{end: b.sealed, values: map[string]jsontext.Value{}, cached: map[string]jsontext.Value{}}
	return b.replaySealed()
}

// useIndex is readIndex for what lies before the tail. If the index has been removed
// or damaged, the values are read from the log instead, and the caller must look again.
func (b *Backend) useIndex(read func(values, starts *bbolt.Bucket) error) (reloaded bool, err error) {
	if b.base.Records == 0 {
		return false, nil
	}
	if b.index.tx == nil {
		if reached, err := b.indexPosition(); err != nil || reached.Records < b.base.Records || b.values == nil {
			return true, b.reload()
		}
	}
	if b.readIndex(read) != nil {
		return true, b.reload()
	}
	return false, nil
}

func (b *Backend) reload() error {
	end := b.end
	err := b.startWithoutIndex()
	if err == nil {
		err = b.readTail(end.Bytes)
	}
	if err == nil && b.end != end {
		err = b.damaged("%s.log has changed", b.path)
	}
	if err != nil {
		b.tail = tail{base: end, end: end} // no read finds a value missing: each tries again, and fails
	}
	return err
}

// A stored value ends with a checksum, since bbolt keeps none of its pages.
func checksum(key, v []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, v)
}

func withChecksum(key string, v jsontext.Value) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(v), checksum([]byte(key), v))
}

func isSound(key, stored []byte) bool {
	end := len(stored) - crc32.Size
	return end >= 0 && checksum(key, stored[:end]) == binary.BigEndian.Uint32(stored[end:])
}

func checked(key string, stored []byte) (jsontext.Value, error) {
	if !isSound([]byte(key), stored) {
		return nil, errIndexDamaged
	}
	return bytes.Clone(stored[:len(stored)-crc32.Size]), nil
}

// seek finds the first entry at or after a key. A damaged key could hide another, and
// a freeze with it, so the entries on both sides must be sound and in order.
func seek(cursor *bbolt.Cursor, key []byte) (found, stored []byte, err error) {
	found, stored = cursor.Seek(key)
	if found != nil && (!isSound(found, stored) || bytes.Compare(found, key) < 0) {
		return nil, nil, errIndexDamaged
	}
	if bytes.Equal(found, key) {
		return found, stored, nil
	}
	step := cursor.Prev
	if found == nil {
		step = cursor.Last
	}
	if before, v := step(); before != nil && (!isSound(before, v) || bytes.Compare(before, key) >= 0) {
		return nil, nil, errIndexDamaged
	}
	return found, stored, nil
}

func lookUp(values *bbolt.Bucket, key string) (jsontext.Value, error) {
	found, stored, err := seek(values.Cursor(), []byte(key))
	if err != nil || string(found) != key || found == nil {
		return nil, err
	}
	return bytes.Clone(stored[:len(stored)-crc32.Size]), nil
}

// readBatch returns some of the entries with a prefix, in order, from a key.
func readBatch(values *bbolt.Bucket, prefix, from string) (batch []store.Write, more bool, err error) {
	const most = 256
	cursor := values.Cursor()
	if _, _, err := seek(cursor, []byte(from)); err != nil {
		return nil, false, err
	}
	for key, stored := cursor.Seek([]byte(from)); key != nil; key, stored = cursor.Next() {
		entry := store.Write{Key: string(key)}
		if entry.Value, err = checked(entry.Key, stored); err != nil || !strings.HasPrefix(entry.Key, prefix) {
			return batch, false, err
		}
		if len(batch) == most {
			return batch, true, nil
		}
		batch = append(batch, entry)
	}
	return batch, false, nil
}

func recordKey(number int64) []byte  { return binary.BigEndian.AppendUint64(nil, uint64(number)) }
func fromRecordKey(key []byte) int64 { return int64(binary.BigEndian.Uint64(key)) }

// checkpoint moves the tail into the index, making a new one if need be.
func (b *Backend) checkpoint() error {
	_, err := b.useIndex(func(_, _ *bbolt.Bucket) error { return nil })
	if err == nil && b.recorded != b.end {
		err = b.log.Sync() // the index must never be ahead of what would survive a power cut
	}
	if err == nil {
		err = b.upgrade()
	}
	if err == nil {
		err = b.storeTail()
	}
	if errors.Is(err, errIndexDamaged) && b.base.Records > 0 {
		if err = b.reload(); err == nil {
			err = b.storeTail()
		}
	}
	if err != nil {
		return fmt.Errorf("the index is behind the log: %w", err)
	}
	for key, v := range b.values {
		b.remember(key, v)
	}
	b.base, b.starts, b.damagedIndex = b.end, nil, nil
	b.values = map[string]jsontext.Value{}
	return nil
}

func (b *Backend) storeTail() error {
	if b.base.Records == 0 {
		return b.newIndex(func() error { return b.updateIndex(b.temporaryName()) })
	}
	err := guarded(func() error { return b.updateIndex(b.indexName()) })
	if err != nil {
		b.index.close()
	}
	return err
}

// newIndex has fill write an index under the temporary name. It takes its own name once it is whole.
func (b *Backend) newIndex(fill func() error) error {
	b.index.close()
	_ = b.folder.Remove(b.temporaryName())
	err := guarded(fill)
	b.index.close()
	if err == nil {
		err = b.folder.Rename(b.temporaryName(), b.indexName())
	}
	_ = b.folder.Remove(b.temporaryName())
	return err
}

// compactIndex writes the index again, since its free pages hold values that have been deleted.
func (b *Backend) compactIndex() error {
	if err := b.checkpoint(); err != nil {
		return err
	}
	return b.newIndex(func() error {
		if err := b.openIndex(b.indexName(), true); err != nil {
			return err
		}
		old := b.index.db
		defer old.Close()
		b.index = index{}
		if err := b.openIndex(b.temporaryName(), false); err != nil {
			return err
		}
		const bytesPerCommit = 32 << 20
		return bbolt.Compact(b.index.db, old, bytesPerCommit)
	})
}

func (b *Backend) updateIndex(name string) (err error) {
	i := &b.index
	defer i.release()
	i.release()
	if i.db == nil || i.db.IsReadOnly() {
		err = b.openIndex(name, false)
	}
	if err == nil {
		const growth = 128 << 10 // by default the file doubles
		i.db.AllocSize = growth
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
	values.FillPercent = 0.85 // most new keys follow an existing one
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
	// A segment has a table of its own.
	var sealed [][]byte
	cursor := starts.Cursor()
	for key, _ := cursor.First(); key != nil && bytes.Compare(key, recordKey(b.sealed.Records)) <= 0; key, _ = cursor.Next() {
		sealed = append(sealed, key)
	}
	for _, key := range sealed {
		if err := starts.Delete(key); err != nil {
			return err
		}
	}
	for _, start := range b.starts {
		if err := starts.Put(recordKey(start.record), recordKey(start.offset)); err != nil {
			return err
		}
	}
	reached, err := json.Marshal(b.end)
	return errors.Join(err, starts.Put([]byte(positionKey), withChecksum(positionKey, reached)))
}

// remember spares a server the opening of the index for values that it uses often.
func (t *tail) remember(key string, v jsontext.Value) {
	const maxCached, maxCachedBytes = 8192, 4096
	if t.cached == nil || len(t.cached) >= maxCached {
		t.cached = map[string]jsontext.Value{}
	}
	delete(t.cached, key)
	if len(v) <= maxCachedBytes {
		t.cached[key] = v
	}
}
