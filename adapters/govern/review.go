package govern

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// The acts in this file are a person's. Each returns what it did, in lines of
// plain words, and none erases history.

// Scrubbed returns the signature as the log keeps it.
func (s Signature) Scrubbed() Signature {
	return Signature{scrub.Text(strings.ToValidUTF8(s.By, "?")), scrub.Text(strings.ToValidUTF8(s.Reason, "?"))}
}

// Check refuses a signature that says nothing.
func (s Signature) Check() error {
	const most = 4096
	if strings.TrimSpace(s.By) == "" || strings.TrimSpace(s.Reason) == "" {
		return errors.New("the log must say who did this and why: give --by NAME and --reason TEXT")
	}
	if len(s.By)+len(s.Reason) > most {
		return fmt.Errorf("the name and the reason are over the limit of %d bytes", most)
	}
	return nil
}

// A Selection says which instances an act is for.
type Selection struct {
	All    bool
	Key    *string
	Entity string
	// AsOf, if not zero, is the last record that the person has seen. An
	// instance that has broken a rule since is not touched, unless it was frozen and had already broken that rule.
	AsOf int64
}

func needBinding(tx *store.Tx) (*binding, error) {
	bound, err := loadBinding(tx)
	if bound == nil && err == nil {
		err = errors.New("no policy is bound to this state yet; run a check, or continuum review accept-policy")
	}
	return bound, err
}

func (s Selection) find(tx *store.Tx) ([]*instance, error) {
	var found []*instance
	store.Scan(tx, instancePrefix, func(_ string, in *instance) {
		if (s.Entity == "" || s.Entity == in.Entity) && (s.Key == nil || in.HasKey(*s.Key)) {
			found = append(found, in)
		}
	})
	slices.SortFunc(found, func(a, b *instance) int { return a.compare(b.Identity) })
	switch {
	case s.All:
	case len(found) == 0:
		return nil, errors.New("the state has no such instance; continuum status --all lists them")
	case len(found) > 1:
		return nil, fmt.Errorf("both %v and %v fit; say which with --key and --entity, or give --all", found[0].Identity, found[1].Identity)
	}
	for _, in := range found {
		if s.AsOf > 0 && in.Violated > s.AsOf {
			return nil, &BrokenSinceError{in.Identity, s.AsOf, in.Violated}
		}
	}
	return found, tx.Err()
}

func (i Identity) compare(other Identity) int {
	return cmp.Or(strings.Compare(i.Entity, other.Entity), strings.Compare(i.Key, other.Key))
}

// Clear lifts freezes. It closes those instances' waiting reviews, and restarts their
// "within" and "consecutive" steps; their lifetime counts and their approvals stay.
func Clear(tx *store.Tx, which Selection, by Signature) ([]string, error) {
	bound, err := needBinding(tx)
	if err != nil {
		return nil, err
	}
	found, err := which.find(tx)
	policy, _ := store.Get[outline](tx, policyKey)
	event := &Event{Kind: Cleared, Signature: by.Scrubbed()}
	var lines []string
	for _, in := range found {
		if in.Freeze == nil {
			continue
		}
		lines = append(lines, fmt.Sprintf("Cleared %v, frozen by %s since %s.", in.Identity, in.Freeze.Constraint, in.Freeze.Since.Format(time.RFC3339)))
		if in.Waiting > 0 {
			lines = append(lines, fmt.Sprintf("Closed its %s, with nothing approved.", english.Count(in.Waiting, "waiting review")))
		}
		lines = append(lines, willFreezeAgain(in, bound, &policy)...)
		in.clear(tx)
		for _, approval := range in.reviews(tx) {
			lines = append(lines, fmt.Sprintf("The approval of review %d still stands, until %s.", approval.ID, approval.Expires.Format(time.RFC3339)))
		}
		event.Instances = append(event.Instances, in.ID)
	}
	if err != nil || lines == nil {
		return []string{"Nothing of that is frozen, so nothing was changed."}, err
	}
	return lines, recordAct(tx, event, lines)
}

func (in *instance) clear(tx *store.Tx) {
	in.Freeze, in.Incidents, in.BrokenWhileFrozen = nil, nil, nil
	in.setReviews(tx, slices.DeleteFunc(in.reviews(tx), (*Review).waiting))
	in.restartSteps(tx)
	in.save(tx)
}

