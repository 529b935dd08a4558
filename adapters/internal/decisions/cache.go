package decisions

// The index is cached as its arrays lie in memory: a preface, then each array.
// Those that a hook needs come first, so that it reads no more. There is no lock
// and no sync, because whatever fails a checksum is only made again.

import (
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"unsafe"
)

const (
	// indexPath takes a new number when the layout, the scrubber or the splitting of words changes.
	indexPath = cacheFolder + "/index-2"

	linkArrays = 4
	allArrays  = 12
)

type preface struct {
	header
	Arrays [allArrays]struct{ Bytes, Sum uint32 }
	File   uint64 // its own number, which a copy or a checkout does not keep
	Own    uint32 // the checksum of all the above
}

func (p *preface) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
func (p *preface) sum() uint32   { return crc32.ChecksumIEEE(p.bytes()[:unsafe.Offsetof(p.Own)]) }

// bytesOf is for types that hold no pointer.
func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(*new(T))))
}

// textOf is for bytes that never change.
func textOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// An array is one of the index's, whatever its type.
type array struct {
	bytes    func() []byte
	allocate func(bytes int)
}

func arrayOf[T any](items *[]T) array {
	return array{
		func() []byte { return bytesOf(*items) },
		func(bytes int) { *items = make([]T, bytes/int(unsafe.Sizeof(*new(T)))) },
	}
}

func (ix *index) arrays() [allArrays]array {
	return [...]array{
		arrayOf(&ix.places), arrayOf(&ix.links.terms), arrayOf(&ix.links.ends), arrayOf(&ix.links.entries),
		arrayOf(&ix.details), arrayOf(&ix.ids), arrayOf(&ix.words.terms), arrayOf(&ix.words.ends), arrayOf(&ix.words.entries),
		arrayOf(&ix.flaws), arrayOf(&ix.hidden), arrayOf(&ix.newest),
	}
}

// loadIndex returns nil unless the cache is sound. It may still be out of date.
func loadIndex(root *os.Root, need depth) *index {
	file, err := openRegular(root, indexPath, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	var p preface
	if _, err := io.ReadFull(file, p.bytes()); err != nil || p.Own != p.sum() {
		return nil
	}
	own, err := stampOf(file)
	if err != nil || own.File != p.File {
		return nil
	}
	ix := &index{header: p.header, depth: need, cited: new(sync.Map)}
	for i, a := range ix.arrays() {
		if i == linkArrays && need == linksOnly {
			break
		}
		a.allocate(int(min(int64(p.Arrays[i].Bytes), own.Size)))
		if _, err := io.ReadFull(file, a.bytes()); err != nil || crc32.ChecksumIEEE(a.bytes()) != p.Arrays[i].Sum {
			return nil
		}
	}
	if !ix.fits() {
		return nil
	}
	return ix
}

// fits reports whether every number stays within what it points into. A checksum cannot say so of a forged file.
func (ix *index) fits() bool {
	rows := len(ix.places)
	if ix.Covered < 0 || ix.Covered > MaxJournalBytes || !ix.links.fit(rows) ||
		slices.ContainsFunc(ix.places, func(p place) bool { return p.Length == 0 || int64(p.Offset)+int64(p.Length) > ix.Covered }) {
		return false
	}
	end := uint32(0)
	for i := range ix.details {
		if ix.details[i].IDEnd < end {
			return false
		}
		end = ix.details[i].IDEnd
	}
	outside := func(row rowNumber) bool { return int(row) >= rows }
	return ix.depth == linksOnly || len(ix.details) == rows && int(end) == len(ix.ids) && ix.words.fit(rows) &&
		!slices.ContainsFunc(ix.hidden, outside) && !slices.ContainsFunc(ix.newest, outside) &&
		!slices.ContainsFunc(ix.flaws, func(f flaw) bool { return f.Cause > laterFormat })
}

func (ix *index) save(root *os.Root) error {
	if err := makeCacheFolder(root); err != nil {
		return err
	}
	temporary := indexPath + "." + rand.Text()
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	own, err := stampOf(file)
	p, parts := preface{header: ix.header, File: own.File}, [][]byte{nil}
	for i, a := range ix.arrays() {
		p.Arrays[i].Bytes, p.Arrays[i].Sum, parts = uint32(len(a.bytes())), crc32.ChecksumIEEE(a.bytes()), append(parts, a.bytes())
	}
	p.Own = p.sum()
	parts[0] = p.bytes()
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = file.Write(parts[i])
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(temporary, indexPath)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temporary))
	}
	return nil
}

// makeCacheFolder makes one that keeps itself out of Git. A link in its place
// is refused, or it would hide some other directory from Git.
func makeCacheFolder(root *os.Root) error {
	const ignore = cacheFolder + "/.gitignore"
	if err := root.MkdirAll(cacheFolder, 0o777); err != nil {
		return err
	}
	if info, err := root.Lstat(cacheFolder); err != nil || !info.IsDir() {
		return errors.Join(errors.New(cacheFolder+" is a link; delete it"), err)
	}
	if info, err := root.Lstat(ignore); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return root.WriteFile(ignore, []byte("*\n"), 0o666)
	}
	return nil
}

// refuseLink keeps a file that is written in place from being some other file.
func refuseLink(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return errors.New(name + " is a link, and is written only as a file of its own")
	}
	return nil
}
