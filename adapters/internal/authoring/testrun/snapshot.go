package testrun

import (
	"fmt"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
)

// snapshot returns the document of a step, which keeps the fields that earlier ones gave.
func (r *run) snapshot(step *program.TestStep) []byte {
	for _, setting := range step.Settings {
		r.fields[setting.Field] = setting
	}
	trigger := "event"
	if step.Kind == program.Heartbeat {
		trigger = "heartbeat"
	}
	state := object{}
	for _, field := range step.Entity.Fields {
		if setting, given := r.fields[field]; given && (step.Kind == program.Given || inHeartbeat(step, field)) {
			state.put(field.Path, laidOut(setting.Value, field.Type, field.Record))
		}
	}
	if list := state[whole].leaf; list.Kind() == value.List {
		return ir.AppendJSON(nil, list) // a snapshot's state is an object, so this goes as a bare document
	}
	text := fmt.Appendf(nil, `{"trigger_type":"%s","entity":"%s","entity_state":`, trigger, step.Entity.Name)
	text = ir.AppendJSON(text, state.value())
	for _, member := range step.With.Entries() {
		text = ir.AppendJSON(append(ir.AppendJSON(append(text, ','), member.Key), ':'), member.Value)
	}
	return append(text, '}')
}

// inHeartbeat reports whether a heartbeat must send a field. A state fills in
// the rest, but only whole members of the document.
func inHeartbeat(step *program.TestStep, field *eval.Field) bool {
	key := step.Entity.Key
	return key != nil && key.Path[0] == field.Path[0] ||
		slices.ContainsFunc(step.Settings, func(s program.Setting) bool { return s.Field.Path[0] == field.Path[0] })
}

// laidOut moves the fields of each record in a value to where a document has them.
func laidOut(v value.Value, typ *ir.Type, record *eval.Entity) value.Value {
	var parts []value.Value
	typ, record = eval.Written(v, typ, record)
	switch {
	case record == nil:
	case typ.Kind == ir.SequenceType && v.Kind() == value.List:
		for _, item := range v.Items() {
			parts = append(parts, laidOut(item, typ.Elem, record))
		}
		return value.OfList(parts)
	case typ.Kind == ir.MapType && v.Kind() == value.Map:
		for _, entry := range v.Entries() {
			parts = append(parts, entry.Key, laidOut(entry.Value, typ.Elem, record))
		}
		return value.OfMap(parts)
	case typ.Kind == ir.RecordType && v.Kind() == value.Map:
		members := object{}
		for _, entry := range v.Entries() {
			field := record.Field(entry.Key.Text())
			members.put(field.Path, laidOut(entry.Value, field.Type, field.Record))
		}
		return members.value()
	}
	return v
}

// An object is part of a document while it is built. Several fields may lie within one of its members.
type object map[string]member

type member struct {
	leaf  value.Value
	inner object // in place of leaf
}

// whole is the path of a field that is declared with from ".".
const whole = ""

func (o object) put(path []string, v value.Value) {
	if path[0] == whole && v.Kind() != value.List {
		for _, entry := range v.Entries() {
			o.putMember([]string{entry.Key.Text()}, entry.Value)
		}
		return
	}
	o.putMember(path, v)
}

func (o object) putMember(path []string, v value.Value) {
	m := o[path[0]]
	if m.inner == nil && (len(path) > 1 || v.Kind() == value.Map) {
		m.inner = object{}
	}
	if len(path) > 1 {
		m.inner.putMember(path[1:], v)
	} else {
		m.leaf = v
		for _, entry := range v.Entries() {
			m.inner.putMember([]string{entry.Key.Text()}, entry.Value)
		}
	}
	o[path[0]] = m
}

func (o object) value() value.Value {
	pairs := make([]value.Value, 0, 2*len(o))
	for key, m := range o {
		if m.inner != nil {
			m.leaf = m.inner.value()
		}
		pairs = append(pairs, value.OfText(key), m.leaf)
	}
	return value.OfMap(pairs)
}
