package snapshot

import (
	"strings"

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
}

// An object says what is wanted from a JSON object.
type object struct {
	keyTable
	id    int
	slots []int // of everything read from inside it
}

// A member is one use of a key.
type member struct {
	key     string
	anyCase bool

	role  role
	slot  int
	shape *shape  // how a field is read
	inner *object // the rest of a path
}

type role uint8

const (
	roleField role = iota
	rolePath
	roleState    // entity_state, whose layout depends on the entity
	roleDeferred // kept as raw JSON
	roleTelltale // shows that a document is a snapshot; slot is its weight
)

// A planner builds layouts, once for each entity.
type planner struct {
	layouts map[*eval.Entity]*layout
	ids     int // of objects and maps, each of which has a trail
}

func (p *planner) newID() int {
	p.ids++
	return p.ids - 1
}

func (p *planner) layout(entity *eval.Entity) *layout {
	if p.layouts[entity] == nil {
		p.layouts[entity] = &layout{p.object(p.uses(entity, 0)), entity.Read}
	}
	return p.layouts[entity]
}

// A use is a member, at the end of a path.
type use struct {
	path []string
	member
}

// uses lists an entity's fields, with their slots moved up by offset.
func (p *planner) uses(entity *eval.Entity, offset int) []use {
	uses := make([]use, len(entity.Read))
	spellings, several := map[string]string{}, map[string]bool{}
	for _, field := range entity.Read {
		path := strings.Join(field.Path, ".")
		if other, seen := spellings[fold(path)]; seen && other != path {
			several[fold(path)] = true
		}
		spellings[fold(path)] = path
	}
	for slot, field := range entity.Read {
		// An entity that tells two spellings of a path apart means each exactly.
		anyCase := field.AnyCase && !several[fold(strings.Join(field.Path, "."))]
		uses[slot] = use{field.Path, member{anyCase: anyCase, slot: offset + slot, shape: p.shape(field.Type, field.Record)}}
	}
	return uses
}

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
	type branch struct {
		key     string
		anyCase bool
	}
	o := &object{id: p.newID()}
	var members []*member
	deeper := map[branch][]use{}
	for _, u := range uses {
		if u.role == roleField {
			o.slots = append(o.slots, u.slot)
		}
		u.key = u.path[0]
		if len(u.path) == 1 {
			members = append(members, &u.member)
			continue
		}
		b := branch{u.key, u.anyCase}
		if deeper[b] == nil {
			members = append(members, &member{key: b.key, anyCase: b.anyCase, role: rolePath})
		}
		deeper[b] = append(deeper[b], use{u.path[1:], u.member})
	}
	for _, m := range members {
		if m.role == rolePath {
			m.inner = p.object(deeper[branch{m.key, m.anyCase}])
		}
	}
	o.keyTable = newKeyTable(members)
	return o
}
