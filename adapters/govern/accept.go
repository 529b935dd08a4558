package govern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
)

// outline is what must be known of the policy that a state is bound to.
type outline struct {
	Entities      map[string]map[string]string `json:"entities"`
	EntityDetails map[string]struct {
		Key  string            `json:"key"`
		From map[string]string `json:"from"`
	} `json:"entity_details"`
	Constraints map[string]struct {
		Rule       jsontext.Value `json:"rule"`
		Escalation []struct {
			At          int64          `json:"at"`
			Action      string         `json:"action"`
			Within      jsontext.Value `json:"within"`
			Consecutive bool           `json:"consecutive"`
		} `json:"escalation"`
	} `json:"constraints"`
	Enforce map[string][]string `json:"enforce"`
}

// keyOf says how an entity's instances are told apart, or "" if there is no such entity.
func (o *outline) keyOf(entity string) string {
	if o.Enforce[entity] == nil {
		return ""
	}
	details := o.EntityDetails[entity]
	// 1.0 is the key "1" as an integer, and "1.0" as a scalar.
	kind, _, _ := strings.Cut(o.Entities[entity][details.Key], "(")
	if kind != "integer" && kind != "scalar" {
		kind = "text"
	}
	return kind + " " + cmp.Or(details.From[details.Key], details.Key)
}

// Accept binds a state to a policy, as a person's act.
func (p *Policy) Accept(tx *store.Tx, by Signature) ([]string, error) {
	old, err := loadBinding(tx)
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		_, what, err := p.bindFirst(tx, tx.Inherited(), by.Scrubbed())
		return []string{english.Sentence(what)}, err
	case old.Policy == p.meaning().hash:
		return []string{"The state is already bound to this policy."}, p.endWait(tx, old)
	}
	what, err := p.rebind(tx, old, by.Scrubbed(), p.submit(tx, old))
	if err != nil {
		return nil, err
	}
	return []string{english.Sentence(what)}, nil
}

// rebind moves a state to this policy, and says what that did.
func (p *Policy) rebind(tx *store.Tx, old *binding, by Signature, assessment *Assessment) (string, error) {
	bound, change, err := p.prepareBinding(tx, old)
	if err != nil {
		return "", err
	}
	a, _ := store.Get[arbitration](tx, arbitrationKey)
	event := &Event{Kind: Bound, Signature: by, What: "the change of policy that waited has been withdrawn, with the rules that it added"}
	if bound.Policy != old.accepted() {
		a.count(tx, old.accepted(), assessment)
		a.Former, a.Monitor = keepLast(append(a.Former, old.accepted()), maxRemembered), monitorOf(p.Program())
		what := slices.Concat([]string{"accepted a new policy for " + bound.Domain}, change.effects, p.orphans(tx), []string{assessment.String()})
		if assessment.Monitor != "" {
			what = append(what, assessment.Monitor)
		}
		event.What, event.Assessment = strings.Join(what, "; "), assessment
	}
	change.arbitration = a
	return event.What, p.commitBinding(tx, bound, event, change)
}

// A rebinding is what binding another policy changes, besides the binding.
type rebinding struct {
	old         *binding
	effects     []string    // on counts and history, in words
	dropped     []*instance // whose entity has another key, or came with a waiting change
	arbitration arbitration
}

// prepareBinding stages nothing.
func (p *Policy) prepareBinding(tx *store.Tx, old *binding) (*binding, *rebinding, error) {
	before, _ := store.Get[outline](tx, policyKey)
	bound, err := p.newBinding(tx)
	after, _ := store.Get[outline](tx, policyKey)
	tx.Discard()
	change := &rebinding{old: old}
	if slices.ContainsFunc(slices.Collect(maps.Keys(before.Enforce)), func(entity string) bool { return after.keyOf(entity) != before.keyOf(entity) }) {
		store.Scan(tx, instancePrefix, func(_ string, in *instance) {
			switch key := after.keyOf(in.Entity); {
			case key == before.keyOf(in.Entity):
			case in.Freeze != nil:
				err = fmt.Errorf("%v is frozen, and under this policy it would no longer be checked, or would have another key; clear it first", in.Identity)
			case key != "" && before.keyOf(in.Entity) != "" || old.isPending(in.Entity):
				change.dropped = append(change.dropped, in)
			}
		})
	}
	change.effects = slices.DeleteFunc(append(carryCounters(old, bound, &before, &after, tx.Head().Records), carryEntities(old, bound, &before, &after)...), old.isPending)
	return bound, change, cmp.Or(err, tx.Err())
}

