package lang_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expr-lang/expr"

	"continuum/lang"
	"continuum/lang/diag"
)

func randomCondition(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth > 0 && random.IntN(4) > 0 {
		return pick("", "not ") + "(" + randomCondition(random, depth-1) + pick(" and ", " or ") + randomCondition(random, depth-1) + ")"
	}
	n, op := func() string { return pick("-1", "0", "1", "2", "3", "4") }, pick(" < ", " <= ", " > ", " >= ", " == ", " != ")
	return pick("a"+op+n(), n()+op+"a", "a"+op+"1.5", "x"+op+pick("0", "0.5", "1"), "a + b"+op+n(), "a - b"+op+"b", "a"+op+"b", "ok", "ok == false",
		"a in ["+n()+", "+n()+"]", "b not in "+n()+".."+n(), "stage"+pick(" == ", " != ")+pick(`"p"`, `"q"`))
}

// Each state of the entity is tried with expr itself; x stands for its whole range by five points.
func TestWarningsOfSettledRulesAreTrue(t *testing.T) {
	random, warned := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 400 {
		first, second := randomCondition(random, 2), randomCondition(random, 2)
		var seen [2][2]bool // by the result of each rule
		program, err := expr.Compile("[" + first + " ? 1 : 0, " + second + " ? 1 : 0]")
		for i := 0; err == nil && i < 4*2*5*2*2; i++ {
			var results any
			if results, err = expr.Run(program, map[string]any{
				"a": i % 4, "b": 1 + i/4%2, "x": float64(i/8%5) / 4, "ok": i/40%2 == 0, "stage": []string{"p", "q"}[i/80],
			}); err == nil {
				seen[results.([]any)[0].(int)][results.([]any)[1].(int)] = true
			}
		}
		compiled, failure := lang.Compile("random.pi", fmt.Appendf(nil, `domain d { audit_interval: 1 day }
			entity E { a: integer(0 .. 3)  b: integer(1 .. 2)  x: range(0 .. 1)  ok: boolean  stage: one_of("p", "q") }
			constraint First { priority: low  on_violation: warn  rule: E must satisfy %s }
			constraint Second { priority: low  on_violation: warn  rule: E must satisfy %s }
			enforce { entity: E  constraints: [First, Second] }
			arbiter A { never_acceptable: ["constraint_removal"] }`, first, second), lang.Options{})
		if err != nil || failure != nil {
			t.Fatal(err, failure)
		}
		for _, d := range compiled.Warnings {
			gives := func(result int) bool { return seen[0][result] || seen[1][result] }
			if strings.HasPrefix(d.Message, "First") {
				gives = func(result int) bool { return seen[result][0] || seen[result][1] }
			}
			warned[d.ID]++
			if map[string]bool{"never-fails": gives(0), "never-passes": gives(1), "conflicting-rules": seen[1][1]}[d.ID] {
				t.Errorf("%s, of\n%s\n%s", d.Message, first, second)
			}
		}
	}
	if len(warned) != 3 {
		t.Errorf("got only %v", warned)
	}
}

func TestEditsMendWhatTheyAreFor(t *testing.T) {
	const sound = `domain d { audit_interval: 1 day }
entity Order { total: number  stage: one_of("in progress", "shut") }
constraint Cap { priority: high  rule: Order.total must remain < 5  on_violation: escalate  escalation { at 2 violations: escalate } }
constraint Open { priority: low  rule: Order must satisfy stage == "in progress" or total>1  on_violation: flag  message: "It is {stage}." }
enforce { entity: Order  constraints: [Cap, Open] }
arbiter Owners { never_acceptable: ["constraint_removal"] }
`
	for right, wrong := range map[string]string{
		"high": "hihg", "Order.total": "Order.totl", "total: number": "total: float", `== "in progress"`: `== "in progres"`, "total>1": "totl>1",
		"{stage}": "{stag}", "priority: low": "prority: low", "[Cap, Open]": "[Cap]", "Cap, ": "Capp, ", "removal": "removel", "entity: Order": "entity: Ordr",
		"violations: escalate": "violations: warn", `removal"`: `removal" , "constraint_removal"`,
	} {
		source := []byte(strings.ReplaceAll(strings.Replace(sound, right, wrong, 1), "\n", "\r\n"))
		var edits []diag.Edit
		for _, d := range diagnosticsOf(t, "edit.pi", source) {
			edits = append(edits, d.Edits...)
		}
		if got, err := lang.Rewrite(source, edits...); err != nil || string(got) != strings.ReplaceAll(sound, "\n", "\r\n") {
			t.Errorf("%s: %v\n%s", wrong, err, got)
		}
	}
}
