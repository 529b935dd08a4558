package snapshot

import (
	"fmt"
	"slices"
	"time"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
)

// The envelope is the object around entity_state, and is read as an entity is.
const (
	triggerSlot = iota
	entitySlot
	stateSlot
	timestampSlot
	completedSlot
	countsSlot
	historySlot
	responsesSlot
	transitionSlot
	firedSlot
	amongSlot
	envelopeSlots
)

// builtIn returns an entity whose slots are its fields, in order.
func builtIn(fields ...*eval.Field) *eval.Entity {
	entity := eval.NewEntity("")
	for _, field := range fields {
		field.Path = []string{field.Name}
		entity.Use(field)
	}
	return entity
}

func listOf(record *layout) *shape {
	return &shape{kind: ir.SequenceType, elem: &shape{kind: ir.RecordType, record: record}}
}

func (p *planner) envelope(readsResponses, hasRegistry bool) *layout {
	text := &shape{kind: ir.TextType}
	counts := p.shape(&ir.Type{Kind: ir.MapType, Elem: &ir.Type{Kind: ir.IntegerType}}, nil)
	uses := []use{
		keyUse("trigger_type", member{slot: triggerSlot, shape: text}),
		keyUse("entity", member{slot: entitySlot, shape: text}),
		keyUse("entity_state", member{slot: stateSlot, role: roleState}),
		keyUse("timestamp", member{slot: timestampSlot, shape: text}),
		keyUse("completed", member{slot: completedSlot, shape: &shape{kind: ir.SequenceType, elem: text}}),
		keyUse("violation_counts", member{slot: countsSlot, shape: counts}),
		keyUse("history", member{slot: historySlot, role: roleDeferred}),
		keyUse("among", member{slot: amongSlot, role: roleDeferred}),
	}
	if readsResponses {
		textType := &ir.Type{Kind: ir.TextType}
		response := builtIn(&eval.Field{Name: "text", Type: textType}, &eval.Field{Name: "state_ref", Type: textType})
		uses = append(uses, keyUse("response_history", member{slot: responsesSlot, shape: listOf(p.layout(response))}))
	}
	if hasRegistry {
		uses = append(uses,
			keyUse("transition", member{slot: transitionSlot, shape: text}),
			keyUse("fired", member{slot: firedSlot, shape: counts}))
	}
	return &layout{root: p.object(uses)}
}

// Response returns the parts of an element of Responses. They may be unusable.
func Response(entry value.Value) (text, topic value.Value) { return pair(entry) }

func pair(record value.Value) (first, second value.Value) {
	if parts := record.Items(); len(parts) == 2 {
		return parts[0], parts[1]
	}
	return first, second
}

func (p *planner) history(entity *eval.Entity) *shape {
	return listOf(p.layout(builtIn(
		&eval.Field{Name: "timestamp", Type: &ir.Type{Kind: ir.TextType}},
		&eval.Field{Name: "entity_state", Type: &ir.Type{Kind: ir.RecordType}, Record: entity},
	)))
}

func given(v value.Value) bool { return v.Kind() > value.Null && v.Raw() != "null" }

// refuse reports a member of the envelope, at its place.
func (d *Decoder) refuse(key, format string, args ...any) {
	offset, _ := space(d.data, 0)
	for name, span := range members(d.data) {
		if name == key {
			offset = span[0]
		}
	}
	d.failf(offset, format, args...)
}

func (d *Decoder) readEnvelope(start int, wanted string) {
	slots := &d.envelope
	clear(slots[:])
	if !d.finish(d.object(d.plan.envelope.root, slots[:], start, 1)) {
		return
	}
	entity, state, trigger := d.plan.entity(slots[entitySlot].Text()), slots[stateSlot], slots[triggerSlot].Text()
	if name := slots[entitySlot].Text(); name != "" && given(slots[amongSlot]) && (entity == nil || wanted != "" && wanted != name) {
		d.passOver(name)
		return
	}
	if entity != nil && state.Kind() == value.Unreadable && entity.layout.takes(state.Raw()[0]) {
		state, _ = d.value(entity.record, d.deferred[stateSlot], 1) // it came before "entity", or is a list
	}
	if entity == nil || state.Kind() != value.Record || trigger != "event" && trigger != "heartbeat" || wanted != "" && wanted != slots[entitySlot].Text() {
		d.explainEnvelope(wanted)
		return
	}
	d.addFromEnvelope(entity, state)
	d.readNamesakes(entity.namesakes)
}

func (d *Decoder) addFromEnvelope(entity *entityPlan, state value.Value) {
	s, slots := d.add(entity, state), &d.envelope
	s.Wrapped = true
	s.Heartbeat, s.Responses = slots[triggerSlot].Text() == "heartbeat", slots[responsesSlot]
	if given(slots[timestampSlot]) {
		var ok bool
		s.Time, ok = moment(slots[timestampSlot])
		if !ok {
			d.refuse("timestamp", "timestamp must be %s", timeFormat)
		}
	}
	s.Completed = slots[completedSlot]
	if given(s.Completed) && s.Completed.Flawed() {
		d.refuse("completed", "completed must be a list of names")
	}
	s.Counts = slots[countsSlot]
	if given(s.Counts) {
		d.checkCounts(s.Counts, "violation_counts", "the violation count of")
	}
	s.Transition = slots[transitionSlot].Text()
	if given(slots[transitionSlot]) && s.Transition == "" {
		d.refuse("transition", "transition must be the name of a transition")
	}
	if given(slots[firedSlot]) {
		s.Fired = &slots[firedSlot]
		d.checkCounts(*s.Fired, "fired", "in fired, the count of")
	}
	if entity.history != nil && given(slots[historySlot]) {
		s.History, s.HasHistory = d.readHistory(entity), true
	}
	if len(s.Responses.Items()) > MaxHistory {
		d.refuse("response_history", "response_history is over the limit of %d entries", MaxHistory)
	}
}

