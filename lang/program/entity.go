package program

import (
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

func (c *checker) declareEntities() []*Entity {
	entities := make([]*Entity, len(c.policy.Entities))
	for i, entry := range c.policy.Entities {
		c.pascalCase(entry.Name, "an entity")
		entities[i] = &Entity{Entity: eval.NewEntity(entry.Name.Text)}
		c.entities[entry.Name.Text], c.scope.Entities[entry.Name.Text] = entities[i], entities[i].Entity
	}
	for i, entry := range c.policy.Entities {
		for _, field := range entry.Value {
			c.memberName(ir.Namespace(entry.Name.Text), field.Name, "a field")
			entities[i].AddField(c.newField(field.Name.Text, field.Value))
		}
	}
	depths := map[*eval.Entity]int{}
	for _, entity := range entities {
		c.nesting(entity.Entity, depths, 0)
	}
	for _, entry := range c.policy.EntityDetails {
		if entity := c.entity(entry.Name.Text, entry.Name.At); entity != nil {
			c.details(entity, entry.Value)
		}
	}
	c.typedConstants()
	c.declareFunctions()
	// Only now, since an expression may reach into any entity.
	for _, entry := range c.policy.Functions {
		c.scope.CheckFunction(entry.Name.Text)
	}
	for _, entry := range c.policy.EntityDetails {
		if entity := c.entities[entry.Name.Text]; entity != nil {
			c.expressions(entity, entry.Value)
		}
	}
	return entities
}

func (c *checker) memberName(namespace string, name ir.Name, what string) {
	c.valueName(name, what)
	if _, taken := c.scope.Constants[namespace+name.Text]; taken {
		c.diags.Errorf(name.At, "%s is also the name of a constant", name.Text).WithFix("rename one of them")
	}
}

func (c *checker) newField(name string, typ *ir.Type) *eval.Field {
	field := &eval.Field{Name: name, Type: typ, Path: []string{name}}
	for typ != nil && typ.Elem != nil {
		typ = typ.Elem
	}
	if typ != nil && typ.Arms != nil {
		field.Record = c.either(typ)
		if field.Record == nil {
			field.Type = nil
		}
	} else if typ != nil && typ.Kind == ir.RecordType {
		if record := c.entity(typ.Word, typ.At); record != nil {
			field.Record = record.Entity
		} else {
			field.Type = nil
		}
	}
	return field
}

// nesting returns how deep an entity's values go, and cuts off any field that
// leads back to it or past the limit.
func (c *checker) nesting(entity *eval.Entity, depths map[*eval.Entity]int, above int) int {
	const open = -1
	if depth, seen := depths[entity]; seen {
		return depth
	}
	depths[entity] = open
	deepest := 0
	for _, field := range entity.Fields {
		depth := 0
		for typ := field.Type; typ != nil; typ = typ.Elem {
			depth++
		}
		inner := 0
		if field.Record != nil && above <= ir.MaxNesting {
			inner = c.nesting(field.Record, depths, above+depth)
		}
		switch {
		case inner == open:
			c.diags.Errorf(field.Type.At, "%s would contain itself", field.Record.Name).WithFix("a record cannot be recursive: declare each level that rules need")
		case depth+inner > ir.MaxNesting+1 || above > ir.MaxNesting && field.Type != nil:
			c.diags.Errorf(field.Type.At, "types are nested deeper than the limit of %d", ir.MaxNesting)
		default:
			deepest = max(deepest, depth+inner)
			continue
		}
		field.Type, field.Record = nil, nil
	}
	depths[entity] = deepest
	return deepest
}

func (c *checker) ownField(entity *Entity, name ir.Name) *eval.Field {
	field := entity.Field(name.Text)
	if field == nil {
		c.diags.Errorf(name.At, "%s has no field %s", entity.Name, plain.Quoted(name.Text))
	}
	if field == nil || field.Type == nil {
		return nil
	}
	return field
}

func (c *checker) details(entity *Entity, details *ir.EntityDetails) {
	entity.KnownKeys = details.KnownKeys
	if details.In.Given() {
		entity.In = c.glob(details.In)
	}
	for _, from := range details.From {
		if field := c.ownField(entity, from.Name); field != nil {
			field.Path, field.From = c.path(from.Value), true
		}
	}
	for _, let := range details.Lets {
		c.memberName(ir.Namespace(entity.Name), let.Name, "a named expression")
		if entity.Has(let.Name.Text) {
			c.diags.Errorf(let.Name.At, "%s is also a field", let.Name.Text)
		}
		entity.AddLet(let.Name.Text, let.Value)
	}
	if !details.Key.Given() {
		return
	}
	entity.Key = c.ownField(entity, details.Key)
	if key := entity.Key; key != nil && (key.Type.Optional || !key.Type.Textual() && key.Type.Kind != ir.IntegerType) {
		c.diags.Errorf(details.Key.At, "a key must be text, an identifier or an integer, and not optional")
	}
}

// path splits at each dot that has no backslash before it.
func (c *checker) path(from ir.Name) []string {
	const escapedDot = "\x00"
	if from.Text == "." {
		return []string{""}
	}
	keys := strings.Split(strings.ReplaceAll(from.Text, `\.`, escapedDot), ".")
	switch {
	case slices.Contains(keys, "") || strings.Contains(from.Text, escapedDot):
		c.diags.Errorf(from.At, "this path has an empty key").WithFix(`write keys between single dots, and a dot inside a key as \.`)
	case strings.ContainsAny(from.Text, "[*") || keys[0] == "$":
		c.diags.Errorf(from.At, "a path is keys and positions between dots").WithFix(`write "items.0.name" for one element, or read the list as a sequence(…)`)
	case len(keys) > ir.MaxNesting:
		c.diags.Errorf(from.At, "this path is deeper than the limit of %d", ir.MaxNesting)
	}
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, escapedDot, ".")
	}
	return keys
}

