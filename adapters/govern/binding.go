package govern

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
)

const (
	bindingKey    = "binding"
	policyKey     = "policy"
	compiledKey   = "compiled" // the IR as it was compiled, for its arbiter to judge by
	acceptedKey   = "accepted" // the same of the accepted policy, while a waiting change adds to it
	unassignedKey = "unassigned"
)

// A binding ties a state to its policy.
type binding struct {
	Policy string    `json:"policy"` // a hash of its meaning
	Domain string    `json:"domain"`
	Since  time.Time `json:"since"`
	// Counters maps a constraint to the name that its tallies are kept under,
	// where that is not its own: a renamed constraint keeps its counts.
	Counters map[string]string `json:"counters,omitempty"`
	Measures []string          `json:"measures"` // that the history has been summarised for, sorted
	// Formerly maps the old name of each renamed entity to its present one.
	Formerly map[string]string `json:"formerly,omitempty"`
	MovedTo  string            `json:"moved_to,omitempty"`
	Sources  string            `json:"sources,omitempty"` // see Policy.Sources
	Waiting  *Wait             `json:"waiting,omitzero"`
	// Accepted is set while Policy also holds what a waiting change adds.
	Accepted string `json:"accepted,omitempty"`
}

// accepted returns the policy whose arbiter judges changes.
func (b *binding) accepted() string { return cmp.Or(b.Accepted, b.Policy) }

// acceptedKey returns the key of that policy's IR.
func (b *binding) acceptedKey() string {
	if b.Accepted != "" {
		return acceptedKey
	}
	return compiledKey
}

func (b *binding) counter(constraint string) string {
	return cmp.Or(b.Counters[constraint], constraint)
}

func (b *binding) constraint(counter string) string {
	for name, kept := range b.Counters {
		if kept == counter {
			return name
		}
	}
	return counter
}

// ErrOtherPolicy is the error of a check whose policy is not the state's.
var ErrOtherPolicy = errors.New(otherPolicy + ". " + howToAccept)

const (
	otherPolicy = "this is not the policy that the state is bound to"
	howToAccept = "Nothing was checked. If the change is meant, a person runs: " + AcceptCommand

	// AcceptCommand is in the error of another policy. A caller that knows the paths puts them in.
	AcceptCommand = "continuum review accept-policy POLICY --state STATE --by NAME --reason TEXT"
)

// loadBinding returns nil for a state that has had no check.
func loadBinding(tx *store.Tx) (*binding, error) {
	bound, _ := store.Get[*binding](tx, bindingKey)
	if bound != nil && bound.MovedTo != "" {
		return nil, fmt.Errorf("this state has moved to %s; use it there", bound.MovedTo)
	}
	if bound == nil && tx.Head().Records > 0 && !tx.Removals().Incomplete {
		tx.Fail(errors.New("the state has records, and no policy; run continuum audit verify"))
	}
	return bound, tx.Err()
}

func (p *Policy) newBinding(tx *store.Tx) (*binding, error) {
	m := p.meaning()
	store.Put(tx, policyKey, jsontext.Value(scrub.JSON(m.ir)))
	return &binding{Policy: m.hash, Domain: p.Program().IR.Domain.Text, Since: tx.Now(), Measures: p.allMeasures, Sources: p.Sources}, m.err
}

// bind is Policy.bind, after the arbiter has ruled on a policy that a person chose.
func (c *Check) bind(tx *store.Tx, answer *Answer) (*binding, string, error) {
	bound, notice, err := c.policy.bind(tx)
	switch chosen := !c.Untrusted || c.Pinned; {
	case c.Proposes && err == nil && !c.DryRun && cmp.Or(bound.Waiting, new(Wait)).Policy != c.policy.standsInFor:
		return nil, "", ErrOtherPolicy
	case c.Proposes && !c.DryRun || !chosen || c.policy.StandsIn():
		return bound, notice, err
	case err == nil && !c.DryRun:
		return bound, notice, c.policy.endWait(tx, bound)
	case !errors.Is(err, ErrOtherPolicy):
		return bound, notice, err
	}
	if bound, err = loadBinding(tx); err == nil {
		answer.Notices, err = c.policy.offer(tx, bound, c.DryRun)
	}
	if err != nil {
		return nil, "", err
	}
	return c.policy.bind(tx)
}

