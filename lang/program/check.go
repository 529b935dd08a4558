package program

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// Limits of one domain.
const (
	MaxConstraints = 10_000
	MaxMaps        = 50_000
	MaxFields      = 4096
	MaxMoves       = 10_000 // transitions and outcomes of one registry
	MaxGoals       = 1000
)

// Excused lists the blocks that were lost to an error, so that their absence
// is not reported as a second one.
type Excused map[[2]string]bool

// Add excuses a block by its keyword and name.
func (e Excused) Add(keyword, name string) {
	e[[2]string{keyword, name}], e[[2]string{keyword, ""}] = true, true
}

// Has reports whether a block is excused. An empty name stands for any.
func (e Excused) Has(keyword, name string) bool {
	// A block whose keyword could not be made out may have been anything.
	return e[[2]string{keyword, name}] || e[[2]string{"", name}]
}

// Context is what Check must know besides the IR. The zero value is for a
// primary domain.
type Context struct {
	Library bool
	// Included is set for a library that is checked by itself, as a primary domain is.
	Included   bool
	FromSource bool // and not from IR, so a diagnostic may offer an edit
	Excused    Excused
}

type checker struct {
	Context
	policy      *ir.Policy
	diags       *diag.List
	scope       *eval.Scope
	entities    map[string]*Entity
	maps        map[[2]string]*Maps // by target, and the domain that it is imported from
	constraints map[string]*checked
	registries  map[string]*Registry
}

// Check validates and lowers a domain. The result is usable only if diags has
// no error afterwards.
func Check(policy *ir.Policy, context Context, diags *diag.List) *Program {
	c := &checker{
		Context: context, policy: policy, diags: diags,
		scope:    eval.NewScope(diags),
		entities: map[string]*Entity{}, maps: map[[2]string]*Maps{}, constraints: make(map[string]*checked, len(policy.Constraints)),
	}
	c.scope.Incomplete = context.Excused[[2]string{"import", ""}] || context.Excused[[2]string{"fn", ""}]
	program := &Program{IR: policy, Scope: c.scope, constraints: c.constraints}
	if !c.withinLimits() {
		return program
	}
	c.domain()
	c.constants()
	program.Entities = c.declareEntities()
	c.valueMaps()
	program.Registries = c.declareRegistries()
	for _, entry := range policy.Constraints {
		c.imported(entry.Value.ImportedAt, func() { c.constraint(entry.Name, entry.Value) })
	}
	c.enforce()
	c.calls()
	c.finishEntities()
	c.initialStates()
	c.arbiter()
	c.private(program)
	if diags.Errors() == 0 && !c.Library {
		c.warn()
	}
	return program
}

func (c *checker) withinLimits() bool {
	before, mapCount := c.diags.Errors(), 0
	if len(c.policy.Constraints) > MaxConstraints {
		c.diags.Errorf(c.policy.Constraints[MaxConstraints].Name.At, "the domain is over the limit of %d constraints", MaxConstraints)
	}
	for _, target := range c.policy.Maps {
		mapCount += len(target.Value)
		if mapCount > MaxMaps {
			c.diags.Errorf(target.Name.At, "the domain is over the limit of %d maps", MaxMaps)
			break
		}
	}
	details := c.policy.EntityDetails.ByName()
	for _, entity := range c.policy.Entities {
		if count, more := len(entity.Value), details[entity.Name.Text]; count > MaxFields || more != nil && count+len(more.Lets) > MaxFields {
			c.diags.Errorf(entity.Name.At, "%s is over the limit of %d fields", entity.Name.Text, MaxFields)
		}
	}
	return c.diags.Errors() == before
}

// imported runs a check, and points its errors at the import if there is one:
// the library is sound by itself, so the fault is in how it is used.
func (c *checker) imported(at diag.Span, check func()) {
	mark := c.diags.Mark()
	check()
	if at.File == nil {
		return
	}
	for _, d := range c.diags.Since(mark) {
		d.Span, d.Message = at, at.Text()+" does not fit this domain: "+d.Message
		d.Fix = "declare the entity and the fields that it uses as its library does"
	}
}

