package decisions

import (
	"maps"
	"slices"
	"strings"

	"continuum/adapters/internal/search"
)

// A term is a hash of a word, a tag, a path or a name, so the cache holds no text.
type term = search.Term

// A termKind keeps apart terms that are spelled alike.
type termKind byte

const (
	aTag termKind = iota + 1 // 0 is for words
	aTagSet
	aStatus
	aFile
	aFolderAbove
	aConstraint
	aReplaced // the id of a decision that the row supersedes
)

func termOf(kind termKind, text string) term { return search.Hash(byte(kind), text) }

func tagSetTerm(tags []string) term {
	if len(tags) == 0 {
		return 0
	}
	return termOf(aTagSet, strings.Join(tags, "\n"))
}

// An entry says that a row has a term: 24 bits of row, inText, and how many times.
type entry uint32

const (
	inText    entry = 1 << 7 // and not only in the tags
	mostTimes entry = inText - 1
)

func (e entry) row() rowNumber { return rowNumber(e >> 8) }
func (e entry) times() float32 { return float32(e & mostTimes) }

// postings list the rows that have each term.
type postings struct {
	terms   []term   // sorted
	ends    []uint32 // of each term's entries
	entries []entry
}

func (p *postings) at(i int) []entry {
	if i == 0 {
		return p.entries[:p.ends[0]]
	}
	return p.entries[p.ends[i-1]:p.ends[i]]
}

func (p *postings) of(t term) []entry {
	if i, found := slices.BinarySearch(p.terms, t); found {
		return p.at(i)
	}
	return nil
}

// additions are the entries of new rows, which come in order.
type additions struct {
	lists map[term]*[]entry
	count int
}

// add reports whether the row did not have the term yet.
func (a *additions) add(t term, row rowNumber, flags entry) bool {
	list := a.lists[t]
	if list == nil {
		list = new([]entry)
		if a.lists == nil {
			a.lists = map[term]*[]entry{}
		}
		a.lists[t] = list
	} else if last := &(*list)[len(*list)-1]; last.row() == row {
		if *last&mostTimes < mostTimes {
			*last++
		}
		return false
	}
	*list, a.count = append(*list, entry(row)<<8|flags|1), a.count+1
	return true
}

// with returns the postings of the old rows and the new.
func (p *postings) with(a *additions) postings {
	added := slices.Sorted(maps.Keys(a.lists))
	most := len(p.terms) + len(added)
	merged := postings{make([]term, 0, most), make([]uint32, 0, most), make([]entry, 0, len(p.entries)+a.count)}
	for old := 0; old < len(p.terms) || len(added) > 0; {
		var t term
		if len(added) == 0 || old < len(p.terms) && p.terms[old] <= added[0] {
			t, merged.entries = p.terms[old], append(merged.entries, p.at(old)...)
			old++
		} else {
			t = added[0]
		}
		if len(added) > 0 && added[0] == t {
			merged.entries, added = append(merged.entries, *a.lists[t]...), added[1:]
		}
		merged.terms, merged.ends = append(merged.terms, t), append(merged.ends, uint32(len(merged.entries)))
	}
	return merged
}

func (p *postings) fit(rows int) bool {
	last := entry(0)
	for _, e := range p.entries {
		last = max(last, e)
	}
	return len(p.ends) == len(p.terms) && slices.IsSorted(p.ends) &&
		(len(p.ends) == 0 || int(p.ends[len(p.ends)-1]) == len(p.entries) && int(last.row()) < rows)
}
