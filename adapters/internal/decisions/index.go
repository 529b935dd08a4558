package decisions

// The index has a row for every readable line, in the order of the file, so
// lines that are appended only add rows. Which rows count is worked out afresh
// each time, and never depends on that order: a union merge may change it.

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"continuum/adapters/internal/search"
)

type rowNumber uint32

// A standing is what a row counts for.
type standing uint32

const (
	overtaken standing = iota // by another line of the same decision
	deleted
	inactive
	active
)

// A place is the part of a row that a hook needs.
type place struct {
	Offset, Length uint32
	Age            uint32 // among live rows, from 0 for the newest
	Standing       standing
}

// A detail is the rest of a row.
type detail struct {
	Rev              int64
	Created, Written int64 // milliseconds
	Text             textKey
	TagSet           term // zero with no tags
	Line             uint32
	IDEnd            uint32 // in ids
	Words, Distinct  uint32 // with the tags' words; without them
	Settled          uint32
	Claims           standing // if it wins
}

// A flaw is a line that cannot be read.
type flaw struct {
	Line  uint32
	Cause cause
}

// A header says which bytes an index was made from.
type header struct {
	Stamp   stamp
	Covered int64
	Sum     uint32 // of the root's path, and the bytes covered
	Trusted bool   // no later change can have left the stamp as it is
}

// An index is never changed once it is in use.
type index struct {
	header
	depth depth

	places []place
	links  postings // files, the directories above them, and constraints

	details []detail
	ids     []byte
	words   postings // and tags, and statuses
	flaws   []flaw
	hidden  []rowNumber // edits that lost a tie which nobody has settled
	newest  []rowNumber // the live rows

	cited *sync.Map // a constraint's citations, once they have been read
}

func (ix *index) rows() iter.Seq[rowNumber] {
	return func(yield func(rowNumber) bool) {
		for row := range ix.places {
			if !yield(rowNumber(row)) {
				return
			}
		}
	}
}

func (ix *index) live(row rowNumber) bool   { return ix.places[row].Standing >= inactive }
func (ix *index) active(row rowNumber) bool { return ix.places[row].Standing == active }

func (ix *index) id(row rowNumber) string {
	start := uint32(0)
	if row > 0 {
		start = ix.details[row-1].IDEnd
	}
	return textOf(ix.ids[start:ix.details[row].IDEnd])
}

// revisions returns all the rows of one decision.
func (ix *index) revisions(id string) (rows []rowNumber) {
	for row := range ix.rows() {
		if ix.id(row) == id {
			rows = append(rows, row)
		}
	}
	return rows
}

// updated returns an index of data, reusing ix, which may be nil, if data only adds to it.
func (ix *index) updated(root string, data []byte) *index {
	seed := crc32.ChecksumIEEE([]byte(root)) // absolute paths in the journal are read against it
	next := index{header: header{Sum: seed}, depth: everything}
	if ix != nil && ix.Covered <= int64(len(data)) && crc32.Update(seed, crc32.IEEETable, data[:ix.Covered]) == ix.Sum {
		if ix.Covered == int64(len(data)) {
			return new(*ix)
		}
		if bytes.HasSuffix(data[:ix.Covered], []byte("\n")) {
			next = *ix
		}
	}
	next.extend(root, data)
	next.collapse(data)
	return &next
}

func (ix *index) extend(root string, data []byte) {
	// Clipping makes append copy, and so leaves alone the index that these came from.
	ix.places, ix.details, ix.ids, ix.flaws = slices.Clone(ix.places), slices.Clip(ix.details), slices.Clip(ix.ids), slices.Clip(ix.flaws)
	var links, words additions
	offset, number := int(ix.Covered), uint32(bytes.Count(data[:ix.Covered], []byte("\n")))
	for whole := range bytes.Lines(data[ix.Covered:]) {
		line, start := trimLine(whole), offset
		offset, number = offset+len(whole), number+1
		if len(line) == 0 {
			continue
		}
		d, cause := parse(line)
		if d == nil {
			ix.flaws = append(ix.flaws, flaw{number, cause})
			continue
		}
		row := rowNumber(len(ix.places))
		ix.places = append(ix.places, place{Offset: uint32(start + bytes.IndexByte(whole, '{')), Length: uint32(len(line))})
		ix.ids = append(ix.ids, d.ID...)
		about := detail{Rev: d.Rev, Written: milliseconds(d.Written), Line: number, IDEnd: uint32(len(ix.ids)), Settled: d.Settled, Claims: deleted}
		if !d.Deleted {
			about.describe(d, row, &words)
			addLinks(&links, root, d, row)
		}
		ix.details = append(ix.details, about)
	}
	ix.links, ix.words = ix.links.with(&links), ix.words.with(&words)
	ix.Sum, ix.Covered, ix.cited = crc32.Update(ix.Sum, crc32.IEEETable, data[ix.Covered:]), int64(len(data)), new(sync.Map)
}

