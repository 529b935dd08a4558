package reach

import (
	"errors"
	"fmt"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
)

// A Position is a state of play.
type Position struct {
	state    state
	counted  bool                // the use of limits is known
	overused *program.Transition // one that has fired more often than it may
	// cases is set if the use of limits was worked out, and not given. It has each
	// state that this may be, and state then has the least of every counter.
	cases []state
}

// An Unreadable is a part of the state that a snapshot has no sound value for.
type Unreadable struct{ *eval.Expr }

func (u Unreadable) Error() string {
	return u.Text + " is missing, of the wrong type or out of bounds"
}

// Read finds the position in a snapshot, by one of the registry's readings. Fired
// maps transitions to how often each has fired; it is nil if that is not known.
func (m *Model) Read(reading []*eval.Expr, f *eval.Frame, fired *value.Value) (*Position, error) {
	p := &Position{state: make(state, len(m.initial)), counted: fired != nil}
	for place, field := range m.Registry.Fields {
		v, ok := reading[place].Result(f)
		if !ok || reading[place].Doubtful(f) {
			return nil, Unreadable{reading[place]}
		}
		p.state[place], ok = eval.Code(v, field.Type)
		if !ok || !m.cells[place].admits(p.state[place]) {
			return nil, fmt.Errorf("%s = %s is outside its type in %s, %s",
				field.Name, Show(ir.Literal{Value: v}), m.Registry.Name, plain.Escaped(plain.Shorten(field.Type.String())))
		}
	}
	if fired == nil {
		return p, nil
	}
	if fired.Flawed() || slices.ContainsFunc(fired.Entries(), func(e value.Entry) bool { return e.Value.Kind() != value.Number || e.Value.Negative() }) {
		return nil, errors.New("fired must map the names of transitions to whole numbers, 0 or more")
	}
	for _, entry := range fired.Entries() {
		t := m.Registry.Transition(entry.Key.Text())
		if t == nil && !m.namesAnyTransition(entry.Key.Text()) {
			return nil, fmt.Errorf("in fired, %w", NoSuch(m.Registry.Name, "transition", entry.Key.Text(), namesOf(m.Registry.IR.Transitions)))
		}
		if counter, limited := m.counters[t]; limited {
			times, _ := entry.Value.Int()
			p.state[counter] = min(times, t.Limit)
			if times > t.Limit {
				p.overused = t
			}
		}
	}
	return p, nil
}

// namesAnyTransition allows for a snapshot that serves several registries.
func (m *Model) namesAnyTransition(name string) bool {
	return slices.ContainsFunc(m.program.IR.Registries, func(entry ir.Entry[*ir.Registry]) bool {
		return slices.Contains(namesOf(entry.Value.Transitions), name)
	})
}

// Show writes a field's value for a reader.
func Show(v ir.Literal) string {
	if v.Value.Kind() == value.Text {
		return plain.Quoted(v.Value.Text())
	}
	return string(ir.AppendJSON(nil, v.Value))
}
