package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A segment is a run of records in compressed form:
//
//	magic, the number of blocks, a table with an entry for each block, the blocks
//
// A block is a Zstandard frame of about BlockBytes of lines, so one record can be
// read without the rest. An ordinary line is stored without its number and its two
// hashes, which would not compress. They are computed again on reading, and the
// table has the hash at which each block must arrive.
const (
	segmentMagic = "continuum segment 2\n"
	entryLength  = 8 + 8 + 4 + 2*sha256.Size

	// BlockBytes weighs how well a block compresses against the cost of reading one record of it.
	BlockBytes = 96 << 10
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// On logs the slower levels gain next to nothing.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // the options are valid
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		const most = 1 << 30 // far above any record, and damage cannot ask for more
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(most))
		return decoder
	})
)

// A Block is an entry of a segment's table.
type Block struct {
	After, Last  Head
	offset, size int64
}

// A SegmentWriter makes a segment of the lines that follow a head.
type SegmentWriter struct {
	head, blockAfter    Head
	text, table, frames []byte
	size                int
}

// NewSegmentWriter starts a segment after a head.
func NewSegmentWriter(after Head) *SegmentWriter {
	return &SegmentWriter{head: after, blockAfter: after}
}

// Head returns the last record that was added.
func (w *SegmentWriter) Head() Head { return w.head }

// Blocks returns how many blocks are full.
func (w *SegmentWriter) Blocks() int { return len(w.table) / entryLength }

// Size returns the length of the lines that were added, with their line breaks.
func (w *SegmentWriter) Size() int { return w.size }

// Add takes the next line. It checks the line, since its hashes are dropped.
func (w *SegmentWriter) Add(line []byte) error {
	record, err := w.head.followedBy(parseLink(line))
	if err != nil {
		return err
	}
	w.head, w.size = record.Head(), w.size+len(line)+1
	var buffer [128]byte
	body, ordinary := bytes.CutPrefix(line, appendOpening(buffer[:0], record.Number, record.Previous))
	if ordinary && record.Removed == "" && body[0] == '"' && !slices.ContainsFunc(body, isControl) {
		w.text = append(appendShortened(w.text, body[:len(body)-endingLength], record.Number), '\n')
	} else {
		w.text = append(append(w.text, line...), '\n')
	}
	if len(w.text) >= BlockBytes {
		w.endBlock()
	}
	return nil
}

func (w *SegmentWriter) endBlock() {
	if len(w.text) == 0 {
		return
	}
	before := len(w.frames)
	w.frames = compressor().EncodeAll(w.text, w.frames)
	w.table = appendHead(appendHead(w.table, w.blockAfter), w.head)
	w.table = binary.BigEndian.AppendUint32(w.table, uint32(len(w.frames)-before))
	w.text, w.blockAfter = w.text[:0], w.head
}

// Bytes ends the segment, and returns it.
func (w *SegmentWriter) Bytes() []byte {
	w.endBlock()
	count := binary.BigEndian.AppendUint32(nil, uint32(len(w.table)/entryLength))
	return slices.Concat([]byte(segmentMagic), count, w.table, w.frames)
}

func appendHead(table []byte, head Head) []byte {
	var hash [sha256.Size]byte
	_, _ = hex.Decode(hash[:], []byte(head.Hash)) // that of an empty log stays zero
	return append(binary.BigEndian.AppendUint64(table, uint64(head.Records)), hash[:]...)
}

func parseHead(entry []byte) Head {
	head := Head{Records: int64(binary.BigEndian.Uint64(entry))}
	if head.Records != 0 {
		head.Hash = hex.EncodeToString(entry[8 : 8+sha256.Size])
	}
	return head
}

// A Segment reads a segment.
type Segment struct {
	Blocks []Block
	data   io.ReaderAt
}

// IsSegment tells a segment from a line.
func IsSegment(data []byte) bool { return bytes.HasPrefix(data, []byte(segmentMagic)) }

var errSegmentTable = errors.New("its table is damaged")

