package reach

import (
	"math/bits"
	"runtime"
	"slices"
)

// A stateSet numbers packed states in the order that they were added.
type stateSet struct {
	width, count int // in words, and in states
	// States are kept in pages, so that growing copies nothing.
	pages    [][]uint64
	pageBits uint8
	// The table is open-addressed by the top tableBits of a state's hash. An entry is
	// 0, or from the top: shadows; a tag, which is more of the hash; the number plus one.
	table     []uint32
	tableBits uint8

	// recent has one-word states that were inserted lately, by their hashes. Most
	// edges lead to one of those, and it is small enough to stay in the cache.
	recent []uint64
}

// A finder looks states up. Several may use one set, while nothing is inserted.
type finder struct {
	*stateSet
	hashes  []uint32
	touched uint32
}

// shadows marks an entry that comes before another with its tag. For a state that
// is known to be in the set, any other entry with its tag is its own, which
// spares reading the state back from memory.
const shadows = 1 << 31

// maxStates keeps a state's number within an entry of the table.
const maxStates = 1 << 29

// worthCollectingBits is the size from which garbage is collected before an array is made.
const worthCollectingBits = 20

func newStateSet(width int) *stateSet {
	const pageWordBits, firstTableBits = 12, 8
	return &stateSet{
		width: width, pageBits: uint8(max(0, pageWordBits+1-bits.Len(uint(width)))),
		table: make([]uint32, 1<<firstTableBits), tableBits: firstTableBits,
	}
}

func (s *stateSet) at(id int) []uint64 {
	shift := s.pageBits & 63
	return s.pages[id>>shift][id&(1<<shift-1)*s.width:][:s.width]
}

const prime = 0x9e3779b97f4a7c15

func mix(h uint64) uint64 {
	h *= prime
	return (h ^ h>>32) * prime
}

// prepare hashes some states, and loads their entries into the cache. These
// loads do not wait for each other, as those of one look-up after another would.
func (s *finder) prepare(states []uint64) []uint32 {
	hashes := slices.Grow(s.hashes[:0], len(states))[:len(states)]
	if s.width == 1 {
		for i, word := range states {
			hashes[i] = uint32(mix(word) >> 32)
		}
	} else {
		hashes = hashes[:0]
		for packed := range slices.Chunk(states, s.width) {
			h := uint64(0)
			for _, word := range packed {
				h = mix(h ^ word)
			}
			hashes = append(hashes, uint32(h>>32))
		}
	}
	table, shift, touched := s.table, (32-s.tableBits)&31, uint32(0)
	for _, hash := range hashes {
		touched += table[hash>>shift]
	}
	s.hashes, s.touched = hashes, touched
	return hashes
}

// home returns where a hash starts in the table, and its tag.
func (s *stateSet) home(hash uint32) (place, tag uint32) {
	return hash >> ((32 - s.tableBits) & 31), hash << (s.tableBits & 31) &^ shadows
}

// is reports whether the state with a number is the nth of some.
func (s *stateSet) is(id uint32, states []uint64, nth int) bool {
	if shift := s.pageBits & 31; s.width == 1 {
		return s.pages[id>>shift][id&(1<<shift-1)] == states[nth]
	}
	return slices.Equal(s.at(int(id)), states[nth*s.width:][:s.width])
}

// insert adds the states that are new, while the set has fewer than limit. It
// returns false at one that it cannot add. It may overwrite states.
func (s *finder) insert(states []uint64, limit int) bool {
	states = s.dropRecent(states)
	for min(limit, s.count+len(states)/s.width) > len(s.table)/8*5 {
		s.grow()
	}
	table, low := s.table, uint32(len(s.table)-1)
	for i, hash := range s.prepare(states) {
		for place, tag := s.home(hash); ; place = (place + 1) & low {
			entry := table[place]
			if entry&^(low|shadows) == tag && entry != 0 {
				if s.is(entry&low-1, states, i) {
					break
				}
				table[place] |= shadows
			} else if entry == 0 {
				if s.count >= limit {
					s.recent = nil
					return false
				}
				s.push(states[i*s.width:][:s.width])
				table[place] = tag | uint32(s.count)
				break
			}
		}
	}
	return true
}

func (s *stateSet) dropRecent(states []uint64) []uint64 {
	const recentBits = 15
	if s.width > 1 || s.count < 1<<recentBits {
		return states
	}
	if s.recent == nil {
		s.recent = slices.Repeat(s.at(0), 1<<recentBits)
	}
	recent, kept := (*[1 << recentBits]uint64)(s.recent), 0
	for _, word := range states {
		slot := &recent[word*prime>>(64-recentBits)]
		fresh := 0
		if *slot != word {
			fresh = 1 // in this form the compiler needs no branch
		}
		*slot, states[kept] = word, word
		kept += fresh
	}
	return states[:kept]
}

// find appends the numbers of states that are all in the set.
func (s *finder) find(ids []uint32, states []uint64) []uint32 {
	table, low := s.table, uint32(len(s.table)-1)
	for i, hash := range s.prepare(states) {
		for place, tag := s.home(hash); ; place = (place + 1) & low {
			if entry := table[place]; entry&^low == tag || entry&^low == tag|shadows && s.is(entry&low-1, states, i) {
				ids = append(ids, entry&low-1)
				break
			}
		}
	}
	return ids
}

func (s *stateSet) push(packed []uint64) {
	if s.count>>s.pageBits == len(s.pages) {
		s.pages = append(s.pages, make([]uint64, s.width<<s.pageBits))
	}
	if to := s.at(s.count); s.width == 1 {
		to[0] = packed[0]
	} else {
		copy(to, packed)
	}
	s.count++
}

// grow doubles the table.
func (s *finder) grow() {
	s.table, s.tableBits = nil, s.tableBits+1
	if s.width<<s.tableBits > 1<<worthCollectingBits {
		runtime.GC() // or old tables, and earlier searches, would double the peak
	}
	s.table = make([]uint32, 1<<s.tableBits)
	clear(s.table) // a fresh page that is read before it is written faults twice
	table, id, low := s.table, 0, uint32(len(s.table)-1)
	for _, page := range s.pages {
		for _, hash := range s.prepare(page[:min(len(page), (s.count-id)*s.width)]) {
			place, tag := s.home(hash)
			for ; table[place] != 0; place = (place + 1) & low {
				if table[place]&^low == tag {
					table[place] |= shadows
				}
			}
			id++
			table[place] = tag | uint32(id)
		}
	}
}
