package snapshot

import (
	"bytes"

	"continuum/lang/program"
)

// DecodeFor is Decode for a bare document that is offered only to some entities.
func (d *Decoder) DecodeFor(document []byte, entities []*program.Entity) ([]Snapshot, error) {
	if isSnapshot(document) {
		return d.Decode(document, "")
	}
	if len(entities) == 0 {
		return nil, Validate(document)
	}
	if _, err := d.Decode(document, entities[0].Name); err != nil {
		return nil, err
	}
	start, _ := space(d.data, 0)
	for _, entity := range entities[1:] {
		d.readBare(d.plan.byEntity[entity].alone, start, false)
	}
	if d.err != nil {
		return nil, d.err
	}
	for i := range d.snapshots {
		d.snapshots[i].Offered = d.snapshots[i].Entity.When != nil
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
