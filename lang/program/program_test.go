package program_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/lang"
	"continuum/lang/ir"
	"continuum/lang/program"
)

func compile(t *testing.T, source string) *program.Program {
	t.Helper()
	compiled, err := lang.Compile("p.pi", []byte(source), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestAShortPolicyEnforcesEachConstraintWithTheDefaults(t *testing.T) {
	compiled := compile(t, `entity E { n: integer }
		constraint First { rule: E.n must remain <= 5 }
		constraint Second { priority: low  rule: E must satisfy n > 0  on_violation: warn }
		enforce { entity: E  constraints: [Second] }`)
	var got []string
	for _, c := range compiled.Entities[0].Constraints {
		got = append(got, c.Name+" "+c.Priority.String()+" "+c.OnViolation.Text)
	}
	if want := []string{"Second low warn", "First medium flag"}; !slices.Equal(got, want) || len(compiled.Warnings) > 0 {
		t.Errorf("got %v with the warnings %v, want %v", got, compiled.Warnings, want)
	}
}

func TestOnlyTheFieldsThatAreReadGetSlots(t *testing.T) {
	compiled := compile(t, `entity E { id: text key  unread: text  n: integer  parts: sequence(Part) }
		entity Part { size: integer  colour: text }
		fn large(part: Part) = part.size > 1
		constraint C { rule: E must satisfy n > 0 and any(parts, large(#)) }`)
	for i, want := range [][]string{{"n", "parts", "id"}, {"size"}} {
		var got []string
		for _, field := range compiled.Entities[i].Read {
			got = append(got, field.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s reads %v, want %v", compiled.Entities[i].Name, got, want)
		}
	}
}

func TestAConstraintIsLoweredWithItsStepsInOrder(t *testing.T) {
	c, entity := compile(t, `entity E { n: integer }
		constraint C {
			rule: E must satisfy sum_over(n, "this week") < 5  decay_check: 2 hours  message: "n is {n}, {{sic}}"
			escalation { at 5 violations: freeze  at 2 consecutive violations: escalate }
		}`).Constraint("C")
	if entity.Name != "E" || !c.ReadsHistory() || c.DecayCheck != 2*time.Hour {
		t.Errorf("got %+v", c)
	}
	if len(c.Steps) != 2 || c.Steps[0].At != 2 || !c.Steps[0].Consecutive || c.Steps[1].Action.Effects != program.Freeze {
		t.Errorf("got the steps %+v", c.Steps)
	}
	if len(c.Message) != 2 || c.Message[0].Value.Text != "n" || c.Message[1].Text != ", {sic}" {
		t.Errorf("got the message %+v", c.Message)
	}
}

// Source cannot make these mistakes, but an IR file that was edited can.
func TestIRIsCheckedAsStrictlyAsSource(t *testing.T) {
	encoded, err := ir.Encode(compile(t, `use "pack:dockerfile" { waive NoSSH until "2030-01-31" because "a bastion" }
		const ports: sequence(integer) = [22]
		fn twice(factor: integer) = factor * 2
		entity E { n: integer }
		constraint C { rule: E must satisfy twice(n) in ports }`).IR)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{`"2030-01-31"`, `"2030-13-31"`, "not a date"},
		{`"a bastion"`, `""`, "needs a reason"},
		{`"factor * 2"`, `"twice(factor)"`, "cannot recurse"},
		{`"factor * 2"`, `"n * 2"`, `no parameter "n"`},
		{`"ports": "sequence(integer)"`, `"ports": "sequence(boolean)"`, "does not fit ports"},
		{`"ports": "sequence(integer)"`, `"gone": "integer"`, "no constant named gone"},
		{`"dockerfile.NoSSH": {`, `"Docker File.NoSSH": {`, "PascalCase"},
		{`"kind": "expression_rule"`, `"kind": "range_rule"`, `needs "lo"`},
	} {
		if !strings.Contains(string(encoded), c[0]) {
			t.Fatalf("the IR lacks %s", c[0])
		}
		_, err := lang.Compile("p.json", []byte(strings.Replace(string(encoded), c[0], c[1], 1)), lang.Options{})
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %.300v, want %s", c[1], err, c[2])
		}
	}
}

func TestCallsThatDoubleAtEachLevelAreRefused(t *testing.T) {
	source, name := "fn f(n: integer) = n + 1\n", "f"
	for range 40 {
		source += "fn " + name + "f(n: integer) = " + name + "(n) + " + name + "(n)\n"
		name += "f"
	}
	if _, err := lang.Compile("p.pi", []byte(source), lang.Options{}); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %.300v", err)
	}
}
