package main

import (
	"fmt"
	"os/exec"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/peers/workload"
	"continuum/resolver"
)

// measureTests gives each rule one test, on a whole document. A test in Rego
// evaluates only its own rule, and one in Pi Script judges them all.
func measureTests(b *bench) {
	program := b.build("../../cmd/continuum")
	for _, size := range []struct {
		rules  int
		target float64
	}{{10, 1.5}, {100, 0}, {1000, 2}} {
		w := workload.WideOf(size.rules)
		policy, module, pool, judge := w.Policy(), []byte("package peers\n"), w.Pool(), resolve(w)
		for i, rule := range w.Rules {
			document := pool[i%len(pool)]
			var snapshot struct {
				State jsontext.Value `json:"entity_state"`
			}
			check(json.Unmarshal(document, &snapshot))
			check(snapshot.State.Compact())
			status, negation := judge(document)[0].Results[i].Status, ""
			if status == resolver.Violated {
				negation = "not "
			}
			policy = fmt.Appendf(policy, "\ntest \"rule %d\" {\n  given %s\n  expect R%[1]d %[3]s\n}", i, snapshot.State, status)
			module = fmt.Appendf(module, "r%d if { %s }\ntest_r%[1]d if { %[3]sr%[1]d with input as %[4]s }\n", i, rule.Rego, negation, snapshot.State)
		}
		ours := process{
			args: []string{program, "test", b.write("tested.pi", policy)}, want: fmt.Sprintf("%d passed, 0 failed", size.rules),
		}.side("Continuum")
		theirs := process{
			args: []string{must(exec.LookPath("opa")), "test", b.write("tested.rego", module)}, want: fmt.Sprintf("PASS: %d/%[1]d", size.rules),
		}.side("opa test")
		b.race(1, ours, theirs)
		b.report(fmt.Sprint(size.rules, " rules"), ours, theirs, size.target)
	}
}
