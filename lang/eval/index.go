package eval

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"continuum/lang/value"
)

// A loop inside a loop, or over the documents of a run, would be quadratic. So a
// list that is searched again and again gets a hash table, and the search then
// visits only the elements that may fit.

const (
	shortestIndexed = 16
	// scansBeforeIndex is how often one list is searched in full before a table pays.
	scansBeforeIndex = 2
	// An indexed search is linear, so each element of its list earns it more steps.
	creditPerElement = 200
	maxCredit        = 5 * MaxSteps
)

// A table finds the elements of one list by their hashes.
type table struct {
	buckets map[uint64][]int32
	// always are the elements that are visited whatever is sought: mostly those
	// with a flaw, which must still suspend the rule.
	always []int32
}

func (t *table) add(position int, keys []uint64) {
	for _, key := range keys {
		if bucket := t.buckets[key]; len(bucket) == 0 || bucket[len(bucket)-1] != int32(position) {
			t.buckets[key] = append(bucket, int32(position))
		}
	}
}

// thin keeps each element only under its rarest key. That is enough where all of its
// keys must be sought, and it stops a key that many share from bringing them all.
func (t *table) thin(length int) {
	rarest, sizes := make([]uint64, length), make([]int, length)
	for key, bucket := range t.buckets {
		for _, position := range bucket {
			if sizes[position] == 0 || len(bucket) < sizes[position] {
				rarest[position], sizes[position] = key, len(bucket)
			}
		}
	}
	clear(t.buckets)
	for position, size := range sizes {
		if size > 0 {
			t.add(position, rarest[position:position+1])
		}
	}
}

// A searched is the list that a node last searched, while the outermost loop runs.
type searched struct {
	first  *value.Value
	length int
	scans  int
	table  *table
}

var hashSeed = maphash.MakeSeed()

// hash mixes a value into a hash. Equal values hash alike. It fails on an unusable one.
func (f *Frame) hash(n *node, hash uint64, v value.Value) uint64 {
	f.spend(n, 1+weight(f.usable(n, v)))
	var own uint64
	switch v.Kind() {
	case value.Text:
		own = maphash.String(hashSeed, v.Text())
	case value.Number:
		own = math.Float64bits(v.Float())
	case value.Bool:
		own = uint64(bit(v.Bool()))
	case value.List:
		for _, item := range v.Items() {
			own = f.hash(n, own, item)
		}
	case value.Map:
		for _, entry := range v.Entries() {
			own = f.hash(n, f.hash(n, own, entry.Key), entry.Value)
		}
	}
	return maphash.Comparable(hashSeed, [2]uint64{hash, own})
}

// tableOf returns the table of a list that a node searches, or nil if it is better scanned.
// fill gives each element its keys. shared says that the list is the same for a whole run.
func (f *Frame) tableOf(n *node, items []value.Value, shared, thin bool, fill func(t *table, position int)) *table {
	build := func() *table {
		t := &table{buckets: make(map[uint64][]int32, len(items))}
		for position := range items {
			fill(t, position)
			if f.fault.at != nil {
				f.fault, t.always = fault{}, append(t.always, int32(position))
			}
			if f.steps > MaxSteps {
				return nil
			}
		}
		if thin {
			t.thin(len(items))
		}
		return t
	}
	if shared {
		return f.share(sharedKey{n, true}, func(result *sharedResult) { result.table = build() }).table
	}
	if f.searched == nil {
		f.searched = map[*node]*searched{}
	}
	last := f.searched[n]
	if last == nil {
		last = new(searched)
		f.searched[n] = last
	}
	if last.first != &items[0] || last.length != len(items) {
		*last = searched{first: &items[0], length: len(items)}
	}
	last.scans++
	if last.scans == scansBeforeIndex+1 {
		credit := max(f.credit, min(creditPerElement*len(items), maxCredit))
		f.steps, f.credit = f.steps-(credit-f.credit), credit
		last.table = build()
	}
	return last.table
}

// dropTables ends the outermost loop, after which a list's memory may be used again.
func (f *Frame) dropTables() {
	if f.credit > 0 && f.steps < 0 {
		f.steps = min(f.steps+f.credit, 0) // what was earned is not for other loops
	}
	f.searched, f.credit = nil, 0
}

// index prepares a loop that looks for the elements on which its body is want.
func (l *loop) index(want bool) {
	l.match, l.want = matchOf(l, want), want
	l.shared = l.match != nil && (l.list.joined() != nil || l.list.depends().onRunAlone())
}

func (l *loop) mayIndex(f *Frame, items []value.Value) bool {
	return l.match != nil && (l.shared || f.loops > 1 && len(items) >= shortestIndexed)
}

// matches returns the elements on which the body is want, up to enough, and ends
// the loop. If the list has no table it does neither, and returns false.
func (l *loop) matches(f *Frame, items []value.Value, enough int, inOrder bool) (matches []value.Value, indexed bool) {
	positions := l.candidates(f, l.match, l.shared, items, inOrder)
	if positions == nil {
		return nil, false
	}
	for i := range positions {
		if l.enter(f, items, i) && l.body.test(f) == l.want {
			matches = append(matches, items[i])
		}
		if len(matches) == enough || f.fault.at != nil {
			break
		}
	}
	l.leave(f, items)
	return matches, true
}

