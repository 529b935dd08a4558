package eval

import (
	"slices"
	"strconv"
	"time"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// uses is what an expression depends on.
type uses struct {
	overTime []*node         // the functions that read history
	fields   []*Field        // of the snapshot
	members  map[member]bool // of the records inside those
	size     int             // nodes, with named expressions counted where they are used
	depth    int             // of named expressions inside each other
}

// A member is a field of the records that one declaration holds, so that naming
// limits.cpu does not ask for requests.cpu. With no holder it is of them all.
type member struct {
	holder diag.Span // where the record type is written
	field  *Field
}

func (u *uses) addField(field *Field) {
	if !slices.Contains(u.fields, field) {
		u.fields = append(u.fields, field)
	}
}

func (u *uses) addMember(m member) {
	if u.members == nil {
		u.members = map[member]bool{}
	}
	u.members[m] = true
}

// include adds what other uses; add says where its fields belong.
func (u *uses) include(other *uses, add func(*Field)) {
	for _, field := range other.fields {
		add(field)
	}
	for m := range other.members {
		u.addMember(m)
	}
	for _, n := range other.overTime {
		if !slices.Contains(u.overTime, n) {
			u.overTime = append(u.overTime, n)
		}
	}
	u.size = min(u.size+other.size, MaxSteps)
}

// A Flaw is a value that is missing, of the wrong type or out of bounds.
type Flaw struct {
	Path  string // such as containers[1].image
	Field *Field
	Owner *Entity  // of Field; nil for the snapshot's own entity
	Type  *ir.Type // what was declared at Path
	Value value.Value
	When  time.Time // of the history entry; zero for the snapshot itself
}

// flaw finds the first flaw in what is used.
func (u *uses) flaw(slots []value.Value) (Flaw, bool) {
	for _, field := range u.fields {
		if !slots[field.Slot].Flawed() {
			continue
		}
		if found, ok := u.flawIn(slots[field.Slot], field, field.Type); ok {
			found.Path = field.Name + found.Path
			return found, true
		}
	}
	return Flaw{}, false
}

func (u *uses) flawIn(v value.Value, field *Field, typ *ir.Type) (Flaw, bool) {
	if !v.Flawed() {
		return Flaw{}, false
	}
	switch v.Kind() {
	case value.List:
		for i, item := range v.Items() {
			if found, ok := u.flawIn(item, field, typ.Elem); ok {
				found.Path = "[" + strconv.Itoa(i) + "]" + found.Path
				return found, true
			}
		}
	case value.Map:
		for _, entry := range v.Entries() {
			if found, ok := u.flawIn(entry.Value, field, typ.Elem); ok {
				found.Path = "[" + plain.Quoted(entry.Key.Text()) + "]" + found.Path
				return found, true
			}
		}
	case value.Record:
		for slot, item := range v.Items() {
			inner := field.Record.Read[slot]
			if !item.Flawed() || !u.members[member{typ.At, inner}] && !u.members[member{field: inner}] {
				continue
			}
			if found, ok := u.flawIn(item, inner, inner.Type); ok {
				found.Path = "." + inner.Name + found.Path
				if found.Owner == nil {
					found.Owner = field.Record
				}
				return found, true
			}
		}
	default:
		return Flaw{Field: field, Type: typ, Value: v}, true
	}
	return Flaw{}, false
}

func (e *Expr) doubtful(f *Frame) bool {
	_, flawed := e.flaw(f.Slots)
	return flawed || e.doubtOfHistory(f).at != nil
}

// doubtOfHistory finds a window that cannot be read, or has a flawed entry.
func (e *Expr) doubtOfHistory(f *Frame) fault {
	for _, n := range e.overTime {
		if f.Past != nil && !n.window.last {
			if s := f.Past.Summary(Measure{n}); !s.Unsound.IsZero() {
				return fault{at: n, reason: unsoundPast(s.Unsound)}
			}
			continue
		}
		entries, reason := n.window.entries(f)
		if reason != "" {
			return fault{at: n, reason: reason}
		}
		for i := range entries {
			if !entries[i].Flawed {
				continue
			}
			if _, flawed := n.measured.flaw(entries[i].Slots); flawed {
				return fault{at: n, reason: unusableField, entry: &entries[i]}
			}
		}
	}
	return fault{}
}

// Obstacle says why a result was Unknown, NoPrevious or Doubtful: a reason in
// words, or else a flaw for the caller to word.
func (e *Expr) Obstacle(f *Frame) (reason string, flaw Flaw) {
	f.steps = 0
	e.root.eval(f)
	cause := f.fault
	f.fault = fault{}
	if cause.at == nil || cause.reason == unusableField || cause.reason == noPrevious {
		if flaw, flawed := e.flaw(f.Slots); flawed {
			return "", flaw
		}
		switch doubt := e.doubtOfHistory(f); {
		case doubt.entry != nil:
			flaw, _ = doubt.at.measured.flaw(doubt.entry.Slots)
			flaw.When = doubt.entry.Time
			return "", flaw
		case doubt.at != nil:
			cause = doubt
		case cause.at == nil:
			return "nothing stands in the way of the rule", Flaw{}
		}
	}
	x := explainer{Frame: f}
	if cause.entry != nil {
		x.say("in the history entry of ", cause.entry.Time.Format(time.RFC3339), ", ")
	} else if cause.loop != nil && cause.reason != overBudget {
		index, _ := f.locals[cause.loop.local+1].Int()
		x.culprit(cause.loop, f.locals[cause.loop.local], int(index))
	}
	x.say(cause.at.text(), " ", cause.reason)
	return string(x.out), Flaw{}
}
