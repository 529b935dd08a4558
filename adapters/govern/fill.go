package govern

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/resolver"
	"continuum/resolver/snapshot"
	"continuum/rift"
)

// This file gives a policy that came from Rift what stands declared, as fields
// of the document. Whatever the caller wrote in those fields is dropped first.

// object reads a JSON object that the resolver has accepted.
func object(text jsontext.Value) (members rift.State, err error) {
	err = json.Unmarshal(text, &members)
	return members, err
}

// withFields puts the caller's fields first, since the log shows only the start of a state.
func withFields(state, fields rift.State) (jsontext.Value, error) {
	given, err := json.Marshal(state, json.Deterministic(true))
	if err != nil || len(fields) == 0 {
		return given, err
	}
	added, err := json.Marshal(fields, json.Deterministic(true))
	if err != nil || len(state) == 0 {
		return added, err
	}
	given[len(given)-1] = ','
	return append(given, added[1:]...), nil
}

// fill is the [resolver.Fill] of a check with no state. It takes what stands from the snapshot's list of declarations.
func (p *Policy) fill(document []byte, options resolver.Options) ([]byte, error) {
	program, err := p.NeedRift()
	if err != nil {
		return nil, err
	}
	r := p.borrow()
	defer p.giveBack(r)
	snapshots, err := r.Decode(document, options)
	if err != nil || len(snapshots) == 0 {
		return document, err
	}
	entity, bare := snapshots[0].Entity.Name, !isSnapshot(document)
	envelope, err := object(document)
	state := envelope
	if !bare && err == nil {
		state, err = object(envelope["entity_state"])
	}
	if err != nil {
		return nil, err
	}
	state.Strip()
	with := func(fields rift.State) (filled []byte, err error) {
		if filled, err = withFields(state, fields); bare || err != nil {
			return filled, err
		}
		envelope["entity_state"] = filled
		return json.Marshal(envelope)
	}
	var sentences *[]*string
	if list := envelope["declarations"]; list != nil && (json.Unmarshal(list, &sentences) != nil || sentences != nil && slices.Contains(*sentences, nil)) {
		return nil, &snapshot.Error{Message: "declarations must be a list of the user's sentences, oldest first"}
	}
	if sentences == nil {
		return with(program.Unknown(entity, "there is no state, and the snapshot has no list of declarations"))
	}
	texts := make([]string, len(*sentences))
	for i, text := range *sentences {
		texts[i] = *text
	}
	memory, doubt, err := program.Recall(texts)
	if err != nil {
		return nil, &snapshot.Error{Message: err.Error()}
	}
	program.Complete(memory, conditions(envelope["completed"]), entity, state)
	filled, err := with(program.Fields(memory, entity, state))
	if err != nil || doubt == "" {
		return filled, err
	}
	// A sentence that was not understood leaves a violation one, and a pass in doubt.
	if resolutions, err := r.Resolve(filled, options); err != nil || resolver.Overall(resolutions) == resolver.Failed {
		return filled, err
	}
	return with(program.Unknown(entity, doubt))
}

func conditions(completed jsontext.Value) (names []string) {
	_ = json.Unmarshal(completed, &names) // absent, or already checked by the resolver
	return names
}

// unfilled returns a request as a state takes it: without the fields that are
// ours to fill, and with its instance's name in one letter case.
func (c *Check) unfilled(text []byte, entity string) ([]byte, error) {
	program, err := c.policy.rift()
	if program == nil {
		return nil, err
	}
	envelope, err := object(text)
	state, bare := envelope, !isSnapshot(text)
	if !bare && err == nil {
		state, err = object(envelope["entity_state"])
	}
	if err != nil {
		return nil, err
	}
	// In another letter case a secret would no longer be found.
	if key := program.Key(entity, state); key != "" && len(scrub.Find(string(state["name"]))) == 0 {
		state["name"], _ = jsontext.AppendQuote(nil, key)
	}
	state.Strip()
	if text, err = withFields(state, nil); bare || err != nil {
		return text, err
	}
	envelope["entity_state"] = text
	return json.Marshal(envelope)
}

// filled returns the check with what stands declared in its document, after
// ending whatever it completes.
func (r *run) filled() (*Check, error) {
	program, err := r.check.policy.rift()
	if program == nil {
		return r.check, err
	}
	id, document := r.check.instances[0], *r.check.document
	state, err := object(document.State)
	if err != nil {
		return nil, err
	}
	whole := state
	if in, _ := store.Get[*instance](r.tx, instancePrefix+id.ID); document.Trigger == heartbeat && in != nil && in.Latest != 0 {
		if event := eventAt(r.tx, in.Latest); event != nil {
			whole, err = object(unredacted(event.Document.State))
			maps.Copy(whole, state)
		}
	}
	kept, check, now := loadMemory(r.tx), *r.check, r.tx.Now() // a caller's own time must not end a declaration
	if r.check.replayed != nil {
		now = r.now
	}
	program.Expire(kept.Memory, now)
	if done := conditions(document.Completed); r.check.withheld || r.check.Untrusted && !r.check.MayRelease {
		if document.Completed != nil && len(program.Complete(loadMemory(r.tx).Memory, done, id.Entity, whole)) > 0 {
			r.notes = append(r.notes, "what is listed under completed would lift a declaration, which the one being governed may not do")
			check.withheld = true
		}
	} else {
		for _, lifted := range program.Complete(kept.Memory, done, id.Entity, whole) {
			r.notes = append(r.notes, lifted.Until+" is completed, which lifts "+plain.Quoted(lifted.Said))
		}
		kept.save(r.tx)
	}
	var cause error
	document.State, cause = withFields(state, program.Fields(kept.Memory, id.Entity, whole))
	check.document = &document
	check.scrubbed = r.check.policy.scrubbed(&document)
	return &check, errors.Join(err, cause, r.tx.Err())
}
