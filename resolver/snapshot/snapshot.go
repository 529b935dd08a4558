package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
)

// Limits of one document.
const (
	MaxBytes    = 32 << 20
	MaxDepth    = 128
	MaxValues   = 2_000_000 // that rules read; a number too long for 64 bits counts as ten
	MaxKeys     = 1_000_000 // of one object, with those before it in the objects around it
	MaxHistory  = 100_000
	MaxKeyBytes = 1 << 10
)

// Reserve makes room for n more elements in a buffer that may come to hold about
// most. It grows in a few large steps: append's many small ones leave garbage of
// several times the limit.
func Reserve[T any](buffer []T, n, most int) []T {
	if cap(buffer)-len(buffer) >= n {
		return buffer
	}
	size := most
	for size/4 > len(buffer)+n {
		size /= 4
	}
	return append(make([]T, 0, max(size, len(buffer)+n)), buffer...)
}

// A Snapshot is one document, read for one entity. It points into the
// document and into its Decoder.
type Snapshot struct {
	Entity *program.Entity
	eval.State
	History    []eval.State // oldest first
	HasHistory bool
	Heartbeat  bool
	// Wrapped says that the entity's fields are under the document's entity_state.
	Wrapped bool
	// Offered says that the entity has this bare document only if its "when" holds.
	Offered bool

	Completed value.Value // a list of text
	Counts    value.Value // a map of integers
	Responses value.Value // a list of records; see Response

	Transition string       // that led to this snapshot; may be empty
	Fired      *value.Value // should map transitions to how often they have fired; nil if it is not given
}

// A Plan says what to read for a policy. Goroutines may share it.
type Plan struct {
	policy       *program.Program
	envelope     *layout
	entities     []*entityPlan
	byName       map[string]*entityPlan
	byEntity     map[*program.Entity]*entityPlan
	offers       *offer // to every entity with a "when"; nil if there is none
	ids          int
	hasNamesakes bool
}

type entityPlan struct {
	*program.Entity
	layout    *layout
	record    *shape // that reads the layout
	history   *shape // nil if no rule reads it
	alone     *offer
	namesakes []*entityPlan // other entities that take what it does
}

// An offer reads a bare document for some entities at once.
type offer struct {
	root     *object
	entities []*entityPlan
	slots    int
}

// A document is a snapshot if it has entity_state, or both of the other two
// keys that a snapshot needs: that one has lost its state, and must not slip by.
const surelySnapshot = 2

// NewPlan works out what a policy reads.
func NewPlan(policy *program.Program) *Plan {
	p := &planner{layouts: map[*eval.Entity]*layout{}}
	plan := &Plan{policy: policy, byName: map[string]*entityPlan{}, byEntity: map[*program.Entity]*entityPlan{}}
	var takers []*entityPlan
	readsResponses := false
	for _, entity := range policy.Entities {
		e := &entityPlan{Entity: entity, layout: p.layout(entity.Entity)}
		e.record = &shape{kind: ir.RecordType, record: e.layout}
		e.alone = p.offer([]*entityPlan{e}, 0)
		if slices.ContainsFunc(entity.Constraints, (*program.Constraint).ReadsHistory) {
			e.history = p.history(entity.Entity)
		}
		if entity.When != nil && len(entity.Constraints) > 0 {
			takers = append(takers, e)
		}
		readsResponses = readsResponses ||
			slices.ContainsFunc(entity.Constraints, func(c *program.Constraint) bool { return c.Kind == ir.ContradictionRule })
		plan.entities, plan.byName[entity.Name] = append(plan.entities, e), e
		plan.byEntity[entity] = e
	}
	if takers != nil {
		plan.offers = p.offer(takers, surelySnapshot/2)
	}
	p.addNamesakes(plan)
	plan.envelope = p.envelope(readsResponses, policy.Registries != nil)
	plan.ids = p.ids
	return plan
}

func (p *planner) offer(entities []*entityPlan, weight int) *offer {
	o := &offer{entities: entities}
	var uses []use
	for _, e := range entities {
		uses = append(uses, p.uses(e.Entity.Entity, o.slots)...)
		o.slots += len(e.Read)
	}
	for key, weight := range map[string]int{"entity_state": surelySnapshot, "entity": weight, "trigger_type": weight} {
		if !slices.ContainsFunc(uses, func(u use) bool { return u.path[0] == key }) {
			uses = append(uses, keyUse(key, member{role: roleTelltale, slot: weight}))
		}
	}
	o.root = p.object(uses)
	return o
}

func (p *Plan) entity(name string) *entityPlan {
	if len(p.entities) > 4 || p.hasNamesakes {
		return p.byName[name]
	}
	for _, e := range p.entities {
		if e.Name == name {
			return e
		}
	}
	return nil
}

// CheckEntity returns an error if the policy has no entity of that name.
func (p *Plan) CheckEntity(name string) error {
	if p.entity(name) != nil {
		return nil
	}
	hint := "it has no entities"
	if near := diag.Nearest(name, maps.Keys(p.byName)); near != "" {
		hint = "did you mean " + near + "?"
	} else if len(p.byName) > 0 {
		hint = "it has " + plain.Shorten(english.Choices(slices.Sorted(maps.Keys(p.byName))))
	}
	return fmt.Errorf("the policy has no entity %s; %s", plain.Quoted(name), hint)
}

