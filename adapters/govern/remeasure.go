package govern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/program"
	"continuum/resolver"
)

// remeasure summarises the history in the log for the functions over time that
// are new, and then binds the policy. Nothing reads those summaries before that
// last record, so a crash leaves the old policy whole.
func (p *Policy) remeasure(tx *store.Tx, bound *binding, event *Event, dropped []*instance, a arbitration) {
	const perRecord = 2000
	fresh := map[*program.Entity][]measure{}
	for entity, measures := range p.measures {
		for _, m := range measures {
			if !slices.Contains(bound.Measures, m.id) {
				fresh[entity] = append(fresh[entity], m)
			}
		}
	}
	var outdated []string
	if slices.ContainsFunc(bound.Measures, func(id string) bool { return !slices.Contains(p.allMeasures, id) }) {
		store.Scan(tx, pastPrefix, func(key string, _ jsontext.Value) {
			if parts := strings.Split(key, "/"); len(parts) > 2 && !slices.Contains(p.allMeasures, parts[2]) {
				outdated = append(outdated, key)
			}
		})
	}
	bound.Measures = p.allMeasures
	flush := func(least int) {
		if tx.Staged() >= least {
			record(tx, &Event{Kind: Summarised}, store.Traces{})
		}
	}
	for key, v := range p.summarise(tx, bound, fresh) {
		if strings.HasPrefix(key, ticketPrefix) {
			widenTicket(tx, key, v)
		} else if id := strings.TrimPrefix(key, pastPrefix); strings.Contains(id, "/") {
			store.Put(tx, key, v)
		} else {
			tracks := loadPast(tx, id, time.Time{}, 0).tracks
			var more map[string]*track
			tx.Fail(json.Unmarshal(v, &more))
			maps.Copy(tracks, more)
			store.Put(tx, key, tracks)
		}
		flush(perRecord)
	}
	store.Put(tx, policyKey, jsontext.Value(scrub.JSON(p.meaning().ir)))
	store.Put(tx, arbitrationKey, a)
	p.keepCompiled(tx)
	for _, in := range dropped {
		in.setReviews(tx, nil)
		tx.Delete(instancePrefix + in.ID)
	}
	if l, _ := store.Get[ledger](tx, ledgerKey); len(dropped) > 0 {
		l.Instances -= len(dropped)
		store.Put(tx, ledgerKey, l)
	}
	store.Put(tx, bindingKey, bound)
	record(tx, event, store.Traces{})
	for _, key := range outdated {
		tx.Delete(key)
		flush(perRecord)
	}
	flush(1)
}

// summarise returns the values that the history gives under the policy. They
// are worked out aside, so that what expires on the way is never written.
func (p *Policy) summarise(tx *store.Tx, bound *binding, fresh map[*program.Entity][]measure) map[string]jsontext.Value {
	values := map[string]jsontext.Value{}
	if len(fresh) == 0 {
		return values
	}
	newest := map[string]time.Time{}
	var removed holes
	r := p.NewResolver()
	tx.Fail(store.ViewEmpty(func(scratch *store.Tx) error {
		tx.Records(1, func(stored *store.Record) bool {
			event := EventOf(tx, stored)
			if event == nil {
				return false
			}
			removed.note(stored, event)
			if event.Kind == Settled {
				if call, found := store.Get[*ticket](scratch, ticketPrefix+event.Call.Key); found {
					call.end(scratch, event, stored.Number)
				}
			}
			call := &ticket{Record: stored.Number, Time: event.Time, Shares: map[string]*share{}}
			for i := range event.Outcomes {
				outcome := &event.Outcomes[i]
				entity := cmp.Or(bound.Formerly[outcome.Entity], outcome.Entity)
				if !outcome.History || p.CheckEntity(entity) != nil {
					continue
				}
				text, _ := (&Document{Trigger: "event", Entity: entity, State: unredacted(event.Document.State)}).text()
				resolutions, err := r.Resolve(text, resolver.Options{Now: event.Time})
				if err != nil {
					tx.Fail(fmt.Errorf("the snapshot in record %d cannot be read under this policy: %w", stored.Number, err))
					break
				}
				s := resolutions[0].Snapshot
				id, err := identityOf(s, s)
				if err != nil {
					id = outcome.Identity // its key was a secret
				}
				past := loadPast(scratch, id.ID, event.Time, stored.Number)
				past.late, newest[id.ID] = event.Time.Before(newest[id.ID]), later(newest[id.ID], event.Time)
				call.Shares[id.ID] = &share{Samples: past.add(fresh[s.Entity], &resolutions[0], event.Call.stage())}
				removed.doubt(scratch, stored, outcome.ID, id.ID)
			}
			if len(call.Shares) > 0 && event.Call != nil && event.Call.Key != "" {
				store.Put(scratch, ticketPrefix+event.Call.Key, call)
			}
			return true
		})
		store.Scan(scratch, "", func(key string, v jsontext.Value) { values[key] = v })
		return nil
	}))
	return values
}

// widenTicket gives a call that is still pending its samples for the new measures.
func widenTicket(tx *store.Tx, key string, measured jsontext.Value) {
	var more ticket
	tx.Fail(json.Unmarshal(measured, &more))
	call, found := store.Get[*ticket](tx, key)
	if !found || call.Ended || call.Record != more.Record {
		return
	}
	for id, s := range more.Shares {
		if call.Shares[id] == nil {
			call.Shares[id] = new(share)
		}
		if call.Shares[id].Samples == nil {
			call.Shares[id].Samples = map[string]sample{}
		}
		maps.Copy(call.Shares[id].Samples, s.Samples)
	}
	store.Put(tx, key, call)
}
