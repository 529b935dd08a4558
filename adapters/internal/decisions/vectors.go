package decisions

// Vectors are cached in a file of slots, each a text's key, its vector and a
// checksum. Slots are only added. There is no lock: one that is torn, or
// overwritten by another process, is a miss, and a miss is embedded again.

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"sync"

	"continuum/adapters/internal/search"
	"continuum/adapters/minilm"
)

const (
	// vectorsPath takes a new number when the layout or the model's arithmetic changes.
	vectorsPath = cacheFolder + "/vectors-1"

	keyBytes  = 8
	slotBytes = keyBytes + 4*minilm.Dimensions + crc32.Size
	// slotsAtOnce are read, or embedded and written, together; so an interrupted run keeps its work.
	slotsAtOnce = 128
)

// A textKey names a scrubbed text, and the model.
type textKey uint64

func keyOf(text string) textKey {
	sum := sha256.Sum256([]byte(minilm.Name + "\x00" + text))
	return textKey(binary.LittleEndian.Uint64(sum[:]))
}

// A vectorStore holds each vector that has been read or made.
type vectorStore struct {
	mutex  sync.Mutex
	floats []float32 // only appended to, so a caller may keep what it was given
	slots  map[textKey]int32
	read   int64 // bytes of the file

	aligned *detail // the first of the index that byRow is for
	byRow   []int32
}

var errNoEmbedder = errors.New("no embedding model is in use")

// A probe is a text to compare decisions with.
type probe struct {
	text   string
	vector []float32 // nil if meanings cannot be compared
	why    error     // and if so, why not
}

func (m *Memory) probe(text string) probe {
	p := probe{text: text, why: errNoEmbedder}
	if !search.ModelReads(text) {
		p.why = errors.New("the embedding model reads only Latin letters")
	} else if m.Embedder != nil {
		var vectors [][]float32
		vectors, p.why = m.Embedder.Embed([]string{text})
		if p.why == nil {
			p.vector = vectors[0]
		}
	}
	return p
}

// cosines returns the cosine of a vector with each live row's.
func (m *Memory) cosines(v *view, vector []float32) ([]float32, error) {
	if len(v.newest) == 0 {
		return make([]float32, len(v.places)), nil
	}
	floats, byRow, err := m.vectorsOf(v)
	if err != nil {
		return nil, err
	}
	bySlot, cosines := minilm.Cosines(floats, vector), make([]float32, len(byRow))
	for row, slot := range byRow {
		cosines[row] = bySlot[slot]
	}
	return cosines, nil
}

// vectorsOf returns vectors end to end, and which of them each live row has.
func (m *Memory) vectorsOf(v *view) (floats []float32, byRow []int32, err error) {
	s := &m.vectors
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.aligned == &v.details[0] && len(s.byRow) == len(v.details) {
		return s.floats, s.byRow, nil
	}
	s.load(v.root)
	var missing []rowNumber
	for _, row := range v.newest {
		if _, found := s.slots[v.details[row].Text]; !found {
			missing = append(missing, row)
		}
	}
	done := 0
	for rows := range slices.Chunk(missing, slotsAtOnce) {
		if m.Progress != nil && len(missing) > slotsAtOnce {
			m.Progress(done, len(missing))
		}
		if err := m.embed(v, rows); err != nil {
			return nil, nil, err
		}
		done += len(rows)
	}
	s.aligned, s.byRow = &v.details[0], make([]int32, len(v.details))
	for _, row := range v.newest {
		s.byRow[row] = s.slots[v.details[row].Text]
	}
	return s.floats, s.byRow, nil
}

func (m *Memory) embed(v *view, rows []rowNumber) error {
	texts, err := readEach(v, rows, (*Decision).text)
	if err != nil {
		return err
	}
	vectors, err := m.Embedder.Embed(texts)
	if err != nil {
		return err
	}
	var slots []byte
	for i, row := range rows {
		slots = appendSlot(slots, v.details[row].Text, vectors[i])
	}
	m.vectors.take(slots)
	saveSlots(v.root, slots)
	return nil
}

func appendSlot(dst []byte, key textKey, vector []float32) []byte {
	start := len(dst)
	dst = append(binary.LittleEndian.AppendUint64(dst, uint64(key)), bytesOf(vector)...)
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}

// saveSlots reports nothing, since a cache that cannot be kept only costs time.
func saveSlots(root *os.Root, slots []byte) {
	if makeCacheFolder(root) != nil || refuseLink(root, vectorsPath) != nil {
		return
	}
	file, err := openRegular(root, vectorsPath, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		_, _ = file.WriteAt(slots, info.Size()/slotBytes*slotBytes)
	}
}

// load takes the slots that have been added to the file since it last looked.
func (s *vectorStore) load(root *os.Root) {
	file, err := openRegular(root, vectorsPath, os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > 8*MaxJournalBytes {
		return
	}
	if info.Size() < s.read {
		s.read = 0
	}
	count := int(info.Size()-s.read) / slotBytes
	s.floats = slices.Grow(s.floats, (count+slotsAtOnce)*minilm.Dimensions)
	if s.slots == nil {
		s.slots = make(map[textKey]int32, count)
	}
	for buffer := make([]byte, slotsAtOnce*slotBytes); err == nil; {
		var n int
		n, err = file.ReadAt(buffer, s.read)
		n -= n % slotBytes
		s.take(buffer[:n])
		s.read += int64(n)
	}
}

func (s *vectorStore) take(slots []byte) {
	if s.slots == nil {
		s.slots = map[textKey]int32{}
	}
	for slot := range slices.Chunk(slots, slotBytes) {
		content, key := slot[:slotBytes-crc32.Size], textKey(binary.LittleEndian.Uint64(slot))
		if _, known := s.slots[key]; known || crc32.ChecksumIEEE(content) != binary.LittleEndian.Uint32(slot[len(content):]) {
			continue
		}
		start := len(s.floats)
		s.slots[key], s.floats = int32(start/minilm.Dimensions), slices.Grow(s.floats, minilm.Dimensions)[:start+minilm.Dimensions]
		copy(bytesOf(s.floats[start:]), content[keyBytes:])
	}
}
