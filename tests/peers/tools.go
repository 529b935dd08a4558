package main

import (
	"fmt"
	"os/exec"

	"continuum/adapters/peers/workload"
)

// measureTools times each tool as a command, on a file that is laid out and on one that is not.
func measureTools(b *bench) {
	ours, opa := b.build("../../cmd/continuum"), must(exec.LookPath("opa"))
	for _, size := range []struct {
		rules  int
		target float64
	}{{10, 1.5}, {1000, 2}} {
		w := workload.WideOf(size.rules)
		pi, rego := b.write("messy.pi", w.Policy()), b.write("messy.rego", []byte(regoModule(w)))
		laidOut := func(name string, args ...string) string {
			return b.write(name, must(exec.Command(args[0], args[1:]...).Output()))
		}
		tidyPi, tidyRego := b.write("tidy.pi", w.Policy()), laidOut("tidy.rego", opa, "fmt", rego)
		check(exec.Command(ours, "fmt", tidyPi).Run())
		check(exec.Command(opa, "check", tidyRego).Run()) // it prints nothing
		compare := func(name, peer string, ours, theirs process) {
			sides := []*side{ours.side("Continuum"), theirs.side(peer)}
			b.race(1, sides...)
			b.report(fmt.Sprintf("%s, %d", name, size.rules), sides[0], sides[1], size.target)
		}
		compare("fmt -", "opa fmt", process{args: []string{ours, "fmt", "-"}, stdin: pi, want: "    rule:  "},
			process{args: []string{opa, "fmt"}, stdin: rego, want: "\n\nholds"})
		compare("fmt --check", "opa fmt --list", process{args: []string{ours, "fmt", "--check", tidyPi}}, process{args: []string{opa, "fmt", "--list", tidyRego}})
		compare("lint", "opa check", process{args: []string{ours, "lint", tidyPi}, want: "0 errors, 0 warnings"}, process{args: []string{opa, "check", tidyRego}})
	}
}
