package snapshot

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/lang/value"
)

// planFor compiles entities, and a constraint for each "Entity must ..." rule.
func planFor(t testing.TB, entities string, rules ...string) *Plan {
	t.Helper()
	source := "domain d { audit_interval: 1 day }\narbiter A { never_acceptable: [\"constraint_removal\"] }\n" + entities + "\n"
	for i, rule := range rules {
		source += fmt.Sprintf("constraint C%d {\n priority: low\n rule: %s\n on_violation: warn\n}\nenforce { entity: %s  constraints: [C%[1]d] }\n",
			i, rule, strings.Fields(rule)[0])
	}
	compiled, err := lang.Compile("test.pi", []byte(source), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return NewPlan(compiled)
}

// show writes a value briefly. A "!" follows one that is outside its type, or
// that holds one that is unusable.
func show(v value.Value) string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, show(item))
	}
	for _, entry := range v.Entries() {
		parts = append(parts, entry.Key.Text()+":"+show(entry.Value))
	}
	shown := map[value.Kind]string{
		value.Absent: "absent", value.Null: "null", value.Ambiguous: "ambiguous", value.Misspelt: "misspelt", value.Nil: "nil",
		value.Blocked: "blocked " + v.Raw(), value.Unreadable: "unreadable " + v.Raw(),
		value.Bool: fmt.Sprint(v.Bool()), value.Text: "'" + v.Text() + "'", value.Number: string(value.AppendNumber(nil, numberOrZero(v))),
		value.List: "[" + strings.Join(parts, " ") + "]", value.Map: "{" + strings.Join(parts, " ") + "}", value.Record: "(" + strings.Join(parts, " ") + ")",
	}[v.Kind()]
	if v.Usable() && v.Flawed() {
		shown += "!"
	}
	return shown
}

func numberOrZero(v value.Value) value.Value {
	if v.Kind() != value.Number {
		return value.OfInt(0)
	}
	return v
}

// outcome is the slots of each snapshot, or the error with its line and column.
func outcome(d *Decoder, document, entity string) string {
	snapshots, err := d.Decode([]byte(document), entity)
	if bad, ok := errors.AsType[*Error](err); ok {
		place := bad.Position([]byte(document))
		return fmt.Sprintf("%d:%d: %v", place.Line, place.Column, err)
	} else if err != nil {
		return err.Error()
	}
	var shown []string
	for _, s := range snapshots {
		for i, slot := range s.Slots {
			if s.Entity.Read[i].Name != "session_id" { // always read, for the trace's header
				shown = append(shown, show(slot))
			}
		}
	}
	return strings.Join(shown, ", ")
}

// expect decodes three times: on a new decoder, while it learns its trails, and along them.
func expect(t *testing.T, plan *Plan, document, entity, want string) {
	t.Helper()
	d := plan.NewDecoder()
	for pass := range 3 {
		if got := outcome(d, document, entity); got != want {
			t.Errorf("pass %d of %.200s\n got %.200s\nwant %s", pass, document, got, want)
			return
		}
	}
}