// A Decoder reads documents one after another. It is for one goroutine.
type Decoder struct {
	scanner
	// These say where documents come from; see File and YAML in resolver.Options.
	InFile, InYAML bool
	plan           *Plan

	arena, pending []value.Value
	kept           int
	trails         []step   // by id
	searched       []search // by id
	documents      uint64   // that have been read
	telltales      int
	octals         [][2]int // where YAML's 0644 was read as an integer
	envelope       [envelopeSlots]value.Value
	deferred       [envelopeSlots]int // where raw members of the envelope start
	history        []eval.State
	snapshots      []Snapshot
}

// NewDecoder returns a decoder for the plan.
func (p *Plan) NewDecoder() *Decoder {
	return &Decoder{plan: p, trails: make([]step, p.ids), searched: make([]search, p.ids)}
}

// AnyEntity stands for each enforced entity whose "when" holds, or that has none.
const AnyEntity = "*"

// Decode reads a snapshot, or a bare document for the named entity or, with no
// name, for each entity that has a "when". The result is good until the next
// call, and while document is unchanged. Bad input gives an *Error.
func (d *Decoder) Decode(document []byte, entity string) ([]Snapshot, error) {
	if len(document) > MaxBytes {
		return nil, &Error{Message: TooLarge}
	}
	offer := d.plan.offers
	if entity != "" && entity != AnyEntity {
		if err := d.plan.CheckEntity(entity); err != nil {
			return nil, err
		}
		offer = d.plan.entity(entity).alone
	}
	start, c := d.begin(document)
	if c != '{' && (c != '[' || !d.plan.takesLists(offer, entity)) {
		d.notAnObject(start)
	} else if entity == AnyEntity {
		if !d.readForAll(start) {
			d.readEnvelope(start, "")
		}
	} else if offer == nil || !d.readBare(offer, start, entity == "") {
		d.readEnvelope(start, entity)
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.snapshots, nil
}

// takesLists reports whether a document that is a list would go to an entity that can read one.
func (p *Plan) takesLists(o *offer, entity string) bool {
	takers := p.entities
	if entity != AnyEntity {
		if o == nil {
			return false
		}
		takers = o.entities
	}
	return slices.ContainsFunc(takers, func(e *entityPlan) bool { return e.layout.takes('[') })
}

// begin returns the first character of a document, and where it is.
func (d *Decoder) begin(document []byte) (int, byte) {
	d.learning = d.data != "" // a decoder that reads one document gains nothing by it
	d.data = unsafe.String(unsafe.SliceData(document), len(document))
	d.reset()
	return space(d.data, 0)
}

func (d *Decoder) reset() {
	d.err, d.kept, d.telltales = nil, 0, 0
	d.documents++
	d.octals = d.octals[:0]
	d.keys, d.unquoted, d.arena, d.pending, d.snapshots = d.keys[:0], d.unquoted[:0], d.arena[:0], d.pending[:0], d.snapshots[:0]
}

func (d *Decoder) notAnObject(start int) {
	switch {
	case !d.finish(d.skip(&d.astray, start, 0)):
	case d.at(start) == '[':
		d.fail(start, "a document must be an object, and this is a list; give several as JSON Lines, or as YAML documents")
	default:
		d.fail(start, "a document must be an object, and this is a single value")
	}
}

// finish checks that nothing follows the value that ended at end.
func (d *Decoder) finish(end int) bool {
	if end < 0 {
		return false
	}
	if i, _ := space(d.data, end); i < len(d.data) {
		d.unexpected(i, endOfDocument)
	}
	return d.err == nil
}

// readForAll is readBare for AnyEntity.
func (d *Decoder) readForAll(start int) bool {
	if d.plan.offers != nil && !d.readBare(d.plan.offers, start, true) {
		return false
	}
	for _, e := range d.plan.entities {
		if e.When == nil && len(e.Constraints) > 0 && !d.readBare(e.alone, start, false) {
			return false
		}
	}
	return true
}

// readBare returns false if the document turns out to be a snapshot.
func (d *Decoder) readBare(o *offer, start int, offered bool) bool {
	if d.at(start) == '[' {
		d.readList(o, start, offered)
		return true
	}
	slots, _ := d.allocate(o.slots, start)
	if d.err != nil {
		return true
	}
	clear(slots)
	end := d.object(o.root, slots, start, 1)
	if end < 0 && d.err == nil {
		d.reset()
		return false
	}
	if !d.finish(end) {
		return true
	}
	for _, e := range o.entities {
		if e.layout.whole != nil && !d.readWhole(e.layout, slots, start, 0) {
			break
		}
		state := complete(e.Read, slots[:len(e.Read)], d.data[start:end])
		slots = slots[len(e.Read):]
		d.add(e, state).Offered = offered
	}
	return true
}

func (d *Decoder) add(e *entityPlan, state value.Value) *Snapshot {
	slots := state.Items()
	if e.Key != nil && len(slots[e.Key.Slot].Text()) > MaxKeyBytes {
		d.failf(0, "the key %s is over the limit of %d bytes", e.Key.Name, MaxKeyBytes)
	}
	d.snapshots = append(d.snapshots, Snapshot{})
	s := &d.snapshots[len(d.snapshots)-1]
	s.Entity, s.Slots, s.Flawed = e.Entity, slots, state.Flawed()
	if e.Fired != nil && given(slots[e.Fired.Slot]) && slots[e.Fired.Slot].Kind() != value.Nil {
		s.Fired = &slots[e.Fired.Slot]
	}
	return s
}
