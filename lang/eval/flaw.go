package eval

import (
	"cmp"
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
	joins    []*node         // those that read other documents
	outside  bool            // there is one of either
	fields   []*Field        // of the snapshot
	members  map[member]bool // of the records inside those
	size     int             // nodes, with named expressions counted where they are used
	cost     int             // nodes, without those of named expressions, which spend their own steps if they are reached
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
	for _, n := range other.joins {
		if !slices.Contains(u.joins, n) {
			u.joins = append(u.joins, n)
		}
	}
	u.outside = u.outside || other.outside
	u.size = min(u.size+other.size, MaxSteps)
	u.cost = min(u.cost+other.cost, MaxSteps)
}

// includeNamed is include for a named expression.
func (u *uses) includeNamed(named *uses, add func(*Field)) {
	cost := u.cost
	u.include(named, add)
	u.cost = cost
}

// A Flaw is a value that is missing, of the wrong type or out of bounds.
type Flaw struct {
	Path  string // such as containers[1].image, in the policy's names
	Steps Path   // the same place, in the document's keys
	Field *Field
	Owner *Entity  // of Field; nil for the snapshot's own entity
	Type  *ir.Type // what was declared at Path
	Value value.Value
	When  time.Time // of the history entry; zero for the snapshot itself
}

// A flawSearch finds the first flaw among those that matter to its caller.
type flawSearch struct {
	// matters says whether to look into a slot of a record that a type declares.
	matters func(holder *ir.Type, field *Field, cell *value.Value, inElement bool) bool
}

// flaw finds the first flaw in what is named, in any element.
func (u *uses) flaw(slots []value.Value) (Flaw, bool) {
	return flawSearch{func(holder *ir.Type, field *Field, _ *value.Value, _ bool) bool { return u.names(holder, field) }}.among(u.fields, slots)
}

// outerFlaw finds the first flaw in what is named, apart from the fields of elements.
func (u *uses) outerFlaw(slots []value.Value) (Flaw, bool) {
	return flawSearch{func(holder *ir.Type, field *Field, _ *value.Value, inElement bool) bool {
		return !inElement && u.names(holder, field)
	}}.among(u.fields, slots)
}

func (u *uses) names(holder *ir.Type, field *Field) bool {
	return u.members[member{holder.At, field}] || u.members[member{field: field}]
}

func (s flawSearch) among(fields []*Field, slots []value.Value) (Flaw, bool) {
	for _, field := range fields {
		if !slots[field.Slot].Flawed() {
			continue
		}
		if found, ok := s.in(slots[field.Slot], field, field.Type, false); ok {
			found.Path, found.Steps = field.Name+found.Path, append(field.steps(), found.Steps...)
			return found, true
		}
	}
	return Flaw{}, false
}

func (s flawSearch) in(v value.Value, field *Field, typ *ir.Type, inElement bool) (Flaw, bool) {
	if !v.Flawed() {
		return Flaw{}, false
	}
	switch v.Kind() {
	case value.List:
		for i, item := range v.Items() {
			if found, ok := s.in(item, field, typ.Elem, true); ok {
				found.Path, found.Steps = "["+strconv.Itoa(i)+"]"+found.Path, append(elementSteps(v, i), found.Steps...)
				return found, true
			}
		}
	case value.Map:
		for _, entry := range v.Entries() {
			if found, ok := s.in(entry.Value, field, typ.Elem, true); ok {
				found.Path = "[" + plain.Quoted(entry.Key.Text()) + "]" + found.Path
				found.Steps = append(Path{keyStep(entry.Key.Text())}, found.Steps...)
				return found, true
			}
		}
	case value.Record:
		return s.inRecord(v.Items(), field.Record, typ, inElement)
	default:
		return Flaw{Field: field, Type: typ, Value: v}, true
	}
	return Flaw{}, false
}

func (s flawSearch) inRecord(slots []value.Value, record *Entity, typ *ir.Type, inElement bool) (Flaw, bool) {
	for slot, item := range slots {
		inner := record.Read[slot]
		if !item.Flawed() || !s.matters(typ, inner, &slots[slot], inElement) {
			continue
		}
		if found, ok := s.in(item, inner, inner.Type, inElement); ok {
			found.Path = "." + inner.Name + found.Path
			if typ.Arms == nil {
				found.Steps = append(inner.steps(), found.Steps...)
			}
			if found.Owner == nil {
				found.Owner = record
			}
			return found, true
		}
	}
	return Flaw{}, false
}

func (e *Expr) doubtful(f *Frame) bool {
	_, flawed := e.outerFlaw(f.Slots)
	return flawed || e.readsFlawedElement(f) || e.doubtOfHistory(f).at != nil || e.doubtOfRun(f).at != nil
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
	cause := e.faultIn(f, f.Slots)
	if cause.at == nil || cause.reason == unusableField || cause.reason == noPrevious {
		if flaw, flawed := e.outerFlaw(f.Slots); flawed {
			return "", flaw
		}
		if flaw, flawed := e.elementFlaw(f); flawed {
			return "", flaw
		}
		if cause.cell != nil && cause.cell.Origin() < 0 {
			return f.originOf(*cause.cell).name() + " is missing, mistyped or out of bounds", Flaw{}
		}
		switch doubt := cmp.Or(e.doubtOfHistory(f), e.doubtOfRun(f)); {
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