func willFreezeAgain(in *instance, bound *binding, policy *outline) (lines []string) {
	for _, counter := range slices.Sorted(maps.Keys(in.Tallies)) {
		name, count, highest, freezes := bound.constraint(counter), in.Tallies[counter].Count, int64(0), false
		for _, step := range policy.Constraints[name].Escalation {
			if step.Within == nil && !step.Consecutive && step.At <= count+1 && step.At > highest {
				highest, freezes = step.At, strings.Contains(step.Action, "freeze")
			}
		}
		if freezes {
			lines = append(lines, fmt.Sprintf("%s keeps its count of %d, so its next violation will freeze again; continuum review reset zeroes the count.", name, count))
		}
	}
	return lines
}

func recordAct(tx *store.Tx, event *Event, lines []string) error {
	const most = 20
	event.What = strings.Join(lines[:min(len(lines), most)], " ")
	if len(lines) > most {
		event.What += " …"
	}
	record(tx, event, store.Traces{})
	return tx.Err()
}

// ResetCounts zeroes counts, and lets windows forget snapshots that could not
// be read, and registries the moves that they may have missed. A freeze stays.
func ResetCounts(tx *store.Tx, which Selection, by Signature) ([]string, error) {
	if _, err := needBinding(tx); err != nil {
		return nil, err
	}
	found, err := which.find(tx)
	event := &Event{Kind: Reset, Signature: by.Scrubbed()}
	var lines []string
	for _, in := range found {
		if !in.reset(tx) {
			continue
		}
		line := fmt.Sprintf("Reset the counts of %v.", in.Identity)
		if in.Freeze != nil {
			line += " It is still frozen; continuum review clear lifts that."
		}
		lines, event.Instances = append(lines, line), append(event.Instances, in.ID)
	}
	if _, has := store.Get[unassigned](tx, unassignedKey); has && which.All && which.Entity == "" {
		tx.Delete(unassignedKey)
		lines = append(lines, "Reset the counts from v0.2 that had no key.")
	}
	if err != nil || lines == nil {
		return []string{"Nothing of that has a count, so nothing was changed."}, err
	}
	return lines, recordAct(tx, event, lines)
}

func (in *instance) reset(tx *store.Tx) (changed bool) {
	p := loadPast(tx, in.ID, time.Time{}, 0)
	for _, t := range p.tracks {
		if !t.Unsound.IsZero() {
			t.Unsound, t.Unreadable, changed = time.Time{}, time.Time{}, true
			store.Put(tx, p.key, p.tracks)
		}
	}
	changed = in.forgetRemoved(tx) || changed
	for registry, play := range in.Plays {
		if play.Vouch() {
			in.Plays[registry], changed = play, true
		}
	}
	for _, t := range in.Tallies {
		changed = changed || t.Count > 0
		t.Count, t.Violated, t.Records = 0, false, nil
	}
	if changed {
		in.restartSteps(tx)
		in.save(tx)
	}
	return changed
}

// Decide closes a review. If it is approved, the same snapshot may break the
// rules that escalated it once more.
func Decide(tx *store.Tx, id int64, approve bool, by Signature) ([]string, error) {
	if _, err := needBinding(tx); err != nil {
		return nil, err
	}
	event := &Event{Kind: Declined, Signature: by.Scrubbed()}
	var lines []string
	if id >= 1 && id <= tx.Head().Records {
		reviewed := cmp.Or(eventAt(tx, id), new(Event))
		event.Document = reviewed.Document
		for _, outcome := range reviewed.Outcomes {
			in, found := store.Get[*instance](tx, instancePrefix+outcome.ID)
			if !found {
				continue
			}
			reviews := in.reviews(tx)
			at := slices.IndexFunc(reviews, func(r *Review) bool { return r.ID == id && r.waiting() })
			if at < 0 {
				continue
			}
			line := fmt.Sprintf("Closed review %d of %v.", id, in.Identity)
			event.Review = reviews[at]
			if approve {
				event.Kind = Approved
			} else {
				in.Declines = keepLast(append(in.Declines, tx.Head().Records+1), maxDeclines)
			}
			if approve && in.Entity == pinEntity {
				line = acceptTool(tx, in.Identity, reviewed, event.Review)
				reviews = slices.Delete(reviews, at, at+1)
			} else if approve && len(event.Review.Constraints) > 0 {
				event.Review.ApprovedBy, event.Review.Expires = event.By, tx.Now().Add(ApprovalsKept)
				line = fmt.Sprintf("Approved review %d of %v: within 24 hours, the same snapshot may break %s once.",
					id, in.Identity, strings.Join(event.Review.Constraints, " and "))
				if reviewed.RequestID != "" {
					line += " It needs a new request_id: the old one gets its first answer."
				}
				line += obstacles(in, event.Review, outcome.Findings)
			} else {
				reviews = slices.Delete(reviews, at, at+1)
			}
			in.setReviews(tx, reviews)
			in.save(tx)
			lines, event.Instances = append(lines, line), append(event.Instances, in.ID)
		}
	}
	if lines == nil {
		return nil, cmp.Or(tx.Err(), fmt.Errorf("no review %d is waiting; continuum review list shows those that are", id))
	}
	return lines, recordAct(tx, event, lines)
}

