package reach

import "continuum/lang/eval"

// A footprint is the bits that a guard or an effect reads, if they and those that
// it writes lie in one word. They are few, so the same ones come up again and again.
type footprint struct {
	word          int
	reads, writes uint64
	salt          uint64
}

// footprint returns nil if the places lie in several words. Salt tells apart
// footprints of the same bits.
func (l *layout) footprint(reads, writes []int, salt int) *footprint {
	f := &footprint{word: -1, salt: mix(uint64(salt))}
	for i, place := range append(reads[:len(reads):len(reads)], writes...) {
		cell := &l.cells[place]
		if f.word >= 0 && cell.word != f.word {
			return nil
		}
		f.word = cell.word
		if i < len(reads) {
			f.reads |= cell.mask << cell.shift
		} else {
			f.writes |= cell.mask << cell.shift
		}
	}
	if f.word < 0 {
		return nil
	}
	return f
}

// A pad is where one goroutine evaluates terms. It remembers recent results,
// once it has worked out enough of them for that to pay.
type pad struct {
	*eval.Cells
	memos  *[1 << memoBits]memo
	misses int
	spare  memo
}

const memoBits = 13

type memo struct {
	of           *footprint
	read, result uint64
}

func (m *Model) newPad() *pad { return &pad{Cells: m.newCells()} }

// recall returns the memo of a footprint's bits in a state, and whether it has
// their result. If not, the caller may fill it with keep.
func (p *pad) recall(f *footprint, packed []uint64) (*memo, bool) {
	if p.memos == nil || f == nil {
		return &p.spare, false
	}
	read := packed[f.word] & f.reads
	m := &p.memos[(read+f.salt)*prime>>(64-memoBits)]
	return m, m.of == f && m.read == read
}

func (p *pad) keep(m *memo, f *footprint, word, result uint64) {
	p.misses++
	if p.misses == 1<<memoBits {
		p.memos = new([1 << memoBits]memo)
	}
	*m = memo{f, word & f.reads, result}
}