func (about *detail) describe(d *Decision, row rowNumber, words *additions) {
	about.Claims = inactive
	if d.Status == Active {
		about.Claims = active
	}
	text := d.text()
	about.Created, about.Text, about.TagSet = d.created(), keyOf(text), tagSetTerm(d.Tags)
	for word := range search.Terms(text) {
		about.Words++
		if words.add(word, row, inText) {
			about.Distinct++
		}
	}
	words.add(termOf(aStatus, d.Status), row, 0)
	for _, id := range d.Relationships.Supersedes {
		words.add(termOf(aReplaced, id), row, 0)
	}
	for _, tag := range d.Tags {
		words.add(termOf(aTag, tag), row, 0)
		for word := range search.Terms(tag) {
			about.Words++
			words.add(word, row, 0)
		}
	}
}

func addLinks(links *additions, root string, d *Decision, row rowNumber) {
	for _, name := range d.Constraints {
		links.add(termOf(aConstraint, name), row, 0)
	}
	for _, file := range projectPaths(root, d.Files) {
		links.add(termOf(aFile, file), row, 0)
		for above := range foldersAbove(file) {
			links.add(termOf(aFolderAbove, above), row, 0)
		}
	}
}

// foldersAbove yields those of a clean path from the root down, as far as any real project goes.
func foldersAbove(file string) iter.Seq[string] {
	const deepest = 64
	return func(yield func(string) bool) {
		for end, depth := 0, 0; end < len(file) && depth < deepest; end++ {
			if file[end] != '/' {
				continue
			}
			depth++
			if !yield(file[:end]) {
				return
			}
		}
	}
}

// collapse finds the line that counts for each decision.
func (ix *index) collapse(data []byte) {
	line := func(row rowNumber) []byte { return data[ix.places[row].Offset:][:ix.places[row].Length] }
	byID := make(map[string][]rowNumber, len(ix.places))
	for row := range ix.rows() {
		ix.places[row].Standing, byID[ix.id(row)] = overtaken, append(byID[ix.id(row)], row)
	}
	ix.hidden, ix.newest = nil, make([]rowNumber, 0, len(byID))
	for _, rows := range byID {
		losers := ix.rank(rows, line)
		winner := rows[0]
		ix.places[winner].Standing = ix.details[winner].Claims
		if ix.live(winner) {
			ix.newest = append(ix.newest, winner)
		}
		if len(losers) > int(ix.details[winner].Settled) {
			ix.hidden = append(ix.hidden, losers...)
		}
	}
	slices.Sort(ix.hidden)
	slices.SortFunc(ix.newest, func(a, b rowNumber) int {
		if order := cmp.Compare(ix.details[b].Created, ix.details[a].Created); order != 0 {
			return order
		}
		return strings.Compare(ix.id(a), ix.id(b))
	})
	for age, row := range ix.newest {
		ix.places[row].Age = uint32(age)
	}
}

// rank sorts one decision's rows, the winner first, and returns the edits that
// lost to another of the same revision.
func (ix *index) rank(rows []rowNumber, line func(rowNumber) []byte) (losers []rowNumber) {
	if len(rows) == 1 {
		return nil
	}
	slices.SortStableFunc(rows, func(b, a rowNumber) int {
		x, y := &ix.details[a], &ix.details[b]
		tombstoneFirst := cmp.Compare(min(y.Claims, inactive), min(x.Claims, inactive))
		return cmp.Or(cmp.Compare(x.Rev, y.Rev), tombstoneFirst, cmp.Compare(x.Written, y.Written), bytes.Compare(line(a), line(b)))
	})
	// Of earlier edits that tie, the one that is lost is the one missing from the winner's history.
	inherited := func(row rowNumber) int {
		written := timeText(time.UnixMilli(ix.details[row].Written))
		return min(1, bytes.Count(line(rows[0]), []byte(written)))
	}
	slices.SortStableFunc(rows[1:], func(b, a rowNumber) int {
		if x, y := ix.details[a].Rev, ix.details[b].Rev; x != y || x == ix.details[rows[0]].Rev {
			return cmp.Compare(x, y)
		}
		return inherited(a) - inherited(b)
	})
	for i, row := range rows[1:] {
		this, ahead := &ix.details[row], &ix.details[rows[i]]
		if this.Rev == ahead.Rev && max(this.Claims, ahead.Claims) != deleted && !bytes.Equal(line(row), line(rows[i])) {
			losers = append(losers, row)
		}
	}
	return losers
}
