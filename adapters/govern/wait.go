package govern

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/store"
	"continuum/lang"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver/analysis"
)

// This file keeps work going while a change of policy waits. The state is then
// bound to the accepted policy together with what the change adds, so that the
// added rules have counts, windows and reviews as any others do.

// PendingPrefix starts the name of each rule and entity that a waiting change adds.
const PendingPrefix = "pending"

// retryAfter is how long it is before measuring, or asking the trusted remote, is tried again.
const retryAfter = time.Minute

// A Wait is a change of policy that is not in force.
type Wait struct {
	Policy  string          `json:"policy"`
	Ruling  analysis.Ruling `json:"ruling"` // accepted, if it only waits to be measured or for a freeze to be cleared
	Since   time.Time       `json:"since"`
	Changes []string        `json:"changes"`
	Applied []string        `json:"applied,omitempty"` // its constraints that hold meanwhile
	// Measuring says that its new windows are being measured from the log.
	Measuring bool `json:"measuring,omitzero"`
	// Unusable says that its files are missing or do not compile.
	Unusable bool `json:"unusable,omitzero"`
	// Merged says that what it adds has been applied, as far as it can be.
	Merged bool      `json:"merged,omitzero"`
	Tried  time.Time `json:"tried,omitzero"` // when slow work on it was last started
}

// Summary says in one sentence what waits, and what holds meanwhile.
func (w *Wait) Summary() string {
	if w.Measuring && w.Ruling == analysis.Accepted {
		return "a change of policy is accepted, and comes into force once its new windows have been measured from the log"
	}
	if w.Unusable {
		return "the policy cannot be used as it is now, and the one before it stays in force"
	}
	text := "a change of policy waits for a person, and the policy before it stays in force"
	if len(w.Applied) > 0 {
		text += ", with " + plain.Abridged(strings.Join(w.Applied, ", ")) + " from the new one"
	}
	return text
}

func (w *Wait) write(out *strings.Builder) {
	fmt.Fprintf(out, "WAITING since %s, %s\n", w.Since.Format(time.RFC3339), plain.Escaped(w.Summary()))
	for _, change := range w.Changes {
		fmt.Fprintf(out, "  %s\n", plain.Escaped(change))
	}
	if w.Unusable {
		out.WriteString("  Fix the file, or put it back as it was.\n\n")
		return
	}
	out.WriteString("  To accept it: continuum review accept-policy POLICY --by NAME --reason TEXT. To decline it, put the file back as it was.\n\n")
}

// WaitingChange returns the change of policy that waits in a state, or nil.
func WaitingChange(tx *store.Tx) *Wait {
	if bound, _ := store.Get[*binding](tx, bindingKey); bound != nil {
		return bound.Waiting
	}
	return nil
}

// A Proposal is what became of a policy that was brought by a caller that must go on working.
type Proposal struct {
	InForce *Policy // to judge by
	Notices []string
	// Slow says that work remains which may take long: measuring, or asking the trusted remote. It is set at most once a minute.
	Slow      bool
	Measuring bool
}

// Propose binds the policy if the arbiter accepts it. Otherwise it records the
// wait, and applies what the policy adds. It fails with an *Unmeasured if a long
// log must be read first, unless the caller is in a hurry.
func (p *Policy) Propose(tx *store.Tx, hurried bool) (*Proposal, error) {
	old, err := loadBinding(tx)
	if err != nil || old == nil {
		return &Proposal{InForce: p}, err
	}
	proposal, wait := &Proposal{InForce: p}, old.Waiting
	if wait == nil || wait.Policy != p.Meaning() || !wait.Merged && (!hurried || !wait.Measuring) {
		if wait, err = p.advance(tx, old, proposal, hurried); err != nil || wait == nil {
			return proposal, err
		}
	}
	bound, err := loadBinding(tx)
	if err != nil {
		return nil, err
	}
	_, trusts := store.Get[Trust](tx, trustKey)
	proposal.Slow = hurried && (trusts && !wait.Unusable || wait.Measuring) && tx.Now().Sub(wait.Tried).Abs() >= retryAfter
	if proposal.Slow {
		bound.Waiting.Tried, proposal.Measuring = tx.Now(), wait.Measuring
		store.Put(tx, bindingKey, bound)
		record(tx, &Event{Kind: Summarised}, store.Traces{})
	}
	proposal.InForce, err = p.standIn(tx, bound)
	return proposal, err
}

