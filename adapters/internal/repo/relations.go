package repo

import (
	"iter"
	"slices"
	"strings"

	"continuum/adapters/internal/repo/owned"
	"continuum/adapters/internal/repo/record"
)

// relations is what a record has to do with the others.
type relations struct {
	sameID, sameBranch string // another record's name
	children           []*Record
	cycle              []string
	overlaps           []overlapFacts
}

type overlapFacts struct {
	ID      string `json:"id"`
	Ours    string `json:"ours"`
	Theirs  string `json:"theirs"`
	InOrder bool   `json:"in_order"` // one is blocked until the other is done
}

// A family is the records by name. One that cannot be read is nil.
type family map[string]*Record

func (f family) status(prefix, id string) (status record.Status, found bool) {
	r, found := f[id]
	if r != nil {
		status = r.Status
	}
	return status, found && strings.HasPrefix(id, prefix)
}

func (o *observation) relate(records []*Record) family {
	f := make(family, len(records))
	for _, e := range o.entries {
		if recordPrefix(e.file) != "" {
			f[record.IDOf(e.file)] = nil
		}
	}
	var open []*Record
	for _, r := range records {
		f[r.Name] = r
		if r.isOpenWork() {
			open = append(open, r)
		}
	}
	for _, r := range records {
		if parent := f[r.Initiative]; parent != nil {
			parent.children = append(parent.children, r)
		}
	}
	for r, other := range sharing(records, func(r *Record) string { return r.ID }) {
		r.sameID = other.Name
	}
	for r, other := range sharing(open, func(r *Record) string { return r.Branch }) {
		r.sameBranch = other.Name
	}
	f.findCycles(records)
	claims := newClaims(slices.Concat(open, o.elsewhere))
	InParallel(len(open), func() func(int) {
		return func(i int) { open[i].overlaps = claims.firstOverlaps(i) }
	})
	return f
}

// sharing yields each record whose key is not its own, with another that has it.
func sharing(records []*Record, key func(*Record) string) iter.Seq2[*Record, *Record] {
	return func(yield func(r, other *Record) bool) {
		first := map[string]*Record{}
		for _, r := range records {
			if earlier := first[key(r)]; earlier == nil {
				first[key(r)] = r
			} else if key(r) != "" && (!yield(r, earlier) || !yield(earlier, r)) {
				return
			}
		}
	}
}

// findCycles walks the dependencies depth first. A way back to a record that
// is still being walked is a cycle, and that record is given the first one.
func (f family) findCycles(records []*Record) {
	const finished = -1
	depths := map[*Record]int{}
	var way []string
	var visit func(r *Record)
	visit = func(r *Record) {
		depth, seen := depths[r]
		if !seen {
			depths[r], way = len(way), append(way, r.Name)
			for _, id := range r.DependsOn {
				if next := f[id]; next != nil {
					visit(next)
				}
			}
			depths[r], way = finished, way[:len(way)-1]
		} else if depth != finished && r.cycle == nil {
			members := way[depth:]
			if len(members) > maxListed {
				members = append(members[:maxListed:maxListed], "…")
			}
			r.cycle = slices.Concat(members, []string{r.Name})
		}
	}
	for _, r := range records {
		visit(r)
	}
}

// claims is the owned paths of some records.
type claims struct {
	records  []*Record
	patterns [][]owned.Pattern
	index    owned.Index
}

func newClaims(records []*Record) claims {
	c := claims{records: records, patterns: make([][]owned.Pattern, len(records))}
	var all []owned.Claim
	for i, r := range records {
		for _, written := range r.OwnedPaths {
			pattern := owned.Parse(written)
			c.patterns[i], all = append(c.patterns[i], pattern), append(all, owned.Claim{Pattern: pattern, Owner: i})
		}
	}
	c.index = owned.NewIndex(all)
	return c
}

// against yields each path of record i with each claim of a wanted record that overlaps it.
func (c claims) against(i int, wanted func(other int) bool) iter.Seq2[string, owned.Claim] {
	return func(yield func(string, owned.Claim) bool) {
		for _, ours := range c.patterns[i] {
			for theirs := range c.index.Overlapping(ours, func(other int) bool { return c.records[other].Name != c.records[i].Name && wanted(other) }) {
				if !yield(ours.Written, theirs) {
					return
				}
			}
		}
	}
}

// firstOverlaps gives one overlap for each other record, and stops at maxListed that are not in order.
func (c claims) firstOverlaps(i int) (overlaps []overlapFacts) {
	r, listed, unordered := c.records[i], map[string]bool{}, 0
	waits := func(a, b *Record) bool { return a.Status == record.Blocked && slices.Contains(a.DependsOn, b.Name) }
	for ours, theirs := range c.against(i, func(other int) bool { return !listed[c.records[other].Name] }) {
		other := c.records[theirs.Owner]
		overlap := overlapFacts{other.Name, ours, theirs.Written, waits(r, other) || waits(other, r)}
		overlaps, listed[other.Name] = append(overlaps, overlap), true
		if !overlap.InOrder {
			unordered++
			if unordered == maxListed {
				break
			}
		}
	}
	return overlaps
}
