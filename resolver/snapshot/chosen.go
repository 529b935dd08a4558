package snapshot

import (
	"bytes"
	"slices"

	"continuum/lang/program"
)

// DecodeFor is Decode for a bare document that is offered only to some entities.
func (d *Decoder) DecodeFor(document []byte, entities []*program.Entity) ([]Snapshot, error) {
	if len(document) > MaxBytes || isSnapshot(document) {
		return d.Decode(document, "")
	}
	if len(entities) == 0 {
		return nil, Validate(document)
	}
	start, c := d.begin(document)
	takesLists := func(entity *program.Entity) bool { return d.plan.takesLists(d.plan.byEntity[entity].alone, "") }
	if c != '{' && (c != '[' || !slices.ContainsFunc(entities, takesLists)) {
		d.notAnObject(start)
	}
	for i := 0; i < len(entities) && d.err == nil; i++ {
		if !d.readBare(d.plan.byEntity[entities[i]].alone, start, entities[i].When != nil) {
			return d.Decode(document, "") // it spells entity_state with an escape
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.snapshots, nil
}

func isSnapshot(document []byte) bool {
	const stateKey = "entity_state"
	if !bytes.Contains(document, []byte(stateKey)) {
		return false
	}
	for key := range members(string(document)) {
		if key == stateKey {
			return true
		}
	}
	return false
}
