package govern

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/snapshot"
)

// This file summarises the history in the log for the functions over time that a new policy brings.

const (
	// shortLog is how many records are read under the state's lock.
	shortLog       = 2000
	writesInRecord = 2000
)

// A measurement works in a scratch state, so that what expires on the way is never written.
type measurement struct {
	policy   *Policy
	from     string // the policy that the state is bound to
	formerly map[string]string
	fresh    map[*program.Entity][]measure
	resolver *resolver.Resolver
	scratch  *store.Tx
	head     store.Head           // as far as the log has been read
	newest   map[string]time.Time // by instance
	removed  holes
	removals store.Removals            // when it began
	written  map[string]jsontext.Value // the points that were stored ahead
	// stale is nil unless the tracks were stored ahead too. It then holds the instances whose tracks have changed since,
	// here or in the state. ownRecords stored them.
	stale      map[string]bool
	ownRecords map[int64]bool
}

// Unmeasured is the error of binding a policy whose new windows need a long log to be read. Nothing has changed.
type Unmeasured struct{ m *measurement }

func (*Unmeasured) Error() string {
	return "the state changed while the policy's new windows were being measured from its log; try again"
}

// Measure reads the log without keeping its lock, and then calls retry, which must make the same change again.
func (u *Unmeasured) Measure(s *store.Store, dryRun bool, retry func() error) error {
	m := u.m
	return store.ViewEmpty(func(scratch *store.Tx) error {
		m.scratch = scratch
		err := m.follow(s)
		if err == nil && !dryRun {
			err = m.writeAhead(s)
		}
		if err == nil {
			err = m.follow(s) // what came meanwhile
		}
		if err != nil {
			return err
		}
		m.policy.measured.Store(m)
		defer m.policy.measured.CompareAndSwap(m, nil)
		return retry()
	})
}

func (m *measurement) follow(s *store.Store) error {
	return s.Follow(m.head, func(page []*store.Record) error {
		for _, stored := range page {
			m.add(stored)
		}
		return m.scratch.Err()
	})
}

// writeAhead stores the new windows a few values at a time, so that little is left to do under the lock. Nothing reads them until the policy is bound.
func (m *measurement) writeAhead(s *store.Store) error {
	values := map[string]jsontext.Value{}
	store.Scan(m.scratch, pastPrefix, func(key string, v jsontext.Value) {
		values[key] = v
		if isPoint(key) {
			m.written[key] = v
		}
	})
	errMovedOn := errors.New("the state has moved on")
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(values)), writesInRecord) {
		_, err := s.Update(func(tx *store.Tx) error {
			if bound, err := needBinding(tx); err != nil || bound.Policy != m.from || !m.isCurrent(tx) {
				return cmp.Or(err, errMovedOn)
			}
			for _, key := range keys {
				if isPoint(key) {
					store.Put(tx, key, values[key])
				} else {
					addTracks(tx, key, values[key])
				}
			}
			record(tx, &Event{Kind: Summarised}, store.Traces{})
			m.ownRecords[tx.Head().Records] = true
			return nil
		})
		if errors.Is(err, errMovedOn) {
			return nil // the retry finds that too
		} else if err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond) // so that a call that waits for the lock gets it
	}
	m.stale = map[string]bool{}
	return nil
}

// addTracks puts measured tracks beside those that an instance has.
func addTracks(tx *store.Tx, key string, measured jsontext.Value) {
	tracks := loadPast(tx, strings.TrimPrefix(key, pastPrefix), time.Time{}, 0).tracks
	var more map[string]*track
	tx.Fail(json.Unmarshal(measured, &more))
	maps.Copy(tracks, more)
	store.Put(tx, key, tracks)
}

func (m *measurement) markStale(instance string) {
	if m.stale != nil {
		m.stale[instance] = true
	}
}

// isCurrent is false once records have been removed, since what was read from them must not come back.
func (m *measurement) isCurrent(tx *store.Tx) bool { return tx.Removals().Begun == m.removals.Begun }

func isPoint(key string) bool {
	return strings.HasPrefix(key, pastPrefix) && strings.Count(key, "/") > 1
}

