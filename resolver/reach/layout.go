package reach

import (
	"iter"
	"math/bits"
)

// Neighbouring variables share a chunk of up to sharedBits. A chunk of up to
// tableBits is small enough to look up in a table.
const (
	sharedBits = 8
	tableBits  = 12
)

// A layout packs a state into words.
type layout struct {
	words  int
	cells  []cell // of each variable
	chunks []chunk
}

// A bitRange is some bits of a packed state.
type bitRange struct {
	word  int
	shift uint8
	mask  uint64 // before the shift
}

func (b *bitRange) in(packed []uint64) uint64 { return packed[b.word] >> (b.shift & 63) & b.mask }

// A cell holds a variable, less its least value.
type cell struct {
	bitRange
	lo    int64
	most  uint64 // that the cell may hold
	chunk int
}

func (c *cell) get(packed []uint64) int64 { return int64(c.in(packed)) + c.lo }
func (c *cell) admits(v int64) bool       { return uint64(v-c.lo) <= c.most }

func (c *cell) set(packed []uint64, v int64) {
	packed[c.word] = packed[c.word]&^(c.mask<<(c.shift&63)) | uint64(v-c.lo)<<(c.shift&63)
}

type chunk struct {
	bitRange
	places []int
}

func (c *chunk) small() bool { return c.mask < 1<<tableBits }

func newLayout(declared box) layout {
	l, used := layout{words: 1}, 0
	for place, s := range declared {
		most := uint64(s.hi - s.lo)
		width := max(1, bits.Len64(most))
		if used+width > 64 {
			l.words, used = l.words+1, 0
		}
		if used == 0 || used+width-int(l.chunks[len(l.chunks)-1].shift) > sharedBits {
			l.chunks = append(l.chunks, chunk{bitRange: bitRange{word: l.words - 1, shift: uint8(used)}})
		}
		last := &l.chunks[len(l.chunks)-1]
		l.cells = append(l.cells, cell{bitRange{last.word, uint8(used), 1<<width - 1}, s.lo, most, len(l.chunks) - 1})
		used += width
		last.mask, last.places = 1<<(used-int(last.shift))-1, append(last.places, place)
	}
	return l
}

func (l *layout) pack(s state) []uint64 {
	packed := make([]uint64, l.words)
	for place, v := range s {
		l.cells[place].set(packed, v)
	}
	return packed
}

func (l *layout) unpack(packed []uint64) state {
	s := make(state, len(l.cells))
	for place := range s {
		s[place] = l.cells[place].get(packed)
	}
	return s
}

// load unpacks some places into vars.
func (l *layout) load(vars []int64, packed []uint64, places []int) {
	for _, place := range places {
		vars[place] = l.cells[place].get(packed)
	}
}

// values yields each value that a small chunk can have, after unpacking it into vars.
func (l *layout) values(c *chunk, vars []int64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for v := range c.mask + 1 {
			valid := true
			for _, place := range c.places {
				cell := &l.cells[place]
				vars[place] = int64(v>>(cell.shift-c.shift)&cell.mask) + cell.lo
				valid = valid && cell.admits(vars[place])
			}
			if valid && !yield(v) {
				return
			}
		}
	}
}
