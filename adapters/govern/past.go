package govern

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"time"

	"continuum/adapters/store"
	"continuum/lang/eval"
	"continuum/lang/value"
)

// A track is what one function over time needs of an instance's history.
//
// For a sum, each point holds the total before it, so a window is the
// difference of two totals. For a least or greatest value, a point is kept only
// until a later one beats it, so the front of the window is the answer. For
// "happened", the latest time is enough.
type track struct {
	series     `json:",inline"`
	Total      string    `json:"total,omitempty"` // or the extreme of all history
	Latest     time.Time `json:"latest,omitzero"`
	Reset      time.Time `json:"reset,omitzero"`
	Unsound    time.Time `json:"unsound,omitzero"`
	Unreadable time.Time `json:"unreadable,omitzero"`

	// Calls end in any order, so records say which of a condition and a reset came last.
	Held    int64  `json:"held,omitzero"`
	ResetBy int64  `json:"reset_by,omitzero"`
	Open    []mark `json:"open,omitempty"` // pending resets, or values for a least or greatest
}

// A past is an instance's tracks, as one check sees them.
type past struct {
	tx     *store.Tx
	key    string
	tracks map[string]*track
	ids    map[eval.Measure]string
	// summaries are kept, since the trace is written after the snapshot has been added.
	summaries map[string]eval.Summary
	now       time.Time
	number    int64 // of the record being made
	late      bool  // a track may have points later than now
	repeat    bool  // the snapshot being judged is the last one in the history
}

const pastPrefix = "past/"

func loadPast(tx *store.Tx, id string, now time.Time, number int64) *past {
	p := &past{tx: tx, key: pastPrefix + id, now: now, number: number, summaries: map[string]eval.Summary{}}
	p.tracks, _ = store.Get[map[string]*track](tx, p.key)
	if p.tracks == nil {
		p.tracks = map[string]*track{}
	}
	return p
}

func (p *past) track(id string) (*track, queue) {
	if p.tracks[id] == nil {
		p.tracks[id] = new(track)
	}
	t := p.tracks[id]
	return t, queue{&t.series, p.tx, p.key + "/" + id + "/"}
}

func encodeNumber(v value.Value) string {
	if n, whole := v.Int(); whole {
		return strconv.FormatInt(n, 10)
	}
	return v.Rat().RatString()
}

// decodeNumber takes "" for zero.
func decodeNumber(text string) value.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil || text == "" {
		return value.OfInt(n)
	}
	if r, ok := new(big.Rat).SetString(text); ok {
		return value.OfRat(r)
	}
	return value.Value{}
}

// Summary implements eval.Past.
func (p *past) Summary(m eval.Measure) eval.Summary {
	id := p.ids[m]
	if _, known := p.summaries[id]; !known {
		p.summaries[id] = p.summarise(measure{m, id})
	}
	return p.summaries[id]
}

func (p *past) summarise(m measure) eval.Summary {
	t, points := p.track(m.id)
	start, bounded := m.Start(p.now)
	within := func(moment time.Time) time.Time {
		if bounded && !moment.After(start) {
			return time.Time{}
		}
		return moment
	}
	summary := eval.Summary{Latest: within(t.Latest), Reset: t.Reset, Unsound: within(t.Unsound), Unreadable: within(t.Unreadable), HasCurrent: p.repeat}
	summary.Value, summary.Count = decodeNumber(t.Total), t.Next
	if bounded {
		points.expire(start)
		summary.Count = t.Next - t.First
		switch {
		case summary.Count == 0:
		case m.Kind() == eval.Sum:
			summary.Value = value.Sub(summary.Value, decodeNumber(t.Front.Value))
		default:
			summary.Value = decodeNumber(t.Front.Value)
		}
	}
	if m.Kind() != eval.Latest {
		t.Open = slices.DeleteFunc(t.Open, func(call mark) bool { return within(call.Time).IsZero() })
	}
	for _, call := range t.Open {
		if m.Kind() == eval.Latest {
			if call.resetsAfter(t.Held, p.now) {
				summary.Reset = call.Time
			}
		} else if v := decodeNumber(call.Value); summary.Count == 0 || value.Compare(v, summary.Value) > 0 == (m.Kind() == eval.Greatest) {
			summary.Value, summary.Count = v, summary.Count+1
		}
	}
	return summary
}

// save drops the tracks of an earlier policy, and stages the rest.
func (p *past) save() {
	maps.DeleteFunc(p.tracks, func(id string, _ *track) bool { _, used := p.summaries[id]; return !used })
	if len(p.tracks) > 0 {
		store.Put(p.tx, p.key, p.tracks)
	}
}

func (p *past) addToSum(t *track, points queue, v value.Value, bounded bool) {
	if bounded && t.First == t.Next {
		t.Total = "" // so that totals stay short
	}
	total := value.Add(decodeNumber(t.Total), v)
	switch {
	case !total.Usable():
		t.Unsound, t.Unreadable = later(t.Unsound, p.now), later(t.Unreadable, p.now)
		return
	case bounded && p.late:
		moved, before := points.takeAfter(p.now), t.Total
		if len(moved) > 0 {
			before = moved[0].Value
		}
		points.push(point{p.now, before}, nil)
		for _, next := range moved {
			points.push(point{next.Time, encodeNumber(value.Add(decodeNumber(next.Value), v))}, nil)
		}
	case bounded:
		points.push(point{p.now, t.Total}, nil)
	default:
		t.Next++
	}
	t.Total = encodeNumber(total)
}

func (p *past) addToExtreme(t *track, points queue, v value.Value, bounded, greatest bool) {
	survives := func(older string) bool {
		order := value.Compare(decodeNumber(older), v)
		return order != 0 && order > 0 == greatest
	}
	if !bounded {
		if t.Next == 0 || !survives(t.Total) {
			t.Total, t.Next = encodeNumber(v), 1
		}
		return
	}
	var moved []point
	if p.late {
		moved = points.takeAfter(p.now)
	}
	// The points that are dropped here are written over as the series grows again.
	t.Next -= gallop(t.Next-t.First, func(i int64) bool { return survives(points.at(t.Next - 1 - i).Value) })
	if len(moved) == 0 || !survives(moved[0].Value) {
		points.push(point{p.now, encodeNumber(v)}, nil)
	}
	for _, next := range moved {
		points.push(next, nil)
	}
}