// advance takes a policy as far into force as it may go, and returns its wait, or nil if it is bound.
func (p *Policy) advance(tx *store.Tx, old *binding, proposal *Proposal, hurried bool) (*Wait, error) {
	if p.Meaning() == old.Policy {
		return nil, p.endWait(tx, old)
	}
	if p.unusable != "" {
		return p.waitToBeFixed(tx, old), tx.Err()
	}
	assessment := p.submit(tx, old)
	wait, err := assessment.wait(tx, old), error(nil)
	if assessment.Ruling == analysis.Accepted {
		var what string
		if what, err = p.rebind(tx, old, Signature{}, assessment); err == nil {
			proposal.Notices = []string{what}
			return nil, nil
		}
	} else {
		err = p.applyAdditions(tx, old, assessment, wait)
	}
	_, wait.Measuring = errors.AsType[*Unmeasured](err)
	if wait.Measuring && !hurried || tx.Err() != nil {
		return nil, cmp.Or(tx.Err(), err)
	}
	if err != nil && !wait.Measuring {
		wait.Changes = append([]string{err.Error()}, wait.Changes...)
	}
	if recordWait(tx, assessment, wait) {
		proposal.Notices = []string{wait.Summary() + "; continuum review list shows it"}
	}
	return wait, tx.Err()
}

// waitToBeFixed records the wait of a policy that cannot be used. What an earlier waiting change added stays in force.
func (p *Policy) waitToBeFixed(tx *store.Tx, bound *binding) *Wait {
	bound.Waiting = &Wait{Policy: p.Meaning(), Ruling: analysis.Review, Since: tx.Now(), Changes: []string{p.unusable}, Unusable: true, Merged: true}
	store.Put(tx, bindingKey, bound)
	record(tx, &Event{Kind: Ruled, What: bound.Waiting.Summary() + ": " + p.unusable}, store.Traces{})
	return bound.Waiting
}

func (assessment *Assessment) wait(tx *store.Tx, bound *binding) *Wait {
	wait := &Wait{Policy: assessment.Policy, Ruling: assessment.Ruling, Since: tx.Now(), Changes: assessment.Changes}
	if before := bound.Waiting; before != nil && before.Policy == assessment.Policy {
		wait.Since, wait.Tried = before.Since, before.Tried
	}
	return wait
}

// recordWait reports whether the wait is a new one. One that is as it was leaves no record.
func recordWait(tx *store.Tx, assessment *Assessment, wait *Wait) (isNew bool) {
	bound, _ := store.Get[*binding](tx, bindingKey)
	before := cmp.Or(bound.Waiting, new(Wait))
	isNew = before.Policy != wait.Policy
	if !isNew && before.Merged == wait.Merged && before.Measuring == wait.Measuring {
		return false
	}
	if assessment.Ruling != analysis.Accepted {
		a, _ := store.Get[arbitration](tx, arbitrationKey)
		a.count(tx, bound.accepted(), assessment)
		store.Put(tx, arbitrationKey, a)
	}
	bound.Waiting = wait
	store.Put(tx, bindingKey, bound)
	record(tx, &Event{Kind: Ruled, Assessment: assessment, What: wait.Summary() + "; " + assessment.String()}, store.Traces{})
	return isNew
}

// endWait is for a state that has been brought its own policy again.
func (p *Policy) endWait(tx *store.Tx, bound *binding) error {
	if bound.Waiting != nil {
		bound.Waiting = nil
		store.Put(tx, bindingKey, bound)
		record(tx, &Event{Kind: Ruled, What: "the change of policy that waited has been withdrawn"}, store.Traces{})
	}
	return tx.Err()
}

