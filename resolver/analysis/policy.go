package analysis

import (
	"cmp"
	"maps"
	"slices"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/syntax"
)

// The budget, in steps of the solver and the resolver.
const (
	totalBudget      = 100_000_000
	constraintBudget = 10_000_000
	mostExamples     = 20 // that are not needed for a ruling, or are filled in to pass the other rules
)

// mostCauses is how many altered names are traced to each expression.
const mostCauses = 4

// riftProgram is the constant in which a compiled Rift program carries its patterns.
const riftProgram = "rift_program"

type comparison struct {
	old, next *side
	changes   []Change
	budget    int
	shown     int // examples that may still be worked on for the reader's sake

	// altered says what has happened to each constant, field and named expression,
	// and dirty leads from any name to the altered ones that it depends on. Neither
	// tells one entity's names from another's, which only makes for more proofs.
	altered    map[string][]string
	dirty      map[string][]string
	explained  map[string]bool // altered names that some change mentions
	registries map[string]bool // that have changed
	sameMaps   map[string]bool
	moves      []move
	freezers   map[string][]string // of the old policy
}

func (c *comparison) add(class Class, effect Effect, subject string, details ...string) {
	c.changes = append(c.changes, Change{Class: class, Effect: effect, Subject: subject, Details: details})
}

func arrow(what, before, after string) string {
	short := func(text string) string { return cmp.Or(plain.Abridged(text), "none") }
	return what + ": " + short(before) + " → " + short(after)
}

func duration(d *ir.Duration) string {
	if d == nil {
		return ""
	}
	return d.String()
}

// union returns the names in either of two tables, each once, in their order.
func union[T any](a, b ir.Table[T]) (names []string) {
	for _, entry := range slices.Concat(a, missing(b, a, func(e ir.Entry[T]) string { return e.Name.Text })) {
		names = append(names, entry.Name.Text)
	}
	return names
}

func (c *comparison) policies() {
	c.altered, c.explained, c.registries, c.sameMaps = map[string][]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	old, next := *c.old.IR, *c.next.IR
	c.freezers = c.old.freezers()
	c.definitions()
	c.boundedConstants()
	c.private()
	c.compareRegistries()
	c.constraints()
	for _, name := range union(old.Entities, next.Entities) {
		c.entity(name)
	}
	c.unusedMaps()
	c.arbiter(old.Arbiter, next.Arbiter)
	if before, after := old.AuditInterval, next.AuditInterval; before.Length() != after.Length() {
		c.add(AuditIntervalTuning, loosensIf(after.Length() > before.Length()), "the domain", arrow("audit_interval", before.String(), after.String()))
	}
	if old.Domain.Text != next.Domain.Text {
		c.add(OtherChange, Harmless, "the domain", arrow("name", old.Domain.Text, next.Domain.Text))
	}
	if old.Tiebreaker.Text != next.Tiebreaker.Text {
		c.add(OtherChange, Harmless, "the domain", arrow("tiebreaker", old.Tiebreaker.Text, next.Tiebreaker.Text))
	}
	if len(c.changes) == 0 { // a rule form keeps no trace of the constant that it was written with
		for _, name := range slices.Sorted(maps.Keys(c.altered)) {
			c.add(OtherChange, Harmless, name, append(c.altered[name], "no enforced rule is judged otherwise")...)
		}
	}
	for _, p := range []*ir.Policy{&old, &next} {
		p.Version, p.Domain, p.AuditInterval, p.Tiebreaker, p.Constants, p.Entities = 0, ir.Name{}, nil, ir.Name{}, nil, nil
		p.ConstantTypes, p.Functions, p.Private = nil, nil, ir.Private{}
		p.EntityDetails, p.Constraints, p.Maps, p.Enforce, p.Registries, p.Arbiter = nil, nil, nil, nil, nil, nil
	}
	c.rest("the policy", same(&old, &next))
}

// rest reports a difference in what is left of a part once all that is understood is taken out.
func (c *comparison) rest(subject string, equal bool) {
	if !equal {
		c.add(OtherChange, Undecided, subject, "its compiled form differs in a way that is not understood")
	}
}