// candidates returns the positions of the elements that may fit a match, or nil for all of them.
// Unless inOrder is set, a position may come twice, and the doubtful ones come last.
func (l *loop) candidates(f *Frame, m *match, shared bool, items []value.Value, inOrder bool) iter.Seq[int] {
	if len(items) == 0 {
		return nil
	}
	all, own := items, -1
	if entity := l.list.joined(); entity != nil && len(items) < f.Run.Len(entity) {
		all, own = f.Run.members[entity].list, f.Run.members[entity].position(f.Document)
	}
	var keys []uint64
	t := f.tableOf(l.node, all, shared, m.overlap != nil && m.overlap.element.needsEach(ofElement), func(t *table, position int) {
		if !l.enter(f, all, position) || m.excludes(f) {
			return
		}
		keys = m.keys(keys[:0], f, ofElement)
		if f.fault.at == nil && len(keys) == 0 && m.overlap.element.all {
			t.always = append(t.always, int32(position))
		} else if f.fault.at == nil {
			t.add(position, keys)
		}
	})
	if t == nil {
		return nil
	}
	keys = m.keys(keys[:0], f, ofOuter)
	needsAll := m.overlap != nil && m.overlap.outer.all
	if f.fault.at != nil || needsAll && len(keys) == 0 {
		f.fault = fault{} // the scan meets it again, if it matters
		return nil
	}
	if needsAll && m.overlap.outer.needsEach(ofOuter) {
		keys = []uint64{slices.MinFunc(keys, func(a, b uint64) int { return len(t.buckets[a]) - len(t.buckets[b]) })}
	}
	positions := t.positions(keys, own, len(all))
	if inOrder {
		sorted := slices.Sorted(positions)
		f.spend(l.node, len(sorted))
		return slices.Values(slices.Compact(sorted))
	}
	return positions
}

// positions yields the elements under some keys. Unless own is -1, they are counted
// as in others(..), which starts after that element of the table's list.
func (t *table) positions(keys []uint64, own, length int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range len(keys) + 1 {
			bucket := t.always
			if i < len(keys) {
				bucket = t.buckets[keys[i]]
			}
			for _, position := range bucket {
				if int(position) != own && !yield((int(position)-own-1+length)%length) {
					return
				}
			}
		}
	}
}

// decisive binds and yields each element on which the body is want, for an explanation.
// Elements that cannot be evaluated are passed over.
func (l *loop) decisive(f *Frame, want bool) iter.Seq2[value.Value, int] {
	return func(yield func(value.Value, int) bool) {
		items := l.items(f)
		defer l.leave(f, nil)
		f.fault = fault{}
		var positions iter.Seq[int]
		if l.mayIndex(f, items) && want == l.want {
			positions = l.candidates(f, l.match, l.shared, items, true)
		}
		for i := range orAll(positions, len(items)) {
			l.enter(f, items, i) // a fault here is seen, and cleared, with the body's
			if v, ok := f.try(l.body); f.steps > MaxSteps || ok && v.Bool() == want && !yield(items[i], i) {
				return
			}
		}
	}
}

func orAll(positions iter.Seq[int], length int) iter.Seq[int] {
	if positions != nil {
		return positions
	}
	return func(yield func(int) bool) {
		for i := 0; i < length && yield(i); {
			i++
		}
	}
}

// search returns the test of left in right, where right is a list that is not constant.
func search(n, left, right *node) func(*Frame) bool {
	if test := searchOthers(n, left, right); test != nil {
		return test
	}
	a, b, shared := left.eval, right.eval, right.depends().onRunAlone()
	return func(f *Frame) bool {
		v, items := a(f), b(f).Items()
		isEqual := func(item value.Value) bool { return f.equal(n, v, item) || f.fault.at != nil }
		if len(items) < shortestIndexed || !shared && f.loops == 0 || f.fault.at != nil {
			return slices.ContainsFunc(items, isEqual)
		}
		return f.searchTable(n, v, items, shared)
	}
}

func (f *Frame) searchTable(n *node, v value.Value, items []value.Value, shared bool) bool {
	var positions iter.Seq[int]
	if t := f.tableOf(n, items, shared, false, func(t *table, position int) { t.add(position, []uint64{f.hash(n, 0, items[position])}) }); t != nil {
		positions = t.positions([]uint64{f.hash(n, 0, v)}, -1, len(items))
	}
	for i := range orAll(positions, len(items)) {
		if f.equal(n, v, items[i]) || f.fault.at != nil {
			return true
		}
	}
	return false
}

// searchOthers handles x in map(others(E), …), flattened or not, whose list would
// otherwise be made anew for each document. It returns nil for any other list.
func searchOthers(n, left, right *node) func(*Frame) bool {
	right = right.inner()
	many := right.op == "flatten"
	if many {
		right = right.args[0].inner()
	}
	if right.op != "map" || right.args[0].inner().op != opOthers {
		return nil
	}
	l := right.loop
	if elem := l.body.typ.Elem; newMatcher(l).party(l.body) != ofElement || many && (elem == nil || elem.Elem != nil || l.body.typ.Optional) {
		return nil
	}
	m := &match{overlap: &pair{side{node: l.body, many: many}, side{node: left}}}
	return func(f *Frame) (found bool) {
		v := left.eval(f)
		items := l.items(f)
		defer l.leave(f, nil)
		for i := range orAll(l.candidates(f, m, true, items, false), len(items)) {
			if found || !l.enter(f, items, i) {
				break
			}
			m.overlap.element.each(f, ofElement, nil, func(item value.Value) { found = found || f.equal(n, v, item) })
		}
		return found
	}
}
