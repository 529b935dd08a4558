package snapshot

import (
	"math/bits"
	"slices"
)

// A keyTable finds the uses of a key. It is a hash table of our own because most
// keys are short and are not in it, which it settles sooner than a map does.
type keyTable struct {
	places []*keyUses
	shift  uint8
	near   nearKeys
}

type keyUses struct {
	key  string
	hash uint64
	uses []*member
}

func newKeyTable(members []*member, near nearKeys) keyTable {
	groups := map[string][]*member{}
	for _, m := range members {
		groups[m.key] = append(groups[m.key], m)
	}
	size := bits.Len(uint(len(groups))) + 2
	t := keyTable{make([]*keyUses, 1<<size), uint8(64 - size), near}
	for key, group := range groups {
		// What one entity reads may be a misspelling to another.
		if near.mixed {
			group = slices.Concat(group, near.find(key))
		}
		entry := &keyUses{key, hashKey(key), group}
		place := entry.hash >> t.shift
		for t.places[place] != nil {
			place = (place + 1) % uint64(len(t.places))
		}
		t.places[place] = entry
	}
	return t
}

func (t *keyTable) find(key string) []*member {
	hash := hashKey(key)
	for place := hash >> (t.shift & 63); ; place++ {
		entry := t.places[place&uint64(len(t.places)-1)]
		if entry == nil {
			return t.near.find(key)
		}
		if entry.hash == hash && entry.key == key {
			return entry.uses
		}
	}
}

func hashKey(key string) uint64 {
	const prime = 0x9e3779b97f4a7c15
	n := len(key)
	hash := uint64(n)
	var last uint64
	switch {
	case n >= 8:
		for i := 0; i+8 < n; i += 8 {
			hash = bits.RotateLeft64((hash^word(key, i))*prime, 29)
		}
		last = word(key, n-8)
	case n >= 4:
		last = uint64(half(key))<<32 | uint64(half(key[n-4:]))
	case n > 0:
		last = uint64(key[0])<<8 | uint64(key[n/2])<<16 | uint64(key[n-1])<<24
	}
	return (hash ^ last) * prime
}

func half(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