// applyAdditions binds the accepted policy together with what this one adds to it.
func (p *Policy) applyAdditions(tx *store.Tx, old *binding, assessment *Assessment, wait *Wait) error {
	if assessment.accepted == nil {
		return nil
	}
	var added []string
	merged, err := assessment.accepted, error(nil)
	// What a policy that the state has left would add was taken out on purpose.
	if !assessment.goesBack {
		added = additions(assessment.report, assessment.accepted, p.Program())
		if merged, err = lang.Merge(assessment.accepted, p.Program(), PendingPrefix, added); err != nil {
			wait.Merged = true
			return errors.New("its new rules cannot stand beside the old ones, so none of them is applied")
		}
	}
	interim := NewPolicy(merged)
	interim.measured = p.measured
	if hash := interim.Meaning(); hash == meaningOf(assessment.accepted.IR).hash {
		interim.meaning = fixedMeaning(interim.meaning(), old.accepted())
	}
	if interim.Meaning() != old.Policy {
		bound, change, err := interim.prepareBinding(tx, old)
		if err != nil {
			return err
		}
		bound.Sources, bound.Waiting = old.Sources, old.Waiting
		if bound.Policy != old.accepted() {
			bound.Accepted = old.accepted()
		}
		change.arbitration, _ = store.Get[arbitration](tx, arbitrationKey)
		if err := interim.commitBinding(tx, bound, &Event{Kind: Summarised}, change); err != nil {
			return err
		}
	}
	wait.Applied, wait.Merged = added, true
	return nil
}

// additions names the constraints of the next policy that are new, or may be stricter.
func additions(report *analysis.Report, old, next *program.Program) (names []string) {
	for _, change := range report.Changes {
		was, _ := old.Constraint(change.Constraint)
		is, _ := next.Constraint(change.Constraint)
		if is == nil || slices.Contains(names, is.Name) {
			continue
		}
		actsOtherwise := was != nil && (was.OnViolation.Effects != is.OnViolation.Effects || was.Gate != is.Gate || len(was.Steps) != len(is.Steps) || change.Class == analysis.EscalationTuning)
		if change.Class == analysis.NewConstraint || change.Class == analysis.Tightening || change.Effect == analysis.Undecided || change.Effect == analysis.Harmless && actsOtherwise {
			names = append(names, is.Name)
		}
	}
	return names
}

func fixedMeaning(m meaning, hash string) func() meaning {
	m.hash = hash
	return func() meaning { return m }
}

// InForce returns the policy that a state judges by while this one is proposed to it: this one, or the state's own. It changes nothing.
func (p *Policy) InForce(tx *store.Tx) (*Policy, error) {
	bound, err := loadBinding(tx)
	if err != nil || bound == nil || bound.Policy == p.Meaning() {
		return p, err
	}
	return p.standIn(tx, bound)
}

// standIn returns the policy that the state is bound to, from its own copy.
func (p *Policy) standIn(tx *store.Tx, bound *binding) (*Policy, error) {
	compiled := p.storedPolicy(tx, compiledKey, bound.Policy)
	if compiled == nil {
		return nil, cmp.Or(tx.Err(), fmt.Errorf("%w; the state cannot go on without it, since its own policy held a secret, which is never stored", ErrOtherPolicy))
	}
	compiled.Warnings = p.Program().Warnings // those of the file that the user can mend
	standIn := NewPolicy(compiled)
	standIn.Citer, standIn.standsInFor = p.Citer, p.Meaning()
	standIn.meaning = func() meaning { return meaning{hash: bound.Policy} }
	return standIn, nil
}

// StandsIn reports whether the policy is a state's own copy, in use while another waits.
func (p *Policy) StandsIn() bool { return p.standsInFor != "" }

// StandsInFor returns the Meaning of that other policy, or "".
func (p *Policy) StandsInFor() string { return p.standsInFor }

// Standing reports whether a state has nothing to learn from Propose. Otherwise, if the
// state trusts a branch and its arbiter does not accept the policy, it says so too.
func (p *Policy) Standing(tx *store.Tx) (settled bool, turned *TurnedAway, err error) {
	bound, err := loadBinding(tx)
	if err != nil || bound == nil || bound.Policy == p.Meaning() {
		return err == nil && (bound == nil || bound.Waiting == nil), nil, err
	}
	if _, trusts := store.Get[Trust](tx, trustKey); trusts {
		if assessment := p.submit(tx, bound); assessment.Ruling != analysis.Accepted {
			turned = p.turnAway(tx, bound, assessment)
		}
	}
	return false, turned, tx.Err()
}
