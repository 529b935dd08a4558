package production

import (
	"errors"
	"fmt"
	"slices"

	"continuum/adapters/internal/evidence"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
	"continuum/resolver/reach"
)

// A view is an observation, read against the registry.
type view struct {
	reach.Sighting
	values map[string]value.Value
}

// viewOf takes silence about a complete dimension for a field's default, or else false or 0.
func viewOf(model *reach.Model, o *Observation) (_ *view, err error) {
	v := &view{values: map[string]value.Value{}}
	for _, dimension := range o.Scope.Complete {
		if err := evidence.OneOf("a complete dimension", dimension, "facts", "resources"); err != nil {
			return nil, err
		}
	}
	for _, field := range model.Registry.Fields {
		dimension := "facts"
		if field.Type.Kind == ir.IntegerType {
			dimension = "resources"
		}
		switch zero := eval.Decode(0, field.Type); {
		case !slices.Contains(o.Scope.Complete, dimension):
		case field.Default.Usable():
			v.values[field.Name] = field.Default
		case field.Type.Choices == nil && field.Type.Admits(zero):
			v.values[field.Name] = zero
		}
	}
	for name, seen := range o.State {
		v.values[name] = seen.Value
	}
	v.Sighting, err = model.Sight(v.values)
	return v, err
}

// A probe is a Target that has been checked against the registry.
type probe struct {
	key  string
	test func(*view) eval.Truth
}

func probeOf(model *reach.Model, t Target) (probe, error) {
	switch t.Kind {
	case "goal":
		if goal := model.Registry.Goal(t.Goal); goal != nil {
			return probe{"goal:" + t.Goal, func(v *view) eval.Truth { return model.Meets(goal, v.Sighting) }}, nil
		}
		var names []string
		for _, goal := range model.Registry.Goals {
			names = append(names, goal.Name)
		}
		return probe{}, reach.NoSuch(model.Registry.Name, "goal", t.Goal, names)
	case "fact":
		if !t.Value.Usable() {
			return probe{}, errors.New("a fact needs atomKey and value")
		}
		_, err := model.Sight(map[string]value.Value{t.Fact: t.Value.Value})
		return fieldProbe(fmt.Sprintf("fact:%s=%s", t.Fact, t.Value), t.Fact, func(seen value.Value) bool { return value.Equal(seen, t.Value.Value) }), err
	case "resource":
		return resourceProbe(model, t)
	}
	return probe{}, evidence.OneOf("a target's kind", t.Kind, "goal", "fact", "resource")
}

func resourceProbe(model *reach.Model, t Target) (probe, error) {
	place, err := model.PlaceOf(t.Resource)
	if err != nil {
		return probe{}, err
	}
	if t.Amount.Kind() == value.Text {
		t.Amount.Value = value.ParseNumber(t.Amount.Text())
	}
	if model.Registry.Fields[place].Type.Kind != ir.IntegerType || t.Amount.Kind() != value.Number {
		return probe{}, errors.New("a resource needs the resourceKey of an integer field, and a number in amountMinor")
	}
	return fieldProbe(fmt.Sprintf("resource:%s:%s:%s", t.Resource, t.Compare, t.Amount), t.Resource, func(seen value.Value) bool {
		order := value.Compare(seen, t.Amount.Value)
		return order == 0 || order > 0 && t.Compare == "gte" || order < 0 && t.Compare == "lte"
	}), evidence.OneOf("compare", t.Compare, "gte", "lte", "eq")
}

func fieldProbe(key, field string, holds func(value.Value) bool) probe {
	return probe{key, func(v *view) eval.Truth {
		switch seen, known := v.values[field]; {
		case !known:
			return eval.Unknown
		case holds(seen):
			return eval.True
		}
		return eval.False
	}}
}