// definitions finds the names whose meaning may have changed.
func (c *comparison) definitions() {
	alter := func(name, what, before, after string) {
		c.altered[name] = append(c.altered[name], arrow(what, before, after))
	}
	before, after := c.old.IR.Constants.ByName(), c.next.IR.Constants.ByName()
	for _, name := range union(c.old.IR.Constants, c.next.IR.Constants) {
		switch was, is := before[name], after[name]; {
		case same(&was, &is):
		case name == riftProgram:
			c.rift(was, is)
		default:
			alter(ir.LocalName(name), "const "+name, literal(was), literal(is))
		}
	}
	types, newTypes := c.old.IR.ConstantTypes.ByName(), c.next.IR.ConstantTypes.ByName()
	for _, name := range union(c.old.IR.ConstantTypes, c.next.IR.ConstantTypes) {
		if was, is := typeText(types[name]), typeText(newTypes[name]); was != is {
			alter(ir.LocalName(name), "the type of "+name, was, is)
		}
	}
	functions, newFunctions := c.old.IR.Functions.ByName(), c.next.IR.Functions.ByName()
	for _, name := range union(c.old.IR.Functions, c.next.IR.Functions) {
		if was, is := functionText(functions[name]), functionText(newFunctions[name]); was != is {
			alter(ir.LocalName(name), "fn "+name, was, is)
		}
	}
	for name, entity := range c.old.entities {
		if c.next.entities[name] == nil {
			for member := range entity.Names() {
				c.altered[member] = append(c.altered[member], name+"."+member+" is gone")
			}
		}
	}
	for _, entity := range c.next.Entities {
		old := c.old.entities[entity.Name]
		if old == nil {
			continue
		}
		lets, newLets := c.old.details[entity.Name].Lets.ByName(), c.next.details[entity.Name].Lets.ByName()
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(old.Names()), entity.Names())))) {
			if was, is := c.old.declared(old.Field(name)), c.next.declared(entity.Field(name)); was.meaning != is.meaning {
				alter(name, entity.Name+"."+name, was.shown, is.shown)
			}
			if !sameExpression(lets[name], newLets[name]) {
				alter(name, "let "+name, syntax.Compact(lets[name].Text), syntax.Compact(newLets[name].Text))
			}
		}
	}
	c.spread()
}

