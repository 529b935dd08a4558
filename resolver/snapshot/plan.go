package snapshot

import (
	"continuum/lang/eval"
	"continuum/lang/ir"
)

// A shape says how to read one JSON value.
type shape struct {
	kind    ir.TypeKind
	limited *ir.Type // set if the type has bounds or choices
	nilable bool
	elem    *shape
	record  *layout
	several *ir.Type // set for either(..) and one_or_many(..)
	arms    []*shape // of either(..)
	trail   int      // of a map
}

// A layout says how to fill an entity's slots from an object.
type layout struct {
	root   *object
	fields []*eval.Field // by slot
	whole  []member      // the fields that are from "."
}

// An object says what is wanted from a JSON object.
type object struct {
	keyTable
	id    int
	slots []int // of everything read from inside it
	// positions holds the uses of keys that are numbers, for a list in the object's place.
	positions map[int][]*member
	named     []int // the slots that only an object can fill
}

// A member is one use of a key.
type member struct {
	key string

	role  role
	slot  int
	shape *shape     // how a field is read
	inner *object    // the rest of a path
	near  *wantedKey // that the key may be meant for
	twin  bool       // the two have the same letters
}

type role uint8

const (
	roleField role = iota
	rolePath
	roleNear     // may be a misspelling of a wanted key
	roleState    // entity_state, whose layout depends on the entity
	roleDeferred // kept as raw JSON
	roleTelltale // shows that a document is a snapshot; slot is its weight
)

// A planner builds layouts, once for each entity.
type planner struct {
	layouts map[*eval.Entity]*layout
	ids     int // of objects and maps, each of which has a trail, and of wanted keys
}

func (p *planner) newID() int {
	p.ids++
	return p.ids - 1
}

func (p *planner) layout(entity *eval.Entity) *layout {
	if p.layouts[entity] == nil {
		l := &layout{root: p.object(p.uses(entity, 0)), fields: entity.Read}
		for slot, field := range entity.Read {
			if field.IsWhole() {
				l.whole = append(l.whole, member{slot: slot, shape: p.shape(field.Type, field.Record)})
			}
		}
		p.layouts[entity] = l
	}
	return p.layouts[entity]
}

// A use is a member, at the end of a path.
type use struct {
	path []string
	member
	owner *eval.Entity
	known keyTree // the owner's keys where the path starts; nil if near keys are not looked for
}

// uses lists an entity's fields that have keys, with their slots moved up by offset.
func (p *planner) uses(entity *eval.Entity, offset int) []use {
	uses, known := make([]use, 0, len(entity.Read)), knownKeys(entity)
	for slot, field := range entity.Read {
		if field.IsWhole() {
			continue
		}
		u := use{path: field.Path, member: member{slot: offset + slot, shape: p.shape(field.Type, field.Record)}, owner: entity}
		if entity.Field(field.Name) == field {
			u.known = known
		}
		uses = append(uses, u)
	}
	return uses
}

func keyUse(key string, m member) use { return use{path: []string{key}, member: m} }

func (p *planner) shape(typ *ir.Type, record *eval.Entity) *shape {
	s := &shape{kind: typ.Kind}
	switch {
	case typ.Arms != nil:
		s.kind, s.several = ir.Nothing, typ
		for _, arm := range record.Read {
			s.arms = append(s.arms, p.shape(arm.Type, arm.Record))
		}
	case typ.Elem != nil:
		if typ.TakesOne() {
			s.several = typ
		}
		s.elem = p.shape(typ.Elem, record)
		s.elem.nilable, s.trail = typ.Elem.Optional, p.newID()
	case typ.Kind == ir.RecordType:
		s.record = p.layout(record)
	case typ.Bounded() || typ.Choices != nil:
		s.limited = typ
	}
	return s
}

func (p *planner) object(uses []use) *object {
	o := &object{id: p.newID()}
	var members []*member
	deeper := map[string][]use{}
	for _, u := range uses {
		u.key = u.path[0]
		if u.role == roleField {
			o.slots = append(o.slots, u.slot)
			if eval.Position(u.key) < 0 {
				o.named = append(o.named, u.slot)
			}
		}
		if len(u.path) == 1 {
			members = append(members, &u.member)
			continue
		}
		if deeper[u.key] == nil {
			members = append(members, &member{key: u.key, role: rolePath})
		}
		deeper[u.key] = append(deeper[u.key], use{u.path[1:], u.member, u.owner, u.known[u.key]})
	}
	for _, m := range members {
		if m.role == rolePath {
			m.inner = p.object(deeper[m.key])
		}
		if position := eval.Position(m.key); position >= 0 {
			if o.positions == nil {
				o.positions = map[int][]*member{}
			}
			o.positions[position] = append(o.positions[position], m)
		}
	}
	o.keyTable = newKeyTable(members, p.nearKeys(uses))
	return o
}