func (c *checker) domain() {
	if c.Excused.Has("domain", "") {
		return
	}
	name := c.policy.Domain
	c.snakeCase(name, "a domain")
	if c.policy.AuditInterval == nil {
		c.missing(name, "domain", "audit_interval: 24 hours")
	}
	c.duration(c.policy.AuditInterval, name)
	if !c.policy.Tiebreaker.Given() {
		c.policy.Tiebreaker.Text = "timestamp_asc"
	}
	c.oneOf(c.policy.Tiebreaker, "a tiebreaker", []string{"timestamp_asc", "timestamp_desc", "lexical_asc", "explicit_rank"})
}

func (c *checker) constants() {
	typed := c.policy.ConstantTypes.ByName()
	for _, entry := range c.policy.Constants {
		v := entry.Value.Value
		c.scope.Constants[entry.Name.Text] = v
		if !v.Usable() {
			continue
		}
		c.valueName(c.local(entry.Name), "a constant")
		if _, states := typed[entry.Name.Text]; !states && eval.TypeOf(v) == nil {
			c.diags.Errorf(entry.Value.At, "the values in a list or a map must be of one type").WithFix("make them all text, or all numbers; or give the constant the type of a record")
		}
	}
}

func (c *checker) missing(block ir.Name, keyword, example string) {
	item, _, _ := strings.Cut(example, ":")
	c.diags.Errorf(block.At, "%s %s has no %s", keyword, block.Text, item).WithFix("add " + example)
}

// oneOf checks that a word is among those that the language has for it.
func (c *checker) oneOf(word ir.Name, what string, choices []string) bool {
	if slices.Contains(choices, word.Text) {
		return true
	}
	c.diags.Errorf(c.place(word.At), "%s is not %s", plain.Quoted(word.Text), what).
		WithFix(cmp.Or(c.diags.DidYouMean(word.Text, slices.Values(choices)), "write "+english.Choices(choices)))
	return false
}

// place stands the domain's name in for a part that an IR file left out.
func (c *checker) place(at diag.Span) diag.Span { return cmp.Or(at, c.policy.Domain.At) }

// duration checks a duration of a block, if it is there.
func (c *checker) duration(d *ir.Duration, block ir.Name) {
	switch {
	case d == nil || d.Value.Given() && !d.Value.Value.Usable():
	case !d.Value.Given() || !d.Unit.Given():
		c.diags.Errorf(block.At, "a duration of %s needs a value and a unit", block.Text)
	case ir.UnitSeconds(d.Unit.Text) == 0:
		c.oneOf(d.Unit, "a unit of time", ir.Units())
	case d.Length() == 0:
		c.diags.Errorf(d.Value.At, "a duration must be a number above zero, and under 292 years")
	}
}

func (c *checker) snakeCase(name ir.Name, what string) bool {
	if isName(name.Text) && name.Text == strings.ToLower(name.Text) {
		return true
	}
	var fixed strings.Builder
	for i, r := range name.Text {
		if i > 0 && 'A' <= r && r <= 'Z' && name.Text[i-1] >= 'a' {
			fixed.WriteByte('_')
		}
		fixed.WriteRune(r)
	}
	fix := renaming(strings.ToLower(fixed.String()))
	if what == "a field" {
		fix += `, and after its type: from "` + name.Text + `"`
	}
	c.diags.Errorf(c.place(name.At), "%s is named in snake_case", what).WithFix(fix)
	return false
}

func (c *checker) pascalCase(name ir.Name, what string) {
	name = c.local(name)
	if isName(name.Text) && name.Text[0] <= 'Z' && !strings.Contains(name.Text, "_") {
		return
	}
	var fixed strings.Builder
	for part := range strings.FieldsFuncSeq(name.Text, func(r rune) bool { return r == '_' || r == ' ' || r > '~' }) {
		fixed.WriteString(strings.ToUpper(part[:1]) + part[1:])
	}
	c.diags.Errorf(c.place(name.At), "%s is named in PascalCase", what).WithFix(renaming(fixed.String()))
}