// commitBinding binds the policy in one record, after those that summarise the history for it.
func (p *Policy) commitBinding(tx *store.Tx, bound *binding, event *Event, change *rebinding) error {
	if err := p.measure(tx, change.old, bound); err != nil {
		return err
	}
	switch {
	case bound.Accepted == "" && change.old.Accepted != "":
		tx.Delete(acceptedKey)
	case bound.Accepted != "" && change.old.Accepted == "":
		accepted, _ := store.Get[jsontext.Value](tx, compiledKey)
		store.Put(tx, acceptedKey, accepted)
	}
	store.Put(tx, policyKey, jsontext.Value(scrub.JSON(p.meaning().ir)))
	store.Put(tx, arbitrationKey, change.arbitration)
	p.keepCompiled(tx)
	for _, in := range change.dropped {
		if change.old.isPending(in.Entity) && bound.Accepted == "" {
			p.endPendingInstance(tx, in, change.old, bound)
		}
		in.setReviews(tx, nil)
		tx.Delete(instancePrefix + in.ID)
	}
	if l, _ := store.Get[ledger](tx, ledgerKey); len(change.dropped) > 0 {
		l.Instances -= len(change.dropped)
		store.Put(tx, ledgerKey, l)
	}
	store.Put(tx, bindingKey, bound)
	record(tx, event, store.Traces{})
	p.dropOutdated(tx, change.old)
	return tx.Err()
}

// dropOutdated deletes the points of the windows that the policy no longer has.
func (p *Policy) dropOutdated(tx *store.Tx, old *binding) {
	if !slices.ContainsFunc(old.Measures, func(id string) bool { return !slices.Contains(p.allMeasures, id) }) {
		return
	}
	var outdated []string
	store.Scan(tx, pastPrefix, func(key string, _ jsontext.Value) {
		if isPoint(key) && !slices.Contains(p.allMeasures, strings.Split(key, "/")[2]) {
			outdated = append(outdated, key)
		}
	})
	for _, key := range outdated {
		tx.Delete(key)
		flush(tx, writesInRecord)
	}
	flush(tx, 1)
}

// carryCounters takes a constraint that has gone, and a new one with its rule,
// to be one that was renamed.
func carryCounters(old, bound *binding, before, after *outline, unique int64) (renames []string) {
	gone := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(before.Constraints)) {
		if _, stays := after.Constraints[name]; !stays {
			rule := string(before.Constraints[name].Rule)
			gone[rule] = append(gone[rule], name)
		}
	}
	bound.Counters = maps.Clone(old.Counters)
	if bound.Counters == nil {
		bound.Counters = map[string]string{}
	}
	for _, name := range slices.Sorted(maps.Keys(after.Constraints)) {
		if _, existed := before.Constraints[name]; existed {
			continue
		}
		rule := string(after.Constraints[name].Rule)
		if was := gone[rule]; len(was) > 0 {
			bound.Counters[name], gone[rule] = old.counter(was[0]), was[1:]
			delete(bound.Counters, was[0])
			renames = append(renames, was[0]+" is now "+name+", and keeps its counts")
		} else if old.constraint(name) != name {
			bound.Counters[name] = name + "." + strconv.FormatInt(unique, 10) // its own name is another's counter
		}
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(gone))...))) {
		renames = append(renames, name+" is gone, and its counts pass to no other constraint")
	}
	return renames
}

// carryEntities takes an entity that has gone, and a new one with its fields,
// to be one that was renamed. History follows a new name or key, since the log
// has the snapshots; counts cannot.
func carryEntities(old, bound *binding, before, after *outline) (changes []string) {
	bound.Formerly = map[string]string{}
	maps.Copy(bound.Formerly, old.Formerly)
	for _, entity := range slices.Sorted(maps.Keys(before.Enforce)) {
		if key := after.keyOf(entity); key != "" {
			if key != before.keyOf(entity) {
				changes = append(changes, entity+" has another key: its history is sorted by that, and its counts and reviews start afresh")
			}
			continue
		}
		change := entity + " is no longer checked, and its counts and history pass to no other entity"
		for _, name := range slices.Sorted(maps.Keys(after.Enforce)) {
			if before.keyOf(name) != "" || !maps.Equal(before.Entities[entity], after.Entities[name]) {
				continue
			}
			for older, was := range bound.Formerly {
				if was == entity {
					bound.Formerly[older] = name
				}
			}
			bound.Formerly[entity], change = name, entity+" is now "+name+": it keeps its history, and its counts start afresh"
			break
		}
		changes = append(changes, change)
	}
	maps.DeleteFunc(bound.Formerly, func(older, _ string) bool { return after.keyOf(older) != "" })
	return changes
}
