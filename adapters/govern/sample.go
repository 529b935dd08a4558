package govern

import (
	"slices"
	"time"

	"continuum/adapters/store"
	"continuum/lang/eval"
	"continuum/lang/value"
	"continuum/resolver"
)

// A stage is how sure it is that a snapshot happened.
type stage uint8

const (
	certain stage = iota
	pending       // counts in sums, and resets
	asked         // counts in sums
)

// A sample is what one snapshot gives one function over time.
type sample struct {
	Sum      string `json:"sum,omitempty"`
	Least    string `json:"least,omitempty"`
	Greatest string `json:"greatest,omitempty"`
	Windowed bool   `json:"windowed,omitzero"`
	Holds    bool   `json:"holds,omitzero"`
	Resets   bool   `json:"resets,omitzero"`
}

// A mark is a record, and the time that it was judged at.
type mark struct {
	Record int64     `json:"record"`
	Time   time.Time `json:"time"`
}

// add makes a snapshot part of the history, as far as its stage allows, and
// returns what remains to be settled.
func (p *past) add(measures []measure, r *resolver.Resolution, stage stage) map[string]sample {
	unsettled := map[string]sample{}
	for _, m := range measures {
		if m.Kind() == eval.Previous {
			continue
		}
		t, points := p.track(m.id)
		if _, known := p.summaries[m.id]; !known {
			p.summaries[m.id] = p.summarise(m) // which also expires what has left the window
		}
		v, sound := r.Sample(m.Measure)
		var s sample
		switch _, windowed := m.Start(p.now); {
		case !v.Usable():
			t.Unreadable = p.now
		case v.Kind() == value.Nil:
		case m.Kind() == eval.Latest:
			s = sample{Holds: v.Bool(), Resets: !v.Bool() || stage != certain && r.Resets(m.Measure)}
		case m.Kind() == eval.Sum:
			s = sample{Sum: encodeNumber(v), Windowed: windowed}
			p.addToSum(t, points, v, windowed)
		case m.Kind() == eval.Least:
			s = sample{Least: encodeNumber(v), Windowed: windowed}
		default:
			s = sample{Greatest: encodeNumber(v), Windowed: windowed}
		}
		switch {
		case stage == certain && s.Holds:
			*t = track{Latest: p.now, Held: p.number} // nothing earlier matters now, readable or not
		case stage == certain:
			p.confirm(t, points, s)
		case s != sample{}:
			if unsettled[m.id] = s; s.Resets && stage == pending {
				t.mayReset(mark{p.number, p.now})
			}
		}
		if !sound {
			t.Unsound = p.now
		}
	}
	p.save()
	return unsettled
}

// confirm adds the parts of a sample that wait until something has happened.
func (p *past) confirm(t *track, points queue, s sample) {
	switch {
	case s.Resets:
		*t = track{Latest: t.Latest, Held: t.Held, Reset: p.now, ResetBy: p.number}
	case s.Least != "" || s.Greatest != "":
		p.addToExtreme(t, points, decodeNumber(s.Least+s.Greatest), s.Windowed, s.Greatest != "")
	}
}

// settle applies a call's ending, and reports whether a window gained a point.
//
// A condition dates from when its call was made, and a reset from when its call
// ended. So tests that overlap an edit never vouch for it.
func (p *past) settle(call *ticket, samples map[string]sample, ending Ending) (grew bool) {
	ran := ending == Succeeded || ending == Unsure
	for id, s := range samples {
		t, points := p.track(id)
		t.Open = slices.DeleteFunc(t.Open, func(m mark) bool { return m.Record == call.Record })
		switch {
		case s.Sum != "" && ran && call.Lapsed:
			p.addToSum(t, points, decodeNumber(s.Sum), s.Windowed)
			grew = grew || s.Windowed
		case s.Sum != "" && !ran && !call.Lapsed:
			t.retract(points, call.Time, decodeNumber(s.Sum), s.Windowed)
		case s.Holds && ending == Succeeded:
			t.hold(mark{call.Record, call.Time})
		case ran:
			p.confirm(t, points, s)
			grew = grew || s.Windowed && s.Sum == ""
		}
	}
	store.Put(p.tx, p.key, p.tracks)
	return grew
}

// hold notes that the condition held in a call that has now succeeded.
func (t *track) hold(call mark) {
	if call.Record < t.Held {
		return
	}
	if t.Latest, t.Held = call.Time, call.Record; t.ResetBy <= call.Record {
		t.Reset = time.Time{}
	}
	t.Open = slices.DeleteFunc(t.Open, func(m mark) bool { return m.Record < call.Record })
	if t.Unsound.Before(call.Time) {
		t.Unsound, t.Unreadable = time.Time{}, time.Time{}
	}
}

// mayReset notes a pending reset. Past a few, the oldest is taken to have happened.
func (t *track) mayReset(call mark) {
	const most = 16
	if t.Open = append(t.Open, call); len(t.Open) > most {
		t.Reset, t.ResetBy, t.Open = t.Open[0].Time, max(t.ResetBy, t.Open[0].Record), t.Open[1:]
	}
}

// retract takes a value out of a sum. Each later point holds a total that
// includes it, so one that is buried too deep stays until it leaves the window.
func (t *track) retract(points queue, at time.Time, v value.Value, windowed bool) {
	const deepest = 2000
	less := func(total string) string { return encodeNumber(value.Sub(decodeNumber(total), v)) }
	if !windowed {
		t.Total, t.Next = less(t.Total), t.Next-1
		return
	}
	var later []point
	after := t.Total
	for i := t.Next - 1; i >= t.First && len(later) < deepest; i-- {
		p := points.at(i)
		if p.Time.Before(at) {
			return
		}
		if p.Time.Equal(at) && value.Compare(decodeNumber(less(after)), decodeNumber(p.Value)) == 0 {
			points.tx.Delete(points.key(t.Next - 1))
			if t.Next, t.Total = i, less(t.Total); i == t.First {
				t.Front = nil
			}
			for _, moved := range slices.Backward(later) {
				points.push(point{moved.Time, less(moved.Value)}, nil)
			}
			return
		}
		later, after = append(later, p), p.Value
	}
}