// renaming suggests a name, unless that is none either.
func renaming(name string) string {
	if !isName(name) {
		return "use only ASCII letters, digits and _, and start with a letter"
	}
	return "write " + name
}

func isName(text string) bool {
	for token := range syntax.Tokens(text) {
		return token.Kind == syntax.Ident && token.In(text) == text
	}
	return false
}

// valueName checks a name that expressions will use.
func (c *checker) valueName(name ir.Name, what string) {
	word := name.Text
	if !c.snakeCase(name, what) || !syntax.IsOperatorWord(word) && word != "nil" && word != "true" && word != "false" {
		return
	}
	fix := "call it " + word + "_value"
	if what == "a field" {
		fix += `, and after its type write: from "` + word + `"`
	}
	c.diags.Errorf(name.At, "%s cannot be named %s, which has a meaning in expressions", what, word).WithFix(fix)
}

// entity finds an entity, or reports that there is none.
func (c *checker) entity(name string, at diag.Span) *Entity {
	entity := c.entities[name]
	if entity == nil && !c.Excused.Has("entity", name) {
		c.diags.Errorf(at, "there is no entity named %s", plain.Shorten(name)).
			WithFix(cmp.Or(c.diags.DidYouMean(name, maps.Keys(c.entities)), "declare it: entity "+plain.Shorten(name)+" { … }"))
	}
	return entity
}

// field finds Entity.field. The field is nil after an error.
func (c *checker) field(ref ir.Name) (*Entity, *eval.Field) {
	owner, name, qualified := ir.SplitField(ref.Text)
	if !qualified {
		fix := "write Entity." + ref.Text
		if c.entities[ref.Text] != nil {
			fix = "write " + ref.Text + ".field, or " + ref.Text + " must satisfy an expression"
		}
		c.diags.Errorf(c.place(ref.At), "expected an entity and one of its fields").WithFix(fix)
		return nil, nil
	}
	entity := c.entity(owner, ref.At)
	if entity == nil {
		return nil, nil
	}
	field := entity.Field(name)
	if field == nil && entity.Has(name) {
		field = c.scope.LetAsField(entity.Entity, name)
	} else if field == nil {
		c.diags.Errorf(ref.At, "%s has no field %s", owner, plain.Quoted(name)).WithFix(c.diags.DidYouMean(name, entity.Names()))
	}
	if field == nil || field.Type == nil {
		return entity, nil
	}
	return entity, field
}

func (c *checker) arbiter() {
	a := c.policy.Arbiter
	if a == nil {
		if !c.Library && !c.Included && !c.Excused.Has("arbiter", "") && !c.Excused.Has("domain", "") {
			d := c.diags.Errorf(c.policy.Domain.At, "domain %s has no arbiter, which says how the policy may change", c.policy.Domain.Text).
				WithFix("add this block:\n" + arbiterToPaste)
			c.offer(d, true, c.appended(arbiterToPaste))
		}
		return
	}
	c.pascalCase(a.Name, "an arbiter")
	c.bounds()
	m := a.AcceptanceMonitor
	if m == nil {
		return
	}
	if !m.Threshold.Given() || m.Window == nil {
		c.diags.Errorf(c.place(a.Name.At), "an acceptance_monitor needs a threshold and a window").WithFix("write { threshold: 0.9  window: 30 days }")
	} else if v := m.Threshold.Value; v.Usable() && (v.Kind() != value.Number || v.Negative()) {
		c.diags.Errorf(m.Threshold.At, "the threshold is a share of changes, from 0 to 1")
	}
	c.duration(m.Window, a.Name)
}

const arbiterToPaste = `arbiter PolicyOwners {
    never_acceptable:      ["constraint_removal"]
    requires_human_review: ["threshold_relaxation", "action_weakening"]
}`