// noteSources keeps the binding's digest of the sources up to date, when a comment or the layout has changed.
func (c *Check) noteSources(tx *store.Tx, bound *binding) {
	if sources := c.policy.Sources; sources != "" && sources != bound.Sources && (!c.Untrusted || c.Pinned) {
		bound.Sources = sources
		store.Put(tx, bindingKey, bound)
	}
}

// bind returns the state's binding, making one if this is the first check.
func (p *Policy) bind(tx *store.Tx) (bound *binding, notice string, err error) {
	bound, err = loadBinding(tx)
	switch {
	case err != nil:
		return nil, "", err
	case bound == nil:
		return p.bindFirst(tx, tx.Inherited(), Signature{})
	case bound.Policy != p.meaning().hash:
		return nil, "", ErrOtherPolicy
	case !slices.Equal(bound.Measures, p.allMeasures):
		// A release that names measures differently must not find them all empty.
		old := *bound
		bound.Measures = p.allMeasures
		tx.Fail(p.measure(tx, &old, bound))
		store.Put(tx, bindingKey, bound)
		record(tx, &Event{Kind: Summarised}, store.Traces{})
		p.dropOutdated(tx, &old)
	}
	return bound, "", tx.Err()
}

// unassigned is counts from v0.2, which kept them by constraint alone.
type unassigned struct {
	Entity string             `json:"entity"`
	Counts map[string]float64 `json:"violation_counts"`
}

func countsOf(tx *store.Tx, v02 jsontext.Value) (old unassigned) {
	if v02 != nil {
		tx.Fail(json.Unmarshal(v02, &old))
	}
	return old
}

func (p *Policy) bindFirst(tx *store.Tx, v02 jsontext.Value, by Signature) (*binding, string, error) {
	bound, err := p.newBinding(tx)
	event := &Event{Kind: Bound, Signature: by, What: "started a new state, bound to the policy " + bound.Domain}
	if v02 != nil {
		event.What = "took over a v0.2 state, keeping a copy of it, and bound it to the policy " + bound.Domain
		event.Inherited = scrub.JSON(v02)
		p.adopt(tx, countsOf(tx, event.Inherited))
	}
	p.keepCompiled(tx)
	store.Put(tx, bindingKey, bound)
	record(tx, event, store.Traces{})
	return bound, event.What, cmp.Or(err, tx.Err())
}

// adopt gives each count to its entity if that has one instance. The rest wait
// for a person to say whose they are.
func (p *Policy) adopt(tx *store.Tx, old unassigned) {
	var l ledger
	for _, entity := range p.Program().Entities {
		in := &instance{Identity: identify(entity.Name, "")}
		for _, c := range entity.Constraints {
			if count, kept := old.Counts[c.Name]; kept && entity.Key == nil {
				in.tally(c.Name).Count = int64(count)
				delete(old.Counts, c.Name)
			}
		}
		if in.Tallies != nil {
			l.Instances++
			in.save(tx)
		}
	}
	store.Put(tx, ledgerKey, l)
	if len(old.Counts) > 0 {
		store.Put(tx, unassignedKey, old)
	}
}

// BindScratch binds an empty state that will be thrown away. It keeps no copy of
// the policy, which only a change of policy would read.
func (p *Policy) BindScratch(tx *store.Tx) {
	store.Put(tx, bindingKey, &binding{Policy: p.meaning().hash, Measures: p.allMeasures})
	record(tx, &Event{Kind: Bound}, store.Traces{})
}