// Assign gives one instance the counts that v0.2 kept with no key.
func Assign(tx *store.Tx, entity, key string, by Signature) ([]string, error) {
	old, _ := store.Get[unassigned](tx, unassignedKey)
	return assign(tx, identify(cmp.Or(entity, old.Entity), key), by)
}

func assign(tx *store.Tx, to Identity, by Signature) ([]string, error) {
	bound, err := needBinding(tx)
	if err != nil {
		return nil, err
	}
	old, _ := store.Get[unassigned](tx, unassignedKey)
	policy, _ := store.Get[outline](tx, policyKey)
	l, _ := store.Get[ledger](tx, ledgerKey)
	in, err := loadInstance(tx, to, &l)
	if err != nil {
		return nil, err
	}
	if (to.Key == "") != (policy.EntityDetails[to.Entity].Key == "") {
		return nil, fmt.Errorf("--key must be given a value if %s has a key, and be empty if it has none", plain.Quoted(to.Entity))
	}
	var names []string
	for _, name := range policy.Enforce[in.Entity] {
		if count, kept := old.Counts[bound.counter(name)]; kept {
			in.tally(bound.counter(name)).Count += int64(count)
			delete(old.Counts, bound.counter(name))
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, fmt.Errorf("no unassigned count is of a constraint of %s; name the entity with --entity", plain.Quoted(in.Entity))
	}
	store.Put(tx, unassignedKey, old)
	if len(old.Counts) == 0 {
		tx.Delete(unassignedKey)
	}
	store.Put(tx, ledgerKey, l)
	in.save(tx)
	lines := []string{fmt.Sprintf("Gave %v the v0.2 counts of %s.", in.Identity, strings.Join(names, ", "))}
	return lines, recordAct(tx, &Event{Kind: Assigned, Signature: by.Scrubbed(), Instances: []string{in.ID}, Assignee: &to}, lines)
}

// Retire makes a state refuse all further use, so that its counts cannot fork
// from those of its copy. It fails if the state has changed since the copy.
func Retire(tx *store.Tx, copied store.Head, destination string) error {
	bound, err := needBinding(tx)
	if err != nil {
		return err
	}
	if tx.Head() != copied {
		return ErrChanged
	}
	bound.MovedTo = destination
	store.Put(tx, bindingKey, bound)
	return recordAct(tx, &Event{Kind: Moved}, []string{"Moved to " + destination + "."})
}

// ErrChanged is the error of retiring a state that has records its copy lacks.
var ErrChanged = errors.New("the state changed while it was copied; stop what uses it, and run this again")

// Movable returns an error if a state cannot be moved.
func Movable(tx *store.Tx) error {
	_, err := needBinding(tx)
	return err
}

// RetireInstances is a person's word that no more snapshots of some instances are
// expected. It lasts until one comes.
func RetireInstances(tx *store.Tx, which Selection, by Signature) ([]string, error) {
	if _, err := needBinding(tx); err != nil {
		return nil, err
	}
	found, err := which.find(tx)
	event := &Event{Kind: Retired, Signature: by.Scrubbed()}
	var lines []string
	for _, in := range found {
		if !in.Retired {
			in.Retired = true
			in.save(tx)
			event.Instances, lines = append(event.Instances, in.ID), append(lines, fmt.Sprintf("Retired %v, until its next snapshot.", in.Identity))
		}
	}
	if err != nil || lines == nil {
		return []string{"All of that is retired already, so nothing was changed."}, err
	}
	return lines, recordAct(tx, event, lines)
}