func (c *checker) expressions(entity *Entity, details *ir.EntityDetails) {
	for _, let := range details.Lets {
		c.scope.CheckLet(entity.Entity, let.Name.Text)
	}
	if !details.When.Given() {
		return
	}
	entity.When = c.scope.Condition(entity.Entity, details.When)
	if entity.When != nil && entity.When.Joins() {
		c.diags.Errorf(details.When.At, "when sees one document, and not the others").WithFix("move this to a constraint's applies_when")
	}
	if entity.When != nil && entity.When.OverTime() {
		c.diags.Errorf(details.When.At, "when sees one document, and has no history").WithFix("move this to a constraint's applies_when")
	}
}

// finishEntities runs once every expression has claimed its slots.
func (c *checker) finishEntities() {
	for _, entry := range c.policy.Entities {
		entity := c.entities[entry.Name.Text]
		identify(entity)
		entity.Unguarded = make([]*eval.Expr, len(entity.Constraints))
		for i, constraint := range entity.Constraints {
			if constraint.AppliesWhen == nil && constraint.ReadyWhen == nil && constraint.Waivers == nil {
				entity.Unguarded[i] = constraint.Holds
			}
		}
	}
	c.defaults()
}

// identify chooses the fields that tell a reader which instance this is.
func identify(entity *Entity) {
	add := func(field *eval.Field) bool {
		if field == nil || field.Type == nil || !isScalar(field.Type) {
			return false
		}
		entity.Use(field)
		if !slices.Contains(entity.Identity, field) {
			entity.Identity = append(entity.Identity, field)
		}
		return true
	}
	if entity.When != nil {
		for _, field := range entity.When.Fields()[:min(3, len(entity.When.Fields()))] {
			add(field)
		}
	}
	if add(entity.Key) {
		entity.Label = entity.Key
		return
	}
	if !add(entity.Field("session_id")) && len(entity.Constraints) > 0 {
		add(&eval.Field{Name: "session_id", Path: []string{"session_id"}, Type: &ir.Type{Kind: ir.ScalarType, Optional: true}})
	}
	if name := entity.Field("name"); add(name) {
		entity.Label = name
	}
}
