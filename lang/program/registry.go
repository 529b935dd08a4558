package program

import (
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// A Registry says how an entity may change.
type Registry struct {
	Name     string
	IR       *ir.Registry
	Entity   *Entity
	Complete bool // no transition is left out, so absence can be proved
	// Fields is the state, apart from a counter for each limit. A set is there as its members.
	Fields      []*eval.Field
	Initial     []value.Value // of each field
	Requires    *eval.Expr    // guards every transition that is not forced; may be nil
	Transitions []*Transition
	Goals       []*Goal
	Invariants  []*Goal // what must hold in every state
	DeadEnds    []*Goal // where losing every ending is deliberate

	places   map[*eval.Field]int
	named    map[string]*namedGoal
	readings map[*Entity][]*eval.Expr
	lets     map[string]ir.Name // the entity's named expressions
}

// A Transition is one way to change.
type Transition struct {
	Name             string
	IR               *ir.Transition
	Label            string // the author's own words for it; may be empty
	Proposed, Forced bool
	KnownDead        bool       // the author accepts that it never fires
	Requires         *eval.Expr // may be nil
	Limit            int64      // 0 if there is none
	// Outcomes has one element, with no name, unless chance picks among several.
	Outcomes []Outcome
}

// An Outcome is all that a transition does on one throw of the dice.
type Outcome struct {
	Name   string
	Effect []Assignment // the transition's own, and then the outcome's
}

// An Assignment is one step of an effect.
type Assignment struct {
	Field *eval.Field
	Op    string // =, += or -=
	Value *eval.Expr
}

// A Goal is a named condition.
type Goal struct {
	Name   string
	Holds  *eval.Expr
	Ending bool // play stops at it
}

// Place returns the index of a field in Fields, or -1.
func (r *Registry) Place(field *eval.Field) int {
	if place, found := r.places[field]; found {
		return place
	}
	return -1
}

// tracks reports whether a field of the entity is part of the state.
func (r *Registry) tracks(field *eval.Field) bool {
	if field != nil && field.Members() != nil {
		field = field.Members()[0]
	}
	return r.Place(field) >= 0
}

// Reading returns what gives each of Fields its value in a snapshot of an
// entity, or nil if the entity is not tied to the registry.
func (r *Registry) Reading(entity *Entity) []*eval.Expr { return r.readings[entity] }

// HasLimits reports whether the state includes how often some transition has fired.
func (r *Registry) HasLimits() bool {
	return slices.ContainsFunc(r.Transitions, func(t *Transition) bool { return t.Limit > 0 && !t.Proposed })
}

// Transition returns the transition with that name, or nil.
func (r *Registry) Transition(name string) *Transition {
	if i := slices.IndexFunc(r.Transitions, func(t *Transition) bool { return t.Name == name }); i >= 0 {
		return r.Transitions[i]
	}
	return nil
}

// Goal returns the goal with that name, or nil.
func (r *Registry) Goal(name string) *Goal {
	if i := slices.IndexFunc(r.Goals, func(g *Goal) bool { return g.Name == name }); i >= 0 {
		return r.Goals[i]
	}
	return nil
}

// Outside says what an expression reads besides the state, or returns "".
func (r *Registry) Outside(e *eval.Expr) string {
	for _, field := range e.Fields() {
		if !r.tracks(field) {
			return field.Name
		}
	}
	if e.OverTime() {
		return "history"
	}
	if e.ReadsClock() {
		return "the time"
	}
	return ""
}

const stateIs = "the state is the entity's integer, boolean, one_of and set fields, apart from its key and optional ones"

func (c *checker) declareRegistries() (registries []*Registry) {
	c.registries = map[string]*Registry{}
	for _, entry := range c.policy.Registries {
		r := &Registry{Name: entry.Name.Text, IR: entry.Value, Complete: entry.Value.Coverage.Text == "complete", places: map[*eval.Field]int{}}
		c.registries[r.Name], registries = r, append(registries, r)
		c.pascalCase(entry.Name, "a registry")
		if !r.IR.Coverage.Given() {
			c.diags.Errorf(entry.Name.At, "registry %s has no coverage", r.Name).
				WithFix("add coverage: complete if it lists every way to change, or else coverage: partial")
		} else {
			c.oneOf(r.IR.Coverage, "a coverage", []string{"complete", "partial"})
		}
		if !r.IR.Entity.Given() {
			c.missing(entry.Name, "registry", "entity: Name")
		} else {
			r.Entity = c.entity(r.IR.Entity.Text, r.IR.Entity.At)
			if r.Entity != nil {
				c.registry(r, entry.Name)
			}
		}
	}
	return registries
}

func (c *checker) registry(r *Registry, name ir.Name) {
	for _, field := range r.Entity.Fields {
		if typ := field.Type; typ != nil && !typ.Optional && field != r.Entity.Key &&
			(typ.Kind == ir.IntegerType || typ.Kind == ir.BooleanType || typ.Choices != nil || typ.IsSet()) {
			r.Entity.Use(field)
			if typ.IsSet() {
				r.Fields = append(r.Fields, field.Members()...)
			} else {
				r.Fields = append(r.Fields, field)
			}
		}
	}
	for place, field := range r.Fields {
		r.places[field] = place
	}
	if details := c.policy.EntityDetails.ByName()[r.Entity.Name]; details != nil {
		r.lets = details.Lets.ByName()
	}
	r.readings = map[*Entity][]*eval.Expr{}
	c.tie(r, r.Entity, name)
	moves := 0
	for _, entry := range r.IR.Transitions {
		moves += max(1, len(entry.Value.Outcomes))
	}
	if moves > MaxMoves || len(r.IR.Goals)+len(r.IR.Invariants)+len(r.IR.DeadEnds) > MaxGoals {
		c.diags.Errorf(name.At, "%s is over the limit of %d transitions and outcomes, or of %d goals", r.Name, MaxMoves, MaxGoals)
		return
	}
	r.named = map[string]*namedGoal{}
	for _, entry := range r.IR.Goals {
		r.named[entry.Name.Text] = &namedGoal{source: entry.Value.Condition}
	}
	r.Requires = c.guard(r, r.IR.Requires)
	var faulty diag.Span
	for _, entry := range r.IR.Transitions {
		// The transitions of a for share their source, so one error stands for all.
		if before := c.diags.Errors(); entry.Name.At != faulty || faulty.File == nil {
			r.Transitions = append(r.Transitions, c.transition(r, entry.Name, entry.Value))
			if c.diags.Errors() > before {
				faulty = entry.Name.At
			}
		}
	}
	r.Goals = c.goals(r, r.IR.Goals, "a goal")
	r.Invariants = c.goals(r, r.IR.Invariants, "an invariant")
	r.DeadEnds = c.goals(r, r.IR.DeadEnds, "a dead end")
}

// guard lowers a condition on the state, if there is one.
func (c *checker) guard(r *Registry, source ir.Name) *eval.Expr {
	if !source.Given() {
		return nil
	}
	written := ir.Name{Text: c.withGoals(r, source, 0), At: source.At}
	if written.Text == "" {
		return nil
	}
	e := c.overState(r, c.scope.Condition(r.Entity.Entity, written), source)
	if e != nil && written.Text != source.Text {
		e.Text = source.Text
	}
	return e
}

func (c *checker) overState(r *Registry, e *eval.Expr, source ir.Name) *eval.Expr {
	if e != nil && r.Outside(e) != "" {
		c.diags.Errorf(source.At, "a registry reads only its state, and this reads %s", r.Outside(e)).WithFix(stateIs)
	}
	return e
}

func (c *checker) transition(r *Registry, name ir.Name, source *ir.Transition) *Transition {
	t := &Transition{
		Name: name.Text, IR: source, Requires: c.guard(r, source.Requires),
		Proposed: source.Status.Text == "proposed", Forced: source.Forced.Value.Bool(),
		Label: source.Label.Text, KnownDead: source.Dead.Value.Bool(),
	}
	family, _, _ := strings.Cut(name.Text, "[")
	c.pascalCase(ir.Name{Text: family, At: name.At}, "a transition")
	if v := source.Dead.Value; v.Usable() && v.Kind() != value.Bool {
		c.diags.Errorf(source.Dead.At, "dead is true or false")
	}
	if source.Status.Given() {
		c.oneOf(source.Status, "a status", []string{"established", "proposed"})
	}
	if v := source.Forced.Value; v.Usable() && v.Kind() != value.Bool {
		c.diags.Errorf(source.Forced.At, "forced is true or false")
	}
	t.Limit, _ = source.Limit.Value.Int()
	if source.Limit.Value.Usable() && t.Limit < 1 {
		c.diags.Errorf(source.Limit.At, "a limit is a whole number of times, from 1")
	}
	effect := c.effect(r, source.Effect)
	for _, entry := range source.Outcomes {
		c.pascalCase(entry.Name, "an outcome")
		t.Outcomes = append(t.Outcomes, Outcome{entry.Name.Text, slices.Concat(effect, c.effect(r, entry.Value))})
	}
	switch {
	case len(t.Outcomes) == 1:
		c.diags.Errorf(source.Outcomes[0].Name.At, "chance needs two outcomes to pick from, and %s has one", t.Name).
			WithFix("add the other; it may be empty: outcome Nothing { }")
	case len(t.Outcomes) == 0 && len(source.Effect) == 0:
		c.missing(name, "transition", "effect: field += 1")
	case len(t.Outcomes) == 0:
		t.Outcomes = []Outcome{{Effect: effect}}
	}
	return t
}

func (c *checker) effect(r *Registry, source []ir.Assignment) (effect []Assignment) {
	for _, step := range source {
		field := c.stateField(r, step.Field)
		switch {
		case field == nil || !c.oneOf(step.Op, "an assignment", []string{"=", "+=", "-="}):
		case !step.Value.Given():
			c.diags.Errorf(step.Field.At, "this effect gives %s no value", field.Name)
		case field.Type.IsSet():
			effect = append(effect, c.setEffect(r, field, step)...)
		case step.Op.Text != "=" && field.Type.Kind != ir.IntegerType:
			c.diags.Errorf(step.Op.At, "%s needs an integer, and %s is %s", step.Op.Text, field.Name, plain.Shorten(field.Type.String())).
				WithFix("write " + field.Name + " = …")
		default:
			assigned := c.overState(r, c.scope.ValueFor(r.Entity.Entity, field, step.Value), step.Value)
			effect = append(effect, Assignment{field, step.Op.Text, assigned})
		}
	}
	return effect
}

// stateField finds a field that a registry may set, or returns nil.
func (c *checker) stateField(r *Registry, name ir.Name) *eval.Field {
	field, at := r.Entity.Field(name.Text), c.place(name.At)
	switch {
	case r.tracks(field):
		return field
	case !r.Entity.Has(name.Text):
		c.diags.Errorf(at, "%s has no field %s", r.Entity.Name, plain.Quoted(name.Text)).WithFix(c.diags.DidYouMean(name.Text, r.Entity.Names()))
	case field == nil || field.Type != nil:
		c.diags.Errorf(at, "%s is no part of the state, so a registry cannot set it", name.Text).WithFix(stateIs)
	}
	return nil
}

// initialStates runs once fields have their defaults.
func (c *checker) initialStates() {
	for _, entry := range c.policy.Registries {
		if r := c.registries[entry.Name.Text]; r.Entity != nil {
			c.initialState(r, entry.Name)
		}
	}
}

func (c *checker) initialState(r *Registry, name ir.Name) {
	given := map[*eval.Field]value.Value{}
	for _, field := range r.Entity.Fields {
		if field.Members() != nil && field.Default.Usable() {
			holds(field, c.membersNamed(field, ir.Literal{Value: field.Default, At: name.At}), given)
		} else {
			holds(field, nil, given)
		}
	}
	for _, entry := range r.IR.Initial {
		if field := c.stateField(r, entry.Name); field != nil && field.Type.IsSet() {
			holds(field, c.membersNamed(field, entry.Value), given)
		} else if field != nil {
			v := c.operand(entry.Value, field, field.Type)
			given[field] = v
			if v.Usable() && !field.Type.Admits(v) {
				c.diags.Errorf(entry.Value.At, "%s is %s, and cannot start at %s", field.Name, field.Type, show(v))
			}
		}
	}
	var missing []string
	for _, field := range r.Fields {
		v, isGiven := given[field]
		if !isGiven {
			v = field.Default
			if !v.Usable() {
				missing = append(missing, field.Name)
			}
		}
		r.Initial = append(r.Initial, v)
	}
	if missing != nil {
		c.diags.Errorf(name.At, "registry %s has no initial value for %s", r.Name, plain.Shorten(english.List(missing))).
			WithFix("add to initial { " + plain.Shorten(strings.Join(missing, ": …  ")) + ": … }, or give each field a default")
	}
}
