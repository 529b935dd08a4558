package govern

import (
	"fmt"
	"sort"
	"strconv"
	"time"

	"continuum/adapters/store"
)

// A series is a queue of points in time order, each under a key of its own. Any
// one is a single read away, so the start of a window is found in a number of
// reads that grows only with the logarithm of how far it has moved.
type series struct {
	Kept  int64  `json:"kept,omitzero"`  // points before this are deleted
	First int64  `json:"first,omitzero"` // points before this have expired
	Next  int64  `json:"next,omitzero"`
	Front *point `json:"front,omitzero"` // a copy of the point at First
}

type point struct {
	Time  time.Time `json:"t"`
	Value string    `json:"v,omitempty"`
}

// A queue is a series, and where its points are.
type queue struct {
	*series
	tx     *store.Tx
	prefix string
}

func (q queue) key(i int64) string { return q.prefix + strconv.FormatInt(i, 10) }

func (q queue) at(i int64) point {
	if i == q.First && q.Front != nil {
		return *q.Front
	}
	p, found := store.Get[point](q.tx, q.key(i))
	switch {
	case found:
	case q.tx.Removals().Incomplete && i > q.First:
		return q.at(i - 1) // its record was lost to damage
	case !q.tx.Removals().Incomplete:
		q.tx.Fail(fmt.Errorf("the stored value %s is missing; run continuum audit verify", q.key(i)))
	}
	return p
}

// gallop returns the first of n positions at which reached is true, or n,
// looking near the start first.
func gallop(n int64, reached func(int64) bool) int64 {
	low, high := int64(0), int64(0)
	for high < n && !reached(high) {
		low, high = high+1, 2*high+1
	}
	return low + int64(sort.Search(int(min(high, n)-low), func(i int) bool { return reached(low + int64(i)) }))
}

// firstAfter returns the position of the first point later than t, or Next.
func (q queue) firstAfter(t time.Time) int64 {
	return q.First + gallop(q.Next-q.First, func(i int64) bool { return q.at(q.First + i).Time.After(t) })
}

// expire drops the points up to t.
func (q queue) expire(t time.Time) {
	if first := q.firstAfter(t); first != q.First {
		q.skipTo(first)
	}
}

func (q queue) skipTo(first int64) {
	q.First, q.Front = first, nil
	if first < q.Next {
		front := q.at(first)
		q.Front = &front
	}
}

// push adds a point, and deletes a few that have expired: more than it adds, so
// that they all go, and few enough that no check pays for a long pause. swept,
// if not nil, sees each before it goes.
func (q queue) push(p point, swept func(point)) {
	const sweep = 4
	store.Put(q.tx, q.key(q.Next), p)
	if q.First == q.Next {
		q.Front = &p
	}
	q.Next++
	for end := min(q.First, q.Kept+sweep); q.Kept < end; q.Kept++ {
		if swept != nil {
			swept(q.at(q.Kept))
		}
		q.tx.Delete(q.key(q.Kept))
	}
}

// enlist has the value under key, whose member "at" is now, deleted some time after its life.
func (q queue) enlist(key string, now time.Time, life time.Duration) {
	type dated struct {
		At time.Time `json:"at"`
	}
	q.expire(now.Add(-life))
	q.push(point{now, key}, func(old point) {
		// A key that had expired may have been used again since.
		if kept, _ := store.Get[dated](q.tx, old.Value); kept.At.Equal(old.Time) {
			q.tx.Delete(old.Value)
		}
	})
}

// takeAfter removes the points later than t, and returns them, so that an earlier one can go before them.
func (q queue) takeAfter(t time.Time) (taken []point) {
	for first := q.firstAfter(t); first+int64(len(taken)) < q.Next; {
		taken = append(taken, q.at(first+int64(len(taken))))
	}
	q.Next -= int64(len(taken))
	if q.First == q.Next {
		q.Front = nil
	}
	return taken
}