// passOver lets a snapshot go untaken, as a bare document may, unless the
// policy has rules for an entity that its source never gives: a misspelt name
// would otherwise leave those rules untried, and the rest would pass.
func (d *Decoder) passOver(name string) {
	among, _ := d.value(&shape{kind: ir.SequenceType, elem: &shape{kind: ir.TextType}}, d.deferred[amongSlot], 1)
	var names []string
	if among.Kind() == value.List {
		for _, item := range among.Items() {
			names = append(names, item.Text())
		}
	}
	if !slices.Contains(names, name) {
		d.refuse("among", "among must list the entities that this snapshot's source gives, its own too")
	} else if err := CheckSource(d.plan.policy, names); err != nil {
		d.refuse("entity", "%v", err)
	}
}

// CheckSource says whether a source that gives only these entities can try every rule of a policy.
func CheckSource(policy *program.Program, entities []string) error {
	for _, entity := range policy.Entities {
		if len(entity.Constraints) == 0 || slices.Contains(entities, ir.LocalName(entity.Name)) {
			continue
		}
		fix := "it gives " + plain.Escaped(plain.Shorten(english.List(entities)))
		if near := diag.Nearest(ir.LocalName(entity.Name), slices.Values(entities)); near != "" {
			fix = "did you mean " + plain.Escaped(near) + "?"
		}
		return fmt.Errorf("the policy has rules for %s, and the observer never gives that entity; %s", entity.Name, fix)
	}
	return nil
}

const timeFormat = "an RFC 3339 time with a zone, such as 2030-01-31T09:00:00Z"

func moment(v value.Value) (time.Time, bool) {
	t, ok := eval.ParseTimestamp(v.Text())
	return t, ok && !t.IsZero()
}

func (d *Decoder) explainEnvelope(wanted string) {
	trigger, entity, state := d.envelope[triggerSlot], d.envelope[entitySlot], d.envelope[stateSlot]
	switch {
	case state.Kind() == value.Absent && trigger.Kind() == value.Absent:
		d.refuse("", `this is not a snapshot: it has no "trigger_type" or "entity_state"; `+
			`to check it as it is, name its entity (--entity) or give the entity a "when"`)
	case entity.Kind() != value.Text:
		d.refuse("entity", `a snapshot needs "entity", the name of an entity`)
	case d.plan.entity(entity.Text()) == nil:
		d.refuse("entity", "%v", d.plan.CheckEntity(entity.Text()))
	case wanted != "" && wanted != entity.Text():
		d.refuse("entity", "this snapshot is of %s, and %s was asked for", entity.Text(), wanted)
	case trigger.Kind() != value.Text:
		d.refuse("trigger_type", `a snapshot needs "trigger_type", which is "event" or "heartbeat"`)
	case trigger.Text() != "event" && trigger.Text() != "heartbeat":
		d.refuse("trigger_type", `trigger_type is %s, and must be "event" or "heartbeat"`, plain.Quoted(trigger.Text()))
	default:
		d.refuse("entity_state", `a snapshot needs "entity_state", which must be an object`)
	}
}

func (d *Decoder) checkCounts(counts value.Value, key, each string) {
	if counts.Kind() != value.Map {
		d.refuse(key, "%s must be an object", key)
	}
	for _, entry := range counts.Entries() {
		if count, whole := entry.Value.Int(); !whole || count < 0 {
			d.refuse(key, "%s %s must be a whole number, 0 or more", each, plain.Quoted(entry.Key.Text()))
			return
		}
	}
}

func (d *Decoder) readHistory(entity *entityPlan) []eval.State {
	entries, _ := d.value(entity.history, d.deferred[historySlot], 1)
	switch {
	case entries.Kind() != value.List:
		d.refuse("history", "history must be a list")
	case len(entries.Items()) > MaxHistory:
		d.refuse("history", "history is over the limit of %d entries", MaxHistory)
	}
	d.history = d.history[:0]
	for i, entry := range entries.Items() {
		timestamp, state := pair(entry)
		t, ok := moment(timestamp)
		if d.err != nil {
			break
		}
		if !ok || state.Kind() != value.Record {
			d.refuse("history", `history[%d] needs an "entity_state" object, and a "timestamp": %s`, i, timeFormat)
		}
		d.history = append(d.history, eval.State{Slots: state.Items(), Time: t, Flawed: state.Flawed()})
	}
	slices.SortStableFunc(d.history, func(a, b eval.State) int { return a.Time.Compare(b.Time) })
	return d.history
}
