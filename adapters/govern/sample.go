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
	watched       // is pending, and known to run until it ends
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

// A mark is a call's record, and the time that it was judged at.
type mark struct {
	Record  int64     `json:"record"`
	Time    time.Time `json:"time"`
	Value   string    `json:"value,omitempty"` // for a least or greatest
	Watched bool      `json:"watched,omitzero"`
}

// resetsAfter reports whether a pending reset comes after a condition. It does
// if it began later, or if it is known to be running still.
func (m mark) resetsAfter(held int64, now time.Time) bool {
	return m.Record >= held || m.Watched && now.Sub(m.Time) < CallRuns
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
			t.Unreadable = later(t.Unreadable, p.now)
		case v.Kind() == value.Nil:
		case m.Kind() == eval.Latest:
			s = sample{Holds: v.Bool(), Resets: !v.Bool() || stage != certain && r.Resets(m.Measure)}
		case m.Kind() == eval.Sum:
			s = sample{Sum: encodeNumber(v), Windowed: windowed}
		case m.Kind() == eval.Least:
			s = sample{Least: encodeNumber(v), Windowed: windowed}
		default:
			s = sample{Greatest: encodeNumber(v), Windowed: windowed}
		}
		if p.late && stage == certain && p.addLate(m, t, points, s) {
			s = sample{}
		}
		if s.Sum != "" {
			p.addToSum(t, points, v, s.Windowed)
		}
		switch {
		case stage == certain && s.Holds:
			*t = track{Open: t.Open} // nothing that has ended matters now, readable or not
			t.hold(mark{Record: p.number, Time: p.now}, p.now)
		case stage == certain:
			p.confirm(t, points, s)
		case s != sample{}:
			unsettled[m.id] = s
			if s.Resets && stage != asked || s.Least+s.Greatest != "" {
				p.open(t, points, s, stage == watched)
			}
		}
		if !sound {
			t.Unsound = later(t.Unsound, p.now)
		}
	}
	p.save()
	return unsettled
}

// confirm adds the parts of a sample that wait until something has happened.
func (p *past) confirm(t *track, points queue, s sample) {
	switch {
	case s.Resets:
		*t = track{Latest: t.Latest, Held: t.Held, Reset: p.now, ResetBy: p.number, Open: t.Open}
	case s.Least != "" || s.Greatest != "":
		p.addToExtreme(t, points, decodeNumber(s.Least+s.Greatest), s.Windowed, s.Greatest != "")
	}
}

// settle applies a call's ending.
//
// A condition dates from when its call was made, and a reset from when its call
// ended. So tests that overlap an edit never vouch for it.
func (p *past) settle(call *ticket, samples map[string]sample, ending Ending) {
	ran := ending.ran()
	p.late = true // a later call may have been judged at a time of its own
	for id, s := range samples {
		t, points := p.track(id)
		t.Open = slices.DeleteFunc(t.Open, func(m mark) bool { return m.Record == call.Record })
		switch {
		case s.Sum != "" && ran && call.Lapsed:
			p.addToSum(t, points, decodeNumber(s.Sum), s.Windowed)
		case s.Sum != "" && !ran && !call.Lapsed:
			t.retract(points, call.Time, decodeNumber(s.Sum), s.Windowed)
		case s.Holds && ending == Succeeded:
			t.hold(mark{Record: call.Record, Time: call.Time}, p.now)
		case ran:
			p.confirm(t, points, s)
		}
	}
	store.Put(p.tx, p.key, p.tracks)
}

// hold notes that the condition held in a call that has now succeeded.
func (t *track) hold(call mark, now time.Time) {
	if call.Record < t.Held {
		return
	}
	t.Latest, t.Held = call.Time, call.Record
	if t.ResetBy <= call.Record {
		t.Reset = time.Time{}
	}
	t.Open = slices.DeleteFunc(t.Open, func(m mark) bool { return !m.resetsAfter(call.Record, now) })
	if t.Unsound.Before(call.Time) {
		t.Unsound, t.Unreadable = time.Time{}, time.Time{}
	}
}

// open notes a pending reset, or a pending least or greatest value. Past a few,
// the oldest is taken to have happened.
func (p *past) open(t *track, points queue, s sample, watched bool) {
	const most = 16
	t.Open = append(t.Open, mark{p.number, p.now, s.Least + s.Greatest, watched && s.Resets})
	if len(t.Open) <= most {
		return
	}
	oldest := t.Open[0]
	t.Open = t.Open[1:]
	if s.Resets {
		t.Reset, t.ResetBy = oldest.Time, max(t.ResetBy, oldest.Record)
	} else {
		p.addToExtreme(t, points, decodeNumber(oldest.Value), s.Windowed, s.Greatest != "")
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
			t.Next, t.Total = i, less(t.Total)
			if i == t.First {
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
