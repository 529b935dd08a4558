package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/analysis"
)

var rounds = flag.Int("rounds", 300, "how many random policies to mutate")

// policyOf has an arbiter that accepts every class but a relaxation and a removal.
func policyOf(fields, constraint, more string) string {
	accepted := slices.DeleteFunc(program.ChangeClasses(), func(class string) bool { return class == "threshold_relaxation" || class == "constraint_removal" })
	return fmt.Sprintf("domain d { audit_interval: 1 day }\nentity E {\n%s\n}\nconstraint C { priority: low  on_violation: flag\n%s\n}\n"+
		"enforce { entity: E  constraints: [C] }\narbiter A { acceptable_evolution: [\"%s\"] }\n%s", fields, constraint, strings.Join(accepted, `", "`), more)
}

// A genome makes a policy from a list of choices, so that changing one is a mutation.
type genome struct {
	choices []int
	at      int
	exact   bool // it used nothing but sums and the fixed forms
}

func (g *genome) of(options ...string) string {
	g.at++
	return options[g.choices[g.at%len(g.choices)]%len(options)]
}

func (g *genome) number() string { return g.of("0", "1", "2", "3", "1.5", "k") }
func (g *genome) order() string  { return g.of("<", "<=", ">", ">=") }

func (g *genome) sum() string {
	return g.of("a", "b", "a + b", "a - b", "2 * a + b", "n", "(b ?? 1)", "a + b / 2", "min(a, b)", "abs(a - 2)", "(f ? a : 2)")
}

func (g *genome) test() string {
	simple := g.of(g.sum()+" "+g.of(g.order(), g.order(), "==", "!=")+" "+g.number(), g.sum()+" "+g.order()+" "+g.number(),
		g.of("f", "not f", `s == "x"`, `s != "y"`, `s in ["x", "y"]`, "b == nil", "a in 1..2"))
	hard := g.of("a * b", "previous(a)", `sum_over(a, "`+g.of("1 hour", "1 day")+`")`, "len(xs)", "3 / a", "count(xs, .v > 1)") + " " + g.order() + " " + g.number()
	loop := g.of("all", "any", "none") + "(xs, " + g.of(".v", ".v + a", ".w") + " " + g.order() + " " + g.number() + ")"
	return g.of(simple, simple, simple, simple, hard, loop)
}

func (g *genome) condition() string {
	a, b := g.test(), g.test()
	return g.of(a, a, a+" and "+b, a+" or "+b, "not ("+a+")")
}

func (g *genome) policy() string {
	g.at = 0
	fields := "a: " + g.of("integer(0 .. 3)", "integer(0 .. 2)", "integer", "integer(0 .. 3) = 1", "integer(0 .. 3) = 3") +
		"\nb: " + g.of("integer(0 .. 3)", "optional integer(0 .. 3)", "range(0 .. 3)", "number", `integer(0 .. 3) from "a"`, "integer(1 .. 3) = 2") +
		"\nf: " + g.of("boolean", "boolean = true", "boolean = false", "optional boolean") +
		"\ns: " + g.of(`one_of("x", "y")`, `one_of("x", "y", "z")`, "text", `text = "x"`) +
		"\nxs: " + g.of("sequence(R)", "sequence(R) = []") + "\nlet n = " + g.of("a + 1", "a", "a + b", "3 - a")
	subject := "E." + g.of("a", "b", "n")
	rule := g.of(
		"E must satisfy "+g.condition(), "E must satisfy "+g.condition(), "E must satisfy "+g.condition(), "E must satisfy "+g.condition(),
		subject+" must remain "+g.order()+" "+g.of(g.number(), "E.b"),
		subject+" must remain within range("+g.of("0", "1")+" .. "+g.of("1", "2", "k")+")",
		subject+" must remain below "+g.number(), g.of(subject+" must equal "+g.of("1", "2"), "E.f must equal true"),
		"if "+subject+" "+g.order()+" "+g.number()+" then require "+g.of("one", "two")+" before x", "E.s must match mapped_values")
	guard := g.of("", "", "applies_when: "+g.test(), "ready_when: "+g.test())
	more := "const k = " + g.of("1", "2", "3") + "\nentity R { v: " + g.of("integer", "integer(0 .. 2)", "integer = 0") + "\nlet w = " + g.of("v", "v + 1") +
		" }\nmap M { target: E.s  triggers: [\"t\"]  maps_to: " + g.of(`"x"`, `"y"`) + " }\n" + g.of("", `map N { target: E.s  triggers: ["t"]  maps_to: "y" }`)
	g.exact = !slices.ContainsFunc([]string{"xs", "previous", "_over", "a * b", "3 / a"}, func(word string) bool { return strings.Contains(rule+guard, word) })
	g.exact = g.exact && !strings.Contains(fields, "b: number") // a sum of those may have no finite result
	return policyOf(fields, "rule: "+rule+"\n"+guard, more)
}

