package program

import (
	"fmt"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// scalarAs reads a literal as a scalar type, or returns an unusable Value.
func scalarAs(v value.Value, typ *ir.Type) value.Value {
	switch kind := v.Kind(); {
	case typ.Kind == ir.BooleanType && kind == value.Bool, typ.Kind == ir.NumberType && kind == value.Number, typ.Textual() && kind == value.Text:
		return v
	case typ.Kind == ir.IntegerType && kind == value.Number:
		if n, whole := v.Int(); whole {
			return value.OfInt(n)
		}
	case typ.Kind == ir.ScalarType && (kind == value.Number || kind == value.Bool):
		return value.OfText(string(ir.AppendJSON(nil, v)))
	case typ.Kind == ir.TimestampType:
		if t, ok := eval.ParseDate(v.Text()); ok {
			return value.OfTime(t)
		}
	}
	return value.Value{}
}

// operand reads a literal that a field is compared with. The result is
// unusable after an error.
func (c *checker) operand(literal ir.Literal, field *eval.Field, typ *ir.Type) value.Value {
	if !literal.Value.Usable() {
		return literal.Value
	}
	v := scalarAs(literal.Value, typ)
	switch {
	case !v.Usable():
		d := c.diags.Errorf(literal.At, "%s is %s, and %s is not", field.Name, plain.Shorten(typ.String()), show(literal.Value))
		if typ.Textual() && literal.Value.Kind() < value.Text {
			d.Fix = "put it in double quotes"
		}
	case typ.Choices != nil && !typ.Admits(v):
		c.scope.NotAChoice(literal.At, v.Text(), typ)
		return value.Value{}
	}
	return v
}

func show(v value.Value) string { return plain.Shorten(string(ir.AppendJSON(nil, v))) }

// defaults gives fields their defaults, laid out as decoded values are.
func (c *checker) defaults() {
	d := c.newDefaulter()
	for _, field := range d.fields {
		d.of(field)
	}
}

func (c *checker) newDefaulter() defaulter {
	d := defaulter{checker: c, pending: map[*eval.Field]ir.Literal{}}
	for _, entry := range c.policy.EntityDetails {
		entity := c.entities[entry.Name.Text]
		for _, given := range entry.Value.Defaults {
			if entity == nil {
				break
			}
			if field := c.ownField(entity, given.Name); field != nil {
				d.pending[field], d.fields = given.Value, append(d.fields, field)
			}
		}
	}
	return d
}

// A defaulter works on demand, since a record's default uses its fields' own.
type defaulter struct {
	*checker
	fields  []*eval.Field // that have a default, as declared
	pending map[*eval.Field]ir.Literal
}

func (d defaulter) of(field *eval.Field) value.Value {
	literal, waiting := d.pending[field]
	delete(d.pending, field)
	if waiting && literal.Value.Usable() {
		var err error
		if field.Default, err = d.fit(literal.Value, field.Type, field.Record); err != nil {
			d.diags.Errorf(literal.At, "this default does not fit %s: %v", field.Name, err)
		} else {
			field.Default = field.Default.AsDefault()
		}
	}
	return field.Default
}

func (d defaulter) fit(v value.Value, typ *ir.Type, record *eval.Entity) (value.Value, error) {
	var parts []value.Value
	switch {
	case typ.Kind == ir.AnyType:
		return value.OfText(string(ir.AppendJSON(nil, v))), nil
	case typ.Arm(v.Kind()) >= 0:
		return d.fitArm(v, typ.Arm(v.Kind()), record)
	case typ.TakesOne() && v.Kind() != value.List:
		return d.fit(value.OfList([]value.Value{v}), typ, record)
	case typ.Kind == ir.SequenceType && v.Kind() == value.List:
		for _, item := range v.Items() {
			fitted, err := d.fit(item, typ.Elem, record)
			if err != nil {
				return fitted, err
			}
			parts = append(parts, fitted)
		}
		return value.OfList(parts), nil
	case typ.Kind == ir.MapType && v.Kind() == value.Map:
		for _, entry := range v.Entries() {
			fitted, err := d.fit(entry.Value, typ.Elem, record)
			if err != nil {
				return fitted, err
			}
			parts = append(parts, entry.Key, fitted)
		}
		return value.OfMap(parts), nil
	case typ.Kind == ir.RecordType && typ.Arms == nil && v.Kind() == value.Map:
		return d.fitRecord(v, record)
	}
	if fitted := scalarAs(v, typ); fitted.Usable() && typ.Admits(fitted) {
		return fitted, nil
	}
	return value.Value{}, fmt.Errorf("%s is not %s", show(v), plain.Shorten(typ.String()))
}

func (d defaulter) fitRecord(v value.Value, record *eval.Entity) (value.Value, error) {
	given := map[*eval.Field]value.Value{}
	for _, entry := range v.Entries() {
		field := record.Field(entry.Key.Text())
		if field == nil || field.Type == nil {
			return value.Value{}, fmt.Errorf("%s has no field %s", record.Name, show(entry.Key))
		}
		fitted, err := d.fit(entry.Value, field.Type, field.Record)
		if err != nil {
			return fitted, err
		}
		given[field] = fitted
	}
	slots := make([]value.Value, len(record.Read))
	for slot, field := range record.Read {
		slots[slot] = given[field]
		if !slots[slot].Usable() {
			slots[slot] = d.of(field)
		}
		if !slots[slot].Usable() && field.Type.Optional {
			slots[slot] = value.OfNil()
		}
	}
	// As in a document, a field that is left out is missing to the rules that need it.
	for _, slot := range slots {
		if slot.Flawed() {
			return value.OfRecord(slots).WithFlaw(), nil
		}
	}
	return value.OfRecord(slots), nil
}
