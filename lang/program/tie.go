package program

import (
	"maps"
	"slices"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
)

func (c *checker) registryRule(rule *Rule, source *ir.Rule, entity *Entity) {
	name := source.Registry
	r := c.registries[name.Text]
	if r == nil && !c.Excused.Has("registry", name.Text) {
		fix := c.diags.DidYouMean(name.Text, maps.Keys(c.registries))
		if source.Kind == ir.ReachabilityRule && !source.Goal.Given() {
			fix = "name the registry too: must keep Registry." + plain.Shorten(name.Text) + " reachable"
		}
		c.diags.Errorf(name.At, "there is no registry named %s", plain.Shorten(name.Text)).WithFix(fix)
	}
	if r == nil || r.readings == nil {
		return
	}
	c.tie(r, entity, source.Ref)
	rule.Registry, rule.Goal = r, r.Goal(source.Goal.Text)
	if source.Kind != ir.ReachabilityRule || rule.Goal != nil || !source.Goal.Given() && len(r.Endings()) > 0 {
		return
	}
	goals := maps.Keys(r.IR.Goals.ByName())
	if !source.Goal.Given() {
		c.diags.Errorf(name.At, "%s has no ending, so must keep needs one of its goals", r.Name).WithFix("write must keep " + r.Name + ".Goal reachable")
	} else {
		c.diags.Errorf(source.Goal.At, "%s has no goal %s", r.Name, plain.Shorten(source.Goal.Text)).WithFix(c.diags.DidYouMean(source.Goal.Text, goals))
	}
}

// tie lets a snapshot of an entity stand for a state of a registry. Each field
// of the state is read from the entity's field or named expression of that name,
// so a save file needs no more than an entity that describes it.
func (c *checker) tie(r *Registry, entity *Entity, ref ir.Name) {
	if r.readings[entity] != nil {
		return
	}
	if fired := entity.Field("fired"); fired != nil && fired.Type != nil && fired.Type.Kind == ir.MapType && fired.Type.Elem.Kind == ir.IntegerType {
		entity.Use(fired)
		entity.Fired = fired
	}
	reading := make([]*eval.Expr, len(r.Fields))
	var missing []string
	for i, field := range r.Fields {
		name, text := field.Name, field.Name
		if field.Set != nil {
			name, text = field.Set.Name, memberTest(field)
		}
		if !entity.Has(name) {
			missing = slices.Compact(append(missing, name))
			continue
		}
		mark := c.diags.Mark()
		reading[i] = c.scope.ValueFor(entity.Entity, field, ir.Name{Text: text, At: ref.At})
		for _, d := range c.diags.Since(mark) {
			d.Message = entity.Name + "." + field.Name + " does not fit " + r.Name + ", where " + d.Message
		}
		if reading[i] != nil && reading[i].OverTime() {
			c.diags.Errorf(ref.At, "%s.%s reads history, and a state is one moment", entity.Name, field.Name)
		}
	}
	r.readings[entity] = reading
	if missing != nil {
		c.diags.Errorf(ref.At, "%s lacks %s, which the state of %s has", entity.Name, plain.Shorten(english.List(missing)), r.Name).
			WithFix("declare each as a field, or work it out: let " + missing[0] + " = …")
	}
}