// OpenSegment reads the table of a segment that is at most size bytes long.
func OpenSegment(data io.ReaderAt, size int64) (*Segment, error) {
	header := make([]byte, len(segmentMagic)+4)
	if _, err := data.ReadAt(header, 0); err != nil || !IsSegment(header) {
		return nil, errSegmentTable
	}
	count := int64(binary.BigEndian.Uint32(header[len(segmentMagic):]))
	offset := int64(len(header)) + count*entryLength
	if count == 0 || offset > size {
		return nil, errSegmentTable
	}
	table := make([]byte, count*entryLength)
	if _, err := data.ReadAt(table, int64(len(header))); err != nil {
		return nil, err
	}
	segment := &Segment{data: data, Blocks: make([]Block, 0, count)}
	for entry := range slices.Chunk(table, entryLength) {
		block := Block{parseHead(entry), parseHead(entry[8+sha256.Size:]), offset, int64(binary.BigEndian.Uint32(entry[entryLength-4:]))}
		offset += block.size
		block.size = max(0, min(block.size, size-block.offset))
		segment.Blocks = append(segment.Blocks, block)
	}
	return segment, nil
}

// From returns the blocks from the one that holds a record.
func (s *Segment) From(number int64) []Block {
	return s.Blocks[sort.Search(len(s.Blocks), func(i int) bool { return s.Blocks[i].Last.Records >= number }):]
}

// Lines visits each line from the one that holds a record. Visit may keep the line.
func (s *Segment) Lines(first int64, visit func(line []byte) error) error {
	for _, block := range s.From(first) {
		lines, err := s.Read(block)
		if err != nil {
			return err
		}
		for _, line := range LinesFrom(lines, first) {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read returns the lines of a block, if all of it is sound.
func (s *Segment) Read(block Block) ([][]byte, error) {
	lines, err := s.decode(block)
	if err != nil {
		return nil, fmt.Errorf("records %d to %d are damaged: %w", block.After.Records+1, block.Last.Records, err)
	}
	return lines, nil
}

func (s *Segment) decode(block Block) ([][]byte, error) {
	frame := make([]byte, block.size)
	if _, err := s.data.ReadAt(frame, block.offset); err != nil {
		return nil, err
	}
	text, err := decompressor().DecodeAll(frame, nil)
	if err != nil {
		return nil, err
	}
	const addedToEach = 512
	count := bytes.Count(text, []byte("\n"))
	whole, head := make([]byte, 0, len(text)+count*addedToEach), block.After
	lines := make([][]byte, 0, count)
	for stored := range bytes.Lines(text) {
		line := bytes.TrimSuffix(stored, []byte("\n"))
		if stored[0] == '"' {
			start := len(whole)
			if whole, err = appendRestored(appendOpening(whole, head.Records+1, head.Hash), line, head.Records+1); err != nil {
				return nil, err
			}
			head = Head{head.Records + 1, digest(whole[start:])}
			whole = append(append(append(whole, `,"hash":"`...), head.Hash...), `"}`...)
			line = whole[start:]
		} else {
			record, err := head.followedBy(parseLink(line))
			if err != nil {
				return nil, err
			}
			head = record.Head()
		}
		lines = append(lines, slices.Clip(line))
	}
	if head != block.Last {
		return nil, errors.New("they do not match their hash")
	}
	return lines, nil
}

// LinesFrom returns those of a block's lines that start with the one which holds a record.
func LinesFrom(lines [][]byte, number int64) [][]byte {
	if len(lines) == 1 {
		return lines // it may be damaged, which its reader will report
	}
	return lines[sort.Search(len(lines), func(i int) bool { return lineNumber(lines[i]) >= number }):]
}

// PassesThrough reports whether a block's lines bear out a head. Of a head among
// records that were removed, nothing is left to compare but its number.
func PassesThrough(lines [][]byte, head Head) bool {
	lines = LinesFrom(lines, head.Records)
	if len(lines) == 0 {
		return false
	}
	record, err := parseLink(lines[0])
	return err == nil && (record.Head() == head || record.From <= head.Records && head.Records < record.Number)
}

// Before returns the head that a line follows.
func Before(line []byte) (Head, error) {
	record, err := parseLink(line)
	if err != nil {
		return Head{}, err
	}
	return Head{record.From - 1, record.Previous}, nil
}
