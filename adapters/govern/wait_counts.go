package govern

import (
	"slices"
	"strings"

	"continuum/adapters/store"
	"continuum/lang/program"
)

// isPending reports whether a name is that of an entity or a constraint which a waiting change added.
func (b *binding) isPending(name string) bool {
	return b.Accepted != "" && strings.HasPrefix(name, PendingPrefix+".")
}

// endPendingInstance deletes the windows of an instance that a waiting change added. If the change is accepted, the
// counts go to the instance that takes its place, or a step such as "at 3 violations" would start again.
func (p *Policy) endPendingInstance(tx *store.Tx, pending *instance, old, bound *binding) {
	heir := p.heirOf(tx, pending, old, bound)
	for counter, counted := range pending.Tallies {
		times := pending.recent(tx, counter)
		name := strings.TrimPrefix(old.constraint(counter), PendingPrefix+".")
		if c, _ := p.Program().Constraint(name); c != nil && heir != nil {
			heir.takeCounts(tx, bound.counter(name), counted, times)
		}
		for i := times.Kept; i < times.Next; i++ {
			tx.Delete(times.key(i))
		}
	}
	if heir != nil {
		heir.save(tx)
	}
	tx.Delete(pastPrefix + pending.ID)
}

// heirOf returns the instance with the same key under the accepted change. It returns nil if there is nothing to
// hand on, or if the key was redacted, and so cannot be looked up.
func (p *Policy) heirOf(tx *store.Tx, pending *instance, old, bound *binding) *instance {
	entity := strings.TrimPrefix(pending.Entity, PendingPrefix+".")
	stays := slices.ContainsFunc(p.Program().Entities, func(e *program.Entity) bool { return e.Name == entity })
	if len(pending.Tallies) == 0 || bound.Policy == old.accepted() || !stays || digest(pending.Entity, pending.Key) != pending.ID {
		return nil
	}
	l, _ := store.Get[ledger](tx, ledgerKey)
	heir, err := loadInstance(tx, identify(entity, pending.Key), &l)
	tx.Fail(err)
	store.Put(tx, ledgerKey, l)
	return heir
}

// takeCounts adopts another's violations of a constraint. A rule that was made stricter has been counted twice, and the higher figures stand.
func (in *instance) takeCounts(tx *store.Tx, counter string, other *tally, otherTimes queue) {
	own := in.tally(counter)
	own.Count, own.Streak, own.Violated = max(own.Count, other.Count), max(own.Streak, other.Streak), own.Violated || other.Violated
	if other.Breach > own.Breach {
		own.Breach, own.BreachAt = other.Breach, other.BreachAt
	}
	if otherTimes.First == otherTimes.Next {
		return
	}
	// Since the first of the other's times, it has seen every violation that this one has.
	times := in.recent(tx, counter)
	times.takeAfter(otherTimes.at(otherTimes.First).Time.Add(-1))
	for i := otherTimes.First; i < otherTimes.Next; i++ {
		times.push(otherTimes.at(i), nil)
	}
}
