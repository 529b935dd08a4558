package govern

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// Unjudged is the kind of the record of a call that no rule has judged.
const Unjudged EventKind = "call"

// takes reports whether an entity is shown this document. At a gate, only one
// that has a field of a result is shown results.
func (c *Check) takes(entity *program.Entity) bool {
	switch {
	case c.call == nil:
		return true
	case c.call.Result != "":
		return entity.TakesResults()
	}
	return !entity.TakesOnlyResults()
}

// takers returns the entities that take the document.
func (c *Check) takers() (entities []*program.Entity) {
	for _, entity := range c.policy.Program().Entities {
		if slices.ContainsFunc(c.instances, func(id Identity) bool { return id.Entity == entity.Name }) {
			entities = append(entities, entity)
		}
	}
	return entities
}

func (c *Check) errorsHaveNoEffect() bool {
	return slices.ContainsFunc(c.takers(), func(entity *program.Entity) bool { return entity.ErrorsHaveNoEffect })
}

// unjudgedEvent is the record of a call that no entity takes, or that is refused for a reason of the gate's own.
func (p *Policy) unjudgedEvent(document jsontext.Value, refusal string) *Event {
	state, secrets := []byte(slices.Clone(document)), p.NewScrubber()
	secrets.JSON(&state)
	var call struct {
		Tool string `json:"tool"`
	}
	_ = json.Unmarshal(state, &call) // a call with no tool is still recorded
	event := &Event{Kind: Unjudged, Document: &Document{State: state}, Call: &CallNote{Ruling: Allow}}
	event.What = "allowed a call to " + plain.Quoted(call.Tool) + ", which no entity takes"
	if refusal != "" {
		event.Call.Ruling, event.What = Deny, "denied a call to "+plain.Quoted(call.Tool)+": "+secrets.Text(refusal)
	}
	return event
}

// RecordRefusal records a call that a gate has refused without a rule's ruling.
func (p *Policy) RecordRefusal(tx *store.Tx, document jsontext.Value, reason string) error {
	if err := p.bindIfNew(tx); err != nil {
		return err
	}
	record(tx, p.unjudgedEvent(document, reason), store.Traces{})
	return tx.Err()
}

// bindIfNew starts a state, for a record that does not depend on which policy it is bound to.
func (p *Policy) bindIfNew(tx *store.Tx) error {
	bound, err := loadBinding(tx)
	if bound == nil && err == nil {
		_, _, err = p.bind(tx)
	}
	return err
}
