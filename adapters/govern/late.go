package govern

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
)

// This file judges an event whose timestamp is before the last one of its
// instance. Running totals cannot go back, so its windows are read from the log.

// MaxLateHistory is how many snapshots are read from the log for one late event.
const MaxLateHistory = 1000

// A recalled is a snapshot from the log, as the functions over time see it.
type recalled struct {
	record  int64
	time    time.Time
	samples map[string]recalledSample // by measure
}

type recalledSample struct {
	value value.Value
	sound bool
}

// judgeLate judges an event again at its own time. It has just been judged as if it were the newest.
func (j *instanceRun) judgeLate(prior resolver.Prior) error {
	own, newest, measures := j.run.now, j.instance.Seen, j.run.check.policy.measures[j.entity]
	j.note("it is late: its instance already has a snapshot of %s", newest.Format(time.RFC3339))
	doubted, unknown := map[*program.Constraint]bool{}, map[*program.Constraint]bool{}
	prior.Doubts = func(c *program.Constraint, status resolver.Status) bool {
		return c.Kind == ir.TransitionRule || unknown[c] || doubted[c] && status != resolver.Violated
	}
	prior.Doubt = "cannot be judged for an event that is out of order"
	if j.past != nil {
		j.past.now, j.past.late = own, true
	}
	if j.windowsDifferBy(own, newest) == 0 && !slices.ContainsFunc(measures, measure.dependsOnOrder) {
		j.resolution.Rejudge(&prior) // its windows are the present ones
		return nil
	}
	history, whole := j.recall()
	for i, c := range j.entity.Constraints {
		used := measuresOf(c)
		unknown[c] = !whole && len(used) > 0
		// Otherwise a timestamp would be a way under a cap.
		doubted[c] = len(used) > 0 && j.resolution.Results[i].Status == resolver.Violated || slices.ContainsFunc(used, func(m eval.Measure) bool {
			start, bounded := m.Start(newest)
			before, _ := m.Start(start)
			return bounded && !own.After(before)
		})
	}
	prior.Doubt = "is not shown to hold for this late event: it would fail now, or is more than a window behind"
	if !whole {
		prior.Doubt, history = "cannot be judged for this late event, since its own window can no longer be read", nil
	}
	view := &latePast{tracks: j.past, history: history, own: own, end: own}
	prior.Time, prior.Past, prior.History, prior.Baseline = own, view, nil, nil
	after, _ := slices.BinarySearchFunc(history, own.Add(1), func(r recalled, t time.Time) int { return r.time.Compare(t) })
	if after > 0 {
		_, previous, err := j.stored(history[after-1].record)
		if err != nil {
			return err
		}
		prior.History = []eval.State{previous}
	}
	// The event also belongs to the windows that end at later snapshots. The gravest result stands.
	j.resolution.Rejudge(&prior)
	gravest, effects := own, j.resolution.Effects
	for _, next := range history[after:] {
		view.end = next.time
		j.resolution.Rejudge(&prior)
		if j.resolution.Effects > effects {
			gravest, effects = next.time, j.resolution.Effects
		}
	}
	view.end = gravest
	j.resolution.Rejudge(&prior)
	if !gravest.Equal(own) {
		j.note("it breaks the window that ends at %s", gravest.Format(time.RFC3339))
	}
	return nil
}

func (m measure) dependsOnOrder() bool { return m.Kind() == eval.Previous || m.Kind() == eval.Latest }

// recall returns the instance's history, in time order, from before the start of the late event's windows.
func (j *instanceRun) recall() (history []recalled, whole bool) {
	policy, tx, horizon := j.run.check.policy, j.run.tx, j.run.now
	for _, m := range policy.measures[j.entity] {
		if start, bounded := m.Start(j.run.now); bounded && start.Before(horizon) {
			horizon = start
		} else if !bounded && m.Kind() == eval.Latest {
			horizon = time.Time{}
		}
	}
	r := policy.borrow()
	defer policy.giveBack(r)
	for number := cmp.Or(j.instance.LastLate, j.instance.Latest); number != 0; {
		record := tx.Record(number)
		event := EventOf(tx, record)
		var then latest
		// Whether a call ran is in another record, and a removed record has no snapshot.
		if len(history) == MaxLateHistory || event == nil || event.Kind != Checked || event.Call != nil ||
			json.Unmarshal(record.Written(instancePrefix+j.instance.ID), &then) != nil {
			return nil, false
		}
		text, _ := (&Document{Trigger: "event", Entity: j.entityName, State: unredacted(event.Document.State)}).text()
		resolutions, _ := r.Resolve(text, resolver.Options{Now: event.Time})
		i := slices.IndexFunc(resolutions, func(r resolver.Resolution) bool { return r.Snapshot.Entity == j.entity })
		if i < 0 {
			return nil, false
		}
		samples := map[string]recalledSample{}
		for _, m := range policy.measures[j.entity] {
			if m.Kind() != eval.Previous {
				v, sound := resolutions[i].Sample(m.Measure)
				samples[m.id] = recalledSample{v, sound}
			}
		}
		history = append(history, recalled{number, event.Time, samples})
		if !then.Seen.After(horizon) && then.Latest == number {
			break
		}
		number = cmp.Or(then.Before, then.Earlier)
	}
	slices.Reverse(history)
	slices.SortStableFunc(history, func(a, b recalled) int { return a.time.Compare(b.time) })
	return history, true
}

// A latePast is the history that a late event is judged against.
type latePast struct {
	tracks  *past
	history []recalled
	own     time.Time
	end     time.Time // of the windows that also hold the event
}

// Summary implements eval.Past.
func (p *latePast) Summary(m eval.Measure) eval.Summary {
	end := p.end
	start, bounded := m.Start(end)
	if !bounded && m.Kind() != eval.Latest {
		return p.tracks.Summary(m) // all of history, in whatever order
	}
	if m.Kind() == eval.Latest || !p.own.After(start) {
		end = p.own
		start, _ = m.Start(end)
	}
	summary, id := eval.Summary{Value: value.OfInt(0)}, p.tracks.ids[m]
	for _, r := range p.history {
		if bounded && !r.time.After(start) || r.time.After(end) {
			continue
		}
		s := r.samples[id]
		switch v := s.value; {
		case !v.Usable():
			summary.Unreadable = r.time
		case v.Kind() == value.Nil:
		case m.Kind() == eval.Latest && v.Bool():
			summary = eval.Summary{Latest: r.time}
		case m.Kind() == eval.Latest:
			summary = eval.Summary{Latest: summary.Latest, Reset: r.time}
		case m.Kind() == eval.Sum:
			summary.Value, summary.Count = value.Add(summary.Value, v), summary.Count+1
		case summary.Count == 0 || value.Compare(v, summary.Value) > 0 == (m.Kind() == eval.Greatest):
			summary.Value, summary.Count = v, 1
		}
		if !s.sound {
			summary.Unsound = r.time
		}
	}
	return summary
}

// addLate notes a sample that is older than others of its track, and reports whether nothing more is to be done with it.
func (p *past) addLate(m measure, t *track, points queue, s sample) (done bool) {
	switch {
	case s.Holds && p.now.After(t.Latest):
		t.Latest = p.now
		if !t.Reset.After(p.now) {
			t.Reset = time.Time{}
		}
	case s.Resets && !p.now.Before(t.Latest):
		t.Reset = later(t.Reset, p.now)
	case s.Windowed && t.First < t.Next:
		start, _ := m.Start(points.at(t.Next - 1).Time)
		return !p.now.After(start) // it has already left the window
	}
	return s.Holds || s.Resets
}