// snapshots returns every snapshot over small domains, of the fields that some constraint reads.
func snapshots(policies ...*program.Program) []string {
	read, overTime := map[string]bool{}, false
	for _, p := range policies {
		overTime = overTime || p.Entities[0].Constraints[0].ReadsHistory()
		for _, field := range p.Entities[0].Read {
			read[field.Path[0]] = true
		}
	}
	states := []string{`"id": 1`}
	for _, field := range [][]string{
		{"a", "-1", "0", "1", "2", "3", "4", "1.5"}, {"b", "-1", "0", "1", "2", "3", "4", "0.5"}, {"f", "true", "false", "7"}, {"s", `"x"`, `"y"`, `"z"`, `"w"`},
		{"xs", "[]", `[{"v": 0}]`, `[{"v": 3}]`, `[{"v": 1}, {"v": 2}]`, `[{}]`, `[{"v": 2}, {}]`},
	} {
		for i, before := 0, len(states); i < before && read[field[0]]; i++ {
			for _, v := range field[1:] {
				states = append(states, fmt.Sprintf(`%s, "%s": %s`, states[i], field[0], v))
			}
		}
	}
	envelopes := []string{`, "history": []`, `, "history": [], "completed": ["one"]`}
	if overTime {
		envelopes = append(envelopes, "", `, "history": [{"timestamp": "2025-01-01T09:00:00Z", "entity_state": {"a": 2}}]`, `, "history": [{"timestamp": "2025-01-01T11:30:00Z", "entity_state": {"a": 0}}]`)
	}
	var all []string
	for _, state := range states {
		for _, more := range envelopes {
			all = append(all, `{"trigger_type": "event", "entity": "E", "timestamp": "2025-01-01T12:00:00Z", "entity_state": {`+state+"}"+more+"}")
		}
	}
	return all
}

// grade is 2 for a violation, 1 for a suspension and 0 for a pass, of one constraint or with no name of any.
func grade(t *testing.T, r *resolver.Resolver, document []byte, constraint string) (worst int, flawed bool) {
	resolutions, err := r.Resolve(document, resolver.Options{})
	if err != nil {
		t.Fatalf("%s: %v", document, err)
	}
	for _, resolution := range resolutions {
		flawed = flawed || resolution.Snapshot.Flawed
		for i, result := range resolution.Results {
			if constraint == "" || resolution.Constraint(i).Name == constraint {
				worst = max(worst, map[resolver.Status]int{resolver.Violated: 2, resolver.Suspended: 1}[result.Status])
			}
		}
	}
	return worst, flawed
}

func examplesAreReal(t *testing.T, old, next *program.Program, report *analysis.Report) {
	t.Helper()
	for _, change := range report.Changes {
		if change.Class != analysis.Relaxation && change.Counterexample == nil {
			continue
		}
		before, _ := grade(t, resolver.New(old).NewResolver(), change.Counterexample, change.Constraint)
		if after, _ := grade(t, resolver.New(next).NewResolver(), change.Counterexample, change.Constraint); after >= before {
			t.Errorf("the example shows no loosening:\n%v", report)
		}
	}
}

func TestALooseningIsNeverAccepted(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(6, 1)), map[string]int{}
	for seen["changed"] < *rounds {
		g := &genome{choices: make([]int, 400)}
		for i := range g.choices {
			g.choices[i] = random.IntN(1 << 20)
		}
		was := g.policy()
		is, exact := was, g.exact
		for mutations := 1 + random.IntN(2); mutations > 0; {
			g.choices[random.IntN(len(g.choices))] = random.IntN(1 << 20)
			if mutant := g.policy(); mutant != is {
				is, mutations = mutant, mutations-1
			}
		}
		old, err := lang.Compile("old.pi", []byte(was), lang.Options{})
		next, newErr := lang.Compile("new.pi", []byte(is), lang.Options{})
		if err != nil || newErr != nil {
			continue
		}
		report := analysis.Compare(old, next)
		seen["changed"]++
		seen[string(report.Ruling)]++
		examplesAreReal(t, old, next, report)
		for _, change := range report.Changes {
			seen[string(change.Class)]++
			if change.Effect != analysis.Undecided || change.Constraint == "" {
				continue
			}
			seen["undecided"]++
			if exact && g.exact && !strings.Contains(report.String(), "E.b: ") {
				t.Fatalf("undecided, from\n%s\nto\n%s\n%v", was, is, report)
			}
		}
		if report.Ruling == analysis.Accepted {
			if document := loosening(t, old, next); document != "" {
				t.Fatalf("accepted, though this fares better: %s\nfrom\n%s\nto\n%s\n%v", document, was, is, report)
			}
		}
	}
	t.Log(seen)
	if seen["threshold_relaxation"] < *rounds/10 || seen["threshold_tightening"] < *rounds/10 {
		t.Error("the mutations are too tame")
	}
}

// loosening tries every small snapshot. A violation that becomes a suspension
// counts where the snapshot fits the old declarations.
func loosening(t *testing.T, old, next *program.Program) string {
	was, is := resolver.New(old).NewResolver(), resolver.New(next).NewResolver()
	all := strings.Replace(old.IR.Domain.At.File.Text, "enforce { entity: E  constraints: [C] }",
		`constraint All { priority: low  on_violation: flag  rule: E must satisfy true or a == b or f or s == "x" or all(xs, .v > 0)`+"\n}\nenforce { entity: E  constraints: [All] }", 1)
	fits := resolver.New(compile(t, all)).NewResolver()
	for _, document := range snapshots(old, next) {
		before, flawed := grade(t, was, []byte(document), "")
		after, _ := grade(t, is, []byte(document), "")
		if after >= before || after > 0 && (flawed || !strings.Contains(document, `"history"`)) {
			continue
		}
		if after == 0 || !flawedUnder(t, fits, document, next) {
			return document
		}
	}
	return ""
}

// flawedUnder reports whether a field that the new policy reads does not fit its old declaration.
func flawedUnder(t *testing.T, fits *resolver.Resolver, document string, next *program.Program) bool {
	snapshots, err := fits.Decode([]byte(document), resolver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range next.Entities[0].Read {
		if old := snapshots[0].Entity.Field(field.Name); old != nil && snapshots[0].Slots[old.Slot].Flawed() {
			return true
		}
	}
	return false
}