// spread marks each named expression that uses an altered name, however indirectly.
func (c *comparison) spread() {
	c.dirty = map[string][]string{}
	users := map[string][]string{}
	for i := 0; i < len(c.next.IR.EntityDetails) && len(c.altered) > 0; i++ {
		for _, let := range c.next.IR.EntityDetails[i].Value.Lets {
			for _, word := range words(let.Value.Text) {
				users[word] = append(users[word], let.Name.Text)
			}
		}
	}
	for _, f := range c.next.IR.Functions {
		for _, word := range words(f.Value.Body.Text) {
			users[word] = append(users[word], ir.LocalName(f.Name.Text))
		}
	}
	// record[key] may name any member, by a constant.
	records := map[*eval.Entity]bool{nil: true}
	for field := range c.next.fields {
		if !records[field.Record] {
			records[field.Record] = true
			for member := range field.Record.Names() {
				users[member] = append(users[member], "[")
			}
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(c.altered)) {
		for pending := []string{cause}; len(pending) > 0; pending = pending[1:] {
			if name := pending[0]; len(c.dirty[name]) < mostCauses && !slices.Contains(c.dirty[name], cause) {
				c.dirty[name], pending = append(c.dirty[name], cause), append(pending, users[name]...)
			}
		}
	}
}

// causes returns the altered names that some expressions depend on.
func (c *comparison) causes(expressions ...ir.Name) (names []string) {
	for i := 0; i < len(expressions) && len(c.dirty) > 0; i++ {
		for _, word := range words(expressions[i].Text) {
			names = append(names, c.dirty[word]...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *comparison) explain(names []string) (details []string) {
	for _, name := range names {
		c.explained[name], details = true, append(details, c.altered[name]...)
	}
	return details
}

func literal(l ir.Literal) string {
	if !l.Value.Usable() {
		return ""
	}
	return string(ir.AppendJSON(nil, l.Value))
}

func (c *comparison) rift(was, is ir.Literal) {
	blocks := func(l ir.Literal) (texts []string) {
		for _, block := range l.Value.Items() {
			texts = append(texts, block.Text())
		}
		return texts
	}
	details := append([]string{"sentences may be matched or enforced otherwise"}, listChanges("block", blocks(was), blocks(is))...)
	c.add(OtherChange, Undecided, "the Rift program", details...)
}

// listChanges names the first few items that one list has and the other lacks.
func listChanges(noun string, before, after []string) (details []string) {
	const mostShown = 10
	itself := func(text string) string { return text }
	for i, items := range [2][]string{missing(before, after, itself), missing(after, before, itself)} {
		verb := [2]string{"removed", "added"}[i]
		for _, item := range items[:min(len(items), mostShown)] {
			details = append(details, noun+" "+verb+": "+plain.Shorten(item))
		}
		if len(items) > mostShown {
			details = append(details, "and "+english.Count(len(items)-mostShown, "other")+" "+verb)
		}
	}
	return details
}

func (c *comparison) entity(name string) {
	old, next := c.old.entities[name], c.next.entities[name]
	switch {
	case next == nil:
		// Its constraints are reported as removed. With none, it kept the documents that it took from passing.
		c.add(OtherChange, loosensIf(old.When != nil && len(old.Constraints) == 0), name, "the entity is gone")
		return
	case old == nil && len(next.Constraints) > 0 && next.ReadsCalls() && slices.ContainsFunc(c.old.Entities, (*program.Entity).ReadsCalls):
		c.add(FieldAddition, Harmless, name, "a new entity for tool calls; a gate allows a call that no entity takes")
	case len(next.Constraints) > 0 && (old == nil || len(old.Constraints) == 0):
		c.add(ScopeChange, Loosens, name, "its snapshots were not checked, and so never passed; now they can")
	case old == nil:
		c.add(FieldAddition, Harmless, name, "a new entity, on which nothing is enforced")
	}
	if old == nil {
		return
	}
	was, is := *c.old.details[name], *c.next.details[name]
	if key := c.old.declared(old.Key); was.Key.Text != is.Key.Text || key.meaning != c.next.declared(next.Key).meaning {
		c.explained[key.field] = true
		c.add(OtherChange, Undecided, name, arrow("key", was.Key.Text+" "+key.shown, is.Key.Text+" "+c.next.declared(next.Key).shown),
			"instances are told apart otherwise, so counts and windows may start afresh")
	}
	if old.In != next.In {
		c.add(ScopeChange, Undecided, name, arrow("in", old.In, next.In), "files that were checked may no longer be")
	}
	if old.Joined && (!sameExpression(was.When, is.When) || c.causes(was.When, is.When) != nil) {
		c.add(ScopeChange, Undecided, name, arrow("when", syntax.Compact(was.When.Text), syntax.Compact(is.When.Text)), "joins may find other documents")
	}
	c.when(old, next)
	c.calls(old, next)
	for _, field := range next.Fields {
		before, subject := old.Field(field.Name), name+"."+field.Name
		switch was, is := c.old.declared(before), c.next.declared(field); {
		case before == nil:
			c.add(FieldAddition, Harmless, subject, is.shown)
		case kindOf(before.Type) != kindOf(field.Type):
			c.add(OtherChange, Undecided, subject, arrow("type", was.shown, is.shown), "stored snapshots would be read otherwise")
		case was.meaning != is.meaning && !c.explained[field.Name]:
			c.add(OtherChange, Harmless, subject, arrow("declaration", was.shown, is.shown), "no enforced rule is judged otherwise")
		}
	}
	for _, field := range old.Fields {
		if next.Field(field.Name) == nil {
			c.add(OtherChange, Harmless, name+"."+field.Name, "the field is gone")
		}
	}
	if !slices.Equal(kept(old.Constraints, c.next), kept(next.Constraints, c.old)) {
		c.add(OtherChange, Harmless, name, "its constraints are enforced in another order")
	}
	for _, d := range []*ir.EntityDetails{&was, &is} {
		d.ErrorsHaveNoEffect, d.Commentary = false, nil
		d.Key, d.In, d.When, d.From, d.Defaults, d.Lets = ir.Name{}, ir.Name{}, ir.Name{}, nil, nil, nil
	}
	c.rest(name, same(&was, &is))
}

func kept(constraints []*program.Constraint, other *side) (names []string) {
	for _, c := range constraints {
		if other.enforced[c.Name] != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// when looks for a bare document that an entity no longer holds to its rules.
func (c *comparison) when(old, next *program.Entity) {
	was, is := c.old.details[old.Name].When, c.next.details[old.Name].When
	details := c.explain(c.causes(was, is))
	if !sameExpression(was, is) {
		details = append([]string{arrow("when", syntax.Compact(was.Text), syntax.Compact(is.Text))}, details...)
	}
	e := newEncoder(c.old, old.Name, constraintBudget)
	if details == nil {
		return
	}
	before := e.expression(old.When)
	e.side = c.next
	if after := e.expression(next.When); before == after && sameExpression(was, is) && e.Budget >= 0 {
		return
	}
	c.add(ScopeChange, Undecided, old.Name, details...)
	for _, constraint := range old.Constraints[:min(len(old.Constraints), mostExamples)] {
		e.constraint(c.old, constraint, "")
	}
	if found := c.newCounterexampleSearch(e, nil, nil).bare(); found != nil {
		c.changes[len(c.changes)-1].Effect = Loosens
		c.changes = append(c.changes, found.into(Change{Class: Relaxation, Effect: Loosens, Subject: old.Name, Details: details}))
	}
}

func (c *comparison) mapsAreSame(target string) bool {
	if _, known := c.sameMaps[target]; !known {
		was, is := c.old.maps[target], c.next.maps[target]
		c.sameMaps[target] = same(&was, &is)
	}
	return c.sameMaps[target]
}

// unusedMaps reports the changed maps that no other change has spoken of.
func (c *comparison) unusedMaps() {
	for _, target := range union(c.old.IR.Maps, c.next.IR.Maps) {
		if !c.mapsAreSame(target) && !c.explained[target] {
			c.add(OtherChange, Harmless, target, "its maps differ, and no rule that stays is judged otherwise")
		}
	}
}

func (c *comparison) arbiter(old, next *ir.Arbiter) {
	var details, entries []string
	for _, l := range slices.Concat(listsOf(old), listsOf(next)) {
		for _, entry := range l.entries {
			entries = append(entries, entry.Text)
		}
	}
	slices.Sort(entries)
	looser, strictness := false, []Ruling{Accepted, "", Review, Refused}
	for _, entry := range slices.Compact(entries) {
		if was, is := listing(old, entry), listing(next, entry); was.name != is.name {
			looser = looser || slices.Index(strictness, is.ruling) < slices.Index(strictness, was.ruling)
			details = append(details, arrow(plain.Shorten(entry), cmp.Or(was.name, "in no list"), cmp.Or(is.name, "in no list")))
		}
	}
	if was, is := old.AcceptanceMonitor, next.AcceptanceMonitor; !same(was, is) {
		looser, details = looser || was != nil, append(details, arrow("acceptance_monitor", monitor(was), monitor(is)))
	}
	bounds, widened := boundChanges(old.Bounds, next.Bounds)
	details, looser = append(details, bounds...), looser || widened
	if old.Name.Text != next.Name.Text {
		details = append(details, arrow("name", old.Name.Text, next.Name.Text))
	}
	if details != nil {
		c.add(ArbiterChange, loosensIf(looser), old.Name.Text, details...)
	}
	was, is := *old, *next
	for _, a := range []*ir.Arbiter{&was, &is} {
		a.Name, a.AcceptableEvolution, a.NeverAcceptable, a.RequiresHumanReview, a.AcceptanceMonitor, a.Bounds = ir.Name{}, nil, nil, nil, nil, nil
	}
	c.rest(old.Name.Text, same(&was, &is))
}

func monitor(m *ir.Monitor) string {
	if m == nil {
		return ""
	}
	return literal(m.Threshold) + " in " + m.Window.String()
}