// measure stages the summaries that the policy needs and the state lacks.
func (p *Policy) measure(tx *store.Tx, old, bound *binding) error {
	fresh := map[*program.Entity][]measure{}
	for entity, measures := range p.measures {
		for _, m := range measures {
			if !slices.Contains(old.Measures, m.id) && m.Kind() != eval.Previous {
				fresh[entity] = append(fresh[entity], m)
			}
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if m := p.measured.Load(); m != nil && m.isCurrent(tx) && m.from == old.Policy && m.policy.Meaning() == p.Meaning() {
		return m.finish(tx)
	}
	m := &measurement{
		policy: p, from: old.Policy, formerly: bound.Formerly, fresh: fresh, resolver: p.NewResolver(), removals: tx.Removals(),
		newest: map[string]time.Time{}, written: map[string]jsontext.Value{}, ownRecords: map[int64]bool{},
	}
	if tx.Head().Records > shortLog && old.Policy != bound.Policy {
		return &Unmeasured{m}
	}
	return store.ViewEmpty(func(scratch *store.Tx) error {
		m.scratch = scratch
		return m.finish(tx)
	})
}

// finish reads the rest of the log, and stages the summaries. A crash before the policy is bound leaves the old one whole.
func (m *measurement) finish(tx *store.Tx) error {
	tx.Records(m.head.Records+1, func(stored *store.Record) bool {
		m.add(stored)
		return m.scratch.Err() == nil
	})
	store.Scan(m.scratch, "", func(key string, v jsontext.Value) {
		switch {
		case strings.HasPrefix(key, ticketPrefix):
			widenTicket(tx, key, v)
		case !isPoint(key):
			if m.stale == nil || m.stale[strings.TrimPrefix(key, pastPrefix)] {
				addTracks(tx, key, v)
			}
		// Another process that measures the same writes the same points, or else later ones, which have changed here too.
		case !bytes.Equal(m.written[key], v):
			store.Put(tx, key, v)
		}
		delete(m.written, key)
		flush(tx, writesInRecord)
	})
	for expired := range m.written {
		tx.Delete(expired)
	}
	return cmp.Or(m.scratch.Err(), tx.Err())
}

func flush(tx *store.Tx, least int) {
	if tx.Staged() >= least {
		record(tx, &Event{Kind: Summarised}, store.Traces{})
	}
}

// add takes in the next record of the log.
func (m *measurement) add(stored *store.Record) {
	m.head = stored.Head()
	if m.ownRecords[stored.Number] {
		return
	}
	// A check under the bound policy drops the tracks that it does not know.
	for _, write := range stored.Writes {
		if instance, found := strings.CutPrefix(write.Key, pastPrefix); found && !isPoint(write.Key) {
			m.markStale(instance)
		}
	}
	event := EventOf(m.scratch, stored)
	if event == nil {
		return
	}
	m.removed.note(stored, event)
	if event.Kind == Settled {
		if call, found := store.Get[*ticket](m.scratch, ticketPrefix+event.Call.Key); found {
			call.end(m.scratch, event, stored.Number)
			for id := range call.Shares {
				m.markStale(id)
			}
		}
	}
	call := &ticket{Record: stored.Number, Time: event.Time, Shares: map[string]*share{}}
	for entity, measures := range m.fresh {
		resolution, id, recordedID := m.read(event, entity, stored.Number)
		if resolution == nil {
			continue
		}
		m.markStale(id)
		past := loadPast(m.scratch, id, event.Time, stored.Number)
		past.late, m.newest[id] = event.Time.Before(m.newest[id]), later(m.newest[id], event.Time)
		call.Shares[id] = &share{Samples: past.add(measures, resolution, event.Call.stage())}
		m.removed.doubt(m.scratch, stored, recordedID, id)
	}
	if len(call.Shares) > 0 && event.Call != nil && event.Call.Key != "" {
		store.Put(m.scratch, ticketPrefix+event.Call.Key, call)
	}
}

// read resolves a recorded snapshot for an entity, or returns nil if it is no part of that entity's history.
// An entity with no history of its own shares that of one which differs only in its prefix.
func (m *measurement) read(event *Event, entity *program.Entity, number int64) (resolution *resolver.Resolution, instance, recorded string) {
	nameOf := func(o Outcome) string { return cmp.Or(m.formerly[o.Entity], o.Entity) }
	document := &Document{Trigger: "event", Entity: entity.Name}
	i := slices.IndexFunc(event.Outcomes, func(o Outcome) bool { return nameOf(o) == entity.Name })
	if i < 0 {
		document = &Document{Entity: snapshot.AnyEntity} // its "when" decides
		i = slices.IndexFunc(event.Outcomes, func(o Outcome) bool { return ir.LocalName(nameOf(o)) == ir.LocalName(entity.Name) })
	}
	if i < 0 || !event.Outcomes[i].History {
		return nil, "", ""
	}
	document.State = unredacted(event.Document.State)
	text, option := document.text()
	resolutions, err := m.resolver.Resolve(text, resolver.Options{Entity: option, Now: event.Time})
	if err != nil {
		m.scratch.Fail(fmt.Errorf("the snapshot in record %d cannot be read under this policy: %w", number, err))
	}
	for n := range resolutions {
		if s := resolutions[n].Snapshot; s.Entity == entity {
			id, err := identityOf(s, s)
			if err != nil {
				id = event.Outcomes[i].Identity // its key was a secret
			}
			return &resolutions[n], id.ID, event.Outcomes[i].ID
		}
	}
	return nil, "", ""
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
