package minilm

// The cache of wordings is one file: a hash table with a fixed number of slots,
// which bounds its size. A slot is a key, a vector and a checksum of both, and is
// written with one call. There are no locks, because a torn, lost or damaged slot
// is only a miss, and a miss is embedded again.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const (
	// wordingsFile takes a new number when the format, the tokenizer or the arithmetic changes.
	wordingsFile = "wordings-1"

	slotCount = 1 << 15
	slotBytes = sha256.Size + 4*Dimensions + crc32.Size
	maxProbes = 32
)

type wordingKey [sha256.Size]byte

// key includes the kernel, whose last digits are its own, so that a hit is exactly what Embed would give.
func (m *Model) key(text string) wordingKey {
	return sha256.Sum256([]byte(weightsSHA256 + "\x00" + m.Kernel() + "\x00" + text))
}

func (m *Model) embedWordings(texts []string) ([][]float32, error) {
	cache, err := openWordings()
	if err != nil {
		return m.Embed(texts) // a cache that cannot be had only costs time
	}
	defer cache.file.Close()
	vectors := newVectors(len(texts))
	var missed []string
	var places []int
	for i, text := range texts {
		if !cache.load(m.key(text), vectors[i]) || !isUnit(vectors[i]) {
			missed, places = append(missed, text), append(places, i)
		}
	}
	fresh, err := m.Embed(missed)
	if err != nil {
		return nil, err
	}
	for i, vector := range fresh {
		copy(vectors[places[i]], vector)
		cache.store(m.key(missed[i]), vector)
	}
	return vectors, nil
}

type wordingCache struct {
	file *os.File
	slot [slotBytes]byte // the last one read
}

func openWordings() (*wordingCache, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	folder = filepath.Join(folder, "continuum")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	// OpenRoot follows no link out of the directory, so nothing else is ever overwritten.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(wordingsFile, os.O_RDWR|os.O_CREATE, 0o600)
	return &wordingCache{file: file}, err
}

// find returns the slot that holds a key, or else the one where it should go.
func (c *wordingCache) find(key wordingKey) (offset int64, found bool) {
	home := int64(binary.LittleEndian.Uint32(key[:]))
	probe := func(i int64) int64 { return (home + i) % slotCount * slotBytes }
	for i := range int64(maxProbes) {
		_, err := c.file.ReadAt(c.slot[:], probe(i))
		content, sum := c.slot[:slotBytes-crc32.Size], c.slot[slotBytes-crc32.Size:]
		if err != nil || crc32.ChecksumIEEE(content) != binary.LittleEndian.Uint32(sum) {
			return probe(i), false
		}
		if bytes.HasPrefix(content, key[:]) {
			return probe(i), true
		}
	}
	// Evicting at random ends with the wordings in use all present.
	return probe(rand.Int64N(maxProbes)), false
}

func (c *wordingCache) load(key wordingKey, vector []float32) bool {
	if _, found := c.find(key); !found {
		return false
	}
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(c.slot[len(key)+4*i:]))
	}
	return true
}

func (c *wordingCache) store(key wordingKey, vector []float32) {
	offset, _ := c.find(key)
	slot := append(c.slot[:0], key[:]...)
	for _, v := range vector {
		slot = binary.LittleEndian.AppendUint32(slot, math.Float32bits(v))
	}
	_, _ = c.file.WriteAt(binary.LittleEndian.AppendUint32(slot, crc32.ChecksumIEEE(slot)), offset) // a full disk only costs time
}
