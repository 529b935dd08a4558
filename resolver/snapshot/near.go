package snapshot

import (
	"strings"

	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// A default must not stand in for a key that the document has in another
// spelling. Whether a key is near a wanted one is settled when the scanner first
// meets it, and is kept in its trail, so a document with no such key pays nothing.

// A keyTree holds the paths that an entity declares or knows.
type keyTree map[string]keyTree

func knownKeys(entity *eval.Entity) keyTree {
	root := keyTree{}
	add := func(path []string) {
		tree := root
		for _, key := range path {
			if tree[key] == nil {
				tree[key] = keyTree{}
			}
			tree = tree[key]
		}
	}
	for _, field := range entity.Fields {
		add(field.Path)
	}
	for _, path := range entity.KnownKeys {
		add(path)
	}
	return root
}

// A wantedKey is a key that one entity reads from an object.
type wantedKey struct {
	key     string
	letters []letter
	known   keyTree // the entity's keys in the same object
	slots   []int   // of the fields at or behind the key
	id      int
	// skipped says that key is a position, and that letters are those of the key
	// after it. An object with that key is one element without its list.
	skipped bool
}

// nearKeys finds the wanted keys that a key of a document is near to.
type nearKeys struct {
	wanted []*wantedKey
	mixed  bool // they are of several entities
	// One slip leaves the first two letters or the last two as they are. So most keys
	// are ruled out by those, and most of the rest by those with their length.
	ends, sizedEnds endSet
}

// An endSet is a Bloom filter of pairs of letters, each with a number.
type endSet [16]uint64

func endBit(a, b rune, number int) uint { return (uint(a)*37 + uint(b) + uint(number)*167) & 1023 }

func (s *endSet) add(bit uint)      { s[bit/64] |= 1 << (bit % 64) }
func (s *endSet) has(bit uint) bool { return s[bit/64]&(1<<(bit%64)) != 0 }

func (p *planner) nearKeys(uses []use) nearKeys {
	type place struct {
		owner         *eval.Entity
		key, spelling string
	}
	var near nearKeys
	var first *eval.Entity
	byPlace := map[place]*wantedKey{}
	for _, u := range uses {
		if first == nil {
			first = u.owner
		}
		near.mixed = near.mixed || u.owner != nil && u.owner != first
		if u.known == nil {
			continue
		}
		at := place{u.owner, u.path[0], u.path[0]}
		if eval.Position(at.key) >= 0 && len(u.path) > 1 {
			at.spelling = u.path[1]
		}
		if byPlace[at] == nil {
			byPlace[at] = &wantedKey{key: at.key, letters: appendLetters(nil, at.spelling), known: u.known, id: p.newID(), skipped: at.spelling != at.key}
			near.add(byPlace[at])
		}
		byPlace[at].slots = append(byPlace[at].slots, u.slot)
	}
	return near
}

func (n *nearKeys) add(w *wantedKey) {
	n.wanted = append(n.wanted, w)
	length := len(w.letters)
	if length < 2 {
		return
	}
	a, b, y, z := w.letters[0].r|0x20, w.letters[1].r|0x20, w.letters[length-2].r|0x20, w.letters[length-1].r|0x20
	n.ends.add(endBit(a, b, 0))
	n.sizedEnds.add(endBit(a, b, length))
	for other := length - 1; other <= length+1; other++ {
		if max(length, other) >= shortestSlip {
			n.ends.add(endBit(z, y, 1))
			n.sizedEnds.add(endBit(a, b, other))
			n.sizedEnds.add(endBit(z, y, other))
		}
	}
}

// rulesOut reports whether a key is surely near to none, without comparing it with any.
func (n *nearKeys) rulesOut(key string) bool {
	last := len(key) - 1
	if last < 1 {
		return false
	}
	a, b, y, z := rune(key[0]|0x20), rune(key[1]|0x20), rune(key[last-1]|0x20), rune(key[last]|0x20)
	if min(a, b, y, z) < '0' || max(a, b, y, z) > 'z' {
		return false // a separator, or part of a character that is not ASCII
	}
	if !n.ends.has(endBit(a, b, 0)) && !n.ends.has(endBit(z, y, 1)) {
		return true
	}
	length := 0
	for _, r := range key {
		if r > '_' || !isSeparator(r) {
			length++
		}
	}
	return !n.sizedEnds.has(endBit(a, b, length)) && !n.sizedEnds.has(endBit(z, y, length))
}

func (n *nearKeys) find(key string) (uses []*member) {
	if n.wanted == nil || len(key) > MaxKeyBytes || n.rulesOut(key) {
		return nil
	}
	var room [32]letter
	letters := appendLetters(room[:0], key)
	for _, w := range n.wanted {
		if like := compareLetters(w.letters, letters); like != unlike && w.known[key] == nil {
			uses = append(uses, &member{key: strings.Clone(key), role: roleNear, near: w, twin: like == sameLetters && !w.skipped})
		}
	}
	return uses
}

// nearKey deals with a key that is near a wanted one, in the object that starts at an offset.
func (d *Decoder) nearKey(m *member, slots []value.Value, object int) {
	w, seen := m.near, &d.searched[m.near.id]
	if seen.document != d.documents || seen.object != object {
		*seen = search{document: d.documents, object: object}
		for key := range members(d.data[object:]) {
			seen.found = seen.found || key == w.key
		}
	}
	var reason value.Value
	switch found, wanted := plain.Quoted(m.key), plain.Quoted(w.key); {
	case seen.found && (d.InFile || !m.twin):
		return
	case seen.found:
		reason = value.Unusable(value.Ambiguous, "the document has both "+wanted+" and "+found)
	case w.skipped:
		reason = value.Unusable(value.Misspelt, "the document has "+found+" in an object, where the path expects a list")
	default:
		reason = value.Unusable(value.Misspelt, "the document has "+found+", which may be a misspelling")
	}
	for _, slot := range w.slots {
		slots[slot] = reason
	}
}

// A search records whether an object has a wanted key, so that many near keys cost one search.
type search struct {
	document uint64
	object   int
	found    bool
}
