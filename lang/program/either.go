package program

import (
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// either returns the record through which an either(..) is read, or nil after an
// error. It has an optional field for each arm, in the slot of the same index.
// The record is named as the type is written, so equal types share it.
func (c *checker) either(typ *ir.Type) *eval.Entity {
	typ.Word = (&ir.Type{Arms: typ.Arms}).String()
	if record := c.scope.Entities[typ.Word]; record != nil {
		return record
	}
	record := eval.NewEntity(typ.Word)
	for _, arm := range typ.Arms {
		optional := *arm
		optional.Optional = true
		field := c.newField(arm.ArmName(), &optional)
		if field.Type == nil {
			return nil
		}
		record.AddField(field)
		record.Use(field)
	}
	c.scope.Entities[typ.Word] = record
	return record
}

// fitArm lays a literal out as the arm of an either(..) that takes it.
func (d defaulter) fitArm(v value.Value, arm int, record *eval.Entity) (value.Value, error) {
	slots := make([]value.Value, len(record.Read))
	for i := range slots {
		slots[i] = value.OfNil()
	}
	fitted, err := d.fit(v, record.Read[arm].Type, record.Read[arm].Record)
	slots[arm] = fitted
	if fitted.Flawed() {
		return value.OfRecord(slots).WithFlaw(), err
	}
	return value.OfRecord(slots), err
}
